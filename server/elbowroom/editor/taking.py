"""The edits that bring another side's lines into an open document."""

import codecs
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from elbowroom.collisions.model import Collision
from elbowroom.editor.window import same_text
from elbowroom.edits import combining
from elbowroom.errors import ElbowroomError
from elbowroom.merge import three_way, verdict
from elbowroom.resolving import resolver
from elbowroom.text import Range, split_lines

_SEPARATORS = b",; \t\r\n"


class Replacement(NamedTuple):
    """New text for the document's lines [start, end), counted from 0."""

    start: int
    end: int
    text: str


class Offer(NamedTuple):
    taken: list[Replacement]  # empty if the document has their lines already
    both: list[Replacement]
    replaced: list[int]  # my lines that `taken` drops, counted from 1
    meets: bool  # whether both sides have new lines for one place


class Dispute(NamedTuple):
    """The document's lines [start, end), as the base and the other side have them."""

    path: str
    document: Sequence[bytes]
    start: int
    end: int
    base: Sequence[bytes]
    theirs: Sequence[bytes]

    @property
    def mine(self) -> Sequence[bytes]:
        return self.document[self.start : self.end]

    def with_lines(self, lines: Sequence[bytes]) -> bytes:
        return b"".join([*self.document[: self.start], *lines, *self.document[self.end :]])


def lines_in(data: bytes) -> list[bytes]:
    """A text's lines as an editor holds them: without a byte order mark."""
    return split_lines(data.removeprefix(codecs.BOM_UTF8))


def by_lines(dispute: Dispute) -> Offer | None:
    """An offer that knows no syntax, and is quick. None if their lines are not UTF-8."""
    mine, start = dispute.mine, dispute.start
    combined = combining.combine(dispute.base, mine, dispute.theirs)
    replaced = [start + number + 1 for number in combined.replaced]
    try:
        taken, both = (_edits(mine, each, start) for each in (combined.taken, combined.both))
    except UnicodeDecodeError:
        return None
    return Offer(taken, both, replaced, combined.meets)


def by_syntax(dispute: Dispute, plain: Offer | None) -> Offer | None:
    """Improves on the offer `by_lines`, wherever the resolver can keep both sides' changes."""
    if not (plain and plain.taken):
        return plain
    mine = dispute.document
    ending = b"\r\n" if any(line.endswith(b"\r\n") for line in mine) else b"\n"
    base, ours, theirs = (
        text.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\n", ending)
        for text in map(dispute.with_lines, (dispute.base, dispute.mine, dispute.theirs))
    )
    try:
        found = resolver.resolve(dispute.path, base, ours, theirs)
        if found.outcome == resolver.LEFT or found.text is None:
            return plain
        merged = split_lines(found.text)
        both = _edits(mine, merged, 0)
    except (ElbowroomError, RecursionError, UnicodeDecodeError):
        return plain
    if found.outcome == resolver.PROPOSED and not _keeps_mine(dispute, plain.replaced, merged):
        return plain
    if both and plain.replaced:  # my lines can still be given up for theirs
        return plain._replace(both=both)
    return Offer(both, both, [], plain.meets)


def _keeps_mine(dispute: Dispute, replaced: Sequence[int], merged: Sequence[bytes]) -> bool:
    """Whether the lines that only I changed are whole. A separator may come or go."""
    known = {line.strip(_SEPARATORS) for line in (*merged, *dispute.base)}
    numbered = enumerate(dispute.mine, dispute.start + 1)
    return all(line.strip(_SEPARATORS) in known for at, line in numbered if at not in replaced)


def _edits(old: Sequence[bytes], new: Sequence[bytes], start: int) -> list[Replacement]:
    return [
        Replacement(start + first, start + end, b"".join(new[new_first:new_end]).decode())
        for first, end, new_first, new_end in combining.changes(old, new)
    ]


def of_collision(collision: Collision, data: bytes, lines: Range) -> list[Offer]:
    """The offers for the regions that clash at these lines."""
    offers = (by_syntax(each, by_lines(each)) for each in _disputes(collision, data, lines))
    return list(filter(None, offers))


def has_their_lines(collision: Collision, data: bytes) -> bool:
    clashes = collision.overlap.clashes if collision.overlap else ()
    if any(hunk.new_start == hunk.new_end for clash in clashes for hunk in clash.theirs):
        return False  # whether a line of mine undoes their deletion is for a person to say
    offers = map(by_lines, _disputes(collision, data, None))
    first = next(offers, None)
    return bool(first and not first.taken) and all(each and not each.taken for each in offers)


def _disputes(collision: Collision, data: bytes, lines: Range | None) -> Iterator[Dispute]:
    overlap = collision.overlap
    if not (overlap and overlap.clashes and overlap.mine):
        return
    if not same_text(overlap.mine.data or b"", data):
        return
    base, theirs = map(three_way.lines_of, (overlap.base, overlap.theirs))
    mine = lines_in(data)
    for clash in overlap.clashes:
        start, end = verdict.extent(clash, clash.mine)
        if lines is None or (start <= lines[1] and lines[0] <= end + 1):
            old = base[min(side[0].start for side in clash) : max(side[-1].end for side in clash)]
            new = theirs[slice(*verdict.extent(clash, clash.theirs))]
            yield Dispute(overlap.path, mine, start, end, old, new)
