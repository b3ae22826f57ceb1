"""Turns what the engine found about one document into diagnostics."""

from collections.abc import Sequence

from lsprotocol import types

from elbowroom.collisions.kinds import WARNINGS
from elbowroom.collisions.model import Collision
from elbowroom.editor import taking
from elbowroom.editor.window import Document
from elbowroom.lsp.views import View
from elbowroom.text import Range

SOURCE = "elbowroom"
UNCHECKED = "unchecked"
_MOST_RANGES = 200
_MOST_LINKS = 10
_LEVELS = types.DiagnosticSeverity


def of_document(view: View, document: Document, problems: Sequence[str]) -> list[types.Diagnostic]:
    found = view.collisions

    def diagnostic(
        lines: Range,
        code: str,
        message: str,
        severity: types.DiagnosticSeverity,
        links: Sequence[types.DiagnosticRelatedInformation] = (),
    ) -> types.Diagnostic:
        return types.Diagnostic(
            view.positions.range_of(lines),
            message,
            severity,
            code,
            source=SOURCE,
            related_information=links or None,
            data={"resolvable": True} if severity is _LEVELS.Hint else None,
        )

    warnings = [(each, _message(view, each)) for each in found if each.kind in WARNINGS]
    unchecked = [collision.message for collision in found if collision.undecided]
    unchecked += document.gaps
    if document.unsaved:
        unchecked += [f"Could not check: {problem}" for problem in problems]
        if document.unreadable:
            unchecked.append(f"Unsaved changes are not checked: this file {document.unreadable}.")
    return [
        diagnostic(lines, collision.kind, message, _level(collision), _links(view, collision))
        for collision, message in warnings
        for lines in collision.ranges[:_MOST_RANGES] or [(1, 1)]
    ] + [diagnostic((1, 1), UNCHECKED, message, _LEVELS.Information) for message in unchecked]


def _level(collision: Collision) -> types.DiagnosticSeverity:
    return _LEVELS.Hint if collision.resolvable else _LEVELS.Warning


def _message(view: View, collision: Collision) -> str:
    """The collision's message, with advice if it has outlasted taking their lines.

    That happens because git also stops at changes that only touch.
    """
    if taking.has_their_lines(collision, view.data):
        return f"{collision.message} You have their lines already: when git asks, keep your side."
    return collision.explained


def _links(view: View, collision: Collision) -> list[types.DiagnosticRelatedInformation]:
    """Links to the other side's part in a break."""
    part = "use" if collision.broken and collision.broken.is_my_change else "change"
    links = []
    for place in collision.their_places[:_MOST_LINKS]:
        if uri := view.uri_of(collision, place):
            start = types.Position((place.line or 1) - 1, 0)
            location = types.Location(uri, types.Range(start, start))
            unsaved = ", not saved yet" if place.is_unsaved else ""
            words = f"The {part} by {collision.peer.label}{unsaved}"
            links.append(types.DiagnosticRelatedInformation(location, words))
    return links
