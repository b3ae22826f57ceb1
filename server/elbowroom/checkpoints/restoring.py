"""Puts a rescued text back, without undoing what has been done to its file since."""

import os
from collections import Counter
from typing import NamedTuple

from elbowroom import system
from elbowroom.checkpoints import effects, replaced, reported, rescues
from elbowroom.checkpoints.credits import Author
from elbowroom.checkpoints.rescues import Kept
from elbowroom.errors import ElbowroomError
from elbowroom.git import diff
from elbowroom.git.repository import Worktree
from elbowroom.repo.files import is_behind_link, saved_text
from elbowroom.repo.room import Room
from elbowroom.text import is_binary, one_line

_RESCUE = Author(rescues.RESTORER, rescues.RESTORER, None, "command")
_CAUSE = "`elbowroom rescue --restore`"


class Restored(NamedTuple):
    file: str
    replaced: str | None = None  # the id under which the text that it replaced is kept
    has_markers: bool = False
    is_changed: bool = True


def restore(room: Room, kept: Kept, folder: str | None, act: str) -> Restored:
    """Into `folder`, or else into its own worktree. `act` groups what it replaces."""
    root = system.canonical(folder) if folder else kept.worktree
    worktree = room.worktree_at(root)
    if worktree is None and not folder:
        raise ElbowroomError(f"its worktree, {kept.worktree}, is gone; name a folder with --to")
    target = worktree or Worktree(root, None)
    file, lost = target.file(kept.path), rescues.text_of(room, kept)
    _check_place(target, kept.path)
    current = saved_text(target, kept.path)
    text, has_markers = _merged(room, kept, lost, current)
    if text == current:
        return Restored(file, is_changed=False)
    undo = None
    if current is not None and worktree:
        effects.of_files(room, worktree, [kept.path])
        undo = replaced.keep(room, worktree, kept.path, text, act, _RESCUE.name, _CAUSE)
    if current is not None and undo is None:
        raise ElbowroomError(f"what is now in {one_line(file)} cannot be kept; move it away first")
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with open(file, "wb") as output:
        output.write(text)
    if current is None and kept.mode:
        os.chmod(file, kept.mode & 0o777)
    elif kept.mode & 0o111:  # a revert takes that away with the lines
        os.chmod(file, os.stat(file).st_mode | kept.mode & 0o111)
    if worktree:
        expected = {kept.path: reported.content_of(room, worktree, text)}
        call = reported.edit_by(_RESCUE, worktree)._replace(expected=expected, restores=True)
        effects.of_files(room, worktree, [kept.path], call)
    return Restored(file, undo, has_markers)


def _check_place(target: Worktree, path: str) -> None:
    file = target.file(path)
    leaves = {"", ".", "..", ".git"} & set(path.split("/")) or is_behind_link(target, path)
    if leaves or os.path.islink(file) or (os.path.lexists(file) and not os.path.isfile(file)):
        raise ElbowroomError(f"{one_line(file)} is now a link or a folder, or behind a link")


def _merged(room: Room, kept: Kept, lost: bytes, current: bytes | None) -> tuple[bytes, bool]:
    """A version that no act destroyed has nothing to merge from, and takes the file's place."""
    if current is None or kept.loss is None or current == lost or is_binary(current):
        return lost, False
    if kept.loss.replaced_by is None and not kept.loss.authors:
        return lost, False
    base = effects.text_of(room, kept.loss.replaced_by) or b""
    if base != current and b"\r\n" in current and b"\r\n" not in base:  # git stores it converted
        base = base.replace(b"\n", b"\r\n")
    if base == current:
        return lost, False
    merged, has_markers = diff.merge(current, base, lost)
    if has_markers and _is_back(lost, base, current):  # else markers would nest in markers
        return current, False
    return merged, has_markers


def _is_back(lost: bytes, base: bytes, current: bytes) -> bool:
    wanted, before, now = (Counter(text.splitlines()) for text in (lost, base, current))
    added = wanted - before
    return bool(added) and all(now[line] >= wanted[line] for line in added)
