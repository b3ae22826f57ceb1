"""The dashboard's routes for knowledge, search and memory conflicts."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.memory import search_kinds
from elbowroom.memory.keyvalue import concurrent_writes, settling
from elbowroom.memory.keyvalue.concurrent_writes import Conflict
from elbowroom.memory.keyvalue.strategies import Value
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.search import index, terms
from elbowroom.peers.notes import PERSON
from elbowroom.repo.room import Room
from elbowroom.store.space import Space
from elbowroom.web.dashboard.projects import Question, ShownProject
from elbowroom.web.dashboard.timeline import Limit


class Known(Question):
    limit: Limit = 50

    def answer(self, project: ShownProject) -> object:
        return [item._asdict() for item in knowledge.newest(project.room, self.limit)]


class Withdrawn(Question):
    limit: Limit = 20

    def answer(self, project: ShownProject) -> object:
        return [item._asdict() for item in knowledge.withdrawn(project.room, self.limit)]


class MemorySearch(Question):
    query: str
    limit: Limit = 50

    def answer(self, project: ShownProject) -> object:
        hits = search_kinds.find(project.room, self.query, (), self.limit, while_typing=True)
        results = [index.search_result(hit) for hit in hits]
        ids = [each["id"] for each in results if each["kind"] == "knowledge"]
        whole = knowledge.with_ids(project.room, ids)
        items = {("knowledge", item.id): item._asdict() for item in whole}
        return [each | {"item": items.get((each["kind"], each["id"]))} for each in results]


class _Text(BaseModel):
    """What a person can correct."""

    type: str
    title: str
    content: str
    files: Annotated[list[str], Field(max_length=limits.PATHS_PER_CALL)]

    def fields(self) -> dict[str, Any]:
        return self.model_dump(include=set(_Text.model_fields))


class _Rewrite(Question, _Text):
    id: str

    def _write(self, room: Room, author: str, expected: dict[str, Any]) -> object:
        with _in_a_persons_words(), room.space.transaction():
            if (old := knowledge.find(room, self.id)) is None:
                raise ElbowroomError("this item has been withdrawn; restore it first")
            if any(getattr(old, name) != value for name, value in expected.items()):
                raise ElbowroomError(f"{old.author} has changed this meanwhile; look at it again")
            return knowledge.correct(room, self.id, author, **self.fields())._asdict()


class Correct(_Rewrite):
    updated_at: float

    def answer(self, project: ShownProject) -> object:
        return self._write(project.room, PERSON, {"updated_at": self.updated_at})


class UndoCorrection(_Rewrite):
    author: str  # who wrote the text that comes back
    saved: _Text  # not its time, which also moves when a later change is undone

    def answer(self, project: ShownProject) -> object:
        return self._write(project.room, self.author, self.saved.fields() | {"author": PERSON})


class Withdraw(Question):
    id: str

    def answer(self, project: ShownProject) -> object:
        return knowledge.withdraw(project.room, self.id)._asdict()


class Restore(Question):
    id: str

    def answer(self, project: ShownProject) -> object:
        with _in_a_persons_words():
            return knowledge.restore(project.room, self.id)._asdict()


@contextmanager
def _in_a_persons_words() -> Iterator[None]:
    try:
        yield
    except knowledge.Duplicate as twin:
        raise ElbowroomError(
            f"another {twin.existing.type} has this title; rename or withdraw one of them"
        ) from None


class ConflictCount(Question):
    def answer(self, project: ShownProject) -> object:
        return concurrent_writes.count_unresolved(project.room.space)


class Conflicts(Question):
    query: Annotated[str, Field(max_length=limits.QUERY_CHARS)] = ""
    limit: Limit = 50

    def answer(self, project: ShownProject) -> object:
        space = project.room.space
        found = concurrent_writes.newest(space, "detected", -1 if self.query else self.limit)
        listed = (_described(space, conflict) for conflict in found)
        return list(islice(filter(self._matches, listed), self.limit))

    def _matches(self, conflict: dict[str, Any]) -> bool:
        """True if any word of the query matches, as in a search."""
        values = (side["json"] for side in (conflict["stored"], conflict["incoming"]) if side)
        text = " ".join([conflict["key"], *values])
        searched = f"{terms.indexed(text)} {terms.joined(text)}"
        words = re.findall(r"\w+", terms.indexed(self.query))
        return not words or any(word in searched for word in words)


def _described(space: Space, conflict: Conflict) -> dict[str, Any]:
    entry = settling.entry_of(space, conflict)
    live = entry if entry and entry.is_live else None
    return {
        "id": conflict.id,
        "key": conflict.key,
        "at": conflict.created_at,
        "version": entry.version if entry else 0,
        "stored": _shown(live.value) if live else None,
        "has_expired": bool(entry and not entry.is_live and entry.removed_at is None),
        "incoming": _shown(conflict.remote),
    }


def _shown(value: Value) -> dict[str, Any]:
    """Its data as text, because a browser would round large numbers."""
    return {
        "writer": value.writer,
        "json": json.dumps(value.data, indent=2, ensure_ascii=False),
        "tags": value.tags,
        "at": value.at,
        "expires_at": value.expires_at,
    }


class Settle(Question):
    id: str
    version: int  # of the key, as the person saw it
    choice: Literal["stored", "incoming", "own"] = "own"
    value: str = ""  # the person's own, as JSON

    def answer(self, project: ShownProject) -> object:
        space = project.room.space
        if self.choice == "stored":
            return settling.keep(space, self.id, self.version)._asdict()
        incoming = concurrent_writes.get(space, self.id).remote.data
        data = incoming if self.choice == "incoming" else _parsed(self.value)
        return settling.replace(space, self.id, self.version, data)._asdict()


class UndoSettling(Question):
    settled: settling.Settled

    def answer(self, project: ShownProject) -> object:
        settling.undo(project.room.space, self.settled)
        return True


def _parsed(value: str) -> Any:
    try:
        return json.loads(value)
    except (ValueError, RecursionError) as error:
        raise ElbowroomError(f"the value is not JSON: {error}") from None
