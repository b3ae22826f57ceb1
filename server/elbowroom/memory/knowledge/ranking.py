"""Which knowledge matters, for what somebody is about to do."""

import math
from collections.abc import Collection, Sequence

from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.knowledge.knowledge import Knowledge
from elbowroom.memory.search import index
from elbowroom.memory.search.index import Hit
from elbowroom.repo.room import Room
from elbowroom.system import globs

FAVOURED = {
    "debugging": ("pitfall", "constraint"),
    "feature": ("decision", "convention"),
    "refactor": ("convention", "constraint"),
    "test": ("pitfall",),
    "unknown": (),
}
_BONUSES = (2.0, 1.5)
_RELEVANCE = 3.0  # a far better match outranks a favoured type; between like matches, type decides
_CANDIDATES = 100
_PATHS_COMPARED, _ITEMS_COMPARED = 50, 500


def best(room: Room, intent: str, query: str | None, limit: int) -> list[Knowledge]:
    bonuses = dict(zip(FAVOURED[intent], _BONUSES, strict=False))
    if not (query and query.strip()):
        return knowledge.surest(room, bonuses, limit)
    hits = index.find(room, query, ["knowledge"], max(_CANDIDATES, limit))
    scores = {hit.document.id: hit.score for hit in hits}
    found = knowledge.with_ids(room, list(scores))

    def score(item: Knowledge) -> float:
        in_title = 0.5 * (query.strip().casefold() in item.title.casefold())
        return (
            _RELEVANCE * math.sqrt(scores[item.id])
            + bonuses.get(item.type, 0)
            + item.confidence
            + in_title
        )

    return sorted(found, key=lambda item: (item.is_gone, -score(item)))[:limit]


def with_gone_last(room: Room, hits: Sequence[Hit]) -> list[Hit]:
    """A search's hits. Knowledge of a file that is gone says so in its title."""
    ids = [hit.document.id for hit in hits if hit.document.kind == "knowledge"]
    items = {("knowledge", item.id): item for item in knowledge.with_ids(room, ids)}
    ranked = []
    for hit in hits:
        item = items.get((hit.document.kind, hit.document.id))
        marked = hit.document._replace(title=hit.document.title + (item.mark if item else ""))
        ranked.append((bool(item and item.is_gone), hit._replace(document=marked)))
    return [hit for _, hit in sorted(ranked, key=lambda each: each[0])]


def for_briefing(room: Room, changed: Collection[str], limit: int) -> list[Knowledge]:
    """First what names files that are being changed, then the surest of the rest."""
    general = knowledge.warnings_first(room, limit)
    paths = list(changed)[:_PATHS_COMPARED]
    at_hand = [
        item
        for item in (knowledge.naming_files(room, _ITEMS_COMPARED) if paths else ())
        if not item.is_gone
        and any(globs.matches(pattern, path) for pattern in item.paths for path in paths)
    ]
    return list({item.id: item for item in (*at_hand, *general)}.values())[:limit]
