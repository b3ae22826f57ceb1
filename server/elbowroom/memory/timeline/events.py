"""Adds events to the timeline, and removes old ones. `query.py` reads them."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from elbowroom import limits
from elbowroom.memory import screening_lists
from elbowroom.memory.timeline import sessions
from elbowroom.peers import state
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.store import archive
from elbowroom.store.space import Space, new_id
from elbowroom.text import redaction
from elbowroom.text.redaction.events import masked, quoted_files

FILE_EDIT = "file_edit"
OVERWROTE = "conflict_detected"
DECISION = "decision"
LANDED, LANDING_UNDONE = "landed", "landing_undone"
# The records of a handover. They are read only by those who ask for them by name.
TURN_ACTIONS = TURN_PROMPT, TURN_COMMIT, TURN_STOP = "turn_prompt", "turn_commit", "turn_stop"

_FILE_KEYS = ("file_path", "filePath", "related_files", "context_files")


class Event(NamedTuple):
    seq: int
    id: str
    agent: str
    action: str
    content: dict[str, Any]
    tags: list[str]
    files: list[str]  # as git spells them; an edit's own file comes first
    created_at: float
    peer_id: str | None = None
    worktree: str | None = None
    session_id: str | None = None
    imported_at: float | None = None


COLUMNS = ", ".join(Event._fields)


def insert(room: Room, event: Event) -> int | None:
    """Returns its number in this space, or None if an event of that id is here already."""
    space, safe = room.space, masked(event.content, event.files)
    parts = (safe, redaction.mask_data(event.tags), event.files)
    content, tags, files = (json.dumps(part, ensure_ascii=False) for part in parts)
    quoted = quoted_files(safe, event.files)
    with space.transaction():
        for (seq,) in space.query(
            f"INSERT INTO events ({COLUMNS}, project) VALUES (NULL{', ?' * len(event)}) "
            "ON CONFLICT (id) DO NOTHING RETURNING seq",
            (*event[1:4], content, tags, files, *event[7:], room.project),
        ):
            # It is masked already, so its first reader need not do that again.
            screening_lists.note_quoted(space, room.project, event.worktree or "", quoted, seq)
            screening_lists.strike(space, "events", seq)
            return int(seq)
    return None


def exists(space: Space, event_id: str) -> bool:
    return space.one("SELECT 1 FROM events WHERE id = ?", (event_id,)) is not None


def append(
    room: Room,
    peer: Peer,
    agent: str,
    action: str,
    content: dict[str, Any],
    tags: Sequence[str] = (),
    files: Sequence[str] = (),
    worktree: str | None = None,
) -> Event:
    """The event joins the peer's current session, unless somebody has ended that."""
    session_id = state.SESSION.get(room.space, peer.id)
    event = Event(0, new_id(), agent, action, content, [*tags], [*files], time.time())._replace(
        peer_id=peer.id,
        worktree=worktree or room.here.root,
        session_id=session_id if session_id and sessions.is_open(room.space, session_id) else None,
    )
    return event._replace(seq=insert(room, event) or 0)


def remove(
    space: Space, project: str | None, session_id: str | None, before: float
) -> tuple[int, int]:
    """Archives the older events of one project, one session, or all.

    An imported event's age counts from its import. Returns their number and their contents' size.
    """
    condition = (
        "created_at < ?1 AND coalesce(imported_at, 0) < ?1 "
        "AND project = coalesce(?2, project) AND (?3 IS NULL OR session_id = ?3)"
    )
    values = (before, project, session_id)
    [(size,)] = space.query(f"SELECT total(length(content)) FROM events WHERE {condition}", values)
    return archive.remove(space, "events", condition, values), int(size)


def erase_diffs(space: Space, worktree: str, path: str) -> None:
    """The entries stay, and no longer quote the file."""
    space.erase(
        "UPDATE events SET content = json_remove(content, '$.diff', '$.description') "
        "WHERE action = ? "
        "AND worktree = ? AND json_extract(files, '$[0]') = ? "
        "AND coalesce(json_type(content, '$.diff'), json_type(content, '$.description')) NOT NULL",
        (FILE_EDIT, worktree, path),
    )


def files_named(content: Mapping[str, Any], spelling: Callable[[str], str]) -> list[str]:
    """The paths that an event's content names, each as `spelling` gives it."""
    names = []
    for value in map(content.get, _FILE_KEYS):
        names += [
            n for n in (value if isinstance(value, list) else [value]) if n and isinstance(n, str)
        ]
    return list(dict.fromkeys(map(spelling, names[: limits.PATHS_PER_CALL])))
