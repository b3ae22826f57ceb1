"""What an agent's turn is in the middle of: a command, a dialog, or nothing any more.

Hooks note what begins. What ends without a hook is found here, by whoever asks.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, field
from functools import lru_cache
from typing import NamedTuple, Protocol

from elbowroom import limits
from elbowroom.client import native
from elbowroom.peers import running, state
from elbowroom.peers.running import Command
from elbowroom.store.space import Space

WORKING, PERMISSION, ANSWER, INTERRUPTED, IDLE = (
    "working",
    "permission",
    "answer",
    "interrupted",
    "idle",
)

_START_SECONDS = 5.0  # from a command's first hook to its process, past other hooks and checks
_SAME_HOOK_SECONDS = 0.5


class Agent(Protocol):
    """A `Peer`, whose module asks this one."""

    @property
    def id(self) -> str: ...
    @property
    def pid(self) -> int | None: ...
    @property
    def pid_namespace(self) -> str | None: ...
    @property
    def seen_at(self) -> float: ...
    @property
    def active_until(self) -> float: ...


class Dialog(NamedTuple):
    kind: str  # PERMISSION or ANSWER
    at: float
    text: str
    call: str = ""  # the fingerprint of the call that waits, if that is known


class Transcript(NamedTuple):
    """The host's own record of the session, which alone tells of an Esc."""

    path: str
    size: int  # at the last hook that noted anything
    interruption: str  # what the host writes then


@dataclass
class Pending:
    commands: dict[str, Command] = field(default_factory=dict)  # by fingerprint
    dialog: Dialog | None = None
    transcript: Transcript | None = None
    closing_question: str | None = None  # of its last message; empty if words are not kept
    stopped_at: float | None = None


class Activity(NamedTuple):
    state: str
    since: float
    question: str = ""
    is_in_turn: bool = False


def pending(space: Space, peer_id: str) -> Pending:
    if (stored := state.PENDING.get(space, peer_id)) is None:
        return Pending()
    commands, dialog, transcript, *rest = stored
    return Pending(
        {call: Command(*each) for call, each in commands.items()},
        dialog and Dialog(*dialog),
        transcript and Transcript(*transcript),
        *rest,
    )


@contextmanager
def changing(space: Space, peer_id: str) -> Iterator[Pending]:
    with space.transaction():
        found = pending(space, peer_id)
        yield found
        state.PENDING.put(space, peer_id, astuple(found))


def of(space: Space, agent: Agent, *, is_active: bool) -> Activity:
    """`is_active` says that it has been heard from lately, and so needs no sign of work."""
    open_now = pending(space, agent.id)
    if not agent.active_until:
        since = max(open_now.stopped_at or 0, agent.seen_at)
        question = open_now.closing_question if since == open_now.stopped_at else None
        return Activity(IDLE, since) if question is None else Activity(ANSWER, since, question)
    found = _state(open_now, agent) or (WORKING if is_active else IDLE)
    if found == WORKING:
        began = state.PROMPTED_AT.get(space, agent.id) or agent.seen_at
        return Activity(WORKING, began, is_in_turn=True)
    if (dialog := open_now.dialog) and found == dialog.kind:
        return Activity(found, dialog.at, dialog.text, is_in_turn=True)
    return Activity(found, agent.seen_at)


def _state(open_now: Pending, agent: Agent) -> str | None:
    """None if nothing tells."""
    written = _written_since(open_now.transcript)
    if written and written.at > agent.seen_at and written.is_interrupted:
        return INTERRUPTED
    host = agent.pid if agent.pid_namespace == native.pid_namespace() else None
    commands, dialog = open_now.commands, open_now.dialog
    if dialog:
        if host and (asked := commands.get(dialog.call)):
            if running.is_running(host, asked, surely=True):
                return WORKING
            if not written and running.was_seen(host, asked):
                return INTERRUPTED
        return dialog.kind
    last = max(commands.values(), default=None)
    if not (host and last) or time.time() - last.at < _START_SECONDS:
        return None
    if any(running.is_running(host, c, surely=c.may_be_unseen) for c in commands.values()):
        return WORKING
    # A call that a rule of the host's has denied gets no second hook either, and the agent goes on.
    has_gone_on = written or agent.seen_at > last.at + _SAME_HOOK_SECONDS
    return None if has_gone_on or last.may_be_unseen else INTERRUPTED


class _Written(NamedTuple):
    at: float
    is_interrupted: bool


def _written_since(transcript: Transcript | None) -> _Written | None:
    with suppress(OSError, ValueError):
        if transcript and (info := os.stat(transcript.path)).st_size > transcript.size:
            return _Written(info.st_mtime, _tells_of_interruption(transcript, info.st_size))
    return None


@lru_cache(maxsize=64)
def _tells_of_interruption(transcript: Transcript, size: int) -> bool:
    with open(transcript.path, "rb") as file:
        file.seek(max(transcript.size, size - limits.TRANSCRIPT_BYTES))
        return transcript.interruption.encode() in file.read(limits.TRANSCRIPT_BYTES)
