"""Paths and files, where Linux, macOS and Windows differ."""

import os
import stat
import sys
import time
from collections.abc import Callable, Mapping
from unicodedata import normalize

TYPE_CHECKING = False  # thin clients must not pay for `typing`
if TYPE_CHECKING:
    from typing import TypeVar

    _Result = TypeVar("_Result")

Stamp = tuple[int, int, int, bool] | None

_SETTLE_NANOSECONDS = 100_000_000
_LONGEST_TICK_NANOSECONDS = 2_000_000_000
_IN_USE_PAUSES = (0.001, 0.004, 0.015, 0.03, 0.05, 0.1, 0.2, 0.3)
_BINARY = getattr(os, "O_BINARY", 0)  # without it, Windows takes each file for text

OPEN_FILES_ARE_LOCKED = sys.platform == "win32"
"""Whether a file that some process has open can be neither replaced, renamed nor removed."""


def home(environment: Mapping[str, str]) -> str:
    if sys.platform == "win32":
        return os.path.expanduser("~")
    if "HOME" in environment:
        return environment["HOME"].rstrip("/") or "/"
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:  # a container's user may have no entry
        return "/"


def expand_user(path: str, environment: Mapping[str, str]) -> str:
    is_own = path == "~" or path.startswith("~/")
    return home(environment) + path[1:] if is_own else os.path.expanduser(path)


def absolute(path: str, environment: Mapping[str, str], start: str) -> str:
    return os.path.abspath(os.path.join(start, expand_user(path, environment)))


def state_directory(environment: Mapping[str, str]) -> str:
    if base := environment.get("XDG_STATE_HOME"):
        return os.path.join(base, "elbowroom")
    if sys.platform == "win32":
        return os.path.join(environment.get("LOCALAPPDATA", home(environment)), "elbowroom")
    if sys.platform == "darwin":
        return os.path.join(home(environment), "Library", "Application Support", "elbowroom")
    return os.path.join(home(environment), ".local", "state", "elbowroom")


def config_directory(environment: Mapping[str, str]) -> str:
    default = environment.get("APPDATA") if sys.platform == "win32" else None
    base = environment.get("XDG_CONFIG_HOME") or default or f"{home(environment)}/.config"
    return os.path.join(base, "elbowroom")


def canonical(path: str) -> str:
    """The one spelling of a path: absolute, with links resolved, in the case that the disk has."""
    path = os.path.realpath(path)
    return as_on_disk(path, os.sep, os.listdir) if _ignores_case(path) else path


def _ignores_case(path: str) -> bool:
    while not (os.path.exists(path) and (name := os.path.basename(path)) != name.swapcase()):
        path, child = os.path.dirname(path), path
        if path == child:
            return False
    twin = os.path.join(os.path.dirname(path), name.swapcase())
    return os.path.exists(twin) and os.path.samefile(path, twin)


def as_on_disk(path: str, separator: str, list_folder: Callable[[str], list[str]]) -> str:
    """An absolute path on a file system that ignores case. What does not exist stays as given."""
    path = path.replace("/", separator)
    names = path.split(separator)
    start = 4 if path.startswith("\\\\") else 1  # a network share cannot be listed above itself
    names[0] = names[0].upper()
    for at in range(start, len(names)):
        try:
            listed = list_folder(separator.join(names[:at]) + separator)
        except OSError:
            continue
        wanted = normalize("NFC", names[at]).casefold()
        twins = (name for name in listed if normalize("NFC", name).casefold() == wanted)
        # Composed, as git spells it on macOS.
        names[at] = normalize("NFC", names[at] if names[at] in listed else next(twins, names[at]))
    return separator.join(names)


def relative_to(root: str, path: str, separator: str = os.sep) -> str | None:
    """A canonical path as git spells it below root ("" for root itself), or None outside it."""
    root, path = root.replace("/", separator), path.replace("/", separator)  # Windows takes both
    if path == root:
        return ""
    prefix = root.rstrip(separator) + separator
    return path[len(prefix) :].replace(separator, "/") if path.startswith(prefix) else None


def changed_ns(info: os.stat_result) -> int:
    """When a file was last written or renamed. Windows keeps its creation in `st_ctime`."""
    if sys.platform == "win32":
        return max(info.st_mtime_ns, info.st_ctime_ns)
    return info.st_ctime_ns


def stamp(path: str) -> Stamp:
    """Changes whenever the file does.

    Two writes within one tick of the file system's clock share a time, so the stamp of a
    file just written changes once more when it has settled.
    """
    try:
        info = os.lstat(path)
    except OSError:
        return None
    fresh = 0 <= time.time_ns() - changed_ns(info) < _SETTLE_NANOSECONDS
    return (max(info.st_mtime_ns, info.st_ctime_ns), info.st_size, info.st_ino, fresh)


def settled_stamp(path: str) -> tuple[int, ...] | None:
    """Of a regular file that has lain unchanged for longer than any file system's tick.

    As in git's index, the same stamp then means the same bytes.
    """
    try:
        info = os.lstat(path)
    except OSError:
        return None
    if time.time_ns() - max(info.st_ctime_ns, info.st_mtime_ns) < _LONGEST_TICK_NANOSECONDS:
        return None
    stamp = (info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino)
    return stamp if stat.S_ISREG(info.st_mode) else None


def when_free(action: "Callable[[], _Result]") -> "_Result":
    """Waits out a reader or a virus scanner that has the file open for a moment."""
    for pause in _IN_USE_PAUSES if OPEN_FILES_ARE_LOCKED else ():
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def replace(source: str, target: str) -> None:
    when_free(lambda: os.replace(source, target))


def remove(path: str) -> None:
    when_free(lambda: os.unlink(path))


def open_private(path: str, flags: int) -> int:
    """An `opener` for files that only their owner may read."""
    return os.open(path, flags | _BINARY, 0o600)


def read_text(path: str) -> str | None:
    """One of git's small files, without the white space around it."""
    data = read_bytes(path)
    return None if data is None else os.fsdecode(data).strip()


def read_bytes(path: str) -> bytes | None:
    """A check reads dozens of tiny files, and `open` takes three times as long over each."""
    try:
        descriptor = os.open(path, os.O_RDONLY | _BINARY)
    except OSError:
        return None
    try:
        chunks = [os.read(descriptor, 1 << 16)]
        while chunks[-1]:
            chunks.append(os.read(descriptor, 1 << 16))
        return b"".join(chunks)
    except OSError:
        return None
    finally:
        os.close(descriptor)


def own_python() -> list[str]:
    """The command for a Python that finds this installation, and nothing in its own folder."""
    return [sys.executable, "-I" if sys.flags.isolated else "-P"]
