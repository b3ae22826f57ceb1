"""What a language must supply, and the resolving of names that all of them share.

A name resolves, is certainly missing, or is unsure. Whatever cannot be seen makes it unsure.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import ClassVar, NamedTuple, TypeVar

from tree_sitter import Language as Grammar
from tree_sitter import Node

from elbowroom.breaks.symbols import syntax
from elbowroom.breaks.symbols.model import (
    CALL,
    INSTANCE,
    MODULE,
    STAR,
    Arguments,
    Chain,
    Definition,
    Kind,
    Name,
    Outline,
    Project,
    UnreadError,
    UnsureError,
    Use,
)
from elbowroom.limits import MEGABYTE
from elbowroom.store.cache import Cache

_MOST_STEPS = 300  # for one use; imports can run in a circle
_parsed = Cache(12 * MEGABYTE)
_T = TypeVar("_T")


class Module(NamedTuple):
    files: tuple[str, ...]  # that hold its names
    folder: str | None = None  # that holds its inner modules


class Found(NamedTuple):
    path: str
    definitions: Sequence[Definition]  # of one name; overloads are several
    is_instance: bool = False
    is_through_type: bool = False  # a member that was reached without an instance


Meaning = Module | Found


class Site(NamedTuple):
    """Where a name is written."""

    path: str
    scope: Name = ()


class Step(NamedTuple):
    """A place that was looked at. A use can break only if one of its steps changes."""

    path: str
    name: Name  # empty for the file itself


class FaultError(Exception):
    def __init__(self, name: str, found: Found | None = None) -> None:
        super().__init__(name)
        self.name, self.found = name, found


class MissingError(FaultError):
    """With `found`, the name is there but hidden."""


class MisfitError(FaultError):
    """A call does not fit the parameters of `found`."""


class Language(ABC):
    """An instance resolves names in one project. The class alone reads texts."""

    constructor: ClassVar[str] = "<new>"  # the name of the member that a call of a type runs
    builtins: ClassVar[frozenset[str]] = frozenset()  # they need no definition or import
    imports_may_repeat: ClassVar[bool] = False
    files_share_names: ClassVar[bool] = False  # whether two in one folder can; see `share_name`

    def __init__(self, project: Project) -> None:
        self.project = project
        self.trail: list[Step] = []
        self._outlines: dict[str, Outline] = {}
        self._steps_left = _MOST_STEPS

    # Reading: pure functions of a text.

    @staticmethod
    @abstractmethod
    def grammar(path: str) -> Grammar: ...

    @staticmethod
    @abstractmethod
    def read_outline(root: Node, path: str) -> Outline:
        """Of the path, only the ending may matter."""

    @staticmethod
    @abstractmethod
    def read_uses(root: Node, lines: Sequence[int]) -> Iterator[Use]:
        """Those on these lines, and each call whose arguments reach into them."""

    @classmethod
    def outline_of(cls, path: str, text: bytes) -> Outline:
        """Raises UnreadError, as `uses_in` does."""

        def read() -> Outline:
            root, holes = syntax.parse(cls.grammar(path), text)
            outline = cls.read_outline(root, path)
            outline.holes = holes
            return outline

        return _remembered(_key(path, text), read, lambda found: 600 * len(found.definitions))

    @classmethod
    def uses_in(cls, path: str, text: bytes, lines: Sequence[int]) -> list[Use]:
        def read() -> list[Use]:
            return list(cls.read_uses(syntax.parse(cls.grammar(path), text).root, lines))

        key = (_key(path, text), hash(tuple(lines)))
        return _remembered(key, read, lambda uses: 300 * len(uses)) if lines else []

    # Resolving. A language overrides what differs.

    @abstractmethod
    def module(self, site: Site, spelling: str) -> Meaning:
        """What an import names. Raises MissingError if no file of the project is it."""

    def inner_module(self, module: Module, name: str) -> Meaning:
        """Tried when a module does not define a name."""
        raise MissingError(name)

    def can_see(self, site: Site, path: str, definition: Definition) -> bool:
        return not definition.visibility or site.path == path

    def is_starred(self, outline: Outline, name: str) -> bool:
        """Whether a star import of this file brings the name."""
        return outline.listed is None or name in outline.listed

    def files_with_members(self, owner: Found, name: str) -> Sequence[str]:
        """Where this member of a type could be defined."""
        return [owner.path]

    def share_name(self, path: str, other: str, definition: Definition) -> bool:
        """Whether two files of one folder clash if both have this definition."""
        return False

    def is_certain(self, fault: FaultError) -> bool:
        """A last look at a fault of the merge, for what no name leads to. It may be slow."""
        return True

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            if (text := self.project.text(path)) is None:
                raise UnsureError
            try:
                self._outlines[path] = self.outline_of(path, text)
            except UnreadError as error:
                self.project.note_unread(path, error.why)
                raise
        return self._outlines[path]

    def exists(self, path: str) -> bool:
        """For finding modules: a file that is there becomes a step."""
        if is_there := self.project.text(path) is not None:
            self.trail.append(Step(path, ()))
        return is_there

    def judge(self, path: str, use: Use) -> None:
        """Raises a FaultError or UnsureError unless the use is sound. It leaves its `trail`."""
        self.trail, self._steps_left = [], _MOST_STEPS
        site, (*before, last) = Site(path, use.scope), use.chain
        try:
            if before:
                meaning = self.step(site, self.surely(site, tuple(before)), last)
            else:
                meaning = self.resolve(site, use.chain)
            if use.arguments is not None and isinstance(meaning, Found):
                self.check_call(site, meaning, use.arguments)
        except RecursionError:
            raise UnsureError from None

    def resolve(self, site: Site, chain: Chain) -> Meaning:
        first, *steps = chain
        if first.startswith(MODULE):
            meaning = self.module(site, first.removeprefix(MODULE))
        else:
            meaning = self.lookup(site, first)
        for step in steps:
            meaning = self.step(site, meaning, step)
        return meaning

    def surely(self, site: Site, chain: Chain) -> Meaning:
        """For what a use only leans on. A fault in that belongs to another use."""
        try:
            return self.resolve(site, chain)
        except FaultError:
            raise UnsureError from None

    def lookup(self, site: Site, name: str) -> Meaning:
        """A name that is written alone."""
        try:
            return self.in_files(site, [site.path], (name,))
        except MissingError as error:
            if error.name == name and name in self.builtins:
                raise UnsureError from None
            raise

    def step(self, site: Site, meaning: Meaning, step: str) -> Meaning:
        if isinstance(meaning, Module):
            if step in (CALL, INSTANCE):
                raise UnsureError
            return self.in_module(site, meaning, step)
        kinds = {definition.kind for definition in meaning.definitions}
        if kinds == {Kind.VALUE} or (kinds == {Kind.FUNCTION} and step == CALL):
            given = self._target_of(meaning)
            return given if kinds == {Kind.FUNCTION} else self.step(site, given, step)
        if kinds != {Kind.TYPE} or (meaning.is_instance and step in (CALL, INSTANCE)):
            raise UnsureError
        if step in (CALL, INSTANCE):
            return meaning._replace(is_instance=True)
        return self.member(site, meaning, step)

    def _target_of(self, found: Found) -> Meaning:
        targets = {definition.target for definition in found.definitions}
        if len(targets) > 1 or (target := targets.pop()) is None:
            raise UnsureError
        return self.surely(Site(found.path, found.definitions[0].name[:-1]), target)

    def in_module(self, site: Site, module: Module, name: str) -> Meaning:
        try:
            return self.in_files(site, module.files, (name,))
        except MissingError as error:
            if error.name != name or error.found:
                raise
            return self.inner_module(module, name)

    def in_files(self, site: Site, files: Sequence[str], name: Name) -> Meaning:
        """What these files define under the name, or else what their stars bring."""
        if found := self.defined(site, files, name):
            return found
        is_sure = not any(self.outline(path).is_open for path in files)
        for path in files:
            for star in reversed(self.definitions(path, (*name[:-1], STAR))):
                try:
                    return self._through_star(Site(path, name[:-1]), star, name[-1])
                except MissingError:
                    continue
                except UnsureError:
                    is_sure = False
        raise MissingError(name[-1]) if is_sure else UnsureError

    def _through_star(self, site: Site, star: Definition, name: str) -> Meaning:
        if star.target is None:
            raise UnsureError
        source = self.surely(site, star.target)
        if not isinstance(source, Module):
            return self.step(site, source, name)
        self.trail += [Step(path, (name,)) for path in source.files]
        files = [path for path in source.files if self.is_starred(self.outline(path), name)]
        return self.in_files(site, files, (name,))

    def definitions(self, path: str, name: Name) -> Sequence[Definition]:
        """Every look into a file goes through here, so that it is on the trail."""
        self._steps_left -= 1
        if self._steps_left < 0:
            raise UnsureError
        self.trail.append(Step(path, name))
        return self.outline(path).named(name)

    def defined(self, site: Site, files: Sequence[str], name: Name) -> Meaning | None:
        """With aliases followed. None if no file has the name."""
        places = [Found(path, found) for path in files if (found := self.definitions(path, name))]
        if not places:
            return None
        if len(places) > 1:  # as with one file for each operating system
            raise UnsureError
        path, definitions, *_ = found_here = places[0]
        if not (visible := [each for each in definitions if self.can_see(site, path, each)]):
            raise MissingError(name[-1], found_here)
        if all(each.kind is not Kind.ALIAS for each in visible):
            return Found(path, visible)
        target = visible[0].target
        if target is None or any((e.kind, e.target) != (Kind.ALIAS, target) for e in visible):
            raise UnsureError
        return self.resolve(Site(path, name[:-1]), target)

    def member(self, site: Site, owner: Found, name: str) -> Meaning:
        """Of a type or its instance, or else of its bases in their order."""
        own_name = owner.definitions[0].name
        if found := self.defined(site, self.files_with_members(owner, name), (*own_name, name)):
            if isinstance(found, Found):
                return found._replace(is_through_type=not owner.is_instance)
            return found
        for base in (base for definition in owner.definitions for base in definition.bases):
            parent = self.surely(Site(owner.path, own_name[:-1]), base)
            if isinstance(parent, Module):
                raise UnsureError
            with suppress(MissingError):
                return self.step(site, parent._replace(is_instance=owner.is_instance), name)
        if any(definition.is_open for definition in owner.definitions):
            raise UnsureError
        raise MissingError(name)

    def check_call(self, site: Site, called: Found, arguments: Arguments) -> None:
        """One overload that fits, or whose parameters are not known, is enough."""
        name = called.definitions[0].name[-1]
        if not called.is_instance and all(each.kind is Kind.TYPE for each in called.definitions):
            try:
                maker = self.member(site, called._replace(is_instance=True), self.constructor)
            except (MissingError, UnsureError):
                return
            if not isinstance(maker, Found):
                return
            called = maker
        for definition in called.definitions:
            if definition.kind is not Kind.FUNCTION or (signature := definition.signature) is None:
                return
            receivers = int(signature.has_receiver and called.is_through_type)
            given = arguments._replace(positional=arguments.positional - receivers)
            if given.positional < 0 or signature.accepts(given):
                return
        raise MisfitError(name, called)


def _key(path: str, text: bytes) -> object:
    return path.rpartition(".")[2], len(text), hash(text)


def _remembered(key: object, read: Callable[[], _T], size: Callable[[_T], int]) -> _T:
    """A failure is remembered too, as its reason."""

    def attempt() -> _T | str:
        try:
            return read()
        except UnreadError as error:
            return error.why
        except (UnsureError, RecursionError):
            return syntax.TOO_DEEP

    found = _parsed.one(key, attempt, lambda each: 0 if isinstance(each, str) else size(each))
    if isinstance(found, str):
        raise UnreadError(found)
    return found
