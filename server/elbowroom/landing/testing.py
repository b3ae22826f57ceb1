"""Runs the user's test command on a merge, each time in a new scratch checkout."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.git import private_folder
from elbowroom.git.merge_store import Merged, MergeStore
from elbowroom.landing import other_code, redirection
from elbowroom.landing.largest_set import LimitReachedError
from elbowroom.landing.model import TESTS, Obstacle, Progress
from elbowroom.system import origin
from elbowroom.text import listing, masked_line, redaction

_CHECKOUT = "ELBOWROOM_CHECKOUT"  # also marks the processes that the command started
_TAIL_BYTES, _TAIL_LINES = 16_000, 8
_GRACE_SECONDS = 2.0
_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)  # Windows has no other
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Tester:
    def __init__(
        self,
        store: MergeStore,
        command: str,
        into: str,
        worktrees: Sequence[str],
        progress: Progress,
    ) -> None:
        self._store, self._command, self._into, self._progress = store, command, into, progress
        self._failures: dict[str, Obstacle | None] = {}  # for each tree
        self._worktrees = worktrees
        self.doubts: dict[str, str | None] = {}  # why a tree's pass may be that of other code

    def failure(self, merged: Merged, branches: Sequence[str]) -> Obstacle | None:
        if merged.tree not in self._failures:
            if len(self._failures) >= limits.PLAN_TEST_RUNS:
                raise LimitReachedError
            what = f"with {listing(branches)}" if branches else "alone"
            self._progress(f"Test {len(self._failures) + 1}: {self._into} {what}", True)
            with (
                self._store.checkout(merged.commit) as folder,
                redirection.into(folder, self._worktrees) as led,
            ):
                variables = led.environment(private_folder.without_repository(origin.environment()))
                variables |= {"PWD": folder, _CHECKOUT: folder}
                self._failures[merged.tree] = _run(self._command, folder, variables)
                self.doubts[merged.tree] = other_code.doubt(self._command, variables, led)
        return self._failures[merged.tree]

    def require_pass(self, start: Merged) -> None:
        if failure := self.failure(start, ()):
            said = "".join(f"\n  {line}" for line in failure.details)
            raise ElbowroomError(
                f"the test fails on {self._into} itself, so no branch can be blamed. It ran in a "
                f"new checkout, which has no ignored files and empty submodules.{said}"
            )


def _run(command: str, folder: str, variables: Mapping[str, str]) -> Obstacle | None:
    """Runs the test. Output goes to a file, as a process left behind would hold a pipe open."""
    with tempfile.TemporaryFile() as output:
        process = None
        try:
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            status = process.wait()
        finally:
            _end_all(process, folder)
        if status == 0:
            return None
        output.seek(max(output.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        text = _COLOUR.sub("", output.read().decode(errors="replace"))
    # Masked as a whole, since a key can run over several lines. The folder will soon be gone.
    text = redaction.mask(text.replace(os.path.join(folder, ""), ""))
    lines = [masked_line(line) for line in text.splitlines() if line.strip()]
    return Obstacle(TESTS, details=[*lines[-_TAIL_LINES:], f"(exit status {status})"])


def _end_all(shell: subprocess.Popen[bytes] | None, folder: str) -> None:
    """Ends the test's process group, and the processes that have left it, as a daemon does."""
    try:
        psutil.wait_procs(_signal_all(shell, folder, signal.SIGTERM), _GRACE_SECONDS)
    finally:
        psutil.wait_procs(_signal_all(shell, folder, _KILL), _GRACE_SECONDS)
        if shell:
            shell.wait()


def _signal_all(
    shell: subprocess.Popen[bytes] | None, folder: str, number: int
) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(_CHECKOUT) == folder:
                found.append(process)
    if shell and sys.platform != "win32":
        with suppress(OSError):
            os.killpg(shell.pid, number)
    for process in found:
        with suppress(psutil.Error):
            process.send_signal(number)
    return found
