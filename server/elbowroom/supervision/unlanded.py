"""Whose work has not reached the default branch. Git is asked only when something has changed."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from elbowroom import system
from elbowroom.authorship import commit_authors, commit_copies, record
from elbowroom.authorship.credits import Author
from elbowroom.checkpoints import last_seen, on_disk
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.errors import ElbowroomError
from elbowroom.git import branches, removing, working_tree
from elbowroom.git.objects import Changes
from elbowroom.git.repository import HEADS, Head, Worktree
from elbowroom.merge import landed
from elbowroom.repo import default_branch
from elbowroom.repo.room import Room

_STATUS_BY_PATH = 50
_UNSEEN_COMMITS = 200  # the newest of those that no agent is known to have made


class Work(NamedTuple):
    author: Author
    branch: str | None
    paths: list[str]
    is_committed: bool


def of_everyone(room: Room) -> tuple[list[Work], bool]:
    """Also returns whether that is all. One broken worktree does not hide the others' work."""
    if room.repository is None or not room.space.history.is_on_disk:
        return [], True
    heads = {worktree: room.head(worktree) for worktree in room.worktrees()}
    found, is_whole = [], True
    looks = [partial(_uncommitted, room, *each) for each in heads.items()]
    for look in (*looks, partial(_committed, room, heads)):
        try:
            found += look()
        except ElbowroomError:
            is_whole = False
    return found, is_whole


def _uncommitted(room: Room, worktree: Worktree, head: Head) -> list[Work]:
    authors = {
        seen.path: (seen, by)
        for seen in last_seen.dirty(room.space.history, worktree.root).values()
        if not seen.is_ignored and (by := _authors_of(seen))
    }
    if not authors:
        return []
    files = [seen for seen, _ in authors.values()]
    stamps = [(e.path, e.content, e.tip, system.stamp(worktree.file(e.path))) for e in files]
    key = ("unlanded", worktree.root, head.tip, working_tree.index_stamp(worktree), _digest(stamps))
    by_author: dict[Author, list[str]] = {}
    for path in room.git.answers.one(key, lambda: _still_changed(room, worktree, head, files)):
        for author in authors[path][1]:
            by_author.setdefault(author, []).append(path)
    return [Work(author, head.branch, paths, False) for author, paths in by_author.items()]


def _digest(value: object) -> int:
    return hash(repr(value))


def _authors_of(seen: Seen) -> set[Author]:
    return {
        each.author for each in seen.credits if each.author and not seen.is_made_by_a_tool(each)
    }


def _still_changed(room: Room, worktree: Worktree, head: Head, files: Sequence[Seen]) -> list[str]:
    """A person may have committed or discarded them since the last checkpoint."""
    paths = [each.path for each in files]
    status = room.git.status(worktree, paths if len(paths) <= _STATUS_BY_PATH else ())

    def is_anothers_now(seen: Seen) -> bool:
        if not (seen.tip and head.tip and on_disk.has_changed(worktree, seen)):
            return False
        return seen.path in room.git.changed_paths(seen.tip, head.tip)

    return [each.path for each in files if each.path in status and not is_anothers_now(each)]


def _committed(room: Room, heads: Mapping[Worktree, Head]) -> list[Work]:
    """On any branch, though its worktree may be gone, or on a detached HEAD."""
    targets = sorted({each.tip for each in default_branch.find(room).copies})
    names: dict[str, str | None] = {}
    for tip, name in (
        *((head.tip, head.branch) for head in heads.values()),
        *((tip, ref.removeprefix(HEADS)) for ref, tip in room.git.branch_tips().items()),
    ):
        if tip and tip not in targets:
            names.setdefault(tip, name)
    if not (targets and names):
        return []
    key = ("unlanded", targets, _digest(names), commit_authors.stamp(room.space.history))
    roots = [worktree.root for worktree in heads]
    return room.git.answers.one(key, lambda: list(_on_branches(room, names, targets, roots)))


def _on_branches(
    room: Room, names: Mapping[str, str | None], targets: Sequence[str], roots: Sequence[str]
) -> Iterator[Work]:
    parents = removing.unmerged(room.here.root, names, targets)
    steps = {commit: (older[0], commit) for commit, older in parents.items() if len(older) == 1}
    authors = _makers(room, steps, roots)
    for tip, branch in names.items():
        below = branches.ancestors(parents, tip) if tip in parents else set()
        own: dict[Author, list[str]] = {}
        for commit in (each for each in authors if each in below):
            for author in authors[commit]:
                own.setdefault(author, []).append(commit)
        for author, commits in own.items():
            if any(_has_landed(room, each, targets) for each in (tip, commits[0])):
                continue
            changes = room.git.changes([steps[each] for each in commits]).values()
            paths = {path for each in changes for path in each}
            for target in targets:
                for other in (target, *room.git.merge_bases(tip, target)[:1]):
                    paths.intersection_update(room.git.changed_paths(other, tip))
            if paths:
                yield Work(author, branch, sorted(paths), True)


def _makers(
    room: Room, steps: Mapping[str, tuple[str, str]], roots: Sequence[str]
) -> dict[str, set[Author]]:
    """Whose work each commit holds, the newest first. A person may commit what an agent wrote."""
    history = room.space.history
    made = commit_copies.authors(room, list(steps)) if steps else {}
    found = {commit: set(filter(None, made.get(commit, ()))) for commit in steps}
    others = [steps[commit] for commit in steps if not found[commit]][:_UNSEEN_COMMITS]
    changes: Mapping[tuple[str, str], Changes] = room.git.changes(others)
    paths = {path for each in changes.values() for path in each}
    written = record.authors_of_contents(history, roots, paths)
    for (_, commit), files in changes.items():
        for path, (before, after) in files.items():
            found[commit].update(written.get((path, before, after), ()))
    return {commit: authors for commit, authors in found.items() if authors}


def _has_landed(room: Room, commit: str, targets: Sequence[str]) -> bool:
    def is_in(target: str) -> bool:
        key = ("landed", commit, target)
        return room.git.answers.one(key, lambda: landed.as_a_copy(room.git, commit, target))

    return any(map(is_in, targets))
