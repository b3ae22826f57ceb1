"""What the extension tells an `elbowroom mcp` that it starts for its window's own agent."""

import json
from typing import NamedTuple

from elbowroom.errors import ElbowroomError
from elbowroom.system import origin

_WINDOW, _MORE_FOLDERS = "ELBOWROOM_WINDOW", "ELBOWROOM_MORE_FOLDERS"


class _Folder(NamedTuple):
    folder: str
    worktree: str
    window: str  # a window is one peer in each of its worktrees


def _more_folders() -> list[_Folder]:
    try:
        given = json.loads(origin.environment().get(_MORE_FOLDERS) or "[]")
        return [_Folder(*(str(each[name]) for name in _Folder._fields)) for each in given]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise ElbowroomError(f"{_MORE_FOLDERS} is for the extension to set; unset it") from None


def folders(first: str) -> list[str]:
    return [first, *(each.folder for each in _more_folders())]


def peer_in(worktree: str) -> str | None:
    found = (each.window for each in _more_folders() if each.worktree == worktree)
    return next(found, origin.environment().get(_WINDOW))
