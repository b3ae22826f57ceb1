"""Edits TOML in place, with the same operations as `jsonc`."""

import difflib
import tomllib
from functools import reduce
from operator import getitem
from typing import Any, cast

import tomlkit

from elbowroom.errors import ElbowroomError
from elbowroom.setup.jsonc import Keys


class TomlDocument:
    is_strict = True

    def __init__(self, text: str) -> None:
        self._crlf = "\n" in text and text.count("\n") == text.count("\r\n")
        self._load(text)

    def _load(self, text: str) -> None:
        self.text = text.replace("\r\n", "\n").replace("\n", "\r\n") if self._crlf else text
        self.data: Any = tomllib.loads(self.text)

    def put(self, keys: Keys, value: object) -> None:
        """Sets a value. A new table goes at the end, or it would take in dotted keys below it."""
        expected = _with(self.data, keys, value)
        gap = "\n" * (bool(self.text) + (self.text[-1:] not in ("", "\n")))
        appended = self.text + gap + tomlkit.dumps(_with({}, keys, value))
        self._adopt(appended if _means(appended, expected) else self._edited(keys, value), expected)

    def _edited(self, keys: Keys, value: object) -> str:
        document = tomlkit.parse(self.text)
        table = reduce(getitem, keys[:-1], cast("Any", document))
        if isinstance(value, dict):
            fields, value = value, tomlkit.inline_table()
            value.update(fields)
        table[keys[-1]] = value
        return document.as_string()

    def _adopt(self, text: str, *expected: object) -> None:
        if not any(_means(text, data) for data in expected):
            raise ElbowroomError("an edit would disturb its other settings; edit it by hand")
        self._load(text)

    def holds_comment(self, keys: Keys) -> bool:
        """Whether removing this would lose a comment. It never would: `remove` keeps them."""
        return False

    def remove(self, keys: Keys) -> None:
        document = tomlkit.parse(self.text)
        del reduce(getitem, keys[:-1], cast("Any", document))[keys[-1]]
        # A parent table without a header of its own goes with its last child.
        expected = [_with(self.data, keys, None)]
        if keys[:-1] and not reduce(getitem, keys[:-1], expected[0]):
            expected.append(_with(self.data, keys[:-1], None))
        self._adopt(_with_comments(self.text, document.as_string()), *expected)


def _with(data: Any, keys: Keys, value: object) -> Any:
    """A copy with one value set, or removed if that is None."""
    inner = _with(data.get(keys[0], {}), keys[1:], value) if keys[1:] else value
    return {key: each for key, each in {**data, keys[0]: inner}.items() if each is not None}


def _means(text: str, data: object) -> bool:
    try:
        return tomllib.loads(text) == data
    except tomllib.TOMLDecodeError:
        return False


def _with_comments(before: str, after: str) -> str:
    """Puts back the comments that went with a removed table.

    To tomlkit, the comments above a table are part of the table before.
    """
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lines = []
    for change, a, b, c, d in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        if change == "delete":
            lines += [line for line in old[a:b] if line.lstrip().startswith("#")]
        lines += new[c:d]
    return "".join(lines)
