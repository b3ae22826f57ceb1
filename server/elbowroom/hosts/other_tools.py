"""What a tool that no host module lists may do, going by its name and arguments."""

import re
from collections.abc import Mapping
from typing import Any

from elbowroom.agents.events import CHANGES, REMOVES, REPLACES, OtherTool

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_REMOVING = {"delete", "remove"}
_REPLACING = {"write", "create", "save", "overwrite"}
_CHANGING = {"edit", "replace", "patch", "insert", "append", "update", "move", "rename", "format"}
_WHOLE_THINGS = {"file", "files", "directory", "folder", "path"}
_SHELLS = {"shell", "terminal", "bash", "command", "process"}
_PATH_WORDS = {"path", "paths", "file", "files", "filename", "source", "destination"}
_CONTENT_KEYS = ("content", "contents", "text", "file_text")
# With one of these arguments, it works on another machine or only pretends.
_NOT_HERE = {"repo", "repository", "owner", "url", "bucket", "host", "container", "pod", "dry"}
_MOST_PATHS = 100


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name[:200])}


def _verbs(name: str, arguments: Mapping[str, Any]) -> set[str]:
    """Returns the words of its name, if it works here. An MCP server's own name says nothing."""
    is_elsewhere = any(value and _words(key) & _NOT_HERE for key, value in arguments.items())
    return set() if is_elsewhere else _words(name.rpartition("__")[2])


def runs_commands(name: str, arguments: Mapping[str, Any]) -> bool:
    return isinstance(arguments.get("command"), str) and bool(_verbs(name, arguments) & _SHELLS)


def edits(name: str, arguments: Mapping[str, Any]) -> bool:
    return bool(_verbs(name, arguments) & _CHANGING)


def guess(name: str, arguments: Mapping[str, Any]) -> OtherTool:
    verbs = _verbs(name, arguments)
    if not verbs & (_REMOVING | _REPLACING | _CHANGING):
        return OtherTool(name)
    given = [value for key, value in arguments.items() if _words(key) & _PATH_WORDS]
    listed = [each for value in given for each in (value if isinstance(value, list) else [value])]
    paths = tuple(each for each in listed[:_MOST_PATHS] if isinstance(each, str) and each)
    texts = [arguments[key] for key in _CONTENT_KEYS if isinstance(arguments.get(key), str)]
    is_whole = verbs & _WHOLE_THINGS and not verbs & _CHANGING
    if is_whole and verbs & _REMOVING:
        return OtherTool(name, REMOVES, paths)
    if is_whole and texts and arguments.get("mode") != "append":
        return OtherTool(name, REPLACES, paths, texts[0])
    return OtherTool(name, CHANGES, paths)
