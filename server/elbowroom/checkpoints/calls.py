"""Agents' calls between their two hooks."""

import json
from typing import NamedTuple

from elbowroom.authorship import turns
from elbowroom.authorship.credits import Author
from elbowroom.store.space import Row, Space

DISCARDS, REPLACES, CHANGES = "discards", "replaces", "changes"
BACKGROUND = "background "  # with the host's id for the task, the fingerprint of such a command
CLOCK_SLACK = 0.02  # seconds by which a file's time may lag behind the clock


class OpenCall(NamedTuple):
    id: str
    fingerprint: str
    worktree: str
    at: float
    author: Author
    cause: str  # a command, with its secrets masked; empty for an edit tool
    # Of a command, the files that it names as ones that it writes, and how.
    named: dict[str, str]
    # Of an edit tool, the contents that it may give each file, with spaces between; "" for none.
    expected: dict[str, str]
    quotes: bool = False  # an edit that names the lines which it replaces
    was_refused: bool = False  # and is now being repeated
    git_verbs: tuple[str, ...] = ()
    brings_commits: bool = False
    runs_unknown: bool = False
    restores: bool = False  # `rescue`, whose lines are their earlier authors'
    after_gap: bool = False  # the checkpoint before it was not whole
    may_be_idle: bool = False  # it may have waited for its user, or have been interrupted
    has_run: bool = False  # though it may have been idle first: its second hook has come

    def expects(self, path: str, content: str) -> bool:
        return path in self.expected and content in self.expected[path].split(" ")


_SELECT = "SELECT id, fingerprint, worktree, at, details FROM open_calls"
_IN_FOREGROUND = f"fingerprint NOT LIKE '{BACKGROUND}%'"


def _call(row: Row) -> OpenCall:
    author, *details = json.loads(row[4])
    return OpenCall._make((*row[:4], Author(*author), *details))


def begin(history: Space, call: OpenCall) -> None:
    """Opens a call, in its agent's present turn. One that is open already is updated."""
    turns.current(history, call.author.id)
    put(history, call)


def put(history: Space, call: OpenCall) -> None:
    history.query(
        "INSERT INTO open_calls VALUES (?, ?, ?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET at = excluded.at, details = excluded.details",
        (call.id, call.author.id, call.fingerprint, call.worktree, call.at, json.dumps(call[4:])),
    )


def in_worktree(history: Space, worktree: str) -> list[OpenCall]:
    sql = f"{_SELECT} WHERE worktree = ? AND {_IN_FOREGROUND}"
    return [_call(row) for row in history.query(sql, (worktree,))]


def of_peer(history: Space, peer_id: str, fingerprint: str | None = None) -> list[OpenCall]:
    sql = f"{_SELECT} WHERE peer_id = ? AND fingerprint = coalesce(?, fingerprint)"
    rows = history.query(f"{sql} AND {_IN_FOREGROUND}", (peer_id, fingerprint))
    return [_call(row) for row in rows]


def mark_unanswered(history: Space, peer_id: str) -> list[OpenCall]:
    """Marks and returns the peer's open calls, which will get no second hook."""
    # One that got no further than its dialog has not written the files that it names.
    marked = [
        each._replace(may_be_idle=True, named={} if each.may_be_idle else each.named)
        for each in of_peer(history, peer_id)
    ]
    for each in marked:
        put(history, each)
    return marked


def in_background(history: Space, peer_id: str) -> list[OpenCall]:
    """Returns the peer's commands that outlive their calls. No checkpoint counts them as open."""
    sql = f"{_SELECT} WHERE peer_id = ? AND NOT {_IN_FOREGROUND}"
    return [_call(row) for row in history.query(sql, (peer_id,))]


def end(history: Space, call: OpenCall) -> None:
    history.query("DELETE FROM open_calls WHERE (id, worktree) = (?, ?)", (call.id, call.worktree))


def remove_old(history: Space, before: float) -> None:
    history.query("DELETE FROM open_calls WHERE at < ?", (before,))
