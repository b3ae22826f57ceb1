"""Edits described as lines to find and replace, and the text that they would produce."""

from collections.abc import Callable, Sequence

from elbowroom.errors import ElbowroomError
from elbowroom.lean import NamedTuple
from elbowroom.text import one_line, split_lines

_BOM = b"\xef\xbb\xbf"
ENVELOPE = "*** Begin Patch"


class Block(NamedTuple):
    """One hunk. Each line starts with " ", "-" or "+", and has no line end."""

    lines: list[str]
    near: int | None = None  # the line where it says it starts, from 0
    after: str = ""  # a line that comes before it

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


def apply(patch: FilePatch, current: bytes | None) -> bytes | None:
    """Untouched lines keep their bytes, and new ones get the file's line ending."""
    name = one_line(patch.old_path or patch.new_path or "")
    if patch.new_path is None:
        return None
    if current is None and any(block.side("+") for block in patch.blocks):
        raise ElbowroomError(f"the diff changes {name}, which does not exist")
    current = b"" if patch.old_path is None else current or b""
    lines = split_lines(current.removeprefix(_BOM))
    ending = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
    result: list[bytes] = []
    at = 0
    for number, block in enumerate(patch.blocks, 1):
        start = _find(block, lines, at)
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
    return (_BOM if current.startswith(_BOM) else b"") + b"".join(ended + result[-1:])


def _find(block: Block, lines: Sequence[bytes], earliest: int) -> int | None:
    wanted = [line.encode(errors="replace") for line in block.side("+")]
    if anchor := block.after.encode(errors="replace"):
        anchors = (n for n in range(earliest, len(lines)) if lines[n].strip() == anchor)
        earliest = next(anchors, earliest)
    if not wanted:
        unplaced = earliest + 1 if anchor else len(lines)
        return min(max(unplaced if block.near is None else block.near, earliest), len(lines))
    cleaners: tuple[Callable[[bytes], bytes], ...] = (lambda s: s.rstrip(b"\r\n"), bytes.strip)
    for clean in cleaners:
        text = b"\n%s\n" % b"\n".join(map(clean, lines))
        needle = b"\n%s\n" % b"\n".join(map(clean, wanted))
        if (start := _nearest(text, needle, earliest, block.near or earliest)) is not None:
            return start
    return None


def _nearest(text: bytes, needle: bytes, earliest: int, near: int) -> int | None:
    """The line where needle starts, of all such lines from `earliest` on the closest to `near`."""
    best, line, offset = None, 0, 0
    while (found := text.find(needle, offset)) >= 0:
        line += text.count(b"\n", offset, found)
        if line >= earliest and (best is None or abs(line - near) < abs(best - near)):
            best = line
        if line >= max(near, earliest):
            break
        line, offset = line + 1, found + 1
    return best
