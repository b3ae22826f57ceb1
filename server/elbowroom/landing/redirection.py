"""Leads the test's programs to the merged code, where they would read a worktree's."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import resources

from elbowroom import system
from elbowroom.git import private_folder
from elbowroom.landing import startup

_PYTHON, _NODE = "sitecustomize.py", "preload.cjs"


class Redirection:
    def __init__(self, checkout: str, worktrees: Sequence[str], folder: str) -> None:
        """`folder` holds the files of `startup`, and what they report."""
        self.checkout, self.worktrees, self._folder = checkout, worktrees, folder

    def moved(self, path: str) -> str | None:
        """The checkout's copy of a worktree's file or folder, if it has one."""
        real = system.canonical(path)
        for root in sorted(self.worktrees, key=len, reverse=True) if os.path.isabs(path) else ():
            if (inner := system.relative_to(root, real)) is not None:
                copy = os.path.normpath(os.path.join(self.checkout, inner))
                is_own = system.relative_to(
                    self.checkout, real
                ) is None and ".git" not in inner.split("/")
                return copy if is_own and os.path.exists(copy) else None
        return None

    def environment(self, given: Mapping[str, str]) -> dict[str, str]:
        """With each search path, such as `PATH` or `PERL5LIB`, leading into the checkout."""
        found = dict(given)
        for name in (name for name in given if name.endswith(("PATH", "LIB"))):
            entries = given[name].split(os.pathsep)
            found[name] = os.pathsep.join(self.moved(each) or each for each in entries)
        found["PYTHONPATH"] = os.pathsep.join(filter(None, [self._folder, found.get("PYTHONPATH")]))
        preload = os.path.join(self._folder, _NODE).replace("\\", "/")
        found["NODE_OPTIONS"] = f'--require "{preload}" {given.get("NODE_OPTIONS", "")}'.strip()
        return found

    def reached(self) -> set[str]:
        """After a run: the Python environments that were led here, and Node's files that were."""
        said = system.read_bytes(os.path.join(self._folder, "reached")) or b""
        return set(filter(None, os.fsdecode(said).split("\0")))


@contextmanager
def into(checkout: str, worktrees: Sequence[str]) -> Iterator[Redirection]:
    files = {name: (resources.files(startup) / name).read_bytes() for name in (_PYTHON, _NODE)}
    files["places"] = os.fsencode("\0".join([checkout, *worktrees]))
    with private_folder.holding(files) as folder:
        yield Redirection(checkout, worktrees, folder)
