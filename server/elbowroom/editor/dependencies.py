"""Which other files an open document's breaks depend on, so that it is checked when they change."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from elbowroom.breaks.files import SideFiles
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.model import Outline, UnsureError
from elbowroom.breaks.work import may_break
from elbowroom.errors import ElbowroomError
from elbowroom.peers.claims import Claim
from elbowroom.repo.room import Room
from elbowroom.text import as_plain_text


class Dependencies(NamedTuple):
    files: Collection[str] = ()  # that its new lines lead to, or that hold its present breaks
    adds: bool = False  # a definition or a migration, which any other file could repeat
    alters: bool = False  # a definition, which any other file could begin to use
    is_half_typed: bool = False  # some of it does not parse

    def include(self, claim: Claim) -> bool:
        is_open_to_all = self.adds or self.alters
        return claim.path in self.files or (is_open_to_all and may_break(claim.path))


def of_document(
    room: Room, path: str, text: bytes, files: Collection[str], other_tips: Iterable[str]
) -> Dependencies:
    if not may_break(path):
        return Dependencies()
    text = as_plain_text(text)  # as the check parsed it
    adds = alters = False
    try:
        tip = room.head(room.here).tip
        bases = {b for other in other_tips if tip for b in room.git.merge_bases(tip, other)[:1]}
        for old in {SideFiles.of_commit(room, base).text(path) for base in bases} - {text}:
            adds |= old is None
            if old and languages.name_of(path):
                with suppress(Exception):  # the check has met the same, and says so
                    before, now = (languages.of(path).outline_of(path, t) for t in (old, text))
                    adds |= any(not before.named(each.name) for each in now.definitions)
                    alters |= _has_altered(before, now)
    except (ElbowroomError, UnsureError):  # the check has met the same, and says so
        return Dependencies(files)
    return Dependencies(files, adds, alters, _is_half_typed(path, text))


def _is_half_typed(path: str, text: bytes) -> bool:
    if not languages.name_of(path):
        return False
    with suppress(Exception):  # the check has met the same, and says so
        return bool(languages.of(path).outline_of(path, text).holes)
    return True


def _has_altered(before: Outline, now: Outline) -> bool:
    names = {each.name for each in before.definitions}
    return not all(now.still_serves(before, name) for name in names)
