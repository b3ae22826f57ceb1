"""One search over all that a space remembers."""

import json
import time
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from elbowroom import limits
from elbowroom.awareness.room import Room
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.memory import terms
from elbowroom.memory.sources import SEQ_BITS, SOURCES, Source
from elbowroom.store.space import Space

_BATCH = 500
_WEIGHTS = "2.0, 1.0, 1.0, 1.0"  # key or title, body, tags, joined identifiers
_EVENT_WEIGHT = 0.7  # what somebody chose to write down comes before what merely happened


class Document(NamedTuple):
    kind: str
    seq: int
    id: str
    title: str
    body: str
    tags: list[str]
    author: str
    at: float


class Hit(NamedTuple):
    document: Document
    score: float  # the best hit's is 1
    rank: float  # SQLite's BM25: lower is better


def find(
    room: Room,
    query: str,
    kinds: Collection[str] = tuple(SOURCES),
    limit: int = 10,
    where: str = "true",
    parameters: Mapping[str, object] | None = None,
) -> list[Hit]:
    """The best first. `where` is SQL of ours over the source's table, with named parameters."""
    if len(query) > limits.QUERY_CHARS:
        raise ElbowroomError(f"a query has at most {limits.QUERY_CHARS:,} characters")
    catch_up(room.space)
    values = {"project": room.project, "now": time.time(), "limit": limit, **(parameters or {})}
    ranked = _by_keywords(room.space, query, kinds, where, values)[:limit]
    found = documents(room.space, (number for _, number in ranked))
    return [Hit(found[n], rank / ranked[0][0], rank) for rank, n in ranked if n in found]


def _by_keywords(
    space: Space, query: str, kinds: Collection[str], where: str, values: Mapping[str, object]
) -> list[tuple[float, int]]:
    for expression in terms.expressions(query):
        try:
            ranked = [
                (rank * (_EVENT_WEIGHT if kind == "event" else 1), number)
                for kind in kinds
                for rank, number in space.query(
                    _matching(SOURCES[kind], where), {**values, "expression": expression}
                )
            ]
        except SpaceError as error:
            if "fts5" not in str(error) and "expected integer" not in str(error):
                raise
        else:
            return sorted(ranked, key=lambda each: (each[0], -each[1]))
    return []


def _matching(source: Source, where: str) -> str:
    first = source.code << SEQ_BITS
    return f"""
        SELECT bm25(search_index, {_WEIGHTS}) AS score, search_index.rowid FROM search_index
        WHERE search_index MATCH :expression
        AND search_index.rowid BETWEEN {first} AND {first + (1 << SEQ_BITS) - 1}
        AND EXISTS (
            SELECT 1 FROM {source.table} WHERE seq = search_index.rowid - {first}
            AND {source.present} AND {source.visible} AND ({where})
        ) ORDER BY score, search_index.rowid DESC LIMIT :limit"""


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
            f"FROM {s.table} WHERE seq IN (SELECT value FROM json_each(:seqs)) AND {s.present}",
            {"seqs": json.dumps(wanted[s.code]), "now": time.time()},
        )
        for seq, key, title, body, tags, author, at in rows:
            document = Document(
                kind, seq, key, title, s.read_body(body), json.loads(tags), author, at
            )
            found[(s.code << SEQ_BITS) + seq] = document
    return found


def catch_up(space: Space) -> None:
    """Indexes what has changed. Hooks leave that to the next server or search, to stay quick."""
    next_batch = f"SELECT document FROM search_backlog LIMIT {_BATCH}"
    while not space.read_only and space.one(next_batch):
        with space.transaction():
            numbers = [number for (number,) in space.query(next_batch)]
            current = documents(space, numbers)
            for number in numbers:
                space.query("DELETE FROM search_index WHERE rowid = ?", (number,))
                space.query("DELETE FROM search_backlog WHERE document = ?", (number,))
                if document := current.get(number):
                    _index(space, number, document)


def _index(space: Space, number: int, document: Document) -> None:
    texts = [document.title, document.body, " ".join(document.tags)]
    texts = [text.encode(errors="replace").decode() for text in texts]
    space.query(
        "INSERT INTO search_index (rowid, key, data, tags, joined) VALUES (?, ?, ?, ?, ?)",
        (number, *map(terms.indexed, texts), terms.joined(" ".join(texts))),
    )


def rebuild(space: Space) -> int:
    """Returns the number of documents indexed."""
    with space.transaction():
        space.query("DELETE FROM search_index")
        for source in SOURCES.values():
            first = source.code << SEQ_BITS
            space.query(
                f"INSERT OR IGNORE INTO search_backlog SELECT {first} + seq FROM {source.table}"
            )
    catch_up(space)
    return size(space)


def size(space: Space) -> int:
    return int(space.query("SELECT count(*) FROM search_index_docsize")[0][0])
