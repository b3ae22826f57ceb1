"""The editor saves while its person types, and the window and the hooks see that at any moment."""

import random
import time
from collections import deque
from math import inf
from unittest.mock import Mock

import pytest

from elbowroom.checkpoints import on_disk
from elbowroom.editor.window import Window
from support.in_process import InProcess, kept_texts, lost, room_of
from support.repos import numbered

FILE, STEPS = "a.txt", 80


class AutoSaving:
    """Each method is one thing that may happen next."""

    def __init__(self, app, window):
        self.app, self.window, self.agent = app, window, InProcess(app).at_work()
        self.agent.edit(FILE, "line 8", "theirs")
        self.typed, self.writing, self.unheard, self.told = "line 3", None, deque(), ""
        window.update(FILE, self.text)
        window.share()

    @property
    def text(self):
        return numbered(_3=self.typed, _8="theirs")

    def type(self):
        self.typed += "a word "[len(self.typed) % 7]
        self.unheard.append((self.text, False))

    def save(self):
        if self.writing is None:
            self.writing = self.text
            self.app.write(FILE, "")
        else:
            self.app.write(FILE, self.writing)
            self.writing = None
            self.unheard.append((self.text, True))

    def hear(self):
        if self.unheard:
            text, saved = self.unheard.popleft()
            self.window.update(FILE, text, saved=saved)

    def share(self):
        self.window.share()

    def hook(self):
        self.told += self.agent.read(FILE).told

    def finish(self):
        while self.writing or self.app.read(FILE) != self.text:
            self.save()
        while self.unheard:
            self.hear()
            self.share()
        self.told += self.agent.news()


@pytest.mark.parametrize("seed", range(20))
def test_auto_save_is_never_taken_for_a_loss(app, monkeypatch, seed):
    with room_of(app) as room:
        day = AutoSaving(app, Window(room, "vscode"))
        # A write lasts until its next step, or until a checkpoint waits for it.
        monkeypatch.setattr(on_disk, "_WRITING_SECONDS", inf)
        monkeypatch.setattr(on_disk, "time", Mock(wraps=time, sleep=lambda _: day.save()))
        steps = [day.type, day.save, day.hear, day.share, day.hook]
        for step in random.Random(seed).choices(steps, [3, 5, 6, 4, 1], k=STEPS):
            step()
        day.finish()
    assert [(each.loss.cause, each.loss.alarm) for each in lost(app)] == []
    assert day.told.count("Elbowroom: ") == day.told.count("heads-up") and "\n" not in day.told
    assert day.text in kept_texts(app, FILE)
