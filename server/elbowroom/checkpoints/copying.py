"""Keeps copies of files, within the budget."""

from collections.abc import Iterable
from contextlib import suppress

from elbowroom.checkpoints import contents, pruning, versions
from elbowroom.checkpoints.on_disk import LARGE, NO_ROOM, Found
from elbowroom.checkpoints.versions import Version
from elbowroom.git.repository import Worktree
from elbowroom.news import notices
from elbowroom.store.space import Space
from elbowroom.text import redaction

# Shares of the budget, for large files that no call threatens: one of them, and all that is kept.
_ONE_SPARE_COPY, _ROOM_FOR_SPARE_COPIES = 0.1, 0.5


class Keeper:
    """Keeps the copies of one checkpoint, inside its transaction. Its answers say what has none."""

    def __init__(self, history: Space, worktree: Worktree) -> None:
        self._history, self._worktree = history, worktree
        self._budget, self._is_full = pruning.budget(), False
        self._fresh: set[str] = set()

    def keep(self, path: str, found: Found, *, is_ignored: bool, is_version: bool = True) -> Found:
        history = self._history
        if found.text is None or found.content is None:
            return found
        if self._is_full and not self._has_room_for(len(found.text)):
            return _without_room(found)
        try:
            is_private = is_ignored or redaction.is_secret_named(path)
            size = contents.write(history, found.content, found.text, is_private=is_private)
        except OSError:
            notices.give(history, notices.DISK_FULL)
            return _without_room(found)._replace(stamp=None)
        if not (self._has_room_for(size) or contents.is_registered(history, found.content)):
            self._is_full = not pruning.make_room(history, size, self._fresh)
            if self._is_full:
                contents.remove(history, [found.content])
                return _without_room(found)
        if not is_version:
            contents.register(history, found.content, size)
        return self._added(path, found, size) if is_version else found

    def keep_before_replacing(self, path: str, found: Found, *, is_ignored: bool) -> Found:
        """Whatever its size."""
        if found.unkept == LARGE:
            return self.keep_large(path, found, is_ignored=is_ignored, is_unlinked=False)
        return self.keep(path, found, is_ignored=is_ignored)

    def keep_large(
        self, path: str, found: Found, *, is_ignored: bool, is_unlinked: bool | None
    ) -> Found:
        """`is_unlinked` is None if no call threatens it. It is then copied only if cheap."""
        history, content = self._history, found.content or ""
        size = contents.unread_size(content) or 0
        needed = 0 if contents.is_registered(history, content) else size
        if is_unlinked is None:
            fits = contents.total_size(history) + needed <= self._budget * _ROOM_FOR_SPARE_COPIES
            if not fits or size > self._budget * _ONE_SPARE_COPY:
                return found
        elif not (
            self._has_room_for(needed)
            or pruning.make_room(history, needed, self._fresh, for_large_file=True)
        ):
            return _without_room(found)
        try:
            contents.write_large(
                history,
                content,
                self._worktree.file(path),
                is_private=is_ignored or redaction.is_secret_named(path),
                may_link=bool(is_unlinked),
            )
        except TimeoutError:
            return found._replace(unkept=LARGE)
        except OSError:
            return _without_room(found)
        return self._added(path, found, size)

    def _added(self, path: str, found: Found, size: int) -> Found:
        content = found.content or ""
        self._fresh.add(content)
        version = Version.new(self._worktree.root, path, content, found.mode, size)
        versions.add(self._history, version)
        return found._replace(unkept=None)

    def _has_room_for(self, size: int) -> bool:
        return contents.total_size(self._history) + size <= self._budget


def _without_room(found: Found) -> Found:
    return found._replace(text=None, unkept=NO_ROOM, is_opaque=True)


def keep_without_database(
    history: Space, worktree: Worktree, files: Iterable[tuple[str, Found, bool]]
) -> None:
    """The copies alone, for when the database is locked, damaged or full.

    Each file comes with whether it may be ignored. Nothing can be pruned meanwhile, so the copies
    stop once they take a budget's room.
    """
    kept, waiting = [], versions.spooled(history)
    known = {(each.path, each.content) for each in waiting if each.worktree == worktree.root}
    room_left = pruning.budget() - sum(each.size for each in waiting)
    try:
        for path, found, is_ignored in files:
            if found.text is None or not found.content or (path, found.content) in known:
                continue
            if len(found.text) > room_left:
                notices.give(history, notices.OVER_BUDGET)
                continue
            is_private = is_ignored or redaction.is_secret_named(path)
            size = contents.write(history, found.content, found.text, is_private=is_private)
            room_left -= size
            kept.append(Version.new(worktree.root, path, found.content, found.mode, size))
    except OSError:
        notices.give(history, notices.DISK_FULL)
    if kept:
        with suppress(OSError):
            versions.spool(history, kept)
