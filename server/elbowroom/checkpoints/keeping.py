"""The first half of a checkpoint: finds the uncommitted files, and keeps a copy of each."""

import time
from collections.abc import Collection, Mapping
from contextlib import suppress

from elbowroom.checkpoints import (
    calls,
    git_effects,
    ignoring,
    last_seen,
    loss_check,
    notices,
    on_disk,
    versions,
)
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.changes import Change
from elbowroom.checkpoints.comparing import Comparison
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.checkpoints.on_disk import Found
from elbowroom.errors import GitError, SpaceError
from elbowroom.git import deadline, objects
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room

_NO_TIME = "there was no time to look at every file"


def _is_storable(path: str) -> bool:
    """The database refuses a name that is not UTF-8, and the whole checkpoint with it."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


class Checkpoint:
    def __init__(
        self,
        room: Room,
        worktree: Worktree,
        status: dict[str, str] | None,
        *,
        whole: bool,
        named: Collection[str] = (),
        reporter: OpenCall | None = None,
        texts: Mapping[str, bytes] | None = None,
    ) -> None:
        self._room, self._worktree, self._status, self._whole = room, worktree, status, whole
        self._history, self._root = room.space.history, worktree.root
        self._named, self._reporter, self._texts = named, reporter, texts or {}
        self._tip: str | None = None
        self._problem: str | None = None
        self._began = time.time()

    def take(self, paths: Collection[str]) -> str | None:
        """The lock is held from reading to recording, so that no older reading comes in late."""
        spooled: list[str] = []
        paths = list(filter(_is_storable, paths))
        try:
            if not self._whole and not self._texts and self._is_as_known(paths):
                return None
            with self._history.transaction():
                spooled = versions.take_in_spool(self._history) if self._whole else []
                self._tip = self._room.checked_out(self._worktree)
                self._keep_and_compare(paths)
        except SpaceError as error:
            if error.is_for_lack_of_room:
                notices.give(self._history, notices.DISK_FULL)
            on_disk.keep_without_database(self._history, self._worktree, paths, self._tip or "")
            return str(error)
        versions.remove_spooled(spooled)
        return self._problem

    def _is_as_known(self, paths: Collection[str]) -> bool:
        """Most edits and reads find that, and then need no lock."""
        self._tip = self._room.checked_out(self._worktree)
        known = last_seen.of(self._history, self._root, paths)
        known = {path: seen for path, seen in known.items() if seen.is_dirty}
        found = dict(on_disk.changes(self._worktree, paths, known, self._tip))
        try:
            bases = self._bases(list(found))
        except GitError:
            return False
        return all(
            (known[path].content, known[path].tip) == (now.content, self._tip)
            if path in known
            else self._is_committed(now, bases[path])
            for path, now in found.items()
        )

    def _keep_and_compare(self, paths: Collection[str]) -> None:
        history, root = self._history, self._root
        if self._whole:
            known = last_seen.dirty(history, root)
            paths = {*paths, *known}
        else:
            known = {p: s for p, s in last_seen.of(history, root, paths).items() if s.is_dirty}
        try:
            if self._status is not None:
                paths = set(paths) - ignoring.forget_ignored(
                    self._room, self._worktree, self._status, known
                )
        except GitError as error:
            self._problem, paths = str(error), self._status or ()
        open_calls = [*filter(None, [self._reporter]), *self._open_calls()]
        kept = self._read_and_keep(paths, known)
        comparison = Comparison(self._room, self._worktree, self._tip, self._began, open_calls)
        try:
            with history.savepoint():  # the copies stay, whatever becomes of the judging
                if not comparison.judge(kept):
                    self._problem = _NO_TIME
            if self._status is not None:
                comparison.note_staging(self._status)
                with history.savepoint():
                    git_effects.note(self._room, self._worktree, self._tip, open_calls)
        except GitError as error:
            self._problem = str(error)

    def _open_calls(self) -> list[OpenCall]:
        """A call whose agent has died or gone quiet can no longer be at work."""
        found = calls.in_worktree(self._history, self._root)
        authors = {call.author.id: call.author for call in found}
        active = {key for key, each in authors.items() if loss_check.is_active(self._room, each)}
        return [call for call in found if call.author.id in active]

    def _read_and_keep(self, paths: Collection[str], known: Mapping[str, Seen]) -> list[Change]:
        status, tip = self._status, self._tip
        too_many = on_disk.surplus(status or {}, set(self._named))
        if too_many:
            notices.give(self._history, notices.TOO_MANY)
            paths = set(paths) - (too_many - known.keys())
        unlisted = () if status is None else known.keys() - status.keys()
        found = dict(on_disk.changes(self._worktree, paths, known, tip, unlisted))
        if deadline.has_passed() and found:
            self._problem = _NO_TIME
        for path, text in self._texts.items():
            if path in found and not found[path].unkept:
                found[path] = on_disk.of_text(text, tip or "", found[path].mode)
        try:
            bases = self._bases(list(found))
        except GitError as error:
            self._problem, bases = str(error), None
        keeper, kept = on_disk.Keeper(self._history, self._worktree), []
        for path, now in found.items():
            seen, base = known.get(path), (bases or {}).get(path)
            is_dirty = bases is None or self._is_dirty(path, seen, now, base)
            if is_dirty and not (seen and (seen.content, seen.unkept) == (now.content, None)):
                now = keeper.keep(path, now)
            if bases is not None and (seen or is_dirty):
                kept.append(Change(path, seen, now, base, is_dirty))
        return kept

    def _bases(self, paths: list[str]) -> dict[str, str | None]:
        entries = self._room.git.entries(self._tip, paths) if self._tip else {}
        return {path: entry[0] if (entry := entries.get(path)) else None for path in paths}

    def _is_committed(self, found: Found, base: str | None) -> bool:
        if found.content == base:
            return True
        text = found.text or b""
        return b"\r\n" in text and objects.blob_id(text.replace(b"\r\n", b"\n"), base or "") == base

    def _is_dirty(self, path: str, seen: Seen | None, found: Found, base: str | None) -> bool:
        """A file may differ from its commit and be no change, as with a filter. Git knows."""
        if self._is_committed(found, base) or (base and self._is_submodule(path)):
            return False
        if self._status is not None:
            was_written = seen is None or seen.content != found.content
            return path in self._status or (was_written and not (found.unkept and base))
        if seen or base is None or self._tip is None or self._reporter or self._texts:
            return True
        with suppress(GitError):
            return bool(
                self._room.git.uncommitted(self._worktree, self._tip, {path: found.content})
            )
        return True

    def _is_submodule(self, path: str) -> bool:
        entry = self._room.git.entries(self._tip or "", [path])[path]
        return entry is not None and entry[1] == objects.SUBMODULE
