"""Texts, stored once each under git's id for them, compressed, in files for their owner alone."""

import json
import os
import time
import zlib
from collections.abc import Collection
from contextlib import suppress

from elbowroom import system
from elbowroom.store.space import Space, new_id

_BLOCK = 4096
_STRAY_SECONDS = 24 * 3600


def _file(history: Space, content: str) -> str:
    return f"{history.directory}/contents/{content[:2]}/{content[2:]}"


def write(history: Space, content: str, text: bytes) -> int:
    """Needs no lock. Returns the room that it takes on disk; OSError if there is none."""
    file = _file(history, content)
    if not (size := (system.stamp(file) or (0, 0))[1]):  # a power cut may leave an empty file
        packed, unfinished = zlib.compress(text, 1), f"{file}.{new_id()}"
        if not os.path.isdir(folder := os.path.dirname(file)):
            for each in (history.directory, os.path.dirname(folder), folder):
                os.makedirs(each, mode=0o700, exist_ok=True)
        try:
            with open(unfinished, "wb", opener=system.open_private) as output:
                size = output.write(packed)
            system.replace(unfinished, file)
        except OSError:
            with suppress(OSError):
                os.unlink(unfinished)
            raise
    return -(-size // _BLOCK) * _BLOCK


def register(history: Space, content: str, size: int) -> None:
    history.query("INSERT OR IGNORE INTO contents VALUES (?, ?)", (content, size))


def is_registered(history: Space, content: str) -> bool:
    return history.one("SELECT 1 FROM contents WHERE id = ?", (content,)) is not None


def keep(history: Space, content: str, text: bytes) -> int:
    register(history, content, size := write(history, content, text))
    return size


def read(history: Space, content: str) -> bytes | None:
    try:
        return zlib.decompress(system.read_bytes(_file(history, content)) or b"")
    except zlib.error:  # it has been pruned, or damaged
        return None


def total_size(history: Space) -> int:
    return int(history.query("SELECT total(size) FROM contents_total")[0][0])


def sizes(history: Space) -> dict[str, int]:
    return dict(history.query("SELECT id, size FROM contents"))


def remove(history: Space, ids: Collection[str]) -> None:
    """Inside a transaction, so that nobody takes one of them into use meanwhile."""
    sql = "DELETE FROM contents WHERE id IN (SELECT value FROM json_each(?))"
    history.query(sql, (json.dumps(list(ids)),))
    for content in ids:
        with suppress(FileNotFoundError, PermissionError):  # one that is open goes as a stray
            os.unlink(_file(history, content))


def remove_strays(history: Space) -> None:
    """A process that is killed between writing a text and registering it leaves one."""
    known, cutoff = sizes(history), time.time() - _STRAY_SECONDS
    for folder, _, names in os.walk(f"{history.directory}/contents"):
        for name in names:
            with suppress(OSError):
                is_known = os.path.basename(folder) + name in known
                if not is_known and os.path.getmtime(f"{folder}/{name}") < cutoff:
                    os.unlink(f"{folder}/{name}")
