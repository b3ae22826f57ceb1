"""Names the functions and types that hold their changes. Their own text is never parsed."""

from collections.abc import Sequence
from contextlib import suppress

from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.model import Name, Outline
from elbowroom.edits.ranges import project
from elbowroom.git.diff import Hunk
from elbowroom.merge.three_way import Overlap
from elbowroom.merge.versions import Version
from elbowroom.text import as_plain_text, listing, one_line, redaction

_NAMES_LISTED, _NAME_CHARS = 2, 80
_MOST_HUNKS = 50


def of(overlap: Overlap, hunks: Sequence[Hunk]) -> str:
    """Such as " in `Command.invoke`", to follow their line numbers. It may be empty."""
    path = overlap.path
    if not 0 < len(hunks) <= _MOST_HUNKS or not languages.name_of(path):
        return ""
    if redaction.is_secret_named(path):
        return ""
    spans = [(hunk.start, hunk.end) for hunk in hunks]
    if outline := _outline(path, overlap.mine):
        spans = [project(overlap.my_hunks, start, end) for start, end in spans]
    elif not (outline := _outline(path, overlap.base)):
        return ""
    holders = [name for start, end in spans for name in _holders(outline, start, end)]
    names = [
        f"`{one_line('.'.join(name), _NAME_CHARS)}`" for name in dict.fromkeys(holders) if name
    ]
    if not names:
        return ""
    return f" {'in' if all(holders) else 'partly in'} {listing(names, _NAMES_LISTED)}"


def _outline(path: str, version: Version | None) -> Outline | None:
    """A version's definitions, unless they are unsaved text, which is not for every reader."""
    if version and version.data and not (version.unsaved_by or version.withheld):
        with suppress(Exception):  # a conflict is told all the same, without the name
            outline = languages.of(path).outline_of(path, as_plain_text(version.data))
            return None if outline.holes else outline
    return None


def _holders(outline: Outline, start: int, end: int) -> list[Name]:
    """Of the lines [start, end), counted from 0. An empty name stands for the file's top level."""
    first, last = (start + 1, end) if start < end else (start, start + 1)
    one, other = (found.name if (found := outline.around(line)) else () for line in (first, last))
    if start < end:
        return [one, other]
    while other[: len(one)] != one:  # new lines lie in what holds both their neighbours
        one = one[:-1]
    return [one]
