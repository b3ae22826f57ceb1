"""Picks the caller's share of every uncommitted file, from a fresh checkpoint."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from elbowroom import system
from elbowroom.authorship import ledgers, record, replay
from elbowroom.authorship.credits import UNKNOWN, Credit
from elbowroom.authorship.ledgers import Ledger
from elbowroom.authorship.record import Change
from elbowroom.checkpoints import effects, last_seen, on_disk
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.committing.callers import Caller
from elbowroom.committing.shares import File, Share
from elbowroom.errors import ElbowroomError
from elbowroom.git import committing as git_commit
from elbowroom.git.committing import UNMERGED, IndexEntry
from elbowroom.repo.room import Room
from elbowroom.system import git_paths
from elbowroom.text import one_line, redaction


class Survey(NamedTuple):
    """The worktree's uncommitted files at one moment."""

    tip: str | None
    status: dict[str, str]
    files: dict[str, Seen]
    ledgers: dict[str, Ledger]
    changes: dict[str, list[Change]]

    def credits(self, path: str) -> list[Credit]:
        """Of all who may have a change in the file."""
        written = [each.credit for each in self.changes[path]]
        return [*self.files[path].credits, *written]


def survey(room: Room) -> Survey:
    look, history, root = effects.of_worktree(room, room.here), room.space.history, room.here.root
    if look.problem:
        raise ElbowroomError(f"the lines' authors could not be checked: {look.problem}")
    # Git would commit neither an ignored file nor one that it was told to skip.
    status = {path: code for path, code in (look.status or {}).items() if code[0] != "!"}
    with history.transaction():
        known = last_seen.dirty(history, root)
        files = {path: seen for path, seen in known.items() if path in status}
        by_line = {path: ledgers.of(history, root, path) for path in files}
        changes = {path: record.of_file(history, root, path) for path in files}
    return Survey(room.checked_out(room.here), status, files, by_line, changes)


def located(room: Room, names: Sequence[str], status: Collection[str]) -> set[str]:
    """Git's spelling of each path, and "" for the whole worktree. A link stands for itself."""
    found, root = set(), room.here.root
    for name in names:
        if not name:
            raise ElbowroomError("a path must not be empty")
        folder, last = os.path.split(os.path.normpath(os.path.join(room.folder, name)))
        full = os.path.join(system.canonical(folder), last)
        full = full if os.path.islink(full) and not name.endswith("/") else system.canonical(full)
        path = "" if full == root else system.relative_to(root, full)
        if path is None:
            raise ElbowroomError(f"{one_line(name)} is outside the worktree at {root}")
        if not (os.path.lexists(full) or any(_is_among(each, {path}) for each in status)):
            raise ElbowroomError(f"there is no file or folder {one_line(name)}")
        found.add(path)
    return found


def _is_among(path: str, given: set[str]) -> bool:
    return not given.isdisjoint(("", path, *git_paths.folders_above(path)))


def shares(room: Room, caller: Caller, given: set[str], now: Survey) -> list[Share] | None:
    """None if a file has changed since the survey, so that its authors are not known."""
    paths = sorted(p for p in {*now.files, *now.status} if not given or _is_among(p, given))
    callers = {p: caller.as_heir(room.space, now.files[p].credits) for p in paths if p in now.files}
    own = [p for p, each in callers.items() if any(map(each.may_own, now.credits(p)))]
    unnamed_secrets = {p for p in own if redaction.is_secret_named(p) and p not in given}
    own = [path for path in own if path not in unnamed_secrets]
    # No checkpoint sees a new mode alone, so it goes to whoever names the file.
    modes = [path for path in paths if path not in now.files and path in given]
    read = [*own, *modes]
    with git_commit.index_copy(room.here) as index:
        staged = index.entries(read)
        index.reset(now.tip)
        committed = index.entries(read)
        index.add(read)
        saved = index.entries(read)
    for seen in map(now.files.__getitem__, own):
        if on_disk.has_changed(room.here, seen) or seen.tip != now.tip:
            return None
    found = {}
    for path in own:
        entries = (committed.get(path), staged.get(path), saved.get(path))
        file = File(
            room,
            callers[path],
            bool(given),
            now.files[path],
            now.ledgers[path],
            now.changes[path],
            *entries,
        )
        found[path] = share = file.share()
        if share.taken and staged.get(path) == UNMERGED:
            share.unclear.append("it has a conflict that is not resolved")
    for path in modes:
        found |= _new_mode(path, committed, staged, saved)
    for path in (each for each in paths if each not in found and each in now.files):
        left = replay.owners_of(now.files[path].credits or [UNKNOWN])
        found[path] = Share(path, None, None, left=left)
    for path, share in found.items():
        unsure = any(
            caller.may_own(c) and not caller.owns(c, path_is_given=bool(given)) for c in share.left
        )
        share.needs_path = unsure or path in unnamed_secrets
    return [found[path] for path in sorted(found)]


def _new_mode(path: str, *versions: Mapping[str, IndexEntry]) -> dict[str, Share]:
    committed, staged, saved = (each.get(path) for each in versions)
    if not (committed and staged and saved) or staged == UNMERGED:
        return {}
    if committed.id != saved.id or committed.mode == saved.mode:
        return {}
    return {path: Share(path, saved, staged._replace(mode=saved.mode), "its mode")}
