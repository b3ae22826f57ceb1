"""Joins the readers to the resolver, and picks the grammar."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module

from tree_sitter import Language as Grammar
from tree_sitter import Node

from elbowroom import limits
from elbowroom.breaks.symbols import syntax
from elbowroom.breaks.symbols.languages.typescript.definitions import Outliner
from elbowroom.breaks.symbols.languages.typescript.modules import is_typed
from elbowroom.breaks.symbols.languages.typescript.nodes import CALLS, MEMBERS, NAMES
from elbowroom.breaks.symbols.languages.typescript.resolving import (
    Resolver,
)
from elbowroom.breaks.symbols.languages.typescript.uses import Uses
from elbowroom.breaks.symbols.model import (
    Outline,
    UnsureError,
    Use,
)
from elbowroom.breaks.symbols.syntax import line_of

_USES = {*NAMES, *MEMBERS, *CALLS, "object_pattern", "import_statement", "export_statement"}
_SILENCED = re.compile(rb"@ts-(?:ignore|expect-error)")
# Valid TypeScript that the grammar rejects: `export type *`, `<in out T>`, `(any) => …`, and a
# generic call signature after a member that has no semicolon.
_TO_BLANK = re.compile(rb"(?:\bexport |[<,]\s*+)(type(?= \*)|(?:in out|in|out)(?= [A-Z]))")
_KEYWORD_PARAMETER = re.compile(rb"\((any|string|number|boolean|object)\)(?= =>)")
_GENERIC_START = re.compile(rb"[ \t]+<(?:\w+(?:>\(|,| extends | = )|const |$)")


@cache
def _grammar(package: str, function: str) -> Grammar:
    return Grammar(getattr(import_module(package), function)())


@lru_cache(maxsize=8)
def _simplified(text: bytes) -> bytes:
    """In a form that the grammar takes. Every name keeps its line and column."""
    text = _TO_BLANK.sub(lambda found: found[0].removesuffix(found[1]).ljust(len(found[0])), text)
    text = _KEYWORD_PARAMETER.sub(lambda found: b"(_%b)" % found[1][1:], text)
    rows, last = text.split(b"\n"), b";"
    for number, row in enumerate(rows):
        if _GENERIC_START.match(row) and last[-1] not in b"{(,;:=|&?" and last[-2:] != b"=>":
            rows[number] = b";" + row[1:]
        if (code := row.partition(b"//")[0].strip()) and not code.startswith((b"/*", b"*")):
            last = code
    return b"\n".join(rows)


class TypeScript(Resolver):
    @classmethod
    def outline_of(cls, path: str, text: bytes) -> Outline:
        return super().outline_of(path, cls._readable(path, text))

    @classmethod
    def uses_in(cls, path: str, text: bytes, lines: Sequence[int]) -> list[Use]:
        return super().uses_in(path, cls._readable(path, text), lines) if lines else []

    @classmethod
    def _readable(cls, path: str, text: bytes) -> bytes:
        if not is_typed(path) or len(text) > limits.SOURCE_BYTES:
            return text
        with suppress(UnsureError):
            if not super().outline_of(path, text).holes:
                return text
        return _simplified(text)

    @staticmethod
    def grammar(path: str) -> Grammar:
        if not is_typed(path):
            return _grammar("tree_sitter_javascript", "language")
        dialect = "language_tsx" if path.endswith(".tsx") else "language_typescript"
        return _grammar("tree_sitter_typescript", dialect)

    @staticmethod
    def read_outline(root: Node, path: str) -> Outline:
        return Outliner(is_typed(path)).read(root)

    @staticmethod
    def read_uses(root: Node, lines: Sequence[int]) -> Iterator[Use]:
        reader, text = Uses(), root.text or b""
        rows = enumerate(text.split(b"\n"), line_of(root)) if _SILENCED.search(text) else ()
        silenced = {number + 1 for number, row in rows if _SILENCED.search(row)}
        for node, above in syntax.on_lines(root, lines, _USES):
            yield from (use for use in reader.at(node, above) if use.line not in silenced)
