"""Which agents are at work: in a turn, at a dialog or in a command, and not interrupted.

The guard goes by `Peer.active` alone. That is quicker, and errs on the side of an agent's claims.
"""

from elbowroom.peers import activity, peers
from elbowroom.peers.activity import Activity
from elbowroom.peers.peers import Peer
from elbowroom.store.space import Space


def live(space: Space) -> tuple[list[Peer], dict[str, Activity]]:
    """As `peers.live`, but an interrupted agent is idle. Also returns what each agent does."""
    found = peers.live(space)
    agents = (peer for peer in found if peer.kind == peers.AGENT)
    doing = {peer.id: activity.of(space, peer, is_active=peer.active) for peer in agents}
    cut_short = {peer_id for peer_id, now in doing.items() if now.state == activity.INTERRUPTED}
    return [p._replace(active_until=0) if p.id in cut_short else p for p in found], doing


def ids(space: Space) -> set[str]:
    """Of the agents that are at work, or have a subagent that is."""
    working = [peer for peer in live(space)[0] if peer.kind == peers.AGENT and peer.active]
    return {each for peer in working for each in (peer.id, peer.parent_id) if each}
