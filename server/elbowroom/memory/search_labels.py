"""What a search's hit is called for a person. An event is stored under its action's code."""

from elbowroom.memory.search.sources import Document
from elbowroom.memory.timeline import events, query
from elbowroom.repo.room import Room

_OF_ACTIONS = {
    events.TURN_PROMPT: "prompt",
    events.TURN_COMMIT: "commit",
    events.TURN_STOP: "end of turn",
    events.FILE_EDIT: "edit",
    events.OVERWROTE: "overwrite",
    "cmd_run": "command",
}
_BOOKKEEPING = ("turn", "branch", "parent")  # the last fields of a turn's record


def of_action(action: str) -> str:
    return _OF_ACTIONS.get(action) or action.replace("_", " ")


def readable(room: Room, found: Document) -> Document:
    """An event with its label for its kind, and its first words for its title."""
    if found.kind != "event":
        return found
    content = next((event.content for event in query.recalled(room, [found.seq])), {})
    unsaid = _BOOKKEEPING if found.title in events.TURN_ACTIONS else ()
    values = [content.get(field) for field in unsaid]
    lines = found.body.split("\n")
    while lines and lines[-1] in values:
        values.remove(lines.pop())
    label, body = of_action(found.title), "\n".join(lines).strip()
    title = content.get("subject") if content.get("subject") in lines else body.partition("\n")[0]
    return found._replace(kind=label, title=title or label.capitalize(), body=body)
