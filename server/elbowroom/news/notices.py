"""Says once a day that checkpoints have met a bound. `rescue` and `doctor` show it too.

A notice is an empty file, since a full disk may have room for nothing else.
"""

import os
import time
from contextlib import suppress
from functools import partial

from elbowroom import limits, system
from elbowroom.news.told import Told
from elbowroom.store.space import Space

DISK_FULL, OVER_BUDGET, TOO_MANY = "disk-full", "over-budget", "too-many"

_DAY = 24 * 3600
_WORDS = {
    DISK_FULL: "Checkpoints could not be written, as the disk is full or read-only. Work that is "
    "destroyed meanwhile cannot be rescued.",
    OVER_BUDGET: "Checkpoints have filled their budget, so the oldest versions of the largest "
    "files are going early. `checkpoint_megabytes` in the config sets it.",
    TOO_MANY: f"Over {limits.CHECKPOINT_FILES:,} files are uncommitted, and those in the fullest "
    "folders get no checkpoints. Add generated folders to .gitignore.",
}
_in_memory: dict[str, float] = {}


def _age(file: str) -> float:
    written = (system.stamp(file) or (0,))[0] / 1e9
    return abs(time.time() - max(written, _in_memory.get(file, 0)))


def _touch(file: str) -> None:
    _in_memory[file] = time.time()
    with suppress(OSError):
        os.close(system.open_private(file, os.O_CREAT | os.O_WRONLY))
        os.utime(file)
        del _in_memory[file]


def give(history: Space, kind: str) -> None:
    _touch(f"{history.directory}/{kind}")


def current(history: Space) -> dict[str, str]:
    return {
        kind: words for kind, words in _WORDS.items() if _age(f"{history.directory}/{kind}") < _DAY
    }


def lines_for(history: Space, told: Told) -> list[str]:
    """Returns the notices that no agent has been told today."""
    lines = []
    for kind, words in current(history).items():
        if _age(mark := f"{history.directory}/{kind}.told") > _DAY:
            told.once_printed(partial(_touch, mark))
            lines.append(words)
    return lines
