"""Commands that save to the memory and search it."""

from typing import Any

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.lsp import memory_items
from elbowroom.lsp.commands.request import CommandCall
from elbowroom.memory import search_labels
from elbowroom.memory.knowledge import knowledge, ranking
from elbowroom.memory.knowledge.knowledge import Knowledge
from elbowroom.memory.search import index, sources
from elbowroom.text import Range, one_line, shorten

_RESULTS = 20


def save_decision(request: CommandCall) -> str | dict[str, str]:
    """Saves a decision. With `ifExists: "ask"`, returns the one that has its title instead."""
    path, title = request.path, request.text("title").strip()
    if len(title) > limits.TITLE_CHARS:
        raise ElbowroomError(f"a title has at most {limits.TITLE_CHARS} characters")
    if (if_exists := request.optional("ifExists")) not in (None, "ask", "replace", "add"):
        raise ElbowroomError("`ifExists` is one of ask, replace, add")
    reason, lines = request.optional("content") or "", _lines(request)
    places = {path: memory_items.place(path, lines)} if lines else {}
    files = [path] if path else []  # the worktree's own folder stands for the whole repository
    room, author, done = request.room, request.peer.name, "Saved"
    try:
        knowledge.save(room, author, "decision", title, _text(reason, places) or title, files=files)
    except knowledge.Duplicate as duplicate:
        old, done = duplicate.existing, "Corrected"
        if if_exists is None:
            raise ElbowroomError(
                f"{one_line(old.author)} has already saved a decision with this title"
            ) from None
        if if_exists == "ask":
            return {"author": old.author, "reason": _reason(old)}
        reasons = [_reason(old), reason] if if_exists == "add" else [reason or _reason(old)]
        places = memory_items.split_places(old.content)[1] | places
        text = _text("\n\n".join(filter(None, reasons)), places) or title
        knowledge.correct(room, old.id, author, content=text, files=[*old.files, *files])
    if not path:
        return f"{done}. A search of the memory finds it."
    return f"{done}. Whoever opens {one_line(path)} will be shown it."


def _lines(request: CommandCall) -> Range | None:
    if not (span := request.argument.get("range")):
        return None
    try:
        first = span["start"]["line"] + 1
        return first, max(first, span["end"]["line"] + bool(span["end"]["character"]))
    except (LookupError, TypeError):
        raise ElbowroomError("`range` must be an LSP range") from None


def _text(reason: str, places: dict[str, str]) -> str:
    return "\n".join(filter(None, (reason, *places.values())))


def _reason(item: Knowledge) -> str:
    """A decision's reason. One that was saved without has its title for its content."""
    return "" if item.content == item.title else memory_items.split_places(item.content)[0]


def search_memory(request: CommandCall) -> list[dict[str, Any]]:
    room, query = request.room, request.optional("query") or ""
    hits = ranking.with_gone_last(room, index.find(room, query, limit=_RESULTS, while_typing=True))
    items = knowledge.with_ids(room, [hit.document.id for hit in hits])
    types = {("knowledge", item.id): item.type for item in items}

    def as_json(hit: index.Hit) -> dict[str, Any]:
        found, shown = hit.document, search_labels.readable(room, hit.document)
        return index.search_result(hit._replace(document=shown)) | {
            "kind": found.kind,
            "number": found.number,
            "title": shorten(shown.title, limits.TITLE_CHARS),
            "type": shown.kind if found.kind == "event" else types.get((found.kind, found.id)),
        }

    return [as_json(hit) for hit in hits]


def read_hit(request: CommandCall) -> dict[str, str]:
    """The whole of a hit, of which a search gives only the beginning."""
    room, number = request.room, request.argument.get("number")
    if not isinstance(number, int):
        raise ElbowroomError("`number` must be that of a search's hit")
    found = sources.documents(room.space, [number]).get(number)
    if found is None or found.id != request.text("id"):  # a removed row's number is used again
        raise ElbowroomError("that is no longer in the memory")
    if found.kind == "knowledge":
        return memory_items.knowledge_page(*knowledge.placed(room, [knowledge.get(room, found.id)]))
    return memory_items.document_page(search_labels.readable(room, found))
