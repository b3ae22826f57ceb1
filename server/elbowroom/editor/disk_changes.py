"""Changes that came to a file on disk under its unsaved text, and that a save would undo.

They are found from the texts alone, so they outlast their author's turn, and need no hook.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from elbowroom import system
from elbowroom.authorship import ledgers, lines
from elbowroom.authorship.credits import Author
from elbowroom.checkpoints import contents, losses, reported, versions
from elbowroom.checkpoints.losses import Loss
from elbowroom.collisions import kinds
from elbowroom.collisions.model import Collision, Party
from elbowroom.editor import saved_work, taking
from elbowroom.editor.window import Document, Window, same_text
from elbowroom.edits import combining
from elbowroom.edits.ranges import as_ranges
from elbowroom.errors import ElbowroomError
from elbowroom.peers.claims import Claim
from elbowroom.repo.files import saved_text
from elbowroom.text import Range, as_plain_text, line_numbers

_BASES = 4
_BYTES_COMPARED = 400
_BYTES_RESOLVED = 200_000  # this runs at each keystroke


class DiskChange(NamedTuple):
    collision: Collision
    author: Party | None  # None unless one peer surely made all of it
    offer: taking.Offer
    is_loss: bool = False  # it only took saved work away, so a save is the remedy
    loss: str | None = None  # the id that restores that work, if a checkpoint has seen it go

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


class _Found(NamedTuple):
    base: bytes
    others: bytes  # the base with all of the disk's changes but the loss of saved work
    theirs: taking.Offer | None
    lost: taking.Offer | None
    is_all_mine: bool  # of what is lost
    loss: Loss | None


@dataclass
class _Followed:
    bases: list[bytes] = field(default_factory=list)  # texts that the buffer may be made from
    start: bytes | None = None  # the file's text when the typing began
    tip: str | None = None  # HEAD at that time
    stamp: object = None
    disk: bytes | None = None
    compared: object = None
    found: _Found | None = None


class DiskChanges:
    def __init__(self, window: Window) -> None:
        self._window, self._room = window, window.room
        self._followed: dict[str, _Followed] = {}

    def find(self) -> dict[str, list[DiskChange]]:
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
            if followed.found:
                found[path] = list(self._described(path, document, followed.found))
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
        if followed.start != document.before_typing:  # a save may have come between two looks
            followed.start = document.before_typing
            followed.tip = self._room.checked_out(self._room.here)
            _add_base(followed, document.before_typing)
        if (stamp := system.stamp(self._room.here.file(path))) != followed.stamp:
            followed.stamp, followed.disk = stamp, None
            with suppress(ElbowroomError):  # the document's own check reports it
                followed.disk = saved_text(self._room.here, path)
        disk, mine = followed.disk, document.data
        last, is_fresh = followed.found, stamp and stamp[-1]
        # A formatter's text may be saved a moment before we hear that the buffer has it.
        if is_fresh and not last and disk != document.before_typing:
            return
        # A loss is recorded some time after it has happened.
        is_outdated = last and last.loss != self._loss_of(path, last.base)
        if followed.compared == (disk, mine) and not is_outdated:
            return
        followed.compared, followed.found = (disk, mine), None
        if disk is None or followed.bases == [disk] or document.has_held(disk):
            return
        # An undo can take the buffer back to an earlier base. Of two as near, the later counts.
        base = min(reversed(followed.bases), key=lambda each: _distance(each, mine))
        if same_text(base, disk):
            return
        old, own = taking.lines_in(base), taking.lines_in(mine)
        new, loss = taking.lines_in(disk), self._loss_of(path, base)
        victims = [credit.author for credit in loss.authors] if loss else []
        work = saved_work.between(self._room, path, followed.tip, old, new, victims)
        dispute = taking.Dispute(path, own, 0, len(own), old, work.disk_with_it)
        offer = taking.by_lines(dispute)
        if offer and (offer.meets or offer.replaced) and len(mine + disk) <= _BYTES_RESOLVED:
            offer = taking.by_syntax(dispute, offer)
        others = b"".join(work.disk_with_it)
        if offer and not offer.taken and not same_text(others, base):
            _add_base(followed, others)
        lost = work.is_lost and taking.by_lines(dispute._replace(theirs=work.base_without_it))
        followed.found = _Found(
            base,
            others,
            _naming(offer, own, work.replaced) if offer and offer.taken else None,
            lost if lost and lost.taken else None,
            work.is_all_mine,
            loss,
        )

    def _described(self, path: str, document: Document, found: _Found) -> Iterator[DiskChange]:
        root, total = self._room.here.root, len(taking.lines_in(document.data))

        def ranges_of(offer: taking.Offer) -> list[Range]:
            return as_ranges(((edit.start, edit.end) for edit in offer.taken), total)

        if found.theirs:
            ranges, author = ranges_of(found.theirs), self._author(path, found.base, found.others)
            who = f"{author.label} changed this file" if author else "This file changed"
            message = f"{who} on disk, under your unsaved text; "
            message += f"your save would undo that at {line_numbers(ranges)}."
            party = author or Party("disk", "the disk", None, root, "The disk")
            collision = Collision(kinds.OVERWRITE, path, ranges, party, message)
            yield DiskChange(collision, author, found.theirs)
        if found.lost:
            ranges, party = ranges_of(found.lost), Party("lost", "the disk", None, root, "The disk")
            what = "what you saved" if found.is_all_mine else "the uncommitted work"
            message = f"The file on disk has lost {what} at {line_numbers(ranges)}. "
            message += "You still have it here, and saving keeps it."
            collision = Collision(kinds.OVERWRITE, path, ranges, party, message)
            yield DiskChange(collision, None, found.lost, True, found.loss and found.loss.id)

    def _loss_of(self, path: str, text: bytes) -> Loss | None:
        room = self._room
        with suppress(ElbowroomError):
            content = reported.content_of(room, room.here, text)
            return losses.of_text(room.space.history, room.here.root, path, content)
        return None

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


def _naming(offer: taking.Offer, own: Sequence[bytes], saved: Collection[bytes]) -> taking.Offer:
    """The offer, which also names the saved lines of mine that it replaces."""
    numbers = [n + 1 for edit in offer.taken for n in range(edit.start, edit.end)]
    replaced = {n for n in numbers if lines.plain([own[n - 1]])[0] in saved} | {*offer.replaced}
    has_choice = bool(offer.replaced)
    return offer._replace(replaced=sorted(replaced), both=offer.both if has_choice else [])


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
