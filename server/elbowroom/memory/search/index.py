"""One search over all that a space remembers."""

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from elbowroom import limits
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.memory.screening import screened
from elbowroom.memory.search import commits, cue_index, semantic, sources, terms
from elbowroom.memory.search.sources import SOURCES, Document, Selection
from elbowroom.repo.room import Room
from elbowroom.store.space import Space
from elbowroom.text import shorten

_BATCH, _BATCH_IN_A_HOOK = 500, 50
_EVENT_WEIGHT = 0.7  # what somebody chose to write down comes before what merely happened
_KEYWORD_WEIGHT = 0.5  # beside a cosine
_RERANKED = 30
_COMPARED_PER_KIND = 10_000
_HIT_CHARS = 1000
_COMPLETED_FROM = 1000  # documents, in which the rest of a half-typed word is looked for
_NEXT_BATCH = f"SELECT document FROM search_backlog LIMIT {_BATCH}"


class Hit(NamedTuple):
    document: Document
    score: float  # the best hit's is 1
    rank: float  # SQLite's BM25: lower is better, and 0 for a hit by meaning alone


def find(
    room: Room,
    query: str,
    kinds: Collection[str] = tuple(SOURCES),
    limit: int = 10,
    *,
    tags: Sequence[str] = (),
    knowledge_types: Sequence[str] = (),
    actions: Sequence[str] = (),
    while_typing: bool = False,
) -> list[Hit]:
    """The best first. `tags` narrows memory and context, and the others their own kind.

    `while_typing`, the last word also finds the words that begin with it.
    """
    if len(query) > limits.QUERY_CHARS:
        raise ElbowroomError(f"a query has at most {limits.QUERY_CHARS:,} characters")
    selection = Selection(room.project, kinds, tags, knowledge_types, actions)
    with screened(room) as safe:
        return _find(safe, query, selection, limit, while_typing)


def _find(
    room: Room, query: str, selection: Selection, limit: int, while_typing: bool
) -> list[Hit]:
    model = semantic.model() if terms.is_plain(query) else None
    most = max(limit, _RERANKED) if model else limit
    with _fully_indexed(room.space) as space:
        complete = partial(_completions, space)
        expressions = terms.expressions(query, complete, while_typing=while_typing)
        if ids := commits.ids_for(room, query):
            expressions = [" OR ".join(f'"{each}"' for each in (query.strip(), *ids))]
        ranked = _by_keywords(space, expressions, selection, most)
    ranks = {number: rank for rank, number in ranked}
    scores = {number: rank / ranked[0][0] for rank, number in ranked}
    if model and model.can_read(query):
        cosines = semantic.nearness(
            room.space,
            model,
            query,
            matched=list(ranks),
            others=_candidates_by_meaning(room.space, selection),
            most=most,
            texts=partial(_texts, room.space),
            missing=partial(sources.missing, room.space),
        )
        scores = scores if cosines is None else _blended(scores, cosines)
    best = sorted(scores, key=lambda number: -scores[number])[:limit]
    found = sources.documents(room.space, best)
    best = [number for number in best if number in found]
    shown = zip(best, commits.with_present_ids(room, [found[n] for n in best]), strict=True)
    return [Hit(each, scores[n] / scores[best[0]], ranks.get(n, 0.0)) for n, each in shown]


@contextmanager
def _fully_indexed(space: Space) -> Iterator[Space]:
    """A space that cannot be written is indexed in a copy, or its newest rows would be missed."""
    if space.read_only and space.one(_NEXT_BATCH):
        with space.scratch_copy() as copy:
            catch_up(copy)
            yield copy
    else:
        catch_up(space)
        yield space


def _completions(space: Space, typed: list[str]) -> list[str]:
    """Expressions for what the last word may become.

    FTS5 compares a prefix with stems, so `numberi*` misses "numbering". The words themselves are
    therefore taken from the indexed text, among the documents with a stem that begins alike.
    """
    if len(typed[-1]) <= terms.UNSTEMMED_LETTERS:
        return [terms.prefix_of(typed)]
    text = "' ' || key || ' ' || data || ' ' || tags || ' ' || joined"
    rows = space.query(
        f"SELECT {text} FROM search_index WHERE search_index MATCH ? AND {text} GLOB ? "
        f"ORDER BY rowid DESC LIMIT {_COMPLETED_FROM}",
        (terms.prefix_of([typed[-1][: terms.UNSTEMMED_LETTERS]]), f"*[^a-z0-9]{typed[-1]}*"),
    )
    return terms.completed(typed, (row[0] for row in rows))


def _blended(keywords: Mapping[int, float], cosines: Mapping[int, float]) -> dict[int, float]:
    """A keyword hit that is not embedded yet counts as just near enough."""
    return {
        number: max(cosines.get(number, semantic.FLOOR), 0)
        + _KEYWORD_WEIGHT * keywords.get(number, 0)
        for number in {**keywords, **cosines}
    }


def _candidates_by_meaning(space: Space, selection: Selection) -> dict[int, float]:
    """What may be found without sharing a word with the query. Events are too many and alike."""
    kinds = [kind for kind in selection.kinds if kind != "event"]
    return sources.newest(space, selection._replace(kinds=kinds), _COMPARED_PER_KIND)


def _texts(space: Space, numbers: Sequence[int]) -> dict[int, tuple[float, str]]:
    found = sources.documents(space, numbers)
    return {n: (found[n].at, f"{found[n].title}\n{found[n].body}") for n in numbers if n in found}


def _by_keywords(
    space: Space, expressions: Sequence[str], selection: Selection, limit: int
) -> list[tuple[float, int]]:
    """Ranks and numbers, the best first, for the first reading of the query that FTS5 accepts."""
    for expression in expressions:
        try:
            ranked = [
                (rank * (_EVENT_WEIGHT if kind == "event" else 1), number)
                for kind, rank, number in sources.matching(space, selection, expression, limit)
            ]
        except SpaceError as error:
            if not str(error.__cause__).startswith(("fts5", "expected integer")):
                raise
        else:
            return sorted(ranked, key=lambda each: (each[0], -each[1]))[:limit]
    return []


def catch_up(space: Space) -> None:
    """Indexes what has changed. Hooks leave most of that to the next server or search."""
    while not space.read_only and space.one(_NEXT_BATCH):
        with space.transaction():
            _renew(space, [number for (number,) in space.query(_NEXT_BATCH)])


def catch_up_within(space: Space, seconds: float, *, with_events: bool) -> None:
    """Indexes as much new knowledge as the time allows, then events. The newest come first."""
    until = time.monotonic() + seconds
    sql = (
        "SELECT document FROM search_backlog WHERE document BETWEEN ? AND ? "
        f"ORDER BY document DESC LIMIT {_BATCH_IN_A_HOOK}"
    )
    for kind in ("knowledge", "event") if with_events else ("knowledge",):
        span = sources.number_of(kind, 0), sources.number_of(kind, (1 << sources.SEQ_BITS) - 1)
        while not space.read_only and time.monotonic() < until and space.one(sql, span):
            with space.transaction():
                _renew(space, [number for (number,) in space.query(sql, span)])


def _renew(space: Space, numbers: Sequence[int]) -> None:
    listed, current = (json.dumps(numbers),), sources.documents(space, numbers)
    among = "IN (SELECT value FROM json_each(?))"
    space.query(f"DELETE FROM search_index WHERE rowid {among}", listed)
    space.query(f"DELETE FROM search_backlog WHERE document {among}", listed)
    cue_index.remove(space, numbers)
    for number in sorted(current):  # FTS5 writes out what it holds whenever a number goes down
        cue_index.add(space, number, current[number])
        _index(space, number, current[number])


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
        cue_index.clear(space)
        sources.queue_all(space)
    catch_up(space)
    return size(space)


def erase_outdated(space: Space) -> None:
    """Deleted words stay in the index until its parts are merged, and then in the free pages."""
    catch_up(space)
    space.query("INSERT INTO search_index (search_index) VALUES ('optimize')")
    space.query("VACUUM")
    space.query("PRAGMA wal_checkpoint(TRUNCATE)")


def size(space: Space) -> int:
    return int(space.query("SELECT count(*) FROM search_index_docsize")[0][0])


def search_result(hit: Hit) -> dict[str, Any]:
    found = hit.document
    return {
        "kind": found.kind,
        "id": found.id,
        "title": found.title,
        "content": shorten(found.body, _HIT_CHARS),
        "tags": found.tags,
        "author": found.author,
        "at": found.at,
        "score": round(hit.score, 4),
    }
