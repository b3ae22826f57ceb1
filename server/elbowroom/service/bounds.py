"""What the service will not do for a client, which then does it in its own process.

The client may be in a sandbox that the service is not in. So the service opens no other space,
writes to no other state folder, runs no other git and loads no other model than its own.
"""

import os
from contextlib import suppress

from elbowroom import config, system
from elbowroom.client import link, native
from elbowroom.errors import DeclinedError, ElbowroomError
from elbowroom.repo.room import Room
from elbowroom.system import origin
from elbowroom.system.origin import Origin


class Bounds:
    def __init__(self, space: str, name: str) -> None:
        self._space, self._name = system.canonical(space), name
        self._own = origin.current()

    def admit(self, sent: bytes) -> Origin:
        """`sent` is from `link.own_origin`."""
        namespace, pid, parent_pid, folder, *variables = os.fsdecode(sent).split("\0")
        environment = dict(each.split("=", 1) for each in variables)
        name = link.service_name(environment.get("PATH"))
        if namespace != native.pid_namespace() or name != self._name:
            raise DeclinedError
        if system.state_directory(environment) != system.state_directory(self._own.environment):
            raise DeclinedError  # private copies go there
        return Origin(int(pid), int(parent_pid), folder, environment)

    def check_room(self, room: Room) -> None:
        directory = room.space.directory
        if directory != self._space and system.canonical(directory) != self._space:
            raise DeclinedError

    def check_model(self) -> None:
        if wanted := _model():
            with origin.acting_for(self._own):
                if wanted != _model():
                    raise DeclinedError


def _model() -> object:
    """The model for searching by meaning, with all that says where it comes from."""
    with suppress(ElbowroomError):  # the tool reports it
        if name := config.load().semantic_model.strip():
            variables = origin.environment().items()
            return name, {v for v in variables if v[0].startswith(("HF_", "HOME", "XDG_CACHE"))}
    return None
