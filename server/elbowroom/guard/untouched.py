"""Lets a hook skip the check, a third of its work, for files that nobody else has touched.

It decides nothing: it remembers that a check found no other side's change, for as long as nothing
that the check read has changed.
"""

from collections.abc import Sequence

from elbowroom import system
from elbowroom.git.repository import Worktree
from elbowroom.peers import claims, mutes, peers
from elbowroom.peers.peers import Peer
from elbowroom.repo import default_branch, other_machines
from elbowroom.repo.room import Room


class Untouched:
    def __init__(self, room: Room, asker: Peer, here: Worktree, paths: Sequence[str]) -> None:
        self._room, self._asker, self._here, self._paths = room, asker, here, paths
        worktrees, self._live = room.worktrees(), peers.live(room.space)
        self._key = repr(
            (
                "untouched",
                here.root,
                paths,
                [peer.id for peer in self._live],  # a newcomer may break them from another file
                mutes.of(room.space, here.root),
                [room.head(worktree) for worktree in worktrees],
                default_branch.find(room),
                [system.stamp(w.file(path)) for w in worktrees if w != here for path in paths],
            )
        )

    def holds(self) -> bool:
        space, me = self._room.space, self._asker
        if not self._room.git.answers.load([self._key]):
            return False
        if other_machines.revisions(space, self._paths):
            return False
        held = claims.held(space, self._live, self._paths)
        others = [c for c in held if c.mode == claims.WRITING and c.peer.id != me.id]
        return not any(claim.covers(path) for claim in others for path in self._paths)

    def remember(self) -> None:
        self._room.git.answers.save({self._key: True})
