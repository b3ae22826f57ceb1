"""The commits between many tips, read at once. Asking git about each pair takes a process each."""

from collections.abc import Sequence

from elbowroom import limits
from elbowroom.git import history


class Lineage:
    """Each question has git's answer, or None where only git can tell."""

    def __init__(self, root: str, tips: Sequence[str]) -> None:
        self.tips, self.floor = tips, history.common_ancestor(root, tips)
        if not self.floor:  # one unrelated branch must not cost the others their answers
            self.tips = [tip for tip in tips if history.merge_bases(root, tips[0], tip)]
            self.floor = history.common_ancestor(root, self.tips)
        self._parents = history.parents_between(root, self.floor, self.tips) if self.floor else {}
        self._commits = [*self.floor, *self._parents]
        if len(self._parents) >= limits.COPIES_SOUGHT:  # the list was cut short
            self._commits = []
        # Each commit is a bit, the floor the lowest. A commit's reach is it and its ancestors.
        self._reach: dict[str, int] = {}
        for number, commit in enumerate(self._commits):
            reach = 1 << number
            for parent in self._parents.get(commit, ()):
                reach |= self._reach.get(parent, 0)
            self._reach[commit] = reach

    def knows(self, *commits: str) -> bool:
        """Whether they descend from the floor, so that they share all that was not read."""
        return all(self._reach.get(commit, 0) & 1 for commit in commits)

    def merge_bases(self, one: str, other: str) -> list[str] | None:
        if not self.knows(one, other):
            return None
        common = self._reach[one] & self._reach[other]
        newest = self._commits[common.bit_length() - 1]
        return [newest] if self._reach[newest] == common else None  # git orders several

    def parents_between(self, bases: Sequence[str], tip: str) -> dict[str, list[str]] | None:
        if not (bases and self.knows(tip, *bases)):
            return None
        own = self._reach[tip]
        for base in bases:
            own &= ~self._reach[base]
        bits = zip(self._commits, reversed(f"{own:b}"), strict=False)
        return {commit: self._parents[commit] for commit, bit in bits if bit == "1"}
