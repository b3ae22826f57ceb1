"""Which of the lines that left a file are a loss.

A loss is uncommitted lines, not the actor's own, that are now in no file, commit or stash.
"""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain

from elbowroom import limits
from elbowroom.authorship import lines, readings, turns
from elbowroom.authorship.credits import Author, Credit, newest_of
from elbowroom.authorship.lines import Lines
from elbowroom.checkpoints import announcing, contents, losses, on_disk, removals
from elbowroom.checkpoints.differences import Difference
from elbowroom.checkpoints.losses import Loss
from elbowroom.checkpoints.removals import AllowedRemovals
from elbowroom.git.objects import FILE
from elbowroom.git.repository import Worktree
from elbowroom.peers import peers
from elbowroom.repo.room import Room
from elbowroom.store.space import new_id

Gone = dict[bytes, list[Credit]]
"""Lines of work that have left a file, with a credit for each copy."""

_COMMITS_SEARCHED, _STASHES_SEARCHED, _RENAMES_SEARCHED = 8, 4, 200


def record(room: Room, worktree: Worktree, changes: Sequence[Difference]) -> None:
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
    accidental, deliberate = new_id(), new_id()
    for change in emptied:
        taken = {line: each for line, each in unexcused[change.path].items() if line in change.gone}
        lost = _select(taken, _accidents(room, worktree, change)) if taken else {}
        if lost and (loss := _loss(room, worktree, change, lost, accidental)):
            announcing.accident(room, loss, change.call)
            continue
        changed = _overruled(change, taken) if taken else {}
        if changed and (loss := _loss(room, worktree, change, changed, deliberate)):
            announcing.decision(room, loss)


def _overruled(change: Difference, taken: Gone) -> Gone:
    """Without the lines that a person has only added to, or has gone on editing."""
    written = b"\n".join(change.written)

    def is_own_draft(line: bytes) -> bool:
        last = change.gone[line][0].author
        return line in change.edited and (last is None or last.kind == peers.WINDOW)

    return {
        line: credits
        for line, credits in taken.items()
        if line.strip() not in written and not is_own_draft(line)
    }


def _select(gone: Gone, is_chosen: Callable[[bytes, Credit], bool]) -> Gone:
    """For each copy of a line, the last of its authors who is chosen, with the earlier ones."""
    found: Gone = {}
    for line, credits in gone.items():
        for credit in credits:
            if parts := [part for part in credit.parts() if is_chosen(line, part)]:
                found.setdefault(line, []).append(parts[-1]._replace(earlier=tuple(parts[:-1])))
    return found


def _unexcused(room: Room, worktree: Worktree, change: Difference) -> Gone:
    call, seen = change.call, change.seen
    assert seen
    if seen.unkept == on_disk.REPOSITORY and change.is_replaced_by_name:
        return {}  # the guard has judged what it held
    allowed = AllowedRemovals(
        room, change.actor, worktree, seen, call.fingerprint if call else None
    )
    everyone = {part for each in set(chain(*change.gone.values())) for part in each.parts()}
    is_doubtful = bool(call and call.may_be_idle and not change.is_sure)
    if all(map(allowed.allows_all_of, everyone)) and not is_doubtful:
        return {}
    wipes, quotes = change.is_wiped, bool(call and call.quotes)
    by_name = change.is_replaced_by_name or change.found.text == b""
    is_persons = call is None or call.author.kind == peers.WINDOW

    def is_taken(line: bytes, credit: Credit) -> bool:
        is_agents = credit.author is not None and credit.author.kind == peers.AGENT
        if not wipes and (lines.is_deletion(line) or (call is None and not is_agents)):
            return False
        if is_doubtful and credit.is_certain and credit.is_own(change.actor):
            return credit.is_work  # a person may have done it, so it is listed
        if call and is_persons and is_agents and allowed.has_seen(line, credit):
            return not credit.is_own(change.actor)  # no loss, but the agent should know
        return not allowed.allows(line, credit, wipes=wipes, quotes=quotes, by_name=by_name)

    return _select(change.gone, is_taken)


def _accidents(
    room: Room, worktree: Worktree, change: Difference
) -> Callable[[bytes, Credit], bool]:
    """Tells the lines that went by accident from those that a person took out on purpose."""
    call, history = change.call, room.space.history
    if call and call.author.kind == peers.WINDOW:  # a stale save: the buffer never held them
        held = readings.of(history, call.author.id, worktree.root, change.path).keys
        return lambda line, _: lines.key(line) not in held
    if call or not change.is_between_calls:
        return lambda line, _: True
    moment = on_disk.changed_at(worktree, change.path)

    @cache
    def was_at_work(author: Author | None) -> bool:
        if author is None or (turn := turns.running_at(history, author.id, moment)) is None:
            return False
        return turn.ended_at is not None or removals.is_active(room, author)

    return lambda line, credit: line not in change.edited and was_at_work(credit.author)


def _loss(
    room: Room, worktree: Worktree, change: Difference, lost: Mapping[bytes, list[Credit]], act: str
) -> Loss | None:
    seen, call = change.seen, change.call
    if seen is None or seen.content is None:  # a deleted file that came back is no text to keep
        return None
    # After a revert, later work builds on the commit, and a restore must not undo other commits.
    replaced_by = (change.found.content if change.is_dirty else None) or seen.base
    has_copy = not seen.unkept and contents.find(room.space.history, seen.content)
    return Loss(
        id=new_id(),
        act=call.id if call else act,
        actor=call.author.name if call else None,
        cause=announcing.cause_of(call, change.is_sure),
        worktree=worktree.root,
        path=change.path,
        content=seen.content if has_copy else None,
        unkept=None if has_copy else seen.unkept or on_disk.OUTDATED,
        mode=seen.mode,
        replaced_by=None if change.found.is_opaque else replaced_by,
        authors=newest_of(credit for credits in lost.values() for credit in credits),
        lines=sum(len(credits) for line, credits in lost.items() if lines.is_text(line)),
        at=time.time(),
    )


def _texts_at(room: Room, commit: str, paths: Sequence[str]) -> dict[str, Lines]:
    entries = room.git.entries(commit, paths)
    files = {path: entry for path, entry in entries.items() if entry and entry[2] > 0}
    texts = room.git.blobs(
        [blob for blob, kind, size in files.values() if kind == FILE and size <= limits.FILE_BYTES]
    )
    return {path: lines.of_file(blob, texts.get(blob)) for path, (blob, _, _) in files.items()}


def _may_be_in(room: Room, commit: str, changes: Sequence[Difference]) -> list[Difference]:
    """Leaves out the files that the commit has as they were before the work."""
    entries = room.git.entries(commit, [change.path for change in changes])
    return [
        change
        for change in changes
        if (entry := entries[change.path]) and change.seen
        if entry[0] != change.seen.base or lines.REARRANGED in change.gone
    ]


def _take_out_held(change: Difference, held: Lines) -> dict[bytes, list[Credit]]:
    """Takes the lines that this other text holds out of those that are gone, and returns them."""
    return {
        line: change.gone.pop(line)
        for line in list(change.gone)
        if lines.is_held(line, change.old_lines, held)
    }


def _find_in_stashes(room: Room, worktree: Worktree, changes: Sequence[Difference]) -> None:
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


def _find_in_commits(room: Room, tip: str, changes: Sequence[Difference]) -> None:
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


def _find_in_moved_worktree(room: Room, changes: Sequence[Difference]) -> None:
    for worktree in room.worktrees():
        for change in (each for each in changes if each.gone):
            seen = change.seen
            if seen and on_disk.read(worktree, seen.path, seen.tip or "").content == seen.content:
                change.gone.clear()


def _count_held(change: Difference, held: Lines) -> int:
    return sum(line in held for line in change.gone)


def _forgive_if_committed(room: Room, change: Difference, commit: str) -> None:
    """Of a large or filtered file, all that can be known is that a commit has another version."""
    entry = room.git.entries(commit, [change.path])[change.path]
    if change.seen and entry and entry[0] != change.seen.base:
        change.gone.clear()
