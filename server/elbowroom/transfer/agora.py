"""Imports agora's space.db: its sessions, events and notes."""

import time

from elbowroom.memory.timeline import events, sessions
from elbowroom.peers import notes
from elbowroom.repo.room import Room
from elbowroom.store import other_programs
from elbowroom.transfer import fields
from elbowroom.transfer.fields import Row
from elbowroom.transfer.roots import Roots
from elbowroom.transfer.tally import Tally


def run(room: Room, path: str, tally: Tally) -> None:
    with other_programs.opened(path, ("space.db", ".agora/space.db"), "file_claims") as store:
        places = {}
        for row in tally.rows(store, "sessions"):
            session = _session(row)
            places[session.id] = fields.text(row, "worktree_path", None)
            tally.took("sessions", sessions.insert(room, session))
        roots = Roots(filter(None, places.values()))
        for row in tally.rows(store, "events"):
            content = fields.content(row, "payload")
            session_id = fields.text(row, "session_id", None)
            event = events.Event(
                seq=0,
                id=fields.text(row, "id"),
                agent=session_id or "agora",
                action=fields.text(row, "type"),
                content=content,
                tags=[],
                files=events.files_named(content, roots.relative),
                created_at=fields.seconds(row, "created_at"),
                worktree=places.get(session_id),
                session_id=session_id,
                imported_at=time.time(),
            )
            tally.took("events", events.insert(room, event))
        for row in tally.rows(store, "notes"):
            tally.took("notes", _take_note(room, row))
        why = "their sessions are over; the events say who touched what"
        tally.leave("claims", why, store.count("file_claims"))


def _session(row: Row) -> sessions.Session:
    """The row as a session that has ended, since none is at work through Elbowroom."""
    session_id, started = fields.text(row, "session_id"), fields.seconds(row, "started_at")
    branch, folder = (fields.text(row, name, None) for name in ("branch", "worktree_path"))
    return sessions.Session(
        id=session_id,
        name=fields.text(row, "label", None),
        description=f"On {branch or 'no branch'} in {folder or 'an unknown folder'}",
        started_by=session_id,
        started_at=started,
        ended_at=fields.seconds(row, "last_seen_at", started),
    )


def _take_note(room: Room, row: Row) -> bool:
    note = notes.Note(
        id=fields.text(row, "id"),
        sender=fields.text(row, "from_session", fields.NOBODY),
        recipient=fields.text(row, "to_session", None),
        body=fields.text(row, "body"),
        created_at=fields.seconds(row, "created_at"),
    )
    new = notes.insert(room.space, note)
    if note.recipient and row.get("read_at"):
        notes.mark_read(room.space, notes.Reader(note.recipient), [note])
    return new
