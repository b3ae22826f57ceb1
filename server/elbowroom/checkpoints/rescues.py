"""Finds and reads what can be rescued: losses and versions."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from elbowroom import system
from elbowroom.checkpoints import (
    contents,
    effects,
    last_seen,
    loss_news,
    losses,
    nested,
    on_disk,
    permanent,
    pruning,
    versions,
)
from elbowroom.checkpoints.losses import Loss
from elbowroom.checkpoints.permanent import is_permanent
from elbowroom.checkpoints.versions import Version
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.repo import spellings
from elbowroom.repo.room import Room
from elbowroom.store.space import Space
from elbowroom.text import one_line, redaction

RESTORER = "rescue"
_SHORTEST_ID = 4


class Kept(NamedTuple):
    id: str
    worktree: str
    path: str
    written_by: str  # who replaced it; of a version, who wrote it
    reason: str
    created_at: float
    act: str | None  # None for a version
    room: Room  # whose checkpoints hold it
    loss: Loss | None = None
    content: str | None = None  # None if it was not kept
    mode: int = 0

    @property
    def file(self) -> str:
        return Worktree(self.worktree, None).file(self.path)

    @property
    def unkept(self) -> str | None:
        """Why there is no copy, if there is none."""
        return self.loss.unkept if self.loss and self.content is None else None

    def as_json(self) -> dict[str, Any]:
        loss = self.loss
        credits = loss.authors if loss else []
        return dict(zip(self._fields[:7], self, strict=False)) | {
            "authors": list(dict.fromkeys(each.author.name for each in credits if each.author)),
            "lines": loss.lines if loss and not is_permanent(loss) else None,
            "kept": self.content is not None,
            "restored": bool(loss and loss.is_restored),
        }


def _of_loss(room: Room, loss: Loss) -> Kept:
    whose = (
        f"{loss_news.kind([loss])} {loss_news.whose([loss])}" if loss.authors else "what was there"
    )
    return Kept(
        id=loss.id,
        worktree=loss.worktree,
        path=loss.path,
        written_by=loss.actor or "unknown",
        reason=loss.cause if is_permanent(loss) else f"{loss.cause} destroyed {whose}.",
        created_at=loss.at,
        act=loss.act,
        room=room,
        loss=loss,
        content=loss.content,
        mode=loss.mode,
    )


def _of_version(room: Room, version: Version) -> Kept:
    return Kept(
        id=version.id,
        worktree=version.worktree,
        path=version.path,
        written_by=version.author or "unknown",
        reason="A checkpoint.",
        created_at=version.at,
        act=None,
        room=room,
        content=version.content,
        mode=version.mode,
    )


def rooms_of(room: Room) -> list[Room]:
    """This room, and those of the repositories inside it that have checkpoints."""
    inner = (*nested.rooms(room), *nested.removed_submodules(room))
    by_space = {e.space.directory: e for e in (*inner, room) if e.space.history.is_on_disk}
    return list((by_space | {room.space.directory: room}).values())


def lost(room: Room) -> list[Kept]:
    """All losses, the newest first."""
    rooms, damage = rooms_of(room), None
    try:
        rooms += permanent.take_in(room)
    except ElbowroomError as error:  # a damaged space must not hide the checkpoints
        damage = error
    found = [_of_loss(e, loss) for e in rooms for loss in losses.listed(e.space.history)]
    if damage and not found:
        raise damage
    return sorted(found, key=lambda kept: -kept.created_at)


def _versions(room: Room) -> list[Kept]:
    return [_of_version(e, one) for e in rooms_of(room) for one in versions.listed(e.space.history)]


def all_versions(room: Room) -> list[Kept]:
    """All versions, and the losses whose text is no version any more. The newest first."""
    found = _versions(room)
    known = {(kept.file, kept.content) for kept in found}
    with suppress(ElbowroomError):
        found += [kept for kept in lost(room) if (kept.file, kept.content) not in known]
    return sorted(found, key=lambda kept: -kept.created_at)


def by_id(room: Room, start: str) -> list[Kept]:
    """The text whose id starts so, or all texts of such an act. Empty if there is none."""
    if len(start) < _SHORTEST_ID:
        return []
    everything = [*lost(room), *_versions(room)]
    ids = {
        key for kept in everything for key in (kept.id, kept.act) if key and key.startswith(start)
    }
    if len(ids) > 1:
        raise ElbowroomError(f"{start} is the start of several ids; give more of it")
    return [kept for kept in everything if ids & {kept.id, kept.act}]


def at_path(room: Room, name: str, among: Sequence[Kept]) -> list[Kept]:
    """Those of a file, or below a folder. A relative path also finds them in a gone worktree."""
    return _at(room, name, among) or _at(
        room, spellings.local(room.meant(name, room.folder)), among
    )


def _at(room: Room, name: str, among: Sequence[Kept]) -> list[Kept]:
    if "\0" in name:
        return []
    place = system.canonical(os.path.join(room.folder, name))
    found = [kept for kept in among if system.relative_to(place, kept.file) is not None]
    path = system.relative_to(room.here.root, place)
    return found or [k for k in among if k.path == path and room.was_removed(k.worktree)]


def newest_at(room: Room, name: str, losses_: Sequence[Kept], versions_: Sequence[Kept]) -> Kept:
    """The file's newest lost text. If it has lost none, the newest that it no longer holds."""
    # What a restore replaced is found by its id, or else a second restore would undo the first.
    destroyed = [kept for kept in losses_ if kept.written_by != RESTORER]
    found = at_path(room, name, destroyed) or [
        kept for kept in at_path(room, name, versions_) if not is_on_disk(kept)
    ]
    if not found:
        raise ElbowroomError(f"no text is kept as {one_line(name)}; `elbowroom rescue` lists all")
    if len({kept.path for kept in found}) > 1:
        raise ElbowroomError(f"{one_line(name)} holds several files; list them with --all")
    return found[0]


def is_on_disk(kept: Kept) -> bool:
    like = kept.room.checked_out(kept.room.here) or ""
    now = on_disk.read(Worktree(kept.worktree, None), kept.path, like)
    return kept.content is not None and now.content == kept.content


def file_of(kept: Kept) -> str:
    """The file that holds its copy."""
    if kept.unkept:
        raise ElbowroomError(f"no copy was kept of {one_line(kept.path)}, which {kept.unkept}")
    if (file := contents.find(kept.room.space.history, kept.content)) is None:
        raise _damaged(kept)
    return file


def _damaged(kept: Kept) -> ElbowroomError:
    return ElbowroomError(f"the copy of {one_line(kept.path)} has been removed or damaged")


def bytes_of(kept: Kept) -> bytes:
    """The copy's bytes, for restoring. To show them, use `text_of`, which withholds secrets."""
    if kept.content and contents.unread_size(kept.content) is None:
        text = effects.text_of(kept.room, kept.content)
    else:
        text = system.read_bytes(file_of(kept))
    if text is None:
        raise _damaged(kept)
    return bytes(text)


def text_of(kept: Kept) -> bytes:
    if kept.loss and kept.loss.is_branch:
        return f"The branch {kept.path} was at {kept.content}.\n".encode(errors="replace")
    if redaction.is_secret_named(kept.path) and not kept.unkept:
        raise ElbowroomError(
            f"{one_line(kept.path)} is secret by name, so its copy is never shown. "
            f"To restore it: elbowroom rescue {kept.id[: loss_news.SHORT_ID]} --restore"
        )
    return bytes_of(kept)


def forget(room: Room, name: str) -> list[tuple[Room, str, str]]:
    """Deletes every copy of a file, or of those in a folder. Returns their worktrees and paths."""
    waiting = [
        _of_loss(e, loss) for e in rooms_of(room) for loss in losses.stashed(e.space.history)
    ]
    places: dict[str, tuple[Room, set[str]]] = {}
    for kept in at_path(room, name, [*all_versions(room), *lost(room), *waiting]):
        places.setdefault(kept.worktree, (kept.room, set()))[1].add(kept.path)
    for root, (home, paths) in places.items():
        versions.take_in_spool_now(home.space.history)
        _keep_no_more(home.space.history, Worktree(root, None), paths)
        pruning.forget(home.space.history, root, paths)
    return [(home, root, path) for root, (home, paths) in places.items() for path in paths]


def _keep_no_more(history: Space, worktree: Worktree, paths: set[str]) -> None:
    """Keeps checkpoints from copying these files again until they change."""
    with history.transaction():
        for path, seen in last_seen.of(history, worktree.root, paths).items():
            if not on_disk.has_changed(worktree, seen):
                # A file that was just written has no stamp yet, and would be read again.
                stamp = on_disk.stamp_of(worktree, path)
                last_seen.put(history, worktree.root, seen._replace(stamp=stamp))
        last_seen.set_unkept(history, worktree.root, paths, on_disk.FORGOTTEN)
