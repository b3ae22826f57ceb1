"""What the bridge's requests hold, and what each one does."""

import json
import time
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from elbowroom import limits
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.memory import health
from elbowroom.memory.keyvalue import entries
from elbowroom.memory.keyvalue.entries import Writer
from elbowroom.memory.team import artifacts, decisions, overview
from elbowroom.peers import notes, registrations
from elbowroom.repo.room import Room
from elbowroom.text import iso_time, one_line

Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARS)]
Tags = Annotated[list[str], Field(max_length=limits.TAGS)]
Json = dict[str, Any]

_SANDBOX = "sandbox"
_ANONYMOUS = "bridge"


class Body(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        return (
            {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given
        )

    @abstractmethod
    def run(self, room: Room) -> Json: ...


class Store(Body):
    key: str
    data: Any
    tags: Tags = []
    ttl: float = 0
    agentId: Name = _ANONYMOUS

    def run(self, room: Room) -> Json:
        name = _ANONYMOUS if notes.is_a_persons(room.space, self.agentId) else self.agentId
        writer = Writer(name, connection=_ANONYMOUS)
        _, conflict = entries.store(
            room.space, writer, self.key, self.data, tags=self.tags, seconds=self.ttl / 1000
        )
        clash = {"conflict": conflict.as_json()} if conflict else {}
        return {"success": True, "key": self.key, **clash}


class SearchBody(Body):
    query: str
    tags: Tags = []
    limit: Annotated[int, Field(ge=1, le=limits.RESULTS)] = 20

    def run(self, room: Room) -> Json:
        results = entries.find(room, Writer(_ANONYMOUS), self.query, self.tags, self.limit)
        of_team = overview.find(room, self.query)
        total = len(results) + len(of_team)
        return {"query": self.query, "results": results, "teamResults": of_team, "total": total}


class ArtifactBody(Body):
    name: str
    content: Any
    type: str = "text"
    metadata: Json = {}
    agentId: Name = _ANONYMOUS

    def run(self, room: Room) -> Json:
        text = self.content if isinstance(self.content, str) else json.dumps(self.content)
        artifact = artifacts.store(
            room.space, self.agentId, self.name, self.type, text, self.metadata
        )
        return {"success": True, "artifactId": artifact.id}


class Decision(Body):
    decision: str
    rationale: str = ""
    alternatives: Any = None
    agentId: Name = _ANONYMOUS

    def run(self, room: Room) -> Json:
        decisions.record(room, self.agentId, self.decision, self.rationale, self.alternatives)
        return {"success": True}


class _OfSandbox(Body):
    sandboxId: Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARS - len("sandbox:"))]

    @property
    def writer(self) -> Writer:
        return Writer(f"{_SANDBOX}:{self.sandboxId}")

    def mark(self, room: Room, status: registrations.Status) -> None:
        registration = registrations.blank(self.writer.name, _SANDBOX)._replace(status=status)
        registrations.put(room.space, registration)


class SyncIn(_OfSandbox):
    contextKeys: Annotated[list[str], Field(max_length=limits.RESULTS)] = []
    includeTeamStatus: bool = True

    def run(self, room: Room) -> Json:
        self.mark(room, "online")
        found = {key: _under(room, self.writer, key) for key in self.contextKeys}
        return {
            "sandboxId": self.sandboxId,
            "syncedAt": iso_time(time.time()),
            "contexts": {key: entry.data for key, entry in found.items() if entry},
            "teamStatus": overview.status(room) if self.includeTeamStatus else None,
        }


class SyncOut(_OfSandbox):
    summary: Any = None
    artifacts: Annotated[list[Json], Field(max_length=limits.RESULTS)] = []
    decisions: Annotated[list[Json], Field(max_length=limits.RESULTS)] = []
    contexts: Annotated[Json, Field(max_length=limits.RESULTS)] = {}

    def run(self, room: Room) -> Json:
        """The sandbox may be about to vanish, so one bad item does not cost it the others."""
        stored, errors = [], []
        with room.space.transaction():
            for label, write in self._writes(room).items():
                try:
                    write()
                except SpaceError:
                    raise
                except (ElbowroomError, ValidationError) as error:
                    errors.append({"item": label, "error": explain(error)})
                else:
                    stored.append(label)
            self.mark(room, "offline")
        results = {"stored": stored, "errors": errors}
        return {"success": not errors, "sandboxId": self.sandboxId, "results": results}

    def _writes(self, room: Room) -> dict[str, Callable[[], object]]:
        name, store = self.writer.name, partial(entries.store, room.space, self.writer)

        def post(body: type[Body], fields: Json) -> None:
            body.model_validate({"agentId": name} | fields).run(room)

        writes: dict[str, Callable[[], object]] = {}
        if self.summary is not None:
            writes["summary"] = partial(store, f"{name}:summary", self.summary, tags=[_SANDBOX])
        for index, fields in enumerate(self.artifacts):
            writes[f"artifacts.{index}"] = partial(post, ArtifactBody, fields)
        for index, fields in enumerate(self.decisions):
            writes[f"decisions.{index}"] = partial(post, Decision, fields)
        for key, value in self.contexts.items():
            writes[f"contexts.{key}"] = partial(
                store, f"{name}:{key}", value, scope=entries.CONTEXT
            )
        return writes


POSTS: dict[str, type[Body]] = {
    "/sync-in": SyncIn,
    "/sync-out": SyncOut,
    "/store": Store,
    "/search": SearchBody,
    "/team/artifact": ArtifactBody,
    "/team/decision": Decision,
}


def status(room: Room) -> Json:
    known = registrations.listed(room.space)
    active = [r for r in known if (r.machine, r.status, r.left_at) == (_SANDBOX, "online", None)]
    return {
        "memoryDir": room.space.directory,
        "activeSandboxes": [each.name.removeprefix(f"{_SANDBOX}:") for each in active],
        "team": overview.status(room),
        "storage": health.statistics(room.space),
    }


def context(room: Room, key: str) -> Json | None:
    if (entry := _under(room, Writer(_ANONYMOUS), key)) is None:
        return None
    if entry.scope == entries.CONTEXT:
        return {"key": key, "value": entry.data, "source": "team"}
    return {"key": key, "value": entry.as_json(), "source": "storage"}


def _under(room: Room, reader: Writer, key: str) -> entries.Entry | None:
    of_team = entries.retrieve(room.space, reader, key, entries.CONTEXT)
    return of_team or entries.retrieve(room.space, reader, key)


def explain(error: ElbowroomError | ValidationError) -> str:
    if isinstance(error, ElbowroomError):
        return str(error)
    first = error.errors()[0]
    name = f"`{one_line('.'.join(map(str, first['loc'])), 80)}`" if first["loc"] else "the body"
    return f"{name} is required" if first["type"] == "missing" else f"{name}: {first['msg']}"
