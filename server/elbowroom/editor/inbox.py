"""The notes that one window lists, and those that it pops up."""

from collections.abc import Set

from elbowroom.editor.window import Window
from elbowroom.errors import ElbowroomError
from elbowroom.peers import notes
from elbowroom.peers.notes import Note

_OWN_LISTED, _OTHERS_LISTED, _READ_AT_ONCE = 100, 20, 50


class Inbox:
    def __init__(self, window: Window) -> None:
        self.listed: list[Note] = []
        self.older = 0  # how many more hold
        self._window, self._space = window, window.room.space
        self._newest = self._taken = 0

    def read(self, own_names: Set[str], *, force: bool) -> None:
        """Without `force` it looks only after a new note, and so misses one that has run out."""
        if (newest := notes.last_number(self._space)) != self._newest or force:
            person = {notes.PERSON, *self._window.earlier_names, *own_names}
            self.listed, self.older = notes.listed(self._space, person, _OWN_LISTED, _OTHERS_LISTED)
            self._newest = newest

    def take(self, own_names: Set[str], branch: str | None) -> list[Note]:
        """The new notes for this window's person. Older broadcasts only wait in the list."""
        me = self._window.peer
        if me is None or self._taken == self._newest:
            return []
        reader = notes.Reader(me.name, (notes.PERSON, *filter(None, [branch])))
        try:
            waiting = notes.unread(self._space, reader, _READ_AT_ONCE)
            news = notes.news_for_window(self._space, me, own_names, waiting)
            notes.mark_read(self._space, reader, waiting)
        except ElbowroomError:
            return []
        self._taken = self._newest if len(waiting) < _READ_AT_ONCE else 0
        return news
