"""Takes out of overlaps what one side only inherited from the default branch."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from elbowroom.git.diff import Hunk
from elbowroom.git.repository import Head
from elbowroom.merge import copies, folders, three_way
from elbowroom.merge.renames import Renames
from elbowroom.merge.sides import Side
from elbowroom.merge.three_way import CONFLICT, MERGES, THEIRS_ONLY, UNKNOWN, Cause, Overlap
from elbowroom.merge.trial import Trial
from elbowroom.merge.versions import Version, id_of
from elbowroom.repo.room import Room

_OF_MODES = (Cause.MODE, Cause.DELETED, Cause.LINK, Cause.TRIAL)  # a mode alone can cause these


class OwnWork:
    def __init__(
        self, room: Room, side: Side, opposite: Side, mainlines: Sequence[str], *, mine: bool
    ) -> None:
        """`mainlines` are the tips whose commits are not this side's own."""
        self._room, self._git = room, room.git
        self._side, self._opposite, self._mine = side, opposite, mine
        self.mainlines = mainlines

    def starts(self, bases: Sequence[str]) -> list[str]:
        """The commits after which this side's work is its own, where no base holds them."""
        found = [fork if landed.undone else landed.commit for fork, landed in self._landings]
        return [c for c in found if not any(self._git.is_ancestor(c, base) for base in bases)]

    def among(self, overlaps: list[Overlap], bases: Sequence[str]) -> list[Overlap]:
        for fork, landed in self._landings if overlaps else ():
            reverted = [each for each in overlaps if landed.was_undone(each)]
            others = [each for each in overlaps if not landed.was_undone(each)]
            overlaps = self._after(landed.commit, others, bases)
            overlaps += self._after(fork, reverted, bases)
        return overlaps

    @cached_property
    def _landings(self) -> list[tuple[str, copies.Absorbed]]:
        """For each mainline: where this side left it, and how much of its work has landed there."""
        tip = self._side.tip
        return [
            (fork, copies.absorbed(self._git, tip, mainline) or copies.Absorbed(fork))
            for mainline in self.mainlines
            for fork in self._git.merge_bases(tip, mainline)[:1]
        ]

    def _after(self, start: str, overlaps: list[Overlap], bases: Sequence[str]) -> list[Overlap]:
        if not overlaps or any(self._git.is_ancestor(start, base) for base in bases):
            return overlaps
        of_files = [each for each in overlaps if each.cause not in folders.CAUSES]
        of_folders = [each for each in overlaps if each.cause in folders.CAUSES]
        kept = self._changed_after(start, of_files, bases[0])
        touched = self._side.touched(start) if of_folders else {}
        # Where a new file belongs depends on all of a folder, so the default branch may differ.
        return kept + [
            each
            for each in of_folders
            if folders.is_caused_by(each, touched, mine=self._mine)
            or (touched and each.path not in self._disputed_with_mainlines)
        ]

    @cached_property
    def _disputed_with_mainlines(self) -> set[str]:
        """The paths on which the opposite side conflicts with the default branch itself."""
        paths: set[str] = set()
        for mainline in self.mainlines:
            if bases := self._git.merge_bases(self._opposite.tip, mainline):
                main = Side(self._room, Head(mainline, None))
                for each in Trial(self._room, bases, self._opposite, main).corrected([]):
                    paths |= {each.origin, each.path, each.their_path}
        return paths

    def _changed_after(self, start: str, overlaps: list[Overlap], base: str) -> list[Overlap]:
        mine = self._mine
        paths = [overlap.path if mine else overlap.their_path for overlap in overlaps]
        inherited = self._side.committed(start, paths)
        current = [overlap.mine if mine else overlap.theirs for overlap in overlaps]
        # The default branch may have renamed a file, and this side deleted it under that name.
        gone = [p for p, now in zip(paths, current, strict=True) if not now and not inherited[p]]
        renamed = Renames(self._room, Side(self._room, Head(start, None)), base, gone).found
        inherited |= {path: version for path, (_, version) in renamed.items()}
        versions = [(inherited[path], now) for path, now in zip(paths, current, strict=True)]
        own = self._hunks(
            [pair for pair, o in zip(versions, overlaps, strict=True) if o.their_hunks]
        )
        taken_over = self._hunks(
            [
                (overlap.base, before)
                for overlap, (before, now) in zip(overlaps, versions, strict=True)
                if overlap.clashes and _ids(before, now) in own
            ]
        )
        alike = [
            path
            for overlap, path, (before, now) in zip(overlaps, paths, versions, strict=True)
            if overlap.cause in _OF_MODES and before and id_of(now) == before.id
        ]
        new_modes = set(self._side.with_new_mode(alike, start))
        kept = []
        for overlap, path, (before, now) in zip(overlaps, paths, versions, strict=True):
            if (hunks := own.get(_ids(before, now))) is not None:
                of_mainline = taken_over.get(_ids(overlap.base, before))
                kept.append(_limited(overlap, hunks, of_mainline, mine))
            elif id_of(before) != id_of(now) or path in new_modes:
                kept.append(overlap)
            elif overlap.outcome == UNKNOWN and not (overlap.mine or overlap.theirs):
                kept.append(overlap)  # no version shows whose work it is
            elif mine:
                kept.append(overlap._replace(outcome=THEIRS_ONLY, cause=None, clashes=()))
        return kept

    def _hunks(
        self, versions: list[tuple[Version | None, Version | None]]
    ) -> dict[tuple[str, str], list[Hunk]]:
        pairs = [(a, b) for a, b in versions if a and b and a.id != b.id and three_way.has_lines(a)]
        texts = three_way.with_texts(self._room, (version for pair in pairs for version in pair))
        return self._git.hunks([(a.id, b.id) for a, b in pairs], texts)


def _ids(old: Version | None, new: Version | None) -> tuple[str, str]:
    return id_of(old) or "", id_of(new) or ""


def _limited(
    overlap: Overlap, own: list[Hunk], inherited: list[Hunk] | None, mine: bool
) -> Overlap:
    """Both lists are this side's: what it changed itself, and what it took over before that."""
    inherited_spans = {(hunk.start, hunk.end) for hunk in inherited or ()}

    def is_own(hunk: Hunk) -> bool:
        # Among repeated lines, an own change can move a hunk to where the default branch has none.
        if inherited is not None and (hunk.start, hunk.end) not in inherited_spans:
            return True
        at = bisect_left(own, hunk.new_start, key=lambda each: each.new_end)
        return at < len(own) and own[at].new_start <= hunk.new_end

    if not mine:
        overlap = overlap._replace(their_hunks=list(filter(is_own, overlap.their_hunks)))
    if not overlap.clashes:
        return overlap
    clashes = [
        clash for clash in overlap.clashes if any(map(is_own, clash.mine if mine else clash.theirs))
    ]
    return overlap._replace(clashes=clashes, outcome=CONFLICT if clashes else MERGES)
