"""Keeps a window's view of its agents fresh, on its own thread: that may take a look with git."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from elbowroom import system
from elbowroom.authorship import record
from elbowroom.editor.watch import Watch
from elbowroom.errors import ElbowroomError
from elbowroom.memory.timeline import query
from elbowroom.peers import peers, state
from elbowroom.peers.activity import ANSWER, PERMISSION
from elbowroom.repo.room import Room
from elbowroom.supervision import needs
from elbowroom.supervision.needs import Standing
from elbowroom.text import iso_time

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.1
# With no sign of a change, it looks again after a multiple of a look's own cost.
_SHORTEST_IDLE, _IDLE_FACTOR, _LONGEST_IDLE = 0.7, 200, 10.0


class Standings:
    def __init__(self, watch: Watch, wake: Callable[[], None]) -> None:
        self.found: list[Standing] = []
        self._watch, self._wake, self._room = watch, wake, watch.window.room
        self._revision = ""
        self._causes: object = None
        self._own_chats: set[str] = set()
        self._heard: set[tuple[str, float]] = set()
        self._changed, self._wanted, self._stopped = (threading.Event() for _ in range(3))
        threading.Thread(target=self._run, name="standings", daemon=True).start()

    def request_if_needed(self) -> None:
        """A person's typing is no cause."""
        watch = self._watch
        agents = [each for each in watch.present if each.peer.kind == peers.AGENT]
        causes = (agents, watch.heads, system.stamp(f"{self._room.space.history.path}-wal"))
        if causes != self._causes:
            self._causes = causes
            self._wanted.set()

    def stop(self) -> None:
        self._stopped.set()
        self._wanted.set()

    def take_change(self) -> bool:
        if has_changed := self._changed.is_set():
            self._changed.clear()
        return has_changed

    def take_questions(self) -> list[Standing]:
        """For an editor that cannot ask for them: those that no window has announced."""
        asking = {(e.peer.id, e.since): e for e in self.found if e.needs in (PERMISSION, ANSWER)}
        new = [key for key in asking if key not in self._heard and key[0] not in self._own_chats]
        self._heard = set(asking)
        return [asking[id, at] for id, at in new if take_question(self._room, id, iso_time(at))]

    def as_json(self, standing: Standing) -> dict[str, Any]:
        peer = standing.peer
        return standing.as_json() | {
            "doing": peer.doing,
            "colour": self._watch.colours.of(peer.name),
            "own_chat": peer.id in self._own_chats,
            "home": self._room.here.root,
            "revision": self._revision,
        }

    def _run(self) -> None:
        self._wanted.wait()
        failure = None
        while not self._stopped.is_set():
            self._wanted.clear()
            started = time.thread_time()
            try:
                self._look()
            except Exception as error:  # the watch reports a space that fails
                if not isinstance(error, ElbowroomError) and failure != repr(error):
                    log.exception("could not tell how the agents stand")
                failure = repr(error)
                self._publish([], "")
            idle = max(_SHORTEST_IDLE, (time.thread_time() - started) * _IDLE_FACTOR)
            self._stopped.wait(_PAUSE_SECONDS)
            self._wanted.wait(min(idle, _LONGEST_IDLE))

    def _look(self) -> None:
        room, present = self._room, [each for each in self._watch.present if not each.machine]
        found = needs.of_agents(room, present)
        has_record = found and room.space.history.is_on_disk
        newest_change = record.newest(room.space.history) if has_record else 0
        self._publish(found, f"{query.newest(room)} {newest_change}")

    def _publish(self, found: list[Standing], revision: str) -> None:
        if (found, revision) != (self.found, self._revision):
            here = (each.peer for each in found if not each.is_gone)
            self._own_chats = {peer.id for peer in here if self._watch.window.is_own_chat(peer)}
            self.found, self._revision = found, revision
            self._changed.set()
            self._wake()


def take_question(room: Room, agent_id: str, since: str) -> bool:
    """True for the first window that would announce it, also across restarts."""
    with room.space.transaction():
        if is_first := state.ANNOUNCED.get(room.space, agent_id) != since:
            state.ANNOUNCED.put(room.space, agent_id, since)
        return is_first
