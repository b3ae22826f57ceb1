"""Edits described as lines to find and replace, and the text that they would produce."""

from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.text import one_line, split_lines

ENVELOPE = "*** Begin Patch"
_COST_OF_A_TRY = 20  # in comparisons of one line


class Block(NamedTuple):
    """One hunk. Each line starts with " ", "-" or "+", and has no line end."""

    lines: list[str]
    near: int | None = None  # the line where it says it starts, from 0
    after: str = ""  # a line that comes before it
    is_cut: bool = False  # it had more context at its end, such as blank lines

    def side(self, without: str) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != without]


class FilePatch(NamedTuple):
    old_path: str | None  # None for a new file
    new_path: str | None  # None for a deleted one
    blocks: list[Block]

    def reversed(self) -> "FilePatch":
        signs = {"+": "-", "-": "+", " ": " "}
        blocks = [
            b._replace(lines=[signs[line[0]] + line[1:] for line in b.lines]) for b in self.blocks
        ]
        return FilePatch(self.new_path, self.old_path, blocks)


def parse_envelope(text: str) -> list[FilePatch]:
    """The `*** Begin Patch` format of OpenAI's models, which has no line numbers."""
    patches: list[FilePatch] = []
    for line in text.replace("\r\n", "\n").partition(ENVELOPE)[2].rstrip("\n").split("\n"):
        directive, _, path = (part.strip() for part in line.partition(":"))
        if line.startswith("*** End Patch"):
            break
        if line.startswith("*** ") and directive.endswith(" File") and path:
            verb = directive.split()[1]
            old, new = None if verb == "Add" else path, None if verb == "Delete" else path
            patches.append(FilePatch(old, new, [Block([])]))
        elif patches and directive == "*** Move to":
            patches[-1] = patches[-1]._replace(new_path=path)
        elif patches and line.startswith("@@"):
            patches[-1].blocks.append(Block([], after=line[2:].strip()))
        elif patches and line[:1] in " +-":
            patches[-1].blocks[-1].lines.append(line or " ")
    return [patch._replace(blocks=[b for b in patch.blocks if b.lines]) for patch in patches]


def apply_patch(patch: FilePatch, current: bytes | None) -> bytes | None:
    """Untouched lines keep their bytes, and new ones get the file's line ending."""
    name = one_line(patch.old_path or patch.new_path or "")
    if patch.new_path is None:
        return None
    if current is None and any(block.side("+") for block in patch.blocks):
        raise ElbowroomError(f"the diff changes {name}, which does not exist")
    current = b"" if patch.old_path is None else current or b""
    lines = split_lines(current.removeprefix(BOM_UTF8))
    ending = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
    result: list[bytes] = []
    at, finder = 0, _Finder(lines)
    for number, block in enumerate(patch.blocks, 1):
        start = finder.start_of(block, at)
        if start is None:
            raise ElbowroomError(f"hunk {number} of the diff does not match the text of {name}")
        result += lines[at:start]
        at = start
        for line in block.lines:
            if line[0] == "+":
                result.append(line[1:].encode(errors="replace") + ending)
            else:
                result += lines[at : at + 1] if line[0] == " " else []
                at += 1
    result += lines[at:]
    ended = [line if line.endswith(b"\n") else line + ending for line in result[:-1]]
    return (BOM_UTF8 if current.startswith(BOM_UTF8) else b"") + b"".join(ended + result[-1:])


def _unended(line: bytes) -> bytes:
    return line.rstrip(b"\r\n")


class _Index:
    """A text's lines in one spelling, and the places of each."""

    def __init__(self, lines: Sequence[bytes], clean: Callable[[bytes], bytes]) -> None:
        self.lines = list(map(clean, lines))
        self.places: dict[bytes, list[int]] = {}
        for number, line in enumerate(self.lines):
            self.places.setdefault(line, []).append(number)

    def starts(self, wanted: list[bytes], earliest: int, near: int) -> Iterator[int]:
        """Where `wanted` could start, going by its rarest line. The closest to `near` first."""
        offset = min(range(len(wanted)), key=lambda n: len(self.places.get(wanted[n], ())))
        places, aim = self.places.get(wanted[offset], []), near + offset
        first = bisect_left(places, earliest + offset)
        above = bisect_left(places, aim, first)
        below = above - 1
        while below >= first or above < len(places):
            if above == len(places) or (
                below >= first and aim - places[below] <= places[above] - aim
            ):
                yield places[below] - offset
                below -= 1
            else:
                yield places[above] - offset
                above += 1


class _Finder:
    """Places all the hunks of one patch, reading the file only once for each spelling."""

    def __init__(self, lines: Sequence[bytes]) -> None:
        self._lines = lines
        self._indexes: dict[Callable[[bytes], bytes], _Index] = {}
        self._comparisons = 0

    def start_of(self, block: Block, earliest: int) -> int | None:
        wanted = [line.encode(errors="replace") for line in block.side("+")]
        if anchor := block.after.encode(errors="replace"):
            earliest = self._nearest(bytes.strip, [anchor], earliest, earliest) or earliest
        if not wanted:
            unplaced = earliest + 1 if anchor else len(self._lines)
            stated = unplaced if block.near is None else block.near
            return min(max(stated, earliest), len(self._lines))
        near = block.near or earliest
        exact = self._nearest(_unended, wanted, earliest, near)
        return self._nearest(bytes.strip, wanted, earliest, near) if exact is None else exact

    def _nearest(
        self, clean: Callable[[bytes], bytes], wanted: list[bytes], earliest: int, near: int
    ) -> int | None:
        if clean not in self._indexes:
            self._indexes[clean] = _Index(self._lines, clean)
        index, wanted = self._indexes[clean], list(map(clean, wanted))
        for start in index.starts(wanted, earliest, near):
            if index.lines[start : start + len(wanted)] == wanted:
                return start
            self._comparisons += len(wanted) + _COST_OF_A_TRY
            if self._comparisons > limits.DIFF_COMPARISONS:
                raise ElbowroomError(
                    f"the diff was not placed within {limits.DIFF_COMPARISONS:,} comparisons of "
                    "lines; give its hunks their line numbers"
                )
        return None
