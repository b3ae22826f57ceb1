"""The repositories of a space, and what the dashboard keeps of each between requests."""

import os
import tempfile
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from pydantic import BaseModel

from elbowroom.errors import ElbowroomError
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.timeline import sessions, statistics
from elbowroom.repo.room import Room
from elbowroom.text import one_line
from elbowroom.transfer import whole_space

_REST_PER_WORK = 4
_CHUNK_CHARS = 1 << 18


class Paced:
    """A costly answer, shared by all open pages. It is worked out about a fifth of the time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answer: object = None
        self._good_until, self._last_took = 0.0, 1.0

    def get(self, work: Callable[[], object]) -> object:
        with self._lock:
            if (started := time.monotonic()) >= self._good_until:
                self._answer = work()
                took = time.monotonic() - started
                # One slow answer may have been a hang, which calls for no long rest.
                self._good_until = started + took + _REST_PER_WORK * min(took, self._last_took)
                self._last_took = took
            return self._answer


class ShownProject:
    def __init__(self, room: Room, name: str) -> None:
        self._room, self.name = room, name
        self.matrix, self.plan = Paced(), Paced()

    @property
    def room(self) -> Room:
        """It moves to another worktree once its own is removed."""
        old, repository = self._room, self._room.repository
        if repository and self.is_on_disk and not os.path.exists(old.here.file(".git")):
            roots = [each.root for each in repository.worktrees()]
            # A bare repository may have none left.
            new = Room(roots[0] if roots else os.path.dirname(repository.common_dir))
            if new.space.path == old.space.path:
                new.adopt(old.space)
                self._room = new
        return self._room

    @property
    def is_on_disk(self) -> bool:
        return not isinstance(self._room, _Remembered)

    def room_on_disk(self) -> Room:
        if not self.is_on_disk:
            raise ElbowroomError(f"{self.name} is not on this machine; only its history is here")
        return self.room


class Question(BaseModel):
    """A route's arguments, and its answer."""

    project: str | None = None

    @abstractmethod
    def answer(self, project: ShownProject) -> object: ...


class _Remembered(Room):
    """The history of a repository that has moved, or that lives on another machine."""

    def __init__(self, folder: str, project: str) -> None:
        super().__init__(folder)
        self._project = project

    @property
    def project(self) -> str:
        return self._project


class Projects:
    def __init__(self, folder: str) -> None:
        room = Room(folder)
        key = room.repository.common_dir if room.repository else room.here.root
        self._home = ShownProject(room, _name_of(key))
        self._others: dict[str, ShownProject] = {}

    def _keys(self) -> dict[str, str]:
        own, space = self._home.room.project, self._home.room.space
        keys = statistics.projects(space) | sessions.projects(space) | knowledge.projects(space)
        return {self._home.name: own} | {
            _name_of(key): key for key in sorted(keys - {own}) if _name_of(key) != self._home.name
        }

    def names(self) -> list[str]:
        """The paths of the space's repositories. The one that we were started in comes first."""
        return list(self._keys())

    def named(self, name: str | None) -> ShownProject:
        if not name or name == self._home.name:
            return self._home
        if name not in self._others:
            if (key := self._keys().get(name)) is None:
                raise ElbowroomError(f"this space has no project {one_line(name)}")
            room = Room(name) if os.path.isdir(name) else None
            if not room or (room.project, room.space.path) != (key, self._home.room.space.path):
                room = _Remembered(self._home.room.here.root, key)
            self._others[name] = ShownProject(room, name)
        return self._others[name]

    def export(self) -> Iterator[str]:
        """The export's pieces, written out first so that a failure is not half a file."""
        room = Room(self._home.room.here.root)  # its snapshot must not hold up other requests
        with ExitStack() as on_failure:
            file = on_failure.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
            try:
                whole_space.export(room, file)
            finally:
                room.space.close()
            on_failure.pop_all()

        def chunks() -> Iterator[str]:
            with file:
                file.seek(0)
                while chunk := file.read(_CHUNK_CHARS):
                    yield chunk

        return chunks()


def _name_of(key: str) -> str:
    return os.path.dirname(key) if os.path.basename(key) == ".git" else key or "(unnamed)"
