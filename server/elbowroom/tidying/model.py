"""What `tidy` judges, and what it finds."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from elbowroom.git.repository import Worktree


class Item(NamedTuple):
    """A branch, a worktree, or a worktree with its branch."""

    branch: str | None
    tip: str | None  # None before the first commit
    worktree: Worktree | None

    def as_json(self) -> dict[str, Any]:
        return {"branch": self.branch, "worktree": self.worktree and self.worktree.root}


@dataclass
class Outcome:
    done: list[Item] = field(default_factory=list)  # or, in a listing, what would be done
    left: dict[Item, str] = field(default_factory=dict)  # each with the reason
    has_failed: bool = False  # something is left that was to be done
    notes: list[str] = field(default_factory=list)

    def as_json(self, done: str, left: str) -> dict[str, Any]:
        return {
            done: [item.as_json() for item in self.done],
            left: [item.as_json() | {"reason": why} for item, why in self.left.items()],
        }
