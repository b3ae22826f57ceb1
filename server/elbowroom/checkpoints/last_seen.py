"""Each file as the last checkpoint found it."""

import json
from collections.abc import Collection
from typing import NamedTuple

from elbowroom.authorship.credits import Credit
from elbowroom.checkpoints import rebuilt
from elbowroom.store.space import Row, Space, json_list

_LISTED = "path IN (SELECT value FROM json_each(?))"


class Seen(NamedTuple):
    path: str
    stamp: str | None  # None while it is too fresh to show a further change
    content: str | None  # None if there is no file
    unkept: str | None  # why no copy is kept
    mode: int
    tip: str | None
    base: str | None  # its content at that tip
    is_dirty: bool
    at: float
    credits: list[Credit]  # of its uncommitted work
    staged_by: Credit | None = None
    is_opaque: bool = False  # it has no lines that we can compare
    is_ignored: bool = False

    @property
    def is_output(self) -> bool:
        """Whether it is ignored, and nothing but agents' commands has written it."""
        return self.is_ignored and all(map(self.is_made_by_a_tool, self.credits))

    def is_made_by_a_tool(self, credit: Credit) -> bool:
        """Whether this part of the file is no work, as its command could make it again."""
        if not credit.during or rebuilt.is_irreplaceable(self.path):
            return False
        return self.is_ignored or rebuilt.looks_so(self.path)


_COLUMNS = ", ".join(Seen._fields)


def _seen(row: Row) -> Seen:
    credits = [Credit.of_json(each) for each in json.loads(row[9])]
    staged_by = row[10] and Credit.of_json(json.loads(row[10]))
    return Seen._make((*row[:9], credits, staged_by, bool(row[11]), bool(row[12])))


def dirty(history: Space, worktree: str) -> dict[str, Seen]:
    sql = f"SELECT {_COLUMNS} FROM last_seen WHERE worktree = ? AND is_dirty"
    return {row[0]: _seen(row) for row in history.query(sql, (worktree,))}


def ignored_paths(history: Space, worktree: str) -> set[str]:
    sql = "SELECT path FROM last_seen WHERE worktree = ? AND is_dirty AND is_ignored"
    return {path for (path,) in history.query(sql, (worktree,))}


def unkept_as(history: Space, worktree: str, reason: str) -> list[str]:
    sql = "SELECT path FROM last_seen WHERE worktree = ? AND is_dirty AND unkept = ?"
    return [path for (path,) in history.query(sql, (worktree, reason))]


def of(history: Space, worktree: str, paths: Collection[str]) -> dict[str, Seen]:
    sql = f"SELECT {_COLUMNS} FROM last_seen WHERE worktree = ? AND {_LISTED}"
    rows = history.query(sql, (worktree, json_list(paths))) if paths else []
    return {row[0]: _seen(row) for row in rows}


def put(history: Space, worktree: str, seen: Seen) -> None:
    credits, staged_by = json.dumps(seen.credits), seen.staged_by and json.dumps(seen.staged_by)
    values = (worktree, *seen[:9], credits, staged_by, *seen[11:])
    marks = ", ".join("?" * len(values))
    history.query(
        f"INSERT OR REPLACE INTO last_seen (worktree, {_COLUMNS}) VALUES ({marks})", values
    )


def places_of_work(history: Space) -> list[tuple[str, str]]:
    """The worktree and path of each file with uncommitted work."""
    rows = history.query("SELECT worktree, path FROM last_seen WHERE is_dirty")
    return [(worktree, path) for worktree, path in rows]


def worktrees(history: Space) -> list[str]:
    return [
        root for (root,) in history.query("SELECT DISTINCT worktree FROM last_seen WHERE is_dirty")
    ]


def contents_in_use(history: Space) -> set[str]:
    sql = "SELECT content FROM last_seen WHERE is_dirty AND content IS NOT NULL AND unkept IS NULL"
    return {content for (content,) in history.query(sql)}


def set_unkept(history: Space, worktree: str, paths: Collection[str], reason: str) -> None:
    sql = (
        "UPDATE last_seen SET unkept = ?, is_opaque = 1 "
        f"WHERE worktree = ? AND is_dirty AND {_LISTED}"
    )
    history.query(sql, (reason, worktree, json_list(paths)))


def set_staged(history: Space, worktree: str, paths: Collection[str], stager: Credit) -> None:
    """These files are staged, and no others. One that was staged before keeps its stager."""
    listed, dirty_here = json_list(paths), "worktree = ? AND is_dirty"
    history.query(
        "UPDATE last_seen SET staged_by = ? "
        f"WHERE {dirty_here} AND staged_by IS NULL AND {_LISTED}",
        (json.dumps(stager), worktree, listed),
    )
    history.query(
        f"UPDATE last_seen SET staged_by = NULL "
        f"WHERE {dirty_here} AND staged_by IS NOT NULL AND NOT {_LISTED}",
        (worktree, listed),
    )


def forget(history: Space, worktree: str, paths: Collection[str]) -> None:
    sql = f"DELETE FROM last_seen WHERE worktree = ? AND {_LISTED}"
    history.query(sql, (worktree, json_list(paths)))


def remove_clean(history: Space, before: float) -> None:
    history.query("DELETE FROM last_seen WHERE NOT is_dirty AND at < ?", (before,))
