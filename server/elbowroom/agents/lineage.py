"""Finds whose an event is, on hosts whose subagents are named only at their start and their stop.

In between, Cursor gives a subagent a conversation id that it has never announced, and VS Code gives
it its parent's. So the order of events has to tell.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

from elbowroom.agents import events
from elbowroom.agents.events import HookEvent
from elbowroom.client import marks
from elbowroom.peers import agents, peers, state
from elbowroom.peers.agents import Identity
from elbowroom.store.space import Space

_MOST_KEPT = 50
_FIRST_EVENT_SECONDS = 120.0  # a subagent that has done nothing for this long claims no stranger


class _Child(NamedTuple):
    host: str
    session: str  # of the chat that it works for
    id: str
    acts_as: str  # its own id, or that of the subagent which started it
    started_at: float
    sign: str = ""  # what its events are known by: a conversation id, or its task's digest
    is_running: bool = True


def resolved(space: Space, event: HookEvent) -> HookEvent:
    """Returns the event with its true session and subagent. It may be asked twice for one event."""
    found, changed = _worked_out(space, event)
    if changed:  # few events need the lock
        with space.transaction():
            found, changed = _worked_out(space, event)
            if changed:
                state.SUBAGENTS.put(space, state.NOBODY, changed[-_MOST_KEPT:])
    return found


def _worked_out(space: Space, event: HookEvent) -> tuple[HookEvent, list[_Child] | None]:
    """Also returns the list of subagents, if the event changes it."""
    stored = [_Child(*each) for each in state.SUBAGENTS.get(space, state.NOBODY) or ()]
    children = list(stored)
    if event.subagent:
        event = _at_start_or_stop(space, children, event)
    elif event.kin == events.AS_PARENT:
        event = _under_parents_id(space, children, event)
    else:
        event = _under_own_id(space, children, event)
    return event, None if children == stored else children


def is_known_chat(space: Space, event: HookEvent) -> bool:
    return agents.find(space, Identity(event.host, event.session, None, None)) is not None


def _replace(children: list[_Child], old: _Child, new: _Child) -> _Child:
    children[children.index(old)] = new
    return new


def _signed(children: list[_Child], sign: str | None) -> _Child | None:
    return next((each for each in reversed(children) if sign and each.sign == sign), None)


def _running(children: list[_Child], host: str, session: str | None = None) -> list[_Child]:
    """Returns those of this chat, or of any."""
    of_host = (each for each in children if each.is_running and each.host == host)
    return [each for each in of_host if session in (None, each.session)]


def _unsigned(running: list[_Child]) -> Iterator[_Child]:
    oldest = time.time() - _FIRST_EVENT_SECONDS
    return (each for each in running if not each.sign and each.started_at > oldest)


def _as(child: _Child, event: HookEvent) -> HookEvent:
    return event._replace(session=child.session, subagent=child.acts_as)


def _at_start_or_stop(space: Space, children: list[_Child], event: HookEvent) -> HookEvent:
    name, starter = event.subagent or "", _signed(children, event.session)
    child = next((each for each in children if each.id == name), None)
    if child is None:
        session, acts_as = (starter.session, starter.acts_as) if starter else (event.session, name)
        children.append(child := _Child(event.host, session, name, acts_as, time.time()))
    child = _replace(children, child, child._replace(is_running=event.kind != events.END))
    if not _running(children, event.host, child.session):
        # Those that ran side by side may have been mixed up, so one may have acted after its stop.
        siblings = (each for each in children if each.session == child.session)
        _end(space, [each for each in siblings if each.acts_as != child.acts_as])
    # One that a subagent starts counts as that subagent, which goes on.
    return _as(child, event if child.acts_as == name else event._replace(kind=events.AFTER))


def _end(space: Space, children: list[_Child]) -> None:
    for each in children:
        if peer := agents.find(space, Identity(each.host, each.session, each.acts_as, None)):
            peers.leave(space, peer.id)


def _under_parents_id(space: Space, children: list[_Child], event: HookEvent) -> HookEvent:
    """A subagent's task comes as a prompt. While several run, their calls count as the parent's."""
    running = _running(children, event.host, event.session)
    if event.kind == events.PROMPT:
        sign = marks.digest(event.prompt)
        if child := _signed(running, sign) or next(_unsigned(running), None):
            return _as(_replace(children, child, child._replace(sign=sign)), event)
    if event.kind in (events.PROMPT, events.STOP):  # an interrupted one sends no stop
        for each in running:
            _replace(children, each, each._replace(is_running=False))
        _end(space, running)
        return event
    return _as(running[0], event) if len(running) == 1 and event.action is not None else event


def _under_own_id(space: Space, children: list[_Child], event: HookEvent) -> HookEvent:
    """A conversation that begins with a call, just after a subagent's start, is that subagent."""
    child = _signed(children, event.session)
    if child and event.kind == events.PROMPT:  # only a person's chat gets one
        _replace(children, child, child._replace(sign=""))
        return event
    if child:
        return _as(child, event)
    if event.kind not in (events.BEFORE, events.AFTER) or is_known_chat(space, event):
        return event
    starter = _signed(children, event.parent_hint)
    chat = starter.session if starter else event.parent_hint
    chat = chat if chat and is_known_chat(space, event._replace(session=chat)) else None
    if child := next(_unsigned(_running(children, event.host, chat)), None):
        return _as(_replace(children, child, child._replace(sign=event.session)), event)
    return event._replace(session=chat, subagent=event.session) if chat else event
