"""Builds everything, then opens REPO or the demo in VS Code or Cursor with the extension loaded.

With no editor on PATH, or when not run from a terminal, it prints the collisions instead.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from dev import build
from dev.commands import EXTENSION, VENV_BIN, say

EDITORS = ["code", "cursor", "code-insiders"]


def _editor() -> list[str]:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return []
    for program in filter(None, map(shutil.which, EDITORS)):
        return [program, "--new-window", f"--extensionDevelopmentPath={EXTENSION}"]
    say(f"No editor is on PATH ({', '.join(EDITORS)}), so this is the terminal's view.")
    return []


def _command(repository: Path | None) -> list[str | Path]:
    elbowroom = VENV_BIN / "elbowroom"
    editor = _editor()
    if repository is None:
        return [elbowroom, "demo", "--open", *editor] if editor else [elbowroom, "demo"]
    return [*editor, repository.resolve()] if editor else [elbowroom, "-C", repository, "status"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", metavar="REPO", nargs="?", type=Path)
    repository: Path | None = parser.parse_args().repository
    if repository and not repository.is_dir():
        parser.error(f"{repository} is not a folder")
    build.build()
    say(f"To keep the extension, install {build.VSIX} in your editor.")
    with subprocess.Popen(_command(repository)) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:
                continue  # The demo got the same Ctrl+C, and is cleaning up.
