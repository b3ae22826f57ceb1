"""Decisions, which are knowledge filed under a task."""

from typing import Any

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.knowledge.knowledge import Knowledge
from elbowroom.memory.team import tasks
from elbowroom.repo.room import Room
from elbowroom.store import payloads
from elbowroom.text import iso_time, one_line, redaction, shorten


def record(
    room: Room, author: str, decision: str, rationale: str = "", alternatives: Any = None
) -> Knowledge:
    """Files it under the current task."""
    with room.space.transaction():
        task_id = tasks.current_id(room.space)
        return record_under(room, author, decision, rationale, alternatives, task_id)[0]


def record_under(
    room: Room, author: str, decision: str, rationale: str, alternatives: Any, task_id: str | None
) -> tuple[Knowledge, bool]:
    """Returns the item, and whether it is new.

    A title must be short and unique, so a long decision is cut and a repeated one is numbered.
    """
    if not decision.strip():
        raise ElbowroomError("`decision` cannot be empty")
    payloads.check_depth(alternatives, "alternatives")
    # Masked here as well, so that the length of the decision and the test for a repeat hold.
    decision, rationale, alternatives = redaction.mask_data([decision, rationale, alternatives])
    number = 1
    while True:
        suffix = f" ({number})" if number > 1 else ""
        title = one_line(decision, limits.TITLE_CHARS - len(suffix)) + suffix
        content, metadata = rationale, {"alternatives": alternatives} if alternatives else {}
        if title != decision:
            content, metadata["decisionChars"] = f"{decision}\n\n{rationale}", len(decision)
        try:
            item = knowledge.save(
                room, author, "decision", title, content, metadata=metadata, task_id=task_id
            )
        except knowledge.Duplicate as duplicate:
            twin = duplicate.existing
            said = (twin.content, twin.metadata, twin.author, twin.task_id)
            if said == (content, metadata, author, task_id):
                return twin, False
            number += 1
        else:
            return item, True


def as_json(item: Knowledge, limit: int) -> dict[str, Any]:
    decision, rationale = item.title, item.content
    length = item.metadata.get("decisionChars")
    if isinstance(length, int) and item.content[length : length + 2] == "\n\n":
        decision, rationale = item.content[:length], item.content[length + 2 :]
    cut = {"truncated": True} if max(len(decision), len(rationale)) > limit else {}
    return {
        "id": item.id,
        "decision": shorten(decision, limit),
        "rationale": shorten(rationale, limit),
        **{name: value for name, value in item.metadata.items() if name == "alternatives"},
        "agentId": item.author,
        "timestamp": iso_time(item.created_at),
        "taskId": item.task_id,
        **cut,
    }
