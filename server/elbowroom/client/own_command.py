"""How an agent's shell can run `elbowroom` where that is not on its PATH."""

import shlex
import sys
from collections.abc import Sequence


def for_shell(program: Sequence[str]) -> str:
    """On Windows, Git Bash and PowerShell both take a bare path with forward slashes."""
    if sys.platform != "win32":
        return shlex.join(program)
    line = shlex.join(word.replace("\\", "/") for word in program)
    return f"& {line}" if line.startswith("'") else line  # most hosts there use PowerShell
