"""An agent that was started outside every set-up repository, and reaches into one.

Each hook of each folder that is not set up runs this, so it reads a call only roughly. It finds a
repository to begin with, and the guard then works out what the call really does.
"""

import os
import time

from elbowroom import limits, system
from elbowroom.client import opt_in
from elbowroom.system import origin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

_SESSION_KEYS = ("parentAgentId", "parent_conversation_id", "session_id", "sessionId")
_TEXT_KEYS = ("content", "contents", "file_text", "text", "prompt", "description")
_KEEPING_THEIR_FOLDER = ("run_in_terminal", "send_to_terminal", "Shell")  # editors' terminals
_SEPARATORS = str.maketrans(dict.fromkeys(";&|()<>=,`", " "))
_MOST_WORDS = _MOST_CHILDREN = 100
_KEPT_SECONDS = 7 * 24 * 3600


def folder_for(payload: "Mapping[str, object]", cwd: str, host: str) -> str | None:
    """A set-up folder that this call names. A prompt or a stop goes where the session has been."""
    arguments = payload.get("tool_input", payload.get("toolArgs"))
    folders = dict.fromkeys(_folders(_texts(arguments or payload.get("file_path")), cwd))
    is_of_a_call = arguments is not None or "file_path" in payload
    if not is_of_a_call or payload.get("tool_name") in _KEEPING_THEIR_FOLDER:
        folders |= dict.fromkeys(visited(payload))
    return next((each for each in folders if each != cwd and opt_in.is_set_up(each, host)), None)


def _texts(arguments: object) -> "Iterator[str]":
    """Without those that an edit writes or replaces."""
    if isinstance(arguments, str):
        yield arguments[: limits.SHELL_CHARS]
    elif isinstance(arguments, dict):
        for key, value in arguments.items():
            if key not in _TEXT_KEYS and not key.startswith(("old", "new")):
                yield from _texts(value)
    elif isinstance(arguments, list):
        for each in arguments[:_MOST_WORDS]:
            yield from _texts(each)


def _folders(texts: "Iterator[str]", cwd: str) -> "Iterator[str]":
    for text in texts:
        quoted = text.replace("'", '"').replace('\\"', '"').replace("\\n", "\n").split('"')
        words = " ".join(quoted).translate(_SEPARATORS).split()
        patched = [line.partition(" File: ")[2] for line in text.splitlines() if line[:4] == "*** "]
        goes_deep = "*" in text or not {"rm", "find", "Remove-Item"}.isdisjoint(words)
        starts = [cwd]
        for word in list(dict.fromkeys([*patched, *quoted, *words]))[:_MOST_WORDS]:
            for start in starts[-3:] if word else ():  # an earlier word may have been a `cd`
                if folder := _nearest_folder(start, word):
                    starts += [folder] if folder not in starts else []
                    yield folder
                    yield from _children(folder) if goes_deep else ()


def _nearest_folder(start: str, word: str) -> str | None:
    """The folder that a path is or lies in, as far as it exists."""
    if "\0" in word or len(word) > limits.PATH_CHARS:
        return None
    path = named = system.absolute(word.replace("$HOME", "~"), origin.environment(), start)
    while not os.path.isdir(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path if path != start or path == named or "*" in word else None


def _children(folder: str) -> list[str]:
    try:
        children = (f"{folder}/{name}" for name in sorted(os.listdir(folder))[:_MOST_CHILDREN])
        return [child for child in children if os.path.exists(f"{child}/.git")]
    except OSError:
        return []


def _file(payload: "Mapping[str, object]") -> str:
    session = next((payload[key] for key in _SESSION_KEYS if payload.get(key)), "")
    name = "".join(filter(str.isalnum, ascii(session or payload.get("conversation_id"))))[:100]
    return os.path.join(system.state_directory(origin.environment()), "visits", name or "none")


def visited(payload: "Mapping[str, object]") -> list[str]:
    """The worktrees that this session has reached into, the latest first."""
    roots = os.fsdecode(system.read_bytes(_file(payload)) or b"").split("\0")[:-1]
    return [root for root in dict.fromkeys(reversed(roots)) if os.path.isdir(root)]


def note_visit(payload: "Mapping[str, object]", root: str) -> None:
    if root in visited(payload):
        return
    folder = os.path.dirname(file := _file(payload))
    try:
        os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with open(file, "ab", opener=system.open_private) as listed:
            listed.write(os.fsencode(root) + b"\0")
        for entry in os.scandir(folder):
            if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                os.remove(entry.path)
    except OSError:  # its turn there then ends with time, and not with its stop
        return
