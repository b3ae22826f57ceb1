"""Reads a worktree's files as they are now, and tells by their stamps which have changed."""

import os
import stat
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from elbowroom import limits, system
from elbowroom.checkpoints import contents
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.git import deadline, objects
from elbowroom.git.repository import Worktree
from elbowroom.repo.files import is_behind_link
from elbowroom.system import git_paths
from elbowroom.text import is_binary

# Why a file has no copy. Each completes "no copy is kept, as it".
LARGE = f"is over {limits.FILE_BYTES // limits.MEGABYTE} MB"
CROWDED = f"holds over {limits.IGNORED_FOLDER_FILES:,} ignored files"
SURPLUS = f"is one of over {limits.CHECKPOINT_FILES:,} uncommitted files"
UNREADABLE, OUTPUT = "cannot be read", "was taken for a command's output"
NO_ROOM, FORGOTTEN = "found no room", "was forgotten"
OUTDATED, REPOSITORY = "outlasted its copy", "is a repository"

# Some file systems count time in whole seconds, so a fresher stamp could hide a further write.
_SETTLED_NANOSECONDS = 2_000_000_000
_WRITING_SECONDS, _PAUSE_SECONDS = 0.1, 0.002
GRACE_SECONDS = 0.15  # past the deadline, since a slow git must not cost the copies
_READ_BYTES = 200 * limits.MEGABYTE  # in one checkpoint; the next goes on from there
_SLOW_BYTES_PER_SECOND = 3 * limits.MEGABYTE  # to copy and compare, on a busy machine


class Found(NamedTuple):
    """A file as it is now."""

    stamp: str | None
    content: str | None = None  # its id; None if there is no file
    text: bytes | None = None  # its bytes, or a link's target; None if it was not read
    unkept: str | None = None
    mode: int = 0  # its permissions, and S_IFLNK for a link
    is_opaque: bool = False  # it has no lines that we can compare


def _stamp(info: os.stat_result | None) -> str:
    return f"{info.st_mtime_ns} {info.st_ctime_ns} {info.st_size} {info.st_ino}" if info else ""


def _info(file: str) -> os.stat_result | None:
    """A path that ends in a slash stands for a repository, or a folder with too many files."""
    try:
        info = os.lstat(file)
    except (OSError, ValueError):
        return None
    is_file = stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode)
    return info if is_file or file.endswith("/") else None


def stamp_of(worktree: Worktree, path: str) -> str:
    return _stamp(_info(worktree.file(path)))


def has_moved(worktree: Worktree, seen: Seen) -> bool:
    return seen.stamp != stamp_of(worktree, seen.path)


def has_changed(worktree: Worktree, seen: Seen) -> bool:
    return (
        has_moved(worktree, seen)
        and read(worktree, seen.path, seen.tip or "").content != seen.content
    )


def changed_at(worktree: Worktree, path: str) -> float:
    """Of a file that is gone, when the nearest folder above it last changed."""
    folders = (f"{each}/" for each in git_paths.upwards(path.rpartition("/")[0]))
    infos = filter(None, (_info(worktree.file(each)) for each in (path, *folders)))
    return next((system.changed_ns(info) / 1e9 for info in infos), time.time())


def written_at(worktree: Worktree, path: str) -> float:
    """Unlike `changed_at`, a rename leaves it as it was."""
    info = _info(worktree.file(path))
    return info.st_mtime if info else 0.0


def indexed_at(worktree: Worktree) -> float:
    info = _info(f"{worktree.git_dir}/index")
    return info.st_mtime if info else 0.0


def of_text(text: bytes, like: str, mode: int) -> Found:
    is_opaque = stat.S_ISLNK(mode) or is_binary(text)
    return Found(None, objects.blob_id(text, like), text, None, mode, is_opaque)


def read(worktree: Worktree, path: str, like: str, unkept: str | None = None) -> Found:
    """`like` is an id of the repository's kind. With a reason in `unkept`, the file is not read."""
    file = worktree.file(path)
    if (info := _info(file)) is None:
        return Found("")
    if path.endswith("/"):
        unkept = REPOSITORY if os.path.isdir(f"{file}.git") else CROWDED
        return Found(_stamp(info), f"folder {info.st_ino}", None, unkept, 0, True)
    is_link = stat.S_ISLNK(info.st_mode)
    mode = stat.S_IMODE(info.st_mode) | (stat.S_IFLNK if is_link else 0)
    unkept = LARGE if info.st_size > limits.FILE_BYTES else unkept
    with suppress(OSError):
        if not unkept:
            found = of_text(os.fsencode(os.readlink(file)) if is_link else _bytes(file), like, mode)
            is_settled = time.time_ns() - system.changed_ns(info) > _SETTLED_NANOSECONDS
            return found._replace(stamp=_stamp(info) if is_settled else None)
    return Found(_stamp(info), contents.unread_id(info), None, unkept or UNREADABLE, mode, True)


def read_once_written(worktree: Worktree, path: str, like: str) -> Found:
    """An editor's save empties the file first, so one that has just become empty gets a moment."""
    emptied_at = changed_at(worktree, path)
    while (found := read(worktree, path, like)).text == b"":
        if not 0 <= time.time() - emptied_at < _WRITING_SECONDS:
            break
        time.sleep(_PAUSE_SECONDS)
    return found


def _bytes(file: str) -> bytes:
    with open(file, "rb", buffering=0) as opened:
        return opened.read()


def read_each(
    worktree: Worktree,
    paths: Iterable[str],
    like: str,
    urgent: Collection[str] = (),
    output: Collection[str] = (),
) -> Iterator[tuple[str, Found]]:
    """Stops when time or memory runs out, so the urgent and the small ones come first.

    Deleted files come last: until all else is read, nobody knows whether they were only moved.
    A hook with urgent files has no time in reserve, and if it overran, all would be undone. So it
    begins no other file that it might not finish.
    """

    def ranked(path: str) -> tuple[bool, bool, int, str]:
        info = _info(worktree.file(path))
        return info is None, path not in urgent, info.st_size if info else 0, path

    room_left = _READ_BYTES
    linked: dict[str, bool] = {}
    for _, can_wait, size, path in sorted(map(ranked, paths)):
        may_overrun = deadline.seconds_left() + GRACE_SECONDS < size / _SLOW_BYTES_PER_SECOND
        if urgent and can_wait and may_overrun and size <= limits.FILE_BYTES:
            return
        if (folder := path.rpartition("/")[0]) not in linked:
            linked[folder] = is_behind_link(worktree, path)
        unkept = OUTPUT if path in output else None
        found = Found("") if linked[folder] else read(worktree, path, like, unkept)
        yield path, found
        room_left -= len(found.text or b"")
        if room_left < 0 or deadline.seconds_left() < -GRACE_SECONDS:
            return
