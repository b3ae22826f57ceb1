"""The most branches that hold no clash, where a clash is a set that cannot all land."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from elbowroom import limits

Names = frozenset[str]


class LimitReachedError(Exception):
    """The search has used up one of its limits."""


class LargestSet:
    def __init__(self, names: Sequence[str], bases: Mapping[str, Names]) -> None:
        """A branch is taken only with all its `bases`. Earlier names win a tie."""
        self._bases, self._choices = bases, 0
        size = len(names)
        self._worth = {name: 2**size + 2 ** (size - 1 - rank) for rank, name in enumerate(names)}
        self._best = cache(self._solve)

    def without(self, clashes: Iterable[Names]) -> Names:
        return self._best(frozenset(self._worth), frozenset(clashes))

    def _solve(self, free: Names, clashes: frozenset[Names]) -> Names:
        if not clashes:
            return free
        self._choices += 1
        if self._choices > limits.PLAN_CHOICES:
            raise LimitReachedError
        if (group := self._group(free, clashes)) != free:
            inside = frozenset(clash for clash in clashes if clash <= group)
            return self._best(group, inside) | self._best(free - group, clashes - inside)
        alone = [clash for clash in clashes if len(clash) == 1]
        counts = Counter(name for clash in alone or clashes for name in clash)
        name = max(counts, key=lambda each: (counts[each], each))
        dropped = {name, *(each for each in free if name in self._bases[each])}
        options = [self._best(free - dropped, frozenset(filter(dropped.isdisjoint, clashes)))]
        kept = (self._bases[name] | {name}) & free
        if all(left := frozenset(clash - kept for clash in clashes)):
            options.append(kept | self._best(free - kept, left))
        return max(options, key=lambda names: sum(self._worth[each] for each in names))

    def _group(self, free: Names, clashes: frozenset[Names]) -> Names:
        """Branches that clashes and stacks tie together. They are chosen apart from the rest."""
        ties = [*clashes, *((self._bases[name] & free) | {name} for name in free)]
        group = min(clashes, key=sorted)
        while (grown := group.union(*(tie for tie in ties if tie & group))) != group:
            group = grown
        return group
