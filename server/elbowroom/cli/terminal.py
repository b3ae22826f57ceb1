"""Peers and collisions for a person at a terminal. Others' text is never read as markup."""

import os
import time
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
from elbowroom.supervision import needs
from elbowroom.supervision.needs import Overview, Standing
from elbowroom.text import age, listing, one_line, quoted

_QUIET_LISTED = 10
_OTHERS_LISTED = 40
_OTHERS_QUOTED = 5
_ALIGNED_CHARS = 24  # one longer name must not push all the others' columns aside
_UNWRAPPED = 100_000
_STATE_STYLES = {needs.WORKING: "green", needs.DONE: "dim", needs.REVIEW: "yellow"}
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


def show(room: Room, report: Report, people: Overview | None, parts: Sequence[Part] = ()) -> None:
    terminal = console()
    for each in view(room, report, people, parts):
        terminal.print(each)


def view(
    room: Room, report: Report, people: Overview | None, parts: Sequence[Part] = ()
) -> Iterator[RenderableType]:
    """`parts` divide the collisions of a report on the whole repository by worktree."""
    if people is not None:
        branch = room.head(room.here).branch
        yield Text.assemble((one_line(room.here.root), "bold"), _on(branch))
        yield ""
        if any(people):
            yield from _peers(people)
        else:
            yield "Nobody is here: no editor or agent is connected."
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


def _peers(people: Overview) -> Iterator[RenderableType]:
    """Those that need their user come first, each with its subagents."""
    standings = {each.peer.id: each for each in people.standings}
    by_id = {each.peer.id: each for each in people.present}
    by_id |= {e.peer.id: Presence(e.peer, e.branch, []) for e in people.standings if e.is_gone}
    waiting = [peer_id for peer_id, each in standings.items() if each.needs]
    if waiting:
        yield Text(needs.headline(people.standings), "bold yellow")
    family = list(_families([by_id[peer_id] for peer_id in dict.fromkeys([*waiting, *by_id])]))
    names = [f"{'└ ' * bool(depth)}{each.peer.name}" for each, _, depth in family]
    width = max(len(name) for name in ["", *names] if len(name) <= _ALIGNED_CHARS)
    states = [_state(each, standings.get(each.peer.id)) for each, _, _ in family]
    state_width = max(len(words) for words, _ in states)
    are_waiting = bool(waiting)
    for (each, parent, depth), name, (words, colour) in zip(family, names, states, strict=True):
        peer, margin = each.peer, 2 * max(depth - 1, 0)
        if are_waiting and not depth and peer.id not in waiting:
            are_waiting = False
            yield ""
        heading = Text.assemble(
            (name.ljust(width - margin), "bold"), "  ", (words.ljust(state_width), colour)
        )
        if parent is None or parent.peer.worktree != peer.worktree:
            heading.append(f"  {one_line(each.branch or '-')}", "cyan")
            folder = os.path.basename(peer.worktree)
            if not (each.branch and folder.endswith(each.branch.rpartition("/")[2])):
                heading.append(f"  in {one_line(folder)}", "dim")
        standing = standings.get(peer.id)
        if standing and standing.needs:
            gone = ", has left" if standing.is_gone else ""
            heading.append(f"  for {age(time.time() - standing.since)}{gone}", "dim")
        yield _Indented(heading, margin, 4)
        for detail in _details(each, standing):
            yield _Indented(detail, margin + 4, 2)


def _state(present: Presence, standing: Standing | None) -> tuple[str, str]:
    """With its colour."""
    if present.waits:
        return "waiting", "yellow"
    if standing is None:
        return present.status, "green" if present.peer.active else "dim"
    return standing.label, _STATE_STYLES.get(standing.state, "bold yellow")


def _details(present: Presence, standing: Standing | None) -> Iterator[Text]:
    if standing and standing.question and not standing.asker:  # or it stands under the subagent
        yield Text(f"asks {quoted(standing.question, len(standing.question))}", "yellow")
    doing = present.peer.doing and quoted(present.peer.doing)
    yield from map(Text, filter(None, [doing, present.holdings()]))
    if present.waits:
        yield Text(present.waiting(), "yellow")
    if standing and standing.state != needs.WORKING:
        places = {"uncommitted": standing.uncommitted, "committed, not landed": standing.committed}
        for place, paths in places.items():
            if paths:
                yield Text(f"{place}: {listing([one_line(path, 120) for path in paths], 4)}")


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
