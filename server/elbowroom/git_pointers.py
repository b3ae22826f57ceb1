"""Follows the files that lead from a worktree to its repository.

Every hook loads this module, so it imports no library, and leaves `..` and links in its answers.
"""

import sys

from elbowroom import limits

_GIT_DIR = "gitdir:"


def git_dir_of(root: str) -> str | None:
    """The folder that `.git` is or points at. None if this is no worktree's root."""
    try:
        text = _text_of(f"{root}/.git")
    except (IsADirectoryError, PermissionError):  # Windows raises the latter for a folder
        return f"{root}/.git"
    except (OSError, ValueError):
        return None
    return _from(root, text.removeprefix(_GIT_DIR)) if text.startswith(_GIT_DIR) else None


def common_dir_of(git_dir: str) -> str:
    """The folder that all worktrees of the repository share."""
    try:
        text = _text_of(f"{git_dir}/commondir")
    except (OSError, ValueError):
        return git_dir
    return _from(git_dir, text) if text else git_dir


def _text_of(file: str) -> str:
    with open(file, "rb", buffering=0) as pointer:
        data = pointer.read(limits.PATH_CHARS)
    return data.decode(sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()).strip()


def _from(start: str, path: str) -> str:
    path = path.strip()
    return path if path[:1] in ("/", "\\") or path[1:2] == ":" else f"{start}/{path}"
