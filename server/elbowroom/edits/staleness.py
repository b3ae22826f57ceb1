"""Whether a logged edit is still in a file.

Each change of the diff is looked for twice, as it was made and as it was before. Its own lines
decide; the lines around it only choose between the two when both are there.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from elbowroom.edits import unified
from elbowroom.edits.patch import Block, FilePatch
from elbowroom.errors import ElbowroomError
from elbowroom.text import redaction

_CONTEXT = 3
_PLACES_TRIED = 16  # per line, so that a file of equal lines costs no more than another
_TELLING_LETTERS = 8  # with fewer, as in `}` or `return`, a line could be anybody's
_COMMONPLACE = re.compile(r"(?i)return (true|false|none|null|nil|undefined);?")
_CACHED_FILE_BYTES = 256 * 1024
_CACHED_DIFF_CHARS = 16 * 1024
_EDGE = "\n"  # stands before a file's first line and after its last; no line can equal it


class _Reading(NamedTuple):
    """How the lines of a diff and of a file are made comparable."""

    exact: bool  # else indentation and blank lines do not count
    masked: bool

    def lines(self, lines: Sequence[str]) -> list[str | None]:
        """None for a line that does not count."""
        if self.masked:
            hidden = redaction.mask("\n".join(lines)).split("\n")[: len(lines)]
            lines = ["" if line.strip() == redaction.MASK else line for line in hidden]
        if self.exact:
            return [line.rstrip("\r").lstrip("\ufeff") for line in lines]
        return [line.lstrip("\ufeff").strip() or None for line in lines]


class _Passage(NamedTuple):
    """A change as it was before, or after."""

    above: list[str]
    lines: list[str]
    below: list[str]
    near: int | None


class _Change(NamedTuple):
    old: _Passage
    new: _Passage
    own: list[str]  # the added lines that the diff shows nowhere in the old text


class _Edit(NamedTuple):
    removes_file: bool
    reading: _Reading
    changes: list[_Change]


class _Place(NamedTuple):
    """Sorts the best first."""

    misses: int  # lines of context that differ
    distance: int  # from where the diff says it is
    start: int


class _File:
    def __init__(self, text: bytes, reading: _Reading) -> None:
        read = reading.lines(text.decode(errors="replace").removesuffix("\n").split("\n"))
        self.numbers = [-1, *(n for n, line in enumerate(read) if line is not None), len(read)]
        self.lines = [_EDGE, *(line for line in read if line is not None), _EDGE]
        self.places: dict[str, list[int]] = {}
        for at, line in enumerate(self.lines):
            self.places.setdefault(line, []).append(at)

    def count(self, line: str) -> int:
        return len(self.places.get(line, ()))

    def find(self, side: _Passage) -> _Place | None:
        """Where the side's own lines all stand together, amid the most of its context."""
        size = len(side.lines)
        around = [*enumerate(side.above, -len(side.above)), *enumerate(side.below, size)]
        rarest = sorted(enumerate(side.lines), key=lambda each: self.count(each[1]))[:1]
        if rarest and not self.count(rarest[0][1]):
            return None
        near = bisect_left(self.numbers, side.near or 0)
        starts = {
            at - offset for offset, line in around + rarest for at in self._at(line, near + offset)
        }
        places = (
            _Place(
                sum(self._line(start + offset) != line for offset, line in around),
                0 if side.near is None else abs(start - near),
                start,
            )
            for start in starts
            if start > 0 and self.lines[start : start + size] == side.lines
        )
        return min(places, default=None)

    def _at(self, line: str, near: int) -> list[int]:
        places = self.places.get(line, [])
        first = min(bisect_left(places, near) - _PLACES_TRIED // 2, len(places) - _PLACES_TRIED)
        return places[max(first, 0) : max(first, 0) + _PLACES_TRIED]

    def _line(self, at: int) -> str | None:
        return self.lines[at] if 0 <= at < len(self.lines) else None


def is_stale(diff: str, path: str, text: bytes | None) -> bool:
    """`text` is the file as it is now, or None if it is gone. Half of an edit keeps it live."""
    edit = (_cached_edit if len(diff) <= _CACHED_DIFF_CHARS else _edit)(diff, path)
    if edit.removes_file or text is None:
        return edit.removes_file != (text is None)
    if not edit.changes:
        return False
    file = (_cached_file if len(text) <= _CACHED_FILE_BYTES else _File)(text, edit.reading)
    surviving = _spacing_left if edit.reading.exact else _share_left
    balance = sum(
        (surviving(change, file) - 0.5) * max(len(change.old.lines), len(change.new.lines))
        for change in edit.changes
    )
    return balance < 0


def _share_left(change: _Change, file: _File) -> float:
    old, new = file.find(change.old), file.find(change.new)
    if not change.new.lines:
        return float(not old or (new is not None and _prefers_new(change, old, new)))
    if new and (not old or _prefers_new(change, old, new)):
        return 1
    telling = [line for line in change.own if _letters(line) >= _TELLING_LETTERS]
    if old and old.misses * 3 <= len(change.old.above) + len(change.old.below):
        # Half, so that any other change of the edit settles whether it was moved or undone.
        return 0.5 if new and _may_have_moved(change, telling, file, old, new) else 0
    if new:
        return float(bool(telling))
    own = telling or change.own or change.new.lines
    return sum(line in file.places for line in own) / len(own)


def _spacing_left(change: _Change, file: _File) -> float:
    """Indenting a file again hides both sides, which is no sign that the edit was undone."""
    old, new = file.find(change.old), file.find(change.new)
    return float(not old or (new is not None and _prefers_new(change, old, new)))


def _prefers_new(change: _Change, old: _Place, new: _Place) -> bool:
    if old.misses != new.misses:
        return new.misses < old.misses
    if change.old.lines and change.new.lines and old.distance != new.distance:
        return new.distance < old.distance
    if not old.misses and old.distance != new.distance and 0 in (old.distance, new.distance):
        return not new.distance
    return len(change.new.lines) >= len(change.old.lines)


def _may_have_moved(
    change: _Change, telling: list[str], file: _File, old: _Place, new: _Place
) -> bool:
    """The old text is back, and the added lines stand elsewhere: moved, or there all along."""
    if change.old.lines or not any(file.count(line) == 1 for line in telling):
        return False
    # Lines that had moved up would have pushed their old place down.
    return change.old.near is None or old.distance > 0 or new.start > old.start


def _letters(line: str) -> int:
    return 0 if _COMMONPLACE.fullmatch(line) else sum(map(str.isalnum, line[:200]))


def _edit(diff: str, path: str) -> _Edit:
    patches = _patches_of(diff, path)
    blocks = [block for patch in patches for block in patch.blocks]
    gone = bool(patches) and not _names(patches[-1].new_path, path)
    gone = gone and (patches[-1].new_path is None or _names(patches[-1].old_path, path))
    loose = _Reading(exact=False, masked=redaction.MASK in diff)
    reading = loose if (changes := _changes(blocks, loose)) else loose._replace(exact=True)
    return _Edit(gone, reading, changes or _changes(blocks, reading))


def _patches_of(diff: str, path: str) -> list[FilePatch]:
    try:
        patches = unified.parse(diff, path)
    except ElbowroomError:
        return []
    exact = [patch for patch in patches if path in (patch.old_path, patch.new_path)]
    alike = [p for p in patches if _names(p.old_path, path) or _names(p.new_path, path)]
    return exact or alike or (patches if len(patches) == 1 else [])


def _names(name: str | None, path: str) -> bool:
    """A diff may give a path from another folder."""
    return name is not None and (f"/{name}".endswith(f"/{path}") or path.endswith(f"/{name}"))


def _changes(blocks: list[Block], reading: _Reading) -> list[_Change]:
    before = {line for block in blocks for line in reading.lines(block.side("+"))}
    sides: list[tuple[_Passage, _Passage]] = []
    shift = 0
    for block in blocks:
        sides += _sides(block, reading, shift)
        shift += len(block.side("-")) - len(block.side("+"))
    return [
        _Change(old, new, [line for line in new.lines if line not in before])
        for old, new in sides
        if old.lines != new.lines
    ]


def _sides(block: Block, reading: _Reading, shift: int) -> Iterator[tuple[_Passage, _Passage]]:
    signs = [line[0] for line in block.lines]
    read = reading.lines([line[1:] for line in block.lines])
    # Changes that only blank lines part are one change.
    rows = [(sign, line, n) for n, (sign, line) in enumerate(zip(signs, read, strict=True))]
    counted = [(sign, line, n) for sign, line, n in rows if line is not None]
    has_context = " " in signs
    top = [_EDGE] if has_context and block.near == 0 else []
    bottom = [_EDGE] if has_context and signs[-1] != " " and not block.is_cut else []

    def seen_without(other: str, first: int | None) -> Iterator[_Passage]:
        lines = [*top, *(line for sign, line, _ in counted if sign != other), *bottom]
        at, row, number = len(top), 0, 0
        for changed, group in groupby(counted, lambda each: each[0] != " "):
            run = list(group)
            end = at + sum(sign != other for sign, _, _ in run)
            if changed:
                number += sum(sign != other for sign in signs[row : run[0][2]])
                row = run[0][2]
                above, below = lines[max(at - _CONTEXT, 0) : at], lines[end : end + _CONTEXT]
                yield _Passage(
                    above, lines[at:end], below, None if first is None else first + number
                )
            at = end

    shifted = None if block.near is None else block.near + shift
    return zip(seen_without("+", block.near), seen_without("-", shifted), strict=True)


_cached_edit = lru_cache(maxsize=256)(_edit)
_cached_file = lru_cache(maxsize=16)(_File)
