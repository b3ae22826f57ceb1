"""The small copies of two sides and their bases that a trial merge is given.

They hold only the files that bear on the question, so the cost does not grow with the repository.
"""

import hashlib
import posixpath
from collections import Counter
from collections.abc import Mapping, Sequence

from elbowroom import limits
from elbowroom.errors import GitError
from elbowroom.git import installation, objects, trial_merge
from elbowroom.git.trial_merge import Conflict, TrialCommit, TrialFile
from elbowroom.merge import folders, renames
from elbowroom.merge.folders import Suspect
from elbowroom.merge.sides import Side
from elbowroom.merge.versions import Version
from elbowroom.repo.room import Room
from elbowroom.system.git_paths import folders_of

Tree = Mapping[str, Version | None]

_SETTINGS = ("merge.renames", "diff.renames", "merge.directoryrenames", "diff.algorithm")
_MOST_BASES = 8
_OTHER_FILES = Version("other files", data=b"other files")


class TrialTrees:
    def __init__(self, room: Room, bases: Sequence[str], me: Side, other: Side) -> None:
        self._room, self._git = room, room.git
        self._bases, self._me, self._other = bases, me, other
        self.suspects: list[Suspect] = []
        self.shared: set[str] = set()
        self.paths: set[str] = set()
        for base in bases:
            self._gather(base, me.touched(base), other.touched(base))

    def _gather(self, base: str, mine: Mapping[str, str], theirs: Mapping[str, str]) -> None:
        suspects = list(folders.suspects(self._git, base, mine, theirs))
        places = {suspect.folder for suspect in suspects}
        self.suspects += suspects
        self.shared |= {
            path
            for path in mine.keys() & theirs.keys()
            if len(self._bases) > 1 or (mine[path], theirs[path]) != ("M", "M")
        }
        self.paths |= self.shared
        for path in (*mine, *theirs) if places else ():
            if not places.isdisjoint(folders_of([f"{path}/"])):
                self.paths.add(path)

    def conflicts(self) -> list[Conflict] | None:
        """Git's conflicts in the trial merge. None if there is nothing to ask."""
        ancestors = self._ancestors()
        has_targets = self._add_rename_candidates(ancestors)
        if not self.paths or not (has_targets or self.suspects or len(self._bases) > 1):
            return None
        if len(self.paths) > limits.TRIAL_FILES:
            raise GitError(f"that takes at most {limits.TRIAL_FILES:,} files")
        paths = sorted(self.paths)
        trees: list[Tree] = [self._me.committed(commit, paths) for commit in ancestors]
        trees += [self.tree_of(side, paths) for side in (self._me, self._other)]
        parents = [
            [n for n, older in enumerate(ancestors[:at]) if self._git.is_ancestor(older, commit)]
            for at, commit in enumerate(ancestors)
        ]
        parents += [[ancestors.index(base) for base in self._bases]] * 2
        staying = self._folders_that_stay(paths)
        trees = [{**staying, **tree} for tree in trees]
        given = self._git.settings(self._room.here)
        settings = {key: given[key] for key in _SETTINGS if key in given}
        executables = [self._git.executables(commit, paths) for commit in ancestors]
        for side in (self._me, self._other):
            known = dict.fromkeys(executables[len(ancestors) - 1], True) | side.modes(paths)
            executables.append([path for path, is_executable in known.items() if is_executable])
        shapes = [[(p, v.id, v.kind, v.opaque) for p, v in tree.items() if v] for tree in trees]
        question = ascii((shapes, executables, parents, settings, installation.identity()))

        def merge() -> list[Conflict]:
            texts = self._texts(trees)
            files = [
                _files(tree, texts, set(each))
                for tree, each in zip(trees, executables, strict=True)
            ]
            return trial_merge.conflicts(list(map(TrialCommit, parents, files)), settings)

        return self._git.answers.one(hashlib.sha256(question.encode()).digest(), merge)

    def undecidable(self) -> set[str]:
        """The files and folders whose outcome depends on which of two copies a file moved to.

        Git takes the copy that it meets first, in an order that small trees do not reproduce.
        """
        base, found = self._bases[0], []
        for side, opposite in ((self._me, self._other), (self._other, self._me)):
            touched, others = side.touched(base), opposite.touched(base)
            if not (deleted := [path for path in self.paths if touched.get(path) == "D"]):
                continue
            old, new = renames.candidates(side, base, deleted)
            places: dict[str, list[str]] = {}
            for path, version in new.items():
                places.setdefault(version.id, []).append(path)
            for path, version in old.items():
                copies = places.get(version.id, [])
                if len(set(map(posixpath.dirname, copies))) < 2 or _is_empty(version):
                    continue
                found += [e.folder for e in self.suspects if folders.is_within(path, e.folder)]
                if others.get(path) == "D" and any(others.get(each) == "A" for each in copies):
                    found.append(path)
        return set(found)

    def _ancestors(self) -> list[str]:
        """The bases, their own merge bases and so on, the oldest first."""
        found = list(self._bases)
        for at, commit in enumerate(found):
            for newer in found[:at] if len(found) < _MOST_BASES else ():
                found += [b for b in self._git.merge_bases(newer, commit) if b not in found]
        depth = {c: sum(self._git.is_ancestor(each, c) for each in found) for c in found}
        return sorted(found, key=lambda commit: (depth[commit], -found.index(commit)))

    def _add_rename_candidates(self, ancestors: Sequence[str]) -> bool:
        """Adds the files that may be renames, and returns whether there are any."""
        if len(self._bases) > 1 and self.paths:
            for commit in ancestors:
                changed = self._git.changed_paths(commit, self._bases[0])
                self.paths |= {path for path, change in changed.items() if change != "M"}
        targets: set[str] = set()
        for base in self._bases:
            for side in (self._me, self._other):
                touched = side.touched(base)
                if deleted := [path for path in self.paths if touched.get(path) == "D"]:
                    targets.update(renames.candidates(side, base, deleted)[1])
        self.paths |= targets
        return bool(targets)

    def tree_of(self, side: Side, paths: Sequence[str]) -> Tree:
        originals = side.committed(self._bases[0], paths)
        return originals | side.changes(originals, self._bases[:1])

    def _folders_that_stay(self, paths: Sequence[str]) -> Tree:
        """One file stands for all that a folder holds besides, or git would take it for removed."""
        above = folders_of(paths)
        return {
            f"{folder}/\0": _OTHER_FILES
            for folder, children in self._git.children(self._bases[0], sorted(above)).items()
            if any(child not in self.paths and child not in above for child in children)
        }

    def _texts(self, trees: Sequence[Tree]) -> Mapping[str, bytes | None]:
        """The texts for the trial, without those that cannot be read or have only moved."""
        placed = {(path, v.id): v for tree in trees for path, v in tree.items() if v}
        places = Counter(object_id for _, object_id in placed)
        moved = {v.id for v in trees[0].values() if v and places[v.id] > 1 and not _is_empty(v)}
        texts = {
            version.id: version.data
            for (path, _), version in placed.items()
            if not version.opaque and version.kind != objects.SUBMODULE
            if path in self.shared or version.id not in moved or len(self._bases) > 1
        }
        return texts | self._git.blobs([key for key, text in texts.items() if text is None])


def _files(
    tree: Tree, texts: Mapping[str, bytes | None], executables: set[str]
) -> dict[str, TrialFile]:
    """An id stands in for a text that is not given."""
    found = {}
    for path, version in tree.items():
        if version:
            mode = trial_merge.EXECUTABLE if path in executables else trial_merge.PLAIN
            data = texts.get(version.id, version.id.encode()) or b""
            found[path] = TrialFile(
                data, trial_merge.LINK if version.kind == objects.LINK else mode
            )
    return found


def _is_empty(version: Version) -> bool:
    return version.id == objects.blob_id(b"", version.id)
