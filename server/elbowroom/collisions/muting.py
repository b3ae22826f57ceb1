"""A collision has all of one author's conflicts in a file. Each of them is muted by itself."""

from collections.abc import Sequence

from elbowroom.collisions import kinds
from elbowroom.collisions.model import Collision
from elbowroom.collisions.overlaps import as_collision
from elbowroom.edits.ranges import as_ranges
from elbowroom.merge import three_way
from elbowroom.merge.verdict import Clash
from elbowroom.peers.mutes import Mute
from elbowroom.text import Range


def part_at(collision: Collision, lines: Range) -> Collision | None:
    """Its conflicts on these lines of my text. All of it, if it has no such parts."""
    overlap, (first, last) = collision.overlap, lines
    if not (overlap and overlap.clashes and collision.ranges):
        return collision
    total = three_way.line_count(overlap.mine)

    def is_there(clash: Clash) -> bool:
        ranges = as_ranges(((hunk.new_start, hunk.new_end) for hunk in clash.mine), total)
        return any(start <= last and first <= end for start, end in ranges)

    return _with_only(collision, list(filter(is_there, overlap.clashes)))


def unmuted(collision: Collision, mutes: Sequence[Mute]) -> Collision | None:
    """What is left of it. Lines that they changed stay marked as theirs."""
    overlap, subject = collision.overlap, (collision.rival, collision.path)
    if not (mutes := [mute for mute in mutes if (mute.other, mute.path) == subject]):
        return collision

    def is_muted(regions: Sequence[Sequence[int]]) -> bool:
        return any(mute.hides(*subject, regions) for mute in mutes)

    if overlap and overlap.clashes:
        loud = [c for c in overlap.clashes if not is_muted([(h.start, h.end) for h in c.theirs])]
        left = _with_only(collision, loud)
    else:
        left = None if is_muted(collision.regions) else collision
    return left or (
        collision._replace(kind=kinds.THEIRS_ONLY, undecided=False) if overlap else None
    )


def _with_only(collision: Collision, clashes: list[Clash]) -> Collision | None:
    if not (clashes and collision.overlap):
        return None
    part = as_collision(collision.overlap._replace(clashes=clashes), collision.peer)
    return collision._replace(ranges=part.ranges, message=part.message, overlap=part.overlap)
