"""Ties a call of our tools to the peer that made it.

That is the session whose hooks we already know, where there is no doubt of it. Otherwise the
connection is a peer of its own, from its first call until its process ends.
"""

import json
import time
from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

from elbowroom.news.told import Told
from elbowroom.peers import agents, claims, notes, peers, state
from elbowroom.peers.agents import Identity
from elbowroom.peers.notes import Reader
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.store.space import Space
from elbowroom.system import origin, processes

_EXPECTED_SECONDS = 300.0  # the host may first ask the user


class Call(NamedTuple):
    tool: str
    arguments: Mapping[str, Any]
    host: str
    call_id: str | None = None
    identity: Identity | None = None  # where the host names the session in each call
    stated_session: str | None = None  # a hint, which counts only if that session is here
    one_session_per_process: bool = False


class Caller(NamedTuple):
    room: Room
    peer: Peer
    stated_name: str
    connection: str
    told: Told

    @property
    def name(self) -> str:
        """What its notes and events are signed with. An agent cannot sign as a person."""
        is_taken = notes.is_a_persons(self.room.space, self.stated_name)
        return self.peer.name if is_taken else self.stated_name

    @property
    def reader(self) -> Reader:
        reader = Reader.of(self.peer, self.room.head(self.room.here).branch)
        return reader._replace(name=self.name, addresses=(self.peer.name, *reader.addresses))


def peer_of(room: Room, call: Call, connection: str, who: str | None, window: str | None) -> Peer:
    """`who` is the name that the call gives. `window` is the editor whose agent this is."""
    who = None if who and notes.is_a_persons(room.space, who) else who
    if peer := _session_peer(room, call, in_window=window is not None):
        _adopt(room, peer, connection, who)
    peer = peers.act(room.space, peer or _own_peer(room, call.host, connection, who, window))
    # Only for this call: the same session's hooks may guard writes that go straight to disk.
    return peer._replace(parent_id=peer.parent_id or window)


def made_by(space: Space, connection: str) -> list[str]:
    return list(state.names_in(connection).of_everyone(space))


def _known_to(room: Room, connection: str) -> dict[str | None, Peer]:
    """The connection's own peers in this worktree, by the names that it has given them."""
    return {
        name: peer
        for peer_id, names in state.names_in(connection).of_everyone(room.space).items()
        if (peer := peers.get(room.space, peer_id)) and peer.worktree == room.here.root
        for name in names
    }


def _own_peer(room: Room, host: str, connection: str, who: str | None, window: str | None) -> Peer:
    """Returns the connection's peer for this name. A second name is another worker."""
    space, mine = room.space, _known_to(room, connection)
    if known := mine.get(who) or next((p for p in mine.values() if who in (p.id, p.name)), None):
        return known
    with space.transaction():
        if who and list(mine) == [None]:
            peer, names = mine[None], [None, who]
            peers.set_alias(space, peer.id, who)
        else:
            root, pid = room.here.root, origin.current().pid
            peer = peers.join(
                space, peers.AGENT, host, root, pid, parent_id=window, wanted_name=who
            )
            names = [who] if None in mine or who is None else [None, who]
        state.names_in(connection).put(space, peer.id, names)
    return peer


def _adopt(room: Room, peer: Peer, connection: str, who: str | None) -> None:
    """Merges into the session's peer the one that this connection made before any hook ran."""
    if stand_in := _known_to(room, connection).get(None):
        with room.space.transaction():
            state.names_in(connection).drop(room.space, stand_in.id)
            claims.hand_over(room.space, stand_in.id, peer.id)
            peers.leave(room.space, stand_in.id)
    if who and who != peer.id and peer.alias is None:
        peers.set_alias(room.space, peer.id, who)


def _session_peer(room: Room, call: Call, in_window: bool) -> Peer | None:
    """Returns the hooked session that made the call, trying the surest signs first."""
    space, host = room.space, call.host
    if call.identity:
        return _of_session(room, call.identity)
    hooked = [peer for peer in peers.live(space) if peer.session and peer.host == host]
    family = list(islice(processes.programs_from(origin.current().parent_pid), 3 if hooked else 0))
    near = hooked if in_window or call.call_id else [p for p in hooked if p.pid in family]
    if near and (peer := _announcer(space, near, call)):
        return peer
    if peer := next((p for p in hooked if p.session == f"{host}:{call.stated_session}"), None):
        return peer
    siblings = [peer for peer in hooked if peer.pid in family[:2] and peer.parent_id is None]
    if call.one_session_per_process and len(siblings) == 1 and _is_ours(space, siblings[0]):
        return siblings[0]
    return None


def _of_session(room: Room, identity: Identity) -> Peer:
    """Returns the session's peer, and creates it if no hook has."""
    peer = agents.find(room.space, identity)
    if peer and peer.id in {each.id for each in peers.live(room.space)}:
        return peer
    return agents.arrive(room, identity._replace(pid=origin.current().pid), working=True)


def _is_ours(space: Space, peer: Peer) -> bool:
    """Whether this connection holds the session, which the first to ask does."""
    holder, pid = state.CONNECTION.get(space, peer.id), origin.current().pid
    if holder is None or processes.start_of(holder[0]) != holder[1]:
        holder = (pid, processes.start_of(pid))
        state.CONNECTION.put(space, peer.id, holder)
    return holder[0] == pid


def expect_call(
    space: Space, peer: Peer, tool: str, arguments: object, call_id: str | None
) -> None:
    """A hook sees an MCP call just before the server does, and knows whose it is."""
    earlier = state.EXPECTED_CALLS.get(space, peer.id) or []
    call = (_fingerprint(tool, arguments), call_id, time.time())
    state.EXPECTED_CALLS.put(space, peer.id, [*(c for c in earlier if c[0] != call[0]), call][-8:])


def _announcer(space: Space, among: list[Peer], call: Call) -> Peer | None:
    """The peer whose hook announced this call. The announcement is used up."""
    expected = state.EXPECTED_CALLS.of_everyone(space)
    wanted, oldest = _fingerprint(call.tool, call.arguments), time.time() - _EXPECTED_SECONDS
    found = [
        (each, peer)
        for peer in among
        for each in expected.get(peer.id, ())
        if (each[1] == call.call_id if call.call_id else each[0] == wanted and each[2] > oldest)
    ]
    if not found:
        return None
    latest, peer = max(found, key=lambda pair: pair[0][2])
    state.EXPECTED_CALLS.put(space, peer.id, [each for each in expected[peer.id] if each != latest])
    return peer


def _fingerprint(tool: str, arguments: object) -> int:
    return crc32(json.dumps([tool, arguments or {}], sort_keys=True).encode())
