"""Finds work that another branch holds as copies: squashed, rebased or cherry-picked.

Two changes are the same if they add and take away the same pairs of neighbouring lines. That holds
wherever in a file they land, and one line of context is all that a clean merge is sure to keep.
Paths and sizes rule out most pairs before a text is read, and nothing is diffed, so the work grows
only with the number of commits.
"""

from collections.abc import Callable, Iterable, Sequence
from operator import add
from typing import NamedTuple

from elbowroom import limits
from elbowroom.git.objects import Changes
from elbowroom.merge import squashes
from elbowroom.merge.three_way import Overlap
from elbowroom.repo.git_cache import GitCache

_READ_WITHOUT_SIFTING = 200  # commits; among more, git first picks those that share a file


class Absorbed(NamedTuple):
    commit: str  # the newest whose work, with all before it, was copied
    undone: frozenset[str] = frozenset()  # files in which some of it was reverted, or never copied

    def was_undone(self, overlap: Overlap) -> bool:
        return not self.undone.isdisjoint((overlap.origin, overlap.path, overlap.their_path))


def absorbed(git: GitCache, tip: str, into: str) -> Absorbed | None:
    """What `into` holds as copies, of the commits that tip has and it lacks."""
    bases = git.merge_bases(tip, into)
    if not bases or bases[0] in (tip, into):
        return None
    return git.answers.one(("absorbed", tip, into), lambda: _absorbed(git, bases, tip, into))


def _absorbed(git: GitCache, bases: list[str], tip: str, into: str) -> Absorbed | None:
    base = bases[0]
    if git.changed_paths(base, tip).keys().isdisjoint(git.changed_paths(base, into)):
        return None
    line = _first_parents(git.parents_between(bases, tip), tip)
    found = _with_same_changes(git, bases, line, into)
    later = line[line.index(found.commit) + 1 :] if found else line
    if not (later and squashes.may_be_among(git, later, into)):
        return found
    # Where `land` resolved a conflict in a squash, only its message shows what it stands for.
    marked = squashes.among(git.root, [tip], into)
    return next((Absorbed(commit) for commit in marked if commit in later), found)


def _with_same_changes(
    git: GitCache, bases: list[str], line: list[str], into: str
) -> Absorbed | None:
    base = bases[0]
    own = _changes(git, list(zip([base, *line], line, strict=False)))
    theirs = _commits_on(git, bases, into, {path for changes in own for path in changes})
    search = _Search(git, own, list(theirs.values()))
    if not (taken := search.copied()):
        return None
    commits = list(theirs)
    copies = {path: commits[at] for path, at in search.copied_at.items()}
    unlike = _with_other_mode(git, line[taken - 1], copies, into)
    return Absorbed(line[taken - 1], search.undone(taken) | unlike)


def _with_other_mode(git: GitCache, commit: str, copies: dict[str, str], into: str) -> set[str]:
    """The files that the commit which seems to copy each gave another executable bit."""
    own = set(git.executables(commit, list(copies)))
    differing = own.symmetric_difference(git.executables(into, list(copies)))
    return {p for p in differing if (p in own) != bool(git.executables(copies[p], [p]))}


def _first_parents(parents: dict[str, list[str]], tip: str) -> list[str]:
    line = []
    while tip in parents:
        line.append(tip)
        tip = next(iter(parents[tip]), "")
    return line[::-1]


def _changes(git: GitCache, steps: list[tuple[str, str]]) -> list[Changes]:
    found = git.changes(steps)
    return [found[step] for step in steps]


def _commits_on(git: GitCache, bases: list[str], tip: str, paths: set[str]) -> dict[str, Changes]:
    """What each commit did to these files, the oldest first."""
    commits = git.parents_between(bases, tip)
    if len(commits) > _READ_WITHOUT_SIFTING:
        commits = git.parents_between(bases, tip, sorted(paths))
    steps = [(parents[0], commit) for commit, parents in commits.items() if len(parents) == 1]
    found = {}
    for (_, commit), changes in zip(steps, _changes(git, steps), strict=True):
        shared = {path: ids for path, ids in changes.items() if path in paths}
        deletes = any(new is None for _, new in shared.values())
        # Seen through these paths alone, a rename would pass for a delete.
        elsewhere = {p: ids for p, ids in changes.items() if deletes and ids[0] is None}
        if shared:
            found[commit] = shared | elsewhere
    return found


class _Search:
    def __init__(self, git: GitCache, own: list[Changes], theirs: list[Changes]) -> None:
        self._git, self._own, self._theirs = git, own, theirs
        self._file_counts = set(map(len, theirs))
        self._path_sets = set(map(frozenset, theirs))
        self._sizes: dict[str, int] = {}
        self._by_growth: dict[object, list[int]] = {}
        self._by_lines: dict[object, int] = {}
        self._sums: dict[str | None, int] = {}
        self.copied_at: dict[str, int] = {}  # for each file, the position of its last copy

    def copied(self) -> int:
        """How many of the own commits, from the first on, were copied singly or in runs."""
        taken = 0
        while (end := self._longest_run(taken)) > taken:
            taken = end
            while taken < len(self._own) and self._is_copied(self._own[taken]):
                taken += 1
        return taken

    def _longest_run(self, start: int) -> int:
        """Where the longest copied run ends. It adds all up, and takes off the newest in turn."""
        net: Changes = {}
        for changes in self._own[start:]:
            _add(net, changes)
        for end in range(len(self._own), start, -1):
            if self._is_copied(net):
                return end
            _add(net, {path: (new, old) for path, (old, new) in self._own[end - 1].items()})
        return start

    def _is_copied(self, changes: Changes) -> bool:
        if len(changes) not in self._file_counts or frozenset(changes) not in self._path_sets:
            return False
        if not self._by_growth:
            self._measure()
        unread = self._by_growth.get(_effect(changes, self._size))
        if unread is None:
            return False
        self._by_lines |= {_effect(self._theirs[at], self._sum): at for at in unread}
        unread.clear()
        found = self._by_lines.get(_effect(changes, self._sum))
        if found is not None:
            self.copied_at |= dict.fromkeys(changes, found)
        return found is not None

    def _measure(self) -> None:
        shared = {path for changes in self._theirs for path in changes}
        versions = (ids for c in (*self._own, *self._theirs) for p, ids in c.items() if p in shared)
        self._sizes = self._git.committed_sizes([each for ids in versions for each in ids if each])
        for position, changes in enumerate(self._theirs):
            self._by_growth.setdefault(_effect(changes, self._size), []).append(position)

    def _size(self, object_id: str | None) -> int:
        return self._sizes.get(object_id, 0) if object_id else -1

    def _sum(self, object_id: str | None) -> int:
        if object_id not in self._sums:
            self._sums[object_id] = sum(map(hash, self._line_pairs(object_id)))
        return self._sums[object_id]

    def _line_pairs(self, object_id: str | None) -> Iterable[bytes]:
        """A missing file has a pair of its own, and so has one that cannot be read."""
        if object_id is None or self._sizes.get(object_id, limits.FILE_BYTES) >= limits.FILE_BYTES:
            return [f"\0{object_id}".encode()]
        lines = [b"\0\n", *self._git.blobs([object_id])[object_id].splitlines(True), b"\0"]
        return map(add, lines, lines[1:])

    def undone(self, taken: int) -> frozenset[str]:
        """The files in which what the copied work had replaced came back, on either side."""
        net: Changes = {}
        for changes in self._own[:taken]:
            _add(net, changes)
        later: dict[str, list[str | None]] = {}
        for position, changes in enumerate([*self._theirs, *self._own[taken:]]):
            for path, (_, new) in changes.items():
                if path in net and position >= self.copied_at.get(path, 0):
                    later.setdefault(path, []).append(new)
        return frozenset(path for path in later if self._came_back(*net[path], later[path]))

    def _came_back(self, old: str | None, new: str | None, later: Sequence[str | None]) -> bool:
        if not (others := [version for version in later if version != new]):
            return False
        gone = set(self._line_pairs(old)).difference(self._line_pairs(new))
        return any(not gone.isdisjoint(self._line_pairs(version)) for version in others)


def _add(net: Changes, changes: Changes) -> None:
    for path, (old, new) in changes.items():
        first = net.pop(path, (old,))[0]
        if first != new:
            net[path] = (first, new)


def _effect(changes: Changes, measure: Callable[[str | None], int]) -> object:
    return frozenset((path, measure(new) - measure(old)) for path, (old, new) in changes.items())
