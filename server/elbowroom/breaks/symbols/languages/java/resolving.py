"""What a name means in a Java project."""

import posixpath
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import tree_sitter_java
from tree_sitter import Language as Grammar
from tree_sitter import Node

from elbowroom.breaks.symbols import syntax
from elbowroom.breaks.symbols.language import (
    FaultError,
    Found,
    Language,
    Meaning,
    MisfitError,
    MissingError,
    Module,
    Site,
    Step,
)
from elbowroom.breaks.symbols.languages.java import jdk
from elbowroom.breaks.symbols.languages.java.definitions import (
    class_definitions,
    import_of,
    words_of,
)
from elbowroom.breaks.symbols.languages.java.nodes import (
    CLASS_NODES,
    IMPORT,
    MAKERS,
    NAMES,
    NEW,
    PACKAGE,
    STATIC_IMPORT,
    SUPER,
    THIS,
    TYPE_MARK,
    UNNAMED,
    is_of_nested,
    looks_like_type,
    may_give,
    parts_of_step,
)
from elbowroom.breaks.symbols.languages.java.uses import Uses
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
from elbowroom.breaks.symbols.syntax import parts_of

_GRAMMAR = Grammar(tree_sitter_java.language())
_FOREIGN = Found("", [Definition(("",), Kind.VALUE, 0, 0)])  # anything outside the project
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")
_OTHER_SOURCES = (".kt", ".groovy", ".scala", ".proto", ".avsc", ".thrift")
_ADDS_MEMBERS = re.compile(
    rb"\blombok\.|\bmanifold\.|@(?:Data|Getter|Setter|(?:Super)?Builder|Slf4j|\w+ArgsConstructor)\b"
)
_USES = (
    *NAMES,
    *MAKERS,
    *("scoped_type_identifier", "field_access", "method_invocation", "method_reference"),
    *("import_declaration", "method_declaration"),
)


class Java(Language):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._bases: dict[tuple[str, Name, Chain], tuple[Found | None, list[Step]]] = {}

    @staticmethod
    def grammar(path: str) -> Grammar:
        return _GRAMMAR

    @staticmethod
    def read_outline(root: Node, path: str) -> Outline:
        is_open = bool(_ADDS_MEMBERS.search(root.text or b""))
        found: list[Definition] = []
        package = ""
        for node in parts_of(root):
            if node.type == "package_declaration":
                package = ".".join(words_of(parts_of(node)[-1]))
            elif node.type == "import_declaration":
                found.append(import_of(node))
            elif node.type in CLASS_NODES:
                found += class_definitions(node, (), set(), PACKAGE, is_open)
        return Outline(found, package=package)

    @staticmethod
    def read_uses(root: Node, lines: Sequence[int]) -> Iterator[Use]:
        if b"@ExtensionMethod" not in (root.text or b""):  # which gives any type new methods
            reader = Uses()
            for node, above in syntax.on_lines(root, lines, _USES):
                yield from reader.at(node, above)

    # Classes and their files.

    def module(self, site: Site, spelling: str) -> Meaning:
        return Module((), spelling)  # a package has no file, so only its classes are judged

    def in_module(self, site: Site, module: Module, name: str) -> Meaning:
        package = module.folder or ""
        if name in jdk.CLASSES.get(package, ()):
            return _FOREIGN
        if package not in jdk.CLASSES:
            if found := self._in_own_file(site, package, name):
                return found
            if not self._is_akin(site, package) and not self._is_known(site, package):
                return _FOREIGN
            if found := self._strayed(site, package, name):
                return found
        raise MissingError(name)

    def _is_akin(self, site: Site, package: str) -> bool:
        """Whether it starts like the site's package, which spares a search for a library's."""
        own = self.outline(site.path).package.split(".")
        length = 2 if own[0] in jdk.PACKAGE_STARTS else 1
        return package.split(".")[:length] == own[:length]

    def _in_own_file(self, site: Site, package: str, name: str) -> Found | None:
        for root in self._roots(site, package):
            path = posixpath.join(root, package.replace(".", "/"), f"{name}.java")
            if self.exists(path) and (found := self._top_level(site, path, package, name)):
                return found
        return None

    def _top_level(self, site: Site, path: str, package: str, name: str) -> Found | None:
        found = Found(path, self._of_kinds(path, (name,), [Kind.TYPE]))
        if not found.definitions or self.outline(path).package != package:
            return None
        return self._choose(site, name + TYPE_MARK, [found], is_sure=True)

    def _roots(self, site: Site, package: str) -> Iterator[str]:
        """The site's own source root, those beside it, and those of the other modules."""
        own = self.outline(site.path).package
        root = f"/{posixpath.dirname(site.path)}".removesuffix(f"/{own.replace('.', '/')}")[1:]
        yield root
        if layout := re.fullmatch(r"((?:.*/)?src)/[^/]+/java", root):
            beside = (f"{layout[1]}/{each}/java" for each in self.project.names_in(layout[1]))
            yield from (each for each in beside if each != root)
            if self._is_akin(site, package):
                yield from self._module_roots
        elif posixpath.basename(root) in ("test", "tests"):
            yield posixpath.join(posixpath.dirname(root), "src")

    @cached_property
    def _module_roots(self) -> list[str]:
        files = (path for name in _BUILD_FILES for path in self.project.find(name))
        return [posixpath.join(posixpath.dirname(path), "src/main/java") for path in files]

    def _strayed(self, site: Site, package: str, name: str) -> Found | None:
        """A class in another's file or in a new root. It may also have left Java's sources."""
        word, is_sure = name.encode(), True
        paths = []
        if package == self.outline(site.path).package:
            folder = posixpath.dirname(site.path)
            paths = [posixpath.join(folder, each) for each in self.project.names_in(folder)]
        changed = self.project.changed()
        declares = re.compile(rb"(?:class|interface|enum|record)\s+%b\b" % re.escape(word))
        for path in (*paths, *changed):
            if path.endswith(_OTHER_SOURCES):
                text = self.project.text(path) or b""
                is_sure &= word not in text and name not in path
            elif (
                path.endswith(".java")
                and (posixpath.dirname(path).endswith(package.replace(".", "/")) or name in path)
                and declares.search(self.project.text(path) or b"")
                and (found := self._top_level(site, path, package, name))
            ):
                return found
        # A new dependency may supply a class that is gone.
        if any(posixpath.basename(path) in _BUILD_FILES for path in changed):
            namesakes = [path for path in changed if posixpath.basename(path) == f"{name}.java"]
            is_sure &= not namesakes or any(map(self.project.text, namesakes))
        if not is_sure:
            raise UnsureError
        return None

    def can_see(self, site: Site, path: str, definition: Definition) -> bool:
        if definition.visibility == PACKAGE:
            return self.outline(path).package == self.outline(site.path).package
        return super().can_see(site, path, definition)

    # Names.

    def resolve(self, site: Site, chain: Chain) -> Meaning:
        if chain[0] == THIS:
            owner = tuple(each for each in site.scope if not each.startswith(UNNAMED))
            meaning: Meaning = Found(site.path, self._of_kinds(site.path, owner, [Kind.TYPE]))
        elif chain[0].startswith(MODULE):
            meaning = self.module(site, chain[0].removeprefix(MODULE))
        else:
            try:
                meaning = self.lookup(site, chain[0])
            except MissingError:
                if len(chain) == 1 or not chain[0].rstrip(TYPE_MARK).islower():
                    raise
                meaning = self.module(site, chain[0].rstrip(TYPE_MARK))
        for step in chain[1:]:
            meaning = self.step(site, meaning, step)
        return meaning

    def surely(self, site: Site, chain: Chain) -> Meaning:
        if len(chain) == 1 and chain[0].rstrip(TYPE_MARK) in jdk.PACKAGE_STARTS:
            with suppress(MissingError):
                return self.lookup(site, chain[0])
            return self.module(site, chain[0].rstrip(TYPE_MARK))
        return super().surely(site, chain)

    def step(self, site: Site, meaning: Meaning, step: str) -> Meaning:
        name, kinds, _ = parts_of_step(step)
        if isinstance(meaning, Module):
            if Kind.TYPE not in kinds:
                raise UnsureError
            if name.islower():
                return self.module(site, f"{meaning.folder}.{name}")
            return self.in_module(site, meaning, name)
        if meaning.definitions[0].kind is not Kind.TYPE:
            return self.step(site, self._target_of(meaning), step)
        if step == SUPER:
            return meaning._replace(is_through_type=True)
        return self._choose(site, step, *self._inherited(meaning, name, kinds))

    def check_call(self, site: Site, called: Found, arguments: Arguments) -> None:
        """The step has checked them already, as it chose among the overloads."""

    def lookup(self, site: Site, step: str) -> Meaning:
        name, kinds, _ = parts_of_step(step)
        # A class from outside could give any member, but all too seldom one named like a type.
        is_type = kinds == (Kind.TYPE,) or (Kind.TYPE in kinds and looks_like_type(name))
        for owner in self._around(site, name):
            places, is_sure = self._inherited(owner, name, kinds) if owner else ([], False)
            is_outer = any(place.path == site.path for place in places)
            if is_outer or any(
                self.can_see(site, p.path, e) for p in places for e in p.definitions
            ):
                return self._choose(site, step, places, is_sure)
            if not is_sure and (not is_type or (owner and owner.definitions[0].is_open)):
                raise UnsureError
            if not is_sure and any(map(is_of_nested, self.outline(site.path).named((name,)))):
                raise UnsureError  # a `Map` needs no import of `Map.Entry`
            if owner and places:  # a hidden member is not inherited, so an outer name would do
                with suppress(MissingError):
                    return self.lookup(Site(site.path, owner.definitions[0].name[:-1]), step)
                return self._choose(site, step, places, is_sure)
        return self._in_file(site, step)

    def _around(self, site: Site, name: str) -> Iterator[Found | None]:
        """The classes whose members need no qualifier, the innermost first. None if unknown."""
        for depth in range(len(site.scope), 0, -1):
            *outer, last = site.scope[:depth]
            if last.startswith(UNNAMED):
                base = tuple(last.removeprefix(UNNAMED).split("."))
                found = self._base(Site(site.path, tuple(outer)), base)
                if found or may_give(base, name):
                    yield found
            else:
                yield Found(site.path, self._of_kinds(site.path, (*outer, last), [Kind.TYPE]))

    def _in_file(self, site: Site, step: str) -> Meaning:
        name, kinds, _ = parts_of_step(step)
        package, is_type = self.outline(site.path).package, Kind.TYPE in kinds
        if is_type and (own := self._of_kinds(site.path, (name,), [Kind.TYPE])):
            return Found(site.path, own)
        singles = self._of_kinds(site.path, (name,), [Kind.ALIAS])
        for each in singles:
            if is_type and each.visibility == IMPORT and each.target:
                with suppress(FaultError, UnsureError):  # the import's own line is told of those
                    return self.resolve(Site(site.path), each.target)
                return _FOREIGN
        if found := self._through(site, [e for e in singles if e.visibility != IMPORT], step):
            return found
        is_class = is_type and not name.islower()
        if is_class and (found := self._in_own_file(site, package, name)):
            return found
        if is_type and name in jdk.CLASSES["java.lang"]:
            raise UnsureError
        stars = self.definitions(site.path, (STAR,))
        stars = [each for each in stars if is_class or each.visibility == STATIC_IMPORT]
        if found := self._through(site, stars, step):
            return found
        if is_class and (found := self._strayed(site, package, name)):
            return found
        raise MissingError(name)

    def _through(self, site: Site, imports: Sequence[Definition], step: str) -> Meaning | None:
        """What static imports or stars bring. Several may each bring some of the overloads."""
        name, fault, is_sure = parts_of_step(step)[0], None, True
        for each in imports:
            is_star, target = each.name == (STAR,), each.target or ()
            try:
                source = self.surely(Site(site.path), target if is_star else target[:-1])
                if isinstance(source, Module) and not self._is_known(site, source.folder or ""):
                    raise UnsureError
                return self.step(site, source, step)
            except FaultError as error:
                fault = error if error.found else fault
            except UnsureError:
                if not is_star:
                    return _FOREIGN
                is_sure &= each.visibility == STATIC_IMPORT and looks_like_type(name)
        if not is_sure:
            raise UnsureError
        if fault:
            raise fault
        return None

    def _is_known(self, site: Site, package: str) -> bool:
        """Whether all the classes of a package can be seen."""
        folders = (posixpath.join(e, package.replace(".", "/")) for e in self._roots(site, package))
        return package in jdk.CLASSES or any(map(self.project.names_in, folders))

    def _of_kinds(self, path: str, name: Name, kinds: Container[Kind]) -> list[Definition]:
        return [each for each in self.definitions(path, name) if each.kind in kinds]

    def _inherited(
        self, owner: Found, name: str, kinds: Sequence[Kind]
    ) -> tuple[list[Found], bool]:
        """The members of a class and its bases, nearest first, and whether those are all."""
        if not owner.definitions:
            raise UnsureError
        places, seen, waiting = [], set(), [owner]
        is_sure = Kind.FUNCTION not in kinds or name not in jdk.METHODS["Object"]
        for each in waiting:
            path, [own, *_], _, is_skipped = each
            if (path, own.name) in seen or not path:
                continue
            seen.add((path, own.name))
            is_sure &= not own.is_open
            if not is_skipped and (found := self._of_kinds(path, (*own.name, name), kinds)):
                places.append(Found(path, found))
            if name == NEW:
                return places, is_sure and bool(places)  # an interface has no constructor
            if places and Kind.FUNCTION not in kinds:
                break
            for chain in own.bases:
                if base := self._base(Site(path, own.name[:-1]), chain):
                    waiting.append(base)
                elif may_give(chain, name):
                    is_sure = False
        return places, is_sure

    def _base(self, site: Site, chain: Chain) -> Found | None:
        """None if it is not the project's. Each use in a class asks for the same ones."""
        key = site.path, site.scope, chain
        if key not in self._bases:
            self._bases[key] = None, []  # for classes that extend each other
            start, steps_left, found = len(self.trail), self._steps_left, None
            with suppress(UnsureError):
                found = self.surely(site, chain)
            is_own = isinstance(found, Found) and found.definitions[0].kind is Kind.TYPE
            trail = [each for each in dict.fromkeys(self.trail[start:]) if each.name]
            self._bases[key] = found if is_own and isinstance(found, Found) else None, trail
            del self.trail[start:]
            self._steps_left = steps_left
        self.trail += self._bases[key][1]
        return self._bases[key][0]

    def _choose(self, site: Site, step: str, places: Sequence[Found], is_sure: bool) -> Found:
        """The members that the site can see and that fit its arguments."""
        name, _, count = parts_of_step(step)
        if name == NEW and places:
            name = places[0].definitions[0].name[-2]
        fitting = [
            (place, each)
            for place in places
            for each in place.definitions
            if count is None or not each.signature or each.signature.accepts(Arguments(count))
        ]
        if seen := [
            (place, each) for place, each in fitting if self.can_see(site, place.path, each)
        ]:
            nearest = seen[0][0]
            found = [each for place, each in seen if place is nearest]
            if {each.slot for _, each in seen} != {each.slot for each in found}:
                found = [each._replace(target=None) for each in found]  # a base's may be meant
            return Found(nearest.path, found)
        if not is_sure:
            raise UnsureError
        if fitting:
            raise MissingError(name, fitting[0][0])
        raise MisfitError(name, places[0]) if places else MissingError(name)
