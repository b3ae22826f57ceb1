"""Small things that are remembered about a peer between its calls. Every subject is listed here.

The subjects' names are stored, so they never change.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypedDict, TypeVar

from elbowroom.store.space import Space

Value = TypeVar("Value")

NOBODY = ""
"""Stands for the peer where a subject is about the whole space."""


@dataclass(frozen=True)
class Subject(Generic[Value]):
    """Values are kept as JSON, so a tuple comes back as a list."""

    name: str

    def get(self, space: Space, peer_id: str) -> Value | None:
        sql = "SELECT value FROM recollections WHERE subject = ? AND peer_id = ?"
        row = space.one(sql, (self.name, peer_id))
        return json.loads(row[0]) if row else None

    def put(self, space: Space, peer_id: str, value: Value) -> None:
        sql = "INSERT OR REPLACE INTO recollections VALUES (?, ?, ?)"
        space.query(sql, (self.name, peer_id, json.dumps(value)))

    def drop(self, space: Space, peer_id: str) -> None:
        sql = "DELETE FROM recollections WHERE subject = ? AND peer_id = ?"
        space.query(sql, (self.name, peer_id))

    def of_everyone(self, space: Space) -> dict[str, Value]:
        sql = "SELECT peer_id, value FROM recollections WHERE subject = ?"
        return {peer_id: json.loads(value) for peer_id, value in space.query(sql, (self.name,))}


class Review(TypedDict):
    """When an agent's work is next looked over for conflicts."""

    tips: dict[str, str]  # of the default branch's copies, by ref, when it last was
    tries: int  # 0 unless one is due
    worktrees: list[str]  # those that it is about to commit in


def forget(space: Space, peer_ids: list[str]) -> None:
    sql = "DELETE FROM recollections WHERE peer_id IN (SELECT value FROM json_each(?))"
    space.query(sql, (json.dumps(peer_ids),))


LAST_UPKEEP = Subject[float]("last upkeep")
COLOURS = Subject[dict[str, int]]("colours")  # of the latest peers, by name
HAS_REMAINS = Subject[bool]("has remains")  # of erased text, in the index or the archives
SESSION = Subject[str]("session")  # the timeline's session that the peer's events join
BOUNDARY = Subject[tuple[int, str | None]]("boundary")  # its first visible event, and that session
OTHER_ROOMS = Subject[list[str]]("other rooms")  # nested repositories that it has worked in
UNCHECKED = Subject[list[str]]("unchecked")  # files whose verdict did not come in time
REVIEW = Subject[Review]("review")
# The time of each refused call, and what stood in its way, by the call's fingerprint.
REFUSED = Subject[dict[str, tuple[float, list[Sequence[str]]]]]("refused")
# The id of its last recorded turn, and the checksum of that turn's last message once it stopped.
TURN = Subject[tuple[str, int | None]]("recorded turn")
LAST_MESSAGE = Subject[str]("last message")  # until the stop that it belongs to
# The tasks that it has given out, by call, and the subagents that have started since.
DELEGATED = Subject[tuple[dict[str, str], list[str]]]("delegated")
SUBAGENTS = Subject[Sequence[Sequence[Any]]]("subagents")  # as `agents/lineage.py` follows them
TERMINALS = Subject[dict[str, tuple[str, str]]]("terminals")  # folders around each one's command
AGENTS_HOST = Subject[str]("host of its agent")  # of a window
PROMPTED_AT = Subject[float]("prompted at")
PENDING = Subject[Sequence[Any]]("pending")  # as an `activity.Pending`
ANNOUNCED = Subject[str]("announced")  # the time of its last question that a window took
WAITS = Subject[Sequence[Sequence[Any]]]("waits")  # each as a `waits.Wait`
SUMMARY_DUE = Subject[bool]("summary due")  # True if it has forgotten one, False if it had none
EXPECTED_CALLS = Subject[list[tuple[int, str | None, float]]]("expected calls")  # hash, id, time
CONNECTION = Subject[tuple[int, str | None]]("connection")  # the process that serves its tools
# A shell command's fingerprint, and the words of each `elbowroom note` or `commit` in it.
NOTE_COMMANDS = Subject[tuple[str, list[list[str]]]]("note commands")


def names_in(connection: str) -> Subject[list[str | None]]:
    """The names under which one MCP connection knows a peer that it made. None is the default."""
    return Subject(f"names in {connection}")


def coming_edits(file: str) -> Subject[list[Any]]:
    """Those that an editor's agent is about to type, each as a `window_agents.ComingEdit`."""
    return Subject(f"coming edits {file!a}")


def last_write(file: str) -> Subject[tuple[int, float]]:
    """The checksum of what the peer last wrote, and the time."""
    return Subject(f"wrote {file!a}")
