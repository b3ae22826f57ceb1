"""An agent reads a file: we remember that, and say who else is changing it before it plans."""

import os
from functools import partial

from elbowroom.checkpoints import effects, reported
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.warnings import mentions
from elbowroom.peers import claims
from elbowroom.repo.files import saved_text
from elbowroom.text import split_lines


def read(call: ToolCall, name: str, first: int, last: int | None) -> str | None:
    """Returns the file's path in the repository, if it has one."""
    place = call.locate(name)
    if place is None or not os.path.isfile(place[0].file(place[1])):
        return None
    (worktree, path), space, me = place, call.room.space, call.peer
    call.note(effects.of_files(call.room, worktree, [path]))
    with call.tolerating():
        part, is_whole = partial(_part, worktree, path, first, last), (first, last) == (1, None)
        reported.mark_read(call.room, call.author, worktree, path, part, is_whole=is_whole)
    claims.read(space, me.id, worktree.root, path)
    mentions.tell(call, worktree, path)
    return path


def _part(worktree: Worktree, path: str, first: int, last: int | None) -> bytes:
    try:
        return b"".join(split_lines(saved_text(worktree, path) or b"")[first - 1 : last])
    except ElbowroomError:
        return b""
