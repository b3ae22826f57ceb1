"""Moves old events to archives. Knowledge, notes, and memory without a TTL never expire."""

import logging
import math
import time
from contextlib import closing
from typing import NamedTuple

from elbowroom import config
from elbowroom.checkpoints import pruning, tracing
from elbowroom.errors import ElbowroomError
from elbowroom.memory import screening
from elbowroom.memory.keyvalue import eviction
from elbowroom.memory.search import index
from elbowroom.memory.timeline import events, sessions, statistics
from elbowroom.news import items
from elbowroom.peers import peers, state
from elbowroom.repo.room import Room
from elbowroom.store import unsaved
from elbowroom.store.space import Space

log = logging.getLogger(__name__)

_DAY = 24 * 3600
_TRACING_SECONDS = 10
_BOOKKEEPING_SECONDS = 30 * _DAY


class Removed(NamedTuple):
    events: int
    sessions: int
    bytes: int


def remove(
    space: Space, project: str | None, session: str | None, *, expired_only: bool
) -> Removed:
    """Archives the events and sessions of one project, one session, or the whole space."""
    if not expired_only:
        count, size = events.remove(space, project, session, before=math.inf)
        return Removed(count, sessions.remove(space, project, session), size)
    cutoff = time.time() - config.load().retention_hours * 3600
    count, size = events.remove(space, project, session, before=cutoff)
    with space.transaction():  # so that no event joins a session between the two steps
        in_use = list(statistics.events_per_session(space))
        return Removed(count, sessions.remove_ended(space, project, session, cutoff, in_use), size)


def upkeep(room: Room) -> None:
    """Servers call this now and then. The daily part is done by whichever comes first."""
    space = room.space
    try:
        screening.screen(room)
        if abs(time.time() - (state.LAST_UPKEEP.get(space, state.NOBODY) or 0)) > _DAY:
            state.LAST_UPKEEP.put(space, state.NOBODY, time.time())
            _forget_bookkeeping(space)
            if state.HAS_REMAINS.get(space, state.NOBODY):
                screening.screen_archives(room)
                index.erase_outdated(space)
                state.HAS_REMAINS.drop(space, state.NOBODY)
            if config.load().auto_cleanup:
                remove(space, None, None, expired_only=True)
                eviction.evict(space, "expired", 100)
        # Listed first, so that a peer that joins meanwhile is not taken for gone.
        for orphan in set(unsaved.holders(space)) - {peer.id for peer in peers.live(space)}:
            unsaved.remove_all(space, orphan)
        index.catch_up(space)
        if space.history.is_on_disk:
            tracing.keep(room, _TRACING_SECONDS)
            pruning.prune_if_due(room)
    except ElbowroomError as error:
        log.warning("upkeep failed: %s", error)


def upkeep_at(folder: str) -> None:
    try:
        room = Room(folder)
    except ElbowroomError:  # the worktree has been removed
        return
    with closing(room.space):
        upkeep(room)


def _forget_bookkeeping(space: Space) -> None:
    """What long-gone peers had seen and been told. None of it is anybody's work."""
    cutoff = time.time() - _BOOKKEEPING_SECONDS
    with space.transaction():
        gone = peers.ended_before(space, cutoff)
        state.forget(space, gone)
    items.forget_peers(space.history, gone)
