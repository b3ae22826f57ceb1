"""Figures about the space, and about the processes that are using it."""

import os
from typing import Any

from elbowroom import system
from elbowroom.client import native
from elbowroom.errors import SpaceError
from elbowroom.memory.keyvalue import concurrent_writes, entries
from elbowroom.memory.search import index
from elbowroom.memory.team import artifacts, tasks
from elbowroom.memory.timeline.statistics import event_count
from elbowroom.peers import notes, peers
from elbowroom.store import inspection
from elbowroom.store.space import Space
from elbowroom.text import milliseconds


def _size(path: str) -> int:
    return (system.stamp(path) or (0, 0))[1]


def statistics(space: Space) -> dict[str, Any]:
    index.catch_up(space)
    return {
        "knowledge": entries.count(space),  # the name that users of `memory_stats` know
        "contexts": entries.count(space, entries.CONTEXT),
        "tasks": tasks.count(space),
        "artifacts": artifacts.count(space),
        "notes": notes.count(space),
        "events": event_count(space),
        "conflicts": concurrent_writes.statistics(space)["total"],
        "dbSize": _size(space.path) + _size(f"{space.path}-wal"),
        "fts5": {"enabled": True, "indexedEntries": index.size(space), "searchMode": "fts5"},
    }


def instance_id(pid: int | None) -> str:
    return f"instance-{pid}"


def instances(space: Space) -> list[dict[str, Any]]:
    """One for each process that holds a live peer."""
    namespace = native.pid_namespace()
    found: dict[object, dict[str, Any]] = {}
    for peer in peers.live(space):
        can_be_seen = peer.pid is not None and peer.pid_namespace == namespace
        instance: dict[str, Any] = {
            "instanceId": instance_id(peer.pid) if can_be_seen else f"instance-{peer.id}",
            "pid": peer.pid,
            "processRunning": True if can_be_seen else None,
            "startedAt": milliseconds(peer.started_at),
            "peers": [],
        }
        process = (peer.pid_namespace, peer.pid or peer.id)
        found.setdefault(process, instance)["peers"].append(peer.name)
    return list(found.values())


def check(space: Space) -> dict[str, Any]:
    """Reads the whole file."""
    try:
        damage = inspection.damage(space, limit=3)
        storage = {} if damage else statistics(space)
    except SpaceError as error:
        damage, storage = [str(error)], {}
    is_wal = inspection.is_wal(space)
    writable = os.access(space.directory, os.W_OK)
    problems = [
        *damage,
        *([] if is_wal else ["the space is not in WAL mode, so readers wait for writers"]),
        *([] if writable else [f"{space.directory} cannot be written"]),
    ]
    return {
        "status": "degraded" if problems else "healthy",
        "problems": problems,
        "storage": storage,
        "wal": {"enabled": is_wal, "size": _size(f"{space.path}-wal")},
        "directories": {"space": space.directory, "writable": writable},
    }
