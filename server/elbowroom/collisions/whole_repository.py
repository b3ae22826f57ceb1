"""The matrix as one report, in which each collision between two sides stands once."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from elbowroom.collisions import kinds, omissions
from elbowroom.collisions.matrix import Matrix, Row
from elbowroom.collisions.model import Collision, Party
from elbowroom.collisions.participants import Participants
from elbowroom.collisions.report import Omission, Report, Why
from elbowroom.errors import ElbowroomError
from elbowroom.peers.presence import Presence
from elbowroom.repo.room import Room
from elbowroom.text import one_line

_ABOUT_ONE_SIDE = (Why.OPERATION, Why.NO_COMMIT, Why.DORMANT, Why.UNRELATED)
_ABOUT_A_PAIR = (Why.SKIPPED, Why.SYNTAX, Why.UNCERTAIN, Why.SHALLOW)


class Part(NamedTuple):
    """The collisions that are told from one worktree. Their lines, and "you", are its own."""

    side: Party
    collisions: Sequence[Collision]


class WholeRepository(NamedTuple):
    here: Report  # as `check` has it
    parts: Sequence[Part]  # this worktree first
    report: Report

    def as_json(self) -> dict[str, Any]:
        collisions = [
            each.as_json() | {"worktree": part.side.worktree, "branch": part.side.branch}
            for part in self.parts
            for each in part.collisions
        ]
        return self.report.outcome_as_json() | {"collisions": collisions}


def of(room: Room, found: Matrix, present: Sequence[Presence]) -> WholeRepository:
    mine, *others = found.rows
    dormant = {row.worktree.root: why for row in others if (why := _dormancy(found, row))}
    muted = {_subject(mine, each) for each in mine.report.left_out if each.cause is Why.MUTED}
    rows = [mine, *(row for row in others if row.worktree.root not in dormant)]
    sides = [_side(room, row, present) for row in rows]
    default = next((side.worktree for side in sides if side.branch == found.mainline), None)
    parts: list[Part] = []
    told: dict[object, list[Collision]] = {}
    for row, side in zip(rows, sides, strict=True):
        keyed = [
            (_pair_and_subject(row.worktree.root, each, default), each)
            for each in row.report.collisions
            if not (side.worktree in muted and each.peer.worktree == mine.worktree.root)
        ]
        new = [(key, each) for key, each in keyed if not _repeats(each, told.get(key, []))]
        for key, each in new:
            told.setdefault(key, []).append(each)
        parts.append(Part(side, [each for _, each in new]))
    collisions = [each for part in parts for each in part.collisions]
    problems = list(dict.fromkeys(each for row in rows for each in row.report.problems))
    omitted = list(_omissions(rows, list(dormant.values())))
    return WholeRepository(mine.report, parts, Report(collisions, problems, omitted))


def _side(room: Room, row: Row, present: Sequence[Presence]) -> Party:
    root = row.worktree.root
    occupants = [each.peer for each in present if each.peer.worktree == root]
    return Party.of_worktree(root, room.head(row.worktree).branch, occupants)


def _dormancy(found: Matrix, row: Row) -> Omission | None:
    """The omission for a dormant worktree, whose row is left out as it is from other checks."""
    if not (row.report.collisions or row.report.reasons):
        return None
    participants = Participants(found.room, None, row.worktree, {}, (), found.look)
    participants.read_space(())
    try:
        is_dormant = participants.me.tip and participants.is_dormant(participants.me)
    except ElbowroomError:  # its row has the failure
        return None
    return omissions.dormant(participants.me) if is_dormant else None


def _pair_and_subject(root: str, collision: Collision, default: str | None) -> object:
    """A collision's key, the same from both sides. The default branch counts as its worktree."""
    other = collision.peer.worktree or default or collision.peer.id
    pair = frozenset((root, other))
    if broken := collision.broken:
        return pair, broken.change, frozenset((broken.mine.path, broken.theirs.path))
    if collision.overlap:
        return pair, collision.overlap.origin
    return pair, collision.kind, collision.path


def _repeats(collision: Collision, earlier: Sequence[Collision]) -> bool:
    """Whether an earlier collision says the same. A milder one never stands for a warning.

    The default branch and its worktree's uncommitted work may each have their own conflict in a
    file, so there the lines must agree too.
    """
    if collision.kind not in kinds.WARNINGS:
        return any(each.is_news or not collision.is_news for each in earlier)
    alike = [each for each in earlier if each.kind == collision.kind]
    if alike and not all(each.peer.worktree for each in (collision, *alike)):
        return _disputed(collision) <= {lines for each in alike for lines in _disputed(each)}
    return bool(alike)


def _disputed(collision: Collision) -> set[tuple[int, int]]:
    clashes = collision.overlap.clashes if collision.overlap else ()
    return {(hunk.start, hunk.end) for clash in clashes for hunk in (*clash.mine, *clash.theirs)}


def _subject(row: Row, omission: Omission) -> str | None:
    return omission.party.worktree if omission.party else row.worktree.root


def _key(row: Row, omission: Omission) -> object:
    """An omission's key, the same from every worktree that reports it."""
    subject = _subject(row, omission)
    if omission.cause in _ABOUT_A_PAIR:
        return omission.cause, omission.path, frozenset((row.worktree.root, subject))
    return (omission.cause, subject) if omission.cause in _ABOUT_ONE_SIDE else omission.message


def _omissions(rows: Sequence[Row], dormant: Sequence[Omission]) -> Iterator[Omission]:
    """All of this worktree's omissions, and those of the others that add something."""
    mine, *others = rows
    yield from mine.report.omissions
    said: set[object] = {each.message for each in mine.report.omissions}
    said |= {(each.cause, _subject(mine, each)) for each in mine.report.omissions}
    said |= {_key(mine, each) for each in mine.report.omissions}
    yield from (each for each in dormant if (each.cause, _subject(mine, each)) not in said)
    said |= {(each.cause, _subject(mine, each)) for each in dormant}
    mutes = {
        (row.worktree.root, _subject(row, each))
        for row in rows
        for each in row.report.left_out
        if each.cause is Why.MUTED
    }
    for row in others:
        root = row.worktree.root
        for each in row.report.omissions:
            subject = _subject(row, each)
            key = _key(row, each)
            is_apart = each.cause in (Why.NO_COMMIT, Why.UNRELATED) and not said.isdisjoint(
                [(Why.UNRELATED, root), (Why.NO_COMMIT, subject)]
            )
            is_checked_from_there = each.cause is Why.MUTED and (subject, root) not in mutes
            if not (key in said or is_apart or is_checked_from_there):
                said.add(key)
                party = each.party or Party.of_worktree(root, None, ())
                message = f"{one_line(row.name)}: {each.message}"
                yield each._replace(message=message, party=party)
