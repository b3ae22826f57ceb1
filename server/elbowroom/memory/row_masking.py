"""Masks whole rows as they enter or leave the space. An earlier release may have written them."""

import json
from collections.abc import Mapping
from typing import Any

from elbowroom.text import redaction
from elbowroom.text.redaction import events

# Key-value memory and artifacts are missing on purpose: programs must read back what they stored.
_TEXT = {
    "notes": ("body",),
    "knowledge": ("title", "content"),
    "sessions": ("name", "description", "summary"),
    "tasks": ("description",),
    "peers": ("doing",),
    "registrations": ("task",),
}
_JSON = {"events": ("tags",), "knowledge": ("metadata",), "tasks": ("metadata", "result")}


def masked(table: str, row: Mapping[str, Any]) -> dict[str, Any]:
    """The row must be valid. One that holds no secret comes back unchanged."""
    result = dict(row)
    is_message = table == "notes" and row.get("is_json")
    for column in () if is_message else _TEXT.get(table, ()):
        if isinstance(row.get(column), str):
            result[column] = redaction.mask(row[column])
    for column in ("body",) if is_message else _JSON.get(table, ()):
        if isinstance(row.get(column), str):
            result[column] = redaction.mask_json(row[column])
    if table == "events" and isinstance(row.get("content"), str):
        content = json.loads(row["content"])
        safe = events.masked(content, json.loads(row.get("files") or "[]"))
        if safe != content:
            result["content"] = json.dumps(safe, ensure_ascii=False)
    return result
