"""A person's decision on a conflict that no strategy has resolved, and its undoing."""

import json
import time
from typing import Any, NamedTuple

from elbowroom.errors import ElbowroomError
from elbowroom.memory.keyvalue import concurrent_writes, entries
from elbowroom.memory.keyvalue.concurrent_writes import Conflict
from elbowroom.memory.keyvalue.entries import Entry
from elbowroom.memory.keyvalue.strategies import Value, same
from elbowroom.peers.notes import PERSON
from elbowroom.store.space import Space

_PERSON = entries.Writer(PERSON)


class Settled(NamedTuple):
    """All that is needed to undo the decision."""

    id: str
    has_written: bool = False
    replaced: str | None = None  # a `Value` as JSON, if the key held one before that write


def entry_of(space: Space, conflict: Conflict) -> Entry | None:
    """The key as it is now. It may have been written, deleted or outlived since the conflict."""
    return entries.last_known(space, conflict.scope, conflict.key)


def keep(space: Space, conflict_id: str, version: int) -> Settled:
    """Writes nothing to the key, so one that is gone stays gone."""
    with space.transaction():
        conflict, live = _as_seen(space, conflict_id, version)
        concurrent_writes.save(
            space, conflict.resolved_as(live.data if live else None, PERSON, time.time())
        )
    return Settled(conflict_id)


def replace(space: Space, conflict_id: str, version: int, data: Any) -> Settled:
    with space.transaction():
        _, live = _as_seen(space, conflict_id, version)
        entries.mark_seen(space, _PERSON, [live] if live else [])
        entries.resolve(space, _PERSON, conflict_id, data)
    return Settled(conflict_id, True, json.dumps(live.value) if live else None)


def undo(space: Space, settled: Settled) -> None:
    """The conflict is pending again. The old value comes back as a new write, which syncs."""
    with space.transaction():
        conflict = concurrent_writes.get(space, settled.id)
        if conflict.resolved_by != PERSON:
            raise ElbowroomError("your decision has already been undone or replaced")
        if settled.has_written:
            # Not by its version, which also grows when a later decision is undone.
            entry = entry_of(space, conflict)
            is_theirs = entry and entry.writer == PERSON and entry.removed_at is None
            if not (entry and is_theirs and same(entry.data, conflict.resolved)):
                raise ElbowroomError("the key has changed since, and undoing would lose that")
            if settled.replaced is None:
                entries.remove(space, [conflict.key], "undone")
            else:
                entries.rewrite(space, _PERSON, conflict, Value(*json.loads(settled.replaced)))
        concurrent_writes.save(space, conflict.reopened())


def _as_seen(space: Space, conflict_id: str, version: int) -> tuple[Conflict, Entry | None]:
    """The conflict and its key's live entry, if they are still as the person saw them."""
    conflict = concurrent_writes.get(space, conflict_id)
    if conflict.resolved_by:
        raise ElbowroomError(f"{conflict.resolved_by} has already resolved this conflict")
    entry = entry_of(space, conflict)
    if (entry.version if entry else 0) != version:
        raise ElbowroomError("the key has changed meanwhile; look at it again")
    return conflict, entry if entry and entry.is_live else None
