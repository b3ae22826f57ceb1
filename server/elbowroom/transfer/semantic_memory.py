"""Imports a memory directory of semantic-memory-mcp: `memory.db` and `team-memory.json`."""

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.memory import row_validation
from elbowroom.memory.keyvalue import entries, strategies
from elbowroom.memory.keyvalue.entries import Entry
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.team import artifacts, decisions, tasks
from elbowroom.peers import notes, registrations
from elbowroom.repo.room import Room
from elbowroom.store import archive, other_programs, payloads
from elbowroom.store.space import Space
from elbowroom.text import one_line
from elbowroom.transfer import fields
from elbowroom.transfer.fields import NOBODY, Row, field
from elbowroom.transfer.tally import Tally, stable_id

_PROGRAM = "semantic-memory"


def run(room: Room, path: str, tally: Tally) -> None:
    with other_programs.opened(path, ("memory.db",), "knowledge") as store:
        for row in tally.rows(store, "knowledge"):
            _take_entry(room.space, _memory(row), "memory entries", tally)
        for row in tally.rows(store, "peers"):
            tally.took("peers", _take_peer(room.space, row))
        for row in tally.rows(store, "peer_messages"):
            tally.took("messages", _take_message(room.space, row))
        for table in ("contexts", "conversations", "tasks"):
            tally.leave(f"rows of `{table}`", "no tool reads them", store.count(table))
        file = os.path.join(os.path.dirname(store.name), "team-memory.json")
    if os.path.exists(file):
        _take_team(room, file, tally)
    else:
        tally.remarks.append(f"There is no {file}, so no team data was imported.")


def _iso_time(item: Row, name: str) -> float:
    try:
        moment = datetime.fromisoformat(field(item, name, str))
    except ValueError:
        raise ElbowroomError(f"`{name}` is not a time such as 2024-01-31T12:00:00Z") from None
    return fields.plausible(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), name)


def _name(item: Row, name: str, default: Any = ...) -> str:
    return one_line(fields.text(item, name, default), limits.NAME_CHARS)


def _entry(scope: str, key: str, data: Any, writer: str, at: float) -> Entry:
    """The row as an entry that nobody has read, so the first write over it is a conflict."""
    return Entry(scope, key, 1, writer, at, None, None, 1.0, {writer: 1}, [], [], {}, data)


def _memory(row: Row) -> Entry:
    data = None if row.get("data") == "null" else fields.decoded(row, "data", object)
    writer = _name(row, "source", NOBODY)
    entry = _entry(
        entries.MEMORY, field(row, "key", str), data, writer, fields.seconds(row, "timestamp")
    )
    clock = fields.decoded(row, "vector_clock", dict, {})
    if not all(type(count) is int for count in clock.values()):
        raise ElbowroomError("`vector_clock` holds something other than whole numbers")
    return entry._replace(
        version=field(row, "version", int, 1),
        confidence=field(row, "confidence", fields.NUMBER, 1.0),
        clock=clock or entry.clock,
        tags=[str(tag) for tag in fields.decoded(row, "tags", list, []) if tag is not None],
        metadata=fields.decoded(row, "metadata", dict, {}),
    )


def _take_entry(space: Space, entry: Entry, what: str, tally: Tally) -> None:
    row_validation.vetted(space, "entries", entry)
    old = entries.last_known(space, entry.scope, entry.key)
    if old and old.removed_at is None and strategies.same(old.data, entry.data):
        return tally.took(what, new=False)
    if old and old.updated_at >= entry.updated_at and not _is_earlier_import(old, entry):
        return tally.leave(what, "changed here since")
    if old and old.is_live:
        archive.write(space, "replaced-memory", [old.as_json()])
    if old:
        clock = strategies.joined(old.clock, entry.clock)
        entry = entry._replace(version=max(entry.version, old.version + 1), clock=clock)
    entries.put(space, entry)
    return tally.took(what)


def _is_earlier_import(old: Entry, entry: Entry) -> bool:
    """True if our entry is an earlier import of this key.

    That program's times are whole seconds, so two versions of a key can share one.
    """
    return old.updated_at == entry.updated_at and old.version < entry.version


def _take_peer(space: Space, row: Row) -> bool:
    registration = registrations.Registration(
        name=_name(row, "agent_id"),
        machine=_name(row, "machine", NOBODY),
        status=_name(row, "status"),
        endpoint=field(row, "endpoint", str, None),
        task=field(row, "current_task", str, None),
        registered_at=fields.seconds(row, "registered_at"),
        seen_at=fields.seconds(row, "last_seen"),
        left_at=None,
        capabilities=fields.decoded(row, "capabilities", list, []),
        metadata=fields.decoded(row, "metadata", dict, {}),
    )
    row_validation.vetted(space, "registrations", registration)
    known = registrations.listed(space, registration.name)
    if any(each.seen_at >= registration.seen_at for each in known):
        return False
    registrations.put(space, registration)
    return True


def _take_message(space: Space, row: Row) -> bool:
    note_id = stable_id(_PROGRAM, field(row, "message_id", str))
    body, target = field(row, "message", str), _name(row, "target_agent_id")
    sent, kind = fields.seconds(row, "created_at"), _name(row, "message_type", "standard")
    sender = _name(row, "source_agent_id", NOBODY)
    note = notes.Note(note_id, sender, target, body, sent, kind, _is_structured(body))
    added = notes.insert(space, note)
    if row.get("delivered"):
        when = fields.seconds(row, "delivered_at") if row.get("delivered_at") else sent
        notes.import_delivery(space, note_id, target, when)
    return added


def _is_structured(body: str) -> bool:
    try:
        value = json.loads(body)
        payloads.encode(value, "message")
    except (ValueError, RecursionError, ElbowroomError):
        return False
    return isinstance(value, dict | list)


def _take_team(room: Room, file: str, tally: Tally) -> None:
    tally.place = file
    saved = fields.as_row(payloads.decode(json.dumps(fields.document(file))))

    def items(section: str, kind: type) -> Iterator[tuple[str, Row]]:
        tally.place = file
        found = field(saved, section, kind, kind())
        for label, item in found.items() if kind is dict else enumerate(found, 1):
            tally.place = f"{file}, item {label} of `{section}`"
            yield str(label), fields.as_row(item)

    for name in saved:
        if saved[name] and (name == "currentTask" or name.startswith("history:")):
            tally.place = f"{file}, `{name}`"
            tally.took("tasks", _take_task(room.space, field(saved, name, dict)))
    for key, item in items("sharedContext", dict):
        entry = _entry(
            entries.CONTEXT,
            key,
            fields.storable(item.get("value"), "value"),
            NOBODY,
            _iso_time(item, "storedAt"),
        )
        _take_entry(room.space, entry, "context keys", tally)
    for _, item in items("decisions", list):
        tally.took("decisions", _take_decision(room, item))
    for _, item in items("artifacts", list):
        artifact = row_validation.vetted(room.space, "artifacts", _artifact(item))
        tally.took("artifacts", artifacts.insert(room.space, artifact))
    tally.place = ""


def _take_task(space: Space, item: Row) -> bool:
    task = tasks.Task(
        id=field(item, "id", str),
        description=field(item, "description", str),
        status="completed" if item.get("completedAt") else "active",
        started_by=NOBODY,
        started_at=_iso_time(item, "startedAt"),
        ended_at=_iso_time(item, "completedAt") if item.get("completedAt") else None,
        metadata=field(item, "metadata", dict, {}),
        result=item.get("result"),
    )
    row_validation.vetted(space, "tasks", task)
    if (old := tasks.get(space, task.id)) and (old.ended_at or not task.ended_at):
        return False
    if task.status == "active":
        if later := tasks.first_started_after(space, task.started_at):
            task = task._replace(status="replaced", ended_at=later.started_at)
        elif earlier := tasks.current(space):
            tasks.put(space, earlier._replace(status="replaced", ended_at=task.started_at))
    tasks.put(space, task)
    return True


def _take_decision(room: Room, item: Row) -> bool:
    decision, at = field(item, "decision", str), _iso_time(item, "timestamp")
    author, rationale = _name(item, "agentId", NOBODY), field(item, "rationale", str, "")
    item_id = stable_id(_PROGRAM, room.project, decision, rationale, author, at)
    if knowledge.was_saved(room.space, item_id):
        return False
    task_id = field(item, "taskId", str, None)
    saved, new = decisions.record_under(
        room,
        author,
        decision,
        rationale,
        fields.storable(item.get("alternatives"), "alternatives"),
        task_id,
    )
    if new:
        knowledge.backdate(room.space, saved, item_id, at)
    return new


def _artifact(item: Row) -> artifacts.Artifact:
    """The row as an artifact with a new id, since its own was only a millisecond."""
    name, content = field(item, "name", str), field(item, "content", object)
    return artifacts.Artifact(
        id=f"artifact-{stable_id(_PROGRAM, item.get('id'), name, content)}",
        name=name or "unnamed",
        type=field(item, "type", str, "") or "text",
        author=NOBODY,
        task_id=field(item, "taskId", str, None),
        created_at=_iso_time(item, "storedAt"),
        metadata=field(item, "metadata", dict, {}),
        content=content if isinstance(content, str) else json.dumps(content),
    )
