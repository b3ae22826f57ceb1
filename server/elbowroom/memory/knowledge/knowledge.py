"""Decisions, pitfalls, constraints and conventions. Queries leave out what was withdrawn.

Lists of items say where their files are now. `find` and `get` ask no git: see `placed`.
"""

import json
import shlex
import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.memory.knowledge import whereabouts
from elbowroom.memory.knowledge.whereabouts import Place
from elbowroom.news.items import Item
from elbowroom.news.told import Told
from elbowroom.repo.room import Room
from elbowroom.store import archive, payloads
from elbowroom.store.space import Row, Space, new_id
from elbowroom.system import globs
from elbowroom.text import listing, one_line, quoted, redaction, shorten

TYPES = ("decision", "pitfall", "constraint", "convention")
SHOWN_AT_ONCE = 3


class Knowledge(NamedTuple):
    id: str
    type: str
    title: str
    content: str
    confidence: float
    files: list[str]  # as they were named
    source_event: str | None
    metadata: dict[str, Any]
    author: str
    task_id: str | None
    created_at: float
    updated_at: float
    paths: Sequence[str] = ()  # of those files in this worktree, after renames
    gone: Sequence[str] = ()  # those that were deleted

    @property
    def is_gone(self) -> bool:
        """Whether all of its files are."""
        return bool(self.gone) and len(self.gone) == len(self.paths)

    @property
    def mark(self) -> str:
        """Such as " (old.py is gone)", or nothing."""
        names = listing([one_line(path, 80) for path in self.gone], 2)
        return f" ({names} {'are' if self.gone[1:] else 'is'} gone)" if self.gone else ""

    @property
    def words(self) -> str:
        """The title and the content, unless the title was only made from the content."""
        if self.title == one_line(self.content, limits.TITLE_CHARS):
            return self.content
        return f"{self.title}: {self.content}" if self.content else self.title

    def line(self, limit: int = 240) -> str:
        return f"{self.type} by {one_line(self.author)}{self.mark}: {quoted(self.words, limit)}"


class Duplicate(ElbowroomError):
    def __init__(self, existing: Knowledge) -> None:
        super().__init__(f"a {existing.type} has this title; pass its `id` to correct it")
        self.existing = existing


_STORED = Knowledge._fields[:-2]
_COLUMNS = ", ".join(_STORED)
_IN_FORCE = "project = ? AND withdrawn_at IS NULL"
_WITHDRAWN = "project = ? AND withdrawn_at IS NOT NULL"
_DECISIONS = "type = 'decision' AND (?2 IS NULL OR task_id = ?2)"


def find(room: Room, item_id: str) -> Knowledge | None:
    return next(iter(_select(room, "id = ?", item_id)), None)


def get(room: Room, item_id: str) -> Knowledge:
    if (item := find(room, item_id)) is None:
        raise ElbowroomError(f"no knowledge has the `id` {one_line(item_id, 60)}")
    return item


def with_ids(room: Room, ids: Sequence[str]) -> list[Knowledge]:
    return placed(room, _select(room, "id IN (SELECT value FROM json_each(?))", json.dumps(ids)))


def placed(room: Room, items: Sequence[Knowledge]) -> list[Knowledge]:
    """The items with their `paths` and `gone`."""
    places = whereabouts.of(room, (name for item in items for name in item.files))
    return [_placed(item, places) for item in items]


def _placed(item: Knowledge, places: Mapping[str, Place]) -> Knowledge:
    paths = [
        path
        for name in item.files
        for path in (places[name].paths(name, item.created_at) if name in places else [name])
    ]
    gone = [name for name in item.files if name in places and places[name].is_gone]
    return item._replace(paths=list(dict.fromkeys(paths)), gone=gone)


def _names(room: Room) -> list[str]:
    sql = f"SELECT DISTINCT value FROM knowledge, json_each(files) WHERE {_IN_FORCE}"
    return [name for (name,) in room.space.query(sql, (room.project,))]


def _ranked(room: Room, order: str, *parameters: object) -> list[Knowledge]:
    """The last parameter is the limit. Items whose files are all gone come last."""
    places = whereabouts.of(room, _names(room), thorough=True)
    gone = json.dumps([name for name, place in places.items() if place.is_gone])
    kept = "SELECT 1 FROM json_each(files) WHERE value NOT IN (SELECT value FROM json_each(?))"
    is_gone = f"files != '[]' AND NOT EXISTS ({kept})"
    items = _select(room, f"true ORDER BY {is_gone}, {order} LIMIT ?", gone, *parameters)
    return [_placed(item, places) for item in items]


def newest(room: Room, limit: int) -> list[Knowledge]:
    """Returns the items that were saved or corrected last."""
    return _ranked(room, "updated_at DESC", limit)


def surest(room: Room, bonuses: Mapping[str, float], limit: int) -> list[Knowledge]:
    """By confidence plus the bonus for the item's type, then by the time of its last correction."""
    bonus = "coalesce((SELECT value FROM json_each(?) WHERE key = knowledge.type), 0)"
    order = f"confidence + {bonus} DESC, updated_at DESC"
    return _ranked(room, order, json.dumps(bonuses), limit)


def warnings_first(room: Room, limit: int) -> list[Knowledge]:
    """By confidence, with a bonus for constraints and pitfalls, then the last saved first."""
    order = "confidence + 0.5 * (type IN ('constraint', 'pitfall')) DESC, seq DESC"
    return _ranked(room, order, limit)


def naming_files(room: Room, limit: int) -> list[Knowledge]:
    return placed(room, _select(room, "files != '[]' LIMIT ?", limit))


def about_file(room: Room, path: str) -> list[Knowledge]:
    """What names this file, a folder above it, or a glob that covers it. The surest first."""
    names = _names(room)
    places = whereabouts.of(room, names, opened=path)
    covering = [
        name
        for name in names
        if globs.matches(name, path)
        or (name in places and any(globs.matches(each, path) for each in places[name].moves))
    ]
    if not covering:
        return []
    naming = "SELECT 1 FROM json_each(files) WHERE value IN (SELECT value FROM json_each(?))"
    order = "ORDER BY confidence DESC, seq DESC"
    found = _select(room, f"files != '[]' AND EXISTS ({naming}) {order}", json.dumps(covering))
    return [
        item
        for item in (_placed(each, places) for each in found)
        if any(globs.matches(each, path) for each in (*item.files, *item.paths))
    ]


def news_about(room: Room, peer_id: str, path: str, told: Told) -> list[str]:
    """Returns the knowledge of this file that is new to the peer, or has been corrected."""
    items = untold_about(room, [peer_id], path, told)
    shown, more = items[:SHOWN_AT_ONCE], len(items) - SHOWN_AT_ONCE
    tell(room, [peer_id], shown, told)
    lines = [f"On {one_line(path)}, a {item.line(400)}" for item in shown]
    return [*lines, f"{more} more on it: `{list_command(path)}`"] if more > 0 else lines


def list_command(path: str) -> str:
    """The command that shows all that is known of a file."""
    return f"elbowroom remember --list --file {shlex.quote(one_line(path))}"


def untold_about(room: Room, readers: Collection[str], path: str, told: Told) -> list[Knowledge]:
    """What none of them was told. A window reads by name, so it is not told what it wrote."""
    return [
        item
        for item in about_file(room, path)
        if item.author not in readers
        and all(told.is_news(room.space.history, each, _as_news(item)) for each in readers)
    ]


def tell(room: Room, readers: Collection[str], items: Sequence[Knowledge], told: Told) -> None:
    for reader in readers:
        told.add(room.space.history, reader, list(map(_as_news, items)))


def _as_news(item: Knowledge) -> Item:
    return Item(f"knowledge {item.id}", str(item.updated_at))


def revision(space: Space) -> object:
    """Changes when an item is saved, corrected or withdrawn."""
    return space.query("SELECT count(*), total(updated_at) FROM knowledge")


def newest_decisions(room: Room, task_id: str | None, limit: int) -> list[Knowledge]:
    """Those filed under the task, or all."""
    order = "ORDER BY created_at DESC, seq DESC"
    return _select(room, f"{_DECISIONS} {order} LIMIT ?3", task_id, limit)


def count_decisions(room: Room, task_id: str | None) -> int:
    """Those filed under the task, or all."""
    sql = f"SELECT count(*) FROM knowledge WHERE {_IN_FORCE} AND {_DECISIONS}"
    return int(room.space.query(sql, (room.project, task_id))[0][0])


def was_saved(space: Space, item_id: str) -> bool:
    """Also true for an item that was withdrawn, or is another project's."""
    return space.one("SELECT 1 FROM knowledge WHERE id = ?", (item_id,)) is not None


def projects(space: Space) -> set[str]:
    return {project for (project,) in space.query("SELECT DISTINCT project FROM knowledge")}


def save(
    room: Room,
    author: str,
    type: str,
    title: str,
    content: str,
    *,
    confidence: float = 1.0,
    files: Sequence[str] = (),
    source_event: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    task_id: str | None = None,
) -> Knowledge:
    now = time.time()
    item = Knowledge(
        new_id(),
        type,
        title.strip(),
        content,
        confidence,
        _paths(room, files),
        source_event,
        dict(metadata or {}),
        author,
        task_id,
        now,
        now,
    )
    item = _store(room, item)
    whereabouts.note_named(room, item.files)
    return item


def adopt(room: Room, item: Knowledge) -> bool:
    """Takes in an imported item, unless it is here already or was withdrawn."""
    if was_saved(room.space, item.id):
        return False
    try:
        _store(room, item)
    except Duplicate as twin:
        if twin.existing.content == redaction.mask(item.content):
            return False
        _store(room, item._replace(title=f"{item.title[:180]} ({item.id[:6]})"))
    return True


def backdate(space: Space, item: Knowledge, imported_id: str, at: float) -> None:
    """Gives an item that was just saved the id and the time that it has in an import."""
    sql = "UPDATE knowledge SET id = ?1, created_at = ?2, updated_at = ?2 WHERE id = ?3"
    space.query(sql, (imported_id, at, item.id))


def correct(room: Room, item_id: str, author: str, **changes: Any) -> Knowledge:
    if "files" in changes:
        changes["files"] = _paths(room, changes["files"])
    with room.space.transaction():
        old = get(room, item_id)
        new = _store(room, old._replace(author=author, updated_at=time.time(), **changes))
        archive.write(room.space, "corrected-knowledge", [_as_stored(old)])
    whereabouts.note_named(room, set(new.files) - set(old.files))
    return new


def withdraw(room: Room, item_id: str) -> Knowledge:
    """Marks it withdrawn. The row stays, so that no import or other machine brings it back."""
    item, now = get(room, item_id), time.time()
    sql = "UPDATE knowledge SET withdrawn_at = ?1, updated_at = ?1 WHERE id = ?2"
    room.space.execute(sql, (now, item_id))
    return item


def withdrawn(room: Room, limit: int) -> list[Knowledge]:
    """The last withdrawn first."""
    sql = f"SELECT {_COLUMNS} FROM knowledge WHERE {_WITHDRAWN} ORDER BY withdrawn_at DESC LIMIT ?"
    return placed(room, [_item(row) for row in room.space.query(sql, (room.project, limit))])


def restore(room: Room, item_id: str) -> Knowledge:
    """Undoes a withdrawal. For sync it is the later change, whatever the clocks say."""
    with room.space.transaction():
        room.space.query(
            "UPDATE knowledge SET withdrawn_at = NULL, updated_at = max(?, updated_at + 0.001) "
            f"WHERE {_WITHDRAWN} AND id = ?",
            (time.time(), room.project, item_id),
        )
        return _store(room, get(room, item_id))  # which refuses a title that was taken meanwhile


def _paths(room: Room, names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(room.locate(room.meant(name))[1] for name in names))


def _store(room: Room, item: Knowledge) -> Knowledge:
    if item.type not in TYPES:
        raise ElbowroomError(f"`knowledge_type` is one of {', '.join(TYPES)}")
    if not 0 < len(item.title.strip()) <= limits.TITLE_CHARS:
        raise ElbowroomError(f"`title` has 1 to {limits.TITLE_CHARS} characters")
    if not 0 <= item.confidence <= 1:
        raise ElbowroomError("`confidence` is from 0 to 1")
    payloads.check_depth(item.metadata, "metadata")
    item = item._replace(
        title=shorten(redaction.mask(item.title), limits.TITLE_CHARS),
        content=redaction.mask(item.content),
        metadata=redaction.mask_data(item.metadata),
        paths=item.files,
    )
    payloads.encode(item.content, "content")
    values = _as_stored(item) | {
        "files": payloads.encode(item.files, "files"),
        "metadata": payloads.encode(item.metadata, "metadata"),
        "project": room.project,
    }
    with room.space.transaction():
        for twin in _select(
            room, "title = ? AND type = ? AND id != ?", item.title, item.type, item.id
        ):
            raise Duplicate(twin)
        room.space.query(
            f"INSERT INTO knowledge ({', '.join(values)}) VALUES (:{', :'.join(values)}) "
            f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{c} = :{c}' for c in values)}",
            values,
        )
    return item


def _select(room: Room, condition: str, *parameters: object) -> list[Knowledge]:
    """The condition may end in ORDER BY and LIMIT. The project is the first parameter."""
    sql = f"SELECT {_COLUMNS} FROM knowledge WHERE {_IN_FORCE} AND {condition}"
    return [_item(row) for row in room.space.query(sql, (room.project, *parameters))]


def _item(row: Row) -> Knowledge:
    item = Knowledge(*row)
    files = json.loads(row[5])
    return item._replace(files=files, paths=files, metadata=json.loads(row[7]))


def _as_stored(item: Knowledge) -> dict[str, Any]:
    return dict(zip(_STORED, item, strict=False))
