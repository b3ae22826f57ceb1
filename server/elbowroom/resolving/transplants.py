"""Carries one side's edit to where the other side has put the text, unchanged."""

import re
from collections.abc import Iterator, Sequence

from elbowroom.resolving.pieces import ClashError, Piece, words
from elbowroom.resolving.rows import BASE, SIDES, Row, Table, other_side

_FEWEST_WORDS = 3  # a shorter text may be found by chance
_DEEPEST = 20


def _inner(piece: Piece) -> Sequence[Piece]:
    listing = piece.read()
    return listing.pieces if listing else ()


def _holds(outer: Piece, inner: Piece, depth: int = 0) -> bool:
    """Whether `inner` is one of the pieces within `outer`, at any depth."""
    around = [each for each in _inner(outer) if inner.text in each.text] if depth < _DEEPEST else []
    return any(
        (each.kind, each.text) == (inner.kind, inner.text) or _holds(each, inner, depth + 1)
        for each in around
    )


def into_wrapper(base: Piece, ours: Piece, theirs: Piece, clash: ClashError) -> bytes | None:
    """Merges `f(x)`, `g(f(x))` and `f(x, y)`, which must not be compared part by part."""
    for one, other in ((ours, theirs), (theirs, ours)):
        if len(one.text) < len(base.text) and one.text in base.text and _holds(base, one):
            raise clash
        if base.text in one.text and _holds(one, base):
            is_plain = other.kind == base.kind and not _holds(other, base)
            if not is_plain or one.text.count(base.text) > 1:
                raise clash
            return one.text.replace(base.text, other.text)
    return None


def after_move(table: Table, row: Row) -> bytes | None:
    """Tries that for a row which could not be merged. Returns the row's text as the mover has it.

    An example: one side makes `return [...]` into `found = [...]`, and the other edits the list.
    """
    for mover in SIDES:
        rows = (
            r
            for r in table.versions[mover]
            if r is row or (r.is_new and not r.pieces[other_side(mover)])
        )
        hosts = [*filter(None, (each.pieces[mover] for each in rows))]
        tries = [
            (
                old,
                new,
                [(host, match) for host in hosts for match in _found_in(host.text, old.text)],
            )
            for old, new in _ever_narrower(row.pieces[BASE], row.pieces[other_side(mover)])
        ]
        if any(len(found) > 1 for _, _, found in tries):  # each copy might need the edit
            return None
        for old, new, [(host, match)] in (each for each in tries if each[2]):
            if not _holds(host, Piece(old.kind, match[0], 0)):
                continue
            text = _shifted(new.text, old.text, match[0])
            host.text = host.text[: match.start()] + text + host.text[match.end() :]
            return own.text if (own := row.pieces[mover]) else b""
    return None


def is_copied(row: Row, side: int, added: Sequence[Row]) -> bool:
    """Whether the other side's `added` rows repeat the text that this side has edited."""
    edits = _ever_narrower(row.pieces[BASE], row.pieces[side])
    return any(next(_found_in(new.piece.text, old.text), None) for old, _ in edits for new in added)


def _ever_narrower(old: Piece | None, new: Piece | None) -> Iterator[tuple[Piece, Piece]]:
    """Yields the pieces that hold all of an edit, before and after it."""
    for _ in range(_DEEPEST):
        if not (old and new and old.kind == new.kind and len(words(old.text)) >= _FEWEST_WORDS):
            return
        yield old, new
        old, new = _only_difference(old, new)


def _found_in(host: bytes, text: bytes) -> Iterator[re.Match[bytes]]:
    """At any indentation, and not as a part of a longer name."""
    lines = [line.lstrip(b" \t") for line in text.split(b"\n")]
    if not all(line in host for line in lines):  # compiling the pattern is slow
        return iter(())
    start = rb"(?<![\w.])" if text[:1].isalnum() else b""
    return re.finditer(start + rb"\n[ \t]*".join(map(re.escape, lines)) + rb"(?!\w)", host)


def _shifted(text: bytes, old: bytes, moved: bytes) -> bytes:
    """Indents the text's later lines as `old` was indented when it was moved."""
    before, after = (re.search(rb"\n([ \t]*)[^\n]*\Z", each) for each in (old, moved))
    if not before or not after:
        return text
    return re.sub(rb"\n" + before[1] + rb"(?=.)", b"\n" + after[1], text)


def _only_difference(base: Piece, edited: Piece) -> tuple[Piece | None, Piece | None]:
    """Returns the one inner piece in which they differ, if there is just one."""
    pairs = zip(_inner(base), _inner(edited), strict=False)
    for old, new in (pair for pair in pairs if pair[0].text != pair[1].text):
        at = old.start - base.start
        is_all = base.text[:at] + new.text + base.text[at + len(old.text) :] == edited.text
        return (old, new) if is_all else (None, None)
    return None, None
