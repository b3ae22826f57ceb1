"""The changes that `init` means to make to files, and the making of them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum

from elbowroom import system
from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room
from elbowroom.setup import files, places, repositories
from elbowroom.setup.files import FileReceipt
from elbowroom.setup.places import HostPlace


class Reach(Enum):
    """How far a set-up reaches. The value is the flag of `init` that asks for it."""

    WORKTREE = "--worktree"
    REPOSITORY = ""
    USER = "--user"


@dataclass(frozen=True)
class FileChange:
    file: str
    shown: str
    about: str
    before: bytes | None
    after: bytes | None
    receipt: FileReceipt | None = None
    needs_the_earlier: bool = False  # it removes what the earlier changes replace
    is_edited: bool = False  # it may undo the user's edit, so a copy is kept
    is_program: bool = False

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "edit"


@dataclass
class InitPlan:
    room: Room
    changes: dict[str, FileChange] = field(default_factory=dict)  # by file
    notices: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    folders_to_remove: list[str] = field(default_factory=list)

    def shown(self, path: str) -> str:
        return places.shown(self.room, path)

    @contextmanager
    def about(self, path: str) -> Iterator[None]:
        """Records a failure in the block as this file's problem, so that the others go ahead."""
        try:
            yield
        except (ElbowroomError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            self.problems.append(f"{self.shown(path)} was left alone: {cause}")

    def content(self, file: str) -> bytes | None:
        """The file's bytes as they will be after the changes so far."""
        return self.changes[file].after if file in self.changes else files.read(file)

    def exists(self, file: str) -> bool:
        return bool(self.changes[file].after) if file in self.changes else os.path.isfile(file)

    def receipt(self, file: str) -> FileReceipt | None:
        return self.changes[file].receipt if file in self.changes else files.receipt(file)

    def put(
        self,
        path: str,
        about: str,
        after: bytes | None,
        receipt: FileReceipt | None = None,
        *,
        needs_the_earlier: bool = False,
        is_edited: bool = False,
        is_program: bool = False,
    ) -> None:
        file = system.canonical(path)
        if after == self.content(file):
            return
        is_edited |= file in self.changes and self.changes[file].is_edited
        before = self.changes.pop(file).before if file in self.changes else files.read(file)
        if after == before:
            return
        if before is not None and not os.access(file, os.W_OK):
            raise ElbowroomError("it is read-only")
        kinds = needs_the_earlier, is_edited, is_program
        self.changes[file] = FileChange(
            file, self.shown(path), about, before, after, receipt, *kinds
        )

    def carry_out(self) -> None:
        """Makes the changes. Afterwards the plan lists only those that were made."""
        intended, self.changes, has_failed = self.changes, {}, False
        for file, change in intended.items():
            if not (has_failed and change.needs_the_earlier):
                with self.about(file):
                    if change.is_edited and change.before:
                        copy = self.shown(files.keep_copy(file, change.before))
                        self.notices.append(
                            f"Elbowroom's part of {change.shown} may have had changes of yours. "
                            f"The file as it was is in {copy}."
                        )
                    _make(change)
                    self.changes[file] = change
                has_failed |= file not in self.changes
        for folder in sorted(self.folders_to_remove, key=len, reverse=True):
            with suppress(OSError):  # something else is in it
                os.rmdir(folder)
        if self.room.repository:
            repositories.record(self.room.repository.common_dir)


def _make(change: FileChange) -> None:
    if files.read(change.file) != change.before:
        raise ElbowroomError("another program has just changed it; try again")
    if change.receipt:
        files.keep_receipt(change.file, change.receipt)
    if change.after is None:
        system.remove(change.file)
    else:
        files.replace(change.file, change.after)
        if change.is_program:
            os.chmod(change.file, 0o755)
    if not change.receipt:
        files.drop_receipt(change.file)


def by_file(wanted: Iterable[HostPlace]) -> dict[str, list[HostPlace]]:
    grouped: dict[str, list[HostPlace]] = {}
    for place in wanted:
        grouped.setdefault(place.file, []).append(place)
    return grouped


def described(shared: Sequence[HostPlace]) -> str:
    """Names what a file holds, such as "hooks and server for Gemini CLI"."""
    parts = " and ".join(dict.fromkeys(place.part for place in shared))
    return f"{parts} for {', '.join(dict.fromkeys(places.title(place.host) for place in shared))}"
