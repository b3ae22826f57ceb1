"""Reads events from the timeline, and tells which edits no longer hold."""

import json
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from typing import NamedTuple

from elbowroom.edits import staleness
from elbowroom.errors import ElbowroomError
from elbowroom.memory.screening import screened
from elbowroom.memory.timeline.events import (
    COLUMNS,
    DECISION,
    FILE_EDIT,
    TURN_ACTIONS,
    TURN_PROMPT,
    Event,
)
from elbowroom.memory.timeline.words import Words
from elbowroom.repo.files import saved_text
from elbowroom.repo.room import Room
from elbowroom.store.space import Row
from elbowroom.text import one_line, quoted

ELSEWHERE = "@"
"""Starts the `worktree` of another machine's event, whose files we cannot look at."""

_FIRST_PAGE, _LARGEST_PAGE = 16, 512
_MOST_JUDGED = 2000

# A handover looks no further back, so that a session starts as fast in an old space.
_LATELY = "seq > (SELECT max(seq) FROM events) - 50000"
_OF_TURNS = f"+action IN {(*TURN_ACTIONS, FILE_EDIT)}"

# Where SQLite first looks for a text filter's words. A tag is there with its `#` too.
_TEXT = "agent || ' ' || action || tags || replace(tags, '\"', ' #') || files || content"
# SQLite knows the cases of ASCII letters only. Other letters may be stored as escapes.
_BEYOND_ASCII = f"(length(CAST({_TEXT} AS BLOB)) > length({_TEXT}) OR instr({_TEXT}, '\\u'))"

# Enough for an event to show the word in a numbered parameter. `Words` has the whole rule.
_SHOWS = """(instr(lower(agent || ' ' || action), ?{0}) OR EXISTS (
    SELECT 1 FROM json_tree(content) WHERE type = 'text' AND instr(lower(atom), ?{0})))"""
_WORDS_IN_SQL = 8
_NUMBERED = "seq IN (SELECT value FROM json_each(?))"

_TODO_LISTS = 20
_CLOSED = ("done", "completed", "cancelled")


class Filter(NamedTuple):
    """Any value of a list may match."""

    actions: Sequence[str] = ()
    tags: Sequence[str] = ()
    files: Sequence[str] = ()  # substrings, either way round
    sessions: Sequence[str] = ()
    author: str | None = None  # an agent's name, or the id of a peer or a session
    since: float | None = None
    first_seq: int | None = None
    text: str = ""  # each of its words must occur somewhere in the event
    edited: str | None = None  # only edits of exactly this file
    with_turns: bool = False  # prompts, commits and stops too, where no action is named


class Page(NamedTuple):
    events: list[Event]  # oldest first
    cursor: int | None
    more: bool


def newest_first(
    room: Room, wanted: Filter, before: tuple[float, int] | None = None, expected: int = _FIRST_PAGE
) -> Iterator[Event]:
    """By time, so that an import of old events does not pass for news.

    `before` is an event's time and number. `expected` is how many events to fetch at first.
    """
    size, place = expected, before or (float("inf"), 0)
    order = "(created_at, seq) < (?, ?) ORDER BY created_at DESC, seq DESC LIMIT ?"
    with screened(room) as safe:
        while True:
            page = _read(safe, wanted, order, (*place, size))
            yield from _having_words(page, wanted)
            if len(page) < size:
                return
            size, place = min(size * 4, _LARGEST_PAGE), (page[-1].created_at, page[-1].seq)


def after(room: Room, wanted: Filter, seq: int) -> Iterator[Event]:
    """In the order of arrival. Numbers are given out under the write lock, so none is skipped."""
    size = _FIRST_PAGE
    with screened(room) as safe:
        while True:
            page = _read(safe, wanted, "seq > ? ORDER BY seq LIMIT ?", (seq, size))
            yield from _having_words(page, wanted)
            if len(page) < size:
                return
            size, seq = min(size * 4, _LARGEST_PAGE), page[-1].seq


def places(room: Room, wanted: Filter) -> list[tuple[float, int]]:
    """The time and number of each event that matches, oldest first."""
    words = Words(wanted.text).spelled
    # Reading an event takes far longer than letting SQLite see that it surely has the words.
    shown = words if len(words) <= _WORDS_IN_SQL else []
    is_sure = " AND ".join(_SHOWS.format(n + 1) for n in range(len(shown))) or str(not words)
    with screened(room) if words else nullcontext(room) as safe:
        condition, values = _condition(safe, wanted)
        sql = f"SELECT created_at, seq, {is_sure} FROM events NOT INDEXED WHERE {condition}"
        rows = safe.space.query(sql, (*shown, *values))
        found = [(at, seq) for at, seq, has_words in rows if has_words]
        unsure = [seq for _, seq, has_words in rows if not has_words]
        for start in range(0, len(unsure), _LARGEST_PAGE):
            some = json.dumps(unsure[start : start + _LARGEST_PAGE])
            page = _read(safe, Filter(with_turns=True), _NUMBERED, (some,))
            found += [(each.created_at, each.seq) for each in _having_words(page, wanted)]
    return sorted(found)


def numbered(room: Room, seqs: Sequence[int]) -> list[Event]:
    return _read(room, Filter(), _NUMBERED, (json.dumps(seqs),))


def recent(room: Room, wanted: Filter, limit: int, cursor: int | None) -> Page:
    """The newest events that still hold, or the next ones after a cursor."""
    judge = Judge(room)
    source = newest_first(room, wanted) if cursor is None else after(room, wanted, cursor)
    found: list[Event] = []
    seen, more = [cursor or 0], False
    for event in islice(source, limit + _MOST_JUDGED + 1):
        if more := len(found) == limit or len(seen) > limit + _MOST_JUDGED:
            break
        seen.append(event.seq)
        if not judge.is_stale(event):
            found.append(event)
    if cursor is None:
        return Page(found[::-1], max(seen) or None, False)
    return Page(found, max(seen), more)


class Judge:
    """Finds stale edits. It lives for one query, as a stash must not erase history for good."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._texts: dict[tuple[str | None, str], bytes | None] = {}

    def is_stale(self, event: Event) -> bool:
        diff = event.content.get("diff")
        if event.action != FILE_EDIT or not event.files or not diff or not isinstance(diff, str):
            return False
        if (event.worktree or "").startswith(ELSEWHERE):
            return False
        place = (event.worktree, event.files[0])
        try:
            if place not in self._texts:
                home = self._room.worktree_at(event.worktree or "") or self._room.here
                self._texts[place] = saved_text(*self._room.locate(place[1], home.root))
        except ElbowroomError:  # outside the repository, or too big: we cannot tell
            return False
        return staleness.is_stale(diff, place[1], self._texts[place])


def newest(room: Room) -> int:
    """A number that grows with each event."""
    return int(room.space.query("SELECT max(seq) FROM events")[0][0] or 0)


def id_of(room: Room, seq: int) -> str | None:
    row = room.space.one("SELECT id FROM events WHERE seq = ?", (seq,))
    return row[0] if row else None


def open_todos(room: Room) -> list[str]:
    """Each agent's latest list, less what anybody has since closed."""
    rows = room.space.query(
        "SELECT agent, content FROM events WHERE action = 'todos' AND project = ? "
        "ORDER BY seq DESC LIMIT ?",
        (room.project, _TODO_LISTS),
    )
    lines, agents, settled = [], set(), set()
    for agent, content in rows:
        items = json.loads(content).get("items")
        for item in items if isinstance(items, list) else ():
            fields = item if isinstance(item, dict) else {"task": item}
            task = str(fields.get("task") or fields.get("content") or "")
            is_open = str(fields.get("status")).lower() not in _CLOSED
            if task and is_open and task not in settled and agent not in agents:
                lines.append(f"{quoted(task, 120)} ({agent})")
            settled.add(task)
        agents.add(agent)
    return lines


def decisions(room: Room, limit: int) -> list[str]:
    """Those that were logged, the newest first."""
    lines = []
    for event in _read(room, Filter(), "action = ? ORDER BY seq DESC LIMIT ?", (DECISION, limit)):
        if text := decided(event):
            lines.append(f"{quoted(text)} ({one_line(event.agent)})")
    return list(dict.fromkeys(lines))


def decided(event: Event) -> str:
    given = [event.content.get(key) for key in ("decision", "rationale")]
    words = [each for each in given if each] or event.content.values()
    return ": ".join(each for each in words if isinstance(each, str))


def recalled(room: Room, seqs: Sequence[int]) -> list[Event]:
    """As `numbered`, but also those of turns, and the newest first."""
    rows = room.space.query(
        f"SELECT {COLUMNS} FROM events WHERE seq IN (SELECT value FROM json_each(?)) "
        "AND project = ? ORDER BY seq DESC",
        (json.dumps(seqs), room.project),
    )
    return list(map(_event, rows))


def authors_at(room: Room, worktree: str, branch: str | None, limit: int) -> list[str]:
    """Who last worked in that worktree or on that branch: peers' ids, or else their names."""
    rows = room.space.query(
        f"SELECT coalesce(peer_id, agent) FROM events WHERE {_LATELY} AND {_OF_TURNS} AND CASE "
        "WHEN worktree = ? OR action != ? AND json_extract(content, '$.branch') = ? "
        "THEN project = ? END GROUP BY 1 ORDER BY max(seq) DESC LIMIT ?",
        (worktree, FILE_EDIT, branch, room.project, limit),
    )
    return [author for (author,) in rows]


def of_turns(room: Room, *, since: float = 0.0, authors: Sequence[str] = ()) -> list[Event]:
    """The events that turns are made of, oldest first. Edits come without their content."""
    columns = COLUMNS.replace("content", f"iif(action = '{FILE_EDIT}', '{{}}', content)")
    by_them = f"{_LATELY} AND coalesce(peer_id, agent) IN (SELECT value FROM json_each(?))"
    rows = room.space.query(
        f"SELECT {columns} FROM events WHERE {by_them if authors else 'created_at >= ?'} "
        f"AND {_OF_TURNS} AND project = ? ORDER BY +created_at, seq",
        (json.dumps(authors) if authors else since, room.project),
    )
    return list(map(_event, rows))


def authors_of_turn(room: Room, start: str) -> list[str]:
    """The ids of the peers with a turn whose id starts so."""
    rows = room.space.query(
        f"SELECT DISTINCT peer_id FROM events WHERE {_LATELY} AND action IN {TURN_ACTIONS} "
        "AND instr(json_extract(content, '$.turn'), ?) = 1 AND project = ?",
        (start, room.project),
    )
    return [peer_id for (peer_id,) in rows]


def words_of_turns(room: Room, turn_ids: Sequence[str]) -> list[Event]:
    """Their prompts and stops, oldest first. The conditions are spelled as in the index."""
    rows = room.space.query(
        f"SELECT {COLUMNS} FROM events INDEXED BY events_by_turn "
        "WHERE action IN ('turn_prompt', 'turn_stop') "
        "AND iif(json_valid(content), json_extract(content, '$.turn'), NULL) "
        "IN (SELECT value FROM json_each(?)) ORDER BY +created_at, seq",
        (json.dumps(turn_ids),),
    )
    return list(map(_event, rows))


def prompts_before(room: Room, event: Event, most: int) -> list[Event]:
    """The last that its author had before this event, oldest first."""
    rows = room.space.query(
        f"SELECT {COLUMNS} FROM events WHERE action = ? AND seq BETWEEN ?2 - 20000 AND ?2 - 1 "
        "AND agent = ? AND peer_id IS ? ORDER BY seq DESC LIMIT ?",
        (TURN_PROMPT, event.seq, event.agent, event.peer_id, most),
    )
    return list(map(_event, reversed(rows)))


def _event(row: Row) -> Event:
    return Event(*row[:4], *map(json.loads, row[4:7]), *row[7:])


def _having_words(events: list[Event], wanted: Filter) -> list[Event]:
    """Finishes the text filter. `_read` lets the names of fields match, and all beyond ASCII."""
    return list(filter(Words(wanted.text).are_in, events)) if wanted.text else events


def _read(room: Room, wanted: Filter, more: str, values: Sequence[object]) -> list[Event]:
    condition, parameters = _condition(room, wanted)
    sql = f"SELECT {COLUMNS} FROM events WHERE {condition} AND {more}"
    return list(map(_event, room.space.query(sql, (*parameters, *values))))


def _condition(room: Room, wanted: Filter) -> tuple[str, list[object]]:
    tests = [(test, value) for test, value in _tests(wanted) if value]
    parameters = [json.dumps(v) if isinstance(v, list | tuple) else v for _, v in tests]
    return " AND ".join(["project = ?", *(test for test, _ in tests)]), [room.project, *parameters]


def _tests(wanted: Filter) -> list[tuple[str, object]]:
    """The SQL for each field of the filter, with its one parameter."""
    listed = "(SELECT value FROM json_each(?))"
    has_tag = f"tags != '[]' AND EXISTS (SELECT 1 FROM json_each(tags) WHERE value IN {listed})"
    has_file = (
        "files != '[]' AND EXISTS (SELECT 1 FROM json_each(files) AS f, json_each(?) AS w "
        "WHERE instr(f.value, w.value) OR instr(w.value, f.value))"
    )
    lacks_a_word = f"EXISTS (SELECT 1 FROM json_each(?) WHERE NOT instr(lower({_TEXT}), value))"
    return [
        (f"action IN {listed}", wanted.actions),
        (f"action NOT IN {listed}", () if wanted.actions or wanted.with_turns else TURN_ACTIONS),
        (has_tag, wanted.tags),
        (has_file, wanted.files),
        (f"session_id IN {listed}", wanted.sessions),
        ("? IN (agent, peer_id, session_id)", wanted.author),
        ("created_at >= ?", wanted.since),
        ("+seq >= ?", wanted.first_seq),
        (f"action = '{FILE_EDIT}' AND json_extract(files, '$[0]') = ?", wanted.edited),
        (f"(NOT {lacks_a_word} OR {_BEYOND_ASCII})", Words(wanted.text).in_json),
    ]
