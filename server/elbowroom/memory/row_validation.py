"""Checks a row that comes from outside this space, so that no later read can trip over it."""

import base64
import json
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar, get_args

from elbowroom.errors import ElbowroomError
from elbowroom.memory.keyvalue.strategies import Strategy, Value
from elbowroom.memory.knowledge.knowledge import TYPES
from elbowroom.store import inspection, payloads
from elbowroom.store.space import Space
from elbowroom.text import one_line

Record = TypeVar("Record", bound=NamedTuple)

_TYPES = {"TEXT": (str,), "INTEGER": (int,), "REAL": (int, float), "BLOB": (str,)}
_CHOICES = {"merge_rules.strategy": get_args(Strategy), "knowledge.type": TYPES}
# SQLite lets a primary key of text be NULL.
_NULLABLE_KEYS = (
    *("sessions.id", "tasks.id", "conflicts.id", "rescues.id"),
    *("merge_rules.pattern", "registrations.name"),
)
_LARGEST = 1e15
_LAST_TIME = 32e9  # near the year 3000, past which Windows cannot show a date
_LAST_SEQ = 2**39  # leaves room below the bits that the search index uses for the table


def _is_object(value: object) -> bool:
    return isinstance(value, dict)


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_clock(value: object) -> bool:
    return isinstance(value, dict) and all(type(n) is int and _is_number(n) for n in value.values())


def _is_written_value(value: Any) -> bool:
    if not (isinstance(value, list) and len(value) in (4, len(Value._fields))):
        return False
    _, writer, at, clock, tags, expires_at, confidence = Value(*value)
    return (
        isinstance(writer, str)
        and is_time(at)
        and _is_clock(clock)
        and (tags == () or _is_names(tags))
        and (expires_at is None or is_time(expires_at))
        and _is_number(confidence)
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < _LARGEST and not math.isnan(value)


def is_time(value: Any) -> bool:
    return _is_number(value) and 0 <= value < _LAST_TIME


_JSON: dict[str, Callable[[object], bool]] = {
    **dict.fromkeys(("tags", "files", "seen_by", "capabilities"), _is_names),
    **dict.fromkeys(("metadata", "events.content"), _is_object),
    **dict.fromkeys(("local", "remote"), _is_written_value),
    **dict.fromkeys(("data", "resolved", "result"), lambda _: True),
    "clock": _is_clock,
}


def checked(table: str, columns: Mapping[str, str], row: Mapping[str, Any]) -> dict[str, Any]:
    """The row as it can be stored. A BLOB comes as base64."""
    values = {}
    for name, value in row.items():
        if name not in columns:
            raise ElbowroomError(f"there is no column `{one_line(name, 40)}`")
        if value is None and f"{table}.{name}" in _NULLABLE_KEYS:
            raise ElbowroomError(f"`{name}` is missing")
        if value is not None and not _fits(f"{table}.{name}", columns[name], value, row):
            raise ElbowroomError(f"`{name}` holds a value that it cannot have")
        is_blob = columns[name] == "BLOB" and value is not None
        values[name] = _bytes_of(value, name) if is_blob else value
    return values


def _bytes_of(text: str, name: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError:
        raise ElbowroomError(f"`{name}` is not base64") from None


def vetted(space: Space, table: str, record: Record) -> Record:
    """A record made from another program's row, if its table can hold it."""
    columns, row = inspection.columns_of(space, table), {}
    for name, value in zip(record._fields, record, strict=True):
        if name in _JSON or f"{table}.{name}" in _JSON:
            row[name] = json.dumps(value)
        elif name in columns and name != "seq":
            row[name] = str(value) if columns[name] == "TEXT" and type(value) is int else value
    checked(table, columns, row)
    return record


def _fits(column: str, kind: str, value: Any, row: Mapping[str, Any]) -> bool:
    if not isinstance(value, _TYPES[kind]) or value not in _CHOICES.get(column, (value,)):
        return False
    if column.endswith(".seq"):
        return isinstance(value, int) and 0 < value < _LAST_SEQ
    if not isinstance(value, str):
        return is_time(value) if column.endswith("_at") else _is_number(value)
    name = "data" if column == "notes.body" and row.get("is_json") else column.partition(".")[2]
    if (has_shape := _JSON.get(column) or _JSON.get(name)) is None:
        return value.isascii() or is_plain_json(value)
    try:
        parsed = json.loads(value)
        payloads.check_depth(parsed[0] if has_shape is _is_written_value else parsed, name)
    except (ValueError, TypeError, LookupError, RecursionError):
        return False
    return is_plain_json(parsed) and has_shape(parsed)


def is_plain_json(value: object) -> bool:
    """Without NaN, and without half a character."""
    try:
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, TypeError):
        return False
    return True
