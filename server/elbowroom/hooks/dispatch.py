"""Passes one host's payload on as an event, and the reply back in the host's form."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, cast

from elbowroom import system
from elbowroom.agents import events, lineage, on_event, turn_records
from elbowroom.agents.events import HookEvent
from elbowroom.agents.outcome import Outcome, Reply
from elbowroom.client import opt_in, own_command, visiting, workspace
from elbowroom.errors import DeclinedError, ElbowroomError, GitError, SpaceError
from elbowroom.git.repository import find_worktree
from elbowroom.guard import advice
from elbowroom.hooks import fallback
from elbowroom.hooks.doubles import Doubles
from elbowroom.hooks.fallback import SILENCE, Request
from elbowroom.hosts import reading, received, recognition, transcripts
from elbowroom.hosts.contract import AskingHost, Host
from elbowroom.peers.agents import Identity
from elbowroom.repo.room import Room
from elbowroom.setup import host_checks
from elbowroom.store.space import Space
from elbowroom.system import origin
from elbowroom.text import invisible

SPACE_SECONDS = 1.0
_WAITING_SHARE = 0.25  # of its time, for a transcript; a stop does not need that part


class Answer(NamedTuple):
    output: str
    problems: list[str]
    outcome: Outcome | None = None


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
    host, event = received.read_and_note(payload, request.host, request.event_name)
    if event is None:
        return Answer(SILENCE, [])
    if request.gated and event.roots:
        roots = tuple(root for root in event.roots if opt_in.is_set_up(root, request.host))
        event = event._replace(folder=workspace.folder_of(payload, request.host), roots=roots)
    if event.transcript and turn_records.is_on():
        event = event._replace(message=_last_message(event.transcript, seconds * _WAITING_SHARE))
    folder = _existing(os.path.join(request.folder, event.folder or ""))
    room = open_room(request.visited or folder)
    if event.kin:
        with suppress(SpaceError):
            event = lineage.resolved(_space_of_chat(event, room, open_room), event)
    identity = Identity(event.host, event.session, event.subagent, recognition.pid_of(event.host))
    if request.visited:
        visiting.note_visit(payload, room.here.root)
        event = event._replace(roots=tuple(visiting.visited(payload)), is_visitor=True)
    doubles = Doubles(room.space.directory, f"{request.host} {request.gated}", event)
    if first := doubles.first():
        refusal, question = first.objection or ("", "")
        reply = _fitted(Reply(refusal=refusal, question=question), room, event.host)
        return Answer(_output(host, event, reply), [])
    kind = events.PROMPT if event.kind == events.NOTICE else event.kind
    hook = on_event.Hook(
        event,
        identity,
        system.canonical(folder),
        is_heard=event.briefs or (kind in host.HEARS and not event.mute),
        seconds=seconds,
        open_room=open_room,
        is_guarded=partial(_is_guarded, request),
    )
    outcome = on_event.handle(hook, room)
    if any(outcome.reply):
        outcome.call.told.once_printed(partial(doubles.note_answered, outcome.reply))
    else:
        doubles.note_answered(outcome.reply)
    problems = list(dict.fromkeys(outcome.call.problems))
    return Answer(_output(host, event, _fitted(outcome.reply, room, event.host)), problems, outcome)


def _space_of_chat(event: HookEvent, room: Room, open_room: Callable[[str], Room]) -> Space:
    """In a window with several folders, a subagent's start has gone to the first."""
    if len(event.roots) < 2 or room.worktree_at(system.canonical(event.roots[0])):
        return room.space
    is_chat = not event.subagent and lineage.is_known_chat(room.space, event)
    return room.space if is_chat else open_room(event.roots[0]).space


def _fitted(reply: Reply, room: Room, host: str) -> Reply:
    """The reply without the names of tools, if `init` has left this agent without them."""
    if (
        any(reply)
        and any(map(advice.names_tools, reply))
        and opt_in.is_set_up(room.here.root, host)
        and host_checks.lacks_core_tools(room, host)
    ):
        return Reply(*map(advice.without_tools, reply))
    return reply


def _output(host: Host, event: HookEvent, reply: Reply) -> str:
    text = own_command.runnable(invisible.removed(reply.refusal or reply.question or reply.text))
    if reply.refusal:
        return json.dumps(host.deny(event, text))
    if reply.question:
        return json.dumps(cast(AskingHost, host).ask(event, text))
    return json.dumps(host.tell(event, text) if reply.text else {})


def wrap_up(answer: Answer, *, printed: bool) -> None:
    if answer.outcome and printed:
        answer.outcome.call.told.confirm()
    elif answer.outcome:
        answer.outcome.note_unprinted()


def _is_guarded(request: Request, root: str) -> bool:
    """Whether a repository outside the agent's own has asked for that."""
    if opt_in.is_set_up(root, request.host):
        return True
    return not request.gated and os.path.exists(Room(root).space.path)


def _last_message(transcript: str, patience: float) -> str:
    """Reads it from the transcript. The service declines, as its client may be in a sandbox."""
    if origin.current().pid != os.getpid():
        raise DeclinedError
    return transcripts.last_message(transcript, patience)


def _existing(folder: str) -> str:
    """Returns the folder, or its worktree's root if the agent has removed the folder."""
    if os.path.isdir(folder):
        return folder
    worktree = find_worktree(system.canonical(folder))
    return worktree.root if worktree else folder
