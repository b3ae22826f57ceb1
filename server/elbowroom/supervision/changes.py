"""The files that some turns changed. Every diff that is shown is made from this list."""

from collections import Counter
from collections.abc import Collection, Iterator
from stat import S_IFMT
from typing import NamedTuple

from elbowroom import limits
from elbowroom.authorship import record
from elbowroom.authorship.record import DOUBTFUL, PROBABLE, SURE
from elbowroom.edits import rebasing
from elbowroom.git import diff
from elbowroom.memory import screening
from elbowroom.repo.room import Room
from elbowroom.supervision import pieces
from elbowroom.supervision.pieces import File, Piece, Place
from elbowroom.text import is_binary, split_lines

# Why a file's text is not shown. Each completes "not shown, as it".
PRIVATE = "is ignored, or secret by its name"
LARGE = f"is over {limits.FILE_BYTES // limits.MEGABYTE} MB"
FILTERED = "passes through a filter of git's"
EXPIRED = "has no copy"
DISPUTED = "changed while somebody else may have been writing"


class FileChange(NamedTuple):
    """A file is listed twice where another's change is tangled between two of these turns'."""

    worktree: str
    path: str
    status: str  # "added", "deleted", "modified" or "renamed"
    before: bytes | None = None  # None if there was no file, or it is hidden; a link's target
    after: bytes | None = None
    added: int = 0
    removed: int = 0
    hidden: str | None = None  # why its text is not shown
    is_binary: bool = False
    is_probable: bool = False  # it changed during a command that does not name it
    old_path: str | None = None  # if it was renamed
    old_mode: int = 0  # git's; 0 if there is no file
    new_mode: int = 0


def of(room: Room, turn_ids: Collection[str]) -> list[FileChange]:
    """By worktree and path. The ids are those of `turns.Turn.ids` or `turns.Found.ids`."""
    deeds = record.of_turns(room.space.history, turn_ids) if turn_ids else []
    files = pieces.of(room, (each for each in deeds if each.deed in (SURE, PROBABLE)))
    private = private_among(room, files)
    found = [
        _change(place, file, piece, place in private)
        for place, file in files.items()
        for piece in file.pieces
    ]
    found = [_counted(each) for each in _with_renames(found)]
    disputed = {each[:2]: each for each in deeds if each.deed == DOUBTFUL}
    private = _private(room, disputed)
    for place, each in disputed.items():
        status = _status(each.before is not None, each.after is not None)
        why = PRIVATE if place in private else DISPUTED
        found.append(FileChange(*place, status, hidden=why, is_probable=True))
    return sorted(found, key=lambda each: each[:2])


def _private(room: Room, places: Collection[Place]) -> set[Place]:
    return {
        (root, path)
        for root in {root for root, _ in places}
        for path in screening.private_among(room, root, [p for r, p in places if r == root])
    }


def private_among(room: Room, files: dict[Place, File]) -> set[Place]:
    """With the files to which a private one was moved."""
    private = _private(room, files)
    moved = {p.before.text for place in private for p in files[place].pieces if p.before.text}
    return private | {
        place for place, file in files.items() if any(p.after.text in moved for p in file.pieces)
    }


def _why_hidden(file: File, piece: Piece) -> str | None:
    if file.is_filtered:
        return FILTERED
    if any(each.exists and each.text is None for each in (piece.before, piece.after)):
        return LARGE if file.is_large else EXPIRED
    return None


def _status(existed: bool, exists: bool) -> str:
    return "modified" if existed == exists else "added" if exists else "deleted"


def shown(place: Place, file: File, piece: Piece, *, is_private: bool) -> FileChange:
    return _counted(_change(place, file, piece, is_private))


def _change(place: Place, file: File, piece: Piece, is_private: bool) -> FileChange:
    hidden = PRIVATE if is_private else _why_hidden(file, piece)
    before, after = piece.before, piece.after
    texts = (None, None) if hidden else (before.text, after.text)
    return FileChange(
        *place,
        _status(before.exists, after.exists),
        *texts,
        hidden=hidden,
        is_binary=any(is_binary(text or b"") for text in texts),
        is_probable=piece.is_probable,
        old_mode=before.kind,
        new_mode=after.kind,
    )


def _with_renames(found: list[FileChange]) -> Iterator[FileChange]:
    for root in dict.fromkeys(each.worktree for each in found):
        here = [each for each in found if each.worktree == root]
        paths = Counter(each.path for each in here)
        single = {each.path: each for each in here if paths[each.path] == 1}
        gone = {p: e.before for p, e in single.items() if e.before and e.status == "deleted"}
        new = {p: e.after for p, e in single.items() if e.after and e.status == "added"}
        is_few = 0 < len(gone) * len(new) <= limits.RENAME_CANDIDATES**2
        sources = {
            target: single[source]
            for source, target in (diff.renames(gone, new) if is_few else {}).items()
            if S_IFMT(single[source].old_mode) == S_IFMT(single[target].new_mode)
        }
        moved = {source.path for source in sources.values()}
        for each in here:
            if source := sources.get(each.path):
                yield each._replace(
                    status="renamed",
                    before=source.before,
                    old_path=source.path,
                    old_mode=source.old_mode,
                    is_binary=each.is_binary or source.is_binary,
                    is_probable=each.is_probable and source.is_probable,
                )
            elif each.path not in moved:
                yield each


def _counted(change: FileChange) -> FileChange:
    if change.is_binary:
        return change
    hunks = rebasing.hunks(split_lines(change.before or b""), split_lines(change.after or b""))
    return change._replace(
        added=sum(each.new_end - each.new_start for each in hunks),
        removed=sum(each.end - each.start for each in hunks),
    )
