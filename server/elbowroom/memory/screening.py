"""Takes secrets out of stored records. Whoever shows or sends events comes here first.

Each record is masked as it is stored. But an earlier release masked less, and a file can become
ignored at any time after its diff was logged.
"""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from glob import glob
from typing import Any

from elbowroom import system
from elbowroom.errors import GitError, SpaceError
from elbowroom.memory import row_masking, screening_lists
from elbowroom.memory.ignored_files import IgnoredFiles
from elbowroom.peers import state
from elbowroom.repo.room import Room
from elbowroom.store import archive, inspection
from elbowroom.store.space import Space
from elbowroom.text import redaction
from elbowroom.text.redaction import events


@contextmanager
def screened(room: Room) -> Iterator[Room]:
    """The room, once it is screened. Where that cannot be done for good, it is done in a copy."""
    with ExitStack() as stack:
        try:
            screen(room)
        except (SpaceError, GitError):
            room = copy(room)
            room.space = stack.enter_context(room.space.scratch_copy())
            screen(room, if_unsure=True)
        yield room


def screen(room: Room, *, if_unsure: bool = False) -> None:
    """`if_unsure` takes a file for ignored where git cannot tell."""
    space = room.space
    while batch := screening_lists.waiting(space):
        # Masking takes its time, and hooks must not wait for the lock meanwhile.
        rows = [(table, number, _row(space, table, number)) for table, number in batch]
        masked = [row_masking.masked(table, row) for table, _, row in rows]
        with _changing(space):
            for (table, number, row), new in zip(rows, masked, strict=True):
                _update(space, table, number, row, new)
                if new and table == "events":
                    _note_quoted_files(space, new)
                screening_lists.strike(space, table, number)
    for (project, root), paths in screening_lists.quoted(space).items():
        try:
            private = private_among(room, root, paths, project)
        except GitError:
            if not if_unsure:
                raise
            private = set(paths)
        for path in private:
            _erase(space, project, root, path)


def private_among(room: Room, root: str, paths: list[str], project: str = "") -> set[str]:
    """The secret-named and ignored ones. In a shared space, `root` may be another repository's."""
    named = set(filter(redaction.is_secret_named, paths))
    own = room.repository.common_dir if room.repository else room.here.root
    if project not in ("", own):
        if not os.path.isdir(root):
            return named
        room = Room(root, read_only=True)
    return named | IgnoredFiles(room, root).among(paths)


@contextmanager
def _changing(space: Space) -> Iterator[None]:
    if space.read_only:
        raise SpaceError(f"{space.path} cannot be written")
    space.query("PRAGMA secure_delete = ON")
    with space.transaction():
        yield


def _row(space: Space, table: str, number: int) -> dict[str, Any]:
    """Empty if it has been removed."""
    values = space.one(f"SELECT * FROM {table} WHERE rowid = ?", (number,))
    return dict(zip(inspection.columns_of(space, table), values, strict=True)) if values else {}


def _update(
    space: Space, table: str, number: int, old: dict[str, Any], new: dict[str, Any]
) -> None:
    """A value that somebody has replaced since it was read stays."""
    for column in (name for name in old if new[name] != old[name]):
        sql = f"UPDATE {table} SET {column} = ? WHERE rowid = ? AND {column} = ?"
        space.query(sql, (new[column], number, old[column]))
        state.HAS_REMAINS.put(space, state.NOBODY, True)


def _note_quoted_files(space: Space, event: dict[str, Any]) -> None:
    paths = events.quoted_files(json.loads(event["content"]), json.loads(event["files"]))
    screening_lists.note_quoted(
        space, event["project"], event["worktree"] or "", paths, event["seq"]
    )


def _erase(space: Space, project: str, root: str, path: str) -> None:
    with _changing(space):
        for seq in screening_lists.take_quoting(space, project, root, path):
            if row := _row(space, "events", seq):
                _update(space, "events", seq, row, row | {"content": _without(row, {path})})


def _without(row: dict[str, Any], private: set[str]) -> str:
    content = json.loads(row["content"])
    kept = events.without(content, json.loads(row["files"]), private.__contains__)
    return str(row["content"]) if kept == content else json.dumps(kept, ensure_ascii=False)


def screen_archives(room: Room) -> None:
    """They are only files for a person to read, so this waits for the upkeep."""
    for name in glob("*.json", root_dir=archive.folder(room.space)):
        file = os.path.join(archive.folder(room.space), name)
        try:
            rows = json.loads(system.read_bytes(file) or b"")
            kept = [_archived(room, name.rsplit("-", 3)[0], row) for row in rows]
        except (ValueError, TypeError, KeyError):  # somebody has edited it
            continue
        if kept != rows:
            archive.save(file, kept)


def _archived(room: Room, subject: str, row: dict[str, Any]) -> dict[str, Any]:
    row = row_masking.masked(subject.rpartition("-")[2], row)
    if subject != "events":
        return row
    paths = events.quoted_files(json.loads(row["content"]), json.loads(row["files"]))
    private = private_among(room, row["worktree"] or "", list(paths), row["project"])
    return row | {"content": _without(row, private)}
