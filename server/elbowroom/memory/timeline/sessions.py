"""Sessions: named stretches of work, which group events."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from elbowroom.errors import ElbowroomError
from elbowroom.peers import peers, state
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from elbowroom.store import archive
from elbowroom.store.space import Space
from elbowroom.text import masked_line, one_line, redaction


class Session(NamedTuple):
    id: str
    name: str | None
    description: str | None
    started_by: str
    started_at: float
    ended_at: float | None = None
    summary: str | None = None

    @property
    def title(self) -> str:
        return masked_line(self.name or self.id[:8])


_COLUMNS = ", ".join(Session._fields)
_CHOSEN = "project = coalesce(?1, project) AND id = coalesce(?2, id)"


def insert(room: Room, session: Session) -> bool:
    name, about, summary = redaction.mask_data([session.name, session.description, session.summary])
    session = session._replace(name=name, description=about, summary=summary)
    sql = f"INSERT OR IGNORE INTO sessions ({_COLUMNS}, project) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    return bool(room.space.execute(sql, (*session, room.project)))


def _select(room: Room, more: str, *parameters: object) -> list[Session]:
    sql = f"SELECT {_COLUMNS} FROM sessions WHERE project = ? AND {more}"
    return [Session(*row) for row in room.space.query(sql, (room.project, *parameters))]


def listed(room: Room, active_only: bool, limit: int) -> list[Session]:
    return _select(
        room, "(ended_at IS NULL OR NOT ?) ORDER BY started_at DESC LIMIT ?", active_only, limit
    )


def last_summarised(room: Room) -> Session | None:
    return next(iter(_select(room, "summary != '' ORDER BY ended_at DESC LIMIT 1")), None)


def get(room: Room, session_id: str) -> Session | None:
    return next(iter(_select(room, "id = ?", session_id)), None)


def find(room: Room, key: str) -> Session:
    """By its id, the first eight characters of that, or its name."""
    found = _select(
        room,
        "?2 IN (id, substr(id, 1, 8), name) ORDER BY id = ?2 DESC, started_at DESC LIMIT 1",
        redaction.mask(key),  # as the name was stored
    )
    if not found:
        raise ElbowroomError(
            f"no session has the id or name {one_line(key, 60)}; see list_sessions"
        )
    return found[0]


def is_open(space: Space, session_id: str) -> bool:
    sql = "SELECT 1 FROM sessions WHERE id = ? AND ended_at IS NULL"
    return space.one(sql, (session_id,)) is not None


def counts(room: Room) -> tuple[int, int]:
    """How many there are, and how many of them are active."""
    [(total,)] = room.space.query(
        "SELECT count(*) FROM sessions WHERE project = ?", (room.project,)
    )
    return total, len(active(room))


def active(room: Room) -> set[str]:
    """The ids of the open sessions that a live peer is in.

    Few agents end theirs. It stays open all the same, as its agent may be resumed.
    """
    space = room.space
    current = state.SESSION.of_everyone(space)
    attended = {current.get(peer.id) for peer in peers.live(space)}
    # Sync does not tell which session a peer is in, so it is taken to be the last that it started.
    for machine, peer in other_machines.peers(space):
        newest = "started_by = ? ORDER BY started_at DESC LIMIT 1"
        attended.update(each.id for each in _select(room, newest, f"{peer['name']}@{machine}"))
    chosen = "ended_at IS NULL AND id IN (SELECT value FROM json_each(?))"
    return {each.id for each in _select(room, chosen, json.dumps(list(attended)))}


def projects(space: Space) -> set[str]:
    return {project for (project,) in space.query("SELECT DISTINCT project FROM sessions")}


def end(room: Room, session: Session, summary: str | None) -> None:
    room.space.execute(
        "UPDATE sessions SET ended_at = coalesce(ended_at, ?), summary = coalesce(?, summary) "
        "WHERE id = ?",
        (time.time(), summary and redaction.mask(summary), session.id),
    )


def reopen(room: Room, session: Session) -> None:
    room.space.execute("UPDATE sessions SET ended_at = NULL WHERE id = ?", (session.id,))


def remove(space: Space, project: str | None, session_id: str | None) -> int:
    """Archives the sessions of one project, one session, or all. Returns how many."""
    return archive.remove(space, "sessions", _CHOSEN, (project, session_id))


def remove_ended(
    space: Space, project: str | None, session_id: str | None, before: float, spared: Sequence[str]
) -> int:
    """As `remove`, but only those that ended before that time and whose ids are not `spared`."""
    condition = f"{_CHOSEN} AND ended_at < ?3 AND id NOT IN (SELECT value FROM json_each(?4))"
    values = (project, session_id, before, json.dumps(spared))
    return archive.remove(space, "sessions", condition, values)
