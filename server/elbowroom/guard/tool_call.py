"""One tool call of an agent, as the guard sees it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from elbowroom.authorship.credits import Author
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.news.items import Item
from elbowroom.news.told import Told
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room


class PendingWrite(NamedTuple):
    """What a call would do to one worktree. A path missing from `texts` has no known outcome."""

    paths: list[str]
    texts: dict[str, bytes | None]
    blind: set[str]  # written without quoting what is there
    current: dict[str, bytes]
    moved: set[str]  # its text goes on under another name


class ToolCall(NamedTuple):
    """An agent at one tool call."""

    room: Room
    peer: Peer
    folder: str  # where its relative paths start
    command_id: str  # the same for the same command or edit, whatever its id or description
    lines: list[str]  # to tell the agent
    problems: list[str]  # to log
    told: Told
    writes: dict[Worktree, PendingWrite]  # filled as they are judged
    repeats: list[str]  # filled if it passes as the repeat of a refused call
    session: str  # the same in every repository
    questions: list[str] | None  # for the host to put to its user; None if it cannot ask

    @property
    def author(self) -> Author:
        return Author(self.peer.id, self.peer.name, self.peer.parent_id, self.peer.kind)

    @property
    def fingerprint(self) -> str:
        """Identifies the call. In another folder, the same command is another call."""
        return f"{self.command_id} {self.folder!a}"

    def is_news(self, item: Item) -> bool:
        return self.told.is_news(self.room.space.history, self.peer.id, item)

    def add_told(self, told: Sequence[Item]) -> None:
        self.told.add(self.room.space.history, self.peer.id, told)

    def told_version(self, key: str) -> str | None:
        return self.told.version(self.room.space.history, self.peer.id, key)

    def note(self, problem: str | None) -> None:
        self.problems.extend(filter(None, [problem]))

    @contextmanager
    def tolerating(self) -> Iterator[None]:
        """Logs the block's failure as a problem, so that the next steps still run."""
        try:
            yield
        except ElbowroomError as error:
            self.problems.append(str(error))

    def locate(self, name: str) -> tuple[Worktree, str] | None:
        """None for a path outside the repository, which is none of our business."""
        try:
            return self.room.locate(name, self.folder)
        except ElbowroomError:
            return None
