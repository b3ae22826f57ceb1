"""The first half of a checkpoint: reads the files that have changed, and keeps a copy of each."""

import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from elbowroom import limits
from elbowroom.checkpoints import (
    calls,
    contents,
    copying,
    git_effects,
    ignoring,
    last_seen,
    listing,
    on_disk,
    rebuilt,
    removals,
    staged,
    versions,
)
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.comparing import Comparison
from elbowroom.checkpoints.differences import Difference
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.checkpoints.on_disk import Found
from elbowroom.errors import GitError, SpaceError
from elbowroom.git import objects
from elbowroom.git.repository import Worktree
from elbowroom.git.working_tree import IGNORED
from elbowroom.news import notices
from elbowroom.repo.room import Room

NO_TIME = "there was no time to look at every file"
_FEW_OUTPUTS = 20  # so few ignored files may as well be a person's saves, and are copied


@dataclass
class Checkpoint:
    room: Room
    worktree: Worktree
    whole: bool  # all files that are known to be uncommitted count too
    status: dict[str, str] | None = None
    ignored: Collection[str] = ()  # where there is no status to say
    named: Collection[str] = ()
    threatened: Mapping[str, bool] = field(default_factory=dict)  # as `listing.Threat` gives them
    is_thorough: bool = False  # tries again for every file that has no copy
    reporter: OpenCall | None = None
    texts: Mapping[str, bytes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._history, self._root = self.room.space.history, self.worktree.root
        self._tip: str | None = None
        self._problem: str | None = None
        self._began = time.time()
        self.surplus = listing.surplus(self.status or {}, {*self.named, *self.threatened})

    def take(self, paths: Collection[str]) -> str | None:
        """Returns what went wrong.

        The lock is held from reading to recording, so that no older reading comes in late.
        """
        spooled: list[str] = []
        paths = set(paths) - self.surplus
        if any(not self._is_ignored(path) for path in self.surplus):
            notices.give(self._history, notices.TOO_MANY)
        try:
            if not self.whole and not self.texts and self._is_as_known(paths):
                return None
            with self._history.transaction():
                spooled = versions.take_in_spool(self._history) if self.whole else []
                self._keep_and_compare(paths)
        except SpaceError as error:
            if error.is_for_lack_of_room:
                notices.give(self._history, notices.DISK_FULL)
            self.keep_unjudged(paths)
            return str(error)
        versions.remove_spooled(spooled)
        return self._problem

    def keep_unjudged(self, paths: Collection[str]) -> None:
        """The copies alone, for when git or the database fails. In doubt, a file is ignored."""
        like, status = self.room.checked_out(self.worktree) or "", self.status or {}
        some = list(paths)[: limits.CHECKPOINT_FILES]
        files = on_disk.read_each(self.worktree, some, like, self.threatened)
        marked = ((path, found, status.get(path, IGNORED) == IGNORED) for path, found in files)
        copying.keep_without_database(self._history, self.worktree, marked)

    def _is_ignored(self, path: str, seen: Seen | None = None) -> bool:
        if self.status is not None and path in self.status:
            return self.status[path] == IGNORED
        return path in self.ignored or bool(self.whole and seen and seen.is_ignored)

    def _known(self, paths: Collection[str]) -> dict[str, Seen]:
        if self.whole:
            return last_seen.dirty(self._history, self._root)
        known = last_seen.of(self._history, self._root, paths)
        return {path: seen for path, seen in known.items() if seen.is_dirty}

    def _is_as_known(self, paths: Collection[str]) -> bool:
        """Most edits and reads find that, and then need no lock."""
        self._tip, known = self.room.checked_out(self.worktree), self._known(paths)
        due = [path for path in paths if self._is_due(path, known.get(path))]
        found = dict(on_disk.read_each(self.worktree, due, self._tip or ""))
        try:
            bases = self._bases(list(found))
        except GitError:
            return False
        return len(found) == len(due) and all(
            (seen.content, seen.tip) == (now.content, self._tip) and not self._wants_copy(seen)
            if (seen := known.get(path))
            else self._is_committed(now, bases[path])
            for path, now in found.items()
        )

    def _is_due(self, path: str, seen: Seen | None) -> bool:
        """Whether this file must be read."""
        return (
            seen is None
            or (seen.tip != self._tip and not seen.is_ignored)
            or (self.status is not None and path not in self.status)
            or seen.is_ignored != self._is_ignored(path, seen)
            or on_disk.has_moved(self.worktree, seen)
            or self._wants_copy(seen)
        )

    def _wants_copy(self, seen: Seen) -> bool:
        """Whether to try for a copy of a file that has not changed."""
        is_threatened = seen.path in self.threatened
        if not (is_threatened or self.is_thorough) or seen.content is None or seen.is_output:
            return False
        if seen.unkept:
            return seen.unkept != on_disk.FORGOTTEN and not seen.path.endswith("/")
        may_be_linked = is_threatened and contents.unread_size(seen.content) is not None
        return may_be_linked or not contents.find(self._history, seen.content)

    def _keep_and_compare(self, paths: Collection[str]) -> None:
        room, worktree, status = self.room, self.worktree, self.status
        self._tip, known = room.checked_out(worktree), self._known(paths)
        due = [path for path in {*paths, *known} if self._is_due(path, known.get(path))]
        open_calls = [*filter(None, [self.reporter]), *self._open_calls()]
        kept = self._read_and_keep(due, known, open_calls)
        comparison = Comparison(room, worktree, self._tip, self._began, open_calls)
        newly_ignored = [c.path for c in kept if c.is_ignored and c.seen and not c.seen.is_ignored]
        try:
            with self._history.savepoint():  # the copies stay, whatever becomes of the judging
                if status is not None or newly_ignored:
                    ignoring.move_copies(room, worktree, newly_ignored)
                if status is not None:
                    comparison.deeds.note_commits()
                if not comparison.judge(kept):
                    self._problem = NO_TIME
            if status is not None:
                comparison.note_staging(status)
                with_work = known.keys() - {c.path for c in kept} | {
                    c.path for c in kept if c.is_dirty
                }
                with self._history.savepoint():
                    if not self._problem:
                        comparison.deeds.note_the_rest(status, with_work | self.surplus)
                    staged.note(room, worktree, self._tip, status, open_calls)
                    git_effects.note(room, worktree, self._tip, open_calls)
        except GitError as error:
            self._problem = str(error)

    def _open_calls(self) -> list[OpenCall]:
        """A call whose agent has died or gone quiet can no longer be at work."""
        found = calls.in_worktree(self._history, self._root)
        authors = {call.author.id: call.author for call in found}
        active = {key for key, each in authors.items() if removals.is_active(self.room, each)}
        return [call for call in found if call.author.id in active]

    def _output_among(
        self, due: list[str], known: Mapping[str, Seen], open_calls: list[OpenCall]
    ) -> set[str]:
        """The ignored files that a running command has made, if they are many."""
        began = min((call.at for call in open_calls if call.cause), default=None)
        if began is None or len(due) <= _FEW_OUTPUTS:
            return set()
        made = {
            path
            for path in due
            if self._is_ignored(path) and (path not in known or known[path].is_output)
            if not (rebuilt.is_irreplaceable(path) or path in self.named or path in self.threatened)
            if on_disk.written_at(self.worktree, path) > began - calls.CLOCK_SLACK
        }
        return made if len(made) > _FEW_OUTPUTS else set()

    def _read_and_keep(
        self, due: list[str], known: Mapping[str, Seen], open_calls: list[OpenCall]
    ) -> list[Difference]:
        like, output = self._tip or "", self._output_among(due, known, open_calls)
        try:
            bases = self._bases(due)
        except GitError as error:
            self._problem, bases = str(error), None
        keeper, kept, count = copying.Keeper(self._history, self.worktree), [], 0
        for path, now in on_disk.read_each(self.worktree, due, like, self.threatened, output):
            seen, base, count = known.get(path), (bases or {}).get(path), count + 1
            if path in self.texts and not now.unkept:
                now = on_disk.of_text(self.texts[path], like, now.mode)
            elif now.text == b"" and (seen.content if seen else base) not in (None, now.content):
                now = on_disk.read_once_written(self.worktree, path, like)
            is_ignored = self._is_ignored(path, seen)
            is_dirty = bases is None or self._is_dirty(path, seen, now, base)
            if is_dirty:
                now = self._copied(keeper, path, seen, now)
            if bases is not None and (seen or is_dirty):
                kept.append(Difference(path, seen, now, base, is_dirty, is_ignored))
        if count < len(due):
            self._problem = NO_TIME
        return kept

    def _copied(self, keeper: copying.Keeper, path: str, seen: Seen | None, now: Found) -> Found:
        is_ignored, wants_copy = (
            self._is_ignored(path, seen),
            seen is None or self._wants_copy(seen),
        )
        if seen and not wants_copy:
            if seen.unkept and not on_disk.has_moved(self.worktree, seen):
                return Found(seen.stamp, seen.content, None, seen.unkept, seen.mode, True)
            if seen.content == now.content and not seen.unkept:
                return now._replace(unkept=None)
        if now.unkept != on_disk.LARGE:
            return keeper.keep(path, now, is_ignored=is_ignored)
        if not (wants_copy or path in self.threatened):  # it may be changing all day
            return now
        is_unlinked = self.threatened.get(path)
        now = keeper.keep_large(path, now, is_ignored=is_ignored, is_unlinked=is_unlinked)
        if is_unlinked is not None and now.unkept == on_disk.LARGE:
            self._problem = NO_TIME
        return now

    def _bases(self, paths: list[str]) -> dict[str, str | None]:
        asked = [path for path in paths if not self._is_ignored(path)]
        entries = self.room.git.entries(self._tip, asked) if self._tip else {}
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
        if self.status is not None:
            was_written = seen is None or seen.content != found.content
            return path in self.status or (was_written and not (found.is_opaque and base))
        if seen or base is None or self._tip is None or self.reporter or self.texts:
            return True
        with suppress(GitError):
            return bool(self.room.git.uncommitted(self.worktree, self._tip, {path: found.content}))
        return True

    def _is_submodule(self, path: str) -> bool:
        entry = self.room.git.entries(self._tip or "", [path])[path]
        return entry is not None and entry[1] == objects.SUBMODULE
