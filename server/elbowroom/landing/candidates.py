"""Finds the branch to merge into, and the branches to plan for."""

import os
import time
from collections.abc import Sequence

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.git import branches, history
from elbowroom.git.repository import HEADS, REMOTES
from elbowroom.landing.model import Candidate
from elbowroom.merge.sides import DORMANT_DAYS
from elbowroom.repo import default_branch
from elbowroom.repo.room import Room
from elbowroom.text import count, one_line


class Candidates:
    def __init__(self, room: Room, names: Sequence[str], into: str | None) -> None:
        if len(names) > limits.PLAN_BRANCHES:
            raise ElbowroomError(f"a plan takes at most {limits.PLAN_BRANCHES} branches")
        self._room, self._root = room, room.here.root
        self._refs = {ref.name: ref for ref in branches.listed(self._root, HEADS, REMOTES)}
        self._heads = {worktree.root: room.head(worktree) for worktree in room.worktrees()}
        self._default = default_branch.find(room)
        self.notes: list[str] = []
        self.into = self._default_target() if into is None else self.named(into)
        chosen = [self.named(name) for name in names] if names else self._recent()
        self.branches = {each.name: self._counted(each) for each in chosen}
        if not names:
            self._keep_the_newest()
            self._note_detached_work()

    def named(self, name: str) -> Candidate:
        """The candidate of this name. A branch outranks a tag of the same name."""
        for ref in (HEADS + name, name, REMOTES + name, f"refs/{name}"):
            if ref in self._refs:
                return self._of_ref(ref)
        if name and "\0" not in name and (tip := history.commit_of(self._root, name)):
            if (ref := branches.full_name(self._root, name)) in self._refs:
                return self._of_ref(ref)
            # A name such as HEAD~1 means another commit once the first branch is merged.
            return Candidate(name, tip, None, tip[:12])
        raise ElbowroomError(f"there is no branch or commit named `{one_line(name)}`")

    def local_copy_of(self, remote: Candidate) -> Candidate | None:
        ref = HEADS + remote.name.partition("/")[2]
        return self._of_ref(ref) if ref in self._refs else None

    def _of_ref(self, ref: str) -> Candidate:
        found = self._refs[ref]
        name = ref.removeprefix(HEADS if ref.startswith(HEADS) else REMOTES)
        if ref.startswith(REMOTES) and HEADS + name in self._refs:
            name = ref
        roots = [
            root for root, head in self._heads.items() if head.branch and HEADS + head.branch == ref
        ]
        spelling = ref if found.short.startswith("-") else found.short
        return Candidate(name, found.tip, ref, spelling, roots)

    def _default_target(self) -> Candidate:
        default = self._default
        if not default.copies:
            if not self._refs and not any(head.tip for head in self._heads.values()):
                raise ElbowroomError(
                    "this repository has no commit yet, so there is nothing to merge"
                )
            cause = "no default branch was found"
            if default.missing:
                cause = (
                    f"{default_branch.SETTING} names `{one_line(default.missing)}`, which is gone"
                )
            raise ElbowroomError(f"{cause}; name the branch to merge into with `--into REF`")
        into, *others = default.copies
        for other in others[:1]:
            if behind := branches.commits_ahead(self._root, other.tip, into.tip):
                self.notes.append(
                    f"{into.name} is {count(behind, 'commit')} behind {other.name}, "
                    "which this plan does not count."
                )
        return self.named(into.ref)

    def _recent(self) -> list[Candidate]:
        """The recent branches, the oldest first, so that what has waited longest wins a tie."""
        since = time.time() - DORMANT_DAYS * 24 * 3600
        targets = {self.into.ref, *(copy.ref for copy in self._default.copies)}
        refs = [
            r for r in self._refs.values() if r.name.startswith(HEADS) and r.name not in targets
        ]
        return [
            each
            for ref in sorted(refs, key=lambda ref: ref.committed_at)
            if (each := self._of_ref(ref.name)).worktrees or ref.committed_at >= since
        ]

    def _counted(self, each: Candidate) -> Candidate:
        return each._replace(ahead=branches.commits_ahead(self._root, each.tip, self.into.tip))

    def _keep_the_newest(self) -> None:
        ahead = [name for name, each in self.branches.items() if each.ahead]
        if older := ahead[: -limits.PLAN_BRANCHES]:
            self.notes.append(
                f"Only the newest {limits.PLAN_BRANCHES} of {len(ahead)} branches were planned."
            )
        for name in older:
            del self.branches[name]

    def _note_detached_work(self) -> None:
        for root, head in self._heads.items():
            if head.tip and not head.branch and history.commits_only_here(root, head.tip, None):
                self.notes.append(
                    f"The worktree {os.path.basename(root)} has commits on no branch. "
                    f"To plan for them, name {head.tip[:12]}."
                )
