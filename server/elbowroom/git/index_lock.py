"""Git's lock on the index, held in such a way that a kill at any moment does no harm.

The new index is put in place before the commit is made. So at worst the lines are staged and not
committed; the other order would leave an index that undoes the commit. A process that outlives ours
then puts the old index back, and releases the lock. If that is killed too, `recover` does the same.
"""

import json
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from elbowroom import limits, system
from elbowroom.errors import GitError
from elbowroom.git.committing import Index, successor
from elbowroom.git.repository import Worktree
from elbowroom.git.run import git
from elbowroom.system import processes, whole_files

if sys.platform != "win32":
    import fcntl

_PREFIX = "elbowroom-index-"
_POLL_SECONDS = 0.05
_STOP_SECONDS = 5.0


class IndexLock:
    """Its folder is beside the index, so that a rename can put a copy in that one's place.

    The lock file holds the folder's name, and is `flock`ed for as long as its maker lives.
    """

    def __init__(self, worktree: Worktree, name: str) -> None:
        self._worktree, self._name = worktree, name
        self._index = Index(worktree).file
        self._folder = f"{worktree.git_dir}/{name}"

    def index_copy(self, name: str) -> Index:
        return Index(self._worktree).copied_to(f"{self._folder}/{name}")

    def note_git(self, pid: int) -> None:
        self._keep("git", [pid, processes.start_of(pid)])

    def running_git(self) -> int | None:
        pid, start = self._kept("git") or (0, None)
        return pid if start and processes.start_of(pid) == start else None

    def _keep(self, name: str, values: list[object]) -> None:
        whole_files.write(f"{self._folder}/{name}", [json.dumps(values).encode()])

    def _kept(self, name: str) -> Any:
        return json.loads(system.read_bytes(f"{self._folder}/{name}") or b"null")

    def install(self, staged: Index, tip: str | None, tree: str) -> None:
        """Just before git commits `tree` on top of `tip`."""
        if not os.path.exists((old := self.index_copy("old")).file):
            old.reset(None)
        self._keep("intent", [tip, tree])
        system.replace(staged.file, self._index)

    def settle(self, *, is_committed: bool = False) -> None:
        """Takes back what `install` did, unless the commit was made. It may be run again."""
        if not (intent := self._kept("intent")):
            return
        self._stop_git()
        old = f"{self._folder}/old"
        if os.path.exists(old) and not (is_committed or self._has_committed(*intent)):
            system.replace(old, self._index)
        os.unlink(f"{self._folder}/intent")

    def _stop_git(self) -> None:
        """It must not commit once the index has been judged. On SIGTERM it removes its locks."""
        due = time.monotonic() + _STOP_SECONDS
        while pid := self.running_git():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM if time.monotonic() < due else signal.SIGKILL)
            time.sleep(_POLL_SECONDS)

    def _has_committed(self, tip: str | None, tree: str) -> bool:
        root = self._worktree.root
        now = git(root, "rev-parse", "-q", "--verify", "HEAD", accept=(0, 1)).decode().strip()
        made = successor(root, tip, now or None)
        return bool(made and made[1] == tree)

    def take(self) -> int:
        """Returns the descriptor that shows that this process lives."""
        lock, due = f"{self._index}.lock", time.monotonic() + limits.COMMIT_WAIT_SECONDS
        while True:
            with suppress(FileExistsError):
                return self._create(lock)
            if time.monotonic() > due:
                raise GitError(
                    f"another git command still holds {lock}; if none is running, delete that file"
                )
            if not recover(self._worktree):
                time.sleep(_POLL_SECONDS)

    def _create(self, lock: str) -> int:
        """Complete from its first moment, where the file system has hard links."""
        with suppress(FileNotFoundError):
            os.unlink(f"{self._folder}/lock")
        descriptor = self._marked(f"{self._folder}/lock")
        try:
            os.link(f"{self._folder}/lock", lock)
        except OSError:
            os.close(descriptor)
            return self._marked(lock)
        return descriptor

    def _marked(self, file: str) -> int:
        descriptor = os.open(file, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            os.write(descriptor, self._name.encode())
        except OSError:
            os.close(descriptor)
            os.unlink(file)
            raise
        return descriptor

    def release(self) -> None:
        """If somebody has deleted the lock, the index may have moved on, and is left alone."""
        if _holder(self._worktree) == self._name:
            try:
                self.settle()
            finally:
                system.remove(f"{self._index}.lock")

    def remove_folder(self) -> None:
        """Not under a pre-commit hook, which may still have to put back what it has set aside."""
        if not self.running_git():
            shutil.rmtree(self._folder, ignore_errors=True)


@contextmanager
def held(worktree: Worktree) -> Iterator[IndexLock]:
    """Without the lock, somebody's commit could take the lines that we have just staged."""
    name = os.path.basename(tempfile.mkdtemp(prefix=_PREFIX, dir=worktree.git_dir))
    lock = IndexLock(worktree, name)
    with ExitStack() as descriptors:
        try:
            descriptors.callback(os.close, _start_survivor(worktree, name))
            descriptors.callback(os.close, lock.take())
            yield lock
        finally:
            lock.release()
            lock.remove_folder()


def recover(worktree: Worktree, *, waits: bool = False) -> bool:
    """Cleans up after a commit that was killed. Returns whether there was one."""
    if not (name := _holder(worktree)):
        return False
    with suppress(OSError), open(f"{Index(worktree).file}.lock", "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX if waits else fcntl.LOCK_EX | fcntl.LOCK_NB)
        if _holder(worktree) == name:  # else it has ended well meanwhile
            lock = IndexLock(worktree, name)
            lock.release()
            lock.remove_folder()
            return True
    return False


def _holder(worktree: Worktree) -> str | None:
    """The name of its folder, if the lock is one of ours."""
    with suppress(OSError), open(f"{Index(worktree).file}.lock", "rb") as file:
        name = file.read(100).decode("ascii", "replace")
        return name if name.startswith(_PREFIX) and "/" not in name else None
    return None


def _start_survivor(worktree: Worktree, name: str) -> int:
    """It acts when the descriptor that is returned closes, as it does however this process ends."""
    ended, alive = os.pipe()
    if child := os.fork():
        os.close(ended)
        os.waitpid(child, 0)
        return alive
    try:
        # Out of reach of a kill that is aimed at our group, or at our descendants.
        os.setsid()
        if not os.fork():
            _keep_only(ended)
            os.read(0, 1)
            if _holder(worktree) == name:
                recover(worktree, waits=True)
            lock = IndexLock(worktree, name)
            while lock.running_git():
                time.sleep(_POLL_SECONDS)
            lock.remove_folder()
    finally:
        os._exit(0)


def _keep_only(stdin: int) -> None:
    """Whoever reads our output must not have to wait for this process."""
    os.dup2(stdin, 0)
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in filter(None, map(int, os.listdir("/dev/fd"))):
        os.dup2(nothing, number)
