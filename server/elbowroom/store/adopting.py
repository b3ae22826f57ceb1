"""Brings a plain folder's space into the repository that the folder has become."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress

from elbowroom import system
from elbowroom.errors import SpaceError
from elbowroom.store import connecting
from elbowroom.store.locks import Lock
from elbowroom.system.location import SPACE_FILE

_FOLDERS = ("history", "archives")
_DATABASE_FILES = (SPACE_FILE, f"{SPACE_FILE}-wal", f"{SPACE_FILE}-shm")


def bring(old: str, new: str, patience: float) -> None:
    """The new space's file appears last, so after a kill the next process begins again."""
    if not os.path.exists(f"{old}/{SPACE_FILE}"):
        return
    try:
        os.makedirs(new, mode=0o700, exist_ok=True)
        with Lock(f"{new}/adopting.lock", patience):
            if not os.path.exists(f"{new}/{SPACE_FILE}"):
                _copy(old, new, patience)
                _remove(old)
    except (OSError, sqlite3.Error) as error:
        raise SpaceError(f"cannot move the space from {old} to {new}: {error}") from error


def _copy(old: str, new: str, patience: float) -> None:
    others = shutil.ignore_patterns(*_DATABASE_FILES, "*.lock")
    for name in _FOLDERS:
        if os.path.isdir(f"{old}/{name}"):
            shutil.copytree(f"{old}/{name}", f"{new}/{name}", ignore=others, dirs_exist_ok=True)
    for name in (f"history/{SPACE_FILE}", SPACE_FILE):
        if os.path.exists(f"{old}/{name}"):
            part = f"{new}/{name}.part"
            os.close(system.open_private(part, os.O_CREAT | os.O_TRUNC | os.O_WRONLY))
            with (
                closing(connecting.connect(f"{old}/{name}", "mode=rw", patience)) as source,
                closing(connecting.connect(part, "mode=rw", patience)) as copy,
            ):
                source.backup(copy)
            system.replace(part, f"{new}/{name}")


def _remove(old: str) -> None:
    """Or it would come back when the user deletes the repository's space."""
    for name in _FOLDERS:
        shutil.rmtree(f"{old}/{name}", ignore_errors=True)
    for name in _DATABASE_FILES:
        with suppress(OSError):  # Windows keeps a file that is open
            os.remove(f"{old}/{name}")
