"""Reads the conflict markers in a file, to tell whether it is still as git wrote it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from elbowroom.git import diff
from elbowroom.resolving import regions
from elbowroom.resolving.regions import Texts

_ALGORITHMS = (diff.HISTOGRAM, "myers", "patience")


class Labels(NamedTuple):
    ours: str = "ours"
    theirs: str = "theirs"
    base: str | None = None  # only in the styles diff3 and zdiff3


def as_stored(on_disk: bytes, attributes: Mapping[str, str]) -> bytes:
    """Takes back what a checkout does to a text, apart from its line ends."""
    if encoding := attributes.get("working-tree-encoding"):
        with suppress(LookupError, UnicodeError):
            on_disk = on_disk.decode(re.sub(r"(?i)[LB]E-BOM$", "", encoding)).encode()
    return re.sub(rb"\$Id:[^$\n]*\$", b"$Id$", on_disk) if "ident" in attributes else on_disk


def is_same(one: bytes, other: bytes) -> bool:
    """Git ends a conflict's last line, even where the file does not."""
    one, other = (each.replace(b"\r\n", b"\n").removesuffix(b"\n") for each in (one, other))
    return one == other


def _conflict(size: int) -> re.Pattern[bytes]:
    pattern = (
        rb"^<{N} (?P<our_label>[^\r\n]*)\r?\n(?P<ours>.*?)"
        rb"(?:^\|{N} ?(?P<base_label>[^\r\n]*)\r?\n.*?)?"
        rb"^={N}\r?\n(?P<theirs>.*?)^>{N} (?P<their_label>[^\r\n]*)\r?\n"
    )
    return re.compile(pattern.replace(b"N", b"%d" % size), re.MULTILINE | re.DOTALL)


def labels(text: bytes, size: int) -> Labels | None:
    """None if it has no markers."""
    if not (found := _conflict(size).search(text)):
        return None
    ours, theirs, base = found.group("our_label", "their_label", "base_label")
    return Labels(
        os.fsdecode(ours), os.fsdecode(theirs), None if base is None else os.fsdecode(base)
    )


def is_merge_of(text: bytes, texts: Texts, size: int) -> bool:
    """Whether taking either side of every conflict gives what it would in git's merge.

    That holds in each of git's styles, and no longer once a line or a conflict has been edited.
    """
    sides = [_conflict(size).sub(side, text) for side in (rb"\g<ours>", rb"\g<theirs>")]
    return any(
        all(
            is_same(side, frame.filled([region.texts[number] for region in frame.regions]))
            for number, side in enumerate(sides, 1)
        )
        for frame in (regions.of(texts, partial(diff.hunks, algorithm=a)) for a in _ALGORITHMS)
    )
