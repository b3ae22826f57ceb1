"""Writes a file so that a full disk or a kill leaves either the old one or all of the new one."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress

from elbowroom import system


def write(path: str, pieces: Iterable[bytes], *, private: bool = False) -> None:
    """A link is followed. The file keeps its owner, and its mode unless it is to be `private`."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device cannot be replaced
        with open(path, "wb") as stream:
            stream.writelines(pieces)
        return
    file = os.path.realpath(path)
    old = os.stat(file) if os.path.exists(file) else None
    draft = os.path.join(os.path.dirname(file), f".elbowroom-{os.urandom(6).hex()}.tmp")
    try:
        _write_draft(draft, pieces, 0o600 if private or old else 0o666)
        if sys.platform != "win32" and old:
            with suppress(OSError):  # not allowed
                os.chown(draft, old.st_uid, old.st_gid)
        if old and not private:
            shutil.copymode(file, draft)
        system.replace(draft, file)
    finally:
        with suppress(OSError):
            os.unlink(draft)


def _write_draft(draft: str, pieces: Iterable[bytes], mode: int) -> None:
    """On Linux it gets its name only once it is complete, so that a kill leaves no litter."""
    nameless = _nameless_file(os.path.dirname(draft), mode)
    with open(draft, "xb", opener=lambda _, flags: nameless or os.open(draft, flags, mode)) as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())
        if nameless:  # only with `src_dir_fd` does Python have the kernel follow this link
            os.link(f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless)


def _nameless_file(folder: str, mode: int) -> int | None:
    with suppress(OSError):  # not every file system has them
        if (flag := getattr(os, "O_TMPFILE", 0)) and os.path.isdir("/proc/self/fd"):
            return os.open(folder, flag | os.O_WRONLY, mode)
    return None
