"""Runs the linters, type checkers and tests, and installs what they need."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dev import build, heavy, packages
from dev.commands import EXTENSION, ROOT, VENV_BIN, npm, say

# Ruff finds files by their ending, and these have none.
SCRIPTS = ["scripts/build", "scripts/run", "scripts/test"]
DASHBOARD = ["-c", "extension/eslint.dashboard.mjs", "server/elbowroom/web/dashboard/static/app"]
HOST_SCRIPTS = ["-c", "extension/eslint.hosts.mjs", "server/elbowroom/hosts/scripts"]
MEMORY_DISK, ENOUGH_BYTES = "/dev/shm", 2 << 30

Command = list[str | Path]


class Result(NamedTuple):
    name: str
    passed: bool
    seconds: float
    output: str


def _mypy_for(system: str) -> Command:
    """With a cache of its own, as the runs would discard each other's."""
    return [VENV_BIN / "mypy", "--platform", system, "--cache-dir", f".mypy_cache/{system}"]


def _linters(everything: bool) -> dict[str, Command]:
    extension: Command = [npm(), "--silent", "--prefix", EXTENSION, "run"]
    slow = {"extension's installs": [*extension, "test:slow"]} if everything else {}
    return {
        "ruff check": [VENV_BIN / "ruff", "check", ".", *SCRIPTS],
        "ruff format": [VENV_BIN / "ruff", "format", "--check", ".", *SCRIPTS],
        "mypy": [VENV_BIN / "mypy"],
        **{f"mypy ({system})": _mypy_for(system) for system in ("win32", "darwin")},
        "mypy (scripts)": [VENV_BIN / "mypy", "scripts/dev"],
        "import-linter": [VENV_BIN / "lint-imports"],
        "reference docs": [VENV_BIN / "python", "scripts/reference.py", "--check"],
        "tsc": [*extension, "typecheck"],
        "ESLint": [*extension, "lint"],
        "ESLint (dashboard)": [npm(), "--prefix", EXTENSION, "exec", "--", "eslint", *DASHBOARD],
        "ESLint (hosts)": [npm(), "--prefix", EXTENSION, "exec", "--", "eslint", *HOST_SCRIPTS],
        "extension unit tests": [*extension, "test"],
        **slow,
    }


def _pytest(marks: str) -> Command:
    # A third worker fills the time in which the others wait for a process.
    # With loadgroup, the tests that share an editor stay on one worker.
    return [VENV_BIN / "pytest", "-q", "-n", "3", "--dist", "loadgroup", "-m", marks]


def _run(name: str, command: Command, *, quiet: bool = False, **variables: str) -> Result:
    start = time.monotonic()
    done = subprocess.run(
        command,
        cwd=ROOT,
        env=os.environ | variables,
        stdout=subprocess.PIPE if quiet else None,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return Result(name, done.returncode == 0, time.monotonic() - start, done.stdout or "")


@contextmanager
def _scratch_folder() -> Iterator[str]:
    """In memory where that works, as the tests make thousands of repositories and databases."""
    disk = os.statvfs(MEMORY_DISK) if os.path.isdir(MEMORY_DISK) else None
    fits = disk and disk.f_bavail * disk.f_frsize > ENOUGH_BYTES and not disk.f_flag & os.ST_NOEXEC
    with tempfile.TemporaryDirectory(
        dir=MEMORY_DISK if fits else None, ignore_cleanup_errors=True
    ) as folder:
        yield folder


def _light_checks(everything: bool) -> list[Result]:
    """Those that need no other program. The linters take turns, beside the tests."""
    marks = "not heavy" if everything else "not heavy and not slow"
    with ThreadPoolExecutor(1) as pool, _scratch_folder() as scratch:
        linted = [pool.submit(_run, *each, quiet=True) for each in _linters(everything).items()]
        tested = _run("tests", _pytest(marks), TMPDIR=scratch)
    return [*(each.result() for each in linted), tested]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="run the slow and heavy tests too")
    everything: bool = parser.parse_args().all
    # The tests start hundreds of processes, and each would compile every library again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with ThreadPoolExecutor() as pool:
        installs = [packages.install_python, packages.install_node, *[heavy.install] * everything]
        for install in [*map(pool.submit, installs)]:
            install.result()
    if everything:
        build.build()

    results = _light_checks(everything)
    if everything:
        results.append(_run("heavy tests", _pytest("heavy")))
    for failed in (each for each in results if each.output and not each.passed):
        say(f"\n== {failed.name}\n{failed.output}")
    say("")
    for each in results:
        say(f"{'ok' if each.passed else 'FAILED':8}{each.name} ({each.seconds:.0f} s)")
    if not everything:
        say(
            "\nLeft out: the tests marked `slow`, which stress the product or wait for real time"
            f" limits, and those marked `heavy`, which need {', '.join(heavy.PARTS)} or a fresh"
            " install of the package. `scripts/test --all` runs them."
        )
    return 0 if all(each.passed for each in results) else 1
