"""Values under keys, with version vectors: shared memory, and the team's context."""

import json
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.memory.keyvalue import concurrent_writes, rules, strategies
from elbowroom.memory.keyvalue.concurrent_writes import Conflict
from elbowroom.memory.keyvalue.strategies import Value, same
from elbowroom.memory.search import index
from elbowroom.memory.search.sources import LIVE_ENTRY
from elbowroom.repo.room import Room
from elbowroom.store import archive, payloads
from elbowroom.store.space import Row, Space, new_id
from elbowroom.text import milliseconds, shorten

MEMORY, CONTEXT = "memory", "context"

_LISTED_CHARS = 2000
_READERS_KEPT = 200


class Writer(NamedTuple):
    name: str
    peer_id: str | None = None  # the same worker may give its name on some calls only
    connection: str | None = None  # reads carry no name, so they count for all who share this

    @property
    def as_author(self) -> list[str]:
        return [each for each in (self.name, self.peer_id) if each]

    @property
    def as_reader(self) -> list[str]:
        return [each for each in self if each]


class Entry(NamedTuple):
    scope: str
    key: str
    version: int
    writer: str
    updated_at: float
    expires_at: float | None
    removed_at: float | None  # the row stays, so that no import or other machine brings it back
    confidence: float
    clock: dict[str, int]
    seen_by: list[str]  # who has read or written this version
    tags: list[str]
    metadata: dict[str, Any]
    data: Any

    @property
    def is_live(self) -> bool:
        return self.removed_at is None and (self.expires_at or math.inf) > time.time()

    @property
    def value(self) -> Value:
        written = self.data, self.writer, self.updated_at, self.clock
        return Value(*written, self.tags, self.expires_at, self.confidence)

    def as_json(self) -> dict[str, Any]:
        expiry = {"expiresAt": milliseconds(self.expires_at)} if self.expires_at else {}
        return {
            "key": self.key,
            **self.summary(whole=True),
            "metadata": self.metadata,
            "version": self.version,
            "vectorClock": self.clock,
            "lastModifiedBy": self.writer,
            **expiry,
        }

    def summary(self, whole: bool = False) -> dict[str, Any]:
        """For lists, where a long value is cut to the start of its JSON."""
        cut = None if whole else self.excerpt()
        return {
            **({"data": cut, "truncated": True} if cut else {"data": self.data}),
            "confidence": self.confidence,
            "source": self.writer,
            "tags": self.tags,
            "timestamp": milliseconds(self.updated_at),
        }

    def excerpt(self) -> str | None:
        """None where the value is short enough to be listed whole."""
        text = json.dumps(self.data, ensure_ascii=False)
        return shorten(text, _LISTED_CHARS) if len(text) > _LISTED_CHARS else None


class Stored(NamedTuple):
    entry: Entry  # what the key holds now
    conflict: Conflict | None


_COLUMNS = ", ".join(Entry._fields)
_FIRST_JSON = Entry._fields.index("clock")
_UPSERT = (
    f"INSERT INTO entries ({_COLUMNS}, used_at) VALUES (:{', :'.join(Entry._fields)}, :updated_at) "
    "ON CONFLICT (scope, key) DO UPDATE SET used_at = :updated_at, "
    + ", ".join(f"{column} = :{column}" for column in Entry._fields[2:])
)


def _entry(row: Row) -> Entry:
    return Entry._make((*row[:_FIRST_JSON], *map(json.loads, row[_FIRST_JSON:])))


def last_known(space: Space, scope: str, key: str) -> Entry | None:
    """Even one that has expired or been removed."""
    row = space.one(f"SELECT {_COLUMNS} FROM entries WHERE scope = ? AND key = ?", (scope, key))
    return _entry(row) if row else None


def put(space: Space, entry: Entry) -> None:
    """Writes the row as it is given."""
    encoded = {
        name: payloads.encode(getattr(entry, name), name) for name in Entry._fields[_FIRST_JSON:]
    }
    space.query(_UPSERT, entry._asdict() | encoded)


def store(
    space: Space,
    writer: Writer,
    key: str,
    data: Any,
    *,
    scope: str = MEMORY,
    tags: Sequence[str] = (),
    seconds: float | None = None,
    confidence: float = 1.0,
) -> Stored:
    _check(key, tags, seconds, confidence)
    data = json.loads(payloads.encode(data, "data" if scope == MEMORY else "value"))
    with space.transaction():
        old = last_known(space, scope, key)
        now = max(time.time(), old.updated_at if old else 0)  # a clock may be set back
        clock = old.clock if old else {}
        new = Entry(
            scope=scope,
            key=key,
            version=old.version + 1 if old else 1,
            writer=writer.name,
            updated_at=now,
            expires_at=time.time() + seconds if seconds else None,
            removed_at=None,
            confidence=confidence,
            clock=_advanced(clock, writer.name),
            seen_by=writer.as_author,
            tags=list(dict.fromkeys(tags)),
            metadata=old.metadata if old else {},
            data=data,
        )
        if old and old.is_live:
            if same(old.data, data):
                new = new._replace(seen_by=_with_readers(old, writer.as_author))
            elif set(old.seen_by).isdisjoint(writer.as_reader):
                return _store_concurrent(space, old, new)
        put(space, new)
    return Stored(new, None)


def _check(key: str, tags: Sequence[str], seconds: float | None, confidence: float) -> None:
    if not 0 < len(key) <= limits.KEY_CHARS:
        raise ElbowroomError(f"`key` has 1 to {limits.KEY_CHARS} characters")
    if isinstance(tags, str) or len(tags) > limits.TAGS:
        raise ElbowroomError(f"`tags` is a list of at most {limits.TAGS} strings")
    if any(len(str(tag)) > limits.NAME_CHARS for tag in tags):
        raise ElbowroomError(f"a tag has at most {limits.NAME_CHARS} characters")
    if seconds is not None and not 0 <= seconds <= limits.TTL_YEARS * 366 * 86400:
        raise ElbowroomError(f"`ttl` is from 0, for none, to {limits.TTL_YEARS} years")
    if not 0 <= confidence <= 1:
        raise ElbowroomError("`confidence` is from 0 to 1")


def _advanced(clock: Mapping[str, int], name: str) -> dict[str, int]:
    return strategies.joined(clock, {name: clock.get(name, 0) + 1})


def _with_readers(entry: Entry, readers: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*entry.seen_by, *readers]))[-_READERS_KEPT:]


def _store_concurrent(space: Space, old: Entry, new: Entry) -> Stored:
    strategy = _strategy(space, old)
    remote = new.value._replace(clock={new.writer: new.clock.get(new.writer, 1)})
    status = concurrent_writes.PENDING if strategy == "manual" else concurrent_writes.RESOLVED
    data = strategies.apply(strategy, old.value, remote)
    try:
        payloads.encode(data, "data")
    except ElbowroomError:  # each value is within the limits, but together they are not
        status, data = concurrent_writes.FAILED, old.data
    if strategy in ("keep_local", "manual") or status == concurrent_writes.FAILED:
        new = old
    else:
        if strategy in ("merge", "keep_both"):
            new = _combined(old, new, data)
        put(space, new)
    now, done = time.time(), status == concurrent_writes.RESOLVED
    conflict = Conflict(
        *(new_id(), old.scope, old.key, strategy, status, now, now if done else None, None),
        *(old.value, remote, data if done else None),
    )
    concurrent_writes.save(space, conflict)
    return Stored(new, conflict)


def _combined(old: Entry, new: Entry, data: Any) -> Entry:
    """Only those who saw this very value count as readers."""
    both = _made_of(old.value, new.value, data)
    return new._replace(
        data=data,
        tags=list(both.tags),
        expires_at=both.expires_at,
        seen_by=[who for each in (old, new) if same(each.data, data) for who in each.seen_by],
    )


def _made_of(one: Value, other: Value, data: Any) -> Value:
    """It has the tags of both, and lasts as long as either."""
    return other._replace(
        data=data,
        tags=list(dict.fromkeys([*one.tags, *other.tags])),
        expires_at=one.expires_at and other.expires_at and max(one.expires_at, other.expires_at),
        confidence=1.0,
    )


def reconcile(space: Space, mine: Entry) -> bool:
    """Another machine's version has just replaced `mine`, which the server has not seen.

    Returns whether what the key now holds is news to the server.
    """
    theirs = last_known(space, mine.scope, mine.key)
    if theirs is None or (_follows(theirs, mine) and not _follows(mine, theirs)):
        return False
    clock = strategies.joined(theirs.clock, mine.clock)
    both: dict[str, Any] = {"clock": clock, "version": max(theirs.version, mine.version) + 1}
    if _follows(mine, theirs) and not _follows(theirs, mine):
        put(space, mine)
    elif mine.removed_at or (not theirs.removed_at and same(mine.data, theirs.data)):
        return False  # a write outlives a concurrent delete
    elif not theirs.is_live:
        put(space, mine._replace(**both))
    else:
        stored = _store_concurrent(space, theirs, mine).entry
        later = theirs.updated_at > mine.updated_at and _strategy(space, mine) == "last_write_wins"
        put(space, (theirs if later else stored)._replace(**both))
    return True


def _follows(one: Entry, other: Entry) -> bool:
    return one.version >= other.version and strategies.joined(one.clock, other.clock) == one.clock


def _strategy(space: Space, entry: Entry) -> strategies.Strategy:
    return rules.first_match(space, entry.key)[1] if entry.scope == MEMORY else "last_write_wins"


def resolve(space: Space, writer: Writer, conflict_id: str, data: Any) -> Conflict:
    """Stores `data` under the conflict's key. It may overrule a strategy, but not a peer."""
    payloads.encode(data, "resolution")
    with space.transaction():
        conflict = concurrent_writes.get(space, conflict_id)
        if conflict.resolved_by:
            raise ElbowroomError(f"{conflict.resolved_by} has already resolved this conflict")
        old = last_known(space, conflict.scope, conflict.key)
        live = old if old and old.is_live else None
        if live and any(same(live.data, d) for d in (conflict.local.data, conflict.resolved)):
            mark_seen(space, writer, [live])
        elif live and set(live.seen_by).isdisjoint(writer.as_reader):
            raise ElbowroomError("the key has changed since this conflict; read it, then resolve")
        rewrite(space, writer, conflict, resolution(conflict, live, data))
        conflict = conflict.resolved_as(data, writer.name, time.time())
        concurrent_writes.save(space, conflict)
    return conflict


def resolution(conflict: Conflict, live: Entry | None, data: Any) -> Value:
    """`data` with the tags and expiry of the side that it is, or else of both."""
    stored = live.value if live else conflict.local
    sides = (stored, conflict.remote, conflict.local)
    if chosen := next((side for side in sides if same(side.data, data)), None):
        return renewed(chosen)
    return _made_of(renewed(stored), renewed(conflict.remote), data)


def renewed(value: Value) -> Value:
    """If its time ran out before it was chosen, that time starts again."""
    if not value.expires_at or value.expires_at > time.time():
        return value
    return value._replace(expires_at=time.time() + value.expires_at - value.at)


def rewrite(space: Space, writer: Writer, conflict: Conflict, value: Value) -> None:
    """Stores a value under the conflict's key, as a new write."""
    store(
        *(space, writer, conflict.key, value.data),
        scope=conflict.scope,
        tags=[tag[: limits.NAME_CHARS] for tag in value.tags[: limits.TAGS]],
        seconds=max(value.expires_at - time.time(), 1e-3) if value.expires_at else None,
        confidence=value.confidence,
    )


def retrieve(space: Space, reader: Writer, key: str, scope: str = MEMORY) -> Entry | None:
    with space.transaction():
        entry = last_known(space, scope, key)
        if entry is None or not entry.is_live:
            return None
        mark_seen(space, reader, [entry])
        space.query(
            "UPDATE entries SET uses = uses + 1, used_at = ? WHERE scope = ? AND key = ?",
            (time.time(), scope, key),
        )
    return entry


def mark_seen(space: Space, reader: Writer, shown: Iterable[Entry]) -> None:
    """An entry that has changed since it was fetched stays unseen."""
    if fresh := [entry for entry in shown if not set(reader.as_reader) <= set(entry.seen_by)]:
        with space.transaction():
            for entry in fresh:
                now = last_known(space, entry.scope, entry.key)
                if now and now.version == entry.version:
                    space.query(
                        "UPDATE entries SET seen_by = ? WHERE scope = ? AND key = ?",
                        (json.dumps(_with_readers(now, reader.as_reader)), now.scope, now.key),
                    )


def newest(
    space: Space, limit: int, offset: int = 0, *, scope: str = MEMORY, writer: str | None = None
) -> list[Entry]:
    rows = space.query(
        f"SELECT {_COLUMNS} FROM entries WHERE scope = :scope AND {LIVE_ENTRY} "
        f"{'AND writer = :writer' if writer else ''} "
        "ORDER BY updated_at DESC, seq DESC LIMIT :limit OFFSET :offset",
        {"scope": scope, "now": time.time(), "writer": writer, "limit": limit, "offset": offset},
    )
    return [_entry(row) for row in rows]


def count(space: Space, scope: str = MEMORY) -> int:
    sql = f"SELECT count(*) FROM entries WHERE scope = :scope AND {LIVE_ENTRY}"
    return int(space.query(sql, {"scope": scope, "now": time.time()})[0][0])


def find(
    room: Room, reader: Writer, query: str, tags: Sequence[str], limit: int
) -> list[dict[str, Any]]:
    """Memory that matches the words and has all the tags, best first, as tools show it."""
    hits = index.find(room, query, [MEMORY], limit, tags=tags)
    found = [(hit, e) for hit in hits if (e := last_known(room.space, MEMORY, hit.document.id))]
    mark_seen(room.space, reader, (entry for _, entry in found if not entry.excerpt()))
    return [
        {
            "key": entry.key,
            "knowledge": entry.summary(),
            "relevanceScore": round(hit.score, 3),
            "bm25Rank": hit.rank,
        }
        for hit, entry in found
    ]


def expired(space: Space) -> list[tuple[str, int]]:
    """The keys of the memory whose time is up, each with its version."""
    return _versions(space, "removed_at IS NULL AND expires_at <= :now")


def least_used(space: Space, limit: int, *, by_count: bool) -> list[tuple[str, int]]:
    """Keys of the memory with their versions: those unused for longest, or used least often."""
    order = "uses, used_at" if by_count else "used_at"
    return _versions(space, f"{LIVE_ENTRY} ORDER BY {order}, seq LIMIT {limit}")


def _versions(space: Space, condition: str) -> list[tuple[str, int]]:
    sql = f"SELECT key, version FROM entries WHERE scope = 'memory' AND {condition}"
    return [(key, version) for key, version in space.query(sql, {"now": time.time()})]


def has_version(space: Space, key: str, version: int) -> bool:
    sql = "SELECT 1 FROM entries WHERE scope = 'memory' AND key = ? AND version = ?"
    return space.one(sql, (key, version)) is not None


def remove(space: Space, keys: Sequence[str], reason: str) -> str | None:
    """Archives and empties these keys of the memory. Returns the archive, if any key was there."""
    chosen = "scope = 'memory' AND key IN (SELECT value FROM json_each(?1)) AND removed_at IS NULL"
    with space.transaction():
        rows = space.query(f"SELECT {_COLUMNS} FROM entries WHERE {chosen}", (json.dumps(keys),))
        if not rows:
            return None
        file = archive.write(space, f"{reason}-memory", [_entry(row).as_json() for row in rows])
        space.query(
            "UPDATE entries SET removed_at = ?2, updated_at = max(updated_at, ?2), "
            "version = version + 1, data = 'null', tags = '[]', metadata = '{}', seen_by = '[]', "
            f"uses = 0 WHERE {chosen}",
            (json.dumps(keys), time.time()),
        )
    return file
