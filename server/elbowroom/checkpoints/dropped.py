"""Branches and stashes that an agent has dropped. Git keeps their commits for two weeks."""

import json
import os
import time
from collections.abc import Iterator

from elbowroom import limits
from elbowroom.authorship import commit_authors
from elbowroom.authorship.credits import Credit
from elbowroom.checkpoints import announcing, contents, landmarks, unreachable
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.losses import BRANCH_MODE, Loss
from elbowroom.git import history as git_history
from elbowroom.git.objects import FILE
from elbowroom.git.repository import HEADS, Worktree
from elbowroom.repo.room import Room


def branches(room: Room) -> tuple[dict[str, str], dict[str, tuple[str, str]]]:
    """The branches that have gone since the last checkpoint, and those that have moved.

    Each comes with its old tip, and one that has moved also with its new one. A removed worktree
    counts as a branch that has gone if its HEAD was detached.
    """
    history, place = room.space.history, room.repository.common_dir if room.repository else ""
    heads = ((each.root, room.head(each)) for each in room.worktrees())
    now = room.git.branch_tips() | {root: h.tip for root, h in heads if h.tip and not h.branch}
    before = json.loads(landmarks.of(history, place, landmarks.BRANCHES) or "{}")
    gone, moved = {}, {}
    for name, tip in before.items():
        if name in now:
            if now[name] != tip and name.startswith(HEADS):
                moved[name.removeprefix(HEADS)] = tip, now[name]
        elif name.startswith(HEADS):
            gone[name.removeprefix(HEADS)] = tip
        elif room.was_removed(name):
            gone[os.path.basename(name)] = tip
        elif not os.path.isdir(name):  # it cannot be seen from here
            now[name] = tip
    if now != before:
        landmarks.put(history, place, landmarks.BRANCHES, json.dumps(now))
    return gone, moved


def note_branch(room: Room, worktree: Worktree, name: str, tip: str, call: OpenCall) -> None:
    staying = [head.tip for each in room.worktrees() if (head := room.head(each)).tip]
    lost = unreachable.without(room, tip, (), staying)
    makers = dict.fromkeys(maker for each in lost.values() for maker in each)
    loss = Loss.unreleased(worktree.root, name, tip, list(makers))
    loss = loss._replace(mode=BRANCH_MODE, lines=len(lost))
    announcing.release(room, loss, call, call.id, is_sure=bool(call.git_verbs))


def files_of_stash(room: Room, worktree: Worktree, stash: str) -> Iterator[Loss]:
    """Copies the files of a stash that was made before any checkpoint saw its lines."""
    history, git = room.space.history, room.git
    maker = Credit(commit_authors.of(history, [stash]).get(stash), time.time())
    if git_history.commit_of(room.here.root, stash) is None:
        return
    paths = list(git.changed_paths(f"{stash}^", stash))
    entries = git.entries(stash, paths)
    if untracked := git_history.commit_of(room.here.root, f"{stash}^3"):
        entries |= git.entries(untracked, git.files_in(untracked))
    bases = git.entries(f"{stash}^", list(entries))
    for path, entry in entries.items():
        if entry is None or entry[1] != FILE:
            continue
        blob, _, size = entry
        if size <= limits.FILE_BYTES:
            is_private = not room.may_store(worktree, path)
            size = contents.write(history, blob, git.blobs([blob])[blob], is_private=is_private)
            contents.register(history, blob, size)
        base, loss = bases[path], Loss.unreleased(worktree.root, path, blob, [maker])
        yield loss._replace(replaced_by=base[0] if base else None, stash=stash)
