"""Merges three versions of a piece. It goes down only where both sides have changed something."""

from typing import NamedTuple

from elbowroom.resolving import doubts, spacing, transplants
from elbowroom.resolving.pieces import ClashError, Listing, Piece, Role, shown, words
from elbowroom.resolving.rows import BASE, OURS, SIDES, Row, Table, other_side

_DEEPEST = 60
_WHAT_MAY_INTERACT = {
    Role.STEP: "statements",
    Role.PLACED: "a list whose order may matter",
    Role.PART: "parts of one statement or sentence",
}


class Proposal(NamedTuple):
    """A change that was merged, and that may interact with the other side's."""

    version: int
    piece: Piece
    reason: str


class Merger:
    def __init__(self, added: doubts.Added) -> None:
        self.proposals: list[Proposal] = []
        self.made: set[bytes] = set()  # the texts of the pieces that both sides changed
        self._added = added

    def merge(self, base: Piece | None, ours: Piece, theirs: Piece, depth: int = 0) -> bytes:
        """Raises ClashError. Without a base, both sides have added the piece."""
        if ours.text == theirs.text or (base and theirs.text == base.text):
            return ours.text
        if base and ours.text == base.text:
            return theirs.text
        if depth > _DEEPEST:
            raise ClashError("it is nested too deeply")
        clash = ClashError(f"both sides changed {shown((base or ours).text)}, differently")
        clash.names_a_part = ours.role is Role.PART
        if base and base.kind != ours.kind and ours.gathers and _only_grew(base, ours, theirs):
            base = None  # such as one import that both have made a list of
        if base and (wrapped := transplants.into_wrapper(base, ours, theirs, clash)):
            self.proposals.append(Proposal(OURS, ours, "one side wrapped what the other changed"))
            return wrapped
        one, other = ours.read(), theirs.read()
        if one is None or other is None or ours.kind != theirs.kind:
            raise clash
        if base is None and not ours.gathers:
            raise ClashError(f"both sides added {shown(ours.text)}, differently")
        old = base.read() if base else Listing(b"", (), b"")
        if old is None or (base and base.kind != ours.kind):
            raise clash
        table = Table([old, one, other])
        try:
            return self._merge_lists(table, depth, has_base=base is not None)
        except ClashError as inner:
            reported = clash if inner.names_a_part and ours.kind != "file" else inner
            reported.is_after_move = inner.is_after_move or table.has_moves
            raise reported from None

    def _merge_lists(self, table: Table, depth: int, *, has_base: bool) -> bytes:
        rows = table.merged()
        in_step = any(row.is_new and all(row.pieces[OURS:]) for row in rows)
        texts: dict[Row, bytes] = {}
        for row in dict.fromkeys([*table.versions[BASE], *rows]):  # new rows may yet be edited
            made = len(self.proposals)
            try:
                texts[row] = self._text(row, depth, has_base, in_step)
            except ClashError:
                del self.proposals[made:]
                if (kept := transplants.after_move(table, row)) is None:
                    raise
                texts[row], reason = kept, "one side moved what the other changed"
                self.proposals.append(Proposal(BASE, row.pieces[BASE] or row.piece, reason))
        doubts.check_list(table, rows, self._added)
        self.made.add(text := spacing.written(table, {row: texts[row] for row in rows}))
        return text

    def _text(self, row: Row, depth: int, has_base: bool, in_step: bool) -> bytes:
        base, ours, theirs = row.pieces
        if base and ours and theirs and base.text == ours.text == theirs.text:
            return base.text
        changers = [side for side in SIDES if row.is_changed_by(side)]
        if len(changers) == 1 and (reason := _interaction(row, changers[0], has_base, in_step)):
            version = changers[0] if row.pieces[changers[0]] else BASE
            self.proposals.append(Proposal(version, row.pieces[version] or row.piece, reason))
        if base and ours and theirs:
            _check_indents(base, ours, theirs)
        if ours and theirs:
            ours.gathers |= not has_base and ours.role is Role.PART  # as what it is a part of does
            return self.merge(base, ours, theirs, depth + 1)
        if base and (kept := ours or theirs) and _differs(base, kept):
            raise ClashError(f"one side removed {shown(base.text)}, and the other changed it")
        return row.piece.text


def _interaction(row: Row, side: int, has_base: bool, in_step: bool) -> str | None:
    """Says why a change that only this side made may not go with the other side's beside it.

    The sides are `in_step` if both have added one same piece, perhaps in place of this one.
    """
    base, own, other = row.pieces[BASE], row.pieces[side], row.pieces[other_side(side)]
    role = row.piece.role
    if not role.is_free:
        return f"both sides changed {_WHAT_MAY_INTERACT[role]}"
    if base is None or other is None:
        return None if has_base or role is Role.MEMBER else "both sides wrote the same section"
    if other.note.strip() != base.note.strip():
        return f"one side changed {shown(base.text)}, and the other its comment"
    if own is None:  # it may have been moved or replaced, and what is beside it should be too
        is_plain = b"\n" not in base.text and not in_step
        return None if is_plain else f"one side removed {shown(base.text)}"
    heading, _, body = base.text.partition(b"\n")
    is_redeclared = base.names and body and not base.gathers and not own.text.startswith(heading)
    return f"one side changed the first line of {shown(base.text)}" if is_redeclared else None


def _check_indents(base: Piece, *sides: Piece) -> None:
    """One side must not have moved a line sideways that the other has continued below."""
    old = base.space.rpartition(b"\n")[2]
    for moved, grown in (sides, sides[::-1]):
        indents = [each.space.rpartition(b"\n")[2] for each in (moved, grown)]
        is_moved = b"\n" in base.space and indents[0] != old and indents[1] != indents[0]
        if is_moved and moved.text == base.text != grown.text and b"\n" in grown.text:
            raise ClashError(doubts.INDENTED)


def _differs(old: Piece, new: Piece) -> bool:
    return b"".join((old.text + old.note).split()) != b"".join((new.text + new.note).split())


def _only_grew(base: Piece, *sides: Piece) -> bool:
    return all(words(base.text) <= words(each.text) for each in sides)
