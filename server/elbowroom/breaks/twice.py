"""Finds a name that both sides have begun to define."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from elbowroom.breaks.files import Files, MergedFiles, SideFiles
from elbowroom.breaks.model import Break, Change, Place
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.model import DOES_NOT_PARSE, Definition, Kind, UnsureError


def defined(
    path: str, base: Files, mine: Files, theirs: SideFiles, merged: MergedFiles
) -> list[Break]:
    with suppress(UnsureError):
        rivals = _rivals(path, theirs)
        if rivals == [path] and base.text(path) == theirs.text(path):
            return []
        new = _added(path, base, mine)
        for other in rivals if mine.outline(path).holes else ():
            if any(mine.outline(path).may_hide(e.name) for e in _added(other, base, theirs)):
                mine.note_unread(path, DOES_NOT_PARSE)
        if new:
            return [
                Break(Change.DEFINED_TWICE, ".".join(own.name), Place(path, own.line), place)
                for other in rivals
                for own, place in _clashes(path, new, other, base, theirs, merged)
            ]
    return []


def _added(path: str, base: Files, side: Files) -> list[Definition]:
    if base.text(path) == side.text(path):
        return []
    before = base.outline(path)
    return [
        each
        for each in side.outline(path).definitions
        if each.slot is not None and all(old.slot != each.slot for old in before.named(each.name))
    ]


def _rivals(path: str, theirs: SideFiles) -> list[str]:
    """The file itself, and those in its folder that share its names."""
    folder, slash, _ = path.rpartition("/")
    language = languages.of(path)
    if not language.files_share_names:
        return [path]
    return [path] + [
        other
        for other in theirs.changed()
        if other != path and other.rpartition("/")[:2] == (folder, slash)
        if languages.name_of(other) == languages.name_of(path)
    ]


def _clashes(
    path: str,
    new: Sequence[Definition],
    other: str,
    base: Files,
    theirs: Files,
    merged: MergedFiles,
) -> Iterator[tuple[Definition, Place]]:
    with suppress(UnsureError):
        added = {(each.name, each.slot): each for each in _added(other, base, theirs)}
        is_changed = base.text(other) != theirs.text(other)
        if is_changed and any(theirs.outline(other).may_hide(own.name) for own in new):
            theirs.note_unread(other, DOES_NOT_PARSE)
        doubled = set()
        for own in new:
            rival = added.get((own.name, own.slot))
            if own.name[:-1] in doubled:  # a type that is there twice is told of once
                doubled.add(own.name)
            elif rival and _stand_together(merged, (path, own), (other, rival)):
                doubled.add(own.name)
                yield own, Place(other, rival.line)


def _stand_together(
    merged: MergedFiles, mine: tuple[str, Definition], theirs: tuple[str, Definition]
) -> bool:
    """Whether the merge has both definitions. Git makes one of two equal additions at one place."""
    (path, own), (other, rival) = mine, theirs
    resolver = merged.resolver(path)
    if own.kind is rival.kind is Kind.ALIAS and resolver.imports_may_repeat:
        return False
    if merged.has_conflict(path):  # both sides' lines of a conflict stand together, for now
        return False
    counts = [
        sum(each.slot == own.slot for each in merged.outline(file).named(own.name))
        for file in dict.fromkeys((path, other))
    ]
    return sum(counts) > 1 and (path == other or resolver.share_name(path, other, own))
