"""A worktree, the repository around it, and the space that they share."""

import os
from contextlib import nullcontext, suppress
from copy import copy

from elbowroom import limits, system
from elbowroom.errors import ElbowroomError, GitError, SpaceError
from elbowroom.git import repository
from elbowroom.git.repository import Head, Worktree
from elbowroom.repo import spellings, worktree_names
from elbowroom.repo.git_cache import GitCache
from elbowroom.store import adopting
from elbowroom.store.space import Space
from elbowroom.system import location, origin
from elbowroom.system.location import Location
from elbowroom.text import one_line, redaction


class Room:
    def __init__(self, folder: str, *, read_only: bool = False, patience: float = 10.0) -> None:
        self.folder = system.canonical(folder)
        if not os.path.isdir(self.folder):
            raise ElbowroomError(f"{one_line(folder)} is not a folder")
        client = origin.current()
        place = Location(self.folder, client.environment, client.folder)
        self.repository = repository.at(place.common_dir) if place.common_dir else None
        self.here = self._unless_bare(Worktree(place.root, place.git_dir))
        self.space = Space(place.space, read_only=read_only, patience=patience)
        self.git = GitCache(self.here, place.common_dir or "")
        is_shared = client.environment.get("ELBOWROOM_DIR")
        if self.repository and not (is_shared or os.path.exists(self.space.path)):
            with suppress(SpaceError) if read_only else nullcontext():
                plain = location.plain_space(place.root, client.environment)
                adopting.bring(plain, place.space, patience)
        self._project = (place.common_dir or place.root) if is_shared else ""
        with suppress(GitError):  # whoever asks for the worktrees reports it
            self._names()

    def _unless_bare(self, found: Worktree) -> Worktree:
        """The folder that holds a bare repository and its worktrees is as one outside git."""
        ours = self.repository
        is_bare = ours and found.git_dir == ours.common_dir and ours.is_bare()
        return found._replace(git_dir=None) if is_bare else found

    @property
    def project(self) -> str:
        """Keeps repositories apart in a space that several share. Empty in one's own."""
        return self._project

    def has_become_a_repository(self) -> bool:
        """As a plain folder does by `git init`. Only a new room knows the repository."""
        try:
            return self.repository is None and repository.find_worktree(self.here.root) is not None
        except ElbowroomError:  # its `.git` points nowhere
            return False

    def adopt(self, space: Space) -> None:
        """Goes on with another connection to the same space."""
        space.renaming, self.space = self.space.renaming, space

    def _names(self) -> worktree_names.Names:
        """Looks where the worktrees are now, so that the space gives their present paths."""
        if self.repository is None:
            return worktree_names.Names()
        names = worktree_names.of(
            self.space.directory,
            self.repository.common_dir,
            self.here,
            self.repository.worktrees(),
            is_shared=bool(self.project),
            read_only=self.space.read_only,
        )
        self.space.renaming = names.renaming
        return names

    def was_removed(self, root: str) -> bool:
        """Whether a worktree is gone. One that cannot be seen from here is not."""
        return not os.path.isdir(root) and self._names().was_removed(root)

    def for_one_check(self) -> "Room":
        twin = copy(self)
        twin.git = self.git.for_one_check()
        return twin

    def worktrees(self) -> list[Worktree]:
        """Those that can be seen from here, this one first."""
        seen = self._names().seen
        return [self.here, *(other for other in seen if other.git_dir != self.here.git_dir)]

    def worktree_at(self, root: str) -> Worktree | None:
        if root == self.here.root:
            return self.here
        return next((worktree for worktree in self.worktrees() if worktree.root == root), None)

    def head(self, worktree: Worktree) -> Head:
        return self.repository.head(worktree) if self.repository else Head(None, None)

    def checked_out(self, worktree: Worktree) -> str | None:
        return self.repository.checked_out(worktree) if self.repository else None

    def may_store(self, worktree: Worktree, path: str) -> bool:
        """Whether this file's text may be kept: not if it is secret by name, or ignored."""
        try:
            return not (redaction.is_secret_named(path) or self.git.ignored(worktree, [path]))
        except GitError:
            return False

    def locate(self, name: str, start: str | None = None) -> tuple[Worktree, str]:
        """The worktree that holds a path, and git's spelling of it there.

        A relative path starts at `start`, or else at this worktree's root. It is taken exactly, as
        an edit tool would take it. For one that somebody wrote, ask `meant` first.
        """
        start = start or self.here.root
        is_literal = os.path.lexists(os.path.join(start, name.partition("/")[0]))
        plain = name if is_literal else spellings.local(name)
        if "\0" in plain or len(plain) > limits.PATH_CHARS:
            raise ElbowroomError(f"a path has at most {limits.PATH_CHARS} characters, and no NUL")
        full = system.canonical(os.path.join(start, plain))
        worktree = self.here if self.repository is None else self._own_worktree_of(full)
        path = system.relative_to(worktree.root, full) if worktree else None
        if worktree is None or path is None:
            raise ElbowroomError(f"{one_line(name)} is outside the repository at {self.here.root}")
        if ".git" in path.split("/"):
            raise ElbowroomError(f"{one_line(name)} is one of git's own files")
        return worktree, path

    def meant(self, name: str, start: str | None = None) -> str:
        """A path as somebody wrote it, without its line number, quotes or escapes."""
        if len(name) > limits.PATH_CHARS:  # `locate` refuses it
            return name
        starts = {start} if start else {self.here.root, self.folder}
        return spellings.meant(name, lambda path: any(self._has(path, each) for each in starts))

    def _has(self, name: str, start: str) -> bool:
        """Whether the path is on disk in some worktree, or in the commit of its own."""
        try:
            worktree, path = self.locate(name, start)
            if any(os.path.lexists(each.file(path)) for each in self.worktrees()):
                return True
            tip = self.head(worktree).tip
            return bool(tip and self.git.entries(tip, [path])[path])
        except ElbowroomError:
            return False

    def _own_worktree_of(self, full: str) -> Worktree | None:
        found = repository.find_worktree(full)
        if found is None or found.git_dir is None or self.repository is None:
            return None
        if location.common_dir_of(found.git_dir) == self.repository.common_dir:
            return found if found == self.here else self._unless_bare(found)
        if system.relative_to(self.here.root, found.root) is None:
            return None
        if found.root == full:  # the submodule's own entry
            return self.here
        raise ElbowroomError(f"{one_line(full)} belongs to another repository, {found.root}")


def spelled(room: Room, name: str) -> str:
    """Git's spelling of a path, or the name as it is if that lies outside the repository."""
    try:
        return room.locate(room.meant(name))[1] or name
    except ElbowroomError:
        return name


def for_reading(folder: str) -> Room:
    """A room that is read-only if there is no space yet, or if that cannot be written."""
    room = Room(folder)
    can_write = all(os.access(each, os.W_OK) for each in (room.space.path, room.space.directory))
    return room if can_write else Room(folder, read_only=True)


def without_creating(folder: str) -> Room:
    """A room that is read-only if there is no space yet, as looking must not create one."""
    room = Room(folder)
    return room if os.path.exists(room.space.path) else Room(folder, read_only=True)
