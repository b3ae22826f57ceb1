"""What `tidy` asks of git: how branches came about, and to delete them or bring them back."""

import os
from collections.abc import Iterable, Sequence

from elbowroom import system
from elbowroom.git.history import HeadMove
from elbowroom.git.new_commits import as_user
from elbowroom.git.repository import HEADS, Worktree
from elbowroom.git.run import batches, fields, git

RESTORED = "elbowroom tidy --undo"  # in the reflog of a branch that was brought back


def linked_worktrees(common_dir: str) -> list[Worktree]:
    """All that git has on record, whether or not their folders are there."""
    folder, found = os.path.join(common_dir, "worktrees"), []
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        git_dir = os.path.join(folder, name)
        if pointer := system.read_text(f"{git_dir}/gitdir"):
            root = os.path.dirname(os.path.normpath(os.path.join(git_dir, pointer)))
            found.append(Worktree(root, git_dir))
    return found


def reflogs(root: str, refs: Sequence[str]) -> dict[str, list[HeadMove]]:
    """The moves of each ref, the newest first."""
    found: dict[str, list[HeadMove]] = {ref: [] for ref in refs}
    options = ("-g", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%x09%gD%x09%gs")
    for batch in batches(refs):
        for row in fields(git(root, "log", *options, "--ignore-missing", *batch, "--")):
            move = HeadMove(*row.split("\t", 2))
            found.setdefault(move.when.rpartition("@{")[0], []).append(move)
    return found


def unmerged(root: str, tips: Iterable[str], targets: Iterable[str]) -> dict[str, list[str]]:
    """The commits that lead to the tips and that no target has, with parents. Children first."""
    names = "".join([*(f"{tip}\n" for tip in tips), *(f"^{tip}\n" for tip in targets)]).encode()
    rows = git(root, "rev-list", "--topo-order", "--parents", "--stdin", stdin=names).decode()
    return {commit: parents for commit, *parents in map(str.split, rows.splitlines())}


def first_parents(root: str, tips: Sequence[str]) -> set[str]:
    return set(git(root, "rev-list", "--first-parent", *tips, "--").decode().split())


def has_refs_of_its_own(root: str) -> bool:
    """Whether a worktree has refs that would go with it."""
    return bool(git(root, "for-each-ref", "--count=1", "refs/worktree/"))


def branch_settings(root: str) -> dict[str, list[tuple[str, str]]]:
    """For each branch, the keys and values that the repository's own config has."""
    found: dict[str, list[tuple[str, str]]] = {}
    command = ("config", "-z", "--local", "--get-regexp", r"^branch\..+\.")
    for row in fields(git(root, *command, accept=(0, 1))):
        key, has_value, value = row.partition("\n")
        branch = key.removeprefix("branch.").rpartition(".")[0]
        found.setdefault(branch, []).append((key, value if has_value else "true"))
    return found


def delete_branch(root: str, branch: str, tip: str) -> None:
    """Fails unless it is still at `tip`."""
    git(root, "update-ref", "--no-deref", "-d", HEADS + branch, tip)


def delete_settings(root: str, branch: str) -> None:
    git(root, "config", "--local", "--remove-section", f"branch.{branch}", accept=(0, 128))


def restore_branch(root: str, branch: str, tip: str, settings: Sequence[Sequence[str]]) -> None:
    """Fails if there is one of that name."""
    git(root, "update-ref", "--create-reflog", "-m", RESTORED, HEADS + branch, tip, "")
    if settings:
        delete_settings(root, branch)
    for key, value in settings:
        git(root, "config", "--local", "--add", key, value)


def restore_worktree(root: str, folder: str, branch: str | None, tip: str) -> None:
    detach = [] if branch else ["--detach"]
    as_user(root, "worktree", "add", "--quiet", *detach, "--", folder, branch or tip)
