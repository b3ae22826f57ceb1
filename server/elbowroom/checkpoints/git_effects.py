"""Commits and stashes that have come or gone since the last checkpoint."""

import time
from collections.abc import Collection, Sequence

from elbowroom.authorship import commit_authors, lines
from elbowroom.authorship.credits import Credit
from elbowroom.checkpoints import (
    announcing,
    calls,
    contents,
    differences,
    dropped,
    landmarks,
    losses,
    moved_branches,
    new_commits,
    on_disk,
    removals,
)
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.losses import Loss
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room
from elbowroom.store.space import new_id


def note(room: Room, worktree: Worktree, tip: str | None, open_calls: Sequence[OpenCall]) -> None:
    new_commits.note(room, worktree, tip, _runner_of(None, open_calls))
    _note_stashes(room, worktree)
    gone, moved = dropped.branches(room)
    everywhere = _open_anywhere(room) if gone or moved else []
    if call := _runner_of(None, everywhere):
        for name, commit in gone.items():
            dropped.note_branch(room, worktree, name, commit, call)
    for name, (old, new) in moved.items() if everywhere else ():
        # Git lets few commands move a branch that another worktree has checked out.
        homes = [each.root for each in room.worktrees() if room.head(each).branch == name]
        near = [each for each in everywhere if each.worktree in homes or not homes]
        moved_branches.note(room, name, old, new, near)


def source_of(room: Room, worktree: Worktree, call: OpenCall) -> Credit | None:
    """Whose the stash is that a call has applied, or the commit that it has undone.

    It serves for lines that no checkpoint saw, as one command wrote them and put them away.
    """
    history = room.space.history
    if "stash" in call.git_verbs:
        before = (landmarks.of(history, _common_dir(room), landmarks.STASHES) or "").split()
        left = {stash.id for stash in room.git.stashes()}
        taken = [stash for stash in before if stash not in left] or before
        makers = {commit_authors.of(history, taken).get(stash) for stash in taken}
        return Credit(makers.pop() if len(makers) == 1 else None, time.time())
    if "reset" in call.git_verbs:
        undone = [move.commit for move in room.git.head_log(worktree)[1:2]]
        for maker in commit_authors.of(history, undone).values():
            return Credit(maker, time.time())
        return Credit(call.author, time.time(), call.cause)
    return None


def release_applied(room: Room, worktree: Worktree, paths: Collection[str]) -> None:
    """Stashed lines that are back in their file are guarded there, and no longer by their stash."""
    history = room.space.history
    waiting = [held for held in losses.stashed(history) if held.path in paths] if paths else []
    if back := [held.id for held in waiting if _is_back(room, worktree.root, held)]:
        losses.remove(history, back)


def _common_dir(room: Room) -> str:
    return room.repository.common_dir if room.repository else ""


def _runner_of(verb: str | None, open_calls: Sequence[OpenCall]) -> OpenCall | None:
    """The call that ran git with this verb, or with any. Failing that, one that may have."""
    running = [
        call for call in open_calls if verb in call.git_verbs or (call.git_verbs and not verb)
    ]
    return differences.sole(running or [call for call in open_calls if call.runs_unknown])


def _note_stashes(room: Room, worktree: Worktree) -> None:
    """All worktrees share one list, so a call in any of them may have changed it."""
    history, place = room.space.history, _common_dir(room)
    now = [stash.id for stash in room.git.stashes()]
    before = (landmarks.of(history, place, landmarks.STASHES) or "").split()
    if now == before:
        return
    landmarks.put(history, place, landmarks.STASHES, " ".join(now))
    call = _runner_of("stash", _open_anywhere(room))
    commit_authors.add(history, set(now) - set(before), call.author if call else None)
    act, waiting = call.id if call else new_id(), losses.stashed(history)
    for stash in set(before) - set(now):
        held = [each for each in waiting if each.stash == stash]
        for each in dropped.files_of_stash(room, worktree, stash) if call and not held else held:
            _settle(room, worktree, each, call, act)


def _open_anywhere(room: Room) -> list[OpenCall]:
    history = room.space.history
    found = [call for each in room.worktrees() for call in calls.in_worktree(history, each.root)]
    return [call for call in found if removals.is_active(room, call.author)]


def _settle(room: Room, worktree: Worktree, held: Loss, call: OpenCall | None, act: str) -> None:
    losses.remove(room.space.history, [held.id])
    places = {held.worktree, worktree.root, *([call.worktree] if call else [])}
    if not any(_is_back(room, root, held) for root in places):
        announcing.release(room, held, call, act, is_sure=bool(call and "stash" in call.git_verbs))


def _is_back(room: Room, root: str, held: Loss) -> bool:
    found = on_disk.read(Worktree(root, None), held.path, held.content or "")
    if found.content == held.content:
        return True
    stashed = lines.of_file(held.content, contents.read(room.space.history, held.content))
    base = contents.read(room.space.history, held.replaced_by) if held.replaced_by else b""
    try:
        if base is None and held.replaced_by:
            base = room.git.blobs([held.replaced_by])[held.replaced_by]
    except ElbowroomError:
        return False
    work, now = lines.work(stashed, lines.of(base)), lines.of(found.text)
    added = [line for line in work if not lines.is_deletion(line)]
    return all(lines.is_held(line, stashed, now) for line in added or work)
