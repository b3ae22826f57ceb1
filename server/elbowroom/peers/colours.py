"""Gives each peer that is here a colour of its own, while any is free."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom.errors import SpaceError
from elbowroom.peers import state
from elbowroom.store.space import Space

PALETTE = 11  # the colours that the extension and the dashboard define, however many hosts exist
_GONE_KEPT = 200


class Colours(NamedTuple):
    preferred: Callable[[str], int]
    given: Mapping[str, int] = {}  # by name

    def of(self, name: str) -> int:
        return self.given.get(name, self.preferred(name))

    def among(self, space: Space, present: Sequence[str]) -> "Colours":
        """Those of these peers, who are listed the oldest first.

        They are stored, so that a peer keeps its colour when others leave, and in every window.
        """
        stored = state.COLOURS.get(space, state.NOBODY) or {}
        if (given := self._without_twins(stored, present)) != stored:
            with suppress(SpaceError), space.transaction():
                given = self._without_twins(state.COLOURS.get(space, state.NOBODY) or {}, present)
                gone = [name for name in given if name not in present]
                kept = {name: given[name] for name in (*gone[-_GONE_KEPT:], *present)}
                state.COLOURS.put(space, state.NOBODY, kept)
        return self._replace(given=given)

    def _without_twins(self, stored: Mapping[str, int], present: Sequence[str]) -> dict[str, int]:
        """Of two that have one colour, the newer gives way."""
        given = dict(stored)
        uses = Counter(given[name] for name in present if name in given)
        for name in [*(name for name in present if name not in stored), *reversed(present)]:
            if name in given:
                if uses[given[name]] == 1 or len(uses) == PALETTE:
                    continue
                uses[given[name]] -= 1
            choices = [(self.preferred(name) - step) % PALETTE for step in range(PALETTE)]
            given[name] = min(choices, key=uses.__getitem__)
            uses[given[name]] += 1
        return given
