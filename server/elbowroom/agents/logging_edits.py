"""Records what agents do: the edits that hooks see, and the events that agents log themselves."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from zlib import crc32

from elbowroom.checkpoints import last_seen, on_disk, reported
from elbowroom.collisions import overwrites
from elbowroom.edits import unified
from elbowroom.edits.edit import Written
from elbowroom.edits.format import unified_diff
from elbowroom.edits.patch import apply_patch
from elbowroom.errors import ElbowroomError, GitError
from elbowroom.git.repository import Worktree
from elbowroom.guard.shell import affected_files
from elbowroom.memory import screening
from elbowroom.memory.timeline import events
from elbowroom.memory.timeline.events import FILE_EDIT, Event
from elbowroom.peers import claims, peers, state
from elbowroom.peers.peers import Peer
from elbowroom.repo.files import saved_text
from elbowroom.repo.room import Room, spelled
from elbowroom.store import payloads
from elbowroom.text import count, is_binary, masked_line, shorten
from elbowroom.text.redaction import commands
from elbowroom.text.redaction.events import quoted_files, without

if TYPE_CHECKING:
    from elbowroom.guard.shell.script import Script

_CAPTURED_BYTES = 200_000


_REPEAT_SECONDS = 30.0
_MOST_CLAIMED = 100
_COMMAND_CHARS = 300


def record_edit(room: Room, peer: Peer, written: Written) -> None:
    """An edit that a hook saw. It is recorded whole or not at all, so a second run is harmless."""
    worktree, path = written.worktree, written.path
    entries = [(worktree, path, b"" if written.moved_from else written.before, written.after)]
    if written.moved_from:
        entries.insert(0, (*written.moved_from, written.before, None))
    contents = [_content(room, *entry) for entry in entries]
    if not written.is_sure:  # the lines may be a person's, which only the checkpoints have seen
        contents[-1].pop("diff", None)
    if written.command:
        how = f"{'by' if written.is_sure else 'during'} `{written.command}`"
        contents[-1]["description"] = f"deleted {how}" if written.after is None else how
    with room.space.transaction():
        if _is_repeat(room, peer, written):
            return
        peers.resume(room.space, peer, worktree.root, peer.pid)
        claims.write(room.space, peer, worktree.root, path)
        for (place, name, _, _), content in zip(entries, contents, strict=True):
            events.append(room, peer, peer.name, FILE_EDIT, content, (), [name], place.root)


def record_many(room: Room, peer: Peer, worktree: Worktree, paths: list[str], command: str) -> None:
    """One entry for the files of a command that changed too many to log each."""
    named = paths[:_MOST_CLAIMED]
    description = f"{count(len(paths), 'file')} during `{command}`"
    content = {"file_path": paths[0], "description": description}
    with room.space.transaction():
        for path in named:
            claims.write(room.space, peer, worktree.root, path)
        events.append(room, peer, peer.name, FILE_EDIT, content, (), named, worktree.root)


def _content(
    room: Room, worktree: Worktree, path: str, before: bytes | None, after: bytes | None
) -> dict[str, str]:
    """Files that may not be quoted are logged by name alone."""
    content = {"file_path": path}
    if after is None:
        content["description"] = "deleted"
    if before is not None and not any(map(is_binary, (before, after or b""))):
        diff = unified_diff(path, before, after) if room.may_store(worktree, path) else b""
        if 0 < len(diff) <= _CAPTURED_BYTES:
            content["diff"] = diff.decode(errors="replace")
    return content


def _is_repeat(room: Room, peer: Peer, written: Written) -> bool:
    """The same outcome again, a moment later: Cursor reports one edit as two events."""
    subject = state.last_write(written.worktree.file(written.path))
    outcome, now, last = crc32(written.after or b""), time.time(), subject.get(room.space, peer.id)
    subject.put(room.space, peer.id, (outcome, now))
    return bool(last and last[0] == outcome and now - last[1] < _REPEAT_SECONDS)


def log(
    room: Room, peer: Peer, agent: str, action: str, content: dict[str, Any], tags: Sequence[str]
) -> tuple[Event, list[str]]:
    """Returns the event, and the peers whose work in progress this edit has replaced."""
    payloads.encode(content, "content")
    files = events.files_named(content, lambda name: spelled(room, name))
    worktree, path = _edited_file(room, content) if action == FILE_EDIT else (room.here, None)
    diff, quoted = content.get("diff"), list(quoted_files(content, files))
    content = without(content, files, _private_among(room, worktree, quoted).__contains__)
    tags = list(dict.fromkeys(filter(None, map(str.strip, tags))))
    with room.space.transaction():
        event = events.append(room, peer, agent, action, content, tags, files, worktree.root)
        if not path:
            return event, []
        written = _as_logged(room, peer, worktree, path, diff)
        if replaced := _replaced_by(room, peer, written):
            notice = {"file_path": path, "agents": [*replaced, agent]}
            events.append(room, peer, agent, events.OVERWROTE, notice, (), [path], worktree.root)
        claims.write(room.space, peer, worktree.root, path)
    if written.before is not None:
        edit = reported.edit_by(reported.author_of(peer), worktree)._replace(quotes=True)
        with suppress(ElbowroomError):  # the entry stands
            reported.record(room, edit, written, was_on_disk=True)
    return event, replaced


def _private_among(room: Room, worktree: Worktree, names: list[str]) -> set[str]:
    try:
        return screening.private_among(room, worktree.root, names)
    except GitError:
        return set(names)


def shown_command(room: Room, script: "Script", limit: int) -> str:
    """Its line as others may see it: in full only if all that it writes may be quoted anyway."""
    line = masked_line(script.line, _COMMAND_CHARS)
    if commands.outline(line) != line and (script.runs_unknown or _writes_private(room, script)):
        line = commands.outline(line, " ".join(script.mentioned()))
    return shorten(line, limit)


def _writes_private(room: Room, script: "Script") -> bool:
    written = (
        each
        for each in script.files
        if each.how in (affected_files.How.REPLACE, affected_files.How.CHANGE)
    )
    try:
        places = [
            room.locate(file) for each in written if not each.by_git for file in each.places()
        ]
    except ElbowroomError:  # another repository's rules are not known here
        return True
    return len(places) > _MOST_CLAIMED or not all(room.may_store(*each) for each in places)


def _edited_file(room: Room, content: Mapping[str, Any]) -> tuple[Worktree, str | None]:
    with suppress(ElbowroomError):
        if isinstance(name := content.get("file_path"), str):
            return room.locate(room.meant(name))
    return room.here, None


def _as_logged(room: Room, peer: Peer, worktree: Worktree, path: str, diff: object) -> Written:
    """With no `before` if the file is not as the diff says, or if a hook has seen the edit."""
    with suppress(ElbowroomError):
        now = saved_text(worktree, path)
        found = unified.parse(diff, path) if isinstance(diff, str) else []
        mine = [p for p in found if len(found) == 1 or spelled(room, p.new_path or "") == path]
        known = last_seen.of(room.space.history, worktree.root, [path]).get(path)
        is_own = known and any(
            c.is_certain and c.is_own(reported.author_of(peer)) for c in known.credits
        )
        if mine and not (
            peer.session and known and is_own and not on_disk.has_changed(worktree, known)
        ):
            return Written(worktree, path, apply_patch(mine[0].reversed(), now) or b"", now)
    return Written(worktree, path, None, None)


def _replaced_by(room: Room, peer: Peer, written: Written) -> list[str]:
    if written.before is None:
        return []
    space, worktree, path = room.space, written.worktree, written.path
    held = claims.held(space, peers.live(space), [path])
    rivals = overwrites.rivals(held, peer, worktree.root, path)
    at_work = [claim for claim in rivals if claim.peer.kind == peers.AGENT and not claim.announced]
    write = overwrites.Write(room, peer, worktree, path, written.after or b"", written.before)
    return [loss.peer.name for loss in write.collisions(at_work, None, quotes=True)]
