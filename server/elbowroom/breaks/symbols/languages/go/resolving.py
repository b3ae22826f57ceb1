"""What a name means in a Go project."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import tree_sitter_go
from tree_sitter import Language as Grammar
from tree_sitter import Node

from elbowroom.breaks.symbols import syntax
from elbowroom.breaks.symbols.language import Found, Language, Meaning, MissingError, Module, Site
from elbowroom.breaks.symbols.languages.go.definitions import definitions_in, ungrouped
from elbowroom.breaks.symbols.languages.go.nodes import (
    BUILD_TAGS,
    ELEMENT,
    MANY,
    NAMED,
    NAMES,
    PREDECLARED,
    UNNAMED,
    is_built,
    is_ignored,
    is_test,
    joined,
    package_of,
    platform_of,
    qualifies,
)
from elbowroom.breaks.symbols.languages.go.uses import Uses
from elbowroom.breaks.symbols.model import (
    MODULE,
    STAR,
    Arguments,
    Chain,
    Definition,
    Kind,
    Name,
    Outline,
    Project,
    UnsureError,
    Use,
)

_GRAMMAR = Grammar(tree_sitter_go.language())
_FOREIGN = Found("", [Definition(("",), Kind.VALUE, 0, 0)])  # a package outside the project
_MARK = Definition((MANY,), Kind.ALIAS, 0, 0)


class Go(Language):
    files_share_names = True

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._listed: dict[str, list[str]] = {}
        self._holding: dict[tuple[str, str], list[str]] = {}
        self._modules: dict[str, dict[str, str | None]] = {}

    @staticmethod
    def grammar(path: str) -> Grammar:
        return _GRAMMAR

    @staticmethod
    def read_outline(root: Node, path: str) -> Outline:
        text = root.text or b""
        found = (each for node in ungrouped(root) for each in definitions_in(node, text))
        return Outline(found, package=package_of(text))

    @staticmethod
    def read_uses(root: Node, lines: Sequence[int]) -> Iterator[Use]:
        reader = Uses()
        types = (*NAMES, "selector_expression", "qualified_type", "call_expression", "import_spec")
        for node, above in syntax.on_lines(root, lines, types):
            if use := reader.at(node, above):
                yield use

    # Packages.

    def module(self, site: Site, spelling: str) -> Meaning:
        modules = self._modules_seen_from(posixpath.dirname(site.path))
        owners = [name for name in modules if f"{spelling}/".startswith(f"{name}/")]
        if not owners or (root := modules[owner := max(owners, key=len)]) is None:
            return _FOREIGN
        folder = joined(root, spelling.removeprefix(owner).lstrip("/"))
        if not (files := [each for each in self._files_in(folder) if not is_test(each)]):
            raise MissingError(spelling)
        return Module(tuple(files), folder)

    def judge(self, path: str, use: Use) -> None:
        super().judge(path, use)
        # Only the import depends on a package's files. Its names may move between them.
        if use.chain[0].startswith(MODULE):
            package = self.resolve(Site(path), use.chain)
            if isinstance(package, Module):
                self.exists(package.files[0])

    def _modules_seen_from(self, folder: str) -> dict[str, str | None]:
        """The folder of each module path, or None for a module that is downloaded."""
        if folder not in self._modules:
            found: dict[str, str | None] = {}
            if (root := self._nearest(folder, "go.mod")) is not None:
                found = {name: None for name, *_ in self._directives(root, "go.mod", "require")}
                found |= self._replaced(root, "go.mod")
                members = [root]
                if (work := self._nearest(root, "go.work")) is not None:
                    found |= self._replaced(work, "go.work")
                    used = self._directives(work, "go.work", "use")
                    members = [*(joined(work, words[0]) for words in used), root]
                for each in members:
                    found |= {name: each for name, *_ in self._directives(each, "go.mod", "module")}
            self._modules[folder] = found
        return self._modules[folder]

    def _nearest(self, folder: str, file_name: str) -> str | None:
        while self.project.text(posixpath.join(folder, file_name)) is None:
            if not folder:
                return None
            folder = posixpath.dirname(folder)
        return folder

    def _replaced(self, folder: str, file_name: str) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for name, *_, new in self._directives(folder, file_name, "replace", words=3):
            place = joined(folder, new)
            found[name] = place if new.startswith(".") and not place.startswith("..") else None
        return found

    def _directives(
        self, folder: str, file_name: str, verb: str, words: int = 1
    ) -> Iterator[list[str]]:
        """What follows the verb, on its own line or on each line of its block."""
        text = self.project.text(posixpath.join(folder, file_name)) or b""
        block: list[str] = []
        for line in text.decode(errors="replace").splitlines():
            found = re.findall(r'[()]|[^\s()"`]+', line.partition("//")[0])
            if found[-1:] in (["("], [")"]):
                block = found[:1] if found[-1] == "(" else []
            elif (found := block + found)[:1] == [verb] and len(found) > words:
                yield found[1:]

    def _files_in(self, folder: str) -> list[str]:
        if folder not in self._listed:
            paths = (posixpath.join(folder, name) for name in self.project.names_in(folder))
            self._listed[folder] = [path for path in paths if is_built(path)]
        return self._listed[folder]

    def _text(self, path: str) -> bytes:
        return self.project.text(path) or b""

    def _package_name(self, package: Module) -> str:
        """A folder may also hold programs that a build tag keeps out of the package."""
        for path in package.files:
            text = self._text(path)
            if (name := package_of(text)) not in ("", "main") and not is_ignored(text):
                return name
        raise UnsureError

    def _mentioning(self, site: Site, folder: str, package: str, word: str) -> list[str]:
        """The package's files that hold the word, with its tests if the site is one of them."""
        if (folder, word) not in self._holding:
            wanted = word.encode()
            whole = re.compile(re.escape(wanted) + rb"(?!\w)")
            files = self._files_in(folder)
            self._holding[folder, word] = [each for each in files if whole.search(self._text(each))]
        has_tests = is_test(site.path) and posixpath.dirname(site.path) == folder
        return [
            path
            for path in self._holding[folder, word]
            if (has_tests or not is_test(path)) and package_of(self._text(path)) == package
        ]

    # Names.

    def lookup(self, site: Site, name: str) -> Meaning:
        if name in PREDECLARED:
            raise UnsureError
        own = self.definitions(site.path, (name,))
        if imported := self._imported(site, own, name):
            return imported
        folder, outline = posixpath.dirname(site.path), self.outline(site.path)
        if found := self._among(site, [site.path], (name,)) or self._among(
            site, self._mentioning(site, folder, outline.package, name), (name,)
        ):
            return found
        if imported := self._imported(site, outline.definitions, name):
            return imported
        for star in self.definitions(site.path, (STAR,)):
            with suppress(MissingError):
                return self.step(site, self.surely(site, star.target or ()), name)
        raise MissingError(name)

    def _imported(self, site: Site, among: Sequence[Definition], name: str) -> Meaning | None:
        is_sure = True
        for each in among:
            if not each.visibility or not each.target or each.name == (STAR,):
                continue
            if each.visibility == NAMED and each.name != (name,):
                continue
            package, real = self.surely(site, each.target), each.name[0]
            if each.visibility == UNNAMED and isinstance(package, Module):
                real = self._package_name(package)
            elif real != name and "." in each.target[0].partition("/")[0]:
                # Go forbids an unused import, so a guess that is not in the text is wrong.
                is_sure &= qualifies(real, self._text(site.path))
            if real == name:
                return package
        if not is_sure:
            raise UnsureError
        return None

    def step(self, site: Site, meaning: Meaning, step: str) -> Meaning:
        if isinstance(meaning, Found) and step == MANY:
            return meaning._replace(definitions=[_MARK, *meaning.definitions])
        if isinstance(meaning, Found) and step == ELEMENT and meaning.definitions[0] is _MARK:
            return meaning._replace(definitions=meaning.definitions[1:])
        return super().step(site, meaning, step)

    def in_module(self, site: Site, module: Module, name: str) -> Meaning:
        files = self._mentioning(site, module.folder or "", self._package_name(module), name)
        if found := self._among(site, files, (name,)):
            return found
        raise MissingError(name)

    def _among(self, site: Site, files: Sequence[str], name: Name) -> Meaning | None:
        holders, is_sure = [], True
        for path in files:
            try:
                if any(not each.visibility for each in self.outline(path).named(name)):
                    holders.append(path)
            except UnsureError:
                is_sure = False
        if not holders and not is_sure:
            raise UnsureError
        if len(holders) < 2:
            try:
                return self.defined(site, holders, name)
            except MissingError:  # the fault is the alias's own
                raise UnsureError from None
        # With one for each platform, only the parameters can be trusted.
        twins = [each for path in holders for each in self.definitions(path, name)]
        return Found(
            holders[0], [each._replace(target=None, bases=(), is_open=True) for each in twins]
        )

    def member(self, site: Site, owner: Found, name: str) -> Meaning:
        """Of embedded types, the shallowest that has the name gives it."""
        level, is_sure = [owner], True
        while level:
            for each in level:
                if found := self._own_member(site, each, name):
                    return found._replace(is_through_type=not owner.is_instance)
            if not is_sure:
                break
            above, level = level, []
            for each in above:
                is_sure &= not each.definitions[0].is_open
                for base in each.definitions[0].bases:
                    try:
                        level.append(self._type_named(Site(each.path), base))
                    except UnsureError:
                        is_sure = False
        raise MissingError(name) if is_sure else UnsureError

    def _type_named(self, site: Site, chain: Chain) -> Found:
        found = self.surely(site, chain)
        if isinstance(found, Module) or found.definitions[0].kind is not Kind.TYPE:
            raise UnsureError
        return found

    def _own_member(self, site: Site, owner: Found, name: str) -> Found | None:
        wanted = (*owner.definitions[0].name, name)
        self.definitions(owner.path, wanted)  # counts as a step, as types can embed each other
        found = self._among(site, [owner.path], wanted)
        if not found or owner.definitions[0].is_open:
            folder, package = posixpath.dirname(owner.path), self.outline(owner.path).package
            files = self._mentioning(site, folder, package, name)
            found = self._among(site, files, wanted)
            for path in () if found else files:
                # A method's receiver may be written with an alias of the type.
                for each in self.outline(path).definitions:
                    if each.name[1:] == (name,) and each.kind is Kind.FUNCTION:
                        receiver = self._type_named(Site(path), each.name[:1])
                        if receiver.definitions == owner.definitions:
                            return Found(path, self.definitions(path, each.name))
        return found if isinstance(found, Found) else None

    def check_call(self, site: Site, called: Found, arguments: Arguments) -> None:
        if called.definitions[0].kind is not Kind.FUNCTION:  # a call of a type converts a value
            return
        if not arguments.named or self._gives_one(site, arguments.named):
            super().check_call(site, called, Arguments(arguments.positional))

    def _gives_one(self, site: Site, function: Chain) -> bool:
        with suppress(UnsureError):
            found = self.surely(site, function)
            return isinstance(found, Found) and all(
                each.kind is not Kind.VALUE and not each.is_open for each in found.definitions
            )
        return False

    def share_name(self, path: str, other: str, definition: Definition) -> bool:
        texts = self._text(path), self._text(other)
        if definition.visibility or "testdata" in path.split("/") or any(map(is_ignored, texts)):
            return False
        platforms = {platform_of(each) for each in (path, other)} - {""}
        return (
            is_built(path)
            and is_built(other)
            and len(platforms) < 2
            and package_of(texts[0]) == package_of(texts[1])
            and BUILD_TAGS.findall(texts[0]) == BUILD_TAGS.findall(texts[1])
        )
