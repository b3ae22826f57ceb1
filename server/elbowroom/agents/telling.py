"""What an agent is told at one hook: that hook's lines, what has waited for it, or the summary."""

import time
from collections.abc import Sequence
from functools import partial

from elbowroom.agents import briefing, events
from elbowroom.agents.events import HookEvent, OwnTool
from elbowroom.checkpoints import loss_news
from elbowroom.guard.news import review
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import notes, state
from elbowroom.peers.notes import Note, Reader

_PREFIX = "Elbowroom: "
_SUMMARY_CHARS = 1200
_TWICE_SECONDS = 10.0
_LINES_KEPT = 60


def keep_for_later(call: ToolCall) -> None:
    """The host would not pass the text on now, so the next hook that it hears carries it."""
    if call.lines:
        earlier = state.UNHEARD.get(call.room.space, call.peer.id) or []
        state.UNHEARD.put(call.room.space, call.peer.id, [*earlier, *call.lines][-_LINES_KEPT:])
        call.lines.clear()
    call.told.confirm()


def text_for(call: ToolCall, event: HookEvent, others: Sequence[ToolCall]) -> str:
    """`others` are the agent's calls in nested repositories, whose losses it must hear of too."""
    if event.briefs:
        keep_for_later(call)
        is_new = call.told.is_first_time(call.room.space, call.peer.id, state.BRIEFED)
        return _PREFIX + briefing.for_subagent(call.room, call.peer) if is_new else ""
    forgotten = False
    with call.tolerating():
        forgotten = bool(state.SUMMARY_DUE.get(call.room.space, call.peer.id))
    if forgotten or event.kind == events.START:
        keep_for_later(call)
        text = _summary(call, event, forgotten)
        with call.tolerating():
            review.note_summary(call, text)
    else:
        text = _news(call, event, others)
    return text and _PREFIX + text


def _reader(call: ToolCall) -> Reader:
    return Reader.of(call.peer, call.room.head(call.room.here).branch)


def _news(call: ToolCall, event: HookEvent, others: Sequence[ToolCall]) -> str:
    space, lost, unheard, note_text = call.room.space, [], list[str](), ""
    here = call.room.here.root
    for each in (call, *others):
        with call.tolerating():
            lost += loss_news.notices_for(each.room.space.history, call.told)
            lost += loss_news.lines_for(each.room.space.history, each.peer.id, call.told, here)
    with call.tolerating():
        if unheard := state.UNHEARD.get(space, call.peer.id) or []:
            call.told.once_printed(partial(_heard, call, unheard))
        # A tool of ours delivers notes itself, and read_notes would otherwise find none left.
        if not isinstance(event.action, OwnTool):
            waiting, note_text = notes.to_deliver(space, _reader(call))
            _read_once_printed(call, waiting)
    return "\n".join(filter(None, [*lost, *unheard, *call.lines, note_text]))


def _heard(call: ToolCall, lines: list[str]) -> None:
    space, peer_id = call.room.space, call.peer.id
    with space.transaction():
        waiting = state.UNHEARD.get(space, peer_id) or []
        state.UNHEARD.put(space, peer_id, [line for line in waiting if line not in lines])


def _read_once_printed(call: ToolCall, shown: Sequence[Note]) -> None:
    if shown:
        call.told.once_printed(partial(notes.mark_read, call.room.space, _reader(call), shown))


def _summary(call: ToolCall, event: HookEvent, forgotten: bool) -> str:
    """An agent has `forgotten` the last summary once its context has been compacted."""
    space, peer_id = call.room.space, call.peer.id
    brief = briefing.compose(
        call.room, call.peer, _reader(call), _SUMMARY_CHARS - len(_PREFIX), forgotten=forgotten
    )
    call.problems.extend(brief.problems)
    said = (event.start_cause, brief.text)
    last = None if forgotten else state.SUMMARY.get(space, peer_id)
    if last and time.time() - last[0] < _TWICE_SECONDS and tuple(last[1:]) == said:
        return ""
    call.told.once_printed(partial(state.SUMMARY.put, space, peer_id, (time.time(), *said)))
    call.told.once_printed(partial(state.SUMMARY_DUE.drop, space, peer_id))
    _read_once_printed(call, brief.notes)
    return brief.text
