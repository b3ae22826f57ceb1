"""A lock between processes that ends with its holder, on every system: SQLite's own."""

import sqlite3

from elbowroom.errors import SpaceError
from elbowroom.store import connecting


class Lock:
    def __init__(self, path: str, patience: float) -> None:
        self._path, self._patience = path, patience

    def __enter__(self) -> None:
        try:
            self._connection = connecting.connect(self._path, "mode=rwc", self._patience)
            self._connection.execute("PRAGMA journal_mode = OFF")
            self._connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise SpaceError(f"cannot lock {self._path}: {error}") from None

    def __exit__(self, *_: object) -> None:
        self._connection.close()
