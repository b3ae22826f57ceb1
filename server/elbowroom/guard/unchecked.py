"""Holds back a destroying call that could not be checked, until what it destroys has a copy."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from elbowroom.checkpoints import effects, last_seen, on_disk
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.client import marks
from elbowroom.errors import SpaceError
from elbowroom.git.repository import Worktree
from elbowroom.guard.tool_call import ToolCall
from elbowroom.repo.room import Room


class Gap(NamedTuple):
    """Why a call's check is not whole."""

    cause: str
    is_copied: Callable[[float], bool]  # all that it destroys, by a look since this time


def _subject(call: ToolCall) -> str:
    return marks.unchecked_call(call.session, call.command_id)


def was_held_back(call: ToolCall) -> bool:
    return marks.time_of(call.room.space.directory, _subject(call)) is not None


def holds_back(call: ToolCall, gaps: Sequence[Gap]) -> bool:
    """Whether to refuse the call. Never if that cannot be remembered, as no repeat would pass."""
    space = call.room.space.directory
    if (refused_at := marks.time_of(space, _subject(call))) is not None:
        return not all(gap.is_copied(refused_at) for gap in gaps)
    call.told.once_printed(partial(marks.put, space, _subject(call)))
    return marks.can_be_put(space)


def of_files(room: Room, worktree: Worktree, cause: str, paths: Sequence[str]) -> list[Gap]:
    """Returns a gap, unless the checkpoints know these files as they are."""
    known: dict[str, Seen] = {}
    with suppress(SpaceError):
        known = last_seen.of(room.space.history, worktree.root, paths)
    missed = [
        path
        for path in paths
        if os.path.lexists(worktree.file(path))
        if (seen := known.get(path)) is None
        or seen.unkept == on_disk.LARGE
        or on_disk.has_changed(worktree, seen)
    ]

    def is_copied(since: float) -> bool:
        return all(effects.has_copy(room, worktree, path) for path in missed) or is_whole(since)

    is_whole = of_worktree(room, worktree, cause).is_copied
    return [Gap(cause, is_copied)] if missed else []


def of_worktree(room: Room, worktree: Worktree, cause: str) -> Gap:
    """Returns the gap for a worktree whose files could not even be listed."""
    subject = marks.whole_checkpoint(worktree.root)
    return Gap(cause, lambda since: (marks.time_of(room.space.directory, subject) or 0) > since)
