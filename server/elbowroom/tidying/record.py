"""What the last `tidy --yes` removed. It is written first, so that it outlasts a kill."""

import json
import os
from typing import NamedTuple

from elbowroom import system
from elbowroom.git.repository import Worktree
from elbowroom.store.locks import Lock
from elbowroom.system import whole_files
from elbowroom.tidying.model import Item

_LOCK_SECONDS = 120.0


class Entry(NamedTuple):
    branch: str | None
    tip: str
    root: str | None
    git_dir: str | None
    settings: list[tuple[str, str]]  # the branch's, such as its upstream

    @property
    def item(self) -> Item:
        return Item(self.branch, self.tip, Worktree(self.root, self.git_dir) if self.root else None)


class Record:
    """It lies in the repository, also where several of them share a space."""

    def __init__(self, common_dir: str) -> None:
        self._folder = os.path.join(common_dir, "elbowroom")
        self._file = os.path.join(self._folder, "tidy.json")

    def lock(self) -> Lock:
        os.makedirs(self._folder, 0o700, exist_ok=True)
        return Lock(os.path.join(self._folder, "tidy.lock"), _LOCK_SECONDS)

    def read(self) -> tuple[list[Entry], bool]:
        """The entries, and whether their run came to its end."""
        try:
            stored = json.loads(system.read_bytes(self._file) or b"")
            return [Entry(*row) for row in stored["entries"]], bool(stored["is_finished"])
        except (ValueError, TypeError, KeyError):
            return [], True

    def write(self, entries: list[Entry], *, is_finished: bool) -> None:
        text = json.dumps({"entries": entries, "is_finished": is_finished})
        whole_files.write(self._file, [text.encode()], private=True)
