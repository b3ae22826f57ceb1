"""Reads the fields of another program's row. Each error names its field.

A field is required unless it is given a default, which then stands in for null as well.
"""

import json
from typing import Any

from elbowroom.errors import ElbowroomError
from elbowroom.memory import row_validation
from elbowroom.store import payloads

Row = dict[str, Any]

NOBODY = "unknown"
NUMBER = (int, float)
_KINDS: dict[object, str] = {
    str: "text",
    int: "a whole number",
    NUMBER: "a number",
    list: "a list",
    dict: "an object",
}


def field(row: Row, name: str, kind: type | tuple[type, ...], default: Any = ...) -> Any:
    value = row.get(name)
    if value is None and default is not ...:
        return default
    if value is None:
        raise ElbowroomError(f"`{name}` is missing")
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not object):
        raise ElbowroomError(f"`{name}` is not {_KINDS[kind]}")
    return value


def text(row: Row, name: str, default: Any = ...) -> Any:
    """A field as text. A column without a type gives back a name such as 42 as a number."""
    value = str(row[name]) if type(row.get(name)) is int else field(row, name, str, default)
    return value and value.encode(errors="replace").decode()


def decoded(row: Row, name: str, kind: type, default: Any = ...) -> Any:
    """The value of a field that holds JSON text."""
    stored = row.get(name)
    try:
        value = payloads.decode(stored or "null") if isinstance(stored, str | bytes) else stored
    except (ValueError, RecursionError) as error:
        raise ElbowroomError(f"`{name}` is not JSON: {error}") from None
    storable(value, name)
    return field({name: value}, name, kind, default)


def storable(value: Any, name: str) -> Any:
    """Checks that a value can be stored. Deep nesting or NaN would trip later reads."""
    payloads.check_depth(value, name)
    if not row_validation.is_plain_json(value):
        raise ElbowroomError(f"`{name}` is not plain JSON")
    return value


def content(row: Row, name: str) -> Row:
    """An event's content, which here is always an object."""
    value = decoded(row, name, object, {})
    return value if isinstance(value, dict) else {"value": value}


def seconds(row: Row, name: str, default: Any = ...) -> Any:
    """A field in milliseconds, as seconds."""
    if row.get(name) is None and default is not ...:
        return default
    return plausible(field(row, name, NUMBER) / 1000, name)


def plausible(time: float, name: str) -> float:
    if not row_validation.is_time(time):
        raise ElbowroomError(f"`{name}` is not a time")
    return time


def document(file: str) -> Any:
    """Reads a JSON file, in UTF-8 or in the UTF-16 that Windows PowerShell's `>` writes."""
    with open(file, "rb") as opened:
        data = opened.read()
    try:
        return json.loads(data, parse_float=_number)
    except (ValueError, RecursionError) as error:
        raise ElbowroomError(f"it is not JSON: {error}") from None


def _number(written: str) -> float:
    """Reads a number, as an int if it is whole: to JSON, 1.0 and 1 are the same."""
    number = float(written)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def as_row(value: object) -> Row:
    if not isinstance(value, dict):
        raise ElbowroomError("it is not a JSON object")
    return value
