"""Every server stands by to sync. One at a time does, and the lock passes on at its death."""

import logging
import os
import random
import threading
import time
from contextlib import closing, suppress
from contextvars import copy_context

from elbowroom.errors import ElbowroomError
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from elbowroom.store.locks import Lock

log = logging.getLogger(__name__)

_SHORTEST_WAIT, _LONGEST_WAIT = 0.5, 10.0
_threads: dict[str, threading.Thread] = {}


def ensure(room: Room) -> None:
    """Starts syncing if that is due. In a clone that has not joined, it costs one stat."""
    running = _threads.get(room.space.directory)
    if other_machines.is_joined(room.space) and not (running and running.is_alive()):
        work = (_stand_by, room.here.root)  # in the caller's context, which holds its environment
        thread = threading.Thread(target=copy_context().run, args=work, name="sync", daemon=True)
        _threads[room.space.directory] = thread
        thread.start()


def _stand_by(folder: str) -> None:
    with suppress(ElbowroomError):  # the folder is gone, or another process has the lock
        room = Room(folder)
        with closing(room.space), Lock(os.path.join(room.space.directory, "sync.lock"), 30.0):
            _lead(room)


def _lead(room: Room) -> None:
    wait = _SHORTEST_WAIT

    def on_success() -> None:
        nonlocal wait
        wait = _SHORTEST_WAIT

    while other_machines.is_joined(room.space) and os.path.isdir(room.here.root):
        try:
            from elbowroom.sync import loop, membership

            me = membership.load(room.space)
            if me and me.project != room.project:  # the space serves several repositories
                return
            loop.keep_going(room, on_success)
        except Exception as error:
            cause = (
                str(error) if isinstance(error, ElbowroomError) else f"internal error: {error!r}"
            )
            if cause != other_machines.state(room.space, "failure") and other_machines.is_joined(
                room.space
            ):
                log.warning(
                    "sync is behind: %s", cause, exc_info=not isinstance(error, ElbowroomError)
                )
                other_machines.remember(room.space, "failure", cause)
            time.sleep(wait * random.uniform(0.5, 1))
            wait = min(wait * 2, _LONGEST_WAIT)
