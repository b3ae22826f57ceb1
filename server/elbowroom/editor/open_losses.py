"""The losses in a window's worktree that its person has neither restored nor dismissed."""

import time
from contextlib import suppress
from typing import NamedTuple

from elbowroom import system
from elbowroom.checkpoints import losses, restoring
from elbowroom.checkpoints.losses import Loss
from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room

_LOOK_SECONDS = 0.5
_REST_FACTOR = 50  # so that a loss of thousands of files does not slow typing


class OpenAct(NamedTuple):
    act: str
    cause: str
    paths: list[str]
    kept: bool  # whether any of them has a copy


class OpenLosses:
    def __init__(self, room: Room) -> None:
        self.acts: list[OpenAct] = []  # the newest first
        self._room = room
        self._next_look = 0.0
        self._stamps: dict[str, system.Stamp] = {}  # of each loss's file, at its last search

    def refresh(self) -> bool:
        """Returns whether they have changed."""
        before, history, began = self.acts, self._room.space.history, time.thread_time()
        if time.monotonic() < self._next_look:
            return False
        with suppress(ElbowroomError):  # the next look tries again
            exists = history.is_on_disk
            found = losses.still_open(history, self._room.here.root) if exists else []
            self._look_for_their_lines(found[: restoring.MOST_LOOKED_FOR])
            by_act: dict[str, list[Loss]] = {}
            for loss in found:
                by_act.setdefault(loss.act, []).append(loss)
            self.acts = [_summary(lost) for lost in by_act.values()]
        rest = max(_LOOK_SECONDS, _REST_FACTOR * (time.thread_time() - began))
        self._next_look = time.monotonic() + rest
        return self.acts != before

    def _look_for_their_lines(self, found: list[Loss]) -> None:
        stamps = {loss.id: system.stamp(self._room.here.file(loss.path)) for loss in found}
        changed = [e for e in found if e.is_branch or stamps[e.id] != self._stamps.get(e.id)]
        self._stamps = stamps
        if changed:
            restoring.mark_returned(self._room, changed)


def _summary(lost: list[Loss]) -> OpenAct:
    paths = sorted({loss.path for loss in lost})
    return OpenAct(lost[0].act, lost[0].cause, paths, any(loss.content for loss in lost))
