"""Reads the diffs that agents write."""

import re

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from elbowroom import limits
from elbowroom.edits.patch import Block, FilePatch, parse_envelope
from elbowroom.errors import ElbowroomError
from elbowroom.text import one_line

_UNNAMED = "\x01"
_SIGNS = (" ", "+", "-")  # unidiff gives a blank line after a hunk the empty sign
_HUNK_START = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))?")
_CUT = "cut"  # takes `Block.is_cut` through unidiff, as the hunk's heading
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_CONTROLS = dict(zip(b"abtnvfr", b"\a\b\t\n\v\f\r", strict=True))
_HEADER_CHARS = 2 * limits.PATH_CHARS + 100


def parse(text: str, path: str | None = None) -> list[FilePatch]:
    """Forgives wrong line counts, a bare `@@` and, when `path` is given, a missing header."""
    if len(text) > limits.DIFF_BYTES:
        raise ElbowroomError(f"a diff has at most {limits.DIFF_BYTES // limits.MEGABYTE} MB")
    if text.count("\n") > limits.DIFF_LINES:
        raise ElbowroomError(f"a diff has at most {limits.DIFF_LINES:,} lines")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if re.search(r"(?m)^\*\*\* Begin Patch", text):
        found = parse_envelope(text)
    else:
        found = _parse_unified(text, path)
    found = [patch for patch in found if _changes_something(patch)]
    if not found:
        raise ElbowroomError("the diff has no added or removed lines; send a unified diff")
    return found


def _changes_something(patch: FilePatch) -> bool:
    edits = any(line[0] != " " for block in patch.blocks for line in block.lines)
    return edits or patch.old_path != patch.new_path


def _parse_unified(text: str, path: str | None) -> list[FilePatch]:
    try:
        files = PatchSet([f"{line}\n" for line in _recounted(text.rstrip("\n").split("\n"))])
    except (UnidiffParseError, UnboundLocalError, AttributeError) as error:
        raise ElbowroomError(f"the diff cannot be read: {one_line(str(error))}") from None
    found = []
    for file in files:
        blocks = [
            Block(
                [line.line_type + line.value[:-1] for line in hunk if line.line_type in _SIGNS],
                max(hunk.source_start - 1, 0) if hunk.source_start else None,
                is_cut=hunk.section_header == _CUT,
            )
            for hunk in file
        ]
        old, new = _path(file.source_file, "a/", path), _path(file.target_file, "b/", path)
        if old and new and "rename from" not in str(file.patch_info):
            old = new
        found.append(FilePatch(old, new, blocks))
    return found


def _path(name: str, prefix: str, fallback: str | None) -> str | None:
    if name == _UNNAMED:
        if fallback is None:
            raise ElbowroomError("the diff names no file; add ---/+++ lines, or give one path")
        return fallback
    if name.startswith('"'):  # git writes other bytes than ASCII as octal escapes
        escaped = name[1:].removesuffix('"').encode(errors="replace")
        name = _ESCAPE.sub(_unescaped, escaped).decode(errors="replace")
    if name == "/dev/null":
        return None
    return name if name == fallback else name.removeprefix(prefix)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8) if len(code) == 3 else _CONTROLS.get(code[0], code[0])])


def _recounted(lines: list[str]) -> list[str]:
    """The same diff with true hunk headers, which unidiff insists on."""
    result: list[str] = []
    named = False
    at = 0
    while at < len(lines):
        line = lines[at]
        if _is_file_header(lines, at):
            result += lines[at : at + 2]
            named, at = True, at + 2
        elif line.startswith("@@") or (line.startswith(("+", "-")) and line.strip() != "---"):
            header, at = (line, at + 1) if line.startswith("@@") else ("", at)
            body: list[str] = []
            while not header and not named and result and result[-1].startswith(" "):
                body.append(result.pop())
            body.reverse()
            while at < len(lines) and lines[at][:1] in " +-\\" and not _is_file_header(lines, at):
                body += [] if lines[at].startswith("\\") else [lines[at] or " "]
                at += 1
            result += [] if named else [f"--- {_UNNAMED}", f"+++ {_UNNAMED}"]
            result += _hunk(header, body)
            named = True
        else:
            # Unidiff's patterns for these two take quadratic time. Binary files have no hunks.
            if line.startswith("diff --git") and len(line) > _HEADER_CHARS:
                raise ElbowroomError(f"a path has at most {limits.PATH_CHARS} characters")
            result += [] if line.startswith("Binary file") else [line]
            at += 1
    return result


def _is_file_header(lines: list[str], at: int) -> bool:
    return [line[:4] for line in lines[at : at + 2]] == ["--- ", "+++ "]


def _hunk(header: str, body: list[str]) -> list[str]:
    """Blank lines at the end are left out, as they may only part the diff from what follows."""
    ends_blank = body[-1:] == [" "]
    while body and body[-1] == " ":
        body.pop()
    old = sum(line[0] != "+" for line in body)
    new = sum(line[0] != "-" for line in body)
    stated = _HUNK_START.match(header)
    start = int(stated[1]) + (stated[2] == "0") if stated else 0
    is_cut = int(stated[2] or 1) > old if stated else ends_blank
    return [f"@@ -{start},{old} +{start},{new} @@ {_CUT * is_cut}", *body] if body else []
