"""Writes the timeline. Hooks import this, so it stays light."""

import json
import time
from collections.abc import Mapping, Sequence

from elbowroom.awareness import authorship, linediff, secrets
from elbowroom.awareness.peers import Peer
from elbowroom.awareness.room import Room
from elbowroom.lean import TYPE_CHECKING, Any
from elbowroom.store.space import Space, new_id
from elbowroom.text import split_lines

if TYPE_CHECKING:
    from elbowroom.awareness.writing import Written

FILE_EDIT = "file_edit"
_CONTEXT = 2
_CAPTURED_BYTES = 200_000


def append(
    space: Space,
    agent: str,
    peer: Peer | None,
    worktree: str | None,
    action: str,
    content: Mapping[str, Any],
    tags: Sequence[str] = (),
) -> int:
    now = time.time()
    [(seq,)] = space.query(
        "INSERT INTO events (id, agent, peer_id, worktree, action, content, tags, created_at) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING seq",
        (
            new_id(),
            agent,
            peer and peer.id,
            worktree,
            action,
            json.dumps(content),
            json.dumps(tags),
            now,
        ),
    )
    return int(seq)


def log_edit(room: Room, peer: Peer, written: "Written") -> None:
    """An edit that a hook saw. Files that may not be quoted are logged by name alone."""
    worktree, path, before, after = written
    content = {"file_path": path}
    if after is None:
        content["description"] = "deleted"
    if before is not None and not any(map(secrets.is_binary, (before, after or b""))):
        diff = _unified(path, before, after) if room.may_store(worktree, path) else b""
        if 0 < len(diff) <= _CAPTURED_BYTES:
            content["diff"] = secrets.mask(diff.decode(errors="replace"))
    append(room.space, peer.name, peer, worktree.root, FILE_EDIT, content)


def _unified(path: str, before: bytes, after: bytes | None) -> bytes:
    old, new = split_lines(before), split_lines(after or b"")
    hunks = linediff.between(authorship.fingerprints(before), authorship.fingerprints(after or b""))
    name = path.encode(errors="replace")
    lines = [b"--- a/" + name, b"+++ " + (b"/dev/null" if after is None else b"b/" + name)]
    shown = 0
    for number, hunk in enumerate(hunks, 1):
        limit = hunks[number].start if number < len(hunks) else len(old)
        start, end = max(hunk.start - _CONTEXT, shown), min(hunk.end + _CONTEXT, limit)
        above, below = old[start : hunk.start], old[hunk.end : end]
        added = new[hunk.new_start : hunk.new_end]
        sizes = end - start, len(above) + len(added) + len(below)
        starts = start + bool(sizes[0]), hunk.new_start - len(above) + bool(sizes[1])
        lines.append(b"@@ -%d,%d +%d,%d @@" % (starts[0], sizes[0], starts[1], sizes[1]))
        for sign, part in (
            (b" ", above),
            (b"-", old[hunk.start : hunk.end]),
            (b"+", added),
            (b" ", below),
        ):
            lines += [sign + line.rstrip(b"\r\n") for line in part]
        shown = end
    return b"\n".join(lines) + b"\n" if hunks else b""
