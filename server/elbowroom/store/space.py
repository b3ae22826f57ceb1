"""The space: one SQLite file that every process of a repository opens for itself."""

import os
import sqlite3
import time
from _thread import RLock  # `threading` costs a hook a millisecond
from collections.abc import Mapping, Sequence

from elbowroom import system
from elbowroom.errors import SpaceError
from elbowroom.lean import Any
from elbowroom.store.migrations import MIGRATIONS

Row = tuple[Any, ...]
Parameters = Sequence[object] | Mapping[str, object]

FILE_NAME = "space.db"
_WAL_BYTES = 1024 * 1024


def new_id() -> str:
    """Unique across machines, so that spaces can be merged."""
    return os.urandom(12).hex()


class Space:
    """Safe to share between threads. Every SQLite failure leaves here as a SpaceError."""

    def __init__(self, directory: str, *, read_only: bool = False, patience: float = 10.0) -> None:
        """A read-only space creates nothing, and is empty where there is no file yet."""
        self.directory = directory
        self.path = os.path.join(directory, FILE_NAME)
        self.read_only = read_only
        self._patience = patience
        self._lock = RLock()
        self._connection: sqlite3.Connection | None = None

    @classmethod
    def empty(cls) -> "Space":
        return cls(os.devnull, read_only=True)

    def query(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        with self._lock:
            try:
                return self._connected().execute(sql, parameters).fetchall()
            except (sqlite3.Error, OSError) as error:
                raise self._explain(error) from error
            except UnicodeEncodeError as error:
                raise SpaceError(f"{error.object[:80]!a} is not valid Unicode") from error

    def one(self, sql: str, parameters: Parameters = ()) -> Row | None:
        rows = self.query(sql, parameters)
        return rows[0] if rows else None

    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        """Returns the number of rows changed."""
        with self._lock:
            self.query(sql, parameters)
            return int(self.query("SELECT changes()")[0][0])

    def transaction(self) -> "_Transaction":
        """Takes the write lock first: one that is taken after a read fails instead of waiting."""
        return _Transaction(self, "BEGIN IMMEDIATE")

    def snapshot(self) -> "_Transaction":
        """For reads that must agree with each other. Writers go on meanwhile."""
        return _Transaction(self, "BEGIN")

    def version(self) -> tuple[int, int]:
        """Changes with every commit, by this process or another."""
        with self._lock:
            others = self.query("PRAGMA data_version")[0][0]
            return others, self._connected().total_changes

    def tidy(self) -> None:
        """For a process that exits without closing, which spares it two waits for the disk.

        A log that is only ever written by such processes never starts over by itself.
        """
        if (system.stamp(f"{self.path}-wal") or (0, 0))[1] > _WAL_BYTES // 2:
            self.query("PRAGMA busy_timeout = 0")
            self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = self._open_to_read() if self.read_only else self._open_to_write()
        return self._connection

    def _open_to_write(self) -> sqlite3.Connection:
        if not os.path.exists(self.path):
            os.makedirs(self.directory, mode=0o700, exist_ok=True)
            os.close(system.open_private(self.path, os.O_CREAT | os.O_RDWR))
        connection = self._connect(self.path)
        try:
            if self._schema_version(connection) < len(MIGRATIONS):
                self._switch_to_wal(connection)
                self._migrate(connection)
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(f"PRAGMA journal_size_limit = {_WAL_BYTES}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _open_to_read(self) -> sqlite3.Connection:
        blank = self._connect(":memory:")
        if os.path.exists(self.path):
            escaped = self.path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
            # Without a log nobody has the file open, and SQLite need not create one to read it.
            mode = "mode=ro" if os.path.exists(f"{self.path}-wal") else "immutable=1"
            connection = self._connect(f"file:{escaped}?{mode}")
            if self._schema_version(connection) == len(MIGRATIONS):
                blank.close()
                return connection
            connection.backup(blank)
            connection.close()
        self._migrate(blank)
        return blank

    def _connect(self, name: str) -> sqlite3.Connection:
        return sqlite3.connect(
            name, self._patience, isolation_level=None, check_same_thread=False, uri=True
        )

    def _schema_version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise SpaceError(
                f"{self.path} was written by a newer Elbowroom (format {version}; this one reads "
                f"up to {len(MIGRATIONS)}). It is untouched: upgrade Elbowroom"
            )
        return version

    def _switch_to_wal(self, connection: sqlite3.Connection) -> None:
        """SQLite's busy timeout does not cover this pragma."""
        deadline = time.monotonic() + self._patience
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
            except sqlite3.OperationalError as error:
                if not _is_busy(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.002 + os.urandom(1)[0] / 10_000)
            else:
                return

    def _migrate(self, connection: sqlite3.Connection) -> None:
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            for step in MIGRATIONS[self._schema_version(connection) :]:
                for statement in step:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _explain(self, error: Exception) -> SpaceError:
        if _is_busy(error):
            cause = f"another process has kept it locked for {self._patience:g} seconds"
        else:
            cause = getattr(error, "strerror", None) or str(error)
        return SpaceError(f"cannot use the space at {self.path}: {cause}")


class _Transaction:
    """Holds the space for this thread. One that opens inside another is part of it."""

    def __init__(self, space: Space, begin: str) -> None:
        self._space, self._begin = space, begin

    def __enter__(self) -> None:
        self._space._lock.acquire()
        self._outermost = not self._is_open()
        try:
            if self._outermost:
                self._space.query(self._begin)
        except BaseException:
            self._space._lock.release()
            raise

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if self._outermost and failure is None:
                self._space.query("COMMIT")
        finally:
            try:
                if self._outermost and self._is_open():
                    self._space.query("ROLLBACK")
            finally:
                self._space._lock.release()

    def _is_open(self) -> bool:
        connection = self._space._connection
        return connection is not None and connection.in_transaction


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
