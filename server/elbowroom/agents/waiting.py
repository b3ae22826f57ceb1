"""An agent's wait. The door asks `poll` again and again, so no thread or lock is held meanwhile."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from zlib import crc32

from elbowroom import limits
from elbowroom.agents.awaited.merge import Merge
from elbowroom.agents.awaited.paths import Paths
from elbowroom.agents.awaited.turn import Turn
from elbowroom.agents.callers import Caller
from elbowroom.client import native
from elbowroom.errors import ElbowroomError, GitError, SpaceError
from elbowroom.git import deadline
from elbowroom.peers import peers, presence, waits
from elbowroom.peers.presence import Presence
from elbowroom.peers.waits import Wait
from elbowroom.repo import other_machines
from elbowroom.system import origin, processes

POLL_SECONDS = 0.25
_LAST_LOOK_SECONDS = 5.0
_GIT_ATTEMPTS = 3
_Watch = Paths | Turn | Merge
_KINDS: dict[str, type[_Watch]] = {
    waits.PATHS: Paths,
    waits.PEER: Turn,
    waits.BRANCH: Merge,
}


class Waiting:
    """The call began the waiter's turn anew, and a turn lasts far longer than any wait."""

    def __init__(
        self,
        caller: Caller,
        paths: Sequence[str] | None,
        peer: str | None,
        branch: str | None,
        seconds: float,
    ) -> None:
        """Nothing is recorded before the first poll."""
        asked = {waits.PATHS: paths or [], waits.PEER: [peer or ""], waits.BRANCH: [branch or ""]}
        given = {kind: [name for name in names if name.strip()] for kind, names in asked.items()}
        kinds = [kind for kind, names in given.items() if names]
        if len(kinds) != 1:
            several = "; wait for them one after another" if kinds else ""
            raise ElbowroomError(f"give one of `paths`, `peer` and `branch`{several}")
        self.caller, self._kind, self._asked = caller, kinds[0], given[kinds[0]]
        self._seconds, self._since = seconds, time.time()
        self._lock = threading.Lock()
        self._failures = 0  # of git, in a row
        self._watch: _Watch | None = None
        self._is_recorded = self._is_closed = False

    def poll(self, request: str) -> str | None:
        """The answer, once there is one. `request` tells this call from the connection's others."""
        with self._lock:
            if self._is_closed:
                return None
            watch = self._watch = self._watch or self._begin(request)
            left = max(watch.wait.until - time.time(), 0)
            try:
                with deadline.within(left + _LAST_LOOK_SECONDS):
                    lines, self._failures = self._look(watch), 0
            except GitError:  # a worktree is often removed just as its work lands
                lines, self._failures = [], self._failures + 1
                if self._failures == _GIT_ATTEMPTS or time.time() > watch.wait.until + 1:
                    raise
            if lines:
                lag = other_machines.lag(self.caller.room.space)
                return "\n".join([*lines, lag] if lag else lines)
            if not self._is_recorded:
                waits.begin(self.caller.room.space, self.caller.peer.id, watch.wait)
                self._is_recorded = True
            return None

    def close(self) -> None:
        with self._lock, suppress(SpaceError):  # it lapses by itself
            self._is_closed = True
            if self._is_recorded and self._watch:
                self._is_recorded = False
                waits.end(self.caller.room.space, self.caller.peer.id, self._watch.wait)

    def _begin(self, request: str) -> _Watch:
        room, kind = self.caller.room, _KINDS[self._kind]
        asked = crc32(ascii((self._kind, self._asked)).encode())
        key = f"{self.caller.connection} {request} {asked}"
        if earlier := waits.interrupted(room.space, key):
            # The hook's word on whose call this is was used up the first time.
            if earlier[0] != self.caller.peer.id and (peer := peers.get(room.space, earlier[0])):
                self.caller = self.caller._replace(peer=peer, stated_name=peer.name)
            self._is_recorded = True
            return kind(room, self.caller.peer, earlier[1], is_resumed=True)
        targets, names, tips = kind.resolve(room, self.caller.peer, self._asked)
        pid = origin.current().pid
        process = (pid, processes.start_of(pid), native.pid_namespace())
        until = self._since + self._seconds
        wait = Wait(key, self._kind, targets, names, self._since, until, tips, process)
        return kind(room, self.caller.peer, wait, is_resumed=False)

    def _look(self, watch: _Watch) -> list[str]:
        wait = watch.wait
        present = [] if wait.kind == waits.BRANCH else presence.here(self.caller.room)
        if lines := watch.outcome(present):
            return lines
        if ring := self._ring(wait, present):
            return [ring, *watch.standing(present)]
        if wait.since - 1 <= time.time() < wait.until:  # else the clock may have been set back
            return []
        waited = f"Timed out after {wait.until - wait.since:.3g} s."
        again = f"Call wait_for again (at most {limits.WAIT_SECONDS} s each), or do other work."
        return [waited, *watch.standing(present), again]

    def _ring(self, wait: Wait, present: Sequence[Presence]) -> str | None:
        """Looks for a ring of waits. Only its last member is sent back, so the others can go on."""
        me, held = self.caller.peer, [claim for each in present for claim in each.claims]
        earlier = {
            each.peer.id: [w for w in each.waits if (w.since, w.key) < (wait.since, wait.key)]
            for each in present
        }
        edges = {
            each.peer.id: [
                on for w in earlier[each.peer.id] for on in waits.awaited(each.peer, w, held)
            ]
            for each in present
        }
        edges[me.id] = waits.awaited(me, wait, held)
        if not (ring := waits.ring(me.id, edges)):
            return None
        by_id = {each.peer.id: each.peer for each in present}
        steps = [f"you wait for {by_id[ring[1]].name}"]
        for peer_id, following in zip(ring[1:], [*ring[2:], me.id], strict=True):
            peer = by_id[peer_id]
            theirs = next(w for w in earlier[peer_id] if following in waits.awaited(peer, w, held))
            whom = "you" if following == me.id else by_id[following].name
            what = f" to release {theirs.subject}" if theirs.kind == waits.PATHS else ""
            steps.append(f"who waits for {whom}{what}")
        way_out = "Call release_files" if theirs.kind == waits.PATHS else "Commit, or end your turn"
        return f"Deadlock: you wait for each other ({', '.join(steps)}). {way_out} first."
