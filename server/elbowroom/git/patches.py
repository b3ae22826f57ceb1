"""Reads what commits changed, as lines without their positions."""

import codecs
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom import limits
from elbowroom.git.run import NO_INDEX, git

NEW_FILE = b"\0"  # stands among the removed lines for the file's absence

# These undo all of the user's settings that bear on the output.
_LOG = ("log", "--no-color", "--no-notes", "--no-show-signature", "--encoding=UTF-8")
_PATCH = ("-p", "-U0", "--root", "--diff-merges=off", "--full-index", "--no-prefix", "--no-renames")
_RAW = ("--no-relative", "--no-ext-diff", "--no-textconv", "--submodule=short")
_FORMAT = "--format=%x00%H %ct %P%n%at %ae %s"


class Patch(NamedTuple):
    commit: str
    parent: str  # the first, or ""
    committed_at: int
    identity: bytes  # the author, date and subject, which git gives to each copy
    added: dict[str, set[bytes]]  # by path
    removed: dict[str, set[bytes]]
    without_lines: set[str]  # binary or empty files and modes; git's words for them count as added


def of(root: str, commits: Sequence[str], since: int = 0) -> list[Patch]:
    """Leaves out the commits that git lacks, and those made before `since`."""
    large = ("-c", f"core.bigFileThreshold={limits.FILE_BYTES}")  # such files count as binary
    chosen = ("--no-walk=unsorted", f"--max-age={since}", "--ignore-missing", "--stdin")
    names = "".join(f"{commit}\n" for commit in commits).encode()
    output = git(root, *large, *_LOG, *_PATCH, *_RAW, _FORMAT, *chosen, stdin=names, env=NO_INDEX)
    asked, found = set(commits), []
    for text in (b"\n" + output).split(b"\n\0")[1:]:
        if (patch := _patch(text)).commit in asked:  # with none of them there, git shows HEAD
            found.append(patch)
    return found


def _patch(text: bytes) -> Patch:
    head, *files = text.split(b"\ndiff --git ")
    ids, _, identity = head.strip().partition(b"\n")
    commit, committed_at, parent, *_ = [*ids.decode().split(), ""]
    patch = Patch(commit, parent, int(committed_at), identity, {}, {}, set())
    for file in files:
        header, _, hunks = file.partition(b"\n@@")
        names, *details = header.strip(b"\n").split(b"\n")
        path, lines = unquoted(names[: len(names) // 2]), hunks.split(b"\n")[1:]
        added = patch.added.setdefault(path, set())
        removed = patch.removed.setdefault(path, set())
        added.update(line[1:].rstrip() for line in lines if line[:1] == b"+")
        removed.update(line[1:].rstrip() for line in lines if line[:1] == b"-")
        if header.startswith(b"new file", len(names) + 1):
            removed.add(NEW_FILE)
        if not lines:
            added.update(details)
            patch.without_lines.add(path)
        added.discard(b"")
        removed.discard(b"")
    return patch


def unquoted(name: bytes) -> str:
    """A path as git prints it, or reads it from a list."""
    if name.startswith(b'"'):
        with suppress(UnicodeError):
            name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name)


def subjects(root: str, tips: Sequence[str] | None, since: int) -> dict[str, str]:
    """The newest commits that these lead to, or else the remotes' branches, with their subjects."""
    newest = (f"-{limits.COMMITS_COMPARED}", f"--max-age={since}", "--topo-order")
    start = ("--remotes",) if tips is None else ("--ignore-missing", "--stdin")
    names = "".join(f"{tip}\n" for tip in tips or ()).encode()
    output = git(root, *_LOG, "--format=%H %s", *newest, *start, stdin=names)
    rows = (row.partition(" ") for row in output.decode(errors="replace").split("\n") if row)
    return {commit: subject for commit, _, subject in rows}
