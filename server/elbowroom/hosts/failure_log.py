"""Hooks' failures are logged here for `doctor`. If they keep coming, agents and editors are told.

The log is outside the space, which may be what is broken.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom import system
from elbowroom.client import marks
from elbowroom.text import one_line, redaction

_MOST_BYTES = 200_000
_LASTING_RUNS, _LASTING_SECONDS = 5, 600
_TOLD_SECONDS = 24 * 3600


class Failure(NamedTuple):
    at: float
    host: str
    folder: str
    cause: str


def path() -> str:
    return os.path.join(system.state_directory(os.environ), "hook-failures.log")


def record(host: str, folder: str, cause: str, at: float | None = None) -> None:
    """Logs the failures of one run, all with the same time."""
    file, cause = path(), redaction.mask(cause[:2000])
    try:
        os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
        if os.path.exists(file) and os.path.getsize(file) > _MOST_BYTES:
            with suppress(PermissionError):  # on Windows, while another hook has it open
                os.replace(file, f"{file}.old")
        with open(file, "a", encoding="ascii", opener=system.open_private) as log:
            log.write(
                json.dumps(Failure(at or time.time(), host[:40], folder[:500], cause[:500])) + "\n"
            )
    except OSError:  # there is nobody left to tell
        return


def since(moment: float) -> list[Failure]:
    found = []
    for file in (f"{path()}.old", path()):
        if os.path.exists(file):
            with open(file, encoding="ascii", errors="replace") as log:
                found += [failure for line in log if (failure := _parse(line))]
    return [failure for failure in found if failure.at >= moment]


def lasting_cause(roots: Sequence[str]) -> str | None:
    """The latest cause, if the hooks in these folders keep failing."""
    failures = [
        failure
        for failure in since(time.time() - _LASTING_SECONDS)
        if any(system.relative_to(root, failure.folder) is not None for root in roots)
    ]
    return failures[-1].cause if len({each.at for each in failures}) >= _LASTING_RUNS else None


def warning(cause: str) -> str:
    return f"Hooks keep failing here, so agents may overwrite work unwarned ({one_line(cause)})."


def is_first_telling(session: str) -> bool:
    """True once a day for each session."""
    folder = os.path.join(os.path.dirname(path()), "told-of-failures")
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        for entry in os.scandir(folder):
            if time.time() - entry.stat().st_mtime > _TOLD_SECONDS:
                os.remove(entry.path)
        name = marks.digest(session)
        os.close(system.open_private(f"{folder}/{name}", os.O_CREAT | os.O_EXCL | os.O_WRONLY))
    except OSError:
        return False
    return True


def _parse(line: str) -> Failure | None:
    try:
        return Failure(*json.loads(line))
    except (ValueError, TypeError):  # cut short by a full disk
        return None
