"""`bridge`: serves the memory over HTTP until it is stopped."""

import os
import secrets
import signal
from argparse import Namespace

from elbowroom import config, system
from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room
from elbowroom.system import logs, loopback
from elbowroom.web.bridge.app import Bridge

_VARIABLE = "ELBOWROOM_BRIDGE_TOKEN"


def run(arguments: Namespace) -> int:
    logs.configure()
    max_body = config.load().bridge_max_body if arguments.max_body is None else arguments.max_body
    if max_body < 1:
        raise ElbowroomError("--max-body is a number of bytes above 0")
    room = Room(arguments.folder)
    room.space.version()  # creates the space, or says what is wrong with it
    listener = loopback.listen(arguments.port)
    port = listener.getsockname()[1]
    token, file = _token(room.space.directory)
    server = loopback.Guest(Bridge(room, port, token, arguments.allow_host or (), max_body))
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    print(f"The bridge is at http://{loopback.ADDRESS}:{port}; its token is in {file}", flush=True)
    server.run([listener])
    return 0


def _token(directory: str) -> tuple[str, str]:
    """The token, and where it is. One that we make is kept, so that sandboxes outlive a restart."""
    if given := os.environ.get(_VARIABLE, "").strip():
        if not (given.isascii() and given.isprintable()):
            raise ElbowroomError(f"{_VARIABLE} goes in a header, so it must be printable ASCII")
        return given, _VARIABLE
    file = os.path.join(directory, "bridge-token")
    with open(file, "a+", encoding="utf-8", errors="replace", opener=system.open_private) as kept:
        kept.seek(0)
        if not (token := kept.read().lstrip("\ufeff").strip()):
            kept.write(token := secrets.token_urlsafe(32))
    return token, file
