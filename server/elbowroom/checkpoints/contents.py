"""The copies, stored once each, in files for their owner alone.

A copy has git's id for its bytes, and is compressed. A large file is never read for that: its id is
made from its stamp, and its copy is a plain file, or a hard link to it.
"""

import os
import shutil
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from elbowroom import limits, system
from elbowroom.checkpoints import private_folder
from elbowroom.git import deadline
from elbowroom.store.space import Space, json_list, new_id

_BLOCK = 4096
_STRAY_SECONDS = 24 * 3600


def unread_id(info: os.stat_result) -> str:
    """It stays the same when the file is renamed or linked."""
    return f"{info.st_ino}-{info.st_mtime_ns}-{info.st_size}"


def unread_size(content: str | None) -> int | None:
    """None for one of git's ids."""
    return int(content.rpartition("-")[2]) if content and "-" in content else None


def _file(folder: str, content: str) -> str:
    return f"{folder}/{content[:2]}/{content[2:]}"


def _public(history: Space) -> str:
    return f"{history.directory}/contents"


def _is_sound(file: str, content: str) -> bool:
    """A power cut may leave an empty file, and a write to a linked file changes its copy."""
    try:
        info = os.stat(file)
    except OSError:
        return False
    if unread_size(content) is None:
        return info.st_size > 0
    return unread_id(info).partition("-")[2] == content.partition("-")[2]


def find(history: Space, content: str | None) -> str | None:
    """The file that holds this copy, if there is one."""
    if not content:
        return None
    if _is_sound(file := _file(_public(history), content), content):
        return file
    files = (_file(folder, content) for folder in private_folder.readable(history))
    return next((file for file in files if _is_sound(file, content)), None)


@contextmanager
def _new_file(history: Space, content: str, is_private: bool) -> Iterator[str]:
    """Gives a temporary name, and puts that file in place if the block ends well."""
    top = private_folder.made(history) if is_private else _public(history)
    file = _file(top, content)
    if not os.path.isdir(folder := os.path.dirname(file)):
        for each in (history.directory, top, folder):
            os.makedirs(each, mode=0o700, exist_ok=True)
    unfinished = f"{file}.{new_id()}"
    try:
        yield unfinished
        system.replace(unfinished, file)
    finally:
        with suppress(OSError):
            os.unlink(unfinished)


def write(history: Space, content: str, text: bytes, *, is_private: bool) -> int:
    """Needs no lock. Returns the room that it takes on disk; OSError if there is none."""
    if file := find(history, content):
        return _in_blocks(os.path.getsize(file))
    with (
        _new_file(history, content, is_private) as file,
        open(file, "wb", opener=system.open_private) as output,
    ):
        return _in_blocks(output.write(zlib.compress(text, 1)))


def write_large(
    history: Space, content: str, source: str, *, is_private: bool, may_link: bool
) -> None:
    """A link survives `rm`, but not `>`. TimeoutError if the file cannot be copied in time."""
    if (file := find(history, content)) and (may_link or not os.path.samefile(file, source)):
        return
    with _new_file(history, content, is_private) as file:
        with suppress(OSError):  # as across file systems
            if may_link:
                os.link(source, file)
                return
        with open(source, "rb") as opened, open(file, "wb", opener=system.open_private) as output:
            while chunk := opened.read(limits.MEGABYTE):
                output.write(chunk)
                if deadline.has_passed():
                    raise TimeoutError
            info = os.fstat(opened.fileno())
        # If the file has changed meanwhile, this time no longer fits the id, and voids the copy.
        os.utime(file, ns=(info.st_atime_ns, info.st_mtime_ns))


def _in_blocks(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK


def make_private(history: Space, ids: Collection[str]) -> None:
    """Moves these copies out of the repository."""
    for content in ids:
        if os.path.exists(public := _file(_public(history), content)):
            with _new_file(history, content, is_private=True) as file:
                shutil.copy2(public, file)
            system.remove(public)


def register(history: Space, content: str, size: int) -> None:
    history.query("INSERT OR IGNORE INTO contents VALUES (?, ?)", (content, size))


def is_registered(history: Space, content: str) -> bool:
    return history.one("SELECT 1 FROM contents WHERE id = ?", (content,)) is not None


def read(history: Space, content: str | None) -> bytes | None:
    """None if there is no copy, or it is a large one."""
    file = find(history, content) if unread_size(content) is None else None
    try:
        return zlib.decompress(system.read_bytes(file) or b"") if file else None
    except zlib.error:
        return None


def total_size(history: Space) -> int:
    return int(history.query("SELECT total(size) FROM contents_total")[0][0])


def sizes(history: Space) -> dict[str, int]:
    return dict(history.query("SELECT id, size FROM contents"))


def _own_folders(history: Space) -> list[str]:
    return list(filter(None, (_public(history), private_folder.own(history))))


def remove(history: Space, ids: Collection[str]) -> None:
    """Inside a transaction, so that nobody takes one of them into use meanwhile."""
    sql = "DELETE FROM contents WHERE id IN (SELECT value FROM json_each(?))"
    history.query(sql, (json_list(ids),))
    for folder in _own_folders(history):
        for content in ids:
            with suppress(FileNotFoundError, PermissionError):  # one that is open goes as a stray
                os.unlink(_file(folder, content))


def remove_strays(history: Space) -> None:
    """A process that is killed between writing a copy and registering it leaves one."""
    known, cutoff = sizes(history), time.time() - _STRAY_SECONDS
    for folder, _, names in (each for top in _own_folders(history) for each in os.walk(top)):
        for name in names:
            with suppress(OSError):
                is_known = os.path.basename(folder) + name in known
                if not is_known and os.path.getctime(f"{folder}/{name}") < cutoff:
                    os.unlink(f"{folder}/{name}")
