"""What an agent is told at one hook: that hook's lines, what has waited for it, or the summary."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from elbowroom.agents import briefing, events, reminders
from elbowroom.agents.events import HookEvent, OwnTool
from elbowroom.checkpoints import loss_news
from elbowroom.collisions import kinds
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.warnings import conflicts, review
from elbowroom.news import items, notices
from elbowroom.news.items import Item
from elbowroom.news.told import Deferred
from elbowroom.peers import notes, state
from elbowroom.peers.notes import Note, Reader
from elbowroom.store.space import Space, new_id
from elbowroom.text import printable

if TYPE_CHECKING:
    from elbowroom.guard.shell.script import Script

_PREFIX = "Elbowroom: "
_SUMMARY_CHARS = 1200
_UNHEARD = "unheard"  # the topic of lines that a host did not pass on
_REMINDER = f"{_UNHEARD} reminder"
_UNHEARD_LINES = 60  # at one hook; the rest wait for the next


def leave_for(history: Space, peer_id: str, text: str, findings: Sequence[Item] = ()) -> None:
    """Leaves lines for an agent's next hook whose text the host passes on."""
    item = Item(f"{_UNHEARD} {new_id()}", json.dumps(findings) if findings else "", printable(text))
    items.post(history, peer_id, item)


def keep_for_later(call: ToolCall) -> None:
    """Leaves this hook's lines for the next one whose text the host passes on."""
    _post(call)
    call.told.confirm()


def remind_later(call: ToolCall, event: HookEvent, script: "Script | None") -> None:
    """Leaves this hook's reminders for the next one that is heard, if that is in the same turn."""
    history, peer_id = call.room.space.history, call.peer.id
    if event.kind == events.PROMPT:
        _drop_reminders(call)
    for item in reminders.due(call, event, script):
        finding = json.dumps([item._replace(text="")])
        items.post(history, peer_id, Item(f"{_REMINDER} {item.key}", finding, item.text))


def _drop_reminders(call: ToolCall) -> None:
    history, peer_id = call.room.space.history, call.peer.id
    if waiting := items.waiting(history, peer_id, _REMINDER):
        items.remove(history, peer_id, [item.key for item in waiting])


def keep_once_printed(call: ToolCall) -> None:
    """As `keep_for_later`, for an answer that has room for only a refusal or a question."""
    if call.lines:
        call.told.once_printed(partial(_post, call))


@contextmanager
def beside_hooks(call: ToolCall) -> Iterator[ToolCall]:
    """For work that ends after its hook, when the agent's next hook may be finding the same.

    Its findings count as told only when a hook delivers them, so whichever comes second is dropped.
    """
    told = Deferred()
    yield (late := call._replace(lines=[], told=told))
    _post(late, told.items)
    told.confirm()


def _post(call: ToolCall, findings: Sequence[Item] = ()) -> None:
    if call.lines:
        leave_for(call.room.space.history, call.peer.id, "\n".join(call.lines), findings)
        call.lines.clear()


def text_for(
    call: ToolCall, event: HookEvent, script: "Script | None", others: Sequence[ToolCall]
) -> str:
    """Returns all that this hook tells. `others` are the agent's calls in nested repositories."""
    if event.briefs:
        with call.tolerating():
            keep_for_later(call)
        is_new = call.told.add_if_news(call.room.space.history, call.peer.id, Item("briefing"))
        if not is_new:
            return ""
        brief = briefing.for_subagent(call.room, call.peer)
        call.add_told(reminders.told_by(brief.text, brief.knowledge))
        return _PREFIX + "\n".join([brief.text, *_reminders(call, event, script)])
    due = None
    with call.tolerating():
        if event.kind == events.PROMPT:
            _drop_reminders(call)
        due = state.SUMMARY_DUE.get(call.room.space, call.peer.id)
    if event.kind == events.START:
        with call.tolerating():
            keep_for_later(call)
        parts = [_summary(call, forgotten=bool(due))]
    elif due is not None:
        parts = [_summary(call, forgotten=due), *_news(call, others)]
    else:
        parts = [*_news(call, others), _notes(call, event)]
    text = "\n".join(filter(None, [*parts, *_reminders(call, event, script)]))
    return text and _PREFIX + text


def _reminders(call: ToolCall, event: HookEvent, script: "Script | None") -> list[str]:
    with call.tolerating():
        found = reminders.due(call, event, script)
        call.add_told(found)
        return [item.text for item in found]
    return []


def _reader(call: ToolCall) -> Reader:
    return Reader.of(call.peer, call.room.head(call.room.here).branch)


def _news(call: ToolCall, others: Sequence[ToolCall]) -> list[str]:
    earlier = list[str]()
    for each in (call, *others):
        history = each.room.space.history
        with call.tolerating():
            earlier += notices.lines_for(history, call.told)
            earlier += loss_news.for_agent(history, each.peer.id, call.told, call.room.here.root)
        with call.tolerating():
            earlier += _unheard(each)
    return [*earlier, *call.lines]


def _notes(call: ToolCall, event: HookEvent) -> str:
    # A tool of ours delivers notes itself, and read_notes would otherwise find none left.
    if not isinstance(event.action, OwnTool):
        with call.tolerating():
            waiting, text = notes.to_deliver(call.room.space, _reader(call))
            _read_once_printed(call, waiting)
            return text
    return ""


def _unheard(call: ToolCall) -> list[str]:
    history, lines = call.room.space.history, list[str]()
    for item in items.waiting(history, call.peer.id, _UNHEARD):
        if len(lines) < _UNHEARD_LINES:
            findings = [Item(*each) for each in json.loads(item.version or "[]")]
            if not findings or any(map(call.is_news, findings)):
                lines += item.text.split("\n")
            call.add_told(findings)
            call.told.remove(history, call.peer.id, [item.key])
    return lines


def _read_once_printed(call: ToolCall, shown: Sequence[Note]) -> None:
    if shown:
        call.told.once_printed(partial(notes.mark_read, call.room.space, _reader(call), shown))


def _summary(call: ToolCall, forgotten: bool) -> str:
    """Returns the summary. After its context was compacted, an agent has `forgotten` the last."""
    space, peer_id = call.room.space, call.peer.id
    brief = briefing.compose(
        call.room, call.peer, _reader(call), _SUMMARY_CHARS - len(_PREFIX), forgotten=forgotten
    )
    call.problems.extend(brief.problems)
    call.told.once_printed(partial(state.SUMMARY_DUE.drop, space, peer_id))
    _read_once_printed(call, brief.notes)
    call.add_told(reminders.told_by(brief.text, brief.knowledge))
    of_merges = [each for each in brief.collisions if each.kind in kinds.OF_MERGES]
    conflicts.count_as_told(call, call.room.here, of_merges)
    with call.tolerating():
        review.begin(call)
    return brief.text
