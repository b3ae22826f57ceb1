"""Asks git's own merge where comparing file by file cannot be trusted.

That is so after criss-cross merges, and where files or folders came, went or moved.
"""

from collections.abc import Sequence

from elbowroom.errors import GitError
from elbowroom.git import deadline
from elbowroom.git.trial_merge import Conflict
from elbowroom.merge import folders
from elbowroom.merge.sides import Side
from elbowroom.merge.three_way import CONFLICT, MERGES, THEIRS_ONLY, UNKNOWN, Cause, Overlap
from elbowroom.merge.trial_trees import TrialTrees
from elbowroom.repo.room import Room

_SPLIT = "directory rename split"
_OF_PLACE = ("file location", "implicit dir rename", "file/directory", "directory/file", _SPLIT)
_OF_LINES = ("content", "add/add")
_COPIED = "depends on which of several identical copies git takes for a moved file"
# The private repository has neither the attributes nor the submodules.
_UNSEEN_BY_GIT = (Cause.SUBMODULE, Cause.BINARY, Cause.UNION)


def is_doubtful(overlap: Overlap) -> bool:
    moved = overlap.origin != overlap.path or overlap.origin != overlap.their_path
    missing = not (overlap.base and overlap.mine and overlap.theirs)
    return overlap.outcome != THEIRS_ONLY and (moved or missing)


def _unknown(paths: set[str], why: str) -> list[Overlap]:
    return [Overlap(p, p, p, None, None, None, UNKNOWN, Cause.OPAQUE, why) for p in sorted(paths)]


class Trial:
    def __init__(self, room: Room, bases: Sequence[str], me: Side, other: Side) -> None:
        self._sides = me, other
        self._trees = TrialTrees(room, bases, me, other)

    def corrected(self, overlaps: list[Overlap]) -> list[Overlap]:
        """These overlaps with git's outcome for each, and the conflicts that they lack."""
        try:
            conflicts = self._trees.conflicts()
        except GitError as error:
            if deadline.has_passed():
                raise
            why = f"needs a trial merge, and {error}"
            unsure = self._trees.shared | {each.path for each in self._trees.suspects}
            sure = [o for o in overlaps if o.outcome >= UNKNOWN or o.origin not in unsure]
            return sure + _unknown(unsure - {each.origin for each in sure}, why)
        if conflicts is None:
            return overlaps
        found = self._rejudged(overlaps, [each for each in conflicts if each.kind not in _OF_PLACE])
        misplaced = [o for c in conflicts if c.kind in _OF_PLACE for o in self._of_place(c)]
        told = {
            p for each in found if each.outcome == CONFLICT for p in (each.path, each.their_path)
        }
        more = {each.path: each for each in misplaced if each.path not in told}
        found = [each for each in found if each.path not in more] + list(more.values())
        either_way = self._trees.undecidable()
        # A new file in a moved folder that conflicts does so wherever the folder went.
        either_way |= (
            {e.path for e in self._trees.suspects if e.folder in either_way} - told - {*more}
        )
        return [each for each in found if each.origin not in either_way] + _unknown(
            either_way, _COPIED
        )

    def _rejudged(self, overlaps: list[Overlap], conflicts: list[Conflict]) -> list[Overlap]:
        by_path: dict[str, set[Conflict]] = {}
        for conflict in conflicts:
            for path in conflict.paths:
                by_path.setdefault(path, set()).add(conflict)
        found, explained = [], set[Conflict]()
        # Two files can end up under one name, and the conflict is then not that of both.
        for overlap in sorted(overlaps, key=lambda each: -each.outcome):
            names = (overlap.origin, overlap.path, overlap.their_path)
            its = {each for name in names for each in by_path.get(name, ())}
            found.append(
                self._judged(overlap, its if overlap.outcome == CONFLICT else its - explained)
            )
            explained |= its
        for conflict in conflicts:
            if conflict not in explained and conflict.paths:
                found.append(self._unforeseen(conflict))
                explained.update(*(by_path[path] for path in conflict.paths))
        return [each for each in found if each]

    def _judged(self, overlap: Overlap, conflicts: set[Conflict]) -> Overlap | None:
        if overlap.origin not in self._trees.paths or overlap.outcome == UNKNOWN:
            return overlap
        if overlap.cause in _UNSEEN_BY_GIT and all(each.kind in _OF_LINES for each in conflicts):
            return overlap
        if bool(conflicts) == (overlap.outcome == CONFLICT):
            return overlap
        if conflicts:
            return overlap._replace(outcome=CONFLICT, cause=Cause.TRIAL)
        if overlap.mine and overlap.theirs:
            return overlap._replace(outcome=MERGES, cause=None, clashes=())
        return None

    def _unforeseen(self, conflict: Conflict) -> Overlap:
        mine, theirs = (self._trees.tree_of(side, conflict.paths) for side in self._sides)
        path = next((path for path in mine if mine[path]), conflict.paths[0])
        their_path = next((path for path in theirs if theirs[path]), path)
        versions = None, mine[path], theirs[their_path]
        return Overlap(path, path, their_path, *versions, CONFLICT, Cause.TRIAL)

    def _of_place(self, conflict: Conflict) -> list[Overlap]:
        """Of a folder that went to several places, git names the folder alone."""
        found = []
        for path, cause, folder in self._trees.suspects:
            if conflict.kind == _SPLIT:
                named = conflict.paths[0]
                applies = cause is not Cause.FILE_OR_FOLDER and folders.is_within(named, folder)
            else:
                named = path
                is_in_the_way = cause is Cause.FILE_OR_FOLDER
                applies = (folder if is_in_the_way else path) in conflict.paths
            if applies:
                found.append(Overlap(path, named, named, None, None, None, CONFLICT, cause, folder))
        # Only one is told for a split, and best one that lies in the folder.
        return sorted(found, key=lambda each: folders.is_within(each.origin, each.path))
