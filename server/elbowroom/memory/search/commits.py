"""Lets a search know commits by their present ids. The timeline has their first."""

import re
from collections.abc import Sequence
from contextlib import suppress

from elbowroom.authorship import commit_copies
from elbowroom.errors import ElbowroomError
from elbowroom.git import history
from elbowroom.memory.search.sources import Document
from elbowroom.repo.room import Room

_ABBREVIATED = re.compile(r"[0-9a-f]{7,64}")
_WHOLE = re.compile(r"^[0-9a-f]{40,64}$", re.MULTILINE)
_ACTION = "turn_commit"


def ids_for(room: Room, query: str) -> list[str]:
    """If the query names a commit: its whole id, and those of the commits whose work it holds."""
    name = query.strip().lower()
    if room.repository and _ABBREVIATED.fullmatch(name):
        with suppress(ElbowroomError):
            if commit := history.commit_of(room.here.root, name):
                has_history = room.space.history.is_on_disk
                return [commit, *(commit_copies.originals(room, commit) if has_history else ())]
    return []


def with_present_ids(room: Room, documents: Sequence[Document]) -> list[Document]:
    """Rewrites the records of commits that were amended, rebased or squashed since."""
    records = [each for each in documents if (each.kind, each.title) == ("event", _ACTION)]
    present = commit_copies.present(
        room, {i for each in records for i in _WHOLE.findall(each.body)}
    )

    def rewritten(record: Document) -> Document:
        body = _WHOLE.sub(lambda old: present.get(old[0], (old[0],))[0], record.body)
        return record._replace(body=body)

    return [rewritten(each) if each in records else each for each in documents]
