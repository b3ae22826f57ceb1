"""What each event of an agent's host does."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from elbowroom.agents import (
    callers,
    events,
    on_edit,
    on_shell,
    subagents,
    telling,
    turn_records,
    visits,
)
from elbowroom.agents.events import HookEvent, OwnTool, Read, Shell
from elbowroom.agents.visits import Visits
from elbowroom.authorship import turns
from elbowroom.checkpoints import calls, effects, pruning
from elbowroom.checkpoints.unfinished import Unfinished
from elbowroom.client import hook_time
from elbowroom.edits.edit import Edit
from elbowroom.errors import SpaceError
from elbowroom.git import deadline
from elbowroom.guard import late_verdicts, reads, wandering
from elbowroom.guard.shell import file_commands, script
from elbowroom.guard.shell.script import Script
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.warnings import review, unblocked
from elbowroom.memory.knowledge import knowledge
from elbowroom.news.told import Told
from elbowroom.peers import agents, state
from elbowroom.peers.agents import Identity
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room

# A command that destroys files gets all the time that the hook has.
# These are parts of a hook's usual time, and grow with it if a hook has been given more.
_EDIT_SECONDS, _CHECKPOINT_SECONDS = 1.1, 1.5
_QUESTION = "Elbowroom: this cannot be undone."
_LATE_SECONDS = 8.0  # for a verdict that the service finishes after the hook has answered


class Reply(NamedTuple):
    text: str = ""
    refusal: str = ""
    question: str = ""  # for the user


class Door(NamedTuple):
    """What the handler needs from the door that the hook came through."""

    open_room: Callable[[str], Room]
    is_guarded: Callable[[str], bool]  # of the root of a repository outside the agent's own
    source: str  # the hook file that fired, by its host's name


class EventHandler:
    """One run of a hook."""

    def __init__(
        self, door: Door, room: Room, folder: str, identity: Identity, event: HookEvent
    ) -> None:
        """`folder` is where the call's relative paths start."""
        self.problems: list[str] = []
        self.told = Told()
        self.room = room
        self._door, self._folder, self._identity, self._event = door, folder, identity, event
        self._lines: list[str] = []
        self._questions: list[str] = []
        self._write: ToolCall | None = None  # that of a write about to happen
        self._script: Script | None = None  # that of a shell command
        self._unclosed: list[tuple[ToolCall, str | None]] = []
        self._unreviewed: list[ToolCall] = []
        self._unfinished: list[Unfinished] = []
        self._is_late = self._may_have_switched = False

    def reply(self, heard: bool, seconds: float) -> Reply:
        event, due = self._event, time.monotonic() + seconds
        scale = max(seconds / hook_time.USUALLY_FOR_WORKING, 1)
        self._edit_seconds = _EDIT_SECONDS * scale
        self._checkpoint_seconds = _CHECKPOINT_SECONDS * scale
        if event.kind == events.MESSAGE:
            if peer := agents.find(self.room.space, self._identity):
                turn_records.record(self.room, peer, event)
            return Reply()
        if event.kind in (events.STOP, events.END):
            with deadline.within(min(self._checkpoint_seconds, seconds)):
                self._wind_down()
            return Reply()
        self._call = call = self._call_in(self.room, self._arrived_in(self.room))
        self._visits = Visits(call, self._enter, self._door.is_guarded)
        with call.tolerating():
            self._event = event = subagents.with_task(self.room.space, call.peer, event)
        with deadline.within(due - time.monotonic()):
            refusal = self._act()
            if refusal or self._questions:
                telling.keep_once_printed(call)
            if refusal:
                return Reply(refusal=f"{events.STOPPED}\n{refusal}")
            if self._questions:
                return Reply(question="\n".join([_QUESTION, *self._questions]))
            with call.tolerating():
                turn_records.record(self.room, call.peer, event)
            with call.tolerating():
                switched = self._may_have_switched or event.kind == events.START
                wandering.follow_branch(call, may_have_switched=switched)
                with deadline.within(self._edit_seconds):
                    if self._write and self._is_late:
                        late_verdicts.postpone_writes(self._write)
                    elif not (self._is_late or self.problems):
                        late_verdicts.tell_postponed(self._write or call)
            if event.kind in (events.PROMPT, events.BEFORE, events.AFTER):
                with deadline.within(self._edit_seconds):
                    self._add_news(heard)
            if heard:
                with deadline.within(self._edit_seconds):
                    return Reply(telling.text_for(call, event, self._visits.calls[1:]))
        with call.tolerating():
            telling.keep_for_later(call)
        return Reply()

    def note_unprinted(self) -> None:
        """The host never got the answer, so the write has gone ahead unwarned."""
        if self._write:
            late_verdicts.postpone_writes(self._write)

    def finish_late(self, *, printed: bool) -> None:
        """What the deadline cut short, for a process that goes on once the answer is out."""
        for each in self._unfinished:
            each.finish()
        if not printed:
            return
        self._lines.clear()
        if self._write and self._is_late:
            with deadline.within(_LATE_SECONDS):
                late_verdicts.tell_now(self._write)
        for call, fingerprint in self._unclosed:
            on_shell.close(call, calls.of_peer(call.room.space.history, call.peer.id, fingerprint))
        for call in self._unreviewed:
            with deadline.within(_LATE_SECONDS):
                review.tell_now(call)
        if self._lines or self._unreviewed:
            telling.keep_for_later(self._call)

    def _add_news(self, heard: bool) -> None:
        """What others have done meanwhile, in each repository that this hook is about."""
        event, action = self._event, self._event.action
        has_waited = isinstance(action, OwnTool) and action.name == "wait_for"
        commits = self._script is not None and review.commits(self._script)
        # Before any other call, files are about to change, and the model would hear no sooner.
        reviews = heard and (event.kind != events.BEFORE or commits)
        for call in self._visits.calls:
            with call.tolerating():
                unblocked.tell(call, self._script, heard=heard, has_waited=has_waited)
            with call.tolerating():
                if event.kind == events.PROMPT:
                    review.make_due(call)
                if reviews and review.tell_if_due(call):
                    self._unreviewed.append(call)

    def _arrived_in(self, room: Room) -> Peer:
        """With a locked or damaged space, the checkpoints and the guard still go on."""
        working = self._event.kind not in (events.START, events.COMPACT)
        try:
            return agents.arrive(room, self._identity, working=working)
        except SpaceError as error:
            if not working:
                raise
            self.problems.append(str(error))
            room.space.set_patience(0)
            return agents.stand_in(room, self._identity)

    def _call_in(self, room: Room, peer: Peer) -> ToolCall:
        event = self._event
        return ToolCall(
            room,
            peer,
            self._folder,
            attempt=(event.call_id, self._door.source),
            command_id=events.fingerprint(event.action),
            lines=self._lines,
            problems=self.problems,
            told=self.told,
            writes={},
            repeats=[],
            session=event.session,
            questions=self._questions if event.can_ask else None,
        )

    def _enter(self, root: str) -> ToolCall:
        room = self._door.open_room(root)
        return self._call_in(room, self._arrived_in(room))

    def _wind_down(self) -> None:
        rooms = {self.room.space.directory: self.room}
        for root in self._event.roots if len(self._event.roots) > 1 else ():
            if os.path.isdir(root):
                room = self._door.open_room(root)
                rooms.setdefault(room.space.directory, room)
        for room in rooms.values():
            self._wind_down_in(room)

    def _wind_down_in(self, outer: Room) -> None:
        if (peer := agents.find(outer.space, self._identity)) is None:
            return
        self._call = self._call_in(outer, peer)
        for room in (outer, *map(self._door.open_room, visits.earlier(self._call))):
            if there := agents.find(room.space, self._identity):
                self._end_turn(self._call_in(room, there))
                with self._call.tolerating():
                    turn_records.record(room, there, self._event)
            agents.wind_down(room.space, self._identity, gone=self._event.kind == events.END)
        telling.keep_for_later(self._call)

    def _end_turn(self, call: ToolCall) -> None:
        """A call that had no second hook closes here."""
        history = call.room.space.history
        with call.tolerating():
            self._close(call, None)
            turns.end(history, call.peer.id)

    def _close(self, call: ToolCall, fingerprint: str | None) -> None:
        open_calls = calls.of_peer(call.room.space.history, call.peer.id, fingerprint)
        self._may_have_switched |= any(on_shell.may_switch(each) for each in open_calls)
        if not on_shell.close(call, open_calls):
            self._unfinished.append(Unfinished(call.room, call.room.here))
            self._unclosed.append((call, fingerprint))

    def _act(self) -> str | None:
        event, call, action = self._event, self._call, self._event.action
        if event.kind == events.PROMPT:
            self._on_prompt()
        elif event.kind == events.COMPACT:
            state.SUMMARY_DUE.put(self.room.space, call.peer.id, True)
        elif isinstance(action, OwnTool):
            if event.kind == events.BEFORE:
                callers.expect_call(self.room.space, call.peer, *action, event.call_id)
        elif isinstance(action, Shell):
            folder = os.path.join(self._folder, action.folder or "")
            line = script.read(self.room, action.command, folder, powershell=action.is_powershell)
            return self._on_shell(line)
        elif action:
            with deadline.within(self._edit_seconds):
                refusal = self._on_file_tool(action)
                self._is_late = deadline.has_passed() and bool(self.problems)
            return refusal
        return None

    def _on_prompt(self) -> None:
        with deadline.within(self._checkpoint_seconds):
            self._begin_turn(self._call)
            visited = self._event.roots if self._event.is_visitor else ()
            self._visits.at_each([*visited, *self._visits.nested_with_work()])
            self._visits.return_to_nested()
            for call in self._visits.calls[1:]:
                self._begin_turn(call)

    def _begin_turn(self, call: ToolCall) -> None:
        room = call.room
        self._end_turn(call)
        look = effects.of_worktree(room, room.here, is_thorough=True)
        call.note(look.problem)
        self._unfinished += [Unfinished(room, room.here)] if look.problem else []
        with call.tolerating():
            turns.current(room.space.history, call.peer.id)
            effects.of_removed_worktrees(room)
            pruning.prune_if_due(room.space.history)
        with call.tolerating():
            agents.hear_prompt(room.space, call.peer, self._event.prompt)

    def _on_file_tool(self, action: Read | list[Edit]) -> str | None:
        event = self._event
        if isinstance(action, Read):
            if not event.failed:
                self._read(action)
            return None
        for call in self._visits.at_each(edit.path for edit in action):
            edits = [edit for edit in action if self._visits.at(edit.path) is call]
            if edits and event.kind == events.AFTER:
                on_edit.after(call, edits, event.in_editor, event.failed)
            elif edits:
                self._write = call
                if refusal := on_edit.before(call, edits, event.in_editor):
                    return refusal
        return None

    def _read(self, read: Read) -> None:
        call = self._visits.at(read.path)
        with call.tolerating():
            if path := reads.read(call, *read):
                self._lines += knowledge.news_about(call.room, call.peer.id, path, self.told)

    def _on_shell(self, line: Script) -> str | None:
        self._script = line
        self._call.note(line.problem)
        seconds = float("inf") if line.destroys else self._checkpoint_seconds
        with deadline.within(seconds):
            if self._event.kind == events.BEFORE:
                if not line.could_write:
                    return None
                rooms = self._visits.at_each(on_shell.places(self._visits, line))
                return on_shell.before(rooms, line, self._unfinished)
            if line.could_write:
                self._visits.at_each(line.mentioned())
                self._visits.return_to_nested()
                for call in self._visits.calls:
                    with call.tolerating():
                        self._close(call, call.command_id)
            for printed in file_commands.files_printed(line.commands):
                self._read(Read(*printed))
        return None
