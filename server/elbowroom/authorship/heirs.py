"""An agent that has ended leaves its uncommitted work to the sessions that start after it."""

from collections.abc import Sequence

from elbowroom.authorship.credits import Author, Credit
from elbowroom.errors import SpaceError
from elbowroom.peers import peers
from elbowroom.peers.peers import Peer
from elbowroom.store.space import Space


def inherited(space: Space, heir: Author | None, credits: Sequence[Credit]) -> set[str]:
    """The ids of those authors of one file whose work in it has passed to this agent.

    Of two heirs, it goes to the one that has written in the file since.
    """
    others = [(c.author, c.at) for c in credits if c.author and not c.is_own(heir)]
    if not (heir and others and heir.kind == peers.AGENT):
        return set()
    try:
        me = _session_of(space, heir)
        sessions = [(who, _session_of(space, who), at) for who, at in others]
        here = {peer.id for peer in peers.live(space)}
    except SpaceError:  # in doubt, the work stays guarded
        return set()
    agents = [(who, peer, at) for who, peer, at in sessions if peer and peer.kind == peers.AGENT]
    touched_at = max((at for _, peer, at in agents if peer.id in here), default=0.0)
    return {
        who.id
        for who, peer, at in agents
        if me and peer.id not in here and peer.seen_at <= me.started_at and at > touched_at
    }


def _session_of(space: Space, author: Author) -> Peer | None:
    """A subagent's work is its parent's."""
    parent = peers.get(space, author.parent_id) if author.parent_id else None
    return parent if parent and parent.kind == peers.AGENT else peers.get(space, author.id)
