"""Finds the write that broke a use, in a checkout that several share.

There is no other side to merge with. Instead, the writes that took away one of the use's names are
undone in memory, the newest first. The one whose undoing makes the use sound is the culprit.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from elbowroom.breaks import uses
from elbowroom.breaks.causes import Causes
from elbowroom.breaks.files import EditedFiles, MergedFiles, SideFiles
from elbowroom.breaks.model import Break
from elbowroom.breaks.symbols.language import Step
from elbowroom.breaks.symbols.model import UnsureError, words_in
from elbowroom.breaks.uses import BrokenUse
from elbowroom.breaks.work import words_changed
from elbowroom.repo.room import Room

Text = Callable[[], bytes | None]
"""Gives None for no file. Raises UnsureError if the text was not kept."""


class Write(NamedTuple):
    path: str
    before: Text
    after: Text
    at: float
    writer: str | None  # a peer's id
    is_certain: bool  # whether the writer is
    ids: object = None  # stands for the two texts, so that they need not be read again


class Culprit(NamedTuple):
    write: Write
    broken: Break  # as the use's author sees it
    step: Step  # what the write changed on the use's way


def words_taken(room: Room, now: SideFiles, write: Write) -> set[str]:
    """A use that this write could break has one of these words on its way."""

    def compare() -> list[str]:
        old, new = write.before(), write.after()
        if old is None:
            return []
        before, after = (EditedFiles(room, now, {write.path: text}) for text in (old, new))
        return sorted(words_changed(before, after, write.path))

    with suppress(UnsureError):
        key = ("words taken", write.path, write.ids)
        return set(room.git.answers.one(key, compare) if write.ids else compare())
    return set()


def of_use(
    room: Room, now: SideFiles, failing: BrokenUse, writes: Iterable[Write]
) -> Culprit | None:
    """None if the use worked before none of these writes, as with a typing error."""
    texts: dict[str, bytes | None] = {}
    earlier = now
    with suppress(UnsureError):
        for write in _suspects(room, now, failing, writes):
            texts[write.path] = _undone(room, earlier, write)
            earlier = EditedFiles(room, now, dict(texts))
            if (trail := uses.trail_if_sound(earlier, failing.path, failing.use)) is not None:
                changed = [step for step in trail if uses.has_changed(earlier, now, step)]
                found = Causes(room, earlier, now).of(failing._replace(changed=changed))
                return Culprit(write, *found) if found else None
    return None


def _undone(room: Room, files: SideFiles, write: Write) -> bytes | None:
    """The file without this write, but with later ones, unless they are in the same lines."""
    path, before, after = write.path, write.before(), write.after()
    if None in (before, after, files.text(path)):
        return before
    old, new = (EditedFiles(room, files, {path: text}) for text in (before, after))
    merged = MergedFiles(room, new, old, files)
    return before if merged.has_conflict(path) else merged.text(path)


def _suspects(
    room: Room, now: SideFiles, failing: BrokenUse, writes: Iterable[Write]
) -> Iterator[Write]:
    names = (name for step in failing.changed for name in step.name)
    words = words_in(" ".join([*failing.use.chain, *names]).encode(errors="replace"))
    for write in sorted(writes, key=lambda write: write.at)[::-1]:
        if not words.isdisjoint(words_taken(room, now, write)):
            yield write
