"""Which of the lines that left a file are a loss, and who is to hear of it.

A loss is uncommitted lines, not the actor's own, that are now in no file, commit or stash.
"""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from elbowroom import limits
from elbowroom.authorship import lines, readings, turns
from elbowroom.authorship.credits import Author, Credit, newest_of
from elbowroom.authorship.lines import Lines
from elbowroom.checkpoints import contents, losses, on_disk, rebuilt
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.changes import Change
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.checkpoints.losses import Loss
from elbowroom.errors import SpaceError
from elbowroom.git.objects import FILE
from elbowroom.git.repository import Worktree
from elbowroom.peers import peers
from elbowroom.repo.room import Room
from elbowroom.store.space import new_id

_COMMITS_SEARCHED, _STASHES_SEARCHED, _RENAMES_SEARCHED = 8, 4, 200


def is_active(room: Room, author: Author) -> bool:
    """Whether an agent is in a turn. In doubt, as with a damaged space, it is."""
    try:
        peer = peers.get(room.space, author.id)
    except SpaceError:
        return True
    return peer is None or (peer.active and peers.is_alive(peer))


class Excuses:
    """Whether an actor may take a line out of one file without anybody hearing of it."""

    def __init__(
        self,
        room: Room,
        actor: Author | None,
        worktree: Worktree,
        seen: Seen,
        command_id: str | None = None,
    ) -> None:
        self._room, self._actor, self._seen, self._command_id = room, actor, seen, command_id
        history = room.space.history
        self._read = readings.of(history, actor.id, worktree.root, seen.path) if actor else set()
        self._is_fresh = cache(self._is_of_a_running_turn)
        self.cover_all_of = cache(self._cover_all_of)

    def _is_of_a_running_turn(self, credit: Credit) -> bool:
        author = credit.author
        if author is None or author.kind != peers.AGENT:  # a person's lines are free once read
            return False
        turn = turns.latest(self._room.space.history, author.id, credit.at)
        return turn is not None and turn.ended_at is None and is_active(self._room, author)

    def _cover_all_of(self, credit: Credit) -> bool:
        """Lines that are only probably the actor's are not covered, as a person may have saved."""
        is_same_generator = credit.during and credit.command_id == self._command_id
        if is_same_generator or self._seen.is_made_by_a_tool(credit) or not credit.is_work:
            return True
        if self._actor is None and self._may_be_a_tools(credit):
            return True
        return credit.is_own(self._actor) and not credit.during

    def _may_be_a_tools(self, credit: Credit) -> bool:
        """A person's own builds write ignored files too, and no hook sees that."""
        seen = self._seen
        return seen.is_ignored and not (credit.author or rebuilt.is_irreplaceable(seen.path))

    def cover(
        self,
        line: bytes,
        credit: Credit,
        *,
        wipes: bool,
        quotes: bool = False,
        by_name: bool = True,
    ) -> bool:
        """`by_name` says that the file is replaced on purpose, and not by some program's run."""
        if self.cover_all_of(credit):
            return True
        if wipes:
            return False
        is_made_anew = self._may_be_a_tools(credit) or (credit.during and self._seen.is_opaque)
        if lines.is_deletion(line) or (is_made_anew and not by_name):
            return True
        if self._actor is None:  # a person has changed it in an editor, most likely
            return credit.author is None or credit.author.kind == peers.WINDOW
        has_read = quotes or lines.key(line) in self._read
        return has_read and (credit.is_own(self._actor) or not self._is_fresh(credit))


def record(room: Room, worktree: Worktree, changes: Sequence[Change]) -> None:
    emptied = [c for c in changes if c.gone and c.seen and not (c.call and c.call.restores)]
    tip = room.checked_out(worktree) or room.checked_out(room.here)
    by_shell = [change for change in emptied if not change.call or change.call.cause]
    if by_shell and tip:
        _find_in_stashes(room, worktree, by_shell)
    unexcused = {change.path: _unexcused(room, worktree, change) for change in emptied}
    suspects = [change for change in by_shell if unexcused[change.path]]
    if suspects and tip:
        _find_in_commits(room, tip, suspects)
    if not os.path.isdir(worktree.root):
        _find_in_moved_worktree(room, suspects)
    between_calls = new_id()
    for change in emptied:
        lost = {line: each for line, each in unexcused[change.path].items() if line in change.gone}
        if lost and (loss := _loss(room, worktree, change, lost, between_calls)):
            losses.add(room.space.history, loss)
            announce(room, loss, change.call, wiped=change.is_wiped)


def _unexcused(room: Room, worktree: Worktree, change: Change) -> dict[bytes, list[Credit]]:
    call, found = change.call, change.found
    assert change.seen
    if change.seen.unkept == on_disk.REPOSITORY and change.is_replaced_by_name:
        return {}  # the guard has judged what it held
    excuses = Excuses(room, change.actor, worktree, change.seen, call.fingerprint if call else None)
    cover = partial(
        excuses.cover,
        wipes=change.is_wiped,
        quotes=bool(call and call.quotes),
        by_name=change.is_replaced_by_name or found.text == b"",
    )
    everyone = {credit for credits in change.gone.values() for credit in credits}
    if all(map(excuses.cover_all_of, everyone)):
        return {}
    left = {
        line: [each for each in credits if not cover(line, each)]
        for line, credits in change.gone.items()
    }
    return {line: credits for line, credits in left.items() if credits}


def _loss(
    room: Room, worktree: Worktree, change: Change, lost: Mapping[bytes, list[Credit]], act: str
) -> Loss | None:
    seen, call = change.seen, change.call
    if seen is None or seen.content is None:  # a deleted file that came back is no text to keep
        return None
    # After a revert, later work builds on the commit, and a restore must not undo other commits.
    replaced_by = (change.found.content if change.is_dirty else None) or seen.base
    has_copy = not seen.unkept and contents.find(room.space.history, seen.content)
    return Loss(
        *(new_id(), call.id if call else act, call.author.name if call else None),
        *(cause_of(call, change.is_sure), worktree.root, change.path),
        seen.content if has_copy else None,
        None if has_copy else seen.unkept or on_disk.OUTDATED,
        seen.mode,
        None if change.found.is_opaque else replaced_by,
        newest_of(credit for credits in lost.values() for credit in credits),
        sum(len(credits) for line, credits in lost.items() if lines.is_text(line)),
        time.time(),
    )


def cause_of(call: OpenCall | None, is_sure: bool) -> str:
    if call is None:
        return "a change that no hook could tie to one agent"
    if not call.cause:
        return f"{call.author.name}'s {'save' if call.author.kind == peers.WINDOW else 'edit'}"
    return f"{'' if is_sure else 'a change during '}{call.author.name}'s `{call.cause}`"


def release(room: Room, held: Loss, call: OpenCall | None, act: str, *, is_sure: bool) -> None:
    """Makes a loss of one in waiting, whose stash or index no longer holds it."""
    actor = call.author if call else None
    if authors := [each for each in held.authors if each.during or not each.is_own(actor)]:
        loss = held._replace(
            act=act,
            actor=actor and actor.name,
            cause=cause_of(call, is_sure),
            authors=authors,
            at=time.time(),
            stash=None,
        )
        losses.add(room.space.history, loss)
        announce(room, loss, call, wiped=True)


def announce(room: Room, loss: Loss, call: OpenCall | None, *, wiped: bool) -> None:
    """Nobody is warned of lines that are probably their own, or of a person's edit after a turn."""
    history, actor = room.space.history, call.author if call else None
    foreign = [credit for credit in loss.authors if not credit.is_own(actor)]
    if not foreign:
        return
    if call and not (call.quotes and call.was_refused):  # that one has just insisted on these lines
        losses.tell(history, loss.act, losses.ACTOR, [call.author.id])
    for author in (credit.author for credit in foreign if credit.author):
        if actor or wiped or is_active(room, author):
            # A subagent that has finished hears nothing more, so its parent must.
            family = [author.id, *([] if is_active(room, author) else [author.parent_id])]
            losses.tell(history, loss.act, losses.AUTHOR, filter(None, family))
    if actor:
        with suppress(SpaceError):
            windows = peers.windows_in(room.space, loss.worktree)
            losses.tell(history, loss.act, losses.ONLOOKER, windows)


def _texts_at(room: Room, commit: str, paths: Sequence[str]) -> dict[str, Lines]:
    entries = room.git.entries(commit, paths)
    files = {path: entry for path, entry in entries.items() if entry and entry[2] > 0}
    texts = room.git.blobs(
        [blob for blob, kind, size in files.values() if kind == FILE and size <= limits.FILE_BYTES]
    )
    return {path: lines.of_file(blob, texts.get(blob)) for path, (blob, _, _) in files.items()}


def _may_be_in(room: Room, commit: str, changes: Sequence[Change]) -> list[Change]:
    """Leaves out the files that the commit has as they were before the work."""
    entries = room.git.entries(commit, [change.path for change in changes])
    return [
        change
        for change in changes
        if (entry := entries[change.path]) and change.seen
        if entry[0] != change.seen.base or lines.REARRANGED in change.gone
    ]


def _take_out_held(change: Change, held: Lines) -> dict[bytes, list[Credit]]:
    """Takes the lines that this other text holds out of those that are gone, and returns them."""
    return {
        line: change.gone.pop(line)
        for line in list(change.gone)
        if lines.is_held(line, change.old_lines, held)
    }


def _find_in_stashes(room: Room, worktree: Worktree, changes: Sequence[Change]) -> None:
    """What a stash holds is noted as a loss in waiting, for the day that it is dropped."""
    for stash in room.git.stashes()[:_STASHES_SEARCHED]:
        waiting = [change for change in changes if change.gone]
        for commit in filter(None, (stash.id, stash.untracked) if waiting else ()):
            held = _texts_at(room, commit, [change.path for change in waiting])
            for change in (each for each in waiting if each.path in held):
                found = _take_out_held(change, held[change.path])
                if change.seen and change.seen.is_opaque and change.is_wiped:  # filtered, or large
                    change.gone.clear()
                if found and (loss := _loss(room, worktree, change, found, new_id())):
                    losses.add(room.space.history, loss._replace(stash=stash.id))


def _find_in_commits(room: Room, tip: str, changes: Sequence[Change]) -> None:
    """One command may commit lines and then leave their branch, or rename their file."""
    seen = [change.seen for change in changes if change.seen]
    since = min(each.at for each in seen)
    for commit in room.git.newest_commits(since, _COMMITS_SEARCHED):
        if waiting := _may_be_in(room, commit, [change for change in changes if change.gone]):
            held = _texts_at(room, commit, [change.path for change in waiting])
            for change in (each for each in waiting if each.path in held):
                _take_out_held(change, held[change.path])
                if change.seen and change.seen.is_opaque and commit != change.seen.tip:
                    _forgive_if_committed(room, change, commit)
    deleted = [change for change in changes if change.gone and change.found.content is None]
    for old_tip in {each.tip for each in seen if each.tip and each.tip != tip} if deleted else ():
        added = [path for path, how in room.git.changed_paths(old_tip, tip).items() if how == "A"]
        for held_lines in _texts_at(room, tip, added[:_RENAMES_SEARCHED]).values():
            for change in deleted:
                if 2 * _count_held(change, held_lines) >= len(change.gone):
                    _take_out_held(change, held_lines)


def _find_in_moved_worktree(room: Room, changes: Sequence[Change]) -> None:
    for worktree in room.worktrees():
        for change in (each for each in changes if each.gone):
            seen = change.seen
            if seen and on_disk.read(worktree, seen.path, seen.tip or "").content == seen.content:
                change.gone.clear()


def _count_held(change: Change, held: Lines) -> int:
    return sum(line in held for line in change.gone)


def _forgive_if_committed(room: Room, change: Change, commit: str) -> None:
    """Of a large or filtered file, all that can be known is that a commit has another version."""
    entry = room.git.entries(commit, [change.path])[change.path]
    if change.seen and entry and entry[0] != change.seen.base:
        change.gone.clear()
