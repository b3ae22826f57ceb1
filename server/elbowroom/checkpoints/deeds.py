"""Records what each change is to a turn: its own deed, or only something that git brought.

Two kinds of deed leave no uncommitted line, and are sought here: a new mode, and what one command
both writes and commits.
"""

import json
import os
import stat
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from elbowroom.authorship import lines, record, turns
from elbowroom.authorship.credits import NO_WORK, Author, Credit
from elbowroom.authorship.record import DOUBTFUL, NOTED, PROBABLE, SURE, Change
from elbowroom.checkpoints import contents, differences, landmarks, last_seen, on_disk
from elbowroom.checkpoints.calls import DISCARDS, OpenCall
from elbowroom.checkpoints.differences import Difference
from elbowroom.edits.edit import Written
from elbowroom.git import objects, working_tree
from elbowroom.git.history import commit_of
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room

_OWN_COMMITS = ("commit:", "commit (amend):", "commit (initial):", "revert:")
_MIXING = {"merge", "pull", "rebase", "cherry-pick", "am", "stash"}  # others' lines into the files
_COARSEST_CLOCK = 2.0  # of a file system, in seconds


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

    def add(self, change: Difference, row: Change, able: Sequence[OpenCall]) -> None:
        """`able` are the calls during which it may have come about."""
        seen, call, new_mode = change.seen, change.call, change.found.mode
        old_mode = seen.mode if seen else self._mode_when_clean(change)
        row = row._replace(old_mode=old_mode, new_mode=new_mode)
        record.add(self._history, row._replace(deed=call and self._deed(change, call)))
        if call is None:
            self._note_disputed(row, [each for each in able if self._deed(change, each)])

    def _deed(self, change: Difference, call: OpenCall) -> str | None:
        path, verbs = change.path, set(call.git_verbs)
        if call.restores or not change.is_written or not (call.cause or change.call is call):
            return None
        if call.expects(path, change.found.content or ""):
            return SURE
        is_named = call.named.get(path, DISCARDS) != DISCARDS
        if change.seen and path in self._brought:
            return DOUBTFUL if is_named and change.is_dirty else None
        if not is_named:
            if on_disk.changed_at(self._worktree, path) < call.at - _COARSEST_CLOCK:
                return None  # as one that no checkpoint had room for
            is_discard = not change.is_dirty and bool(change.gone)
            if "stash" in verbs and (is_discard or not call.runs_unknown):
                return None
            if verbs & _MIXING - {"stash"} and (not call.runs_unknown or self._is_merging()):
                return None
            if change.credit == NO_WORK and not is_discard:
                return None
        return _certainty(call, path)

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

    def _row(self, path: str, before: str | None, after: str | None, *modes: int) -> Change:
        row = Change(self._root, path, before, after, after, NOTED, NO_WORK, time.time(), False)
        return row._replace(old_mode=modes[0], new_mode=modes[1])

    @cached_property
    def _steps(self) -> list[tuple[str | None, str, bool]]:
        """How HEAD took the files along during the open commands, and whether by a new commit."""
        if not (self._commands and self._tip):
            return []
        log = self._room.git.head_log(self._worktree)
        last = landmarks.of(self._history, self._root, landmarks.HEAD_MOVE)
        since = next((at for at in range(len(log) + 1) if str(log[at : at + 1]) == last), 0)
        keeps_files = not any(call.brings_commits for call in self._commands)
        held, steps = log[since].commit if since < len(log) else None, []
        if log and held is None:  # the log may have expired, and its first commit have a parent
            held = commit_of(self._root, f"{log[-1].commit}^")
        for move in reversed(log[:since]):
            if not (keeps_files and move.message.startswith("reset:")):
                steps.append((held, move.commit, move.message.startswith(_OWN_COMMITS)))
                held = move.commit
        return steps

    @cached_property
    def _brought(self) -> set[str]:
        steps = [(old, new) for old, new, is_own in self._steps if old and not is_own]
        return {path for each in self._room.git.changes(steps).values() for path in each}

    def note_commits(self) -> None:
        """Records the changes of new commits that no checkpoint saw in the files."""
        git = self._room.git
        runners = [call for call in self._commands if call.git_verbs]
        runners = runners or [call for call in self._commands if call.runs_unknown]
        for old, new, is_own in self._steps if runners else ():
            if is_own:
                paths = list(git.changed_paths(old, new)) if old else git.files_in(new)
                for row in self._unseen(old, new, paths, runners):
                    self._note_of(runners, row)

    def _unseen(
        self, old: str | None, new: str, paths: list[str], runners: Sequence[OpenCall]
    ) -> Iterator[Change]:
        known = last_seen.of(self._history, self._root, paths)
        named = {path for call in runners for path in call.named}
        is_open_ended = any(call.runs_unknown for call in runners)
        is_mixed = any(map(_mixes_before_commit, runners))
        paths = [p for p in paths if p in self._brought or not (p in known and known[p].is_dirty)]
        befores, afters = self._files_in(old, paths), self._files_in(new, paths)
        for path in paths:
            (before, old_mode), (after, new_mode) = befores[path], afters[path]
            if (seen := known.get(path)) and seen.is_dirty:
                if path not in named and not is_open_ended:
                    continue
                before, old_mode = seen.content, seen.mode
            elif seen and seen.base == after and seen.at >= min(call.at for call in runners):
                continue
            elif before == after:
                old_mode = self._other_modes.get(path, old_mode)
            is_doubtful = is_mixed and path not in named
            is_change = (before, kind_of(old_mode)) != (after, kind_of(new_mode))
            if is_change and (is_open_ended or not is_doubtful):
                row = self._row(path, before, after, old_mode, new_mode)
                yield row._replace(deed=DOUBTFUL if is_doubtful else None)

    def _files_in(self, commit: str | None, paths: list[str]) -> dict[str, tuple[str | None, int]]:
        """The content and mode of each. A submodule counts as no file."""
        found: dict[str, tuple[str | None, int]] = dict.fromkeys(paths, (None, 0))
        if commit:
            modes = self._room.git.modes(commit, paths)
            for path, entry in self._room.git.entries(commit, paths).items():
                if entry and entry[1] != objects.SUBMODULE:
                    is_link = entry[1] == objects.LINK
                    found[path] = entry[0], modes[path] if is_link else stat.S_IMODE(modes[path])
        return found

    @cached_property
    def _other_modes(self) -> dict[str, int]:
        """Of the files whose mode was their only uncommitted change."""
        return dict(json.loads(landmarks.of(self._history, self._root, landmarks.MODES) or "{}"))

    def _mode_when_clean(self, change: Difference) -> int:
        if change.base is None:
            return 0
        path, now = change.path, change.found.mode
        committed = self._files_in(self._tip, [path])[path][1]
        if kind_of(committed) == kind_of(now):
            return self._other_modes.get(path, now)
        is_same_type = now and stat.S_ISLNK(committed) == stat.S_ISLNK(now)
        if is_same_type and not self._trusts_modes():
            return now
        return self._other_modes.get(path, committed)

    def _trusts_modes(self) -> bool:
        settings = self._room.git.settings(self._worktree)
        return not working_tree.is_off(settings.get("core.filemode", "true"))

    def note_mode(self, path: str, content: str | None, old: int, new: int) -> None:
        if old and new and kind_of(old) != kind_of(new):
            self._note_of(self._commands, self._row(path, content, content, old, new))

    def note_modes(self, status: Mapping[str, str], with_work: Collection[str]) -> None:
        """Git lists a file whose mode has changed, though it holds no work."""
        listed = [path for path, code in status.items() if "M" in code]
        old, new = self._other_modes, dict[str, int]()
        paths = [path for path in {*listed, *old} if path not in with_work]
        for path, (content, committed) in self._files_in(self._tip, paths).items():
            mode = on_disk.read(self._worktree, path, "", on_disk.OUTPUT).mode
            if content and mode and self._trusts_modes():
                self.note_mode(path, content, old.get(path, committed), mode)
                new |= {path: mode} if kind_of(mode) != kind_of(committed) else {}
        if new != old:
            landmarks.put(self._history, self._root, landmarks.MODES, json.dumps(new))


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
    if row is None or row.deed == SURE or written.before in (None, written.after):
        return
    before = contents.read(history, row.before)
    if before is None and row.before and row.before == row.base:
        before = room.git.blobs([row.base])[row.base]
    is_all = lines.of(before) == lines.of(written.before)
    if turn := turns.latest(history, author.id):
        record.set_deed(history, row, turn.id, SURE if is_all else DOUBTFUL)
    elif row.deed:  # a person saved it while an agent's command ran
        record.set_deed(history, row, row.turn, None if is_all else DOUBTFUL)
