"""Translates between the paths that a space stores and those of this process.

Code above the store sees only real paths. The two differ only after a worktree has moved, or where
it is mounted elsewhere; `repo/worktree_names.py` finds that out.
"""

import ast
import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache

Roots = Mapping[str, str]

_PATH = re.compile(r"/|[A-Z]:|\\\\")
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_QUOTED_PATH = re.compile(rf"""(['"])(?:{_PATH.pattern}).*?\1""")
# What people and agents wrote is never rewritten. Of these tables, only a whole value is a path.
_TABLES_OF_WORDS = re.compile(
    r"\b(?:events|notes|knowledge|entries|conflicts|tasks|artifacts|sessions|registrations|peers"
    r"|claims|search_index|outbox|sync_state|remote_\w+)\b"
)


class Renaming:
    def __init__(self, stored_names: Roots) -> None:
        """Takes the stored name of each worktree, by its root."""
        self._stored = stored_names
        self._real = {name: root for root, name in stored_names.items()}

    def to_stored(self, sql: str, parameters: Iterable[object]) -> tuple[object, ...]:
        return _renamed(self._stored, sql, parameters)

    def to_real(self, sql: str, row: Iterable[object]) -> tuple[object, ...]:
        return _renamed(self._real, sql, row)


def _renamed(roots: Roots, sql: str, values: Iterable[object]) -> tuple[object, ...]:
    rename = _root if _may_hold_words(sql) else _paths_in
    return tuple(rename(roots, each) if isinstance(each, str) else each for each in values)


@lru_cache(maxsize=256)
def _may_hold_words(sql: str) -> bool:
    return _TABLES_OF_WORDS.search(sql) is not None


def _root(roots: Roots, text: str) -> str:
    return roots.get(text, text)


def _paths_in(roots: Roots, text: str) -> str:
    """Renames a path, or those that are quoted in a key or in JSON."""
    if _PATH.match(text):
        return _path(roots, text)
    if text.startswith(("[", "{")):
        return _JSON_STRING.sub(lambda found: _json_string(roots, found[0]), text)
    return _QUOTED_PATH.sub(lambda found: _quoted_path(roots, found[0]), text)


def _path(roots: Roots, path: str) -> str:
    """The innermost root decides, as worktrees may lie in one another."""
    root = path
    while root not in roots:
        if root == (parent := os.path.dirname(root)):
            return path
        root = parent
    return roots[root] + path[len(root) :]


def _json_string(roots: Roots, quoted: str) -> str:
    with suppress(ValueError):
        if _PATH.match(quoted, 1) and (new := _path(roots, old := json.loads(quoted))) != old:
            return json.dumps(new, ensure_ascii=quoted.isascii())
    return quoted


def _quoted_path(roots: Roots, quoted: str) -> str:
    """For one that `ascii` has spelled."""
    with suppress(ValueError, SyntaxError):
        if (new := _path(roots, old := ast.literal_eval(quoted))) != old:
            return ascii(new)
    return quoted
