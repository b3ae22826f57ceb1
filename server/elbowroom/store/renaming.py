"""Translates between the paths that a space stores and those of this process.

Code above the store sees only real paths. The two differ only after a worktree has moved, or where
it is mounted elsewhere; `repo/worktree_names.py` finds that out.
"""

import ast
import json
import os
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

Roots = Mapping[str, str]

_PATH = re.compile(r"/|[A-Z]:|\\\\")
# Any string of JSON, or a path as `ascii` spells it.
_QUOTED = re.compile(rf""""[^"\\]*(?:\\.[^"\\]*)*"|'(?:{_PATH.pattern})[^']*'""")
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
    return _QUOTED.sub(lambda found: _quoted(roots, found[0]), text)


def _path(roots: Roots, path: str) -> str:
    """The innermost root decides, as worktrees may lie in one another."""
    root = path
    while root not in roots:
        if root == (parent := os.path.dirname(root)):
            return path
        root = parent
    return roots[root] + path[len(root) :]


def _quoted(roots: Roots, quoted: str) -> str:
    if not _PATH.match(quoted, 1):
        return quoted
    is_json = quoted.startswith('"')
    try:
        old = json.loads(quoted) if is_json else ast.literal_eval(quoted)
    except (ValueError, SyntaxError):
        return quoted
    if (new := _path(roots, old)) == old:
        return quoted
    return json.dumps(new, ensure_ascii=quoted.isascii()) if is_json else ascii(new)
