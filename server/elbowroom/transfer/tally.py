"""What an import took and left, and where it has got to."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from elbowroom.store.other_programs import Foreign

Progress = Callable[[str, int, int], None]


class Tally:
    def __init__(self, progress: Progress = lambda *_: None) -> None:
        self.taken: Counter[str] = Counter()
        self.left: Counter[str] = Counter()  # by what and why
        self.remarks: list[str] = []
        self.place = ""  # an error in the middle of an import is reported with this
        self.progress = progress

    def rows(self, store: Foreign, table: str) -> Iterator[dict[str, Any]]:
        total = store.count(table)
        for done, (number, row) in enumerate(store.rows(table), 1):
            self.place = f"{store.name}, row {number} of `{table}`"
            yield row
            if done % 500 == 0 or done == total:
                self.progress(table, done, total)
        self.place = ""

    def took(self, what: str, new: object = True) -> None:
        """Counts a record as taken. `new` is false if an earlier import brought it."""
        if new:
            self.taken[what] += 1
        else:
            self.leave(what, "already here")

    def leave(self, what: str, why: str, many: int = 1) -> None:
        if many:
            self.left[f"{what} ({why})"] += many


def stable_id(*parts: object) -> str:
    """The same id for the same foreign row, so that a second import adds nothing."""
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:24]
