"""Which rows still have to reach the server. Triggers fill it in the writer's own transaction.

They exist only while the clone is joined, so nobody else pays for them.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from elbowroom.store.space import Space


class Table(NamedTuple):
    key: tuple[str, ...]
    version: str = "0"  # SQL; of two concurrent edits, the greater stays
    names: tuple[str, ...] = ()  # columns that may hold a peer's name
    private: tuple[str, ...] = ()  # columns that mean nothing on another machine
    watched: str = ""  # the columns whose update counts, if not all


# Merge rules come first: they decide what happens to the entries that arrive with them.
# Likewise a note's end comes before the note.
TABLES = {
    "merge_rules": Table(("pattern",), "updated_at"),
    "entries": Table(
        ("scope", "key"),
        names=("writer",),
        private=("used_at", "uses", "seen_by"),
        watched="version",
    ),
    "conflicts": Table(("id",), "coalesce(resolved_at, 0)", ("resolved_by",)),
    "knowledge": Table(("id",), "updated_at", ("author",)),
    "sessions": Table(("id",), "coalesce(ended_at, 0)", ("started_by",)),
    "tasks": Table(("id",), "coalesce(ended_at, 0)", ("started_by",)),
    "artifacts": Table(("id",), names=("author",)),
    "registrations": Table(("name",), "max(seen_at, coalesce(left_at, 0))"),
    "note_ends": Table(("note_id",), "-ends_at"),
    "notes": Table(("id",), names=("sender", "recipient")),
    "events": Table(("id",), names=("agent",), private=("peer_id", "worktree", "imported_at")),
}


class Pending(NamedTuple):
    table: str
    key: list[str]
    seq: int


def _key(table: str, row: str = "") -> str:
    return f"json_array({', '.join(row + column for column in TABLES[table].key)})"


def _triggers() -> dict[str, str]:
    return {
        f"sync_{name}_{change.split()[0].lower()}": f"AFTER {change} ON {name} BEGIN "
        f"INSERT INTO outbox (kind, key) VALUES ('{name}', {_key(name, 'new.')}); END"
        for name, table in TABLES.items()
        for change in ("INSERT", f"UPDATE OF {table.watched}" if table.watched else "UPDATE")
    }


def _missing_triggers(space: Space) -> dict[str, str]:
    present = {name for (name,) in space.query("SELECT name FROM sqlite_master")}
    return {name: sql for name, sql in _triggers().items() if name not in present}


def is_recording(space: Space) -> bool:
    return not _missing_triggers(space)


def start(space: Space) -> bool:
    """Starts recording changes. True if that was off, so that all rows had to be queued."""
    with space.transaction():
        missing = _missing_triggers(space)
        for name, sql in missing.items():
            space.query(f"CREATE TRIGGER {name} {sql}")
        if missing:
            queue_all(space)
    return bool(missing)


def queue_all(space: Space) -> None:
    for name in TABLES:
        space.query(f"INSERT INTO outbox (kind, key) SELECT '{name}', {_key(name)} FROM {name}")


def stop(space: Space) -> None:
    with space.transaction():
        for name in _triggers():
            space.query(f"DROP TRIGGER IF EXISTS {name}")
        space.query("DELETE FROM outbox")


def size(space: Space) -> int:
    return int(space.query("SELECT count(*) FROM (SELECT DISTINCT kind, key FROM outbox)")[0][0])


def oldest(space: Space, limit: int) -> list[Pending]:
    rows = space.query("SELECT kind, key, seq FROM outbox ORDER BY seq LIMIT ?", (limit,))
    latest = {(kind, key): seq for kind, key, seq in rows}
    return [Pending(kind, json.loads(key), seq) for (kind, key), seq in latest.items()]


def _row_condition(key: list[str]) -> str:
    return f"kind = ? AND key = json_array({', '.join('?' * len(key))})"


def holds(space: Space, table: str, key: list[str]) -> bool:
    return (
        space.one(f"SELECT 1 FROM outbox WHERE {_row_condition(key)} LIMIT 1", (table, *key))
        is not None
    )


def settle(space: Space, done: Iterable[Pending]) -> None:
    """Takes these off the queue. A change made since they were read stays queued."""
    with space.transaction():
        for table, key, seq in done:
            space.query(
                f"DELETE FROM outbox WHERE {_row_condition(key)} AND seq <= ?", (table, *key, seq)
            )
