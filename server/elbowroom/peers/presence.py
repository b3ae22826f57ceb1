"""Who is here: live peers with their branches and files, as every view shows them."""

import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from elbowroom import limits
from elbowroom.git.repository import Head, Worktree
from elbowroom.peers import activity, at_work, claims, waits
from elbowroom.peers.activity import Activity
from elbowroom.peers.claims import Claim
from elbowroom.peers.peers import Peer
from elbowroom.peers.waits import Wait
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from elbowroom.text import listing, masked_line, one_line, quoted

_AT_DIALOG = {
    activity.PERMISSION: "waits for its user's permission",
    activity.ANSWER: "waits for its user's answer",
}


class Presence(NamedTuple):
    peer: Peer
    branch: str | None
    claims: list[Claim]
    machine: str | None = None  # None for this one
    waits: Sequence[Wait] = ()
    waits_on: Sequence[str] = ()  # the names of the peers that must act first
    activity: Activity | None = None  # of an agent on this machine

    @property
    def status(self) -> str:
        return "active" if self.peer.active else "idle"

    @property
    def names(self) -> list[str]:
        """What it asked to be called, if anything, and then the name that it was given."""
        return [name for name in (self.peer.alias, self.peer.name) if name]

    def as_json(self) -> dict[str, Any]:
        peer = self.peer
        files = [
            {
                "path": c.path,
                "mode": c.mode,
                "announced": bool(c.announced),
                "unsaved": bool(c.unsaved),
            }
            for c in sorted(self.claims, key=lambda claim: (claim.path, claim.announced))
        ]
        return {
            "id": peer.id,
            "name": peer.name,
            "kind": peer.kind,
            "host": peer.host,
            "status": self.status,
            "branch": self.branch,
            "worktree": peer.worktree,
            "parent": peer.parent_id,
            "doing": peer.doing,
            "files": files,
            "waiting": [wait.as_json() for wait in self.waits],
            "waiting_on": list(self.waits_on),
            "machine": self.machine,
        }

    def holdings(self, most: int = 4) -> str:
        """Such as "writing a.py (unsaved); reading b.py"."""
        groups: dict[str, list[str]] = {"writing": [], "claims": [], "reading": []}
        for claim in self.claims:
            name = one_line(claim.path or ".", 120) + (" (unsaved)" if claim.unsaved else "")
            groups["claims" if claim.announced else claim.mode].append(name)
        reason = next((claim.reason for claim in self.claims if claim.reason), "")
        why = (
            {"claims": f" for {quoted(reason, 120)}"} if reason not in ("", self.peer.doing) else {}
        )
        return "; ".join(
            f"{verb} {listing(names, most)}{why.get(verb, '')}"
            for verb, names in groups.items()
            if names
        )

    def waiting(self) -> str:
        """Such as "waits for a.py, held by claude-2". Empty if it does not wait."""
        if not self.waits:
            return ""
        are_paths = self.waits_on and all(wait.kind == waits.PATHS for wait in self.waits)
        holders = f", held by {listing(self.waits_on, 3)}" if are_paths else ""
        return f"waits for {listing([wait.subject for wait in self.waits], 3)}{holders}"

    def line(self, viewer_root: str) -> str:
        peer = self.peer
        place = "this worktree" if peer.worktree == viewer_root else os.path.basename(peer.worktree)
        about = [peer.alias and f"as {peer.alias}", self.branch, place, self.status]
        about += [_AT_DIALOG.get(self.activity.state) if self.activity else None]
        says = peer.doing and f"says {quoted(peer.doing, 120)}"
        details = [self.holdings(), self.waiting(), says]
        said = "; ".join(filter(None, details))
        heading = f"{peer.name} ({one_line(', '.join(filter(None, about)))})"
        return f"{heading}: {said}" if said else heading


def introduction(room: Room, peer: Peer) -> str:
    branch = room.head(room.here).branch
    return f"You are {peer.name}" + (f" on {one_line(branch)}." if branch else ".")


def others(room: Room, peer: Peer) -> list[str]:
    """A line for each other peer, the active ones first."""
    present = [each for each in here(room) if each.peer.id != peer.id]
    present.sort(key=lambda each: not each.peer.active)
    return [each.line(room.here.root) for each in present]


def here(room: Room, heads: Sequence[tuple[Worktree, Head]] = ()) -> list[Presence]:
    """A space may serve several repositories; only this one's peers are here.

    A caller that has just read the `heads` of all worktrees saves that work by passing them.
    """
    live, doing = at_work.live(room.space)
    occupied = {peer.worktree for peer in live}
    heads = heads or [(w, room.head(w)) for w in room.worktrees() if w.root in occupied]
    branches = {worktree.root: head.branch for worktree, head in heads}
    live = [peer for peer in live if peer.worktree in branches]
    held: dict[str, list[Claim]] = {peer.id: [] for peer in live}
    for claim in claims.held(room.space, live):
        # Until it is saved, a window holds what its agent has typed. That is not the person's work.
        if claim.announced or claim.typist not in held:
            held[claim.peer.id].append(claim)
    live = [held[peer.id][0].peer if held[peer.id] else peer for peer in live]  # with its reason
    present = [
        Presence(peer, branches[peer.worktree], held[peer.id], activity=doing.get(peer.id))
        for peer in live
    ]
    present += [_on_other_machine(*each) for each in other_machines.peers(room.space)]
    waiting = waits.in_force(room.space)
    return [_with_waits(each, waiting.get(each.peer.id, []), present) for each in present]


def _with_waits(waiter: Presence, own: Sequence[Wait], present: Sequence[Presence]) -> Presence:
    if not (own and waiter.peer.active):
        return waiter
    held = [claim for each in present for claim in each.claims]
    awaited = {peer_id for wait in own for peer_id in waits.awaited(waiter.peer, wait, held)}
    names = [each.peer.name for each in present if each.peer.id in awaited]
    return waiter._replace(waits=own, waits_on=names)


def _on_other_machine(machine: str, told: dict[str, Any]) -> Presence:
    blank: dict[str, Any] = dict.fromkeys(Peer._fields) | {"started_at": 0, "seen_at": 0}
    peer = Peer(**blank)._replace(
        id=f"{told['id']}@{machine}",
        name=f"{told['name']}@{machine}",
        kind=told["kind"],
        host=told["host"],
        parent_id=told["parent"] and f"{told['parent']}@{machine}",
        worktree=f"{machine}:{told['worktree']}",
        doing=masked_line(told["doing"], limits.REASON_CHARS),
        active_until=time.time() + 60 if told["status"] == "active" else 0,
    )
    held = [
        Claim(
            peer,
            peer.worktree,
            file["path"],
            file["announced"],
            claims.WRITING,
            "",
            0,
            0,
            0,
            False,
            None,
        )
        for file in told["files"]
    ]
    return Presence(peer, told["branch"], held, machine)
