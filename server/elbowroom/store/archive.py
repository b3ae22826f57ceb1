"""Nothing is pruned without being written here first, as JSON that a person can read."""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from glob import glob

from elbowroom.errors import SpaceError
from elbowroom.store import inspection
from elbowroom.store.space import Space, new_id
from elbowroom.system import read_bytes, whole_files

_STAMP = "%Y%m%d-%H%M%S"


def folder(space: Space) -> str:
    return os.path.join(space.directory, "archives")


def write(space: Space, subject: str, rows: Sequence[Mapping[str, object]]) -> str:
    """Returns the file's path once it is safely on disk."""
    stamp = time.strftime(_STAMP, time.gmtime())
    file = os.path.join(folder(space), f"{subject}-{stamp}-{new_id()[:6]}.json")
    save(file, rows)
    return file


def save(file: str, rows: Sequence[Mapping[str, object]]) -> None:
    text = "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n"
    try:
        os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
        whole_files.write(file, [text.encode()], private=True)
    except OSError as error:
        raise SpaceError(f"nothing was removed: cannot write {file}: {error.strerror}") from None


def holding(space: Space, table: str, words: Sequence[str], since: float) -> Iterator[list[bytes]]:
    """The lines of each archive, made since then, that has one of these words. A line is a row."""
    earliest = f"{table}-{time.strftime(_STAMP, time.gmtime(since))}"
    for name in sorted(glob(f"{table}-*.json", root_dir=folder(space))):
        data = (read_bytes(os.path.join(folder(space), name)) or b"") if name >= earliest else b""
        if any(word.encode() in data for word in words):
            yield data.split(b"\n")


def remove(space: Space, table: str, condition: str, parameters: Sequence[object] = ()) -> int:
    """Archives and deletes the matching rows, a batch at a time. Returns how many.

    Only the module that owns the table calls this.
    """
    columns = inspection.columns_of(space, table)
    removed = 0
    while True:
        with space.transaction():
            sql = f"SELECT rowid, * FROM {table} WHERE {condition} LIMIT 2000"
            if not (rows := space.query(sql, parameters)):
                return removed
            write(space, table, [dict(zip(columns, row[1:], strict=True)) for row in rows])
            removed += space.execute(
                f"DELETE FROM {table} WHERE rowid IN (SELECT value FROM json_each(?))",
                (json.dumps([row[0] for row in rows]),),
            )
