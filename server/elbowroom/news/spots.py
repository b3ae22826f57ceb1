"""Remembers conflicts and breaks by their places, and knows one again after it has moved."""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

from elbowroom.news.items import Item
from elbowroom.news.told import Told
from elbowroom.store.space import Space

_TOPIC = "conflict"


class Spot(NamedTuple):
    """One region of a conflict, or one break."""

    worktree: str
    path: str
    rival: str
    start: int
    end: int
    base: str  # the version of the file that its lines are counted in
    checksum: int  # of those lines, or of what a break says to write instead
    is_plain: bool  # a clash of lines, which even a quick check finds

    @property
    def item(self) -> Item:
        return Item(f"{_TOPIC} {json.dumps(self)}")

    def is_same(self, other: "Spot") -> bool:
        if (self.worktree, self.path, self.rival) != (other.worktree, other.path, other.rival):
            return False
        meets = self.start <= other.end and other.start <= self.end
        if self.start < 0:
            return meets and self.checksum == other.checksum
        # A rebase moves the lines, and they are then known by their text.
        return meets or (self.base != other.base and self.checksum == other.checksum)


def known_to(history: Space, peer_id: str, told: Told) -> list[Spot]:
    keys = told.keys(history, peer_id, _TOPIC)
    return [Spot(*json.loads(key.removeprefix(_TOPIC))) for key in keys]


def among(spots: Iterable[Spot]) -> Callable[[Spot], bool]:
    """Returns a test of whether a spot is the same as one of these."""
    by_path: dict[str, list[Spot]] = {}
    for each in spots:
        by_path.setdefault(each.path, []).append(each)
    return lambda spot: any(map(spot.is_same, by_path.get(spot.path, ())))
