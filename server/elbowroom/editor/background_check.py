"""Keeps a check of the whole worktree fresh, on its own thread so that typing never waits."""

import logging
import threading
import time
from collections.abc import Callable

from elbowroom.collisions import omissions, resolvable
from elbowroom.collisions.check import Check
from elbowroom.collisions.report import Report
from elbowroom.editor.window import Window

log = logging.getLogger(__name__)

# Pauses are multiples of a check's own cost, so a big repository takes no more of a core.
_SHORTEST_PAUSE, _PAUSE_FACTOR = 0.25, 4
_SHORTEST_IDLE, _IDLE_FACTOR, _LONGEST_IDLE = 5.0, 500, 120.0
_SHORTEST_ALERT_IDLE, _ALERT_IDLE_FACTOR = 1.0, 25


class BackgroundCheck:
    def __init__(self, window: Window, on_change: Callable[[], None]) -> None:
        self.report = Report(omissions=[omissions.STARTING])
        self.uncommitted: dict[str, str] = {}
        self.depends_on: set[str] = set()
        self._is_alert = False
        self._window, self._on_change = window, on_change
        self._wanted, self._stopped = threading.Event(), threading.Event()
        threading.Thread(target=self._run, name="background check", daemon=True).start()

    def request(self) -> None:
        self._wanted.set()

    def set_alert(self, is_alert: bool) -> None:
        """Checks more often while a change to any file of another worktree could be a break."""
        was_alert, self._is_alert = self._is_alert, is_alert
        if is_alert and not was_alert:
            self.request()

    def stop(self) -> None:
        self._stopped.set()
        self._wanted.set()

    def _run(self) -> None:
        self._wanted.wait()
        cheapest = float("inf")
        while not self._stopped.is_set():
            self._wanted.clear()
            started = time.monotonic()
            self._check()
            cost = time.monotonic() - started
            cheapest = min(cost, cheapest * 2)  # a check with cold caches says little of the next
            self._stopped.wait(max(_SHORTEST_PAUSE, min(cost * _PAUSE_FACTOR, 5.0)))
            idle = max(_SHORTEST_IDLE, cheapest * _IDLE_FACTOR)
            if self._is_alert:
                idle = max(_SHORTEST_ALERT_IDLE, cheapest * _ALERT_IDLE_FACTOR)
            self._wanted.wait(min(idle, _LONGEST_IDLE))

    def _check(self) -> None:
        try:
            check = Check(self._window.room, self._window.peer, against=self._window.against)
            report = resolvable.in_report(self._window.room, check.everything())
            uncommitted = check.changed_here()
            needs = check.dependencies().values()
            self.depends_on = {path for each in needs for path in each.files}
        except Exception as error:
            log.exception("the background check failed")
            report, uncommitted = Report(problems=[f"internal error: {error!r}"]), {}
        without_texts = [each._replace(overlap=None, sides=None) for each in report.collisions]
        report = report._replace(collisions=without_texts)
        if (report, uncommitted) != (self.report, self.uncommitted):
            self.report, self.uncommitted = report, uncommitted
            self._on_change()
