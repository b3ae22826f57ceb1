"""Writes and deletes many files, all or none."""

import json
import os
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from elbowroom import system
from elbowroom.checkpoints import contents, on_disk
from elbowroom.checkpoints.copying import Keeper
from elbowroom.checkpoints.on_disk import Found
from elbowroom.errors import ElbowroomError
from elbowroom.git import objects
from elbowroom.git.repository import Worktree
from elbowroom.memory import screening
from elbowroom.repo.files import is_behind_link
from elbowroom.repo.room import Room
from elbowroom.supervision.pieces import File, Version
from elbowroom.system import git_paths, whole_files
from elbowroom.text import one_line

_LIST = "files.json"


class Rewrite(NamedTuple):
    worktree: Worktree
    path: str
    now: Found  # what it must still hold
    source: bytes | str | None  # its coming text, or the file that holds that; None deletes it
    mode: int

    @property
    def file(self) -> str:
        return self.worktree.file(self.path)


def read(room: Room, worktree: Worktree, path: str) -> Found:
    if is_behind_link(worktree, path):
        return Found("")
    return on_disk.read(worktree, path, room.checked_out(worktree) or "")


def version_of(room: Room, worktree: Worktree, path: str, found: Found, file: File) -> Version:
    """A large file is known by its stamp, or by git's id once it is committed."""
    content, last = found.content, file.pieces[-1].after.content
    if found.unkept == on_disk.LARGE and last and last != content:
        copy = contents.find(room.space.history, last) if not last.isalnum() else None
        data = system.read_bytes(worktree.file(path)) or b""
        if system.read_bytes(copy) == data if copy else objects.blob_id(data, last) == last:
            content = last
    return Version(content, found.mode, found.text)


def large_copy(room: Room, content: str) -> bytes | str:
    if not content.isalnum():
        if file := contents.find(room.space.history, content):
            return file
        raise ElbowroomError("no copy of it was kept")
    if room.repository and room.git.sizes([content]):
        return room.git.blobs([content])[content]
    raise ElbowroomError("its copies have expired")


def blocked(rewrites: Sequence[Rewrite]) -> Iterator[tuple[str, str]]:
    """The files to be written where a folder is, or below a file or link that stays."""
    leaving = {each.file for each in rewrites if each.source is None}
    for each in (each for each in rewrites if each.source is not None):
        above = [each.worktree.file(path) for path in git_paths.folders_above(each.path)]
        in_the_way = [file for file in above if os.path.lexists(file) and not _is_folder(file)]
        if _is_folder(each.file):
            for folder, folders, names in os.walk(each.file):
                inside = (os.path.join(folder, name) for name in (*folders, *names))
                in_the_way += [file for file in inside if not _is_folder(file)]
        if not leaving.issuperset(in_the_way):
            yield each.worktree.root, each.path


def _is_folder(file: str) -> bool:
    return os.path.isdir(file) and not os.path.islink(file)


def keep(
    room: Room, rewrites: Sequence[Rewrite], *, are_unchanged: bool
) -> dict[tuple[Worktree, str], Found]:
    """Keeps a copy of each file as it is now, also of one that git has."""
    kept = {}
    for worktree in {each.worktree for each in rewrites}:
        planned = {each.path: each.now for each in rewrites if each.worktree == worktree}
        private = screening.private_among(room, worktree.root, list(planned))
        keeper = Keeper(room.space.history, worktree)
        for path, was in planned.items():
            found, name = read(room, worktree, path), one_line(path)
            if are_unchanged and (found.content, found.mode) != (was.content, was.mode):
                raise ElbowroomError(f"nothing was changed, as {name} has just been written")
            found = keeper.keep_before_replacing(path, found, is_ignored=path in private)
            if found.unkept:
                why = f"no copy can be kept of {name}, as it {found.unkept}"
                raise ElbowroomError(f"nothing was changed: {why}")
            kept[worktree, path] = found._replace(text=None)
    return kept


@contextmanager
def done(rewrites: Sequence[Rewrite]) -> Iterator[None]:
    """The files are put back if it fails, or if the block does. Hold the checkpoints' lock.

    All new texts are written first, with a list of them. What follows only renames, which a full
    disk allows, and `take_back` can reverse it from any process.
    """
    by_deletions_first = sorted(rewrites, key=lambda each: each.source is not None)
    groups: dict[Worktree, list[Rewrite]] = {}
    for each in by_deletions_first:
        groups.setdefault(each.worktree, []).append(each)
    try:
        for worktree, group in groups.items():
            os.mkdir(aside := _aside(worktree), 0o700)
            for name in (".gitignore", "CACHEDIR.TAG"):  # so that no checkpoint looks into it
                Path(aside, name).write_bytes(b"*\n")
            for number, each in enumerate(group):
                _draft(each, f"{aside}/{number}.new")
            listed = [(each.path, _identity(f"{aside}/{n}.new")) for n, each in enumerate(group)]
            whole_files.write(f"{aside}/{_LIST}", [json.dumps(listed).encode()])
        for worktree, group in groups.items():
            aside = _aside(worktree)
            for number, each in enumerate(group):
                _swap(each, f"{aside}/{number}")
        yield
        for worktree in groups:
            os.unlink(f"{_aside(worktree)}/{_LIST}")
    except OSError as error:
        raise ElbowroomError(f"nothing was changed: {one_line(str(error), 500)}") from None
    finally:
        for worktree in groups:
            take_back(worktree)


def _aside(worktree: Worktree) -> str:
    """In git's own folder, if that is on the same disk."""
    home = worktree.git_dir or worktree.root
    is_near = os.stat(home).st_dev == os.stat(worktree.root).st_dev
    return os.path.join(home if is_near else worktree.root, ".elbowroom-undo.tmp")


def is_half_done(worktree: Worktree) -> bool:
    return os.path.isdir(worktree.root) and os.path.isdir(_aside(worktree))


def take_back(worktree: Worktree) -> None:
    """Reverses what was left half done, except in files that somebody has written since."""
    aside = _aside(worktree)
    listed = json.loads(system.read_bytes(f"{aside}/{_LIST}") or b"[]")
    for number, (path, written) in reversed(list(enumerate(listed))):
        file, old = worktree.file(path), f"{aside}/{number}.old"
        if is_behind_link(worktree, path) or {"", "..", ".git"} & set(path.split("/")):
            continue
        is_ours = written is not None and _identity(file) == written
        if is_ours and (_is_folder(old) or not os.path.lexists(old)):
            os.unlink(file)
        if os.path.lexists(old) and (is_ours or not os.path.lexists(file)):
            os.makedirs(os.path.dirname(file), exist_ok=True)
            system.replace(old, file)
        elif not os.path.lexists(file):
            _remove_empty_folders(worktree, path)
    shutil.rmtree(aside, ignore_errors=True)


def _identity(file: str) -> str | None:
    """It outlasts a rename."""
    return contents.unread_id(os.lstat(file)) if os.path.lexists(file) else None


def _draft(rewrite: Rewrite, draft: str) -> None:
    if rewrite.source is None:
        return
    if stat.S_ISLNK(rewrite.mode):
        os.symlink(rewrite.source, draft)
        return
    if isinstance(rewrite.source, str):
        shutil.copyfile(rewrite.source, draft)
    else:
        with open(draft, "xb") as output:
            output.write(rewrite.source)
    if sys.platform != "win32":
        with suppress(OSError):  # there is no file, or it is not allowed
            old = os.lstat(rewrite.file)
            os.chown(draft, old.st_uid, old.st_gid)
    if rewrite.mode:
        os.chmod(draft, stat.S_IMODE(rewrite.mode))


def _swap(rewrite: Rewrite, name: str) -> None:
    file, old = rewrite.file, f"{name}.old"
    if _is_folder(file) or rewrite.source is None:  # by now, such a folder holds no file
        system.replace(file, old)
    if rewrite.source is None:
        _remove_empty_folders(rewrite.worktree, rewrite.path)
        return
    os.makedirs(os.path.dirname(file), exist_ok=True)
    if os.path.lexists(file):
        try:
            os.link(file, old, follow_symlinks=False)
        except (OSError, NotImplementedError):
            system.replace(file, old)
    system.replace(f"{name}.new", file)


def _remove_empty_folders(worktree: Worktree, path: str) -> None:
    """As git does, and never the one that the caller stands in."""
    with suppress(OSError):
        for folder in map(worktree.file, git_paths.folders_above(path)):
            if os.path.samefile(folder, "."):
                return
            os.rmdir(folder)
