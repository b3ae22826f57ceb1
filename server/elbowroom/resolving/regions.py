"""The stretches of a file at which git's merge stops, and the cleanly merged text between them."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from elbowroom.edits.linediff import common_ends
from elbowroom.git.diff import Hunk
from elbowroom.text import split_lines

Texts = tuple[bytes, bytes, bytes]  # of the base, ours and theirs
Differ = Callable[[Sequence[tuple[bytes, bytes]]], list[list[Hunk]]]  # as `git.diff.hunks`


class Region(NamedTuple):
    texts: Texts
    lines: tuple[range, range, range]  # in each version, counted from 0


class Frame(NamedTuple):
    clean: list[bytes]  # before each region, and after the last
    regions: list[Region]
    removed: list[bytes]  # all the lines that each side removed
    added: list[bytes]
    untouched: list[bytes]  # the stretches that neither side changed

    def filled(self, fillings: Sequence[bytes]) -> bytes:
        return b"".join(
            part for pair in zip(self.clean, [*fillings, b""], strict=True) for part in pair
        )


def of(texts: Texts, differ: Differ) -> Frame:
    lines = [split_lines(each) for each in texts]
    changes = differ([(texts[0], texts[1]), (texts[0], texts[2])])
    clean: list[list[bytes]] = [[]]
    regions, done, shifts = [], 0, [0, 0]
    untouched = []
    for start, end, hunks in _stretches(changes):
        spans = [range(start, end)]
        for side, own in enumerate(hunks):
            first = start + shifts[side]
            shifts[side] = own[-1].new_end - own[-1].end if own else shifts[side]
            spans.append(range(first, end + shifts[side]))
        base, ours, theirs = (b"".join(lines[v][s.start : s.stop]) for v, s in enumerate(spans))
        untouched.append(b"".join(lines[0][done:start]))
        clean[-1].append(untouched[-1])
        done = end
        if all(hunks) and ours != theirs:
            regions.append(Region((base, ours, theirs), (spans[0], spans[1], spans[2])))
            clean.append([])
        else:
            clean[-1].append(ours if hunks[0] else theirs)
    untouched.append(b"".join(lines[0][done:]))
    clean[-1].append(untouched[-1])
    removed = [b"".join(b"".join(lines[0][h.start : h.end]) for h in own) for own in changes]
    added = [
        b"".join(b"".join(lines[side][h.new_start : h.new_end]) for h in own)
        for side, own in enumerate(changes, 1)
    ]
    return Frame([*map(b"".join, clean)], regions, removed, added, untouched)


def _stretches(changes: Sequence[Sequence[Hunk]]) -> Iterator[tuple[int, int, list[list[Hunk]]]]:
    """Yields the base's lines that touching changes cover, with each side's changes there."""
    start = end = -1
    hunks: list[list[Hunk]] = []
    for hunk, side in sorted((hunk, side) for side, own in enumerate(changes) for hunk in own):
        if hunk.start > end:
            if hunks:
                yield start, end, hunks
            start, hunks = hunk.start, [[], []]
        end = max(end, hunk.end)
        hunks[side].append(hunk)
    if hunks:
        yield start, end, hunks


class Markers(NamedTuple):
    ours: str = "ours"
    theirs: str = "theirs"
    base: str | None = None  # with a label, the base's lines are shown too
    size: int = 7

    def around(self, region: Region) -> bytes:
        """Returns it with git's markers, around only the lines in which the sides differ."""
        ours, theirs = (split_lines(each) for each in region.texts[1:])
        head, tail = common_ends(ours, theirs)
        one, other = (b"".join(each[head : len(each) - tail]) for each in (ours, theirs))
        lines = [self._line("<", self.ours), one]
        lines += [] if self.base is None else [self._line("|", self.base), region.texts[0]]
        lines += [b"=" * self.size, other, self._line(">", self.theirs)]
        marked = (each.removesuffix(b"\n") + b"\n" for each in lines if each)
        return b"".join([*ours[:head], *marked, *ours[len(ours) - tail :]])

    def _line(self, sign: str, label: str) -> bytes:
        return os.fsencode(f"{sign * self.size} {label}")
