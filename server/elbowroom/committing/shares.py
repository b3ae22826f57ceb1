"""The caller's share of one file: what the commit gets, and what is staged afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from elbowroom import limits
from elbowroom.authorship import replay, weave
from elbowroom.authorship.credits import UNKNOWN, Credit
from elbowroom.authorship.ledgers import Ledger
from elbowroom.authorship.record import BROUGHT, WRITTEN, Change
from elbowroom.authorship.replay import Text, Woven
from elbowroom.authorship.weave import NOBODY, Line, Owners
from elbowroom.checkpoints import effects
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.committing.callers import Caller
from elbowroom.git import committing as git_commit
from elbowroom.git.committing import IndexEntry
from elbowroom.repo.room import Room
from elbowroom.text import as_plain_text, is_binary, joined_ranges, line_numbers


@dataclass
class Share:
    path: str
    entry: IndexEntry | None  # in the new commit
    staged: IndexEntry | None  # in the index afterwards
    taken: str = ""  # what the commit gets, in words; empty for nothing
    left: Owners = NOBODY  # whose changes stay uncommitted
    unclear: list[str] = field(default_factory=list)  # why it cannot be committed
    needs_path: bool = False  # more of it would be taken if the command named it


@dataclass
class File:
    room: Room
    caller: Caller
    is_given: bool  # the command names it, or a folder above it
    seen: Seen
    ledger: Ledger
    changes: list[Change]
    committed: IndexEntry | None
    staged: IndexEntry | None
    on_disk: IndexEntry | None  # as `git add` would store it

    def share(self) -> Share:
        if self.committed == self.on_disk:
            return self._nothing(NOBODY)
        woven = self._woven()
        return self._of_lines(woven) if woven else self._of_whole(self._writers())

    def _takes(self, owners: Owners) -> bool:
        return bool(owners) and all(
            self.caller.owns(each, path_is_given=self.is_given) for each in owners
        )

    def _is_mixed(self, owners: Owners) -> bool:
        return not self._takes(owners) and any(self._takes(frozenset([each])) for each in owners)

    def _others(self, owners: Owners) -> str:
        labels = {each.label for each in owners if not self._takes(frozenset([each]))}
        return f"work {' and work '.join(sorted(labels))}"

    def _nothing(self, left: Owners, *unclear: str) -> Share:
        return Share(self.seen.path, self.committed, self.staged, "", left, list(unclear))

    @cached_property
    def _revisions(self) -> list[Change]:
        """They end with the file as it is, also where the record does not."""
        listed, seen = self.changes, self.seen
        if listed and (listed[-1].after, listed[-1].base) == (seen.content, seen.base):
            return listed
        now = Change("", seen.path, None, seen.content, seen.base, BROUGHT, UNKNOWN, 0.0, False)
        return [*listed, now._replace(has_lines=not seen.is_opaque)]

    def _blob(self, entry: IndexEntry | None) -> bytes | None:
        return self.room.git.blobs([entry.id])[entry.id] if entry else None

    def _woven(self) -> Woven | None:
        """None for a file that has no lines, or whose text is not kept."""
        entries = list(filter(None, (self.committed, self.on_disk)))
        if self.seen.is_opaque or not all(entry.is_file for entry in entries):
            return None
        both = [self._blob(self.committed), self._blob(self.on_disk)]
        if any(is_binary(data) or len(data) > limits.FILE_BYTES for data in filter(None, both)):
            return None
        raw = effects.text_of(self.room, self.seen.content)

        def read(revision: Change) -> tuple[Text, Text] | None:
            base, data = (effects.text_of(self.room, id) for id in (revision.base, revision.after))
            if not revision.has_lines or (base is None, data is None) != (
                revision.base is None,
                revision.after is None,
            ):
                return None
            if data is not None and not revision.is_clean:
                data = self._as_stored(data, raw or b"", both[1] or b"")
            return Text.of(base), Text.of(data)

        woven = replay.replay(self._revisions, self.ledger, read)
        is_right = woven and [woven.committed, woven.on_disk] == list(map(Text.of, both))
        return woven if is_right else None

    def _as_stored(self, data: bytes, raw_now: bytes, stored_now: bytes) -> bytes:
        """An earlier text, after the conversions that git applies to the present one."""
        if data == raw_now:
            return stored_now
        if stored_now == raw_now:
            return data
        if stored_now == raw_now.replace(b"\r\n", b"\n"):
            return data.replace(b"\r\n", b"\n")
        stored = git_commit.store(self.room.here.root, data, filtered_as=self.seen.path)
        return self.room.git.blobs([stored])[stored]

    def _writers(self) -> Owners:
        """All who have written the file since it was last committed."""
        credits: list[Credit] = []
        for revision in self._revisions:
            if revision.is_clean or revision.base != self.seen.base:
                credits = []
            elif revision.how != BROUGHT:
                credits.append(revision.credit)
        if self._revisions[-1].how != WRITTEN:
            credits += self.seen.credits
        return replay.owners_of(credits or [UNKNOWN])

    @property
    def _others_have_staged(self) -> bool:
        stager = self.seen.staged_by
        is_own = stager is not None and self.caller.may_own(stager)
        return self.staged not in (self.committed, self.on_disk) and not is_own

    def _of_whole(self, owners: Owners) -> Share:
        if self._is_mixed(owners):
            return self._nothing(
                owners, f"it has no lines to compare, and holds {self._others(owners)}"
            )
        if not self._takes(owners):
            return self._nothing(owners)
        if self._others_have_staged:
            return self._nothing(owners, "somebody else has staged another version of it")
        taken = "deleted" if not self.on_disk else "changed" if self.committed else "new"
        return Share(self.seen.path, self.on_disk, self.on_disk, taken)

    def _of_lines(self, woven: Woven) -> Share:
        old, new, unknown = woven.committed, woven.on_disk, replay.owners_of([UNKNOWN])
        existence = woven.existence_by or unknown if old.exists != new.exists else NOBODY
        last_end = woven.last_end_by if old.lacks_last_end != new.lacks_last_end else NOBODY
        changes = {existence, last_end, *(line.owners for line in woven.weave)} - {NOBODY}
        everyone = NOBODY.union(*changes)
        left = NOBODY.union(*(owners for owners in changes if not self._takes(owners)))
        if not any(self._takes(owners) or self._is_mixed(owners) for owners in changes):
            return self._nothing(left)
        if not new.exists:
            if left:
                return self._nothing(left, f"its deletion is mixed with {self._others(left)}")
            return self._of_whole(everyone)
        if existence and not self._takes(existence):
            return self._nothing(left, f"the new file itself is {self._others(existence)}")
        if mixed := [owners for owners in changes if self._is_mixed(owners)]:
            others = self._others(NOBODY.union(*mixed))
            return self._nothing(left, f"{self._where(woven, mixed)}: mixed with {others}")
        assert self.on_disk
        held = weave.with_changes_of(woven.weave, self._takes)
        lacks = (new if self._takes(last_end) else old).lacks_last_end
        entry = self.on_disk
        if left:
            text = Text(weave.texts(woven.weave, held), True, lacks)
            entry = self._stored(text, (self.committed or entry).mode)
        if entry == self.committed:
            return self._nothing(left)
        taken = self._where(woven, list(filter(self._takes, changes))) if old.exists else "new"
        share = Share(self.seen.path, entry, entry, taken, left)
        if self.staged not in (self.committed, entry):
            self._keep_staged(share, woven, lacks)
        return share

    def _where(self, woven: Woven, changes: Sequence[Owners]) -> str:
        raw = effects.text_of(self.room, self.seen.content) or b""
        is_filtered = as_plain_text(raw) != as_plain_text(woven.on_disk.joined())
        return _places(woven, changes) + (" of what git's filter stores" if is_filtered else "")

    def _stored(self, text: Text, mode: str) -> IndexEntry:
        return IndexEntry(mode, git_commit.store(self.room.here.root, text.joined()))

    def _keep_staged(self, share: Share, woven: Woven, lacks_last_end: bool) -> None:
        """The staged text gets the caller's changes too, or it would seem to take them back."""
        if self.staged is None:  # its removal is staged, and stays so
            share.staged = None
            return
        staged = Text.of(self._blob(self.staged))
        lines, held = weave.aligned(woven.weave, staged.lines)
        own = [
            self._takes(line.owners or (NOBODY if line.is_on_disk else line.added_by))
            and (bool(line.owners) or not line.is_committed)
            for line in lines
        ]
        start = 0
        for at, line in enumerate([*lines, Line(b"")]):
            if not (line.is_committed and line.is_on_disk):
                continue
            # A staged line that no checkpoint saw, among the caller's, is a draft of them.
            unseen = [n for n in range(start, at) if lines[n] == Line(lines[n].text, False, False)]
            if unseen and any(own[start:at]):
                if self._others_have_staged:
                    number = sum(each.is_on_disk for each in lines[:start]) + 1
                    share.unclear.append(f"line {number}: somebody else has staged another text")
                for n in unseen:
                    own[n] = True
            start = at + 1
        held = [line.is_on_disk if own[n] else held[n] for n, line in enumerate(lines)]
        if staged.lacks_last_end != woven.committed.lacks_last_end:
            lacks_last_end = staged.lacks_last_end
        assert share.entry
        keeps_mode = self.committed and self.committed.mode != self.staged.mode
        mode = (self.staged if keeps_mode else share.entry).mode
        share.staged = self._stored(Text(weave.texts(lines, held), True, lacks_last_end), mode)


def _places(woven: Woven, changes: Sequence[Owners]) -> str:
    """Line numbers of the file on disk. Lines that were only deleted are named by their place."""
    written: list[int] = []
    deleted: list[int] = []
    number = 1
    for line in woven.weave:
        if line.owners in changes:
            (written if line.is_on_disk else deleted).append(number)
        number += line.is_on_disk
    only_deleted = sorted(set(deleted) - set(written))
    parts = [
        words + line_numbers(joined_ranges((n, n) for n in numbers))
        for words, numbers in (("", written), ("a deletion before ", only_deleted))
        if numbers
    ]
    return "; ".join(parts) or "the last line end"
