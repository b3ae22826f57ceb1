"""A file as nested lists of pieces. Every format is read into these, and only these are merged."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

_WORD = re.compile(rb"[\w\x80-\xff]+")


class Role(Enum):
    MEMBER = auto()  # its place does not matter, and it occurs once: an import, a key, an entry
    REMARK = auto()  # its place does not matter, and it may repeat: a comment, a paragraph
    PLACED = auto()  # its place may matter: a parameter, an argument, an element
    STEP = auto()  # a statement
    PART = auto()  # of a fixed construct or a sentence, where two insertions have no right order

    @property
    def is_free(self) -> bool:
        return self in (Role.MEMBER, Role.REMARK)


def _whole() -> None:
    return None


@dataclass(slots=True, eq=False)
class Piece:
    kind: str
    text: bytes
    start: int  # in its version of the file
    role: Role = Role.PART
    read: Callable[[], "Listing | None"] = _whole  # its own pieces, which few are asked for
    key: bytes | None = None  # what it is known by while its text changes
    names: tuple[bytes, ...] = ()  # that it defines
    rank: int = 0  # among pieces that are added at one place, a lower one goes first
    exits: bool = False  # nothing after it runs
    gathers: bool = False  # two that were added apart make one, as with a changelog's section
    is_placeholder: bool = False  # such as `pass`, which both sides may replace
    is_separated: bool = False  # from the next by its list's separator
    space: bytes = b""  # before it
    note: bytes = b""  # a comment after it on its line, with the space before that


class Listing(NamedTuple):
    """The text of a piece is: opening, then each piece's space, text, separator, note; closing."""

    opening: bytes
    pieces: Sequence[Piece]
    closing: bytes
    separator: bytes = b""
    ends_with_separator: bool = False
    indent: bytes | None = None  # of its pieces, where that says what they belong to
    is_tuple: bool = False  # a lone piece needs its separator

    @property
    def is_spread(self) -> bool:
        return any(b"\n" in each.space for each in self.pieces)


class ClashError(Exception):
    """The sides cannot be merged. The message says why, for the user."""

    names_a_part = False  # such as a number, which says less than the statement around it
    is_after_move = False  # in a list that a side has reordered, which git does not see


def spaced(source: bytes, start: int, pieces: Sequence[Piece]) -> int:
    """Gives each piece the space before it, where there is no separator. Returns their end."""
    for piece in pieces:
        piece.space, start = source[start : piece.start], piece.start + len(piece.text)
    return start


def indent_at(source: bytes, at: int) -> bytes:
    """Returns the start of that line, with a space for each character that is not blank."""
    return re.sub(rb"\S", b" ", source[source.rfind(b"\n", 0, at) + 1 : at])


def words(text: bytes) -> Counter[bytes]:
    return Counter(_WORD.findall(text))


def shown(text: bytes) -> str:
    """Returns a piece's first words, for a reason."""
    line = text.strip().partition(b"\n")[0].decode(errors="replace").replace("`", "")
    return f"`{line[:40]}{'…' * (len(line) > 40)}`"
