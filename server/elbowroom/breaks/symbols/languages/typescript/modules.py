"""Finds the file that an import names: by its path, a tsconfig, or a workspace's packages."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from elbowroom.breaks.symbols.model import (
    Project,
    UnsureError,
)
from elbowroom.system import git_paths
from elbowroom.text.commented_json import without_comments, without_last_commas

_TYPED = (".ts", ".tsx", ".d.ts", ".mts", ".cts")
_PLAIN = (".js", ".jsx", ".mjs", ".cjs")
_COMPILED_FROM = {
    ".js": (".ts", ".tsx", ".d.ts", ".jsx"),
    ".jsx": (".tsx", ".ts"),
    ".mjs": (".mts", ".d.mts"),
    ".cjs": (".cts", ".d.cts"),
}
_BUILT = re.compile(r"^(?:\./)?(?:dist|lib|build|out)/(?:(?:esm?|cjs|types|src)/)?")
_BUILT_FOLDERS = {"dist", "lib", "build", "out"}
_OF_NODE = {"assert", "buffer", "child_process", "crypto", "events", "fs", "http", "https", "net"}
_OF_NODE |= {"os", "path", "process", "readline", "stream", "timers", "url", "util", "zlib"}
_BESIDE_SOURCE = re.compile(r"\.(test|spec|stories|module|s?css|less|md|snap|map)\b")
_FEW_PACKAGES = 40  # in a larger workspace, a package's folder must resemble its name
MOST_CONFIGS = 12


def is_typed(path: str) -> bool:
    return path.endswith(_TYPED)


def is_source(path: str) -> bool:
    return path.endswith(_TYPED + _PLAIN)


class _Options(NamedTuple):
    """Of a tsconfig, each with the folder of the file that set it."""

    folder: str
    values: dict[str, tuple[str, Any]]


class Modules:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._documents: dict[str, dict[str, Any]] = {}
        self._found: dict[tuple[str, str, bool], str | UnsureError | None] = {}

    def find(self, importer: str, spelling: str) -> str | None:
        """None if it is surely missing. A library or an asset is unsure."""
        key = posixpath.dirname(importer), spelling, is_typed(importer)
        if key not in self._found:
            try:
                self._found[key] = self._find(*key)
            except UnsureError as error:
                self._found[key] = error
        if isinstance(found := self._found[key], UnsureError):
            raise UnsureError
        return found

    def is_manifest_of(self, path: str, spelling: str) -> bool:
        """Whether it is that of a package by this name which the base does not have."""
        folder, name = posixpath.split(path)
        is_new = name == "package.json" and path not in self._project.find(name)
        return is_new and self._name_of(folder) == _split(spelling)[0]

    def _find(self, folder: str, spelling: str, typed: bool) -> str | None:
        if re.search(r"[?!:]|^/", spelling):
            raise UnsureError
        if spelling.partition("/")[0] in (".", ".."):
            is_folder = spelling.rpartition("/")[2] in ("", ".", "..")
            if found := self._file(git_paths.joined(folder, spelling), typed, is_folder=is_folder):
                return found
            if any("rootDirs" in options.values for options in self._options(folder)):
                raise UnsureError
            return None
        mapped = list(self._mapped(folder, spelling))
        if found := self._first(mapped, typed):
            return found
        if places := self._in_package(folder, spelling):
            found = self._first(places, typed)
            # A bundler may make what is built of any source.
            if not found and any(_BUILT_FOLDERS.intersection(e.split("/")) for e in places):
                raise UnsureError
            return found
        name = _split(spelling)[0]
        if not mapped or name in _OF_NODE or self._version(folder, name) is not None:
            raise UnsureError
        return None

    def _first(self, places: Sequence[str], typed: bool) -> str | None:
        return next(filter(None, (self._file(place, typed) for place in places)), None)

    def _file(self, path: str, typed: bool, *, is_folder: bool = False) -> str | None:
        stem, ending = posixpath.splitext(path)
        if path.startswith("..") or "node_modules" in path:
            raise UnsureError
        endings = _TYPED + _PLAIN if typed else _PLAIN + _TYPED
        files = [path + each for each in endings]
        if ending in endings:
            sources = [stem + each for each in _COMPILED_FROM.get(ending, ())]
            files = [*sources, path] if typed else [path, *sources]
        for file in [] if is_folder else files:
            if self._project.text(file) is not None:
                return file
        inside = self._project.names_in(path)
        if "package.json" not in inside:
            for name in (f"index{each}" for each in endings):
                if name in inside and self._project.text(posixpath.join(path, name)) is not None:
                    return posixpath.join(path, name)
        # It may be an asset, a component, a package, or a file for each platform.
        folder, name = posixpath.split(path)
        beside = [
            each[len(name) :] for each in self._project.names_in(folder) if _is_of(each, name)
        ]
        beside += [each[len("index") :] for each in inside if _is_of(each, "index")]
        if "package.json" in inside or any(not _BESIDE_SOURCE.match(each) for each in beside):
            raise UnsureError
        if not inside and not is_folder and name in self._project.names_in(folder):
            raise UnsureError
        return None

    def _json(self, path: str) -> dict[str, Any]:
        if path not in self._documents:
            text = self._project.text(path) or b"{}"
            try:
                data = json.loads(without_last_commas(without_comments(text.decode())))
            except ValueError:
                raise UnsureError from None
            self._documents[path] = _table(data)
        return self._documents[path]

    def _options(self, folder: str) -> Iterator[_Options]:
        """Of the nearest tsconfig, and of those beside it that it refers to."""
        for place in git_paths.upwards(folder):
            for path in (
                git_paths.joined(place, name) for name in ("tsconfig.json", "jsconfig.json")
            ):
                if config := self._json(path):
                    yield _Options(place, self._inherited(path, set()))
                    for each in _items(config.get("references")):
                        other = git_paths.joined(place, str(_table(each).get("path")))
                        if other.endswith(".json") and posixpath.dirname(other) == place:
                            yield _Options(place, self._inherited(other, set()))
                    return

    def _inherited(self, path: str, seen: set[str]) -> dict[str, tuple[str, Any]]:
        if path in seen or len(seen) > MOST_CONFIGS:
            return {}
        seen.add(path)
        folder, config = posixpath.dirname(path), self._json(path)
        values: dict[str, tuple[str, Any]] = {}
        for spelling in _strings(config.get("extends")):
            name, rest = _split(spelling)
            parent = git_paths.joined(folder, spelling)
            if not spelling.startswith("."):
                if (package := self._package(folder, name)) is None:
                    continue
                parent = git_paths.joined(package, rest or "tsconfig")
            values |= self._inherited(parent.removesuffix(".json") + ".json", seen)
        own = _table(config.get("compilerOptions"))
        return values | {key: (folder, value) for key, value in own.items()}

    def _mapped(self, folder: str, spelling: str) -> Iterator[str]:
        """Where a tsconfig sends an import."""
        for options in self._options(folder):
            start, paths = options.values.get("paths", ("", None))
            base_folder, base = options.values.get("baseUrl", ("", None))
            if isinstance(base, str):
                start = git_paths.joined(base_folder, base)
            for target in _matching(_table(paths), spelling):
                place, own = start, target.removeprefix("${configDir}/")
                yield git_paths.joined(place if own == target else options.folder, own)
            if isinstance(base, str):
                yield git_paths.joined(start, spelling)

    def _in_package(self, folder: str, spelling: str) -> list[str]:
        """The places of a workspace's module. Its sources come before what is built of them."""
        name, rest = _split(spelling)
        if spelling.startswith("#"):
            manifests = (at for at in git_paths.upwards(folder) if self._manifest(at))
            package = next(manifests, "")
            targets = _matching(_table(self._manifest(package).get("imports")), spelling)
        elif (found := self._package(folder, name)) is None:
            return []
        elif exports := (manifest := self._manifest(package := found)).get("exports"):
            if not any(key.startswith(".") for key in _table(exports)):
                exports = {".": exports}
            targets = _matching(exports, f"./{rest}" if rest else ".")
        elif rest:
            targets = [f"./{rest}"]
        else:
            fields = [manifest.get(key) for key in ("source", "types", "module", "main")]
            targets = [posixpath.join(".", each) for each in [*_strings(fields), "index"]]
        if not all(each.startswith(".") for each in targets):
            raise UnsureError
        targets = [posixpath.normpath(each) for each in targets]
        sources = [
            re.sub(r"(\.d)?\.[cm]?[jt]s$", "", _BUILT.sub("src/", each))
            for each in targets
            if _BUILT.match(each)
        ]
        return [git_paths.joined(package, each) for each in dict.fromkeys(sources + targets)]

    def _manifest(self, folder: str) -> dict[str, Any]:
        return self._json(git_paths.joined(folder, "package.json"))

    def _version(self, folder: str, name: str) -> str | None:
        """That the packages around a folder ask of a dependency."""
        for place in git_paths.upwards(folder):
            for key, table in self._manifest(place).items():
                if key.lower().endswith("dependencies") and name in _table(table):
                    return str(table[name])
        return None

    def _package(self, folder: str, name: str) -> str | None:
        """The folder of the project's own package of this name."""
        above = git_paths.upwards(folder)
        version = self._version(folder, name) or "*"
        is_linked = version.startswith(("workspace:", "file:", "link:"))
        for place in above if version == "*" else ():
            if self._manifest(place).get("name") == name:
                return place
        if not is_linked and not any(self._is_workspace(place) for place in above):
            return None
        places = [posixpath.dirname(path) for path in self._project.find("package.json")]
        if len(places) > _FEW_PACKAGES:
            places = [place for place in places if posixpath.basename(place) in name]
        named = [place for place in places if self._name_of(place) == name]
        if len(named) != 1:
            return None
        own = str(self._manifest(named[0]).get("version"))
        is_same = version.lstrip("^~>=").partition(".")[0] in ("*", own.partition(".")[0])
        return named[0] if is_linked or is_same else None

    def _name_of(self, folder: str) -> object:
        with suppress(UnsureError):
            return self._manifest(folder).get("name")
        return None

    def _is_workspace(self, folder: str) -> bool:
        marks = (git_paths.joined(folder, name) for name in ("pnpm-workspace.yaml", "lerna.json"))
        return "workspaces" in self._manifest(folder) or any(map(self._project.text, marks))


def _is_of(file_name: str, stem: str) -> bool:
    return file_name.startswith(f"{stem}.")


def _split(spelling: str) -> tuple[str, str]:
    """A package's name, and the path inside it."""
    parts, length = spelling.split("/"), 2 if spelling.startswith("@") else 1
    return "/".join(parts[:length]), "/".join(parts[length:])


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else list(_table(value).values())


def _strings(value: object) -> list[str]:
    """All of them, under whatever conditions."""
    return [value] if isinstance(value, str) else [s for e in _items(value) for s in _strings(e)]


def _matching(patterns: dict[str, Any], spelling: str) -> list[str]:
    """The targets of the exact key, or else of the pattern with the longest start."""
    if spelling in patterns:
        return _strings(patterns[spelling])
    for key in sorted(patterns, key=lambda key: -key.find("*")):
        start, star, end = key.partition("*")
        if star and spelling.startswith(start) and spelling[len(start) :].endswith(end):
            middle = spelling[len(start) :].removesuffix(end)
            return [each.replace("*", middle) for each in _strings(patterns[key])]
    return []
