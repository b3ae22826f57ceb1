"""Puts history into a space, faster than an agent could."""

import time

from elbowroom.memory.keyvalue import entries, rules
from elbowroom.memory.timeline import events, sessions
from elbowroom.store.space import new_id


def event(room, content, agent="claude-1", action="cmd_run", tags=(), session=None, at=None):
    files = [content["file_path"]] if "file_path" in content else []
    new = events.Event(0, new_id(), agent, action, content, [*tags], files, at or time.time())
    return events.insert(room, new._replace(session_id=session))


def session(room, name, description=None, summary=None):
    now = time.time()
    new = sessions.Session(new_id(), name, description, "claude-1", now, summary and now, summary)
    sessions.insert(room, new)
    return new.id


def pending_conflict(room, key, stored, incoming, stored_with=None, **incoming_with):
    rules.add(room.space, key, "manual")
    entries.store(room.space, entries.Writer("claude-1"), key, stored, **stored_with or {})
    return entries.store(
        room.space, entries.Writer("codex-1"), key, incoming, **incoming_with
    ).conflict.id


def value_of(room, key):
    return entries.last_known(room.space, entries.MEMORY, key).data
