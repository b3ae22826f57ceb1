"""Which of others' lines a worker may take out of a file. The guard asks too."""

import time
from functools import cache, cached_property

from elbowroom.authorship import heirs, lines, readings, turns
from elbowroom.authorship.credits import Author, Credit
from elbowroom.checkpoints import rebuilt
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.errors import SpaceError
from elbowroom.git.repository import Worktree
from elbowroom.peers import peers
from elbowroom.repo.room import Room

_TYPING_SECONDS = 60.0


def is_active(room: Room, author: Author) -> bool:
    """Whether an agent is in a turn. In doubt, as with a damaged space, it is."""
    try:
        peer = peers.get(room.space, author.id)
    except SpaceError:
        return True
    return peer is None or (peer.active and peers.is_alive(peer))


class AllowedRemovals:
    """For one actor and one file. `command_id` is that of the actor's shell command, if any."""

    def __init__(
        self,
        room: Room,
        actor: Author | None,
        worktree: Worktree,
        seen: Seen,
        command_id: str | None = None,
    ) -> None:
        self._room, self._actor, self._seen, self._command_id = room, actor, seen, command_id
        self._read = readings.of(
            room.space.history, actor.id if actor else "", worktree.root, seen.path
        )
        self.is_in_hand = cache(self._is_in_hand)
        self.allows_all_of = cache(self._allows_all_of)

    def _is_in_hand(self, credit: Credit) -> bool:
        """Whether its author is still at it: an agent in the same turn, or a person typing."""
        author, actor, history = credit.author, self._actor, self._room.space.history
        if author and author.kind == peers.AGENT:
            turn = turns.latest(history, author.id, credit.at)
            return turn is not None and turn.ended_at is None and is_active(self._room, author)
        if not (author and actor and 0 <= time.time() - credit.at < _TYPING_SECONDS):
            return False
        # What a person wrote before the prompt may be just what they asked the agent to change.
        turn = turns.latest(history, actor.parent_id or actor.id)
        return turn is not None and turn.ended_at is None and credit.at > turn.began_at

    def _allows_all_of(self, credit: Credit) -> bool:
        """True if the actor may remove these lines unread.

        Lines that are only probably its own do not count, as a person may have saved meanwhile.
        """
        is_same_generator = credit.during and credit.command_id == self._command_id
        if is_same_generator or self._seen.is_made_by_a_tool(credit) or not credit.is_work:
            return True
        if self._actor is None and self._may_be_a_tools(credit):
            return True
        return credit.is_own(self._actor) and not credit.during

    def _may_be_a_tools(self, credit: Credit) -> bool:
        """A person's own builds write ignored files too, and no hook sees that."""
        seen = self._seen
        return seen.is_ignored and not (credit.author or rebuilt.is_irreplaceable(seen.path))

    @cached_property
    def _inherited(self) -> set[str]:
        return heirs.inherited(self._room.space, self._actor, self._seen.credits)

    def is_inherited(self, credit: Credit) -> bool:
        return credit.author is not None and credit.author.id in self._inherited

    def has_seen(self, line: bytes, credit: Credit) -> bool:
        if lines.is_deletion(line):
            return self._read.whole_at >= credit.at
        return lines.key(line) in self._read.keys

    def allows(
        self,
        line: bytes,
        credit: Credit,
        *,
        wipes: bool = False,
        quotes: bool = False,
        by_name: bool = True,
    ) -> bool:
        """True if taking out this line is no loss.

        `wipes` says that the file is deleted or reverted, and `quotes` that the edit names the
        line. Without `by_name`, some program has replaced the file in the course of its work.
        """
        if self.allows_all_of(credit):
            return True
        has_read = quotes or self.has_seen(line, credit)
        if wipes:
            return has_read and self.is_inherited(credit)
        is_made_anew = self._may_be_a_tools(credit) or (credit.during and self._seen.is_opaque)
        if is_made_anew and not by_name:
            return True
        return has_read and (credit.is_own(self._actor) or not self.is_in_hand(credit))
