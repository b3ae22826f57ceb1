"""Commits chosen blobs through the user's own `git commit`, from a copy of the index."""

import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from elbowroom import system
from elbowroom.git import private_folder, run
from elbowroom.git.repository import Worktree
from elbowroom.git.run import batches, fields, git
from elbowroom.system import processes

_POLL_SECONDS = 0.01
_STOPPING = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


class IndexEntry(NamedTuple):
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


UNMERGED = IndexEntry("", "")


class Index:
    """The worktree's own, or the one in `file`."""

    def __init__(self, worktree: Worktree, file: str | None = None) -> None:
        self._worktree = worktree
        self.root, self.file = worktree.root, file or f"{worktree.git_dir}/index"

    def _git(self, *arguments: str, stdin: bytes = b"", accept: Sequence[int] = (0,)) -> bytes:
        env = {"GIT_INDEX_FILE": self.file}
        return git(self.root, *arguments, stdin=stdin, accept=accept, env=env)

    def copied_to(self, file: str) -> "Index":
        with suppress(FileNotFoundError):
            os.unlink(file)
        with suppress(FileNotFoundError):  # nothing has ever been staged
            shutil.copy2(self.file, file)
        return Index(self._worktree, file)

    def entries(self, paths: Collection[str]) -> dict[str, IndexEntry]:
        found = {}
        for batch in batches(list(paths)):
            for row in fields(self._git("--literal-pathspecs", "ls-files", "-sz", "--", *batch)):
                about, _, path = row.partition("\t")
                mode, blob, stage = about.split()
                found[path] = IndexEntry(mode, blob) if stage == "0" else UNMERGED
        return found

    def reset(self, tip: str | None) -> None:
        """It keeps the stamps of unchanged files, so that git need not read them all again."""
        self._git("read-tree", *(("--reset", "-i", tip) if tip else ("--empty",)))

    def add(self, paths: Collection[str]) -> None:
        """As they are on disk, through the user's filters."""
        self._git(
            "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_z(paths)
        )

    def put(self, entries: Mapping[str, IndexEntry | None]) -> None:
        if gone := [path for path, entry in entries.items() if entry is None]:
            self._git("update-index", "--force-remove", "-z", "--stdin", stdin=_z(gone))
        if rows := [f"{e.mode} {e.id}\t{path}" for path, e in entries.items() if e]:
            self._git("update-index", "-z", "--index-info", stdin=_z(rows))

    def refresh(self) -> None:
        self._git("update-index", "-q", "--unmerged", "--refresh", accept=(0, 1))

    def tree(self) -> str:
        return self._git("write-tree").decode().strip()

    def differing_from(self, tree: str) -> list[str]:
        return fields(
            self._git("diff-index", "--cached", "--name-only", "--no-renames", "-z", tree)
        )


def _z(rows: Collection[str]) -> bytes:
    return b"".join(os.fsencode(row) + b"\0" for row in rows)


def store(root: str, data: bytes, filtered_as: str | None = None) -> str:
    how = f"--path={filtered_as}" if filtered_as else "--no-filters"
    return git(root, "hash-object", "-w", "--stdin", how, stdin=data).decode().strip()


@contextmanager
def index_copy(worktree: Worktree) -> Iterator[Index]:
    with private_folder.holding({}) as folder:
        yield Index(worktree).copied_to(f"{folder}/index")


@contextmanager
def on_interruption(react: Callable[[int], None]) -> Iterator[None]:
    before = {each: signal.signal(each, lambda number, _: react(number)) for each in _STOPPING}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


class Gate:
    """An editor for git that changes nothing, and holds the commit until it is let through.

    It talks by files in `folder`, since git's shell on Windows can be given no further pipe.
    """

    def __init__(self, folder: str) -> None:
        self._waiting, self._reached, self._passed = (
            f"{folder}/gate-{state}" for state in ("waiting", "reached", "passed")
        )

    def set_up(self) -> str:
        """Returns the value for GIT_EDITOR. Git adds a file's name to it, which `:` ignores."""
        files = (self._waiting, self._reached, self._passed)
        for file in files:
            with suppress(FileNotFoundError):
                system.remove(file)
        open(self._waiting, "xb").close()
        waiting, reached, passed = map(shlex.quote, files)
        wait = f"while [ -e {waiting} ]; do sleep {_POLL_SECONDS} 2>/dev/null || :; done"
        return f": >{reached} && {wait} && [ -e {passed} ] && :"

    def is_reached(self) -> bool:
        return os.path.exists(self._reached)

    def let_through(self) -> None:
        system.replace(self._waiting, self._passed)

    def turn_away(self) -> None:
        """The editor fails, now or whenever git starts it, unless it has been let through."""
        with suppress(FileNotFoundError):
            system.remove(self._waiting)


class CommitRun:
    """One run of `git commit`, with the user's environment and terminal, and no time limit."""

    def __init__(self, index: Index, gate: Gate, paragraphs: Sequence[str]) -> None:
        self._index, self._gate, self._paragraphs = index, gate, paragraphs
        self._process: subprocess.Popen[bytes] | None = None
        self.was_interrupted = False

    def interrupt(self, _signal: int) -> None:
        self.was_interrupted = True
        if self._process and self._process.poll() is None:
            processes.end(self._process.pid)

    def run(self, started: Callable[[int], None], approves: Callable[[], bool]) -> bool:
        """Returns whether git reports success. `started` gets its pid.

        `approves` is asked after the pre-commit hook, when git has read HEAD and the index.
        That is the moment at which git starts an editor, so ours is the gate.
        """
        env = {name: value for name, value in os.environ.items() if name not in run.INHERITED}
        env["GIT_INDEX_FILE"] = self._index.file
        env["GIT_EDITOR"] = self._gate.set_up()
        command = [run.program(), "-c", "advice.waitingForEditor=false", "commit", "--quiet"]
        command += ["--edit", "--no-status", "--no-verbose", f"--cleanup={self._cleanup()}"]
        command += [f"--message={paragraph}" for paragraph in self._paragraphs]
        try:
            self._process = process = subprocess.Popen(command, cwd=self._index.root, env=env)
            started(process.pid)
            while process.poll() is None and not self._gate.is_reached():
                time.sleep(_POLL_SECONDS)
            if process.poll() is None and approves() and not self.was_interrupted:
                self._gate.let_through()
            elif process.poll() is None:  # a failing editor would make git print misleading advice
                processes.end(process.pid)
                process.wait()
        finally:
            self._gate.turn_away()
            if self._process:
                self._process.wait()
        return process.returncode == 0

    def _cleanup(self) -> str:
        """As without an editor, where a line that starts with # stays."""
        chosen = git(self._index.root, "config", "commit.cleanup", accept=(0, 1)).decode().strip()
        return chosen if chosen in ("strip", "verbatim") else "whitespace"


def successor(root: str, tip: str | None, now: str | None) -> tuple[str, str] | None:
    """The first commit after `tip`, and its tree. A post-commit hook may have added more."""
    if now is None:
        return None
    span = f"{tip}..{now}" if tip else now
    command = ("rev-list", "--first-parent", "--encoding=UTF-8", "--format=%T")
    words = git(root, *command, span).decode().split()
    return (words[-2], words[-1]) if words else None
