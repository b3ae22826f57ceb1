"""Lists the files that hold uncommitted work: what git reports, and what it does not look at."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress

from elbowroom import limits, system
from elbowroom.checkpoints import last_seen, rebuilt
from elbowroom.errors import SpaceError
from elbowroom.git.repository import Worktree
from elbowroom.git.working_tree import IGNORED, UNTRACKED
from elbowroom.repo.room import Room
from elbowroom.system import git_paths, origin

Threat = Callable[[Mapping[str, str]], dict[str, bool]]
"""Of a status, the paths that a call would destroy, each with whether it is only unlinked."""


def of(
    room: Room, worktree: Worktree, named: Collection[str], threat: Threat | None
) -> dict[str, str]:
    """Git's two letters for each path, or those of `git/working_tree.py`.

    A repository inside, and an ignored folder with too many files, is one path that ends in a
    slash.
    """
    if worktree.git_dir is None:
        return without_git(room, worktree, named, threat)
    rows = room.git.status_with_ignored(worktree)
    for own in (room.space.directory, system.state_directory(origin.environment())):
        if inside := system.relative_to(worktree.root, own):
            rows = {path: code for path, code in rows.items() if not path.startswith(f"{inside}/")}
    ignored = {path for path, code in rows.items() if code == IGNORED}
    ignored -= rebuilt.among(room, worktree, ignored)
    status, folders = dict(room.git.unwatched(worktree)[0]), []
    for path, code in rows.items():
        if path.endswith("/") and path in ignored:
            folders.append(path)
        elif code != IGNORED or path in ignored:
            status |= {path: code} if not _is_linked_worktree(worktree.file(path)) else {}
    _Folders(room, worktree, status, IGNORED).add_all(folders, named, threat)
    return status


def without_git(
    room: Room, worktree: Worktree, named: Collection[str], threat: Threat | None
) -> dict[str, str]:
    """Only the named files, and those in the named folders."""
    status = {path: UNTRACKED for path in named if not os.path.isdir(worktree.file(path))}
    folders = [path for path in named if path not in status]
    folders = [f"{path}/" for path in folders if not rebuilt.is_such_a_folder(worktree.file(path))]
    _Folders(room, worktree, status, UNTRACKED).add_all(folders, (), threat)
    return status


def _is_linked_worktree(folder: str) -> bool:
    """Its commits and checkpoints are elsewhere, and outlast it."""
    return folder.endswith("/") and os.path.isfile(f"{folder}.git")


class _Folders:
    """Adds to a status the files of folders that git does not walk."""

    def __init__(self, room: Room, worktree: Worktree, status: dict[str, str], code: str) -> None:
        self._history, self._worktree = room.space.history, worktree
        self._status, self._code = status, code
        self._known: Collection[str] = ()

    def add_all(self, folders: list[str], named: Collection[str], threat: Threat | None) -> None:
        status, root = self._status, self._worktree.root
        with suppress(SpaceError):  # the checkpoint reports it
            self._known = last_seen.ignored_paths(self._history, root) if folders else ()
        for folder in folders:
            if not self._add(folder, limits.IGNORED_FOLDER_FILES):
                self._add_parts(folder)
        crowded = {path[:-1] for path in status if path.endswith("/") and not self._has_git(path)}
        for path in (*named, *self._known) if crowded else ():
            if not crowded.isdisjoint(git_paths.folders_above(path.rstrip("/"))):
                is_folder = os.path.isdir(self._worktree.file(path))
                status[f"{path.rstrip('/')}/" if is_folder else path] = self._code
        for path in threat(status) if threat and crowded else ():
            if not path.endswith("/") or self._has_git(path):
                continue
            seen = last_seen.of(self._history, root, [path])[path] if path in self._known else None
            if not (seen and seen.is_output) and self._add(path, limits.CHECKPOINT_FILES):
                del status[path]

    def _has_git(self, folder: str) -> bool:
        return os.path.lexists(self._worktree.file(f"{folder}.git"))

    def _add_parts(self, folder: str) -> None:
        """A note that lies beside a data set must not share its fate."""
        parts = self._entries(folder, limits.IGNORED_FOLDER_FILES)
        for path in [folder] if parts is None else parts:
            share = limits.IGNORED_FOLDER_FILES // len(parts) if parts else 0
            if not (parts and path.endswith("/") and self._add(path, share)):
                self._status[path] = self._code

    def _add(self, top: str, most_new: int) -> bool:
        """Adds the files below a folder. False, with none added, if too many are new to us."""
        files, waiting = list[str](), [top]
        while waiting:
            folder = waiting.pop()
            if self._has_git(folder):
                files += [] if _is_linked_worktree(self._worktree.file(folder)) else [folder]
                continue
            if (entries := self._entries(folder, most_new)) is None:
                return False
            for path in entries:
                (waiting if path.endswith("/") else files).append(path)
                most_new -= path not in self._known and not path.endswith("/")
            if len(waiting) > limits.CHECKPOINT_FILES:
                return False
        self._status.update(dict.fromkeys(files, self._code))
        return True

    def _entries(self, folder: str, most_new: int) -> list[str] | None:
        """Without what tools rebuild. None if too many are new to us."""
        found = []
        with suppress(OSError), os.scandir(self._worktree.file(folder)) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name != ".git" and not rebuilt.is_such_a_folder(entry.path):
                        found.append(f"{folder}{entry.name}/")
                elif not rebuilt.has_such_a_name(entry.name):
                    found.append(folder + entry.name)
                    most_new -= found[-1] not in self._known
                if most_new < 0 or len(found) > limits.CHECKPOINT_FILES:
                    return None
        return found


def surplus(status: Mapping[str, str], first: Collection[str]) -> set[str]:
    """The files beyond the limit: ignored and new ones, from the folders that hold the most."""
    if len(status) <= limits.CHECKPOINT_FILES:
        return set()
    # A file at the top counts as in its kind's folder.
    homes = {path: path.rpartition("/")[0] or f"*{os.path.splitext(path)[1]}" for path in status}
    sizes, crowds = Counter(homes.values()), Counter[str]()
    for home, size in sizes.items():
        crowds.update(dict.fromkeys(_down_to(home), size))
    ranks = {home: [crowds[folder] for folder in _down_to(home)] for home in sizes}

    def rank(path: str) -> tuple[object, ...]:
        return path not in first, status[path] in (UNTRACKED, IGNORED), ranks[homes[path]], path

    return set(sorted(status, key=rank)[limits.CHECKPOINT_FILES :])


def _down_to(folder: str) -> Iterable[str]:
    return reversed([*git_paths.folders_above(f"{folder}/")])
