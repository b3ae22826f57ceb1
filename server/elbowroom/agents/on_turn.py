"""Where an agent's turn begins and ends."""

from collections.abc import Sequence

from elbowroom.agents import background, events, idle_calls, outcome
from elbowroom.agents.events import HookEvent
from elbowroom.agents.outcome import Acted, Unclosed
from elbowroom.authorship import turns
from elbowroom.checkpoints import effects, pruning, tracing
from elbowroom.checkpoints.unfinished import Unfinished
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import agents


def begin(call: ToolCall, event: HookEvent) -> Acted:
    """Starts a turn at a prompt. A notice starts one only if it wakes an agent that had stopped."""
    room, is_prompt = call.room, event.kind == events.PROMPT
    with call.tolerating():
        background.collect(call, event.tasks_ended)
    unclosed = end(call) if is_prompt else []  # an interrupted turn sends no stop
    problem = effects.of_worktree(room, room.here, is_thorough=True).problem
    call.note(problem)
    with call.tolerating():
        turns.current(room.space.history, call.peer.id)
        effects.of_removed_worktrees(room)
        tracing.keep(room)
        pruning.prune_if_due(room)
    if is_prompt:
        with call.tolerating():
            agents.hear_prompt(room.space, call.peer, event.prompt)
    return Acted(unfinished=[Unfinished(room, room.here)] if problem else [], unclosed=unclosed)


def end(call: ToolCall) -> Sequence[Unclosed]:
    """Closes the calls that got no second hook, and ends the turn."""
    unclosed = []
    with call.tolerating():
        unclosed = outcome.close(call, idle_calls.without_second_hook(call))
        background.collect(call)
        turns.end(call.room.space.history, call.peer.id)
    return unclosed
