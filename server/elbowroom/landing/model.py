"""A merge plan, and what it says of each branch."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from elbowroom.collisions import kinds

CONFLICT, BREAKS, TESTS = kinds.CONFLICT, kinds.BREAKS, "tests"
UNCHECKED = "unchecked"


class Progress(Protocol):
    def __call__(self, step: str, is_slow: bool = False, /) -> None: ...


class Candidate(NamedTuple):
    name: str
    tip: str
    ref: str | None  # None for a commit that was named in another way
    spelling: str  # for a command, where the name could pass for an option or a tag
    worktrees: Sequence[str] = ()  # the roots of those that have it checked out
    ahead: int = 0


class Obstacle(NamedTuple):
    """Why a branch does not land."""

    kind: str
    paths: Sequence[str] = ()
    details: Sequence[str] = ()  # the breaks, the end of the test's output, or why it is unchecked
    rivals: Sequence[str] = ()
    is_inherited: bool = False  # from the rivals, on which the branch is stacked
    needs_test: bool = False  # it has a proposed resolution, and no test could confirm that


class Settlement(NamedTuple):
    """The files in which a branch's conflicts are settled."""

    resolved: Sequence[str] = ()
    proposed: Sequence[str] = ()
    to_lock: Sequence[str] = ()  # lock files whose tool has yet to run

    def as_json(self) -> dict[str, Sequence[str]]:
        return {key: paths for key, paths in self._asdict().items() if paths}


class Forecast(NamedTuple):
    """What `land` would do, as far as can be said without running the project's programs."""

    plan: "Plan"
    more: Sequence[str]  # the branches in its order that plain git does not merge
    arguments: Sequence[str]  # of `elbowroom`
    test: str | None

    @property
    def command(self) -> str:
        return shlex.join(["elbowroom", *self.arguments])

    @property
    def needs_test(self) -> list[str]:
        return [name for name, each in self.plan.blocked.items() if each.needs_test]

    def as_json(self) -> dict[str, Any]:
        return {
            "command": self.command,
            "arguments": self.arguments,
            "test": self.test,
            "order": self.plan.order,
            "more": self.more,
            "settled": {name: each.as_json() for name, each in self.plan.settled.items()},
            "needs_test": self.needs_test,
            "held": self.plan.held,
            **({"hindrances": self.plan.hindrances} if self.plan.hindrances else {}),
        }


class Plan(NamedTuple):
    into: str
    branches: Mapping[str, Candidate]
    order: Sequence[str]
    obstacles: Mapping[str, Obstacle]
    skipped: Mapping[str, str]  # why each has nothing to merge
    uncommitted: Mapping[str, Sequence[str]]
    commands: Sequence[str]
    notes: Sequence[str]
    was_tested: bool
    settled: Mapping[str, Settlement]  # of the branches in the order that had conflicts
    held: Mapping[str, str]  # why `land` skips each of these, though it has something to merge
    land: Forecast | None = None
    hindrances: Sequence[str] = ()  # what must be seen to before its commands can work

    @property
    def blocked(self) -> dict[str, Obstacle]:
        return {name: each for name, each in self.obstacles.items() if each.kind != UNCHECKED}

    @property
    def unchecked(self) -> dict[str, Obstacle]:
        return {name: each for name, each in self.obstacles.items() if each.kind == UNCHECKED}

    def as_json(self) -> dict[str, Any]:
        unusual = {
            "unchecked": [
                {"branch": name, "reason": each.details[0], "paths": each.paths}
                for name, each in self.unchecked.items()
            ],
            "skipped": self.skipped,
            "notes": [*self.notes, *self.hindrances],
            "hindrances": self.hindrances,
            "land": self.land and self.land.as_json(),
        }
        return {
            "into": self.into,
            "order": self.order,
            "blocked": [
                {"branch": name, "kind": each.kind, "with": each.rivals, "paths": each.paths}
                for name, each in self.blocked.items()
            ],
            "uncommitted": self.uncommitted,
        } | {key: value for key, value in unusual.items() if value}
