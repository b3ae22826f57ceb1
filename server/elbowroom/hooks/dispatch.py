"""Passes one host's payload to its agent's handler, and the reply back in the host's form."""

import json
import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

from elbowroom import system
from elbowroom.agents import turn_records
from elbowroom.agents.on_event import Door, EventHandler
from elbowroom.client import opt_in, visiting, workspace
from elbowroom.errors import DeclinedError, ElbowroomError, GitError
from elbowroom.git.repository import find_worktree
from elbowroom.hooks import fallback, twins
from elbowroom.hooks.fallback import SILENCE, Request
from elbowroom.hosts import reading, recognition, transcripts
from elbowroom.hosts.contract import AskingHost
from elbowroom.peers.agents import Identity
from elbowroom.repo.room import Room
from elbowroom.system import origin
from elbowroom.text import invisible

SPACE_SECONDS = 1.0


class Answer(NamedTuple):
    output: str
    problems: list[str]
    handler: EventHandler | None = None


def own_room(folder: str) -> Room:
    room = Room(folder, patience=SPACE_SECONDS)
    room.space.repairs = False  # a hook has no time for that
    return room


def answer(request: Request, seconds: float, open_room: Callable[[str], Room]) -> Answer:
    try:
        return _handle(request, seconds, open_room)
    except DeclinedError:
        raise
    except GitError as error:
        late = fallback.when_late(request, str(error))
        late.note_printed()
        return Answer(late.output, [str(error)])
    except Exception as error:  # the hook stays silent, and logs it
        return Answer(SILENCE, [str(error) if isinstance(error, ElbowroomError) else repr(error)])


def _handle(request: Request, seconds: float, open_room: Callable[[str], Room]) -> Answer:
    payload = reading.decoded(request.payload)
    host, event = reading.event_of(payload, request.host, request.event_name)
    if event is None:
        return Answer(SILENCE, [])
    if request.gated and event.roots:
        roots = tuple(root for root in event.roots if opt_in.is_set_up(root, request.host))
        event = event._replace(folder=workspace.folder_of(payload, request.host), roots=roots)
    if event.transcript and turn_records.is_on():
        event = event._replace(message=_last_message(event.transcript))
    folder = _existing(os.path.join(request.folder, event.folder or ""))
    identity = Identity(event.host, event.session, event.subagent, recognition.pid_of(event.host))
    room = open_room(request.visited or folder)
    if request.visited:
        visiting.note_visit(payload, room.here.root)
        event = event._replace(roots=tuple(visiting.visited(payload)), is_visitor=True)
    if twins.is_second(room, request.host, event.name, request.payload, gated=request.gated):
        return Answer(SILENCE, [])
    door = Door(open_room, partial(_is_guarded, request), request.host)
    handler = EventHandler(door, room, system.canonical(folder), identity, event)
    reply = handler.reply(event.briefs or (event.kind in host.HEARS and not event.mute), seconds)
    if reply.refusal:
        output = host.deny(event, invisible.removed(reply.refusal))
    elif reply.question:
        output = cast(AskingHost, host).ask(event, invisible.removed(reply.question))
    else:
        output = host.tell(event, invisible.removed(reply.text)) if reply.text else {}
    return Answer(json.dumps(output), list(dict.fromkeys(handler.problems)), handler)


def wrap_up(answer: Answer, *, printed: bool) -> None:
    if answer.handler and printed:
        answer.handler.told.confirm()
    elif answer.handler:
        answer.handler.note_unprinted()


def _is_guarded(request: Request, root: str) -> bool:
    """Whether a repository outside the agent's own has asked for that."""
    if opt_in.is_set_up(root, request.host):
        return True
    return not request.gated and os.path.exists(Room(root).space.path)


def _last_message(transcript: str) -> str:
    """The service reads no file outside the repository for a client, which may be in a sandbox."""
    if origin.current().pid != os.getpid():
        raise DeclinedError
    return transcripts.last_message(transcript)


def _existing(folder: str) -> str:
    """An agent may have removed the folder that it stood in, but not its whole worktree."""
    if os.path.isdir(folder):
        return folder
    worktree = find_worktree(system.canonical(folder))
    return worktree.root if worktree else folder
