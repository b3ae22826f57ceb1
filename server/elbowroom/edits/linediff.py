"""A quick diff for following lines about. Whether changes merge is git's to say, not this."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from zlib import crc32

from elbowroom.git import diff
from elbowroom.git.diff import Hunk

_IN_PROCESS_PAIRS = 10_000  # difflib is quadratic at best; past this, starting git is quicker


def between(old: Sequence[int], new: Sequence[int]) -> list[Hunk]:
    """The changes between two lists of line hashes."""
    head, tail = common_ends(old, new)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    return [Hunk(*(line + head for line in hunk)) for hunk in _middle(old, new)]


def common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many items both begin with, and how many of the rest both end with."""
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    return head, next((n for n in range(shortest - head) if old[~n] != new[~n]), shortest - head)


def _middle(old: Sequence[int], new: Sequence[int]) -> list[Hunk]:
    if not old and not new:
        return []
    if set(old).isdisjoint(new):
        return [Hunk(0, len(old), 0, len(new))]
    if len(old) * len(new) > _IN_PROCESS_PAIRS:
        old_text, new_text = (b"".join(b"%d\n" % line for line in side) for side in (old, new))
        return diff.hunks([(old_text, new_text)])[0]
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [Hunk(*step[1:]) for step in steps if step[0] != "equal"]


def fingerprints(text: bytes) -> list[int]:
    """One per line, whatever its line ending."""
    lines = text.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n") if text else []
    return list(map(crc32, lines))
