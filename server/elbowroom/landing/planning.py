"""Makes a merge plan, for `plan` and for `land`. It judges commits, not uncommitted work."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from functools import cached_property

from elbowroom import system
from elbowroom.collisions import jujutsu
from elbowroom.errors import ElbowroomError, GitError
from elbowroom.git import branches, following, merge_store, new_commits, objects
from elbowroom.git.merge_store import Merged, MergeStore
from elbowroom.git.repository import Worktree
from elbowroom.landing import commands, hindrances, holding
from elbowroom.landing.candidates import Candidates
from elbowroom.landing.hindrances import Hindrances
from elbowroom.landing.merging import Landing
from elbowroom.landing.model import (
    CONFLICT,
    TESTS,
    UNCHECKED,
    Candidate,
    Forecast,
    Obstacle,
    Plan,
    Progress,
)
from elbowroom.landing.ordering import Ordering
from elbowroom.landing.settling import Settler
from elbowroom.landing.testing import Tester
from elbowroom.merge import copies, squashes
from elbowroom.repo.room import Room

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
    """What plain git can merge, with a forecast of `land`. It runs no program but `test`."""
    with opened(room, names, into, progress) as planner:
        plan = planner.for_git(checked_test(test))
        plan = plan._replace(commands=commands.of(room, planner.found, plan.order, typed_in))
        if not (planner.receiver and (plan.order or plan.blocked)):
            return plan
        test = test or default_test(room)
        expected = planner.forecast(plan, has_test=test is not None)
        more = [name for name in expected.order if name not in plan.order]
        arguments = commands.of_land(room, names, into, test, typed_in)
        return plan._replace(land=Forecast(expected, more, arguments, test))


def checked_test(test: str | None) -> str | None:
    if test is not None and not test.strip():
        raise ElbowroomError("--test needs a command")
    return test


def default_test(room: Room) -> str | None:
    return new_commits.setting(room.here.root, "elbowroom.test").strip() or None


def common_dir_of(room: Room) -> str:
    """Of a repository that can be planned for."""
    if unknown := jujutsu.around(room.folder, room.here):
        raise ElbowroomError(unknown.message.removesuffix("."))
    if room.repository is None:
        raise ElbowroomError(f"{room.here.root} is not in a git repository")
    return room.repository.common_dir


@contextmanager
def opened(
    room: Room, names: Sequence[str], into: str | None, progress: Progress
) -> Iterator["Planner"]:
    """The private merges last until the block ends."""
    with ExitStack() as stack:
        yield Planner(room, names, into, progress, stack)


class Planner:
    def __init__(
        self,
        room: Room,
        names: Sequence[str],
        into: str | None,
        progress: Progress,
        stack: ExitStack,
    ) -> None:
        self._room, self._git, self._progress, self._stack = room, room.git, progress, stack
        self._common_dir, self._were_named = common_dir_of(room), bool(names)
        self.found = found = Candidates(room, names, into)
        self.receiver, self._into = commands.receiver(room, found), found.into
        self._statuses = self._start_statuses()
        self._unchecked: dict[str, Obstacle] = {}
        self._skipped: dict[str, str] = {}
        self._open: dict[str, Candidate] = {}
        self._changed: dict[str, dict[str, str]] = {}
        self._runs_programs = False
        self._reached: list[Merged] = []
        for each in found.branches.values():
            self._sort(each)
        tips = [each.tip for each in self._open.values()]
        self.squashed = squashes.among(room.here.root, tips, self._into.tip)

    @property
    def target(self) -> Candidate:
        """The branch that a landing moves."""
        if self.receiver:
            return self.receiver
        raise ElbowroomError(
            f"{self._into.name} is not a local branch, and no local branch can fast-forward to it; "
            "name the branch to land on with `--into BRANCH`"
        )

    @property
    def _site(self) -> Worktree:
        """Where the plan's git commands run."""
        roots = self.receiver.worktrees if self.receiver else ()
        return next(filter(None, map(self._room.worktree_at, roots)), self._room.here)

    def _start_statuses(self) -> dict[str, Future[dict[str, str]]]:
        pool = ThreadPoolExecutor(_STATUSES_AT_ONCE)
        self._stack.callback(pool.shutdown, cancel_futures=True)
        self._codes = pool.submit(copy_context().run, self._git.status_codes, self._site)
        roots = {root for each in self.found.branches.values() for root in each.worktrees}
        return {
            worktree.root: pool.submit(copy_context().run, self._git.status, worktree)
            for worktree in self._room.worktrees()
            if worktree.root in roots
        }

    def _sort(self, branch: Candidate) -> None:
        name, into = branch.name, self._into
        if not branch.ahead:
            self._skipped[name] = f"has no commit that {into.name} lacks"
        elif bases := self._git.merge_bases(branch.tip, into.tip):
            self._open[name] = branch
            self._changed[name] = self._git.changed_paths(bases[0], branch.tip)
        elif system.read_bytes(f"{self._common_dir}/shallow"):
            reason = f"this shallow clone ends before it meets {into.name}; fetch more history"
            self._unchecked[name] = Obstacle(UNCHECKED, details=[reason])
        elif self._were_named:
            reason = f"it shares no history with {into.name}, so git refuses to merge it"
            self._unchecked[name] = Obstacle(UNCHECKED, details=[reason])
        else:
            self._skipped[name] = f"shares no history with {into.name}"

    @cached_property
    def store(self) -> MergeStore:
        self._progress("Copying what the merges need")
        tips = [self._into.tip, *(each.tip for each in self._open.values()), *self.squashed]
        root = self._room.here.root
        return self._stack.enter_context(merge_store.opened(root, self._common_dir, tips))

    @cached_property
    def _landing(self) -> Landing:
        return Landing(self.store, self._into, self._open, self._progress)

    @cached_property
    def _stacks(self) -> dict[str, frozenset[str]]:
        """The branches that have something to merge, each with the others that it holds.

        Of two at one commit, the later holds the earlier.
        """
        for name in filter(self._has_landed, self._open):
            self._skipped[name] = f"has no change that {self._into.name} lacks"
        left = [each for each in self._open.values() if each.name not in self._skipped]
        found = {}
        for rank, each in enumerate(left):
            held = branches.ancestors(self.store.graph.parents, each.tip)
            found[each.name] = frozenset(
                base.name
                for place, base in enumerate(left)
                if base.tip in held and (base.tip != each.tip or place < rank)
            )
        return found

    def _has_landed(self, name: str) -> bool:
        """Whether the target has the branch squashed or rebased, which git may call a conflict."""
        tip, graph = self._open[name].tip, self.store.graph
        if any(tip in branches.ancestors(graph.parents, each) for each in self.squashed):
            return True
        if isinstance(merged := self._landing.of([name], seek_breaks=False), Merged):
            return merged.tree == self._landing.start.tree
        with suppress(GitError):  # its own merge then says what is wrong
            return copies.absorbed(self._git, tip, self._into.tip) == copies.Absorbed(tip)
        return False

    def for_git(self, test: str | None) -> Plan:
        plan = self._plan(self._stacks, test, None)
        return self._with_hindrances(plan, self._of_git)

    def for_land(self, test: str | None) -> Plan:
        """It runs the test and the tools of lock files, and the filters of changed files."""
        self._runs_programs = True
        return self._settled((), test, has_test=test is not None)

    def forecast(self, plain: Plan, *, has_test: bool) -> Plan:
        """As `for_land`, if every program that it would run were to succeed."""
        failing = [name for name, each in plain.blocked.items() if each.kind == TESTS]
        has_conflict = any(each.kind == CONFLICT for each in plain.blocked.values())
        plan = plain._replace(hindrances=())
        if has_conflict or self._held or self.squashed:
            plan = self._settled(failing, None, has_test=has_test)
        return self._with_hindrances(plan, self._of_land)

    def _settled(self, failing: Collection[str], test: str | None, *, has_test: bool) -> Plan:
        if not self._stacks:
            return self._plan({}, test, None)
        held = self._held
        stacks = {
            name: bases.difference(held)
            for name, bases in self._stacks.items()
            if name not in held and name not in failing
        }
        settler = Settler(
            self.store,
            self._landing.view,
            self._into.name,
            self._progress,
            has_test,
            self._runs_programs,
        )
        plan = self._plan(stacks, test, settler)
        return plan._replace(held=held, skipped={**plan.skipped, **held})

    @cached_property
    def _held(self) -> dict[str, str]:
        if self._were_named:
            return {}
        dirty = {name: self._uncommitted(self._open[name], []) for name in self._stacks}
        return holding.reasons(self._room, self._open, self._stacks, dirty)

    def _plan(
        self, stacks: dict[str, frozenset[str]], test: str | None, settler: Settler | None
    ) -> Plan:
        notes = [*self.found.notes]
        order, obstacles = self._search(stacks, test, settler, notes) if stacks else ([], {})
        self._progress("Looking for uncommitted work")
        every = self.found.branches
        dirty = {name: self._uncommitted(each, notes) or [] for name, each in every.items()}
        shown = {n: each for n, each in every.items() if self._were_named or each.ahead or dirty[n]}
        settled = settler.settlements if settler else {}
        return Plan(
            self._into.name,
            shown,
            order,
            self._unchecked | obstacles,
            {name: self._skipped[name] for name in shown if name in self._skipped},
            {name: dirty[name] for name in shown if dirty[name]},
            [],
            notes,
            was_tested=test is not None,
            settled={
                name: settled[merged.commit]
                for name, merged in zip(order, self._reached, strict=False)
                if merged.commit in settled
            },
            held={},
        )

    def _search(
        self,
        stacks: dict[str, frozenset[str]],
        test: str | None,
        settler: Settler | None,
        notes: list[str],
    ) -> tuple[list[str], dict[str, Obstacle]]:
        store, landing, into = self.store, self._landing, self._into
        if settler:
            start = landing.start
            if self.squashed:  # as parents, they keep their changes from being merged again
                start = store.commit(start.tree, start.commit, *self.squashed)
            landing = landing.settling(settler, start)
        roots = [worktree.root for worktree in self._room.worktrees()]
        tester = Tester(store, test, into.name, roots, self._progress) if test else None
        ordering = Ordering(landing, tester, stacks, self._changed)
        order = ordering.best()
        obstacles = ordering.obstacles(order, into.name)
        steps = (landing.of(order[: end + 1]) for end in range(len(order)))
        self._reached = [each for each in steps if isinstance(each, Merged)]
        if tester and order and (doubt := tester.doubts.get(self._reached[-1].tree)):
            reason = f"it merges, but the test may have run other code: {doubt}"
            obstacles |= dict.fromkeys(order, Obstacle(UNCHECKED, details=[reason]))
            order, self._reached = [], []
        if not ordering.is_complete:
            notes.append(_CUT_SHORT)
        if test and store.submodules:
            notes.append("Submodules were empty folders in the test's checkout.")
        return order, obstacles

    @property
    def trees(self) -> list[str]:
        """The result after each branch in the order of the last plan."""
        return [each.tree for each in self._reached]

    def _uncommitted(self, branch: Candidate, notes: list[str]) -> list[str] | None:
        """None if git did not say, which `notes` then does."""
        try:
            statuses = [self._status(root) for root in branch.worktrees]
        except GitError as error:
            notes.append(f"Could not check what is uncommitted on {branch.name}: {error}")
            return None
        return sorted({path for status in statuses for path in status})

    def _status(self, root: str) -> list[str]:
        paths = list(self._statuses[root].result())
        return following.uncommitted(root, paths) if paths and self._runs_programs else paths

    def _with_hindrances(self, plan: Plan, find: Callable[[Plan, Hindrances], list[str]]) -> Plan:
        if not plan.order:
            return plan
        try:
            at_site = Hindrances(self._room, self._site, self._codes.result())
            return plan._replace(hindrances=find(plan, at_site))
        except GitError as error:
            said = f"Could not check what is uncommitted on {plan.into}: {error}"
            return plan._replace(notes=[*plan.notes, said])

    def _of_git(self, plan: Plan, at_site: Hindrances) -> list[str]:
        """Its commands first bring their worktree to the target, and then take each step."""
        start, into = self._room.head(self._site).tip, self._into.tip
        changes = set(self._git.changed_paths(start, into) if start else ())
        if self._codes.result():
            for tree in self.trees:
                changes.update(objects.changed_paths(self.store.view, into, tree))
        tips = [into, *(plan.branches[name].tip for name in plan.order)]
        is_unseen = self.receiver and not self.receiver.worktrees
        unseen = hindrances.of_branch(self._common_dir, self.target) if is_unseen else []
        return unseen or at_site.of_git(changes, tips)

    def _of_land(self, _: Plan, at_site: Hindrances) -> list[str]:
        found = []
        if self.target.worktrees:
            changes = objects.changed_paths(self.store.view, self.target.tip, self.trees[-1])
            found = at_site.of_land(changes)
        return found or hindrances.of_branch(self._common_dir, self.target)
