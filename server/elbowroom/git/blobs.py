"""Reads blobs."""

import io
from collections.abc import Sequence
from itertools import count

from elbowroom import deferring
from elbowroom.errors import GitError
from elbowroom.git import cat_file, run

_SINGLE_READS = 10  # take as long as loading GitPython, which keeps a reader for the later ones
_reads = count()


def read(git_dir: str, ids: Sequence[str]) -> dict[str, bytes]:
    if not deferring.is_pending(cat_file) or next(_reads) >= _SINGLE_READS:
        return cat_file.read(git_dir, ids)
    asked = "".join(f"{object_id}\n" for object_id in ids).encode()
    output = io.BytesIO(
        run.git(git_dir, f"--git-dir={git_dir}", "cat-file", "--batch", stdin=asked)
    )
    found = {}
    for object_id in ids:
        _, *about = output.readline().split()
        if len(about) != 2:
            raise GitError(run.lacking(object_id))
        found[object_id] = output.read(int(about[1]))
        output.read(1)
    return found
