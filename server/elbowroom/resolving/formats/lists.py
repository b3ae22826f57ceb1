"""Files with an entry on each line: requirements, ignore files, names, and INI settings."""

import re
from collections.abc import Iterator
from functools import partial

from elbowroom.resolving.formats import prose
from elbowroom.resolving.formats.prose import Heading, Line, Lines, Prose
from elbowroom.resolving.pieces import Listing, Piece, Role, spaced

UNORDERED = re.compile(
    rb"(?i)depend|deps|require|extras|classifiers|keywords|features|members|workspaces|packages"
)
"""The names of settings whose values are a set."""

_SECTION = re.compile(rb"\[[^\]]+\]+")
_KEY = re.compile(rb"[\w.@/-]+(?=\[[\w, -]*\]|\s*[=<>~!:]|\s+v\d|$)")


def package_key(requirement: bytes) -> bytes | None:
    """Returns what it is about. With a marker, a package may be listed several times."""
    name, _, marker = requirement.strip(b"\"'").partition(b";")
    found = _KEY.match(name)
    return found[0].lower().replace(b"_", b"-") + marker if found else None


class Entries(Prose):
    def __init__(self, source: bytes, role: Role, *, has_keys: bool = True) -> None:
        super().__init__(source)
        self._role, self._has_keys = role, has_keys

    def headings(self, lines: Lines) -> Iterator[Heading]:
        for at, line in enumerate(lines if self._has_keys else ()):
            if not line.indent and _SECTION.fullmatch(line.text):
                yield Heading(at, at + 1, 1, line.text)

    def starts_block(self, line: Line) -> bool:
        return True

    def block(self, lines: Lines) -> Piece:
        if lines[0].text.startswith((b"#", b";", b"//")):
            piece = self.piece("comment", lines, Role.REMARK)
            piece.read = partial(prose.by_words, piece)
            return piece
        piece = self.piece("line", lines, self._role)
        name, is_setting, _ = lines[0].text.partition(b"=")
        key = package_key(lines[0].text) or (name.strip() if is_setting else None)
        piece.key = key if self._has_keys else None
        piece.read = partial(self._with_values, lines)
        return piece

    def _with_values(self, lines: Lines) -> Listing:
        role = Role.MEMBER if UNORDERED.search(lines[0].text) else Role.PLACED
        pieces = Entries(self.source, role).blocks(lines[1:])
        spaced(self.source, lines[0].end, pieces)
        return Listing(lines[0].text, pieces, b"", indent=lines[1].indent if pieces else None)
