"""Starts, replaces and stops services.

A service holds a lock on its record from before it starts until it ends. The client that takes the
lock passes it on, so of many clients that arrive together, one starts one service.
"""

import glob
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from elbowroom import system
from elbowroom.client import link, native
from elbowroom.client.link import Link, Record
from elbowroom.errors import ElbowroomError
from elbowroom.system import file_locks, processes
from elbowroom.system.location import Location

SOCKET_FOLDER_PREFIX = "elbowroom-service-"

_RETRY_SECONDS = 5.0  # after a start that failed
_LEAST_PATIENCE_SECONDS = 1.0
_FROZEN_SECONDS = 15.0  # a service touches its socket every two
_LONGEST_START_SECONDS = 60.0
_STOP_SECONDS = 8.0
_POLL_SECONDS = 0.01
_ATTEMPTS = 3

_PLACES_OF_CODE = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "LD_LIBRARY_PATH")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_KEPT = ("PATH", "HOME", "ELBOWROOM_CONFIG", "ELBOWROOM_LOG_LEVEL", *_PLACES_OF_CODE, *_PROXIES)
# The user's folders, and how the server of sync and the hub of models are reached.
_KEPT_PREFIXES = ("XDG_", "PG", "KRB5", "SSL_CERT_", "HF_")


def reach(start: str, folder: str, seconds: float) -> Link | None:
    """A link to the service of a folder, which may be relative. It is started if need be.

    Waiting for a start is no slower than loading the same code here, and spares a busy machine.
    """
    began, refusals = time.monotonic(), 0
    # A client that has more time bears a longer silence, as all is slower on a busy machine.
    patience = max(seconds / 3, _LEAST_PATIENCE_SECONDS)
    # A sandbox may not write to the space. The client itself reports a folder that is wrong.
    with suppress(OSError, ValueError, ElbowroomError):
        place = Location(system.canonical(os.path.join(start, folder)), os.environ, os.curdir)
        if not os.path.isdir(place.root):
            return None
        space, path = place.space, link.record_path(place.space)
        while True:
            record = Record(path)
            if found := _greeted_by(record, patience):
                return found
            with _lock(path) as lock:
                if lock is not None and not _start(space, lock, Record(path)):
                    return None
            waited = time.monotonic() - began
            if lock is None and record.state == link.READY:
                refusals += 1
                if refusals == _ATTEMPTS or waited > patience:
                    return None
            elif lock is None and _has_stalled(record, waited, patience):
                return None
            if waited >= seconds:
                return None
            time.sleep(_POLL_SECONDS)
    return None


def _greeted_by(record: Record, patience: float) -> Link | None:
    began = time.monotonic()

    def on_silence() -> None:
        if end_if_frozen(record) or time.monotonic() - began > patience:
            raise ConnectionError("the service does not answer")

    if found := link.connect(record, on_silence):
        found.on_silence = lambda: end_if_frozen(record)
    return found


def _has_stalled(record: Record, waited: float, patience: float) -> bool:
    """A start that is only short of a core is still worth the wait."""
    if waited < patience:
        return False
    if not record.pid or record.pid_namespace != native.pid_namespace():
        return record.state != link.STARTING or waited > 2 * patience
    return end_if_frozen(record) or not processes.is_running(record.pid)


@contextmanager
def _lock(path: str) -> Iterator[int | None]:
    """The record's descriptor, or None while a service or another client holds it."""
    folder = os.path.dirname(path)
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    if sys.platform == "win32" or not link.is_own(os.stat(os.path.dirname(folder)).st_uid):
        raise PermissionError("only the owner of a space has its service")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    descriptor = system.open_private(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW)
    try:
        yield descriptor if file_locks.try_lock(descriptor) else None
    finally:
        os.close(descriptor)


def _start(space: str, lock: int, last: Record) -> bool:
    if last.state == link.STARTING and abs(time.time() - last.since) < _RETRY_SECONDS:
        return False
    remove_socket(last.socket)
    write_record(lock, link.STARTING, 0)
    command = [*system.own_python(), "-m", "elbowroom.service"]
    with open(log_path(last.path), "ab", opener=system.open_private) as log:
        log.truncate(0)
        # It forks at once, and so is no child of ours for a host to end along with us.
        subprocess.run(
            [*command, space, os.path.basename(last.path)],
            stdin=lock,
            stdout=subprocess.DEVNULL,
            stderr=log,
            cwd=os.sep,
            env=_environment(),
            start_new_session=True,
        )
    return True


def _environment() -> dict[str, str]:
    """The service serves all clients, and each request brings the variables that bear on it."""
    kept = (name for name in os.environ if name.upper() in _KEPT or name.startswith(_KEPT_PREFIXES))
    own = {"PYTHONUTF8": "1", "MALLOC_ARENA_MAX": "1"}  # else glibc keeps a heap for each thread
    return {name: os.environ[name] for name in kept} | own


def write_record(
    lock: int, state: str, pid: int, socket: str = "", greeting: str = "", password: str = ""
) -> None:
    fields = (state, pid, native.pid_namespace(), socket, greeting, password, time.time())
    os.ftruncate(lock, 0)
    os.lseek(lock, 0, os.SEEK_SET)
    os.write(lock, os.fsencode("\0".join(map(str, (*fields, os.fstat(lock).st_ino)))))


def remove_socket(path: str) -> None:
    folder = os.path.dirname(path)
    if os.path.basename(folder).startswith(SOCKET_FOLDER_PREFIX):
        with suppress(OSError):
            os.unlink(path)
        with suppress(OSError):
            os.rmdir(folder)


def log_path(record_path: str) -> str:
    return f"{record_path}.log"


def is_alive(record: Record) -> bool:
    """Whether the process that the record names still holds its lock."""
    try:
        with open(record.path, "rb") as file:
            held = not file_locks.try_lock(file.fileno())
    except OSError:
        return False
    return held and bool(record.pid) and Record(record.path).pid == record.pid


def is_frozen(record: Record) -> bool:
    if record.pid_namespace != native.pid_namespace() or not is_alive(record):
        return False
    if processes.is_stopped(record.pid):
        return True
    if record.state == link.STARTING:
        return time.time() - record.since > _LONGEST_START_SECONDS
    try:
        return time.time() - os.path.getmtime(record.socket) > _FROZEN_SECONDS
    except OSError:
        return False


def end_if_frozen(record: Record) -> bool:
    """A frozen service may hold the space's lock, or wake and finish a request a second time."""
    return is_frozen(record) and _end(record.pid, link.SILENCE_SECONDS, by_force=True)


def _end(pid: int, seconds: float, *, by_force: bool) -> bool:
    started, due = processes.start_of(pid), time.monotonic() + seconds
    processes.end(pid, by_force=by_force)
    while started and processes.start_of(pid) == started:
        if time.monotonic() > due:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def running(space: str) -> list[Record]:
    """This installation's services. The one that this process would use comes first."""
    own = link.record_path(space)
    paths = glob.glob(os.path.join(glob.escape(os.path.dirname(own)), f"{link.installation()}-*"))
    records = (Record(path) for path in sorted(paths, key=lambda path: path != own))
    return [record for record in records if is_alive(record)]


def stop(record: Record) -> bool:
    """Lets it finish what it has begun. False if it is out of this process's reach."""
    if record.pid_namespace != native.pid_namespace():
        return False
    ended = any(_end(record.pid, _STOP_SECONDS, by_force=force) for force in (False, True))
    if ended:
        remove_socket(record.socket)
    return ended
