"""One connection between a client and the service. Every hook loads this, so it imports little.

The service's record is a file in the space that only its owner can read. It names the socket and
holds two secrets. The service speaks first, with one of them, so a client sends nothing to a
listener that is frozen or is somebody else. The client then proves itself with the other.
"""

import _socket
import _thread
import sys

from elbowroom import limits
from elbowroom.client import native
from elbowroom.client.native import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

PROTOCOL = 2  # part of a service's name, so a client only ever meets one that speaks its own

# The first field of each message.
HOOK = b"hook"
TOOLS = b"tools"
ANSWER = b"answer"
MESSAGE = b"message"  # one line of MCP, in either direction
BEGAN = b"began"  # a tool is about to write, so its call must never be sent again
LOADED = b"loaded"  # the SDK is, so a call now takes its usual time
PRINTED = b"printed"
RECORDED = b"recorded"
DECLINED = b"declined"  # nothing that counts was done; the client must do it itself
GOODBYE = b"goodbye"

STARTING, READY = "starting", "ready"
SECRET_CHARS = 32
SILENCE_SECONDS = 0.25

_MOST_BYTES = limits.HOOK_PAYLOAD_BYTES + 4 * limits.MEGABYTE
_MOST_FIELDS = 10_000
_CARRIED = (b"PATH", b"HOME", b"GIT_ATTR_NOSYSTEM", b"COPILOT_HOME")
# By these, hosts name themselves and their sessions.
_CARRIED_SUFFIXES = (b"_PID", b"_SESSION_ID", b"_THREAD_ID", b"_CONVERSATION_ID")
_CARRIED_PREFIXES = (b"XDG_", b"GIT_CONFIG", b"ELBOWROOM_", b"HF_")


def variable(name: bytes) -> str | None:
    value = native.environment().get(name)
    return None if value is None else native.decode(value)


def is_wanted() -> bool:
    """Python has no Unix sockets on Windows."""
    return sys.platform != "win32" and (variable(b"ELBOWROOM_SERVICE") or "").lower() != "off"


def is_own(owner: int) -> bool:
    """Whether this user id is ours. Windows has none, and so has no record or service either."""
    return sys.platform != "win32" and owner == calls.getuid()


def installation() -> str:
    here = f"{sys.executable.rpartition('/')[0]} {sys.hexversion} {__file__}"
    return f"{int.from_bytes(native.encode(here)) % (2**61 - 1):016x}"


def service_name(path: str | None) -> str:
    """A service runs only the git that it started with, so each git on a PATH has its own."""
    git = native.find_program("git", path)
    return f"{installation()}-{PROTOCOL}-{calls.stat(git).st_ino if git else 0}"


def record_path(space: str) -> str:
    return f"{space}/service/{service_name(variable(b'PATH'))}"


class Record:
    def __init__(self, path: str) -> None:
        """Empty unless it is ours, and was written here: a copied repository brings one along."""
        self.path = path
        try:
            with open(path, "rb", buffering=0) as file:
                info, fields = (
                    calls.fstat(file.fileno()),
                    native.decode(file.read(4096)).split("\0"),
                )
            sound = is_own(info.st_uid) and fields[7:] == [str(info.st_ino)]
        except OSError:
            sound = False
        self.state, pid, self.pid_namespace, self.socket, self.greeting, self.password, since = (
            fields[:7] if sound else [""] * 7
        )
        self.pid, self.since = int(pid or 0), float(since or 0)


class Link:
    """Messages are lists of byte strings. A broken or garbled connection raises OSError."""

    def __init__(self, socket: _socket.socket, on_silence: "Callable[[], object]") -> None:
        """`on_silence` is called four times a second during a wait, and may raise to end it."""
        self.socket, self.on_silence = socket, on_silence
        self._sending = _thread.allocate_lock()
        socket.settimeout(SILENCE_SECONDS)

    def send(self, *fields: bytes) -> None:
        body = b"".join(len(field).to_bytes(4) + field for field in fields)
        while not self._sending.acquire(timeout=SILENCE_SECONDS):  # a long one goes out in parts
            self.on_silence()
        try:
            self.write(len(body).to_bytes(4) + body)
        finally:
            self._sending.release()

    def receive(self) -> list[bytes]:
        size = int.from_bytes(self.read(4))
        if not 0 < size <= _MOST_BYTES:
            raise ConnectionError("the message is empty or too long")
        body, at = self.read(size), 0
        fields: list[bytes] = []
        while at < size and len(fields) < _MOST_FIELDS:
            start = at + 4
            at = start + int.from_bytes(body[at:start])
            fields.append(body[start:at])
        if at != size:
            raise ConnectionError("the message is garbled")
        return fields

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self.socket.send(rest) :]
            except TimeoutError:
                self.on_silence()

    def read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            try:
                chunk = self.socket.recv(min(size - len(data), 1 << 18))
            except TimeoutError:
                self.on_silence()
                continue
            if not chunk:
                raise ConnectionError("the other end has gone")
            data += chunk
        return bytes(data)

    def close(self) -> None:
        self.socket.close()


def connect(record: Record, on_silence: "Callable[[], object]") -> Link | None:
    if sys.platform == "win32" or record.state != READY:
        return None
    link = Link(_socket.socket(_socket.AF_UNIX), on_silence)
    try:
        link.socket.connect(record.socket)
        if link.read(SECRET_CHARS) == record.greeting.encode():
            link.write(record.password.encode())
            return link
    except OSError:
        pass
    link.close()
    return None


def connect_if_prompt(space: str, if_mute: "Callable[[Record], object]") -> Link | None:
    """The usual case: a service is there, and greets at once. `control` handles all others.

    `if_mute` is called when an answer is late, and the service no longer greets either.
    """

    def give_up() -> None:
        raise ConnectionError("no greeting yet")

    def on_silence() -> None:
        if probe := connect(record, give_up):
            probe.close()
        else:
            if_mute(record)

    record = Record(record_path(space))
    if link := connect(record, give_up):
        link.on_silence = on_silence
    return link


def own_origin() -> bytes:
    """This process's pids and folder, and those of its variables that bear on an answer."""
    pids = [native.pid_namespace(), str(calls.getpid()), str(calls.getppid())]
    variables = (
        name + b"=" + value
        for name, value in native.environment().items()
        if name in _CARRIED
        or name.startswith(_CARRIED_PREFIXES)
        or name.endswith(_CARRIED_SUFFIXES)
    )
    return b"\0".join([*map(native.encode, [*pids, native.working_directory()]), *variables])
