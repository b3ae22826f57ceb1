"""Makes Python import from the test's checkout what it would import from one of the worktrees.

It runs in the project's own Python, which may be old, so it uses only the standard library.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location

TYPE_CHECKING = False  # spares each process the import of `typing`
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

_HERE = os.path.dirname(os.path.abspath(__file__))
_INSTALLED = {"site-packages", "dist-packages"}


class CheckoutFinder:
    """Stands before all other finders, so it does not matter how a package was installed."""

    def __init__(self, checkout: str, worktrees: Sequence[str]) -> None:
        self._checkout, self._worktrees = checkout, worktrees
        self._python = os.path.join(os.path.realpath(sys.base_prefix), "")

    def moved(self, path: str) -> str | None:
        """Its place in the checkout. None for what is not a worktree's own, such as a library."""
        root = real = os.path.realpath(path)
        if not _INSTALLED.isdisjoint(real.split(os.sep)):
            return None
        while not os.path.exists(os.path.join(root, ".git")) and root != os.path.dirname(root):
            root = os.path.dirname(root)
        is_python = real.startswith(self._python) and self._python.startswith(root + os.sep)
        if root not in self._worktrees or is_python:
            return None
        return self._checkout + real[len(root) :]

    def folders(self, paths: Sequence[str]) -> list[str]:
        moves = ((path, self.moved(path)) for path in paths)
        return [new if new and os.path.isdir(new) else old for old, new in moves]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        path = path and self.folders(path)
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec is None or not (spec.has_location and spec.origin):
            return spec
        if path is None and (folder := self._source_of_copy(name, spec.origin)):
            return PathFinder.find_spec(name, [folder]) or spec
        file = self.moved(spec.origin)
        if file is None:
            return spec
        if os.path.isfile(file):
            return spec_from_file_location(name, file)
        # It may have become a package, or the reverse.
        stem = os.path.dirname(file) if spec.submodule_search_locations else file
        spec = PathFinder.find_spec(name, [os.path.dirname(stem)])
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r} in the merged code", name=name)
        return spec

    def _source_of_copy(self, name: str, origin: str) -> str | None:
        """The checkout's folder for a package that `pip install .` copied from a worktree."""
        site = origin.rpartition(os.sep + name)[0]
        if os.path.basename(site) not in _INSTALLED:
            return None
        for info in (each for each in os.listdir(site) if each.endswith(".dist-info")):
            source = _read(os.path.join(site, info, "direct_url.json"))
            if '"dir_info"' in source and _installs(
                _read(os.path.join(site, info, "RECORD")), name
            ):
                url = import_module("json").loads(source)["url"]
                project = self.moved(import_module("urllib.request").url2pathname(url[7:]))
                folders = [os.path.join(project, each) for each in ("src", "")] if project else []
                return next((each for each in folders if PathFinder.find_spec(name, [each])), None)
        return None


def _installs(record: str, name: str) -> bool:
    return any(line.startswith((f"{name}/", f"{name}.py,")) for line in record.splitlines())


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read()
    except OSError:
        return ""


def _start() -> None:
    checkout, *worktrees = _read(os.path.join(_HERE, "places")).split("\0")
    finder = CheckoutFinder(checkout, worktrees)
    sys.path[:] = finder.folders([each for each in sys.path if os.path.abspath(each) != _HERE])
    sys.meta_path.insert(0, finder)
    with open(os.path.join(_HERE, "reached"), "ab") as file:
        file.write(os.fsencode(os.path.realpath(sys.prefix)) + b"\0")
    own = sys.modules.pop(__name__)
    try:  # the one that this file stands in front of
        import_module(__name__)
    except ImportError:
        sys.modules[__name__] = own


if __name__ == "sitecustomize":
    _start()
