"""Looks for breaks between two sides, from one base, as the side that did some work sees them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from elbowroom import limits
from elbowroom.breaks import gaps, sequences, twice, uses
from elbowroom.breaks.causes import Causes
from elbowroom.breaks.files import Files, MergedFiles, SideFiles
from elbowroom.breaks.model import Break, Gap
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.language import Step
from elbowroom.breaks.symbols.model import UnsureError
from elbowroom.breaks.work import Work, has_new_holes, in_time
from elbowroom.repo.room import Room

Finding = tuple[Break, Step]
"""With the step of the use that is to blame."""


class Pair:
    def __init__(
        self, room: Room, base: SideFiles, worker: SideFiles, other: SideFiles, quick: bool
    ) -> None:
        """A `quick` search does not say where it was blind."""
        self._room, self._quick = room, quick
        self._base, self._worker, self._other = base, worker, other
        self._merged = MergedFiles(room, base, worker, other)
        self._doubts: list[Gap] = []

    def search(self, work: Work, read: Sequence[Files]) -> tuple[list[Finding], list[Gap]]:
        """Finds the work's breaks and gaps. `read` are any other files that it was read from."""
        base, worker, other = self._base, self._worker, self._other
        users = list(work.users_in(other, thorough=not self._quick))
        users, left = users[: limits.SOURCE_FILES], users[limits.SOURCE_FILES :]
        base.prefetch(users)
        other.prefetch(users)
        their_uses = [use for path in in_time(users) for use in uses.sound_uses(base, other, path)]
        found = list(self._broken(work.uses, worker, other))
        found += [
            (each.mirrored(), step)
            for each, step in self._broken(their_uses, other, worker)
            if each.theirs.path in work.paths or step.path in work.paths
        ]
        found += self._clashes(work.paths)
        if self._quick:
            return found, []
        half_typed = list(self._half_typed(work, users))
        return found, [
            *half_typed,
            *gaps.of_unread(self._unread(read), base.side.tip, worker, other),
            *gaps.of_limit(work.past_the_limit, other),
            *(gap.mirrored() for gap in gaps.of_limit(left, worker)),
            *self._doubts,
        ]

    def _unread(self, more: Sequence[Files]) -> dict[str, str]:
        """The files that could not be read, and why. Those with a conflict have a warning."""
        merged = self._merged
        found = {path: why for path, why in merged.unread.items() if not merged.has_conflict(path)}
        for files in (self._base, self._worker, self._other, *more):
            found |= files.unread
        return found

    def _broken(
        self, sound: Sequence[uses.SoundUse], user: SideFiles, changer: SideFiles
    ) -> Iterator[Finding]:
        causes, told = Causes(self._room, self._base, changer), set()
        unexplained = []
        for broken in uses.broken(sound, self._base, user, changer, self._merged):
            found = None
            with suppress(UnsureError):
                found = causes.of(broken)
            if found is None:
                unexplained.append(broken)
            elif self._git_sees(found[0], user, changer):
                told.add(broken.path)
                yield found
        # What follows from a break, such as the uses of a name whose import fails, adds nothing.
        for broken in () if self._quick else unexplained:
            if broken.path not in told and self._is_in_doubt(broken, user, changer):
                gap = gaps.of_doubt(broken)
                self._doubts.append(gap if user is self._worker else gap.mirrored())

    def _is_in_doubt(self, broken: uses.BrokenUse, user: SideFiles, changer: SideFiles) -> bool:
        """Whether an uncertain use needs a gap. An unread file has one of its own."""
        path = broken.changed[-1].path
        is_explained = path in changer.unread or path in self._merged.unread
        return (
            not is_explained and self._changed(user, broken.path) and self._changed(changer, path)
        )

    def _clashes(self, paths: Sequence[str]) -> Iterator[Finding]:
        sides = self._base, self._worker, self._other
        for path in in_time(paths):
            found = sequences.clashes(path, *sides)
            if languages.name_of(path):
                found += twice.defined(path, *sides, self._merged)
            yield from ((e, Step(path, ())) for e in found if self._git_sees(e, *sides[1:]))

    def _half_typed(self, work: Work, users: Sequence[str]) -> Iterator[Gap]:
        """Gaps for new lines that do not parse, in files that name what the other side changed."""
        base, worker, other = self._base, self._worker, self._other
        for path in work.paths:
            if has_new_holes(base, worker, path) and self._changed(worker, path):
                theirs = self._their_work
                if theirs.past_the_limit or theirs.is_named_in(worker, path):
                    yield gaps.of_syntax(worker, path)
        for path in users:
            if has_new_holes(base, other, path) and work.is_named_in(other, path):
                yield gaps.of_syntax(other, path).mirrored()

    @cached_property
    def _their_work(self) -> Work:
        """The other side's work in files that were there before, as only those can lose a name."""
        kept = [path for path, change in self._other.touched.items() if change != "A"]
        return Work(self._base, self._other, list(filter(languages.name_of, kept)))

    def _git_sees(self, found: Break, mine: SideFiles, theirs: SideFiles) -> bool:
        return self._changed(mine, found.mine.path) and self._changed(theirs, found.theirs.path)

    def _changed(self, files: SideFiles, path: str) -> bool:
        """Whether git sees a change to this file. One that it ignores may differ on disk."""
        return files.side.has_changed(path, self._base.side.tip)
