"""Reads an interruption from a host's transcript, where the host fires no hook for it.

The path comes from a hook, which may run in a sandbox, and the reader may not. So nothing but the
signs listed here is ever sought, and only in a file that is named like a transcript.
"""

import os
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from elbowroom import limits

_SIGNS = (  # the parts of one line
    (b'"type":"user"', b'"text":"[Request interrupted by user'),  # Claude Code
    (b'"type":"info"', b'"content":"Request cancelled."'),  # Gemini CLI
    (b'{"type":"abort"',),  # Copilot CLI
)


class Transcript(NamedTuple):
    path: str
    size: int  # when the agent was last known to go on

    @classmethod
    def as_it_is(cls, path: str) -> "Transcript":
        return cls(path, _size(path))

    def tells_of_interruption(self) -> bool | None:
        """None if it has not grown, and so may not be kept at all."""
        with suppress(OSError):
            if (size := _size(self.path)) > self.size:
                return _has_a_sign(self.path, max(self.size, size - limits.TRANSCRIPT_BYTES), size)
        return None


def _size(path: str) -> int:
    with suppress(OSError, ValueError):
        if path.endswith(".jsonl") and not os.path.islink(path) and os.path.isfile(path):
            return os.path.getsize(path)
    return 0


@lru_cache(maxsize=64)
def _has_a_sign(path: str, start: int, end: int) -> bool:
    with open(path, "rb") as file:
        file.seek(start)
        lines = file.read(end - start).split(b"\n")
    return any(all(part in line for part in sign) for line in lines for sign in _SIGNS)
