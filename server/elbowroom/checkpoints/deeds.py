"""Records what each change is to a turn: its own deed, or only something that git brought.

Some deeds leave no uncommitted line, and are sought here: a new mode, other line ends, and what
one command both writes and commits.
"""

import json
import os
import stat
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from elbowroom import limits
from elbowroom.authorship import lines, record, turns
from elbowroom.authorship.credits import NO_WORK, Author, Credit
from elbowroom.authorship.record import DOUBTFUL, NOTED, PROBABLE, SURE, Change
from elbowroom.checkpoints import contents, differences, landmarks, last_seen, on_disk, staged
from elbowroom.checkpoints.calls import DISCARDS, OpenCall
from elbowroom.checkpoints.copying import Keeper
from elbowroom.checkpoints.differences import Difference
from elbowroom.edits.edit import Written
from elbowroom.git import objects, working_tree
from elbowroom.git.history import commit_of
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room

_OWN_COMMITS = ("commit:", "commit (amend):", "commit (initial):", "revert:")
_MIXING = {"merge", "pull", "rebase", "cherry-pick", "am", "stash"}  # others' lines into the files
_COARSEST_CLOCK = 2.0  # of a file system, in seconds


class _File(NamedTuple):
    content: str | None = None
    mode: int = 0

    def differs_from(self, other: "_File") -> bool:
        return (self.content, kind_of(self.mode)) != (other.content, kind_of(other.mode))


class _Step(NamedTuple):
    """A move of HEAD that took the files along."""

    old: str | None
    new: str
    is_own: bool  # a new commit, as opposed to a checkout, merge or copy


def kind_of(mode: int) -> int:
    """The mode as git has it."""
    return stat.S_IFLNK if stat.S_ISLNK(mode) else 0o100755 if mode & 0o100 else 0o100644


class Deeds:
    """Of one checkpoint."""

    def __init__(
        self, room: Room, worktree: Worktree, tip: str | None, open_calls: Sequence[OpenCall]
    ) -> None:
        self._room, self._worktree, self._tip = room, worktree, tip
        self._history, self._root = room.space.history, worktree.root
        self._commands = [call for call in open_calls if call.cause]
        self._restored = {path for call in open_calls if call.restores for path in call.expected}

    def add(self, change: Difference, row: Change, able: Sequence[OpenCall]) -> None:
        """`able` are the calls during which it may have come about."""
        seen, call = change.seen, change.call
        before = _File(seen.content, seen.mode) if seen else self._when_clean(change)
        row = row._replace(old_mode=before.mode, new_mode=change.found.mode)
        if call and before.content == row.before:
            record.add(self._history, row._replace(deed=self._deed(change, call)))
            return
        record.add(self._history, row)
        row = row._replace(before=before.content)
        if row.before == row.after:
            return
        if call is None:
            self._note_disputed(row, [c for c in able if c.cause and self._deed(change, c)])
        elif deed := self._deed(change, call):
            self._note(row, call.author, deed)

    def _deed(self, change: Difference, call: OpenCall) -> str | None:
        path, verbs, is_deleted = change.path, set(call.git_verbs), change.found.content is None
        if call.restores or not change.is_written:
            return None
        if call.expects(path, change.found.content or ""):
            return SURE
        is_named = path in call.named and call.named[path] != DISCARDS
        if change.seen and path in self._brought:
            return DOUBTFUL if is_named and change.is_dirty else None
        if is_named or (is_deleted and path in call.named and "stash" not in verbs):
            return SURE
        if on_disk.changed_at(self._worktree, path) < call.at - _COARSEST_CLOCK:
            return None  # as one that no earlier checkpoint had room for
        is_discard = not change.is_dirty and bool(change.gone)
        if "stash" in verbs:
            return DOUBTFUL if call.runs_unknown and not is_discard else None
        if verbs & _MIXING and (not call.runs_unknown or self._is_merging()):
            return None
        return None if change.credit == NO_WORK and not is_discard else _certainty(call, path)

    def _is_merging(self) -> bool:
        is_squashing = os.path.exists(f"{self._worktree.git_dir}/SQUASH_MSG")
        return is_squashing or bool(self._room.head(self._worktree).operation)

    def _note_disputed(self, row: Change, suspects: Sequence[OpenCall]) -> None:
        naming = [call for call in suspects if row.path in call.named]
        for author in {call.author for call in naming or suspects}:
            self._note(row, author, DOUBTFUL)

    def _note(self, row: Change, author: Author, deed: str) -> None:
        if turn := turns.latest(self._history, author.id):
            credit = Credit(author, row.at, is_work=False)
            noted = row._replace(how=NOTED, credit=credit, turn=turn.id, deed=deed, call_id=None)
            record.add(self._history, noted)

    def _note_of(self, calls: Sequence[OpenCall], row: Change) -> None:
        naming = [call for call in calls if row.path in call.named]
        if call := differences.sole(naming or calls):
            self._note(row, call.author, row.deed or _certainty(call, row.path))
        else:
            self._note_disputed(row, calls)

    def _row(self, path: str, before: _File, after: _File) -> Change:
        ids = before.content, after.content, after.content
        row = Change(self._root, path, *ids, NOTED, NO_WORK, time.time(), was_clean=False)
        return row._replace(old_mode=before.mode, new_mode=after.mode)

    @cached_property
    def _moves(self) -> tuple[list[_Step], str | None]:
        """Those during the open commands, and the commit whose files they left on disk."""
        if not (self._commands and self._tip):
            return [], self._tip
        log = self._room.git.head_log(self._worktree)
        last = landmarks.of(self._history, self._root, landmarks.HEAD_MOVE)
        since = next((at for at in range(len(log) + 1) if str(log[at : at + 1]) == last), 0)
        if not since:
            return [], self._tip
        keeps_files = any("reset" in c.git_verbs and not c.brings_commits for c in self._commands)
        held, steps = log[since].commit if since < len(log) else None, []
        if log and held is None:  # the log may have expired, and its first commit have a parent
            held = commit_of(self._root, f"{log[-1].commit}^")
        for move in reversed(log[:since]):
            if not (keeps_files and move.message.startswith("reset:")):
                steps.append(_Step(held, move.commit, move.message.startswith(_OWN_COMMITS)))
                held = move.commit
        return steps, held

    @cached_property
    def _brought(self) -> set[str]:
        steps = [(old, new) for old, new, is_own in self._moves[0] if old and not is_own]
        return {path for each in self._room.git.changes(steps).values() for path in each}

    def note_commits(self) -> None:
        """Records the changes of new commits that no checkpoint saw in the files."""
        runners = [call for call in self._commands if call.git_verbs]
        runners = runners or [call for call in self._commands if call.runs_unknown]
        for step in self._moves[0] if runners else ():
            for row in self._unseen(step, runners) if step.is_own else ():
                self._note_of(runners, row)

    def _unseen(self, step: _Step, runners: Sequence[OpenCall]) -> Iterator[Change]:
        git, began = self._room.git, min(call.at for call in runners)
        named = {path for call in runners for path in call.named}
        paths = list(git.changed_paths(step.old, step.new) if step.old else git.files_in(step.new))
        staged_earlier = staged.waiting(self._history, self._root)
        paths = [path for path in paths if path not in staged_earlier or path in named]
        known = last_seen.of(self._history, self._root, paths)
        is_open_ended = any(call.runs_unknown for call in runners)
        is_mixed = any(map(_mixes_before_commit, runners))
        paths = [p for p in paths if not (p in known and known[p].is_dirty) or p in self._brought]
        if len(paths) > limits.CHECKPOINT_FILES:  # one row stands for all, as for a full folder
            yield self._row("./", _File(f"folder {step.old}"), _File(f"folder {step.new}"))
            return
        befores, afters = self._files_in(step.old, paths), self._files_in(step.new, paths)
        for path in paths:
            before, seen = self._without_work.get(path, befores[path]), known.get(path)
            if seen and seen.is_dirty:
                before = _File(seen.content, seen.mode)
            elif seen and seen.at >= began and seen.base == afters[path].content:
                continue  # a checkpoint of this file alone came first
            may_have_written = is_open_ended or not (is_mixed or (seen and seen.is_dirty))
            if before.differs_from(afters[path]) and (path in named or may_have_written):
                row = self._row(path, before, afters[path])
                yield row._replace(deed=DOUBTFUL if is_mixed and path not in named else None)

    def _files_in(self, commit: str | None, paths: list[str]) -> dict[str, _File]:
        """A submodule counts as no file."""
        found = dict.fromkeys(paths, _File())
        if commit:
            modes = self._room.git.modes(commit, paths)
            for path, entry in self._room.git.entries(commit, paths).items():
                if entry and entry[1] != objects.SUBMODULE:
                    found[path] = _File(entry[0], _as_on_disk(modes[path]))
        return found

    @cached_property
    def _without_work(self) -> dict[str, _File]:
        """The files that last differed from their commit in nothing but mode or line ends."""
        stored = json.loads(landmarks.of(self._history, self._root, landmarks.WITHOUT_WORK) or "{}")
        return {path: _File(*each) for path, each in stored.items()}

    @cached_property
    def _reset_paths(self) -> dict[str, _File]:
        """Those that `git reset` has made uncommitted without writing them."""
        held, tip = self._moves[1], self._tip
        paths = self._room.git.changed_paths(held, tip) if held and tip else {}
        return self._files_in(held, list(paths))

    def _when_clean(self, change: Difference) -> _File:
        """What a file was that the last checkpoint found no work in."""
        path, mode = change.path, change.found.mode
        if earlier := self._without_work.get(path) or self._reset_paths.get(path):
            return earlier
        if change.base is None:
            return _File()
        committed = self._files_in(self._tip, [path])[path]
        is_same_type = mode and stat.S_ISLNK(committed.mode) == stat.S_ISLNK(mode)
        if kind_of(committed.mode) == kind_of(mode) or (is_same_type and not self._trusts_modes()):
            return committed._replace(mode=mode)
        return committed

    def _trusts_modes(self) -> bool:
        settings = self._room.git.settings(self._worktree)
        return not working_tree.is_off(settings.get("core.filemode", "true"))

    def note_mode(self, path: str, content: str | None, old: int, new: int) -> None:
        if old and new:
            self._note_if_changed(path, _File(content, old), _File(content, new))

    def _note_if_changed(self, path: str, before: _File, after: _File) -> None:
        if before.differs_from(after) and path not in self._restored:
            self._note_of(self._commands, self._row(path, before, after))

    def note_the_rest(self, status: Mapping[str, str], with_work: Collection[str]) -> None:
        """Git lists a file whose mode or line ends have changed, though it holds no work."""
        old, new = self._without_work, dict[str, _File]()
        listed = {path for path, code in status.items() if code[1:] == "M" or code == "M "}
        paths = [path for path in listed | old.keys() if path not in with_work]
        for path, committed in self._files_in(self._tip, paths).items():
            found = on_disk.read(self._worktree, path, self._tip or "")
            if not (committed.content and found.content):
                continue
            plain = objects.blob_id((found.text or b"").replace(b"\r\n", b"\n"), committed.content)
            content = found.content if plain == committed.content else committed.content
            now = _File(content, found.mode if self._trusts_modes() else committed.mode)
            if now != old.get(path) and content != committed.content:
                Keeper(self._history, self._worktree).keep(path, found, is_ignored=False)
            if path in listed or path not in self._brought:
                self._note_if_changed(path, old.get(path, committed), now)
            new |= {path: now} if path in listed and now.differs_from(committed) else {}
        if new != old:
            landmarks.put(self._history, self._root, landmarks.WITHOUT_WORK, json.dumps(new))


def _as_on_disk(mode: int) -> int:
    return mode if stat.S_ISLNK(mode) else stat.S_IMODE(mode)


def _certainty(call: OpenCall, path: str) -> str:
    if path in call.named:
        return SURE
    return DOUBTFUL if call.may_be_idle and not call.has_run else PROBABLE


def _mixes_before_commit(call: OpenCall) -> bool:
    verbs = list(call.git_verbs)
    return "commit" in verbs and not _MIXING.isdisjoint(verbs[: verbs.index("commit")])


def take_over(room: Room, author: Author, written: Written) -> None:
    """Another hook's checkpoint came first, and could not tell whose the change was."""
    history = room.space.history
    row = record.last(history, written.worktree.root, written.path)
    if row is None or row.deed == SURE or row.credit.is_certain or written.before is None:
        return
    before = contents.read(history, row.before)
    if before is None and row.before and row.before == row.base:
        before = room.git.blobs([row.base])[row.base]
    is_all = row.deed != DOUBTFUL and lines.of(before) == lines.of(written.before)
    if turn := turns.latest(history, author.id):
        record.set_deed(history, row, turn.id, SURE if is_all else DOUBTFUL)
    else:  # a person's save, perhaps while an agent's command ran
        record.set_deed(history, row, row.turn, None if is_all else DOUBTFUL)
