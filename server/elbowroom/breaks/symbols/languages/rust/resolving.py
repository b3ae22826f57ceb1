"""What a name means in a Rust project."""

import posixpath
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from tree_sitter import Language as Grammar
from tree_sitter import Node

from elbowroom.breaks.symbols.language import (
    FaultError,
    Found,
    Language,
    Meaning,
    MisfitError,
    MissingError,
    Module,
    Site,
)
from elbowroom.breaks.symbols.languages.rust.definitions import Holder, items_in
from elbowroom.breaks.symbols.languages.rust.nodes import (
    AS_MACRO,
    AS_VALUE,
    EXPANSION,
    GLOBAL,
    GRAMMAR,
    IMPL,
    PLAIN_TRAITS,
    STANDARD_CRATES,
    STANDARD_DERIVES,
    STANDARD_MACROS,
    UNWRAP,
    WRAP,
    dependencies,
    is_module,
    may_define,
    space_of,
    table_of,
    word_set,
)
from elbowroom.breaks.symbols.languages.rust.uses import Uses
from elbowroom.breaks.symbols.model import (
    CALL,
    INSTANCE,
    MODULE,
    STAR,
    Arguments,
    Chain,
    Definition,
    Kind,
    Outline,
    Project,
    UnsureError,
    Use,
)
from elbowroom.system import git_paths

_MOST_NEIGHBOURS = 40  # files that are searched for an `impl` or a `mod`
_MOST_STEPS = 600
_TARGETS = {"bin": "src/bin", "test": "tests", "example": "examples", "bench": "benches"}
_COMMON_MEMBERS = word_set("""
    clone clone_from clone_into to_owned to_string into from try_into try_from borrow borrow_mut
    as_ref as_mut deref deref_mut eq ne lt le gt ge cmp partial_cmp max min clamp hash hash_slice
    fmt default type_id source description cause serialize deserialize into_iter""")
_SPACES = {
    INSTANCE: ("type", "variant"),
    CALL: ("value", "variant"),
    AS_VALUE: ("value", "variant"),
    AS_MACRO: ("macro",),
    "": ("type", "value", "variant", "macro"),
}
_MARKS = (*_SPACES, WRAP, UNWRAP)
# A module is a Site: its file, and the inline modules in that. None is what cannot be looked into,
# such as an item of another project.
_Item = Site | Found | None


class Rust(Language):
    builtins = (STANDARD_DERIVES | STANDARD_MACROS) | word_set("""
        Option Some None Result Ok Err Box Vec String ToString ToOwned Send Sync Sized Unpin Drop Fn
        FnMut FnOnce AsyncFn AsyncFnMut AsyncFnOnce AsRef AsMut From Into TryFrom TryInto Iterator
        IntoIterator FromIterator Extend DoubleEndedIterator ExactSizeIterator Future IntoFuture
        drop size_of size_of_val align_of align_of_val bool char str f32 f64 i8 i16 i32 i64 i128
        isize u8 u16 u32 u64 u128 usize cfg column compile_error concat env file include
        include_bytes include_str line module_path option_env stringify thread_local""")
    files_share_names = True

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._parents: dict[str, Site | None] = {}
        self._manifests: dict[str, dict[str, Any] | None] = {}
        self._following: set[tuple[str, Definition]] = set()  # imports can run in a circle
        self._has_left_crate = False

    @staticmethod
    def grammar(path: str) -> Grammar:
        return GRAMMAR

    @staticmethod
    def read_outline(root: Node, path: str) -> Outline:
        return Outline(items_in(root, Holder(), {}))

    @staticmethod
    def read_uses(root: Node, lines: Sequence[int]) -> Iterator[Use]:
        return Uses().under(root, (), lines)

    def judge(self, path: str, use: Use) -> None:
        self.trail, self._steps_left, self._has_left_crate = [], _MOST_STEPS, False
        site = Site(path, use.scope)
        try:
            self._ancestors(site)  # a file that no crate includes is not compiled
            item = self._named(site, use.chain)
            if use.arguments is not None and isinstance(item, Found):
                self._check(site, item, use.arguments, use.chain[-1])
        except RecursionError:
            raise UnsureError from None
        except MissingError as error:
            if use.chain[-1] not in (INSTANCE, CALL, AS_VALUE):
                self._rule_out_macro(site, error.name, use.chain[-1] == AS_MACRO)
            raise

    def _check(self, site: Site, called: Found, arguments: Arguments, mark: str) -> None:
        if mark == CALL:
            if all(each.kind is Kind.FUNCTION for each in called.definitions):
                self.check_call(site, called, arguments)
            return
        for definition in called.definitions:
            fields = definition.signature.parameters if definition.signature else ()
            given = set(arguments.named)
            needed = {each.name for each in fields if each.is_required}
            # A field that is gone is told by its own use.
            if needed <= given or not given <= {each.name for each in fields}:
                return
        raise MisfitError(called.definitions[0].name[-1], called)

    def _rule_out_macro(self, site: Site, name: str, is_called: bool) -> None:
        """`#[macro_export]` and `#[macro_use]` carry a macro past the module tree."""
        around = [each.path for each in self._ancestors(site)]
        if is_called and any(self._mentioning(around, r"#\[[^\]\n]{0,200}macro_use")):
            raise UnsureError
        if any(self._mentioning([*around, *self.project.changed()], rf"macro_rules!\s*{name}\b")):
            raise UnsureError

    def share_name(self, path: str, other: str, definition: Definition) -> bool:
        """Only the members that two `impl` blocks give to one type."""
        self._steps_left, owners = _MOST_STEPS, []
        for file in (path, other):
            blocks = self.outline(file).named((*definition.name[:-1], IMPL))
            site = Site(file, definition.name[:-2])
            if not blocks or blocks[0].bases or self._is_conditional(site):
                return False
            owners.append(self._type(site, blocks[0].target))
        return owners[0] is not None and owners[0] == owners[1]

    def _is_conditional(self, site: Site) -> bool:
        """Whether a `#[cfg]` may leave its file out."""
        return any(
            b"#![cfg(" in (self.project.text(child.path) or b"")
            or any(
                child.path in self._files_for(parent.path, each) and each.slot != "type "
                for each in filter(is_module, self.outline(parent.path).definitions)
            )
            for child, parent in pairwise(self._ancestors(site))
        )

    # Crates and the module tree.

    def module(self, site: Site, spelling: str) -> Meaning:
        """Another crate, by the name that this one has for it. Without files if it is not ours."""
        folder, manifest = self._package(site.path)
        if spelling in STANDARD_CRATES or manifest is None:
            return Module(())
        own = table_of(manifest, "lib").get("name") or table_of(manifest, "package").get("name")
        needs = dependencies(manifest)
        if spelling in needs:
            need = table_of(needs, spelling)
            while need.get("workspace") and "workspace" not in (manifest or {}) and folder:
                folder, manifest = self._package(folder)
            if need.get("workspace"):
                need = table_of(dependencies(table_of(manifest, "workspace")), spelling)
            if "path" not in need:
                return Module(())
            folder = git_paths.joined(folder, str(need["path"]))
        elif spelling != str(own).replace("-", "_"):
            # A library's name may differ from its package's, as `md5` does from `md-5`.
            if any(spelling in (*each.split("_"), each.replace("_", "")) for each in needs):
                return Module(())
            manifests = (each for each in self.project.changed() if each.endswith("Cargo.toml"))
            if any(f'"{spelling}"'.encode() in (self.project.text(e) or b"") for e in manifests):
                return Module(())
            raise MissingError(spelling)
        root = git_paths.joined(
            folder, str(table_of(self._manifest(folder), "lib").get("path", "src/lib.rs"))
        )
        return Module((root,) if self.exists(root) else ())

    def _manifest(self, folder: str) -> dict[str, Any] | None:
        if folder not in self._manifests:
            text = self.project.text(git_paths.joined(folder, "Cargo.toml"))
            try:
                self._manifests[folder] = None if text is None else tomllib.loads(text.decode())
            except ValueError:
                raise UnsureError from None
        return self._manifests[folder]

    def _package(self, path: str) -> tuple[str, dict[str, Any] | None]:
        """The nearest folder above a path that has a manifest."""
        while path:
            if (manifest := self._manifest(path := posixpath.dirname(path))) is not None:
                return path, manifest
        return "", None

    def _is_root(self, path: str) -> bool:
        folder, manifest = self._package(path)
        if manifest is None:
            return posixpath.basename(path) in ("lib.rs", "main.rs")
        inside = path.removeprefix(folder).lstrip("/")
        targets = [table_of(manifest, "lib")]
        is_usual = inside in ("build.rs", "src/lib.rs", "src/main.rs")
        for kind, place in _TARGETS.items():
            targets += manifest[kind] if isinstance(manifest.get(kind), list) else ()
            is_found = table_of(manifest, "package").get(f"auto{place.rpartition('/')[2]}", True)
            is_usual |= bool(is_found and re.fullmatch(rf"{place}/[^/]+(/main)?\.rs", inside))
        return is_usual or any(
            isinstance(each, dict) and git_paths.joined("", str(each.get("path"))) == inside
            for each in targets
        )

    def _ancestors(self, site: Site) -> list[Site]:
        """From the module itself to its crate's root."""
        found = [site]
        while True:
            path, scope = found[-1]
            if not scope and path not in self._parents:
                self._parents[path] = self._declarer(path)
            parent = Site(path, scope[:-1]) if scope else self._parents[path]
            if parent is None and self._is_root(path):
                return found
            if parent is None or parent in found:
                raise UnsureError
            found.append(parent)

    def _declarer(self, path: str) -> Site | None:
        """The module with this file's `mod`. It leaves no trail, as it explains no break."""
        stem = path.removesuffix(".rs").removesuffix("/mod")
        folder, word = posixpath.split(stem)

        def candidates() -> Iterator[str]:
            for place in (folder, posixpath.dirname(folder)):
                yield from (
                    git_paths.joined(place, each) for each in ("lib.rs", "mod.rs", "main.rs")
                )
                yield f"{place}.rs"
                if self._is_root(path):
                    return
            yield from self._sources_in(folder, posixpath.dirname(folder))

        for file in self._mentioning(candidates(), re.escape(word)):
            for each in self.outline(file).definitions if file != path else ():
                if is_module(each) and path in self._files_for(file, each):
                    return Site(file, each.name[:-1])
        return None

    def _files_for(self, path: str, module: Definition) -> list[str]:
        """Where the text of a `mod x;` may be, the likeliest first."""
        if not module.target or len(module.target) == 1:
            return []
        *inline, name = (each.removeprefix("r#") for each in module.name)
        stated, folders = module.target[1], [posixpath.dirname(path)]
        if stated and not inline:
            return [git_paths.joined(folders[0], stated)]
        if posixpath.basename(path) != "mod.rs":  # one that `#[path]` names is like a `mod.rs`
            folders.insert(int(self._is_root(path)), path.removesuffix(".rs"))
        endings = [stated] if stated else [f"{name}.rs", f"{name}/mod.rs"]
        return [
            git_paths.joined(folder, *inline, ending) for folder in folders for ending in endings
        ]

    def _sources_in(self, *folders: str) -> list[str]:
        paths = [
            git_paths.joined(each, name) for each in folders for name in self.project.names_in(each)
        ]
        return [path for path in paths if path.endswith(".rs")][:_MOST_NEIGHBOURS]

    def _mentioning(self, paths: Iterator[str] | Sequence[str], pattern: str) -> Iterator[str]:
        """Searching a text is quicker than parsing it."""
        search, seen = re.compile(pattern.encode()).search, set()
        for path in paths:
            if path.endswith(".rs") and path not in seen and search(self.project.text(path) or b""):
                yield path
            seen.add(path)

    # Names.

    def _named(self, site: Site, chain: Chain) -> _Item:
        """What the last name of a chain is. A fault in an earlier one belongs to another use."""
        *before, name = chain[:-1] if chain[-1] in _MARKS else chain
        mark = chain[-1] if chain[-1] in _MARKS else ""
        if name in _MARKS:
            raise UnsureError
        if all(each.startswith(STAR) for each in before):
            return self._first(site, name, mark, before)
        if before == [GLOBAL]:
            with suppress(MissingError):
                return self._crate(site, name)
            return None
        try:
            owner, wrappers = self._evaluated(site, tuple(before))
        except FaultError:
            raise UnsureError from None
        if wrappers:
            raise UnsureError
        if isinstance(owner, Found):
            return self._member(site, owner, name, mark)
        if owner is None:
            return None
        if name == "super":
            return self._first(owner, name, mark)
        return self._in_module(site, owner, name, mark)

    def _evaluated(self, site: Site, chain: Chain) -> tuple[_Item, int]:
        """What a chain gives, and how many Options, Results and futures are around that."""
        last = chain[-1]
        if last in (WRAP, UNWRAP):
            item, wrappers = self._evaluated(site, chain[:-1])
            if last == UNWRAP and not wrappers:
                raise UnsureError
            return item, wrappers + (1 if last == WRAP else -1)
        item = self._named(site, chain if last in _MARKS else (*chain, INSTANCE))
        if last not in _MARKS:
            return item, 0
        if not isinstance(item, Found):
            raise UnsureError
        if last == INSTANCE:
            return item._replace(is_instance=True), 0
        kind, targets = item.definitions[0].kind, {each.target for each in item.definitions}
        target = targets.pop()
        if targets or not target or kind is not (Kind.FUNCTION if last == CALL else Kind.VALUE):
            raise UnsureError
        return self._evaluated(self._home(item), target)

    def _home(self, found: Found) -> Site:
        """The module in which a definition is written."""
        scope, outline = found.definitions[0].name[:-1], self.outline(found.path)
        while scope and not any(map(is_module, outline.named(scope))):
            scope = scope[:-1]
        return Site(found.path, scope)

    def _type(self, site: Site, chain: Chain | None) -> Found | None:
        """With type aliases followed. None if it is not the project's."""
        try:
            item = self._named(site, (*chain, INSTANCE)) if chain else None
        except MissingError:
            raise UnsureError from None
        return self._unaliased(item) if isinstance(item, Found) else None

    def _unaliased(self, found: Found) -> Found | None:
        if not any(each.target and space_of(each) == "type" for each in found.definitions):
            return Found(found.path, found.definitions)
        if len(found.definitions) > 1:
            raise UnsureError
        return self._type(self._home(found), found.definitions[0].target)

    def _first(self, site: Site, name: str, mark: str, globs: Sequence[str] = ()) -> _Item:
        """The first name of a path. The globs are those of the blocks around it."""
        if name == "self":
            return site
        if name == GLOBAL:
            return None
        if name in ("crate", "super"):
            ancestors = self._ancestors(site)[name == "super" :]
            return ancestors[-(name == "crate")] if ancestors else None
        for glob in globs:
            with suppress(MissingError):
                return self._through_glob(site, tuple(glob[1:].split()), name, mark)
        try:
            return self._in_module(site, site, name, mark)
        except MissingError:
            if name in self.builtins:
                return None
            with suppress(MissingError):
                if mark in (INSTANCE, ""):
                    return self._crate(site, name)
            raise
        except UnsureError:
            # A glob or a macro that cannot be read hardly brings the name of a crate.
            if mark in (INSTANCE, "") and not self.definitions(site.path, (*site.scope, name)):
                with suppress(MissingError):
                    if self._package(site.path)[1] is not None:
                        return self._crate(site, name)
            raise

    def _is_2015(self, site: Site) -> bool:
        package = table_of(self._package(site.path)[1], "package")
        return bool(package) and package.get("edition", "2015") == "2015"

    def _crate(self, site: Site, name: str) -> _Item:
        root = self._ancestors(site)[-1]
        # An `extern crate` serves the whole crate. Before 2018, each import starts at the root.
        at_root = self.outline(root.path).named((name,)) if site != root else ()
        if any((each.target or ())[:1] == (GLOBAL,) for each in at_root) or self._is_2015(site):
            with suppress(MissingError):
                return self._in_module(site, root, name, INSTANCE)
        if name[0].isupper():
            raise MissingError(name)
        return self._library(site, name)

    def _library(self, site: Site, name: str) -> Site | None:
        library = self.module(site, name)
        if not isinstance(library, Module) or not library.files:
            return None
        self._has_left_crate = True
        return Site(library.files[0])

    def _in_module(self, site: Site, module: Site, name: str, mark: str) -> _Item:
        path, scope = module
        named = self.definitions(path, (*scope, name))
        imports = [e for e in named if e.kind is Kind.ALIAS and (path, e) not in self._following]
        own = [e for e in named if e.kind is not Kind.ALIAS and space_of(e) in _SPACES[mark]]
        error = MissingError(name)
        items: list[_Item] = []
        if visible := [each for each in own if self._is_visible(site, module, each)]:
            items.append(self._defined(site, Found(path, visible)))
        elif own:
            error = MissingError(name, Found(path, own))
        # Beside an item, an import is of another name space, or else its twin under `#[cfg]`.
        for each in imports if not visible or "cfg" in (visible[0].slot or "") else ():
            try:
                item = self._imported(module, each, mark)
            except MissingError as fault:
                error = error if error.found else fault
                continue
            if self._is_visible(site, module, each):
                items.append(item)
            else:
                error = MissingError(name, Found(path, [each]))
        if items:
            return items[0] if items.count(items[0]) == len(items) else None
        if any(may_define(each, name) for each in self.definitions(path, (*scope, EXPANSION))):
            raise UnsureError
        return self._in_globs(site, module, name, mark, error)

    def _in_globs(
        self, site: Site, module: Site, name: str, mark: str, error: MissingError
    ) -> _Item:
        items, is_sure = [], True
        for glob in self.definitions(module.path, (*module.scope, STAR)):
            key = module.path, glob._replace(name=(*glob.name, name))
            if key in self._following or not self._is_visible(site, module, glob):
                continue
            self._following.add(key)
            try:
                items.append(self._through_glob(module, glob.target or (), name, mark))
            except MissingError as fault:
                error = fault if fault.found and not error.found else error
            except UnsureError:
                is_sure = False
            finally:
                self._following.remove(key)
        if items:
            return items[0] if items.count(items[0]) == len(items) else None
        raise error if is_sure else UnsureError

    def _through_glob(self, site: Site, source: Chain, name: str, mark: str) -> _Item:
        if source[:1] == (name,):  # a glob does not bring the name that it starts from
            raise MissingError(name)
        try:
            owner = self._named(site, (*source, INSTANCE)) if source else None
        except MissingError:
            raise UnsureError from None
        if isinstance(owner, Site):
            return self._in_module(site, owner, name, mark)
        if owner is None or any(each.target for each in owner.definitions):
            raise UnsureError
        named = self.definitions(owner.path, (*owner.definitions[0].name, name))
        if variants := [each for each in named if space_of(each) == "variant"]:
            return Found(owner.path, variants)
        raise MissingError(name)

    def _imported(self, module: Site, alias: Definition, mark: str) -> _Item:
        target = alias.target or ()
        if target == alias.name[-1:] and len(self.outline(module.path).named(alias.name)) > 1:
            return None  # `use x;` names a crate or a macro, and not its twin under `#[cfg]`
        self._following.add((module.path, alias))
        try:
            if target[0] == GLOBAL and len(target) == 2:
                return self._library(module, target[1])
            return self._named(module, (*target, mark) if mark else target)
        except MissingError:
            if len(target) == 1 or target[0] == GLOBAL:  # a crate or macro that we do not know
                return None
            raise
        finally:
            self._following.remove((module.path, alias))

    def _defined(self, site: Site, found: Found) -> _Item:
        first, *twins = found.definitions
        if not any(map(is_module, found.definitions)):
            return found
        if twins or first.is_open:
            return None
        if first.target == (MODULE,):
            return Site(found.path, first.name)
        if file := next(filter(self.exists, self._files_for(found.path, first)), None):
            return Site(file)
        raise MissingError(first.name[-1]) if site.path == found.path else UnsureError

    def _is_visible(self, site: Site, module: Site, definition: Definition) -> bool:
        if not definition.visibility or site == module:
            return True
        mine, its = self._ancestors(site), self._ancestors(module)
        if mine[-1] != its[-1]:  # two crates can also include the same file
            return not self._has_left_crate and definition.visibility != "self"
        reach = {"self": its[:1], "super": its[1:2]}.get(definition.visibility, its[-1:])
        return all(each in mine for each in reach)

    # Members.

    def _member(self, site: Site, reached: Found, name: str, mark: str) -> _Item:
        is_field = reached.is_instance and mark == AS_VALUE
        owner, first = self._unaliased(reached), reached.definitions[0]
        if space_of(first) == "variant" and not is_field:
            owner = self._type(self._home(reached), first.name[-2:-1])
        if owner is None:
            raise UnsureError
        spaces, hidden = ("field",) if is_field else _SPACES[mark], None
        for path, named in self._candidates(site, owner, name, is_field):
            if fitting := [each for each in named if space_of(each) in spaces]:
                found = Found(path, fitting, is_through_type=not reached.is_instance)
                if any(self._is_visible(site, self._home(found), each) for each in fitting):
                    return found
                hidden = found
        if not is_field and name in _COMMON_MEMBERS:
            raise UnsureError
        if found_in_trait := self._from_traits(site, owner, name, is_field):
            return found_in_trait._replace(is_through_type=not reached.is_instance)
        if not is_field and self._has_trait_with(site, name):
            raise UnsureError
        raise MissingError(name, hidden)

    def _has_trait_with(self, site: Site, name: str) -> bool:
        """Whether a trait that is imported here has the method. Its `impl` may be anywhere."""
        for each in self.outline(site.path).definitions:
            is_import = each.kind is Kind.ALIAS and each.name[:-1] == site.scope
            if is_import and each.target and (each.name[-1][0].isupper() or each.name[-1] == "_"):
                with suppress(UnsureError):
                    if trait := self._type(site, each.target):
                        outline, own = self.outline(trait.path), trait.definitions[0]
                        members = outline.named((*own.name, name))
                        if any(own.line <= member.line <= own.last_line for member in members):
                            return True
        return False

    def _near(self, site: Site, owner: Found) -> Iterator[str]:
        """Where an `impl` is looked for. Wherever else a side has moved one, that file changed."""
        yield from (owner.path, site.path)
        yield from self._sources_in(owner.path.removesuffix(".rs"), posixpath.dirname(owner.path))
        yield from self._sources_in(posixpath.dirname(site.path))
        yield from (each.path for each in self._ancestors(Site(owner.path)))
        yield from self.project.changed()

    def _candidates(
        self, site: Site, owner: Found, name: str, is_field: bool
    ) -> Iterator[tuple[str, Sequence[Definition]]]:
        yield owner.path, self.definitions(owner.path, (*owner.definitions[0].name, name))
        if is_field or name in _COMMON_MEMBERS:
            return
        declaration = rf"(?:fn|const|type)\s+{re.escape(name)}\b"
        for path in self._mentioning(self._near(site, owner), declaration):
            outline = self.outline(path)
            named = [each.name for each in outline.definitions if each.name[-1] == name]
            for full in dict.fromkeys(named):
                blocks = outline.named((*full[:-1], IMPL))
                if any(self._is_for(path, block, owner) for block in blocks):
                    yield path, self.definitions(path, full)
            # The outline lacks what is in a macro or in a function's body.
            code = re.sub(rb"//.*", b"", self.project.text(path) or b"")
            if len(re.findall(declaration.encode(), code)) > len(named):
                raise UnsureError

    def _is_for(self, path: str, block: Definition, owner: Found) -> bool:
        if block.target is None:  # for any type
            return True
        if block.target[-1] in self.builtins and block.target[-1] != owner.definitions[0].name[-1]:
            return False
        return self._type(Site(path, block.name[:-2]), block.target) == owner

    def _from_traits(self, site: Site, owner: Found, name: str, is_field: bool) -> Found | None:
        """A trait's own method. None only if no trait, derive, macro or `Deref` may give it."""
        own = owner.definitions[0].name[-1]
        if any(each.is_open for each in owner.definitions):
            raise UnsureError
        traits = [(self._home(owner), base) for each in owner.definitions for base in each.bases]
        for path in self._mentioning(self._near(site, owner), rf"{own}\b|{name}\b"):
            for each in self.outline(path).definitions:
                if each.name[-1] == EXPANSION and {own, "include"}.intersection(each.target or ()):
                    raise UnsureError
                is_relevant = each.name[-1] == IMPL and (each.bases or each.is_open)
                if is_relevant and each.name[-2] in (own, "") and self._is_for(path, each, owner):
                    if each.is_open:
                        raise UnsureError
                    traits += [(Site(path, each.name[:-2]), base) for base in each.bases]
        for place, chain in traits:  # it grows by their own bases
            if is_field and not chain[-1].startswith("Deref"):
                continue
            try:
                trait = self._type(place, chain)
            except UnsureError:
                trait = None
            if trait is None and chain[-1] not in PLAIN_TRAITS:
                raise UnsureError
            if trait and trait != owner:
                if named := self.definitions(trait.path, (*trait.definitions[0].name, name)):
                    return Found(trait.path, named)
                if any(each.is_open for each in trait.definitions):
                    raise UnsureError
                traits += [(self._home(trait), b) for e in trait.definitions for b in e.bases]
        return None
