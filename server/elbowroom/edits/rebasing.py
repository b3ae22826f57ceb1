"""Carries a change over to a text that others have changed too, without starting git.

Unlike git's merge, it keeps changes to neighbouring lines apart: the change is not one to
integrate, but one that was already made beside them.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from elbowroom.edits import linediff
from elbowroom.git.diff import Hunk
from elbowroom.text import Range, split_lines

_SLIDES = 12  # places that are tried for one hunk


class Carried(NamedTuple):
    text: bytes | None  # None if the changes are tangled
    tangled: Sequence[Range] = ()  # in the text to which it was to be carried


def hunks(old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    """Lines that occur once on each side part the texts into stretches that are quick to diff."""
    numbers: dict[bytes, int] = {}
    one, two = ([numbers.setdefault(line, len(numbers)) for line in side] for side in (old, new))
    found, start, new_start = [], 0, 0
    for end, new_end in [*_anchors(one, two), (len(one), len(two))]:
        if (end, new_end) != (start, new_start):
            found += [
                Hunk(start + a, start + b, new_start + c, new_start + d)
                for a, b, c, d in linediff.between(one[start:end], two[new_start:new_end])
            ]
        start, new_start = end + 1, new_end + 1
    return found


def _anchors(old: Sequence[int], new: Sequence[int]) -> list[tuple[int, int]]:
    """The longest run of such lines that has one order on both sides."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_new[line] == in_old[line] == 1}
    ends: list[int] = []
    earlier: dict[int, tuple[int, int]] = {}
    for at, line in enumerate(old):
        if (place := places.get(line)) is not None:
            length = bisect_left(ends, place)
            ends[length : length + 1] = [place]
            earlier[place] = at, ends[length - 1] if length else -1
    found, place = [], ends[-1] if ends else -1
    while place >= 0:
        found.append((earlier[place][0], place))
        place = earlier[place][1]
    return found[::-1]


def carry(old: bytes, new: bytes, onto: bytes) -> Carried:
    """Makes the change from `old` to `new` in `onto`, which has come from `old` too."""
    if onto in (old, new) or old == new:
        return Carried(onto if old == new else new)
    end = b"\r\n" if b"\r\n" in onto else b"\n"
    lacks = [bool(text) and not text.endswith(b"\n") for text in (old, new, onto)]
    base, wanted, now = (
        split_lines(text + end * is_lacking)
        for text, is_lacking in zip((old, new, onto), lacks, strict=True)
    )
    own, others = _Side(base, wanted), _Side(base, now)
    if tangled := _untangle(own, others):
        return Carried(None, [(h.new_start + 1, max(h.new_end, h.new_start + 1)) for h in tangled])
    edits = {
        (h.start, h.end): s.lines[h.new_start : h.new_end] for s in (own, others) for h in s.hunks
    }
    result, done = list[bytes](), 0
    for (start, stop), added in sorted(edits.items()):
        result += [*base[done:start], *added]
        done = stop
    text = b"".join([*result, *base[done:]])
    is_lacking = lacks[2] if lacks[0] == lacks[1] else lacks[1]
    return Carried(text.removesuffix(end) if is_lacking else text)


class _Side:
    def __init__(self, base: Sequence[bytes], lines: Sequence[bytes]) -> None:
        self.base, self.lines, self.hunks = base, lines, hunks(base, lines)

    def added(self, hunk: Hunk) -> Sequence[bytes]:
        return self.lines[hunk.new_start : hunk.new_end]

    def readings(self, number: int) -> Iterator[Hunk]:
        """Among repeated lines, an insertion or deletion can be read as being in several places."""
        hunk = self.hunks[number]
        yield hunk
        if hunk.start < hunk.end and hunk.new_start < hunk.new_end:
            return
        first = self.hunks[number - 1].end + 1 if number else 0
        last = (
            self.hunks[number + 1].start - 1
            if self.hunks[number + 1 : number + 2]
            else len(self.base)
        )
        lines, start, end = (
            (self.base, *hunk[:2]) if hunk.start < hunk.end else (self.lines, *hunk[2:])
        )
        for step in (-1, 1):
            for by in range(step, step * _SLIDES, step):
                moved, at = Hunk(*(line + by for line in hunk)), min(by, by - step)
                if moved.start < first or moved.end > last or lines[start + at] != lines[end + at]:
                    break
                yield moved


def _untangle(own: _Side, others: _Side) -> list[Hunk]:
    """Moves hunks apart where they can be read so. Returns the others' that stay tangled."""
    arrived = Counter(line for hunk in others.hunks for line in others.added(hunk))

    def clash(one: Hunk, two: Hunk) -> bool:
        if one[:2] == two[:2]:
            removed = [line for line in own.base[one.start : one.end] if line.strip()]
            was_moved = bool(removed) and all(arrived[line] for line in removed)
            return own.added(one) != others.added(two) or was_moved
        if one.start < two.end and two.start < one.end:
            return True
        is_appended = two.start == two.end == one.end and not own.added(one)
        return (
            is_appended and _margin(others.added(two)) > _margin(own.base[one.start : one.end]) >= 0
        )

    def pairs() -> Iterator[tuple[int, int]]:
        first = 0
        for mine, one in enumerate(own.hunks):
            while first < len(others.hunks) and others.hunks[first].end < one.start:
                first += 1
            for theirs in range(first, len(others.hunks)):
                if others.hunks[theirs].start > one.end:
                    break
                if clash(own.hunks[mine], others.hunks[theirs]):
                    yield mine, theirs

    for mine, theirs in pairs():
        ways = product(own.readings(mine), others.readings(theirs))
        for one, two in islice((way for way in ways if not clash(*way)), 1):
            own.hunks[mine], others.hunks[theirs] = one, two
    return [others.hunks[theirs] for _, theirs in pairs()]


def _margin(lines: Sequence[bytes]) -> int:
    """Of the first line that is not blank. What is indented further belongs to that line."""
    return next((len(line) - len(line.lstrip()) for line in lines if line.strip()), -1)
