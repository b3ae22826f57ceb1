"""Installs the locked Python and Node packages into the checkout."""

import subprocess
import sys
from pathlib import Path

from dev.commands import EXTENSION, PYTHON, ROOT, VENV, npm, quietly, require, say, when_changed


def install_python() -> None:
    require("git", "Install git.")
    if not PYTHON.exists():
        quietly(sys.executable, "-m", "venv", "--clear", "--without-pip", VENV)
    lock = ROOT / "requirements.lock"

    def install() -> None:
        say("Installing Python packages into .venv")
        if subprocess.run([PYTHON, "-m", "pip", "-V"], capture_output=True).returncode:
            quietly(PYTHON, "-m", "ensurepip")
        # The lock is whole. Left to resolve it, pip 23 takes the newest release of a library that
        # another asks for with an extra, and then refuses it for having no hash.
        add = (PYTHON, "-m", "pip", "install", "--no-deps")
        quietly(*add, "--require-hashes", "-r", lock)
        quietly(*add, "--editable", ROOT)

    when_changed(VENV / "installed.stamp", [lock, ROOT / "pyproject.toml"], install)


def install_node(project: Path = EXTENSION) -> None:
    def install() -> None:
        say(f"Installing Node packages into {project.relative_to(ROOT)}")
        quietly(npm(), "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=project)

    stamp = project / "node_modules" / "installed.stamp"
    when_changed(stamp, [project / "package-lock.json"], install)
