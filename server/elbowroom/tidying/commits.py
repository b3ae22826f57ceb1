"""Whether a branch has commits of its own, whether they have landed, and what builds on them."""

import re
from collections.abc import Sequence
from functools import cache, cached_property

from elbowroom.git import branches, history, removing
from elbowroom.git.history import HeadMove
from elbowroom.git.repository import HEADS, Branch
from elbowroom.merge import landed
from elbowroom.repo.room import Room
from elbowroom.text import count, one_line
from elbowroom.tidying.model import Item

_CREATED = "branch: Created from "
_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")
_MADE_COMMITS_TRIED = 10


class Commits:
    """Holds for as long as the items and the `targets`, the default branch's copies, stay put."""

    def __init__(self, room: Room, items: Sequence[Item], targets: Sequence[Branch]) -> None:
        self._room, self._root, self._items = room, room.here.root, items
        self.targets, self._target_tips = targets, list(dict.fromkeys(t.tip for t in targets))
        tips = {item.tip for item in items if item.tip}
        self._unmerged = removing.unmerged(self._root, tips, self._target_tips)
        self._logs = removing.reflogs(self._root, [HEADS + i.branch for i in items if i.branch])
        self._has_landed = cache(self._find_landed)

    def reason_to_keep(self, item: Item) -> str | None:
        if item.tip is None:
            return "it has no commit"
        if item.tip in self._unmerged and not self._has_landed(item.tip):
            ahead, target = len(self._unmerged_of(item.tip)), one_line(self.targets[0].name)
            return f"not all of its work is in {target} ({count(ahead, 'commit')} ahead)"
        if not self._has_own_work(item, item.tip):
            return "it has no commits of its own"
        for other in self._unfinished:
            if other != item and other.branch and self._builds_on(other, item):
                return f"{one_line(other.branch)} builds on it, and has not landed"
        return None

    def _find_landed(self, commit: str) -> bool:
        return any(
            self._room.git.is_ancestor(commit, target)
            or landed.as_a_copy(self._room.git, commit, target)
            for target in self._target_tips
        )

    def _unmerged_of(self, tip: str) -> set[str]:
        return branches.ancestors(self._unmerged, tip) & self._unmerged.keys()

    @cached_property
    def _main_line(self) -> set[str]:
        return removing.first_parents(self._root, self._target_tips)

    def _log(self, item: Item) -> list[HeadMove]:
        if item.branch:
            return self._logs[HEADS + item.branch]
        return self._room.git.head_log(item.worktree) if item.worktree else []

    def _source(self, item: Item) -> str | None:
        """What the branch was created from, as its creator spelled it."""
        first = next((move.message for move in reversed(self._log(item))), "")
        return first.removeprefix(_CREATED) if first.startswith(_CREATED) else None

    def _has_own_work(self, item: Item, tip: str) -> bool:
        """After a fast-forward, only the reflog tells a finished branch from a fresh one."""
        made = [move.commit for move in self._log(item) if _makes_a_commit(move)]
        if made:
            return tip in made or any(map(self._has_landed, made[:_MADE_COMMITS_TRIED]))
        source = self._source(item)
        came_with_work = (
            source is None or source.endswith(f"/{item.branch}") or _COMMIT_ID.fullmatch(source)
        )
        return bool(item.branch and came_with_work) and tip not in self._main_line

    @cached_property
    def _unfinished(self) -> dict[Item, set[str]]:
        """The worktrees whose work has not landed, each with those commits and their parents."""
        return {
            item: branches.ancestors(self._unmerged, item.tip)
            for item in self._items
            if item.worktree and item.tip in self._unmerged and not self._has_landed(item.tip)
        }

    def _builds_on(self, other: Item, base: Item) -> bool:
        if not (base.branch and base.tip):
            return False
        upstream = self._settings.get(f"branch.{other.branch}.merge")
        if upstream == HEADS + base.branch or self._source(other) == base.branch:
            return True
        below = self._unfinished[other]
        if base.tip in self._unmerged:
            return not below.isdisjoint(self._unmerged_of(base.tip))
        return base.tip in below and base.tip not in self._main_line

    @cached_property
    def _settings(self) -> dict[str, str]:
        return self._room.git.settings(self._room.here)


def _makes_a_commit(move: HeadMove) -> bool:
    """A rebase with nothing to replay makes none. A merge only joins what others made."""
    action, _, subject = move.message.partition(": ")
    if " onto " in subject and action.endswith(("(finish)", "finished")):
        return not subject.endswith(move.commit)
    is_merge = action.startswith(("merge", "pull", "commit (merge)"))
    return action == removing.RESTORED or (history.makes_a_commit(move) and not is_merge)
