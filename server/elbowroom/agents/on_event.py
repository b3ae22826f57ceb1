"""What each event of an agent's host does: the agent arrives, the event is acted on, it is told."""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from elbowroom import system
from elbowroom.agents import (
    background,
    callers,
    dialogs,
    events,
    idle_calls,
    on_edit,
    on_shell,
    on_turn,
    outcome,
    reminders,
    scripts,
    subagents,
    telling,
    terminals,
    turn_records,
)
from elbowroom.agents.events import HookEvent, OtherTool, OwnTool, Read, Shell
from elbowroom.agents.outcome import Acted, Outcome, Reply, Unclosed
from elbowroom.agents.visits import Visits, earlier_roots
from elbowroom.checkpoints import tracing
from elbowroom.client import hook_time
from elbowroom.edits.edit import Edit
from elbowroom.errors import SpaceError
from elbowroom.git import deadline
from elbowroom.guard import late_verdicts, reads, wandering
from elbowroom.guard.shell import file_commands
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.warnings import review, unblocked
from elbowroom.memory import recall
from elbowroom.memory.knowledge import knowledge
from elbowroom.news.told import Told
from elbowroom.peers import agents, state
from elbowroom.peers.agents import Identity
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room

if TYPE_CHECKING:
    from elbowroom.guard.shell.script import Script

# Parts of a hook's usual time. A command that destroys files gets all that the hook has.
_EDIT_SECONDS, _CHECKPOINT_SECONDS = 1.1, 1.5
_ONLY_NOTED = (events.MESSAGE, events.ANSWERED)
_WITHOUT_REPLY = (*_ONLY_NOTED, events.DIALOG, events.TASK_END, events.STOP, events.END)
_FORGETTING = ("compact", "clear")  # causes of a start
_QUESTION = "Elbowroom: this cannot be undone."


class Hook(NamedTuple):
    """One run of a hook."""

    event: HookEvent
    identity: Identity
    folder: str  # where the call's relative paths start
    is_heard: bool  # the host passes our text on to the model
    seconds: float
    open_room: Callable[[str], Room]
    is_guarded: Callable[[str], bool]  # of the root of a repository outside the agent's own

    def share(self, usual_seconds: float) -> float:
        """Returns a step's time, which grows if the hook has been given more than usual."""
        return usual_seconds * max(self.seconds / hook_time.USUALLY_FOR_WORKING, 1)


def handle(hook: Hook, room: Room) -> Outcome:
    with deadline.within(hook.seconds):
        if hook.event.kind in _WITHOUT_REPLY:
            return _without_reply(hook, _first_call(hook, room))
        call = _arrive(hook, _first_call(hook, room), room)
        visits = Visits(
            call, lambda root: _arrive(hook, call, hook.open_room(root)), hook.is_guarded
        )
        with call.tolerating():
            hook = hook._replace(event=subagents.with_task(room.space, call.peer, hook.event))
        acted = _act(hook, visits)
        if not acted.refusal:
            _note_waits(hook, visits.calls, acted.script)
        if acted.refusal or call.questions:
            return Outcome(call, _objection(call, acted), acted)
        _follow_up(hook, call, acted)
        unreviewed = _add_news(hook, visits, acted.script)
        return Outcome(call, _reply(hook, visits, acted.script), acted, unreviewed)


def _first_call(hook: Hook, room: Room) -> ToolCall:
    """Returns the hook's call, with the session's peer as far as it is known yet."""
    return ToolCall(
        room,
        agents.stand_in(room, hook.identity),
        hook.folder,
        command_id=events.fingerprint(hook.event.action),
        lines=[],
        problems=[],
        told=Told(),
        writes={},
        repeats=[],
        session=hook.event.session,
        questions=[] if hook.event.can_ask else None,
    )


def _moved(call: ToolCall, room: Room, peer: Peer) -> ToolCall:
    """Returns the same call in another repository. Both add to one answer."""
    return call._replace(room=room, peer=peer, writes={}, repeats=[])


def _arrive(hook: Hook, call: ToolCall, room: Room) -> ToolCall:
    """Makes the agent a peer of the room. With a locked or damaged space, the guard goes on."""
    working = hook.event.kind not in (events.START, events.COMPACT)
    try:
        if hook.event.start_cause == "fork":
            agents.follow_fork(room.space, hook.identity)
        is_new_chat = hook.event.in_editor and agents.find(room.space, hook.identity) is None
        peer = agents.arrive(room, hook.identity, working=working)
        if is_new_chat and not peer.parent_id:
            agents.end_idle_chats(room.space, peer)
            if hook.event.may_lack_start:
                state.SUMMARY_DUE.put(room.space, peer.id, False)
        return _moved(call, room, peer)
    except SpaceError as error:
        if not working:
            raise
        call.problems.append(str(error))
        room.space.set_patience(0)
        return _moved(call, room, agents.stand_in(room, hook.identity))


def _without_reply(hook: Hook, home: ToolCall) -> Outcome:
    """Handles an event that adds no peer, and on which the model hears nothing."""
    event, unclosed = hook.event, list[Unclosed]()
    known = _known_in(hook, home)
    if event.kind in _ONLY_NOTED:
        _note_waits(hook, known)
        if event.kind == events.MESSAGE and agents.find(home.room.space, hook.identity):
            turn_records.record(home.room, home.peer, event)
        return Outcome(home)
    with deadline.within(hook.share(_CHECKPOINT_SECONDS)):
        _note_waits(hook, known)
        for call in known:
            if event.kind == events.DIALOG:
                idle_calls.at_dialog(call)
            elif event.kind == events.TASK_END:
                background.collect(call, event.tasks_ended)
            else:
                unclosed += on_turn.end(call)
                with call.tolerating():
                    turn_records.record(call.room, call.peer, event)
                agents.wind_down(call.room.space, hook.identity, gone=event.kind == events.END)
                with call.tolerating():
                    tracing.keep(call.room)
                with call.tolerating():
                    recall.catch_up(call.room, with_events=True)
    with home.tolerating():
        telling.keep_for_later(home)
    return Outcome(home, acted=Acted(unclosed=unclosed))


def _note_waits(hook: Hook, calls: list[ToolCall], script: "Script | None" = None) -> None:
    for call in calls:
        with call.tolerating():
            dialogs.follow(call, hook.event, script)


def _known_in(hook: Hook, home: ToolCall) -> list[ToolCall]:
    """Returns the call in each repository of its window or visits where the agent is a peer."""
    roots = hook.event.roots if len(hook.event.roots) > 1 else ()
    rooms = [home.room, *map(hook.open_room, filter(os.path.isdir, roots))]
    found: dict[str, ToolCall] = {}
    for room in rooms:  # grows as it goes
        if room.space.directory not in found and (peer := agents.find(room.space, hook.identity)):
            found[room.space.directory] = call = _moved(home, room, peer)
            rooms += map(hook.open_room, earlier_roots(call))
    return list(found.values())


def _act(hook: Hook, visits: Visits) -> Acted:
    event, action, call = hook.event, hook.event.action, visits.home
    if event.kind in (events.PROMPT, events.NOTICE):
        with deadline.within(hook.share(_CHECKPOINT_SECONDS)):
            return _on_prompt(event, visits)
    if isinstance(action, Shell | OtherTool):
        return _on_shell(hook, visits, action)
    if isinstance(action, list):
        with deadline.within(hook.share(_EDIT_SECONDS)):
            return _on_edits(event, visits, action)
    if isinstance(action, Read) and not event.failed:
        with deadline.within(hook.share(_EDIT_SECONDS)):
            _on_read(visits, action)
    elif isinstance(action, OwnTool) and event.kind == events.BEFORE:
        callers.expect_call(call.room.space, call.peer, *action, event.call_id)
    elif event.kind == events.COMPACT:
        state.SUMMARY_DUE.put(call.room.space, call.peer.id, True)
    if event.kind == events.COMPACT or event.start_cause in _FORGETTING:
        with call.tolerating():
            reminders.forget(call)
    return Acted()


def _on_prompt(event: HookEvent, visits: Visits) -> Acted:
    begun = [on_turn.begin(visits.home, event)]
    visits.at_each([*(event.roots if event.is_visitor else ()), *visits.nested_with_work()])
    visits.return_to_nested()
    begun += [on_turn.begin(call, event) for call in visits.calls[1:]]
    return Acted(
        unfinished=[checkpoint for each in begun for checkpoint in each.unfinished],
        unclosed=[calls for each in begun for calls in each.unclosed],
    )


def _on_edits(event: HookEvent, visits: Visits, all_edits: list[Edit]) -> Acted:
    write = None
    for call in visits.at_each(edit.path for edit in all_edits):
        edits = [edit for edit in all_edits if visits.at(edit.path) is call]
        if edits and event.kind == events.AFTER:
            on_edit.after(call, edits, event.in_editor, event.failed)
        elif edits:
            write = call
            with call.tolerating():
                background.collect(call)
            if refusal := on_edit.before(call, edits, event.in_editor):
                return Acted(refusal, write=write)
    return Acted(write=write, is_late=deadline.has_passed() and bool(visits.home.problems))


def _on_read(visits: Visits, read: Read) -> None:
    call = visits.at(read.path)
    with call.tolerating():
        if path := reads.read(call, *read):
            call.lines.extend(knowledge.news_about(call.room, call.peer.id, path, call.told))


def _on_shell(hook: Hook, visits: Visits, action: Shell | OtherTool) -> Acted:
    event, home = hook.event, visits.home
    began_at = None if event.seconds_run is None else time.time() - event.seconds_run
    line = scripts.of_call(home, action, has_run=event.kind != events.BEFORE)
    home.note(line.problem)
    with deadline.within(hook.seconds if line.destroys else hook.share(_CHECKPOINT_SECONDS)):
        if event.kind == events.BEFORE:
            return _before_command(visits, action, line)
        unclosed = _after_command(event, visits, line, began_at) if line.could_write else []
        for printed in file_commands.files_printed(line.commands):
            _on_read(visits, Read(*printed))
    return Acted(script=line, unclosed=unclosed)


def _before_command(visits: Visits, action: Shell | OtherTool, line: "Script") -> Acted:
    reached = visits.at_each(on_shell.places(visits, line)) if line.could_write else []
    for call in reached:
        with call.tolerating():
            background.collect(call)
    # An unknown tool may only wait for its user, who edits meanwhile.
    may_be_idle = isinstance(action, OtherTool) and not action.paths
    refusal, unfinished = on_shell.before(reached, line, may_be_idle=may_be_idle)
    if isinstance(action, Shell) and action.terminal and not refusal:
        with visits.home.tolerating():
            terminals.follow(visits.home, action, line.folder)
    return Acted(refusal, line, unfinished=unfinished)


def _after_command(
    event: HookEvent, visits: Visits, line: "Script", began_at: float | None
) -> list[Unclosed]:
    visits.at_each(line.mentioned())
    visits.return_to_nested()
    unclosed = []
    for call in visits.calls:
        with call.tolerating():
            open_calls = idle_calls.at_second_hook(call, began_at)
            unclosed += outcome.close(call, open_calls)
            if event.task_started:
                background.remember(call, event.task_started, open_calls)
    return unclosed


def _objection(call: ToolCall, acted: Acted) -> Reply:
    telling.keep_once_printed(call)
    if acted.refusal:
        return Reply(refusal=f"{events.STOPPED}\n{acted.refusal}")
    return Reply(question="\n".join([_QUESTION, *(call.questions or ())]))


def _follow_up(hook: Hook, call: ToolCall, acted: Acted) -> None:
    """Records the turn's words, follows the branch, and settles verdicts that came too late."""
    with call.tolerating():
        turn_records.record(call.room, call.peer, hook.event)
    with call.tolerating():
        wandering.follow_branch(call, may_have_switched=hook.event.kind == events.START)
    with call.tolerating(), deadline.within(hook.share(_EDIT_SECONDS)):
        if acted.write and acted.is_late:
            late_verdicts.postpone_writes(acted.write)
        elif not call.problems:
            late_verdicts.tell_postponed(acted.write or call)


def _add_news(hook: Hook, visits: Visits, line: "Script | None") -> list[ToolCall]:
    """Adds what others have done meanwhile. Returns the calls whose review ran out of time."""
    kind, action = hook.event.kind, hook.event.action
    if kind in (events.START, events.COMPACT):
        return []
    has_waited = isinstance(action, OwnTool) and action.name == "wait_for"
    # Before any call but a commit, files are about to change, and the model would hear no sooner.
    is_in_time = hook.is_heard and (kind != events.BEFORE or bool(line and review.commits(line)))
    reviews = is_in_time or kind == events.AFTER
    edits = action if kind == events.AFTER and isinstance(action, list) else []
    edited = [system.canonical(os.path.join(hook.folder, each.path)) for each in edits]
    unreviewed = []
    with deadline.within(hook.share(_EDIT_SECONDS)):
        for call in visits.calls:
            with call.tolerating():
                unblocked.tell(call, line, edited, heard=hook.is_heard, has_waited=has_waited)
            with call.tolerating():
                if kind in (events.PROMPT, events.NOTICE):
                    review.make_due(call)
                if reviews and review.tell_if_due(call):
                    unreviewed.append(call)
    return unreviewed


def _reply(hook: Hook, visits: Visits, script: "Script | None") -> Reply:
    if hook.is_heard:
        with deadline.within(hook.share(_EDIT_SECONDS)):
            return Reply(telling.text_for(visits.home, hook.event, script, visits.calls[1:]))
    with visits.home.tolerating():
        telling.remind_later(visits.home, hook.event, script)
    with visits.home.tolerating():
        telling.keep_for_later(visits.home)
    return Reply()
