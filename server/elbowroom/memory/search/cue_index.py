"""The cues of lessons and of turns' tasks, in a form that a hook can look up in a millisecond."""

import json
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from elbowroom.memory.search import cues
from elbowroom.memory.search.cues import Cue
from elbowroom.memory.search.sources import Document
from elbowroom.store.space import Space, json_list

LESSONS, TASKS = 1, 2  # the two shelves
_IN_DETAIL = "."  # before a key that the subject lacks
_SUBJECT_CHARS, _DETAIL_CHARS, _TASK_CHARS = 200, 800, 600
_SUBJECT_END = re.compile(r"(?<=[.!?;])\s|\n| (?:because|since) ")


class Entry(NamedTuple):
    subject: list[Cue]  # of a title's first sentence, or of a task
    detail: list[Cue]

    @property
    def keys(self) -> set[str]:
        in_subject = {key for cue in self.subject for key in cue.keys}
        in_detail = {key for cue in self.detail for key in cue.keys} - in_subject
        return in_subject | {_IN_DETAIL + key for key in in_detail}


class Holders(NamedTuple):
    in_subject: list[int]
    in_detail: list[int]


def remove(space: Space, numbers: Collection[int]) -> None:
    for number, shelf, stored in space.query(
        "DELETE FROM search_cue_lists WHERE document IN (SELECT value FROM json_each(?)) "
        "RETURNING document, shelf, cues",
        (json.dumps(list(numbers)),),
    ):
        space.query(
            "DELETE FROM search_cues WHERE shelf = ? AND document = ? "
            "AND cue IN (SELECT value FROM json_each(?))",
            (shelf, number, json_list(_entry(stored).keys)),
        )


def add(space: Space, number: int, document: Document) -> None:
    """Enters the document, if it is of a kind that can be recalled."""
    if found := _shelved(document):
        shelf, entry = found
        stored = json.dumps(entry, separators=(",", ":"))
        space.query("INSERT INTO search_cue_lists VALUES (?, ?, ?)", (number, shelf, stored))
        space.query(
            "INSERT OR IGNORE INTO search_cues SELECT ?, value, ? FROM json_each(?)",
            (shelf, number, json_list(entry.keys)),
        )


def _shelved(document: Document) -> tuple[int, Entry] | None:
    if document.kind == "knowledge":
        return LESSONS, _lesson(f"{document.title}\n{document.body}", document.tags)
    if document.kind == "event" and document.title == "decision":
        return LESSONS, _lesson(document.body, [])
    if document.kind == "event" and document.title == "turn_prompt":
        return TASKS, Entry(cues.of(_task_in(document.body)[:_TASK_CHARS]), [])
    return None


def _lesson(text: str, files: list[str]) -> Entry:
    subject = _SUBJECT_END.split(text[:_SUBJECT_CHARS])[0]
    detail = text[len(subject) :][:_DETAIL_CHARS].strip(" .!?;:\n").removeprefix(subject)
    return Entry(cues.of(subject), cues.of(" ".join([detail, *files[:10]])))


def _task_in(body: str) -> str:
    """The event's last lines are its turn's id, its branch and its parent: one word each."""
    return re.split(r"\n[0-9a-f]{8,}(?:\n\S+){0,2}\Z", body)[0]


def clear(space: Space) -> None:
    space.query("DELETE FROM search_cues")
    space.query("DELETE FROM search_cue_lists")


def holders(space: Space, shelf: int, keys: Collection[str], most: int) -> dict[str, Holders]:
    """For each key that occurs, the newest documents that have it."""
    newest = (
        "(SELECT json_group_array(document) FROM (SELECT document FROM search_cues "
        "WHERE shelf = ?1 AND cue = {} ORDER BY document DESC LIMIT ?2))"
    )
    in_subject, in_detail = newest.format("value"), newest.format(f"'{_IN_DETAIL}' || value")
    sql = f"SELECT value, {in_subject}, {in_detail} FROM json_each(?3)"
    return {
        key: Holders(*map(json.loads, lists))
        for key, *lists in space.query(sql, (shelf, most, json_list(keys)))
        if lists != ["[]", "[]"]
    }


def entries(space: Space, numbers: Collection[int]) -> Mapping[int, Entry]:
    rows = space.query(
        "SELECT document, cues FROM search_cue_lists "
        "WHERE document IN (SELECT value FROM json_each(?))",
        (json.dumps(list(numbers)),),
    )
    return {number: _entry(stored) for number, stored in rows}


def _entry(stored: str) -> Entry:
    subject, detail = json.loads(stored)
    return Entry(list(map(Cue._make, subject)), list(map(Cue._make, detail)))
