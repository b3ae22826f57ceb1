"""Moments that a hook must remember when no database can help: it is late, or that is locked.

Each is an empty file in the space, which a thin client can read too.
"""

import hashlib
import os
import time
from contextlib import suppress

from elbowroom import system

_VALID_SECONDS = 120.0


def digest(subject: object) -> str:
    """A short name for anything, fit for a file."""
    return hashlib.blake2b(ascii(subject).encode(), digest_size=12).hexdigest()


def _file(space: str, subject: str) -> str:
    return f"{space}/marks/{digest(subject)}"


def time_of(space: str, subject: str) -> float | None:
    """None if it has not been marked in the last two minutes."""
    with suppress(OSError):
        if abs(time.time() - (at := os.path.getmtime(_file(space, subject)))) < _VALID_SECONDS:
            return at
    return None


def can_be_put(space: str) -> bool:
    with suppress(OSError):
        for folder in (space, f"{space}/marks"):
            os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.access(f"{space}/marks", os.W_OK)


def put(space: str, subject: str, at: float | None = None) -> None:
    file, at = _file(space, subject), at or time.time()
    with suppress(OSError):
        if not os.path.exists(file) and can_be_put(space):
            _remove_old(os.path.dirname(file))
            os.close(system.open_private(file, os.O_CREAT | os.O_WRONLY))
        os.utime(file, (at, at))


def _remove_old(folder: str) -> None:
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            if abs(time.time() - entry.stat().st_mtime) > _VALID_SECONDS:
                os.remove(entry.path)


def whole_checkpoint(worktree: str) -> str:
    """The subject for when the last whole checkpoint of a worktree began."""
    return f"checkpoint {worktree}"


def unchecked_call(session: str, call: str) -> str:
    """The subject for when a call was refused for want of a check."""
    return f"unchecked {session} {call}"


def unchecked_refusal(cause: str) -> str:
    return (
        f"It may destroy others' work, and could not be checked: {cause}.\n"
        "Run `elbowroom rescue`, which finishes the checkpoint, and then repeat the call."
    )
