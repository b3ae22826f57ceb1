"""What peers have registered about themselves, added to who is present.

Who is here, under which names, and whether they are active is decided by `presence.py` alone.
"""

import json
import socket
import time
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from elbowroom.errors import ElbowroomError
from elbowroom.peers import presence
from elbowroom.peers.presence import Presence
from elbowroom.repo.room import Room
from elbowroom.store import payloads
from elbowroom.store.space import Space
from elbowroom.text import milliseconds, redaction

Status = Literal["online", "busy", "idle", "offline"]

_STATUS_OF_PRESENCE: dict[str, Status] = {"active": "online", "idle": "idle"}
_STALE_SECONDS = 300


class Registration(NamedTuple):
    name: str
    machine: str
    status: str
    endpoint: str | None
    task: str | None
    registered_at: float
    seen_at: float
    left_at: float | None
    capabilities: list[str]
    metadata: dict[str, Any]


class Member(NamedTuple):
    registration: Registration  # implied by the presence, for a peer that never registered
    present: Presence | None

    @property
    def stale(self) -> bool:
        return self.present is None and time.time() - self.registration.seen_at > _STALE_SECONDS

    def as_json(self) -> dict[str, Any]:
        said, present = self
        seen_at = max(said.seen_at, present.peer.seen_at if present else 0)
        place = {"branch": present.branch, "worktree": present.peer.worktree} if present else {}
        return {
            "agentId": said.name,
            "machine": said.machine,
            "status": said.status,
            "capabilities": said.capabilities,
            "endpoint": said.endpoint,
            "lastSeen": milliseconds(seen_at),
            "registeredAt": milliseconds(said.registered_at),
            "currentTask": said.task,
            "metadata": said.metadata,
            "stale": self.stale,
            **place,
        }


def blank(name: str, machine: str | None = None) -> Registration:
    now = time.time()
    return Registration(
        name, machine or socket.gethostname(), "online", None, None, now, now, None, [], {}
    )


def put(space: Space, registration: Registration) -> None:
    if registration.endpoint and not _is_web_address(registration.endpoint):
        raise ElbowroomError("`endpoint` is an http or https URL")
    space.query(
        f"INSERT OR REPLACE INTO registrations ({', '.join(Registration._fields)}) "
        f"VALUES ({','.join('?' * len(registration))})",
        (
            *registration[:-2],
            payloads.encode(registration.capabilities, "capabilities"),
            payloads.encode(registration.metadata, "metadata"),
        ),
    )


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)


def listed(space: Space, name: str | None = None) -> list[Registration]:
    """All, or the one of that name. Those who have left are included."""
    rows = space.query(
        f"SELECT {', '.join(Registration._fields)} FROM registrations "
        f"WHERE {'?1 IS NULL' if name is None else 'name = ?1'} ORDER BY registered_at",
        (name,),
    )
    return [Registration._make((*row[:-2], *map(json.loads, row[-2:]))) for row in rows]


def heartbeat(space: Space, name: str, status: str | None, task: str | None) -> Registration:
    """Registers a name that is not known yet."""
    with space.transaction():
        old = next((each for each in listed(space, name) if not each.left_at), blank(name))
        task = old.task if task is None else redaction.mask(task) or None
        new = old._replace(seen_at=time.time(), status=status or old.status, task=task)
        put(space, new)
    return new


def deregister(room: Room, name: str) -> float:
    """Notes from and to the name stay. Returns the time."""
    with room.space.transaction():
        now = time.time()
        put(room.space, get(room, name).registration._replace(left_at=now, seen_at=now))
    return now


def members(room: Room) -> list[Member]:
    """Those who have registered and not left, and those who are present."""
    registered = {each.name.lower(): each for each in listed(room.space)}
    found = {key: Member(each, None) for key, each in registered.items() if not each.left_at}
    for present in presence.here(room):
        keys = [name.lower() for name in present.names]
        key = next((each for each in keys if each in registered), keys[0])
        said = registered.get(key)
        if said and not said.left_at:
            found[key] = Member(said, present)
        elif said is None or present.peer.started_at > said.seen_at:  # else it deregistered
            found[key] = Member(_implied_by(present), present)
    return list(found.values())


def _implied_by(present: Presence) -> Registration:
    peer = present.peer
    return blank(present.names[0], present.machine)._replace(
        status=_STATUS_OF_PRESENCE[present.status],
        task=peer.doing or None,
        registered_at=peer.started_at,
        seen_at=peer.seen_at,
        metadata={"kind": peer.kind, "host": peer.host},
    )


def lookup(room: Room, name: str) -> Member | None:
    for member in members(room):
        peer = member.present.peer if member.present else None
        names = [member.registration.name, *((peer.name, peer.id) if peer else ())]
        if name.lower() in map(str.lower, names):
            return member
    return None


def get(room: Room, name: str) -> Member:
    if member := lookup(room, name):
        return member
    raise ElbowroomError(f"no peer has the `agentId` {name!r}; peer_list names them")
