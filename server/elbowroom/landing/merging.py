"""Merges a sequence of branches for real, and looks for breaks after each."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from copy import copy
from functools import cache

from elbowroom.breaks.model import Break, Gap
from elbowroom.breaks.search import Search
from elbowroom.collisions import break_wording
from elbowroom.collisions.model import TheirPlace
from elbowroom.errors import ElbowroomError, GitError
from elbowroom.git.merge_store import Merged, MergeStore, Unmerged
from elbowroom.git.repository import Head
from elbowroom.landing.model import BREAKS, CONFLICT, UNCHECKED, Candidate, Obstacle, Progress
from elbowroom.landing.settling import Settler
from elbowroom.merge.compare import Comparison
from elbowroom.merge.sides import Side
from elbowroom.repo.room import Room
from elbowroom.text import joined_ranges, listing, masked_line

_SHOWN_CHARS = 300
_MISSING = ("unable to read", "failed to read", "cannot read", "invalid object", "lacks a part")
_NOT_DOWNLOADED = "this clone lacks files that the merge needs, and Elbowroom never fetches"


class Landing:
    """Merges sequences of branches in private, and makes each merge only once."""

    def __init__(
        self,
        store: MergeStore,
        into: Candidate,
        branches: Mapping[str, Candidate],
        progress: Progress,
    ) -> None:
        self._store, self._branches, self._progress = store, branches, progress
        with closing((room := Room(store.view, read_only=True)).space):
            self.view = room.for_one_check()
        self.start = store.start(into.tip)
        self._by_git, self._breaks = cache(self._merge), cache(self._seek_breaks)
        self._settler: Settler | None = None
        self._searches: dict[str, Search] = {}
        self._tried: set[tuple[str, str]] = set()

    @property
    def merges_made(self) -> int:
        return len(self._tried)

    def settling(self, settler: Settler, start: Merged) -> "Landing":
        """A twin that settles conflicts. What git has merged for one serves both."""
        twin = copy(self)
        twin._settler, twin.start, twin._tried = settler, start, set()
        return twin

    def of(self, sequence: Sequence[str], *, seek_breaks: bool = True) -> Merged | Obstacle:
        """The last merge, or what stopped the first branch that did not land."""
        step = self._judged if seek_breaks else self._merged
        reached: Merged | Obstacle = self.start
        for name in sequence:
            if isinstance(reached, Merged):
                reached = step(reached.commit, name)
        return reached

    def _merge(self, commit: str, name: str) -> Merged | Unmerged | Obstacle:
        try:
            return self._store.merge(commit, self._branches[name].tip)
        except GitError as error:
            return _unchecked(error)

    def _merged(self, commit: str, name: str) -> Merged | Obstacle:
        if (commit, name) not in self._tried:
            self._tried.add((commit, name))
            self._progress(f"Trial merge {self.merges_made}: {name}")
        if not isinstance(found := self._by_git(commit, name), Unmerged):
            return found
        if not self._settler or not found.conflicts:
            return _obstacle(found)
        try:
            settled = self._settler.settle(commit, self._branches[name], found)
        except ElbowroomError as error:
            return _unchecked(error)
        return settled or _obstacle(found._replace(conflicts=[]))

    def _judged(self, commit: str, name: str) -> Merged | Obstacle:
        merged = self._merged(commit, name)
        return merged if isinstance(merged, Obstacle) else self._breaks(commit, name) or merged

    def _seek_breaks(self, commit: str, name: str) -> Obstacle | None:
        room, branch = self.view, self._branches[name]
        mine, landed = (Side(room, Head(tip, None)) for tip in (branch.tip, commit))
        search = self._searches.setdefault(branch.name, Search(room, mine, None, quick=False))
        try:
            # All of each side counts, as the branch must fit what it inherits too.
            found, gaps = search.against(Comparison(room, mine, landed, (), ()))
        except ElbowroomError as error:
            return _unchecked(error)
        if not found:
            return _not_searched(gaps) if gaps else None
        paths = {place.path for each in found for place in (each.mine, each.theirs)}
        return Obstacle(BREAKS, sorted(paths), _sentences(found))


def _sentences(found: Sequence[Break]) -> list[str]:
    """One for each change and file of the branch, however many uses it breaks."""
    groups: dict[object, list[Break]] = {}
    for each in found:
        key = each.mine.path, each.change, each.name, each.instead, each.is_my_change
        groups.setdefault(key, []).append(each)
    return list(map(_sentence, groups.values()))


def _sentence(group: Sequence[Break]) -> str:
    first = group[0]._replace(is_call=all(each.is_call for each in group))
    lines = joined_ranges((each.mine.line, each.mine.line) for each in group)
    paths = dict.fromkeys(each.theirs.path for each in group)
    theirs = [TheirPlace(path, None, False) for path in paths]
    said = break_wording.sentence(first, "the other side", lines, theirs)
    return masked_line(f"{first.mine.path}: {said}", _SHOWN_CHARS)


def _not_searched(gaps: Sequence[Gap]) -> Obstacle:
    said = (break_wording.of_gap(gap, "the target") for gap in gaps)
    first, *more = (masked_line(each, _SHOWN_CHARS) for each in said)
    paths = sorted({gap.path for gap in gaps if gap.path})
    return Obstacle(UNCHECKED, paths, [f"it merges, but breaks may be missed: {first}", *more])


def _unchecked(error: ElbowroomError) -> Obstacle:
    is_missing = any(words in str(error).lower() for words in _MISSING)
    return Obstacle(UNCHECKED, details=[_NOT_DOWNLOADED if is_missing else str(error)])


def _obstacle(found: Unmerged) -> Obstacle:
    if found.conflicts or not (found.with_driver or found.submodules):
        return Obstacle(CONFLICT, found.conflicts)
    reason = f"both sides moved the submodule {listing(found.submodules)}"
    if found.with_driver:
        reason = f"{listing(found.with_driver)} needs a merge driver, which Elbowroom never runs"
    return Obstacle(UNCHECKED, [*found.with_driver, *found.submodules], [reason])
