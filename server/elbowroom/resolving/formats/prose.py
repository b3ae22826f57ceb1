"""Markdown, reStructuredText, docstrings and comments: sections, entries, paragraphs and words."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from elbowroom.resolving.pieces import Listing, Piece, Role, spaced

_LINE = re.compile(rb"(?m)^([^\S\n]*)(\S(?:[^\n]*\S)?)")
_FENCE = re.compile(rb"`{3,}(?=[^`]*$)|~{3,}(?=[^~]*$)")
_HASHES = re.compile(rb"(#{1,6}) ")
_UNDERLINE = re.compile(rb"([=\-~^+*#\"'`_])\1{2,}")
_LABEL = re.compile(rb"\.\. _[^:]+:")
# The group is the entry's key: a field, a link's definition, or a table row's first cell.
_ENTRY = re.compile(rb"[-*+] |(:[\w*][^:`]*:(?!`)|\[[^\]]+\]: |\|[^|]*\||@param \S+)|@\w+ ")
_NUMBERED = re.compile(rb"\d+[.)] ")
_DESCRIBED = re.compile(rb"(\*{0,2}\w+)(?: \([^)]*\))?: ")  # as under "Args:"
_PLACEHOLDER = re.compile(rb"(?i)\W*(nothing|none|no changes|tbd|n/a)( yet| here| so far)?\W*")


class Line(NamedTuple):
    """One that is not blank."""

    start: int
    text: bytes  # without the space around it
    indent: bytes
    follows_blank: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Heading(NamedTuple):
    at: int  # its first line, which may be a label or an overline
    body_at: int
    level: int
    title: bytes


Lines = Sequence[Line]


def lines_of(source: bytes, start: int, end: int) -> list[Line]:
    found, last = [], 0
    for match in _LINE.finditer(source[start:end]):
        at = start + match.start(2)
        found.append(Line(at, match[2], match[1], source.count(b"\n", last or at, at) > 1))
        last = start + match.end()
    return found


class Prose:
    """Reads one version of a file."""

    def __init__(self, source: bytes) -> None:
        self.source = source

    def whole(self, start: int, end: int, text_start: int, text_end: int) -> Listing:
        """Reads the text within a piece, as between the quotes of a docstring."""
        lines = lines_of(self.source, text_start, text_end)
        if text_start and len(lines) > 1 and b"\n" not in self.source[text_start : lines[0].start]:
            lines[0] = lines[0]._replace(indent=min(each.indent for each in lines[1:]))
        pieces = self._sections(lines, list(self.headings(lines)), 0, len(lines))
        last = spaced(self.source, text_start, pieces)
        indent = lines[0].indent if len(lines) > 1 else None
        return Listing(self.source[start:text_start], pieces, self.source[last:end], indent=indent)

    def headings(self, lines: Lines) -> Iterator[Heading]:
        styles: dict[bytes, int] = {}
        at = 0
        while at < len(lines):
            line, below = lines[at], lines[at + 1] if at + 1 < len(lines) else None
            is_underlined = below and not below.follows_blank and _UNDERLINE.fullmatch(below.text)
            has_overline = (
                at and below and lines[at - 1].text == below.text and not line.follows_blank
            )
            first = at - bool(has_overline)
            starts_block = not first or lines[first].follows_blank
            while first and _LABEL.fullmatch(lines[first - 1].text):
                first -= 1
            if (hashes := _HASHES.match(line.text)) and not line.indent:
                yield Heading(first, at + 1, len(hashes[1]), line.text[hashes.end() :])
            elif below and is_underlined and starts_block and not _ENTRY.match(line.text):
                style = below.text[:1] * (1 + bool(has_overline))
                yield Heading(first, at + 2, styles.setdefault(style, len(styles) + 1), line.text)
                at += 1
            elif not _UNDERLINE.fullmatch(line.text) or line.text[:1] == b"`":
                at = _fence_end(lines, at) - 1
            at += 1

    def _sections(
        self, lines: Lines, headings: Sequence[Heading], start: int, end: int
    ) -> list[Piece]:
        pieces = self.blocks(lines[start : headings[0].at if headings else end])
        number = 0
        while number < len(headings):
            heading, after = headings[number], number + 1
            while after < len(headings) and headings[after].level > heading.level:
                after += 1
            stop = headings[after].at if after < len(headings) else end
            read = partial(self._section, lines, heading, headings[number + 1 : after], stop)
            piece = self.piece("section", lines[heading.at : stop], Role.MEMBER)
            piece.read, piece.key, piece.rank, piece.gathers = read, heading.title.lower(), 1, True
            pieces.append(piece)
            number = after
        return pieces

    def _section(self, lines: Lines, own: Heading, inner: Sequence[Heading], end: int) -> Listing:
        pieces, body = self._sections(lines, inner, own.body_at, end), lines[own.body_at - 1].end
        spaced(self.source, body, pieces)
        return Listing(self.source[lines[own.at].start : body], pieces, b"")

    def piece(self, kind: str, lines: Lines, role: Role) -> Piece:
        return Piece(kind, self.source[lines[0].start : lines[-1].end], lines[0].start, role)

    def starts_block(self, line: Line) -> bool:
        is_described = line.indent and _DESCRIBED.match(line.text)
        return bool(is_described or any(p.match(line.text) for p in (_ENTRY, _NUMBERED, _FENCE)))

    def blocks(self, lines: Lines) -> list[Piece]:
        """A block is a line, those that carry on its sentence, and all that is indented below."""
        pieces, start = [], 0
        while start < len(lines):
            end, is_fenced = _fence_end(lines, start), _FENCE.match(lines[start].text)
            while end < len(lines) and not is_fenced:
                line = lines[end]
                is_apart = line.follows_blank or self.starts_block(line)
                if is_apart and len(line.indent) <= len(lines[start].indent):
                    break
                end = _fence_end(lines, end)
            pieces.append(self.block(lines[start:end]))
            start = end
        return pieces

    def block(self, lines: Lines) -> Piece:
        first = lines[0]
        if _FENCE.match(first.text):
            piece = self.piece("code", lines, Role.REMARK)
            piece.read = partial(self.by_lines, lines, Role.PART)
            return piece
        entry = _ENTRY.match(first.text) or (_DESCRIBED.match(first.text) if first.indent else None)
        if entry:
            piece = self.piece("entry", lines, Role.MEMBER)
            piece.key = entry[1] and b"".join(entry[1].split())
        else:  # two new entries cannot have one number
            piece = self.piece(
                "paragraph", lines, Role.PART if _NUMBERED.match(first.text) else Role.REMARK
            )
        piece.read = partial(self._head_and_rest, lines, is_entry=bool(entry))
        piece.is_placeholder = len(piece.text) < 40 and bool(_PLACEHOLDER.fullmatch(piece.text))
        return piece

    def _head_and_rest(self, lines: Lines, *, is_entry: bool) -> Listing:
        def is_below(line: Line) -> bool:
            is_deeper = not is_entry and line.indent != lines[0].indent
            return line.follows_blank or self.starts_block(line) or is_deeper

        end = next((at for at in range(1, len(lines)) if is_below(lines[at])), len(lines))
        head = self.piece("sentences", lines[:end], Role.PART)
        is_list = end > 1 and all(len(each.text.split()) == 1 for each in lines[:end])
        head.read = (
            partial(self.by_lines, lines[:end], Role.MEMBER) if is_list else partial(by_words, head)
        )
        pieces = [head, *self.blocks(lines[end:])]
        spaced(self.source, head.start, pieces)
        return Listing(b"", pieces, b"", indent=lines[end].indent if lines[end:] else None)

    def by_lines(self, lines: Lines, role: Role) -> Listing:
        pieces = [self.piece("line", [line], role) for line in lines]
        for piece in pieces:
            piece.read = partial(by_words, piece)
        spaced(self.source, lines[0].start if lines else 0, pieces)
        return Listing(b"", pieces, b"")


def by_words(piece: Piece) -> Listing:
    found = re.finditer(rb"(\s*)(\S+)", piece.text)
    pieces = [Piece("word", m[2], piece.start + m.start(2), space=m[1]) for m in found]
    return Listing(b"", pieces, b"")


def _fence_end(lines: Lines, start: int) -> int:
    """Returns the line after the fenced code that begins here, or else just the next line."""
    if fence := _FENCE.match(lines[start].text):
        for at in range(start + 1, len(lines)):
            if lines[at].text.startswith(fence[0]) and not lines[at].text.strip(fence[0][:1]):
                return at + 1
    return start + 1
