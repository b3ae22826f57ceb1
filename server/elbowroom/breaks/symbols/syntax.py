"""Parses source text, and finds the nodes on given lines."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser

from elbowroom import limits
from elbowroom.breaks.symbols import mending
from elbowroom.breaks.symbols.model import DOES_NOT_PARSE, Hole, UnreadError

TOO_DEEP = "is nested too deeply"
_GENERATED = re.compile(
    rb"(?im)^\W*(?:.*@generated|(?:this (?:file|code) (?:is|was) |code )?"
    rb"(?:auto(?:matically)?.?)?generated\b.*(?:do not (?:edit|modify)|\bby\b))"
)
_HEADER_BYTES = 600
_STRING = re.compile(rb"""(?s)(["'`])(?:\\.|(?!\1)[^\\])*+\1""")
_MINIFIED_LINE_BYTES, _MINIFIED_LINE_CALLS = 300, 5  # on average


class Parsed(NamedTuple):
    root: Node
    holes: Sequence[Hole] = ()


@lru_cache(maxsize=4)  # a draft is asked for its definitions, and then for its uses
def parse(grammar: Grammar, text: bytes) -> Parsed:
    """As much as parses. Raises UnreadError if nothing does, or the text is too big or minified."""
    if len(text) > limits.SOURCE_BYTES:
        raise UnreadError(f"is over {limits.SOURCE_BYTES // limits.MEGABYTE} MB")
    if _is_minified(text):
        raise UnreadError("is minified")
    parser = Parser(grammar)
    root = parser.parse(text).root_node
    if not root.has_error:
        return Parsed(root)
    if (rest := mending.mended(parser, text, root)) is None:
        raise UnreadError(DOES_NOT_PARSE)
    return Parsed(*rest)


def _is_minified(text: bytes) -> bool:
    """Its long lines are full of code. A long string or table of numbers is quick to read."""
    lines = text.count(b"\n") + 4
    if len(text) <= _MINIFIED_LINE_BYTES * lines:
        return False
    return _STRING.sub(b"", text).count(b"(") > _MINIFIED_LINE_CALLS * lines


def is_generated(text: bytes) -> bool:
    return bool(_GENERATED.search(text, 0, _HEADER_BYTES))


def on_lines(
    root: Node, lines: Sequence[int], types: Container[str]
) -> Iterator[tuple[Node, Sequence[Node]]]:
    """The nodes of these types that reach into any of the sorted lines, counted from 1.

    Each comes with its ancestors, the outermost first, which spares the slow `Node.parent`.
    """
    waiting: list[tuple[Node, tuple[Node, ...]]] = [(root, ())]
    while waiting:
        node, above = waiting.pop()
        if node.type in types:
            yield node, above
        if len(above) > limits.SOURCE_DEPTH:
            raise UnreadError(TOO_DEEP)
        above = (*above, node)
        waiting += [(each, above) for each in reversed(node.named_children) if meets(each, lines)]


def meets(node: Node, lines: Sequence[int]) -> bool:
    at = bisect_left(lines, line_of(node))
    return at < len(lines) and lines[at] <= last_line_of(node)


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def last_line_of(node: Node) -> int:
    return node.end_point[0] + 1


def column_of(node: Node) -> int:
    return node.start_point[1]


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def parts_of(node: Node | None) -> list[Node]:
    """Its named children, without comments."""
    return [each for each in node.named_children if not each.is_extra] if node else []
