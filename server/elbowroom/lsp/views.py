"""What was found about one version of an open document. Handlers read it from other threads."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pygls import uris

from elbowroom.collisions.model import Collision, TheirPlace
from elbowroom.editor.disk_changes import DiskChange
from elbowroom.editor.marks import Mark
from elbowroom.editor.window import Window
from elbowroom.lsp.positions import Positions
from elbowroom.peers.colours import Colours


class View(NamedTuple):
    uri: str
    version: int | None
    window: Window
    path: str
    data: bytes
    positions: Positions
    collisions: list[Collision]
    changes: list[Mark]
    checkouts: Mapping[str | None, str]  # the worktree that each branch is checked out in
    disk_changes: Sequence[DiskChange]
    colours: Colours

    def uri_of(self, collision: Collision, place: TheirPlace) -> str | None:
        """The URI of their file. None if it is on no disk, as on a branch with no worktree."""
        root = collision.peer.worktree or self.checkouts.get(collision.peer.branch)
        file = root and os.path.join(root, place.path)
        return uris.from_fs_path(file) if file and os.path.isfile(file) else None

    def marks(self) -> list[dict[str, Any]]:
        return [
            {
                "range": self.positions.range_of(change.lines),
                "peer": change.party.name,
                "colour": self.colours.of(change.party.name),
                "conflict": change.is_in_the_way,
            }
            for change in self.changes
        ]
