"""Looks for breaks between my side and the others, in both directions."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import or_

from elbowroom.breaks import uses
from elbowroom.breaks.files import Files, SideFiles, new_lines
from elbowroom.breaks.model import Break, Change, Dependencies, Gap, Place, Sought
from elbowroom.breaks.pair import Finding, Pair
from elbowroom.breaks.symbols.language import Step
from elbowroom.breaks.symbols.model import UnsureError
from elbowroom.breaks.work import Work, may_break
from elbowroom.errors import ElbowroomError
from elbowroom.merge import rewritten
from elbowroom.merge.compare import Comparison
from elbowroom.merge.own_work import OwnWork
from elbowroom.merge.sides import Side
from elbowroom.repo.room import Room

log = logging.getLogger(__name__)

_OF_BOTH = (Change.DEFINED_TWICE, Change.SAME_NUMBER, Change.SAME_PARENT)
_FEW_FILES = 100  # beyond these, the side with fewer is the one that is parsed


@contextmanager
def failing_plainly() -> Iterator[None]:
    """Makes any failure of a search an ElbowroomError, so that it need not cost other work."""
    try:
        yield
    except ElbowroomError:
        raise
    except Exception as error:  # source can be odd without end, and a grammar may not load
        log.debug("breaks could not be sought", exc_info=True)
        raise ElbowroomError(f"the search for breaks failed: {error!r}") from error


class Search:
    """Seeks the breaks of one check, on several threads. It reads my side once for all others."""

    def __init__(self, room: Room, me: Side, paths: Sequence[str] | None, quick: bool) -> None:
        """Without paths, it takes all the files that I have changed."""
        self._room, self._paths, self._quick = room, paths, quick
        self._me = me.lagging() if quick else me
        self._files: dict[tuple[Side | None, str], SideFiles] = {}
        self._my_work: dict[str, Work] = {}
        self._lock = threading.Lock()

    def against(self, pair: Comparison) -> Sought:
        """Finds the breaks between my side and the other side of a comparison."""
        other = pair.other.lagging() if self._quick else pair.other
        with failing_plainly():
            return self._against(other, pair.my_work, pair.their_work)

    def dependencies(self) -> dict[str, Dependencies]:
        """After a search: those of each file that I have changed, against any of the sides."""
        found: dict[str, Dependencies] = {}
        with suppress(ElbowroomError), failing_plainly():  # the search has reported the same
            for work in self._my_work.values():
                for path, each in work.dependencies().items():
                    found[path] = Dependencies._make(map(or_, each, found.get(path, each)))
        return found

    def _against(self, other: Side, my_work: OwnWork, their_work: OwnWork) -> Sought:
        """Finds the breaks that show from every base that could be the right one."""
        git, me = self._room.git, self._me
        bases = git.merge_bases(me.tip, other.tip)
        if not bases or (other.files is None and other.tip in bases):
            return Sought((), ())
        my_starts = my_work.starts(bases)
        found, blind = self._from(bases[0], next(iter(my_starts), bases[0]), other)
        later = rewritten.between(git, bases, me, other) if found else []
        for base in (*bases[1:], *(each.work.commit for each in later)):
            again, more = self._from(base, base, other)
            shown = {(each.mine, each.name) for each, _ in again}
            found = [(each, step) for each, step in found if (each.mine, each.name) in shown]
            blind += more
        own = [
            each
            for each, step in found
            if self._is_own(each, step, me, my_starts)
            and self._is_own(each.mirrored(), step, other, their_work.starts(bases))
        ]
        # Of a file's gaps, the first says enough.
        return Sought(own, list({(gap.path, gap.is_mine): gap for gap in blind[::-1]}.values()))

    def _of(self, side: Side | None, base: str) -> SideFiles:
        """A side's files against a base, or without a side, the base's own."""
        if (side, base) not in self._files:
            room = self._room
            files = SideFiles(room, side, base) if side else SideFiles.of_commit(room, base)
            self._files.setdefault((side, base), files)
        return self._files[side, base]

    def _from(self, base: str, my_start: str, other: Side) -> tuple[list[Finding], list[Gap]]:
        before, mine, theirs = (self._of(side, base) for side in (None, self._me, other))
        start, since = self._of(None, my_start), self._of(self._me, my_start)
        paths = list(filter(may_break, since.changed() if self._paths is None else self._paths))
        if self._paths is None and len(paths) > _FEW_FILES:
            their_paths = list(filter(may_break, theirs.changed()))
            if len(their_paths) < len(paths):
                pair = Pair(self._room, before, theirs, mine, self._quick)
                found, blind = pair.search(Work(before, theirs, their_paths), ())
                return [(e.mirrored(), step) for e, step in found], [e.mirrored() for e in blind]
        with self._lock:
            if my_start not in self._my_work:
                self._my_work[my_start] = Work(start, since, paths)
        pair = Pair(self._room, before, mine, theirs, self._quick)
        return pair.search(self._my_work[my_start], (start, since))

    def _is_own(self, found: Break, step: Step, side: Side, starts: Sequence[str]) -> bool:
        """Whether this side, as `mine`, did its part itself rather than inherit it."""
        for start in starts:
            before, now = self._of(None, start), self._of(side, start)
            if not found.is_my_change or found.change in _OF_BOTH:
                is_own = _is_new(before, now, found.mine)
            elif found.change is Change.PARENT_GONE:
                is_own = side.has_changed(found.mine.path, start)
            else:
                is_own = uses.has_changed(before, now, step)
            if not is_own:
                return False
        return True


def _is_new(before: Files, now: Files, place: Place) -> bool:
    with suppress(UnsureError):
        return place.line in new_lines(before.text(place.path), now.text(place.path) or b"")
    return False
