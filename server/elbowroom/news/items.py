"""The table of news. It is in the checkpoints' database, so a locked space holds back no loss."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from elbowroom.store.space import Space, json_list


class Item(NamedTuple):
    """Something to tell one peer. It is news again when its version changes."""

    key: str  # its first word is the topic
    version: str = ""
    text: str = ""


_LISTED = "(SELECT value FROM json_each(?))"


def post(history: Space, peer_id: str, item: Item) -> None:
    """Leaves the item for the peer's next hook or look, unless one with its key is waiting."""
    history.query("INSERT OR IGNORE INTO news VALUES (?, ?, ?, ?, 0)", (peer_id, *item))


def waiting(history: Space, peer_id: str, topic: str) -> list[Item]:
    """Returns the posted items of this topic, the oldest first."""
    rows = history.query(
        "SELECT key, version, text FROM news WHERE peer_id = ? AND key GLOB ? AND NOT is_told "
        "ORDER BY rowid",
        (peer_id, f"{topic} *"),
    )
    return [Item(*row) for row in rows]


def told_version(history: Space, peer_id: str, key: str) -> str | None:
    sql = "SELECT version FROM news WHERE peer_id = ? AND key = ? AND is_told"
    row = history.one(sql, (peer_id, key))
    return str(row[0]) if row else None


def told_keys(history: Space, peer_id: str, topic: str) -> list[str]:
    sql = "SELECT key FROM news WHERE peer_id = ? AND key GLOB ? AND is_told"
    return [key for (key,) in history.query(sql, (peer_id, f"{topic} *"))]


def mark_told(history: Space, peer_id: str, told: Iterable[Item]) -> None:
    """Keeps each item's key and version, but not its text."""
    sql = "INSERT OR REPLACE INTO news VALUES (?, ?, ?, '', 1)"
    with history.transaction():
        for item in told:
            history.query(sql, (peer_id, item.key, item.version))


def remove(history: Space, peer_id: str, keys: Collection[str]) -> None:
    sql = f"DELETE FROM news WHERE peer_id = ? AND key IN {_LISTED}"
    history.query(sql, (peer_id, json_list(keys)))


def forget_peers(history: Space, peer_ids: Collection[str]) -> None:
    if peer_ids and history.is_on_disk:
        history.query(f"DELETE FROM news WHERE peer_id IN {_LISTED}", (json_list(peer_ids),))
