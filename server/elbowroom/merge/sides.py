"""One side of a merge: a worktree with its drafts, or a branch with only its commits."""

import os
import stat
import time
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property

from elbowroom import system
from elbowroom.git import installation, modes, objects, repository, working_tree
from elbowroom.git.repository import Head, Worktree
from elbowroom.merge import versions
from elbowroom.merge.versions import Version, id_of
from elbowroom.repo.files import is_behind_link
from elbowroom.repo.room import Room
from elbowroom.store import unsaved
from elbowroom.text import is_binary

DORMANT_DAYS = 7


class Side:
    """One side, for the length of one check. It asks git each thing at most once."""

    def __init__(
        self,
        room: Room,
        head: Head,
        worktree: Worktree | None = None,
        *,
        ref: str | None = None,
        is_default: bool = False,
        buffers: Mapping[str, str] | None = None,
        pending: Mapping[str, bytes | None] | None = None,
        written: Sequence[str] = (),
    ) -> None:
        """`buffers` gives the window that holds each unsaved path. `pending` outranks both.

        `written` are files that somebody is known to be changing.
        """
        self._room = room
        self._git = room.git
        self.head = head
        self.tip = head.tip or ""
        self.ref = ref or (repository.HEADS + head.branch if head.branch else None)
        self.worktree = worktree
        self.is_default = is_default  # whether its branch is the default one
        # In the middle of a rebase or a merge, the files are git's and not anybody's work.
        self.files = None if head.operation else worktree
        self._buffers = buffers or {}
        self._pending = pending or {}
        self._written, self._may_lag = written, False
        self.known_status: dict[str, str] | None = None
        self._last_drafts: tuple[object, dict[str, Version | None]] = ((), {})
        self._state: tuple[Sequence[str] | None, object] = (None, None)
        self.involved = False  # whether any of its work has been looked at

    def state(self, paths: Sequence[str]) -> object:
        """Changes whenever these files' versions may. None if stamps cannot show that."""
        if self.files is None:
            return self.tip, self.ref
        if self._state[0] != paths:
            self._state = paths, self._stamps(self.files, paths)
        return self._state[1]

    def _stamps(self, worktree: Worktree, paths: Sequence[str]) -> object:
        stamps = [system.settled_stamp(worktree.file(path)) for path in paths]
        if None in stamps or any(path in self._pending or path in self._buffers for path in paths):
            return None
        rules = self._git.rules_stamp(worktree, paths)
        return self.tip, self.ref, worktree.root, stamps, rules, working_tree.index_stamp(worktree)

    def lagging(self) -> "Side":
        """A twin for a quick check, whose list of uncommitted files may be some seconds old."""
        twin = copy(self)
        twin._may_lag = True
        return twin

    def uncommitted(self) -> dict[str, str]:
        if self.known_status is None and self._may_lag and self.files:
            recent, is_fresh = self._git.recent_status(self.files)
            if not is_fresh:
                return dict.fromkeys(self._written, "M") | recent
            self.known_status = recent
        if self.known_status is None:
            self.known_status = self._git.status(self.files) if self.files else {}
        return self.known_status

    def touched(self, base: str) -> dict[str, str]:
        """Every path that may differ from base, with A for new ones and D for those gone."""
        self.involved = True
        found = dict(self._git.changed_paths(base, self.tip))
        for path, change in self.uncommitted().items():
            both = found.get(path), change
            if both != ("A", "M") and not (both == ("D", "A") and self._was_left_on_disk(path)):
                found[path] = change
        if self.files:
            for path in (*self._buffers, *self._pending):
                if self._pending.get(path, b"") is None:
                    found[path] = "D"
                elif found.get(path) != "A":
                    known = path in found or os.path.isfile(self.files.file(path))
                    found[path] = "M" if known else "A"
        return found

    @property
    def drafted(self) -> list[str]:
        """The files whose text is not the one on disk."""
        return [*self._buffers, *self._pending] if self.files else []

    @cached_property
    def may_lack_on_disk(self) -> bool:
        """Whether a file that is not on disk can be there all the same."""
        return self.files is None or os.path.exists(f"{self.files.git_dir}/info/sparse-checkout")

    def draft(self, path: str) -> Version | None:
        """A file as it lies in a buffer or on disk, whatever git would make of it."""
        return self._read(self.files, path) if self.files else None

    def current(self, path: str) -> Version | None:
        """A file as a commit of all this side's work would have it."""
        committed = self.committed(self.tip, [path])
        return (committed | self.changes(committed, ()))[path]

    def has_changed(self, path: str, base: str) -> bool:
        return bool(self.changes(self.committed(base, [path]), [base]))

    def lacking(self, paths: Sequence[str]) -> list[str]:
        """Those that may be deleted here, or have become a link or a folder. It reads no file."""
        if (worktree := self.files) is None:
            found = self.committed(self.tip, paths)
            return [path for path, each in found.items() if not each or each.kind != objects.FILE]
        return [
            path
            for path in paths
            if self._pending.get(path, b"") is None
            or not stat.S_ISREG(_mode_on_disk(worktree, path) or 0)
        ]

    def modes(self, paths: Sequence[str]) -> dict[str, bool]:
        """Whether a commit of all this side's work would have each of these files executable."""
        found, worktree = dict.fromkeys(paths, False), self.files
        if worktree and paths:
            key = ("file modes", self._git.rules_stamp(self._room.here, [""]))
            if not self._git.answers.one(key, lambda: modes.are_read_from_disk(worktree.root)):
                return found | dict.fromkeys(modes.staged_executables(worktree.root, paths), True)
            on_disk = {path: _mode_on_disk(worktree, path) for path in paths}
            found |= {path: bool(mode & stat.S_IXUSR) for path, mode in on_disk.items() if mode}
            paths = [path for path, mode in on_disk.items() if mode is None]
        return found | dict.fromkeys(self._git.executables(self.tip, paths) if paths else (), True)

    def with_new_mode(self, paths: Sequence[str], commit: str) -> list[str]:
        """Those of a commit's files whose executable bit this side has changed."""
        before = set(self._git.executables(commit, paths)) if paths else set()
        return [path for path, now in self.modes(paths).items() if now != (path in before)]

    def committed(self, commit: str, paths: Sequence[str]) -> dict[str, Version | None]:
        entries = self._git.entries(commit, paths)
        return {path: versions.committed(entries[path]) for path in paths}

    def changes(
        self, originals: Mapping[str, Version | None], bases: Sequence[str]
    ) -> dict[str, Version | None]:
        """This side's version of each file that differs from the one in these commits.

        It is None if the file is deleted.
        """
        if self.files is None:
            current = self.committed(self.tip, list(originals))
        else:
            # My side is asked the same for each other side.
            paths = list(originals)
            moved = {p for base in bases for p in self._git.maybe_changed(base, self.tip, paths)}
            asked = [(path, id_of(version), path in moved) for path, version in originals.items()]
            last, current = self._last_drafts
            if last != asked:
                current = self._drafts(self.files, originals, moved)
                self._last_drafts = asked, current
        changed = {
            p: version for p, version in current.items() if id_of(version) != id_of(originals[p])
        }
        self.involved |= bool(changed)
        return changed

    def _drafts(
        self, worktree: Worktree, originals: Mapping[str, Version | None], moved: set[str]
    ) -> dict[str, Version | None]:
        """The files that differ from `originals`. One that commits `moved` may look unchanged."""
        found = {}
        for path, original in originals.items():
            draft = self._read(worktree, path)
            if id_of(draft) != id_of(original) or path in moved:
                found[path] = draft
        if not found:
            return found
        tips = self.committed(self.tip, list(found))
        self._convert_line_ends(worktree, found, tips)
        edited = [path for path in found if id_of(found[path]) != id_of(tips[path])]
        for path, draft in found.items():
            tip = tips[path]
            if draft and tip and draft.id == tip.id:  # without core.symlinks, a link is a file
                found[path] = draft._replace(kind=tip.kind)
        real = self._real_changes(worktree, {path: found[path] for path in edited}, tips)
        attributes = self._git.attributes(worktree, list(real))
        for path in edited:
            draft = found[path]
            was_removed = originals[path] is not None and tips[path] is None
            if path not in real or (was_removed and self._was_left_on_disk(path)):
                found[path] = tips[path]
            elif draft and (draft.kind == objects.SUBMODULE or is_behind_link(worktree, path)):
                found[path] = None
            elif draft and attributes[path] and self._is_filtered(worktree, attributes[path]):
                found[path] = draft._replace(opaque=versions.FILTERED)
        return found

    def _was_left_on_disk(self, path: str) -> bool:
        """Whether a file that its commits deleted was left, as by `git rm --cached`.

        One that was written since the last commit has been put back.
        """
        worktree = self.files
        if worktree is None or path in self._pending or path in self._buffers:
            return False
        if not repository.has_moved_since_change_of(worktree, path):
            return False
        key = ("tracked", worktree.root, path, working_tree.index_stamp(worktree))
        return not self._git.answers.one(key, lambda: installation.is_tracked(worktree.root, path))

    def _is_filtered(self, worktree: Worktree, attributes: Mapping[str, str]) -> bool:
        return versions.is_filtered(attributes, self._git.settings(worktree))

    def _read(self, worktree: Worktree, path: str) -> Version | None:
        if path in self._pending:
            text = self._pending[path]
            return None if text is None else versions.of_text(text, self.tip)
        if window := self._buffers.get(path):
            text = unsaved.read(self._room.space, window, path)
            if text is not None:
                return versions.of_text(text, self.tip, window)
        return versions.on_disk(worktree, path, self.tip)

    def _convert_line_ends(
        self,
        worktree: Worktree,
        found: dict[str, Version | None],
        tips: Mapping[str, Version | None],
    ) -> None:
        with_crlf = {p: d for p, d in found.items() if d and d.data and b"\r\n" in d.data}
        for path, attributes in self._git.attributes(worktree, list(with_crlf)).items():
            draft, tip = with_crlf[path], tips[path]
            data = draft.data or b""
            rule = versions.line_end_rule(attributes, self._git.settings(worktree))
            if rule == "never" or draft.id == id_of(tip):
                continue
            converted = versions.of_text(data.replace(b"\r\n", b"\n"), self.tip, draft.unsaved_by)
            if rule == "always" or converted.id == id_of(tip) or not self._keeps_crlf(data, tip):
                found[path] = converted

    def _keeps_crlf(self, data: bytes, tip: Version | None) -> bool:
        if is_binary(data):
            return True
        return bool(tip and tip.kind == objects.FILE and self._git.has_crlf(tip.id))

    def _real_changes(
        self,
        worktree: Worktree,
        edited: Mapping[str, Version | None],
        tips: Mapping[str, Version | None],
    ) -> set[str]:
        """The edited files that git counts: not those that are ignored, sparse or filtered."""
        typed, saved = set(), {}
        for path, draft in edited.items():
            tip = tips[path]
            if path in self._pending or (draft and draft.unsaved_by):
                typed.add(path)
            elif not (tip and tip.kind == objects.SUBMODULE):  # only a committed pointer counts
                saved[path] = id_of(draft)
        typed -= self._git.ignored(worktree, [path for path in typed if tips[path] is None])
        if self.known_status is not None:
            return typed | (saved.keys() & self.known_status.keys())
        return typed | self._git.uncommitted(worktree, self.tip, saved)


def _mode_on_disk(worktree: Worktree, path: str) -> int | None:
    try:
        return os.lstat(worktree.file(path)).st_mode
    except OSError:
        return None


def is_dormant(side: Side, worktree: Worktree) -> bool:
    cutoff = time.time() - DORMANT_DAYS * 24 * 3600
    return not repository.was_used_since(worktree, cutoff) and all(
        _last_change(worktree.file(path)) <= cutoff for path in side.uncommitted()
    )


def _last_change(file: str) -> float:
    """When a file last changed, or if it is deleted, the nearest folder that is left."""
    while not os.path.lexists(file):
        file = os.path.dirname(file)
    return os.lstat(file).st_mtime
