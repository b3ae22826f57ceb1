"""Finds the writers of the lines that a commit, or a worktree, has added to a file.

It goes by the lines alone. So it need not know how they came there: committed by anybody, amended,
rebased, picked or squashed, here or on another machine.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, takewhile
from math import inf
from typing import NamedTuple
from zlib import crc32

from elbowroom.authorship import stretches
from elbowroom.authorship.descent import TELLING, WORD, Text, form
from elbowroom.authorship.stretches import Mark, Stretch, Writers

_LATE_SECONDS = 60  # a command's change is recorded when it ends, and clocks differ
_MOST_PIECES, _LONGEST_JOINED = 24, 200  # lines, and bytes
_MOST_PAIRS = 400  # of equal lines and their marks; of more, only those in the same place count


class Addition(NamedTuple):
    old: Text
    new: Text
    lines: Collection[int]  # of the new text, all that do not come from the old
    at: float = inf  # when it was committed
    homes: Callable[[], Collection[str]] = tuple  # the worktrees in which it was made, if known


class _Candidate(NamedTuple):
    """The greater is the likelier."""

    fit: int  # how many of its two neighbours are the same
    is_whole: bool  # most of its stretch is here
    is_known: bool  # not a change between calls, which git may have brought
    follows: bool  # the neighbour above is the same, and a closing bracket goes with that
    is_home: bool
    ended_at: float
    stretch: int
    mark: Mark
    line: int


def probable(writers: Writers) -> Writers:
    return (writers[0]._replace(is_certain=False), *writers[1:])


class Recogniser:
    def __init__(self, known: Sequence[Stretch]) -> None:
        self._known = known

    @cached_property
    def _by_key(self) -> dict[int, list[int]]:
        """The stretches that hold each line, but for blank ones."""
        found: dict[int, list[int]] = {}
        for number, stretch in enumerate(self._known):
            for key in {mark.key for mark in stretch.marks} - {0}:
                found.setdefault(key, []).append(number)
        return found

    @cached_property
    def _by_step(self) -> dict[tuple[str, str], list[Stretch]]:
        found: dict[tuple[str, str], list[Stretch]] = {}
        for stretch in self._known:
            found.setdefault((stretch.base, stretch.final), []).append(stretch)
        return found

    def writers(self, added: Addition, wanted: Collection[int]) -> dict[int, Writers]:
        """Leaves out the lines of which nothing is known."""
        if not (self._known and added.lines):
            return {}
        exact = self._exactly(added)
        sure = {at: each for at, each in exact.items() if _is_known(each)}
        if sure.keys() >= set(added.lines).intersection(wanted):
            return exact
        text, places = self._as_recorded(added, set(wanted) - sure.keys())
        fresh = [n for at in added.lines for n in places[at]]
        found = self._by_likeness(added._replace(new=text, lines=sorted(set(fresh))))
        parts = {at: [found[n] for n in places[at] if n in found] for at in added.lines}
        return exact | {at: _joined(each) for at, each in parts.items() if each} | sure

    def saw_written(self, added: Addition, wanted: Collection[int]) -> bool:
        """Whether the work that made this very step wrote all these lines, and moved none here."""
        found = self._of_step(added)
        if len(found) != 1:
            return False
        last = {at: each[0] for at, each in found[0].by_line().items()}
        return all(
            at in last and last[at].is_certain and last[at].at >= found[0].began_at
            for at in set(added.lines).intersection(wanted)
        )

    def _of_step(self, added: Addition) -> list[Stretch]:
        """The stretches of work that led from the old text to the new."""
        return self._by_step.get((stretches.digest(added.old), stretches.digest(added.new)), [])

    def _as_recorded(self, added: Addition, wanted: set[int]) -> tuple[Text, list[range]]:
        """Undoes a formatter that no checkpoint saw. Gives a text, and each line's place in it."""
        forms, fresh = list(map(form, added.new)), set(added.lines)
        near = fresh & {at - up for at in wanted for up in range(_MOST_PIECES)}
        text: list[bytes] = []
        places: list[range] = []
        while (at := len(places)) < len(forms):
            pieces, count = [added.new[at]], 1
            if at in near and forms[at] and crc32(forms[at]) not in self._by_key:
                run = takewhile(fresh.__contains__, range(at, at + _MOST_PIECES))
                for size, joined in enumerate(accumulate(forms[n] for n in run), 1):
                    if len(joined) >= TELLING and crc32(joined) in self._by_key:
                        pieces, count = [joined], size
                        break
                else:
                    pieces = self._pieces_of(forms[at]) or pieces
            places += [range(len(text), len(text) + len(pieces))] * count
            text += pieces
        return text, places

    def _pieces_of(self, line: bytes) -> list[bytes]:
        """The recorded lines that spell this one, if there are such."""
        found: list[bytes] = []
        while line and len(line) <= _LONGEST_JOINED:
            sizes = range(len(line), 0, -1)
            if not (size := next((n for n in sizes if crc32(line[:n]) in self._by_key), 0)):
                break
            found.append(line[:size])
            line = line[size:]
        return [] if line or sum(map(len, found)) < TELLING else found

    def _exactly(self, added: Addition) -> dict[int, Writers]:
        found = self._of_step(added)
        homes = added.homes() if len(found) > 1 else ()
        found = [each for each in found if each.worktree in homes] or found
        found = [each for each in found if each.began_at <= added.at + 1] or found
        *rivals, best = [each.by_line() for each in found] or [{}]
        return {
            at: probable(best[at])
            if any(_is_rival(each.get(at), best[at]) for each in rivals)
            else best[at]
            for at in added.lines
            if at in best
        }

    def _by_likeness(self, added: Addition) -> dict[int, Writers]:
        found: dict[int, Writers] = {}
        used: set[tuple[int, int]] = set()
        by_line: dict[int, list[_Candidate]] = {}
        candidates = sorted(self._candidates(added), reverse=True)
        for each in candidates:
            by_line.setdefault(each.line, []).append(each)
        worded = {(e.stretch, e.mark.key) for e in candidates if WORD.search(added.new[e.line])}
        shared = Counter(stretch for stretch, _ in worded)
        for best in candidates:
            if best.line in found or (best.stretch, best.mark.line) in used:
                continue
            used.add((best.stretch, best.mark.line))
            writers = self._writers_of(best)
            least = min(best.fit, 2 if best.is_home else 1)
            near = (each for each in by_line[best.line] if each.fit >= least)
            rivals = (each for each in near if each.is_whole >= best.is_whole)
            # Anybody may write one line again, so it needs its place or its company.
            is_sure = best.fit == 2 or (best.is_whole and shared[best.stretch] > 1)
            is_sure &= bool(best.fit) or not best.mark.twins
            is_sure &= not any(_is_rival(self._writers_of(each), writers) for each in rivals)
            found[best.line] = writers if is_sure else probable(writers)
        return found

    def _writers_of(self, candidate: _Candidate) -> Writers:
        return self._known[candidate.stretch].writers[candidate.mark.writers]

    def _candidates(self, added: Addition) -> Iterator[_Candidate]:
        new = _Keyed.of(added)
        numbers = {number for at in added.lines for number in self._by_key.get(new.keys[at], ())}
        homes = added.homes() if len({self._known[n].worktree for n in numbers}) > 1 else ()
        for number in numbers:
            stretch = self._known[number]
            if stretch.began_at <= added.at + _LATE_SECONDS:
                yield from _candidates_in(stretch, number, new, stretch.worktree in homes)


class _Keyed(NamedTuple):
    """An addition in the terms of marks."""

    keys: list[int]
    above: list[int]
    below: list[int]
    copies: Counter[int]
    old_copies: Counter[int]
    telling: set[int]
    places: dict[tuple[int, ...], list[int]]  # of added lines, by key and by key with neighbours

    @classmethod
    def of(cls, added: Addition) -> "_Keyed":
        keys = stretches.keys_of(added.new)
        above, below = stretches.neighbours(keys)
        places: dict[tuple[int, ...], list[int]] = {}
        for at in added.lines:
            places.setdefault((keys[at],), []).append(at)
            places.setdefault((keys[at], above[at], below[at]), []).append(at)
        telling = {keys[at] for at in added.lines if len(form(added.new[at])) >= TELLING}
        old_copies = Counter(stretches.keys_of(added.old))
        return cls(keys, above, below, Counter(keys), old_copies, telling, places)


def _candidates_in(
    stretch: Stretch, number: int, new: _Keyed, is_home: bool
) -> Iterator[_Candidate]:
    # Those lines of it that the old text has already are no part of this addition.
    own = Counter(mark.key for mark in stretch.marks)
    due = [m for m in stretch.marks if m.twins or new.old_copies[m.key] < own[m.key]]
    sought = {m.key for m in due if m.key and not m.twins} or {m.key for m in due if m.key}
    held = {key for key in sought if (key,) in new.places}
    is_whole = 2 * len(held) >= len(sought) and any(
        new.old_copies[m.key] <= m.twins < new.copies[m.key] for m in due if m.key in held
    )
    for mark in due if held else ():
        same = new.places.get((mark.key,), [])
        if len(same) * own[mark.key] > _MOST_PAIRS:
            same = new.places.get((mark.key, mark.above, mark.below), [])[:_MOST_PAIRS]
        is_rare, is_telling = new.copies[mark.key] == 1 and not mark.twins, mark.key in new.telling
        is_known = _is_known(stretch.writers[mark.writers])
        for at in same:
            follows = new.above[at] == mark.above
            fit = follows + (new.below[at] == mark.below)
            # No one sign is enough: its place, its length, or the rest of its stretch.
            signs = fit + is_whole + is_rare * (is_telling + (len(held) > 1))
            if signs >= (2 if mark.key else 3):
                fit = 0 if is_telling and not is_known else fit
                rank = fit, is_whole, is_known, follows, is_home, stretch.ended_at
                yield _Candidate(*rank, number, mark, at)


def _joined(parts: list[Writers]) -> Writers:
    writers = stretches.together(*parts)
    is_sure = all(each[0].is_certain and not _is_rival(each, writers) for each in parts)
    return writers if is_sure else probable(writers)


def _is_known(writers: Writers) -> bool:
    return writers[0].agent is not None or writers[0].is_certain


def _is_rival(other: Writers | None, writers: Writers) -> bool:
    return other is not None and other[0][:2] != writers[0][:2]
