"""The turns that `elbowroom log` shows, each with what is still uncommitted of it."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from elbowroom.agents import commit_records, handover
from elbowroom.authorship import record
from elbowroom.errors import ElbowroomError
from elbowroom.memory.timeline import query, turns
from elbowroom.memory.timeline.turns import Turn
from elbowroom.peers import at_work
from elbowroom.repo.room import Room
from elbowroom.system import globs
from elbowroom.text import iso_time

NEWEST = 20  # as many as are shown when no time is given
_DAY = 24 * 3600


class LoggedTurn(NamedTuple):
    turn: Turn
    state: str  # stopped, working, interrupted or unknown
    uncommitted: list[str] | None  # now; None where that could not be checked
    is_undone: bool

    def as_json(self) -> dict[str, Any]:
        turn = self.turn
        return {
            "id": turn.id or None,
            "agent": turn.agent,
            "parent": turn.parent,
            "machine": turn.machine,
            "worktree": None if turn.machine else turn.worktree,
            "branch": turn.branch,
            "started_at": iso_time(turn.started_at),
            "last_at": iso_time(turn.last_at),
            "state": self.state,
            "undone": self.is_undone,
            "prompt": turn.prompt,
            "message": turn.message,
            "commits": [commit._asdict() for commit in turn.commits],
            "files": turn.files,
            "uncommitted_at_stop": turn.uncommitted,
            "uncommitted": self.uncommitted,
        }


def entries(
    room: Room,
    since: float | None,
    by: str | None,
    path: str | None,
    only: Callable[[Turn], bool] | None = None,
) -> list[LoggedTurn]:
    """Oldest first. `by` takes in an agent's subagents, and `path` may be a folder or a glob."""
    handover.catch_up(room)
    now = time.time()
    for start in (now - _DAY, now - 8 * _DAY, 0.0) if since is None else (since,):
        # A turn may have begun before the time asked for.
        every = turns.of(query.of_turns(room, since=start - _DAY))
        found = [turn for turn in every if turn.last_at >= start and _matches(turn, by, path)]
        found = list(filter(only, found))
        if len(found) > NEWEST:
            break
    found = found[-NEWEST:] if since is None else found
    commit_records.update_ids(room, found)
    working, latest = at_work.ids(room.space), {turn.author: turn for turn in every}
    left = _uncommitted(room, every, found)
    history = room.space.history
    has_record = history.is_on_disk
    undone = record.undone_among(history, [turn.id for turn in found]) if has_record else ()
    states = [
        _state(turn, turn.author in working and latest[turn.author] is turn) for turn in found
    ]
    return [
        LoggedTurn(turn, state, paths, turn.id in undone)
        for turn, state, paths in zip(found, states, left, strict=True)
    ]


def _matches(turn: Turn, by: str | None, path: str | None) -> bool:
    if by and by.casefold() not in (turn.agent.casefold(), (turn.parent or "").casefold()):
        return False
    return not path or any(globs.matches(path, file) for file in turn.files)


def _state(turn: Turn, is_at_work: bool) -> str:
    if turn.has_stopped:
        return "stopped"
    if turn.machine or not turn.is_recorded:
        return "unknown"
    return "working" if is_at_work else "interrupted"


def _uncommitted(
    room: Room, every: Sequence[Turn], shown: Sequence[Turn]
) -> list[list[str] | None]:
    """A file goes with the last turn of its author's that changed it, or else with the last."""
    left: dict[int, list[str] | None] = {id(t): None if t.machine else [] for t in every}
    places = {(t.author, root) for t in shown if not t.machine for root in (t.worktree, *t.edited)}
    for author, root in sorted(places):
        own = [turn for turn in every if turn.author == author]
        try:
            paths = handover.still_uncommitted(room, root, own)
        except ElbowroomError:
            left |= {id(turn): None for turn in own}
            continue
        for path in paths:
            last = next((t for t in reversed(own) if path in t.edited.get(root, ())), own[-1])
            if (listed := left[id(last)]) is not None:
                listed.append(path)
    return [left[id(turn)] for turn in shown]
