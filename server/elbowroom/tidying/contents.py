"""What a worktree holds that would be lost with its folder."""

import os
from collections.abc import Iterator

from elbowroom import git_pointers, system
from elbowroom.checkpoints import listing, nested, on_disk, rebuilt
from elbowroom.git import refs, removing, repository, working_tree
from elbowroom.git.repository import Worktree
from elbowroom.git.working_tree import ASSUMED_UNCHANGED, IGNORED, SKIPPED
from elbowroom.repo.room import Room
from elbowroom.text import listing as listed
from elbowroom.text import one_line

_HIDDEN = (ASSUMED_UNCHANGED, SKIPPED)


def reason_to_keep(room: Room, worktree: Worktree) -> str | None:
    return next(_reasons(room, worktree), None)


def _reasons(room: Room, worktree: Worktree) -> Iterator[str]:
    if operation := room.head(worktree).operation:
        yield f"it has an unfinished {operation}"
    if repository.is_being_written(worktree):
        yield "git is at work there, or has left its index.lock"
    status = listing.of(room, worktree, (), None)
    files = {path: code for path, code in status.items() if not _is_repository(worktree.file(path))}
    changed = [path for path, code in files.items() if code not in (IGNORED, *_HIDDEN)]
    if changed := _through_filters(room, worktree, changed):
        yield f"it has uncommitted work: {_named(changed)}"
    if hidden := _changed(room, worktree, [p for p, code in files.items() if code in _HIDDEN]):
        yield f"it has changes that git was told to overlook: {_named(hidden)}"
    ignored = [path for path, code in files.items() if code == IGNORED]
    if ignored := ignored or _among_rebuilt(room, worktree):
        yield f"it has ignored files that no tool makes again: {_named(ignored)}"
    submodules = nested.submodules(room, worktree)
    if inner := list(_repositories(worktree.root, submodules)):
        yield f"it holds another repository or worktree: {_named(inner)}"
    if work := _submodules_with_work(room, worktree, status):
        yield f"it has work in a submodule: {_named(work)}"
    if removing.has_refs_of_its_own(worktree.root):
        yield "it has refs under refs/worktree"


def _named(paths: list[str]) -> str:
    return listed([one_line(path, 80) for path in sorted(paths)], 3)


def _is_repository(folder: str) -> bool:
    return git_pointers.git_dir_of(folder) is not None


def _through_filters(room: Room, worktree: Worktree, paths: list[str]) -> list[str]:
    """A file of LFS or its like may only seem changed, as long as its filter is not run."""
    attributes = room.git.attributes(worktree, paths)
    if not paths or not all("filter" in attributes[path] for path in paths):
        return paths
    return list(working_tree.status_rows(worktree.root, {}, paths))


def _changed(room: Room, worktree: Worktree, paths: list[str]) -> list[str]:
    tip = room.checked_out(worktree) or ""
    return [
        path
        for path, entry in room.git.entries(tip, paths).items()
        if not entry or on_disk.read(worktree, path, tip).content != entry[0]
    ]


def _among_rebuilt(room: Room, worktree: Worktree) -> list[str]:
    """Secrets and databases at the top of a folder such as `out`. Deeper, packages bring theirs."""
    found = []
    for path in room.git.status_with_ignored(worktree):
        if not path.endswith("/"):
            found.append(path)
        elif not rebuilt.is_marked(worktree.file(path)):
            found += [path + name for name in os.listdir(worktree.file(path))]
    return [p for p in found if rebuilt.is_irreplaceable(p) and os.path.isfile(worktree.file(p))]


def _repositories(root: str, submodules: list[str]) -> Iterator[str]:
    """Also in the folders that tools rebuild, where no checkpoint looks."""
    for place, folders, files in walk(root):
        is_bare = "HEAD" in files and {"objects", "refs"} <= set(folders)
        has_git = ".git" in (*folders, *files) and _is_repository(place)
        if place != root and (is_bare or has_git):
            folders.clear()
            if place not in submodules:
                yield system.relative_to(root, place) or place


def _submodules_with_work(room: Room, worktree: Worktree, status: dict[str, str]) -> list[str]:
    """A worktree has its own clone of each, which goes with it, checked out or not."""
    found, clones = [], set[str | None]()
    for path in room.git.unwatched(worktree)[1]:
        folder = worktree.file(path)
        if _is_repository(folder):
            inner = Room(folder, read_only=True)
            clones.add(inner.here.git_dir)
            has_commits = refs.unpushed(folder) or inner.git.stashes() or inner.worktrees()[1:]
            if path in status or has_commits or reason_to_keep(inner, inner.here):
                found.append(path)
        elif path in status or (os.path.isdir(folder) and os.listdir(folder)):
            found.append(path)
    modules = f"{worktree.git_dir}/modules"
    for place, folders, files in os.walk(modules):
        if "HEAD" in files:
            folders.clear()
            if system.canonical(place) not in clones:
                found.append(os.path.relpath(place, modules))
    return found


def walk(folder: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """Fails at a folder that cannot be read or is mounted there, since that may hold anything."""

    def fail(error: OSError) -> None:
        raise error

    device = os.stat(os.path.dirname(folder)).st_dev
    for step in os.walk(folder, onerror=fail):
        if os.stat(step[0]).st_dev != device:
            raise OSError(f"{step[0]} is on another file system")
        yield step
