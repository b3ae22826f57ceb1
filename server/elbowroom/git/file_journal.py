"""Copies of files that are about to be written, from which any process can put them back."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping

from elbowroom import system
from elbowroom.git.repository import Worktree
from elbowroom.system import whole_files


class FileJournal:
    def __init__(self, worktree: Worktree, folder: str) -> None:
        self._worktree, self._folder, self._list = worktree, folder, f"{folder}/files"

    def _digests(self) -> dict[str, str | None]:
        """Of each file's coming text, in the order of the copies."""
        return dict(json.loads(system.read_bytes(self._list) or b"{}"))

    def keep(self, coming: Mapping[str, bytes | None]) -> None:
        """None stands for any text. A file that is kept already keeps its first copy."""
        digests = self._digests()
        for path, text in coming.items():
            if path not in digests:
                shutil.copy2(self._worktree.file(path), f"{self._folder}/file-{len(digests)}")
            digests[path] = None if text is None else _digest(text)
        whole_files.write(self._list, [json.dumps(digests).encode()])

    def put_back(self) -> None:
        """Leaves a file that somebody else has written since. It may be run again."""
        for number, (path, digest) in enumerate(self._digests().items()):
            file, copy = self._worktree.file(path), f"{self._folder}/file-{number}"
            old, now = system.read_bytes(copy), system.read_bytes(file)
            if old is None or old == now or digest not in (None, _digest(now or b"")):
                continue
            try:
                system.replace(copy, file)  # which a full disk allows
            except OSError:
                if os.path.isdir(os.path.dirname(file)):
                    whole_files.write(file, [old])


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()
