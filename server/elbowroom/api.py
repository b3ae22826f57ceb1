"""The Python API. `elbowroom.__all__` names what is public."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from elbowroom.agents import shell_caller
from elbowroom.collisions import queries, resolvable
from elbowroom.collisions.check import Check
from elbowroom.collisions.report import Outcome, Why
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import recognition
from elbowroom.limits import NAME_CHARS, RESULTS
from elbowroom.memory import search_kinds
from elbowroom.memory.keyvalue import entries
from elbowroom.memory.knowledge import knowledge
from elbowroom.peers import notes, presence, recipients
from elbowroom.repo.room import Room
from elbowroom.supervision import needs, why
from elbowroom.text import listing, one_line


@dataclass(frozen=True)
class Entry:
    key: str
    data: Any
    tags: list[str]
    version: int
    author: str


@dataclass(frozen=True)
class Hit:
    kind: str
    id: str
    title: str
    text: str
    score: float


@dataclass(frozen=True)
class Peer:
    name: str
    kind: str
    status: str
    branch: str | None
    worktree: str
    waiting: str = ""  # such as "waits for a.py, held by claude-2"
    needs: str | None = None  # "permission", "answer" or "review"
    question: str = ""  # or what permission is asked for


@dataclass(frozen=True)
class Collision:
    kind: str
    path: str | None
    ranges: list[tuple[int, int]]
    peer: str
    message: str
    resolvable: bool = False  # a conflict that `elbowroom resolve` would settle


@dataclass(frozen=True)
class Omission:
    """Something that a check did not compare."""

    cause: str
    message: str
    path: str | None
    worktree: str | None


@dataclass(frozen=True)
class Report:
    outcome: str  # "clear", "collides" or "not-fully-checked"
    collisions: list[Collision]
    reasons: list[Omission]  # why there may be more; a report that collides can have them too
    left_out: list[Omission]  # sides that are not meant to count


class NotFullyChecked(ElbowroomError):
    """`report` has the reasons, and the collisions that were found all the same."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        reasons = listing([reason.message.removesuffix(".") for reason in self.report.reasons])
        also = "; what was checked collides" if self.report.outcome == Outcome.COLLIDES else ""
        return f"could not check: {reasons}{also}"


class Client:
    """One repository's space, as `elbowroom.open` returns it."""

    def __init__(self, path: str | os.PathLike[str] = ".", name: str = "python") -> None:
        self._opened = Room(os.path.expanduser(path))
        if notes.is_person(name):
            agent = shell_caller.find(self._room.space, recognition.agents_in(os.environ))
            name = agent.name if agent else name
        self._writer = entries.Writer(one_line(name, NAME_CHARS))

    @property
    def _room(self) -> Room:
        if self._opened.has_become_a_repository():
            self._opened.space.close()
            self._opened = Room(self._opened.folder)
        return self._opened

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.space.close()

    def store(
        self,
        key: str,
        data: Any,
        *,
        tags: Sequence[str] = (),
        ttl_seconds: float | None = None,
        confidence: float = 1.0,
    ) -> Entry:
        """Returns what the key holds now, which after a concurrent write need not be `data`."""
        stored = entries.store(
            *(self._room.space, self._writer, key, data),
            tags=tags,
            seconds=ttl_seconds,
            confidence=confidence,
        )
        return _entry(stored.entry)

    def retrieve(self, key: str) -> Entry | None:
        found = entries.retrieve(self._room.space, self._writer, key)
        return _entry(found) if found else None

    def search(self, query: str, *, limit: int = 10) -> list[Hit]:
        """Over memory, context, knowledge, artifacts, notes and events, the best first."""
        if not 1 <= limit <= RESULTS:
            raise ElbowroomError(f"`limit` is from 1 to {RESULTS:,}")
        return [
            Hit(found.kind, found.id, found.title, found.body, score)
            for found, score, _ in search_kinds.find(self._room, query, (), limit)
        ]

    def save_knowledge(
        self,
        type: Literal["decision", "pitfall", "constraint", "convention"],
        title: str,
        content: str,
        *,
        files: Sequence[str] = (),
        confidence: float = 1.0,
    ) -> str:
        """Returns the item's id."""
        files = [files] if isinstance(files, str) else files
        author = self._writer.name
        return knowledge.save(
            self._room, author, type, title, content, files=files, confidence=confidence
        ).id

    def leave_note(self, body: str, *, to: str | None = None) -> str:
        """For a peer or branch by name, or for everyone. Returns the note's id.

        A note for a name that nobody has had waits all the same, with a `UserWarning`.
        """
        left = notes.leave(self._room.space, self._writer.name, to, body)
        if doubt := recipients.doubt(self._room, left.recipient):
            warnings.warn(doubt, stacklevel=2)
        return left.id

    def peers(self) -> list[Peer]:
        present = presence.here(self._room)
        waiting = {e.peer.id: e for e in needs.of_agents(self._room, present) if e.needs}
        return [
            Peer(
                each.peer.name,
                each.peer.kind,
                each.status,
                each.branch,
                each.peer.worktree,
                each.waiting(),
                standing.needs if standing else None,
                standing.question if standing else "",
            )
            for each in present
            for standing in [waiting.get(each.peer.id)]
        ]

    def check(self, *paths: str | os.PathLike[str]) -> list[Collision]:
        """As `elbowroom check`. It raises on a failure, and on a list that could pass for clear."""
        report = self.report(*paths)
        # A file that could not be merged is in the list, and says so.
        # One that does not exist may be about to be created, and then nothing collides with it.
        causes = {reason.cause for reason in report.reasons} - {Why.FILE, Why.NO_SUCH_PATH}
        if Why.ERROR in causes or (causes and report.outcome != Outcome.COLLIDES):
            raise NotFullyChecked(report)
        return report.collisions

    def why(self, place: str | os.PathLike[str]) -> list[dict[str, Any]]:
        """The `lines` that `elbowroom why PATH[:LINE[-LINE]] --json` prints."""
        room = self._room
        reasons = why.about(room, why.place_of(room, os.fspath(place), room.folder))
        return [each.as_json() for each in reasons]

    def report(self, *paths: str | os.PathLike[str]) -> Report:
        """As `check`, but what could not be checked is returned with the rest."""
        room, names = self._room, [os.fspath(path) for path in paths]
        if names:
            found = queries.about_paths(room, None, names, start=room.folder)
        else:
            found = Check(room).everything()
        return Report(
            found.outcome.value,
            [
                Collision(c.kind, c.path, list(c.ranges), c.peer.name, c.message, c.resolvable)
                for c in resolvable.among(room, found.collisions)
            ],
            [Omission(**each.as_json()) for each in found.reasons],
            [Omission(**each.as_json()) for each in found.left_out],
        )


def _entry(entry: entries.Entry) -> Entry:
    return Entry(entry.key, entry.data, entry.tags, entry.version, entry.writer)


def open(path: str | os.PathLike[str] = ".", *, name: str = "python") -> Client:
    """The space of the repository around `path`. What you write is signed with `name`."""
    return Client(path, name)
