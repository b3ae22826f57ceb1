"""Commits that would be in no branch once some refs have gone."""

from collections.abc import Collection, Sequence

from elbowroom.authorship import commit_copies
from elbowroom.authorship.credits import Credit
from elbowroom.git import refs
from elbowroom.merge import copies, landed
from elbowroom.repo import default_branch
from elbowroom.repo.room import Room


def without(
    room: Room, tip: str, dropped: Collection[str], others: Sequence[str]
) -> dict[str, list[Credit]]:
    """The commits that only `tip` and the `dropped` refs lead to, with their authors.

    `others` are commits that stay besides the refs'.
    There are none if the work has landed as a copy: squashed, rebased or cherry-picked.
    """
    commits = refs.only_in(room.here.root, tip, dropped, others)
    targets = [each.tip for each in default_branch.find(room).copies if each.ref not in dropped]
    if (here := room.head(room.here)).tip and f"refs/heads/{here.branch}" not in dropped:
        targets.append(here.tip)
    for target in dict.fromkeys(targets if commits else ()):
        copied = copies.absorbed(room.git, commits[0], target)
        if (copied and copied.commit == commits[0]) or landed.as_a_copy(
            room.git, commits[0], target
        ):
            return {}
    makers = commit_copies.authors(room, commits)
    return {commit: list(map(Credit, makers.get(commit, [None]))) for commit in commits}
