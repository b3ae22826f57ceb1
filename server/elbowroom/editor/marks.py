"""Other people's changes to one open document, placed on its lines."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from elbowroom.authorship import ledgers, spans
from elbowroom.collisions import authors, kinds
from elbowroom.collisions.model import Collision, Party, their_hunks
from elbowroom.edits.ranges import as_ranges, project
from elbowroom.git.diff import Hunk
from elbowroom.merge import three_way
from elbowroom.peers.presence import Presence
from elbowroom.repo.room import Room
from elbowroom.store import unsaved
from elbowroom.text import Range, split_lines

_MOST = 500


class Mark(NamedTuple):
    """Lines of the document that somebody else changed."""

    lines: Range
    party: Party
    collision: Collision | None = None  # None for what a peer wrote in this very worktree
    hunk: Hunk | None = None
    at: float | None = None

    @property
    def clashes(self) -> bool:
        found = self.collision
        if found is None or found.overlap is None or found.kind != kinds.CONFLICT:
            return False
        return self.hunk in their_hunks(found.overlap)

    @property
    def is_in_the_way(self) -> bool:
        return self.clashes and not (self.collision and self.collision.resolvable)


def elsewhere(room: Room, others: Sequence[Presence], found: Sequence[Collision]) -> list[Mark]:
    live, changes = {each.peer.id: each.peer for each in others}, {}
    for collision in found:
        if (overlap := collision.overlap) and overlap.mine and overlap.theirs:
            total = three_way.line_count(overlap.mine)
            theirs = collision.peer
            writers = authors.Writers(
                room, live, theirs, overlap.their_path, overlap.theirs, overlap.base
            )
            if writers.are_known:  # what the collision's author did not write is not theirs
                theirs = Party.of_worktree(theirs.worktree or "", theirs.branch, ())
            for hunk in overlap.their_hunks[:_MOST]:
                [lines] = as_ranges([project(overlap.my_hunks, hunk.start, hunk.end)], total)
                party, at = writers.of_hunks([hunk]) or (theirs, None)
                change = Mark(lines, party, collision, hunk, at)
                # Each author has a collision, and each of those has all of the file's hunks.
                if (collision.rival, hunk) not in changes or change.clashes:
                    changes[collision.rival, hunk] = change
    return list(changes.values())


def written_here(room: Room, others: Sequence[Presence], path: str, text: bytes) -> list[Mark]:
    """Lines that live peers in this worktree wrote."""
    root = room.here.root
    parties = {
        p.peer.id: Party.of_peer(p.peer, p.branch) for p in others if p.peer.worktree == root
    }
    if not parties:
        return []
    ledger, total = ledgers.of(room.space.history, root, path), len(split_lines(text))
    written = spans.of(room, room.here, path, text, ledger) if ledger.has_others_than(None) else []
    return [
        Mark(as_ranges([(start, end)], total)[0], parties[credit.author.id], at=credit.at)
        for start, end, credit in written[:_MOST]
        if credit.author and credit.is_certain and credit.author.id in parties
    ]


def when(room: Room, change: Mark) -> float | None:
    """When they wrote those lines, or else last changed the file. None for a branch."""
    overlap = change.collision.overlap if change.collision else None
    if change.at or overlap is None or overlap.theirs is None:
        return change.at
    if overlap.theirs.unsaved_by:
        return unsaved.written_at(room.space, overlap.theirs.unsaved_by, overlap.their_path)
    file = f"{change.party.worktree}/{overlap.their_path}"
    return os.path.getmtime(file) if change.party.worktree and os.path.exists(file) else None
