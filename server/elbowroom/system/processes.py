"""Which process is which, and who started it."""

import os
import sys
from collections.abc import Iterator
from functools import lru_cache

import psutil

_SHELLS = ("sh", "bash", "dash", "zsh", "fish", "cmd", "powershell", "pwsh")
_GO_BETWEENS = (*_SHELLS, "env", "timeout", "uv", "uvx", "elbowroom")
_ENDED = (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)


def start_of(pid: int) -> str | None:
    """Tells a process from a later one with the same pid. None once it has ended."""
    try:
        process = psutil.Process(pid)
        return None if process.status() in _ENDED else _start(process)
    except (psutil.Error, ValueError, OverflowError):
        return None


@lru_cache(maxsize=256)
def _start(process: psutil.Process) -> str:
    """Spaces store this, and other releases compare it with their own reading.

    On Linux it is counted in ticks since the boot, which setting the clock does not move.
    On macOS, `create_time()` adds each correction of the clock since psutil was imported, so two
    programs would disagree. The kernel's own figure is what psutil tells processes apart by.
    """
    if sys.platform != "linux":
        _, as_recorded = vars(process).get("_ident") or (None, None)
        return f"{as_recorded or process.create_time():.0f}"
    while True:
        boot = psutil.boot_time()
        created = psutil.Process(process.pid).create_time()
        if boot == psutil.boot_time():
            return str(round((created - boot) * os.sysconf("SC_CLK_TCK")))


def programs_from(pid: int) -> Iterator[int]:
    """This process and those that started it, nearest first, without the shells in between."""
    while pid > 1:
        try:
            process = psutil.Process(pid)
            # On Windows a virtual environment's python.exe is only a launcher for the real one.
            launcher = sys.platform == "win32" and process.exe() == sys.executable
            if not launcher and process.name().lower().removesuffix(".exe") not in _GO_BETWEENS:
                yield pid
            pid = process.ppid()
        except psutil.Error:
            return


def runs(pid: int, program: str) -> bool:
    """Whether that is the process's program, or the script that its interpreter was given."""
    try:
        words = psutil.Process(pid).cmdline()[:2]
    except psutil.Error:
        return False
    return any(os.path.splitext(os.path.basename(word))[0] == program for word in words)


def is_running(pid: int) -> bool:
    """Whether it is at work, or waits only for a core or the disk."""
    return _status(pid) in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


def is_stopped(pid: int) -> bool:
    return _status(pid) in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)


def _status(pid: int) -> str | None:
    try:
        return psutil.Process(pid).status()
    except psutil.Error:
        return None
