"""The stored claims. `claims.py` has the rules about them.

This is a module of its own because `claims.py` builds on `peers.py`, which has to end a peer's
claims when its turn ends or it leaves.
"""

import json
from collections.abc import Sequence

from elbowroom.store.space import Row, Space

_SELECT = (
    "SELECT peer_id, worktree, path, announced, mode, reason, since, touched_at, until, unsaved, "
    "typist FROM claims"
)


def rows(space: Space, paths: Sequence[str] | None) -> list[Row]:
    """All, or the announced ones and those on `paths`. The columns are in the order of `Claim`."""
    if paths is None:
        return space.query(_SELECT)
    return space.query(
        f"{_SELECT} WHERE announced UNION ALL "
        f"{_SELECT} WHERE NOT announced AND path IN (SELECT value FROM json_each(?))",
        (json.dumps(paths),),
    )


def count_announced(space: Space, peer_id: str) -> int:
    sql = "SELECT count(*) FROM claims WHERE peer_id = ? AND announced"
    return int(space.query(sql, (peer_id,))[0][0])


def put_reading(space: Space, peer_id: str, worktree: str, path: str, now: float) -> None:
    """Adds a reading claim, unless the peer has a claim on the path already."""
    space.execute(
        "INSERT OR IGNORE INTO claims VALUES (?, ?, ?, 0, 'reading', '', ?, ?, 0, 0, NULL)",
        (peer_id, worktree, path, now, now),
    )


def put_writing(
    space: Space, peer_id: str, worktree: str, path: str, now: float, until: float
) -> None:
    """A claim that is still being written under keeps its `since`."""
    space.execute(
        "INSERT INTO claims VALUES (?1, ?2, ?3, 0, 'writing', '', ?4, ?4, ?5, 0, NULL) "
        "ON CONFLICT DO UPDATE SET since = iif(until > ?4 OR unsaved, since, ?4), "
        "mode = 'writing', touched_at = ?4, until = ?5",
        (peer_id, worktree, path, now, until),
    )


def put_announced(
    space: Space, peer_id: str, worktree: str, pattern: str, reason: str, now: float, until: float
) -> None:
    space.execute(
        "INSERT OR REPLACE INTO claims VALUES (?, ?, ?, 1, 'writing', ?, ?, ?, ?, 0, NULL)",
        (peer_id, worktree, pattern, reason, now, now, until),
    )


def set_unsaved(space: Space, peer_id: str, path: str, unsaved: bool, typist: str | None) -> None:
    space.execute(
        "UPDATE claims SET unsaved = ?, typist = ? WHERE (peer_id, path, announced) = (?, ?, 0)",
        (unsaved, typist, peer_id, path),
    )


def set_holder(space: Space, old_peer_id: str, new_peer_id: str) -> None:
    sql = "UPDATE OR REPLACE claims SET peer_id = ? WHERE peer_id = ?"
    space.execute(sql, (new_peer_id, old_peer_id))


def announcers(space: Space, worktree: str, now: float) -> list[str]:
    """The ids of the peers, present or gone, whose announced claims here have not run out."""
    sql = "SELECT DISTINCT peer_id FROM claims WHERE announced AND worktree = ? AND until > ?"
    return [peer_id for (peer_id,) in space.query(sql, (worktree, now))]


def delete(space: Space, peer_id: str, worktree: str, path: str, announced: bool) -> None:
    space.execute(
        "DELETE FROM claims WHERE (peer_id, worktree, path, announced) = (?, ?, ?, ?)",
        (peer_id, worktree, path, announced),
    )


def delete_unannounced(space: Space, peer_id: str, path: str | None = None) -> None:
    """Deletes the peer's unannounced claims on one path, or on all."""
    space.execute(
        "DELETE FROM claims WHERE peer_id = ?1 AND NOT announced AND (?2 IS NULL OR path = ?2)",
        (peer_id, path),
    )


def delete_all_of(space: Space, peer_id: str) -> None:
    space.execute("DELETE FROM claims WHERE peer_id = ?", (peer_id,))


def delete_expired(space: Space, now: float) -> None:
    """Deletes announced claims that have run out. The others end with a turn or a document."""
    space.execute("DELETE FROM claims WHERE announced AND until < ?", (now,))
