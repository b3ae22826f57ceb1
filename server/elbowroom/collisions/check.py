"""The one place that answers "does this collide?", for editors, tools, hooks and the CLI."""

import os
from collections.abc import Callable, Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from elbowroom import limits
from elbowroom.breaks.model import Dependencies, Sought
from elbowroom.breaks.search import Search
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.work import may_break
from elbowroom.collisions import (
    authors,
    breaks,
    jujutsu,
    kinds,
    muting,
    omissions,
    overwrites,
    shared_checkout,
)
from elbowroom.collisions.model import Collision, Party
from elbowroom.collisions.overlaps import as_collision
from elbowroom.collisions.participants import Look, Participants
from elbowroom.collisions.report import Omission, Report, Why
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.merge import remote_side
from elbowroom.merge.compare import Comparison
from elbowroom.merge.sides import Side
from elbowroom.merge.three_way import Overlap
from elbowroom.peers import claims, peers
from elbowroom.peers.peers import Peer
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from elbowroom.store import unsaved
from elbowroom.system import globs
from elbowroom.text import one_line

_ATTEMPTS = 3
_ORDER = tuple(kinds.APPEARANCES)


def _needed(paths: Sequence[str]) -> Sequence[str] | None:
    """The paths whose claims a quick check reads: all, if any unsaved file could make a break."""
    return None if any(map(may_break, paths)) else paths


class Check:
    """One look at the repository from one worktree, on behalf of a peer or of nobody."""

    def __init__(
        self,
        room: Room,
        asker: Peer | None = None,
        *,
        worktree: Worktree | None = None,
        pending: Mapping[str, bytes | None] | None = None,
        blind: Container[str] | None = None,
        against: Sequence[str] = (),
        look: Look | None = None,
    ) -> None:
        """`pending` holds the text that each file is about to have; None deletes it.

        `blind` are those of them that an agent writes without quoting what is there.
        `against` names more branches to compare with.
        """
        room = room if look else room.for_one_check()
        self._room, self._asker, self._here = room, asker, worktree or room.here
        self._pending, self._blind = pending or {}, blind
        self._participants = Participants(room, asker, self._here, self._pending, against, look)
        self._is_alone = look is None
        self._omissions: list[Omission] = []
        self._met_somebody = False
        self._search: Search | None = None

    def everything(self) -> Report:
        """Every collision of the work that this worktree already holds."""
        if unknown := self._workspace_unknown_to_git():
            return Report(omissions=[unknown])
        self._participants.read_space(None)
        if self._is_alone and self._room.space.read_only:  # a server knows most pairs already
            self._participants.relate()
        found = self._across_worktrees(Comparison.whole_worktree, None, quick=False)
        found += self._across_machines(Comparison.whole_worktree, None)
        found += self._within_checkout(None, quick=False)
        self._note_omissions()
        seen = set()
        for claim in self._participants.held:
            writing = claim.mode == claims.WRITING and not claim.announced
            mine = self._asker is None or claim.peer.id == self._asker.id
            if writing and mine and claim.worktree == self._here.root:
                for collision in self._overwrites(claim.path, claim.peer, begun=True):
                    pair = (claim.path, frozenset((claim.peer.id, collision.peer.id)))
                    found += [] if pair in seen else [collision]
                    seen.add(pair)
        return self._report(found + self.same_branch())

    def files(
        self,
        paths: Sequence[str],
        *,
        writing: bool = True,
        theirs_only: bool = False,
        quick: bool = False,
    ) -> Report:
        """Collisions on these files. With `writing`, the asker means to change all of them.

        A `quick` check is for hooks and keystrokes. It does not look for what it left out, so
        its outcome is not one to show.
        """
        self._participants.read_space(_needed(paths) if quick else None)

        def compare(pair: Comparison) -> list[Overlap]:
            return pair.files(paths, theirs_only, quick)

        found = self._across_worktrees(compare, paths, quick=quick)
        found += self._across_machines(compare, paths)
        found += self._within_checkout(paths, quick=quick)
        if not quick:
            self._omissions += filter(None, [self._workspace_unknown_to_git()])
            self._omissions += jujutsu.around_files(paths, self._here)
            self._note_omissions()
        for path in paths:
            if writing or path in self._pending:
                found += self._overwrites(path, self._asker)
        return self._report(found)

    def overwrites(self, paths: Sequence[str]) -> Report:
        """The half of a quick check that is about this worktree. A slow merge must not delay it."""
        self._participants.read_space(_needed(paths))
        return self._report(
            [each for path in paths for each in self._overwrites(path, self._asker)]
        )

    def merges(self, paths: Sequence[str]) -> Report:
        """The half of a quick check that finds conflicts and breaks. Call it after `overwrites`."""

        def compare(pair: Comparison) -> list[Overlap]:
            return pair.files(paths, False, True)

        found = self._across_worktrees(compare, paths, quick=True)
        found += self._across_machines(compare, paths)
        return self._report(found + self._within_checkout(paths, quick=True))

    def expand(self, patterns: Sequence[str]) -> list[str]:
        """Files as they are, and for a folder or a glob, those in it that somebody has touched."""
        if len(patterns) > limits.PATHS_PER_CALL:
            raise ElbowroomError(f"at most {limits.PATHS_PER_CALL:,} paths can be checked at once")
        wide = [p for p in patterns if globs.is_glob(p) or os.path.isdir(self._here.file(p))]
        if not wide:
            return list(dict.fromkeys(patterns))
        self._participants.read_space(None)
        touched = {claim.path for claim in self._participants.held}
        touched.update(
            path for work in other_machines.work(self._room.space, None) for path in work.files
        )
        for side in self._participants.others if self._participants.me.tip else []:
            for base in self._room.git.merge_bases(self._participants.me.tip, side.tip)[:1]:
                touched.update(side.touched(base))
                touched.update(filter(may_break, self._participants.me.touched(base)))
        within = {path for path in touched if any(globs.matches(p, path) for p in wide)}
        return sorted((within | set(patterns)) - {""})

    def same_branch(self, branch: str | None = None) -> list[Collision]:
        """After a check: who else is on my branch, or on the one that I am about to take."""
        branch = branch or self._participants.me.head.branch
        if not branch or not any(
            peer.worktree == self._here.root for peer in self._participants.live
        ):
            return []
        twins = {w.root for w, head in self._participants.heads.items() if head.branch == branch}
        found = []
        for peer in self._participants.live:
            if peer.worktree in twins - {self._here.root}:
                party = Party.of_peer(peer, branch)
                where = one_line(os.path.basename(peer.worktree))
                message = f"{party.label} is on the same branch in worktree {where}; a commit "
                message += "in one will look like a revert in the other."
                found.append(Collision(kinds.BRANCH, None, [], party, message))
        return found

    def met_nobody(self) -> bool:
        """After a check of files: whether every other side still has them as in the base."""
        return not (self._participants.problems or self._met_somebody)

    def dependencies(self) -> dict[str, Dependencies]:
        """After a check: for each file of mine, where another side's change could break it."""
        return self._search.dependencies() if self._search else {}

    def changed_here(self) -> dict[str, str]:
        """Uncommitted files, once a check has had to list them."""
        return self._participants.me.known_status or {}

    def _workspace_unknown_to_git(self) -> Omission | None:
        if self._here != self._room.here:
            return None
        return jujutsu.around(self._room.folder, self._here)

    def _report(self, found: list[Collision]) -> Report:
        if self._asker and self._asker.kind == peers.WINDOW:
            mutes = self._participants.mutes
            found = [left for each in found if (left := muting.unmuted(each, mutes))]
        changes = [each for each in found if each.kind == kinds.THEIRS_ONLY]
        found = [each for each in found if each.kind != kinds.THEIRS_ONLY]
        found.sort(key=lambda each: (_ORDER.index(each.kind), each.path or "", each.peer.name))
        problems = [
            one_line(problem, 500) for problem in dict.fromkeys(self._participants.problems)
        ]
        return Report(found, problems, list(dict.fromkeys(self._omissions)), changes)

    def _note_omissions(self) -> None:
        participants = self._participants
        self._omissions += jujutsu.beside(list(participants.heads))
        try:
            if lag := other_machines.lag(self._room.space):
                self._omissions.append(Omission(Why.SYNC_BEHIND, one_line(lag, 500)))
            if not participants.me.tip:
                self._omissions += omissions.without_commit(participants)
            elif not participants.me.head.operation:
                self._omissions += omissions.of_other_sides(participants)
        except ElbowroomError as error:
            if not participants.problems:  # else it is the failure that the comparison met
                participants.problems.append(str(error))
        # Sides are compared on several threads, and a report must not change with their order.
        self._omissions.sort(key=lambda each: each.message)

    def _within_checkout(self, paths: Sequence[str] | None, *, quick: bool) -> list[Collision]:
        participants = self._participants
        if not (paths is None or any(map(languages.name_of, paths))):
            return []
        self._met_somebody |= len(participants.live) > 1  # any may break these from another file
        if not (self._here.git_dir and shared_checkout.is_shared(participants)):
            return []
        if participants.me.head.operation:
            return []
        checkout = shared_checkout.SharedCheckout(participants, quick=quick)
        try:
            found = checkout.collisions(paths)
        except ElbowroomError as error:
            participants.problems.append(str(error))
            return []
        if checkout.past_the_limit and not quick:
            self._omissions.append(omissions.too_many_sources())
        return found

    def _across_machines(
        self, compare: Callable[[Comparison], list[Overlap]], paths: Sequence[str] | None
    ) -> list[Collision]:
        room, me, found = self._room, self._participants.me, []
        if me.head.operation or not me.tip or not other_machines.is_joined(room.space):
            return []
        try:
            for work in other_machines.work(room.space, paths):
                if self._participants.is_muted(work.place):
                    party = Party.of_machine(work.machine, work.place, work.branch, None)
                    self._omissions.append(omissions.muted(party))
                    continue
                self._met_somebody = True
                if room.git.has_commit(work.base):
                    side = remote_side.RemoteSide(room, work, me)
                    overlaps = compare(self._participants.comparison(side))
                else:
                    main = next((each.tip for each in self._participants.mainlines), None)
                    overlaps = remote_side.without_base(room, work, me, main, paths)
                for overlap in overlaps:
                    author = work.files.get(overlap.their_path, {}).get("by")
                    party = Party.of_machine(work.machine, work.place, work.branch, author)
                    found.append(as_collision(overlap, party))
        except ElbowroomError as error:
            self._participants.problems.append(str(error))
        return found

    def _across_worktrees(
        self,
        compare: Callable[[Comparison], list[Overlap]],
        paths: Sequence[str] | None,
        *,
        quick: bool,
    ) -> list[Collision]:
        whole = paths is None
        if operation := self._participants.me.head.operation:
            self._omissions.append(omissions.own_operation(operation))
        if operation or not self._participants.me.tip:
            return []
        try:
            self._room.git.settings(self._here)  # so that a missing git is never taken for clear
            others = self._participants.others
            if whole and others:
                self._participants.me.uncommitted()
        except ElbowroomError as error:
            self._participants.problems.append(str(error))
            return []

        if others and (paths is None or any(map(may_break, paths))):
            self._search = Search(self._room, self._participants.me, paths, quick)
            self._met_somebody = True  # a change to any other file may matter

        def judge(other: Side) -> list[Collision]:
            try:
                return self._against(other, compare)
            except ElbowroomError as error:
                worktree = other.worktree
                if worktree is None or os.path.exists(f"{worktree.root}/.git"):
                    self._participants.problems.append(str(error))
                return []

        # A server has git's answers at hand. A one-off check mostly waits for them.
        is_one_off = whole and len(others) > 2 and self._room.space.read_only
        if is_one_off or not self._is_alone:
            with suppress(ElbowroomError):  # the side that is at fault reports it
                self._room.git.read_ahead(self._participants.me.tip, [e.tip for e in others])
        if is_one_off and self._is_alone:
            with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
                return [found for each in pool.map(judge, others) for found in each]
        return [found for other in others for found in judge(other)]

    def _against(
        self, side: Side, compare: Callable[[Comparison], list[Overlap]]
    ) -> list[Collision]:
        for _ in range(_ATTEMPTS):
            pair = self._participants.comparison(side)
            overlaps = compare(pair)
            broken, gaps = self._breaks(pair)
            self._met_somebody |= side.involved
            worktree = side.worktree
            if worktree is None or not side.involved or self._room.head(worktree) == side.head:
                break
            # It committed or switched branch while we read it, so its files and tip disagreed.
            self._participants.heads[worktree] = self._room.head(worktree)
            if not self._participants.heads[worktree].tip:
                return []
            side = self._participants.side(worktree)
        if not (overlaps or broken or gaps):
            return []
        if worktree and not os.path.exists(f"{worktree.root}/.git"):
            return []  # it was removed while we read it
        if self._participants.is_dormant(side):
            self._omissions.append(omissions.dormant(side))
            return []
        self._omissions += [omissions.of_gap(gap, side) for gap in gaps]
        found = authors.named(self._participants, side, overlaps)
        return found + breaks.as_collisions(self._participants, side, broken)

    def _breaks(self, pair: Comparison) -> Sought:
        """Seeks breaks. A failure is only noted, so that the conflicts found are still told."""
        try:
            if self._search:
                return self._search.against(pair)
        except ElbowroomError as error:
            self._participants.problems.append(str(error))
        return Sought((), ())

    def _overwrites(self, path: str, writer: Peer | None, begun: bool = False) -> list[Collision]:
        """With `begun`, the write is the writer's unsaved buffer, or else is on disk already."""
        rivals = overwrites.rivals(self._participants.held, writer, self._here.root, path)
        blind = self._blind is not None and path in self._blind
        guarded = blind or (self._blind is not None and path in self._pending)
        if not (rivals or guarded):
            return []
        text = (self._pending[path] or b"") if path in self._pending else None
        if begun and writer:
            text = unsaved.read(self._room.space, writer.id, path)
            if text is None:
                rivals = [claim for claim in rivals if claim.unsaved and writer.kind == peers.AGENT]
        try:
            write = overwrites.Write(self._room, writer, self._here, path, text)
            branch, quotes = self._participants.heads[self._here].branch, guarded and not blind
            return write.collisions(rivals, branch, quotes=quotes, guarded=guarded)
        except ElbowroomError as error:
            self._participants.problems.append(str(error))
            return []
