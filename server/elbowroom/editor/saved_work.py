"""Finds the part of a change on disk that only took away saved work: the person's, or a loss."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom.authorship import ledgers, lines
from elbowroom.authorship.credits import UNKNOWN, Author
from elbowroom.checkpoints import effects
from elbowroom.errors import ElbowroomError
from elbowroom.peers import peers
from elbowroom.repo.room import Room


class SavedWork(NamedTuple):
    disk_with_it: Sequence[bytes]  # the disk's lines, with the lost work put back
    base_without_it: Sequence[bytes]
    is_lost: bool = False
    is_all_mine: bool = True  # of what is lost
    replaced: Collection[bytes] = ()  # the person's lines in whose place somebody wrote new ones


def between(
    room: Room,
    path: str,
    tip: str | None,
    base: Sequence[bytes],
    disk: Sequence[bytes],
    victims: Collection[Author | None],
) -> SavedWork:
    """`tip` is the commit that was checked out while the file held `base`.

    An agent's lines count only if it is among a loss's `victims`: it may have meant them to go.
    """
    with suppress(ElbowroomError):
        blob = _blob_at(room, tip, path)
        # After a commit or a pull, what has left the file may well be in git.
        if blob == _blob_at(room, room.checked_out(room.here), path):
            ledger = ledgers.of(room.space.history, room.here.root, path)
            return _split(base, disk, lines.of(effects.text_of(room, blob)), ledger, victims)
    return SavedWork(disk, base)


def _blob_at(room: Room, commit: str | None, path: str) -> str | None:
    entry = room.git.entries(commit, [path])[path] if commit else None
    return entry[0] if entry else None


def _split(
    base: Sequence[bytes],
    disk: Sequence[bytes],
    committed: lines.Lines,
    ledger: ledgers.Ledger,
    victims: Collection[Author | None],
) -> SavedWork:
    def agent_of(line: bytes) -> Author | None:
        author = (ledger.newest(line) or UNKNOWN).author
        return author if author and author.kind == peers.AGENT else None

    old, new = lines.plain(base), lines.plain(disk)
    before, after = lines.of(b"".join(base)), lines.of(b"".join(disk))
    gone = {e: agent_of(e) for e in lines.work(before, committed) - lines.work(after, committed)}
    mine = {line for line, agent in gone.items() if agent is None}
    guarded = mine | {line for line, agent in gone.items() if agent in victims}
    with_it, without_it, lost, replaced = list(disk), list(base), set[bytes](), set[bytes]()
    for hunk in reversed(lines.hunks(old, new)):
        added, removed = lines.added_and_removed(old, new, [hunk])
        if guarded.isdisjoint(work := gone.keys() & {*removed, *map(lines.deletion_of, added)}):
            continue
        if all(line in committed or not line.strip() for line in added):
            with_it[hunk.new_start : hunk.new_end] = base[hunk.start : hunk.end]
            without_it[hunk.start : hunk.end] = disk[hunk.new_start : hunk.new_end]
            lost |= work
        else:
            replaced |= mine.intersection(removed)
    return SavedWork(with_it, without_it, bool(lost), lost <= mine, replaced)
