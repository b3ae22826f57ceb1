"""The uncommitted lines that each agent has seen."""

import time
from array import array
from collections.abc import Iterable

from elbowroom.authorship import lines
from elbowroom.store.space import Space

_MOST_LINES = 20_000


def _stored(history: Space, peer_id: str, worktree: str, path: str) -> list[int]:
    sql = "SELECT hashes FROM lines_read WHERE (peer_id, worktree, path) = (?, ?, ?)"
    row = history.one(sql, (peer_id, worktree, path))
    return array("I", row[0]).tolist() if row else []


def of(history: Space, peer_id: str, worktree: str, path: str) -> set[int]:
    return set(_stored(history, peer_id, worktree, path))


def add(history: Space, peer_id: str, worktree: str, path: str, seen: Iterable[bytes]) -> None:
    known = _stored(history, peer_id, worktree, path)
    if new := lines.keys_of(seen).difference(known):
        packed = array("I", [*known, *new][-_MOST_LINES:]).tobytes()
        sql = "INSERT OR REPLACE INTO lines_read VALUES (?, ?, ?, ?, ?)"
        history.query(sql, (peer_id, worktree, path, packed, time.time()))


def remove_old(history: Space, before: float) -> None:
    history.query("DELETE FROM lines_read WHERE at < ?", (before,))
