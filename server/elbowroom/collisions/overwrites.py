"""Writes that would lose the work of another peer in the same worktree."""

import time
from collections.abc import Sequence

from elbowroom.collisions.kinds import OVERWRITE, STALE_READ
from elbowroom.collisions.model import Collision, Party
from elbowroom.edits import linediff
from elbowroom.edits.ranges import as_ranges, project
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.peers import authorship, claims, peers
from elbowroom.peers.authorship import Mark
from elbowroom.peers.claims import Claim
from elbowroom.peers.peers import Peer
from elbowroom.repo.files import saved_text
from elbowroom.repo.room import Room
from elbowroom.store import unsaved
from elbowroom.text import Range, age, line_numbers, quoted


class Write:
    """One peer's change to one file. Without `text`, nobody knows yet which lines it will touch."""

    def __init__(
        self,
        room: Room,
        writer: Peer | None,
        worktree: Worktree,
        path: str,
        text: bytes | None,
        saved: bytes | None = None,
    ) -> None:
        """`saved` is the text before a write that is on disk already."""
        self._space, self._writer = room.space, writer
        self._worktree, self._path = worktree, path
        try:
            self._saved = (saved_text(worktree, path) or b"") if saved is None else saved
        except ElbowroomError:  # claims on the whole file still count
            self._saved, text = b"", None
        self._old = linediff.fingerprints(self._saved)
        self._new = self._old if text is None else linediff.fingerprints(text)
        self._hunks = None if text is None else linediff.between(self._old, self._new)

    def overwrites(
        self, rivals: Sequence[Claim], branch: str | None, quotes: bool
    ) -> list[Collision]:
        """At most one for each rival. A write that `quotes` its old text has read those lines."""
        found: dict[str, Collision] = {}
        for claim in sorted(rivals, key=lambda claim: (not claim.unsaved, claim.announced)):
            if claim.peer.id not in found and (loss := self._loss(claim, quotes)):
                party = Party.of_peer(claim.peer, branch)
                message = f"{party.label} {loss[1]}."
                found[party.id] = Collision(OVERWRITE, self._path, loss[0], party, message)
        return list(found.values())

    def stale_reads(self, branch: str | None) -> list[Collision]:
        """Lines that others wrote since the writer last saw the file, or since it began."""
        writer, place = self._writer, (self._worktree.root, self._path)
        if writer is None:
            return []
        seen = authorship.revision_seen(self._space, writer.id, *place)
        unseen: dict[str, list[Mark]] = {}
        for mark in authorship.marks_in(self._space, *place, self._saved):
            if mark.at > writer.started_at if seen is None else mark.revision > seen:
                unseen.setdefault(mark.peer_id, []).append(mark)
        found = []
        for author_id, marks in unseen.items():
            author = peers.get(self._space, author_id)
            if author and not writer.is_with(author) and (lines := self._undone(marks)):
                party = Party.of_peer(author, branch)
                since = "that you have not read" if seen is None else "since you last read it"
                message = f"{party.label} made changes to this file {since}; "
                message += f"your {line_numbers(lines)} would undo them."
                found.append(Collision(STALE_READ, self._path, lines, party, message))
        return found

    def _loss(self, claim: Claim, quotes: bool) -> tuple[list[Range], str] | None:
        buffer = unsaved.read(self._space, claim.peer.id, self._path) if claim.unsaved else None
        if claim.unsaved and buffer != self._saved:  # a save is on disk before we hear of it
            theirs = self._lines_changed_in(buffer)
            where = f" to {line_numbers(theirs)}" if theirs else ""
            message = f"has unsaved changes{where} in this file; one save would undo the other"
            return self._my_lines() or theirs, message
        if claim.announced:
            why = f": {quoted(claim.reason)}" if claim.reason else ""
            left = age(claim.until - time.time() + 59)
            return self._my_lines(), f"has claimed this file for {left} more{why}"
        if quotes and claim.peer.kind == peers.WINDOW:
            return None
        if lines := self._undone(self._written_this_turn(claim)):
            return lines, f"has just written {line_numbers(lines)} and is still at work"
        return None

    def _written_this_turn(self, claim: Claim) -> list[Mark]:
        place = (self._worktree.root, self._path)
        marks = authorship.marks_in(self._space, *place, self._saved)
        known = 0
        if claim.peer.kind == peers.WINDOW and self._writer:  # a person's lines are free once read
            known = authorship.revision_seen(self._space, self._writer.id, *place) or 0
        return [
            mark
            for mark in marks
            if mark.peer_id == claim.peer.id and mark.at >= claim.since and mark.revision > known
        ]

    def _undone(self, marks: Sequence[Mark]) -> list[Range]:
        if self._hunks is None:
            return as_ranges(((mark.start, mark.end) for mark in marks), len(self._old))
        spans = [
            (hunk.new_start, hunk.new_end)
            for hunk in self._hunks
            if any(authorship.undoes(hunk, mark, self._new) for mark in marks)
        ]
        return as_ranges(spans, len(self._new))

    def _my_lines(self) -> list[Range]:
        spans = ((hunk.new_start, hunk.new_end) for hunk in self._hunks or ())
        return as_ranges(spans, len(self._new))

    def _lines_changed_in(self, text: bytes | None) -> list[Range]:
        hunks = linediff.between(self._old, linediff.fingerprints(text)) if text else []
        spans = (project(self._hunks or (), hunk.start, hunk.end) for hunk in hunks)
        return as_ranges(spans, len(self._new))


def rivals(held: Sequence[Claim], writer: Peer | None, root: str, path: str) -> list[Claim]:
    """Other workers' writing claims on a file of one worktree."""
    # A buffer that holds only an agent's edits is that agent's, on both sides of the question.
    typists = {c.typist for c in held if writer and (c.peer.id, c.path) == (writer.id, path)}
    return [
        claim
        for claim in held
        if claim.worktree == root
        and claim.mode == claims.WRITING
        and claim.covers(path)
        and claim.peer.id not in typists
        and not (writer and (writer.is_with(claim.peer) or claim.typist == writer.id))
    ]
