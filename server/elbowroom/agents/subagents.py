"""A subagent's task, on a host that names it only in the parent's call."""

from elbowroom.agents import events
from elbowroom.agents.events import HookEvent
from elbowroom.peers import agents, peers, state
from elbowroom.peers.agents import Identity
from elbowroom.peers.peers import Peer
from elbowroom.store.space import Space
from elbowroom.text import masked_line

_TASK_CHARS, _MOST_WAITING = 140, 20


def with_task(space: Space, peer: Peer, event: HookEvent) -> HookEvent:
    """Notes the tasks that are given out. Returns a subagent's start with its task as prompt."""
    if event.delegated and event.kind == events.AFTER:
        # A call that starts one in the background returns at once, and says which it is.
        identity = Identity(event.host, event.session, event.delegated_to, None)
        if event.delegated_to and (child := agents.find(space, identity)):
            peers.set_doing(space, child.id, masked_line(event.delegated, _TASK_CHARS))
    elif event.delegated:
        with space.transaction():
            tasks, started = state.DELEGATED.get(space, peer.id) or ({}, [])
            tasks[event.call_id or ""] = masked_line(event.delegated, _TASK_CHARS)
            state.DELEGATED.put(space, peer.id, (dict([*tasks.items()][-_MOST_WAITING:]), started))
    elif event.kind == events.PROMPT and not event.subagent:
        state.DELEGATED.drop(space, peer.id)  # those calls were refused or interrupted
    elif event.kind == events.PROMPT and peer.parent_id and not (event.prompt or peer.doing):
        return event._replace(prompt=_take(space, peer.parent_id, peer.id))
    return event


def _take(space: Space, parent_id: str, child_id: str) -> str:
    """Returns the task of a subagent that starts: all that wait, as nothing says which it is."""
    with space.transaction():
        tasks, started = state.DELEGATED.get(space, parent_id) or ({}, [])
        started = [*{*started, child_id}]
        if len(started) < len(tasks):
            state.DELEGATED.put(space, parent_id, (tasks, started))
        else:
            state.DELEGATED.drop(space, parent_id)
    distinct = list(dict.fromkeys(tasks.values()))
    return ("one of: " if len(distinct) > 1 else "") + "; ".join(distinct)
