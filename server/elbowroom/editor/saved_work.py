"""Finds the part of a change on disk that only took away what the person had saved."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom.authorship import ledgers, lines
from elbowroom.checkpoints import effects
from elbowroom.errors import ElbowroomError
from elbowroom.peers import peers
from elbowroom.repo.room import Room


class SavedWork(NamedTuple):
    disk_with_it: Sequence[bytes]  # the disk's lines, with the lost work put back
    base_without_it: Sequence[bytes]
    is_lost: bool = False
    replaced: Collection[bytes] = ()  # the person's lines in whose place somebody wrote new ones


def between(
    room: Room, path: str, tip: str | None, base: Sequence[bytes], disk: Sequence[bytes]
) -> SavedWork:
    """`tip` is the commit that was checked out while the file held `base`."""
    with suppress(ElbowroomError):
        blob = _blob_at(room, tip, path)
        # After a commit or a pull, what has left the file may well be in git.
        if blob == _blob_at(room, room.checked_out(room.here), path):
            ledger = ledgers.of(room.space.history, room.here.root, path)
            return _split(base, disk, lines.of(effects.text_of(room, blob)), ledger)
    return SavedWork(disk, base)


def _blob_at(room: Room, commit: str | None, path: str) -> str | None:
    entry = room.git.entries(commit, [path])[path] if commit else None
    return entry[0] if entry else None


def _split(
    base: Sequence[bytes], disk: Sequence[bytes], committed: lines.Lines, ledger: ledgers.Ledger
) -> SavedWork:
    def is_persons(line: bytes) -> bool:
        credit = ledger.newest(line)
        return not (credit and credit.author and credit.author.kind == peers.AGENT)

    old, new = lines.plain(base), lines.plain(disk)
    before, after = lines.of(b"".join(base)), lines.of(b"".join(disk))
    gone = set(filter(is_persons, lines.work(before, committed) - lines.work(after, committed)))
    with_it, without_it, is_lost, replaced = list(disk), list(base), False, set[bytes]()
    for hunk in reversed(lines.hunks(old, new)):
        added, removed = lines.added_and_removed(old, new, [hunk])
        if gone.isdisjoint([*removed, *map(lines.deletion_of, added)]):
            continue
        if all(line in committed or not line.strip() for line in added):
            with_it[hunk.new_start : hunk.new_end] = base[hunk.start : hunk.end]
            without_it[hunk.start : hunk.end] = disk[hunk.new_start : hunk.new_end]
            is_lost = True
        else:
            replaced |= gone.intersection(removed)
    return SavedWork(with_it, without_it, is_lost, replaced)
