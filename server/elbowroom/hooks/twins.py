"""Lets one hook answer where a host runs two: the user's own entry, and the worktree's.

`init` takes the worktree's entries out, but not those that are committed. Neither hook can simply
stand aside, because the host may be skipping the other, as it does in a folder that is not trusted.
So whichever comes first leaves a mark, and the other finds it.
"""

import hashlib
import os
import time
from contextlib import suppress

from elbowroom import hosts, system
from elbowroom.client import opt_in
from elbowroom.repo.room import Room

_MARK_SECONDS = 60.0


def is_second(room: Room, host: str, event_name: str, payload: bytes, *, gated: bool) -> bool:
    """The host gives both hooks the same event and payload."""
    if not _has_both(room, host):
        return False
    event = event_name.encode(errors="replace") + payload
    folder = os.path.join(room.space.directory, "fired")
    mark = os.path.join(folder, hashlib.blake2b(event, digest_size=12).hexdigest())
    mine, theirs = (f"{mark}.{flag}" for flag in (gated, not gated))
    try:
        os.makedirs(room.space.directory, mode=0o700, exist_ok=True)
        os.makedirs(folder, exist_ok=True)
        _remove_old_marks(folder)
        with open(mine, "ab"):
            pass
        try:
            os.link(mine, mark)
        except FileExistsError:
            if os.path.samefile(mark, theirs):
                os.remove(mark)
                return True
    except OSError:  # answering twice is better than not at all
        pass
    return False


def _has_both(room: Room, host: str) -> bool:
    in_worktree = system.read_bytes(room.here.file(hosts.load(host).SETUP["hooks"][0])) or b""
    if b"elbowroom" not in in_worktree or room.repository is None:
        return False
    return host in opt_in.listed_in(room.repository.common_dir)


def _remove_old_marks(folder: str) -> None:
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            if abs(time.time() - entry.stat().st_mtime) > _MARK_SECONDS:
                os.remove(entry.path)
