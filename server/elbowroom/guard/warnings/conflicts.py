"""Tells an agent of each conflict and break once, whichever hook finds it first.

One is news again when it is at a new place, or when it has gone away and come back. Conflicts that
`resolve` would settle are told once for their file, and their places are not remembered, so one
that becomes a real conflict is news.
"""

import json
from collections.abc import Collection, Sequence
from zlib import crc32

from elbowroom.collisions import kinds, resolvable, wording
from elbowroom.collisions.model import Collision
from elbowroom.collisions.report import Report
from elbowroom.git.repository import Worktree
from elbowroom.guard import advice, refusals
from elbowroom.guard.tool_call import ToolCall
from elbowroom.news import spots
from elbowroom.news.items import Item
from elbowroom.news.spots import Spot
from elbowroom.peers import state
from elbowroom.text import split_lines

_TOLD_IN_DETAIL = 2
_QUOTED_LINES = 8
_MOST_FILES = 100
_DEFAULT_BRANCH = "default branch"  # its local and remote copies are one rival


def tell(call: ToolCall, worktree: Worktree, found: Sequence[Collision]) -> None:
    tell_unheard(call, worktree, unheard(call, worktree, found))


def tell_unheard(call: ToolCall, worktree: Worktree, found: Sequence[Collision]) -> None:
    """Tells what `unheard` has returned, or a part of it."""
    news = [each for each in found if not each.resolvable]
    shown = news[: refusals.MOST_LISTED]
    count_as_told(call, worktree, shown)
    for number, conflict in enumerate(shown):
        lines = wording.in_detail(conflict, call.peer, _QUOTED_LINES)
        call.lines.extend(lines if number < _TOLD_IN_DETAIL else lines[:1])
    if len(news) > refusals.MOST_LISTED:
        call.lines.append(f"… and {len(news) - refusals.MOST_LISTED} more; see check_collision.")
    call.lines.extend(advice.for_collisions(call.room, call.peer, shown, worktree))
    if minor := [each for each in found if each.resolvable]:
        count_as_told(call, worktree, minor)
        call.lines.append(wording.of_resolvable(minor))
    for each in news:
        if each.broken and each.broken.in_one_checkout:  # it fails now, so its other author is due
            check_later(call, each.peer.id, [worktree.file(p.path) for p in each.their_places])


def check_later(call: ToolCall, peer_id: str, files: Sequence[str]) -> None:
    """Has a peer's next hook check these files."""
    space = call.room.space
    with space.transaction():
        waiting = [*(state.UNCHECKED.get(space, peer_id) or []), *files]
        state.UNCHECKED.put(space, peer_id, list(dict.fromkeys(waiting))[-_MOST_FILES:])


def unheard(call: ToolCall, worktree: Worktree, found: Sequence[Collision]) -> list[Collision]:
    """Returns those that are news, with the resolvable ones marked."""
    if not found:
        return []
    is_known = spots.among(_remembered(call))
    news = [each for each in found if not all(map(is_known, _spots(worktree, each)))]
    return [
        each
        for each in resolvable.among(call.room, news, beside=found)
        if not each.resolvable or call.is_news(_resolvable_in(worktree, each))
    ]


def count_as_told(call: ToolCall, worktree: Worktree, told: Sequence[Collision]) -> None:
    """The resolvable ones must be marked."""
    call.add_told([spot.item for c in told if not c.resolvable for spot in _spots(worktree, c)])
    call.add_told([_resolvable_in(worktree, each) for each in told if each.resolvable])


def _resolvable_in(worktree: Worktree, found: Collision) -> Item:
    return Item(f"resolvable {worktree.file(found.path or '')!a}")


def forget_gone(
    call: ToolCall, worktree: Worktree, report: Report, paths: Collection[str] | None = None
) -> None:
    """Forgets the conflicts that a check has found gone. A quick one compared only `paths`."""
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
    stands = spots.among([spot for each in standing for spot in _spots(worktree, each)])
    undecided = {each.path for each in report.collisions if each.undecided}
    left_out = {each.party.worktree or _DEFAULT_BRANCH for each in report.omissions if each.party}
    left_out |= {each.root for each in call.room.worktrees() if call.room.head(each).operation}
    gone = [
        spot.item.key
        for spot in checked
        if not (stands(spot) or spot.path in undecided or spot.rival in left_out)
    ]
    call.told.remove(call.room.space.history, call.peer.id, gone)


def _spots(worktree: Worktree, found: Collision) -> list[Spot]:
    rival = found.rival if found.peer.worktree else _DEFAULT_BRANCH
    place, overlap = (worktree.root, found.path or "", rival), found.overlap
    if found.broken:  # it is told again if there is something else to write instead
        instead = "" if found.broken.is_my_change else found.broken.instead
        checksum = crc32(json.dumps(instead).encode())
        return [Spot(*place, start, end, "", checksum, False) for start, end in found.regions]
    base = overlap.base if overlap else None
    version, lines = (base.id, split_lines(base.data or b"")) if base else ("", [])
    is_plain = bool(
        overlap and not overlap.cause and overlap.origin == overlap.path == overlap.their_path
    )
    return [
        Spot(*place, start, end, version, _checksum(lines, start, end), is_plain)
        for start, end in found.regions
    ]


def _checksum(lines: Sequence[bytes], start: int, end: int) -> int:
    """Takes in a line on either side, as an insertion has none of its own."""
    return crc32(b"".join(lines[max(start - 1, 0) : end + 1]))


def _remembered(call: ToolCall) -> list[Spot]:
    return spots.known_to(call.room.space.history, call.peer.id, call.told)
