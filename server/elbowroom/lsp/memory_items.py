"""How a remembered item reads in an editor: as a notification, and opened whole."""

import re
from collections.abc import Sequence
from datetime import datetime

from elbowroom.memory.knowledge.knowledge import SHOWN_AT_ONCE, Knowledge, list_command
from elbowroom.memory.search.sources import Document
from elbowroom.text import Range, line_numbers, listing, masked_line, one_line, printable, shorten

_HEADLINE_CHARS, _TITLE_CHARS = 200, 80
_PLACE = re.compile(r"About (?P<lines>lines? [\d-]+) of (?P<path>.+)\.")


def place(path: str, lines: Range) -> str:
    """The line at the end of a decision that says which lines it is about."""
    return f"About {line_numbers([lines])} of {path}."


def split_places(content: str) -> tuple[str, dict[str, str]]:
    """An item's own words, and the lines that `place` added to them, by path."""
    lines = content.split("\n")
    places: dict[str, str] = {}
    while lines and (found := _PLACE.fullmatch(lines[-1])) and found["path"] not in places:
        places = {found["path"]: lines.pop(), **places}
    return "\n".join(lines), places


def headline(item: Knowledge, path: str) -> str:
    """One line about an item. It is for a person, so backslashes and quotes stay as typed."""
    reason = split_places(item.content)[0]
    said = masked_line(item._replace(content=reason).words, _HEADLINE_CHARS)
    return f"On {one_line(path)}, a {item.type} by {one_line(item.author)}{item.mark}: “{said}”"


def announcements(items: Sequence[Knowledge], path: str, *, can_open: bool) -> list[dict[str, str]]:
    """One for each item. More than an editor shows at once make one for all."""
    if len(items) <= SHOWN_AT_ONCE:
        return [{"headline": headline(item, path), **knowledge_page(item)} for item in items]
    types = {item.type for item in items}
    title = f"On {one_line(path)}, {len(items)} {types.pop() if len(types) == 1 else 'lesson'}s"
    named = listing([f"“{masked_line(item.title, _TITLE_CHARS)}”" for item in items], SHOWN_AT_ONCE)
    advice = "" if can_open else f" `{list_command(path)}` shows all."
    text = "\n\n".join(knowledge_page(item)["text"] for item in items)
    return [{"headline": f"{title}: {named}.{advice}", "title": title, "text": text}]


def knowledge_page(item: Knowledge) -> dict[str, str]:
    """An item's page. Its files come first, where a long text cannot push them out of sight."""
    reason, places = split_places(item.content)
    named = [
        f"About {path}, which is gone."
        if path in item.gone
        else places.get(path, f"About {path or 'every file'}.")
        for path in item.paths
    ]
    others = [line for path, line in places.items() if path not in item.paths]
    facts = [_byline(item.type, item.author, item.updated_at, item.id), *named, *others]
    return _page(item.title, facts, "" if reason == item.title else reason)


def document_page(found: Document) -> dict[str, str]:
    tags = [f"Tags: {', '.join(found.tags)}"] if found.tags else []
    facts = [_byline(found.kind, found.author, found.at, found.id), *tags]
    title = shorten(found.title, _HEADLINE_CHARS) or found.kind.title()
    return _page(title, facts, "" if found.body == title else found.body)


def _byline(kind: str, author: str | None, at: float, item_id: str) -> str:
    when = datetime.fromtimestamp(at).strftime("%Y-%m-%d %H:%M")
    return " · ".join(filter(None, (kind, author, when, item_id)))


def _page(title: str, facts: Sequence[str], body: str) -> dict[str, str]:
    heading = "\n".join(one_line(line, len(line)) for line in (title, *facts))
    return {"title": one_line(title), "text": f"{heading}\n\n{printable(body)}".rstrip() + "\n"}
