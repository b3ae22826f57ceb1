"""Joining a server, and leaving it."""

import os
import re
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.git import history
from elbowroom.repo import default_branch, other_machines
from elbowroom.repo.room import Room
from elbowroom.store.locks import Lock
from elbowroom.sync import membership, outbox
from elbowroom.sync.exchange import Exchange, connect
from elbowroom.sync.membership import Membership
from elbowroom.sync.postgres import SyncServer, parse_url

_TURN_PATIENCE = 60.0
_NAME = r"[A-Za-z0-9][\w.-]{0,59}"


@contextmanager
def exchange_lock(room: Room) -> Iterator[None]:
    """Keeps the exchanges of `sync once` and of the loop from interleaving."""
    with ExitStack() as held:
        try:
            held.enter_context(
                Lock(os.path.join(room.space.directory, "sync.turn"), _TURN_PATIENCE)
            )
        except SpaceError as error:
            raise SpaceError(f"another exchange may still be under way: {error}") from None
        yield


def join(room: Room, url: str, space: str | None, name: str | None, share_text: bool) -> Membership:
    if joined := membership.load(room.space):
        raise ElbowroomError(
            f"this clone has joined {joined.address}; `elbowroom sync leave` first"
        )
    parameters, password = parse_url(url)
    for flag, value in (("--space", space), ("--name", name)):
        if value is not None and not re.fullmatch(_NAME, value):
            raise ElbowroomError(f"{flag} is up to 60 letters, digits, dots, dashes or underscores")
    space = space or _root_commit(room)
    host = re.sub(r"[^\w-]", "", socket.gethostname().partition(".")[0])[:40] or "machine"
    login = parameters | ({"password": password} if password else {})
    with closing(SyncServer(login, space, name or host)) as server:
        me = Membership(parameters, space, server.take_name(), room.project, share_text)
    outbox.start(room.space)
    membership.save(room.space, me, password)
    return me


def _root_commit(room: Room) -> str:
    tip = room.head(room.here).tip
    if room.repository is None or tip is None:
        raise ElbowroomError("there is no commit to know this repository by; give --space NAME")
    if os.path.exists(os.path.join(room.repository.common_dir, "shallow")):
        raise ElbowroomError(
            "a shallow clone lacks its root commit; give --space NAME, "
            "as `sync status` shows it on another clone"
        )
    default = default_branch.find(room)
    main = next(iter(default.remote), default.local)
    return history.root_commit(room.here.root, main.tip if main else tip)


def joined(room: Room) -> Membership:
    me = membership.load(room.space)
    if me is None or me.project != room.project:
        raise ElbowroomError("this clone has joined no server; see `elbowroom sync join URL`")
    return me


def leave(room: Room) -> str | None:
    """Stops syncing, and keeps what has arrived. Returns why the server was not told, if so."""
    me, failure = joined(room), None
    with exchange_lock(room):
        try:
            with closing(connect(room.space, me)) as server:
                exchange = Exchange(room, me, server)
                exchange.heartbeat()
                exchange.pull()
                exchange.push_rows()
                exchange.withdraw()
        except ElbowroomError as error:
            failure = str(error)
        membership.forget(room.space)
        with room.space.transaction():
            outbox.stop(room.space)
            other_machines.forget_all(room.space)
    return failure
