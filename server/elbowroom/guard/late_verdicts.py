"""A conflict or break that could not be told before its write is told at the next hook."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from elbowroom.collisions import check, kinds
from elbowroom.git import deadline
from elbowroom.git.repository import Worktree
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.warnings import conflicts
from elbowroom.peers import state


def tell_or_postpone(call: ToolCall, worktree: Worktree, paths: Sequence[str]) -> None:
    """Tells the conflicts of files just written, or leaves them for the next hook."""
    _tell(call, worktree, paths, {})
    if deadline.has_passed():
        conflicts.check_later(call, call.peer.id, [worktree.file(path) for path in paths])


def postpone_writes(call: ToolCall) -> None:
    files = [w.file(path) for w, write in call.writes.items() for path in write.paths]
    conflicts.check_later(call, call.peer.id, files)


def tell_postponed(call: ToolCall) -> None:
    """Judges the files as they are now. Each gets one more try, so a slow git costs one wait."""
    space = call.room.space
    if files := state.UNCHECKED.get(space, call.peer.id):
        call.told.once_printed(partial(state.UNCHECKED.drop, space, call.peer.id))
        paths: dict[Worktree, list[str]] = {}
        for worktree, path in filter(None, map(call.locate, files)):
            paths.setdefault(worktree, []).append(path)
        for worktree, postponed in paths.items():
            just_judged = call.writes[worktree].paths if worktree in call.writes else ()
            _tell(call, worktree, set(postponed).difference(just_judged), {})


def tell_now(call: ToolCall) -> None:
    """Tells the write's conflicts, in a process that goes on after the hook has answered."""
    for worktree, write in call.writes.items():
        _tell(call, worktree, write.paths, write.texts)


def _tell(
    call: ToolCall, worktree: Worktree, paths: Iterable[str], texts: Mapping[str, bytes | None]
) -> None:
    if wanted := sorted(set(paths)):
        checking = check.Check(call.room, call.peer, worktree=worktree, pending=texts)
        report = checking.files(wanted, writing=False, quick=True)
        call.problems.extend(report.problems)
        conflicts.tell(call, worktree, [c for c in report.warnings if c.kind in kinds.OF_MERGES])
        conflicts.forget_gone(call, worktree, report, wanted)
