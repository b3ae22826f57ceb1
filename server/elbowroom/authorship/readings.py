"""Which of others' lines each peer has seen."""

import time
from array import array
from collections.abc import Iterable
from typing import NamedTuple

from elbowroom.authorship import lines
from elbowroom.store.space import Space

_MOST_LINES = 20_000


class Reading(NamedTuple):
    keys: dict[int, None]  # of the lines, the oldest first
    whole_at: float  # when it last saw all of the file, and so what had been deleted; 0 for never


def of(history: Space, peer_id: str, worktree: str, path: str) -> Reading:
    sql = "SELECT hashes, whole_at FROM lines_read WHERE (peer_id, worktree, path) = (?, ?, ?)"
    hashes, whole_at = history.one(sql, (peer_id, worktree, path)) or (b"", 0.0)
    return Reading(dict.fromkeys(array("I", hashes)), whole_at)


def add(
    history: Space, peer_id: str, worktree: str, path: str, seen: Iterable[bytes], *, is_whole: bool
) -> None:
    known, now = of(history, peer_id, worktree, path), time.time()
    keys = [*(known.keys | dict.fromkeys(map(lines.key, seen)))][-_MOST_LINES:]
    history.query(
        "INSERT OR REPLACE INTO lines_read VALUES (?, ?, ?, ?, ?, ?)",
        (
            peer_id,
            worktree,
            path,
            array("I", keys).tobytes(),
            now,
            now if is_whole else known.whole_at,
        ),
    )


def remove_old(history: Space, before: float) -> None:
    history.query("DELETE FROM lines_read WHERE at < ?", (before,))
