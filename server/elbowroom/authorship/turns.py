"""When each agent's turns began and ended. Their words are events of the timeline."""

import time
from collections.abc import Collection
from typing import NamedTuple

from elbowroom.store.space import Space, json_list, new_id

_AT_ONCE_SECONDS = 2.0


class Turn(NamedTuple):
    id: str
    began_at: float
    ended_at: float | None


def latest(history: Space, peer_id: str, before: float = float("inf")) -> Turn | None:
    """The last one that began before this moment."""
    row = history.one(
        "SELECT id, began_at, ended_at FROM turns WHERE peer_id = ? AND began_at <= ? "
        "ORDER BY began_at DESC LIMIT 1",
        (peer_id, before),
    )
    return Turn(*row) if row else None


def of_peers(history: Space, peer_ids: Collection[str]) -> list[tuple[str, Turn]]:
    """Each with its peer's id, the oldest first."""
    rows = history.query(
        "SELECT peer_id, id, began_at, ended_at FROM turns "
        "WHERE peer_id IN (SELECT value FROM json_each(?)) ORDER BY began_at",
        (json_list(peer_ids),),
    )
    return [(peer_id, Turn(*turn)) for peer_id, *turn in rows]


def peers_by_id(history: Space) -> dict[str, str]:
    """The id of each turn's peer, by the turn's id."""
    return dict(history.query("SELECT id, peer_id FROM turns"))


def running_at(history: Space, peer_id: str, moment: float) -> Turn | None:
    """A turn that only the next prompt has ended was interrupted, and nobody knows when."""
    turn = latest(history, peer_id, moment)
    if turn is None or turn.ended_at is None:
        return turn
    following = latest(history, peer_id, turn.ended_at + _AT_ONCE_SECONDS)
    was_interrupted = following != turn or time.time() - turn.ended_at < _AT_ONCE_SECONDS
    return turn if moment < turn.ended_at and not was_interrupted else None


def current(history: Space, peer_id: str) -> Turn:
    """Begins one if none is open, as not every host reports a prompt."""
    turn = latest(history, peer_id)
    if turn is None or turn.ended_at is not None:
        turn = Turn(new_id(), time.time(), None)
        history.query("INSERT INTO turns VALUES (?, ?, ?, NULL)", (turn.id, peer_id, turn.began_at))
    return turn


def end(history: Space, peer_id: str) -> None:
    sql = "UPDATE turns SET ended_at = ? WHERE peer_id = ? AND ended_at IS NULL"
    history.query(sql, (time.time(), peer_id))


def remove_old(history: Space, before: float) -> None:
    history.query("DELETE FROM turns WHERE coalesce(ended_at, began_at) < ?", (before,))
