"""What each agent has been refused. It is kept here so that a locked space disarms no guard."""

import json
import time
from typing import Any

from elbowroom.store.space import Space


def of(history: Space, peer_id: str, subject: str, newer_than: float = 0.0) -> Any:
    sql = "SELECT details FROM refused_calls WHERE (peer_id, subject) = (?, ?) AND at > ?"
    row = history.one(sql, (peer_id, subject, newer_than))
    return json.loads(row[0]) if row else None


def put(history: Space, peer_id: str, subject: str, details: object) -> None:
    sql = "INSERT OR REPLACE INTO refused_calls VALUES (?, ?, ?, ?)"
    history.query(sql, (peer_id, subject, json.dumps(details), time.time()))


def remove_old(history: Space, before: float) -> None:
    history.query("DELETE FROM refused_calls WHERE at < ?", (before,))
