"""Moves a branch with its worktree, whole or not at all, however the process ends.

The move is written down first. Then come the files, the index, and last the ref, which decides:
until that has moved, the rest is taken back. A process that outlives ours sees to that after a
kill. If it is killed too, the next landing does.
"""

import json
import os
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import psutil

from elbowroom import limits, system
from elbowroom.errors import ElbowroomError
from elbowroom.git import committing, history, index_lock, refs, repository
from elbowroom.git.following import Following
from elbowroom.git.repository import Worktree
from elbowroom.system import file_locks, processes, whole_files
from elbowroom.text import listing

_MARK = "ELBOWROOM_MOVE"  # in the environment of each git that a move starts
_POLL_SECONDS, _STOP_SECONDS = 0.05, 2.0
# It waits for the end of its stdin, and loads our code only if something was left behind.
_SURVIVOR = f"""\
import os, sys
sys.stdin.buffer.read()
if os.path.exists(sys.argv[2]):
    from {__name__} import clean_up
    clean_up(sys.argv[1])
"""


class Move(NamedTuple):
    id: str
    ref: str
    old: str
    new: str
    branches: dict[str, str]  # the tip of each that lands, or that is taken back
    local: list[str]  # those of them that are local branches
    by: str
    is_undo: bool = False
    worktree: str | None = None  # git's folder for it, relative to the common one

    @property
    def name(self) -> str:
        return refs.short(self.ref)


class Mover:
    """Only one at a time is in charge of a repository."""

    def __init__(self, common_dir: str) -> None:
        self._common_dir, self._repository = common_dir, repository.at(common_dir)
        self._folder = folder = f"{common_dir}/elbowroom-landing"
        self._intent, self._last = f"{folder}/intent", f"{folder}/last"
        self._running = f"{folder}/running"
        self._kept, self._changing = f"{folder}/kept", f"{folder}/kept/changing"

    @contextmanager
    def in_charge(self, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Waits for another landing to end. The lock goes with the process that holds it."""
        os.makedirs(self._folder, exist_ok=True)
        with open(f"{self._folder}/lock", "ab") as file:
            if not file_locks.try_lock(file.fileno()):
                waiting()
                while not file_locks.try_lock(file.fileno()):
                    time.sleep(_POLL_SECONDS)
            yield

    @contextmanager
    def running(self) -> Iterator[bool]:
        """Gives whether the last run was killed."""
        was_killed = os.path.exists(self._running)
        open(self._running, "ab").close()
        try:
            yield was_killed
        finally:
            system.remove(self._running)

    def unfinished(self) -> Move | None:
        """The move that nobody has been told of yet."""
        return _read(self._intent)

    def last(self) -> Move | None:
        return _read(self._last)

    def finish(self, move: Move) -> None:
        if self.has_happened(move):
            system.replace(self._intent, self._last)
        else:
            system.remove(self._intent)

    def has_happened(self, move: Move) -> bool:
        """Also if the branch has gone on since."""
        now = self._repository.resolve(move.ref)
        if now in (None, move.old, move.new):
            return now == move.new
        newer = move.old if move.is_undo else move.new
        exists = history.commit_of(self._common_dir, newer)
        holds_it = bool(exists) and history.merge_bases(self._common_dir, newer, now) == [newer]
        return holds_it != move.is_undo

    def worktree_of(self, ref: str) -> Worktree | None:
        """The one that must follow the branch. Fails if it cannot."""
        name, seen = refs.short(ref), self._repository.worktrees()
        heads = {each: self._repository.head(each) for each in seen}
        homes = [each for each, head in heads.items() if head.branch == name]
        if operation := next(filter(None, (heads[each].operation for each in homes)), None):
            raise ElbowroomError(f"finish the {operation} on {name} first, in {homes[0].root}")
        listed = refs.checked_out_in(self._common_dir, ref)
        if len(listed) > 1:
            raise ElbowroomError(f"{name} is checked out more than once: in {listing(listed)}")
        if listed and not homes:
            raise ElbowroomError(
                f"{name} is checked out in {listed[0]}, which cannot be seen from here; "
                "if it is gone, run `git worktree prune`"
            )
        return homes[0] if homes else None

    def rehearse(self, move: Move, unsaved: Collection[str], lender: str | None) -> None:
        """Fails if the move would be refused. `lender` is a repository that has its tree."""
        if worktree := self.worktree_of(move.ref):
            with committing.index_copy(worktree) as index:
                following = self._following(move, worktree, lender)
                _require_free(move, worktree, following.in_the_way(index, unsaved))

    def make(self, move: Move, unsaved: Callable[[], Collection[str]]) -> None:
        """Call `finish` afterwards, if there is an `unfinished` move, whether or not it fails."""
        worktree, marks = self.worktree_of(move.ref), {_MARK: move.id}
        with ExitStack() as stack:
            lock = stack.enter_context(index_lock.held(worktree)) if worktree else None
            if self._repository.resolve(move.ref) != move.old:
                raise ElbowroomError(f"{move.name} has moved meanwhile; run the command again")
            if self.worktree_of(move.ref) != worktree:
                raise ElbowroomError(f"{move.name} was checked out or left meanwhile; try again")
            if worktree and lock:
                following, index = self._following(move, worktree), lock.index_copy("index")
                _require_free(move, worktree, following.in_the_way(index, unsaved()))
                place = os.path.relpath(f"{worktree.git_dir}", self._common_dir)
                move = move._replace(worktree=place)
            self._start_survivor(stack)
            whole_files.write(self._intent, [json.dumps(move).encode()])
            stack.callback(self._settle, move, worktree)
            os.makedirs(self._kept)
            if lock:
                following.keep_old()
            open(self._changing, "xb").close()
            if lock:
                following.go(index)
            why = f"land{' --undo' * move.is_undo}: {listing(list(move.branches))}"
            place = worktree.root if worktree else self._common_dir
            refs.move(place, move.ref, move.old, move.new, why, marks)
            system.remove(self._changing)

    def _following(self, move: Move, worktree: Worktree, lender: str | None = None) -> Following:
        return Following(worktree, move.old, move.new, self._kept, {_MARK: move.id}, lender)

    def _start_survivor(self, stack: ExitStack) -> None:
        ended, alive = os.pipe()
        stack.callback(os.close, alive)  # the survivor acts when this closes, however we end
        with open(ended, "rb"):
            survivor = [*system.own_python(), "-c", _SURVIVOR, self._common_dir, self._kept]
            processes.start_apart(survivor, ended)

    def recover(self, move: Move) -> list[str]:
        """After a kill. Returns the files that it left, because they have been edited since."""
        if not os.path.exists(self._kept):
            return []
        _stop_git(move)
        place = os.path.normpath(f"{self._common_dir}/{move.worktree}")
        seen = (each for each in self._repository.worktrees() if each.git_dir)
        worktree = next((e for e in seen if os.path.normpath(f"{e.git_dir}") == place), None)
        with ExitStack() as stack:
            if worktree:
                stack.enter_context(index_lock.held(worktree))
            return self._settle(move, worktree)

    def _settle(self, move: Move, worktree: Worktree | None) -> list[str]:
        edited = []
        if os.path.exists(self._changing):
            _stop_git(move)
            self._remove_ref_locks(move, worktree)
            head = self._repository.checked_out(worktree) if worktree else None
            if worktree and head and not self.has_happened(move):
                scratch = f"{worktree.git_dir}/elbowroom-restored-index"
                edited = self._following(move, worktree).go_back(head, scratch)
            system.remove(self._changing)
        shutil.rmtree(self._kept, ignore_errors=True)
        return edited

    def _remove_ref_locks(self, move: Move, worktree: Worktree | None) -> None:
        """Those of a git that was killed. No other would move the branch to this commit."""
        if system.read_text(lock := f"{self._common_dir}/{move.ref}.lock") == move.new:
            head = f"{worktree.git_dir if worktree else self._common_dir}/HEAD"
            if system.read_text(head) == f"ref: {move.ref}":
                with suppress(FileNotFoundError):
                    system.remove(f"{head}.lock")
            system.remove(lock)


def _read(file: str) -> Move | None:
    with suppress(ValueError, TypeError):
        return Move(*json.loads(system.read_bytes(file) or b""))
    return None


def _require_free(move: Move, worktree: Worktree, paths: list[str]) -> None:
    if paths:
        raise ElbowroomError(
            f"uncommitted or unsaved work is in the way in {worktree.root}: {listing(paths)}. "
            f"{move.name} has not moved; commit that work or set it aside, and try again"
        )


def _stop_git(move: Move) -> None:
    """It must not write on while its work is taken back. On SIGTERM it removes its locks."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(_MARK) == move.id and process.pid != os.getpid():
                found.append(process.pid)
    due = time.monotonic() + _STOP_SECONDS
    while found := list(filter(processes.is_running, found)):
        if time.monotonic() > due + limits.COMMIT_WAIT_SECONDS:
            raise ElbowroomError(f"process {found[0]}, which a landing started, does not end")
        for pid in found:
            processes.end(pid, by_force=time.monotonic() > due)
        time.sleep(_POLL_SECONDS)


def clean_up(common_dir: str) -> None:
    """The work of the process that outlives a landing."""
    mover = Mover(common_dir)
    with mover.in_charge():
        if move := mover.unfinished():
            mover.recover(move)
