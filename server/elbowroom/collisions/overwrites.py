"""Writes that would lose the work of somebody else in the same worktree."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from elbowroom.authorship import ledgers, lines, spans
from elbowroom.authorship.credits import Author, Credit, newest_of
from elbowroom.checkpoints import last_seen, reported
from elbowroom.checkpoints.removals import AllowedRemovals
from elbowroom.collisions.kinds import OVERWRITE, STALE_READ
from elbowroom.collisions.model import Collision, Party
from elbowroom.edits.ranges import as_ranges, project
from elbowroom.errors import ElbowroomError
from elbowroom.git.diff import Hunk
from elbowroom.git.repository import Worktree
from elbowroom.peers import claims
from elbowroom.peers.claims import Claim
from elbowroom.peers.peers import Peer
from elbowroom.repo.files import saved_text
from elbowroom.repo.room import Room
from elbowroom.store import unsaved
from elbowroom.text import Range, age, line_numbers, quoted

NOBODY = "unknown"  # the id of the party whose lines have no known author
_CLAIM_LAG_SECONDS = 2.0  # a write is recorded before its claim

TWO_SAVES = "one save would undo the other"


class _Undone(NamedTuple):
    """A line that the write takes out, or the mark of a deleted line that it puts back."""

    line: bytes
    credit: Credit
    place: tuple[int, int]  # in the new text
    is_committed: bool = False
    is_in_hand: bool = False  # its author is still at it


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
        self._room, self._writer, self._worktree, self._path = room, writer, worktree, path
        try:
            self._saved = (saved_text(worktree, path) or b"") if saved is None else saved
        except ElbowroomError:  # claims on the whole file still count
            self._saved = b""
        self._text = text
        self._old = lines.split(self._saved)
        self._new = self._old if text is None else lines.split(text)

    def collisions(
        self, rivals: Sequence[Claim], branch: str | None, *, quotes: bool, guarded: bool = False
    ) -> list[Collision]:
        """At most one for each other party. A write that `quotes` lines has read them.

        A `guarded` write is checked against everybody's lines. Any other is checked only against
        those that the rivals have written since they began to hold the file.
        """
        found = {each.peer.id: each for each in reversed(self.with_claims(rivals, branch))}
        since = {claim.peer.id: claim.since for claim in rivals}
        harmed: dict[str, list[_Undone]] = {}
        for each in self._harmed(quotes):
            victim = each.credit.author.id if each.credit.author else NOBODY
            is_held = each.credit.at >= since.get(victim, float("inf")) - _CLAIM_LAG_SECONDS
            if guarded or is_held:
                undone = each._replace(is_in_hand=each.is_in_hand or is_held)
                harmed.setdefault(victim, []).append(undone)
        for victim, theirs in harmed.items():
            found.setdefault(victim, self._collision(theirs, branch))
        return list(found.values())

    def with_claims(self, rivals: Sequence[Claim], branch: str | None) -> list[Collision]:
        """With unsaved text and announced claims, which any write to the file collides with."""
        found = []
        for claim in sorted(rivals, key=lambda claim: not claim.unsaved):
            buffer = (
                unsaved.read(self._room.space, claim.peer.id, self._path) if claim.unsaved else None
            )
            party = Party.of_peer(claim.peer, branch)
            if claim.unsaved and buffer != self._saved:  # a save is on disk before we hear of it
                theirs = self._lines_changed_in(buffer)
                where = f" to {line_numbers(theirs)}" if theirs else ""
                said = f"has unsaved changes{where} in this file; {TWO_SAVES}"
            elif claim.announced:
                why, theirs = f": {quoted(claim.reason)}" if claim.reason else "", []
                said = f"has claimed this file for {age(claim.until - time.time() + 59)} more{why}"
            else:
                continue
            mine = as_ranges(((h.new_start, h.new_end) for h in self._hunks), len(self._new))
            found.append(
                Collision(OVERWRITE, self._path, mine or theirs, party, f"{party.label} {said}.")
            )
        return found

    @cached_property
    def _hunks(self) -> list[Hunk]:
        return lines.hunks(self._old, self._new)

    def _lines_changed_in(self, text: bytes | None) -> list[Range]:
        hunks = lines.hunks(self._old, lines.split(text)) if text else []
        return as_ranges((project(self._hunks, h.start, h.end) for h in hunks), len(self._new))

    @cached_property
    def _actor(self) -> Author | None:
        return reported.author_of(self._writer) if self._writer else None

    def authors_harmed(self) -> list[Credit]:
        """By a write that quotes nothing."""
        return newest_of(each.credit for each in self._harmed(quotes=False))

    def _harmed(self, quotes: bool) -> Iterator[_Undone]:
        history, root = self._room.space.history, self._worktree.root
        ledger = ledgers.of(history, root, self._path)
        if not ledger.has_others_than(self._actor):
            return
        if (seen := last_seen.of(history, root, [self._path]).get(self._path)) is None:
            return
        allowed = AllowedRemovals(self._room, self._actor, self._worktree, seen)
        whole = () if quotes else lines.of_file(seen.content, None)
        opaque = (_Undone(mark, credit, (0, 0)) for mark in whole for credit in seen.credits)
        # A commit is lost to nobody, but a write from memory may undo one made since.
        came_at = self._writer.started_at if self._writer and not quotes else float("inf")
        for each in opaque if seen.is_opaque else self._undone(ledger):
            for part in each.credit.parts():
                is_old = each.is_committed and not (part.is_certain and part.at > came_at)
                if not (
                    is_old
                    or part.is_own(self._actor)
                    or allowed.allows(each.line, part, quotes=quotes)
                ):
                    yield each._replace(credit=part, is_in_hand=allowed.is_in_hand(part))

    def _undone(self, ledger: ledgers.Ledger) -> Iterator[_Undone]:
        written = spans.of(self._room, self._worktree, self._path, self._saved, ledger)
        if self._text is None:
            for start, end, author in written:
                yield _Undone(
                    self._old[start] if start < end else lines.REARRANGED, author, (start, end)
                )
            return
        uncommitted = {at: span.credit for span in written for at in range(span.start, span.end)}
        uncommitted_at = {span.credit.at for span in written}
        before, after = lines.of(self._saved), lines.of(self._text)
        removed, added = lines.beyond(before, after), lines.beyond(after, before)
        laid_out = lines.reformatted(list(removed), list(added)) if added else {}
        for hunk in self._hunks:
            place = (hunk.new_start, hunk.new_end)
            for at in range(hunk.start, hunk.end):
                if (line := self._old[at]) not in removed or line in laid_out:
                    continue
                if at in uncommitted:
                    yield _Undone(line, uncommitted[at], place)
                elif before[line] == 1 and (credit := ledger.newest(line)):
                    yield _Undone(line, credit, place, is_committed=True)
            here = {
                each.credit.author
                for each in written
                if hunk.start <= each.end and each.start <= hunk.end
            }
            for line in filter(added.__contains__, self._new[hunk.new_start : hunk.new_end]):
                credit = ledger.newest(mark := lines.deletion_of(line))
                # Where a deletion is still uncommitted, only a line in its place undoes it.
                is_placeless = credit and not before[line] and credit.at not in uncommitted_at
                if credit and credit.author and (credit.author in here or is_placeless):
                    yield _Undone(
                        mark, credit._replace(is_work=True), place, credit.author not in here
                    )

    def _collision(self, undone: Sequence[_Undone], branch: str | None) -> Collision:
        last = max(undone, key=lambda each: each.credit.at)
        author, root = last.credit.author, self._worktree.root
        party = Party(NOBODY, NOBODY, branch, root, "A person, or an unknown author,")
        party = Party.of_author(author, branch, root) if author else party
        ranges = as_ranges((each.place for each in undone), len(self._new))
        yours = f"your {line_numbers(ranges)} would undo"
        if last.credit.during:
            said = f"{yours} uncommitted work {last.credit.label}."
        elif last.is_in_hand:
            said = f"{party.label} has just written {line_numbers(ranges)} and is still at work."
        else:
            said = f"{party.label} made changes to this file that you have not read; {yours} them."
        return Collision(
            OVERWRITE if last.is_in_hand else STALE_READ, self._path, ranges, party, said
        )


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
