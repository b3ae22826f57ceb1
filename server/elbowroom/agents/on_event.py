"""What each event of an agent's host does."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from elbowroom import system
from elbowroom.agents import callers, events, on_edit, on_shell, subagents, telling, turn_records
from elbowroom.agents.events import HookEvent, OwnTool, Read, Shell
from elbowroom.checkpoints import calls, effects, pruning
from elbowroom.edits.edit import Edit
from elbowroom.errors import SpaceError
from elbowroom.git import deadline, repository
from elbowroom.guard import late_verdicts, reads, wandering
from elbowroom.guard.news import free_way, review
from elbowroom.guard.shell import file_commands, script
from elbowroom.guard.shell.script import Script
from elbowroom.guard.tool_call import ToolCall
from elbowroom.ipc import hook_time
from elbowroom.memory.knowledge import knowledge
from elbowroom.peers import agents, state
from elbowroom.peers.agents import Identity
from elbowroom.peers.peers import Peer
from elbowroom.peers.told import Told
from elbowroom.repo.room import Room

# A command that destroys files gets all the time that the hook has.
# These are parts of a hook's usual time, and grow with it if a hook has been given more.
_EDIT_SECONDS, _CHECKPOINT_SECONDS = 1.1, 1.5
_LATE_SECONDS = 8.0  # for a verdict that the service finishes after the hook has answered


class Reply(NamedTuple):
    text: str = ""
    refusal: str = ""


class EventHandler:
    """One run of a hook."""

    def __init__(
        self,
        open_room: Callable[[str], Room],
        folder: str,
        identity: Identity,
        event: HookEvent,
        source: str,
    ) -> None:
        """`source` is the hook file that fired, by its host's name."""
        self.problems: list[str] = []
        self.told = Told()
        self.room = open_room(folder)
        self._open_room, self._identity, self._event = open_room, identity, event
        self._source = source
        self._lines: list[str] = []
        self._nested: dict[str, ToolCall] = {}
        self._write: ToolCall | None = None  # that of a write about to happen
        self._script: Script | None = None  # that of a shell command
        self._unclosed: list[tuple[ToolCall, str | None]] = []
        self._unreviewed: list[ToolCall] = []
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
        with call.tolerating():
            self._event = event = subagents.with_task(self.room.space, call.peer, event)
        with deadline.within(due - time.monotonic()):
            if refusal := self._act():
                return Reply(refusal=f"Elbowroom stopped this.\n{refusal}")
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
                    return Reply(telling.text_for(call, event, list(self._nested.values())))
        with call.tolerating():
            telling.keep_for_later(call)
        return Reply()

    def note_unprinted(self) -> None:
        """The host never got the answer, so the write has gone ahead unwarned."""
        if self._write:
            late_verdicts.postpone_writes(self._write)

    def finish_late(self) -> None:
        """What the deadline cut short, for a process that goes on once the answer is out."""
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
        for call in (self._call, *self._nested.values()):
            with call.tolerating():
                free_way.tell(call, self._script, heard=heard, has_waited=has_waited)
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
            self.room.folder,
            attempt=(event.call_id, self._source),
            command_id=events.fingerprint(event.action),
            lines=self._lines,
            problems=self.problems,
            told=self.told,
            writes={},
            repeats=[],
            conflicts=[],
            claims=set(),
        )

    def _call_at(self, name: str) -> ToolCall:
        """A file in a submodule or a nested repository belongs to that one's space."""
        room = self.room
        file = system.canonical(os.path.join(room.folder, name))
        inner = repository.find_worktree(file) if system.relative_to(room.here.root, file) else None
        if inner is None or room.worktree_at(inner.root):
            return self._call
        if inner.root not in self._nested:
            nested = self._open_room(inner.root)
            self._nested[inner.root] = self._call_in(nested, self._arrived_in(nested))
            with self._call.tolerating():
                known = state.OTHER_ROOMS.get(room.space, self._call.peer.id) or []
                state.OTHER_ROOMS.put(room.space, self._call.peer.id, sorted({*known, inner.root}))
        return self._nested[inner.root]

    def _wind_down(self) -> None:
        rooms = {self.room.space.directory: self.room}
        for root in self._event.roots if len(self._event.roots) > 1 else ():
            if os.path.isdir(root):
                room = self._open_room(root)
                rooms.setdefault(room.space.directory, room)
        for room in rooms.values():
            self._wind_down_in(room)

    def _wind_down_in(self, outer: Room) -> None:
        if (peer := agents.find(outer.space, self._identity)) is None:
            return
        others = state.OTHER_ROOMS.get(outer.space, peer.id) or []
        self._call = self._call_in(outer, peer)
        for room in (outer, *(self._open_room(root) for root in others if os.path.isdir(root))):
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
            calls.end_turn(history, call.peer.id)

    def _close(self, call: ToolCall, fingerprint: str | None) -> None:
        open_calls = calls.of_peer(call.room.space.history, call.peer.id, fingerprint)
        self._may_have_switched |= any(on_shell.may_switch(each) for each in open_calls)
        if not on_shell.close(call, open_calls):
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
            folder = os.path.join(self.room.folder, action.folder or "")
            line = script.read(self.room, action.command, folder, powershell=action.is_powershell)
            return self._on_shell(line)
        elif action:
            with deadline.within(self._edit_seconds):
                refusal = self._on_file_tool(action)
                self._is_late = deadline.has_passed() and bool(self.problems)
            return refusal
        return None

    def _on_prompt(self) -> None:
        call, room = self._call, self.room
        with deadline.within(self._checkpoint_seconds):
            self._end_turn(call)
            call.note(effects.of_worktree(room, room.here).problem)
            with call.tolerating():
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
        call = self._call_at(action[0].path)
        if event.kind == events.BEFORE:
            self._write = call
            return on_edit.before(call, action, event.in_editor)
        on_edit.after(call, action, event.in_editor, event.failed)
        return None

    def _read(self, read: Read) -> None:
        call = self._call_at(read.path)
        with call.tolerating():
            if path := reads.read(call, *read):
                self._lines += knowledge.news_about(call.room, call.peer.id, path, self.told)

    def _on_shell(self, line: Script) -> str | None:
        self._script = line
        self._call.note(line.problem)
        places = line.mentioned() if line.could_write else []
        rooms = list(
            {id(call.room): call for call in (self._call, *map(self._call_at, places))}.values()
        )
        seconds = float("inf") if line.destroys else self._checkpoint_seconds
        if self._event.kind == events.BEFORE:
            with deadline.within(seconds):
                return on_shell.before(rooms, line) if line.could_write else None
        with deadline.within(seconds):
            for call in rooms if line.could_write else ():
                with call.tolerating():
                    self._close(call, call.command_id)
            for printed in file_commands.files_printed(line.commands):
                self._read(Read(*printed))
        return None
