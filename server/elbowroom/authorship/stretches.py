"""What lasts of the record: for each stretch of work on a file, who wrote the lines that it left.

A stretch ends when the file is committed, or git changes it. A row holds checksums and no text, and
is in the space, so it outlasts the checkpoints and goes into an export.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from elbowroom.authorship.descent import Text, form
from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room
from elbowroom.store.space import Row, json_list
from elbowroom.text import redaction

TABLE = "stretches"
REPLACED = ""  # as `final`: the row has only uncommitted lines that a later turn wrote over
_MOST_LINES, _MOST_WRITERS = 20_000, 4  # of one stretch, and of one line
_FEW, _MOST_SOUGHT = 20, 50  # lines, and stretches
_LAST_TIME = 32e9  # past which Windows cannot show a date
_NO_KEY = -1  # of a line with a secret, which could be guessed from its checksum


class Writer(NamedTuple):
    agent: str | None  # None for a person, or where nobody is known
    turn: str | None
    at: float
    is_certain: bool
    parent_turn: str | None = None  # of the agent that a subagent worked for


Writers = tuple[Writer, ...]
"""Who last wrote a line, and then those whose words are still in it."""


class Mark(NamedTuple):
    """What a line is recognised by."""

    line: int
    key: int
    above: int  # a byte of the key of the nearest line that is not blank
    below: int
    twins: int  # how many equal lines were committed already
    writers: int  # a place in the stretch's list


class Stretch(NamedTuple):
    id: str
    worktree: str
    path: str
    base: str  # the digest of the committed text
    final: str  # and of the text that it left
    began_at: float
    ended_at: float
    writers: list[Writers]
    marks: list[Mark]

    def by_line(self) -> dict[int, Writers]:
        return {mark.line: self.writers[mark.writers] for mark in self.marks}


_COLUMNS = ", ".join(Stretch._fields)
_OF_FILE = f"SELECT {_COLUMNS} FROM stretches WHERE (path, project) = (?, ?)"
_STANDING = f"{_OF_FILE} AND final != '{REPLACED}'"


def together(*groups: Writers) -> Writers:
    """One for each turn, the latest first."""
    every = sorted((each for group in groups for each in group), key=lambda each: each.at)
    latest = {writer[:2]: writer for writer in every}
    return tuple(sorted(latest.values(), key=lambda each: -each.at))[:_MOST_WRITERS]


def digest(text: Text) -> str:
    return blake2b(b"\n".join(text), digest_size=8).hexdigest()


def keys_of(text: Text) -> list[int]:
    """0 for a blank line."""
    return list(map(crc32, map(form, text)))


def neighbours(keys: list[int]) -> tuple[list[int], list[int]]:
    """The `above` and `below` of each line."""

    def preceding(ordered: list[int]) -> list[int]:
        found, last = [], 0
        for key in ordered:
            found.append(last)
            last = key & 255 if key else last
        return found

    return preceding(keys), preceding(keys[::-1])[::-1]


def marked(
    base: Text, text: Text, written: Mapping[int, Writers]
) -> tuple[list[Writers], list[Mark]]:
    keys, committed = keys_of(text), Counter(keys_of(base))
    above, below = neighbours(keys)
    numbers: dict[Writers, int] = {}
    marks = []
    for at in sorted(written)[:_MOST_LINES]:
        number = numbers.setdefault(written[at], len(numbers))
        marks.append(Mark(at, keys[at], above[at], below[at], committed[keys[at]], number))
    return list(numbers), marks


def without_secrets(stretch: Stretch, text: Text) -> Stretch:
    whole = b"\n".join(text[mark.line] for mark in stretch.marks).decode(errors="replace")
    shown = set(redaction.mask(whole).split("\n"))
    return stretch._replace(
        marks=[
            mark if line in shown else mark._replace(key=_NO_KEY)
            for mark, line in zip(stretch.marks, whole.split("\n"), strict=False)
        ]
    )


def put(room: Room, stretch: Stretch) -> None:
    """Keeps a later state of the same stretch."""
    lists = (json.dumps(each, separators=(",", ":")) for each in stretch[7:])
    room.space.query(
        f"INSERT INTO stretches ({_COLUMNS}, project) VALUES (?{', ?' * len(stretch)}) "
        "ON CONFLICT (id) DO UPDATE SET (final, ended_at, writers, marks) = "
        "(excluded.final, excluded.ended_at, excluded.writers, excluded.marks) "
        "WHERE excluded.ended_at >= ended_at",
        (*stretch[:2], stored_path(stretch.path), *stretch[3:7], *lists, room.project),
    )


def stored_path(path: str) -> str:
    """The space cannot hold the stray bytes of a name."""
    return path.encode(errors="backslashreplace").decode()


def _writers(stored: str) -> list[Writers]:
    return [tuple(map(Writer._make, each)) for each in json.loads(stored)]


@lru_cache(maxsize=1024)
def _stretch(path: str, row: Row) -> Stretch:
    return Stretch._make(
        (*row[:2], path, *row[3:7], _writers(row[7]), list(map(Mark._make, json.loads(row[8]))))
    )


def of_file(room: Room, path: str) -> list[Stretch]:
    """In all worktrees, the oldest first."""
    sql = f"{_STANDING} ORDER BY ended_at"
    return [_stretch(path, row) for row in room.space.query(sql, (stored_path(path), room.project))]


def holding(room: Room, path: str, text: Text) -> list[Stretch]:
    """The latest that may have one of these lines. Of many lines, any may."""
    keys = [f",{key}," for key in set(keys_of(text))] if len(text) <= _FEW else [""]
    rows = room.space.query(
        f"{_STANDING} AND EXISTS "
        "(SELECT 1 FROM json_each(?) WHERE instr(marks, value)) ORDER BY ended_at DESC LIMIT ?",
        (stored_path(path), room.project, json_list(keys), _MOST_SOUGHT),
    )
    return [_stretch(path, row) for row in reversed(rows)]


def latest(room: Room, worktree: str, path: str) -> Stretch | None:
    row = room.space.one(
        f"{_STANDING} AND worktree = ? ORDER BY ended_at DESC LIMIT 1",
        (stored_path(path), room.project, worktree),
    )
    return _stretch(path, row) if row else None


def replaced(room: Room, worktree: str, path: str) -> list[Stretch]:
    rows = room.space.query(
        f"{_OF_FILE} AND (worktree, final) = (?, ?) ORDER BY ended_at DESC LIMIT ?",
        (stored_path(path), room.project, worktree, REPLACED, _MOST_SOUGHT),
    )
    return [_stretch(path, row) for row in reversed(rows)]


def known_among(room: Room, paths: Collection[str]) -> set[str]:
    """The files that have a stretch."""
    names = {stored_path(path): path for path in paths}
    rows = room.space.query(
        "SELECT value FROM json_each(?) WHERE EXISTS "
        "(SELECT 1 FROM stretches WHERE (path, project) = (value, ?))",
        (json_list(names), room.project),
    )
    return {names[name] for (name,) in rows}


def turn_times(room: Room) -> dict[str, float]:
    """Each turn that wrote a line or had it written, with a time at which it ran."""
    rows = room.space.query("SELECT writers FROM stretches")
    every = (writer for (stored,) in rows for each in _writers(stored) for writer in each)
    return {turn: each.at for each in every for turn in (each.turn, each.parent_turn) if turn}


def drop_older(room: Room, stretch_id: str, ended_at: float) -> None:
    """Makes room for a later state of the same stretch."""
    room.space.query("DELETE FROM stretches WHERE id = ? AND ended_at < ?", (stretch_id, ended_at))


def renamed(writers: str, name_for: Callable[[str], str]) -> str:
    def named(writer: Writer) -> Writer:
        return writer._replace(agent=writer.agent and name_for(writer.agent))

    return json.dumps([list(map(named, group)) for group in _writers(writers)])


def check(writers: str, marks: str) -> None:
    """Refuses the lists of a row from outside, if a later read could trip over them."""
    kinds = (str | None, str | None, int | float, bool, str | None)
    with suppress(TypeError, ValueError):
        groups, listed = _writers(writers), list(map(Mark._make, json.loads(marks)))
        every = [writer for group in groups for writer in group]
        if (
            all(groups)
            and all(
                all(map(isinstance, each, kinds)) and 0 <= each.at < _LAST_TIME for each in every
            )
            and all({*map(type, m)} == {int} and 0 <= m.writers < len(groups) for m in listed)
        ):
            return
    raise ElbowroomError("`writers` or `marks` holds a value that it cannot have")
