"""A check from every worktree. `whole_repository` folds them together, and `grid` draws them."""

from collections import Counter
from collections.abc import Collection, Sequence
from copy import copy
from pathlib import PurePath
from typing import NamedTuple

from elbowroom.collisions import resolvable
from elbowroom.collisions.check import Check
from elbowroom.collisions.report import Report
from elbowroom.errors import ElbowroomError
from elbowroom.git import working_tree
from elbowroom.git.repository import Worktree
from elbowroom.repo import default_branch
from elbowroom.repo.git_cache import GitCache
from elbowroom.repo.room import Room


class Row(NamedTuple):
    worktree: Worktree
    name: str
    report: Report


class Matrix(NamedTuple):
    rows: list[Row]  # the room's own worktree first
    mainline: str | None  # the default branch's name
    room: Room  # it keeps the status of each worktree as the checks saw it


class _OneLook(GitCache):
    """Each row needs the status of every worktree, and git is asked for each only once."""

    def __init__(self, room: Room) -> None:
        super().__init__(room.here, room.repository.common_dir if room.repository else "")
        self._head = room.head
        self._statuses: dict[object, dict[str, str]] = {}

    def status(self, worktree: Worktree, paths: Sequence[str] = ()) -> dict[str, str]:
        key = (worktree, self._head(worktree), working_tree.index_stamp(worktree), *paths)
        if key not in self._statuses:
            self._statuses[key] = super().status(worktree, paths)
        return dict(self._statuses[key])


def of(room: Room) -> Matrix:
    room = copy(room)
    room.git = _OneLook(room)
    named = names_of(room.worktrees())
    mainline = next((branch.name for branch in default_branch.find(room).copies), None)
    rows = [Row(worktree, name, _checked(room, worktree)) for worktree, name in named.items()]
    return Matrix(rows, mainline, room)


def names_of(worktrees: Sequence[Worktree]) -> dict[Worktree, str]:
    names = short_names([worktree.root for worktree in worktrees])
    return {worktree: names[worktree.root] for worktree in worktrees}


def short_names(folders: Collection[str]) -> dict[str, str]:
    """Each folder's name, with as many of the folders above it as tell it from the others."""

    def endings(folder: str) -> list[str]:
        parts = PurePath(folder).parts
        return [str(PurePath(*parts[start:])) for start in reversed(range(len(parts)))]

    uses = Counter(ending for folder in folders for ending in endings(folder))
    return {
        folder: next((each for each in endings(folder) if uses[each] == 1), folder)
        for folder in folders
    }


def _checked(room: Room, worktree: Worktree) -> Report:
    """One worktree's report. A failure goes into it, so that it hides no other worktree."""
    try:
        return resolvable.in_report(room, Check(room, worktree=worktree).everything())
    except ElbowroomError as error:
        return Report(problems=[str(error)])
