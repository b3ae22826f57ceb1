"""Blanks out the parts of a text that do not parse, so that the rest can be read.

A parser's own recovery may put the lines after an error in the wrong scope. So the text is divided
by its indentation, which holds in any language while somebody types, and each block is parsed with
only the headers around it. A block that fails is looked into, or else is left out whole.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

from tree_sitter import Node, Parser

from elbowroom.breaks.symbols.model import Hole, words_in

_MOST_HOLES = 50  # with more, the text is hardly in this language
_CONTINUES = re.compile(rb"\s*(?:[)\]}{>.]|(?:else|elif|except|finally|catch|where)\b)")
_DECORATES = re.compile(rb"\s*(?:@|#\[)")
_OPENS = re.compile(rb"[:{]\s*(?:(?:#|//).*)?$")
_COMMENT = re.compile(rb"\s*(?://|#(?![\w\[!]))")
_TOKENS_OF_MANY_LINES = re.compile("string|comment")
_PARTS_OF_STRINGS = ("_content", "_fragment")

Rows = Sequence[int]
"""Numbers of lines, from 0."""


def mended(parser: Parser, text: bytes, damaged: Node) -> tuple[Node, list[Hole]] | None:
    """The tree of the rest, in which each line keeps its number. None if that fails too."""
    source = _Source(parser, text, damaged)
    code = [n for n, line in enumerate(source.lines) if line.strip() and not _COMMENT.match(line)]
    found = list(islice(source.failing(code, (), ()), _MOST_HOLES + 1))
    if len(found) > _MOST_HOLES:
        return None
    lines, holes = list(source.lines), []
    for block, header in found:
        first, end = block[0], block[-1] + 1
        holes.append(Hole(first + 1, end, source.words(block), source.words(header)))
        lines[first:end] = [b""] * (end - first)
    root = parser.parse(b"\n".join(lines)).root_node
    return None if root.has_error else (root, holes)


class _Source:
    def __init__(self, parser: Parser, text: bytes, damaged: Node) -> None:
        self._parser, self._damaged = parser, damaged
        self.lines = text.split(b"\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def words(self, rows: Rows) -> frozenset[str]:
        return words_in(self._text(rows))

    def failing(self, rows: Rows, around: Rows, header: Rows) -> Iterator[tuple[Rows, Rows]]:
        """The smallest blocks that do not parse, each with the header of the one that holds it."""
        for block in self._blocks(rows):
            if self._parses([*around, *block]):
                continue
            frame, bodies = self._frame_and_bodies(block)
            inner = [*around, *frame]
            found = []
            if bodies and self._parses(inner):
                found = [each for body in bodies for each in self.failing(body, inner, frame)]
            yield from found or [(block, header)]

    def _blocks(self, rows: Rows) -> list[list[int]]:
        """Each is a line with all that is indented below it, and with its closing lines."""
        blocks: list[list[int]] = []
        is_decorated = False
        for row in rows:
            line = self.lines[row]
            if blocks and (self._is_within(row, blocks[-1][0]) or _CONTINUES.match(line)):
                blocks[-1].append(row)
                continue
            if not is_decorated:
                blocks.append([])
            blocks[-1].append(row)
            is_decorated = bool(_DECORATES.match(line)) and not _OPENS.search(line)
        return blocks

    def _frame_and_bodies(self, block: Rows) -> tuple[list[int], list[list[int]]]:
        """Of an `if` with an `else`: the lines with those words, and the two runs below them."""
        frame: list[int] = []
        bodies: list[list[int]] = []
        is_in_body = False
        for row in block:
            if is_in_body and self._is_within(row, block[0]):
                bodies[-1].append(row)
            else:
                frame.append(row)
                if is_in_body := bool(_OPENS.search(self.lines[row])):
                    bodies.append([])
        return frame, bodies

    def _is_within(self, row: int, header: int) -> bool:
        """A line that goes on with a string or a comment may have any indentation."""
        if _indentation(self.lines[row]) > _indentation(self.lines[header]):
            return True
        start = self._starts[row]
        node = self._damaged.descendant_for_byte_range(start - 1, start)
        if node is None or not _TOKENS_OF_MANY_LINES.search(node.type):
            return False
        whole = node.parent if node.type.endswith(_PARTS_OF_STRINGS) else node
        return bool(whole and not whole.has_error and whole.end_byte > start)

    def _text(self, rows: Rows) -> bytes:
        return b"".join(self.lines[row] + b"\n" for row in sorted(rows))

    def _parses(self, rows: Rows) -> bool:
        return not self._parser.parse(self._text(rows)).root_node.has_error


def _indentation(line: bytes) -> int:
    return len(line) - len(line.lstrip())
