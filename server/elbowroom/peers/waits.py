"""Who waits for what, and on whom. `agents/waiting.py` decides when a wait is over."""

import os
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from elbowroom.client import native
from elbowroom.peers import claims, peers, state
from elbowroom.peers.claims import Claim
from elbowroom.peers.peers import Peer
from elbowroom.store.space import Space
from elbowroom.system import globs, processes
from elbowroom.text import iso_time, listing

PATHS, PEER, BRANCH = "paths", "peer", "branch"


class Wait(NamedTuple):
    key: str  # the same when a call is sent again after the service's death
    kind: str
    targets: list[str]  # patterns, a peer's id, or a branch's ref
    names: list[str]  # the targets as others are shown them
    since: float
    until: float
    tips: dict[str, str | None]  # by worktree or ref, when it began
    process: tuple[int, str | None, str]  # the pid, start and namespace of the one that asked

    def as_json(self) -> dict[str, Any]:
        times = {"since": iso_time(self.since), "until": iso_time(self.until)}
        return {"for": self.kind, "names": self.names, **times}

    @property
    def subject(self) -> str:
        names = listing(self.names, 3)
        return f"branch {names} to be merged" if self.kind == BRANCH else names

    @property
    def is_in_force(self) -> bool:
        """Whether the wait still holds. A process that is killed cannot take its wait back."""
        pid, start, namespace = self.process
        if not self.since - 1 <= time.time() < self.until + 1:
            return False
        return namespace != native.pid_namespace() or processes.start_of(pid) == start


def _stored(space: Space) -> dict[str, list[Wait]]:
    rows = state.WAITS.of_everyone(space)
    return {peer_id: [Wait(*row) for row in each] for peer_id, each in rows.items()}


def in_force(space: Space) -> dict[str, list[Wait]]:
    """Returns the waits that still hold, by the waiter's id."""
    return {
        peer_id: [wait for wait in each if wait.is_in_force]
        for peer_id, each in _stored(space).items()
    }


def interrupted(space: Space, key: str) -> tuple[str, Wait] | None:
    """The waiter's id and the wait, if a process that has died began this one."""
    found = ((peer_id, wait) for peer_id, each in _stored(space).items() for wait in each)
    return next((pair for pair in found if pair[1].key == key), None)


def begin(space: Space, peer_id: str, wait: Wait) -> None:
    with space.transaction():
        state.WAITS.put(space, peer_id, [*_others(space, peer_id, wait), wait])


def end(space: Space, peer_id: str, wait: Wait) -> None:
    with space.transaction():
        if others := _others(space, peer_id, wait):
            state.WAITS.put(space, peer_id, others)
        else:
            state.WAITS.drop(space, peer_id)


def _others(space: Space, peer_id: str, wait: Wait) -> list[Wait]:
    return [each for each in in_force(space).get(peer_id, []) if each.key != wait.key]


def in_the_way(waiter: Peer, patterns: Sequence[str], held: Sequence[Claim]) -> list[Claim]:
    """Others' holds on these paths, in any worktree. A person lets go of a file by saving it."""

    def is_anothers(claim: Claim) -> bool:
        if claim.peer.kind == peers.WINDOW and not claim.announced:
            return bool(claim.unsaved) and claim.typist != waiter.id
        return claim.peer.id not in (waiter.id, waiter.parent_id)

    return [
        claim
        for claim in held
        if claim.mode == claims.WRITING
        and is_anothers(claim)
        and any(_meets(claim, pattern, waiter.worktree) for pattern in patterns)
    ]


def _meets(claim: Claim, pattern: str, root: str) -> bool:
    if not claim.announced:
        return globs.matches(pattern, claim.path)
    if globs.overlap(pattern, claim.path):
        return True
    if not (globs.is_glob(pattern) or globs.is_glob(claim.path)):
        return False
    one, other = _as_glob(root, pattern), _as_glob(claim.worktree, claim.path)
    return bool(one and other and _may_share_a_file(one.split("/"), other.split("/")))


def _as_glob(root: str, pattern: str) -> str | None:
    """None for a single file."""
    if globs.is_glob(pattern):
        return pattern
    return f"{pattern}/**" if os.path.isdir(os.path.join(root, pattern)) else None


def _may_share_a_file(one: list[str], other: list[str]) -> bool:
    for mine, theirs in zip(one, other, strict=False):
        if "**" in (mine, theirs):
            return _may_share_a_name(one[-1], other[-1])
        if not _may_share_a_name(mine, theirs):
            return False
    return len(one) == len(other)


def _may_share_a_name(one: str, other: str) -> bool:
    """Whether one name could match both, going by the globs' plain beginnings and ends."""
    if not (globs.is_glob(one) and globs.is_glob(other)):
        return globs.overlap(one, other)
    (start, *_, end), (their_start, *_, their_end) = (
        each.replace("?", "*").split("*") for each in (one, other)
    )
    starts_agree = start.startswith(their_start) or their_start.startswith(start)
    return starts_agree and (end.endswith(their_end) or their_end.endswith(end))


def awaited(waiter: Peer, wait: Wait, held: Sequence[Claim]) -> list[str]:
    """The ids of the peers that must act. Anybody can merge a branch, so it has none."""
    if wait.kind == PATHS:
        return list(dict.fromkeys(c.peer.id for c in in_the_way(waiter, wait.targets, held)))
    return wait.targets if wait.kind == PEER else []


def ring(start: str, edges: Mapping[str, Sequence[str]]) -> list[str]:
    """The shortest chain from `start` in which each waits on the next, and the last on it."""
    chains, seen = [[start]], {start}
    for chain in chains:
        for following in edges.get(chain[-1], ()):
            if following == start:
                return chain
            if following not in seen:
                seen.add(following)
                chains.append([*chain, following])
    return []
