"""What earlier runs wrote at this stop, which a later run must not take for somebody's work."""

import json
from collections.abc import Mapping
from contextlib import suppress

from elbowroom import system
from elbowroom.git.repository import Worktree
from elbowroom.system import whole_files


class Earlier:
    """It holds blob ids, and is believed only where a file or the index still has that text."""

    def __init__(self, worktree: Worktree, tip: str) -> None:
        self._file, self._tip = f"{worktree.git_dir}/elbowroom-resolved", tip
        self.blobs: dict[str, list[str]] = {}
        with suppress(ValueError, KeyError, TypeError):
            self.blobs = dict(json.loads(system.read_bytes(self._file) or b"")[tip])

    def add(self, blobs: Mapping[str, str]) -> None:
        for path, blob in blobs.items():
            self.blobs[path] = [*dict.fromkeys([*self.blobs.get(path, ()), blob])]
        whole_files.write(self._file, [json.dumps({self._tip: self.blobs}).encode()])
