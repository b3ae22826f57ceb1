"""Takes a checkpoint: reads the files whose stamps have moved, and keeps a copy of each."""

import os
import stat
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from elbowroom import limits, redaction
from elbowroom.checkpoints import contents, notices, pruning, versions
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.checkpoints.versions import Version
from elbowroom.git import deadline, objects
from elbowroom.git.repository import Worktree
from elbowroom.repo.files import is_behind_link
from elbowroom.store.space import Space
from elbowroom.text import is_binary

# Each completes "no copy is kept, as it".
SECRET, BINARY, NOT_A_FILE = "is secret by name", "is binary", "is a link or cannot be read"
TOO_BIG = f"is over {limits.FILE_BYTES // limits.MEGABYTE} MB"
NO_ROOM, FORGOTTEN = "found no room", "was forgotten"

# Some file systems count time in whole seconds, so a fresher stamp could hide a further write.
_SETTLED_NANOSECONDS = 2_000_000_000
GRACE_SECONDS = 0.15  # past the deadline, since a slow git must not cost the copies
_READ_BYTES = 200 * limits.MEGABYTE  # in one checkpoint; the next goes on from there


class Found(NamedTuple):
    """A file as it is now."""

    stamp: str | None
    content: str | None = None  # git's id for it; None if there is no file
    text: bytes | None = None  # None if there is no file, or it is not kept
    unkept: str | None = None
    mode: int = 0


def _stamp(info: os.stat_result | None) -> str:
    return f"{info.st_mtime_ns} {info.st_ctime_ns} {info.st_size} {info.st_ino}" if info else ""


def _info(file: str) -> os.stat_result | None:
    try:
        info = os.lstat(file)
    except (OSError, ValueError):
        return None
    return None if stat.S_ISDIR(info.st_mode) else info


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
    info = _info(worktree.file(path))
    return info.st_ctime if info else time.time()


def indexed_at(worktree: Worktree) -> float:
    info = _info(f"{worktree.git_dir}/index")
    return info.st_mtime if info else 0.0


def of_text(text: bytes, like: str, mode: int) -> Found:
    return Found(None, objects.blob_id(text, like), text, None, mode)


def read(worktree: Worktree, path: str, like: str) -> Found:
    """`like` is an id of the repository's kind. A file that is not kept is known by its stamp."""
    file = worktree.file(path)
    if (info := _info(file)) is None:
        return Found("")
    mode, text = stat.S_IMODE(info.st_mode), b""
    unkept: str | None
    if redaction.is_secret_named(path):
        unkept = SECRET
    elif not stat.S_ISREG(info.st_mode):
        unkept = NOT_A_FILE
    elif info.st_size > limits.FILE_BYTES:
        unkept = TOO_BIG
    else:
        try:
            with open(file, "rb", buffering=0) as opened:
                text = opened.read()
            unkept = BINARY if is_binary(text) else None
        except OSError:
            unkept = NOT_A_FILE
    if unkept:
        return Found(_stamp(info), f"{info.st_mtime_ns}-{info.st_size}", None, unkept, mode)
    is_settled = time.time_ns() - info.st_ctime_ns > _SETTLED_NANOSECONDS
    return Found(
        _stamp(info) if is_settled else None, objects.blob_id(text, like), text, None, mode
    )


def surplus(status: Mapping[str, str], named: Collection[str]) -> set[str]:
    """The files beyond the limit: new ones, from the folders that hold the most."""
    if len(status) <= limits.CHECKPOINT_FILES:
        return set()
    # A file at the top counts as in its kind's folder.
    homes = {path: path.rpartition("/")[0] or f"*{os.path.splitext(path)[1]}" for path in status}
    sizes, crowds = Counter(homes.values()), Counter[str]()
    for home, size in sizes.items():
        crowds.update(dict.fromkeys(_down_to(home), size))
    ranks = {home: [crowds[folder] for folder in _down_to(home)] for home in sizes}

    def rank(path: str) -> tuple[object, ...]:
        return path not in named, status[path] == "??", ranks[homes[path]], path

    return set(sorted(status, key=rank)[limits.CHECKPOINT_FILES :])


def _down_to(folder: str) -> list[str]:
    parts = folder.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def changes(
    worktree: Worktree,
    paths: Collection[str],
    known: Mapping[str, Seen],
    tip: str | None,
    unlisted: Collection[str] = (),
) -> Iterator[tuple[str, Found]]:
    """The files that may differ from what is known. It stops when time or memory runs out.

    `unlisted` are those that git no longer calls changed, which count whatever their stamps.
    """
    room_left = _READ_BYTES
    linked: dict[str, bool] = {}
    for path in paths:
        seen = known.get(path)
        if seen and seen.tip == tip and path not in unlisted and not has_moved(worktree, seen):
            continue
        if (folder := path.rpartition("/")[0]) not in linked:
            linked[folder] = is_behind_link(worktree, path)
        if seen and seen.unkept and not has_moved(worktree, seen):  # as it was, a forgotten one too
            found = Found(seen.stamp, seen.content, None, seen.unkept, seen.mode)
        elif linked[folder]:
            found = Found("")
        else:
            found = read(worktree, path, tip or "")
        yield path, found
        room_left -= len(found.text or b"")
        if room_left < 0 or deadline.seconds_left() < -GRACE_SECONDS:
            return


class Keeper:
    """Keeps the copies of one checkpoint, inside its transaction."""

    def __init__(self, history: Space, worktree: Worktree) -> None:
        self._history, self._worktree = history, worktree
        self._budget, self._is_full = pruning.budget(), False
        self._fresh: set[str] = set()

    def keep(self, path: str, found: Found) -> Found:
        """The answer says if there was no room."""
        history = self._history
        if found.text is None or found.content is None:
            return found
        if self._is_full and not self._has_room_for(len(found.text)):
            return found._replace(text=None, unkept=NO_ROOM)
        try:
            size = contents.write(history, found.content, found.text)
        except OSError:
            notices.give(history, notices.DISK_FULL)
            return found._replace(text=None, unkept=NO_ROOM, stamp=None)
        if not (self._has_room_for(size) or contents.is_registered(history, found.content)):
            self._is_full = not pruning.make_room(history, size, self._fresh)
            if self._is_full:
                contents.remove(history, [found.content])
                return found._replace(text=None, unkept=NO_ROOM)
        self._fresh.add(found.content)
        version = Version.new(self._worktree.root, path, found.content, found.mode, size)
        versions.add(history, version)
        return found

    def _has_room_for(self, size: int) -> bool:
        return contents.total_size(self._history) + size <= self._budget


def keep_without_database(
    history: Space, worktree: Worktree, paths: Collection[str], like: str
) -> None:
    """The copies alone, for when the database is locked, damaged or full.

    Nothing can be pruned meanwhile, so they stop once they take a budget's room.
    """
    kept, waiting = [], versions.spooled(history)
    known = {(each.path, each.content) for each in waiting if each.worktree == worktree.root}
    room_left = pruning.budget() - sum(each.size for each in waiting)
    try:
        for path, found in changes(worktree, list(paths)[: limits.CHECKPOINT_FILES], {}, like):
            if found.text is None or not found.content or (path, found.content) in known:
                continue
            if len(found.text) > room_left:
                notices.give(history, notices.OVER_BUDGET)
                continue
            size = contents.write(history, found.content, found.text)
            room_left -= size
            kept.append(Version.new(worktree.root, path, found.content, found.mode, size))
    except OSError:
        notices.give(history, notices.DISK_FULL)
    if kept:
        with suppress(OSError):
            versions.spool(history, kept)
