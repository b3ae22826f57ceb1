"""Puts a rescued copy back, without undoing what has been done to its file since."""

import filecmp
import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby, islice
from typing import NamedTuple

from elbowroom import limits, system
from elbowroom.authorship.credits import Author
from elbowroom.checkpoints import contents, effects, losses, on_disk, replaced, reported, rescues
from elbowroom.checkpoints.losses import Loss
from elbowroom.checkpoints.on_disk import Found
from elbowroom.checkpoints.rescues import Kept
from elbowroom.errors import ElbowroomError
from elbowroom.git import diff, refs
from elbowroom.git.repository import HEADS, Worktree
from elbowroom.repo import worktree_names
from elbowroom.repo.files import is_behind_link
from elbowroom.repo.room import Room
from elbowroom.store.space import new_id
from elbowroom.system import whole_files
from elbowroom.text import is_binary, one_line

_RESCUE = Author(rescues.RESTORER, rescues.RESTORER, None, "command")
_CAUSE = "`elbowroom rescue --restore`"
_CAUSE_OF_UNDO = "the undoing of a restore"
MOST_LOOKED_FOR = 100


class Restored(NamedTuple):
    file: str
    replaced: str | None = None  # the id under which the text that it replaced is kept
    has_markers: bool = False
    is_changed: bool = True


class Outcome(NamedTuple):
    results: list[tuple[Kept, Restored]]
    failures: list[str]


def restore(chosen: Sequence[Kept], folder: str | None, act: str) -> Outcome:
    """Into `folder`, or else into their own worktrees. `act` groups what it replaces.

    One that fails stops no other. Each worktree gets one checkpoint before, and one after.
    """
    outcome = Outcome([], [])
    for (room, _), group in groupby(chosen, lambda kept: (kept.room, kept.worktree)):
        among = list(group)
        root = system.canonical(folder) if folder else worktree_names.folder_of(among[0].worktree)
        with _recording(room, room.worktree_at(root), among) as written:
            steady = room.for_one_check()  # all files are judged by the ignore rules of now
            for kept in among:
                try:
                    result = _restore(steady, kept, root, act, written, is_elsewhere=bool(folder))
                except (ElbowroomError, OSError) as error:
                    outcome.failures.append(str(error))
                    continue
                outcome.results.append((kept, result))
                if not folder:
                    _mark(kept, result, act)
    return outcome


@contextmanager
def _recording(
    room: Room, worktree: Worktree | None, among: Sequence[Kept]
) -> Iterator[dict[str, str]]:
    """Yields a place for the id of each text that is written, by its path."""
    written: dict[str, str] = {}
    paths = [kept.path for kept in among if not (kept.loss and kept.loss.is_branch)]
    if worktree and (there := [path for path in paths if os.path.lexists(worktree.file(path))]):
        effects.of_files(room, worktree, there)
    try:
        yield written
    finally:
        if worktree and written:
            call = reported.edit_by(_RESCUE, worktree)._replace(expected=written, restores=True)
            effects.of_files(room, worktree, list(written), call)


def _mark(kept: Kept, result: Restored, act: str) -> None:
    history = kept.room.space.history
    with suppress(ElbowroomError):  # the file is back all the same
        if kept.loss and kept.written_by == _RESCUE.name:
            losses.mark_reversed(history, kept.loss, act, is_restored=not is_undo(kept))
        elif kept.loss:
            losses.mark_restored(history, kept.id, act if result.is_changed else None)


def is_undo(kept: Kept) -> bool:
    """Whether restoring this takes a restore back."""
    return kept.loss is not None and (kept.loss.actor, kept.loss.cause) == (_RESCUE.name, _CAUSE)


def mark_returned(room: Room, among: Iterable[Loss]) -> None:
    """Marks the losses whose lines have come back in another way, as by a save."""
    missing = (loss for loss in among if loss.content and loss.authors and not loss.is_restored)
    like = room.checked_out(room.here) or ""
    for loss in islice(missing, MOST_LOOKED_FOR):
        with suppress(ElbowroomError):
            if loss.is_branch:
                is_back = room.git.branch_tips().get(HEADS + loss.path) == loss.content
            else:
                now = on_disk.read(Worktree(loss.worktree, None), loss.path, like)
                is_back = now.content == loss.content or has_lines_of(room, loss, now.text)
            if is_back:
                losses.mark_restored(room.space.history, loss.id)


def has_lines_of(room: Room, loss: Loss, text: bytes | None) -> bool:
    lost = effects.text_of(room, loss.content) if text and loss.authors else None
    if not (text and lost) or is_binary(lost):
        return False
    return _is_back(lost, effects.text_of(room, loss.replaced_by) or b"", text)


def _restore(
    room: Room, kept: Kept, root: str, act: str, written: dict[str, str], *, is_elsewhere: bool
) -> Restored:
    if kept.loss and kept.loss.is_branch:
        return _restore_branch(room, kept.path, kept.content or "")
    worktree = room.worktree_at(root)
    if worktree is None and not is_elsewhere:
        raise ElbowroomError(f"its worktree, {kept.worktree}, is gone; name a folder with --to")
    target = worktree or Worktree(root, None)
    file = target.file(kept.path)
    is_large = contents.unread_size(kept.content) is not None
    source = rescues.file_of(kept) if is_large else rescues.bytes_of(kept)
    _check_place(target, kept.path)
    now, has_markers = on_disk.read(target, kept.path, ""), False
    if isinstance(source, bytes):
        source, has_markers = _merged(room, kept, source, now)
    if _holds(file, now, source, kept.mode):
        return Restored(file, is_changed=False)
    undo, coming = None, source if isinstance(source, bytes) else None
    if now.content and worktree:
        cause = _CAUSE_OF_UNDO if is_undo(kept) else _CAUSE
        undo = replaced.keep(room, worktree, kept.path, coming, act, _RESCUE.name, cause)
    if now.content and undo is None:
        raise ElbowroomError(f"what is now in {one_line(file)} cannot be kept; move it away first")
    try:
        _put(file, source, _mode_of(kept, now))
    except OSError as error:
        raise ElbowroomError(f"{one_line(file)} was left as it is: {error.strerror}") from None
    if worktree:
        like = room.checked_out(worktree) or ""
        written[kept.path] = on_disk.read(worktree, kept.path, like).content or ""
    return Restored(file, undo, has_markers)


def _restore_branch(room: Room, name: str, tip: str) -> Restored:
    is_back = room.git.branch_tips().get(HEADS + name) == tip
    if not is_back:
        refs.create_branch(room.here.root, name, tip)
    return Restored(name, is_changed=not is_back)


def _check_place(target: Worktree, path: str) -> None:
    file = target.file(path)
    leaves = {"", ".", "..", ".git"} & set(path.split("/")) or is_behind_link(target, path)
    if leaves or (os.path.exists(file) and not (os.path.isfile(file) or os.path.islink(file))):
        raise ElbowroomError(f"{one_line(file)} is now a folder, or behind a link")


def _holds(file: str, now: Found, source: bytes | str, mode: int) -> bool:
    """`source` is the bytes to restore, or the file that holds a large copy."""
    if now.content is None or stat.S_ISLNK(now.mode) != stat.S_ISLNK(mode):
        return False
    return now.text == source if isinstance(source, bytes) else filecmp.cmp(source, file, False)


def _mode_of(kept: Kept, now: Found) -> int:
    """A file that is there keeps its permissions. A revert takes the right to run it, though."""
    if now.content is None or stat.S_ISLNK(now.mode) or stat.S_ISLNK(kept.mode):
        return kept.mode
    return now.mode | kept.mode & 0o111


def _put(file: str, source: bytes | str, mode: int) -> None:
    """Whole or not at all. A link in its place is replaced, and never followed."""
    os.makedirs(folder := os.path.dirname(file), exist_ok=True)
    beside = f"{folder}/.elbowroom-{new_id()}.tmp"
    target = beside if stat.S_ISLNK(mode) or os.path.islink(file) else file
    if stat.S_ISLNK(mode):
        os.symlink(source, target)
    else:
        pieces = [source] if isinstance(source, bytes) else _pieces_of(source)
        whole_files.write(target, pieces, private=bool(mode))
        if mode:
            os.chmod(target, mode & 0o777)
    if target != file:
        system.replace(target, file)


def _pieces_of(file: str) -> Iterator[bytes]:
    with open(file, "rb") as opened:
        while piece := opened.read(limits.MEGABYTE):
            yield piece


def _merged(room: Room, kept: Kept, lost: bytes, now: Found) -> tuple[bytes, bool]:
    """A copy that no act destroyed, or that has no lines, takes the file's place."""
    current = None if now.is_opaque or is_binary(lost) or stat.S_ISLNK(kept.mode) else now.text
    if current is None or kept.loss is None or current == lost:
        return lost, False
    if kept.loss.replaced_by is None and not kept.loss.authors:
        return lost, False
    base = effects.text_of(room, kept.loss.replaced_by) or b""
    if base != current and b"\r\n" in current and b"\r\n" not in base:  # git stores it converted
        base = base.replace(b"\n", b"\r\n")
    if base == current or is_binary(base):
        return lost, False
    merged, has_markers = diff.merge(current, base, lost)
    if has_markers and _is_back(lost, base, current):  # else markers would nest in markers
        return current, False
    return merged, has_markers


def _is_back(lost: bytes, base: bytes, current: bytes) -> bool:
    wanted, before, now = (Counter(text.splitlines()) for text in (lost, base, current))
    added = wanted - before
    return bool(added) and all(now[line] >= wanted[line] for line in added)
