"""The edits that bring another side's lines into an open document."""

import codecs
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from elbowroom.collisions.model import Collision
from elbowroom.editor.window import same_text
from elbowroom.edits import combining
from elbowroom.merge import three_way, verdict
from elbowroom.text import Range, split_lines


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


def lines_in(data: bytes) -> list[bytes]:
    """A text's lines as an editor holds them: without a byte order mark."""
    return split_lines(data.removeprefix(codecs.BOM_UTF8))


def offer(
    base: Sequence[bytes], mine: Sequence[bytes], theirs: Sequence[bytes], start: int = 0
) -> Offer | None:
    """Offers their lines in place of mine from `start` on. None if theirs are not UTF-8."""
    combined = combining.combine(base, mine, theirs)

    def edits_for(lines: Sequence[bytes]) -> list[Replacement]:
        return [
            Replacement(start + first, start + end, b"".join(lines[new_first:new_end]).decode())
            for first, end, new_first, new_end in combining.changes(mine, lines)
        ]

    replaced = [start + number + 1 for number in combined.replaced]
    try:
        return Offer(edits_for(combined.taken), edits_for(combined.both), replaced, combined.meets)
    except UnicodeDecodeError:
        return None


def of_collision(collision: Collision, data: bytes, lines: Range) -> list[Offer]:
    """The offers for the regions that clash at these lines."""
    return [each for each in _of_clashes(collision, data, lines) if each]


def has_their_lines(collision: Collision, data: bytes) -> bool:
    clashes = collision.overlap.clashes if collision.overlap else ()
    if any(hunk.new_start == hunk.new_end for clash in clashes for hunk in clash.theirs):
        return False  # whether a line of mine undoes their deletion is for a person to say
    offers = _of_clashes(collision, data, None)
    first = next(offers, None)
    return bool(first and not first.taken) and all(each and not each.taken for each in offers)


def _of_clashes(collision: Collision, data: bytes, lines: Range | None) -> Iterator[Offer | None]:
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
            yield offer(
                old, mine[start:end], theirs[slice(*verdict.extent(clash, clash.theirs))], start
            )
