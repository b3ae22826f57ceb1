"""What `init` and `doctor` ask of git."""

import os

from elbowroom.git.run import git

OLDEST = (2, 31)


def version() -> str:
    return git(os.sep, "--version").decode(errors="replace").removeprefix("git version").strip()


def is_tracked(root: str, path: str) -> bool:
    return bool(git(root, "--literal-pathspecs", "ls-files", "-z", "--", path))
