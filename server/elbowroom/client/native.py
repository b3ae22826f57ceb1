"""What a hook asks of the system on its way to the service.

Importing `os` would add a tenth to each hook's time, so these use the built-in module below it.
"""

import sys

if sys.platform == "win32":
    import os as calls
else:
    import posix as calls

__all__ = ["calls"]

_DEFAULT_PATH = "/bin:/usr/bin"
_TYPE_BITS, _REGULAR_FILE = 0o170000, 0o100000


def encode(name: str) -> bytes:
    return name.encode(sys.getfilesystemencoding(), sys.getfilesystemencodeerrors())


def decode(name: bytes) -> str:
    return name.decode(sys.getfilesystemencoding(), sys.getfilesystemencodeerrors())


def environment() -> dict[bytes, bytes]:
    if sys.platform == "win32":
        return {encode(name): encode(value) for name, value in calls.environ.items()}
    return calls.environ


def working_directory() -> str:
    try:
        return calls.getcwd()
    except OSError:  # it has been removed, and no path can start there
        return "/dev/null"


def pid_namespace() -> str:
    """Pids mean the same only to processes for which this is equal."""
    try:
        return calls.readlink("/proc/self/ns/pid")
    except OSError:
        return sys.platform


def find_program(name: str, path: str | None) -> str | None:
    """On a PATH, but never in a relative folder, which a cloned repository could fill."""
    windows = sys.platform == "win32"
    for folder in (_DEFAULT_PATH if path is None else path).split(";" if windows else ":"):
        file = f"{folder}\\{name}.exe" if windows else f"{folder}/{name}"
        is_absolute = folder[1:2] == ":" if windows else folder.startswith("/")
        can_run = is_absolute and calls.access(file, calls.X_OK)
        if can_run and calls.stat(file).st_mode & _TYPE_BITS == _REGULAR_FILE:
            return file
    return None
