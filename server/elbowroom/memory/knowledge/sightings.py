"""Where the files that knowledge names have been seen. It stays on this machine."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room

DELETED = "/"  # in place of a path: a commit has deleted it


class Sighting(NamedTuple):
    name: str  # as knowledge has it
    path: str
    at: float  # when it came there; 0 for a path that it had before
    tip: str | None = None  # the commit at which it was named
    sketch: str = ""  # of its text then


def of(room: Room, names: Collection[str]) -> dict[str, list[Sighting]]:
    """The latest first."""
    rows = room.space.query(
        "SELECT name, path, at, tip, sketch FROM named_files WHERE project = ? "
        "AND name IN (SELECT value FROM json_each(?)) ORDER BY at DESC",
        (room.project, json.dumps(list(names))),
    )
    found: dict[str, list[Sighting]] = {}
    for row in rows:
        found.setdefault(row[0], []).append(Sighting(*row))
    return found


def moved(room: Room) -> set[str]:
    """The names that have been seen at another path, or deleted."""
    sql = "SELECT name FROM named_files WHERE project = ? AND path != name"
    return {name for (name,) in room.space.query(sql, (room.project,))}


def note(room: Room, seen: Collection[Sighting]) -> None:
    if not seen or room.space.read_only:
        return
    with suppress(ElbowroomError), room.space.transaction():  # git can be asked again
        for each in seen:
            sql = "INSERT OR REPLACE INTO named_files VALUES (?, ?, ?, ?, ?, ?)"
            room.space.query(sql, (room.project, *each))


def undelete(room: Room, names: Collection[str]) -> None:
    sql = "DELETE FROM named_files WHERE project = ? AND name = ? AND path = ?"
    for name in () if room.space.read_only else names:
        with suppress(ElbowroomError):
            room.space.query(sql, (room.project, name, DELETED))
