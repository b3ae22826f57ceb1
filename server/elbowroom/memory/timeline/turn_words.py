"""What a turn was asked and what it said, from the timeline or else from its archives."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from elbowroom.errors import ElbowroomError
from elbowroom.memory import row_masking
from elbowroom.memory.timeline import query, turns
from elbowroom.memory.timeline.events import TURN_PROMPT, TURN_STOP, Event
from elbowroom.memory.timeline.turns import Turn
from elbowroom.repo.room import Room
from elbowroom.store import archive

_EARLIER_PROMPTS = 20  # among which a task is sought

_Row = dict[str, Any]


class TurnWords(NamedTuple):
    turn: Turn
    task: str  # an earlier prompt, if its own only told it to go on


def of(room: Room, times: Mapping[str, float]) -> dict[str, TurnWords]:
    """Takes each turn's id, with a time at which it ran. The room must be screened."""
    found = {}
    for name, events in _events(room, times)[0].items():
        so_far = turns.of(events)
        if so_far and so_far[-1].id == name:
            task = turns.task_among(so_far) if so_far[-1].prompt else None
            is_earlier = task is not None and so_far[task] is not so_far[-1]
            found[name] = TurnWords(so_far[-1], so_far[task or 0].prompt if is_earlier else "")
    return found


def archived(room: Room, times: Mapping[str, float]) -> list[_Row]:
    """The rows that `of` would take from the archives."""
    return _events(room, times)[1]


def _events(room: Room, times: Mapping[str, float]) -> tuple[dict[str, list[Event]], list[_Row]]:
    """Each turn's events, after the prompts before it where those may hold its task."""
    found: dict[str, list[Event]] = {name: [] for name in times}
    for event in query.words_of_turns(room, list(times)):
        found[event.content["turn"]].append(event)
    for events in found.values():
        if events and not turns.sets_a_task(turns.of(events)[-1].prompt):
            events[:0] = query.prompts_before(room, events[0], _EARLIER_PROMPTS)
    unsure = {
        name: times[name]
        for name, events in found.items()
        if not any(turns.sets_a_task(each.prompt) for each in turns.of(events))
    }
    rows = _archived_rows(room, unsure) if unsure else []
    old = sorted(_as_events(rows), key=lambda event: event.created_at)
    used: set[str] = set()
    for name in unsure if old else ():
        own = [each for each in old if each.content.get("turn") == name]
        if first := next(iter(found[name] or own), None):
            earlier = [e for e in old if e.peer_id == first.peer_id and e.action == TURN_PROMPT]
            earlier = [e for e in earlier if e.created_at < first.created_at and e not in own]
            asks = any(turns.sets_a_task(each.prompt) for each in turns.of(own))
            own = own if asks else [*earlier[-_EARLIER_PROMPTS:], *own]
            used.update(each.id for each in own)
            every = {each.id: each for each in (*own, *found[name])}
            found[name] = sorted(every.values(), key=lambda event: event.created_at)
    return found, [row for row in rows if row["id"] in used]


def _archived_rows(room: Room, times: Mapping[str, float]) -> list[_Row]:
    found: dict[str, _Row] = {}
    marks = [f'"action": "{action}"'.encode() for action in (TURN_PROMPT, TURN_STOP)]
    for lines in archive.holding(room.space, "events", list(times), min(times.values())):
        for line in (line for line in lines if marks[0] in line or marks[1] in line):
            try:
                row = row_masking.masked("events", json.loads(line.rstrip(b",\r")))
                found[row["id"]] = row
            except (ValueError, TypeError, KeyError, ElbowroomError):  # somebody has edited it
                continue
    return list(found.values())


def _as_events(rows: list[_Row]) -> Iterator[Event]:
    for row in rows:
        values = {name: row.get(name) for name in Event._fields}
        lists = {"content": json.loads(row["content"]), "tags": [], "files": []}
        yield Event._make((values | lists).values())
