"""Counts over the timeline's events."""

import time
from collections import Counter
from typing import Any

from elbowroom.memory.timeline.events import FILE_EDIT, TURN_ACTIONS
from elbowroom.repo.room import Room
from elbowroom.store.space import Space

Counts = list[tuple[str, int]]  # the largest first

_LISTED = f"project = ? AND action NOT IN {TURN_ACTIONS}"
_FILES_LISTED = 10
_HOUR = 3600
_QUARTER = _HOUR // 4  # every time zone's hours begin on one
_DAYS_CHARTED = 30


def event_count(space: Space) -> int:
    """Over all projects."""
    return int(space.query("SELECT count(*) FROM events")[0][0])


def projects(space: Space) -> set[str]:
    return {project for (project,) in space.query("SELECT DISTINCT project FROM events")}


def agents_and_actions(room: Room) -> tuple[Counts, Counts]:
    """Both from one pass over the events."""
    agents, actions = Counter[str](), Counter[str]()
    for agent, action, number in room.space.query(
        f"SELECT agent, action, count(*) FROM events NOT INDEXED WHERE {_LISTED} GROUP BY 1, 2",
        (room.project,),
    ):
        agents[agent] += number
        actions[action] += number
    return agents.most_common(), actions.most_common()


def edited_files(room: Room) -> Counts:
    edits = f"action = '{FILE_EDIT}' AND files != '[]'"
    return _counts(room, "json_extract(files, '$[0]')", edits, _FILES_LISTED)


def activity(room: Room) -> list[tuple[int, int]]:
    """The start of each quarter of an hour that had events lately, and how many it had."""
    since = int(time.time()) - _DAYS_CHARTED * 24 * _HOUR
    start = f"CAST(created_at / {_QUARTER} AS INTEGER) * {_QUARTER}"
    return sorted(_counts(room, start, f"created_at >= {since}"))


def events_per_session(space: Space) -> dict[str, int]:
    sql = "SELECT session_id, count(*) FROM events WHERE session_id IS NOT NULL GROUP BY 1"
    return dict(space.query(sql))


def listed_per_session(room: Room) -> dict[str, int]:
    """As many as the timeline lists."""
    return dict(_counts(room, "session_id", "session_id IS NOT NULL"))


def agents_with_turns(room: Room) -> list[str]:
    sql = f"SELECT DISTINCT agent FROM events WHERE action IN {TURN_ACTIONS} AND project = ?"
    return [agent for (agent,) in room.space.query(sql, (room.project,))]


def tag_counts(room: Room) -> Counts:
    rows = room.space.query(
        f"SELECT value, count(*) FROM events, json_each(tags) WHERE tags != '[]' AND {_LISTED} "
        "GROUP BY value ORDER BY 2 DESC, 1",
        (room.project,),
    )
    return [(tag, number) for tag, number in rows]


def _counts(room: Room, what: str, condition: str, most: int = -1) -> list[Any]:
    return room.space.query(
        f"SELECT {what}, count(*) FROM events NOT INDEXED WHERE {_LISTED} AND {condition} "
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?",
        (room.project, most),
    )
