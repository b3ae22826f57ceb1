"""What a command is given: its window, its document and its argument."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pygls import uris

from elbowroom.collisions.model import Collision
from elbowroom.editor.window import Window
from elbowroom.errors import ElbowroomError
from elbowroom.lsp.views import View
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room


class CommandCall(NamedTuple):
    window: Window
    view: View | None  # of the document that `uri` names, if it is open
    argument: Mapping[str, Any]

    @property
    def room(self) -> Room:
        return self.window.room

    @property
    def peer(self) -> Peer:
        if self.window.peer is None:
            raise ElbowroomError(self.window.problem or "this window has not joined the space yet")
        return self.window.peer

    def optional(self, name: str) -> str | None:
        value = self.argument.get(name)
        if value is not None and not isinstance(value, str):
            raise ElbowroomError(f"`{name}` must be a string")
        return value or None

    def text(self, name: str) -> str:
        if (value := self.optional(name)) is None:
            raise ElbowroomError(f"`{name}` is required")
        return value

    def flag(self, name: str) -> bool:
        value = self.argument.get(name)
        if value is not None and not isinstance(value, bool):
            raise ElbowroomError(f"`{name}` must be true or false")
        return bool(value)

    def line(self, name: str) -> int:
        if type(value := self.argument.get(name)) is not int or value < 1:
            raise ElbowroomError(f"`{name}` must be a line's number, counted from 1")
        return value

    @property
    def path(self) -> str:
        return self.room.locate(uris.to_fs_path(self.text("uri")) or "\0")[1]

    def collision(self, fits: Callable[[Collision], bool]) -> Collision:
        found = list(filter(fits, self.view.collisions)) if self.view else []
        if not (theirs := [each for each in found if each.peer.id == self.text("peer")]):
            raise ElbowroomError("that change is gone")
        return theirs[0]
