"""Searches for the order that lands the most branches, and finds what stops each of the rest.

It tries the largest set that holds no known clash. Each failure is narrowed to the few branches
that cause it, which are a new clash unless another order of them merges. The first set that lands
whole is then the largest that can.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import permutations

from elbowroom import limits
from elbowroom.git.merge_store import Merged
from elbowroom.landing.largest_set import LargestSet, LimitReachedError, Names
from elbowroom.landing.merging import Landing
from elbowroom.landing.model import CONFLICT, TESTS, UNCHECKED, Obstacle
from elbowroom.landing.testing import Tester

_REORDERED = 4  # every order of a clash is tried, up to this many branches
_OUT_OF_RUNS = "the limit on test runs was reached before it was tested"


class Ordering:
    def __init__(
        self,
        landing: Landing,
        tester: Tester | None,
        bases: Mapping[str, Names],
        changed: Mapping[str, Collection[str]],
    ) -> None:
        """`bases` has each branch, in the preferred order, with all that it is stacked on."""
        self._landing, self._tester, self._bases, self._changed = landing, tester, bases, changed
        self._preferred = self._with_bases(bases)
        self._largest = LargestSet(self._preferred, bases)
        self._clashes: set[Names] = set()
        self._tried: set[tuple[str, ...]] = set()
        self._best: list[str] = []
        self.is_complete = True  # or a limit ended the search

    def best(self) -> list[str]:
        try:
            while not self._lands_whole(self._largest.without(self._clashes)):
                continue
        except LimitReachedError:
            self.is_complete = False
        # A branch may land after all, where another one mends what it clashes with.
        while late := next(filter(self._can_follow, self._preferred), None):
            self._best.append(late)
        return self._best

    def _can_follow(self, name: str) -> bool:
        is_free = name not in self._best and self._bases[name] <= {*self._best}
        return is_free and not self._obstacle([*self._best, name])

    def _obstacle(self, sequence: Sequence[str]) -> Obstacle | None:
        reached = self._landing.of(sequence)
        if isinstance(reached, Obstacle):
            return reached
        try:
            return self._tester.failure(reached, sequence) if self._tester else None
        except LimitReachedError:
            self.is_complete = False
            return Obstacle(UNCHECKED, details=[_OUT_OF_RUNS])

    def _lands_whole(self, chosen: Names) -> bool:
        """Whether the whole sequence lands. If not, it notes a clash or a better order."""
        wanted = [name for name in self._preferred if name in chosen]
        landed: list[str] = []
        stopped: dict[str, list[str]] = {}
        for name in wanted:
            if self._bases[name] <= {*landed}:
                if self._merges([*landed, name]):
                    landed.append(name)
                else:
                    stopped[name] = [*landed]
        is_spent = self._landing.merges_made > limits.PLAN_MERGES
        if not self._tester or not stopped or is_spent:
            if landed and self._fails_test(landed):
                self._blame_for_test(landed)
                return False
            self._best = max(landed, self._best, key=len)
        if stopped and is_spent:
            raise LimitReachedError
        for name, before in stopped.items():
            if self._landing.merges_made <= limits.PLAN_MERGES:
                self._learn(wanted, before, name)
        return not stopped

    def _merges(self, sequence: Sequence[str]) -> bool:
        return isinstance(self._landing.of(sequence), Merged)

    def _fails_test(self, sequence: Sequence[str]) -> bool:
        reached = self._landing.of(sequence)
        if not self._tester or isinstance(reached, Obstacle):
            return False
        if self._tester.failure(reached, sequence):
            return True
        self._best = max(self._best, [*sequence], key=len)
        return False

    def _blame_for_test(self, failing: Sequence[str]) -> None:
        if self._tester:
            self._tester.require_pass(self._landing.start)
        culprits = _fewest(failing, lambda some: self._fails_test(self._among(failing, some)))
        self._clashes.add(frozenset(culprits))

    def _learn(self, wanted: Sequence[str], before: Sequence[str], name: str) -> None:
        for rivals in self._rivals(before, name):
            clash = [*self._among(before, [*rivals, *self._bases[name]]), name]
            better = self._other_order(clash)
            if better and (attempt := (*wanted, "", *better)) not in self._tried:
                self._tried.add(attempt)
                self._preferred = self._with_bases([*better, *self._preferred])
            else:
                self.is_complete &= not better
                self._clashes.add(frozenset(clash))

    def _other_order(self, clash: Sequence[str]) -> Sequence[str] | None:
        orders: Iterable[Sequence[str]] = permutations(clash)
        if len(clash) > _REORDERED:
            orders = [[name, *clash] for name in clash]
        return next(filter(self._merges, map(self._with_bases, orders)), None)

    def _rivals(self, before: Sequence[str], name: str) -> list[list[str]]:
        """Least sets of the branches before it, after which it does not merge."""
        reached = self._landing.of([*before, name])
        assert isinstance(reached, Obstacle)
        # Breaks cost more than merges, and play no part in a conflict.
        land = partial(self._landing.of, seek_breaks=reached.kind != CONFLICT)

        def stops(some: Sequence[str]) -> bool:
            first = self._among(before, [*some, *self._bases[name]])
            return isinstance(land(first), Merged) and isinstance(land([*first, name]), Obstacle)

        if stops([]):
            return [[]]
        paths = {*reached.paths}
        suspects = [each for each in before if not paths.isdisjoint(self._changed[each])]
        single = {each for each in suspects if stops([each])}
        own = [[each] for each in suspects if each in single and not self._bases[each] & single]
        return own or [_fewest(before, stops)]

    def obstacles(self, order: Sequence[str], into: str) -> dict[str, Obstacle]:
        found: dict[str, Obstacle] = {}
        for name in self._with_bases(self._bases):
            if stuck := [base for base in found if base in self._bases[name]]:
                cause = found[stuck[0]]
                mends_it = cause.kind != TESTS and self._merges([*order, name])
                found[name] = _inherited(stuck[0], cause, mends_it)
            elif name not in order and (obstacle := self._obstacle([*order, name])):
                found[name] = self._blamed(obstacle, order, name, into)
        return found

    def _blamed(self, obstacle: Obstacle, order: Sequence[str], name: str, into: str) -> Obstacle:
        if obstacle.kind == UNCHECKED:
            return obstacle
        if obstacle.kind == TESTS:
            known = [c for c in self._clashes if name in c and c <= {*order, name}]
            groups = [[*clash - self._bases[name]] for clash in known] or [[*order]]
        else:
            groups = self._rivals(order, name)
        rivals = [each for each in order if any(each in group for group in groups)]
        if not rivals and obstacle.kind != TESTS:
            alone = self._landing.of([*self._among(order, self._bases[name]), name])
            if isinstance(alone, Obstacle) and alone.kind != UNCHECKED:
                obstacle = alone
        return obstacle._replace(rivals=rivals or [into])

    def _among(self, sequence: Sequence[str], some: Iterable[str]) -> list[str]:
        """These and their bases, in the order of the sequence."""
        taken = {*self._with_bases(some)}
        return [name for name in sequence if name in taken]

    def _with_bases(self, names: Iterable[str]) -> list[str]:
        """These branches and their bases, each once and after its own bases."""
        found: dict[str, None] = {}
        for name in names:
            bases = sorted(self._bases[name], key=lambda base: (len(self._bases[base]), base))
            found |= dict.fromkeys([*bases, name])
        return list(found)


def _inherited(base: str, obstacle: Obstacle, mends_it: bool) -> Obstacle:
    details = []
    if obstacle.kind == UNCHECKED:
        details.append(f"it is stacked on {base}, which was not checked")
    if mends_it:
        details.append(f"It merges all the same, and brings {base} along. Name it without {base}.")
    return Obstacle(obstacle.kind, obstacle.paths, details, [base], is_inherited=True)


def _fewest(names: Sequence[str], fails: Callable[[Sequence[str]], bool]) -> list[str]:
    """The fewest of these that fail together, given that all do. It finds each by bisection."""
    needed: list[str] = []
    while names and not (needed and fails(needed)):
        passing, failing = 0, len(names)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if fails([*needed, *names[:middle]]):
                failing = middle
            else:
                passing = middle
        needed.append(names[failing - 1])
        names = names[: failing - 1]
    return needed
