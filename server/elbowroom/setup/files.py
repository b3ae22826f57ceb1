"""Reads and replaces a user's files, and keeps what each one held before `init`."""

import base64
import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from elbowroom import limits, system
from elbowroom.errors import ElbowroomError
from elbowroom.system import whole_files


class FileReceipt(NamedTuple):
    original: bytes | None  # None: there was no such file
    written: str  # the digest of what `init` left there
    folders: list[str]  # made for it, innermost first


def digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


def read(file: str) -> bytes | None:
    if not os.path.lexists(file):
        return None
    if not os.path.isfile(file):
        raise ElbowroomError("it is not a regular file")
    if os.path.getsize(file) > limits.SETTINGS_BYTES:
        raise ElbowroomError(f"it is over {limits.SETTINGS_BYTES // limits.MEGABYTE} MB")
    return Path(file).read_bytes()


def replace(file: str, data: bytes, *, private: bool = False) -> None:
    """Replaces a file at once, as hosts reload it when it changes. Keeps its mode and owner."""
    os.makedirs(os.path.dirname(file), exist_ok=True)
    whole_files.write(file, [data], private=private)


def _receipt_path(file: str) -> Path:
    return Path(
        system.state_directory(os.environ), "init", f"{digest(os.fsencode(file))[:32]}.json"
    )


def receipt(file: str) -> FileReceipt | None:
    try:
        original, written, folders = json.loads(_receipt_path(file).read_bytes())
        return FileReceipt(
            None if original is None else base64.b64decode(original), written, folders
        )
    except (OSError, ValueError, TypeError):  # undo then removes our entries one by one
        return None


def keep_receipt(file: str, kept: FileReceipt) -> None:
    """Stores a file's receipt for the owner alone, since hosts' settings hold keys."""
    original = None if kept.original is None else base64.b64encode(kept.original).decode()
    record = json.dumps([original, kept.written, kept.folders]).encode()
    os.makedirs(system.state_directory(os.environ), mode=0o700, exist_ok=True)
    replace(str(_receipt_path(file)), record, private=True)


def keep_copy(file: str, data: bytes) -> str:
    """Saves a lasting copy of a file's text, and returns the copy's path."""
    folder = system.state_directory(os.environ)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    copy = os.path.join(folder, "init", "replaced", f"{digest(data)[:8]}-{os.path.basename(file)}")
    replace(copy, data, private=True)
    return copy


def drop_receipt(file: str) -> None:
    _receipt_path(file).unlink(missing_ok=True)
