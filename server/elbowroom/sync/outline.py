"""Describes a worktree's unpushed changes without their text, for `merge/remote_side.py`."""

from collections.abc import Sequence
from typing import Any

from elbowroom.git import objects, working_tree
from elbowroom.merge import remote_side, three_way
from elbowroom.merge.sides import Side
from elbowroom.merge.versions import id_of
from elbowroom.repo.room import Room
from elbowroom.text import is_binary, redaction

_MOST_LINES = 20_000


def describe(
    room: Room, root: str, side: Side, base: str, paths: Sequence[str], with_text: bool
) -> dict[str, dict[str, Any]]:
    """Describes a side's changed files for other machines.

    `side` must hold no buffers: unsaved text never leaves the machine, even as hashes.
    """
    originals = side.committed(base, paths)
    changed = side.changes(originals, [base])
    # An agent's write is reported even to an ignored file. The base's own paths are no secret.
    new_files = [path for path in changed if originals[path] is None]
    hidden = working_tree.ignored(root, new_files) if new_files else set()
    changed = {path: now for path, now in changed.items() if path not in hidden}
    readable = {
        path: (id_of(originals[path]) or "", now.id)
        for path, now in changed.items()
        if now and three_way.has_lines(now) and three_way.has_lines(originals[path])
        if not redaction.is_secret_named(path)
    }
    texts = three_way.with_texts(room, (v for p in readable for v in (originals[p], changed[p])))
    pairs = {p: ids for p, ids in readable.items() if not any(is_binary(texts[i]) for i in ids)}
    hunks = room.git.hunks(list(pairs.values()), texts)
    outline: dict[str, dict[str, Any]] = {}
    for path, now in changed.items():
        if now is None:
            outline[path] = {"form": "deleted"}
        elif (
            path in pairs
            and sum(h.new_end - h.new_start for h in hunks[pairs[path]]) <= _MOST_LINES
        ):
            lines = three_way.lines_of(now._replace(data=texts[now.id]))
            new = [lines[hunk.new_start : hunk.new_end] for hunk in hunks[pairs[path]]]
            spans = zip(hunks[pairs[path]], new, strict=True)
            outline[path] = {
                "form": "lines",
                "hunks": [
                    [h.start, h.end, [remote_side.line_hash(base, line) for line in part]]
                    for h, part in spans
                ],
                "text": _masked([line for part in new for line in part]) if with_text else None,
            }
        elif path in pairs or now.opaque or redaction.is_secret_named(path):
            outline[path] = {"form": "withheld"}
        else:
            outline[path] = {
                "form": "binary" if now.kind == objects.FILE else now.kind,
                "id": now.id,
            }
    return outline


def _masked(lines: list[bytes]) -> list[str] | None:
    try:
        text = b"\n".join(line.removesuffix(b"\n") for line in lines).decode()
    except UnicodeDecodeError:
        return None
    masked = zip(redaction.mask(text).split("\n"), lines, strict=False)  # there may be no lines
    return [shown + "\n" if line.endswith(b"\n") else shown for shown, line in masked]
