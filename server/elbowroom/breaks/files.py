"""The files of a side, a commit or a merge, read one by one as names are resolved."""

import os
import posixpath
import re
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import pairwise

from elbowroom import system
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.language import Language
from elbowroom.breaks.symbols.model import Outline, Project, UnreadError, UnsureError, Use
from elbowroom.git import objects
from elbowroom.git.repository import Head
from elbowroom.merge import verdict
from elbowroom.merge.renames import Renames
from elbowroom.merge.sides import Side
from elbowroom.repo.room import Room
from elbowroom.text import as_plain_text, split_lines


class Files(Project):
    """A project's source files for one check. It reads each file once.

    Whoever meets a file that cannot be read may go on without it, since `unread` keeps the reason.
    """

    def __init__(self) -> None:
        self.unread: dict[str, str] = {}
        self._texts: dict[str, bytes | UnsureError | None] = {}
        self._resolvers: dict[tuple[int, type[Language]], Language] = {}

    def _read(self, path: str) -> bytes | None:
        raise NotImplementedError

    def text(self, path: str) -> bytes | None:
        if path not in self._texts:
            try:
                with self._noting(path):
                    self._texts[path] = self._read(path) if _is_inside(path) and path else None
            except UnsureError as error:
                self._texts[path] = error
        found = self._texts[path]
        if isinstance(found, UnsureError):
            raise UnsureError
        return found

    def note_unread(self, path: str, why: str) -> None:
        self.unread.setdefault(path, why)

    @contextmanager
    def _noting(self, path: str) -> Iterator[None]:
        try:
            yield
        except UnreadError as error:
            self.note_unread(path, error.why)
            raise

    def resolver(self, path: str) -> Language:
        """The resolver for a file's language. Each thread has its own, as it keeps a trail."""
        key = threading.get_ident(), languages.of(path)
        if key not in self._resolvers:
            self._resolvers[key] = languages.of(path)(self)
        return self._resolvers[key]

    def outline(self, path: str) -> Outline:
        """A file's definitions; none if there is no such file."""
        return Outline(()) if self.text(path) is None else self.resolver(path).outline(path)

    def uses(self, path: str, lines: Sequence[int]) -> list[Use]:
        with self._noting(path):
            return languages.of(path).uses_in(path, self.text(path) or b"", lines)


class SideFiles(Files):
    def __init__(self, room: Room, side: Side, base: str) -> None:
        super().__init__()
        self._git = room.git
        self.side, self._base = side, base

    @classmethod
    def of_commit(cls, room: Room, commit: str) -> "SideFiles":
        return cls(room, Side(room, Head(commit, None)), commit)

    def _read(self, path: str) -> bytes | None:
        version = self.side.draft(path)
        if version is None and self.side.may_lack_on_disk:
            folder, _, name = path.rpartition("/")
            if self._git.knows_entry(self.side.tip, path) or name in self._committed_in(folder):
                version = self.side.current(path)
        if version is None or version.kind == objects.SUBMODULE:
            return None
        if version.opaque or version.kind != objects.FILE:
            raise UnreadError(version.opaque or "is a link")
        data = self._git.blobs([version.id])[version.id] if version.data is None else version.data
        return as_plain_text(data)

    def prefetch(self, paths: Sequence[str]) -> None:
        """Looks these committed files up together, which spares a git process for each."""
        if self.side.files is None and self.side.tip:
            self.side.committed(self.side.tip, [p for p in paths if p and _is_inside(p)])

    def holding(self, words: Sequence[str], paths: Sequence[str]) -> list[str]:
        """Those of the files that may have one of the words. Unchanged ones are not read again."""
        pattern = re.compile(b"|".join(re.escape(each.encode(errors="replace")) for each in words))

        def may_hold(path: str) -> bool:
            try:
                return bool(pattern.search(self.text(path) or b""))
            except UnsureError:
                return True

        def search(some: Sequence[str]) -> list[str]:
            self.prefetch(some)
            return list(filter(may_hold, some))

        drafted, worktree = set(self.side.drafted), self.side.files
        saved = [path for path in paths if path not in drafted]
        stamps = tuple(system.stamp(worktree.file(path)) for path in saved) if worktree else ()
        key = ("holding", self.side.tip, worktree, hash((tuple(words), tuple(saved), stamps)))
        known = self._git.answers.one(key, lambda: search(saved))
        return [*known, *search([path for path in paths if path in drafted])]

    def names_in(self, folder: str) -> Sequence[str]:
        if not _is_inside(folder):
            return ()
        names = set(self._committed_in(folder) if self.side.may_lack_on_disk else ())
        if worktree := self.side.files:
            with suppress(OSError):
                names.update(os.listdir(worktree.file(folder)))
            drafts = (path.rpartition("/") for path in self.side.drafted)
            names.update(name for place, _, name in drafts if place == folder)
        return sorted(names)

    def _committed_in(self, folder: str) -> list[str]:
        """The names in a committed folder. A missing one is told from its parent's list."""
        parent, _, name = folder.rpartition("/")
        if not self.side.tip or (folder and name not in self._committed_in(parent)):
            return []
        children = self._git.children(self.side.tip, [folder])[folder]
        return [posixpath.basename(child) for child in children]

    def find(self, file_name: str) -> Sequence[str]:
        return self._git.files_named(self._base, file_name) if self._base else ()

    @cached_property
    def touched(self) -> dict[str, str]:
        return self.side.touched(self._base)

    def changed(self) -> Sequence[str]:
        return list(self.touched)


class EditedFiles(SideFiles):
    """A side's files, some of which have another text. None deletes a file."""

    def __init__(self, room: Room, under: SideFiles, texts: Mapping[str, bytes | None]) -> None:
        super().__init__(room, under.side, under._base)
        self._under, self._edited = under, texts

    def _read(self, path: str) -> bytes | None:
        return self._edited[path] if path in self._edited else self._under.text(path)

    def names_in(self, folder: str) -> Sequence[str]:
        names, prefix = set(self._under.names_in(folder)), f"{folder}/" if folder else ""
        for path, text in self._edited.items():
            if path.startswith(prefix) and text is None:
                names.discard(path.removeprefix(prefix))
            elif path.startswith(prefix):
                names.add(path.removeprefix(prefix).partition("/")[0])
        return sorted(names)

    def changed(self) -> Sequence[str]:
        return list(dict.fromkeys([*self._under.changed(), *self._edited]))


class MergedFiles(Files):
    """The files after a merge. A conflict keeps both sides' lines, so that no name is missing."""

    def __init__(self, room: Room, base: SideFiles, one: SideFiles, other: SideFiles) -> None:
        super().__init__()
        self._room, self._base, self._sides = room, base, (one, other)
        self._disputed: dict[str, set[bytes]] = {}

    def _read(self, path: str) -> bytes | None:
        one, other = (side.text(path) for side in self._sides)
        if one == other:
            return one
        base = self._base.text(path)
        if None in (base, one, other) and (origin := self._origins.get(path)):
            if origin == path:
                return None
            base = self._base.text(origin)
            one, other = (side.text(path) or side.text(origin) for side in self._sides)
        if base in (one, other):
            return other if base == one else one
        if base is None or one is None or other is None:
            raise UnsureError
        return self._merged(path, base, one, other)

    def has_conflict(self, path: str) -> bool:
        return self.text(path) is not None and bool(self._disputed.get(path))

    def is_disputed(self, path: str, line: bytes) -> bool:
        """Whether a line is part of a conflict, which is warned of already."""
        return self.has_conflict(path) and line + b"\n" in self._disputed[path]

    def _merged(self, path: str, base: bytes, one: bytes, other: bytes) -> bytes:
        ids = [objects.blob_id(text, self._base.side.tip) for text in (base, one, other)]
        pairs = [(ids[0], ids[1]), (ids[0], ids[2])]
        hunks = self._room.git.hunks(pairs, dict(zip(ids, (base, one, other), strict=True)))
        texts = split_lines(one), split_lines(other)
        sides = hunks[pairs[0]], hunks[pairs[1]], *texts
        self._disputed[path] = {
            line.removesuffix(b"\n") + b"\n"
            for clash in verdict.clashes(*sides)
            for own, lines in zip(clash, texts, strict=True)
            for line in lines[slice(*verdict.extent(clash, own))]
        }
        return b"".join(verdict.merged(*sides, markers=(b"", b"", b"")))

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The files that one side renamed and the other touched. Git carries the change along."""
        found: dict[str, str] = {}
        for mover, other in (self._sides, self._sides[::-1]):
            deleted = [path for path, change in mover.touched.items() if change == "D"]
            shared = [path for path in deleted if path in other.touched]
            moves = Renames(self._room, mover.side, self._base.side.tip, shared).found
            found |= {old: new for old, (new, _) in moves.items()}
        return found

    @cached_property
    def _origins(self) -> dict[str, str]:
        return {path: old for old, new in self.renamed.items() for path in (old, new)}

    def names_in(self, folder: str) -> Sequence[str]:
        one, other = (set(side.names_in(folder)) for side in self._sides)
        deleted = (one ^ other).intersection(self._base.names_in(folder)) if one != other else ()
        # One side may have emptied a folder to which the other added a file.
        gone = {name for name in deleted if not self.names_in(posixpath.join(folder, name))}
        return sorted((one | other) - gone)

    def find(self, file_name: str) -> Sequence[str]:
        return self._base.find(file_name)

    def changed(self) -> Sequence[str]:
        return list(self._sides[0].touched | self._sides[1].touched)


def new_lines(old: bytes | None, new: bytes) -> list[int]:
    """The numbers of the lines that were added or changed, and of a few beside them.

    It counts pairs of neighbouring lines, as a diff would cost a process at each keystroke.
    """
    if old == new:
        return []
    pairs = list(pairwise([b"", *new.split(b"\n")]))
    surplus = Counter(pairs) - Counter(pairwise([b"", *old.split(b"\n")]) if old else ())
    return [number for number, pair in enumerate(pairs, 1) if pair in surplus]


def _is_inside(path: str) -> bool:
    return not {"..", ".git"}.intersection(path.split("/")) and not path.startswith("/")
