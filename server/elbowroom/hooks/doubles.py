"""Notices a hook that fires a second time for one event.

A host may run the user's entry and the worktree's, or its own hook file and Claude Code's. Neither
hook can simply stand aside, since the host may be skipping the other. So each session has a file
of its last events, and the first hook to be listed there handles the event.
"""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from elbowroom import system
from elbowroom.agents import events
from elbowroom.agents.events import HookEvent
from elbowroom.agents.outcome import Reply
from elbowroom.client import marks
from elbowroom.errors import SpaceError
from elbowroom.store.locks import Lock
from elbowroom.system import origin, processes

_WINDOW_SECONDS, _LOCK_SECONDS = 30.0, 0.2
_MOST_KEPT = 12


class Firing(NamedTuple):
    digest: str  # of what happened, in whatever form the payload put it
    source: str  # the hook entry that fired
    call_id: str | None
    pid: int
    at: float
    objection: tuple[str, str] | None = None  # its refusal and question, once it has answered
    doubled_by: Sequence[str] = ()  # the other sources that have fired for it

    @property
    def is_abandoned(self) -> bool:
        """Whether it never answered, and will not. Its own process may be trying once more."""
        if self.objection is not None:
            return False
        return self.pid == origin.current().pid or not processes.start_of(self.pid)


class Doubles:
    """One hook among those of its session."""

    def __init__(self, space_folder: str, source: str, event: HookEvent) -> None:
        self._folder, self._event = f"{space_folder}/fired", event
        self._file = f"{self._folder}/{marks.digest((event.host, event.session, event.subagent))}"
        action = events.fingerprint(event.action)
        words = (event.start_cause, event.prompt, event.message, event.delegated, event.tasks_ended)
        digest = marks.digest((event.kind, event.mute, action, words))
        self._firing = Firing(digest, source, event.call_id, origin.current().pid, time.time())

    def first(self) -> Firing | None:
        """Returns the firing that this hook doubles. If there is none, lists this one."""
        with suppress(OSError, SpaceError), self._recent() as recent:  # better twice than never
            same = [at for at, each in enumerate(recent) if each.digest == self._firing.digest]
            if same and self._doubles(first := recent[same[-1]], first is recent[-1]):
                if first.source != self._firing.source:
                    sources = [*first.doubled_by, self._firing.source]
                    recent[same[-1]] = first._replace(doubled_by=sources)
                return first
            recent.append(self._firing)
        return None

    def note_answered(self, reply: Reply) -> None:
        with suppress(OSError, SpaceError), self._recent() as recent:
            for at, each in enumerate(recent):
                if each[:5] == self._firing[:5]:
                    recent[at] = each._replace(objection=(reply.refusal, reply.question))

    def _doubles(self, first: Firing, is_last: bool) -> bool:
        """Whether this is `first` again. Each source fires once for an event, in any order."""
        mine = self._firing
        is_of_a_call = self._event.kind in (events.BEFORE, events.DIALOG, events.AFTER)
        if first.is_abandoned:
            return False
        if first.source != mine.source:
            return mine.source not in first.doubled_by
        if self._event.kind in (events.PROMPT, events.NOTICE) and first.objection is not None:
            return False  # the user may have interrupted the agent, and sent it again
        # With no id to tell by, a call that comes again is the agent's repeat.
        has_same_id = mine.call_id is not None and first.call_id == mine.call_id
        return is_last and (has_same_id or not is_of_a_call)

    @contextmanager
    def _recent(self) -> Iterator[list[Firing]]:
        """Yields the session's last firings, oldest first, and stores them as they then are."""
        if not os.path.exists(self._file):
            self._prepare_folder()
        with Lock(f"{self._folder}/lock", _LOCK_SECONDS):
            flags = os.O_CREAT | os.O_RDWR
            with open(system.open_private(self._file, flags), "r+b") as file:
                recent = []
                with suppress(ValueError, TypeError):
                    stored = [Firing(*row) for row in json.loads(file.read())]
                    recent = [each for each in stored if _is_recent(each.at)]
                yield recent
                # Written in place, since ext4 flushes a file that was emptied first.
                file.seek(0)
                file.write(json.dumps(recent[-_MOST_KEPT:]).encode())
                file.truncate()

    def _prepare_folder(self) -> None:
        """Makes it, and removes the files of sessions that have gone quiet."""
        for folder in (os.path.dirname(self._folder), self._folder):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        for entry in os.scandir(self._folder):
            with suppress(FileNotFoundError):
                if entry.name != "lock" and not _is_recent(entry.stat().st_mtime):
                    os.remove(entry.path)


def _is_recent(moment: float) -> bool:
    return abs(time.time() - moment) < _WINDOW_SECONDS
