"""Peers and collisions for a person at a terminal. Others' text is never read as markup."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from elbowroom.collisions import kinds, quoting, wording
from elbowroom.collisions.model import Collision
from elbowroom.collisions.report import Outcome, Report
from elbowroom.collisions.whole_repository import Part
from elbowroom.peers.presence import Presence
from elbowroom.repo.room import Room
from elbowroom.text import one_line, quoted

_QUIET_LISTED = 10
_OTHERS_LISTED = 40
_OTHERS_QUOTED = 5
_ALIGNED_CHARS = 24  # one longer name must not push all the others' columns aside
_UNWRAPPED = 100_000
_STYLES = {
    Outcome.CLEAR: "green",
    Outcome.COLLIDES: "bold",
    Outcome.NOT_FULLY_CHECKED: "bold yellow",
}


@dataclass
class _Indented:
    """Keeps its margin where it wraps. Rich's own padding would fill each line with spaces."""

    text: Text
    margin: int
    hanging: int = 0

    def __rich_console__(self, terminal: Console, options: ConsoleOptions) -> Iterator[Text]:
        width = max(options.max_width - self.margin - self.hanging, 10)
        for number, line in enumerate(self.text.wrap(terminal, width, overflow="fold")):
            line.rstrip()
            yield Text(" " * (self.margin + (self.hanging if number else 0))) + line


def console() -> Console:
    terminal = Console(highlight=False, markup=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = _UNWRAPPED
    return terminal


def show(
    room: Room, report: Report, present: Sequence[Presence] | None, parts: Sequence[Part] = ()
) -> None:
    terminal = console()
    for each in view(room, report, present, parts):
        terminal.print(each)


def view(
    room: Room, report: Report, present: Sequence[Presence] | None, parts: Sequence[Part] = ()
) -> Iterator[RenderableType]:
    """`parts` divide the collisions of a report on the whole repository by worktree."""
    if present is not None:
        branch = room.head(room.here).branch
        yield Text.assemble((one_line(room.here.root), "bold"), _on(branch))
        yield ""
        yield from (
            _peers(present) if present else ["Nobody is here: no editor or agent is connected."]
        )
        yield ""
    yield from _collisions(report, parts)
    # Errors go to stderr, and the reason about a file is in its collision.
    for line in wording.reason_lines(report, errors=False):
        yield _Indented(Text(line, "yellow"), 0, 2)
    for line in wording.left_out_lines(report):
        yield _Indented(Text(line, "dim"), 0, 2)
    yield Text(wording.summary(report), _STYLES[report.outcome])


def _on(branch: str | None) -> str:
    return f" on {one_line(branch)}" if branch else ""


def _peers(present: Sequence[Presence]) -> Iterator[RenderableType]:
    family = list(_families(present))
    names = [f"{'└ ' * bool(depth)}{each.peer.name}" for each, _, depth in family]
    width = max(len(name) for name in ["", *names] if len(name) <= _ALIGNED_CHARS)
    for (each, parent, depth), name in zip(family, names, strict=True):
        peer, margin = each.peer, 2 * max(depth - 1, 0)
        state = "waiting" if each.waits else each.status
        colour = "yellow" if each.waits else "green" if peer.active else "dim"
        heading = Text.assemble(
            (name.ljust(width - margin), "bold"), "  ", (state.ljust(7), colour)
        )
        if parent is None or parent.peer.worktree != peer.worktree:
            heading.append(f"  {one_line(each.branch or '-')}", "cyan")
            folder = os.path.basename(peer.worktree)
            if not (each.branch and folder.endswith(each.branch.rpartition("/")[2])):
                heading.append(f"  in {one_line(folder)}", "dim")
        yield _Indented(heading, margin, 4)
        for detail in filter(None, [peer.doing and quoted(peer.doing), each.holdings()]):
            yield _Indented(Text(detail), margin + 4, 2)
        if each.waits:
            yield _Indented(Text(each.waiting(), "yellow"), margin + 4, 2)


def _families(present: Sequence[Presence]) -> Iterator[tuple[Presence, Presence | None, int]]:
    """Each peer with its parent and depth, and its subagents right after it."""
    ids = {each.peer.id for each in present}
    shown: set[str] = set()

    def descend(
        each: Presence, parent: Presence | None, depth: int
    ) -> Iterator[tuple[Presence, Presence | None, int]]:
        if each.peer.id not in shown:
            shown.add(each.peer.id)
            yield each, parent, depth
            for child in present:
                if child.peer.parent_id == each.peer.id:
                    yield from descend(child, each, depth + 1)

    for each in sorted(present, key=lambda each: each.peer.parent_id in ids):
        yield from descend(each, None, 0)


def _collisions(report: Report, parts: Sequence[Part]) -> Iterator[RenderableType]:
    """All this worktree's warnings are listed and quoted, and so many of the others'."""
    groups = [part.collisions for part in parts] or [report.collisions]
    quiet = others = 0
    for number, found in enumerate(groups):
        lines: list[RenderableType] = []
        for collision in sorted(found, key=lambda each: not each.is_news):
            quiet += not collision.is_news
            others += bool(number and collision.is_news)
            if others <= _OTHERS_LISTED if collision.is_news else quiet <= _QUIET_LISTED:
                lines += _collision(collision, 2 * bool(number), others <= _OTHERS_QUOTED)
        if lines and number:
            yield _Indented(Text(f"Seen from {parts[number].side.label}:", "cyan"), 0, 4)
        yield from [*lines, ""] if lines else []
    unlisted = {"collisions": others - _OTHERS_LISTED, "shared files": quiet - _QUIET_LISTED}
    for what, many in unlisted.items():
        if many > 0:
            yield Text(f"… and {many} more {what} (see --json)", "dim")


def _collision(collision: Collision, margin: int, with_quote: bool) -> Iterator[RenderableType]:
    colour = "cyan" if collision.resolvable else "bold yellow" if collision.is_news else "dim"
    mark = (" (resolvable)" * collision.resolvable, colour)
    heading = Text.assemble((collision.kind, colour), " ", (collision.place, "bold"), mark)
    yield _Indented(heading, margin)
    yield _Indented(Text(collision.explained), margin + 2)
    if collision.kind == kinds.CONFLICT and with_quote:
        for line in quoting.their_change(collision, None, 8):
            style = {"+": "green", "-": "red"}.get(line[:1], "dim")
            yield _Indented(Text(line, style), margin + 4, 1)
