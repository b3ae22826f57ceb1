"""Picks the way to read a file, by its name."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tree_sitter import Parser, Tree

from elbowroom.resolving.formats import data, languages, prose, python, syntax
from elbowroom.resolving.formats.lists import Entries
from elbowroom.resolving.formats.prose import Prose
from elbowroom.resolving.formats.syntax import Syntax
from elbowroom.resolving.pieces import Listing, Piece, Role

_SYNTAXES: dict[str, type[Syntax]] = {
    ending: each
    for each, endings in (
        (python.Python, ".py .pyi"),
        (languages.JavaScript, ".js .jsx .mjs .cjs"),
        (languages.TypeScript, ".ts .mts .cts"),
        (languages.Tsx, ".tsx"),
        (languages.Go, ".go"),
        (languages.Rust, ".rs"),
        (languages.Java, ".java"),
        (languages.Bash, ".sh .bash"),
        (data.Json, ".json .jsonc"),
        (data.Toml, ".toml pipfile"),
        (data.Yaml, ".yaml .yml"),
    )
    for ending in endings.split()
}
_SHORTEST_SHARED = 200  # bytes; a shorter stretch saves little, and may be found in the wrong place
_KEYED = re.compile(
    r"(.*/)?((requirements|constraints)([^/]*|/[^/]*)\.(txt|in)|go\.mod|\.env\..*|.*\.(ini|cfg|properties))"
)
_NAMES = re.compile(r"\.\w*ignore|\.mailmap|(authors|contributors|thanks)(\.txt)?")
_ORDERED = re.compile(r"codeowners|manifest\.in|\.gitattributes")
_PROSE = re.compile(
    r".*\.(md|markdown|mdx|rst)|(changes|changelog|history|news|readme|todo)(\.txt)?"
)


class Format(NamedTuple):
    read: Callable[[bytes], Piece | None]  # None if the text does not parse
    is_sound: Callable[[bytes], bool] = Syntax.is_sound
    is_code: bool = False


def _of_text(reader: Callable[[bytes], Prose]) -> Format:
    def read(text: bytes) -> Piece:
        whole = partial(reader(text).whole, 0, len(text), 0, len(text))
        return Piece("file", text, 0, read=whole, gathers=True)

    return Format(read)


def _by_lines(text: bytes) -> Piece:
    def read() -> Listing:
        lines = prose.lines_of(text, 0, len(text))
        start, end = (lines[0].start, lines[-1].end) if lines else (0, 0)
        listing = Prose(text).by_lines(lines, Role.PART)
        return listing._replace(opening=text[:start], closing=text[end:])

    return Piece("file", text, 0, read=read)


LINES = Format(_by_lines)
"""For a file of which nothing is known. Changes to different lines or words are proposed."""


def format_of(path: str, texts: Sequence[bytes], shared: Sequence[bytes]) -> Format:
    """`shared` are stretches that most texts to be read will have, in this order."""
    name = posixpath.basename(path := path.lower())
    if known := _SYNTAXES.get(posixpath.splitext(name)[1] or name):
        return Format(_Trees(known, shared).read, known.is_sound, known.is_code)
    if _KEYED.fullmatch(path):
        return _of_text(partial(Entries, role=Role.MEMBER))
    if _PROSE.fullmatch(name):
        return _of_text(Prose)
    is_words = name.endswith((".txt", ".list", ".dic")) and not any(b" " in each for each in texts)
    if is_words or _NAMES.fullmatch(name) or _ORDERED.fullmatch(name):
        # A later rule overrides an earlier one.
        is_ordered = _ORDERED.fullmatch(name) or any(b"\n!" in b"\n" + each for each in texts)
        role = Role.PLACED if is_ordered else Role.MEMBER
        return _of_text(partial(Entries, role=role, has_keys=False))
    return LINES


class _Trees:
    """Parses each text as an edit of the last, which is many times quicker than anew."""

    def __init__(self, known: type[Syntax], shared: Sequence[bytes]) -> None:
        self._known, self._parser = known, Parser(syntax.language(known.grammar))
        # A separator may have been added to the line above a conflict.
        self._shared = [each.rstrip() for each in shared if len(each) > _SHORTEST_SHARED]
        self._last: tuple[bytes, Tree] | None = None

    def read(self, text: bytes) -> Piece | None:
        if self._known.too_deep and self._known.too_deep.search(text):
            return None
        if self._last is None:
            tree = self._parser.parse(text)
        else:
            old, edited = self._last[0], self._last[1].copy()
            for start, end, new in reversed(list(self._differences(old, text))):
                first, last = _point(old, start), _point(old, end)
                rows, column = _point(new, len(new))
                new_last = (first[0] + rows, column + (0 if rows else first[1]))
                edited.edit(start, end, start + len(new), first, last, new_last)
            tree = self._parser.parse(text, edited)
        if tree.root_node.has_error:
            return None
        self._last = text, tree
        return self._known(text, self._spans(text)).root(tree.root_node)

    def _spans(self, text: bytes) -> list[range]:
        """Returns where each shared stretch is. One that the text lacks has an empty span."""
        spans, end = [], 0
        for stretch in self._shared:
            if (start := text.find(stretch, end)) >= 0:
                end = start + len(stretch)
            spans.append(range(end if start < 0 else start, end))
        return spans

    def _differences(self, old: bytes, new: bytes) -> Iterator[tuple[int, int, bytes]]:
        """Yields each span of the old text that differs, with its new text."""
        old_at = new_at = 0
        for was, now in zip(self._spans(old), self._spans(new), strict=True):
            if was and now:
                if old[old_at : was.start] != new[new_at : now.start]:
                    yield old_at, was.start, new[new_at : now.start]
                old_at, new_at = was.stop, now.stop
        if old[old_at:] != new[new_at:]:
            yield old_at, len(old), new[new_at:]


def _point(text: bytes, at: int) -> tuple[int, int]:
    return text.count(b"\n", 0, at), at - text.rfind(b"\n", 0, at) - 1
