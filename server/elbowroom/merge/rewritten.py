"""Commits that two sides share, though one has them only in rewritten form."""

import shlex
from typing import NamedTuple

from elbowroom.merge import copies
from elbowroom.merge.copies import Absorbed
from elbowroom.merge.sides import Side
from elbowroom.repo.git_cache import GitCache

REBASE = ("git", "rebase", "--autostash")  # without that, git refuses over uncommitted work


class Rewritten(NamedTuple):
    work: Absorbed
    holder: Side  # has the commits themselves
    copier: Side

    @property
    def to_rebase(self) -> Side:
        """The side that should rebase, which is never the default branch."""
        return self.copier if self.holder.is_default else self.holder

    @property
    def rebase(self) -> str:
        """The command after which git's own merge knows that the work is shared."""
        if self.holder.is_default:
            return shlex.join([*REBASE, _name(self.holder)])
        return shlex.join([*REBASE, "--onto", _name(self.copier), self.work.commit[:12]])


def between(git: GitCache, bases: list[str], me: Side, other: Side) -> list[Rewritten]:
    base, found = bases[0], {}
    for holder, copier in sorted(((me, other), (other, me)), key=lambda pair: pair[0].is_default):
        if base in (holder.tip, copier.tip):
            continue
        copied = copies.absorbed(git, holder.tip, copier.tip)
        fork = git.fork_point(copier.ref, copier.tip, base, holder.tip) if copier.ref else None
        if fork and fork not in bases and git.is_ancestor(base, fork):
            undone = copied.undone if copied else frozenset()
            found[fork] = Rewritten(Absorbed(fork, undone), holder, copier)
        if copied and copied.commit not in bases:
            found[copied.commit] = Rewritten(copied, holder, copier)
    return list(found.values())


def _name(side: Side) -> str:
    return side.head.branch or side.tip[:12]
