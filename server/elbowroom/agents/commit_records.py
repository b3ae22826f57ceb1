"""Records the commits of agents' turns in the timeline."""

import time

from elbowroom import limits
from elbowroom.authorship import commit_authors
from elbowroom.git.history import HeadMove
from elbowroom.git.repository import Worktree
from elbowroom.memory.timeline import events
from elbowroom.memory.timeline.events import Event
from elbowroom.peers import state
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.text import masked_line, printable

_SUBJECT_CHARS = 200
_OWN_COMMITS = ("commit", "merge", "cherry-pick", "revert", "am")  # a rebase only copies


def record_commits(room: Room, worktree: Worktree, caller: Peer | None = None) -> None:
    """Those of the caller, and of any agent whose turn has had no stop."""
    log = room.git.head_log(worktree) if room.head(worktree).tip else []
    authors = commit_authors.of(room.space.history, [move.commit for move in log]) if log else {}
    for at, move in reversed(list(enumerate(log))):
        author, (verb, _, subject) = authors.get(move.commit), move.message.partition(": ")
        if not author or not verb.startswith(_OWN_COMMITS) or subject.lower() == "fast-forward":
            continue
        turn = state.TURN.get(room.space, author.id)
        is_callers, event_id = caller and caller.id == author.id, f"commit-{move.commit}"
        if (is_callers or (turn and turn[1] is None)) and not events.exists(room.space, event_id):
            before = log[at + 1].commit if at + 1 < len(log) else None
            changed = room.git.changed_paths(before, move.commit) if before else {}
            files = [printable(path) for path in changed][: limits.PATHS_PER_CALL]
            content = _about(move, before)
            if at == 0 and (branch := room.head(worktree).branch):  # HEAD has not moved since
                content["branch"] = branch
            event = Event(
                *(0, event_id, author.name, events.TURN_COMMIT, content, [], files),
                *(time.time(), author.id, worktree.root),
            )
            events.insert(room, event)


def _about(move: HeadMove, before: str | None) -> dict[str, str]:
    verb, _, subject = move.message.partition(": ")
    subject = verb if verb.startswith("merge") else subject
    amends = {"amends": before} if before and "(amend)" in verb else {}
    return {"subject": masked_line(subject, _SUBJECT_CHARS), "commit": move.commit, **amends}
