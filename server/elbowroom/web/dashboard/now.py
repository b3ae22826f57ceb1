"""The dashboard's routes for the present: who is where, and which worktrees collide."""

import time
import zlib
from typing import Any

from elbowroom.collisions import grid, kinds, matrix, quoting, whole_repository, wording
from elbowroom.collisions.kinds import Appearance
from elbowroom.collisions.model import Collision
from elbowroom.collisions.report import Report
from elbowroom.hosts.colours import colour_of
from elbowroom.peers import notes, peers, presence
from elbowroom.peers.colours import Colours
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from elbowroom.supervision import needs
from elbowroom.text import count
from elbowroom.web.dashboard.projects import Question, ShownProject

_LISTED_PER_CELL = 50
_QUOTED_LINES = 40
_NOTES_SHOWN = 5
_RESOLVABLE = "resolvable"

# What a cell of the matrix can show, the worst first.
_STATES = {
    **{kind: kinds.APPEARANCES[kind] for kind in kinds.WARNINGS},
    grid.UNCHECKED: Appearance("notice", "?", "not fully checked"),
    grid.ELSEWHERE: Appearance("notice", "→", "collides indirectly"),
    grid.REBASE: Appearance("notice", "↻", "needs a rebase"),
    _RESOLVABLE: kinds.RESOLVABLE,
    **kinds.APPEARANCES,
    grid.LEFT_OUT: Appearance("none", "\N{EN DASH}", "left out"),
    grid.CLEAR: Appearance("none", "✓", "clear"),
}
_POINTED = {
    kinds.CONFLICT: "Git would not merge these two.",
    kinds.BREAKS: "These two would merge and break.",
    kinds.SHARED_FILE: "Both have changed this file, and it merges.",
    grid.REBASE: "Git would merge these two only after a rebase.",
    grid.UNCHECKED: "Whether this file merges could not be checked.",
}


class SpaceVersion(Question):
    """A value that changes with both databases, and with who is alive: a kill writes nothing."""

    def answer(self, project: ShownProject) -> object:
        space = project.room.space
        alive = [peer.id for peer in peers.live(space)]
        alive += [peer["id"] for _, peer in other_machines.peers(space)]
        recorded = space.history.version() if space.history.is_on_disk else None
        return str(zlib.crc32(ascii([space.version(), recorded, alive]).encode()))


class Peers(Question):
    def answer(self, project: ShownProject) -> object:
        room = project.room_on_disk()
        present = presence.here(room)
        colours = Colours(colour_of).among(room.space, [each.peer.name for each in present])
        return {
            "agents": [
                each.as_json() | {"colour": colours.of(each.peer.name)}
                for each in needs.of_agents(room, present)
            ],
            "worktrees": [
                {"root": worktree.root, "name": name, "branch": room.head(worktree).branch}
                for worktree, name in matrix.names_of(room.worktrees()).items()
            ],
            "peers": [
                each.as_json() | {"colour": colours.of(each.peer.name), "waits_for": each.waiting()}
                for each in present
            ],
            "notes": [note._asdict() for note in notes.newest(room.space, _NOTES_SHOWN)],
            "lag": other_machines.lag(room.space),
        }


class CollisionMatrix(Question):
    def answer(self, project: ShownProject) -> object:
        return project.matrix.get(lambda: _matrix(project.room_on_disk()))


def _matrix(room: Room) -> dict[str, Any]:
    found = matrix.of(room)
    whole = whole_repository.of(room, found, ())
    columns, cells = grid.of(found)
    masks: quoting.Masks = {}
    return {
        "columns": [each._asdict() | {"uncommitted": len(each.uncommitted)} for each in columns],
        "rows": [
            [_cell(cell, columns[y], columns[x], masks) for x, cell in enumerate(row)]
            for y, row in enumerate(cells)
        ],
        "states": [look._asdict() | {"name": name} for name, look in _STATES.items()],
        "here": _outcome(whole.here),
        "whole": _outcome(whole.report),
        "at": time.time(),
    }


def _outcome(report: Report) -> dict[str, Any]:
    return report.outcome_as_json() | {"summary": wording.summary(report)}


def _cell(
    cell: grid.Cell, row: grid.Column, column: grid.Column, masks: quoting.Masks
) -> dict[str, Any]:
    found, state = cell.report.collisions, cell.state
    paths = [each.path for each in found if each.kind == state]
    paths += [each.path for each in cell.pointers if each.kind == state]
    # A shared file is listed once for each of its authors.
    number = len(set(paths) if state == kinds.SHARED_FILE else paths)
    if state == kinds.CONFLICT and all(each.resolvable for each in cell.report.warnings):
        state = _RESOLVABLE
    look = _STATES[state]
    return cell.report.outcome_as_json() | {
        "state": state,
        "count": number,
        "words": count(number, look.noun) if look.noun else look.label,
        "collisions": [_listed(each, row, column, masks) for each in found[:_LISTED_PER_CELL]],
        "more": max(len(found) - _LISTED_PER_CELL, 0),
        "pointers": [_pointer(each) for each in cell.pointers[:_LISTED_PER_CELL]],
        "more_pointers": len(cell.pointers[_LISTED_PER_CELL:]),
    }


def _pointer(pointer: grid.Pointer) -> dict[str, Any]:
    """A pointer as JSON. It is no warning, as its collision counts in the cell that it names."""
    look = _STATES[pointer.kind]
    return pointer._asdict() | {
        "severity": "notice" if look.severity == "warning" else look.severity,
        "label": look.label,
        "message": _POINTED[pointer.kind],
    }


def _listed(
    collision: Collision, row: grid.Column, column: grid.Column, masks: quoting.Masks
) -> dict[str, Any]:
    return collision.as_json() | {
        **collision.appearance_as_json(),
        "message": collision.explained,
        "place": collision.place,
        "their_change": quoting.their_change(collision, None, _QUOTED_LINES, masks),
        "uncommitted_in": grid.uncommitted_in(collision, row, column),
    }
