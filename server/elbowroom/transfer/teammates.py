"""Whose an export is. Nothing that a teammate wrote may pass for somebody on this machine."""

import hashlib
import json
import os
import re
import socket
from typing import Any, NamedTuple

from elbowroom.authorship import stretches
from elbowroom.errors import ElbowroomError
from elbowroom.git import working_tree
from elbowroom.memory.timeline.query import ELSEWHERE
from elbowroom.peers import notes, peers
from elbowroom.repo.room import Room
from elbowroom.transfer import fields
from elbowroom.transfer.fields import Row

ME = "me"
_NAME = r"[A-Za-z0-9][\w.-]{0,59}"
# The columns of any table that hold one name.
_NAMING = (
    "agent", "author", "writer", "written_by", "started_by", "resolved_by",
    "sender", "recipient", "reader",
)  # fmt: skip


def signature(room: Room) -> dict[str, Any]:
    """What an export says of its maker."""
    host = re.sub(r"[^A-Za-z0-9-]", "", socket.gethostname().partition(".")[0]).lstrip("-")
    names = sorted(peers.all_names(room.space))
    return {"person": _person(room), "machine": host[:40] or "machine", "peers": names}


def _person(room: Room) -> str:
    """A digest of git's `user.email`, or without one, of this account on this machine."""
    email = working_tree.user_email(room.here.root) if room.repository else ""
    who = email.casefold() or f"{socket.gethostname()}:{os.path.expanduser('~')}"
    return hashlib.sha256(os.fsencode(who)).hexdigest()[:24]


class Teammate(NamedTuple):
    """The maker of somebody else's export. Their names are `name@machine` here, as with sync."""

    machine: str
    peers: frozenset[str]

    def row_here(self, table: str, row: Row) -> Row:
        """A validated row, with its names as they are spelled here."""
        row = row | {column: self._name(row[column]) for column in _NAMING if row.get(column)}
        if table == "events" and not (row.get("worktree") or "").startswith(ELSEWHERE):
            row |= {"worktree": ELSEWHERE + self.machine, "peer_id": None}
        if table == stretches.TABLE:
            writers = stretches.renamed(row["writers"], self._name)
            row |= {"worktree": ELSEWHERE + self.machine, "writers": writers}
        if table == "entries":
            row |= {"clock": json.dumps(self._clock(json.loads(row["clock"]))), "seen_by": "[]"}
        if table == "conflicts":
            row |= {side: self._written_value(row[side]) for side in ("local", "remote")}
        return row

    def _name(self, name: str) -> str:
        is_theirs = notes.is_person(name) or name.lower() in self.peers
        return f"{name}@{self.machine}" if is_theirs else name

    def _clock(self, clock: dict[str, int]) -> dict[str, int]:
        return {self._name(writer): writes for writer, writes in clock.items()}

    def _written_value(self, stored: str) -> str:
        data, writer, at, clock, *rest = json.loads(stored)
        return json.dumps([data, self._name(writer), at, self._clock(clock), *rest])


def maker_of(room: Room, export: Row, given: str | None) -> Teammate | None:
    """Who made an export. None for one's own, and for one of 0.1.0 that does not say."""
    signed = fields.field(export, "by", dict, {})
    is_mine = not signed or fields.text(signed, "person") == _person(room)
    if given == ME or (given is None and is_mine):
        return None
    machine = fields.text(signed, "machine") if given is None else given
    if not re.fullmatch(_NAME, machine):
        what = "`machine`" if given is None else "--from"
        raise ElbowroomError(f"{what} is up to 60 letters, digits, dots, dashes or underscores")
    names = fields.field(signed, "peers", list, peers.all_names(room.space))
    return Teammate(machine, frozenset(str(name).lower() for name in names))
