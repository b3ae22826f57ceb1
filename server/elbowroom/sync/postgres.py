"""The only code that speaks to PostgreSQL.

The server keeps the latest version of each record, numbered per space. A push holds the space's row
until it commits, so numbers become visible in order and a late commit cannot be skipped.
"""

import hashlib
import json
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from elbowroom.errors import ElbowroomError
from elbowroom.store.space import new_id
from elbowroom.sync import certificates
from elbowroom.text import one_line

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ModuleNotFoundError:
    raise ElbowroomError(
        "syncing needs the `postgres` extra: in Elbowroom's checkout, pip install '.[postgres]'"
    ) from None
except ImportError:  # psycopg has no wheel with libpq for this system
    raise ElbowroomError("syncing needs PostgreSQL's client library, libpq; install it") from None

SCHEMA_VERSION = 1
ALIVE_SECONDS = 20
RECORD_BYTES = 8 * 1024 * 1024
PAGE = 500
SILENCE_SECONDS, _STATEMENT_SECONDS = 15.0, 300.0
_STALLED = "check the network, and any tunnel or pooler on the way"
_DEFAULTS = {
    "connect_timeout": "5",
    "application_name": "elbowroom",
    # A cut cable sends no goodbye.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "2",
    "tcp_user_timeout": "20000",
}

_SCHEMA = """
CREATE TABLE elbowroom.version (version integer NOT NULL);
INSERT INTO elbowroom.version VALUES (1);
CREATE TABLE elbowroom.spaces (
    name text PRIMARY KEY, epoch text NOT NULL, last_seq bigint NOT NULL
);
CREATE TABLE elbowroom.machines (
    space text, name text, seen_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (space, name)
);
CREATE TABLE elbowroom.records (
    space text, kind text, key text, seq bigint NOT NULL, machine text NOT NULL, body text NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (space, kind, key)
);
CREATE INDEX ON elbowroom.records (space, seq);
"""

# A receipt is a record numbered 0, which no clone pulls. So it needs no new table, and no grant.
_OUR_RECEIPT = "(space, kind, key) = (%(space)s, 'receipt', %(machine)s)"
_COUNT_IN_RECEIPT = f"""
UPDATE elbowroom.records SET body = (body::bigint + 1)::text
WHERE {_OUR_RECEIPT} AND machine = %(clone)s
    AND CASE WHEN kind = 'receipt' THEN body::bigint END >= %(number)s
    AND %(cursor)s <= (SELECT last_seq FROM elbowroom.spaces WHERE name = %(space)s)
RETURNING body::bigint AS number
"""

_ISSUE_RECEIPT = """
INSERT INTO elbowroom.records AS old
VALUES (%(space)s, 'receipt', %(machine)s, 0, %(clone)s, (%(number)s::bigint + 1)::text)
ON CONFLICT (space, kind, key) DO UPDATE
SET machine = excluded.machine, body = greatest(old.body::bigint + 1, excluded.body::bigint)::text
RETURNING machine, body::bigint
"""

# A restore that stopped halfway may leave records whose numbers the space's row does not know.
_HIGHEST = "(SELECT coalesce(max(seq), 0) FROM elbowroom.records WHERE space = %(space)s)"

# One statement, so that a client that stalls cannot keep the space's row locked.
_PUSH = f"""
WITH receipt AS ({_COUNT_IN_RECEIPT}), turn AS (
    UPDATE elbowroom.spaces SET last_seq = last_seq + %(count)s FROM receipt
    WHERE name = %(space)s AND epoch = %(epoch)s RETURNING last_seq - %(count)s AS start
), stored AS (
    INSERT INTO elbowroom.records AS old (space, kind, key, seq, machine, body)
    SELECT %(space)s, kind, key, start + place, %(machine)s, body
    FROM turn, unnest(%(kinds)s::text[], %(keys)s::text[], %(bodies)s::text[])
        WITH ORDINALITY AS new (kind, key, body, place)
    ON CONFLICT (space, kind, key) DO UPDATE
    SET seq = excluded.seq, machine = excluded.machine, body = excluded.body, stored_at = now()
    WHERE old.seq <= %(cursor)s OR old.machine = excluded.machine
    RETURNING kind, key
) SELECT kind, key, number, pg_notify(%(channel)s, '') FROM stored, receipt
"""

_PRUNE = """
DELETE FROM elbowroom.records WHERE space = %(space)s AND stored_at < now() - CASE
    WHEN kind IN ('work', 'peers') THEN interval '7 days'
    WHEN kind = 'events' THEN interval '90 days' END
"""


class SyncRecord(NamedTuple):
    kind: str
    key: str
    body: str
    seq: int = 0
    machine: str = ""


class Receipt(NamedTuple):
    clone: str  # random, unlike a machine's name, which a restored server may give out again
    number: int


class Standing(NamedTuple):
    epoch: str
    last: int  # the space's last number
    is_whole: bool  # no record has a higher one
    receipt: Receipt | None


def parse_url(url: str) -> tuple[dict[str, str], str | None]:
    """The URL's parameters, and separately its password. Errors quote no part of it."""
    try:
        parameters = {key: str(value) for key, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, ValueError):
        parameters = {}
    # An unescaped @ or / in a password would turn its rest into the host or the database.
    if not parameters or any("@" in parameters.get(key, "") for key in ("host", "port", "dbname")):
        raise ElbowroomError(
            "that is no PostgreSQL URL; write postgresql://USER@HOST:PORT/DATABASE"
        )
    if parameters.pop("sslpassword", None):
        raise ElbowroomError("put `sslpassword` in libpq's service file, not in the URL")
    password = parameters.pop("password", None)
    return certificates.with_absolute_paths(parameters), password


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.InsufficientPrivilege as error:
        raise ElbowroomError(f"{_first_line(error)}; docs/sync.md lists the grants") from None
    except psycopg.errors.ConnectionTimeout:
        raise ElbowroomError(f"PostgreSQL did not answer a new connection; {_STALLED}") from None
    except (psycopg.Error, UnicodeError) as error:
        said = _first_line(error)
        if "certificate verify failed" in said or "root certificate file" in said:
            said += "; give the certificate of the server's authority as sslrootcert=FILE"
        raise ElbowroomError(f"PostgreSQL: {said}") from None


def _first_line(error: Exception) -> str:
    return one_line(str(error).partition("\n")[0].removeprefix("connection failed: "), 300)


class _Connection(psycopg.Connection[Any]):
    """A connection that gives up on a silent server.

    A tunnel that has stalled still acknowledges packets, so no timeout of TCP's ends the wait, and
    the server's own cannot reach us. A slow transfer is not silent, and may go on.
    """

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes `steps` ten times a second, with 0 if the socket has nothing new."""
        started = heard = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                ready = yield wanted
                now = time.monotonic()
                heard = now if ready else heard
                if now - heard > SILENCE_SECONDS or now - started > _STATEMENT_SECONDS:
                    self.close()
                    raise ElbowroomError(f"PostgreSQL has stopped answering; {_STALLED}")
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value


class SyncServer:
    def __init__(
        self, parameters: Mapping[str, str], space: str, machine: str, *, creates: bool = True
    ) -> None:
        """`creates` says whether to make the schema if it is missing."""
        self._values = {"space": space, "machine": machine}
        self._values["channel"] = f"elbowroom_{hashlib.sha256(space.encode()).hexdigest()[:32]}"
        options: dict[str, Any] = {**_DEFAULTS, **certificates.with_system_roots(parameters)}
        with _explained():
            self._connection = _Connection.connect(autocommit=True, **options)
        try:
            self._run("SET statement_timeout = '30s'")
            self._run("SET default_transaction_isolation = 'read committed'")
            # A client that stalls while it creates the schema must not keep the others out.
            self._run("SET idle_in_transaction_session_timeout = '10s'")
            if creates:
                self._prepare_schema()
            self._check_version()
        except BaseException:
            self.close()
            raise

    def _run(self, sql: str, **values: object) -> list[tuple[Any, ...]]:
        with _explained():
            cursor = self._connection.execute(
                sql.encode(), {**self._values, **values} if "%(" in sql else None
            )
            return cursor.fetchall() if cursor.description else []

    def _prepare_schema(self) -> None:
        exists = "SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = ('elbowroom', 'version')"
        if not self._run(exists):
            with _explained(), self._connection.transaction():
                self._run("SELECT pg_advisory_xact_lock(hashtext('elbowroom'))")
                if not self._run("SELECT 1 FROM pg_namespace WHERE nspname = 'elbowroom'"):
                    self._run("CREATE SCHEMA elbowroom")
                if not self._run(exists):
                    self._run(_SCHEMA)

    def _check_version(self) -> None:
        [(version,)] = self._run("SELECT coalesce(max(version), 0) FROM elbowroom.version")
        if version > SCHEMA_VERSION:
            raise ElbowroomError(
                f"the server's schema is version {version}, newer than this Elbowroom's "
                f"{SCHEMA_VERSION}; upgrade Elbowroom"
            )

    def take_name(self) -> str:
        """The machine's name, with a number if another clone in this space has it."""
        wanted = self._values["machine"]
        sql = "INSERT INTO elbowroom.machines VALUES (%(space)s, %(name)s) "
        sql += "ON CONFLICT DO NOTHING RETURNING 1"
        taken = {
            name
            for (name,) in self._run("SELECT name FROM elbowroom.machines WHERE space = %(space)s")
        }
        for number in range(1, len(taken) + 100):
            name = wanted if number == 1 else f"{wanted}-{number}"
            if name not in taken and self._run(sql, name=name):
                return name
        raise ElbowroomError("no free name was found for this machine; give one with --name")

    def standing(self) -> Standing | None:
        """The space's epoch, last number and our receipt. None if the server lacks the space."""
        rows = self._run(
            f"SELECT epoch, last_seq, last_seq >= {_HIGHEST}, machine, body::bigint "
            f"FROM elbowroom.spaces LEFT JOIN elbowroom.records ON {_OUR_RECEIPT} "
            "WHERE name = %(space)s"
        )
        for epoch, last, is_whole, clone, number in rows:
            return Standing(epoch, last, is_whole, Receipt(clone, number) if clone else None)
        return None

    def open_space(self) -> Standing:
        """The space's standing. A space that the server lacks is made, with a new epoch."""
        create = f"INSERT INTO elbowroom.spaces VALUES (%(space)s, %(epoch)s, {_HIGHEST})"
        while (standing := self.standing()) is None:
            self._run(f"{create} ON CONFLICT DO NOTHING", epoch=new_id())
        return standing

    def replace_epoch(self, old: str) -> None:
        """Gives the space a new epoch, unless another clone has just done so."""
        self._run(
            "UPDATE elbowroom.spaces "
            f"SET epoch = %(new)s, last_seq = greatest(last_seq, {_HIGHEST}) "
            "WHERE name = %(space)s AND epoch = %(old)s",
            old=old,
            new=new_id(),
        )

    def issue_receipt(self, last: Receipt) -> Receipt:
        """A new receipt, whose number is higher than that of any which a backup may hold."""
        [row] = self._run(_ISSUE_RECEIPT, **last._asdict())
        return Receipt(*row)

    def confirm(self, receipt: Receipt, cursor: int) -> Receipt | None:
        """Counts a pull up to `cursor`. None if the server has lost what the receipt stands for.

        It is no part of the pull, whose long answer could stall while the row is locked.
        """
        rows = self._run(_COUNT_IN_RECEIPT, cursor=cursor, **receipt._asdict())
        return receipt._replace(number=rows[0][0]) if rows else None

    def heartbeat(self) -> dict[str, float]:
        """For each machine that is alive by the server's clock, the seconds that it has left."""
        self._check_version()
        self._run(
            "INSERT INTO elbowroom.machines VALUES (%(space)s, %(machine)s) "
            "ON CONFLICT (space, name) DO UPDATE SET seen_at = now()"
        )
        left = f"{ALIVE_SECONDS} - extract(epoch FROM now() - seen_at)::float"
        sql = f"SELECT name, {left} FROM elbowroom.machines WHERE space = %(space)s"
        return dict(self._run(f"{sql} AND {left} > 0"))

    def pull(self, cursor: int) -> list[SyncRecord]:
        """A page of what follows the cursor. Our own records, and oversized ones, come empty."""
        rows = self._run(
            "SELECT kind, key, CASE WHEN machine != %(machine)s AND octet_length(body) <= %(most)s "
            "THEN body ELSE '' END, seq, machine FROM elbowroom.records "
            f"WHERE space = %(space)s AND seq > %(cursor)s ORDER BY seq LIMIT {PAGE}",
            cursor=cursor,
            most=RECORD_BYTES,
        )
        return [SyncRecord(*row) for row in rows]

    def count_after(self, cursor: int) -> int:
        """How many records of other machines follow the cursor."""
        sql = "SELECT count(*) FROM elbowroom.records WHERE space = %(space)s "
        sql += "AND seq > %(cursor)s AND machine != %(machine)s"
        return int(self._run(sql, cursor=cursor)[0][0])

    def push(
        self, records: Sequence[SyncRecord], epoch: str, cursor: int, receipt: Receipt
    ) -> tuple[set[tuple[str, str]], Receipt]:
        """Stores records, and returns those stored: not one that another changed past the cursor.

        None is stored if the server has lost the epoch, or what the receipt stands for.
        """
        kinds, keys, bodies = ([record[at] for record in records] for at in range(3))
        rows = self._run(
            _PUSH,
            kinds=kinds,
            keys=keys,
            bodies=bodies,
            count=len(records),
            epoch=epoch,
            cursor=cursor,
            **receipt._asdict(),
        )
        return {row[:2] for row in rows}, receipt._replace(number=rows[0][2]) if rows else receipt

    def own_records(self, kind: str) -> dict[str, str]:
        """The bodies by their keys, without those that were withdrawn."""
        sql = "SELECT key, body FROM elbowroom.records WHERE (space, kind, machine) = "
        sql += "(%(space)s, %(kind)s, %(machine)s)"
        return dict(self._run(f"{sql} AND body != 'null'", kind=kind))

    def listen(self) -> None:
        self._run(f"LISTEN {self._values['channel']}")

    def wait(self, seconds: float) -> bool:
        """Waits for a push to this space. True if one came."""
        with _explained():
            return bool(list(self._connection.notifies(timeout=seconds, stop_after=1)))

    def prune(self) -> None:
        """Deletes old records. Names stay taken, as a clone never pulls what bears its own."""
        self._run(_PRUNE)

    def close(self) -> None:
        self._connection.close()


def key_of(*parts: object) -> str:
    """A short, plain key for any parts, so that the server can always index it."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
