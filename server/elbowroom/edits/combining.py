"""Brings another side's changes into my text, line by line. Git's merge works on whole runs.

One of my lines can only be dropped if it is my rewrite of a line that they changed too. Where it
is unclear what a line of mine was made from, it counts as new, and stays.
"""

import codecs
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

from elbowroom.edits import linediff
from elbowroom.git.diff import Hunk

_ALIKE = 0.6  # from this likeness on, a new line is a rewrite of an old one
_MOST_PAIRS, _CHARS_COMPARED = 900, 200

Lines = Sequence[bytes]


class Combined(NamedTuple):
    taken: list[bytes]  # their lines stand where we both changed one
    both: list[bytes]  # mine stand there too, before theirs
    replaced: list[int]  # the lines of mine, counted from 0, that `taken` drops
    meets: bool  # whether `taken` has lines of both sides for one place


class _Side(NamedTuple):
    """Place 2n is the gap before line n of the base, and place 2n + 1 is that line."""

    changed: dict[int, Sequence[int]]  # the side's lines at each place that it changed
    rewrites: set[int]  # those that are like the line of the base at their place
    stand_ins: set[int]  # those that only take the place of one


def combine(base: Lines, mine: Lines, theirs: Lines) -> Combined:
    """The lines keep their ends. Theirs get the kind that mine have."""
    old, own, other = map(_bare, (base, mine, theirs))
    old = _with_shared_changes(old, own, other)
    my_hunks, their_hunks = changes(old, own), changes(old, other)
    present = [hunk for hunk in their_hunks if _is_present(hunk, other, my_hunks, own)]
    missing = sorted(set(their_hunks) - set(present))
    me, they = _side(old, own, my_hunks, missing), _side(old, other, missing, my_hunks)
    # Of a change whose new lines I have, only the old lines may still have to go.
    removed = {2 * n + 1 for hunk in present for n in range(hunk.start, hunk.end)}
    adopted = {line for hunk in present for line in other[hunk.new_start : hunk.new_end]}
    rewrites = {number for number in me.rewrites if own[number] not in adopted}
    stand_ins = {number for number in me.stand_ins if own[number] not in adopted}
    ending = b"\r\n" if any(line.endswith(b"\r\n") for line in mine or base) else b"\n"

    taken: list[bytes] = []
    both: list[bytes] = []
    replaced: list[int] = []
    meets = False
    places = [
        (place, numbers)
        for place, numbers in _my_places(len(old), me)
        if (place in me.changed or place in they.changed or (numbers and place not in removed))
    ]
    for is_theirs, run in groupby(places, lambda each: each[0] in they.changed):
        stretch = list(run)
        kept = [n for at, numbers in stretch if at in me.changed or not is_theirs for n in numbers]
        coming = [other[n] for at, _ in stretch for n in they.changed.get(at, ())]
        # Where they only deleted, a line that resembles nothing is more likely one that I added.
        rivals = {n for n in kept if (is_theirs and n in rewrites) or (coming and n in stand_ins)}
        staying = [n for n in kept if n not in rivals]
        twins = {n for n in rivals if own[n] in coming}
        if twins and staying and min(twins) < staying[-1]:  # no line is moved above its twin
            staying, rivals = kept, set()
        replaced += sorted(rivals - twins)
        meets |= bool(staying and coming)
        for result, numbers in ((taken, staying), (both, kept)):
            shared = _overlap([own[n] for n in numbers], coming)
            result += [*(mine[n] for n in numbers), *(line + ending for line in coming[shared:])]
    is_open = _is_open(theirs if _is_open(mine) == _is_open(base) else mine)
    return Combined(_ended(taken, ending, is_open), _ended(both, ending, is_open), replaced, meets)


def changes(old: Lines, new: Lines) -> list[Hunk]:
    return linediff.between(list(map(crc32, old)), list(map(crc32, new)))


def _with_shared_changes(old: Lines, own: Lines, other: Lines) -> list[bytes]:
    """The base with what both sides rewrote alike. Their other lines then keep to its sides."""
    their_hunks, result, done = changes(old, other), list[bytes](), 0
    for mine in changes(old, own):
        for theirs in _touching(mine, their_hunks):
            start, end = max(mine.start, theirs.start), min(mine.end, theirs.end)
            if start >= end:
                continue
            new = own[mine.new_start : mine.new_end]
            for shared, is_last in _shared_runs(new, other[theirs.new_start : theirs.new_end]):
                if rewritten := _rewritten(old, range(max(start, done), end), shared, is_last):
                    result += [*old[done : rewritten.start], *shared]
                    done = rewritten.stop
    return [*result, *old[done:]]


def _shared_runs(one: Lines, other: Lines) -> Iterator[tuple[Lines, bool]]:
    """Yields each run of lines that both have, and whether `one` ends with it."""
    start = 0
    for hunk in [*changes(one, other), Hunk(len(one), len(one), 0, 0)]:
        if start < hunk.start:
            yield one[start : hunk.start], hunk.start == len(one)
        start = hunk.end


def _rewritten(old: Lines, among: range, new: Lines, is_last: bool) -> range:
    """The old lines that these were made from: those like them, or else those in their place."""
    if pairs := _alike(old, new, Hunk(among.start, among.stop, 0, len(new))):
        return range(pairs[0][0], pairs[-1][0] + 1)
    if not _has_words(new):
        return range(0)
    return among[-len(new) :] if is_last else among[: len(new)]


def _has_words(lines: Lines) -> bool:
    """False for a brace or a blank line, which two sides can share by chance."""
    return bool(re.search(rb"\w", b"".join(lines)))


def _bare(lines: Lines) -> list[bytes]:
    bare = [line.removesuffix(b"\n").removesuffix(b"\r") for line in lines]
    return [line.removeprefix(codecs.BOM_UTF8) for line in bare[:1]] + bare[1:]


def _is_open(lines: Lines) -> bool:
    return bool(lines) and not lines[-1].endswith(b"\n")


def _ended(lines: Lines, ending: bytes, is_open: bool) -> list[bytes]:
    ended = [line if line.endswith(b"\n") else line + ending for line in lines]
    if is_open and ended and (last := ended[-1].removesuffix(b"\n").removesuffix(b"\r")):
        ended[-1] = last
    return ended


def _my_places(base_length: int, me: _Side) -> Iterator[tuple[int, Sequence[int]]]:
    number = 0
    for place in range(2 * base_length + 1):
        numbers = me.changed.get(place, range(number, number + place % 2))
        number += len(numbers)
        yield place, numbers


def _is_present(hunk: Hunk, other: Lines, my_hunks: Sequence[Hunk], own: Lines) -> bool:
    """Whether my changes at that place hold all of its new lines, in their order."""
    wanted = other[hunk.new_start : hunk.new_end]
    near = _touching(hunk, my_hunks)
    added = (line for each in near for line in own[each.new_start : each.new_end])
    return bool(wanted) and all(line in added for line in wanted)


def _touching(hunk: Hunk, others: Sequence[Hunk]) -> Sequence[Hunk]:
    first = bisect_left(others, hunk.start, key=lambda each: each.end)
    return others[first : bisect_right(others, hunk.end, key=lambda each: each.start)]


def _overlap(own: Lines, coming: Lines) -> int:
    """How many of their first lines mine end with, as when they went on after I took some."""
    for size in range(min(len(own), len(coming)), 0, -1):
        if own[-size] == coming[0] and own[-size:] == coming[:size]:
            return size if _has_words(coming[:size]) else 0
    return 0


def _side(old: Lines, new: Lines, hunks: Sequence[Hunk], others: Sequence[Hunk]) -> _Side:
    """Pairing lines is slow, and only matters where a change touches one of the other side."""
    side = _Side({}, set(), set())
    for hunk in hunks:
        start, new_start = hunk.start, hunk.new_start
        pairs = _alike(old, new, hunk) if _touching(hunk, others) else ()
        for end, new_end in [*pairs, (hunk.end, hunk.new_end)]:
            _note_unlike(side, range(start, end), range(new_start, new_end))
            if end < hunk.end:
                side.changed[2 * end + 1] = [new_end]
                side.rewrites.add(new_end)
            start, new_start = end + 1, new_end + 1
    return side


def _note_unlike(side: _Side, old: range, new: range) -> None:
    """Lines that resemble nothing stand in for old ones only if there is one for each."""
    if len(old) == len(new):
        side.changed.update({2 * was + 1: [now] for was, now in zip(old, new, strict=True)})
        side.stand_ins.update(new)
    elif old:
        side.changed.update({2 * was + 1: () for was in old} | {2 * old[-1] + 1: new})
    else:
        side.changed[2 * old.start] = new


def _alike(old: Lines, new: Lines, hunk: Hunk) -> Sequence[tuple[int, int]]:
    """The pairs of an old and a new line, in order, that are most alike in sum."""
    olds, news = range(hunk.start, hunk.end), range(hunk.new_start, hunk.new_end)
    if len(olds) * len(news) > _MOST_PAIRS:
        return ()
    best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0.0, ())] * (len(news) + 1)
    for was in olds:
        above, best = best, best[:1]
        for column, now in enumerate(news):
            choices = [above[column + 1], best[column]]
            if likeness := _likeness(old[was], new[now]):
                score, pairs = above[column]
                choices.append((score + likeness, (*pairs, (was, now))))
            best.append(max(choices, key=lambda choice: choice[0]))
    return best[-1][1]


def _likeness(old: bytes, new: bytes) -> float:
    """Cubed, so that one close pair outweighs two loose ones."""
    one, other = (line.strip()[:_CHARS_COMPARED] for line in (old, new))
    matcher = SequenceMatcher(None, one, other, autojunk=False)
    ratio = matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0.0
    return ratio**3 if ratio >= _ALIKE else 0.0
