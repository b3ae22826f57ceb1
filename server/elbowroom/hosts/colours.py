"""Which of the palette's colours stands for a peer, in editors and on the dashboard."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom import hosts
from elbowroom.errors import SpaceError
from elbowroom.peers import state
from elbowroom.store.space import Space

PALETTE = 11  # the colours that the extension and the dashboard define, however many hosts exist
_REMEMBERED = 200


class Colours(NamedTuple):
    given: Mapping[str, int]  # by name

    def of(self, name: str) -> int:
        return self.given.get(name, colour_of(name))


def among(space: Space, present: Sequence[str]) -> Colours:
    """Gives each of these names, the oldest first, a colour of its own while any is free.

    They are stored, so that a peer keeps its colour when others leave, and in every window.
    """
    stored = state.COLOURS.get(space, state.NOBODY) or {}
    if (given := _without_twins(stored, present)) != stored:
        with suppress(SpaceError), space.transaction():
            given = _without_twins(state.COLOURS.get(space, state.NOBODY) or {}, present)
            gone = [name for name in given if name not in present]
            kept = {name: given[name] for name in (*gone[-_REMEMBERED:], *present)}
            state.COLOURS.put(space, state.NOBODY, kept)
    return Colours(given)


def _without_twins(stored: Mapping[str, int], present: Sequence[str]) -> dict[str, int]:
    given = dict(stored)
    uses = Counter(given[name] for name in present if name in given)
    for name in [*(name for name in present if name not in stored), *reversed(present)]:
        if name in given:
            if uses[given[name]] == 1 or len(uses) == PALETTE:
                continue
            uses[given[name]] -= 1
        choices = [(colour_of(name) - step) % PALETTE for step in range(PALETTE)]
        given[name] = min(choices, key=uses.__getitem__)
        uses[given[name]] += 1
    return given


def colour_of(name: str) -> int:
    """The place in the palette that a peer gets, unless one who is here has it.

    Hosts start at successive places, and each host's peers count down from there. So the peers
    that most often meet differ in colour.
    """
    local_name, _, machine = name.partition("@")
    host, _, number = local_name.rpartition("-")
    if not (number.isascii() and number.isdigit()):
        return _checksum(name) % PALETTE
    start = hosts.NAMES.index(host) if host in hosts.NAMES else _checksum(host)
    return (_checksum(machine) + start - (int(number) - 1)) % PALETTE


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
