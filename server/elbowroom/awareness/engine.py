"""The one place that answers "does this collide?", for editors, tools, hooks and the CLI."""

import os
import time
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property

from elbowroom import limits
from elbowroom.awareness import afar, authorship, claims, collisions, mutes, overwrites, peers
from elbowroom.awareness.collisions import Collision, Party, Report
from elbowroom.awareness.comparison import Comparison
from elbowroom.awareness.merging import Overlap
from elbowroom.awareness.peers import Peer
from elbowroom.awareness.room import Room
from elbowroom.awareness.sides import Side
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.git import history, layout
from elbowroom.git.layout import Branch, Head, Worktree
from elbowroom.store import unsaved
from elbowroom.text import one_line

_DORMANT_SECONDS = 7 * 24 * 3600
_ATTEMPTS = 3
_ORDER = (*collisions.WARNINGS, collisions.BRANCH, collisions.SHARED_FILE)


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
    ) -> None:
        """`pending` holds the text that each file is about to have; None deletes it.

        `blind` are those of them that an agent writes without quoting what is there.
        `against` names more branches to compare with.
        """
        self._blind, self._refs = blind, against
        self._room, self._asker = room, asker
        self._here = worktree or room.here
        self._pending = pending or {}
        self._problems: list[str] = []
        self._notices: list[str] = []
        self._heads = {each: room.head(each) for each in {self._here, *room.worktrees()}}
        self._live: list[Peer] = []
        self._held: list[claims.Claim] = []
        self._mutes: list[mutes.Mute] = []
        self._far: list[afar.Work] = []

    def everything(self) -> Report:
        """Every collision of the work that this worktree already holds."""
        self._read_space(None)
        found = self._across_worktrees(Comparison.whole_worktree, whole=True)
        found += self._across_machines(Comparison.whole_worktree, None)
        seen = set()
        for claim in self._held:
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
        """Collisions on these files. With `writing`, the asker means to change all of them."""
        self._read_space(paths if quick else None)

        def compare(pair: Comparison) -> list[Overlap]:
            return pair.files(paths, theirs_only, quick)

        found = self._across_worktrees(compare) + self._across_machines(compare, paths)
        for path in paths:
            if writing or path in self._pending:
                found += self._overwrites(path, self._asker)
        return self._report(found)

    def expand(self, patterns: Sequence[str]) -> list[str]:
        """Files as they are, and for a folder or a glob, those in it that somebody has touched."""
        if len(patterns) > limits.PATHS_PER_CALL:
            raise ElbowroomError(f"at most {limits.PATHS_PER_CALL:,} paths can be checked at once")
        wide = [p for p in patterns if claims.is_glob(p) or os.path.isdir(self._here.file(p))]
        if not wide:
            return list(dict.fromkeys(patterns))
        self._read_space(None)
        touched = {claim.path for claim in self._held}
        touched.update(path for work in afar.work(self._room.space, None) for path in work.files)
        for side, _ in self._others if self._me.tip else []:
            for base in self._room.facts.merge_bases(self._me.tip, side.tip)[:1]:
                touched.update(side.touched(base))
        within = {path for path in touched if any(claims.matches(p, path) for p in wide)}
        return sorted((within | set(patterns)) - {""})

    def met_nobody(self) -> bool:
        """After a check of files: whether every other side still has them as in the base."""
        sides = vars(self).get("_others", [])
        return not (self._problems or self._far or any(side.involved for side, _ in sides))

    def changed_here(self) -> dict[str, str]:
        """Uncommitted files, once a check has had to list them."""
        return self._me.known_status or {}

    def _read_space(self, paths: Sequence[str] | None) -> None:
        """Without the space, git can still say what conflicts on disk."""
        try:
            self._live = peers.live(self._room.space)
            self._held = claims.held(self._room.space, self._live, paths)
            self._mutes = mutes.of(self._room.space, self._here.root)
        except SpaceError as error:
            self._problems.append(str(error))

    def _report(self, found: list[Collision]) -> Report:
        if self._asker and self._asker.kind == peers.WINDOW:
            found = [
                c
                for c in found
                if not any(m.hides(c.rival, c.path, c.regions) for m in self._mutes)
            ]
        changes = [each for each in found if each.kind == collisions.THEIRS_ONLY]
        found = [each for each in found if each.kind != collisions.THEIRS_ONLY]
        found.sort(key=lambda each: (_ORDER.index(each.kind), each.path or "", each.peer.name))
        problems = [one_line(problem, 500) for problem in dict.fromkeys(self._problems)]
        return Report(found, problems, self._notices, changes)

    def _side(self, worktree: Worktree) -> Side:
        mine = worktree == self._here
        # A window is warned on its own text, not on what another window has typed.
        own_only = mine and self._asker is not None and self._asker.kind == peers.WINDOW
        buffers = {
            claim.path: claim.peer.id
            for claim in reversed(self._held)
            if claim.unsaved and claim.worktree == worktree.root
            if not own_only or (self._asker and claim.peer.id == self._asker.id)
        }
        pending = self._pending if mine else None
        return Side(self._room, self._heads[worktree], worktree, buffers=buffers, pending=pending)

    @cached_property
    def _me(self) -> Side:
        return self._side(self._here)

    @cached_property
    def _defaults(self) -> tuple[Branch | None, Branch | None]:
        return self._room.repository.default_branches() if self._room.repository else (None, None)

    @cached_property
    def _mainline(self) -> Branch | None:
        """The default branch: the local one, unless origin's has commits that it lacks."""
        local, remote = self._defaults
        if local and remote and not self._room.facts.is_ancestor(remote.tip, local.tip):
            return remote
        return local or remote

    @cached_property
    def _others(self) -> list[tuple[Side, str | None]]:
        """Each other side, with the tip whose commits are not its own."""
        main = self._mainline
        muted = {mute.other for mute in self._mutes if mute.path is None}
        sides = [
            (self._side(worktree), main.tip if main else None)
            for worktree, head in sorted(self._heads.items())
            if worktree != self._here and head.tip and worktree.root not in muted
        ]
        if main and main.tip != self._me.tip:
            sides.append((Side(self._room, Head(main.tip, main.name), ref=main.ref), None))
        compared = {side.ref for side, _ in sides} | {self._me.ref, main and main.ref}
        for branch in filter(None, map(self._branch_named, self._refs)):
            if branch.ref not in compared:
                side = Side(self._room, Head(branch.tip, branch.name), ref=branch.ref)
                sides.append((side, main.tip if main else None))
        return sides

    def _branch_named(self, name: str) -> Branch | None:
        repository = self._room.repository
        if found := repository.branch_named(name) if repository else None:
            return found
        if tip := history.commit_of(self._here.root, name):
            return Branch(name, tip, tip)
        self._problems.append(f"there is no branch or commit named {name}; Elbowroom never fetches")
        return None

    def _across_machines(
        self, compare: Callable[[Comparison], list[Overlap]], paths: Sequence[str] | None
    ) -> list[Collision]:
        room, me, found = self._room, self._me, []
        if me.head.operation or not me.tip or not afar.is_joined(room.space):
            return []
        try:
            self._notices += filter(None, [afar.lag(room.space)])
            muted = {mute.other for mute in self._mutes if mute.path is None}
            self._far = [work for work in afar.work(room.space, paths) if work.place not in muted]
            for work in self._far:
                from elbowroom.awareness import outlines

                main = self._mainline.tip if self._mainline else None
                if room.facts.has_commit(work.base):
                    side = outlines.RemoteSide(room, work, me)
                    overlaps = compare(Comparison(room, me, side, self._my_mainline(side), main))
                else:
                    overlaps = outlines.without_base(room, work, me, main, paths)
                for overlap in overlaps:
                    author = work.files.get(overlap.their_path, {}).get("by")
                    party = Party.of_machine(work.machine, work.place, work.branch, author)
                    found.append(collisions.of_overlap(overlap, party))
        except ElbowroomError as error:
            self._problems.append(str(error))
        return found

    def _my_mainline(self, other: Side) -> str | None:
        """On the default branch itself, all that is not on origin yet is my own work."""
        local, remote = self._defaults
        main = remote if local and local.ref == self._me.ref else self._mainline
        is_default = not other.worktree and self._mainline and other.ref == self._mainline.ref
        return main.tip if main and not is_default else None

    def _across_worktrees(
        self, compare: Callable[[Comparison], list[Overlap]], whole: bool = False
    ) -> list[Collision]:
        if operation := self._me.head.operation:
            self._notices.append(f"A {operation} is in progress; conflicts are checked after it.")
        if operation or not self._me.tip:
            return []
        try:
            self._room.facts.settings(self._here)  # so that a missing git is never taken for calm
            others = self._others
            if whole and others:
                self._me.uncommitted()
        except ElbowroomError as error:
            self._problems.append(str(error))
            return []

        def judge(other: tuple[Side, str | None]) -> list[Collision]:
            try:
                return self._against(*other, compare)
            except ElbowroomError as error:
                worktree = other[0].worktree
                if worktree is None or os.path.exists(f"{worktree.root}/.git"):
                    self._problems.append(str(error))
                return []

        # A server has git's answers at hand. A one-off check mostly waits for them.
        if whole and len(others) > 2 and self._room.space.read_only:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
                return [found for each in pool.map(judge, others) for found in each]
        return [found for other in others for found in judge(other)]

    def _against(
        self, side: Side, mainline: str | None, compare: Callable[[Comparison], list[Overlap]]
    ) -> list[Collision]:
        for _ in range(_ATTEMPTS):
            overlaps = compare(
                Comparison(self._room, self._me, side, self._my_mainline(side), mainline)
            )
            worktree = side.worktree
            if worktree is None or not side.involved or self._room.head(worktree) == side.head:
                break
            # It committed or switched branch while we read it, so its files and tip disagreed.
            self._heads[worktree] = self._room.head(worktree)
            if not self._heads[worktree].tip:
                return []
            side = self._side(worktree)
        return self._attributed(side, overlaps)

    def _attributed(self, side: Side, overlaps: list[Overlap]) -> list[Collision]:
        worktree = side.worktree
        if worktree is None:
            party = Party.of_branch(side.head.branch or side.tip)
            return [collisions.of_overlap(o, party) for o in overlaps if o.outcome]
        occupants = [peer for peer in self._live if peer.worktree == worktree.root]
        if not overlaps or not self._still_counts(side, worktree, occupants):
            return []
        nobody = Party.of_worktree(worktree.root, side.head.branch, occupants)
        found = []
        for overlap in overlaps:
            author = self._author(worktree, overlap) if self._live else None
            if author is None:
                found.append(collisions.of_overlap(overlap, nobody))
            elif self._asker is None or author.id != self._asker.id:
                party = Party.of_peer(author, side.head.branch)._replace(worktree=worktree.root)
                found.append(collisions.of_overlap(overlap, party))
        return found

    def _still_counts(self, side: Side, worktree: Worktree, occupants: list[Peer]) -> bool:
        """Not if it was removed while we read it, or has lain untouched for a week."""
        if not os.path.exists(f"{worktree.root}/.git"):
            return False
        return bool(occupants) or not is_dormant(side, worktree)

    def _author(self, worktree: Worktree, overlap: Overlap) -> Peer | None:
        """Only a peer that reported the change, or announced it."""
        live = {peer.id: peer for peer in self._live}
        theirs, path = overlap.theirs, overlap.their_path
        if theirs and theirs.unsaved_by:
            held = (c for c in self._held if (c.peer.id, c.path) == (theirs.unsaved_by, path))
            typist = next((claim.typist for claim in held if claim.typist in live), None)
            return live.get(typist or theirs.unsaved_by)
        text = (theirs.data if theirs else None) or b""
        hunks = collisions.their_hunks(overlap)
        marks = authorship.marks_in(self._room.space, worktree.root, path, text)
        for mark in sorted(marks, key=lambda mark: -mark.revision):
            if any(mark.meets(hunk.new_start, hunk.new_end) for hunk in hunks):
                return live.get(mark.peer_id)
        announcers = {
            claim.peer
            for claim in self._held
            if claim.announced and claim.worktree == worktree.root and claim.covers(path)
        }
        return announcers.pop() if len(announcers) == 1 else None

    def _overwrites(self, path: str, writer: Peer | None, begun: bool = False) -> list[Collision]:
        """With `begun`, the write is the writer's unsaved buffer, or else is on disk already."""
        rivals = overwrites.rivals(self._held, writer, self._here.root, path)
        blind = self._blind is not None and path in self._blind
        if not rivals and not blind:
            return []
        text = (self._pending[path] or b"") if path in self._pending else None
        if begun and writer:
            text = unsaved.read(self._room.space, writer.id, path)
            if text is None:
                rivals = [claim for claim in rivals if claim.unsaved and writer.kind == peers.AGENT]
        try:
            write = overwrites.Write(self._room.space, writer, self._here, path, text)
            quotes = self._blind is not None and path in self._pending and not blind
            found = write.overwrites(rivals, self._me.head.branch, quotes)
            stale = write.stale_reads(self._me.head.branch) if blind else []
            return found + [each for each in stale if each.peer not in [c.peer for c in found]]
        except ElbowroomError as error:
            self._problems.append(str(error))
            return []

    def same_branch(self, branch: str | None = None) -> list[Collision]:
        """After a check: who else is on my branch, or on the one that I am about to take."""
        branch = branch or self._me.head.branch
        if not branch or not any(peer.worktree == self._here.root for peer in self._live):
            return []
        twins = {w.root for w, head in self._heads.items() if head.branch == branch}
        found = []
        for peer in self._live:
            if peer.worktree in twins - {self._here.root}:
                party = Party.of_peer(peer, branch)
                where = one_line(os.path.basename(peer.worktree))
                message = f"{party.label} is on the same branch in worktree {where}; a commit "
                message += "in one will look like a revert in the other."
                found.append(Collision(collisions.BRANCH, None, [], party, message))
        return found


def is_dormant(side: Side, worktree: Worktree) -> bool:
    cutoff = time.time() - _DORMANT_SECONDS
    return layout.last_used(worktree) <= cutoff and all(
        _last_change(worktree.file(path)) <= cutoff for path in side.uncommitted()
    )


def _last_change(file: str) -> float:
    """For a deleted file, that of the nearest folder that is left."""
    while not os.path.lexists(file):
        file = os.path.dirname(file)
    return os.lstat(file).st_mtime
