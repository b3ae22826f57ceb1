"""Where a folder's worktree and space are."""

import os
from collections.abc import Mapping

from elbowroom import git_pointers, system
from elbowroom.errors import ElbowroomError

SPACE_FILE = "space.db"


class Location:
    def __init__(self, folder: str, environment: Mapping[str, str], start: str) -> None:
        """`folder` is canonical. A relative `ELBOWROOM_DIR` begins at `start`."""
        found = find_git_dir(folder)
        self.root = found[0] if found else _plain_root(folder, environment)
        self.git_dir = found[1] if found else None
        self.common_dir = common_dir_of(self.git_dir) if self.git_dir else None
        if chosen := environment.get("ELBOWROOM_DIR"):
            self.space = system.absolute(chosen, environment, start)
        elif self.common_dir:
            self.space = os.path.join(self.common_dir, "elbowroom")
        else:
            self.space = plain_space(self.root, environment)


def find_git_dir(start: str) -> tuple[str, str] | None:
    """The root and git directory of the innermost worktree around a path, which need not exist."""
    root = start
    while True:
        if git_dir := _git_dir_of(root):
            return root, git_dir
        parent = os.path.dirname(root)
        if parent == root:
            return None
        root = parent


def _git_dir_of(root: str) -> str | None:
    if (git_dir := git_pointers.git_dir_of(root)) is None:
        return None
    if git_dir == f"{root}/.git":
        return os.path.join(root, ".git") if os.path.isfile(f"{git_dir}/HEAD") else None
    git_dir = system.canonical(git_dir)
    if not os.path.isfile(f"{git_dir}/HEAD"):
        raise ElbowroomError(
            f"{root} points at {git_dir}, which is not a repository; try `git worktree repair`"
        )
    return git_dir


def common_dir_of(git_dir: str) -> str:
    return os.path.normpath(git_pointers.common_dir_of(git_dir))


def _plain_root(folder: str, environment: Mapping[str, str]) -> str:
    """Outside git, the root is the nearest folder that already has a space, else this one."""
    root = folder
    while root not in (os.path.dirname(root), system.home(environment)):
        if os.path.exists(os.path.join(plain_space(root, environment), SPACE_FILE)):
            return root
        root = os.path.dirname(root)
    return folder


def plain_space(root: str, environment: Mapping[str, str]) -> str:
    import hashlib  # with OpenSSL, a megabyte that a thin client in a repository never needs

    digest = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    return os.path.join(system.state_directory(environment), "spaces", digest)
