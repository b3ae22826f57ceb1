"""Claims: a peer's hold on a path or a glob, in one worktree."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.peers import claim_table, peers
from elbowroom.peers.peers import Peer
from elbowroom.store import unsaved
from elbowroom.store.space import Space
from elbowroom.system import globs
from elbowroom.text import masked_line

READING, WRITING = "reading", "writing"
_RELOAD_SECONDS = 20.0


class Claim(NamedTuple):
    peer: Peer
    worktree: str
    path: str
    announced: bool
    mode: str
    reason: str
    since: float  # when this spell of writing began
    touched_at: float
    until: float
    unsaved: bool
    typist: str | None  # the agent that typed all of a window's unsaved text

    def covers(self, path: str) -> bool:
        return globs.matches(self.path, path) if self.announced else self.path == path


def held(space: Space, live: Iterable[Peer], paths: Sequence[str] | None = None) -> list[Claim]:
    """Claims in force, the newest first: all, or the announced ones and those on `paths`."""
    rows = claim_table.rows(space, paths)
    by_id, now = {peer.id: peer for peer in live}, time.time()
    found = []
    for peer_id, *columns in rows:
        if peer_id in by_id and (claim := _in_force(Claim(by_id[peer_id], *columns), now)):
            found.append(claim)
    found.sort(key=lambda claim: -claim.touched_at)
    # While a claim lasts, its reason stands in for a prompt that was never heard.
    explained = {
        claim.peer.id: claim.peer._replace(doing=claim.reason)
        for claim in reversed(found)
        if claim.reason and not claim.peer.doing
    }
    return [c._replace(peer=explained[c.peer.id]) if c.peer.id in explained else c for c in found]


def _in_force(claim: Claim, now: float) -> Claim | None:
    """Whether it holds. One dated in the future, before the clock was set back, has lapsed."""
    if claim.announced:
        return claim if claim.since - 1 <= now < claim.until else None
    if claim.peer.kind == peers.AGENT:
        return claim if claim.peer.active else None
    return (
        claim
        if claim.unsaved or claim.touched_at - 1 <= now < claim.until
        else claim._replace(mode=READING)
    )


def read(space: Space, peer_id: str, worktree: str, path: str) -> None:
    claim_table.put_reading(space, peer_id, worktree, path, time.time())


def write(space: Space, peer: Peer, worktree: str, path: str) -> None:
    """Claims a file: for an agent's turn, or until soon after a person's last keystroke."""
    now = time.time()
    until = now + peers.PERSON_TURN_SECONDS if peer.kind == peers.WINDOW else float("inf")
    claim_table.put_writing(space, peer.id, worktree, path, now, until)


def share_unsaved(
    space: Space, peer: Peer, path: str, text: bytes | None, typist: str | None
) -> None:
    """With `text` None, others learn only that the file has unsaved changes."""
    if text is None:
        unsaved.remove(space, peer.id, path)
    else:
        unsaved.write(space, peer.id, path, text)
    with space.transaction():
        if typist is None:
            peers.act(space, peer)
            write(space, peer, peer.worktree, path)
        else:  # it holds while the text is unsaved, and does not make the person a writer
            own = (claim.until for claim in held(space, [peer], [path]) if not claim.announced)
            until = max(own, default=0)
            claim_table.put_writing(space, peer.id, peer.worktree, path, time.time(), until)
        claim_table.set_unsaved(space, peer.id, path, True, typist)


def withdraw_unsaved(space: Space, peer: Peer, path: str) -> None:
    unsaved.remove(space, peer.id, path)
    claim_table.set_unsaved(space, peer.id, path, False, None)


def close(space: Space, peer: Peer, path: str) -> None:
    unsaved.remove(space, peer.id, path)
    claim_table.delete_unannounced(space, peer.id, path)


def announce(
    space: Space, peer_id: str, worktree: str, patterns: Iterable[str], reason: str, minutes: float
) -> None:
    now, reason = time.time(), masked_line(reason, limits.REASON_CHARS)
    with space.transaction():
        claim_table.delete_expired(space, now)
        until = now + minutes * 60
        for pattern in patterns:
            claim_table.put_announced(space, peer_id, worktree, pattern, reason, now, until)
        if claim_table.count_announced(space, peer_id) > limits.PATHS_PER_CALL:
            raise ElbowroomError(
                f"a peer holds at most {limits.PATHS_PER_CALL:,} claims; claim a folder"
            )


def hand_over(space: Space, old_peer_id: str, new_peer_id: str) -> None:
    claim_table.set_holder(space, old_peer_id, new_peer_id)


def take_up(space: Space, window: Peer) -> None:
    """Continues what the same editor claimed in this worktree before a reload or a restart."""
    for holder_id in claim_table.announcers(space, window.worktree, time.time()):
        holder = peers.get(space, holder_id) if holder_id != window.id else None
        is_same_editor = holder and (holder.kind, holder.host) == (peers.WINDOW, window.host)
        if holder and is_same_editor and _is_heir(space, window, holder):
            hand_over(space, holder_id, window.id)


def _is_heir(space: Space, window: Peer, holder: Peer) -> bool:
    """A window that reloads gets its name again. If none has in time, the newest window is."""
    if (ended := peers.ended_at(space, holder.id)) is None:
        return False
    if window.name == holder.name:
        return True
    if time.time() - ended < _RELOAD_SECONDS:
        return False
    place = (peers.WINDOW, holder.host, holder.worktree)
    windows = [each for each in peers.live(space) if (each.kind, each.host, each.worktree) == place]
    return bool(windows) and windows[-1].id == window.id


def release_one(space: Space, peer: Peer, path: str) -> list[str]:
    """Ends the claim that was made on this very path. Without one, ends those under the path."""
    if not any(claim.announced and claim.path == path for claim in held(space, [peer])):
        return release(space, peer, [path])
    claim_table.delete(space, peer.id, peer.worktree, path, announced=True)
    return [path]


def release(space: Space, peer: Peer, patterns: Sequence[str] | None) -> list[str]:
    """Ends the peer's claims that the patterns cover, or all. An open document keeps its claim."""
    released = [
        claim
        for claim in held(space, [peer])
        if (claim.announced or peer.kind == peers.AGENT)
        and (patterns is None or any(globs.matches(pattern, claim.path) for pattern in patterns))
    ]
    with space.transaction():
        for claim in released:
            claim_table.delete(space, peer.id, claim.worktree, claim.path, claim.announced)
    return sorted({claim.path for claim in released})
