"""How each agent stands, and which of them need their user."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from elbowroom.errors import SpaceError
from elbowroom.peers import activity, peers, presence
from elbowroom.peers.activity import Activity
from elbowroom.peers.peers import Peer
from elbowroom.peers.presence import Presence
from elbowroom.repo.room import Room
from elbowroom.supervision import unlanded
from elbowroom.supervision.unlanded import Work
from elbowroom.text import iso_time, printable

WORKING, PERMISSION, ANSWER = activity.WORKING, activity.PERMISSION, activity.ANSWER
REVIEW, DONE = "review", "done"
LABELS = {
    WORKING: "working",
    PERMISSION: "needs permission",
    ANSWER: "needs an answer",
    REVIEW: "has work to review",
    DONE: "done",
}


class Standing(NamedTuple):
    """An agent's state and files take in those of its subagents."""

    peer: Peer
    branch: str | None
    state: str
    since: float
    question: str = ""  # or what permission is asked for; empty where that is not known or kept
    is_gone: bool = False
    uncommitted: Sequence[str] = ()
    committed: Sequence[str] = ()  # and not in the default branch
    is_subagent: bool = False
    asker: str | None = None  # the name of the subagent whose need this is
    was_interrupted: bool = False
    is_checked: bool = True  # False if git could not say what has landed

    @property
    def needs(self) -> str | None:
        """None for a subagent, whose need counts for its parent."""
        return None if self.is_subagent or self.state in (WORKING, DONE) else self.state

    @property
    def files(self) -> list[str]:
        """Those with work of its own that has not landed."""
        return sorted({*self.uncommitted, *self.committed})

    @property
    def label(self) -> str:
        if self.state == DONE and not self.is_checked:
            return "stopped, work not checked"
        return "interrupted" if self.was_interrupted and self.state == DONE else LABELS[self.state]

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.peer.id,
            "name": self.peer.name,
            "parent": self.peer.parent_id,
            "branch": self.branch,
            "worktree": self.peer.worktree,
            "state": self.state,
            "label": self.label,
            "needs": self.needs,
            "since": iso_time(self.since) if self.since else None,
            "question": self.question or None,
            "asker": self.asker,
            "gone": self.is_gone,
            "interrupted": self.was_interrupted,
            "checked": self.is_checked,
            "uncommitted": list(self.uncommitted),
            "committed": list(self.committed),
        }


class Overview(NamedTuple):
    present: Sequence[Presence] = ()
    standings: Sequence[Standing] = ()

    def as_json(self) -> dict[str, Any]:
        needs = {each.peer.id: each.needs for each in self.standings}
        return {
            "peers": [each.as_json() | {"needs": needs.get(each.peer.id)} for each in self.present],
            "agents": [each.as_json() for each in self.standings],
        }


def overview(room: Room) -> Overview:
    """Empty if the space cannot be read, which a check for collisions reports."""
    try:
        present = presence.here(room)
        return Overview(present, of_agents(room, present))
    except SpaceError:
        return Overview()


def of_agents(room: Room, present: Sequence[Presence]) -> list[Standing]:
    """One for each agent that is here, and for each that has gone and left work to land.

    Those that need their user come first, by the longest wait.
    """
    agents = {each.peer.id: each for each in present if each.peer.kind == peers.AGENT}
    doing = {peer_id: _activity(room, each) for peer_id, each in agents.items()}
    unlanded_work, is_checked = unlanded.of_everyone(room)
    work = _by_agent(room, unlanded_work)
    found = []
    for peer_id, each in agents.items():
        helpers = [one.peer for one in agents.values() if one.peer.parent_id == peer_id]
        family = [(None, doing[peer_id]), *((one.name, doing[one.id]) for one in helpers)]
        asker, now = min(family, key=lambda member: _urgency(*member))
        own = work.get(peer_id, [])
        standing = Standing(
            each.peer,
            each.branch,
            now.state if now.state in LABELS else REVIEW if own else DONE,
            now.since,
            now.question,
            is_subagent=each.peer.parent_id in agents,
            asker=asker if now.state in (PERMISSION, ANSWER) else None,
            was_interrupted=now.state == activity.INTERRUPTED,
            is_checked=is_checked,
        )
        found.append(_with_files(standing, own))
    found += _gone(room, {peer_id: own for peer_id, own in work.items() if peer_id not in agents})
    return in_order(found)


def in_order(found: Sequence[Standing]) -> list[Standing]:
    return sorted(found, key=lambda each: (0, each.since) if each.needs else (1, 0))


def headline(found: Sequence[Standing]) -> str:
    """Such as "2 need you". Empty if none does."""
    number = sum(bool(each.needs) for each in found)
    return f"{number} need{'s' * (number == 1)} you" if number else ""


def _activity(room: Room, present: Presence) -> Activity:
    if present.machine:
        return Activity(WORKING if present.peer.active else activity.IDLE, 0)
    if present.waits:  # so the call of `wait_for` was allowed
        return Activity(WORKING, min(wait.since for wait in present.waits), is_in_turn=True)
    return present.activity or Activity(activity.IDLE, present.peer.seen_at)


def _urgency(subagent: str | None, now: Activity) -> tuple[int, float]:
    """Orders a family, whose first member speaks for it. A subagent's last words are not for us."""
    if now.state in (PERMISSION, ANSWER) and (now.is_in_turn or not subagent):
        return 0, now.since
    return (1, now.since) if now.state == WORKING else (3 if subagent else 2, 0)


def _by_agent(room: Room, every: Sequence[Work]) -> dict[str, list[Work]]:
    found: dict[str, list[Work]] = {}
    for work in (each for each in every if each.author.kind == peers.AGENT):
        parent = work.author.parent_id and peers.get(room.space, work.author.parent_id)
        owner = parent.id if parent and parent.kind == peers.AGENT else work.author.id
        found.setdefault(owner, []).append(work)
    return found


def _gone(room: Room, work: dict[str, list[Work]]) -> Iterator[Standing]:
    for peer_id, own in work.items():
        if peer := peers.get(room.space, peer_id):
            since = max(activity.pending(room.space, peer_id).stopped_at or 0, peer.seen_at)
            yield _with_files(Standing(peer, own[0].branch, REVIEW, since, is_gone=True), own)


def _with_files(standing: Standing, own: Sequence[Work]) -> Standing:
    def paths(is_committed: bool) -> list[str]:
        chosen = (each for each in own if each.is_committed == is_committed)
        return sorted({printable(path) for each in chosen for path in each.paths})

    return standing._replace(uncommitted=paths(False), committed=paths(True))
