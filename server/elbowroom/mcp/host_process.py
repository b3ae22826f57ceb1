"""Notices that the host has died. Stdin stays open if another of its children holds the pipe."""

import os
import select
import stat
import sys
from collections.abc import Callable
from contextlib import suppress

from elbowroom import system

_SHELLS = ("sh", "bash", "dash", "zsh", "fish")

Pipe = tuple[int, int] | None


def watch(source: int, sink: int) -> Callable[[], bool]:
    """Returns a test of whether the host, or a wrapper between it and this process, has ended.

    What started the host is not watched: a host may well outlive its terminal.
    """
    parent = os.getppid()
    if sys.platform == "linux":
        watched, state_of = _wrappers(parent, _pipe(source), _pipe(sink)), _parent_of
    else:
        from elbowroom.system import processes  # with psutil, a sixth of a thin client's memory

        # On Windows an orphan keeps its parent's pid, so the parent is watched by its start too.
        watched = [parent, next(processes.programs_from(parent), parent)]
        state_of = processes.start_of
    first = list(map(state_of, watched))

    def has_ended() -> bool:
        return os.getppid() != parent or list(map(state_of, watched)) != first

    return has_ended


def _wrappers(pid: int, source: Pipe, sink: Pipe) -> list[int]:
    """The processes from `pid` up that only pass the host's pipes on, whatever their names.

    When the host dies, the last of them gets another parent.
    """
    found = []
    while pid > 1:
        reads, writes = (_pipe(f"/proc/{pid}/fd/{number}") for number in (0, 1))
        shares = (reads and reads == source) or (writes and writes == sink)
        # As in `tee in.log | elbowroom mcp | tee out.log`.
        runs_a_pipeline = reads and writes and system.read_text(f"/proc/{pid}/comm") in _SHELLS
        if not (shares or runs_a_pipeline):
            break
        found.append(pid)
        pid = int(_parent_of(pid) or 0)
    return found


def _parent_of(pid: int) -> str | None:
    """The program's name comes first in that file, and may hold spaces and brackets."""
    status = system.read_text(f"/proc/{pid}/stat")
    return status.rpartition(")")[2].split()[1] if status else None


def _pipe(file: int | str) -> Pipe:
    """None for a terminal or a file, which all of a user's processes may share."""
    with suppress(OSError):
        info = os.stat(file)
        if stat.S_ISFIFO(info.st_mode) or stat.S_ISSOCK(info.st_mode):
            return info.st_dev, info.st_ino
    return None


def is_unread(sink: int) -> bool:
    """Whether the other end is closed, as by a host that died before it could be watched."""
    if sys.platform == "win32":
        return False
    poll = select.poll()
    poll.register(sink, 0)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))
