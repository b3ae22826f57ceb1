"""Answers hooks. Each request borrows a connection to the space, so that none waits for another."""

import os
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, LifoQueue

from elbowroom import system
from elbowroom.client import link
from elbowroom.client.link import Link
from elbowroom.errors import ElbowroomError
from elbowroom.hooks import dispatch
from elbowroom.hooks.fallback import Request
from elbowroom.repo.room import Room
from elbowroom.store.space import Space

_SPARE_CONNECTIONS = 8


class Hooks:
    def __init__(self, admit: Callable[[Room], None]) -> None:
        self._admit = admit
        self._spare: LifoQueue[Space] = LifoQueue()

    def serve(self, client: Link, payload: bytes, *details: bytes) -> None:
        host, event_name, folder, gated, visited, seconds = map(os.fsdecode, details)
        borrowed: list[Space] = []
        rooms: list[Room] = []

        def open_room(folder: str) -> Room:
            room = dispatch.own_room(folder)
            rooms.append(room)
            if len(rooms) > 1 and _is_inside(room, rooms[0]):
                return room
            self._admit(room)
            with suppress(Empty):
                room.adopt(self._spare.get_nowait())
            room.space.set_patience(dispatch.SPACE_SECONDS)
            borrowed.append(room.space)
            return room

        try:
            request = Request(host, event_name, payload, folder, bool(gated), visited)
            _reply(client, dispatch.answer(request, float(seconds), open_room))
        finally:
            for room in (each for each in rooms if each.space not in borrowed):
                room.space.close()
            for space in borrowed:
                if self._spare.qsize() < _SPARE_CONNECTIONS:
                    self._spare.put(space)
                else:
                    space.close()


def _is_inside(room: Room, outer: Room) -> bool:
    """Whether its space is another one, within the outer repository, as a submodule's is."""
    space = system.canonical(room.space.directory)
    places = [outer.here.root, *([outer.repository.common_dir] if outer.repository else [])]
    is_inside = any(system.relative_to(place, space) for place in places)
    return is_inside and room.space.directory != outer.space.directory


def _reply(client: Link, answer: dispatch.Answer) -> None:
    outcome = answer.outcome
    wants_receipt = outcome is not None and not outcome.call.told.is_empty
    problems = (problem.encode(errors="replace") for problem in answer.problems)
    try:
        receipt = b"yes" if wants_receipt else b""
        client.send(link.ANSWER, answer.output.encode(), receipt, *problems)
        printed = not wants_receipt or client.receive() == [link.PRINTED]
    except OSError:
        printed = False
    with suppress(ElbowroomError):  # it will be said once more
        dispatch.wrap_up(answer, printed=printed)
    if printed and wants_receipt:
        with suppress(OSError):
            client.send(link.RECORDED)
    if outcome:
        outcome.finish_late(printed=printed)
