"""Finds what `scripts/test --all` installs and builds."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ELBOWROOM = Path(sys.executable).with_name("elbowroom")
ADVICE = "is missing: `scripts/test --all` installs it"


def tool(name):
    program = ROOT / ".tools" / name / "bin" / name
    assert program.exists(), f"{program} {ADVICE}"
    return program


def chromium():
    found = [*filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))]
    assert found, f"Chromium {ADVICE}"
    return found[0]


@cache
def vsix():
    """The packaged extension, rebuilt if the checkout has changed."""
    build = [sys.executable, ROOT / "scripts" / "build"]
    return Path(subprocess.check_output(build, text=True).strip())
