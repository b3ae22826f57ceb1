"""`elbowroom status --watch`: who is where, and how every worktree stands with every other."""

import json
import time
from collections.abc import Iterator
from contextlib import closing

from rich.console import Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from elbowroom.cli import terminal
from elbowroom.collisions import grid, matrix, whole_repository, wording
from elbowroom.collisions.grid import Cell, Grid
from elbowroom.collisions.matrix import Matrix
from elbowroom.collisions.whole_repository import WholeRepository
from elbowroom.repo.room import Room
from elbowroom.supervision import needs
from elbowroom.supervision.needs import Overview
from elbowroom.text import one_line

_SHORTEST_PAUSE, _PAUSE_FACTOR = 1.0, 5
_LEGEND = "A number counts collisions.  · clear   ? not fully checked   - left out"
_RARE_SIGNS = {
    grid.ELSEWHERE: (">", "collides through the default branch's commits: see its column"),
    grid.REBASE: ("r", "merges only after a rebase"),
}

Look = tuple[Overview, Matrix, WholeRepository, Grid | None]


def watch(folder: str, *, as_json: bool) -> int:
    """Without a terminal, each change is printed anew; as JSON, on one line."""
    room, console = Room(folder, read_only=True), terminal.console()
    if as_json or not console.is_terminal:
        last = None
        for look in _looks(room, with_grid=not as_json):
            people, found, whole, drawn = look
            state: list[object] = [wording.as_data(whole.here, people.as_json(), whole)]
            state += [] if as_json else [wording.as_data(row.report, None) for row in found.rows]
            state += [_headings(drawn), _signs(drawn)] if drawn else []
            if state != last and as_json:
                print(json.dumps(state[0]), flush=True)
            elif state != last:
                console.print(_view(room, look), end="\n\n")
            last = state
    with Live(console=console, screen=True, auto_refresh=False) as screen:
        for look in _looks(room, with_grid=True):
            screen.update(
                Group(_view(room, look, on_screen=True), Text("\nCtrl+C ends this.", "dim")),
                refresh=True,
            )
    return 0


def _looks(room: Room, *, with_grid: bool) -> Iterator[Look]:
    while True:
        started = time.monotonic()
        with closing(room.space):  # while a reader has it open, no writer can remove the log
            found = matrix.of(room)
            people = needs.overview(room)
            whole = whole_repository.of(room, found, people.present)
            drawn = grid.of(found) if with_grid and len(found.rows) > 1 else None
        cost = time.monotonic() - started
        yield people, found, whole, drawn
        # Who needs the user is cheap to know, and does not wait for the next check.
        for _ in range(int(cost * _PAUSE_FACTOR / _SHORTEST_PAUSE)):
            time.sleep(_SHORTEST_PAUSE)
            with closing(room.space):
                people = needs.overview(room)
            yield people, found, whole, drawn
        time.sleep(_SHORTEST_PAUSE)


def _view(room: Room, look: Look, *, on_screen: bool = False) -> RenderableType:
    people, _, whole, drawn = look
    parts = [*terminal.view(room, whole.report, people, whole.parts)]
    parts += [Text(f"Could not check: {problem}", "red") for problem in whole.report.problems]
    if drawn:
        table: list[RenderableType] = [_table(drawn), Text(_LEGEND, "dim")]
        used = {cell.state for row in drawn.cells for cell in row}
        table += [Text(" ".join(key), "dim") for state, key in _RARE_SIGNS.items() if state in used]
        # A screen cuts off what does not fit, so the table comes first unless an agent waits.
        leads = on_screen and not any(each.needs for each in people.standings)
        parts = [*table, "", *parts] if leads else [*parts, "", *table]
    return Group(*parts)


def _table(drawn: Grid) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1), header_style="dim")
    table.add_column("Collisions between", overflow="fold")  # cut names could look the same
    for heading in _headings(drawn):
        table.add_column(Text(heading), justify="right", min_width=2, overflow="fold")
    for number, (row, signs) in enumerate(zip(drawn.columns, _signs(drawn), strict=False), 1):
        table.add_row(Text(f"{number} {one_line(row.name)}"), *signs)
    return table


def _headings(drawn: Grid) -> list[str]:
    return [
        str(number) if number <= len(drawn.cells) else one_line(column.name)
        for number, column in enumerate(drawn.columns, 1)
    ]


def _signs(drawn: Grid) -> list[list[Text]]:
    return [list(map(_sign, row)) for row in drawn.cells]


def _sign(cell: Cell) -> Text:
    collisions = str(len(cell.report.warnings) or "")
    state = cell.state
    if marks := collisions + ("?" if cell.report.reasons or state == grid.UNCHECKED else ""):
        return Text(marks, "bold yellow")
    if state in _RARE_SIGNS:
        return Text(_RARE_SIGNS[state][0], "yellow")
    return Text("-" if state == grid.LEFT_OUT else "·", "dim")
