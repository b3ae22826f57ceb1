"""Imports Wormhole's timeline.db and archives, which hold all of a user's projects."""

import glob
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from elbowroom import system
from elbowroom.errors import ElbowroomError
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.timeline import events, sessions
from elbowroom.repo.room import Room
from elbowroom.store import other_programs
from elbowroom.store.other_programs import Foreign
from elbowroom.transfer import fields
from elbowroom.transfer.fields import Row
from elbowroom.transfer.roots import Roots
from elbowroom.transfer.tally import Tally, stable_id


def run(room: Room, path: str, tally: Tally, projects: Sequence[str] = ()) -> None:
    roots = Roots(_folders_of(room, projects))
    elsewhere: set[str] = set()

    def ours(rows: Iterator[Row], what: str) -> Iterator[Row]:
        for row in rows:
            place = fields.field(row, "project_path", str)
            if place in projects or roots.holding(place):
                yield row
            else:
                elsewhere.add(place)
                tally.leave(what, f"of {place}")

    with other_programs.opened(path, ("timeline.db", ".wormhole/timeline.db"), "timeline") as store:
        event_ids = {}
        for row in ours(_timeline_rows(store, tally), "events"):
            number, event = fields.text(row, "id"), _event(row, roots)
            event_ids[number] = event.id
            tally.took("events", events.insert(room, event))
        for row in ours(tally.rows(store, "sessions"), "sessions"):
            tally.took("sessions", sessions.insert(room, _session(row)))
        for row in ours(tally.rows(store, "knowledge_objects"), "knowledge"):
            item = _knowledge(row, event_ids.get(fields.text(row, "source_event_id", None)))
            tally.took("knowledge", knowledge.adopt(room, item))
    if elsewhere:
        tally.remarks.append("To take another project's rows as well, name it with --project PATH.")
    if os.path.exists(os.path.join(os.path.dirname(store.name), "config.json")):
        tally.leave("config.json", "its keys work in Elbowroom's config.toml")


def _folders_of(room: Room, projects: Sequence[str]) -> list[str]:
    """A project's folders: all its worktrees, if it is a repository on this machine."""
    if not projects:
        return [worktree.root for worktree in room.worktrees()]
    folders = [system.canonical(os.path.join(room.folder, project)) for project in projects]
    for folder in folders.copy():
        with suppress(ElbowroomError):
            if (there := Room(folder, read_only=True)).here.root == folder:
                folders += [worktree.root for worktree in there.worktrees()]
    return [*folders, *projects]


def _timeline_rows(store: Foreign, tally: Tally) -> Iterator[Row]:
    folder = glob.escape(os.path.dirname(store.name))
    for file in sorted(glob.glob(os.path.join(folder, "archives", "archive-*.json"))):
        tally.place = file
        rows = fields.document(file)
        if not isinstance(rows, list):
            raise ElbowroomError("it is not a JSON list")
        for number, row in enumerate(rows, 1):
            tally.place = f"{file}, row {number}"
            yield fields.as_row(row)
    yield from tally.rows(store, "timeline")


def _event(row: Row, roots: Roots) -> events.Event:
    content, agent = fields.content(row, "payload"), fields.text(row, "agent_id", fields.NOBODY)
    created_at = fields.seconds(row, "timestamp")
    stored = [row.get(name) for name in ("timestamp", "agent_id", "id", "payload")]
    return events.Event(
        seq=0,
        id=stable_id("wormhole", *stored),
        agent=agent,
        action=fields.text(row, "action"),
        content=content,
        tags=_tags(row),
        files=events.files_named(content, roots.relative),
        created_at=created_at,
        worktree=roots.holding(row["project_path"]),
        session_id=fields.text(row, "session_id", None),
        imported_at=time.time(),
    )


def _tags(row: Row) -> list[str]:
    """Reads tags, which are JSON, or in old stores a list with commas."""
    stored = row.get("tags")
    if isinstance(stored, str) and not stored.startswith("["):
        tags = fields.text(row, "tags").split(",")
    else:
        tags = fields.decoded(row, "tags", list, [])
    return [tag for tag in (str(tag).strip() for tag in tags if tag is not None) if tag]


def _session(row: Row) -> sessions.Session:
    started = fields.seconds(row, "started_at")
    return sessions.Session(
        id=fields.text(row, "id"),
        name=fields.text(row, "name", None),
        description=fields.text(row, "description", None),
        started_by=fields.text(row, "started_by", fields.NOBODY),
        started_at=started,
        ended_at=fields.seconds(row, "ended_at", None)
        or (None if row.get("active", 1) else started),
        summary=fields.text(row, "summary", None),
    )


def _knowledge(row: Row, source_event: str | None) -> knowledge.Knowledge:
    kind, title = fields.text(row, "knowledge_type"), fields.text(row, "title")
    created_at = fields.seconds(row, "created_at")
    return knowledge.Knowledge(
        id=stable_id("wormhole", row["created_at"], kind, title),
        type=kind,
        title=title,
        content=fields.text(row, "content"),
        confidence=fields.field(row, "confidence", fields.NUMBER, 1.0),
        files=[],
        source_event=source_event,
        metadata=fields.decoded(row, "metadata", dict, {}),
        author="wormhole",
        task_id=None,
        created_at=created_at,
        updated_at=created_at,
    )
