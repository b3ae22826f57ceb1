"""Knowledge about a window's open files that its person has not been shown."""

import time
from collections.abc import Set
from contextlib import suppress

from elbowroom.editor.window import Window
from elbowroom.errors import ElbowroomError
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.knowledge.knowledge import Knowledge
from elbowroom.news.told import Told

_LOOK_SECONDS = 0.7


class Lessons:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._covered: set[str] = set()  # the documents with no news at this revision
        self._revision: object = None
        self._next_look = 0.0

    def take(self, own_names: Set[str]) -> dict[str, list[Knowledge]]:
        """By path. An item comes once for a window's name, even if that window is reopened."""
        room, paths, told = self._window.room, list(self._window.documents), Told()
        if not own_names:
            return {}
        found = {}
        try:
            if paths and time.monotonic() >= self._next_look:
                self._next_look = time.monotonic() + _LOOK_SECONDS
                if (revision := knowledge.revision(room.space)) != self._revision:
                    self._covered, self._revision = set(), revision
            for path in (each for each in paths if each not in self._covered):
                if items := knowledge.untold_about(room, own_names, path, told):
                    knowledge.tell(room, own_names, items, told)
                    found[path] = items
        except ElbowroomError:
            self._revision = None  # so that the next look tries again
        self._covered = set(paths)
        with suppress(ElbowroomError):
            told.confirm()
        return found
