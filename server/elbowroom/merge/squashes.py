"""Recognises the branches that `land --squash` has landed.

Where a conflict was resolved, the squash's changes are no longer the branch's. So its message names
the commit that it stands for, which holds in every clone.
"""

import re
from collections.abc import Sequence

from elbowroom.git import history, new_commits
from elbowroom.repo.git_cache import GitCache

_MARK, _REVERT = "Squashed from commit ", "This reverts commit "
_MARKED, _REVERTED = (re.compile(rf"(?m)^{each}([0-9a-f]{{40,64}})") for each in (_MARK, _REVERT))


def mark(tip: str) -> str:
    return f"{_MARK}{tip}."


def among(root: str, tips: Sequence[str], into: str) -> list[str]:
    """The commits of these tips that `into` holds as a squash, the newest first."""
    named = _named(root, tips, into) if tips else set()
    return (
        [each for each in new_commits.lacking(root, into, tips) if each in named] if named else []
    )


def may_be_among(git: GitCache, commits: Sequence[str], into: str) -> bool:
    """Whether `into` may hold a squash of one of these. One look serves all pairs of a lineage."""
    lineage = git.lineage()
    if not (lineage and lineage.knows(commits[-1], into)):
        return True

    def read() -> list[str]:
        found = new_commits.messages_with(git.root, [_MARK], lineage.tips, lineage.floor)
        return [commit for _, message in found for commit in _MARKED.findall(message)]

    return not set(commits).isdisjoint(git.answers.one(("squashed", lineage.tips), read))


def has_landed(root: str, tip: str, into: str) -> bool:
    """Whether the commit `into` holds a squash of `tip`, or of a branch that was stacked on it."""
    named = _named(root, [tip], into)
    return bool(named) and not new_commits.lacking(root, into, [tip], list(named))


def _named(root: str, tips: Sequence[str], into: str) -> set[str]:
    """A squash that `git revert` has taken back does not count."""
    named: set[str] = set()
    reverted: set[str] = set()
    floor = history.common_ancestor(root, [into, *tips])
    for commit, message in new_commits.messages_with(root, (_MARK, _REVERT), [into], floor):
        if commit not in reverted:
            named.update(_MARKED.findall(message))
            reverted.update(_REVERTED.findall(message))
    return named
