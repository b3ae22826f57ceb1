"""A checkpoint that its hook had no time for. The service goes on with it afterwards."""

import time
from collections.abc import Collection
from typing import NamedTuple

from elbowroom import limits
from elbowroom.checkpoints import effects
from elbowroom.checkpoints.keeping import NO_TIME
from elbowroom.checkpoints.listing import Threat
from elbowroom.git import deadline
from elbowroom.git.deadline import TOO_SLOW
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room

_FIRST_SECONDS, _GROWTH = 0.6, 1.5
_PAUSE_SECONDS = 0.1  # a waiting hook tries for the lock this often
_at_work: set[str] = set()


class Unfinished(NamedTuple):
    room: Room
    worktree: Worktree
    named: Collection[str] = ()
    threat: Threat | None = None

    def finish(self) -> None:
        """In steps, so that other hooks get the lock. They grow, as git may be what is slow."""
        if self.worktree.root in _at_work and not self.threat:
            return
        _at_work.add(self.worktree.root)
        try:
            with deadline.within(limits.GIT_SECONDS):
                seconds = _FIRST_SECONDS
                while not deadline.has_passed() and (problem := self._step(seconds)):
                    if problem not in (NO_TIME, TOO_SLOW):
                        return
                    seconds = seconds * _GROWTH if problem == NO_TIME else limits.GIT_SECONDS
                    time.sleep(_PAUSE_SECONDS)
        finally:
            _at_work.discard(self.worktree.root)

    def _step(self, seconds: float) -> str | None:
        with deadline.within(seconds):
            return effects.of_worktree(*self).problem
