"""The ways in which a clean merge is broken, and what a search for them could not see."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple


class Change(Enum):
    REMOVED = auto()
    RENAMED = auto()  # instead: the new name, with its parameters
    MOVED = auto()  # instead: the path of the file that has it now
    HIDDEN = auto()
    PARAMETERS = auto()  # instead: the name with its new parameters
    IMPORT_DROPPED = auto()
    MODULE_REMOVED = auto()
    MODULE_MOVED = auto()  # instead: its new path
    # Both sides are to blame for these.
    DEFINED_TWICE = auto()
    SAME_NUMBER = auto()  # name: the number; instead: the next free one
    SAME_PARENT = auto()  # name: the parent; instead: the parent to name
    PARENT_GONE = auto()  # name: the parent that was renamed or removed; instead: its new name


class Place(NamedTuple):
    path: str
    line: int  # from 1, in its own side's text


class Break(NamedTuple):
    change: Change
    name: str  # such as "Cart.total", or a module's path
    mine: Place
    theirs: Place
    instead: str = ""
    is_my_change: bool = False  # and the use is theirs
    is_call: bool = False  # whether the use is one
    in_one_checkout: bool = False  # so that the use fails now, and not only after a merge
    removed: bytes = b""  # the first line of what is gone, by which its remover is known

    def mirrored(self) -> "Break":
        """As the other side sees it."""
        return self._replace(mine=self.theirs, theirs=self.mine, is_my_change=not self.is_my_change)


class Blind(Enum):
    SKIPPED = auto()  # a file was not read
    SYNTAX = auto()  # some of its lines do not parse
    UNCERTAIN = auto()  # a name in it could not be followed after the merge


class Gap(NamedTuple):
    """A place where a break could have been missed."""

    cause: Blind
    path: str | None  # None if it is about a side's files as a whole
    why: str  # follows the file's name, as in "is minified"
    is_mine: bool = True  # whose file it is

    def mirrored(self) -> "Gap":
        return self._replace(is_mine=not self.is_mine)


class Dependencies(NamedTuple):
    """Where a change by somebody else could make or mend a break in one file of mine."""

    files: frozenset[str] = frozenset()  # that its new lines lead to
    adds: bool = False  # a definition or a migration, which any other file could repeat
    alters: bool = False  # a definition, which any other file could begin to use
    is_half_typed: bool = False  # some of its new lines do not parse


class Sought(NamedTuple):
    """What a search found. With gaps, there may be breaks that it did not find."""

    breaks: Sequence[Break]
    gaps: Sequence[Gap]
