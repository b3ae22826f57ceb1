"""A merge plan, and what it says of each branch."""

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
            "notes": self.notes,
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
