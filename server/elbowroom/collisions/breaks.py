"""Breaks as collisions: one for each name in each of my files, with its author."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom.authorship import record
from elbowroom.breaks.model import Break, Change, Place
from elbowroom.collisions import authors, break_wording, kinds, quoting
from elbowroom.collisions.model import Collision, Party, TheirPlace
from elbowroom.collisions.participants import Participants
from elbowroom.errors import SpaceError
from elbowroom.git.diff import Hunk
from elbowroom.merge.sides import Side
from elbowroom.merge.versions import Version
from elbowroom.repo.room import Room
from elbowroom.text import joined_ranges, masked_line

OF_A_FILE = (Change.MODULE_REMOVED, Change.MODULE_MOVED)
_NAMED_BY_BOTH = (Change.DEFINED_TWICE, Change.SAME_PARENT)
_INSTEAD_IS_NO_TEXT = (Change.MOVED, Change.MODULE_MOVED, Change.SAME_NUMBER)
_SHOWN_CHARS = 120
_LONGEST_CALL = 40  # in lines


class Blamed(NamedTuple):
    broken: Break
    party: Party  # the author of its other side
    user: str | None = None  # the name of the use's author, where that is not the reader


def as_collisions(
    participants: Participants, side: Side, breaks: Sequence[Break]
) -> list[Collision]:
    """Finds who made each break on the other side. Those of the asker itself are dropped."""
    theirs = _Drafts(side)
    parties = ((e, _author(participants, side, e, theirs[e.theirs.path])) for e in breaks)
    return of_blamed(participants, side, [Blamed(each, party) for each, party in parties if party])


def _author(
    participants: Participants, side: Side, found: Break, draft: Version | None
) -> Party | None:
    """Who made the other side's part of a break. None if the asker did."""
    path, asker, room = found.theirs.path, participants.asker, participants.room
    if found.is_my_change or not (found.removed or draft is None):
        return authors.of_lines(participants, side, path, draft, [_their_lines(found, draft)])
    # What was removed has no line of theirs to ask about.
    party = authors.of_lines(participants, side, path, draft, [(0, 0)])
    if not (party and (root := party.worktree)):
        return party
    live = {peer.id: peer for peer in participants.live}
    if draft:
        writers = authors.Writers(room, live, party, path, draft, Version("", data=found.removed))
        party, _ = writers.of_hunks([Hunk(0, 1, 0, 0)]) or (party, 0.0)
    elif deleter := live.get(_deleter(room, root, path)):
        party = Party.of_peer(deleter, party.branch)._replace(worktree=root)
    return None if asker and party.id == asker.id else party


def _deleter(room: Room, root: str, path: str) -> str:
    """The id of the peer that surely deleted a file, or else nothing."""
    with suppress(SpaceError):  # the break still stands
        for change in record.of_file(room.space.history, root, path)[-1:]:
            if change.after is None and change.credit.author and change.credit.is_certain:
                return change.credit.author.id
    return ""


def of_blamed(participants: Participants, side: Side, breaks: Sequence[Blamed]) -> list[Collision]:
    mine, theirs = _Drafts(participants.me), _Drafts(side)
    groups: dict[object, list[Blamed]] = {}
    for blamed in sorted(breaks, key=lambda each: (each.broken.mine, each.broken.theirs)):
        each = blamed.broken
        subject = each.mine.path, each.change, each.name, each.is_my_change
        groups.setdefault((blamed.party, blamed.user, subject), []).append(blamed)
    return [_collision(participants, group, mine, theirs) for group in groups.values()]


class _Drafts(dict[str, Version | None]):
    """Reads each file of a side once."""

    def __init__(self, side: Side) -> None:
        self._side = side

    def __missing__(self, path: str) -> Version | None:
        self[path] = self._side.draft(path)
        return self[path]

    def line_of(self, place: Place, change: Change, is_changer: bool) -> int | None:
        """None where the side has deleted or moved the whole file."""
        is_gone = not self._side.may_lack_on_disk and self[place.path] is None
        return None if is_changer and (is_gone or change in OF_A_FILE) else place.line


def _collision(
    participants: Participants, blamed: Sequence[Blamed], mine: _Drafts, theirs: _Drafts
) -> Collision:
    (first, party, user), group = blamed[0], [each.broken for each in blamed]
    change, is_mine = first.change, first.is_my_change
    lines = filter(None, (mine.line_of(each.mine, change, is_mine) for each in group))
    ranges = joined_ranges((line, line) for line in lines)
    places = [
        TheirPlace(
            place.path,
            theirs.line_of(place, change, not is_mine),
            bool((draft := theirs[place.path]) and draft.unsaved_by),
        )
        for place in dict.fromkeys(each.theirs for each in group)
    ]
    sees_mine, sees_theirs = (
        quoting.may_see(drafts[path], [path], participants.asker)
        for drafts, path in ((mine, first.mine.path), (theirs, first.theirs.path))
    )
    # Any other name is in the base, and so is nobody's unsaved text.
    sees_name = sees_mine or sees_theirs or change not in _NAMED_BY_BOTH
    sees_instead = change in _INSTEAD_IS_NO_TEXT or (sees_mine if is_mine else sees_theirs)
    told = first._replace(
        instead=masked_line(first.instead, _SHOWN_CHARS) if sees_instead else "",
        is_call=all(each.is_call for each in group),
    )
    shown = told if sees_name else told._replace(name="")
    message = break_wording.sentence(shown, party.label, ranges, places, user)
    return Collision(
        kinds.BREAKS, first.mine.path, ranges, party, message, broken=told, their_places=places
    )


def _their_lines(found: Break, draft: Version | None) -> tuple[int, int]:
    """The lines [start, end), counted from 0, whose last writer is the author."""
    text = (draft.data if draft else None) or b""
    lines, line = text.split(b"\n"), found.theirs.line
    if not found.is_my_change and found.change in OF_A_FILE:
        return 0, len(lines)
    depth = 0
    for end, each in enumerate(lines[line - 1 : line + _LONGEST_CALL], line):
        depth += each.count(b"(") - each.count(b")")
        if depth <= 0:  # parameters and arguments may run over several lines
            return line - 1, end
    return line - 1, line
