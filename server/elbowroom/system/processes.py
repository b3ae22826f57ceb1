"""Which process is which, who started it, and how one is started apart or ended."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import psutil

_SHELLS = ("sh", "bash", "dash", "zsh", "fish", "cmd", "powershell", "pwsh")
_GO_BETWEENS = (*_SHELLS, "env", "timeout", "uv", "uvx", "elbowroom")
_ENDED = (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
_UNREADABLE = (psutil.Error, OSError)  # psutil passes on the system's rarer errors as they are
_START_AND_LEAVE = "import subprocess, sys; subprocess.Popen(sys.argv[1:], stdin=0)"


def start_of(pid: int) -> str | None:
    """Tells a process from a later one with the same pid. None once it has ended."""
    try:
        process = psutil.Process(pid)
        return None if process.status() in _ENDED else _start(process)
    except (*_UNREADABLE, ValueError, OverflowError):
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
            # On Windows an orphan keeps its parent's pid, which a later process may have taken.
            pid = 0 if sys.platform == "win32" and not process.parent() else process.ppid()
        except _UNREADABLE:
            return


def parent_of(pid: int) -> int | None:
    """None for the process that adopts orphans, below which everything runs."""
    with suppress(*_UNREADABLE):
        return parent if (parent := psutil.Process(pid).ppid()) > 1 else None
    return None


class Child(NamedTuple):
    pid: int
    parent: int
    started_at: float
    words: list[str]


def below(pid: int) -> Iterator[Child]:
    """The living processes that this one has started, and theirs. Each comes after its parent."""
    with suppress(*_UNREADABLE):
        for each in psutil.Process(pid).children(recursive=True):
            with suppress(*_UNREADABLE):
                if each.status() not in _ENDED:
                    yield Child(each.pid, each.ppid(), _started_at(each), each.cmdline())


def _started_at(process: psutil.Process) -> float:
    """On Linux psutil's figure may be a second early, as it counts from the boot's whole second."""
    if sys.platform == "linux":
        ticks = int(_start(process)) + 1
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
        return time.time() - age
    return process.create_time()


def runs(pid: int, program: str) -> bool:
    """Whether that is the process's program, or the script that its interpreter was given."""
    try:
        words = psutil.Process(pid).cmdline()[:2]
    except _UNREADABLE:
        return False
    return any(os.path.splitext(os.path.basename(word))[0] == program for word in words)


def is_running(pid: int) -> bool:
    """Whether it is known to be at work, or to wait only for a core or the disk.

    Other systems than Linux call a sleeping process running too.
    """
    at_work = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    return sys.platform == "linux" and _status(pid) in at_work


def is_stopped(pid: int) -> bool:
    return _status(pid) in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)


def _status(pid: int) -> str | None:
    try:
        return psutil.Process(pid).status()
    except _UNREADABLE:
        return None


def start_apart(command: Sequence[str], stdin: int) -> None:
    """Out of reach of Ctrl-C, and of a kill that is aimed at our group or at our descendants."""
    own_console = 0
    if sys.platform == "win32":
        own_console = subprocess.CREATE_NO_WINDOW
    subprocess.run(
        [sys.executable, "-I", "-S", "-c", _START_AND_LEAVE, *command],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.sep,
        start_new_session=True,
        creationflags=own_console,
    )


def end(pid: int, *, by_force: bool = False) -> None:
    """Does not wait. On Windows it is always by force."""
    with suppress(*_UNREADABLE):
        if sys.platform == "win32":  # a program there, such as git, is often only a launcher
            launcher = psutil.Process(pid)
            for process in (*launcher.children(), launcher):
                with suppress(psutil.Error):
                    process.kill()
        else:
            os.kill(pid, signal.SIGKILL if by_force else signal.SIGTERM)
            os.kill(pid, signal.SIGCONT)
