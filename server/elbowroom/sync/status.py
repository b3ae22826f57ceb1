"""How syncing stands. It changes nothing, here or on the server."""

import json
from contextlib import closing
from typing import Any

from elbowroom.errors import ElbowroomError
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from elbowroom.sync import joining, outbox, position
from elbowroom.sync.exchange import connect, state_bodies
from elbowroom.sync.incoming import WORK
from elbowroom.sync.membership import Membership
from elbowroom.sync.postgres import SyncServer
from elbowroom.sync.scanner import Scanner
from elbowroom.text import count

_REMEDY = "run `elbowroom sync once`, unless an editor or agent is syncing."


def of(room: Room) -> dict[str, object]:
    me = joining.joined(room)
    return {
        "server": me.address,
        "space": me.space,
        "machine": me.machine,
        "shares_text": me.share_text,
        "waiting": outbox.size(room.space),
        "skipped": other_machines.state(room.space, "skipped") or 0,
        "exchanged_at": other_machines.state(room.space, "exchanged_at"),
        "behind": other_machines.lag(room.space) or _asked_of_the_server(room, me),
    }


def _asked_of_the_server(room: Room, me: Membership) -> str | None:
    """Why sync is behind, by asking the server: it may have moved on since the last exchange."""
    try:
        with closing(connect(room.space, me, creates=False)) as server:
            difference = _difference(room, me, server)
    except ElbowroomError as error:
        return f"Sync is behind: {error}"
    return difference and f"Sync is behind: {difference}; {_REMEDY}"


def _difference(room: Room, me: Membership, server: SyncServer) -> str | None:
    space = room.space
    with space.snapshot():  # read first, as the loop may move on while the server is asked
        cursor, waiting = position.cursor(space), outbox.size(space)
        if position.receipt(space) is None:
            return "all must be exchanged once after an upgrade"
        standing = server.standing()
        if standing is None or not position.is_current(space, standing):
            return "the server was restored or has lost records, and all must be exchanged again"
    if unread := server.count_after(cursor):
        return f"{count(unread, 'record')} to receive"
    if waiting:
        return f"{count(waiting, 'record')} to send"
    work = state_bodies(me.machine, WORK, Scanner(room, me.share_text).scan())
    if _changes(work) != _changes(server.own_records(WORK)):
        return "the latest changes to files are not sent yet"
    return None


def _changes(bodies: dict[str, str]) -> dict[str, Any]:
    """The records' changed files without their authors, who are named only while here."""
    return {
        key: {path: file | {"by": None} for path, file in json.loads(body)["files"].items()}
        for key, body in bodies.items()
    }
