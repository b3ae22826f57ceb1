"""Takes a worktree from one commit to another, in such a way that it can be taken back.

Git replaces a file and never writes into it, so a hard link keeps the old one. Taking back is then
only renaming, which works on a full disk and with a broken filter too.
"""

import filecmp
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from elbowroom import system
from elbowroom.errors import GitError
from elbowroom.git import objects, working_tree
from elbowroom.git.committing import Index
from elbowroom.git.new_commits import as_user
from elbowroom.git.repository import Worktree
from elbowroom.git.run import batches, fields, git
from elbowroom.system import git_paths

_OLD_INDEX, _NEW_INDEX = "old-index", "new-index"


class Following:
    """`folder` holds what is replaced. `marks` go into the environment of each git that writes.

    For a rehearsal, `new` may be a tree that only the repository `lender` has.
    """

    def __init__(
        self,
        worktree: Worktree,
        old: str,
        new: str,
        folder: str,
        marks: Mapping[str, str],
        lender: str | None = None,
    ) -> None:
        self._worktree, self._root, self._old, self._new = worktree, worktree.root, old, new
        self._folder, self._marks, self._lender = folder, marks, lender or worktree.root
        self.changes = objects.changed_paths(self._lender, old, new)

    def _git(self, index: Index, *arguments: str) -> bytes:
        return as_user(self._root, *arguments, env={"GIT_INDEX_FILE": index.file, **self._marks})

    def _refresh(self, index: Index) -> None:
        self._git(index, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")

    def in_the_way(self, index: Index, unsaved: Collection[str]) -> list[str]:
        """The uncommitted work that it would replace. `index` is a copy.

        Git would overwrite an ignored file, and bring a deleted one back.
        """
        self._refresh(index)
        listing = ("--name-only", "-z", "--no-renames")
        dirty = [
            *fields(self._git(index, "diff-index", "--cached", *listing, self._old, "--")),
            *fields(self._git(index, "diff-files", "--ignore-submodules", *listing)),
            *unsaved,
        ]
        folders = {each for path in self.changes for each in git_paths.folders_above(path)}
        found = {
            path
            for path in dirty
            if path in folders or not self.changes.keys().isdisjoint(_with_folders(path))
        }
        for path in (path for path, change in self.changes.items() if change in "AT"):
            found.update(self._occupying(path))
        # Git moves no index that has an unmerged file, wherever that is.
        found.update(fields(self._git(index, "diff-files", "--diff-filter=U", *listing)))
        return sorted(found)

    def _occupying(self, path: str) -> list[str]:
        """The files where a new one is to go, other than those that the move removes."""
        for each in sorted(_with_folders(path), key=len):
            if _is_file(self._worktree.file(each)):
                return [] if self._is_replaced(each) else [each]
        inside = [
            os.path.relpath(os.path.join(folder, name), self._root).replace(os.sep, "/")
            for folder, folders, names in os.walk(self._worktree.file(path))
            for name in (*names, *folders)
            if _is_file(os.path.join(folder, name))
        ]
        if inside and self._is_submodule(path):  # git leaves what is in its folder
            return []
        return [each for each in inside if not self._is_replaced(each)]

    def _is_replaced(self, path: str) -> bool:
        if self.changes.get(path, "A") != "A":
            return True
        # Where case does not count, a file that is renamed by case seems to be in its own way.
        gone = (p for p, c in self.changes.items() if c == "D" and p.casefold() == path.casefold())
        with suppress(OSError):
            return any(os.path.samefile(*map(self._worktree.file, (path, each))) for each in gone)
        return False

    def _is_submodule(self, path: str) -> bool:
        row = git(self._lender, "--literal-pathspecs", "ls-tree", self._new, "--", path)
        return row.startswith(b"160000")

    def _kept(self, path: str) -> str:
        return f"{self._folder}/files/{path}"

    def keep_old(self) -> None:
        """Changes nothing that git or the user sees."""
        os.makedirs(self._folder, exist_ok=True)
        with suppress(FileNotFoundError):
            _keep(Index(self._worktree).file, f"{self._folder}/{_OLD_INDEX}")
        for path in (path for path, change in self.changes.items() if change != "A"):
            if _is_file(self._worktree.file(path)):
                os.makedirs(os.path.dirname(self._kept(path)), exist_ok=True)
                _keep(self._worktree.file(path), self._kept(path))

    def go(self, index: Index) -> None:
        """Writes the files, and puts this copy of the index in the real one's place."""
        self._refresh(index)  # a new link has changed each file's stamp
        self._git(index, "read-tree", "-m", "-u", "--no-recurse-submodules", self._old, self._new)
        _keep(index.file, f"{self._folder}/{_NEW_INDEX}")
        system.replace(index.file, Index(self._worktree).file)

    def go_back(self, head: str, scratch: str) -> list[str]:
        """Undoes any part of `go`, and may be run again. Returns the files edited since.

        Those stay, and so do the files that the commit `head` has changed.
        """
        committed = objects.changed_paths(self._root, self._old, head)
        paths = sorted(self.changes.keys() - committed.keys(), reverse=True)
        edited = [path for path in paths if not self._clear(path)]
        for path in paths:
            file = self._worktree.file(path)
            if _is_file(self._kept(path)) and not os.path.lexists(file):
                os.makedirs(os.path.dirname(file), exist_ok=True)
                shutil.move(self._kept(path), file)
        self._unstage(paths, scratch)
        return sorted(edited)

    def _clear(self, path: str) -> bool:
        """Removes what git has written at a path. False if somebody else has written there."""
        file, kept = self._worktree.file(path), self._kept(path)
        is_new = self.changes[path] == "A"
        if _is_file(file) and (is_new or _is_file(kept)):
            if not is_new and _are_same(file, kept):
                return True
            if not self._is_from_git(path):
                return False
            system.remove(file)
        if self.changes[path] in "AT":  # the folders that git made, also for a submodule
            for each in sorted(_with_folders(path), key=len, reverse=True):
                with suppress(OSError):  # it holds something
                    os.rmdir(self._worktree.file(each))
        return True

    def _is_from_git(self, path: str) -> bool:
        """Whether it has the new text, or as much of that as git had time and room for."""
        text = _content(self._worktree.file(path))
        for how in ("blob", "--filters") if self.changes[path] != "D" else ():
            with suppress(GitError):
                if as_user(self._root, "cat-file", how, f"{self._new}:{path}").startswith(text):
                    return True
        return False

    def _unstage(self, paths: Collection[str], scratch: str) -> None:
        index = Index(self._worktree)
        old, new = (f"{self._folder}/{name}" for name in (_OLD_INDEX, _NEW_INDEX))
        if not (os.path.exists(old) and os.path.exists(new)) or _are_same(index.file, old):
            return
        if not _are_same(index.file, new):  # git has been used since
            before, now = (Index(self._worktree, file).entries(paths) for file in (old, new))
            copy = index.copied_to(old := scratch)
            staged = copy.entries(paths)
            copy.put({p: before.get(p) for p in paths if staged.get(p) == now.get(p)})
        shutil.move(old, scratch)
        system.replace(scratch, index.file)


def uncommitted(root: str, paths: Sequence[str]) -> list[str]:
    """Of the paths that seem so where no filter runs, those that really are."""
    attributes = working_tree.attributes(root, paths)
    filtered = [path for path in paths if "filter" in attributes[path]]
    found = set(paths).difference(filtered)
    status = ("--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "-z", "-uall")
    for batch in batches(filtered):
        found.update(
            row[3:] for row in fields(as_user(root, *status, "--no-renames", "--", *batch))
        )
    return sorted(found)


def _with_folders(path: str) -> list[str]:
    return [path, *filter(None, git_paths.folders_above(path))]


def _is_file(file: str) -> bool:
    return os.path.islink(file) or os.path.isfile(file)


def _content(file: str) -> bytes:
    if os.path.islink(file):
        return os.fsencode(os.readlink(file))
    with open(file, "rb") as stream:
        return stream.read()


def _are_same(one: str, other: str) -> bool:
    if os.path.islink(one) or os.path.islink(other):
        return os.path.islink(one) == os.path.islink(other) and _content(one) == _content(other)
    return os.stat(one).st_mode == os.stat(other).st_mode and filecmp.cmp(one, other, shallow=False)


def _keep(file: str, copy: str) -> None:
    if not os.path.islink(file):
        with suppress(OSError):  # another file system, or one without hard links
            return os.link(file, copy)
    shutil.copy2(file, copy, follow_symlinks=False)
    return None
