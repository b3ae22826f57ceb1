"""Records the commits of agents' turns in the timeline."""

import time

from elbowroom import limits
from elbowroom.authorship import commit_authors, commit_copies
from elbowroom.git.history import HeadMove, amends, makes_a_commit, makes_a_copy
from elbowroom.git.repository import Worktree
from elbowroom.memory.timeline import events
from elbowroom.memory.timeline.events import Event
from elbowroom.memory.timeline.turns import Commit, Turn
from elbowroom.peers import state
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.text import masked_line, printable

_SUBJECT_CHARS = 200


def record_commits(room: Room, worktree: Worktree, caller: Peer | None = None) -> None:
    """Records those of the caller, and of any agent whose turn has had no stop."""
    log = room.git.head_log(worktree) if room.head(worktree).tip else []
    known = commit_authors.known(room.space.history, [move.commit for move in log])
    for at, move in reversed(list(enumerate(log))):
        commit = known.get(move.commit)
        author = commit.author if commit and commit.is_original else None
        if not author or not makes_a_commit(move) or makes_a_copy(move):
            continue
        turn = state.TURN.get(room.space, author.id)
        is_callers, event_id = caller and caller.id == author.id, f"commit-{move.commit}"
        if (is_callers or (turn and turn[1] is None)) and not events.exists(room.space, event_id):
            before = log[at + 1].commit if at + 1 < len(log) else None
            changed = room.git.changed_paths(before, move.commit) if before else {}
            content = _about(move, before)
            if at == 0 and (branch := room.head(worktree).branch):  # HEAD has not moved since
                content["branch"] = branch
            event = Event(
                seq=0,
                id=event_id,
                agent=author.name,
                action=events.TURN_COMMIT,
                content=content,
                tags=[],
                files=[printable(path) for path in changed][: limits.PATHS_PER_CALL],
                created_at=time.time(),
                peer_id=author.id,
                worktree=worktree.root,
            )
            events.insert(room, event)


def update_ids(room: Room, turns: list[Turn]) -> None:
    """Replaces each commit that was amended, rebased or squashed by the one with its work."""
    present = commit_copies.present(room, {each.id for turn in turns for each in turn.commits})
    now = {
        old: Commit(new, masked_line(subject, _SUBJECT_CHARS))
        for old, (new, subject) in present.items()
    }
    for turn in turns:
        commits = (now.get(each.id, each) for each in turn.commits)
        turn.commits = list({each.id: each for each in commits}.values())


def _about(move: HeadMove, before: str | None) -> dict[str, str]:
    verb, _, subject = move.message.partition(": ")
    subject = verb if verb.startswith("merge") else subject
    amended = {"amends": before} if before and amends(move) else {}
    return {"subject": masked_line(subject, _SUBJECT_CHARS), "commit": move.commit, **amended}
