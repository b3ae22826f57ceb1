"""JSON that callers store: checked against the limits, and kept whole."""

import json
from collections.abc import Iterator
from typing import Any

from elbowroom import limits
from elbowroom.errors import ElbowroomError


def check_depth(value: object, name: str) -> None:
    level = [value]
    for _ in range(limits.PAYLOAD_DEPTH + 1):
        if not (level := [child for item in level for child in _children(item)]):
            return
    raise ElbowroomError(f"`{name}` is nested deeper than {limits.PAYLOAD_DEPTH} levels")


def encode(value: object, name: str) -> str:
    """`name` is the argument that a refusal names."""
    check_depth(value, name)
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        size = len(text.encode())
    except (TypeError, ValueError) as error:
        raise ElbowroomError(f"`{name}` is not plain JSON: {error}") from None
    if size > limits.PAYLOAD_BYTES:
        raise ElbowroomError(f"`{name}` is over {limits.PAYLOAD_BYTES // limits.MEGABYTE} MB")
    return text


def decode(text: str | bytes) -> Any:
    """Another program's JSON. JavaScript writes half a character where it has cut a string."""
    return json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))


def _children(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else []


def words_in(value: object) -> Iterator[str]:
    """Its strings and numbers, in order, without the names of its fields."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, int | float) and not isinstance(item, bool):
            yield str(item)
        else:
            waiting += reversed(_children(item))
