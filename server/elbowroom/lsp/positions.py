"""We count git's lines from 1. LSP counts its own from 0, in the client's code units."""

import re
from bisect import bisect_right

from lsprotocol import types
from pygls.workspace import PositionCodec

from elbowroom.text import Range

_AFTER_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")


def lsp_lines(text: str) -> list[str]:
    """Splits text only where LSP does. A final line end opens an empty last line."""
    if "\r" in text:
        return _AFTER_LINE_END.split(text)
    *ended, last = text.split("\n")
    return [*(f"{line}\n" for line in ended), last]


class Positions:
    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._lines = lsp_lines(text)
        self.codec = codec
        # A lone CR ends a line for the editor, but not for git.
        self._starts = [0, *(n for n, line in enumerate(self._lines, 1) if line.endswith("\n"))]

    def range_of(self, lines: Range) -> types.Range:
        """The lines' range, from the first character past the indentation to the last's end."""
        first = self._starts[min(lines[0], len(self._starts)) - 1]
        last = (self._starts[lines[1]] if lines[1] < len(self._starts) else len(self._lines)) - 1
        opening, closing = self._lines[first], self._lines[last].rstrip("\r\n")
        indent = len(opening) - len(opening.lstrip(" \t")) if opening.strip() else 0
        end = self.codec.client_num_units(closing)
        return types.Range(types.Position(first, indent), types.Position(last, end))

    def line_of(self, position: types.Position) -> int:
        return bisect_right(self._starts, position.line)

    def whole_lines(self, start: int, end: int) -> types.Range:
        """Git's lines [start, end), counted from 0, with their line ends."""
        return types.Range(self._start_of(start), self._start_of(end))

    def _start_of(self, line: int) -> types.Position:
        if line < len(self._starts):
            return types.Position(self._starts[line], 0)
        return types.Position(len(self._lines) - 1, self.codec.client_num_units(self._lines[-1]))
