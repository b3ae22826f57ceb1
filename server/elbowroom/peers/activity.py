"""What an agent's turn is in the middle of: a command, a dialog, or nothing any more.

Hooks note what begins. What ends without a hook is found here, by whoever asks.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field
from typing import NamedTuple, Protocol

from elbowroom.client import native
from elbowroom.peers import running, state
from elbowroom.peers.running import Command
from elbowroom.peers.transcripts import Transcript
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


@dataclass
class Pending:
    commands: dict[str, Command] = field(default_factory=dict)  # by fingerprint
    dialogs: list[Dialog] = field(default_factory=list)  # the first is the one that is shown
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
    commands, dialogs, transcript, *rest = stored
    return Pending(
        {call: Command(*each) for call, each in commands.items()},
        [Dialog(*each) for each in dialogs],
        transcript and Transcript(*transcript),
        *rest,
    )


@contextmanager
def changing(space: Space, peer_id: str) -> Iterator[Pending]:
    with space.transaction():
        found = pending(space, peer_id)
        before = astuple(found)
        yield found
        if (after := astuple(found)) != before:
            state.PENDING.put(space, peer_id, after)


def of(space: Space, agent: Agent, *, is_active: bool) -> Activity:
    """`is_active` says that it has been heard from lately, and so needs no sign of work."""
    open_now = pending(space, agent.id)
    if not agent.active_until:
        since, question = open_now.stopped_at or agent.seen_at, open_now.closing_question
        return Activity(IDLE, since) if question is None else Activity(ANSWER, since, question)
    found = _state(open_now, agent) or (WORKING if is_active else IDLE)
    if found == WORKING:
        began = state.PROMPTED_AT.get(space, agent.id) or agent.seen_at
        return Activity(WORKING, began, is_in_turn=True)
    if found in (PERMISSION, ANSWER):
        return Activity(found, open_now.dialogs[0].at, open_now.dialogs[0].text, is_in_turn=True)
    return Activity(found, agent.seen_at)


def _state(open_now: Pending, agent: Agent) -> str | None:
    """None if nothing tells."""
    told = open_now.transcript.tells_of_interruption() if open_now.transcript else None
    host = agent.pid if agent.pid_namespace == native.pid_namespace() else None
    commands = open_now.commands
    if told:  # a subagent in the background goes on all the same
        goes_on = host and any(running.is_running(host, c, surely=True) for c in commands.values())
        return WORKING if goes_on else INTERRUPTED
    if dialog := next(iter(open_now.dialogs), None):
        if host and (asked := commands.get(dialog.call)):
            if running.is_running(host, asked, surely=True):
                return WORKING
            if told is None and running.was_seen(host, asked):
                return INTERRUPTED
        return dialog.kind
    last = max(commands.values(), default=None)
    if not (host and last) or time.time() - last.at < _START_SECONDS:
        return None
    if any(running.is_running(host, c, surely=c.may_be_unseen) for c in commands.values()):
        return WORKING
    # A call that a rule of the host's has denied gets no second hook either, and the agent goes on.
    has_gone_on = told is False or agent.seen_at > last.at + _SAME_HOOK_SECONDS
    return None if has_gone_on or last.may_be_unseen else INTERRUPTED
