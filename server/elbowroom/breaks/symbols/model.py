"""The form that every language gives to its definitions and uses."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

Chain = tuple[str, ...]
"""An expression as steps: a name of the file or a module, then members, calls and instances.

With `x: shop.Cart`, the expression `x.total()` is ("shop", "Cart", INSTANCE, "total", CALL).
A local variable never appears: it is replaced by what it is known to hold, or the use is dropped.
"""

Name = tuple[str, ...]
"""A name with those of the classes or inner modules around it, such as ("Cart", "total")."""

MODULE = "@"  # starts a first step that names a module as an import spells it, such as "@./cart"
INSTANCE, CALL = "<instance>", "<call>"
STAR = "*"  # the name of an import that brings in all of its target's names


class Kind(Enum):
    FUNCTION = auto()
    TYPE = auto()  # or anything else with members of its own, such as an inner module
    VALUE = auto()
    ALIAS = auto()  # an import, a re-export, or a second name


class Parameter(NamedTuple):
    name: str = ""  # only where a call can give it by name
    is_required: bool = True
    is_positional: bool = True


class Arguments(NamedTuple):
    positional: int
    named: tuple[str, ...] = ()


class Signature(NamedTuple):
    text: str  # as it is shown, such as "(amount, currency)"
    parameters: tuple[Parameter, ...]  # without the receiver
    takes_more: bool = False
    takes_other_names: bool = False
    has_receiver: bool = False  # which a call through the type gives as its first argument

    def accepts(self, arguments: Arguments) -> bool:
        positional = [each for each in self.parameters if each.is_positional]
        if arguments.positional > len(positional) and not self.takes_more:
            return False
        given = {each.name for each in positional[: arguments.positional]}
        rest = positional[arguments.positional :]
        rest += [each for each in self.parameters if not each.is_positional]
        open_names = {each.name for each in rest}
        return all(
            name in open_names or (self.takes_other_names and name not in given)
            for name in arguments.named
        ) and all(each.name in arguments.named for each in rest if each.is_required)

    def extends(self, older: "Signature") -> bool:
        """Whether it only has optional parameters more, so that every call still fits."""
        kept, added = (
            self.parameters[: len(older.parameters)],
            self.parameters[len(older.parameters) :],
        )
        is_same = self._replace(text="", parameters=kept) == older._replace(text="")
        is_closed = not (older.takes_more or older.takes_other_names)
        return is_same and (not added or is_closed) and not any(each.is_required for each in added)


class Definition(NamedTuple):
    name: Name
    kind: Kind
    line: int  # of its name, from 1
    last_line: int
    # What an alias stands for, what a value holds, or what a call of a function gives.
    target: Chain | None = None
    signature: Signature | None = None  # None if any call may fit
    bases: tuple[Chain, ...] = ()
    is_open: bool = False  # it may have members that no file shows
    visibility: str = ""  # empty if anybody may use it, or else the language's own word
    # Two definitions of one name and slot cannot stand together. None if it may be repeated.
    slot: str | None = None

    @property
    def interface(self) -> object:
        """All that its users depend on."""
        call = self.signature and self.signature._replace(text="")
        return self.kind, self.target, call, self.bases, self.is_open, self.visibility


class Hole(NamedTuple):
    """Lines that do not parse, and were left out."""

    line: int  # from 1
    last_line: int
    words: frozenset[str]
    header: frozenset[str]  # the words that open the block around it, such as a function's name


def words_in(text: bytes) -> frozenset[str]:
    return frozenset(re.findall(r"[\w$]+", text.decode(errors="replace")))


class Outline:
    """A file's definitions."""

    def __init__(
        self,
        definitions: Iterable[Definition],
        *,
        is_open: bool = False,
        package: str = "",
        listed: Sequence[str] | None = None,
    ) -> None:
        self.definitions = list(definitions)
        self.is_open = is_open  # it may have names that its text does not show
        self.package = package  # where the language has the file declare one
        self.listed = listed  # the names that a star imports, where the file lists them
        self.holes: Sequence[Hole] = ()
        self._named: dict[Name, list[Definition]] = {}
        for definition in self.definitions:
            self._named.setdefault(definition.name, []).append(definition)

    def named(self, name: Name) -> Sequence[Definition]:
        return self._named.get(name, ())

    def may_hide(self, name: Name) -> bool:
        """Whether lines that do not parse could define it."""
        return any(word in hole.words for hole in self.holes for word in name[-1:])

    def interface_of(self, name: Name) -> object:
        found = {definition.interface for definition in self.named(name)}
        return found, self.listed is None or name[-1] in self.listed

    def still_serves(self, older: "Outline", name: Name) -> bool:
        """Whether every use of a name that was sound in the older outline is so here."""
        if self.interface_of(name) == older.interface_of(name):
            return True
        match older.named(name), self.named(name):
            case [old], [new] if old.signature and new.signature and self.listed == older.listed:
                is_alike = new._replace(signature=old.signature).interface == old.interface
                return is_alike and new.signature.extends(old.signature)
        return False

    def around(self, line: int) -> Definition | None:
        """The innermost function or type that holds a line."""
        holders = [
            each
            for each in self.definitions
            if each.kind in (Kind.FUNCTION, Kind.TYPE) and each.line <= line <= each.last_line
        ]
        return max(holders, key=lambda each: (each.line, len(each.name)), default=None)


class Use(NamedTuple):
    """One name in the text. It is the chain's last step, and the only one that is judged."""

    chain: Chain
    line: int
    column: int
    arguments: Arguments | None = None  # None if it is not called, or with unknown arguments
    scope: Name = ()  # the types and inner modules around it


class UnsureError(Exception):
    """What a name means cannot be told, so it raises no warning."""


class UnreadError(UnsureError):
    """A file was not read. `why` follows its name, as in "is minified"."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why


DOES_NOT_PARSE = "does not parse"


class Project(Protocol):
    """The files of one side, or of a merge. Paths are git's, and "" is the root folder."""

    def text(self, path: str) -> bytes | None:
        """None if there is no such file. Raises UnsureError if it cannot be read or merged."""

    def note_unread(self, path: str, why: str) -> None:
        """Something in this file was needed, and could not be read."""

    def names_in(self, folder: str) -> Sequence[str]:
        """Of its files and folders."""

    def find(self, file_name: str) -> Sequence[str]:
        """The committed files of this name in any folder, such as each `package.json`."""

    def changed(self) -> Sequence[str]:
        """The files that differ from the merge base. It may be slow, so ask last."""
