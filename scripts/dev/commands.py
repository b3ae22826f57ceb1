"""Where things are in the checkout, and how the scripts run other programs."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXTENSION = ROOT / "extension"
TOOLS = ROOT / ".tools"
VENV = ROOT / ".venv"
VENV_BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = VENV_BIN / ("python.exe" if os.name == "nt" else "python")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def require(program: str, advice: str) -> str:
    return shutil.which(program) or sys.exit(f"{program} is not on PATH. {advice}")


def npm() -> str:
    return require("npm", "Install Node.js 20.19 or later.")


def quietly(*command: str | Path, cwd: Path = ROOT) -> None:
    """Run a set-up step. If it fails, show its output and end the script."""
    result = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if result.returncode:
        say(result.stdout.decode(errors="replace"))
        sys.exit(f"Failed: {shlex.join(map(str, command))}")


def when_changed(stamp: Path, inputs: list[Path | str], work: Callable[[], None]) -> None:
    """Do the work, unless it was last finished with the same files and words as inputs."""
    digest = hashlib.sha256()
    for item in inputs:
        digest.update(os.fsencode(item))
        if isinstance(item, Path):
            digest.update(item.read_bytes())
    if stamp.exists() and stamp.read_text() == digest.hexdigest():
        return
    stamp.unlink(missing_ok=True)
    work()
    stamp.write_text(digest.hexdigest())
