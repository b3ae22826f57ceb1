"""Sorts a repository's branches and worktrees into those that can go and those that stay."""

import os
from functools import cached_property

from elbowroom import git_pointers, system
from elbowroom.errors import ElbowroomError, GitError
from elbowroom.git import branches, removing
from elbowroom.git.repository import HEADS, Worktree
from elbowroom.repo import default_branch
from elbowroom.repo.long_lived import is_long_lived
from elbowroom.repo.room import Room
from elbowroom.text import one_line
from elbowroom.tidying import contents
from elbowroom.tidying.commits import Commits
from elbowroom.tidying.model import Item, Outcome
from elbowroom.tidying.occupants import Occupants


class Judge:
    def __init__(self, room: Room) -> None:
        if room.repository is None:
            raise ElbowroomError(f"{one_line(room.folder)} is not in a git repository")
        self._room, self._repository = room, room.repository
        self._targets = default_branch.find(room).copies
        self._items = self.checked_out()
        taken = {item.branch for item in self._items}
        for ref in branches.listed(room.here.root, HEADS):
            if (name := ref.name.removeprefix(HEADS)) not in taken:
                self._items.append(Item(name, ref.tip, None))

    def checked_out(self) -> list[Item]:
        """The worktrees as they are now, with those that cannot be seen from here."""
        common_dir = self._repository.common_dir
        main = [each for each in self._room.worktrees() if each.git_dir == common_dir]
        if self._repository.branch_of_bare_repository():
            main = []
        elif not main:  # it cannot be seen, but its branch is checked out all the same
            main = [Worktree(os.path.dirname(common_dir), common_dir)]
        heads = {w: self._room.head(w) for w in (*main, *removing.linked_worktrees(common_dir))}
        return [Item(head.branch, head.tip, worktree) for worktree, head in heads.items()]

    def sort(self) -> Outcome:
        outcome, occupants = Outcome(), Occupants(self._room)
        for item in self._items:
            if reason := self._reason_to_keep(item, self._items, occupants):
                outcome.left[item] = reason
            else:
                outcome.done.append(item)
        return outcome

    def look_again(self, item: Item) -> str | None:
        """The reason to keep it after all, if one has come up since it was sorted."""
        now = self.checked_out()
        has_moved = item.branch and self._repository.resolve(HEADS + item.branch) != item.tip
        if has_moved or (item.worktree and item not in now):
            return "it changed while tidy ran"
        if (targets := default_branch.find(self._room).copies) != self._targets:
            self._targets = targets
            vars(self).pop("_commits", None)
        return self._reason_to_keep(item, now, Occupants(self._room) if item.worktree else None)

    @cached_property
    def _commits(self) -> Commits:
        return Commits(self._room, self._items, self._targets)

    def _reason_to_keep(
        self, item: Item, others: list[Item], occupants: Occupants | None
    ) -> str | None:
        worktree = item.worktree
        try:
            reason = (
                self._by_name(item)
                or (worktree and self._by_place(worktree))
                or _by_sharing(item, others)
                or self._commits.reason_to_keep(item)
            )
            if reason or not (worktree and occupants):
                return reason or None
            return occupants.reason_to_keep(worktree.root) or contents.reason_to_keep(
                self._room, worktree
            )
        except (GitError, OSError) as error:
            return f"it could not be checked: {one_line(str(error))}"

    def _by_name(self, item: Item) -> str | None:
        if not self._targets:
            advice = f"name it with `git config {default_branch.SETTING} NAME`"
            return f"no default branch was found; {advice}" if item.tip else "it has no commit"
        if item.branch is None:
            return None
        target = self._targets[0]
        name = target.name if target.ref.startswith(HEADS) else target.name.partition("/")[2]
        if item.branch == name:
            return "it is the branch that work lands on"
        is_head = item.branch == self._repository.branch_of_bare_repository()
        return "it is a long-lived branch" if is_head or is_long_lived(item.branch) else None

    def _by_place(self, worktree: Worktree) -> str | None:
        if worktree.git_dir == self._repository.common_dir:
            return "it is in the main worktree"
        if os.path.lexists(f"{worktree.git_dir}/locked"):
            return "its worktree is locked"
        found = git_pointers.git_dir_of(worktree.root)
        if found is None or system.canonical(found) != worktree.git_dir:
            return "its worktree cannot be seen from here; if it is gone, run `git worktree prune`"
        if system.canonical(worktree.root) != worktree.root:
            return "its worktree has moved; run `git worktree repair` there"
        return None


def _by_sharing(item: Item, others: list[Item]) -> str | None:
    for other in others:
        if item.branch and other.branch == item.branch and other.worktree != item.worktree:
            return f"it is checked out in {one_line(other.worktree.root if other.worktree else '')}"
    return None
