"""Where in a text each author's uncommitted lines are."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from elbowroom import limits
from elbowroom.authorship import lines
from elbowroom.authorship.credits import Credit
from elbowroom.authorship.ledgers import Ledger
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room


class Span(NamedTuple):
    """Lines [start, end), counted from 0. An empty span stands where its author deleted lines."""

    start: int
    end: int
    credit: Credit


def of(room: Room, worktree: Worktree, path: str, text: bytes, ledger: Ledger) -> list[Span]:
    tip = room.checked_out(worktree)
    entry = room.git.entries(tip, [path])[path] if tip else None
    is_read = entry and 0 < entry[2] <= limits.FILE_BYTES
    committed = room.git.blobs([entry[0]])[entry[0]] if entry and is_read else b""
    return list(_between(lines.split(committed), lines.split(text), ledger))


def _between(old: list[bytes], new: list[bytes], ledger: Ledger) -> Iterator[Span]:
    """A blank line, or one that several have written, goes with the line before it."""
    for hunk in lines.hunks(old, new):
        added, removed = lines.added_and_removed(old, new, [hunk])
        if not (authors := ledger.who_wrote(added, removed)):
            continue
        if not added:
            yield Span(hunk.new_start, hunk.new_end, authors[-1])
        credits: list[Credit] = []
        for line in added:
            known = ledger.all_of(line)
            is_telling = len({each.author for each in known}) == 1
            credits.append(known[0] if is_telling else credits[-1] if credits else authors[-1])
        start = hunk.new_start
        for credit, run in groupby(credits):
            end = start + len(list(run))
            yield from [Span(start, end, credit)] if credit.is_work else ()
            start = end
