"""What a name means in a Python project."""

import builtins
import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from importlib import import_module

import tree_sitter_python
from tree_sitter import Language as Grammar
from tree_sitter import Node

from elbowroom.breaks.symbols import syntax
from elbowroom.breaks.symbols.language import Found, Language, Meaning, MissingError, Module, Site
from elbowroom.breaks.symbols.languages.python import shims
from elbowroom.breaks.symbols.languages.python.definitions import (
    definitions_in,
    listed_names,
    signature_of_fields,
)
from elbowroom.breaks.symbols.languages.python.nodes import (
    AWAITED,
    FIELDS,
    IMPORTS,
    NEW,
    OPENING_NAMES,
    PENDING,
    SERVED,
    SUPER,
    bound_to,
    folders_above,
    is_a_class,
    word_set,
)
from elbowroom.breaks.symbols.languages.python.scopes import Scope
from elbowroom.breaks.symbols.languages.python.uses import Uses
from elbowroom.breaks.symbols.model import (
    CALL,
    MODULE,
    Arguments,
    Chain,
    Definition,
    Kind,
    Name,
    Outline,
    Parameter,
    Project,
    UnsureError,
    Use,
)

_GRAMMAR = Grammar(tree_sitter_python.language())
_USES = IMPORTS | word_set("identifier attribute call dotted_name string_content")
_MODULE_MEMBERS = word_set("__file__ __name__ __doc__ __path__ __package__ __spec__ __dict__")
_STANDARD_BASES = word_set("builtins abc enum typing collections collections.abc unittest")
_INSTANCE_MEMBERS = word_set("name value data maps count index _asdict _replace _fields _make")
_PROJECT_FILES = word_set("pyproject.toml setup.py setup.cfg requirements.txt manage.py")
_SOURCE_FOLDERS = ("src", "lib", "python")
_BUILT_FROM = re.compile(r"(?:.*\.)?(?:so|pyd|pyx|c|cc|cpp|rs|in)")
_BUILT_MODULE = re.compile(r"_+version_*|\w+_pb2(?:_grpc)?")
_ADDS_MODULES = re.compile(rb"sys\.modules[\[.]|sys\.meta_path|__path__")
_OPENS_MODULE = re.compile(
    r"globals\(\)|vars\(\)|locals\(\)(?:\[|\.update)|exec\((?!\))|sys\.modules\[|sys\.meta_path"
)


class _ForeignError(MissingError):
    """No file of the project is this top-level module, so it may be an installed one."""


def _is_served(meaning: Meaning) -> bool:
    return isinstance(meaning, Found) and meaning.definitions[0].target == SERVED


class Python(Language):
    constructor = "__init__"
    builtins = _MODULE_MEMBERS.union(
        dir(builtins), word_set("_ __class__ WindowsError reveal_type")
    )
    imports_may_repeat = True

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._listings: dict[str, frozenset[str]] = {}

    @staticmethod
    def grammar(path: str) -> Grammar:
        return _GRAMMAR

    @staticmethod
    def read_outline(root: Node, path: str) -> Outline:
        scope = Scope(root)
        found, is_open = definitions_in(scope, ()), bool(_OPENS_MODULE.search(scope.text))
        taken = {each.name for each in found}
        for each in (each for each in scope.bindings if each.word in OPENING_NAMES):
            names = shims.served_names(scope, each.node) if each.word == "__getattr__" else None
            is_open |= names is None
            line = syntax.line_of(each.node)
            served = (Definition((name,), Kind.VALUE, line, line, SERVED) for name in names or ())
            found += [definition for definition in served if definition.name not in taken]
        return Outline(found, is_open=is_open, listed=listed_names(scope))

    @staticmethod
    def read_uses(root: Node, lines: Sequence[int]) -> Iterator[Use]:
        reader = Uses(root)
        for node, above in syntax.on_lines(root, lines, _USES):
            yield from reader.at(node, above)

    def is_starred(self, outline: Outline, name: str) -> bool:
        return not name.startswith("_") if outline.listed is None else name in outline.listed

    # Modules

    def module(self, site: Site, spelling: str) -> Meaning:
        if spelling.startswith("/"):  # the file of a receiver's class
            return Module((spelling[1:],))
        names = [name.strip() for name in spelling.split(".") if name]
        if dots := len(spelling) - len(spelling.lstrip(".")):
            folders = folders_above(site.path)
            if dots > len(folders):
                raise UnsureError
            module = self._package(folders[dots - 1])
        else:
            module = self._top_level(site.path, names.pop(0))
        for name in names:
            try:
                module = self.inner_module(module, name)
            except MissingError:
                if any(
                    _ADDS_MODULES.search(self.project.text(path) or b"") for path in module.files
                ):
                    raise UnsureError from None
                raise
        return module

    def _top_level(self, path: str, name: str) -> Module:
        """The nearest wins, and a folder without `__init__.py` only if nothing else does."""
        if name in sys.stdlib_module_names:  # whether a file shadows it depends on `sys.path`
            raise UnsureError
        above, namespaces = folders_above(path), []
        roots = [
            posixpath.join(folder, inner).rstrip("/")
            for folder in above
            for inner in ("", *_SOURCE_FOLDERS)
            if not inner or inner in self._names_in(folder)
        ]
        for root in roots:
            if root == "" or not self._is_package(root):
                with suppress(MissingError):
                    module = self.inner_module(Module((), root), name)
                    if not module.files:
                        namespaces.append(module)
                    elif module.folder or module.files != (path,):
                        return module
        homes = self._packages.get(name, [])
        projects = [home for home in homes if self._is_project(home) and self._has(home, name)]
        if len(projects) == 1:
            return self.inner_module(Module((), projects[0]), name)
        if namespaces and not projects:
            return namespaces[0]
        if projects or self._may_be_elsewhere(path, name, roots):
            raise UnsureError
        raise _ForeignError(name)

    def _may_be_elsewhere(self, path: str, name: str, roots: Sequence[str]) -> bool:
        """Whether a module that is not found could be on `sys.path` all the same."""
        if b"sys.path" in (self.project.text(path) or b""):
            return True
        spelled = re.escape(name).replace("_", "[-_]")
        requirement = re.compile(rf"(?im)(?:^[ \t]*|[\"']){spelled}(?:[\"'\[;]| ?[=<>~@]|$)")
        for root in roots:
            if f"{name}.py" in self._names_in(root):
                return True
            for file in _PROJECT_FILES & self._names_in(root):
                text = self.project.text(posixpath.join(root, file)) or b""
                if requirement.search(re.sub(r"(?m)^name\b.*", "", text.decode(errors="replace"))):
                    return True
        homes = self._packages.get(name, [])
        if not homes or any(self._has(home, name) for home in homes):
            return bool(homes)
        ending = f"/{name}/__init__.py"  # it may have moved to a root that is not known here
        moved = [each.removesuffix(ending) for each in self.project.changed() if ending in each]
        return any(self._has(home, name) and not self._is_package(home) for home in moved)

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        """The folders that hold each top-level package of the merge base."""
        folders = {posixpath.dirname(path) for path in self.project.find("__init__.py")} - {""}
        found: dict[str, list[str]] = {}
        for home, name in map(posixpath.split, sorted(folders)):
            if home not in folders:
                found.setdefault(name, []).append(home)
        return found

    def _is_project(self, root: str) -> bool:
        parent, name = posixpath.split(root)
        return bool(_PROJECT_FILES & self._names_in(parent if name in _SOURCE_FOLDERS else root))

    def _has(self, root: str, package: str) -> bool:
        return self._is_package(posixpath.join(root, package))

    def _is_package(self, folder: str) -> bool:
        return "__init__.py" in self._names_in(folder)

    def _names_in(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            self._listings[folder] = frozenset(self.project.names_in(folder))
        return self._listings[folder]

    def inner_module(self, module: Module, name: str) -> Module:
        if module.folder is None:
            raise MissingError(name)
        path, names = posixpath.join(module.folder, name), self._names_in(module.folder)
        if name in names and (package := self._package(path)).files:
            return package
        if f"{name}.py" in names and self.exists(f"{path}.py"):
            return Module((f"{path}.py",))
        if f"{name}.pyi" in names:  # no step, as a compiled module outlives its stub
            return Module((f"{path}.pyi",))
        if name in names and self._holds_source(path, depth=2):
            return Module((), path)
        endings = (each[len(name) + 1 :] for each in names if each.startswith(f"{name}."))
        if _BUILT_MODULE.fullmatch(name) or any(map(_BUILT_FROM.fullmatch, endings)):
            raise UnsureError
        raise MissingError(name)

    def _holds_source(self, folder: str, depth: int) -> bool:
        """A deleted package often leaves its folder and `__pycache__` on disk."""
        names = self._names_in(folder)
        inner = (posixpath.join(folder, each) for each in names if depth and each.isidentifier())
        return any(each.endswith((".py", ".pyi", ".pyx", ".so")) for each in names) or any(
            self._holds_source(each, depth - 1) for each in inner
        )

    def _package(self, folder: str) -> Module:
        for name in ("__init__.py", "__init__.pyi"):
            if name in self._names_in(folder) and self.exists(posixpath.join(folder, name)):
                return Module((posixpath.join(folder, name),), folder)
        return Module((), folder)

    def in_module(self, site: Site, module: Module, name: str) -> Meaning:
        if name in _MODULE_MEMBERS:
            raise UnsureError
        if module.folder is not None and site.path in module.files:
            own = self.outline(site.path).named((name,))
            if any(each.target and each.target[1:] == (name,) for each in own):
                with suppress(MissingError):  # `from . import x`, in the package's own file
                    return self.inner_module(module, name)
                if any(each.target == (f"{MODULE}.", name) for each in own):
                    raise MissingError(name)
        try:
            found = super().in_module(site, module, name)
        except UnsureError:
            with suppress(MissingError):
                return self.inner_module(module, name)
            raise
        if _is_served(found):  # as a package does with a module that it imports lazily
            with suppress(MissingError):
                return self.inner_module(module, name)
        return found

    # Names and members

    def lookup(self, site: Site, name: str) -> Meaning:
        if name.startswith("<"):
            raise UnsureError
        found = super().lookup(site, name)
        if _is_served(found) and any(
            d.target == SERVED for d in self.definitions(site.path, (name,))
        ):
            # Python does not ask `__getattr__` for the module's own code.
            raise UnsureError if name in self.builtins else MissingError(name)
        return found

    def defined(self, site: Site, files: Sequence[str], name: Name) -> Meaning | None:
        """A name that is bound is there, even if what it stands for cannot be seen."""
        try:
            return super().defined(site, files, name)
        except (UnsureError, _ForeignError):
            for path in files:
                for each in self.outline(path).named(name):
                    if each.kind is not Kind.ALIAS or each.target:
                        return Found(path, [each._replace(kind=Kind.VALUE, target=None)])
            raise UnsureError from None

    def step(self, site: Site, meaning: Meaning, step: str) -> Meaning:
        if step == AWAITED and isinstance(meaning, Found):
            done = [
                each._replace(target=each.target[:-1])
                for each in meaning.definitions
                if each.target and each.target[-1] == PENDING
            ]
            if len(done) == len(meaning.definitions):
                return super().step(site, meaning._replace(definitions=done), CALL)
        if step in (AWAITED, PENDING):
            raise UnsureError
        found = super().step(site, meaning, step)
        if isinstance(found, Found) and found.definitions[0].target == NEW:
            raise UnsureError
        return found

    def member(self, site: Site, owner: Found, name: str) -> Meaning:
        is_super, name = name.startswith(SUPER), name.removeprefix(SUPER)
        is_sure = not (name.startswith("__") and name.endswith("__"))  # `object` may have it
        for each in self._lineage(owner):
            if isinstance(each, type):
                is_its = hasattr(each, name) or name in _INSTANCE_MEMBERS or name.endswith("_")
                if is_its and each.__name__ not in ("object", "ABC", "Generic", "Protocol"):
                    raise UnsureError
            elif each is None:
                raise UnsureError
            elif not (is_super and each is owner):
                found = self.defined(site, [each.path], (*each.definitions[0].name, name))
                if found:
                    return bound_to(owner, found) if isinstance(found, Found) else found
                is_sure &= not any(definition.is_open for definition in each.definitions)
        raise MissingError(name) if is_sure else UnsureError

    def _lineage(self, owner: Found) -> Iterator[Found | type | None]:
        """A class and its bases in the order of lookup, with None for one that is not known."""
        yield owner
        if len(owner.definitions) > 1:  # each variant may have other bases
            yield None
        bases = [self._base(owner.path, chain) for chain in owner.definitions[0].bases]
        lines = [self._lineage(base) if isinstance(base, Found) else [base] for base in bases]
        if len(lines) == 1:
            yield from lines[0]
            return
        every = [each for line in lines for each in line]
        # A base that several share comes after all of them.
        yield from (
            each for at, each in enumerate(every) if each is None or each not in every[at + 1 :]
        )

    def _base(self, path: str, chain: Chain) -> Found | type | None:
        with suppress(UnsureError):
            found = self.surely(Site(path), chain)
            if isinstance(found, Found) and is_a_class(found):
                return Found(found.path, found.definitions)
        imports = self.definitions(path, chain[:1])
        start = imports[0].target if imports else (f"{MODULE}builtins", chain[0])
        module, _, name = ".".join((*(start or ()), *chain[1:])).rpartition(".")
        module = module.removesuffix("_extensions")
        if len(imports) < 2 and module[:1] == MODULE and module[1:] in _STANDARD_BASES:
            base = tuple if name == "NamedTuple" else getattr(import_module(module[1:]), name, None)
            return base if isinstance(base, type) else None
        return None

    def check_call(self, site: Site, called: Found, arguments: Arguments) -> None:
        if is_a_class(called):
            try:
                called = self._maker(site, called._replace(is_instance=True))
            except (MissingError, UnsureError):
                return
        super().check_call(site, called, arguments)

    def _maker(self, site: Site, owner: Found) -> Found:
        """Its `__init__`. That of a dataclass also takes the fields of its bases."""
        maker = self.member(site, owner, self.constructor)
        if not isinstance(maker, Found):
            raise UnsureError
        own = maker.definitions[0]
        if own.target != FIELDS or own.signature is None:
            return maker
        fields: dict[str, Parameter] = {}
        for each in reversed(list(self._lineage(owner))):
            if each is None:
                raise UnsureError
            if isinstance(each, Found):
                for made in self.definitions(each.path, (*each.definitions[0].name, "__init__")):
                    if made.target != FIELDS or made.signature is None:
                        raise UnsureError
                    for new in made.signature.parameters:  # a default is inherited
                        is_required = new.is_required and fields.get(new.name, new).is_required
                        fields[new.name] = new._replace(is_required=is_required)
        whole = signature_of_fields(list(fields.values()))
        return maker._replace(definitions=[own._replace(signature=whole)])
