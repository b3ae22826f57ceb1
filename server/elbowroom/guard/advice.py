"""Fits advice to who is still here: an agent that has ended cannot be asked or waited for."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from elbowroom.collisions import kinds, resolvable, wording
from elbowroom.collisions.model import Collision, Party
from elbowroom.errors import SpaceError
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import peers
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.text import listing

_ASKING = re.compile(r", or (?:ask|agree)[^.]* with leave_note")
_KEEPS_BOTH = "when git stops there, `elbowroom resolve` keeps both changes"
_PLACES_NAMED = 12


def present(call: ToolCall) -> dict[str, str]:
    """Returns the names of the peers that are here, by id; none if the space cannot be read."""
    with suppress(SpaceError):
        return {peer.id: peer.name for peer in peers.live(call.room.space)}
    return {}


def without_its_author(advice: str) -> str:
    """Returns the advice as it holds when the work's author is not here."""
    if advice == wording.ADVICE[kinds.OVERWRITE]:
        return "Keep that work, or ask your user."
    return _ASKING.sub("", advice.replace(", keep off those lines,", ", or keep off those lines,"))


def to_ask(given: Collection[str], names: Sequence[str]) -> list[str]:
    """Returns the advice to ask these peers, unless the advice that is `given` says so."""
    if not names or any(map(_ASKING.search, given)):
        return []
    return [f"Or ask {listing(names, 3)} with leave_note."]


def for_collisions(room: Room, found: Sequence[Collision]) -> list[str]:
    """Returns one piece of advice for each kind, and one for the conflicts that are resolvable."""
    found = resolvable.among(room, found)
    pressing = [each for each in found if not each.resolvable]
    live = peers.live(room.space) if pressing else []
    askable = wording.advice(each for each in pressing if _can_be_asked(room, each.peer, live))
    given = [one if one in askable else without_its_author(one) for one in wording.advice(pressing)]
    if not (places := [f"{c.place} with {c.peer.name}" for c in found if c.resolvable]):
        return given
    if not given:
        return [f"Carry on: {_KEEPS_BOTH}."]
    return [f"Carry on in {listing(places, _PLACES_NAMED)}: {_KEEPS_BOTH}. For the rest:", *given]


def _can_be_asked(room: Room, party: Party, live: Sequence[Peer]) -> bool:
    """False for a peer that has ended, and for a worktree of this machine where nobody is."""
    if peers.get(room.space, party.id):
        return any(peer.id == party.id for peer in live)
    if party.worktree and room.worktree_at(party.worktree):
        return any(peer.worktree == party.worktree for peer in live)
    return True
