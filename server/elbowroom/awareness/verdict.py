"""Whether two sets of changes to one text merge. Pure functions of hunks."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from elbowroom.git.diff import Hunk
from elbowroom.text import Range, joined_ranges


class Clash(NamedTuple):
    """One region that git would leave between conflict markers."""

    mine: list[Hunk]
    theirs: list[Hunk]


def clashes(
    mine: Sequence[Hunk],
    theirs: Sequence[Hunk],
    my_lines: Sequence[bytes],
    their_lines: Sequence[bytes],
) -> list[Clash]:
    """Changes clash where they touch, unless both sides end up with the same lines there."""
    return [
        region
        for region in _touching(mine, theirs)
        if region.mine
        and region.theirs
        and _outcome(region, region.mine, my_lines) != _outcome(region, region.theirs, their_lines)
    ]


def _touching(mine: Sequence[Hunk], theirs: Sequence[Hunk]) -> list[Clash]:
    regions: list[Clash] = []
    reach = -1
    for hunk, side in sorted([*((h, 0) for h in mine), *((h, 1) for h in theirs)]):
        if hunk.start > reach:
            regions.append(Clash([], []))
        regions[-1][side].append(hunk)
        reach = max(reach, hunk.end)
    return regions


def _outcome(region: Clash, own: list[Hunk], lines: Sequence[bytes]) -> Sequence[bytes]:
    before = own[0].start - min(region.mine[0].start, region.theirs[0].start)
    after = max(region.mine[-1].end, region.theirs[-1].end) - own[-1].end
    return lines[own[0].new_start - before : own[-1].new_end + after]


def project(hunks: Sequence[Hunk], start: int, end: int) -> tuple[int, int]:
    """Where the old lines [start, end) are after these changes, widened to whole changes."""
    from bisect import bisect_left, bisect_right

    new_start, new_end = start, end
    if at := bisect_right(hunks, start, key=lambda hunk: hunk.start):
        hunk = hunks[at - 1]
        new_start = hunk.new_start if start < hunk.end else start + hunk.new_end - hunk.end
    if at := bisect_left(hunks, end, key=lambda hunk: hunk.start):
        hunk = hunks[at - 1]
        new_end = hunk.new_end + max(end - hunk.end, 0)
    return new_start, max(new_start, new_end)


def as_ranges(spans: Iterable[tuple[int, int]], line_count: int) -> list[Range]:
    """Half-open spans as lines to show. A gap where lines went is shown on the line after it."""
    last = max(line_count, 1)
    return joined_ranges(
        (min(start + 1, last), min(max(end, start + 1), last)) for start, end in spans
    )
