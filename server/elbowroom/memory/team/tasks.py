"""The team's tasks. One at a time is current."""

import json
import time
from typing import Any, NamedTuple

from elbowroom.errors import ElbowroomError
from elbowroom.store import payloads
from elbowroom.store.space import Space, new_id
from elbowroom.text import iso_time, redaction


class Task(NamedTuple):
    id: str
    description: str
    status: str  # active, completed or replaced
    started_by: str
    started_at: float
    ended_at: float | None
    metadata: dict[str, Any]
    result: Any

    def as_json(self) -> dict[str, Any]:
        end = (
            {"completedAt": iso_time(self.ended_at), "result": self.result} if self.ended_at else {}
        )
        return {
            "id": self.id,
            "description": self.description,
            "status": self.status,
            "startedBy": self.started_by,
            "startedAt": iso_time(self.started_at),
            "metadata": self.metadata,
            **end,
        }


_COLUMNS = ", ".join(Task._fields)


def get(space: Space, task_id: str) -> Task | None:
    return next(iter(_select(space, "id = ?", task_id)), None)


def current(space: Space) -> Task | None:
    return next(iter(_select(space, "status = 'active'")), None)


def current_id(space: Space) -> str | None:
    task = current(space)
    return task.id if task else None


def last_completed(space: Space) -> Task | None:
    return next(iter(_select(space, "status = 'completed'")), None)


def first_started_after(space: Space, moment: float) -> Task | None:
    return next(reversed(_select(space, "started_at > ?", moment)), None)


def count(space: Space) -> int:
    return int(space.query("SELECT count(*) FROM tasks")[0][0])


def put(space: Space, task: Task) -> Task:
    said = {name: getattr(task, name) for name in ("description", "metadata", "result")}
    for name, value in said.items():
        payloads.encode(value, name)
    task = task._replace(**redaction.mask_data(said))
    encoded = payloads.encode(task.metadata, "metadata"), payloads.encode(task.result, "result")
    space.query(
        f"INSERT OR REPLACE INTO tasks ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (*task[:-2], *encoded),
    )
    return task


def start(space: Space, author: str, description: str, metadata: dict[str, Any]) -> Task:
    """The task that it replaces stays in the history."""
    with space.transaction():
        now = time.time()
        sql = "UPDATE tasks SET status = 'replaced', ended_at = ? WHERE status = 'active'"
        space.query(sql, (now,))
        task = Task(f"task-{new_id()}", description, "active", author, now, None, metadata, None)
        return put(space, task)


def complete(space: Space, result: Any) -> Task:
    with space.transaction():
        if (task := current(space)) is None:
            raise ElbowroomError("there is no current task; team_start_task starts one")
        return put(space, task._replace(status="completed", ended_at=time.time(), result=result))


def _select(space: Space, condition: str, *parameters: object) -> list[Task]:
    """The newest first."""
    sql = f"SELECT {_COLUMNS} FROM tasks WHERE {condition} ORDER BY started_at DESC"
    rows = space.query(sql, parameters)
    return [Task._make((*row[:-2], *map(json.loads, row[-2:]))) for row in rows]
