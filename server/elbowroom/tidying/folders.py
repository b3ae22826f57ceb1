"""Removes a worktree whole or not at all.

Its folder is renamed twice before anything is deleted. Under the first name it is compared with
what was judged, and can still go back. Under the second it is rubbish, whoever finds it.
"""

import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from zlib import crc32

from elbowroom import system
from elbowroom.git.repository import Worktree
from elbowroom.tidying import contents

_GIT_FILES = ("HEAD", "logs/HEAD", "reftable/tables.list", "locked")


def remove(worktree: Worktree, reason_to_keep: Callable[[], str | None]) -> str | None:
    """Returns the reason if it stays. `settle` must follow, whatever happens."""
    aside, rubbish = _names(worktree)
    judged = _stamps(worktree.root, worktree)
    if reason := reason_to_keep():
        return reason
    os.rename(worktree.root, aside)
    if _stamps(aside, worktree) != judged:
        return "it changed while tidy ran"
    os.rename(aside, rubbish)
    return None


def settle(worktree: Worktree) -> None:
    """Takes back or completes a removal, as far as it has come."""
    aside, rubbish = _names(worktree)
    if os.path.lexists(aside):
        os.rename(aside, worktree.root)
    if os.path.lexists(rubbish):
        # Git may since have given this name to a new worktree.
        pointer = system.read_text(f"{worktree.git_dir}/gitdir")
        dot_git = os.path.normpath(os.path.join(worktree.git_dir or "", pointer or ""))
        is_ours = os.path.dirname(dot_git) == worktree.root and not os.path.lexists(dot_git)
        if worktree.git_dir and os.path.isdir(worktree.git_dir) and (is_ours or not pointer):
            with suppress(FileNotFoundError):
                os.unlink(f"{worktree.git_dir}/gitdir")  # without it, git no longer lists it
            _delete(worktree.git_dir)
        _delete(rubbish)


def is_unsettled(worktree: Worktree) -> bool:
    return any(map(os.path.lexists, _names(worktree)))


def _names(worktree: Worktree) -> tuple[str, str]:
    parent, name = os.path.split(worktree.root)
    start = os.path.join(parent, f".elbowroom-tidy-{crc32(os.fsencode(name)):08x}")
    return f"{start}-aside", f"{start}-rubbish"


def _stamps(folder: str, worktree: Worktree) -> dict[str, tuple[int, ...]]:
    """Of all that is in the folder, and of its HEAD and lock. Renaming the folder changes none."""
    paths = [f"{worktree.git_dir}/{name}" for name in _GIT_FILES]
    paths = list(filter(os.path.lexists, paths))
    for place, folders, files in contents.walk(folder):
        paths += [os.path.join(place, name) for name in (*folders, *files)]
    return {
        path.removeprefix(folder + os.sep): (info.st_mtime_ns, info.st_size, info.st_ino)
        for path in paths
        for info in [os.lstat(path)]
    }


def _delete(folder: str) -> None:
    """Also what is read-only, as Go's modules and git's objects on Windows are."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):
        for place, folders, files in os.walk(folder):
            for path in (os.path.join(place, name) for name in (*folders, *files)):
                # A file may be a hard link into a package cache, and its mode is shared.
                if not os.path.islink(path) and (os.name == "nt" or os.path.isdir(path)):
                    os.chmod(path, stat.S_IRWXU)
        shutil.rmtree(folder)
