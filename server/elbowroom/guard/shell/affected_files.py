"""The files that one command would write, discard or commit."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from elbowroom import system
from elbowroom.git.repository import Worktree
from elbowroom.git.working_tree import ASSUMED_UNCHANGED, IGNORED, SKIPPED, UNTRACKED
from elbowroom.guard.shell.words import UNKNOWN, resolve
from elbowroom.system import git_paths

_MOST_GLOBS = 50  # each is tried on every uncommitted file
_MAGIC = re.compile(r":(?:\(([^)]*)\)|([/!^]+):?)")


class How(Enum):
    DISCARD = auto()  # deletes them, or takes them back to what git has
    REPLACE = auto()  # writes them whole
    CHANGE = auto()  # writes them in place, so that only the effect can tell what is lost
    SWEEP = auto()  # stages or commits all that they hold
    UNSTAGE = auto()  # drops what is staged of them
    STAGE = auto()  # stages them, so that what was staged before no longer counts
    COMMIT = auto()  # commits what is staged of them

    @property
    def destroys(self) -> bool:
        return self in (How.DISCARD, How.REPLACE)

    @property
    def writes(self) -> bool:
        return self in (How.DISCARD, How.REPLACE, How.CHANGE)


class AffectedFiles(NamedTuple):
    name: str  # such as "git stash"
    how: How
    folder: str
    patterns: list[str] | None  # None for the whole worktree that holds the folder
    tracked: bool = True
    untracked: bool = True
    ignored: bool = True
    unlinks: bool = False  # it leaves the files' bytes alone, so a hard link would keep them
    recursive: bool = True
    by_git: bool = False  # its patterns are git's, and never reach into another worktree
    keeps_staged: bool = False
    keeps_unstaged: bool = False
    content: bytes | None = None  # what a replaced file will hold, where that is known
    names: tuple[str, ...] = ()  # a file's name must match one of these, if there are any
    safe_way: str = ""
    resolved: Mapping[str, str | None] | None = None

    def with_patterns_resolved(self) -> "AffectedFiles":
        """The checks of one hook ask for each path many times."""
        canonical = cache(system.canonical)  # and most share a folder
        resolved = {each: self._file_named(each, canonical) for each in self.patterns or ()}
        return self._replace(resolved=resolved)

    def places(self) -> list[str]:
        """Canonical paths that say which worktrees it works in."""
        if self.by_git or self.patterns is None:
            return [system.canonical(self.folder)]
        return list(filter(None, map(self._file_named, dict.fromkeys(self.patterns))))

    def among(self, worktree: Worktree, paths: Iterable[str]) -> list[str]:
        """Those of this worktree's paths that it covers."""
        if self.patterns is None:
            return list(paths)
        wanted, excluded = self._targets(worktree)
        return [
            path
            for path in paths
            if wanted.covers(file := _slashed(worktree.file(path)), self.recursive or self.by_git)
            and not excluded.covers(file, True)
            and (not self.names or any(fnmatchcase(os.path.basename(path), n) for n in self.names))
        ]

    def covered(self, worktree: Worktree, status: Mapping[str, str]) -> list[str]:
        """Those of a worktree's uncommitted files that it would touch."""
        return [path for path in self.among(worktree, status) if self._takes(status[path])]

    def names_file(self, worktree: Worktree, path: str) -> bool:
        """Whether one of its patterns is this very file, and no folder or glob."""
        file = worktree.file(path)
        suspects = (each for each in self.patterns or () if each.endswith(os.path.basename(path)))
        return any(self._file_named(each) == file for each in suspects)

    def _takes(self, code: str) -> bool:
        if code in (UNTRACKED, IGNORED):
            return self.untracked if code == UNTRACKED else self.ignored
        if code in (ASSUMED_UNCHANGED, SKIPPED) and self.by_git:
            return self.tracked and self.how.writes and code != SKIPPED
        is_kept = (self.keeps_staged and code[1] == " ") or (self.keeps_unstaged and code[0] == " ")
        return self.tracked and not is_kept

    def _file_named(
        self, pattern: str, canonical: Callable[[str], str] = system.canonical
    ) -> str | None:
        if self.resolved and pattern in self.resolved:
            return self.resolved[pattern]
        target = resolve(self.folder, pattern)
        if target == UNKNOWN or not pattern:
            return None
        if self.how is not How.DISCARD or self.by_git or pattern.endswith("/"):
            return canonical(target)
        folder, name = os.path.split(target)  # `rm` takes a link away, not what it points at
        return os.path.join(canonical(folder), name)

    def _targets(self, worktree: Worktree) -> tuple["_Targets", "_Targets"]:
        wanted, excluded = _Targets(set(), []), _Targets(set(), [])
        includes = False
        for pattern in dict.fromkeys(self.patterns or ()):
            into, signs = wanted, ""
            if self.by_git and (magic := _MAGIC.match(pattern)):
                signs, pattern = magic[1] or magic[2] or "", pattern[magic.end() :] or "."
                pattern = worktree.file(pattern) if "/" in signs or "top" in signs else pattern
                into = excluded if re.search("[!^]|exclude", signs) else wanted
            includes |= into is wanted
            if file := self._file_named(pattern):
                into.files.add(_slashed(file))
                is_glob = re.search(r"[*?\[]", pattern) and "literal" not in signs
                if self.by_git and (is_glob or "icase" in signs) and len(into.globs) < _MOST_GLOBS:
                    into.globs.append(_pathspec(_slashed(file), signs))
        if self.patterns and not includes:
            wanted.files.add(_slashed(worktree.root))
        return wanted, excluded


class _Targets(NamedTuple):
    files: set[str]
    globs: list[Callable[[str], bool]]

    def covers(self, file: str, recursive: bool) -> bool:
        if file in self.files or (recursive and not self.files.isdisjoint(_folders_above(file))):
            return True
        return any(matches(file) for matches in self.globs)


def _pathspec(pattern: str, signs: str) -> Callable[[str], bool]:
    """Git's `*` crosses folders, except with `:(glob)`, where only `**` does."""
    fold = str.lower if "icase" in signs else str
    one_depth = "glob" in signs and "**" not in pattern
    wide = fold(pattern.replace("/**/", "/*"))

    def matches(file: str) -> bool:
        if one_depth and file.count("/") != pattern.count("/"):
            return False
        return fnmatchcase(fold(file), wide) or fold(file).startswith(f"{wide}/")

    return matches


def _folders_above(file: str) -> Iterator[str]:
    yield from git_paths.folders_above(file)
    yield "/"


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
