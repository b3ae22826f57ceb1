"""What a check found and what it did not compare. Its outcome is decided here and nowhere else."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from elbowroom.collisions import kinds
from elbowroom.collisions.model import Collision, Party


class Outcome(StrEnum):
    """How a check came out. The values are public."""

    CLEAR = "clear"
    COLLIDES = "collides"
    NOT_FULLY_CHECKED = "not-fully-checked"


class Why(StrEnum):
    """Why something was not compared. The values are public."""

    ERROR = "error"
    OPERATION = "operation"
    NO_COMMIT = "no-commit"
    SYNC_BEHIND = "sync-behind"
    FILE = "file"
    SKIPPED = "skipped"
    SYNTAX = "syntax"
    UNCERTAIN = "uncertain"
    JUJUTSU = "jujutsu"
    SHALLOW = "shallow"
    NO_SUCH_PATH = "no-such-path"
    STARTING = "starting"
    MUTED = "muted"
    DORMANT = "dormant"
    UNRELATED = "unrelated"
    NO_DEFAULT_BRANCH = "no-default-branch"
    NO_REPOSITORY = "no-repository"


WHILE_TYPING = (Why.SYNTAX, Why.UNCERTAIN)  # these come and go with keystrokes
_ON_PURPOSE = (Why.MUTED, Why.DORMANT, Why.UNRELATED, Why.NO_DEFAULT_BRANCH, Why.NO_REPOSITORY)


class Omission(NamedTuple):
    """Something that a check did not compare."""

    cause: Why
    message: str
    party: Party | None = None  # None if it is not about one other side
    path: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "cause": self.cause.value,
            "message": self.message,
            "path": self.path,
            "worktree": self.party.worktree if self.party else None,
        }


class Report(NamedTuple):
    collisions: Sequence[Collision] = ()
    problems: Sequence[str] = ()  # what failed
    omissions: Sequence[Omission] = ()  # what was not compared, though nothing failed
    changes: Sequence[Collision] = ()  # of the kind THEIRS_ONLY, where asked for

    @classmethod
    def combined(cls, reports: Iterable["Report"]) -> "Report":
        parts = list(reports)
        return cls(
            [each for part in parts for each in part.collisions],
            list(dict.fromkeys(each for part in parts for each in part.problems)),
            list(dict.fromkeys(each for part in parts for each in part.omissions)),
            [each for part in parts for each in part.changes],
        )

    @property
    def outcome(self) -> Outcome:
        """Whether it collides, is clear, or neither. One that collides may have `reasons` too."""
        if self.warnings:
            return Outcome.COLLIDES
        return Outcome.NOT_FULLY_CHECKED if self.reasons else Outcome.CLEAR

    @property
    def clear(self) -> bool:
        return self.outcome is Outcome.CLEAR

    @property
    def warnings(self) -> list[Collision]:
        return [collision for collision in self.collisions if collision.kind in kinds.WARNINGS]

    @property
    def reasons(self) -> list[Omission]:
        """Why there may be collisions that are not listed."""
        return [
            *(Omission(Why.ERROR, problem) for problem in self.problems),
            *(each for each in self.omissions if each.cause not in _ON_PURPOSE),
            *(
                Omission(Why.FILE, f"{each.place}: {each.message}", each.peer, each.path)
                for each in self.collisions
                if each.undecided
            ),
        ]

    @property
    def left_out(self) -> list[Omission]:
        """Sides that are not meant to count. They have no bearing on the outcome."""
        return [each for each in self.omissions if each.cause in _ON_PURPOSE]

    def outcome_as_json(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome.value,
            "reasons": [each.as_json() for each in self.reasons],
            "left_out": [each.as_json() for each in self.left_out],
        }
