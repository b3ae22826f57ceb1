"""The second half of a checkpoint: whose each change is, and what it destroyed."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from elbowroom import limits
from elbowroom.authorship import ledgers, lines, turns
from elbowroom.authorship.credits import NO_WORK, Credit
from elbowroom.authorship.ledgers import Ledger
from elbowroom.authorship.record import WRITTEN, Change
from elbowroom.checkpoints import (
    calls,
    contents,
    differences,
    git_effects,
    last_seen,
    loss_check,
    on_disk,
    versions,
)
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.deeds import Deeds
from elbowroom.checkpoints.differences import Difference
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.errors import GitError
from elbowroom.git import deadline, working_tree
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room

# Of the time, for recording what has been compared. If git were asked too late, all would be
# undone, and every later checkpoint would fail in the same way.
_SHARE_SPARED = 0.55


class Comparison:
    def __init__(
        self,
        room: Room,
        worktree: Worktree,
        tip: str | None,
        began: float,
        open_calls: Sequence[OpenCall],
    ) -> None:
        self._room, self._worktree, self._tip = room, worktree, tip
        self._history, self._root = room.space.history, worktree.root
        self._began, self._open_calls = began, open_calls
        self.deeds = Deeds(room, worktree, tip, open_calls)

    def judge(self, kept: list[Difference]) -> bool:
        """In the order given. False if time ran out; the next checkpoint goes on from there."""
        moved_on = []
        for change in kept:
            if not self._note_if_unchanged(change):
                moved_on.append(change)
        spared = deadline.seconds_left() * _SHARE_SPARED
        committed = self._committed_texts(moved_on)
        compared: list[Difference] = []
        places = {text: n for n, text in enumerate(dict.fromkeys(map(_text_moved, moved_on)))}
        for change in sorted(moved_on, key=lambda each: places[_text_moved(each)]):
            is_late = deadline.seconds_left() < max(spared, -on_disk.GRACE_SECONDS)
            if compared and is_late and _text_moved(change) != _text_moved(compared[-1]):
                break
            differences.attribute(change, self._able(change))
            self._load_lines(change, committed)
            differences.take_out_gone(change)
            differences.carry_over(change)
            if self._only_seems_changed(change):
                change.carried = dict.fromkeys(change.new_lines, NO_WORK)
            compared.append(change)
        moved = differences.moved_between(compared)
        sources = {
            call.id: git_effects.source_of(self._room, self._worktree, call)
            for call in self._open_calls
            if call.git_verbs and any(c.call is call and c.is_dirty for c in compared)
        }
        for change in compared:
            popped = change.call is not None and "stash" in change.call.git_verbs
            elsewhere = ledgers.elsewhere(self._history, self._root, change.path) if popped else []
            differences.credit_added(
                change, moved, elsewhere, sources.get(change.call.id) if change.call else None
            )
            self._record(change)
        rewritten = {change.path for change in compared if change.is_dirty and change.is_written}
        git_effects.release_applied(self._room, self._worktree, rewritten)
        loss_check.record(self._room, self._worktree, compared)
        return len(compared) == len(moved_on)

    def _note_if_unchanged(self, change: Difference) -> bool:
        """A file that has got its first copy may have a new id, and lines, yet be as it was."""
        seen, found = change.seen, change.found
        if not (seen and change.is_dirty and seen.base == change.base):
            return False
        is_untouched = seen.unkept and not on_disk.has_moved(self._worktree, seen)
        if seen.content != found.content and not is_untouched:
            return False
        now = seen._replace(
            stamp=found.stamp,
            content=found.content,
            unkept=found.unkept,
            mode=found.mode,
            tip=self._tip,
            is_opaque=found.is_opaque,
            is_ignored=change.is_ignored,
        )
        if (now.content, now.is_opaque) != (seen.content, seen.is_opaque):
            ledgers.put(
                self._history, self._root, now.path, Ledger.all_by([NO_WORK, *seen.credits][-1])
            )
        if now != seen:
            self.deeds.note_mode(now.path, now.content, seen.mode, now.mode)
            last_seen.put(self._history, self._root, now)
        return True

    def _able(self, change: Difference) -> list[OpenCall]:
        """After a checkpoint that was not whole, a change may be older than the call."""
        return [
            call
            for call in self._open_calls
            if not call.after_gap
            or on_disk.changed_at(self._worktree, change.path) > call.at - calls.CLOCK_SLACK
        ]

    def _committed_texts(self, moved_on: Sequence[Difference]) -> dict[str, bytes]:
        wanted = {
            base
            for change in moved_on
            for base, is_opaque in (
                (change.base, change.found.is_opaque or self._is_too_big(change)),
                (change.seen.base, change.seen.is_opaque) if change.seen else (None, None),
            )
            if base and not is_opaque
        }
        try:
            return self._room.git.blobs(list(wanted)) if wanted else {}
        except GitError:
            if deadline.has_passed():
                raise
        found: dict[str, bytes] = {}
        for base in wanted:  # one of them has been pruned, or is not in a partial clone
            with suppress(GitError):
                found |= self._room.git.blobs([base])
        return found

    def _is_too_big(self, change: Difference) -> bool:
        entry = change.base and self._room.git.entries(self._tip or "", [change.path])[change.path]
        return bool(entry and entry[2] > limits.FILE_BYTES)

    def _load_lines(self, change: Difference, committed: Mapping[str, bytes]) -> None:
        seen, found = change.seen, change.found
        base = lines.of(committed.get(change.base or ""))
        change.ledger = ledgers.of(self._history, self._root, change.path)
        change.new_lines = lines.of_file(found.content, None if found.is_opaque else found.text)
        if change.is_dirty:
            change.new_work = (
                change.new_lines if found.is_opaque else lines.work(change.new_lines, base)
            )
        if seen is None:
            change.old_text, change.old_lines = committed.get(change.base or ""), base
            return
        change.old_text = text = (
            None if seen.is_opaque else contents.read(self._history, seen.content)
        )
        change.old_lines = lines.of_file(seen.content, text)
        old_base = base if seen.base == change.base else lines.of(committed.get(seen.base or ""))
        change.old_committed_text = committed.get(seen.base or "")
        is_unread = seen.content is not None and text is None
        change.old_work = change.old_lines if is_unread else lines.work(change.old_lines, old_base)

    def _record(self, change: Difference) -> None:
        history, root, seen, found = self._history, self._root, change.seen, change.found
        now = Seen(
            path=change.path,
            stamp=found.stamp,
            content=found.content,
            unkept=found.unkept,
            mode=found.mode,
            tip=self._tip,
            base=change.base,
            is_dirty=change.is_dirty,
            at=time.time(),
            credits=change.ledger.credits_in(change.new_work),
            staged_by=seen.staged_by if seen and change.is_dirty else None,
            is_opaque=found.is_opaque,
            is_ignored=change.is_ignored,
        )
        last_seen.put(history, root, now)
        self._trim_ledger(change)
        ledgers.put(history, root, change.path, change.ledger)
        self.deeds.add(change, self._as_recorded(change, now), self._able(change))
        if seen and seen.content and (change.is_written or not change.is_dirty):
            versions.set_superseded(
                history, root, change.path, seen.content, self._began, not change.is_written
            )
        if not (change.call and change.is_written) or change.call.restores:
            return
        if change.is_dirty and found.content:
            label = change.call.author.name if change.is_sure else f"{change.call.author.name}?"
            versions.set_author(history, root, change.path, found.content, label)

    def _trim_ledger(self, change: Difference) -> None:
        """Only at a plain edit, and not while a stash may bring any line back."""
        is_edit = change.how == WRITTEN and change.is_dirty and change.is_written
        if not (is_edit and change.call and not change.call.git_verbs):
            return
        if change.ledger.has_long_past() and not self._room.git.stashes():
            work = [*change.old_work, *change.new_work]
            deleted = map(lines.of_deletion, work)
            change.ledger.forget_old([*change.old_lines, *change.new_lines, *work, *deleted])

    def _as_recorded(self, change: Difference, now: Seen) -> Change:
        seen, call, how = change.seen, change.call, change.how
        credit = change.credit._replace(at=now.at)
        if now.content is None and change.is_sure and change.is_written:  # deleted by its name
            how, credit = WRITTEN, Credit(change.actor, now.at)
        turn = turns.latest(self._history, call.author.id) if call else None
        is_commands_work = (
            call
            and call.cause
            and change.is_written
            and not (change.is_ignored or change.path.endswith("/"))
            and any(each.is_own(change.actor) for each in now.credits)
        )
        return Change(
            worktree=self._root,
            path=change.path,
            before=seen.content if seen else change.base,
            after=now.content if now.is_dirty else change.base,
            base=change.base,
            how=how,
            credit=credit,
            at=now.at,
            was_clean=seen is None,
            has_lines=not now.is_opaque,
            turn=turn.id if turn else None,
            call_id=call.id if call and is_commands_work else None,
        )

    def _only_seems_changed(self, change: Difference) -> bool:
        """Git distrusts a stamp from the same second as its index, and compares the file's text.

        We run no filter, so a file of LFS then differs, though nobody has written to it.
        """
        if change.seen or change.is_sure or not (change.found.is_opaque and change.base):
            return False
        indexed_at = on_disk.indexed_at(self._worktree)
        if not int(indexed_at) <= on_disk.changed_at(self._worktree, change.path) <= indexed_at:
            return False
        return "filter" in working_tree.attributes(self._root, [change.path])[change.path]

    def note_staging(self, status: Mapping[str, str]) -> None:
        commands = [call for call in self._open_calls if call.cause]
        call = differences.sole([call for call in commands if call.git_verbs] or commands)
        stager = Credit(call.author if call else None, time.time())
        staged = {path for path, code in status.items() if code[0] not in " ?!"}
        last_seen.set_staged(self._history, self._root, staged, stager)


def _text_moved(change: Difference) -> str:
    """The same for both ends of a rename, which must be compared together."""
    return change.found.content or (change.seen.content if change.seen else change.base) or ""
