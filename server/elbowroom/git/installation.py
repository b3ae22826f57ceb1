"""Which git is installed, and what `init` and `doctor` ask of it."""

import os
import re

from elbowroom import system
from elbowroom.errors import ElbowroomError
from elbowroom.git.run import git, program

OLDEST = (2, 31)
MERGES_WITHOUT_FILES = (2, 38)  # with `merge-tree --write-tree`
MERGES_BY_DIFF_ALGORITHM = (2, 50)  # older ones ignore `diff.algorithm` in a merge
PULLS_BY_OWN_AUTOSTASH = (2, 51)  # older ones ignore `pull.autoStash`


def version() -> str:
    return git(os.sep, "--version").decode(errors="replace").removeprefix("git version").strip()


def identity() -> object:
    """Changes when another git would run."""
    return program(), system.stamp(os.path.realpath(program()))


def numbers_of(version: str) -> tuple[int, ...]:
    """Such as (2, 39)."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def is_tracked(root: str, path: str) -> bool:
    return bool(git(root, "--literal-pathspecs", "ls-files", "-z", "--", path))


def is_committed_with(root: str, path: str, word: str) -> bool:
    """Whether HEAD's version of a file has the word in it."""
    try:
        return word.encode() in git(root, "cat-file", "blob", f"HEAD:./{path}")
    except ElbowroomError:  # HEAD has no such file
        return False
