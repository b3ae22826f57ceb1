"""Whether two sets of changes to one text merge. Pure functions of hunks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from elbowroom.git.diff import Hunk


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
    """The regions where both sides' changes touch, and end up with different lines."""
    return [
        region
        for region in _touching(mine, theirs)
        if region.mine
        and region.theirs
        and _text_of(region, region.mine, my_lines) != _text_of(region, region.theirs, their_lines)
    ]


def merged(
    mine: Sequence[Hunk],
    theirs: Sequence[Hunk],
    my_lines: Sequence[bytes],
    their_lines: Sequence[bytes],
    markers: tuple[bytes, bytes, bytes] = (b"<<<<<<<<<\n", b"=========\n", b">>>>>>>>>\n"),
) -> list[bytes]:
    """My lines with their changes. Where the two clash, both stand between the markers."""
    lines: list[bytes] = []
    copied = shift = 0  # how many of my lines are done; how far they lie from the base's
    for region in _touching(mine, theirs):
        start = min(hunks[0].start for hunks in region if hunks) + shift
        shift = region.mine[-1].new_end - region.mine[-1].end if region.mine else shift
        if not region.theirs:
            continue
        end = max(hunks[-1].end for hunks in region if hunks) + shift
        own, other = my_lines[start:end], _text_of(region, region.theirs, their_lines)
        if region.mine and own != other:
            other = [markers[0], *own, markers[1], *other, markers[2]]
        lines += [*my_lines[copied:start], *other]
        copied = end
    return [*lines, *my_lines[copied:]]


def touch(mine: Sequence[Hunk], theirs: Sequence[Hunk]) -> bool:
    return any(region.mine and region.theirs for region in _touching(mine, theirs))


def _touching(mine: Sequence[Hunk], theirs: Sequence[Hunk]) -> list[Clash]:
    regions: list[Clash] = []
    reach = -1
    for hunk, side in sorted([*((h, 0) for h in mine), *((h, 1) for h in theirs)]):
        if hunk.start > reach:
            regions.append(Clash([], []))
        regions[-1][side].append(hunk)
        reach = max(reach, hunk.end)
    return regions


def meetings(clash: Clash) -> Iterator[tuple[int, int]]:
    """The spans of the base in which a change of each side meet. Empty where they only touch."""
    mine = theirs = 0
    while mine < len(clash.mine) and theirs < len(clash.theirs):
        one, other = clash.mine[mine], clash.theirs[theirs]
        start, end = max(one.start, other.start), min(one.end, other.end)
        if start <= end:
            yield start, end
        mine, theirs = (mine + 1, theirs) if one.end <= other.end else (mine, theirs + 1)


def _text_of(region: Clash, own: list[Hunk], lines: Sequence[bytes]) -> Sequence[bytes]:
    return lines[slice(*extent(region, own))]


def extent(region: Clash, own: list[Hunk]) -> tuple[int, int]:
    """The lines that the whole region takes up in the text of the side with these hunks."""
    before = own[0].start - min(hunks[0].start for hunks in region if hunks)
    after = max(hunks[-1].end for hunks in region if hunks) - own[-1].end
    return own[0].new_start - before, own[-1].new_end + after


def both_only_added(clash: Clash) -> bool:
    return all(hunk.start == hunk.end for hunk in (*clash.mine, *clash.theirs))
