"""Compares my worktree with one other side, counting only work that is still their own."""

from collections.abc import Sequence

from elbowroom.merge import folders, rewritten, three_way, trial
from elbowroom.merge.own_work import OwnWork
from elbowroom.merge.rewritten import Rewritten
from elbowroom.merge.sides import Side
from elbowroom.merge.three_way import CONFLICT, MERGES, THEIRS_ONLY, UNKNOWN, Cause, Overlap
from elbowroom.merge.versions import id_of
from elbowroom.repo.room import Room

READ_RATHER_THAN_ASK = 64  # up to this many files, reading them is quicker than `git status`
_FILES_AT_ONCE = 500
_FILES_REMEMBERED = 20


class Comparison:
    """Compares two sides, once: as whole worktrees, or in some files."""

    def __init__(
        self,
        room: Room,
        me: Side,
        other: Side,
        my_mainlines: Sequence[str],
        their_mainlines: Sequence[str],
    ) -> None:
        """A side's mainlines are the tips whose commits are not that side's own work."""
        self._room, self._git = room, room.git
        self._me, self.other = me, other
        self.my_work = OwnWork(room, me, other, my_mainlines, mine=True)
        self.their_work = OwnWork(room, other, me, their_mainlines, mine=False)
        self._bases = room.git.merge_bases(me.tip, other.tip)
        self._theirs_only = self._quick = False
        self._needs_trial = False  # whatever the files' own comparison finds
        self._read_other_files = False

    def whole_worktree(self) -> list[Overlap]:
        if not self._bases:  # git refuses to merge unrelated histories
            return []
        mine = self._touched(self._me)
        added = [path for path, change in mine.items() if change == "A"]
        deleted = [path for path, change in mine.items() if change == "D"]
        self._needs_trial = len(self._bases) > 1 or self._may_dispute_a_folder(added, deleted)
        return self._overlaps(self._narrowed(list(mine)), None)

    def files(self, paths: Sequence[str], theirs_only: bool, quick: bool) -> list[Overlap]:
        """Compares these files. A `quick` look follows only my committed renames of files."""
        if not self._bases:
            return []
        self._theirs_only, self._quick = theirs_only, quick
        base, paths = self._bases[0], list(dict.fromkeys(paths))
        entries = self._git.entries(base, paths)
        new = [path for path in paths if entries[path] is None]
        self._needs_trial = any(
            self._git.entries(each, paths) != entries for each in self._bases[1:]
        ) or (bool(new) and self._may_dispute_a_folder(new, new))
        sources: list[str] = []
        if new:
            mine = self._git.changed_paths(base, self._me.tip) if quick else self._me.touched(base)
            sources = self._narrowed([path for path in mine if mine[path] == "D"])
            self.other.involved |= bool(sources)
        elif len(paths) <= _FILES_REMEMBERED and (state := self._state(paths)):
            return self._remembered(state, paths)
        return self._overlaps(self._narrowed(list(dict.fromkeys([*paths, *sources]))), set(paths))

    def _may_dispute_a_folder(self, new: Sequence[str], gone: Sequence[str]) -> bool:
        base = self._bases[0]
        return folders.may_be_in_the_way(self.other, new) or (
            not self._quick
            and (
                folders.may_have_removed(self._git, base, self.other, new)
                or folders.may_have_removed(self._git, base, self._me, gone)
            )
        )

    def _state(self, paths: Sequence[str]) -> object:
        """All that a merge of these files depends on, if it is simple enough to say."""
        mine, theirs = self._me.state(paths), self.other.state(paths)
        mainlines = self.my_work.mainlines, self.their_work.mainlines
        return mine and theirs and (mine, theirs, mainlines)

    def _remembered(self, state: object, paths: list[str]) -> list[Overlap]:
        """These files' overlaps, from the cache while neither side's `state` has changed."""
        key = repr((state, paths, self._theirs_only, self._quick))
        if known := self._git.merges.load([key]):
            overlaps, involved = known[key]
            self.other.involved |= involved
            return list(overlaps)
        found = self._overlaps(paths, set(paths))
        if not self._read_other_files and all(each.outcome != UNKNOWN for each in found):
            self._git.merges.save({key: (tuple(found), self.other.involved)}, _size)
        return found

    def _touched(self, side: Side) -> dict[str, str]:
        bases = reversed(self._bases)
        return {path: change for base in bases for path, change in side.touched(base).items()}

    def _narrowed(self, paths: list[str]) -> list[str]:
        if len(paths) <= READ_RATHER_THAN_ASK and self.other.known_status is None:
            return paths
        theirs = self._touched(self.other)
        return [path for path in paths if path in theirs]

    def _overlaps(self, paths: list[str], asked: set[str] | None) -> list[Overlap]:
        """These files' overlaps. Where a later base could be right, the mildest outcome stands."""
        found = self._from_bases(self._bases, paths)
        if asked is not None:
            found = [each for each in found if each.path in asked or each.origin in asked]
        settled: list[Overlap] = []
        later = rewritten.between(self._git, self._bases, self._me, self.other) if found else []
        for shared in later:
            origins = [each.origin for each in found if not shared.work.was_undone(each)]
            again = {o.origin: o for o in self._from_bases([shared.work.commit], origins)}
            earlier, found = found, []
            for overlap in earlier:
                milder = again.get(overlap.origin)
                if shared.work.was_undone(overlap) or (milder and milder.outcome > overlap.outcome):
                    found.append(overlap)
                elif overlap.outcome == CONFLICT and self._needs_rebase(shared, overlap, milder):
                    settled.append(self._after_rebase(shared, overlap, milder))
                elif milder:
                    is_more = overlap.has_more_at_stake or id_of(milder.base) != id_of(overlap.base)
                    found.append(milder._replace(has_more_at_stake=is_more))
        return found + settled

    def _needs_rebase(self, shared: Rewritten, overlap: Overlap, milder: Overlap | None) -> bool:
        """Whether to advise a rebase. A branch with no work beyond the copies will never merge."""
        if milder and milder.outcome > MERGES:
            return False
        side, commit = shared.holder, shared.work.commit
        if side.is_default or self._git.changed_paths(commit, side.tip):
            return True
        if self._quick:
            path, version = overlap.path, overlap.mine
            if side is self.other:
                path, version = overlap.their_path, overlap.theirs
            return id_of(side.committed(commit, [path])[path]) != id_of(version)
        self._read_other_files = True
        return bool(side.touched(commit))

    def _after_rebase(self, shared: Rewritten, overlap: Overlap, milder: Overlap | None) -> Overlap:
        cause = Cause.I_MUST_REBASE if shared.to_rebase is self._me else Cause.THEY_MUST_REBASE
        shown = milder or overlap._replace(their_hunks=(), clashes=())
        return shown._replace(outcome=MERGES, cause=cause, detail=shared.rebase)

    def _from_bases(self, bases: list[str], paths: list[str]) -> list[Overlap]:
        room, me, other = self._room, self._me, self.other
        found: list[Overlap] = []
        for start in range(0, len(paths), _FILES_AT_ONCE):
            some = paths[start : start + _FILES_AT_ONCE]
            found += three_way.merge(room, bases, me, other, some, self._theirs_only)
        is_thorough = not self._quick or len(bases) > 1
        if self._needs_trial or (is_thorough and any(map(trial.is_doubtful, found))):
            self._read_other_files = True
            found = trial.Trial(room, bases, me, other).corrected(found)
        found = self.my_work.among(self.their_work.among(found, bases), bases)
        return [each for each in found if self._theirs_only or each.outcome != THEIRS_ONLY]


def _size(remembered: tuple[Sequence[Overlap], bool]) -> int:
    overlaps = remembered[0]
    versions = (version for o in overlaps for version in (o.base, o.mine, o.theirs))
    hunks = sum(len(o.my_hunks) + len(o.their_hunks) for o in overlaps)
    return 150 * hunks + sum(len(version.data or b"") for version in versions if version)
