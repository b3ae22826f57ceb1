"""The shapes of the payloads that hosts have sent, and what was made of each, for `doctor`.

Only names are kept: of the event, the tool and the fields, and the host's version. So a user can
put the list in a public report. Each shape is one file, and its time says when it last came.
"""

import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

from elbowroom import system
from elbowroom.agents import events
from elbowroom.agents.events import HookEvent, OtherTool, OwnTool, Read, Shell
from elbowroom.client import marks
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import payloads, reading
from elbowroom.hosts.contract import Host
from elbowroom.hosts.payloads import Arguments
from elbowroom.system import origin

_MOST_SHAPES, _MOST_FIELDS = 400, 40
_NAME = re.compile(r"[\w.:-]{1,80}", re.ASCII)


class Shape(NamedTuple):
    host: str
    version: str
    event: str
    tool: str
    fields: list[str]
    arguments: list[str]
    meaning: str
    is_understood: bool


def read_and_note(payload: Arguments, configured: str, name: str) -> tuple[Host, HookEvent | None]:
    """As `reading.event_of`."""
    try:
        host, event = reading.event_of(payload, configured, name)
    except ElbowroomError as error:
        # What follows a colon may quote the payload.
        _note(payload, configured, name, str(error).partition(":")[0], False)
        raise
    if event:
        _note(payload, configured, name, *_meaning(event))
    else:
        sent = (payloads.text(payload, "hook_event_name") or name).lower()
        is_known = sent in map(str.lower, host.SETUP["events"])
        _note(payload, configured, name, "ignored" if is_known else "unknown event", is_known)
    return host, event


def _meaning(event: HookEvent) -> tuple[str, bool]:
    action = event.action
    if isinstance(action, OtherTool) and action.paths != (events.WHOLE_WORKTREE,):
        guess = f", guessing that it {action.effect} its paths" if action.paths else ""
        return f"unknown tool, kept between two checkpoints{guess}", False
    if isinstance(action, list):
        is_plain = all(each.is_whole or each.quotes for each in action)
        return (
            ("an edit", True) if is_plain else ("an edit, of which only the file is known", False)
        )
    if isinstance(action, Shell):
        return ("a command", True) if action.command else ("a command that was not found", False)
    names = {Read: "a read", OwnTool: "a tool of Elbowroom's", OtherTool: "a worktree's removal"}
    if event.kind in (events.BEFORE, events.AFTER):
        return names.get(type(action), "writes nothing"), True
    return event.kind, True


def _name(text: str | None) -> str:
    return text if text and _NAME.fullmatch(text) else "?" if text else ""


def _names(fields: object) -> list[str]:
    """Returns the keys, and those of the first object in each list."""
    found = []
    for key, value in [*fields.items()][:_MOST_FIELDS] if isinstance(fields, dict) else ():
        first = value[0] if isinstance(value, list) and value else None
        inner = ",".join(map(_name, [*first][:_MOST_FIELDS])) if isinstance(first, dict) else ""
        found.append(f"{_name(key)}[{inner}]" if inner else _name(key))
    return sorted(found)


def _folder() -> str:
    return os.path.join(system.state_directory(origin.environment()), "received")


def _note(
    payload: Arguments, configured: str, name: str, meaning: str, is_understood: bool
) -> None:
    shape = Shape(
        reading.sender_of(payload, configured),
        _name(payloads.text(payload, "cursor_version", "version")),
        _name(payloads.text(payload, "hook_event_name") or name),
        _name(payloads.text(payload, "tool_name", "toolName")),
        _names(payload),
        _names(payloads.part(payload, "tool_input", "toolArgs")),
        meaning,
        is_understood,
    )
    folder = _folder()
    file = os.path.join(folder, marks.digest(shape))
    with suppress(OSError):
        try:
            os.utime(file)
        except FileNotFoundError:
            for each in (os.path.dirname(folder), folder):
                os.makedirs(each, mode=0o700, exist_ok=True)
            with open(file, "w", encoding="ascii", opener=system.open_private) as stored:
                json.dump(shape, stored)
            for entry in _latest_first(folder)[_MOST_SHAPES:]:
                os.remove(entry.path)


def _latest_first(folder: str) -> list[os.DirEntry[str]]:
    return sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime)


def shapes() -> list[tuple[Shape, float]]:
    """Returns each with the time when it last came, the latest first."""
    found = []
    for entry in _latest_first(_folder()) if os.path.isdir(_folder()) else ():
        with suppress(OSError, ValueError, TypeError):  # cut short by a full disk
            stored = json.loads(system.read_bytes(entry.path) or b"")
            found.append((Shape(*stored), entry.stat().st_mtime))
    return found
