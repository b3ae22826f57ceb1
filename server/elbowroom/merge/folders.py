"""Finds the new files whose place may be in dispute. A trial merge then decides."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from elbowroom.merge.sides import Side
from elbowroom.merge.three_way import Cause, Overlap
from elbowroom.repo.git_cache import GitCache
from elbowroom.system.git_paths import folders_above, folders_of

CAUSES = (Cause.FILE_OR_FOLDER, Cause.THEY_MOVED_FOLDER, Cause.I_MOVED_FOLDER)


class Suspect(NamedTuple):
    path: str  # of a new file
    cause: Cause
    folder: str  # the outermost that one side removed, or has a file in place of


def may_be_in_the_way(other: Side, new: Sequence[str]) -> bool:
    """Whether they may have a folder in place of these files, or a file in place of a folder."""
    worktree = other.worktree
    if worktree is None or other.head.operation:
        return False
    folders = [worktree.file(folder) for folder in folders_of(new)]
    return any(os.path.isdir(worktree.file(path)) for path in new) or any(
        os.path.isfile(folder) or os.path.islink(folder) for folder in folders
    )


def may_have_removed(git: GitCache, base: str, side: Side, paths: Sequence[str]) -> bool:
    """Whether this side may lack a folder of these paths. It spares a `git status`.

    That the folder is on disk proves nothing, since ignored files keep it there.
    """
    worktree = side.worktree
    if worktree is None or side.head.operation:
        return bool(paths)
    children = git.children(base, sorted(folders_of(paths)))
    innermost = {next((f for f in folders_above(path) if children[f]), None) for path in paths}
    return any(
        not any(os.path.isfile(worktree.file(child)) for child in children[folder])
        for folder in filter(None, innermost)
    )


def suspects(
    git: GitCache, base: str, mine: Mapping[str, str], theirs: Mapping[str, str]
) -> Iterator[Suspect]:
    """The paths that may clash over a folder, from those that each side touched since base."""
    their_files = {path for path, change in theirs.items() if change != "D"}
    their_folders = folders_of(their_files)
    for path in _with(mine, "AMT"):
        in_the_way = [folder for folder in folders_above(path) if folder in their_files]
        if in_the_way or path in their_folders:
            yield Suspect(path, Cause.FILE_OR_FOLDER, next(iter(in_the_way), path))
    for adder, mover, cause in (
        (mine, theirs, Cause.THEY_MOVED_FOLDER),
        (theirs, mine, Cause.I_MOVED_FOLDER),
    ):
        new = _with(adder, "A")
        removed = _removed(git, base, mover, folders_of(new))
        for path in new:
            if above := [folder for folder in folders_above(path) if folder in removed]:
                yield Suspect(path, cause, above[-1])


def _removed(git: GitCache, base: str, touched: Mapping[str, str], wanted: set[str]) -> set[str]:
    """The folders of base that these changes leave empty, in and below the wanted ones."""
    deleted = _with(touched, "D")
    thinned = folders_of(deleted) - folders_of(_with(touched, "AMT"))
    wanted = wanted & thinned
    below = [folder for folder in thinned if not wanted.isdisjoint(folders_above(f"{folder}/"))]
    gone, removed = set(deleted), set[str]()
    for folder, children in sorted(git.children(base, below).items(), reverse=True):
        if children and all(child in gone or child in removed for child in children):
            removed.add(folder)
    return removed


def is_caused_by(overlap: Overlap, touched: Mapping[str, str], *, mine: bool) -> bool:
    """Whether these changes of one side hold its part in a conflict over a folder."""
    if mine == (overlap.cause is Cause.I_MOVED_FOLDER):  # it is the side that moved the folder
        return any(is_within(path, overlap.detail) for path in touched)
    return overlap.origin in touched


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _with(touched: Mapping[str, str], changes: str) -> list[str]:
    return [path for path, change in touched.items() if change in changes]
