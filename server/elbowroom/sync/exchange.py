"""One connection's exchanges with the server: take what is new, then send what is ours."""

import json
import logging
import os
import time
from typing import Any

from elbowroom import limits
from elbowroom.errors import ElbowroomError, GitError, SpaceError
from elbowroom.peers import claims, presence
from elbowroom.repo import other_machines
from elbowroom.repo.other_machines import remember
from elbowroom.repo.room import Room
from elbowroom.store.space import Space
from elbowroom.sync import incoming, membership, outbox, position
from elbowroom.sync.ignored_paths import IgnoredPaths
from elbowroom.sync.incoming import PEERS, WORK
from elbowroom.sync.membership import Membership
from elbowroom.sync.postgres import PAGE, RECORD_BYTES, SyncRecord, SyncServer, key_of
from elbowroom.sync.rows import Rows
from elbowroom.sync.scanner import Scanner
from elbowroom.text import one_line

log = logging.getLogger(__name__)

_BATCH, _BATCH_BYTES, _ROUNDS = 300, 16 * limits.MEGABYTE, 20
_WORKTREES_REMEMBERED = 200
_ORDER = {kind: place for place, kind in enumerate(outbox.TABLES)}
_BAD_RECORD = (ElbowroomError, ValueError, TypeError, LookupError, AttributeError, RecursionError)


def connect(space: Space, me: Membership, *, creates: bool = True) -> SyncServer:
    passwords = membership.password_file(space)
    parameters = me.server | ({"passfile": passwords} if passwords else {})
    return SyncServer(parameters, me.space, me.machine, creates=creates)


class Exchange:
    def __init__(self, room: Room, me: Membership, server: SyncServer) -> None:
        self.sent = self.received = 0
        self.needs_heartbeat = False
        self._room, self._space, self._me, self._server = room, room.space, me, server
        self._rows = Rows(room, me)
        self._scanner = Scanner(room, me.share_text)
        self._epoch = ""
        # What the server has of our peers and work; "" where that is not known.
        self._told: dict[tuple[str, str], str] = {}

    def heartbeat(self) -> None:
        """Says that we are alive, and notices a server that lost records or a rebuilt space."""
        space, self.needs_heartbeat = self._space, False
        epoch, started_over = position.align(space, self._server)
        if started_over or epoch != self._epoch:
            # The server may have lost a withdrawal, and the very work that others still hold.
            told_once = (other_machines.state(space, "work_told") or []) if started_over else []
            self._epoch, self._told = epoch, {(WORK, key): "" for key in told_once}
            for kind in (WORK, PEERS):
                kept = self._server.own_records(kind)
                self._told |= {(kind, key): body for key, body in kept.items()}
        alive = self._server.heartbeat()
        remember(space, "alive_until", {name: time.time() + left for name, left in alive.items()})

    def succeeded(self) -> None:
        with self._space.transaction():
            remember(self._space, "failure", None)
            remember(self._space, "exchanged_at", time.time())

    def pull(self) -> None:
        space = self._space
        while records := self._server.pull(position.cursor(space)):
            theirs = [record for record in records if record.machine != self._me.machine]
            receipt = position.receipt(space)
            if receipt and theirs:  # our own were counted when they were pushed
                receipt = self._server.confirm(receipt, records[-1].seq)
            if receipt is None:
                self.heartbeat()
                continue
            with space.transaction():  # with the cursor, so that nothing is lost or doubled
                for record in sorted(theirs, key=lambda each: _ORDER.get(each.kind, 0)):
                    self._take(record)
                remember(space, "cursor", records[-1].seq)
                remember(space, "receipt", receipt)
            if len(records) < PAGE:
                return

    def _take(self, record: SyncRecord) -> None:
        space, machine = self._space, one_line(record.machine, limits.NAME_CHARS)
        try:
            with space.savepoint():
                self._apply(record, machine)
            self.received += 1
        except GitError:  # no fault of the record's, which must be read again
            raise
        except _BAD_RECORD as error:
            if isinstance(error, SpaceError) and not error.is_the_rows_fault:
                raise
            log.warning("skipped record %d from %s: %s", record.seq, machine, one_line(str(error)))
            remember(space, "skipped", (other_machines.state(space, "skipped") or 0) + 1)

    def _apply(self, record: SyncRecord, machine: str) -> None:
        space = self._space
        body = json.loads(record.body)
        if record.kind == PEERS:
            incoming.take_peers(space, machine, body)
            alive = other_machines.state(space, "alive_until") or {}
            if body and machine not in alive:  # it has come since our last heartbeat
                self.needs_heartbeat = True
        elif record.kind == WORK:
            incoming.take_work(space, machine, record.key, record.seq, body)
        elif record.kind in outbox.TABLES:
            self._rows.take(record.kind, body, machine)
        else:
            raise ElbowroomError("its kind is unknown")

    def push_rows(self) -> None:
        """Sends the outbox. A row that another changed first is reconciled, and sent again."""
        refusals = 0
        while refusals < _ROUNDS and (pending := outbox.oldest(self._space, _BATCH)):
            records: dict[SyncRecord, outbox.Pending] = {}
            empty, size = [], 0
            self._rows.prepare(pending)
            for each in pending:
                if (body := self._rows.outgoing(each.table, each.key)) is None:
                    empty.append(each)
                elif (size := size + len(body)) <= _BATCH_BYTES or not records:
                    records[SyncRecord(each.table, key_of(*each.key), body)] = each
            stored = self._push(list(records))
            outbox.settle(
                self._space, [*empty, *(p for r, p in records.items() if r[:2] in stored)]
            )
            if len(stored) < len(records):
                refusals += 1
                self.heartbeat()
                self.pull()

    def push_presence(self) -> None:
        self._push_state(PEERS, {self._me.machine: self._peers()})

    def push_work(self) -> None:
        self._push_state(WORK, self._scanner.scan())

    def withdraw(self) -> None:
        self._push_state(PEERS, {self._me.machine: None})
        self._push_state(WORK, {})

    def _push_state(self, kind: str, state: dict[str, Any]) -> None:
        """Sends the peers or the work that differ from the server's. They need no outbox."""
        bodies = {place: "null" for place in self._told if place[0] == kind}
        for key, body in state_bodies(self._me.machine, kind, state).items():
            bodies[kind, key] = body
        news = [
            SyncRecord(*place, body)
            for place, body in bodies.items()
            if self._told.get(place) != body
        ]
        if kind == WORK and news:
            keys = [*(other_machines.state(self._space, "work_told") or []), *(r.key for r in news)]
            remember(self._space, "work_told", [*dict.fromkeys(keys)][-_WORKTREES_REMEMBERED:])
        stored = self._push(news)
        self._told |= {place: bodies[place] for place in stored}
        self.needs_heartbeat |= len(stored) < len(news)

    def _push(self, records: list[SyncRecord]) -> set[tuple[str, str]]:
        space = self._space
        if not records or not (receipt := position.receipt(space)):
            return set()
        stored, receipt = self._server.push(records, self._epoch, position.cursor(space), receipt)
        remember(space, "receipt", receipt)
        self.sent += len(stored)
        return stored

    def _peers(self) -> list[dict[str, Any]]:
        return [self._peer(each) for each in presence.here(self._room) if each.machine is None]

    def _peer(self, present: presence.Presence) -> dict[str, Any]:
        """A peer as it is sent: without local folders, ignored files, or files only read."""
        ignored = IgnoredPaths(self._room, present.peer.worktree)
        writing = [claim for claim in present.claims if claim.mode == claims.WRITING]
        hidden = ignored.among(claim.path for claim in writing)
        return present.as_json() | {
            "worktree": os.path.basename(present.peer.worktree),
            "doing": ignored.masked(present.peer.doing),
            "files": [
                {"path": claim.path, "announced": bool(claim.announced)}
                for claim in sorted(writing, key=lambda claim: claim.path)
                if claim.path not in hidden
            ][: limits.SYNCED_FILES],
        }


def state_bodies(machine: str, kind: str, state: dict[str, Any]) -> dict[str, str]:
    """The records' bodies by their keys."""
    return {
        key_of(machine, name): _fitted(value)
        for name, value in state.items()
        if value is not None or kind == PEERS
    }


def _fitted(value: Any) -> str:
    """The value as a record's body. Work too large for one record goes as paths alone."""
    body = json.dumps(value, sort_keys=True)
    if len(body) > RECORD_BYTES and isinstance(value, dict):
        body = json.dumps(
            value | {"files": {path: {"form": "withheld"} for path in value["files"]}}
        )
    return body
