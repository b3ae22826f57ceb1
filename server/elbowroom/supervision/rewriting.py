"""Writes and deletes many files, all or none."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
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
from elbowroom.store.space import new_id
from elbowroom.supervision.pieces import File, Version
from elbowroom.system import git_paths
from elbowroom.text import one_line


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
            if found.unkept == on_disk.LARGE:
                found = keeper.keep_large(
                    path, found, is_ignored=path in private, is_unlinked=False
                )
            else:
                found = keeper.keep(path, found, is_ignored=path in private)
            if found.unkept:
                why = f"no copy can be kept of {name}, as it {found.unkept}"
                raise ElbowroomError(f"nothing was changed: {why}")
            kept[worktree, path] = found._replace(text=None)
    return kept


@contextmanager
def done(rewrites: Sequence[Rewrite]) -> Iterator[None]:
    """The files are put back if it fails, or if the block does.

    All new texts are written first, in git's own folder if that is on the same disk. What follows
    only renames, which a full disk allows.
    """
    with ExitStack() as at_the_end, ExitStack() as on_failure:
        try:
            aside = {w: _folder_aside(w, at_the_end) for w in {each.worktree for each in rewrites}}
            names = [os.path.join(aside[each.worktree], str(n)) for n, each in enumerate(rewrites)]
            for each, name in zip(rewrites, names, strict=True):
                _draft(each, f"{name}.new")
            by_deletions_first = sorted(
                zip(rewrites, names, strict=True), key=lambda e: e[0].source is not None
            )
            for each, name in by_deletions_first:
                _swap(each, name, on_failure)
        except OSError as error:
            raise ElbowroomError(f"nothing was changed: {one_line(str(error), 500)}") from None
        yield
        on_failure.pop_all()


def _folder_aside(worktree: Worktree, stack: ExitStack) -> str:
    home = worktree.git_dir or worktree.root
    if os.stat(home).st_dev != os.stat(worktree.root).st_dev:
        home = worktree.root
    os.mkdir(folder := os.path.join(home, f".elbowroom-{new_id()}.tmp"), 0o700)
    stack.callback(shutil.rmtree, folder, ignore_errors=True)
    return folder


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


def _swap(rewrite: Rewrite, name: str, on_failure: ExitStack) -> None:
    file, old = rewrite.file, f"{name}.old"
    if _is_folder(file) or rewrite.source is None:  # by now, such a folder holds no file
        system.replace(file, old)
        on_failure.callback(_put_back, old, file)
    if rewrite.source is None:
        _remove_empty_folders(rewrite)
        return
    os.makedirs(os.path.dirname(file), exist_ok=True)
    if os.path.lexists(file):
        try:
            os.link(file, old, follow_symlinks=False)
        except (OSError, NotImplementedError):
            shutil.copy2(file, old, follow_symlinks=False)
        on_failure.callback(_put_back, old, file)
    else:
        on_failure.callback(_take_away, rewrite)
    system.replace(f"{name}.new", file)


def _put_back(old: str, file: str) -> None:
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with suppress(PermissionError):  # then it could not be replaced either
        system.replace(old, file)


def _take_away(rewrite: Rewrite) -> None:
    with suppress(FileNotFoundError):
        os.unlink(rewrite.file)
    _remove_empty_folders(rewrite)


def _remove_empty_folders(rewrite: Rewrite) -> None:
    """As git does, and never the one that the caller stands in."""
    with suppress(OSError):
        for path in sorted(git_paths.folders_above(rewrite.path), key=len, reverse=True):
            if os.path.samefile(folder := rewrite.worktree.file(path), "."):
                return
            os.rmdir(folder)
