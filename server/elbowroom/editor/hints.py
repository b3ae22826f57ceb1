"""Marks the resolvable conflicts of open documents, on a thread so that typing never waits."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from elbowroom.collisions import resolvable
from elbowroom.collisions.model import Collision
from elbowroom.repo.room import Room

_PATIENCE_SECONDS = 0.1  # with a new conflict, so that a hint does not begin as a warning


class Hints:
    def __init__(self, room: Room, wake: Callable[[], None]) -> None:
        self._room, self._wake = room, wake
        self._thread = ThreadPoolExecutor(1, "hints")
        self._jobs: dict[str, Future[list[Collision]]] = {}

    def marked(
        self, path: str, found: list[Collision], before: Sequence[Collision]
    ) -> list[Collision]:
        """A document's findings. Until `take_late` has them, a conflict stays as it was before."""
        self.forget(path)
        rivals = {each.rival for each in found if resolvable.may_be(each)}
        if not rivals:
            return found
        job = self._thread.submit(resolvable.among, self._room, found)
        known = {each.rival: each.resolvable for each in before if resolvable.may_be(each)}
        if wait([job], 0 if rivals <= known.keys() else _PATIENCE_SECONDS).done:
            return job.result()
        self._jobs[path] = job
        job.add_done_callback(lambda _: self._wake())
        return [
            each._replace(resolvable=resolvable.may_be(each) and known.get(each.rival, False))
            for each in found
        ]

    def take_late(self) -> dict[str, list[Collision]]:
        done = [path for path, job in self._jobs.items() if job.done()]
        return {path: self._jobs.pop(path).result() for path in done}

    def forget(self, path: str) -> None:
        if job := self._jobs.pop(path, None):
            job.cancel()

    def stop(self) -> None:
        for path in list(self._jobs):
            self.forget(path)
