"""Paths as another program stored them, perhaps on another machine."""

import os
import posixpath
import re
from collections.abc import Iterable

from elbowroom import system


def _tidy(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


class Roots:
    """The folders that count as this repository."""

    def __init__(self, folders: Iterable[str]) -> None:
        absolute = {_tidy(folder) for folder in folders if re.match(r"/|\w:", _tidy(folder))}
        self._folders = sorted(absolute, key=len, reverse=True)
        self._known: dict[str, tuple[str, str] | None] = {}

    def holding(self, path: str) -> str | None:
        return found[0] if (found := self._split(path)) else None

    def relative(self, path: str) -> str:
        return (found[1] if (found := self._split(path)) else "") or _tidy(path)

    def _split(self, path: str) -> tuple[str, str] | None:
        if path not in self._known:
            spellings = [path, system.canonical(path)] if os.path.isabs(path) else [path]
            matches = (
                (folder, name[len(folder) + 1 :])
                for name in map(_tidy, spellings)
                for folder in self._folders
                if f"{name}/".startswith(f"{folder}/")
            )
            self._known[path] = next(matches, None)
        return self._known[path]
