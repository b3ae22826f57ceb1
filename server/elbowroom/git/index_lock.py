"""Git's lock on the index, held in such a way that a kill at any moment does no harm.

The new index is put in place before the commit is made. So at worst the lines are staged and not
committed; the other order would leave an index that undoes the commit. A process that outlives ours
then puts the old index back, and releases the lock. If that is killed too, `recover` does the same.

Files that change together with the index are put back likewise, unless the new index is in place.
"""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from elbowroom import limits, system
from elbowroom.errors import GitError
from elbowroom.git.committing import Gate, Index, successor
from elbowroom.git.file_journal import FileJournal
from elbowroom.git.repository import Worktree
from elbowroom.git.run import git
from elbowroom.system import file_locks, processes, whole_files

_PREFIX = "elbowroom-index-"
_POLL_SECONDS = 0.05
_STOP_SECONDS = 5.0
# It waits for the end of its stdin, and loads our code only if something was left behind.
_SURVIVOR = f"""\
import os, sys
sys.stdin.buffer.read()
if os.path.exists(os.path.join(*sys.argv[2:])):
    from {__name__} import clean_up
    clean_up(*sys.argv[1:])
"""


class IndexLock:
    """Its folder is beside the index, so that a rename can put a copy in that one's place.

    Git's lock file holds the folder's name. It is never kept open, as Windows could not remove it.
    """

    def __init__(self, worktree: Worktree, name: str) -> None:
        self._worktree, self._name = worktree, name
        self._index = Index(worktree).file
        self._folder = f"{worktree.git_dir}/{name}"
        self.gate = Gate(self._folder)
        self._journal = FileJournal(worktree, self._folder)
        self._coming = f"{self._folder}/coming"  # an index, until it is put in place

    @contextmanager
    def in_charge(self) -> Iterator[bool]:
        """True for one living process at a time: the commit, and then whoever cleans up."""
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        with open(f"{self._folder}/in-charge", "ab") as file:
            yield file_locks.try_lock(file.fileno())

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

    def begin_change(self) -> Index:
        """Returns the index that `end_change` puts in place."""
        return Index(self._worktree).copied_to(self._coming)

    def keep_files(self, coming: Mapping[str, bytes]) -> None:
        """Before they are given these texts."""
        self._journal.keep(coming)

    @contextmanager
    def lending(self, paths: Sequence[str]) -> Iterator[None]:
        """While another program may write anything to these files."""
        self._journal.keep(dict.fromkeys(paths))
        yield
        self._journal.keep({path: system.read_bytes(self._worktree.file(path)) for path in paths})

    def end_change(self) -> None:
        system.replace(self._coming, self._index)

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
            processes.end(pid, by_force=time.monotonic() > due)
            time.sleep(_POLL_SECONDS)

    def _has_committed(self, tip: str | None, tree: str) -> bool:
        root = self._worktree.root
        now = git(root, "rev-parse", "-q", "--verify", "HEAD", accept=(0, 1)).decode().strip()
        made = successor(root, tip, now or None)
        return bool(made and made[1] == tree)

    def take(self) -> None:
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

    def _create(self, lock: str) -> None:
        """Complete from its first moment, where the file system has hard links."""
        with open(f"{self._folder}/lock", "wb") as file:
            file.write(self._name.encode())
        try:
            os.link(file.name, lock)
        except OSError:
            with open(lock, "xb", buffering=0) as in_place:
                try:
                    in_place.write(self._name.encode())
                except OSError:
                    in_place.close()
                    os.unlink(lock)
                    raise

    def release(self) -> None:
        """If somebody has deleted the lock, the index may have moved on, and is left alone."""
        self.gate.turn_away()
        if _holder(self._worktree) == self._name:
            try:
                self.settle()
                if os.path.exists(self._coming):
                    self._stop_git()
                    self._journal.put_back()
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
    with ExitStack() as stack:
        ended, alive = os.pipe()
        stack.callback(os.close, alive)  # the survivor acts when this closes, however we end
        stack.callback(lock.remove_folder)
        with open(ended, "rb"):
            survivor = [*system.own_python(), "-c", _SURVIVOR]
            processes.start_apart([*survivor, worktree.root, f"{worktree.git_dir}", name], ended)
        stack.enter_context(lock.in_charge())
        stack.callback(lock.release)
        lock.take()
        yield lock


def recover(worktree: Worktree) -> bool:
    """Cleans up after a commit that was killed. Returns whether there was one."""
    if not (name := _holder(worktree)):
        return False
    lock = IndexLock(worktree, name)
    with suppress(OSError):
        with lock.in_charge() as is_in_charge:
            if not is_in_charge:
                return False
            was_killed = _holder(worktree) == name  # else it has ended well meanwhile
            lock.release()
        lock.remove_folder()
        return was_killed
    return False


def _holder(worktree: Worktree) -> str | None:
    """The name of its folder, if the lock is one of ours."""
    with suppress(OSError), open(f"{Index(worktree).file}.lock", "rb") as file:
        name = file.read(100).decode("ascii", "replace")
        return name if re.fullmatch(rf"{_PREFIX}\w+", name) else None
    return None


def clean_up(root: str, git_dir: str, name: str) -> None:
    """The work of the process that outlives a commit."""
    worktree, due = Worktree(root, git_dir), time.monotonic() + limits.COMMIT_WAIT_SECONDS
    lock = IndexLock(worktree, name)
    lock.gate.turn_away()
    while _holder(worktree) == name and not recover(worktree):
        if time.monotonic() > due:
            return
        time.sleep(_POLL_SECONDS)
    while lock.running_git():
        time.sleep(_POLL_SECONDS)
    lock.remove_folder()
