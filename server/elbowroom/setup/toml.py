"""Edits TOML in place, with the same operations as `jsonc`."""

import difflib
import tomllib
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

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
        document = tomlkit.parse(self.text)
        table: Any = document
        for depth, key in enumerate(keys):
            if key not in table or depth == len(keys) - 1:
                for inner in reversed(keys[depth + 1 :]):
                    value = {inner: value}
                if isinstance(table, InlineTable) and isinstance(value, dict):
                    fields, value = value, tomlkit.inline_table()
                    value.update(fields)
                table[key] = value
                break
            table = table[key]
        self._load(document.as_string())

    def holds_comment(self, keys: Keys) -> bool:
        """None would be lost, as `remove` keeps a table's comments."""
        return False

    def remove(self, keys: Keys) -> None:
        document = tomlkit.parse(self.text)
        table: Any = document
        for key in keys[:-1]:
            table = table[key]
        del table[keys[-1]]
        self._load(_with_comments(self.text, document.as_string()))


def _with_comments(before: str, after: str) -> str:
    """To tomlkit, the comments above a table are part of the table before, and go with that."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lines = []
    for change, a, b, c, d in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        if change == "delete":
            lines += [line for line in old[a:b] if line.lstrip().startswith("#")]
        lines += new[c:d]
    return "".join(lines)
