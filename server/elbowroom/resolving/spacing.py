"""Writes a merged list out, with the space between its pieces as the sides had it."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import TypeVar

from elbowroom.resolving.pieces import ClashError, Listing, Piece, shown
from elbowroom.resolving.rows import BASE, OURS, SIDES, THEIRS, Row, Table

_T = TypeVar("_T")


def changed(base: _T, ours: _T, theirs: _T) -> _T:
    """Returns the value that a side has changed to. Ours, if both have."""
    return theirs if ours == base else ours


def written(table: Table, texts: Mapping[Row, bytes]) -> bytes:
    """`texts` has the rows of the result, in order."""
    listings, rows, leader = table.listings, list(texts), _layout_changer(table.listings)
    own = listings[leader or OURS]
    separated = [row for row in rows if row.piece.is_separated]
    has_last = changed(*(each.ends_with_separator for each in listings))
    has_last = own.ends_with_separator if leader else has_last
    is_bare_end = not has_last and not (own.is_tuple and len(separated) == 1)
    unseparated = separated[-1] if separated and is_bare_end else None
    parts, is_in_comment = [_edge([each.opening for each in listings], leader)], False
    for above, row in zip([None, *rows], rows, strict=False):
        space, note = _space(table, above, row, leader), _note(row)
        separator = own.separator if row.piece.is_separated and row is not unseparated else b""
        if is_in_comment and b"\n" not in space:
            raise ClashError("a comment would run into the code after it")
        parts += [space, texts[row], separator, note]
        is_in_comment = _ends_line(note or (texts[row] if row.piece.kind == "comment" else b""))
    closing = _edge([each.closing for each in listings], leader)
    if is_in_comment and closing.strip() and b"\n" not in closing:
        raise ClashError("a comment would run into the code after it")
    return b"".join([*parts, closing])


def _ends_line(comment: bytes) -> bool:
    return bool(comment) and not comment.endswith(b"*/")


def _layout_changer(listings: Sequence[Listing]) -> int | None:
    """Returns the side that alone has spread a list over lines, or has put it on one."""
    base, ours, theirs = listings
    if not ours.separator or ours.is_spread == theirs.is_spread:
        return None
    return OURS if ours.is_spread != base.is_spread else THEIRS


def _edge(versions: Sequence[bytes], leader: int | None) -> bytes:
    """Merges the text before or after the pieces. Its spacing and parentheses are only layout."""
    base, ours, theirs = (b"".join(each.split()).translate(None, b"()") for each in versions)
    if ours == theirs:
        return versions[leader] if leader else changed(*versions)
    if base not in (ours, theirs):
        raise ClashError(f"both sides changed {shown(versions[OURS])}, differently")
    return versions[THEIRS if ours == base else OURS]


def _note(row: Row) -> bytes:
    base, ours, theirs = (each.note if each else b"" for each in row.pieces)
    if len({base.strip(), ours.strip(), theirs.strip()}) == 3:
        raise ClashError(f"both sides changed the comment on {shown(row.piece.text)}")
    return (
        changed(base, ours, theirs)
        if ours.strip() == theirs.strip()
        else (theirs if ours.strip() == base.strip() else ours)
    )


def _space(table: Table, above: Row | None, row: Row, leader: int | None) -> bytes:
    seen = [
        piece.space if piece and _above(table, version, row) is above else None
        for version, piece in enumerate(row.pieces)
    ]
    if leader:
        return (
            _usual(table.listings[leader], above) if seen[leader] is None else seen[leader] or b""
        )
    ours, theirs = seen[OURS], seen[THEIRS]
    if ours is not None and theirs is not None:
        return theirs if ours == seen[BASE] else ours
    if (known := theirs if ours is None else ours) is not None:
        return known
    if above is None:
        return _usual(table.listings[OURS if row.pieces[OURS] else THEIRS], None)
    return _between_strangers(table, above, row)


def _above(table: Table, version: int, row: Row) -> Row | None:
    return table.versions[version][row.places[version] - 1] if row.places[version] else None


def _between_strangers(table: Table, above: Row, row: Row) -> bytes:
    """Takes the space between two pieces of these kinds, or else one that either had beside it."""
    pairs: list[Sequence[Piece]] = []
    for each, offset in ((row, -1), (above, 0)):
        for side in (side for side in SIDES if each.pieces[side]):
            start = each.places[side] + offset
            pairs.append(table.listings[side].pieces[start : start + 2] if start >= 0 else ())
    pairs = [pair for pair in pairs if len(pair) == 2]
    elsewhere = (pair for side in SIDES for pair in pairwise(table.listings[side].pieces))
    for first, second in chain(pairs, elsewhere):
        if (first.kind, second.kind) == (above.piece.kind, row.piece.kind):
            return second.space
    if above.piece.kind == row.piece.kind == "entry":
        return b"\n" + row.piece.space.rpartition(b"\n")[2]
    spaces = [second.space for _, second in pairs]
    listing = table.listings[OURS if row.pieces[OURS] else THEIRS]
    is_close = above.piece.rank == row.piece.rank and b"\n" not in above.piece.text + row.piece.text
    return (min if is_close else max)(
        spaces, key=lambda each: each.count(b"\n"), default=_usual(listing, above)
    )


def _usual(listing: Listing, above: Row | None) -> bytes:
    first = listing.pieces[0].space if listing.pieces else b""
    if above is None or (len(listing.pieces) < 2 and b"\n" in first):
        return first
    if len(listing.pieces) > 1:
        return listing.pieces[-1].space
    return b" " if listing.separator else b"\n" + (listing.indent or b"")
