"""Agents' sessions as peers. Hooks and MCP connections find the same peer by its session."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

from elbowroom.errors import SpaceError
from elbowroom.peers import peers, state
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.store.space import Space
from elbowroom.text import masked_line

_PROMPT_CHARS = 140
_REPLY_WORDS = 3  # "yes", "go on": a prompt this short says less than the one before it


class Identity(NamedTuple):
    host: str
    session: str
    subagent: str | None
    pid: int | None

    @property
    def key(self) -> str:
        return f"{self.host}:{self.subagent or self.session}"[:300]


def find(space: Space, identity: Identity) -> Peer | None:
    return peers.of_session(space, identity.key)


def arrive(room: Room, identity: Identity, *, working: bool) -> Peer:
    """Returns the session's peer: new, resumed, or followed to this worktree."""
    space, root = room.space, room.here.root
    with space.transaction():
        peer = find(space, identity)
        parent_id = peer.parent_id if peer else None
        if identity.subagent:
            family = identity._replace(subagent=None)
            parent = find(space, family) or arrive(room, family, working=True)
            parent_id = parent.id
        if peer is None:
            peer = peers.join(
                space,
                peers.AGENT,
                identity.host,
                root,
                identity.pid,
                session=identity.key,
                parent_id=parent_id,
            )
        else:
            peer = peers.resume(space, peer, root, identity.pid)
        return peers.act(space, peer) if working else peer


def follow_fork(space: Space, identity: Identity) -> None:
    """Keeps the peer of a conversation that goes on in the same process under a new id."""
    with space.transaction():
        if identity.pid and not identity.subagent and find(space, identity) is None:
            peers.take_over_session(space, identity.host, identity.pid, identity.key)


def stand_in(room: Room, identity: Identity) -> Peer:
    """Returns the session's peer as far as it can be known while the space cannot be written."""
    with suppress(SpaceError):
        if peer := find(room.space, identity):
            return peer
    blank: dict[str, Any] = dict.fromkeys(Peer._fields) | {"doing": "", "active_until": 0.0}
    return Peer(**blank)._replace(
        id=identity.key,
        name=identity.host,
        kind=peers.AGENT,
        host=identity.host,
        worktree=room.here.root,
        started_at=time.time(),
    )


def wind_down(space: Space, identity: Identity, *, gone: bool) -> None:
    if (peer := find(space, identity)) is None:
        return
    if not gone:
        peers.end_turn(space, peer.id)
        return
    for each in peers.live(space):
        if peer.id in (each.id, each.parent_id):
            peers.leave(space, each.id)


def end_idle_chats(space: Space, new: Peer) -> None:
    """An editor never says that a chat was left. One that gets another prompt comes back."""
    for each in peers.live(space):
        is_beside = (each.host, each.pid, each.worktree) == (new.host, new.pid, new.worktree)
        if is_beside and each.session and each.id != new.id and not each.active:
            peers.leave(space, each.id)


def hear_prompt(space: Space, peer: Peer, prompt: str) -> None:
    """Opens a new turn. The prompt's first words then stand for what the agent is doing."""
    peers.end_turn(space, peer.id)  # an interrupted turn sends no stop
    peers.act(space, peer)
    state.PROMPTED_AT.put(space, peer.id, time.time())
    words = prompt[:2000].split()
    if words and not (peer.doing and len(words) <= _REPLY_WORDS):
        peers.set_doing(space, peer.id, masked_line(prompt, _PROMPT_CHARS))
