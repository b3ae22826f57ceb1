"""Changes that came to a file on disk under its unsaved text, and that a save would undo.

They are found from the texts alone, so they outlast their author's turn, and need no hook.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from elbowroom import system
from elbowroom.authorship import ledgers, lines
from elbowroom.authorship.credits import Author
from elbowroom.checkpoints import contents, losses, versions
from elbowroom.collisions import kinds
from elbowroom.collisions.model import Collision, Party
from elbowroom.editor import taking
from elbowroom.editor.window import Document, Window, same_text
from elbowroom.edits import combining
from elbowroom.edits.ranges import as_ranges
from elbowroom.errors import ElbowroomError
from elbowroom.peers.claims import Claim
from elbowroom.repo.files import saved_text
from elbowroom.text import as_plain_text, line_numbers

_BASES = 4
_BYTES_COMPARED = 400
_BYTES_RESOLVED = 200_000  # this runs at each keystroke


class DiskChange(NamedTuple):
    collision: Collision
    author: Party | None  # None unless one peer surely made all of it
    offers: list[taking.Offer]

    def added_to(self, found: Sequence[Collision], writing: Sequence[Claim]) -> list[Collision]:
        """It replaces the warning that its author has just written those lines."""
        own = self.collision
        holders = {
            claim.peer.id
            for claim in writing
            if (claim.announced or claim.unsaved) and claim.covers(own.path or "")
        }
        repeated = {own.peer.id} - holders
        return [own, *(c for c in found if c.kind != kinds.OVERWRITE or c.peer.id not in repeated)]


@dataclass
class _Followed:
    bases: list[bytes] = field(default_factory=list)  # texts that the buffer may be made from
    is_typed_in: bool = False
    stamp: object = None
    disk: bytes | None = None
    compared: object = None
    found: tuple[bytes, taking.Offer] | None = None  # with the base that it was found from


class DiskChanges:
    def __init__(self, window: Window) -> None:
        self._window, self._room = window, window.room
        self._followed: dict[str, _Followed] = {}

    def find(self) -> dict[str, DiskChange]:
        documents, found = self._window.documents, {}
        self._followed = {path: each for path, each in self._followed.items() if path in documents}
        for path, document in documents.items():
            if not document.unsaved or document.unreadable:
                self._followed[path] = _Followed([document.data])
                continue
            if path not in self._followed:
                self._followed[path] = _Followed(self._kept_texts(path))
            followed = self._followed[path]
            self._compare(path, document, followed)
            if followed.found and followed.disk is not None:
                found[path] = self._described(path, document, followed.disk, *followed.found)
        return found

    def _kept_texts(self, path: str) -> list[bytes]:
        """A document that opens unsaved, as after a restart, does not say what it was made from."""
        room, texts = self._room, []
        history, root = room.space.history, room.here.root
        with suppress(ElbowroomError):
            kept: list[tuple[float, str | None]] = [
                (each.at, each.content) for each in versions.listed(history, root, path)
            ]
            kept += [
                (loss.at, loss.content)
                for loss in losses.listed(history)
                if (loss.worktree, loss.path) == (root, path)
            ]
            newest = sorted(kept, key=lambda each: each[0])[1 - _BASES :]
            texts = [contents.read(history, content) for _, content in newest if content]
        return [text for text in texts if text is not None]

    def _compare(self, path: str, document: Document, followed: _Followed) -> None:
        if not followed.is_typed_in:
            followed.is_typed_in = True
            _add_base(followed, document.before_typing)
        if (stamp := system.stamp(self._room.here.file(path))) != followed.stamp:
            followed.stamp, followed.disk = stamp, None
            with suppress(ElbowroomError):  # the document's own check reports it
                followed.disk = saved_text(self._room.here, path)
        disk, mine = followed.disk, document.data
        if followed.compared == (disk, mine):
            return
        followed.compared, followed.found = (disk, mine), None
        if disk is None or followed.bases == [disk]:
            return
        # An undo can take the buffer back to an earlier base. Of two as near, the later counts.
        base = min(reversed(followed.bases), key=lambda each: _distance(each, mine))
        if same_text(base, disk):
            return
        old, own, new = map(taking.lines_in, (base, mine, disk))
        dispute = taking.Dispute(path, own, 0, len(own), old, new)
        offer = taking.by_lines(dispute)
        if offer and (offer.meets or offer.replaced) and len(mine + disk) <= _BYTES_RESOLVED:
            offer = taking.by_syntax(dispute, offer)
        if offer and offer.taken:
            followed.found = (base, offer)
        elif offer:
            _add_base(followed, disk)

    def _described(
        self, path: str, document: Document, disk: bytes, base: bytes, offer: taking.Offer
    ) -> DiskChange:
        total = len(taking.lines_in(document.data))
        ranges = as_ranges(((edit.start, edit.end) for edit in offer.taken), total)
        author = self._author(path, base, disk)
        who = f"{author.label} changed this file" if author else "This file changed"
        message = f"{who} on disk, under your unsaved text; "
        message += f"your save would undo that at {line_numbers(ranges)}."
        party = author or Party("disk", "the disk", None, self._room.here.root, "The disk")
        return DiskChange(Collision(kinds.OVERWRITE, path, ranges, party, message), author, [offer])

    def _author(self, path: str, base: bytes, disk: bytes) -> Party | None:
        room, authors = self._room, set[Author | None]()
        old, new = lines.split(base), lines.split(disk)
        with suppress(ElbowroomError):
            ledger = ledgers.of(room.space.history, room.here.root, path)
            for hunk in lines.hunks(old, new):
                found = ledger.who_wrote(*lines.added_and_removed(old, new, [hunk]))
                authors |= {each.author if each.is_certain else None for each in found} or {None}
        author = authors.pop() if len(authors) == 1 else None
        return author and Party.of_author(author, None, room.here.root)


def _add_base(followed: _Followed, text: bytes) -> None:
    followed.bases = [*(each for each in followed.bases if each != text), text][-_BASES:]


def _distance(one: bytes, other: bytes) -> int:
    """About how many bytes must be typed or deleted to make one text of the other."""
    old, new = (taking.lines_in(as_plain_text(text)) for text in (one, other))
    total = 0
    for start, end, new_start, new_end in combining.changes(old, new):
        before, after = b"".join(old[start:end]), b"".join(new[new_start:new_end])
        matcher = SequenceMatcher(None, before[:_BYTES_COMPARED], after[:_BYTES_COMPARED], False)
        shared = sum(block.size for block in matcher.get_matching_blocks())
        total += len(before) + len(after) - 2 * shared
    return total
