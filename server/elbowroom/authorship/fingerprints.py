"""What a commit is recognised by in its copies: rebased, cherry-picked, amended or squashed."""

import os
from collections.abc import Collection, Mapping
from hashlib import blake2b
from heapq import nsmallest
from typing import NamedTuple

from elbowroom.git.patches import Patch

_SAMPLED = 16  # so that a commit of any size takes the same room


def _mark(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=6).digest())


def of_lines(lines: Mapping[str, Collection[bytes]], sign: bytes = b"+") -> set[int]:
    """A number for each line of each file."""
    starts = {path: sign + os.fsencode(path) + b"\0" for path in lines}
    return {_mark(starts[path] + line) for path in lines for line in lines[path]}


class Marks(NamedTuple):
    """All of a commit's."""

    identity: int
    paths: set[int]
    added: set[int]
    removed: set[int]

    @classmethod
    def of(cls, patch: Patch) -> "Marks":
        paths = {_mark(os.fsencode(path)) for path in patch.added}
        return cls(
            _mark(patch.identity), paths, of_lines(patch.added), of_lines(patch.removed, b"-")
        )


class Fingerprint(NamedTuple):
    """A sample of a commit's marks."""

    committed_at: int
    identity: int
    paths: list[int]
    # Two rival changes of a line remove the same, so removed lines count only if none was added.
    work: list[int]
    removed: list[int]
    lines_added: int
    parent: str

    @classmethod
    def of(cls, patch: Patch, marks: Marks) -> "Fingerprint":
        kinds = (marks.paths, marks.added or marks.removed, marks.removed)
        paths, work, removed = (nsmallest(_SAMPLED, each) for each in kinds)
        size = len(marks.added)
        return cls(patch.committed_at, marks.identity, paths, work, removed, size, patch.parent)


BLANK = Fingerprint(0, 0, [], [], [], 0, "")
"""Of a commit that has not been read. It matches nothing."""


def holds_most(marks: Collection[int], sample: Collection[int]) -> bool:
    """Half is enough, as a conflict or a later commit may have changed the rest."""
    return bool(sample) and 2 * sum(each in marks for each in sample) >= len(sample)
