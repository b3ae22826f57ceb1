"""Whose uncommitted lines a commit needs in order to work."""

from collections.abc import Sequence
from typing import NamedTuple

from elbowroom.authorship import ledgers, lines
from elbowroom.authorship.credits import Credit
from elbowroom.breaks import needs
from elbowroom.breaks.files import EditedFiles, SideFiles
from elbowroom.breaks.needs import Need
from elbowroom.breaks.search import failing_plainly
from elbowroom.breaks.symbols import languages
from elbowroom.committing.callers import Caller
from elbowroom.committing.shares import Share
from elbowroom.merge.sides import Side
from elbowroom.repo.room import Room
from elbowroom.text import as_plain_text


class Needed(NamedTuple):
    need: Need
    credit: Credit  # of the lines that are needed


def of_shares(room: Room, caller: Caller, shares: Sequence[Share]) -> list[Needed]:
    """Before the commit is made. Where nobody else has work in source files, it reads nothing."""
    sources = [share for share in shares if languages.name_of(share.path)]
    left = {
        share.path: others
        for share in sources
        if (others := [credit for credit in share.left if not caller.may_own(credit)])
    }
    shared = {languages.name_of(path) for path in left}
    taken = [each for each in sources if each.taken and languages.name_of(each.path) in shared]
    if not taken:
        return []
    head = room.head(room.here)
    before = SideFiles.of_commit(room, head.tip or "")
    on_disk = SideFiles(room, Side(room, head, room.here), head.tip or "")
    blobs = room.git.blobs([share.entry.id for share in taken if share.entry])
    texts = {s.path: as_plain_text(blobs[s.entry.id]) if s.entry else None for s in taken}
    sides = before, EditedFiles(room, before, texts), on_disk
    before.prefetch([*texts, *left])
    with failing_plainly():
        found = [need for path in texts for need in needs.of_new_uses(*sides, path)]
        found += [need for path in left for need in needs.of_old_uses(*sides, path)]
    named = {need.path for need in found if need.name != need.path}
    needed = {
        (need.path, need.name, credit.label): Needed(need, credit)
        for need in found
        if need.path in left and not (need.name == need.path and need.path in named)
        for credit in _authors(room, need) or left[need.path]
        if not caller.may_own(credit)
    }
    return [needed[key] for key in sorted(needed)]


def _authors(room: Room, need: Need) -> list[Credit]:
    ledger = ledgers.of(room.space.history, room.here.root, need.path)
    return ledger.who_wrote(lines.plain(need.added), lines.plain(need.removed))
