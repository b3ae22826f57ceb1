"""Settles the unmerged files, and changes them and the index together or not at all."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from elbowroom import limits, system
from elbowroom.breaks import in_result
from elbowroom.breaks.files import SideFiles
from elbowroom.breaks.work import may_break
from elbowroom.checkpoints import effects
from elbowroom.committing import selection
from elbowroom.committing.stopped import crediting, markers
from elbowroom.committing.stopped.earlier import Earlier
from elbowroom.committing.stopped.markers import Labels
from elbowroom.errors import ElbowroomError
from elbowroom.git import committing as git_commit
from elbowroom.git import index_lock, objects, unmerged, working_tree
from elbowroom.git.committing import IndexEntry
from elbowroom.git.index_lock import IndexLock
from elbowroom.git.repository import Head
from elbowroom.merge.sides import Side
from elbowroom.peers import claims, peers
from elbowroom.repo.files import is_behind_link
from elbowroom.repo.room import Room
from elbowroom.resolving import files, lock_files
from elbowroom.resolving.files import Settled, Stage, Stages
from elbowroom.resolving.resolver import LEFT, PROPOSED, RESOLVED
from elbowroom.system import git_paths, whole_files
from elbowroom.text import one_line

_SUBMODULE = "160000"


class Result(NamedTuple):
    operation: str | None  # None after a stash, or whatever else has no `--continue`
    files: dict[str, Settled]
    others: list[str]  # unmerged paths that were not asked for


def resolve(room: Room, names: Sequence[str], *, is_dry_run: bool = False) -> Result:
    if room.repository is None:
        raise ElbowroomError(f"{one_line(room.here.root)} is not in a git repository")
    with ExitStack() as stack:
        stack.enter_context(git_commit.on_interruption(_unwind))
        written: set[str] = set()
        stack.callback(crediting.record, room, written)  # after any putting back
        lock = None if is_dry_run else stack.enter_context(index_lock.held(room.here))
        stop = _Stop(room, names)
        stop.settle_texts()
        if lock and any(each.text is not None or each.awaits_tool for each in stop.files.values()):
            _Change(room, stop, lock, written).make()
        else:
            stop.settle_locks(None)
        return stop.result()


def _unwind(_signal: int) -> None:
    raise KeyboardInterrupt


class _Stop:
    """The unmerged files as they were found, and what is to become of each. It writes nothing."""

    def __init__(self, room: Room, names: Sequence[str]) -> None:
        self._room, self._root = room, room.here.root
        self._tip = room.checked_out(room.here) or ""
        self._operation = unmerged.operation(room.here, room.head(room.here).operation)
        self._entries = unmerged.entries(self._root)
        self._given = selection.located(room, names, self._entries) or {""}
        self._paths = list(filter(self._is_given, self._entries))
        self.earlier = Earlier(room.here, self._tip)
        self.on_disk: dict[str, bytes] = {}
        self.files: dict[str, Settled] = {}
        self._stages: dict[str, Stages] = {}

    def _is_given(self, path: str) -> bool:
        return not self._given.isdisjoint(("", path, *git_paths.folders_above(path)))

    def settle_texts(self) -> None:
        if not self._paths:
            return
        self._read_stages()
        found = working_tree.attributes(self._root, self._paths, "conflict-marker-size")
        default = {"merge": driver} if (driver := unmerged.default_driver(self._root)) else {}
        unsaved, known = self._unsaved(), self._known_texts()
        for path in self._stages:
            if path in unsaved:
                self.files[path] = Settled(LEFT, reason=f"{unsaved[path]} has unsaved text in it")
            else:
                self.files[path] = self._settle(path, default | found[path], known[path])
        theirs = unmerged.their_commit(self._root, self._operation)
        if self._tip and theirs:
            self._leave_renames(theirs)
        if self._tip:
            self._leave_breaks([self._tip, theirs] if theirs else [self._tip])

    def _leave_renames(self, theirs: str) -> None:
        """Those that the stages do not show, as they look like any other conflict."""
        paths = [path for path, each in self.files.items() if each.mode]
        in_ours, in_theirs = (self._room.git.entries(each, paths) for each in (self._tip, theirs))
        for path in (each for each in paths if not (in_ours[each] or in_theirs[each])):
            self.files[path] = Settled(LEFT, reason="git moved it here, after its folder")
        if added := {path for path in paths if self._stages[path].base is None}:
            renamed = unmerged.rename_targets(self._root, self._operation, self._tip, theirs)
            for path in added & renamed:
                self.files[path] = Settled(LEFT, reason=files.NAME_TAKEN)

    def _read_stages(self) -> None:
        git, entries = self._room.git, {path: self._entries[path] for path in self._paths}
        ids = {p: [e.id for e in each if e and e.mode != _SUBMODULE] for p, each in entries.items()}
        sizes = git.sizes([blob for each in ids.values() for blob in each])
        for path, each in entries.items():
            if any(sizes.get(blob, 0) > limits.FILE_BYTES for blob in ids[path]):
                most = limits.SOURCE_BYTES // limits.MEGABYTE
                self.files[path] = Settled(LEFT, reason=f"it is over {most} MB")
            else:
                texts = git.blobs(ids[path])
                self._stages[path] = Stages(
                    *(e and Stage(e.mode, texts.get(e.id, b"")) for e in each)
                )

    def _unsaved(self) -> dict[str, str]:
        space = self._room.space
        held = claims.held(space, peers.live(space))
        return {c.path: c.peer.name for c in held if c.unsaved and c.worktree == self._root}

    def _known_texts(self) -> dict[str, list[str]]:
        """The blobs that git or an earlier run is known to have written to each file."""
        found = {path: [*self.earlier.blobs.get(path, ())] for path in self._stages}
        if tree := unmerged.tree_with_markers(self._root):
            for path, entry in self._room.git.entries(tree, list(found)).items():
                found[path] += [entry[0]] if entry and entry[1] == objects.FILE else []
        present = self._room.git.sizes([blob for each in found.values() for blob in each])
        return {path: [blob for blob in each if blob in present] for path, each in found.items()}

    def _settle(self, path: str, attributes: Mapping[str, str], known: Sequence[str]) -> Settled:
        stages, size, here = self._stages[path], files.marker_size(attributes), self._room.here
        if reason := files.why_not_by_lines(stages, attributes):
            return Settled(LEFT, reason=reason)
        is_plain = not (os.path.islink(here.file(path)) or is_behind_link(here, path))
        if not is_plain or (on_disk := system.read_bytes(here.file(path))) is None:
            return Settled(LEFT, reason="it has been deleted or replaced, or cannot be read")
        self.on_disk[path], text = on_disk, markers.as_stored(on_disk, attributes)
        labels = markers.labels(text, size)
        is_known = any(markers.is_same(text, each) for each in self._room.git.blobs(known).values())
        if not (is_known or labels):
            return Settled(LEFT, reason="somebody, or git's rerere, has taken out its markers")
        if not (is_known or markers.is_merge_of(text, stages.texts, size)):
            return Settled(LEFT, reason="somebody has begun to resolve it")
        ours, theirs, base = labels or Labels()
        return files.settle(path, stages, attributes, labels=(ours, theirs), base_label=base)

    def _leave_breaks(self, commits: Sequence[str]) -> None:
        whole = {
            p: s.text for p, s in self.files.items() if s.text is not None and s.outcome != LEFT
        }
        try:
            room, ours = self._room, commits[0]
            on_disk = SideFiles(room, Side(room, Head(ours, None), room.here), ours)
            broken = in_result.breaks(room, on_disk, commits, self._stages, whole)
        except ElbowroomError as error:
            for path in filter(may_break, whole):
                self.files[path] = self.files[path]._replace(outcome=PROPOSED, reason=str(error))
        else:
            self.files |= {path: Settled(LEFT, reason=why) for path, why in broken.items()}

    def settle_locks(self, lock: IndexLock | None) -> list[str]:
        """Returns their paths. Without the index's lock, no tool is run."""
        outcomes = {p: self.files[p].outcome if p in self.files else LEFT for p in self._entries}
        paths = [path for path, each in self.files.items() if each.awaits_tool]
        for path in paths:
            stages = self._stages[path]
            found = files.settle_lock(self._root, path, stages, outcomes, is_dry_run=True)
            if lock and found.outcome != LEFT:
                manifest = posixpath.join(
                    posixpath.dirname(path), lock_files.tool_of(path).manifest
                )
                self.require_unchanged(path)
                with lock.lending([path, manifest]):
                    found = files.settle_lock(
                        self._root, path, stages, outcomes, started=lock.note_git
                    )
            self.files[path] = found
        return paths

    def require_unchanged(self, path: str) -> None:
        if system.read_bytes(self._room.here.file(path)) != self.on_disk[path]:
            raise ElbowroomError(
                f"{one_line(path)} changed meanwhile, so nothing was done; try again"
            )

    def result(self) -> Result:
        """With the files that an earlier run resolved, so that a repeat reports the same."""
        done = [p for p in self.earlier.blobs if p not in self._entries and self._is_given(p)]
        staged = working_tree.staged_blobs(self._root, done)
        before = {p: Settled(RESOLVED) for p in done if staged.get(p) in self.earlier.blobs[p]}
        others = [path for path in self._entries if path not in self.files]
        return Result(self._operation, dict(sorted((before | self.files).items())), others)


class _Change:
    def __init__(self, room: Room, stop: _Stop, lock: IndexLock, written: set[str]) -> None:
        self._room, self._stop, self._lock, self._written = room, stop, lock, written
        self._staged: dict[str, IndexEntry] = {}

    def make(self) -> None:
        """A lock file's tool reads the other files, so those are written first."""
        effects.of_worktree(self._room, self._room.here)
        index = self._lock.begin_change()
        self._write(list(self._stop.files))
        if any(each.awaits_tool for each in self._stop.files.values()):
            crediting.record(self._room, self._written)  # a hook may come while a tool runs
            self._write(self._stop.settle_locks(self._lock))
        index.put(self._staged)
        index.refresh()
        self._lock.end_change()

    def _write(self, paths: Sequence[str]) -> None:
        stop, here = self._stop, self._room.here
        settled = ((path, stop.files[path]) for path in paths)
        texts = {p: (s.mode, s.text) for p, s in settled if s.mode and s.text is not None}
        stored = unmerged.store(here, texts)
        stop.earlier.add({path: each.entry.id for path, each in stored.items()})
        coming = {p: each.on_disk for p, each in stored.items() if each.on_disk != stop.on_disk[p]}
        self._lock.keep_files(coming)
        for path, text in coming.items():
            stop.require_unchanged(path)
            whole_files.write(here.file(path), [text])
            self._written.add(path)
        self._staged |= {p: e.entry for p, e in stored.items() if stop.files[p].outcome == RESOLVED}
