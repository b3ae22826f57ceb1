"""Knows a text again by a sketch: how many different lines it has, and a sample of them."""

from collections.abc import Mapping
from zlib import crc32

from elbowroom.text import as_plain_text

_SAMPLED = 32
_ALIKE = 0.5  # as git has it


def marks(text: bytes) -> set[int]:
    return {crc32(line) for line in map(bytes.strip, as_plain_text(text).split(b"\n")) if line}


def sketch(text: bytes) -> str:
    every = marks(text)
    return " ".join(map(str, [len(every), *sorted(every)[:_SAMPLED]]))


def best(path: str, sketched: str, candidates: Mapping[str, set[int]]) -> str | None:
    """The candidate that the file has become, by their `marks`. A like name needs less likeness."""
    size, *sample = map(int, sketched.split())

    def score(candidate: str) -> float:
        lines = candidates[candidate]
        shared = size * len(lines.intersection(sample)) / (len(sample) or 1)
        is_namesake = candidate.rpartition("/")[2] == path.rpartition("/")[2]
        return shared / max(size, len(lines), 1) + is_namesake * (0.15 if size or lines else 1)

    found = max(candidates, key=score, default=None)
    return found if found and score(found) >= _ALIKE else None
