"""Tools on what the project has learned."""

from typing import Annotated, Any, Literal

from pydantic import Field

from elbowroom import limits
from elbowroom.agents.callers import Caller
from elbowroom.errors import ElbowroomError
from elbowroom.mcp.registry import WHERE, Name, Paths, tool
from elbowroom.memory.knowledge import knowledge, ranking
from elbowroom.memory.knowledge.knowledge import Knowledge
from elbowroom.memory.search import index
from elbowroom.memory.search.sources import SOURCES
from elbowroom.memory.timeline import query
from elbowroom.text import shorten

_RESULTS, _RELATED, _CONTENT_CHARS, _RELATED_CHARS = 10, 3, 500, 200


@tool("core", "adds", WHERE)
def save_knowledge(
    caller: Caller,
    knowledge_type: Literal["decision", "pitfall", "constraint", "convention"] | None = None,
    title: Annotated[str, Field(max_length=limits.TITLE_CHARS)] | None = None,
    content: str | None = None,
    files: Paths | None = None,
    id: Name | None = None,
    withdraw: bool = False,
    *,
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None,
    source_event_id: Annotated[int, Field(ge=0, lt=2**63)] | None = None,
    metadata: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Keep a lesson for later agents: give its type, title and content. It is shown where its words
    or `files` apply. With `id`, corrects that item, or with `withdraw` removes it."""
    room = caller.room
    source = query.id_of(room, source_event_id) if source_event_id else None
    fields: dict[str, Any] = {"type": knowledge_type, "title": title, "content": content}
    fields |= {
        "confidence": confidence,
        "files": files,
        "source_event": source,
        "metadata": metadata,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        if id is not None:
            item = (
                knowledge.withdraw(room, id)
                if withdraw
                else knowledge.correct(room, id, caller.name, **given)
            )
        else:
            _require(given, withdraw)
            item = knowledge.save(room, caller.name, **given)
    except knowledge.Duplicate as twin:
        return {"success": False, "error": str(twin), "duplicate": True, "id": twin.existing.id}
    answer = {"success": True, "id": item.id, "knowledge_type": item.type, "title": item.title}
    return answer | ({"withdrawn": True} if withdraw else {})


def _require(given: dict[str, Any], withdraw: bool) -> None:
    if withdraw:
        raise ElbowroomError("`id` is required with `withdraw`")
    if "type" not in given:
        raise ElbowroomError(f"`knowledge_type` is required: {', '.join(knowledge.TYPES)}")
    for name in ("title", "content"):
        if name not in given:
            raise ElbowroomError(f"`{name}` is required")


@tool("core", "reads", WHERE)
def search_project_knowledge(
    caller: Caller,
    query: str | None = None,
    *,
    intent: Literal["debugging", "feature", "refactor", "test", "unknown"] = "unknown",
) -> dict[str, Any]:
    """Search what others learned, in plain words. An item's id gives all of it."""
    room = caller.room
    if item := knowledge.find(room, (query or "").strip()):
        [item] = knowledge.placed(room, [item])
        return {"results": [_result(item) | {"content": item.content, "metadata": item.metadata}]}
    answer = {"results": [_result(item) for item in ranking.best(room, intent, query, _RESULTS)]}
    others = [kind for kind in SOURCES if kind != "knowledge"]
    related = [
        {"kind": d.kind, "id": d.id, "by": d.author, "content": shorten(d.body, _RELATED_CHARS)}
        for d, _, _ in (index.find(room, query, others, _RELATED) if query else [])
    ]
    return answer | ({"related": related} if related else {})


def _result(item: Knowledge) -> dict[str, Any]:
    return {
        "id": item.id,
        "type": item.type,
        "summary": item.title,
        "content": shorten(item.content, _CONTENT_CHARS),
        "confidence": item.confidence,
        "by": item.author,
    } | {name: paths for name, paths in (("files", item.paths), ("gone", item.gone)) if paths}
