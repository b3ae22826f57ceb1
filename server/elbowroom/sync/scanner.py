"""Keeps an outline of each worktree's saved, unpushed work, at a cost that follows the changes."""

import os
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from elbowroom import limits, system
from elbowroom.authorship import record
from elbowroom.git import history, repository
from elbowroom.git.repository import Head, Worktree
from elbowroom.merge.sides import Side, is_dormant
from elbowroom.peers import peers
from elbowroom.repo import default_branch
from elbowroom.repo.room import Room
from elbowroom.sync import outline

# A file that nobody reported is found by `git status`, which takes at most this share of the time.
_SHORTEST_PAUSE, _PAUSE_FACTOR = 0.7, 50
_BASE_SECONDS = 3.0  # a push moves the base, and leaves no sign that is cheap to watch


@dataclass
class _Known:
    head: Head | None = None
    base: str | None = None
    base_due: float = 0.0
    paths: set[str] = field(default_factory=set)
    stamps: object = None
    outline: dict[str, Any] | None = None


class Scanner:
    def __init__(self, room: Room, with_text: bool) -> None:
        self._room, self._with_text = room, with_text
        self._known: dict[str, _Known] = {}
        self._next_survey = self._written_since = 0.0

    def scan(self) -> dict[str, dict[str, Any] | None]:
        """By worktree; None for one with nothing to tell."""
        room, started = self._room, time.monotonic()
        survey = started >= self._next_survey
        written = record.written_since(room.space.history, self._written_since - 1)
        self._written_since = time.time()
        worktrees = [worktree for worktree in room.worktrees() if os.path.isdir(worktree.root)]
        self._known = {w.root: self._known.get(w.root) or _Known() for w in worktrees}
        for worktree in worktrees:
            known = self._known[worktree.root]
            known.paths.update(path for root, path in written if root == worktree.root)
            if not repository.is_being_written(worktree) or survey:
                self._refresh(worktree, known, survey)
        if survey:
            cost = time.monotonic() - started
            self._next_survey = time.monotonic() + min(
                max(_SHORTEST_PAUSE, cost * _PAUSE_FACTOR), 60
            )
        return {root: known.outline for root, known in self._known.items()}

    def _refresh(self, worktree: Worktree, known: _Known, survey: bool) -> None:
        head = self._room.head(worktree)
        side = Side(self._room, head, worktree)
        if head.tip and (survey or head != known.head):
            if head != known.head or time.monotonic() > known.base_due:
                known.base, known.base_due = self._base(head.tip), time.monotonic() + _BASE_SECONDS
            awake = known.base and not is_dormant(side, worktree)
            known.paths = set(side.touched(known.base)) if known.base and awake else set()
        known.head = head
        paths = sorted(known.paths)[: limits.SYNCED_FILES] if head.tip else []
        stamps = (head, known.base, [(path, system.stamp(worktree.file(path))) for path in paths])
        if stamps == known.stamps:
            return
        files = (
            outline.describe(self._room, worktree.root, side, known.base, paths, self._with_text)
            if known.base
            else {}
        )
        for path, name in self._authors(worktree, paths).items():
            if path in files:
                files[path]["by"] = name
        about = {
            "worktree": os.path.basename(worktree.root),
            "branch": head.branch,
            "base": known.base,
        }
        known.stamps, known.outline = stamps, about | {"files": files} if files else None

    def _base(self, tip: str) -> str | None:
        """The newest commit that other clones can have."""
        if pushed := history.newest_pushed(self._room.here.root, tip):
            return pushed
        local = default_branch.find(self._room).local
        return next(iter(self._room.git.merge_bases(tip, local.tip)), None) if local else tip

    def _authors(self, worktree: Worktree, paths: list[str]) -> dict[str, str]:
        """Only where a single live peer is known to have written in the file."""
        names = {peer.id: peer.name for peer in peers.live(self._room.space)}
        known = record.writers(self._room.space.history, worktree.root, paths)
        wrote = [(path, names[peer_id]) for path, peer_id in known if peer_id in names]
        writers = Counter(path for path, _ in wrote)
        return {path: name for path, name in wrote if writers[path] == 1}
