"""Changed files as one patch in git's format. All that is not the patch stands in `#` lines."""

import base64
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from elbowroom.edits import rebasing
from elbowroom.git import objects
from elbowroom.git.diff import Hunk
from elbowroom.supervision.changes import FileChange
from elbowroom.text import one_line, printable, split_lines

_CONTEXT = 3
_BINARY_LINE_BYTES = 52
_LENGTHS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
# What a terminal acts on, or turns text around for. Tabs, form feeds and line ends are text.
_CONTROLS = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
_ODD_IN_NAMES = re.compile(rb'[^ -~]|["\\]')


def exact(files: Sequence[FileChange], here: str, like: str) -> bytes:
    """For `git apply`. `like` is any object id of the repository.

    A file with terminal escapes is encoded as a binary one is, after a readable form in `#` lines.
    """
    return b"".join(_patch(files, here, like))


def readable(files: Sequence[FileChange], here: str) -> str:
    """For a terminal or a page: without escapes, and without binary files' data."""
    return printable(b"".join(_patch(files, here, None)).decode(errors="replace"))


def as_json(files: Sequence[FileChange]) -> list[dict[str, Any]]:
    return [
        {
            "worktree": each.worktree,
            "path": each.path,
            "old_path": each.old_path,
            "status": each.status,
            "added": each.added,
            "removed": each.removed,
            "binary": each.is_binary,
            "probable": each.is_probable,
            "hidden": each.hidden,
            "diff": None
            if each.hidden
            else readable([each._replace(is_probable=False)], each.worktree),
        }
        for each in files
    ]


def _patch(files: Sequence[FileChange], here: str, like: str | None) -> Iterator[bytes]:
    root = here
    for file in files:
        if file.worktree != root:
            yield _remark(f"In the worktree {(root := file.worktree)}:")
        if file.hidden:
            yield _remark(f"{file.path} was {file.status}. It is not shown, as it {file.hidden}.")
            continue
        if file.is_probable:
            yield _remark(f"Only probably its work, as it changed while a command ran: {file.path}")
        yield from _file(file, like)


def _remark(text: str) -> bytes:
    return f"# {one_line(text, 5000)}\n".encode()


def _name(prefix: str, path: str) -> bytes:
    name = os.fsencode(prefix + path)
    escaped = _ODD_IN_NAMES.sub(lambda found: b"\\%03o" % found[0][0], name)
    is_plain = path.isprintable() and not {'"', "\\"} & set(path)
    return name if is_plain else b'"%s"' % escaped


def _file(file: FileChange, like: str | None) -> Iterator[bytes]:
    if file.old_mode and file.new_mode and (file.old_mode ^ file.new_mode) & ~0o777:
        yield from _file(file._replace(after=None, new_mode=0), like)  # a link for a file
        yield from _file(file._replace(before=None, old_mode=0), like)
        return
    old, new = _name("a/", file.old_path or file.path), _name("b/", file.path)
    body = b"" if file.is_binary else b"".join(_hunks(file.before or b"", file.after or b""))
    is_encoded = file.is_binary or bool(like is not None and _has_controls(body))
    if is_encoded and body:
        shown = printable(body.decode(errors="replace")).splitlines()
        yield _remark(f"{file.path} holds control characters, so it is encoded. It reads:")
        yield from (f"# {line}\n".encode() for line in shown)
    yield b"diff --git %s %s\n" % (old, new)
    if not (file.old_mode and file.new_mode):
        yield b"%s file mode %o\n" % (
            b"new" if file.new_mode else b"deleted",
            file.old_mode | file.new_mode,
        )
    elif file.old_mode != file.new_mode:
        yield b"old mode %o\nnew mode %o\n" % (file.old_mode, file.new_mode)
    if file.old_path:
        yield b"rename from %s\nrename to %s\n" % (_name("", file.old_path), _name("", file.path))
    old, new = old if file.old_mode else b"/dev/null", new if file.new_mode else b"/dev/null"
    if is_encoded and file.before != file.after:
        yield from (
            [b"Binary files %s and %s differ\n" % (old, new)]
            if like is None
            else _encoded(file, like)
        )
    elif body:
        yield b"--- %s%s\n+++ %s%s\n" % (old, b"\t" * (b" " in old), new, b"\t" * (b" " in new))
        yield body


def _has_controls(body: bytes) -> bool:
    """A stray byte of another encoding may be one too."""
    text = body.decode(errors="surrogateescape")
    return bool(_CONTROLS.search(text) or re.search("[\udc80-\udc9f]", text))


def _encoded(file: FileChange, like: str) -> Iterator[bytes]:
    absent = "0" * len(objects.blob_id(b"", like))
    ids = (
        absent if text is None else objects.blob_id(text, like)
        for text in (file.before, file.after)
    )
    yield f"index {'..'.join(ids)}\nGIT binary patch\n".encode()
    for text in (file.after or b"", file.before or b""):
        yield b"literal %d\n" % len(text)
        packed = zlib.compress(text)
        for at in range(0, len(packed), _BINARY_LINE_BYTES):
            part = packed[at : at + _BINARY_LINE_BYTES]
            yield b"%c%s\n" % (_LENGTHS[len(part) - 1], base64.b85encode(part, pad=True))
        yield b"\n"


def _hunks(before: bytes, after: bytes) -> Iterator[bytes]:
    old, new = split_lines(before), split_lines(after)
    groups: list[list[Hunk]] = []
    for hunk in rebasing.hunks(old, new):
        if not groups or hunk.start - groups[-1][-1].end > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(hunk)
    for group in groups:
        first, last = group[0], group[-1]
        above, below = min(first.start, _CONTEXT), min(len(old) - last.end, _CONTEXT)
        yield b"@@ -%s +%s @@\n" % (
            _range(first.start - above, last.end + below),
            _range(first.new_start - above, last.new_end + below),
        )
        done = first.start - above
        for hunk in group:
            yield from _signed(b" ", old[done : hunk.start])
            yield from _signed(b"-", old[hunk.start : hunk.end])
            yield from _signed(b"+", new[hunk.new_start : hunk.new_end])
            done = hunk.end
        yield from _signed(b" ", old[done : done + below])


def _range(start: int, end: int) -> bytes:
    return b"%d" % end if end - start == 1 else b"%d,%d" % (start + (end > start), end - start)


def _signed(sign: bytes, lines: Sequence[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
