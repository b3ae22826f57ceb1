"""Notes what an agent's turn waits for: a command's end, a permission, or an answer."""

import os
import time
from typing import TYPE_CHECKING

from elbowroom import system
from elbowroom.agents import events, logging_edits, questions, scripts, turn_records
from elbowroom.agents.events import HookEvent, Read, Shell
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import activity, peers, running
from elbowroom.peers.activity import Dialog, Pending
from elbowroom.peers.running import Command
from elbowroom.peers.transcripts import Transcript
from elbowroom.text import both_ends, listing, masked_line, one_line

if TYPE_CHECKING:
    from elbowroom.guard.shell.script import Script

_SHOWN_CHARS, _MOST_COMMANDS = 300, 20
_SAME_BATCH_SECONDS = 2.0
_HARMLESS = events.fingerprint(None)  # of any call that neither reads nor writes a file


def follow(call: ToolCall, event: HookEvent, script: "Script | None" = None) -> None:
    """Call it once the event has been acted on, unless its call was refused."""
    space, kind = call.room.space, event.kind
    if kind in (events.START, events.COMPACT, events.TASK_END):
        return
    dialog = _dialog(call, event) if kind == events.DIALOG or event.question is not None else None
    question = _closing_question(call, event.message) if event.message else None
    with activity.changing(space, call.peer.id) as pending:
        if event.message or kind not in (events.STOP, events.MESSAGE):  # either may come first
            pending.closing_question = None if kind == events.END else question
        if kind in (events.PROMPT, events.STOP, events.END):
            pending.commands, pending.dialogs = {}, []
            pending.stopped_at = time.time() if kind == events.STOP else pending.stopped_at
        elif kind == events.DIALOG and dialog:
            _at_dialog(pending, dialog, event)
        elif kind == events.BEFORE:
            _before(pending, call.command_id, event, script)
            pending.dialogs += [dialog] if dialog else []
        elif kind == events.AFTER:
            _after(pending, call.command_id, event)
        elif kind == events.ANSWERED:
            pending.dialogs = []
        # A host may report the end of an interrupted command, and then nothing more.
        ends_command = kind == events.AFTER and isinstance(event.action, Shell)
        if event.interruptions_in and not ends_command:
            pending.transcript = Transcript.as_it_is(event.interruptions_in)
    if kind == events.PROMPT and not event.subagent:
        _close_dialogs_of_subagents(call)


def _close_dialogs_of_subagents(call: ToolCall) -> None:
    """Their user has got past them, to type a prompt."""
    for peer in peers.live(call.room.space):
        if peer.parent_id == call.peer.id:
            with activity.changing(call.room.space, peer.id) as pending:
                pending.dialogs = []


def _before(pending: Pending, call: str, event: HookEvent, script: "Script | None") -> None:
    """A further call shows that the dialogs are over. Only harmless ones are made side by side."""
    pending.dialogs = [e for e in pending.dialogs if e.call == _HARMLESS and _is_fresh(e)]
    if script and isinstance(event.action, Shell):
        words = running.checksums(word for each in script.commands for word in each.words)
        earlier = [each for each in pending.commands.items() if each[0] != call]
        command = Command(time.time(), words, event.in_editor or event.hides_commands)
        pending.commands = dict([*earlier[-_MOST_COMMANDS:], (call, command)])


def _after(pending: Pending, call: str, event: HookEvent) -> None:
    pending.commands.pop(call, None)
    if own := next((each for each in pending.dialogs if each.call in ("", call)), None):
        pending.dialogs.remove(own)
    elif not isinstance(event.action, Shell):  # or it may have run all the while
        pending.dialogs = list(filter(_is_fresh, pending.dialogs))


def _is_fresh(dialog: Dialog) -> bool:
    return time.time() - dialog.at < _SAME_BATCH_SECONDS


def _at_dialog(pending: Pending, dialog: Dialog, event: HookEvent) -> None:
    if dialog.kind == activity.ANSWER and any(e.kind == dialog.kind for e in pending.dialogs):
        return  # the question tool's own hook has told it
    dialog = dialog._replace(call=_waiting_call(pending, dialog, event))
    beside = [each for each in pending.dialogs if each.call == dialog.call == _HARMLESS]
    pending.dialogs = [*beside[-_MOST_COMMANDS:], dialog]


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
    wanted = event.wanted or (event.tool and f"Use {event.tool}")
    return masked_line(wanted.replace(f"{call.room.here.root}{os.sep}", ""), _SHOWN_CHARS)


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
