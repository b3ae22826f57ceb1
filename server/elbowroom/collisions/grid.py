"""The matrix as cells, one for each worktree and side. `status --watch` and the dashboard show it.

A check tells a collision with the default branch's commits once, and not again for each worktree
that has those commits. Git would still refuse such a pair, so its cells point to the collision.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations
from typing import NamedTuple

from elbowroom.breaks.model import Break
from elbowroom.breaks.search import Search
from elbowroom.collisions import kinds
from elbowroom.collisions.matrix import Matrix
from elbowroom.collisions.model import Collision, Party
from elbowroom.collisions.participants import Participants
from elbowroom.collisions.report import Omission, Outcome, Report, Why
from elbowroom.errors import ElbowroomError
from elbowroom.merge.compare import Comparison
from elbowroom.merge.own_work import OwnWork
from elbowroom.merge.sides import Side
from elbowroom.merge.three_way import CONFLICT, UNKNOWN, Cause, Overlap
from elbowroom.repo import other_machines

UNCHECKED, ELSEWHERE, LEFT_OUT, CLEAR = "unchecked", "elsewhere", "left-out", "clear"
REBASE = "rebase"  # `git merge` would conflict, but only because it does not know copied commits
WORKTREE, COMMITS, MACHINE = "worktree", "commits", "machine"

Position = tuple[int, int]  # a row and a column


class Column(NamedTuple):
    key: str
    kind: str  # WORKTREE, COMMITS or MACHINE
    name: str
    branch: str | None = None
    uncommitted: frozenset[str] = frozenset()  # unsaved files too


class Pointer(NamedTuple):
    """A collision of a pair that the check of its row does not list."""

    kind: str  # CONFLICT, BREAKS or SHARED_FILE of `kinds`, or REBASE or UNCHECKED
    path: str
    shown_at: Position | None  # None if the default branch has since changed those lines again


class Cell(NamedTuple):
    """What a check in the row's worktree says of one column."""

    report: Report
    pointers: Sequence[Pointer] = ()

    @property
    def state(self) -> str:
        """The first thing to know of it: a kind of collision, or one of the states above."""
        report, pointed = self.report, {each.kind for each in self.pointers}
        if report.outcome is Outcome.COLLIDES:
            return report.warnings[0].kind
        if report.outcome is Outcome.NOT_FULLY_CHECKED:
            return UNCHECKED
        if report.left_out:
            return LEFT_OUT
        if pointed & {kinds.CONFLICT, kinds.BREAKS}:
            return ELSEWHERE
        found = pointed | {each.kind for each in _subjects(self)}
        for state in (UNCHECKED, REBASE):
            if state in found:
                return state
        if report.collisions:
            return report.collisions[0].kind
        return kinds.SHARED_FILE if pointed else CLEAR


class Grid(NamedTuple):
    columns: list[Column]  # the rows' worktrees, the default branch's refs, other machines
    cells: list[list[Cell]]

    def cell(self, at: Position) -> Cell:
        return self.cells[at[0]][at[1]]


class _Subject(NamedTuple):
    """What a collision is about, in a form that can be matched from either side."""

    kind: str
    mine: str
    theirs: str

    @classmethod
    def of(cls, found: Overlap | Break) -> "_Subject":
        if isinstance(found, Overlap):
            return cls(_kind_of(found), found.path, found.their_path)
        return cls(kinds.BREAKS, found.mine.path, found.theirs.path)

    def mirrored(self) -> "_Subject":
        return _Subject(self.kind, self.theirs, self.mine)


def _kind_of(overlap: Overlap) -> str:
    if overlap.cause in (Cause.I_MUST_REBASE, Cause.THEY_MUST_REBASE):
        return REBASE
    return {CONFLICT: kinds.CONFLICT, UNKNOWN: UNCHECKED}.get(overlap.outcome, kinds.SHARED_FILE)


def of(found: Matrix) -> Grid:
    participants = Participants(found.room, None, found.room.here, {}, (), found.look)
    participants.read_space(None)
    for row in found.rows:  # one may have been removed since it was checked
        participants.heads.setdefault(row.worktree, found.room.head(row.worktree))
    sides = [participants.side(row.worktree) for row in found.rows]
    columns = _columns(found, participants, sides)
    cells = [[_cell(row.report, column) for column in columns] for row in found.rows]
    grid = Grid(columns, cells)
    for y, x in combinations(range(len(sides)), 2):
        try:
            inherited = [
                *_inherited_conflicts(participants, sides[y], sides[x]),
                *_through_commits(participants, grid, sides, y, x),
                *(each.mirrored() for each in _through_commits(participants, grid, sides, x, y)),
            ]
        except ElbowroomError as error:
            cells[y][x], cells[x][y] = _failed(cells[y][x], error), _failed(cells[x][y], error)
            continue
        cells[y][x] = _with_pointers(grid, y, x, inherited)
        cells[x][y] = _with_pointers(grid, x, y, [each.mirrored() for each in inherited])
    return grid


def uncommitted_in(collision: Collision, row: Column, column: Column) -> list[str]:
    """The names of the worktrees that have not committed their file of this collision."""
    if not (found := collision.overlap or collision.broken) or row == column:
        return []
    _, mine, theirs = _Subject.of(found)
    return [side.name for side, path in ((row, mine), (column, theirs)) if path in side.uncommitted]


def _columns(found: Matrix, participants: Participants, sides: Sequence[Side]) -> list[Column]:
    columns = [
        Column(row.worktree.root, WORKTREE, row.name, side.head.branch, _uncommitted(side))
        for row, side in zip(found.rows, sides, strict=True)
    ]
    refs, machines = participants.default.copies, []
    with suppress(ElbowroomError):  # the rows have the failure
        refs = participants.mainlines
        machines = [work for work in other_machines.work(found.room.space, None) if work.files]
    columns += [Column(_key(Party.of_branch(ref.name)), COMMITS, ref.name) for ref in refs]
    columns += [Column(work.place, MACHINE, work.place, work.branch) for work in machines]
    by_key = {column.key: column for column in columns}
    # A fetch or a sync during the checks must not leave a collision without a cell.
    for party in (each.peer for row in found.rows for each in row.report.collisions):
        kind = (
            MACHINE if party.id.startswith("remote:") else WORKTREE if party.worktree else COMMITS
        )
        by_key.setdefault(_key(party), Column(_key(party), kind, party.worktree or party.name))
    return list(by_key.values())


def _uncommitted(side: Side) -> frozenset[str]:
    try:
        return frozenset([*side.uncommitted(), *side.drafted] if side.tip else [])
    except ElbowroomError:  # its row has the failure
        return frozenset()


def _key(party: Party) -> str:
    return party.worktree or party.id


def _cell(report: Report, column: Column) -> Cell:
    def applies(omission: Omission) -> bool:
        if omission.party:
            return _key(omission.party) == column.key
        if omission.cause is Why.SYNC_BEHIND:
            return column.kind == MACHINE
        return omission.cause is not Why.NO_DEFAULT_BRANCH

    collisions = [each for each in report.collisions if _key(each.peer) == column.key]
    return Cell(Report(collisions, report.problems, list(filter(applies, report.omissions))))


def _failed(cell: Cell, error: ElbowroomError) -> Cell:
    return Cell(Report.combined([cell.report, Report(problems=[str(error)])]))


def _inherited_conflicts(participants: Participants, me: Side, other: Side) -> list[_Subject]:
    """All that may not merge, if only one has some of the default branch's commits."""
    if not (me.tip and other.tip):
        return []
    room, tips = participants.room, [each.tip for each in participants.mainlines]
    bases = room.git.merge_bases(me.tip, other.tip)
    works = OwnWork(room, me, other, tips, mine=True), OwnWork(room, other, me, tips, mine=False)
    if not (bases and any(work.starts(bases) for work in works)):
        return []
    overlaps = Comparison(room, me, other, [], []).whole_worktree()
    return [each for each in map(_Subject.of, overlaps) if each.kind != kinds.SHARED_FILE]


def _through_commits(
    participants: Participants, grid: Grid, sides: Sequence[Side], y: int, x: int
) -> list[_Subject]:
    """The row's rebases and breaks with the default branch that hold for the other side too."""
    room, me, other = participants.room, sides[y], sides[x]
    known = {at: list(_subjects(grid.cell(at))) for at in _with_commits(grid, y)}
    # A comparison takes a side without work of its own as finished, and asks for no rebase.
    same = {ref.name for ref in participants.default.copies if ref.tip == other.tip}
    found = [
        each
        for (_, column), subjects in known.items()
        for each in subjects
        if each.kind == REBASE and grid.columns[column].name in same
    ]
    # Breaks are costly, so they are sought only where the default branch has one.
    if other.tip and any(each.kind == kinds.BREAKS for each in chain(*known.values())):
        sought = Search(room, me, None, quick=False).against(Comparison(room, me, other, [], []))
        found += map(_Subject.of, sought.breaks)  # the rows' own checks have the gaps
    return found


def _with_commits(grid: Grid, y: int) -> list[Position]:
    return [(y, x) for x, column in enumerate(grid.columns) if column.kind == COMMITS]


def _subjects(cell: Cell) -> Iterator[_Subject]:
    for collision in cell.report.collisions:
        if found := collision.overlap or collision.broken:
            yield _Subject.of(found)


def _with_pointers(grid: Grid, y: int, x: int, inherited: Sequence[_Subject]) -> Cell:
    cell, mirror = grid.cells[y][x], (x, y)
    if cell.report.left_out:
        return cell
    places = [*_with_commits(grid, y), *_with_commits(grid, x), mirror]
    listed = {at: _keys(_subjects(grid.cell(at))) for at in places}
    opposite = [each.mirrored() for each in _subjects(grid.cell(mirror))]
    told, pointers = _keys(_subjects(cell)), []
    for subject in [*inherited, *opposite]:
        if subject.kind != kinds.SHARED_FILE and told.isdisjoint(keys := _keys([subject])):
            told |= keys
            shown_at = next((at for at in places if keys & listed[at]), None)
            pointers.append(Pointer(subject.kind, subject.mine, shown_at))
    told_files = {path for _, path in told}
    shared = dict.fromkeys(
        each.mine for each in opposite if told_files.isdisjoint([each.mine, each.theirs])
    )
    pointers += [Pointer(kinds.SHARED_FILE, path, mirror) for path in shared]
    return cell._replace(pointers=pointers)


def _keys(subjects: Iterable[_Subject]) -> set[tuple[str, str]]:
    """Two subjects are the same if they have a kind and a file in common."""
    return {(each.kind, path) for each in subjects for path in (each.mine, each.theirs)}
