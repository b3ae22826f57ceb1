"""What a hook answers when it could not do its work. This loads neither git nor the space."""

import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

from elbowroom import config, limits, system
from elbowroom.agents import events
from elbowroom.agents.events import HookEvent, OtherTool, Shell
from elbowroom.client import marks, own_command
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import failure_log, reading
from elbowroom.hosts.contract import Host
from elbowroom.system import origin
from elbowroom.system.location import Location

SILENCE = "{}"

# The guard's own reading of a command needs the time that has run out, so this one goes by words.
_DESTROYING = re.compile(
    r"(?<![\w./-])(?:/\S*/)?(?:rm|unlink|shred|rimraf|trash|truncate|mv|cp|ln|install(?= -)|dd|tee"
    r"|remove-item|move-item|copy-item|new-item|(?:set|clear)-content|out-file|del|rd)(?:\s|$)"
    r"|\s-delete\b|(?<![>=-])>(?![>&]| */dev/| *\$null)"
    r"|\bgit\b[^;&|\n]{0,200}?\s(?:clean|reset|checkout|restore|switch|stash(?! list| show)|rm|mv"
    r"|read-tree|update-ref|remove|deinit|foreach|-(?-i:[DM])|--delete|--abort|--skip|--autostash"
    r"|(?:branch|tag|update) (?:\S+ ){0,5}?(?:-f|-d|--force))\b",
    re.IGNORECASE,
)


class Request(NamedTuple):
    host: str  # as the command line names it
    event_name: str
    payload: bytes
    folder: str  # for a payload that names none
    gated: bool = False  # as `client/opt_in.py` explains
    visited: str = ""  # a set-up folder that it reaches into, if its own is not set up


def _event_of(request: Request) -> tuple[Host, HookEvent | None]:
    return reading.event_of(reading.decoded(request.payload), request.host, request.event_name)


def may_destroy(command: str) -> bool:
    return _DESTROYING.search(command[: limits.SHELL_CHARS]) is not None


class Late(NamedTuple):
    """The answer to print if the hook gives up."""

    output: str = SILENCE
    mark: tuple[str, str] | None = None

    def note_printed(self) -> None:
        if self.mark and not marks.time_of(*self.mark):
            marks.put(*self.mark)


def when_late(request: Request, cause: str) -> Late:
    """Refuses a call that may destroy files, until a whole checkpoint has come after that."""
    host, event = _event_of(request)
    if event is None or event.kind != events.BEFORE or _is_only_to_warn():
        return Late()
    folder = os.path.join(request.folder, event.folder or "")
    if not _is_destroying(event, folder):
        return Late()
    place = Location(system.canonical(request.visited or folder), origin.environment(), folder)
    mark = (place.space, marks.unchecked_call(event.session, events.fingerprint(event.action)))
    refused_at = marks.time_of(*mark)
    checked_at = marks.time_of(place.space, marks.whole_checkpoint(place.root))
    if (refused_at and (checked_at or 0) > refused_at) or not marks.can_be_put(place.space):
        return Late()
    refusal = f"{events.STOPPED}\n{marks.unchecked_refusal(cause)}"
    return Late(json.dumps(host.deny(event, own_command.runnable(refusal))), mark)


def _is_only_to_warn() -> bool:
    with suppress(ElbowroomError):
        return config.load().guard == "warn"
    return False


def _is_destroying(event: HookEvent, folder: str) -> bool:
    if isinstance(event.action, Shell):
        return may_destroy(event.action.command)
    if isinstance(event.action, OtherTool):
        return event.action.effect != events.CHANGES
    edits = event.action if isinstance(event.action, list) else []
    return any(edit.is_whole and os.path.lexists(os.path.join(folder, edit.path)) for edit in edits)


def when_failing(request: Request, folder: str) -> str:
    """Tells each session once that hooks keep failing in its folder."""
    if (cause := failure_log.lasting_cause([folder])) is None:
        return SILENCE
    host, event = _event_of(request)
    if event is None or event.kind not in host.HEARS or event.mute:
        return SILENCE
    if not failure_log.is_first_telling(f"{event.host} {event.session}"):
        return SILENCE
    text = f"Elbowroom: {failure_log.warning(cause)} Tell your user to run `elbowroom doctor`."
    return json.dumps(host.tell(event, own_command.runnable(text)))
