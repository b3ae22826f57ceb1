"""Reasons not to trust a merge whose pieces fit together. Each check raises ClashError."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import product

from elbowroom.resolving import transplants
from elbowroom.resolving.pieces import ClashError, Listing, Piece, Role, shown, words
from elbowroom.resolving.rows import BASE, OURS, SIDES, THEIRS, Row, Table, other_side

INDENTED = "one side changed the indentation of what the other changed"
_NUMBERED = re.compile(rb"[^\n]*[=:(]\s*(\d{1,9})\W{0,3}")
_PROSE_KINDS = ("entry", "paragraph")
_DEEPEST = 20
_MOST_COMPARED = 50  # of each side's new entries


class Added:
    """The words on the lines that each side added, beyond those on the lines that it removed."""

    def __init__(self, removed: Sequence[bytes], added: Sequence[bytes]) -> None:
        self._removed, self._added = removed, added

    @cached_property
    def by_side(self) -> dict[int, Counter[bytes]]:
        texts = zip(SIDES, self._removed, self._added, strict=True)
        return {side: words(added) - words(removed) for side, removed, added in texts}


def check_list(table: Table, merged: Sequence[Row], added: Added) -> None:
    if not merged and all(table.versions[side] for side in SIDES):
        raise ClashError("between them, the sides removed everything from a list")
    indents = {each.indent for each in table.listings if each.pieces and each.indent is not None}
    if len(indents) > 1:
        raise ClashError(INDENTED)
    ours, theirs = (
        [r for r in merged if r.is_new and not r.pieces[other_side(side)]] for side in SIDES
    )
    _check_reach(table, merged)
    _check_names(table, merged, added)
    _check_copies(merged, OURS, theirs)
    _check_copies(merged, THEIRS, ours)
    if ours and theirs:
        _check_numbers(table, ours, theirs)
        _check_entries(ours, theirs)
        _check_variables(ours, theirs)


def _unreached(rows: Sequence[Row], sides: Sequence[int]) -> set[Row]:
    for at, row in enumerate(rows):
        if any(piece.exits for side in sides if (piece := row.pieces[side])):
            return {each for each in rows[at + 1 :] if each.piece.role is Role.STEP}
    return set()


def _check_reach(table: Table, merged: Sequence[Row]) -> None:
    unreached = _unreached(merged, SIDES)
    for side in SIDES if unreached else ():
        newly = unreached - _unreached(table.versions[side], [side])
        for row in merged:
            if row in newly and row.is_changed_by(side):
                raise ClashError(f"{shown(row.piece.text)} would never run")


def _check_names(table: Table, merged: Sequence[Row], added: Added) -> None:
    """One side must not have started to use a name that the other no longer defines."""
    for side in SIDES:
        changed = [row for row in table.versions[BASE] if row.is_changed_by(side)]
        lost = {name for row in changed if (old := row.pieces[BASE]) for name in old.names}
        for row in merged if lost else ():
            version = row.pieces[side] if row.is_changed_by(side) else row.pieces[other_side(side)]
            lost.difference_update(version.names if version else ())
        for name in sorted(lost):
            if name in added.by_side[other_side(side)]:
                raise ClashError(f"one side removed {shown(name)}, which the other now uses")


def _check_copies(merged: Sequence[Row], side: int, others: Sequence[Row]) -> None:
    steps = [row for row in others if row.piece.role is Role.STEP][:_MOST_COMPARED]
    edited = [row for row in merged if steps and not row.is_new and row.is_changed_by(side)]
    for row in edited[:_MOST_COMPARED]:
        if transplants.is_copied(row, side, steps):
            raise ClashError(
                f"one side copied from {shown(row.piece.text)}, which the other changed"
            )


def _numbers(rows: Sequence[Row]) -> set[int]:
    found = (_NUMBERED.fullmatch(row.piece.text[:200]) for row in rows if row.piece.key)
    return {int(each[1]) for each in found if each}


def _check_numbers(table: Table, ours: Sequence[Row], theirs: Sequence[Row]) -> None:
    for number in sorted(_numbers(ours) & _numbers(theirs)):
        if number - 1 in (used := _numbers(table.versions[BASE])) and number not in used:
            raise ClashError(f"both sides took the next number, {number}")


def _check_entries(ours: Sequence[Row], theirs: Sequence[Row]) -> None:
    """A text that holds all the words of another is most likely the same one, reworded."""
    texts = (
        [words(r.piece.text) for r in rows[:_MOST_COMPARED] if r.piece.kind in _PROSE_KINDS]
        for rows in (ours, theirs)
    )
    for short, long in (sorted(pair, key=Counter.total) for pair in product(*texts)):
        if short.total() > 3 and short <= long:
            raise ClashError("both sides added nearly the same text")


def _check_variables(ours: Sequence[Row], theirs: Sequence[Row]) -> None:
    """If both sides set a variable, the second would undo the first, unless it builds on it."""
    one, other = (
        {name: r.piece for r in rows if r.piece.role is Role.STEP for name in r.piece.names}
        for rows in (ours, theirs)
    )
    for name in sorted(one.keys() & other.keys()):
        if min(words(each[name].text)[name] for each in (one, other)) < 2:
            raise ClashError(f"both sides set {shown(name)}")


def novel(listing: Listing | None, merged: Collection[bytes]) -> list[Piece]:
    """Returns the pieces that were merged from both sides, and so are new to each."""
    pieces = listing.pieces if listing else ()
    return [each for each in pieces if each.role is not Role.REMARK and each.text in merged]


def _identities(piece: Piece) -> set[bytes]:
    """An import is known by its module, which may well be imported from twice."""
    has_own_key = not (piece.gathers and piece.rank < 0)
    return {*piece.names, *filter(None, [piece.key if has_own_key else None])}


def check_definitions(listing: Listing | None, merged: Collection[bytes], added: Added) -> None:
    """Nothing that both sides added may be defined twice."""
    waiting = [(listing, 0)]
    while waiting:
        listing, depth = waiting.pop()
        single = (each for each in listing.pieces if each.role is not Role.STEP) if listing else ()
        counts = Counter(name for each in single for name in _identities(each))
        for name in sorted(name for name, times in counts.items() if times > 1):
            if (parts := words(name)) and all(parts <= added.by_side[side] for side in SIDES):
                raise ClashError(f"{shown(name)} would be defined twice")
        waiting += [(each.read(), depth + 1) for each in novel(listing, merged) if depth < _DEEPEST]
