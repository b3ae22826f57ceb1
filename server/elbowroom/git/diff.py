"""Compares texts with git's own algorithms, in a private folder outside any repository."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from elbowroom.git import private_folder
from elbowroom.git.run import NO_FILE, fields, git

HISTOGRAM = "histogram"


class Hunk(NamedTuple):
    """Old lines [start, end) became new lines [new_start, new_end), counted from 0."""

    start: int
    end: int
    new_start: int
    new_end: int


def hunks(pairs: Sequence[tuple[bytes, bytes]], algorithm: str = HISTOGRAM) -> list[list[Hunk]]:
    """The changes within each (old, new) pair, as git's merge finds them. One process for all."""
    # With -U0 git first cuts off the common tail, which now and then moves a hunk.
    flags = ("--no-indent-heuristic", "--no-renames", "--text", "-U1")
    output = _compare(
        {str(number): old for number, (old, _) in enumerate(pairs)},
        {str(number): new for number, (_, new) in enumerate(pairs)},
        f"--diff-algorithm={algorithm}",
        *flags,
    )
    found: list[list[Hunk]] = [[] for _ in pairs]
    parts = re.split(rb"(?m)^diff --git a/old/(\d+) .*\n", output)[1:]
    for number, patch in zip(parts[0::2], parts[1::2], strict=True):
        found[int(number)] = _parse(patch)
    return found


def _parse(patch: bytes) -> list[Hunk]:
    found = []
    parts = re.split(rb"(?m)^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?\S* @@.*\n", patch)[1:]
    for at in range(0, len(parts), 5):
        old_line, old_empty, new_line, new_empty, body = parts[at : at + 5]
        old, new = int(old_line) - (not old_empty), int(new_line) - (not new_empty)
        markers = b"".join(line[:1] for line in body.split(b"\n")).replace(b"\\", b"")
        for run in markers.split(b" "):
            removed, added = run.count(b"-"), run.count(b"+")
            if run:
                found.append(Hunk(old, old + removed, new, new + added))
            old, new = old + removed + 1, new + added + 1
    return found


def renames(deleted: Mapping[str, bytes], added: Mapping[str, bytes]) -> dict[str, str]:
    """The added path that git takes each deleted one to have become."""
    old, new = _flattened(deleted, "d"), _flattened(added, "a")
    flags = ("--name-status", "-z", "--find-renames", "-l0", "--diff-filter=R")
    output = _compare(
        {name: deleted[path] for name, path in old.items()},
        {name: added[path] for name, path in new.items()},
        *flags,
    )
    parts = fields(output)
    return {
        old[source.removeprefix("old/")]: new[target.removeprefix("new/")]
        for source, target in zip(parts[1::3], parts[2::3], strict=True)
    }


def _flattened(paths: Mapping[str, bytes], tag: str) -> dict[str, str]:
    """Safe file names that keep the base name, which git prefers to match."""
    return {
        f"{tag}{number}/_{path.rpartition('/')[2][-60:]}": path
        for number, path in enumerate(sorted(paths))
    }


def merge(now: bytes, base: bytes, rescued: bytes) -> tuple[bytes, bool]:
    """Both sides' changes to the base, and whether that took conflict markers."""
    with private_folder.holding({"now": now, "base": base, "rescued": rescued}) as folder:
        command = ("merge-file", "-p", "now", "base", "rescued")
        clean = git(folder, *command, "--ours", env=private_folder.environment(folder))
        merged = git(folder, *command, accept=range(128), env=private_folder.environment(folder))
    return merged, merged != clean


def _compare(old: Mapping[str, bytes], new: Mapping[str, bytes], *options: str) -> bytes:
    sides = (("old", old), ("new", new))
    files = {f"{side}/{name}": data for side, texts in sides for name, data in texts.items()}
    with private_folder.holding(files, "old", "new") as folder:
        command = ("-c", f"core.attributesFile={NO_FILE}", "diff", "--no-index")
        flags = ("--no-ext-diff", "--no-textconv", *options, "old", "new")
        return git(folder, *command, *flags, accept=(0, 1), env=private_folder.environment(folder))
