"""Commands about a collision: comparing and muting."""

import os

from elbowroom.collisions import kinds, muting, quoting
from elbowroom.collisions.model import Collision
from elbowroom.errors import ElbowroomError
from elbowroom.guard import stopped_writes
from elbowroom.lsp.commands.request import CommandCall
from elbowroom.peers import mutes
from elbowroom.repo import other_machines
from elbowroom.repo.files import saved_text
from elbowroom.store import unsaved
from elbowroom.text import line_numbers, one_line, redaction


def their_version(request: CommandCall) -> dict[str, str]:
    if version := request.optional("version"):
        return _version_here(request, version)
    collision = request.collision(lambda each: not each.broken)
    overlap = collision.overlap
    if overlap is None or overlap.theirs is None or overlap.theirs.data is None:
        raise ElbowroomError("their version has no lines to compare")
    if not quoting.may_quote(overlap, request.peer):
        raise ElbowroomError("a secret-named file is never shown")
    text = overlap.theirs.data.decode("utf-8-sig", "replace")
    return {"title": collision.peer.label, "path": overlap.their_path, "text": text}


def _version_here(request: CommandCall, version: str) -> dict[str, str]:
    """The file on disk, or what an agent's stopped write would have made of it."""
    room, path, data, title = request.room, request.path, None, "on disk"
    if version not in ("disk", "stopped"):
        raise ElbowroomError("`version` must be disk or stopped")
    if redaction.is_secret_named(path):
        raise ElbowroomError("a secret-named file is never shown")
    if version == "stopped":
        data = stopped_writes.text_of(room.space, request.peer.id, room.here.file(path))
    if data is not None:
        title = "the stopped write"
    elif (data := saved_text(room.here, path)) is None:
        raise ElbowroomError(f"{one_line(path)} is not on disk")
    return {"title": title, "path": path, "text": data.decode("utf-8-sig", "replace")}


def copy_of_their_version(request: CommandCall) -> str:
    """Writes their version to a file, for plain editors. It goes when unsaved text does."""
    found = their_version(request)
    name = os.path.basename(found["path"])
    return unsaved.write_copy(request.room.space, request.peer.id, name, found["text"].encode())


def mute(request: CommandCall) -> mutes.Mute:
    room = request.room
    if other := request.optional("worktree"):
        far = [work.place for work in other_machines.work(room.space, None)]
        if other not in far and room.worktree_at(other) in (None, room.here):
            raise ElbowroomError(f"{one_line(other)} is not another worktree of this repository")
        return mutes.add(room.space, room.here.root, other)
    found = _to_mute(request)
    name = found.peer.name
    if found.broken:  # by its line, as its name may be unsaved text
        name += f" (a break on {line_numbers(found.ranges)})" if found.ranges else " (a break)"
    elif found.overlap and found.overlap.clashes and found.ranges:
        name += f" ({line_numbers(found.ranges)})"
    return mutes.add(room.space, room.here.root, found.rival, found.path, found.regions, name)


def _to_mute(request: CommandCall) -> Collision:
    wanted = request.argument.get("break")
    match request.argument.get("lines"):
        case None:
            return request.collision(lambda each: wanted in (None, each.break_id))
        case [int(first), int(last)]:
            whole = request.collision(lambda each: each.kind in kinds.WARNINGS and not each.broken)
            if part := muting.part_at(whole, (first, last)):
                return part
            raise ElbowroomError("that change is gone")
    raise ElbowroomError("`lines` must be the first and the last line, counted from 1")


def unmute(request: CommandCall) -> str:
    return (
        "Unmuted."
        if mutes.remove(request.room.space, request.text("id"))
        else "That was not muted."
    )
