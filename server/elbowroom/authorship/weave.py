"""A file's committed and uncommitted lines in one sequence, each with who added and removed it.

Leaving lines out of it gives the committed text, the text on disk, or one author's between them.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple

from elbowroom.authorship.credits import Credit
from elbowroom.edits import linediff
from elbowroom.git.diff import Hunk

Owners = frozenset[Credit]
NOBODY: Owners = frozenset()
_MOST_COMBINED = 10  # sets of owners, of which every combination is tried
_MOST_WAYS = 64
_Choices = tuple[()] | tuple[bool, "_Choices"]  # the last one, and those before it


class Line(NamedTuple):
    text: bytes
    is_committed: bool = True
    is_on_disk: bool = True
    added_by: Owners = NOBODY
    removed_by: Owners = NOBODY
    edit: int = 0  # the same for lines that were added together

    @property
    def owners(self) -> Owners:
        """Whose uncommitted change it is. Empty if it is none."""
        if self.is_committed == self.is_on_disk:
            return NOBODY
        return self.added_by if self.is_on_disk else self.removed_by


# For the lines that a hunk removes and adds: who removed them, and who added each.
Blame = Callable[[Sequence[bytes], Sequence[bytes]], tuple[Owners, list[Owners]]]


def with_changes_of(weave: Sequence[Line], takes: Callable[[Owners], bool]) -> list[bool]:
    """For each line, whether the committed text holds it once these owners' changes are made."""
    return [
        line.is_on_disk if line.owners and takes(line.owners) else line.is_committed
        for line in weave
    ]


def texts(weave: Sequence[Line], held: Sequence[bool]) -> list[bytes]:
    return [line.text for line, is_held in zip(weave, held, strict=True) if is_held]


def after_write(
    weave: Sequence[Line], new: Sequence[bytes], writer: Owners, blame: Blame, *, pairs: bool
) -> list[Line]:
    """With `pairs`, a hunk that keeps its number of lines is taken to change each by itself."""
    places = [at for at, line in enumerate(weave) if line.is_on_disk]
    old = [weave[at] for at in places]
    hunks = _hunks([line.text for line in old], new)
    result: list[Line] = []
    taken_out: list[Line] = []
    done, earliest, edit = 0, 0, len(weave) + 1
    for number, found in enumerate(hunks):
        latest = hunks[number + 1].start - 1 if number + 1 < len(hunks) else len(old)
        slides = list(_slides(found, old, new, earliest, latest))
        placed, doubt = _best_placed(slides, old, places, new, writer)
        earliest = placed.end + 1
        taken_out += old[placed.start : placed.end]
        for hunk in _line_by_line(placed) if pairs else [placed]:
            # The stretch takes in the lines around the hunk that have left the disk already.
            first = max(places[hunk.start - 1] + 1 if hunk.start else 0, done)
            last = places[hunk.end] if hunk.end < len(places) else len(weave)
            added = new[hunk.new_start : hunk.new_end]
            result += weave[done:first]
            result += _rewritten(weave[first:last], added, blame, doubt, edit)
            done = last
    # A line that was moved is the work of its author, and of whoever chose its place.
    moved = {line.text: line.owners for line in taken_out if line.owners and line.text.strip()}
    return [
        line._replace(added_by=line.added_by | moved[line.text])
        if line.edit == edit and line.text in moved
        else line
        for line in (*result, *weave[done:])
    ]


def _rewritten(
    stretch: Sequence[Line], added: Sequence[bytes], blame: Blame, doubt: Owners, edit: int
) -> list[Line]:
    """What replaces another's uncommitted line is the work of both."""
    leaving = [line for line in stretch if line.is_on_disk]
    remover, adders = blame([line.text for line in leaving], added)
    earlier = doubt.union(*(line.owners for line in leaving if line.text.strip()))
    gone = [
        line._replace(is_on_disk=False, removed_by=remover) if line.is_on_disk else line
        for line in stretch
    ]
    new = [
        Line(text, False, True, by | earlier, NOBODY, edit)
        for text, by in zip(added, adders, strict=True)
    ]
    committed = [at for at, line in enumerate(gone) if line.is_committed]
    put_back = list(_matches([gone[at].text for at in committed], added))
    # A brace or a blank line that new lines share with deleted ones does not undo the deletion.
    is_own = all(gone[at].removed_by == remover for at in committed)
    complete = (len(put_back) == len(committed), len(put_back) == len(added))
    if not (put_back and (any(complete) if is_own else all(complete))):
        end = max((at + 1 for at, line in enumerate(stretch) if line.is_on_disk), default=0)
        return [*gone[:end], *new, *gone[end:]]
    result: list[Line] = []
    gone_done = new_done = 0
    for number, new_at in put_back:
        result += [*gone[gone_done : committed[number]], *new[new_done:new_at], Line(added[new_at])]
        gone_done, new_done = committed[number] + 1, new_at + 1
    return [*result, *gone[gone_done:], *new[new_done:]]


def _line_by_line(hunk: Hunk) -> list[Hunk]:
    size = hunk.end - hunk.start
    if size != hunk.new_end - hunk.new_start:
        return [hunk]
    first = Hunk(hunk.start, hunk.start + 1, hunk.new_start, hunk.new_start + 1)
    return [_shifted(first, by) for by in range(size)]


def _shifted(hunk: Hunk, by: int) -> Hunk:
    return Hunk(*(line + by for line in hunk))


def _slides(
    hunk: Hunk, old: Sequence[Line], new: Sequence[bytes], earliest: int, latest: int
) -> Iterator[Hunk]:
    """Among repeated lines, one insertion or deletion can be read as being in several places."""
    yield hunk
    if hunk.start < hunk.end and hunk.new_start < hunk.new_end:
        return

    def ends_are_equal(each: Hunk) -> bool:
        if each.start == each.end:
            return new[each.new_start] == new[each.new_end]
        return old[each.start].text == old[each.end].text

    up = down = hunk
    while up.start > earliest and ends_are_equal(up := _shifted(up, -1)):
        yield up
    while down.end < latest and ends_are_equal(down):
        yield (down := _shifted(down, 1))


def _best_placed(
    slides: Sequence[Hunk],
    old: Sequence[Line],
    places: Sequence[int],
    new: Sequence[bytes],
    writer: Owners,
) -> tuple[Hunk, Owners]:
    """The reading that cuts through nobody's change, and those with whom it stays in doubt."""
    if len(slides) == 1:
        return slides[0], NOBODY
    # Running totals, since a long run of equal lines gives as many readings.
    seams = [
        0,
        *accumulate(
            (one.owners, one.edit) != (two.owners, two.edit) or next_place > place + 1
            for (one, place), (two, next_place) in pairwise(zip(old, places, strict=True))
        ),
    ]
    others = [0, *accumulate(bool(line.owners - writer) for line in old)]
    committed = [0, *accumulate(line.is_committed for line in old)]

    def disturbance(hunk: Hunk) -> tuple[int, ...]:
        start, end = hunk.start, hunk.end
        if start < end:
            return (
                seams[end - 1] - seams[start],
                others[end] - others[start],
                committed[end] - committed[start],
            )
        is_inside = 0 < start < len(old) and old[start - 1][1:] == old[start][1:]
        has_no_margin = bool(new[hunk.new_start].strip() and new[hunk.new_end - 1].strip())
        return is_inside and bool(old[start].owners), has_no_margin

    best = min(slides, key=lambda hunk: (disturbance(hunk), -hunk.start))
    doubt = NOBODY
    if best.start == best.end:
        inserted = new[best.new_start : best.new_end]
        equals = (each for each in slides if disturbance(each) == disturbance(best))
        rivals = (e.start for e in equals if new[e.new_start : e.new_end] != inserted)
        passed = old[min(rivals, default=best.start) : best.start]
        doubt = doubt.union(*(line.owners for line in passed if line.text.strip()))
    return best, doubt


def aligned(weave: Sequence[Line], other: Sequence[bytes]) -> tuple[list[Line], list[bool]]:
    """Finds a text, such as the staged one, in the weave. Says for each line if that holds it.

    Lines that only the other text has are woven in, as neither committed nor on disk.
    """
    if (held := _as_some_owners_changes(weave, other) or _as_some_lines(weave, other)) is not None:
        return list(weave), held
    everything = list(_matches([line.text for line in weave], other))
    pairs = max(_committed_first(weave, other), everything, key=len)
    result: list[Line] = []
    held = []
    weave_done = other_done = 0
    for at, other_at in [*pairs, (len(weave), len(other))]:
        unknown = [Line(text, False, False) for text in other[other_done:other_at]]
        result += [*weave[weave_done:at], *unknown, *weave[at : at + 1]]
        held += [False] * (at - weave_done) + [True] * (len(unknown) + (at < len(weave)))
        weave_done, other_done = at + 1, other_at + 1
    return result, held


def _as_some_owners_changes(weave: Sequence[Line], other: Sequence[bytes]) -> list[bool] | None:
    """This is exact however lines repeat, which a diff is not."""
    growth = Counter[Owners]()
    for line in (each for each in weave if each.owners):
        growth[line.owners] += 1 if line.is_on_disk else -1
    wanted = len(other) - sum(line.is_committed for line in weave)
    for size in range(len(growth) + 1 if len(growth) <= _MOST_COMBINED else 2):
        for chosen in combinations(growth, size):
            if sum(growth[owners] for owners in chosen) == wanted:
                held = with_changes_of(weave, chosen.__contains__)
                if texts(weave, held) == other:
                    return held
    return None


def _as_some_lines(weave: Sequence[Line], other: Sequence[bytes]) -> list[bool] | None:
    """Of the ways to pick changes that give this text, the one that splits the fewest of them."""
    last_place = {line.text: at for at, line in enumerate(weave)}
    # By how much of the text is found and whether the last line is in it: splits, and choices.
    ways: dict[tuple[int, bool], tuple[int, _Choices]] = {(0, True): (0, ())}
    for at, line in enumerate(weave):
        continues = at > 0 and weave[at - 1][1:] == line[1:]
        following: dict[tuple[int, bool], tuple[int, _Choices]] = {}
        for (found, was_held), (splits, choices) in ways.items():
            wanted = other[found] if found < len(other) else None
            can_wait = wanted is None or last_place.get(wanted, -1) > at
            can_skip = can_wait and not (line.is_committed and line.is_on_disk)
            for is_held in [True] * (wanted == line.text) + [False] * can_skip:
                key, cost = (found + is_held, is_held), splits + (continues and is_held != was_held)
                if key not in following or cost < following[key][0]:
                    following[key] = cost, (is_held, choices)
        ways = dict(sorted(following.items(), reverse=True)[:_MOST_WAYS])
    complete = [way for (found, _), way in ways.items() if found == len(other)]
    if not complete:
        return None
    held, choices = [], min(complete, key=lambda way: way[0])[1]
    while choices:
        held.append(choices[0])
        choices = choices[1]
    return held[::-1]


def _committed_first(weave: Sequence[Line], other: Sequence[bytes]) -> list[tuple[int, int]]:
    places = [at for at, line in enumerate(weave) if line.is_committed]
    kept = [(places[n], at) for n, at in _matches([weave[at].text for at in places], other)]
    pairs: list[tuple[int, int]] = []
    weave_done = other_done = 0
    for at, other_at in [*kept, (len(weave), len(other))]:
        if at > weave_done and other_at > other_done:
            between = [line.text for line in weave[weave_done:at]]
            found = _matches(between, other[other_done:other_at])
            pairs += [(weave_done + one, other_done + two) for one, two in found]
        pairs.append((at, other_at))
        weave_done, other_done = at + 1, other_at + 1
    return pairs[:-1]


def _hunks(old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    numbers: dict[bytes, int] = {}
    sides = [[numbers.setdefault(text, len(numbers)) for text in side] for side in (old, new)]
    return linediff.between(*sides)


def _matches(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """The places in both of each line that they share."""
    old_done = new_done = 0
    for hunk in [*_hunks(old, new), Hunk(len(old), len(old), len(new), len(new))]:
        yield from zip(range(old_done, hunk.start), range(new_done, hunk.new_start), strict=True)
        old_done, new_done = hunk.end, hunk.new_end
