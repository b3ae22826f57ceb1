"""Which commits the user's refs lead to. Those of other tools, such as Jujutsu, do not count."""

import os
from collections.abc import Collection, Mapping, Sequence

from elbowroom import limits
from elbowroom.git import branches
from elbowroom.git.new_commits import as_user
from elbowroom.git.repository import HEADS, REMOTES
from elbowroom.git.run import git

TAGS = "refs/tags/"


def short(ref: str) -> str:
    return ref.removeprefix(HEADS).removeprefix(TAGS)


def unpushed(root: str) -> list[str]:
    """Of all branches and worktrees."""
    heads = ("--exclude=refs/*", "--all", "--branches")
    most = f"-{limits.COMMITS_COMPARED}"
    return git(root, "rev-list", most, *heads, "--not", "--remotes", "--").decode().split()


def only_in(root: str, tip: str, dropped: Collection[str], others: Sequence[str]) -> list[str]:
    """The commits of `tip` that neither `others` nor any ref but the `dropped` ones leads to."""
    left = [
        ref.tip for ref in branches.listed(root, HEADS, TAGS, REMOTES) if ref.name not in dropped
    ]
    names = "".join([f"{tip}\n", *(f"^{each}\n" for each in {*left, *others})]).encode()
    options = (f"-{limits.COMMITS_COMPARED}", "--ignore-missing", "--stdin")
    return git(root, "rev-list", *options, stdin=names).decode().split()


def left_behind(root: str, branch: str, old: str) -> list[str]:
    """The commits of a branch's `old` tip that no branch has now. Its pushed copies don't count."""
    others = ("--branches", f"--exclude=*/{branch}", "--exclude=*/HEAD", "--remotes")
    options = (f"-{limits.COMMITS_COMPARED}", "--ignore-missing")
    return git(root, "rev-list", *options, old, "--not", *others, "--").decode().split()


def create_branch(root: str, name: str, commit: str) -> None:
    """Fails if there is one of that name."""
    git(root, "branch", "--no-track", "--", name, commit)


def move(root: str, ref: str, old: str, new: str, why: str, env: Mapping[str, str]) -> None:
    """Fails unless the ref is still at `old`."""
    as_user(root, "update-ref", "-m", why, ref, new, old, env=env)


def checked_out_in(root: str, ref: str) -> list[str]:
    """The folders of the worktrees that are on a branch, also those that cannot be seen."""
    listing = os.fsdecode(git(root, "worktree", "list", "--porcelain"))
    entries = (entry.split("\n") for entry in listing.split("\n\n"))
    return [rows[0].removeprefix("worktree ") for rows in entries if f"branch {ref}" in rows]
