"""Whose change an overlap is, or one hunk of it, or a break."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from elbowroom.authorship import ledgers, lines
from elbowroom.authorship.ledgers import Ledger
from elbowroom.collisions.model import Collision, Party, Sides
from elbowroom.collisions.overlaps import as_collision
from elbowroom.collisions.participants import Participants
from elbowroom.errors import SpaceError
from elbowroom.git.diff import Hunk
from elbowroom.merge.sides import Side
from elbowroom.merge.three_way import THEIRS_ONLY, Overlap
from elbowroom.merge.verdict import Clash
from elbowroom.merge.versions import Version
from elbowroom.peers import peers
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room

Span = tuple[int, int]  # lines [start, end) of their text, counted from 0


class Writers:
    """Who surely wrote each part of a file in another worktree."""

    def __init__(
        self,
        room: Room,
        live: Mapping[str, Peer],
        place: Party,
        path: str,
        theirs: Version | None,
        base: Version | None = None,
    ) -> None:
        """`place` gives the worktree and its branch."""
        self._live, self._root, self._branch = live, place.worktree or "", place.branch
        self._ledger = Ledger()
        if place.worktree and not (theirs and theirs.unsaved_by):
            with suppress(SpaceError):  # the collision still stands
                self._ledger = ledgers.of(room.space.history, place.worktree, path)
        self.are_known = self._ledger.has_others_than(None)
        self._old, self._new = (
            lines.split(each.data) if each and self.are_known else [] for each in (base, theirs)
        )

    def of_hunks(self, hunks: Sequence[Hunk]) -> tuple[Party, float] | None:
        """The last to write in them, or in the file if there are none, and when."""
        added, removed = lines.added_and_removed(self._old, self._new, hunks)
        known = self._ledger.who_wrote(added, removed) if hunks else self._ledger.everybody()
        credit = known[-1] if known else None
        if not (credit and credit.author and credit.is_certain):
            return None
        if peer := self._live.get(credit.author.id):
            return _party(peer, self._branch, self._root), credit.at
        if credit.author.kind != peers.AGENT:
            return None
        return Party.of_author(credit.author, self._branch, self._root, "ended"), credit.at


def named(participants: Participants, side: Side, overlaps: list[Overlap]) -> list[Collision]:
    """One collision for each author of each overlap. The asker's own changes are dropped."""
    found = []
    for overlap in (each for each in overlaps if side.worktree or each.outcome != THEIRS_ONLY):
        whose = _Whose(participants, side, overlap.their_path, overlap.theirs, overlap.base)
        clashes: dict[Party | None, list[Clash]] = {}
        hunks: dict[Party | None, list[Hunk]] = {}
        for clash in overlap.clashes:
            clashes.setdefault(whose.party(clash.theirs), []).append(clash)
        for hunk in () if clashes else overlap.their_hunks:
            hunks.setdefault(whose.party([hunk]), []).append(hunk)
        found += [
            as_collision(overlap._replace(clashes=own), party)
            for party, own in clashes.items()
            if party
        ]
        for party, own in (hunks if clashes or hunks else {whose.party([]): []}).items():
            if party:
                collision = as_collision(overlap._replace(their_hunks=own), party)
                found.append(collision._replace(overlap=overlap))
    return [each._replace(sides=Sides(participants.me, side)) for each in found]


def of_lines(
    participants: Participants, side: Side, path: str, theirs: Version | None, spans: Sequence[Span]
) -> Party | None:
    """Who changed these lines of a side's file. None if the asker did."""
    return _Whose(participants, side, path, theirs, None).party(
        [Hunk(0, 0, *each) for each in spans]
    )


class _Whose:
    """One file of one side."""

    def __init__(
        self,
        participants: Participants,
        side: Side,
        path: str,
        theirs: Version | None,
        base: Version | None,
    ) -> None:
        self._asker, live = participants.asker, {peer.id: peer for peer in participants.live}
        worktree, branch = side.worktree, side.head.branch
        self._otherwise = Party.of_branch(branch or side.tip)
        if worktree:
            self._otherwise = Party.of_worktree(
                worktree.root, branch, participants.occupants(worktree)
            )
            if holder := _holder(participants, live, worktree.root, path, theirs):
                self._otherwise = _party(holder, branch, worktree.root)
        self._writers = Writers(participants.room, live, self._otherwise, path, theirs, base)

    def party(self, hunks: Sequence[Hunk]) -> Party | None:
        """None for the asker."""
        party, _ = self._writers.of_hunks(hunks) or (self._otherwise, 0.0)
        return None if self._asker and party.id == self._asker.id else party


def _holder(
    participants: Participants,
    live: Mapping[str, Peer],
    root: str,
    path: str,
    theirs: Version | None,
) -> Peer | None:
    """The peer whose unsaved text it is, or else the only one that has claimed the file."""
    if theirs and theirs.unsaved_by:
        held = (c for c in participants.held if (c.peer.id, c.path) == (theirs.unsaved_by, path))
        typist = next((claim.typist for claim in held if claim.typist in live), None)
        return live.get(typist or theirs.unsaved_by)
    announcers = {
        claim.peer
        for claim in participants.held
        if claim.announced and claim.worktree == root and claim.covers(path)
    }
    return announcers.pop() if len(announcers) == 1 else None


def _party(author: Peer, branch: str | None, root: str) -> Party:
    """With the worktree that holds the change, which need not be the one that its author is in."""
    return Party.of_peer(author, branch)._replace(worktree=root)
