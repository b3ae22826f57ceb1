"""Everything that a space keeps, as one JSON document with a row on each line."""

import base64
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from math import inf
from typing import IO, Any

from elbowroom.authorship import stretches
from elbowroom.checkpoints import permanent, tracing
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.memory import row_masking, row_validation, screening
from elbowroom.memory.timeline import events, turn_words
from elbowroom.repo.room import Room
from elbowroom.store import inspection
from elbowroom.store.migrations import MIGRATIONS
from elbowroom.store.space import Space
from elbowroom.text import one_line
from elbowroom.transfer import fields, teammates
from elbowroom.transfer.tally import Tally

# What holds only while processes run on this machine, or can be worked out again.
_PASSING = (
    "peers",
    "claims",
    "authorship",
    "sightings",
    "recollections",
    "facts",
    "mutes",
    "outbox",
    "unscreened",
    "quoted_files",
    "named_files",
)
_DERIVED = ("sqlite_", "search_", "sync_", "remote_")
_SQLITE = b"SQLite format 3"
_NOT_OURS = (
    "this is not an export of Elbowroom; for another program's store, "
    "use `elbowroom import PROGRAM PATH`"
)
_EMPTY = {"tags": "[]", "files": "[]", "capabilities": "[]", "metadata": "{}"}


def _tables(space: Space) -> dict[str, dict[str, str]]:
    """The lasting tables, each with its columns and their types."""
    names = [name for (name,) in space.query("SELECT name FROM sqlite_master WHERE type = 'table'")]
    return {
        name: inspection.columns_of(space, name)
        for name in names
        if name not in _PASSING and not name.startswith(_DERIVED)
    }


def export(room: Room, output: IO[str]) -> None:
    output.writelines(pieces(room))


def pieces(room: Room) -> Iterator[str]:
    heading = {
        "elbowroom": len(MIGRATIONS),
        "project": room.project,
        "by": teammates.signature(room),
    }
    with suppress(SpaceError):  # one that cannot be written gives what it has
        tracing.keep(room, inf)
    with screening.screened(room) as safe, safe.space.snapshot():
        yield json.dumps(heading)[:-1] + ', "tables": {'
        for number, (table, columns) in enumerate(_tables(safe.space).items()):
            yield f'{"," if number else ""}\n"{table}": ['
            rows = _exported(safe, table, list(columns))
            for position, row in enumerate(rows):
                line = json.dumps(row_masking.masked(table, row), default=_as_text)
                yield f"{',' if position else ''}\n{line}"
            yield "]"
    yield "}}\n"


def _exported(room: Room, table: str, columns: list[str]) -> Iterator[dict[str, Any]]:
    if table == permanent.TABLE:
        return _rescues(room)
    stored = room.space.stream(f"SELECT * FROM {table}")
    rows = (dict(zip(columns, row, strict=True)) for row in stored)
    if table == stretches.TABLE:
        paths = [path for (path,) in room.space.query("SELECT DISTINCT path FROM stretches")]
        private = screening.private_among(room, room.here.root, paths)
        return (row for row in rows if row["path"] not in private)
    return chain(_archived_words(room), rows) if table == "events" else rows


def _archived_words(room: Room) -> Iterator[dict[str, Any]]:
    """What `why` still reads of the archives."""
    for row in turn_words.archived(room, stretches.turn_times(room)):
        if not events.exists(room.space, row["id"]):
            yield row


def _rescues(room: Room) -> Iterator[dict[str, Any]]:
    """The rescued texts that never expire, without those of private files."""
    for row in permanent.exported(room.space):
        if not screening.private_among(room, row.worktree, [row.path]):
            yield row._asdict()


def _as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _document(path: str) -> fields.Row:
    if not os.path.exists(path):
        raise ElbowroomError("there is no such file; make one with `elbowroom export FILE`")
    if not os.path.isfile(path) or _is_database(path):
        raise ElbowroomError(_NOT_OURS)
    document = fields.document(path)
    if not isinstance(document, dict) or "elbowroom" not in document:
        raise ElbowroomError(_NOT_OURS)
    if fields.field(document, "elbowroom", int) > len(MIGRATIONS):
        raise ElbowroomError("this was exported by a newer Elbowroom; upgrade first")
    return document


def _is_database(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def run(room: Room, path: str, tally: Tally, maker: str | None = None) -> None:
    tally.place = path
    document = _document(path)
    teammate = teammates.maker_of(room, document, maker)
    if teammate:
        tally.remarks.append(
            f"This is somebody else's export: their `user` is `user@{teammate.machine}` here."
        )
    elif maker is None and not document.get("by"):
        tally.remarks.append("This export does not say who made it, so it was taken as your own.")
    tables, project = _tables(room.space), fields.field(document, "project", str, "")
    for table in fields.field(document, "tables", dict):
        tally.place = path
        if table not in tables:
            raise ElbowroomError(f"there is no table `{one_line(table, 40)}`")
        rows = fields.field(document["tables"], table, list, [])
        not_null = inspection.not_null(room.space, table)
        # Into an empty table rows keep their numbers, so that cursors stay good.
        renumber = room.space.one(f"SELECT 1 FROM {table} LIMIT 1") is not None
        taken = permanent.taken_ids(room.space) if table == permanent.TABLE else set()
        for number, row in enumerate(rows, 1):
            tally.place = f"{path}, row {number} of `{table}`"
            given = dict.fromkeys(tables[table]) | fields.as_row(row)
            values = _completed(
                row_validation.checked(table, tables[table], given), not_null, project
            )
            if table == stretches.TABLE:
                stretches.check(values["writers"], values["marks"])
                stretches.drop_older(room, values["id"], values["ended_at"])
            if teammate:
                values = teammate.row_here(table, values)
            if renumber:
                values.pop("seq", None)
            if values.get("project", ...) == project:
                values["project"] = room.project
            if "imported_at" in tables[table]:
                values["imported_at"] = time.time()
            if values.get("id") not in taken:
                tally.took(table.replace("_", " "), _insert(room.space, table, values))
            if number % 500 == 0 or number == len(rows):
                tally.progress(table, number, len(rows))


def _completed(row: fields.Row, not_null: Mapping[str, bool], project: str) -> fields.Row:
    """The row with a default for each null that its column cannot hold, where one is obvious."""
    defaults, values = _EMPTY | {"project": project}, dict(row)
    for name, has_default in not_null.items():
        if values[name] is not None:
            continue
        if name in defaults:
            values[name] = defaults[name]
        elif has_default:
            del values[name]
        else:
            raise ElbowroomError(f"`{name}` is missing")
    return values


def _insert(space: Space, table: str, values: Mapping[str, Any]) -> int:
    names, values = list(values), row_masking.masked(table, values)
    sql = f"INSERT INTO {table} ({', '.join(names)}) VALUES (:{', :'.join(names)})"
    return space.execute(f"{sql} ON CONFLICT DO NOTHING", values)
