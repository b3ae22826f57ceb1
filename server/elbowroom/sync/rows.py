"""The space's lasting rows, on their way out and in."""

import json
from collections.abc import Iterable
from typing import Any

from elbowroom.errors import ElbowroomError
from elbowroom.memory import row_masking, row_validation, screening
from elbowroom.memory.keyvalue import entries
from elbowroom.memory.timeline import events, query
from elbowroom.peers import notes, peers
from elbowroom.repo.room import Room
from elbowroom.store import archive, inspection
from elbowroom.sync import outbox
from elbowroom.sync.ignored_paths import IgnoredPaths
from elbowroom.sync.membership import Membership
from elbowroom.sync.outbox import TABLES, Pending

_EVERY_CHANGE = 2**62
_UNCHANGING = ("events", "notes")


class Rows:
    """Converts rows to records and back.

    Peers' names and `user` repeat from machine to machine, so they travel as `name@machine`.
    """

    def __init__(self, room: Room, membership: Membership) -> None:
        self._room, self._space, self._me = room, room.space, membership
        self._suffix = f"@{membership.machine}"
        self._columns = {table: inspection.columns_of(room.space, table) for table in TABLES}

    def _read(self, table: str, key: list[str]) -> dict[str, Any] | None:
        columns = [name for name in self._columns[table] if name != "seq"]
        row = self._space.one(
            f"SELECT {', '.join(columns)} FROM {table} WHERE {_where(table)}", key
        )
        return dict(zip(columns, row, strict=True)) if row else None

    def _is_local(self, name: str) -> bool:
        """Whether the name, as it stands, means somebody on this machine."""
        return notes.is_person(name) or peers.is_known_name(self._space, name)

    def prepare(self, pending: Iterable[Pending]) -> None:
        """Has git judge the files of all these events at once, which `outgoing` asks one by one."""
        screening.screen(self._room)
        files: dict[str | None, list[str]] = {}
        for table, key, _ in pending:
            if table == "events" and (row := self._read(table, key)):
                files.setdefault(row["worktree"], []).extend(json.loads(row["files"]))
        for root, paths in files.items():
            IgnoredPaths(self._room, root).among(paths)

    def outgoing(self, table: str, key: list[str]) -> str | None:
        """A row's record. None if it is archived, another repository's, or not to be sent."""
        row = self._read(table, key)
        if row is None or row.pop("project", self._me.project) != self._me.project:
            return None
        if table == "events" and not self._me.share_text:
            if row["action"] in events.TURN_ACTIONS:
                return None
            content = json.loads(row["content"])
            row["content"] = json.dumps({k: v for k, v in content.items() if k != "diff"})
        if table == "knowledge":
            row = IgnoredPaths(self._room).knowledge(row)
        if table == "events" and not (row := IgnoredPaths(self._room, row["worktree"]).event(row)):
            return None
        row = {name: value for name, value in row.items() if name not in TABLES[table].private}
        for column in TABLES[table].names:
            if row[column] and self._is_local(row[column]):
                row[column] += self._suffix
        if table == "entries":
            clock = json.loads(row["clock"]).items()
            row["clock"] = json.dumps({w if "@" in w else w + self._suffix: n for w, n in clock})
        return json.dumps(row_masking.masked(table, row))

    def take(self, table: str, body: Any, machine: str) -> None:
        """Stores another machine's row. Taking the same row again changes nothing."""
        row = self._incoming(table, body, machine)
        key = [row[column] for column in TABLES[table].key]
        mine = self._read(table, key)
        if mine and table == "notes" and notes.is_person(mine["sender"]):
            # A space from 0.1.0 may hold a teammate's note as the local user's.
            sender = self._name_here(row.get("sender") or mine["sender"], "sender", machine, mine)
            self._write(table, mine | {"sender": sender})
        # Our copy may hold more than was sent, such as a diff.
        if mine and (table in _UNCHANGING or self._is_echo(table, key, mine, body)):
            outbox.settle(self._space, [Pending(table, key, _EVERY_CHANGE)])
            return
        for column in TABLES[table].names:
            row[column] = row.get(column) and self._name_here(row[column], column, machine, mine)
        if mine and table == "knowledge":
            self._keep_ignored_files(row, mine)
        stays_pending = False
        if not outbox.holds(self._space, table, key):
            self._write(table, row)
        elif table == "entries":
            stays_pending = self._reconcile_entry(row)
        else:
            stays_pending = self._reconcile(table, key, row)
        if not stays_pending:
            outbox.settle(self._space, [Pending(table, key, _EVERY_CHANGE)])

    def _is_echo(self, table: str, key: list[str], mine: dict[str, Any], body: Any) -> bool:
        """Whether another clone has only sent back what we have, as all do after a restore."""
        if table == "entries":  # their clocks say so
            return False
        is_as_stored = all(mine.get(name) == value for name, value in body.items())
        return is_as_stored or json.loads(self.outgoing(table, key) or "null") == body

    def _name_here(self, name: str, column: str, machine: str, mine: dict[str, Any] | None) -> str:
        """The local spelling of a received name. None may pass for this machine's user."""
        if not name.lower().endswith(self._suffix.lower()):
            # The server may hold a bare `user`, from a release or from an impostor.
            is_theirs = notes.is_person(name) if column == "recipient" else self._is_local(name)
            return f"{name}@{machine}" if is_theirs else name
        bare = name[: -len(self._suffix)]
        is_signature = column != "recipient" and notes.is_person(bare)
        return f"{name}@{machine}" if is_signature and not (mine and mine[column] == bare) else bare

    def _keep_ignored_files(self, theirs: dict[str, Any], mine: dict[str, Any]) -> None:
        """Adds our ignored files back to a corrected item, whose corrector never got them."""
        if hidden := IgnoredPaths(self._room).among(json.loads(mine["files"])):
            files = dict.fromkeys([*json.loads(theirs["files"]), *sorted(hidden)])
            theirs["files"] = json.dumps([*files], ensure_ascii=False)

    def _incoming(self, table: str, body: Any, machine: str) -> dict[str, Any]:
        if not isinstance(body, dict):
            raise ElbowroomError("it is not an object")
        local = {"seq", "project", *TABLES[table].private}
        given = {name: value for name, value in body.items() if name not in local}
        row = row_masking.masked(table, row_validation.checked(table, self._columns[table], given))
        if "project" in self._columns[table]:
            row["project"] = self._me.project
        if table == "events":
            row["worktree"] = query.ELSEWHERE + machine
        if table == "entries":
            clock = json.loads(row["clock"]).items()
            row["clock"] = json.dumps({w.removesuffix(self._suffix): n for w, n in clock})
            row |= {"seen_by": "[]", "used_at": row["updated_at"]}
        return row

    def _write(self, table: str, row: dict[str, Any]) -> None:
        self._space.query(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)}) "
            f"ON CONFLICT ({', '.join(TABLES[table].key)}) "
            f"DO UPDATE SET {', '.join(f'{name} = :{name}' for name in row)}",
            row,
        )

    def _reconcile(self, table: str, key: list[str], theirs: dict[str, Any]) -> bool:
        """Keeps the later of two edits of a row, and archives the other. True if ours stays."""
        mine = self._read(table, key)
        version = f"SELECT {TABLES[table].version} FROM {table} WHERE {_where(table)}"
        [(my_version,)] = self._space.query(version, key) or [(None,)]
        self._write(table, theirs)
        if mine is None or mine == self._read(table, key):
            return False
        keep_mine = bool(my_version > self._space.query(version, key)[0][0])
        if table == "knowledge":
            archive.write(self._space, "concurrent-knowledge", [theirs if keep_mine else mine])
        if keep_mine:
            self._write(table, mine)
        return keep_mine

    def _reconcile_entry(self, row: dict[str, Any]) -> bool:
        mine = entries.last_known(self._space, row["scope"], row["key"])
        self._write("entries", row)
        return mine is not None and entries.reconcile(self._space, mine)


def _where(table: str) -> str:
    return " AND ".join(f"{column} = ?" for column in TABLES[table].key)
