"""The other side's lines, as far as a viewer may see them."""

from collections.abc import Sequence
from typing import NamedTuple

from elbowroom.collisions.model import Collision, their_hunks
from elbowroom.git.diff import Hunk
from elbowroom.merge import disputed, three_way
from elbowroom.merge.three_way import Overlap
from elbowroom.merge.versions import Version
from elbowroom.peers.peers import Peer
from elbowroom.text import count, printable, redaction, shorten

_CONTEXT_LINES = 60  # a private key of 4,096 bits has 52


class _Line(NamedTuple):
    sign: str  # "-" for one of the base, "+" for one of theirs
    number: int


Masks = dict[object, dict[_Line, str]]
"""For a caller that quotes one change to many sides, which is then masked only once."""


def their_change(
    collision: Collision, viewer: Peer | None, most_lines: int = 12, masks: Masks | None = None
) -> list[str]:
    """The other side's lines as a diff, or nothing where this viewer may not see them."""
    overlap = collision.overlap
    if overlap is None or overlap.theirs is None or not may_quote(overlap, viewer):
        return []
    return of_hunks(overlap, their_hunks(overlap), most_lines, masks)


def of_hunks(
    overlap: Overlap, hunks: Sequence[Hunk], most_lines: int, masks: Masks | None = None
) -> list[str]:
    """Quotes these hunks. Where not all lines fit, it starts at the first that is in dispute."""
    lines = []
    for hunk in hunks:
        lines += [_Line("-", number) for number in range(hunk.start, hunk.end)]
        lines += [_Line("+", number) for number in range(hunk.new_start, hunk.new_end)]
    first = 0
    if len(lines) > most_lines:
        in_old, in_new = disputed.offsets(overlap, hunks[0])
        added = [line for line in lines if line.sign == "+"]
        # Removed lines give way first: the reader has those already.
        lines, first = (added, in_new) if added else (lines, in_old)
        first = max(min(first, len(lines) - most_lines), 0)
    shown = lines[first : first + most_lines]
    masks = {} if masks is None else masks
    if (key := (overlap.base, overlap.theirs, *shown)) not in masks:
        masks[key] = _masked("-", shown, overlap.base) | _masked("+", shown, overlap.theirs)
    return _framed([masks[key][line] for line in shown], first, len(lines))


def of_diff(lines: Sequence[str], most_lines: int) -> list[str]:
    """Quotes the lines of a diff that has been masked."""
    if len(lines) > most_lines:
        lines = [line for line in lines if not line.startswith("-")] or lines
    return _framed(lines[:most_lines], 0, len(lines))


def _masked(sign: str, shown: Sequence[_Line], version: Version | None) -> dict[_Line, str]:
    """Masks each line together with those near it, which may show it to be a private key."""
    text, found = three_way.lines_of(version), dict[_Line, str]()
    for line in shown:
        if line.sign == sign and line not in found:
            start = max(line.number - _CONTEXT_LINES, 0)
            near = text[start : line.number + _CONTEXT_LINES]
            joined = b"\n".join(each[:2000].rstrip() for each in near).decode(errors="replace")
            masked = redaction.mask(joined).split("\n")
            found |= {_Line(sign, start + at): sign + each for at, each in enumerate(masked)}
    return found


def _framed(shown: Sequence[str], first: int, total: int) -> list[str]:
    after = total - first - len(shown)
    return [
        *([f"… {count(first, 'line')} before"] if first else []),
        *(shorten(printable(line), 160) for line in shown),
        *([f"… {count(after, 'more line')}"] if after else []),
    ]


def may_quote(overlap: Overlap, viewer: Peer | None) -> bool:
    return may_see(overlap.theirs, (overlap.origin, overlap.path, overlap.their_path), viewer)


def may_see(version: Version | None, paths: Sequence[str], viewer: Peer | None) -> bool:
    """Whether a viewer may read a version. Unsaved text is for editors and its window's agent."""
    if any(map(redaction.is_secret_named, paths)) or (version and version.withheld):
        return False
    window = version.unsaved_by if version else None
    return window is None or (
        viewer is not None and (viewer.kind == "window" or viewer.parent_id == window)
    )
