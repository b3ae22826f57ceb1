"""Writes whose author tells us of them: by an edit tool, the `log` tool, or an editor's save."""

import time
from collections.abc import Callable

from elbowroom.authorship import ledgers, lines, readings, turns
from elbowroom.authorship.credits import Author, Credit
from elbowroom.checkpoints import deeds, effects, last_seen, on_disk
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.edits.edit import Written
from elbowroom.git import objects
from elbowroom.git.repository import Worktree
from elbowroom.peers import peers
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.store.space import new_id


def author_of(peer: Peer) -> Author:
    return Author(peer.id, peer.name, peer.parent_id, peer.kind)


def edit_by(author: Author, worktree: Worktree, fingerprint: str = "") -> OpenCall:
    return OpenCall(new_id(), fingerprint, worktree.root, time.time(), author, "", {}, {})


def content_of(room: Room, worktree: Worktree, text: bytes | None) -> str:
    return "" if text is None else objects.blob_id(text, room.checked_out(worktree) or "")


def record(room: Room, edit: OpenCall, written: Written, *, was_on_disk: bool) -> str | None:
    """Returns what went wrong. `was_on_disk` says that the write really replaced its `before`."""
    worktree, path, history = written.worktree, written.path, room.space.history
    if edit.author.kind == peers.AGENT:
        turns.current(history, edit.author.id)
    now = on_disk.read(worktree, path, room.checked_out(worktree) or "")
    if now.text != written.after and not now.unkept:  # it is still in a buffer, or written over
        return effects.of_files(room, worktree, [path])
    expected = {path: now.content or ""}
    if written.moved_from and written.moved_from[0] == worktree:
        expected[written.moved_from[1]] = ""
    seen = last_seen.of(history, worktree.root, [path]).get(path)
    if seen and seen.is_dirty and seen.content == now.content:
        _take_over(room, edit.author, written)
        deeds.take_over(room, edit.author, written)
    elif was_on_disk and written.before and not (written.moved_from or now.is_opaque):
        # Somebody may have saved while the user was asked, and no hook has seen that text.
        known = effects.text_of(room, seen.content) if seen and seen.is_dirty else None
        if known is None or lines.of(known) != lines.of(written.before):
            effects.of_files(room, worktree, [path], texts={path: written.before})
    problem = effects.of_files(room, worktree, list(expected), edit._replace(expected=expected))
    if not edit.quotes:
        mark_read(room, edit.author, worktree, path, lambda: written.after)
    return problem


def _take_over(room: Room, author: Author, written: Written) -> None:
    """Another hook's checkpoint came first, and could not tell whose the new lines are."""
    history, root = room.space.history, written.worktree.root
    with history.transaction():
        seen = last_seen.of(history, root, [written.path]).get(written.path)
        if seen is None or seen.is_opaque or written.before is None:
            return
        after = lines.of(written.after)
        work = lines.work(after, lines.of(effects.text_of(room, seen.base)))
        ledger = ledgers.of(history, root, written.path)
        for line, count in ((after - lines.of(written.before)) & work).items():
            kept = work[line] - count
            if any(
                each.author is None or each.during for each in ledger.of(line, work[line])[kept:]
            ):
                ledger.add(line, kept, [Credit(author, seen.at)] * count)
        last_seen.put(history, root, seen._replace(credits=ledger.credits_in(work)))
        ledgers.put(history, root, written.path, ledger)


def mark_read(
    room: Room,
    reader: Author,
    worktree: Worktree,
    path: str,
    text: Callable[[], bytes | None],
    *,
    is_whole: bool = True,
) -> None:
    """Only others' lines are worth remembering."""
    history, root = room.space.history, worktree.root
    if (ledger := ledgers.of(history, root, path)).has_others_than(reader):
        seen = last_seen.of(history, root, [path]).get(path)
        shown = lines.of_file(seen.content, None) if seen and seen.is_opaque else lines.of(text())
        readings.add(history, reader.id, root, path, ledger.known_among(shown), is_whole=is_whole)
