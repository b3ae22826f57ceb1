"""What a window's person must hear of at once: work that was lost, and writes that were stopped."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom import system
from elbowroom.checkpoints import loss_news
from elbowroom.editor.window import Window
from elbowroom.errors import ElbowroomError
from elbowroom.guard import stopped_writes
from elbowroom.guard.stopped_writes import StoppedWrite
from elbowroom.news.told import Told
from elbowroom.text import age, listing, one_line

LOST, STOPPED, PASSED = "lost", "stopped", "passed"
_REPEAT_SECONDS, _RECENT_SECONDS, _LOOK_AGAIN_SECONDS = 60.0, 60.0, 1.0


class Alert(NamedTuple):
    kind: str
    text: str
    advice: str  # for an editor that shows no buttons
    home: str
    files: Sequence[str] = ()
    agent: str | None = None
    act: str | None = None  # restores what was lost


class Alerts:
    def __init__(self, window: Window) -> None:
        self._window, self._root = window, window.room.here.root
        self._last_look: object = None
        self._has_caught_up = False
        self._shown = Told()  # still to be recorded, if the database was locked
        self._last_write: tuple[StoppedWrite | None, float] = (None, 0.0)

    def take(self) -> Iterator[Alert]:
        """Yields those that are new. They count as told once the caller has taken them all."""
        space, me, told = self._window.room.space, self._window.peer, Told()
        # A hook that runs without the service closes the database, which removes the log.
        stamp = system.stamp(f"{space.history.path}-wal") or system.stamp(space.history.path)
        # SQLite writes its log before the commit can be read, so the stamp alone can miss one.
        look = (stamp, time.monotonic() // _LOOK_AGAIN_SECONDS)
        if me is None or stamp is None or look == self._last_look:
            return
        with suppress(ElbowroomError):  # the next look tries again
            self._shown.confirm()
            if not self._has_caught_up:
                loss_news.catch_up(space.history, me.id, self._root)
                self._has_caught_up = True
            writes = stopped_writes.waiting(space, me.id, told)
            lost = loss_news.for_window(space.history, me.id, told)
            yield from (self._of_write(each) for each in writes if self._is_new(each))
            yield from map(self._of_loss, lost)
            self._last_look, self._shown = look, told
            told.confirm()

    def _is_new(self, write: StoppedWrite) -> bool:
        """False for an agent's further tries of the same write within a minute."""
        (last, at), now = self._last_write, time.monotonic()
        if write == last and now - at < _REPEAT_SECONDS:
            return False
        self._last_write = (write, now)
        return True

    def _of_write(self, write: StoppedWrite) -> Alert:
        paths = [os.path.relpath(file, self._root) for file in write.files]
        documents, names = self._window.documents, listing([one_line(p, 120) for p in paths], 3)
        is_unsaved = any(documents[path].unsaved for path in paths if path in documents)
        where = "where you have unsaved changes" if is_unsaved else "where you are at work"
        if write.has_passed:
            text = f"{write.agent} is going ahead with a write to {names}, {where}."
            advice = "Compare with the file on disk before you save." if is_unsaved else ""
        else:
            text = f"{write.agent} was stopped from writing {names}, {where}."
            advice = "Save, or leave it a note." if is_unsaved else "You can leave it a note."
        kind = PASSED if write.has_passed else STOPPED
        return Alert(kind, text, advice, self._root, write.files, write.agent)

    def _of_loss(self, news: loss_news.News) -> Alert:
        kept = [loss for loss in news.lost if loss.content]
        act = kept[0].act if kept else None
        seconds = time.time() - news.lost[0].at
        what = news.what + (f" That was {age(seconds)} ago." if seconds > _RECENT_SECONDS else "")
        if len(kept) < len(news.lost):  # the remedy says which have no copy
            return Alert(LOST, f"{what} {news.remedy}", "", self._root, act=act)
        return Alert(LOST, what, news.remedy, self._root, act=act)
