"""Knows each worktree by git's own name for it, wherever it is now.

A space stores a worktree's records under the path at which it was first seen. A file in the space
pairs that *stored name* with git's name. While the two paths are equal, nothing is translated.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from elbowroom import git_pointers, system
from elbowroom.errors import SpaceError
from elbowroom.git.repository import Worktree
from elbowroom.store import earlier_roots
from elbowroom.store.locks import Lock
from elbowroom.store.renaming import Renaming
from elbowroom.system import whole_files
from elbowroom.system.location import SPACE_FILE

_FILE = "worktrees.json"
_MAIN = ""  # git has no name for the main worktree
# The file always gets this time. With another, it is in a copy that has kept no file's time.
_FILE_TIME_NS = 1_000_000_000_123_000_000
_LOCK_SECONDS = 1.0


class _Entry(NamedTuple):
    stored_name: str
    git_name: str | None  # None once git has forgotten it
    added_at: int  # in milliseconds; tells it from an earlier worktree of the same git name
    repository: str  # see `_identity`
    # Where it was last seen:
    root: str
    common_dir: str
    device: int  # 0 if it never was


class Names:
    """The worktrees of a space, as this process sees them."""

    def __init__(
        self, entries: Sequence[_Entry] = (), seen: Sequence[Worktree] = (), common_dir: str = ""
    ) -> None:
        """The entries of the `seen` worktrees come first, and have the same roots."""
        self.seen, self._common_dir = seen, common_dir
        self._entries: dict[str, _Entry] = {}
        earlier: Counter[str] = Counter()
        for entry in entries:
            # Where another worktree has taken its path, that path must not lead to its records.
            suffix = ("", " (earlier)", f" (earlier, {earlier[entry.root]})")
            self._entries[entry.root + suffix[min(earlier[entry.root], 2)]] = entry
            earlier[entry.root] += 1
        stored = {root: entry.stored_name for root, entry in self._entries.items()}
        for root in (root for root, entry in self._entries.items() if entry.git_name == _MAIN):
            # The key of a project, in a space that several share.
            stored[os.path.join(root, ".git")] = os.path.join(stored[root], ".git")
        differs = any(root != name for root, name in stored.items())
        self.renaming = Renaming(stored) if differs else None

    def was_removed(self, root: str) -> bool:
        """Whether this worktree is gone, and not only out of this process's sight."""
        if os.path.isdir(root):
            return False
        entry = self._entries.get(root)
        if entry is None:
            # A process that began before a move still holds the old path.
            return all(each.stored_name != root for each in self._entries.values())
        if not entry.device:
            return entry.git_name is None
        if (entry.common_dir, entry.device) != (self._common_dir, _device_of(entry.root)):
            return False
        git_dir = _git_dir(self._common_dir, entry.git_name or "")
        return not (entry.git_name and _is_beside(entry.root, git_dir))


class _View(NamedTuple):
    """What this process knows of a repository."""

    common_dir: str
    here: Worktree
    listed: tuple[Worktree, ...]
    is_shared: bool  # whether the space serves other repositories too


def of(
    space: str,
    common_dir: str,
    here: Worktree,
    listed: Sequence[Worktree],
    *,
    is_shared: bool,
    read_only: bool,
) -> Names:
    """`listed` are the worktrees whose folders are where git has them. New ones get their names."""
    if not os.path.exists(f"{space}/{SPACE_FILE}"):
        return Names(seen=listed)
    stamps = system.stamp(f"{space}/{_FILE}"), system.stamp(f"{common_dir}/worktrees")
    try:
        return _names(space, _View(common_dir, here, tuple(listed), is_shared), read_only, stamps)
    except SpaceError:  # whoever uses the space reports it
        return Names(seen=listed)


@lru_cache(maxsize=128)
def _names(space: str, view: _View, read_only: bool, _stamps: object) -> Names:
    entries, seen, is_changed = _brought_up_to_date(space, view)
    if is_changed and not read_only:
        file = f"{space}/{_FILE}"
        # In a sandbox or on a full disk, the next process comes to the same names.
        with suppress(OSError, SpaceError), Lock(f"{space}/worktrees.lock", _LOCK_SECONDS):
            entries, seen, _ = _brought_up_to_date(space, view)
            whole_files.write(file, [json.dumps(entries).encode()], private=True)
            os.utime(file, ns=(_FILE_TIME_NS, _FILE_TIME_NS))
    return Names(entries, seen, view.common_dir)


def _read(file: str) -> tuple[list[_Entry], bool]:
    """The entries, and whether the times in them can be compared with the files'."""
    try:
        entries = [_Entry(*fields) for fields in json.loads(system.read_bytes(file) or b"")]
        return entries, os.stat(file).st_mtime_ns == _FILE_TIME_NS
    except (OSError, ValueError, TypeError):
        return [], False


def _brought_up_to_date(space: str, view: _View) -> tuple[list[_Entry], list[Worktree], bool]:
    """The entries, the worktrees that can be seen, and whether the file needs writing."""
    stored, has_times = _read(f"{space}/{_FILE}")
    identity, added = _identity(view.common_dir), dict(_added_at(view.common_dir))
    own = stored
    if view.is_shared:  # a new clone in the place of an old one goes on with its records
        own = [each for each in stored if each.repository == identity]
        own = own or [each for each in stored if each.common_dir == view.common_dir]
    others = [each for each in stored if each not in own] if view.is_shared else []
    own = own or _of_earlier_release(space, view, added, others)
    known: dict[str | None, _Entry] = {
        entry.git_name: entry
        for entry in own
        if entry.git_name in added and not (has_times and entry.added_at != added[entry.git_name])
    }
    forgotten = [each._replace(git_name=None) for each in own if known.get(each.git_name) != each]
    taken = {each.stored_name for each in (*own, *others)}
    visible, hidden, seen = [], [], []
    for name, added_at in added.items():
        git_dir, entry = _git_dir(view.common_dir, name), known.get(name)
        root = _visible_root(view, git_dir, entry)
        if entry is None:
            if (first := root or _root_in_git(git_dir)) is None:
                continue
            taken.add(stored_name := _unused(first, taken))
            entry = _Entry(stored_name, name, 0, "", first, view.common_dir, 0)
        entry = entry._replace(added_at=added_at, repository=identity)
        if root is None:
            hidden.append(entry)
            continue
        seen.append(Worktree(root, git_dir))
        visible.append(
            entry._replace(root=root, common_dir=view.common_dir, device=_device_of(root))
        )
    entries = [*visible, *hidden, *forgotten, *others]
    return entries, seen, _essence(entries, view) != _essence(stored, view)


def _essence(entries: Sequence[_Entry], view: _View) -> set[object]:
    """Leaves out where the main worktree is, or a container and its host would write by turns."""
    is_plain = not view.is_shared and os.path.basename(view.common_dir) == ".git"
    return {each.stored_name if is_plain and each.git_name == _MAIN else each for each in entries}


def _of_earlier_release(
    space: str, view: _View, added: dict[str, int], others: Sequence[_Entry]
) -> list[_Entry]:
    """Pairs the paths in a space that has no names yet with git's worktrees, moved or not."""
    taken = {each.stored_name for each in others}
    roots = {root: move for root, move in earlier_roots.of(space).items() if root not in taken}
    entries = []
    for name, added_at in added.items():
        git_dir = _git_dir(view.common_dir, name)
        log = (system.read_text(f"{git_dir}/logs/HEAD") or "") + "\n"
        logged = [root for root, move in roots.items() if move and move.is_in(log)]
        now = _visible_root(view, git_dir, None) or _root_in_git(git_dir) or ""
        move = roots.get(now)
        is_an_older_ones = move and now not in logged and move.seconds < added_at // 1000
        # Worktrees that were added within a second have equal logs.
        moved = [root for root in logged if len(logged) == 1 or os.path.basename(root) == name]
        moved = [root for root in moved if not any(root == each.root for each in view.listed)]
        if root := now if now in roots and not is_an_older_ones else next(iter(moved), None):
            del roots[root]
            entries.append(_Entry(root, name, added_at, "", now or root, view.common_dir, 0))
    if view.is_shared:  # the rest may be another repository's
        return entries
    return entries + [_Entry(root, None, 0, "", root, view.common_dir, 0) for root in roots]


def _unused(root: str, taken: set[str]) -> str:
    names = (root, *(f"{root} ({number})" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


def _git_dir(common_dir: str, name: str) -> str:
    return common_dir if name == _MAIN else os.path.join(common_dir, "worktrees", name)


def _added_at(common_dir: str) -> Iterator[tuple[str, int]]:
    """Git's name for each worktree, and when it was added."""
    yield _MAIN, 0
    with suppress(OSError):
        for name in sorted(os.listdir(f"{common_dir}/worktrees")):
            with suppress(OSError):  # git never writes this file again
                yield name, os.stat(f"{common_dir}/worktrees/{name}/commondir").st_mtime_ns // 10**6


def _identity(common_dir: str) -> str:
    """Stays when a repository is moved or mounted. Inodes are used again, so a time goes too."""
    with suppress(OSError):
        return f"{os.stat(common_dir).st_ino} {os.stat(f'{common_dir}/description').st_mtime_ns}"
    return common_dir


def _visible_root(view: _View, git_dir: str, entry: _Entry | None) -> str | None:
    """Where a worktree is for this process. Git does not learn of a plain `mv`, or of a mount."""
    listed = next((each.root for each in view.listed if each.git_dir == git_dir), None)
    if git_dir == view.here.git_dir:
        with suppress(OSError):
            if listed and not os.path.samefile(listed, view.here.root):
                return listed  # this one is only a copy of it
        return view.here.root
    if listed and listed != view.here.root:
        return listed
    return entry.root if entry and entry.git_name and _leads_to(entry.root, git_dir) else None


def _root_in_git(git_dir: str) -> str | None:
    """Where git has a worktree, whether or not it is there."""
    if pointer := system.read_text(f"{git_dir}/gitdir"):
        return os.path.dirname(os.path.normpath(os.path.join(git_dir, pointer)))
    return os.path.dirname(git_dir) if os.path.basename(git_dir) == ".git" else None


def _leads_to(root: str, git_dir: str) -> bool:
    found = git_pointers.git_dir_of(root)
    return found is not None and system.canonical(found) == git_dir


def _is_beside(root: str, git_dir: str) -> bool:
    """Whether the worktree is in the folder where it was, under another name."""
    with suppress(OSError):
        parent = os.path.dirname(root)
        return any(_leads_to(f"{parent}/{name}", git_dir) for name in os.listdir(parent))
    return False


def _device_of(path: str) -> int:
    """The file system of the nearest folder that exists: another, if the path's is not mounted."""
    while True:
        with suppress(OSError):
            return os.stat(path).st_dev or -1
        if path == (parent := os.path.dirname(path)):
            return -1
        path = parent


def folder_of(name: str) -> str:
    """Returns where a worktree was, though another may be there now."""
    return re.sub(r" \(earlier(, \d+)?\)$", "", name)
