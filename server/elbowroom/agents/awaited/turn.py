"""Waiting until a peer commits, or its turn ends."""

import time
from collections.abc import Sequence
from difflib import get_close_matches

from elbowroom.agents.awaited.base import (
    FILES_LISTED,
    Awaited,
    Resolved,
    among,
    departure,
    end_of_turn,
    files,
)
from elbowroom.authorship import commit_authors
from elbowroom.errors import ElbowroomError
from elbowroom.git import history
from elbowroom.git.history import HeadMove
from elbowroom.git.repository import Worktree
from elbowroom.peers import claims, peers, presence, state
from elbowroom.peers.peers import Peer
from elbowroom.peers.presence import Presence
from elbowroom.repo.room import Room
from elbowroom.text import listing, one_line, quoted

_AUTHOR_SECONDS = 0.5  # a commit's author is recorded by the hook after the command


class Turn(Awaited):
    _unattributed_since: float | None = None

    @staticmethod
    def resolve(room: Room, waiter: Peer, asked: Sequence[str]) -> Resolved:
        name, present = asked[0].strip(), presence.here(room)
        wanted = name.lower()
        found = [each for each in present if wanted in (each.peer.name.lower(), each.peer.id)]
        found = found or [each for each in present if wanted == (each.peer.alias or "").lower()]
        others = [each.peer for each in found if each.peer.id != waiter.id]
        if found and not others:
            raise ElbowroomError(f"{one_line(name)} is you; name another peer")
        if len(others) > 1:
            names = listing([peer.name for peer in others])
            raise ElbowroomError(f"several peers go by {one_line(name)}; name one of {names}")
        if others:
            worktree = room.worktree_at(others[0].worktree)
            tips = {worktree.root: room.head(worktree).tip} if worktree else {}
            return [others[0].id], [others[0].name], tips
        if wanted in map(str.lower, peers.all_names(room.space)):
            return [""], [one_line(name)], {}
        here = [each.peer.name for each in present if each.peer.id != waiter.id]
        near = get_close_matches(wanted, here, len(here) or 1, 0)
        advice = f"here now: {listing(near, FILES_LISTED)}" if near else "nobody else is here"
        raise ElbowroomError(f"no peer is named {one_line(name)}; {advice}")

    def outcome(self, present: Sequence[Presence]) -> list[str]:
        space, [peer_id], [name] = self._room.space, self.wait.targets, self.wait.names
        now = among(present, peer_id)
        if not self._has_waited and not (now and now.peer.active):
            over = "is already idle: its turn is over" if now else "has already left"
            return [f"{name} {over}.", *(self._kept(now) if now else [])]
        self._has_waited = True
        peer = now.peer if now else peers.get(space, peer_id)
        if peer is None:
            return [f"{name} has left, or its machine is no longer heard from."]
        self._written |= {
            (c.worktree, c.path)
            for c in (now.claims if now else ())
            if c.mode == claims.WRITING and not (c.announced or c.unsaved)
        }
        lines = self._commits(peer, present)
        if now is None:
            lines.append(departure(peer))
        elif not peer.active:
            lines += [end_of_turn(now), *self._kept(now)]
        elif (state.PROMPTED_AT.get(space, peer_id) or 0) > self.wait.since:
            lines.append(f"{name} ended its turn, and has begun another.")
        return lines and lines + self._change_lines([peer.worktree], [""])

    def _kept(self, present: Presence) -> list[str]:
        kept = [claim.path or "." for claim in present.claims if claim.announced or claim.unsaved]
        return [f"It still holds {files(kept)}."] if kept else []

    def _commits(self, peer: Peer, present: Sequence[Presence]) -> list[str]:
        """Returns the commits awaited. In a shared worktree, only the hooks know whose they are."""
        room = self._room
        if (worktree := room.worktree_at(peer.worktree)) is None:
            return []
        tip = room.head(worktree).tip
        old = self._tips.setdefault(worktree.root, tip)
        if tip is None or tip == old:
            return []
        made = self._made_since(worktree, old, tip)
        has_history = room.space.history.is_on_disk
        ids = [move.commit for move in made]
        authors = commit_authors.of(room.space.history, ids) if has_history else {}
        family = {peer.id, *(each.peer.id for each in present if each.peer.parent_id == peer.id)}
        made = [m for m in made if not (by := authors.get(m.commit)) or by.id in family]
        if not made:
            self._tips[worktree.root] = tip
            return []
        is_shared = any(
            each.peer.worktree == worktree.root and each.peer.active
            for each in present
            if each.peer.id not in (*family, self._waiter.id)
        )
        is_sure = not is_shared or all(authors.get(move.commit) for move in made)
        if not is_sure and peer.active:
            self._unattributed_since = self._unattributed_since or time.monotonic()
            if time.monotonic() < self._unattributed_since + _AUTHOR_SECONDS:
                return []
        who = peer.name if is_sure else f"{peer.name}, or another peer in its worktree,"
        branch = room.head(worktree).branch
        where = f" on {one_line(branch)}" if branch else ""
        commits = [f"{m.commit[:7]} {quoted(m.message.partition(': ')[2], 80)}" for m in made]
        return [f"{who} committed {listing(commits, 3)}{where}."]

    def _made_since(self, worktree: Worktree, old: str | None, tip: str) -> list[HeadMove]:
        """A checkout or a reset moves HEAD too. Without a reflog, any step forward counts."""
        moves = self._room.git.head_log(worktree)
        if not moves:
            is_forward = old is None or self._room.git.is_ancestor(old, tip)
            return [HeadMove(tip, "", ": no reflog names it")] if is_forward else []
        end = next((at for at, move in enumerate(moves) if move.commit == old), len(moves))
        return [move for move in reversed(moves[:end]) if history.makes_a_commit(move)]

    def standing(self, present: Sequence[Presence]) -> list[str]:
        now = among(present, self.wait.targets[0])
        if now is None:
            return []
        unseen = ["Commits on another machine are not seen."] if now.machine else []
        return [f"Still in its turn: {now.line(self._room.here.root)}", *unseen]
