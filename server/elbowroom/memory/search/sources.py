"""What can be searched, how each sort of row reads as a document, and the queries over them all."""

import json
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from elbowroom.peers import notes
from elbowroom.store.payloads import words_in
from elbowroom.store.space import Space

SEQ_BITS = 40
LIVE_ENTRY = "removed_at IS NULL AND (expires_at IS NULL OR expires_at > :now)"

_WEIGHTS = "2.0, 1.0, 1.0, 1.0"  # key or title, body, tags, joined identifiers


def json_words(text: str) -> str:
    return "\n".join(words_in(json.loads(text)))


class Document(NamedTuple):
    kind: str
    seq: int
    id: str
    title: str
    body: str
    tags: list[str]
    author: str
    at: float

    @property
    def number(self) -> int:
        return number_of(self.kind, self.seq)


class Selection(NamedTuple):
    """Which documents a search may find."""

    project: str
    kinds: Collection[str]
    tags: Sequence[str] = ()  # memory and context must have all of these
    knowledge_types: Sequence[str] = ()  # any, if none is given
    actions: Sequence[str] = ()  # of events, likewise

    def parameters(self) -> dict[str, object]:
        return {
            "now": time.time(),
            "project": self.project,
            "tags": json.dumps(list(self.tags)),
            "types": json.dumps(list(self.knowledge_types)),
            "actions": json.dumps(list(self.actions)),
        }


class Source(NamedTuple):
    """A document's number is its source's code above SEQ_BITS, and its row's `seq` below.

    The SQL is over the table's own columns. The migrations give each table triggers with that code.
    """

    code: int
    table: str
    id: str
    title: str
    body: str
    tags: str  # a JSON list
    author: str
    time: str
    read_body: Callable[[str], str] = str
    present: str = "true"  # may use :now
    selected: str = "true"  # may use the parameters of a Selection


def _entries(scope: str) -> Source:
    """The two key spaces share a table, and so a code: `present` tells them apart."""
    columns = ("key", "key", "data", "tags", "writer", "updated_at")
    present = f"scope = '{scope}' AND {LIVE_ENTRY}"
    has_tags = """(:tags = '[]' OR NOT EXISTS (SELECT 1 FROM json_each(:tags)
        WHERE value NOT IN (SELECT value FROM json_each(entries.tags))))"""
    return Source(4, "entries", *columns, read_body=json_words, present=present, selected=has_tags)


def _in_project_and_among(column: str, listed: str) -> str:
    among = f"{column} IN (SELECT value FROM json_each({listed}))"
    return f"project = :project AND ({listed} = '[]' OR {among})"


SOURCES = {
    "knowledge": Source(
        3,
        "knowledge",
        "id",
        "title",
        "content",
        "files",
        "author",
        "updated_at",
        present="withdrawn_at IS NULL",
        selected=_in_project_and_among("type", ":types"),
    ),
    "memory": _entries("memory"),
    "context": _entries("context"),
    "artifact": Source(
        5, "artifacts", "id", "name", "content", "json_array(type)", "author", "created_at"
    ),
    "note": Source(
        2,
        "notes",
        "id",
        "''",
        "iif(is_json, body, json_quote(body))",
        "'[]'",
        "sender",
        "created_at",
        read_body=json_words,
        present=f"{notes.HOLDS} AND NOT {notes.IS_WITHDRAWAL}",
    ),
    "event": Source(
        1,
        "events",
        "'evt_' || seq",
        "action",
        "content",
        "tags",
        "agent",
        "created_at",
        read_body=json_words,
        selected=_in_project_and_among("action", ":actions"),
    ),
}


def number_of(kind: str, seq: int) -> int:
    return (SOURCES[kind].code << SEQ_BITS) + seq


def documents(space: Space, numbers: Iterable[int]) -> dict[int, Document]:
    """Those that still exist."""
    wanted: dict[int, list[int]] = {}
    for number in numbers:
        wanted.setdefault(number >> SEQ_BITS, []).append(number % (1 << SEQ_BITS))
    found = {}
    for kind, s in SOURCES.items():
        if s.code not in wanted:
            continue
        rows = space.query(
            f"SELECT seq, {s.id}, {s.title}, {s.body}, {s.tags}, {s.author}, {s.time} "
            f"FROM {s.table} NOT INDEXED "  # else SQLite may walk an index for `present`
            f"WHERE seq IN (SELECT value FROM json_each(:seqs)) AND {s.present}",
            {"seqs": json.dumps(wanted[s.code]), "now": time.time()},
        )
        for seq, key, title, body, tags, author, at in rows:
            document = Document(
                kind, seq, key, title, s.read_body(body), json.loads(tags), author, at
            )
            found[(s.code << SEQ_BITS) + seq] = document
    return found


def missing(space: Space, numbers: Sequence[int]) -> list[int]:
    """Those that no longer exist."""
    gone = set(numbers)
    for s in SOURCES.values():
        seqs = [number % (1 << SEQ_BITS) for number in numbers if number >> SEQ_BITS == s.code]
        rows = space.query(
            f"SELECT {s.code << SEQ_BITS} + seq FROM {s.table} "
            f"WHERE seq IN (SELECT value FROM json_each(:seqs)) AND {s.present}",
            {"seqs": json.dumps(seqs), "now": time.time()},
        )
        gone.difference_update(number for (number,) in rows)
    return list(gone)


def matching(
    space: Space, selection: Selection, expression: str, limit: int
) -> list[tuple[str, float, int]]:
    """The kind, BM25 rank and number of each kind's best matches for an FTS5 expression."""
    values = selection.parameters() | {"expression": expression, "limit": limit}
    found = []
    for kind in selection.kinds:
        s = SOURCES[kind]
        first = s.code << SEQ_BITS
        sql = f"""
            SELECT bm25(search_index, {_WEIGHTS}) AS score, search_index.rowid FROM search_index
            WHERE search_index MATCH :expression
            AND search_index.rowid BETWEEN {first} AND {first + (1 << SEQ_BITS) - 1}
            AND EXISTS (
                SELECT 1 FROM {s.table} NOT INDEXED WHERE seq = search_index.rowid - {first}
                AND {s.present} AND {s.selected}
            ) ORDER BY score, search_index.rowid DESC LIMIT :limit"""
        found += [(kind, rank, number) for rank, number in space.query(sql, values)]
    return found


def containing(space: Space, selection: Selection, text: str, limit: int) -> list[Document]:
    """Each kind's newest documents that hold the text, even inside a word. Of context, the key."""
    values = selection.parameters() | {"text": text, "limit": limit}
    numbers = []
    for kind in selection.kinds:
        s = SOURCES[kind]
        searched = s.title if kind == "context" else f"{s.title} || ' ' || {s.body}"
        rows = space.query(
            f"SELECT {s.code << SEQ_BITS} + seq FROM {s.table} WHERE {s.present} AND {s.selected} "
            f"AND instr(lower({searched}), lower(:text)) ORDER BY seq DESC LIMIT :limit",
            values,
        )
        numbers += [number for (number,) in rows]
    return list(documents(space, numbers).values())


def newest(space: Space, selection: Selection, limit: int) -> dict[int, float]:
    """The numbers and times of each kind's last documents, the newest first."""
    rows = [
        row
        for s in (SOURCES[kind] for kind in selection.kinds)
        for row in space.query(
            f"SELECT {s.code << SEQ_BITS} + seq, {s.time} FROM {s.table} "
            f"WHERE {s.present} AND {s.selected} ORDER BY seq DESC LIMIT :limit",
            selection.parameters() | {"limit": limit},
        )
    ]
    return dict(sorted(rows, key=lambda row: -row[1]))


def queue_all(space: Space) -> None:
    """Queues every row for the index, as the triggers do for one that changes."""
    for s in SOURCES.values():
        first = s.code << SEQ_BITS
        space.query(f"INSERT OR IGNORE INTO search_backlog SELECT {first} + seq FROM {s.table}")
