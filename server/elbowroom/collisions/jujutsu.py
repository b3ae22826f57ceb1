"""Finds the Jujutsu workspaces that git does not know, from the files in `.jj`. It never runs jj.

Those files are protocol buffers. The numbers of their fields are named below.
"""

import os
from collections.abc import Iterable, Iterator, Sequence

from elbowroom import system
from elbowroom.collisions.report import Omission, Why
from elbowroom.git.repository import Worktree
from elbowroom.text import one_line

_VIEW_OF_OPERATION, _WORKSPACES_OF_VIEW, _NAME_OF_CHECKOUT, _WORKSPACES_OF_STORE = 1, 8, 3, 1
_NAME, _PATH = 1, 2
_NUMBER, _BYTES = 0, 2  # the types of field that these files have


def around(folder: str, worktree: Worktree) -> Omission | None:
    """The workspace that holds this folder, unless it has `.git` beside `.jj`."""
    while not (worktree.git_dir and folder == worktree.root):
        if os.path.isdir(f"{folder}/.jj/working_copy"):
            why = "is a Jujutsu workspace that git does not know, so nothing was checked there"
            return Omission(Why.JUJUTSU, f"{one_line(folder)} {why}.")
        if folder == (folder := os.path.dirname(folder)):
            break
    return None


def around_files(paths: Iterable[str], worktree: Worktree) -> list[Omission]:
    places = (os.path.normpath(worktree.file(path)) for path in paths)
    return list(filter(None, (around(place, worktree) for place in places)))


def beside(worktrees: Sequence[Worktree]) -> Iterator[Omission]:
    """The workspaces of this repository that are none of git's worktrees."""
    folders = [f"{each.root}/.jj" for each in worktrees]
    for repo in (f"{folder}/repo" for folder in folders if os.path.isdir(f"{folder}/repo")):
        checkouts = (system.read_bytes(f"{folder}/working_copy/checkout") for folder in folders)
        known = {_field(checkout, _NAME_OF_CHECKOUT) for checkout in checkouts}
        # Only newer versions of jj note where a workspace is, which shows that it was deleted.
        stored = _fields(system.read_bytes(f"{repo}/workspace_store/index"), _WORKSPACES_OF_STORE)
        places = {_field(each, _NAME): os.fsdecode(_field(each, _PATH)) for each in stored}
        for name in sorted(_workspaces(repo) - known):
            if os.path.isdir(os.path.join(repo, places.get(name, ""))):
                shown = one_line(name.decode(errors="replace"))
                message = f"The Jujutsu workspace {shown} is not compared: git does not know it."
                yield Omission(Why.JUJUTSU, message)


def _workspaces(repo: str) -> set[bytes]:
    """Their names, as of the latest operations."""
    try:
        heads = os.listdir(f"{repo}/op_heads/heads")
    except OSError:
        return set()
    operations = (system.read_bytes(f"{repo}/op_store/operations/{head}") for head in heads)
    ids = filter(None, (_field(each, _VIEW_OF_OPERATION).hex() for each in operations))
    views = (system.read_bytes(f"{repo}/op_store/views/{each}") for each in ids)
    return {_field(each, _NAME) for view in views for each in _fields(view, _WORKSPACES_OF_VIEW)}


def _field(message: bytes | None, number: int) -> bytes:
    return next(_fields(message, number), b"")


def _fields(message: bytes | None, number: int) -> Iterator[bytes]:
    """The strings and messages with this number, up to the first field that cannot be read."""
    data, at = message or b"", 0
    while at < len(data):
        tag, at = _varint(data, at)
        size, at = _varint(data, at)
        if tag & 7 == _BYTES:
            if tag >> 3 == number:
                yield data[at : at + size]
            at += size
        elif tag & 7 != _NUMBER:
            return


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """The number at `start`, and where it ends."""
    value = 0
    for count, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, start + count + 1
    return value, len(data)
