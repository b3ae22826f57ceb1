"""Who takes part in one check: my side, the sides that it is compared with, and the live peers."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from elbowroom.errors import SpaceError
from elbowroom.git import history
from elbowroom.git.repository import Branch, Head, Worktree
from elbowroom.merge.compare import Comparison
from elbowroom.merge.sides import Side, is_dormant
from elbowroom.peers import claims, mutes, peers
from elbowroom.peers.peers import Peer
from elbowroom.repo import default_branch
from elbowroom.repo.default_branch import DefaultBranch
from elbowroom.repo.room import Room


class Look(NamedTuple):
    """What several checks share, if they are on behalf of nobody and at one moment."""

    heads: dict[Worktree, Head]
    sides: Mapping[tuple[Worktree, Head], Side]


def _heads(room: Room) -> dict[Worktree, Head]:
    return {each: room.head(each) for each in room.worktrees() if each.git_dir}


class Participants:
    def __init__(
        self,
        room: Room,
        asker: Peer | None,
        here: Worktree,
        pending: Mapping[str, bytes | None],
        refs: Sequence[str],
        look: Look | None = None,
    ) -> None:
        self.room, self.asker, self.here = room, asker, here
        self.heads = (look.heads if look else _heads(room)) | {here: room.head(here)}
        self._sides = look.sides if look else {}
        self.live: list[Peer] = []
        self.held: list[claims.Claim] = []
        self.mutes: list[mutes.Mute] = []
        self.problems: list[str] = []
        self._pending, self._refs = pending, refs

    def read_space(self, paths: Sequence[str] | None) -> None:
        """Reads peers, claims and mutes. Without them, git can still say what conflicts on disk."""
        try:
            self.live = peers.live(self.room.space)
            self.held = claims.held(self.room.space, self.live, paths)
            self.mutes = mutes.of(self.room.space, self.here.root)
        except SpaceError as error:
            self.problems.append(str(error))

    def side(self, worktree: Worktree) -> Side:
        return self._sides.get((worktree, self.heads[worktree])) or self._side_in(worktree)

    def _side_in(self, worktree: Worktree) -> Side:
        mine = worktree == self.here
        # A window is warned on its own text, not on what another window has typed.
        own_only = mine and self.asker is not None and self.asker.kind == peers.WINDOW
        buffers = {
            claim.path: claim.peer.id
            for claim in reversed(self.held)
            if claim.unsaved and claim.worktree == worktree.root
            if not own_only or (self.asker and claim.peer.id == self.asker.id)
        }
        pending = self._pending if mine else None
        head, local = self.heads[worktree], self.default.local
        is_default = local is not None and local.name == head.branch
        written = [
            claim.path
            for claim in self.held
            if claim.mode == claims.WRITING and claim.worktree == worktree.root
        ]
        return Side(
            self.room,
            head,
            worktree,
            is_default=is_default,
            buffers=buffers,
            pending=pending,
            written=written,
        )

    def relate(self) -> None:
        """Readies git's cache for questions about all sides."""
        tips = [self.me.tip, *sorted(head.tip or "" for head in self.heads.values())]
        self.room.git.relate([tip for tip in tips if tip] + [e.tip for e in self.default.copies])

    @cached_property
    def me(self) -> Side:
        return self.side(self.here)

    @cached_property
    def default(self) -> DefaultBranch:
        return default_branch.find(self.room)

    @cached_property
    def mainlines(self) -> list[Branch]:
        """The default branch's copies, without any that another holds whole."""
        copies = list({copy.tip: copy for copy in reversed(self.default.copies)}.values())[::-1]
        is_ancestor = self.room.git.is_ancestor
        return [
            copy
            for copy in copies
            if not any(other != copy and is_ancestor(copy.tip, other.tip) for other in copies)
        ]

    @cached_property
    def others(self) -> list[Side]:
        if name := self.default.missing:
            setting = default_branch.SETTING
            self.problems.append(f"git's setting {setting} names {name}, which is no branch here")
        sides = [
            self.side(worktree)
            for worktree, head in sorted(self.heads.items(), key=lambda each: each[0].root)
            if worktree != self.here and head.tip and not self.is_muted(worktree.root)
        ]
        sides += [self._side_of(main) for main in self.mainlines if main.tip != self.me.tip]
        compared = {side.ref for side in (self.me, *sides)} | {main.ref for main in self.mainlines}
        named = filter(None, map(self._branch_named, self._refs))
        return sides + [self._side_of(branch) for branch in named if branch.ref not in compared]

    def _side_of(self, branch: Branch) -> Side:
        is_default = any(branch.ref == copy.ref for copy in self.default.copies)
        return Side(self.room, Head(branch.tip, branch.name), ref=branch.ref, is_default=is_default)

    def _branch_named(self, name: str) -> Branch | None:
        repository = self.room.repository
        if found := repository.branch_named(name) if repository else None:
            return found
        if tip := history.commit_of(self.here.root, name):
            return Branch(name, tip, tip)
        self.problems.append(f"there is no branch or commit named {name}; Elbowroom never fetches")
        return None

    def comparison(self, other: Side) -> Comparison:
        """Pairs my side with another. On the default branch, all that is unpushed is my work."""
        mine = theirs = [main.tip for main in self.mainlines]
        if other.is_default and not other.worktree:
            mine = theirs = []
        elif self.me.is_default:
            mine = [copy.tip for copy in self.default.remote]
            theirs = [tip for tip in theirs if tip != self.me.tip]
        return Comparison(self.room, self.me, other, mine, theirs)

    def is_muted(self, place: str) -> bool:
        return any(mute.other == place and mute.path is None for mute in self.mutes)

    def occupants(self, worktree: Worktree) -> list[Peer]:
        return [peer for peer in self.live if peer.worktree == worktree.root]

    def is_dormant(self, side: Side) -> bool:
        """Whether a worktree has no peer and no recent change. It may cost a `git status`."""
        worktree = side.worktree
        return bool(worktree and not self.occupants(worktree) and is_dormant(side, worktree))
