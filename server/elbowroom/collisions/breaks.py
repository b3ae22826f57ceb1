"""Breaks as collisions: one for each name in each of my files, with its author."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom.breaks.model import Break, Change, Place
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.model import UnsureError
from elbowroom.collisions import authors, break_wording, kinds, quoting
from elbowroom.collisions.model import Collision, Party, TheirPlace
from elbowroom.collisions.participants import Participants
from elbowroom.merge.sides import Side
from elbowroom.merge.versions import Version
from elbowroom.text import joined_ranges, masked_line

OF_A_FILE = (Change.MODULE_REMOVED, Change.MODULE_MOVED)
_LEAVE_A_GAP = (Change.REMOVED, Change.IMPORT_DROPPED)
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
    theirs, found = _Drafts(side), []
    for each in breaks:
        path = each.theirs.path
        span = _their_lines(each, theirs[path])
        if party := authors.of_lines(participants, side, path, theirs[path], [span]):
            found.append(Blamed(each, party))
    return of_blamed(participants, side, found)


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
    lines, (path, line) = text.split(b"\n"), found.theirs
    if not found.is_my_change and (found.change in OF_A_FILE or draft is None):
        return 0, len(lines)
    if not found.is_my_change and found.change in _LEAVE_A_GAP:
        # What is gone stood between this line and the next definition.
        with suppress(UnsureError):
            later = languages.of(path).outline_of(path, text).definitions
            end = min((each.line for each in later if each.line > line), default=len(lines))
            return (line if line > 1 else 0), end
    depth = 0
    for end, each in enumerate(lines[line - 1 : line + _LONGEST_CALL], line):
        depth += each.count(b"(") - each.count(b")")
        if depth <= 0:  # parameters and arguments may run over several lines
            return line - 1, end
    return line - 1, line
