"""What all kinds of wait share: the files that changed, and the words for a peer's end."""

import os
from collections.abc import Iterable, Sequence

from elbowroom.authorship import readings, record
from elbowroom.git.repository import Worktree
from elbowroom.peers import activity, peers
from elbowroom.peers.peers import Peer
from elbowroom.peers.presence import Presence
from elbowroom.peers.waits import Wait
from elbowroom.repo.room import Room
from elbowroom.system import globs, processes
from elbowroom.text import age, listing, one_line

Resolved = tuple[list[str], list[str], dict[str, str | None]]  # a wait's targets, names and tips

LISTED = 5
FILES_LISTED = 10
_CLOCK_TICK_SECONDS = 0.01  # a file's time lags behind the clock by up to this


class Awaited:
    def __init__(self, room: Room, waiter: Peer, wait: Wait, *, is_resumed: bool) -> None:
        self._room, self._waiter, self.wait = room, waiter, wait
        self._has_waited = is_resumed
        self._written: set[tuple[str, str]] = set()  # by worktree and path
        self._tips = dict(wait.tips)

    def _place(self, root: str) -> str:
        is_here = root == self._room.here.root
        return "" if is_here else f" in worktree {one_line(os.path.basename(root))}"

    def _changes(self, worktree: Worktree, patterns: Sequence[str]) -> list[str]:
        """Files written during the wait, or by another peer since the waiter last saw them."""
        room, root = self._room, worktree.root
        written = {path for place, path in self._written if place == root}
        old, new = self.wait.tips.get(root), room.head(worktree).tip
        if old and new:
            written.update(room.git.changed_paths(old, new))
        plain = [p for p in patterns if not globs.is_glob(p) and os.path.isfile(worktree.file(p))]
        changed = room.git.status(worktree) if new and len(plain) < len(patterns) else {}

        def is_news(path: str) -> bool:
            if path in written or _was_changed(worktree.file(path), self.wait.since):
                return True
            history, me = room.space.history, self._waiter.id
            read_at = readings.of(history, me, root, path).whole_at
            return (
                worktree == room.here and record.last_by_others(history, root, path, me) > read_at
            )

        return sorted(
            path
            for path in {*written, *plain, *changed}
            if any(globs.matches(pattern, path) for pattern in patterns) and is_news(path)
        )

    def _change_lines(self, roots: Iterable[str], patterns: Sequence[str]) -> list[str]:
        lines = []
        for root in dict.fromkeys(roots):
            worktree = self._room.worktree_at(root)
            if worktree and (paths := self._changes(worktree, patterns)):
                place = self._place(root)
                heading = f"Changed{place}, not in yours" if place else "Changed, so read again"
                lines.append(f"{heading}: {files(paths)}.")
        return lines[:LISTED]


def among(present: Sequence[Presence], peer_id: str) -> Presence | None:
    return next((each for each in present if each.peer.id == peer_id), None)


def files(paths: Sequence[str]) -> str:
    return listing([one_line(path, 120) for path in paths], FILES_LISTED)


def _was_changed(file: str, since: float) -> bool:
    """The time of a deletion is that of the nearest folder that is left."""
    try:
        return os.lstat(file).st_ctime >= since - _CLOCK_TICK_SECONDS
    except OSError:
        return (
            _was_changed(os.path.dirname(file), since) if os.path.dirname(file) != file else False
        )


def departure(peer: Peer) -> str:
    if peer.pid and peer.pid_start and processes.start_of(peer.pid) != peer.pid_start:
        return f"{peer.name} has left: its process ended, so its work may be unfinished."
    return f"{peer.name} has left."


def end_of_turn(present: Presence) -> str:
    peer = present.peer
    if peer.kind == peers.WINDOW:
        return f"{peer.name} has stopped typing."
    if present.activity and present.activity.state == activity.INTERRUPTED:
        return f"{peer.name} was interrupted, so its work may be unfinished."
    if peer.active_until:
        return (
            f"{peer.name} has been silent for {age(peers.AGENT_TURN_SECONDS)}, so its turn is over."
        )
    return f"{peer.name} ended its turn."
