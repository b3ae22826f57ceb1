"""Paths that were asked about and exist on no side, so that a typing error is not called clear."""

import difflib
import glob
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from elbowroom.collisions.participants import Participants
from elbowroom.collisions.report import Omission, Report, Why
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from elbowroom.system import globs
from elbowroom.system.git_paths import folders_of
from elbowroom.text import one_line

_SUGGESTIONS = 5  # each compares one name with all of the repository's
_LIKENESS = 0.75
_WILDCARDS = re.compile(r"[*?]+")


def among(
    room: Room,
    worktree: Worktree,
    patterns: Sequence[str],
    pending: Collection[str],
    against: Sequence[str],
) -> Report:
    """`pending` are the files that a diff or the index is about to write or delete."""
    roots = [worktree, *room.worktrees()]
    unknown = [p for p in dict.fromkeys(patterns) if not any(_is_on_disk(w, p) for w in roots)]
    if not unknown:
        return Report()
    known: set[str] = set()
    try:
        for files in _files_of_each_side(room, worktree, pending, against):
            names = set(files)
            new = (names | folders_of(names)) - known
            known |= new
            if not (unknown := [pattern for pattern in unknown if not _matches_any(pattern, new)]):
                break
    except ElbowroomError as error:
        return Report(problems=[one_line(str(error), 500)])
    omissions = [
        _omission(pattern, _nearest(worktree, pattern, known) if number < _SUGGESTIONS else None)
        for number, pattern in enumerate(unknown)
    ]
    return Report(omissions=omissions)


def _is_on_disk(worktree: Worktree, pattern: str) -> bool:
    """In a repository, git's lists answer for a glob, which spares a walk through ignored files."""
    if worktree.git_dir is None and globs.is_glob(pattern):
        literal_brackets = pattern.replace("[", "[[]")
        found = glob.iglob(
            literal_brackets, root_dir=worktree.root, recursive=True, include_hidden=True
        )
        return next(found, None) is not None
    return os.path.lexists(worktree.file(pattern))


def _files_of_each_side(
    room: Room, worktree: Worktree, pending: Collection[str], against: Sequence[str]
) -> Iterator[Iterable[str]]:
    """The likeliest first, as most questions end at my own commit."""
    yield pending
    participants = Participants(room.for_one_check(), None, worktree, {}, against)
    me = participants.me
    if me.tip:
        yield room.git.files_in(me.tip)
    participants.read_space(None)
    yield [claim.path for claim in participants.held if claim.unsaved]
    if worktree.git_dir is None:
        return
    yield me.uncommitted()
    for side in participants.others:
        yield room.git.changed_paths(me.tip, side.tip) if me.tip else room.git.files_in(side.tip)
        yield side.uncommitted()
    for work in other_machines.work(room.space, None):
        yield work.files


def _matches_any(pattern: str, names: set[str]) -> bool:
    if not globs.is_glob(pattern):
        return pattern in names
    fixed = max(_WILDCARDS.split(pattern), key=len).strip("/")
    return any(globs.matches(pattern, name) for name in names if fixed in name)


def _nearest(worktree: Worktree, pattern: str, known: set[str]) -> str | None:
    """For a glob, the same glob below the folder that is nearest to its own."""
    if not globs.is_glob(pattern):
        return _nearest_name(pattern, known or _neighbours(worktree, pattern))
    folder = _WILDCARDS.split(pattern)[0].rpartition("/")[0]
    near = _nearest_name(folder, known) if folder and folder not in known else None
    corrected = near and near + pattern[len(folder) :]
    return corrected if corrected and _matches_any(corrected, known) else None


def _neighbours(worktree: Worktree, path: str) -> set[str]:
    """Outside git, nothing lists all files."""
    folder = posixpath.dirname(path)
    with suppress(OSError):
        return {posixpath.join(folder, name) for name in os.listdir(worktree.file(folder))}
    return set()


def _nearest_name(path: str, names: set[str]) -> str | None:
    """Among the files of a like name, in whichever folder, the one whose whole path is nearest."""
    by_file: dict[str, list[str]] = {}
    for name in names:
        by_file.setdefault(posixpath.basename(name).casefold(), []).append(name)
    file = posixpath.basename(path).casefold()
    alike = difflib.get_close_matches(file, by_file, cutoff=_LIKENESS)
    candidates = [name for each in alike for name in by_file[each]]
    return next(iter(difflib.get_close_matches(path, candidates, 1, cutoff=0)), None)


def _omission(pattern: str, nearest: str | None) -> Omission:
    if globs.is_glob(pattern):
        message = f"{one_line(pattern)} matches no file that git sees, here or on any other side."
    else:
        message = f"{one_line(pattern)} does not exist, here or on any other side."
    if nearest:
        message += f" The nearest name is {one_line(nearest)}."
    return Omission(Why.NO_SUCH_PATH, message, path=pattern)
