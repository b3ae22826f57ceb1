"""Edits JSON with comments in place: every character outside the change stays as it was."""

import json
import re
from typing import Any, NamedTuple

from elbowroom.text.commented_json import without_comments, without_last_commas

Keys = tuple[str | int, ...]

_BETWEEN = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


class JsonDocument:
    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        if not without_comments(text).strip():
            gap = self._newline if text and not text.endswith("\n") else ""
            text += gap + "{}" + self._newline
        self._load(text)
        indented = re.search(r'^([ \t]+)"', self._plain, re.MULTILINE)
        self._step = indented[1] if indented else "  "

    def _load(self, text: str) -> None:
        self.text = text
        self._uncommented = without_comments(text)
        self._plain = without_last_commas(self._uncommented)
        self.data: Any = json.loads(self._plain)

    @property
    def is_strict(self) -> bool:
        return self._plain == self.text

    def put(self, keys: Keys, value: object) -> None:
        """Sets a value, and creates the objects on the way. An index past a list's end appends."""
        place = self._root()
        for depth, key in enumerate(keys):
            item = self._child(place, key)
            if item is None:
                for inner in reversed(keys[depth + 1 :]):
                    value = {inner: value} if isinstance(inner, str) else [value]
                self._add(place, key, value)
                return
            place = item
        written = json.dumps(value, ensure_ascii=False)
        self._load(self.text[: place.value] + written + self.text[place.end :])

    def holds_comment(self, keys: Keys) -> bool:
        item = self._find(keys)
        return self.text[item.start : item.end] != self._uncommented[item.start : item.end]

    def remove(self, keys: Keys) -> None:
        item = self._find(keys)
        text, bare = self.text, self._uncommented
        start, end = len(text[: item.start].rstrip()), item.end
        if "\n" in text[start : item.start] and text[end:].partition("\n")[0].strip(", \t\r"):
            start = item.start  # what follows must not end up in a comment on the line above
        after = len(bare) - len(bare[end:].lstrip())
        before = len(bare[: item.start].rstrip()) - 1
        if bare[after] == ",":
            self._load(text[:start] + text[end:after] + text[after + 1 :])
        elif bare[before] == ",":
            self._load(text[:before] + text[before + 1 : start] + text[end:])
        else:
            self._load(text[:start] + text[end:])

    def _find(self, keys: Keys) -> _Item:
        item = self._child(self._find(keys[:-1]), keys[-1]) if keys else self._root()
        if item is None:
            raise KeyError(keys)
        return item

    def _root(self) -> _Item:
        start = self._skip(0)
        return _Item("", start, start, len(self._plain.rstrip()))

    def _skip(self, position: int) -> int:
        found = _BETWEEN.match(self._plain, position)
        return found.end() if found else position

    def _children(self, parent: _Item) -> list[_Item]:
        items: list[_Item] = []
        position = self._skip(parent.value + 1)
        while position < parent.end - 1:
            key, value = len(items), position
            if self._plain[parent.value] == "{":
                key, key_end = _DECODER.raw_decode(self._plain, position)
                value = self._skip(key_end)
            items.append(_Item(key, position, value, _DECODER.raw_decode(self._plain, value)[1]))
            position = self._skip(items[-1].end)
        return items

    def _child(self, parent: _Item, key: str | int) -> _Item | None:
        """The item with this key. Of equal keys the last one counts, as it does for the hosts."""
        return next((item for item in reversed(self._children(parent)) if item.key == key), None)

    def _indent_at(self, position: int) -> str:
        found = _INDENT.match(self.text, self.text.rfind("\n", 0, position) + 1)
        return found[0] if found else ""

    def _add(self, parent: _Item, key: str | int, value: object) -> None:
        text, items, close = self.text, self._children(parent), parent.end - 1
        label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
        place = len(text[:close].rstrip())  # past any comment on the last item
        tail = text[place:]
        if items and "\n" not in text[parent.value : close]:
            added = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            outer = self._indent_at(parent.value)
            own_line = items and "\n" in text[parent.value : items[-1].start]
            indent = self._indent_at(items[-1].start) if own_line else outer + self._step
            written = json.dumps(value, ensure_ascii=False, indent=self._step)
            added = f"\n{label}{written}".replace("\n", self._newline + indent)
            if not items and "\n" not in text[place:close]:
                tail = self._newline + outer + text[close:]
        head = text[:place]
        if items and "," in self._uncommented[items[-1].end : close]:
            added += ","
        elif items:
            head = f"{text[: items[-1].end]},{text[items[-1].end : place]}"
        self._load(head + added + tail)
