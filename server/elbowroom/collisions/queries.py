"""Checks of paths and diffs as a person or an agent gives them."""

import os
from collections.abc import Sequence

from elbowroom import limits
from elbowroom.collisions import unknown_paths
from elbowroom.collisions.check import Check
from elbowroom.collisions.kinds import BRANCH
from elbowroom.collisions.report import Report
from elbowroom.edits import unified
from elbowroom.edits.patch import apply_patch
from elbowroom.errors import ElbowroomError
from elbowroom.git import working_tree
from elbowroom.git.repository import Worktree
from elbowroom.peers import claims
from elbowroom.peers.peers import Peer
from elbowroom.repo.files import saved_text
from elbowroom.repo.room import Room
from elbowroom.store import unsaved
from elbowroom.system import globs


def locate_all(
    room: Room, names: Sequence[str], start: str | None = None
) -> dict[Worktree, list[str]]:
    if len(names) > limits.PATHS_PER_CALL:
        raise ElbowroomError(f"one call takes at most {limits.PATHS_PER_CALL:,} paths")
    located: dict[Worktree, list[str]] = {}
    for written in names:
        name = room.meant(written, start)
        worktree, path = room.locate(name, start or _start_for(room, name))
        located.setdefault(worktree, []).append(path)
    return located


def _start_for(room: Room, name: str) -> str:
    """Where a relative path starts: at the root, unless it exists only in the agent's folder."""
    below = os.path.lexists(os.path.join(room.folder, name))
    return room.folder if below and not os.path.lexists(room.here.file(name)) else room.here.root


def about_everything(room: Room, asker: Peer | None, branch: str | None) -> Report:
    """All the work of this worktree. `branch` is one that the asker is about to take."""
    check = Check(room, asker)
    report = check.everything()
    others = [each for each in report.collisions if each.kind != BRANCH]
    return report._replace(collisions=[*others, *check.same_branch(branch)]) if branch else report


def about_paths(
    room: Room,
    asker: Peer | None,
    names: Sequence[str],
    *,
    start: str | None = None,
    diff: str | None = None,
    branch: str | None = None,
    theirs_only: bool = False,
    against: Sequence[str] = (),
) -> Report:
    """What would collide if the asker wrote these paths, or applied this diff."""
    located = locate_all(room, names, start)
    pending = _texts_after(room, asker, diff, names) if diff is not None else {}
    reports = []
    for worktree in dict.fromkeys([*located, *pending]):
        check = Check(
            room, asker, worktree=worktree, pending=pending.get(worktree), against=against
        )
        paths = dict.fromkeys(
            [*check.expand(located.get(worktree, [])), *pending.get(worktree, ())]
        )
        report = check.files(list(paths), theirs_only=theirs_only)
        reports += [report, Report(check.same_branch(branch))]
        asked, written = located.get(worktree, []), pending.get(worktree, {})
        reports.append(unknown_paths.among(room, worktree, asked, written, against))
    return Report.combined(reports)


def about_staged(room: Room, names: Sequence[str], against: Sequence[str]) -> Report:
    """Whether the commit being made would merge. It leaves out the peers of this checkout."""
    tip = room.head(room.here).tip
    staged = working_tree.staged(room.here.root, tip) if tip else {}
    if wanted := locate_all(room, names, room.folder).get(room.here):
        staged = {p: blob for p, blob in staged.items() if any(globs.matches(w, p) for w in wanted)}
    blobs = room.git.blobs([blob for blob in staged.values() if blob])
    pending = {path: blobs[blob] if blob else None for path, blob in staged.items()}
    report = Check(room, pending=pending, against=against).files(list(pending))
    across = [each for each in report.collisions if each.peer.worktree != room.here.root]
    report = report._replace(collisions=across)
    unknown = unknown_paths.among(room, room.here, wanted or [], pending, against)
    return Report.combined([report, unknown])


def _texts_after(
    room: Room, asker: Peer | None, diff: str, names: Sequence[str]
) -> dict[Worktree, dict[str, bytes | None]]:
    pending: dict[Worktree, dict[str, bytes | None]] = {}

    def place(name: str) -> tuple[Worktree, str]:
        [(worktree, [path])] = locate_all(room, [name]).items()
        return worktree, path

    found = unified.parse(diff, names[0] if len(names) == 1 else None)
    if len(found) > limits.PATHS_PER_CALL:
        raise ElbowroomError(f"a diff changes at most {limits.PATHS_PER_CALL:,} files")
    for patch in found:
        current = None
        if patch.old_path:
            worktree, path = place(patch.old_path)
            texts = pending.setdefault(worktree, {})
            current = texts[path] if path in texts else _text_known_to(room, asker, worktree, path)
            texts[path] = None
        if patch.new_path:
            worktree, path = place(patch.new_path)
            pending.setdefault(worktree, {})[path] = apply_patch(patch, current)
    return pending


def _text_known_to(room: Room, asker: Peer | None, worktree: Worktree, path: str) -> bytes | None:
    """A file's text as the asker sees it: its own window's buffer, or else the disk."""
    if asker and asker.parent_id and worktree.root == asker.worktree:
        buffer = unsaved.read(room.space, asker.parent_id, path)
        if buffer is not None:
            return buffer
    return saved_text(worktree, path)


def announced_elsewhere(
    held: Sequence[claims.Claim], asker: Peer, located: dict[Worktree, list[str]]
) -> list[claims.Claim]:
    """Work on these paths that others have announced in other worktrees."""
    return [
        claim
        for claim in held
        if claim.announced
        and not asker.is_with(claim.peer)
        and any(
            globs.overlap(claim.path, path)
            for worktree, paths in located.items()
            if worktree.root != claim.worktree
            for path in paths
        )
    ]
