"""Which lines of an older text each line of a newer one comes from.

Unlike a diff, it follows lines that were moved or laid out anew. Lines count from 0.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import nsmallest
from itertools import groupby
from typing import NamedTuple

from elbowroom.authorship import lines
from elbowroom.edits import linediff

Text = Sequence[bytes]

TELLING = 16  # bytes, without layout. Anybody may write a shorter line
_MARGIN = 20  # equal lines around the changes, which tell where a repeated line belongs
_STARTS_TRIED, _MOST_JOINED = 12, 200
_FORMATTED = 3  # so many lines that are laid out anew show that a formatter has run
WORD = re.compile(rb"[\w\x80-\xff]")
_STRING = re.compile(rb"""("[^"]*"|'[^']*')""")


class Descent(NamedTuple):
    same: dict[int, int]  # but for its place, spaces, quotes and separators
    rewrapped: dict[int, list[int]]  # split or joined
    doubtful: set[int]  # such as one that moved alone: it may have been written anew

    def left(self, size: int) -> list[int]:
        """The lines of an old text of this size that are in no new one."""
        taken = {*self.same.values(), *(was for each in self.rewrapped.values() for was in each)}
        return [was for was in range(size) if was not in taken]

    def sources(self, line: int) -> list[int]:
        return [self.same[line]] if line in self.same else self.rewrapped.get(line, [])


@lru_cache(maxsize=50_000)
def form(line: bytes) -> bytes:
    """What no formatter changes in a line that it leaves whole."""
    parts = _STRING.split(line)
    parts[::2] = [part.translate(None, b" \t\r,;\\") for part in parts[::2]]
    return b"".join(parts).replace(b"'", b'"')


def between(old: Text, new: Text) -> Descent:
    head, tail = (max(n - _MARGIN, 0) for n in linediff.common_ends(old, new))
    old_part, new_part = old[head : len(old) - tail], new[head : len(new) - tail]
    ends = [(-1, -1), (len(new_part), len(old_part))]
    same, rewrapped, doubtful = _anchored(old_part, new_part, ends)
    _pair_gaps(old_part, new_part, same)
    taken = {-1, *same.values(), len(old_part)}
    for at, was in same.items() if len(taken) - 2 < len(old_part) else ():
        if any(n not in taken and old_part[n] == old_part[was] for n in (was - 1, was + 1)):
            doubtful.add(at)  # either of the two may have been deleted
    whole = {at: at for at in range(head)}
    whole |= {at + head: was + head for at, was in same.items() if at not in rewrapped}
    whole |= {len(new) - back: len(old) - back for back in range(1, tail + 1)}
    return Descent(
        whole,
        {at + head: [was + head for was in each] for at, each in rewrapped.items()},
        {at + head for at in doubtful},
    )


def edited(old: Text, new: Text, descent: Descent) -> dict[int, int]:
    """For each line that was changed in its place and has half of its words left, the old one."""
    left, found = set(descent.left(len(old))), dict[int, int]()
    for gone, fresh in _gaps(descent.same, len(old), len(new)):
        before = {old[was]: was for was in gone if was in left}
        after = {new[at]: at for at in fresh if at not in descent.rewrapped}
        found |= {after[b]: before[a] for a, b in lines.edited([*before], [*after]).items()}
    return found


def arrived(gone: Text, fresh: Text, *, is_all: bool) -> Descent:
    """For lines that have left one file and come into another.

    A few common ones prove nothing, unless they were all that the file had.
    """
    if is_all and list(map(form, gone)) == list(map(form, fresh)):
        return Descent({at: at for at in range(len(fresh))}, {}, set())
    same, rewrapped, _ = _anchored(gone, fresh, [])
    worded = [at for at in range(len(fresh)) if WORD.search(fresh[at])]
    near = zip(worded, [-1, *worded], [*worded[1:], -1], strict=False)
    alone = {at for at, above, below in near if above not in same and below not in same}
    moved = Descent({at: same[at] for at in same.keys() - rewrapped}, rewrapped, alone)
    # Beside lines that surely moved, a short one that left there and came here probably did too.
    behind = {form(gone[was]): was for was in moved.left(len(gone))} if same else {}
    for at in (at for at in worded if not moved.sources(at) and form(fresh[at]) in behind):
        moved.same[at] = behind.pop(form(fresh[at]))
        moved.doubtful.add(at)
    return moved


def _anchored(old_text: Text, new_text: Text, ends: list[tuple[int, int]]) -> Descent:
    """Heckel's method: pairs the lines that each text has once, and then their equal neighbours.

    The last line of a run that was laid out anew counts as `same` too.
    """
    old, new = list(map(form, old_text)), list(map(form, new_text))
    in_old, in_new, places = Counter(old), Counter(new), {line: n for n, line in enumerate(old)}
    same = {
        at: places[line]
        for at, line in enumerate(new)
        if line and in_new[line] == 1 == in_old[line] and _is_telling(old, new, at, places[line])
    }
    anchors = set(same)
    _extend(same, old, new, [*ends[:1], *same.items()], 1)  # a bracket goes with what is above it
    rewrapped = _rewrapped(old_text, new_text, same)
    same |= {at: each[-1] for at, each in rewrapped.items()}
    _extend(same, old, new, [(at, each[-1]) for at, each in rewrapped.items()], 1)
    firsts = [(at, each[0]) for at, each in rewrapped.items()]
    _extend(same, old, new, [*same.items(), *firsts, *ends[1:]], -1)
    order = [at for at in sorted(same) if WORD.search(new[at])]
    around = [-1, *(same[at] for at in order), len(old)]
    strays = {
        at
        for at, before, after in zip(order, around, around[2:], strict=False)
        if at in anchors and before < after and not before < same[at] < after
    }
    return Descent(same, rewrapped, strays)


def _is_telling(old: Text, new: Text, at: int, was: int) -> bool:
    """Whether the run of equal lines around this pair is long enough."""
    size = len(new[at])
    for step in (1, -1):
        one, two = at + step, was + step
        while size < TELLING and _is_pair(old, new, one, two):
            size, one, two = size + len(new[one]), one + step, two + step
    return size >= TELLING


def _pair_gaps(old: Text, new: Text, same: dict[int, int]) -> None:
    for gone, fresh in list(_gaps(same, len(old), len(new))):
        was = at = 0
        for hunk in lines.hunks([form(old[n]) for n in gone], [form(new[n]) for n in fresh]):
            same |= zip(fresh[at : hunk.new_start], gone[was : hunk.start], strict=True)
            was, at = hunk.end, hunk.new_end
        same |= zip(fresh[at:], gone[was:], strict=True)


def _extend(
    same: dict[int, int], old: Text, new: Text, seeds: list[tuple[int, int]], step: int
) -> None:
    taken = set(same.values())
    for seed, seed_was in seeds:
        at, was = seed + step, seed_was + step
        while at not in same and was not in taken and _is_pair(old, new, at, was):
            same[at] = was
            taken.add(was)
            at, was = at + step, was + step


def _is_pair(old: Text, new: Text, at: int, was: int) -> bool:
    return 0 <= at < len(new) and 0 <= was < len(old) and new[at] == old[was]


def _gaps(same: dict[int, int], old_size: int, new_size: int) -> Iterator[tuple[range, range]]:
    """Each run of new lines without a pair, after the run of such old lines in its place."""
    taken = set(same.values())
    for is_paired, run in groupby(range(new_size), same.__contains__):
        if is_paired:
            continue
        fresh = list(run)
        start = end = same.get(fresh[0] - 1, -1) + 1
        if start in taken or start == old_size:
            start = end = same.get(fresh[-1] + 1, old_size)
        while start > 0 and start - 1 not in taken:
            start -= 1
        while end < old_size and end not in taken:
            end += 1
        if start < end:
            taken.update(range(start, end))
            yield range(start, end), range(fresh[0], fresh[-1] + 1)


def _rewrapped(old: Text, new: Text, same: dict[int, int]) -> dict[int, list[int]]:
    """Finds runs of old and of new lines that spell the same."""
    taken = set(same.values())
    if len(taken) in (len(old), len(new)):
        return {}
    before, after = lines.each_squeezed(old), lines.each_squeezed(new)
    starts: dict[bytes, list[int]] = {}
    for at in (at for at in range(len(new)) if at not in same and after[at]):
        starts.setdefault(after[at][:1], []).append(at)
    found: dict[int, list[int]] = {}
    one_to_one: dict[int, list[int]] = {}  # only brackets differ, which may be a real change
    shift, places = 0, {was: at for at, was in same.items()}
    for was, text in enumerate(before):
        shift = places[was] - was if was in places else shift
        others = starts.get(text[:1], []) if was not in taken else []
        if len(others) * len(old) > lines.MOST_SEARCHED // 100:
            continue
        fitting = (at for at in others if text.startswith(after[at]) or after[at].startswith(text))
        for _, at in nsmallest(_STARTS_TRIED, ((abs(at - was - shift), at) for at in fitting)):
            is_equal = form(old[was]) == form(new[at])  # and too common to have been paired
            if not (is_equal or at in found) and (run := _spelled_alike(before, after, was, at)):
                taken.update(each for sources in run.values() for each in sources)
                (one_to_one if run == {at: [was]} else found).update(run)
                shift = max(run) - run[max(run)][-1]
                break
    for at in range(1, len(new)):  # such as the closing bracket of a line that was split
        if at - 1 in found and at not in same and new[at].strip() and not after[at]:
            found.setdefault(at, found[at - 1])
    laid_out = len(found) + len(one_to_one) + sum(new[at] != old[was] for at, was in same.items())
    return one_to_one | found if laid_out >= _FORMATTED else found


def _spelled_alike(old: Text, new: Text, was: int, at: int) -> dict[int, list[int]]:
    """Reads on in both until they end together. Empty if they part before that."""
    found, left, right = {at: [was]}, old[was], new[at]
    for _ in range(_MOST_JOINED):
        if left == right:
            return found
        if left.startswith(right) and at + 1 < len(new):
            left, right, at = left[len(right) :], new[at + 1], at + 1
        elif right.startswith(left) and was + 1 < len(old):
            left, right, was = old[was + 1], right[len(left) :], was + 1
        else:
            break
        found.setdefault(at, []).append(was)
    return {}
