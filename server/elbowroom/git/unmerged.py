"""The index of a worktree in which a merge has stopped, and the texts that go into it."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from elbowroom.git import private_folder
from elbowroom.git.committing import Index, IndexEntry
from elbowroom.git.repository import Worktree
from elbowroom.git.run import fields, git

Entries = list[IndexEntry | None]  # of the base, ours and theirs

_THEIRS = {
    "merge": "MERGE_HEAD",
    "rebase": "REBASE_HEAD",
    "cherry-pick": "CHERRY_PICK_HEAD",
    "revert": "REVERT_HEAD^",
}


class Stored(NamedTuple):
    entry: IndexEntry
    on_disk: bytes  # with the line ends and the encoding that git would check it out in


def entries(root: str) -> dict[str, Entries]:
    found: dict[str, Entries] = {}
    for row in fields(git(root, "ls-files", "-z", "--unmerged")):
        about, _, path = row.partition("\t")
        mode, blob, stage = about.split()
        found.setdefault(path, [None, None, None])[int(stage) - 1] = IndexEntry(mode, blob)
    return found


def operation(worktree: Worktree, begun: str | None) -> str | None:
    """The git command that goes on with `--continue`. `begun` is the one that its `Head` has."""
    return "am" if os.path.exists(f"{worktree.git_dir}/rebase-apply/applying") else begun


def their_commit(root: str, stopped: str | None) -> str | None:
    """Git keeps none for a patch or a stash."""
    return _object(root, _THEIRS[stopped]) if stopped in _THEIRS else None


def rename_targets(root: str, stopped: str | None, ours: str, theirs: str) -> set[str]:
    """The names to which either side has renamed a file."""
    if stopped == "merge":
        base = git(root, "merge-base", ours, theirs, accept=(0, 1)).decode().strip() or None
    else:
        base = _object(root, "REVERT_HEAD" if stopped == "revert" else f"{theirs}^")
    command = ("diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-only")
    sides = (ours, theirs) if base else ()
    return {path for side in sides for path in fields(git(root, *command, base or "", side))}


def tree_with_markers(root: str) -> str | None:
    """The files as the last merge wrote them. Not every merge notes that, nor any of an old git."""
    return _object(root, "AUTO_MERGE^{tree}")


def _object(root: str, name: str) -> str | None:
    return git(root, "rev-parse", "-q", "--verify", name, accept=(0, 1)).decode().strip() or None


def default_driver(root: str) -> str | None:
    return "".join(fields(git(root, "config", "-z", "merge.default", accept=(0, 1)))) or None


def store(worktree: Worktree, files: Mapping[str, tuple[str, bytes]]) -> dict[str, Stored]:
    """Stores each path's text, which comes with its mode. Three processes serve them all."""
    if not files:
        return {}
    texts = {str(number): text for number, (_, text) in enumerate(files.values())}
    with private_folder.holding(texts) as folder:
        names = b"".join(os.fsencode(f"{folder}/{name}\n") for name in texts)
        blobs = git(
            worktree.root, "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names
        )
        made = {
            path: IndexEntry(files[path][0], blob)
            for path, blob in zip(files, blobs.decode().split(), strict=True)
        }
        (index := Index(worktree, f"{folder}/index")).put(made)
        command = ("checkout-index", "--all", f"--prefix={folder}/out/")
        git(worktree.root, *command, env={"GIT_INDEX_FILE": index.file})
        return {path: Stored(made[path], _read(f"{folder}/out/{path}")) for path in made}


def _read(file: str) -> bytes:
    with open(file, "rb") as opened:
        return opened.read()
