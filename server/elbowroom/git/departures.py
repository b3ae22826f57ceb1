"""The commits at which files left their paths, and where git thinks that they went."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from elbowroom import limits
from elbowroom.git.run import NO_INDEX, batches, fields, git

_DIFF = ("--literal-pathspecs", "diff-tree", "-r", "-z", "--name-status")


class Departure(NamedTuple):
    path: str
    commit: str
    at: int


def of(root: str, tip: str, paths: Sequence[str]) -> list[Departure]:
    """Of these files, and those in these folders, in the latest commits. The newest first."""
    listed = git(root, "rev-list", "--timestamp", f"-{limits.RENAME_COMMITS}", tip, "--")
    times = {commit: int(at) for at, commit in map(str.split, listed.decode().splitlines())}
    # With many paths, it is quicker to list every deletion.
    few = paths if len(paths) <= 100 and len(list(batches(paths))) == 1 else ()
    command = (*_DIFF, "--stdin", "--no-renames", "--diff-filter=D", "--", *few)
    commits = "".join(f"{commit}\n" for commit in times).encode()
    parts, found, commit = iter(fields(git(root, *command, stdin=commits, env=NO_INDEX))), [], ""
    for part in parts:
        if part == "D":
            found.append(Departure(next(parts), commit, times[commit]))
        else:
            commit = part
    return found


def renames(root: str, commit: str) -> dict[str, str]:
    """The new path of each file that the commit renamed."""
    options = ("--no-commit-id", "--find-renames", f"-l{limits.RENAME_CANDIDATES}")
    parts = fields(git(root, *_DIFF, *options, "--diff-filter=R", commit, env=NO_INDEX))
    return dict(zip(parts[1::3], parts[2::3], strict=True))


def any_has(root: str, commits: Sequence[str], path: str) -> bool:
    asked = b"".join(os.fsencode(f"{commit}:{path}\n") for commit in commits)
    kinds = git(root, "cat-file", "--batch-check=%(objecttype)", stdin=asked).split(b"\n")
    return b"blob" in kinds or b"tree" in kinds
