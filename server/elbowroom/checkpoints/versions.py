"""Every text that a file has been seen to have while it was uncommitted."""

import glob
import json
import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom import system
from elbowroom.checkpoints import contents
from elbowroom.store.space import Space, json_list, new_id


class Version(NamedTuple):
    id: str
    worktree: str
    path: str
    content: str
    mode: int
    size: int  # on disk
    author: str | None  # the name of who made it from the one before
    at: float

    @classmethod
    def new(cls, worktree: str, path: str, content: str, mode: int, size: int) -> "Version":
        return cls(new_id(), worktree, path, content, mode, size, None, time.time())


_COLUMNS = ", ".join(Version._fields)
_LISTED = "path IN (SELECT value FROM json_each(?))"


def add(history: Space, version: Version) -> None:
    """A text that comes back keeps its id, and counts as new."""
    contents.register(history, version.content, version.size)
    history.query(
        f"INSERT INTO versions ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (worktree, path, content) DO UPDATE SET at = excluded.at, in_git = 0",
        version,
    )


def set_author(history: Space, worktree: str, path: str, content: str, author: str) -> None:
    sql = "UPDATE versions SET author = ? WHERE (worktree, path, content) = (?, ?, ?)"
    history.query(sql, (author, worktree, path, content))


def set_superseded(
    history: Space, worktree: str, path: str, content: str, at: float, in_git: bool
) -> None:
    """A version ages from when its file last held it, which was before its successor came."""
    sql = "UPDATE versions SET in_git = ?, at = ? WHERE (worktree, path, content) = (?, ?, ?)"
    history.query(sql, (in_git, at, worktree, path, content))


def listed(history: Space, worktree: str | None = None, path: str | None = None) -> list[Version]:
    """The newest first."""
    rows = history.query(
        f"SELECT {_COLUMNS} FROM versions WHERE worktree = coalesce(?1, worktree) "
        "AND path = coalesce(?2, path)",
        (worktree, path),
    )
    waiting = [
        version
        for version in spooled(history)
        if worktree in (None, version.worktree) and path in (None, version.path)
    ]
    return sorted([*(Version(*row) for row in rows), *waiting], key=lambda each: -each.at)


def paths_in(history: Space, worktree: str) -> list[str]:
    """Steps from path to path in the index. DISTINCT would read every version of each."""
    sql = """WITH RECURSIVE paths (path) AS (
        SELECT min(path) FROM versions WHERE worktree = ?1
        UNION ALL
        SELECT (SELECT min(path) FROM versions WHERE worktree = ?1 AND path > paths.path)
        FROM paths WHERE path NOT NULL
    ) SELECT path FROM paths WHERE path NOT NULL"""
    return [path for (path,) in history.query(sql, (worktree,))]


def worktrees(history: Space) -> list[str]:
    return [root for (root,) in history.query("SELECT DISTINCT worktree FROM versions")]


def contents_of(history: Space, worktree: str, paths: Collection[str]) -> list[str]:
    sql = f"SELECT content FROM versions WHERE worktree = ? AND {_LISTED}"
    return [content for (content,) in history.query(sql, (worktree, json_list(paths)))]


def in_order_of_leaving(history: Space) -> list[tuple[str, str, float, bool]]:
    """Ids, contents, times, and whether git has them.

    Those that git has come first. Then come the older ones of the files that take the most room,
    so that one big file that changes all day pushes out only its own past.
    """
    rows = history.query(
        "SELECT id, content, at, in_git FROM versions ORDER BY in_git DESC, "
        "sum(size) OVER (PARTITION BY worktree, path ORDER BY at DESC) DESC, at"
    )
    return [(key, content, at, bool(in_git)) for key, content, at, in_git in rows]


def remove(history: Space, ids: Collection[str]) -> None:
    sql = "DELETE FROM versions WHERE id IN (SELECT value FROM json_each(?))"
    history.query(sql, (json_list(ids),))


def forget(history: Space, worktree: str, paths: Collection[str]) -> int:
    sql = f"DELETE FROM versions WHERE worktree = ? AND {_LISTED}"
    return history.execute(sql, (worktree, json_list(paths)))


def spool(history: Space, versions: Sequence[Version]) -> None:
    """For when the database is locked or damaged. The next checkpoint takes them in."""
    file = f"{history.directory}/spool-{new_id()}"
    with open(file, "w", encoding="ascii", opener=system.open_private) as output:
        json.dump(versions, output)
    system.replace(file, f"{file}.json")


def spooled(history: Space) -> list[Version]:
    return [version for each in _spool_files(history).values() for version in each]


def take_in_spool(history: Space) -> list[str]:
    """Returns the files to delete once the transaction is committed."""
    files = _spool_files(history)
    for version in (version for each in files.values() for version in each):
        if contents.find(history, version.content):
            add(history, version)
    return list(files)


def take_in_spool_now(history: Space) -> None:
    with history.transaction():
        files = take_in_spool(history)
    remove_spooled(files)


def remove_spooled(files: Sequence[str]) -> None:
    for file in files:
        with suppress(OSError):
            os.unlink(file)


def _spool_files(history: Space) -> dict[str, list[Version]]:
    found = {}
    for name in glob.glob("spool-*.json", root_dir=history.directory):
        file = os.path.join(history.directory, name)
        try:
            found[file] = [Version(*row) for row in json.loads(system.read_bytes(file) or b"")]
        except (ValueError, TypeError):  # emptied by a power cut
            found[file] = []
    return found
