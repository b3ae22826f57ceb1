"""The space: one SQLite file that every process of a repository opens for itself."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from threading import RLock
from typing import Any

from elbowroom import system
from elbowroom.errors import SpaceError
from elbowroom.store import connecting, history_migrations, migrations, salvage
from elbowroom.store.renaming import Renaming
from elbowroom.system.location import SPACE_FILE

Row = tuple[Any, ...]
Parameters = Sequence[object] | Mapping[str, object]

_READ_ATTEMPTS = 20
_PAUSE_SECONDS = 0.01
_SNAPSHOT = "BEGIN"


def new_id() -> str:
    """Unique across machines, so that spaces can be merged."""
    return os.urandom(12).hex()


def json_list(items: Iterable[str]) -> str:
    """For `json_each`."""
    return json.dumps(list(items), ensure_ascii=False)


class Space:
    """Safe to share between threads. Every SQLite failure leaves here as a SpaceError."""

    steps: connecting.Migrations = migrations.MIGRATIONS

    def __init__(self, directory: str, *, read_only: bool = False, patience: float = 10.0) -> None:
        """A read-only space creates nothing, and is empty where there is no file yet."""
        self.directory = directory
        self.path = os.path.join(directory, SPACE_FILE)
        self.read_only = read_only
        self.repairs = True  # off in a process that may be ended halfway through a repair
        self.openings = 0
        self.renaming: Renaming | None = None  # None while every worktree is where it first was
        self._patience = patience
        self._waits = patience
        self._history: Space | None = None
        self._inode: int | None = None
        self._rested_as: system.Stamp = None  # set while the file is read without locks
        self._lock = RLock()
        self._connection: sqlite3.Connection | None = None

    @property
    def history(self) -> "Space":
        """The checkpoints' database. It has its own lock, and is opened when it is first used."""
        if self._history is None:
            folder = os.path.join(self.directory, "history")
            self._history = _History(folder, read_only=self.read_only, patience=self._patience)
        self._history.repairs, self._history.renaming = self.repairs, self.renaming
        return self._history

    @property
    def is_on_disk(self) -> bool:
        """Ask first where a look must not create the file."""
        return os.path.exists(self.path)

    def set_patience(self, seconds: float) -> None:
        """How long to wait for another process's lock on this file."""
        if seconds != self._waits:
            self._waits = seconds
            if self._connection:
                self._connection.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")

    @classmethod
    def empty(cls) -> "Space":
        return cls(os.devnull, read_only=True)

    def query(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        if (renaming := self.renaming) is None:
            return self._rows(sql, parameters)
        if isinstance(parameters, Mapping):
            values = renaming.to_stored(sql, parameters.values())
            parameters = dict(zip(parameters, values, strict=True))
        else:
            parameters = renaming.to_stored(sql, parameters)
        return [renaming.to_real(sql, row) for row in self._rows(sql, parameters)]

    def _rows(self, sql: str, parameters: Parameters) -> list[Row]:
        with self._lock:
            try:
                if self.read_only and not (self._connection and self._connection.in_transaction):
                    return self._read_undisturbed(sql, parameters)
                return self._connected().execute(sql, parameters).fetchall()
            except (sqlite3.Error, OSError) as error:
                failure = self._recover_from(error)
                failure.is_the_rows_fault = isinstance(error, sqlite3.IntegrityError)
                failure.is_for_lack_of_room = connecting.failed_with(error, "FULL", "IOERR")
                raise failure from error
            except UnicodeEncodeError as error:
                failure = SpaceError(f"{error.object[:80]!a} is not valid Unicode")
                failure.is_the_rows_fault = True
                raise failure from error

    def _read_undisturbed(self, sql: str, parameters: Parameters) -> list[Row]:
        """Reads again if a writer came or went meanwhile, which can look like damage."""
        for attempts_left in reversed(range(_READ_ATTEMPTS)):
            try:
                connection = self._connected()
                if sql == _SNAPSHOT and self._rested_as:  # its later reads cannot be repeated
                    self._connection = connecting.private_copy(connection)
                    connection.close()
                rows = (self._connection or connection).execute(sql, parameters).fetchall()
                if not self._was_written():
                    return rows
            except sqlite3.Error as error:
                # A log that is just being made or removed cannot be opened without writing.
                in_passing = connecting.failed_with(error, "CANTOPEN", "READONLY_")
                # Where the clock is coarse, a stamp can miss a write, so damage is read twice.
                is_first = attempts_left == _READ_ATTEMPTS - 1
                unsure = is_first and self._rested_as and connecting.failed_with(error, "CORRUPT")
                if not (self._was_written() or unsure or (in_passing and attempts_left)):
                    raise
            self._disconnect()
            time.sleep(_PAUSE_SECONDS)
        raise SpaceError(f"cannot read the space at {self.path}: it keeps changing; try again")

    def _was_written(self) -> bool:
        """A writer that has only reached the log has not spoiled a read."""
        return self._rested_as is not None and system.stamp(self.path) != self._rested_as

    def stream(self, sql: str) -> Iterator[Row]:
        """Inside a snapshot: rows that may be too many to hold at once."""
        try:
            for row in self._connected().execute(sql):
                yield self.renaming.to_real(sql, row) if self.renaming else row
        except sqlite3.Error as error:
            raise self._recover_from(error) from error

    def one(self, sql: str, parameters: Parameters = ()) -> Row | None:
        rows = self.query(sql, parameters)
        return rows[0] if rows else None

    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        """Returns the number of rows changed."""
        with self._lock:
            self.query(sql, parameters)
            return int(self.query("SELECT changes()")[0][0])

    def erase(self, sql: str, parameters: Parameters) -> None:
        """A delete that also wipes the rows' bytes, from the file and from its log."""
        with self._lock:
            self.query("PRAGMA secure_delete = ON")
            if self.execute(sql, parameters):
                self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def transaction(self) -> "_Transaction":
        """Takes the write lock first: one that is taken after a read fails instead of waiting."""
        return _Transaction(self, "BEGIN IMMEDIATE")

    def snapshot(self) -> "_Transaction":
        """For reads that must agree with each other. Writers go on meanwhile."""
        return _Transaction(self, _SNAPSHOT)

    @contextmanager
    def scratch_copy(self) -> Iterator["Space"]:
        """A copy in memory. It can be written where this space cannot, and is then thrown away."""
        with closing(_Scratch(self.directory)) as copy:
            with self.snapshot():
                try:
                    self._connected().backup(copy._connected())
                except sqlite3.Error as error:
                    raise self._recover_from(error) from error
            copy.renaming, copy._history = self.renaming, self.history
            yield copy

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Inside a transaction: a failure undoes this block's writes, and no earlier ones."""
        self.query("SAVEPOINT block")
        try:
            yield
        except Exception:
            if self._connection and self._connection.in_transaction:
                self.query("ROLLBACK TO block")
            raise
        finally:
            if self._connection and self._connection.in_transaction:
                self.query("RELEASE block")

    def version(self) -> tuple[int, int, int]:
        """Changes with every commit, by this process or another."""
        with self._lock:
            others = self.query("PRAGMA data_version")[0][0]
            changes = self._connection.total_changes if self._connection else 0
            return self.openings, others, changes

    def tidy(self) -> None:
        """For a process that exits without closing, which spares it two waits for the disk.

        A log that is only ever written by such processes never starts over by itself.
        """
        if (system.stamp(f"{self.path}-wal") or (0, 0))[1] > connecting.WAL_BYTES // 2:
            self.query("PRAGMA busy_timeout = 0")
            self.query("PRAGMA wal_checkpoint(TRUNCATE)")
        if self._history:
            self._history.tidy()

    def close(self) -> None:
        if self._history:
            self._history.close()
        self._disconnect()

    def _disconnect(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _connected(self) -> sqlite3.Connection:
        """Follows the name to a new file, where a damaged or deleted one has been replaced."""
        if self._connection and self._connection.in_transaction:
            return self._connection
        inode = self._inode_now()
        is_outdated = self._rested_as and self._rested_as != connecting.resting_stamp(self.path)
        if self._connection is None or inode != self._inode or is_outdated:
            self._disconnect()
            self._inode = inode
            self._connection = self._opened()
            self._inode = inode or self._inode_now()
            self.openings += 1
        return self._connection

    def _opened(self) -> sqlite3.Connection:
        if not self.read_only:
            return connecting.to_write(self.path, self._waits, self.steps)
        self._rested_as = connecting.resting_stamp(self.path)
        return connecting.to_read(self.path, self._waits, self.steps, rests=bool(self._rested_as))

    def _inode_now(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return None

    def _recover_from(self, error: Exception) -> SpaceError:
        cause = getattr(error, "strerror", None) or str(error)
        if connecting.failed_with(error, "BUSY"):
            cause = f"another process has kept it locked for {self._patience:g} seconds"
        elif connecting.failed_with(error, "READONLY", "CANTOPEN", "IOERR"):
            self._disconnect()  # a connection that opened read-only would stay so
            cause += "; check its permissions and the free space"
        elif connecting.failed_with(error, "CORRUPT", "NOTADB"):
            cause = f"it is damaged ({cause}); {self.repair()}"
        return SpaceError(f"cannot use the space at {self.path}: {cause}")

    def repair(self) -> str:
        """Sets the file aside as damaged. Returns what happened, in words."""
        if self.read_only or not self.repairs:
            return "run `elbowroom doctor --repair`"
        try:
            if self._connection and self._connection.in_transaction:
                self._connection.rollback()
            inode = self._inode or self._inode_now()
            if system.OPEN_FILES_ARE_LOCKED:
                self._disconnect()
            aside = salvage.replace(self.path, inode, self._patience, self.steps)
        except (sqlite3.Error, OSError) as error:
            if system.OPEN_FILES_ARE_LOCKED and isinstance(error, PermissionError):
                return (
                    "it cannot be replaced while another program has it open. Close this "
                    "repository's editor windows and agents, then run `elbowroom doctor --repair`"
                )
            return f"it could not be replaced: {error}"
        return f"it is kept in {aside}, and a new one holds all that could be read. Try again"


# Python spells the stray bytes of a file's name as lone surrogates, which SQLite refuses. They are
# stored as the last private characters of Unicode.
_STORED = {0xDC80 + byte: 0x10FF00 + byte for byte in range(128)}
_UNSTORED = {stored: given for given, stored in _STORED.items()}


def _decoded(stored: bytes) -> str:
    return stored.decode().translate(_UNSTORED) if b"\xf4\x8f" in stored else stored.decode()


class _History(Space):
    steps = history_migrations.MIGRATIONS

    def _rows(self, sql: str, parameters: Parameters) -> list[Row]:
        stored = [
            each.translate(_STORED) if isinstance(each, str) and not each.isascii() else each
            for each in parameters
        ]
        return super()._rows(sql, stored)

    def _connected(self) -> sqlite3.Connection:
        connection = super()._connected()
        connection.text_factory = _decoded
        return connection


class _Scratch(Space):
    def _connected(self) -> sqlite3.Connection:
        self._connection = self._connection or connecting.connect(":memory:", "mode=memory", 0)
        return self._connection

    def repair(self) -> str:
        return "run `elbowroom doctor --repair`"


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
                # A newer release may have migrated the space since we opened it.
                connecting.check_version(
                    self._space.query("PRAGMA user_version")[0][0],
                    self._space.path,
                    self._space.steps,
                )
        except BaseException as failure:
            self.__exit__(failure)
            raise

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if self._outermost and failure is None:
                self._space.query("COMMIT")  # fails if an error swallowed inside ended it early
        finally:
            try:
                if self._outermost and self._is_open():
                    self._space.query("ROLLBACK")
            finally:
                self._space._lock.release()

    def _is_open(self) -> bool:
        connection = self._space._connection
        return connection is not None and connection.in_transaction
