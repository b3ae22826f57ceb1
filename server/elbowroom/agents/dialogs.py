"""Notes what an agent's turn waits for: a command's end, a permission, or an answer."""

import os
import time
from contextlib import suppress

from elbowroom import system
from elbowroom.agents import events, logging_edits, questions, scripts, turn_records
from elbowroom.agents.events import HookEvent, OtherTool, OwnTool, Read, Shell
from elbowroom.guard.shell.script import Script
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import activity, running
from elbowroom.peers.activity import Dialog, Pending, Transcript
from elbowroom.peers.running import Command
from elbowroom.text import both_ends, listing, masked_line, one_line

_SHOWN_CHARS, _MOST_COMMANDS = 300, 20
_SAME_BATCH_SECONDS = 2.0


def follow(call: ToolCall, event: HookEvent, script: Script | None = None) -> None:
    """Call it once the event has been acted on, unless its call was refused."""
    space, kind = call.room.space, event.kind
    if kind in (events.START, events.COMPACT, events.TASK_END):
        return
    if kind in (events.BEFORE, events.AFTER, events.NOTICE) and not _begins_a_wait(event):
        known = activity.pending(space, call.peer.id)
        if not (known.dialog or known.closing_question is not None or known.commands):
            return
    dialog = _dialog(call, event) if kind == events.DIALOG or event.question is not None else None
    question = _closing_question(call, event.message) if event.message else None
    with activity.changing(space, call.peer.id) as pending:
        if kind in (events.PROMPT, events.STOP, events.END):
            pending.commands, pending.dialog = {}, None
        if event.message or kind not in (events.STOP, events.MESSAGE):
            pending.closing_question = None if kind == events.END else question
        if kind == events.STOP:
            pending.stopped_at = time.time()
        elif kind in (events.BEFORE, events.AFTER, events.DIALOG, events.ANSWERED):
            _on_call(pending, call.command_id, event, script, dialog)
        pending.transcript = _transcript(event) or pending.transcript


def _begins_a_wait(event: HookEvent) -> bool:
    is_command = isinstance(event.action, Shell)
    return event.kind == events.BEFORE and (is_command or event.question is not None)


def _on_call(
    pending: Pending, call: str, event: HookEvent, script: Script | None, dialog: Dialog | None
) -> None:
    old = pending.dialog
    if event.kind == events.AFTER:
        pending.commands.pop(call, None)
        if old and not _runs_beside(old, call, event):
            pending.dialog = None
    elif dialog:
        dialog = dialog._replace(call=_waiting_call(pending, dialog, event))
        is_repeat = old and old.kind == dialog.kind == activity.ANSWER and old.text
        pending.dialog = old if is_repeat and event.kind == events.DIALOG else dialog
    else:
        pending.dialog = None
    if event.kind == events.BEFORE and script and isinstance(event.action, Shell):
        words = running.checksums(word for each in script.commands for word in each.words)
        earlier = [each for each in pending.commands.items() if each[0] != call]
        command = Command(time.time(), words, event.in_editor or event.hides_commands)
        pending.commands = dict([*earlier[-_MOST_COMMANDS:], (call, command)])


def _runs_beside(dialog: Dialog, call: str, event: HookEvent) -> bool:
    """Whether a call that has ended was made together with the one that still waits."""
    if dialog.call in ("", call):
        return False
    return isinstance(event.action, Shell) or time.time() - dialog.at < _SAME_BATCH_SECONDS


def _waiting_call(pending: Pending, dialog: Dialog, event: HookEvent) -> str:
    """A dialog may name its command without the folder, or only in a sentence."""
    if not isinstance(event.action, Shell) or dialog.call in pending.commands:
        return dialog.call
    words = set(running.checksums(event.action.command.split()))

    def likeness(call: str) -> tuple[int, float]:
        return len(words.intersection(pending.commands[call].words)), pending.commands[call].at

    return max(pending.commands, key=likeness, default="")


def _dialog(call: ToolCall, event: HookEvent) -> Dialog:
    waiting = call.command_id if event.action or event.tool else ""
    if event.question is None:
        return Dialog(activity.PERMISSION, time.time(), _wanted(call, event), waiting)
    return Dialog(activity.ANSWER, time.time(), _kept(call, event.question), waiting)


def _wanted(call: ToolCall, event: HookEvent) -> str:
    """Returns what permission is asked for. A command is shown as the timeline would show it."""
    action = event.action
    if isinstance(action, Shell):
        script = scripts.of_call(call, action, has_run=True)
        return f"Run {logging_edits.shown_command(call.room, script, _SHOWN_CHARS)}"
    if isinstance(action, list | Read):
        files = [action.path] if isinstance(action, Read) else [each.path for each in action]
        paths = [system.relative_to(call.room.here.root, file) or file for file in files]
        verb = "Read" if isinstance(action, Read) else "Edit"
        return masked_line(f"{verb} {listing(paths, 3)}", _SHOWN_CHARS)
    tool = action.name if isinstance(action, OtherTool | OwnTool) else event.tool
    return masked_line(f"Use {tool}", _SHOWN_CHARS) if tool else ""


def _closing_question(call: ToolCall, message: str) -> str | None:
    question = questions.closing(message)
    return None if question is None else _kept(call, message, is_message=True)


def _kept(call: ToolCall, text: str, *, is_message: bool = False) -> str:
    """A message is masked as a whole, since a part of a secret may not look like one."""
    if not turn_records.is_on():
        return ""
    masked = turn_records.kept(call.room, call.peer, text)
    question = (questions.closing(masked) or "") if is_message else masked
    return both_ends(one_line(question, len(question)), _SHOWN_CHARS)


def _transcript(event: HookEvent) -> Transcript | None:
    if event.interruptions is None:
        return None
    path, sign = event.interruptions
    with suppress(OSError, ValueError):
        return Transcript(path, os.path.getsize(path), sign)
    return Transcript(path, 0, sign)
