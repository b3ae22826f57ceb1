"""Lines up the three versions of one list, and puts what is left of them in order."""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, takewhile
from operator import is_not
from typing import Any

from elbowroom.resolving import matching
from elbowroom.resolving.pieces import ClashError, Listing, Piece, Role, shown

BASE, OURS, THEIRS = range(3)
SIDES = (OURS, THEIRS)
_LAST = 1000  # the rank of a comment that belongs to what follows the added pieces


def other_side(side: int) -> int:
    return OURS if side == THEIRS else THEIRS


@dataclass(slots=True, eq=False)
class Row:
    """One piece through the versions."""

    pieces: list[Piece | None]
    places: list[int]  # in each version that has it

    @property
    def piece(self) -> Piece:
        """As a side has it, if one does."""
        return next(filter(None, (*self.pieces[OURS:], self.pieces[BASE])))

    @property
    def is_new(self) -> bool:
        return self.pieces[BASE] is None

    @property
    def stays(self) -> bool:
        return self.is_new or None not in self.pieces

    def is_changed_by(self, side: int) -> bool:
        """Whether that side added, removed or changed it, in more than its spacing."""
        base, own = self.pieces[BASE], self.pieces[side]
        if base is None or own is None:
            return base is not own
        return base.text != own.text and b"".join(base.text.split()) != b"".join(own.text.split())


Run = list[Row]


class Table:
    """The rows of a list: `versions` has them in each version's order."""

    def __init__(self, listings: Sequence[Listing]) -> None:
        self.listings = listings
        base = listings[BASE].pieces
        self._repeated = matching.repeated_keys(*(each.pieces for each in listings))
        self.versions = [[Row([each, None, None], [n, 0, 0]) for n, each in enumerate(base)]]
        for side in SIDES:
            pieces, rows = listings[side].pieces, []
            origins = matching.origins(base, pieces, self._repeated)
            for n, piece in enumerate(pieces):
                row = self.versions[BASE][origins[n]] if n in origins else Row([None] * 3, [0] * 3)
                row.pieces[side], row.places[side] = piece, n
                rows.append(row)
            self.versions.append(rows)

    @property
    def has_moves(self) -> bool:
        return bool(self._movers())

    def _kept(self, side: int) -> Run:
        return [row for row in self.versions[side] if not row.is_new]

    def _movers(self) -> list[int]:
        return [side for side in SIDES if not _is_sorted(self._kept(side), _base_place)]

    def merged(self) -> Run:
        """Returns the rows of the result. Raises ClashError if they have no one right order."""
        frame = self._frame()
        ours, theirs = (self._additions(side, frame) for side in SIDES)
        self._join_twins(ours, theirs)
        merged: Run = []
        for place in range(2 * len(frame) + 1):
            one, other = ours.get(place, []), theirs.get(place, [])
            if place % 2:
                _check_replacements(frame[place // 2], one, other)
            merged += self._woven(one, other) if one and other else one or other
            if place % 2 and frame[place // 2].stays:
                merged.append(frame[place // 2])
        for side, added in zip(SIDES, (theirs, ours), strict=True):
            _check_surroundings(frame, side, added)
        return list(dict.fromkeys(merged))

    def _frame(self) -> Run:
        """Returns the base's rows, in the order of a side that has moved some."""
        base = self.versions[BASE]
        if not (movers := self._movers()):
            return base
        if len({tuple(row for row in self._kept(side) if row.stays) for side in movers}) > 1:
            raise ClashError("both sides reordered the same list")
        mover, others = movers[0], map(other_side, movers)
        differing = (
            r for side in others for r in (*base, *self.versions[side]) if r.is_changed_by(side)
        )
        if not all(row.piece.role.is_free or None not in row.pieces for row in differing):
            raise ClashError("one side reordered what the other added to or removed from")
        rows = iter(self._kept(mover))
        return [next(rows) if row.pieces[mover] else row for row in base]

    def _additions(self, side: int, frame: Run) -> dict[int, Run]:
        """Returns its new rows by place: 2n is before row n, and 2n + 1 is in place of row n."""
        places = {row: n for n, row in enumerate(frame)}
        found: dict[int, Run] = defaultdict(list)
        after = 0
        for row in self.versions[side]:
            if not row.is_new:
                after = places[row] + 1
                continue
            replaces = after < len(frame) and frame[after].pieces[side] is None
            found[2 * after + replaces].append(row)
        return found

    def _join_twins(self, ours: dict[int, Run], theirs: dict[int, Run]) -> None:
        """Makes one row of what both sides added."""
        single = {
            matching.mark(row.piece, self._repeated): (place, row)
            for place, run in ours.items()
            for row in run
            if _occurs_once(row.piece)
        }
        for place, run in theirs.items():
            own = ours.get(place, [])
            twins = dict(_same_stretch(own, run))
            if not self.versions[BASE] and _parts(own) and _parts(own) == _parts(run):
                twins = dict(zip(run, own, strict=True))  # of one construct that both added
            for row in run:
                twin_place, twin = single.get(matching.mark(row.piece, self._repeated), (0, None))
                if twin and row not in twins and twin.pieces[THEIRS] is None:
                    is_step = row.piece.role is Role.STEP
                    if is_step or (twin_place != place and not row.piece.role.is_free):
                        raise ClashError(f"both sides added {shown(row.piece.text)}, differently")
                    twins[row] = twin
            for row, twin in twins.items():
                twin.pieces[THEIRS], twin.places[THEIRS] = row.pieces[THEIRS], row.places[THEIRS]
                self.versions[THEIRS][row.places[THEIRS]] = twin
            run[:] = [twins.get(row, row) for row in run]

    def _woven(self, ours: Run, theirs: Run) -> Run:
        """Orders what both sides added at one place. Each side's rows keep their order."""
        in_both = set(ours) & set(theirs)
        shared = [row for row in ours if row in in_both]
        if shared != [row for row in theirs if row in in_both]:
            if not all(row.piece.role.is_free for row in shared):
                raise ClashError("both sides added the same things in another order")
            theirs, shared = [row for row in theirs if row not in in_both], []
        woven: Run = []
        rest = iter(ours), iter(theirs)
        for stop in [*shared, None]:
            one, other = ([*takewhile(partial(is_not, stop), each)] for each in rest)
            woven += self._side_by_side(one, other) if one and other else one or other
            woven += filter(None, [stop])
        return woven

    def _side_by_side(self, ours: Run, theirs: Run) -> Run:
        if any(row.piece.role is Role.PART for row in (*ours, *theirs)):
            raise ClashError("both sides wrote something different at one place")
        runs = sorted(zip(SIDES, (ours, theirs), strict=True), key=lambda each: self._lean(*each))
        chunks = [list(_ranked(run)) for _, run in runs]
        is_one_group = self._lean(OURS, ours) == self._lean(THEIRS, theirs)
        order = self._collation(ours, theirs) if is_one_group else None
        if order:
            merged = heapq.merge(*chunks, key=lambda chunk: order[0](chunk[1]), reverse=order[1])
        else:
            merged = heapq.merge(*chunks, key=lambda chunk: chunk[0])
        return [row for _, _, rows in merged for row in rows]

    def _lean(self, side: int, run: Run) -> tuple[bool, int]:
        """A run goes last if it exits, or if blank lines set it off from what is above it."""
        following = self.listings[side].pieces[run[-1].places[side] + 1 :][:1]
        first = self.listings[side].pieces[run[0].places[side]]
        gap = first.space.count(b"\n") - following[0].space.count(b"\n") if following else 0
        is_at_top = run[0].places[side] == 0
        return any(row.piece.exits for row in run), 0 if is_at_top else (gap > 0) - (gap < 0)

    def _collation(self, ours: Run, theirs: Run) -> "Collation | None":
        """Returns the order in which both sides have kept the group that they added to."""
        groups = [self._group(OURS, ours), self._group(THEIRS, theirs)]
        pieces = [each for group in groups for each in group]
        if len({each.kind for each in pieces}) != 1 or min(map(len, groups)) < 2:
            return None
        if any(each.role is not Role.MEMBER for each in pieces):
            return None
        fitting = (
            (key, reverse)
            for key, reverse in _COLLATIONS
            if all(_is_sorted(group[::-1] if reverse else group, key) for group in groups)
        )
        return next(fitting, None)

    def _group(self, side: int, run: Run) -> list[Piece]:
        """Returns the run's pieces with their neighbours, up to a blank line or another kind."""
        pieces = self.listings[side].pieces
        start, end = run[0].places[side], run[-1].places[side]

        def are_together(above: Piece, below: Piece) -> bool:
            is_set_off = below.space.count(b"\n") > 1 and b"\n" not in above.text + below.text
            return above.kind == below.kind and not is_set_off

        while start and are_together(pieces[start - 1], pieces[start]):
            start -= 1
        while end + 1 < len(pieces) and are_together(pieces[end], pieces[end + 1]):
            end += 1
        return [each for each in pieces[start : end + 1] if each.role is not Role.REMARK]


def _base_place(row: Row) -> int:
    return row.places[BASE]


def _label(piece: Piece) -> bytes:
    return (piece.key or piece.text).strip(b"\"'")


def _by_case_then_name(piece: Piece) -> tuple[bool, bool, bytes]:
    """As isort has it: constants, then classes, then the rest."""
    label = _label(piece)
    return not label.isupper(), not label[:1].isupper(), label.lower()


def _by_numbers(piece: Piece) -> tuple[bool, list[int]]:
    """For versions. One without a number, such as "Unreleased", is the latest."""
    numbers = [int(each) for each in re.findall(rb"\d{1,9}", _label(piece))]
    return not numbers, numbers


Collation = tuple[Callable[[Piece], Any], bool]
_COLLATIONS: Sequence[Collation] = (
    (lambda piece: _label(piece).lower(), False),
    (_label, False),
    (_by_case_then_name, False),
    (_by_numbers, True),
)


def _is_sorted(items: Iterable[Any], key: Callable[[Any], Any]) -> bool:
    return all(one < other for one, other in pairwise(map(key, items)))


def _occurs_once(piece: Piece) -> bool:
    if piece.role is Role.STEP:
        return not piece.key  # a variable may be set again, but a call would run twice
    return piece.role is Role.MEMBER or (piece.role is not Role.PART and bool(piece.key))


def _parts(run: Run) -> list[str]:
    """Returns their kinds, if all are parts of a fixed construct."""
    are_parts = all(row.piece.role is Role.PART for row in run)
    return [row.piece.kind for row in run] if are_parts else []


def _same_stretch(ours: Run, theirs: Run) -> Iterator[tuple[Row, Row]]:
    """Yields each row of theirs with its twin, if one run holds all of the other."""
    short, long = sorted((ours, theirs), key=len)
    rest = iter(long)
    found = [next((row for row in rest if row.piece.text == s.piece.text), None) for s in short]
    if None not in found:
        for one, other in zip(short, filter(None, found), strict=True):
            yield (other, one) if short is ours else (one, other)


def _ranked(run: Run) -> Iterator[tuple[int, Piece, Run]]:
    """Yields each piece with the comments above it. Ranks only rise, so that the order is kept."""
    rows: Run = []
    rank = -_LAST
    for row in run:
        rows.append(row)
        if row.piece.kind != "comment":
            yield (rank := max(rank, row.piece.rank)), row.piece, rows
            rows = []
    if rows:
        yield _LAST, rows[-1].piece, rows


def _check_replacements(replaced: Row, ours: Run, theirs: Run) -> None:
    if replaced.pieces[OURS] or replaced.pieces[THEIRS] or replaced.piece.is_placeholder:
        return
    short, long = sorted((set(ours), set(theirs)), key=len)
    if long and not (short and short <= long):
        raise ClashError(f"both sides changed {shown(replaced.piece.text)}, differently")


def _check_surroundings(frame: Run, remover: int, added: dict[int, Run]) -> None:
    """What depends on its place cannot be added amid what the other side removed."""
    for place, run in added.items():
        around = frame[max((place - 1) // 2, 0) : place // 2 + 1]
        is_amid = len(around) == 2 - place % 2 and not any(row.pieces[remover] for row in around)
        if run[0].piece.role is Role.PART:  # a word may belong to either of its neighbours
            is_amid = not all(row.pieces[remover] for row in around)
        is_amid &= not all(row.piece.is_placeholder for row in around)
        is_shared = any(row.pieces[remover] for row in run)
        if is_amid and not is_shared and not all(row.piece.role.is_free for row in run):
            raise ClashError("one side added to what the other removed or rewrote")
