"""A check from every worktree. `whole_repository` folds them together, and `grid` draws them."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

from elbowroom.collisions import resolvable
from elbowroom.collisions.check import Check
from elbowroom.collisions.participants import Look, Participants
from elbowroom.collisions.report import Report
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.merge.sides import Side
from elbowroom.repo import default_branch
from elbowroom.repo.room import Room


class Row(NamedTuple):
    worktree: Worktree
    name: str
    report: Report


class Matrix(NamedTuple):
    rows: list[Row]  # the room's own worktree first
    mainline: str | None  # the default branch's name
    room: Room
    look: Look  # the worktrees as the checks saw them


def of(room: Room) -> Matrix:
    room = room.for_one_check()
    named = names_of(room.worktrees())
    mainline = next((branch.name for branch in default_branch.find(room).copies), None)
    look = _look(room)
    rows = [Row(worktree, name, _checked(room, worktree, look)) for worktree, name in named.items()]
    return Matrix(rows, mainline, room, look)


def _look(room: Room) -> Look:
    """Reads each worktree once for all rows."""

    def list_changes(side: Side) -> None:
        with suppress(ElbowroomError):  # the rows ask again, and report it
            side.uncommitted()

    participants = Participants(room, None, room.here, {}, ())
    participants.read_space(None)
    participants.relate()
    heads = {each: head for each, head in participants.heads.items() if each.git_dir}
    sides = {(each, head): participants.side(each) for each, head in heads.items()}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        list(pool.map(list_changes, [side for side in sides.values() if side.tip]))
    return Look(heads, sides)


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


def _checked(room: Room, worktree: Worktree, look: Look) -> Report:
    """One worktree's report. A failure goes into it, so that it hides no other worktree."""
    try:
        return resolvable.in_report(room, Check(room, worktree=worktree, look=look).everything())
    except ElbowroomError as error:
        return Report(problems=[str(error)])
