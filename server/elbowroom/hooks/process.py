"""One run of a hook. Whatever happens, it answers in time and exits 0.

Any other exit status, or a broken answer, would make some hosts block the edit. While the service
answers, this loads no library, and not even `os` or `json`, which would double its time.
"""

import _json
import _thread
import sys
import time

from elbowroom import git_pointers, limits
from elbowroom.client import hook_time, link, native, opt_in, workspace
from elbowroom.client.native import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, NoReturn

    from elbowroom.hooks.fallback import Request

_FALLBACK_SHARE, _STDIN_SHARE = 0.35, 0.6  # of the time until it gives up
_SILENCE = "{}"
_CURSOR_READS_SECONDS = 0.1  # it may drop the output of a hook that exits at once


class Invocation:
    def __init__(self, host: str, event: str, folder: str | None, gated: bool = False) -> None:
        self.host, self.event, self.gated = host, event, gated
        self.folder = folder or ""
        self.start = self.visited = ""
        self.payload: bytes | None = None
        self._started, self._began_at = time.monotonic(), time.time()
        self._answering = _thread.allocate_lock()
        self._has_failed = self._has_spoken = self.lingers = False

    def seconds_left(self) -> float:
        return self._started + hook_time.for_working() - time.monotonic()

    def request(self) -> "Request":
        fields = (self.host, self.event, self.payload, self.start, self.gated, self.visited)
        request: Request = _fallback().Request(*fields)
        return request

    def answer(self, output: str) -> bool:
        """Only the first answer is printed. Silence is `{}`, as Cursor blocks on anything less."""
        if not self._answering.acquire(blocking=False):
            return False
        try:
            if output == _SILENCE and self._has_failed:
                output = _fallback().when_failing(self.request(), self._place())
        except Exception:  # the payload may be what is wrong
            output = _SILENCE
        sys.stdout.write(output + "\n")
        sys.stdout.flush()
        self._has_spoken = output != _SILENCE
        return True

    def _place(self) -> str:
        return self.visited or self.folder or self.start

    def log(self, cause: str) -> None:
        from elbowroom.hosts import failure_log

        self._has_failed = True
        failure_log.record(self.host, self._place(), cause, self._began_at)

    def end(self, cause: str | None = None) -> "NoReturn":
        try:
            if cause:
                self.log(cause)
            self.answer(_SILENCE)
            if self.lingers and self._has_spoken:
                time.sleep(_CURSOR_READS_SECONDS)
        finally:
            calls._exit(0)

    def end_when_late(self) -> None:
        seconds = hook_time.until_giving_up()
        self._sleep_until(seconds * _FALLBACK_SHARE)
        if self.payload is None:
            self._sleep_until(for_stdin := seconds * _STDIN_SHARE)
            if self.payload is None:
                self.end(f"gave up on stdin after {for_stdin:g} seconds, and let the edit through")
        try:  # now, since there will be no time left to load it
            late = _fallback().when_late(self.request(), "the machine or git is too slow")
        except Exception:
            late = None
        self._sleep_until(seconds)
        if late and late.mark and self.answer(late.output):
            late.note_printed()
            self.end(f"gave up after {seconds} seconds, and held the call back")
        cause = f"gave up after {seconds} seconds, and let the edit through"
        self.end(None if self._answering.locked() else cause)

    def _sleep_until(self, seconds: float) -> None:
        time.sleep(max(self._started + seconds - time.monotonic(), 0))


def answer_in_time(
    host: str, event: str = "", folder: str | None = None, *, gated: bool = False
) -> "NoReturn":
    invocation = Invocation(host, event, folder, gated)
    _thread.start_new_thread(invocation.end_when_late, ())
    try:
        invocation.start = start = invocation.folder or native.working_directory()
        payload, fields = _read_payload()
        invocation.lingers = "cursor_version" in fields
        if len(payload) > limits.HOOK_PAYLOAD_BYTES:
            invocation.end(f"the payload is over {limits.HOOK_PAYLOAD_BYTES >> 20} MB")
        # This only picks the service, which reads the payload in full and declines another space's.
        invocation.folder = workspace.folder_of(fields, host if gated else "") or invocation.folder
        # An agent may leave the folder where it started. A window's roots each decide alone.
        deciding = [invocation.folder]
        if len(workspace.roots_of(fields)) < 2:
            deciding.append(start)
        if gated and not any(opt_in.is_set_up(each, host) for each in deciding):
            from elbowroom.client import visiting

            invocation.visited = visiting.folder_for(fields, invocation.folder or start, host) or ""
            if not invocation.visited:
                invocation.end()
        invocation.payload = payload
        if not (link.is_wanted() and _through_service(invocation, payload, start)):
            _in_this_process(invocation)
    except BaseException as error:
        invocation.end(repr(error))
    invocation.end()


def _through_service(invocation: Invocation, payload: bytes, start: str) -> bool:
    """False if no service has answered, and none will."""
    folder = invocation.visited or invocation.folder
    space = _likely_space(folder or start)
    service = link.connect_if_prompt(space, lambda record: _control().end_if_frozen(record))
    if service and _ask(service, invocation, payload, start):
        return True
    service = _control().reach(start, folder, invocation.seconds_left())
    return service is not None and _ask(service, invocation, payload, start)


def _likely_space(folder: str) -> str:
    """Guesses a folder's space without loading `location`. A service declines a wrong guess."""
    chosen = link.variable(b"ELBOWROOM_DIR")
    while not chosen and folder.startswith("/"):
        if git_dir := git_pointers.git_dir_of(folder):
            return f"{git_pointers.common_dir_of(git_dir)}/elbowroom"
        folder = folder.rpartition("/")[0]
    return chosen or ""


def _ask(service: link.Link, invocation: Invocation, payload: bytes, start: str) -> bool:
    gated, seconds = "yes" if invocation.gated else "", str(invocation.seconds_left())
    details = (invocation.host, invocation.event, start, gated, invocation.visited, seconds)
    try:
        service.send(link.HOOK, link.own_origin(), payload, *map(native.encode, details))
        kind, *fields = service.receive()
    except OSError:
        return False
    if kind != link.ANSWER:
        return False
    output, wants_receipt, *problems = fields
    for problem in problems:
        invocation.log(problem.decode(errors="replace"))
    if invocation.answer(output.decode()) and wants_receipt:
        try:
            service.send(link.PRINTED)
            service.receive()  # so that the agent's next call finds it recorded
        except OSError:  # it will be said once more
            pass
    return True


def _in_this_process(invocation: Invocation) -> None:
    _find_libraries()
    import gc

    from elbowroom import deferring

    gc.disable()  # it ends in a moment
    deferring.begin()
    from elbowroom.hooks import dispatch

    answer = dispatch.answer(invocation.request(), invocation.seconds_left(), dispatch.own_room)
    for problem in answer.problems:
        invocation.log(problem)
    printed = False
    try:
        printed = invocation.answer(answer.output)
    finally:
        dispatch.wrap_up(answer, printed=printed)
    if answer.outcome:
        answer.outcome.call.room.space.tidy()


def _fallback() -> "ModuleType":
    from elbowroom.hooks import fallback

    return fallback


def _control() -> "ModuleType":
    _find_libraries()
    from elbowroom.client import control

    return control


def _find_libraries() -> None:
    """`launch.py` starts without `site`."""
    if "site" not in sys.modules:
        import site

        site.main()


class _PlainJson:
    """What the scanner behind `json` asks of a decoder."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int, parse_float, parse_constant = str, str, str


def _read_payload() -> "tuple[bytes, dict[str, Any]]":
    """The bytes, and their fields. A host may leave stdin open after the JSON."""
    decoder: Any = _PlainJson
    scan, received, next_attempt = _json.make_scanner(decoder), bytearray(), 0
    while True:
        chunk = calls.read(0, 1 << 16)
        received += chunk
        if len(received) > limits.HOOK_PAYLOAD_BYTES:
            return bytes(received), {}
        if chunk and not (chunk.rstrip().endswith(b"}") and len(received) >= next_attempt):
            continue
        try:
            fields, _ = scan(received.decode().removeprefix("\ufeff").lstrip(), 0)
            return bytes(received), {**fields}
        except Exception:  # `dispatch` says what is wrong with it
            if not chunk:
                return bytes(received), {}
            next_attempt = len(received) * 9 // 8  # keeps the total work linear
