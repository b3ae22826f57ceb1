"""Tells the agent of each blocked branch why it did not land, and what to do."""

import hashlib
import shlex
import time

from elbowroom import limits
from elbowroom.authorship import commit_copies
from elbowroom.git import history
from elbowroom.landing import wording
from elbowroom.landing.model import CONFLICT, TESTS, Candidate, Obstacle, Plan
from elbowroom.peers import notes, peers
from elbowroom.peers.notes import Note, Reader
from elbowroom.repo.room import Room
from elbowroom.text import one_line, shorten

_SENDER = "elbowroom"
_NOTE_CHARS = 480  # a hook shows that much whole
_ADVICE_CHARS, _DETAIL_CHARS = 1000, 200


def tell(room: Room, plan: Plan, target: Candidate, test: str | None) -> dict[str, str]:
    """Returns who has a note for each branch. The same cause at the same commit is told once."""
    told, current = {}, set()
    for name, obstacle in plan.blocked.items():
        branch = plan.branches[name]
        if obstacle.needs_test or not branch.ref:  # only whoever lands can give a test
            continue
        cause = _digest(branch.tip, target.name, obstacle.kind, *obstacle.paths)
        told[name] = _agent_of(room, branch, target) or name
        body = _body(branch, obstacle, target, test)
        note = Note(f"{_prefix(name)}{cause}", _SENDER, told[name], body, time.time())
        notes.insert(room.space, note)
        current.add(note.id)
    judged = tuple(_prefix(name) for name in plan.branches if name not in plan.held)
    for note in notes.newest(room.space, limits.RESULTS):
        is_outdated = note.id.startswith(judged) and note.id not in current
        # Whoever has read it needs no second note to say that it is over.
        if is_outdated and not note.is_withdrawal and _is_unread(room, note):
            notes.withdraw(room.space, note.id, _SENDER)
    return told


def _is_unread(room: Room, note: Note) -> bool:
    waiting = notes.unread(room.space, Reader(note.recipient or ""), limits.RESULTS, asked=True)
    return any(each.id == note.id for each in waiting)


def _digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]


def _prefix(name: str) -> str:
    return f"{notes.OF_LANDING}{_digest(name)}-"


def _agent_of(room: Room, branch: Candidate, target: Candidate) -> str | None:
    """One that is in its worktree, or else one that has left it: an heir gets that one's notes."""
    commits = history.commits_not_in(room.here.root, branch.tip, target.tip)
    by_commit = commit_copies.authors(room, commits)
    ids = [a.parent_id or a.id for commit in commits for a in by_commit.get(commit, ()) if a]
    authors = [peer for each in dict.fromkeys(ids) if (peer := peers.get(room.space, each))]
    live = sorted(peers.live(room.space), key=lambda peer: (bool(peer.parent_id), -peer.seen_at))
    here = {peer.id for peer in live}
    ranked = [*(peer for peer in authors if peer.id in here), *live, *authors]
    agents = [peer for peer in ranked if peer.kind == peers.AGENT]
    at_home = [peer for peer in agents if peer.worktree in branch.worktrees]
    elsewhere = [peer for peer in authors if peer.kind == peers.AGENT and peer.id in here]
    return next((peer.name for peer in (*at_home, *elsewhere)), None)


def _body(branch: Candidate, obstacle: Obstacle, target: Candidate, test: str | None) -> str:
    cause = f"{branch.name} did not land on {target.name}: it {wording.reason_of(obstacle)}."
    merge = f"On {branch.name}, run `{shlex.join(['git', 'merge', target.spelling])}`"
    if obstacle.is_inherited:
        return one_line(f"{cause} Once that is mended, merge it into {branch.name}.", _ADVICE_CHARS)
    if obstacle.kind == CONFLICT:
        remedy = f"{merge} and `elbowroom resolve`, settle what is left, and commit."
    elif obstacle.kind == TESTS:
        remedy = f"{merge}, make `{test}` pass, and commit."
    else:
        remedy = f"{merge}, mend this, and commit."
    advice, details = one_line(f"{cause} {remedy}", _ADVICE_CHARS), "\n".join(obstacle.details)
    spare = max(_NOTE_CHARS - len(advice), _DETAIL_CHARS)
    if obstacle.kind == TESTS and len(details) > spare:  # a test says last why it has failed
        details = f"…{details[1 - spare :]}"
    return f"{advice}\n{shorten(details, spare)}".rstrip()
