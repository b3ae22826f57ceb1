"""Makes the commit, and leaves the files, the index and the authors of the rest as they were."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from enum import Enum, auto

from elbowroom.authorship import commit_authors, lines
from elbowroom.authorship.credits import UNKNOWN
from elbowroom.checkpoints import effects, last_seen
from elbowroom.committing import callers, needs, selection
from elbowroom.committing.callers import Caller
from elbowroom.committing.needs import Needed
from elbowroom.committing.selection import Survey
from elbowroom.committing.shares import Share
from elbowroom.errors import ElbowroomError
from elbowroom.git import committing as git_commit
from elbowroom.git import index_lock
from elbowroom.git.index_lock import IndexLock
from elbowroom.repo.room import Room
from elbowroom.text import listing, one_line

_ATTEMPTS = 5


class Outcome(Enum):
    COMMITTED = auto()
    WOULD_COMMIT = auto()
    NO_LINES = auto()
    UNCLEAR = auto()
    REJECTED = auto()  # by git or a hook
    SWEPT = auto()  # a hook staged what is not the caller's
    INTERRUPTED = auto()


@dataclass
class Request:
    paragraphs: Sequence[str]
    paths: Sequence[str]
    names: Sequence[str]
    is_dry_run: bool
    arguments: Sequence[str]  # the whole command line, by which its agent is found


@dataclass
class Result:
    outcome: Outcome
    caller: Caller
    shares: list[Share]
    commit: str | None = None
    by_hooks: list[str] = field(default_factory=list)  # the files that hooks staged, or swept in
    damaged: list[str] = field(default_factory=list)  # those that lost others' lines meanwhile
    needs: Sequence[Needed] = ()  # others' uncommitted lines, without which it does not work
    problem: str | None = None  # why its needs could not be checked


def commit(room: Room, request: Request) -> Result:
    if room.repository is None:
        raise ElbowroomError(f"{one_line(room.here.root)} is not in a git repository")
    with ExitStack() as stack:
        stack.enter_context(git_commit.on_interruption(_unwind))
        lock = None if request.is_dry_run else stack.enter_context(index_lock.held(room.here))
        for _ in range(_ATTEMPTS):
            if result := _attempt(room, request, lock):
                return result
    raise ElbowroomError("HEAD or the files kept changing, so nothing was committed; try again")


def _unwind(_signal: int) -> None:
    """Turns any signal into an interrupt, so that the lock is released."""
    raise KeyboardInterrupt


def _attempt(room: Room, request: Request, lock: IndexLock | None) -> Result | None:
    """Tries the commit once. None if HEAD or a file moved meanwhile. A dry run has no lock."""
    if operation := room.head(room.here).operation:
        raise ElbowroomError(f"a {operation} is in progress; finish it with git first")
    now = selection.survey(room)
    at_work = [
        credit
        for path, seen in now.files.items()
        for credit in (*(seen.credits or [UNKNOWN]), *(c for c in now.credits(path) if c.author))
    ]
    caller = callers.identify(room, request.names, request.arguments, at_work)
    given = selection.located(room, request.paths, now.status)
    if (shares := selection.shares(room, caller, given, now)) is None:
        return None
    if any(share.unclear for share in shares):
        return Result(Outcome.UNCLEAR, caller, shares)
    if not any(share.taken for share in shares):
        return Result(Outcome.NO_LINES, caller, shares)
    result = Result(Outcome.WOULD_COMMIT if lock is None else Outcome.REJECTED, caller, shares)
    try:
        result.needs = needs.of_shares(room, caller, shares)
    except ElbowroomError as error:
        result.problem = str(error)
    return result if lock is None else _Run(room, now, result, lock).make(request.paragraphs)


class _Run:
    """One run of git. `chosen` is the index to commit, and `staged` replaces the real one."""

    def __init__(self, room: Room, before: Survey, result: Result, lock: IndexLock) -> None:
        self._room, self._before, self._result = room, before, result
        self._lock = lock
        self._chosen, self._staged = lock.index_copy("chosen"), lock.index_copy("staged")
        self._taken = {share.path: share for share in result.shares if share.taken}
        self._planned_tree = self._approved_tree = ""

    def make(self, paragraphs: Sequence[str]) -> Result | None:
        room, result, tip = self._room, self._result, self._before.tip
        self._prepare()
        run = git_commit.CommitRun(self._chosen, self._lock.gate, paragraphs)
        # From here on, a signal stops git alone: the answer must say whether it had committed.
        with git_commit.on_interruption(run.interrupt):
            succeeded = run.run(self._lock.note_git, self._approves)
            new_tip = room.checked_out(room.here)
            made = (
                git_commit.successor(room.here.root, tip, new_tip) if self._approved_tree else None
            )
            is_committed = bool(made and (succeeded or made[1] == self._approved_tree))
            self._lock.settle(is_committed=is_committed)
            if made and is_committed:
                result.outcome, result.commit = Outcome.COMMITTED, made[0]
            elif run.was_interrupted:
                result.outcome = Outcome.INTERRUPTED
            elif new_tip != tip:
                return None
        with suppress(ElbowroomError):  # the next checkpoint makes up for it
            if result.commit:
                commit_authors.put(room.space.history, result.commit, result.caller.runner)
            effects.of_worktree(room, room.here)
            result.damaged = self._damaged()
        return result

    def _prepare(self) -> None:
        self._chosen.reset(self._before.tip)
        old_tree = self._chosen.tree()
        self._chosen.put({path: share.entry for path, share in self._taken.items()})
        if displaced := sorted(set(self._chosen.differing_from(old_tree)) - self._taken.keys()):
            raise ElbowroomError(
                f"this would also delete {listing(list(map(one_line, displaced)))}, "
                "whose name a new file or folder takes; that deletion must be committed first"
            )
        self._planned_tree = self._chosen.tree()
        self._staged.put({path: share.staged for path, share in self._taken.items()})
        self._staged.refresh()

    def _approves(self) -> bool:
        """Whether to go on after git's hooks. They may stage more, but none of others' work."""
        room, result = self._room, self._result
        if room.checked_out(room.here) != self._before.tip:
            return False
        if changed := self._chosen.differing_from(self._planned_tree):
            after = selection.survey(room)
            if swept := [path for path in changed if self._holds_others_work(path, after)]:
                result.outcome, result.by_hooks = Outcome.SWEPT, swept
                return False
            entries = self._chosen.entries(changed)
            self._staged.put({path: entries.get(path) for path in changed})
            result.by_hooks = changed
        self._approved_tree = self._chosen.tree()
        self._lock.install(self._staged, self._before.tip, self._approved_tree)
        return True

    def _holds_others_work(self, path: str, after: Survey) -> bool:
        share, caller = self._taken.get(path), self._result.caller
        if (share.left or share.staged != share.entry) if share else path in self._before.status:
            return True
        credits = after.files[path].credits if path in after.files else []
        return any(c.author and not c.during and not caller.may_own(c) for c in credits)

    def _damaged(self) -> list[str]:
        """The files that lost others' lines, as when a hook stashed them and did not pop."""
        room, found = self._room, []
        after = last_seen.of(room.space.history, room.here.root, self._before.files)
        for path, seen in self._before.files.items():
            now = after.get(path)
            if now is None or now.content == seen.content or seen.unkept:
                continue
            old, base, new = (
                lines.of(effects.text_of(room, each))
                for each in (seen.content, seen.base, now.content)
            )
            work, ledger = old - base, self._before.ledgers[path]
            gone = (credit for line in (old - new) & work for credit in ledger.of(line, work[line]))
            active = {c.author for c in now.credits if c.at > seen.at and not c.during} - {None}
            if any(not self._result.caller.may_own(c) and c.author not in active for c in gone):
                found.append(path)
        return sorted(found)
