"""Where the files and folders that knowledge names are now, in this worktree.

Knowledge keeps the names that it was given, as a rename may be undone or be on one branch alone.
Git is asked only about a name that is missing, and a move that it finds is kept as a sighting.
"""

import os
import re
import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from elbowroom import system
from elbowroom.errors import ElbowroomError
from elbowroom.git import departures
from elbowroom.git.departures import Departure
from elbowroom.git.objects import FILE
from elbowroom.memory.knowledge import likeness, sightings
from elbowroom.memory.knowledge.sightings import DELETED, Sighting
from elbowroom.repo import files
from elbowroom.repo.room import Room
from elbowroom.system import globs
from elbowroom.text.redaction import is_secret_named

_MOST_RENAMES = 20  # in a row, between two looks
_FILES_READ, _BYTES_READ = 300, 300_000
_FILES_OF_A_FOLDER = 20  # that are followed to find it
_LITERAL_FOLDER = re.compile(r"(?:[^*?]*(?=/))?")


class Place(NamedTuple):
    """Of a name that is missing, or was seen elsewhere."""

    is_there: bool
    moves: dict[str, float]  # its other paths here, each with the time of the move
    is_gone: bool

    def paths(self, name: str, named_at: float) -> list[str]:
        """If its name was taken again, what was said before the move may be about either file."""
        if self.is_there:
            return [name, *(path for path, at in self.moves.items() if at > named_at)]
        return list(self.moves)[:1] or [name]


def of(
    room: Room, names: Iterable[str], *, opened: str | None = None, thorough: bool = False
) -> dict[str, Place]:
    """Leaves out the names that are simply there.

    A hook gives the file that was `opened`, which spares the search among uncommitted files if it
    is none of them. A `thorough` look also asks git about names that are there, or were deleted.
    """
    bases = {name: _base(name) for name in names}
    every, root = set(bases.values()) - {""}, f"{room.here.root}/"
    missing = {base for base in every if not _exists(root + base)}
    doubtful = missing | (every & sightings.moved(room) if every else set())
    seen = sightings.of(room, every if thorough else doubtful) if thorough or doubtful else {}
    moves = {
        base: {
            e.path: e.at for e in known if e.path not in (base, DELETED) and _exists(root + e.path)
        }
        for base, known in seen.items()
    }
    deleted = {base for base, known in seen.items() if any(e.path == DELETED for e in known)}
    sightings.undelete(room, deleted - missing if thorough else ())
    unplaced = {base for base in (every if thorough else missing) if not moves.get(base)}
    gone = set() if thorough else unplaced & deleted
    if sought := unplaced - gone:
        with suppress(ElbowroomError):  # the names stand as they are
            search = _Search(room, seen, opened)
            search.run(sought, missing)
            sightings.note(
                room, [*search.found, *(Sighting(b, DELETED, 0) for b in search.deleted - deleted)]
            )
            moves |= {each.name: {each.path: each.at} for each in search.found}
            gone |= search.gone
    return {
        name: Place(
            base not in missing,
            {path + name[len(base) :]: at for path, at in moves.get(base, {}).items()},
            base in gone,
        )
        for name, base in bases.items()
        if base in missing or moves.get(base)
    }


def note_named(room: Room, names: Iterable[str]) -> None:
    """Keeps what will find these files again, even if git never sees them under these names."""
    there = [base for base in set(map(_base, names)) if base and _exists(room.here.file(base))]
    with suppress(ElbowroomError):
        sightings.note(room, _Search(room, {}, None).first_sights(there) if there else [])


def _base(name: str) -> str:
    """The part of a name that can move: of a glob, the folder above its wildcards."""
    folder = _LITERAL_FOLDER.match(name) if globs.is_glob(name) else None
    return folder[0] if folder else name


def _exists(file: str) -> bool:
    """As `lexists`, which takes three times as long."""
    return "\0" not in file and (os.access(file, os.F_OK) or os.path.islink(file))


def _is_within(path: str, base: str) -> bool:
    return path == base or path.startswith(f"{base}/")


def _new_base(base: str, moved: Collection[tuple[str, str | None]]) -> str | None:
    """Where most of a folder's files went, or where the file did."""
    votes: Counter[str] = Counter()
    for old, new in moved:
        if new and new.count("/") >= (depth := old[len(base) :].count("/")):
            votes[new.rsplit("/", depth)[0]] += 1
    return next((path for path, many in votes.most_common(1) if 2 * many > len(moved)), None)


class _Search:
    """Looks in the history, then for a new file that is like the lost one."""

    def __init__(self, room: Room, seen: dict[str, list[Sighting]], opened: str | None) -> None:
        self._room, self._git, self._seen, self._opened = room, room.git, seen, opened
        self._tip = room.checked_out(room.here)
        self._marks: dict[str, set[int]] = {}
        self.found: list[Sighting] = []
        self.gone: set[str] = set()
        self.deleted: set[str] = set()  # those of them that a commit took

    def run(self, bases: Collection[str], missing: Collection[str]) -> None:
        ends, deleted = self._through_history(bases)
        lost = [b for b in bases if b in missing and not _exists(self._room.here.file(ends[b][0]))]
        committed = self._committed([ends[base][0] for base in lost])
        for base in lost:
            path = ends[base][0]
            named = next((each for each in self._seen.get(base, ()) if each.path == base), None)
            new = self._uncommitted_move(path) if committed[path] else None
            new = new or (named and self._lookalike(named, is_history=base in deleted))
            if new:
                ends[base] = (new, time.time())
            elif committed[path] or base in deleted or (named and not self._is_elsewhere(base)):
                self.gone.add(base)
        self.deleted = {base for base in self.gone & deleted if not committed[ends[base][0]]}
        self.found = [
            Sighting(base, path, at)
            for base, (path, at) in ends.items()
            if path != base and _exists(self._room.here.file(path))
        ]

    def first_sights(self, bases: Sequence[str]) -> list[Sighting]:
        """With their names before an uncommitted rename, which other worktrees still use."""
        ignored = self._git.ignored(self._room.here, bases) if self._room.repository else ()
        found = []
        for base in bases:
            text = None if base in ignored or is_secret_named(base) else self._text(base)
            sketch = "" if text is None else likeness.sketch(text)
            found.append(Sighting(base, base, time.time(), self._tip, sketch))
        committed = self._committed(bases)
        if new := [each for each in found if each.sketch and not committed[each.name]]:
            deleted = [path for path, change in self._status.items() if change == "D"]
            texts = self._committed_texts(deleted[:_FILES_READ])
            marks = {path: likeness.marks(text) for path, text in texts.items()}
            olds = {each.name: likeness.best(each.name, each.sketch, marks) for each in new}
            found += [Sighting(name, old, 0) for name, old in olds.items() if old]
        return found

    def _through_history(
        self, bases: Collection[str]
    ) -> tuple[dict[str, tuple[str, float]], set[str]]:
        """Each one's last committed path with the time of that move, and the deleted ones."""
        ends: dict[str, tuple[str, float]] = {base: (base, 0) for base in bases}
        deleted: set[str] = set()
        moving = set(bases)
        for _ in range(_MOST_RENAMES):
            left = self._last_departures({ends[base][0] for base in moving})
            moving = {base for base in moving if ends[base][0] in left}
            for base in list(moving):
                path = ends[base][0]
                last = left[path][0]
                new = self._committed_move(path, left[path])
                if new:
                    ends[base] = (new, last.at + 1)  # git's times are cut to the second
                else:
                    deleted.add(base)
                if not new or _exists(self._room.here.file(new)):
                    moving.remove(base)
        return ends, deleted

    def _last_departures(self, bases: Collection[str]) -> dict[str, list[Departure]]:
        """For each, its files that left in the last commit that took any."""
        tip, paths, found = self._tip, sorted(bases), dict[str, list[Departure]]()
        if not (tip and paths):
            return found
        key = ("departures", tip, hash(tuple(paths)))
        for each in self._git.answers.one(key, lambda: departures.of(self._git.root, tip, paths)):
            base = each.path
            while base:
                if base in bases and found.setdefault(base, [each])[0].commit == each.commit:
                    found[base].append(each)
                base = base.rpartition("/")[0]
        return found

    def _committed_move(self, base: str, left: Sequence[Departure]) -> str | None:
        git, commit = self._git, left[0].commit
        if left[0].path != base and git.children(commit, [base])[base]:
            return None  # the folder stayed
        renames = git.answers.one(("renamed", commit), lambda: departures.renames(git.root, commit))
        return _new_base(base, {(each.path, renames.get(each.path)) for each in left})

    def _committed(self, bases: Sequence[str]) -> dict[str, bool]:
        if not self._tip:
            return dict.fromkeys(bases, False)
        entries = self._git.entries(self._tip, bases)
        folders = self._git.children(self._tip, [base for base in bases if not entries[base]])
        return {base: bool(entries[base] or folders[base]) for base in bases}

    def _uncommitted_move(self, base: str) -> str | None:
        if not self._added:
            return None
        left = [path for path in self._status if _is_within(path, base)][:_FILES_OF_A_FOLDER]
        moved = [
            (path, self._most_like(path, likeness.sketch(text), self._added))
            for path, text in self._committed_texts(left).items()
        ]
        return _new_base(base, moved)

    def _lookalike(self, named: Sighting, *, is_history: bool) -> str | None:
        """Among the files that this worktree has, and the commit at which it was named had not."""
        if not named.sketch:
            return None
        added = [] if is_history else list(self._added)
        if named.tip and self._tip and self._git.has_commit(named.tip):
            changes = self._git.changed_paths(named.tip, self._tip)
            added += [path for path, change in changes.items() if change == "A"]
        stamps = [] if is_history else [system.stamp(self._room.here.file(p)) for p in self._added]
        key = ("lookalike", self._git.root, self._tip, named, hash((*added, *stamps)))
        return self._git.answers.one(key, lambda: self._most_like(named.name, named.sketch, added))

    def _is_elsewhere(self, base: str) -> bool:
        """Whether it may be another branch's file, which has yet to come here."""
        if any(_exists(each.file(base)) for each in self._room.worktrees()):
            return True
        if not self._tip:
            return False
        tips = sorted(set(self._git.branch_tips().values()))
        key = ("on a branch", base, hash(tuple(tips)))
        return self._git.answers.one(key, lambda: departures.any_has(self._git.root, tips, base))

    def _most_like(self, path: str, sketch: str, candidates: Sequence[str]) -> str | None:
        name = "/" + path.rpartition("/")[2]
        likeliest = sorted(candidates, key=lambda each: not f"/{each}".endswith(name))[:_FILES_READ]
        for each in likeliest:
            if each not in self._marks and (text := self._text(each)) is not None:
                self._marks[each] = likeness.marks(text)
        return likeness.best(
            path, sketch, {p: self._marks[p] for p in likeliest if p in self._marks}
        )

    def _text(self, path: str) -> bytes | None:
        with suppress(ElbowroomError, OSError):
            if os.path.getsize(self._room.here.file(path)) <= _BYTES_READ:
                return files.saved_text(self._room.here, path)
        return None

    def _committed_texts(self, paths: Sequence[str]) -> dict[str, bytes]:
        entries = self._git.entries(self._tip, paths) if self._tip else {}
        ids = {
            p: e[0] for p, e in entries.items() if e and e[1] == FILE and 0 <= e[2] <= _BYTES_READ
        }
        texts = self._git.blobs(list(ids.values()))
        return {path: texts[each] for path, each in ids.items()}

    @cached_property
    def _status(self) -> dict[str, str]:
        if self._room.repository:
            return self._git.status(self._room.here)
        return {self._opened: "A"} if self._opened else {}  # nothing lists the new files

    @cached_property
    def _added(self) -> list[str]:
        if self._opened and self._committed([self._opened])[self._opened]:
            return []
        return [path for path, change in self._status.items() if change == "A"]
