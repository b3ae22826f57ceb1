"""The kinds that a person can search for. Some are a part of one or two of the index's sources."""

from collections.abc import Collection

from elbowroom.errors import ElbowroomError
from elbowroom.memory.knowledge import ranking
from elbowroom.memory.knowledge.knowledge import TYPES
from elbowroom.memory.search import index
from elbowroom.memory.search.index import Hit
from elbowroom.memory.search.sources import SOURCES
from elbowroom.memory.timeline import events
from elbowroom.repo.room import Room

_ACTIONS = {"decision": (events.DECISION,), "handover": events.TURN_ACTIONS}
KINDS = tuple(dict.fromkeys((*SOURCES, *TYPES, *_ACTIONS)))


def find(
    room: Room, query: str, kinds: Collection[str], limit: int, *, while_typing: bool = False
) -> list[Hit]:
    """Of all kinds, if none is given."""
    wanted = {kind.strip().lower() for kind in kinds or SOURCES}
    if not wanted <= set(KINDS):
        raise ElbowroomError(f"--kind is one of {', '.join(KINDS)}")
    types = [] if "knowledge" in wanted else [each for each in TYPES if each in wanted]
    actions = [] if "event" in wanted else [a for kind in wanted for a in _ACTIONS.get(kind, ())]
    wanted.update(["knowledge"] * bool(types), ["event"] * bool(actions))
    sources = [source for source in SOURCES if source in wanted]
    hits = index.find(
        room,
        query,
        sources,
        limit,
        knowledge_types=types,
        actions=actions,
        while_typing=while_typing,
    )
    return ranking.with_gone_last(room, hits)
