"""Tells an agent of each conflict and break once, whichever hook finds it first.

One is news again when it is at a new place, or when it has gone away and come back.
"""

import json
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple
from zlib import crc32

from elbowroom.collisions import kinds, wording
from elbowroom.collisions.model import Collision
from elbowroom.collisions.report import Report
from elbowroom.git.repository import Worktree
from elbowroom.guard import refusals
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import state
from elbowroom.text import split_lines

_TOLD_IN_DETAIL = 2
_QUOTED_LINES = 8
_MOST_REMEMBERED = 5000
_DEFAULT_BRANCH = "default branch"  # its local and remote copies are one rival


class _Spot(NamedTuple):
    """One region of a conflict, or one break."""

    worktree: str
    path: str
    rival: str
    start: int
    end: int
    base: str  # the version of the file that its lines are counted in
    checksum: int  # of those lines, or of what a break says to write instead
    is_plain: bool  # a clash of lines, which even a quick check finds

    def is_same(self, other: "_Spot") -> bool:
        if (self.worktree, self.path, self.rival) != (other.worktree, other.path, other.rival):
            return False
        meets = self.start <= other.end and other.start <= self.end
        if self.start < 0:
            return meets and self.checksum == other.checksum
        # A rebase moves the lines, and they are then known by their text.
        return meets or (self.base != other.base and self.checksum == other.checksum)


def tell(call: ToolCall, worktree: Worktree, found: Sequence[Collision]) -> None:
    news = unheard(call, worktree, found)
    count_as_told(call, worktree, news)
    for number, conflict in enumerate(news[: refusals.MOST_LISTED]):
        lines = wording.in_detail(conflict, call.peer, _QUOTED_LINES)
        call.lines.extend(lines if number < _TOLD_IN_DETAIL else lines[:1])
    if len(news) > refusals.MOST_LISTED:
        call.lines.append(f"… and {len(news) - refusals.MOST_LISTED} more; see check_collision.")
    call.lines.extend(wording.advice(news))


def unheard(call: ToolCall, worktree: Worktree, found: Sequence[Collision]) -> list[Collision]:
    if not found:
        return []
    just_told = (spot for place, each in call.conflicts for spot in _spots(place, each))
    is_known = _among([*_remembered(call), *just_told])
    return [each for each in found if not all(map(is_known, _spots(worktree, each)))]


def count_as_told(call: ToolCall, worktree: Worktree, told: Sequence[Collision]) -> None:
    if told:
        call.conflicts.extend((worktree, each) for each in told)
        spots = [spot for each in told for spot in _spots(worktree, each)]
        call.told.once_printed(partial(_update, call, spots, ()))


def forget_gone(
    call: ToolCall, worktree: Worktree, report: Report, paths: Collection[str] | None = None
) -> None:
    """`paths` are those of a quick check. What was not compared has not gone away."""
    if report.problems or call.room.head(worktree).operation:
        return
    checked = [
        spot
        for spot in _remembered(call)
        if spot.worktree == worktree.root
        if paths is None or (spot.is_plain and spot.path in paths)
    ]
    if not checked:
        return
    standing = [c for c in report.collisions if c.kind in kinds.OF_MERGES]
    stands = _among([spot for each in standing for spot in _spots(worktree, each)])
    undecided = {each.path for each in report.collisions if each.undecided}
    left_out = {each.party.worktree or _DEFAULT_BRANCH for each in report.omissions if each.party}
    left_out |= {each.root for each in call.room.worktrees() if call.room.head(each).operation}
    gone = {
        spot
        for spot in checked
        if not (stands(spot) or spot.path in undecided or spot.rival in left_out)
    }
    if gone:
        call.told.once_printed(partial(_update, call, (), gone))


def _among(spots: Sequence[_Spot]) -> Callable[[_Spot], bool]:
    by_path: dict[str, list[_Spot]] = {}
    for each in spots:
        by_path.setdefault(each.path, []).append(each)
    return lambda spot: any(map(spot.is_same, by_path.get(spot.path, ())))


def _spots(worktree: Worktree, found: Collision) -> list[_Spot]:
    rival = found.rival if found.peer.worktree else _DEFAULT_BRANCH
    place, overlap = (worktree.root, found.path or "", rival), found.overlap
    if found.broken:  # it is told again if there is something else to write instead
        advice = "" if found.broken.is_my_change else found.broken.instead
        checksum = crc32(json.dumps(advice).encode())
        return [_Spot(*place, start, end, "", checksum, False) for start, end in found.regions]
    base = overlap.base if overlap else None
    version, lines = (base.id, split_lines(base.data or b"")) if base else ("", [])
    is_plain = bool(
        overlap and not overlap.cause and overlap.origin == overlap.path == overlap.their_path
    )
    return [
        _Spot(*place, start, end, version, _checksum(lines, start, end), is_plain)
        for start, end in found.regions
    ]


def _checksum(lines: Sequence[bytes], start: int, end: int) -> int:
    """With a line on either side, as an insertion has none of its own."""
    return crc32(b"".join(lines[max(start - 1, 0) : end + 1]))


def _remembered(call: ToolCall) -> list[_Spot]:
    return [_Spot(*row) for row in state.CONFLICTS_TOLD.get(call.room.space, call.peer.id) or []]


def _update(call: ToolCall, added: Sequence[_Spot], gone: Collection[_Spot]) -> None:
    with call.room.space.transaction():
        spots = [spot for spot in dict.fromkeys([*_remembered(call), *added]) if spot not in gone]
        state.CONFLICTS_TOLD.put(call.room.space, call.peer.id, spots[-_MOST_REMEMBERED:])
