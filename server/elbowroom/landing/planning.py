"""Makes a merge plan. It judges commits, and only lists what is uncommitted."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import copy_context

from elbowroom import system
from elbowroom.collisions import jujutsu
from elbowroom.errors import ElbowroomError, GitError
from elbowroom.git import branches, merge_store
from elbowroom.git.merge_store import Merged
from elbowroom.landing import commands
from elbowroom.landing.candidates import Candidates
from elbowroom.landing.merging import Landing
from elbowroom.landing.model import UNCHECKED, Candidate, Obstacle, Plan, Progress
from elbowroom.landing.ordering import Ordering
from elbowroom.landing.testing import Tester
from elbowroom.merge import copies
from elbowroom.repo.room import Room
from elbowroom.text import listing

_STATUSES_AT_ONCE = 3
_CUT_SHORT = (
    "The search stopped at its limit. This order merges, but another may land more branches; "
    "name fewer to be sure."
)


def make(
    room: Room,
    names: Sequence[str] = (),
    *,
    into: str | None = None,
    test: str | None = None,
    typed_in: str | None = None,
    progress: Progress = lambda *_: None,
) -> Plan:
    if unknown := jujutsu.around(room.folder, room.here):
        raise ElbowroomError(unknown.message.removesuffix("."))
    if room.repository is None:
        raise ElbowroomError(f"{room.here.root} is not in a git repository")
    if test is not None and not test.strip():
        raise ElbowroomError("--test needs a command")
    found = Candidates(room, names, into)
    receiver = commands.receiver(room, found)
    with ExitStack() as stack:
        pool = ThreadPoolExecutor(_STATUSES_AT_ONCE)
        stack.callback(pool.shutdown, cancel_futures=True)
        watched = [*found.branches.values(), *filter(None, [receiver])]
        roots = {root for each in watched for root in each.worktrees}
        statuses = {
            worktree.root: pool.submit(copy_context().run, room.git.status, worktree)
            for worktree in room.worktrees()
            if worktree.root in roots
        }
        verdicts = _Verdicts(room, room.repository.common_dir, found, were_named=bool(names))
        verdicts.judge(test, progress)
        progress("Looking for uncommitted work")
        dirty = {each.name: _uncommitted(each, statuses, verdicts.notes) for each in watched}
    if receiver and verdicts.order:
        verdicts.note_what_is_in_the_way(receiver, dirty[receiver.name])
    shown = {n: each for n, each in found.branches.items() if names or each.ahead or dirty[n]}
    return Plan(
        found.into.name,
        shown,
        verdicts.order,
        verdicts.obstacles,
        {name: reason for name, reason in verdicts.skipped.items() if name in shown},
        {name: dirty[name] for name in shown if dirty[name]},
        commands.of(room, found, verdicts.order, typed_in),
        [*found.notes, *verdicts.notes],
        was_tested=test is not None,
    )


def _uncommitted(
    branch: Candidate, statuses: Mapping[str, Future[dict[str, str]]], notes: list[str]
) -> list[str]:
    try:
        return sorted({path for root in branch.worktrees for path in statuses[root].result()})
    except GitError as error:
        notes.append(f"Could not check what is uncommitted on {branch.name}: {error}")
        return []


class _Verdicts:
    def __init__(self, room: Room, common_dir: str, found: Candidates, were_named: bool) -> None:
        self._room, self._git, self._common_dir = room, room.git, common_dir
        self._into = into = found.into
        self.order: list[str] = []
        self.obstacles: dict[str, Obstacle] = {}
        self.skipped: dict[str, str] = {}
        self.notes: list[str] = []
        self._open: dict[str, Candidate] = {}
        self._changed: dict[str, dict[str, str]] = {}
        for name, each in found.branches.items():
            if not each.ahead:
                self.skipped[name] = f"has no commit that {into.name} lacks"
            elif bases := self._git.merge_bases(each.tip, into.tip):
                self._open[name] = each
                self._changed[name] = self._git.changed_paths(bases[0], each.tip)
            elif system.read_bytes(f"{common_dir}/shallow"):
                reason = f"this shallow clone ends before it meets {into.name}; fetch more history"
                self.obstacles[name] = Obstacle(UNCHECKED, details=[reason])
            elif were_named:
                reason = f"it shares no history with {into.name}, so git refuses to merge it"
                self.obstacles[name] = Obstacle(UNCHECKED, details=[reason])
            else:
                self.skipped[name] = f"shares no history with {into.name}"

    def judge(self, test: str | None, progress: Progress) -> None:
        if not self._open:
            return
        into = self._into
        tips = [into.tip, *(each.tip for each in self._open.values())]
        progress("Copying what the merges need")
        with merge_store.opened(self._room.here.root, self._common_dir, tips) as store:
            landing = Landing(store, into, self._open, progress)
            for name in [name for name in self._open if self._has_landed(name, landing)]:
                self.skipped[name] = f"has no change that {into.name} lacks"
                del self._open[name]
            roots = [worktree.root for worktree in self._room.worktrees()]
            tester = Tester(store, test, into.name, roots, progress) if test else None
            ordering = Ordering(landing, tester, self._stacks(store.graph), self._changed)
            self.order = ordering.best()
            self.obstacles |= ordering.obstacles(self.order, into.name)
            result = landing.of(self.order)
            if tester and isinstance(result, Merged) and (doubt := tester.doubts.get(result.tree)):
                reason = f"it merges, but the test may have run other code: {doubt}"
                self.obstacles |= dict.fromkeys(self.order, Obstacle(UNCHECKED, details=[reason]))
                self.order = []
            if not ordering.is_complete:
                self.notes.append(_CUT_SHORT)
            if test and store.has_submodules:
                self.notes.append("Submodules were empty folders in the test's checkout.")

    def _has_landed(self, name: str, landing: Landing) -> bool:
        """Whether the target has the branch squashed or rebased, which git may call a conflict."""
        merged, tip = landing.of([name], seek_breaks=False), self._open[name].tip
        if isinstance(merged, Merged):
            return merged.tree == landing.start.tree
        with suppress(GitError):  # its own merge then says what is wrong
            return copies.absorbed(self._git, tip, self._into.tip) == copies.Absorbed(tip)
        return False

    def _stacks(self, graph: branches.Graph) -> dict[str, frozenset[str]]:
        """The branches that each one holds. Of two at one commit, the later holds the earlier."""
        rank = {name: number for number, name in enumerate(self._open)}
        found = {}
        for name, each in self._open.items():
            held = branches.ancestors(graph.parents, each.tip)
            found[name] = frozenset(
                base.name
                for base in self._open.values()
                if base.tip in held and (base.tip != each.tip or rank[base.name] < rank[name])
            )
        return found

    def note_what_is_in_the_way(self, receiver: Candidate, dirty: Sequence[str]) -> None:
        if shared := [p for p in dirty if any(p in self._changed[name] for name in self.order)]:
            self.notes.append(
                f"The worktree of {receiver.name} has uncommitted changes in {listing(shared)}. "
                "Git refuses to merge over them, so commit them first."
            )
        for worktree in filter(None, map(self._room.worktree_at, receiver.worktrees)):
            if operation := self._room.head(worktree).operation:
                self.notes.append(f"Finish the {operation} on {receiver.name} first.")
