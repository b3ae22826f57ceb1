"""What would stop a plan's commands in the target's worktree, however well the branches merge."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from elbowroom.errors import ElbowroomError
from elbowroom.git import working_tree
from elbowroom.git.moving import Mover
from elbowroom.git.repository import Worktree
from elbowroom.landing.model import Candidate
from elbowroom.peers import claims, peers
from elbowroom.repo.room import Room
from elbowroom.system import git_paths
from elbowroom.text import listing

_DELETED, _MODIFIED = " D", " M"


class Hindrances:
    """`codes` is the worktree's status. `changes` are the files that the commands would write."""

    def __init__(self, room: Room, worktree: Worktree, codes: Mapping[str, str]) -> None:
        self._room, self._worktree, self._codes = room, worktree, codes
        self._branch = room.head(worktree).branch or worktree.root

    def of_git(self, changes: Collection[str], tips: Sequence[str]) -> list[str]:
        """`tips` are the target's, and then those to merge. Git brings a deleted file back."""
        if unfinished := self._unfinished():
            return [unfinished]
        dirty = [path for path, code in self._codes.items() if code != _DELETED]
        in_the_way = self._among(dirty, changes)
        found = list(self._about_files(in_the_way))
        staged = [p for p, code in self._codes.items() if code[0] not in " ?" or code == " A"]
        if (staged := sorted(set(staged) - set(in_the_way))) and self._needs_clean_index(tips):
            found.append(
                f"The worktree of {self._branch} has staged changes in {listing(staged)}. "
                "`git merge` refuses to run beside them, so commit or unstage them first."
            )
        return found

    def of_land(self, changes: Mapping[str, str]) -> list[str]:
        """Unlike git, `land` spares ignored and unsaved files too."""
        if unfinished := self._unfinished():
            return [unfinished]
        space, worktree = self._room.space, self._worktree
        held = claims.held(space, peers.live(space))
        unsaved = [each.path for each in held if each.unsaved and each.worktree == worktree.root]
        new = [p for p, how in changes.items() if how == "A" and os.path.lexists(worktree.file(p))]
        found = list(self._about_files(self._among(self._codes, changes)))
        if spared := self._among([*unsaved, *self._room.git.ignored(worktree, new)], changes):
            found.append(
                f"The worktree of {self._branch} has unsaved or ignored files in the way: "
                f"{listing(spared)}. `elbowroom land` will not replace them."
            )
        return found

    def _unfinished(self) -> str | None:
        if operation := self._room.head(self._worktree).operation:
            return f"Finish the {operation} on {self._branch} first."
        unmerged = [p for p, code in self._codes.items() if "U" in code or code in ("AA", "DD")]
        return f"Resolve {listing(unmerged)} on {self._branch} first." if unmerged else None

    def _about_files(self, paths: Sequence[str]) -> Iterator[str]:
        if paths:
            yield (
                f"The worktree of {self._branch} has uncommitted changes in {listing(paths)}. "
                "Nothing is merged over them, so commit them first."
            )

    def _among(self, paths: Collection[str], changes: Collection[str]) -> list[str]:
        """Also where a file is in the way of a folder, or the reverse."""
        taken = {*changes, *(each for path in changes for each in git_paths.folders_above(path))}
        found = {
            path
            for path in paths
            if path in taken or any(each in changes for each in git_paths.folders_above(path))
        }
        # No filter runs here, so a file that has one may only seem changed.
        edited = [path for path in found if self._codes.get(path) == _MODIFIED]
        attributes = working_tree.attributes(self._worktree.root, edited) if edited else {}
        return sorted(found - {path for path in edited if "filter" in attributes[path]})

    def _needs_clean_index(self, tips: Sequence[str]) -> bool:
        """A fast-forward does not."""
        git = self._room.git
        settings = git.settings(self._worktree)
        if not working_tree.is_off(settings.get("merge.autostash", "")):
            return False
        never_forwards = working_tree.is_off(settings.get("merge.ff", "true"))
        return never_forwards or not all(git.is_ancestor(*pair) for pair in pairwise(tips))


def of_branch(common_dir: str, target: Candidate) -> list[str]:
    """Why `land` cannot move it: it is checked out twice, or where that cannot be seen."""
    try:
        Mover(common_dir).worktree_of(f"{target.ref}")
    except ElbowroomError as error:
        return [f"{error}."]
    return []
