"""How an agent's shell can run `elbowroom` where that is not on its PATH."""

import os
import re
import shlex
import sys
from collections.abc import Sequence

from elbowroom.client import native
from elbowroom.system import origin

# A peer's quoted lines come after a bar, and are matched only to be passed over.
_COMMAND = re.compile(r"(\| .*)|(?:(?<=`)|(?<=To restore it: ))elbowroom(?= [a-z])")


def runnable(text: str) -> str:
    """The message, with the program's full path in its commands if the reader's PATH lacks it."""
    if "elbowroom " not in text or native.find_program(
        "elbowroom", origin.environment().get("PATH")
    ):
        return text
    beside = native.find_program("elbowroom", os.path.dirname(sys.executable))
    program = for_shell([beside] if beside else [sys.executable, "-m", "elbowroom"])
    return _COMMAND.sub(lambda found: found[1] or program, text)


def for_shell(program: Sequence[str]) -> str:
    """On Windows, Git Bash and PowerShell both take a bare path with forward slashes."""
    if sys.platform != "win32":
        return shlex.join(program)
    line = shlex.join(word.replace("\\", "/") for word in program)
    return f"& {line}" if line.startswith("'") else line  # most hosts there use PowerShell
