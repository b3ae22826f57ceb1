"""The record of work: each change to a file, with its author and its turn. All else is a view."""

import json
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from elbowroom import limits
from elbowroom.authorship.credits import UNKNOWN, Author, Credit
from elbowroom.store.space import Row, Space, json_list

# How a change came about.
WRITTEN = "written"  # all of it is its author's
REWORKED = "reworked"  # some lines were only moved or reformatted, and keep their authors
BROUGHT = "brought"  # by git or a restore, so that it may hold anybody's lines
NOTED = "noted"  # it bears on no uncommitted line, like a new mode, so only its turn has it

# What a change is to its turn. What git merely brought during the turn is none of these.
SURE = "sure"  # an edit, or a command that names the file
PROBABLE = "probable"  # made while its command ran
DOUBTFUL = "doubtful"  # as well another's, whose command ran too, or a person's
UNDONE, REDONE = "undone", "redone"  # by `elbowroom undo`


class Change(NamedTuple):
    """From one checkpoint to the next. Contents are ids, and None where there is no file."""

    worktree: str
    path: str
    before: str | None
    after: str | None
    base: str | None  # the file's content in HEAD
    how: str
    credit: Credit
    at: float
    was_clean: bool
    has_lines: bool = True  # false if the file is now binary, a link or large
    turn: str | None = None
    call_id: str | None = None  # of the shell command whose work it is
    deed: str | None = None
    old_mode: int = 0  # permissions, with S_IFLNK for a link; 0 if not known
    new_mode: int = 0

    @property
    def is_clean(self) -> bool:
        return self.after == self.base

    def continues(self, last: "Change") -> bool:
        """Whether one author is known to have written both."""
        sure = (self.base, WRITTEN, self.credit.author, "")
        return self.credit.author is not None and all(
            (each.base, each.how, each.credit.author, each.credit.during) == sure
            for each in (self, last)
        )


_COLUMNS = ", ".join(Change._fields)
_OF_LINES = f"how != '{NOTED}'"
_FILE = f"(worktree, path) = (?1, ?2) AND {_OF_LINES}"
_DEEDS = "turn IN (SELECT value FROM json_each(?)) AND deed NOT NULL"
_AUTHOR = "json_extract(credit, '$[0][0]')"


def _change(row: Row) -> Change:
    return Change._make((*row[:6], Credit.of_json(json.loads(row[6])), *row[7:]))


def add(history: Space, change: Change) -> None:
    values = (*change[:6], json.dumps(change.credit), *change[7:])
    history.query(
        f"INSERT INTO changes ({_COLUMNS}) VALUES ({', '.join('?' * len(values))})", values
    )


def of_file(history: Space, worktree: str, path: str) -> list[Change]:
    """Those since somebody began to write in the committed file, the oldest first.

    When there are too many, two successive edits of one author count as one.
    """
    rows = history.query(
        f"SELECT {_COLUMNS} FROM changes WHERE {_FILE} AND seq >= coalesce(("
        f"SELECT seq FROM changes WHERE {_FILE} AND was_clean AND how = '{WRITTEN}' "
        "ORDER BY seq DESC), 0) ORDER BY seq",
        (worktree, path),
    )
    kept: list[Change] = []
    for change in map(_change, rows):
        kept.append(change)
        if len(kept) <= limits.FILE_REVISIONS:
            continue
        pairs = enumerate(pairwise(kept))
        if (at := next((n for n, (one, two) in pairs if two.continues(one)), None)) is not None:
            del kept[at]
        else:
            kept[:2] = [kept[1]._replace(how=BROUGHT, credit=UNKNOWN)]
    return kept


def of_call(history: Space, worktree: str, call_id: str) -> list[Change]:
    """One for each file that a command has left changed, those that are surely its own first."""
    sql = f"SELECT {_COLUMNS} FROM changes WHERE call_id = ? AND +worktree = ? ORDER BY seq"
    found: dict[str, Change] = {}
    for change in map(_change, history.query(sql, (call_id, worktree))):
        found[change.path] = change._replace(before=found.get(change.path, change).before)
    changed = (each for each in found.values() if each.before != each.after)
    return sorted(changed, key=lambda each: (not each.credit.is_certain, each.path))


def of_turns(history: Space, turns: Collection[str]) -> list[Change]:
    """Their deeds, the oldest first."""
    sql = f"SELECT {_COLUMNS} FROM changes WHERE {_DEEDS} ORDER BY seq"
    return list(map(_change, history.query(sql, (json_list(turns),))))


def newest(history: Space) -> int:
    """A number that grows with each change."""
    return int(history.query("SELECT max(seq) FROM changes")[0][0] or 0)


def last_deeds(history: Space, turns: Collection[str]) -> dict[str, int]:
    """For each of these turns that has changed a file, a number that grows with each change."""
    sql = f"SELECT turn, max(seq) FROM changes WHERE {_DEEDS} GROUP BY turn"
    return dict(history.query(sql, (json_list(turns),)))


def undone_among(history: Space, turns: Collection[str]) -> set[str]:
    sql = (
        f"SELECT turn, deed, max(seq) FROM changes WHERE {_DEEDS} "
        f"AND deed IN ('{UNDONE}', '{REDONE}') GROUP BY turn"
    )
    return {turn for turn, deed, _ in history.query(sql, (json_list(turns),)) if deed == UNDONE}


def since(history: Space, worktree: str, path: str, moment: float) -> list[Change]:
    """All that has happened to a file after that moment, the oldest first."""
    sql = f"SELECT {_COLUMNS} FROM changes WHERE (worktree, path) = (?, ?) AND +at > ? ORDER BY seq"
    return list(map(_change, history.query(sql, (worktree, path, moment))))


def moved_to(history: Space, worktree: str, content: str, moment: float) -> list[str]:
    """The files that were made with this text after that moment."""
    sql = "SELECT path FROM changes WHERE at > ? AND after = ? AND before IS NULL AND +worktree = ?"
    return [path for (path,) in history.query(sql, (moment, content, worktree))]


def last(history: Space, worktree: str, path: str) -> Change | None:
    sql = f"SELECT {_COLUMNS} FROM changes WHERE {_FILE} ORDER BY seq DESC LIMIT 1"
    row = history.one(sql, (worktree, path))
    return _change(row) if row else None


def set_deed(history: Space, change: Change, turn: str | None, deed: str | None) -> None:
    """For a change whose author has come forward after its checkpoint."""
    history.query(
        "UPDATE changes SET turn = ?4, deed = ?5 WHERE (worktree, path, at) = (?1, ?2, ?3)",
        (change.worktree, change.path, change.at, turn, deed),
    )


def after(history: Space, seq: int, most: int = -1, path: str | None = None) -> dict[int, Change]:
    """The next changes in all worktrees, by their numbers."""
    sql = f"SELECT seq, {_COLUMNS} FROM changes WHERE seq > ? AND path = coalesce(?, path)"
    rows = history.query(f"{sql} ORDER BY seq LIMIT ?", (seq, path, most))
    return {row[0]: _change(row[1:]) for row in rows}


def base_before(history: Space, change: Change) -> str | None:
    """The file's content in HEAD at its last change before this one."""
    sql = f"SELECT base FROM changes WHERE {_FILE} AND +at < ?3 ORDER BY seq DESC LIMIT 1"
    row = history.one(sql, (change.worktree, change.path, change.at))
    return row[0] if row else change.base


def last_by_others(history: Space, worktree: str, path: str, peer_id: str) -> float:
    """When another peer last wrote to the file; 0 if none has."""
    sql = f"SELECT at FROM changes WHERE {_FILE} AND {_AUTHOR} != ?3 ORDER BY seq DESC LIMIT 1"
    row = history.one(sql, (worktree, path, peer_id))
    return float(row[0]) if row else 0.0


def writers(history: Space, worktree: str, paths: Collection[str]) -> list[tuple[str, str]]:
    """Each of these files, with the id of each peer that surely wrote in it."""
    rows = history.query(
        f"SELECT DISTINCT path, {_AUTHOR} FROM changes WHERE worktree = ? AND {_OF_LINES} "
        "AND path IN (SELECT value FROM json_each(?)) AND json_extract(credit, '$[2]') = ''",
        (worktree, json_list(paths)),
    )
    return [(path, author) for path, author in rows if author]


def authors_of_contents(
    history: Space, worktrees: Collection[str], paths: Collection[str]
) -> dict[tuple[str, str | None, str | None], set[Author]]:
    """Who wrote in these files on the way to each content: by path, content in HEAD and content."""
    found: dict[tuple[str, str | None, str | None], set[Author]] = {}
    for worktree in worktrees if paths else ():
        sql = f"SELECT {_COLUMNS} FROM changes WHERE worktree = ? AND {_OF_LINES} AND path IN "
        sql += "(SELECT value FROM json_each(?)) ORDER BY seq"
        for each in map(_change, history.query(sql, (worktree, json_list(paths)))):
            if not each.is_clean:
                by = each.credit.author if each.how != BROUGHT else None
                earlier = found.get((each.path, each.base, each.before), set())
                found[each.path, each.base, each.after] = earlier | ({by} if by else set())
    return found


def written_since(history: Space, moment: float) -> list[tuple[str, str]]:
    """The worktree and path of each file that has changed since then."""
    rows = history.query("SELECT worktree, path FROM changes WHERE at >= ?", (moment,))
    return [(worktree, path) for worktree, path in rows]


def remove_old(history: Space, before: float, spared: Collection[tuple[str, str]]) -> None:
    """`spared` are the worktree and path of each file that still holds uncommitted work."""
    history.query(
        "DELETE FROM changes WHERE at < ? AND worktree || '/' || path NOT IN "
        "(SELECT value FROM json_each(?))",
        (before, json_list(f"{worktree}/{path}" for worktree, path in spared)),
    )
