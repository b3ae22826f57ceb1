"""All that differs between Linux, macOS and Windows. Hooks import this, so it stays light."""

import os
import sys
import time

Stamp = tuple[int, int, int, bool] | None

_SETTLE_NANOSECONDS = 100_000_000


def state_directory() -> str:
    home = os.path.expanduser("~")
    if base := os.environ.get("XDG_STATE_HOME"):
        return os.path.join(base, "elbowroom")
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA", home), "elbowroom")
    if sys.platform == "darwin":
        return os.path.join(home, "Library", "Application Support", "elbowroom")
    return os.path.join(home, ".local", "state", "elbowroom")


def canonical(path: str) -> str:
    """The one spelling of a path: absolute, with links resolved."""
    return os.path.realpath(path)


def relative_to(root: str, path: str) -> str | None:
    """A canonical path as git spells it below root ("" for root itself), or None outside it."""
    if path == root:
        return ""
    prefix = root.rstrip(os.sep) + os.sep
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None


def stamp(path: str) -> Stamp:
    """Changes whenever the file does.

    Two writes within one tick of the file system's clock share a time, so the stamp of a
    file just written changes once more when it has settled.
    """
    try:
        info = os.lstat(path)
    except OSError:
        return None
    fresh = 0 <= time.time_ns() - info.st_ctime_ns < _SETTLE_NANOSECONDS
    return (max(info.st_mtime_ns, info.st_ctime_ns), info.st_size, info.st_ino, fresh)


def open_private(path: str, flags: int) -> int:
    """An `opener` for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def pid_namespace() -> str:
    """Pids mean the same only to processes for which this is equal."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return sys.platform


def process_start(pid: int) -> str | None:
    """Tells a process from a later one with the same pid. None once it has ended."""
    if sys.platform == "linux":
        fields = _proc_stat(pid)
        return fields[19] if fields and fields[0] not in "ZX" else None
    import psutil

    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else f"{process.create_time():.0f}"
    except psutil.Error:
        return None


def _proc_stat(pid: int) -> list[str] | None:
    """The fields after the command name. psutil would double a hook's start-up time."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            return file.read().rpartition(b") ")[2].decode().split()
    except OSError:
        return None
