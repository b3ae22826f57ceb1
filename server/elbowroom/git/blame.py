"""Asks git which commit brought each line, and what else that commit changed."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from elbowroom.git.patches import unquoted
from elbowroom.git.run import NO_INDEX, fields, git

_MOST_RANGES = 200  # past this many, all of the file is asked for


class Blamed(NamedTuple):
    """A file in a commit that changed it."""

    commit: str
    path: str
    author: str
    written_at: int
    committed_at: int
    subject: str
    parent: str | None  # None where the file is new
    parent_path: str


def of(
    root: str, commit: str, path: str, ranges: Sequence[tuple[int, int]]
) -> dict[Blamed, dict[int, int]]:
    """For each line in the ranges, its place in the commit that brought it.

    The ranges count from 1, and the result from 0.
    """
    asked = [f"-L{first},{last}" for first, last in ranges] if len(ranges) <= _MOST_RANGES else []
    # A missing file of revisions to ignore would stop git, and its guesses past them look certain.
    options = ("--incremental", "--no-textconv", "--no-ignore-revs-file", "--encoding=UTF-8")
    output = git(root, "blame", *options, *asked, commit, "--", path, env=NO_INDEX)
    found: dict[Blamed, dict[int, int]] = {}
    about: dict[str, dict[bytes, bytes]] = {}
    rows = iter(output.split(b"\n")[:-1])
    for heading in rows:
        name, *numbers = heading.decode().split()
        facts = about.setdefault(name, {})
        facts[b"previous"] = facts[b"filename"] = b""
        while not facts[b"filename"]:
            key, _, facts[key] = next(rows).partition(b" ")
        there, here, count = map(int, numbers)
        places = found.setdefault(_blamed(name, facts), {})
        places |= {here - 1 + n: there - 1 + n for n in range(count)}
    return found


def _blamed(commit: str, facts: dict[bytes, bytes]) -> Blamed:
    parent, _, parent_path = facts[b"previous"].partition(b" ")
    return Blamed(
        commit,
        unquoted(facts[b"filename"]),
        facts[b"author"].decode(errors="replace"),
        int(facts[b"author-time"]),
        int(facts[b"committer-time"]),
        facts[b"summary"].decode(errors="replace"),
        parent.decode() or None,
        unquoted(parent_path),
    )


class Changed(NamedTuple):
    parent: str
    files: dict[str, tuple[str | None, str | None]]  # the ids of each one's old and new text


def changes(root: str, commits: Sequence[str]) -> dict[str, Changed]:
    """Against each commit's first parent. Links and submodules are left out."""
    options = ("--no-walk=unsorted", "--stdin", "-z", "--raw", "--no-abbrev", "--no-renames")
    plain = ("--root", "--diff-merges=first-parent", "--no-show-signature", "--no-relative")
    names = os.fsencode("".join(f"{commit}\n" for commit in commits))
    shape = ("--format=%H %P", "--encoding=UTF-8", "--no-color", "--no-notes")
    parts = iter(fields(git(root, "log", *options, *plain, *shape, stdin=names, env=NO_INDEX)))
    found: dict[str, Changed] = {}
    for part in parts:
        words = part.split()
        if not words[0].startswith(":"):
            last = found[words[0]] = Changed([*words, ""][1], {})
            continue
        sides = zip((words[0][1:], words[1]), words[2:4], strict=True)
        old, new = (name if mode.startswith("100") else None for mode, name in sides)
        last.files[next(parts)] = old, new
    return found
