"""What a check does not compare, and the words for each case."""

from collections.abc import Iterator

from elbowroom import system
from elbowroom.breaks import gaps
from elbowroom.breaks.model import Blind, Gap
from elbowroom.collisions import break_wording
from elbowroom.collisions.model import Party
from elbowroom.collisions.participants import Participants
from elbowroom.collisions.report import Omission, Why
from elbowroom.git.repository import Head, Worktree
from elbowroom.merge.sides import DORMANT_DAYS, Side
from elbowroom.repo import default_branch
from elbowroom.text import masked_line, one_line

_CAUSES = {Blind.SKIPPED: Why.SKIPPED, Blind.SYNTAX: Why.SYNTAX, Blind.UNCERTAIN: Why.UNCERTAIN}
STARTING = Omission(Why.STARTING, "The first check is still running.")
_NO_DEFAULT_BRANCH = Omission(
    Why.NO_DEFAULT_BRANCH,
    "No default branch was found, so none is compared. "
    f"Name it with `git config {default_branch.SETTING} NAME`.",
)


def own_operation(operation: str) -> Omission:
    return Omission(Why.OPERATION, f"A {operation} is in progress; conflicts are checked after it.")


def no_repository(folder: str) -> Omission:
    message = f"{one_line(folder)} is not a git repository, so only overwrites are checked there."
    return Omission(Why.NO_REPOSITORY, message)


def muted(party: Party) -> Omission:
    return Omission(Why.MUTED, f"{party.label} is left out: it is muted here.", party)


def dormant(side: Side) -> Omission:
    party = _party_of(side)
    why = f"it has no peer, and nobody has touched it for {DORMANT_DAYS} days"
    return Omission(Why.DORMANT, f"{party.label} is left out: {why}.", party)


def unshared_text(path: str, why: str) -> Omission:
    message = f"{one_line(path)}: Unsaved changes are not checked: this file {why}."
    return Omission(Why.FILE, message, path=path)


def too_many_sources() -> Omission:
    return Omission(Why.SKIPPED, f"Breaks may be missed: {gaps.past_the_limit()}.")


def of_gap(gap: Gap, side: Side) -> Omission:
    party = _party_of(side)
    message = masked_line(f"Breaks may be missed: {break_wording.of_gap(gap, party.label)}.", 400)
    return Omission(_CAUSES[gap.cause], message, party, gap.path)


def without_commit(participants: Participants) -> Iterator[Omission]:
    """The omission for a worktree without a commit, if there is a side to compare it with."""
    if participants.here.git_dir and (len(participants.heads) > 1 or participants.others):
        message = "This worktree has no commit yet; conflicts are checked after the first."
        yield Omission(Why.NO_COMMIT, message)


def of_other_sides(participants: Participants) -> Iterator[Omission]:
    """The sides that were left out. Call it after a comparison, when git's answers are cached."""
    for worktree, head in sorted(participants.heads.items(), key=lambda each: each[0].root):
        if worktree == participants.here:
            continue
        if participants.is_muted(worktree.root):
            yield muted(_party_at(worktree, head))
        elif not head.tip:
            party = _party_at(worktree, head)
            yield Omission(Why.UNRELATED, f"{party.label} is left out: it has no commit.", party)
    if not participants.default.copies and not participants.default.missing:
        yield _NO_DEFAULT_BRANCH
    for side in participants.others:
        if not participants.room.git.merge_bases(participants.me.tip, side.tip):
            yield _without_base(participants, side)
        elif side.head.operation:
            yield dormant(side) if participants.is_dormant(side) else _their_operation(side)


def _without_base(participants: Participants, side: Side) -> Omission:
    party, repository = _party_of(side), participants.room.repository
    if repository and system.read_bytes(f"{repository.common_dir}/shallow"):
        why = "this shallow clone ends before their histories meet; fetch more history"
        return Omission(Why.SHALLOW, f"{party.label} is not checked: {why}.", party)
    message = f"{party.label} is left out: it shares no history with this worktree."
    return Omission(Why.UNRELATED, message, party)


def _their_operation(side: Side) -> Omission:
    party = _party_of(side)
    message = f"A {side.head.operation} is in progress in {party.label}; "
    return Omission(Why.OPERATION, message + "only its earlier commits are checked.", party)


def _party_of(side: Side) -> Party:
    if side.worktree is None:
        return Party.of_branch(side.head.branch or side.tip)
    return _party_at(side.worktree, side.head)


def _party_at(worktree: Worktree, head: Head) -> Party:
    return Party.of_worktree(worktree.root, head.branch, ())
