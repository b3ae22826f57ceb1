"""Tells an agent what is remembered, at the prompt or the command that it bears on."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from elbowroom.agents import events, turn_records
from elbowroom.agents.events import HookEvent, Shell
from elbowroom.guard.shell import file_commands
from elbowroom.guard.tool_call import ToolCall
from elbowroom.memory import recall
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.search import relevance
from elbowroom.memory.timeline import query, turns
from elbowroom.news import items
from elbowroom.news.items import Item
from elbowroom.text import age, both_ends, one_line, quoted

if TYPE_CHECKING:
    from elbowroom.guard.shell.script import Script

_AT_ONCE = 2
_LESSON_CHARS, _TASK_CHARS, _FINDING_CHARS = 400, 80, 240
_KNOWLEDGE, _QUOTED, _CONTEXT = "knowledge", "quoted", "context"  # topics of news
_KNOWN_BY_CHARS = 30  # a sentence is known by its beginning, however it was cut
_QUOTATION = re.compile(r'"(?:[^"\\]|\\.)*"')
_SENTENCE_END = re.compile(r"(?<=[.!?…]) ")
_CAUSE = (
    r"(?i)\b(?:because|caused?|culprit|due to|found that|turn(?:s|ed) out|(?:bug|problem) was)\b"
)


class _Reminder(NamedTuple):
    item: Item
    author: str
    at: float


def due(call: ToolCall, event: HookEvent, script: Script | None) -> list[Item]:
    """Returns what the agent's context lacks. The caller counts each item as told."""
    if event.kind == events.PROMPT and event.prompt:
        found = _at_prompt(call, event.prompt)
    elif event.kind == events.BEFORE and isinstance(event.action, Shell) and script:
        found = _at_command(call, script)
    else:
        return []
    # Cut first: a repeated prompt or command must not work its way down to weaker matches.
    return [each.item for each in found[:_AT_ONCE] if not _is_known(call, each)]


def _at_prompt(call: ToolCall, prompt: str) -> list[_Reminder]:
    if not (asked := relevance.passages(prompt)):
        return []
    recall.catch_up(call.room)
    found = list(map(_of_lesson, recall.for_prompt(call.room, asked)[:_AT_ONCE]))
    if turn_records.is_on() and (turn := next(recall.earlier_turns(call.room, asked), None)):
        finding = _of_turn(call, turn)
        found[1:1] = [] if _is_known(call, finding) else [finding]
    return found


def _at_command(call: ToolCall, script: Script) -> list[_Reminder]:
    commands = [each.words for each in script.commands if not file_commands.only_reads(each)]
    if not commands:
        return []
    recall.catch_up(call.room)
    return list(map(_of_lesson, recall.for_commands(call.room, commands)[:_AT_ONCE]))


def _of_lesson(lesson: recall.Lesson) -> _Reminder:
    if isinstance(lesson, knowledge.Knowledge):
        item = _item_of(lesson)._replace(text=f"This may apply, a {lesson.line(_LESSON_CHARS)}")
        return _Reminder(item, lesson.author, lesson.updated_at)
    words = quoted(query.decided(lesson), _LESSON_CHARS)
    text = f"This may apply, a decision by {one_line(lesson.agent)}: {words}"
    return _Reminder(Item(_keys_of(words)[0], text=text), lesson.agent, lesson.created_at)


def _item_of(item: knowledge.Knowledge) -> Item:
    """The same as when one of its files brings it."""
    return Item(f"{_KNOWLEDGE} {item.id}", str(item.updated_at))


def _of_turn(call: ToolCall, turn: turns.Turn) -> _Reminder:
    finding = quoted(_finding(turn), _FINDING_CHARS)
    text = (
        f"{age(time.time() - turn.last_at)} ago, {one_line(turn.agent, 40)} was asked "
        f"{quoted(turn.prompt, _TASK_CHARS)} and said: {finding}"
    )
    # A subagent has reported to its parent.
    author = call.peer.name if turn.parent == call.peer.name else turn.agent
    return _Reminder(Item(_keys_of(finding)[0], text=text), author, turn.last_at)


def _finding(turn: turns.Turn) -> str:
    """Its last message. Of a long one, the part that names a cause, or else both ends."""
    message = " ".join(turn.message.split())
    sentences = _SENTENCE_END.split(message) if len(message) > _FINDING_CHARS else []
    for at, sentence in enumerate(sentences):
        if re.search(_CAUSE, sentence):
            return "… " * bool(at) + " ".join(sentences[at:])
    return both_ends(message, _FINDING_CHARS)


def _keys_of(quotation: str) -> list[str]:
    """A key for each of its sentences that is long enough to be told from others."""
    sentences = [each.lstrip("… ") for each in _SENTENCE_END.split(quotation[1:-1])]
    telling = [each for each in sentences if len(each) >= _KNOWN_BY_CHARS] or [quotation]
    return [f"{_QUOTED} {crc32(each[:_KNOWN_BY_CHARS].encode()):x}" for each in telling]


def _is_known(call: ToolCall, reminder: _Reminder) -> bool:
    """Whether the agent was told it in this context, or wrote it there itself."""
    if reminder.author == call.peer.name:
        began_at = float(call.told_version(_CONTEXT) or call.peer.started_at)
        if reminder.at >= began_at:
            return True
    return not call.is_news(reminder.item)


def told_by(summary: str, lessons: Iterable[knowledge.Knowledge]) -> list[Item]:
    """Returns the items for the lessons that a summary lists, and for all that it quotes."""
    quotations = [Item(key) for each in _QUOTATION.findall(summary) for key in _keys_of(each)]
    return [*map(_item_of, lessons), *quotations]


def forget(call: ToolCall) -> None:
    """The agent's context is compacted or cleared, so that all may come again."""
    history, peer_id = call.room.space.history, call.peer.id
    for topic in (_KNOWLEDGE, _QUOTED):
        items.remove(history, peer_id, items.told_keys(history, peer_id, topic))
    items.mark_told(history, peer_id, [Item(_CONTEXT, str(time.time()))])
