"""Joins the recorded changes of some turns into one for each file, leaving out what others did."""

import stat
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from elbowroom import limits
from elbowroom.authorship.record import PROBABLE, Change
from elbowroom.checkpoints import contents, deeds
from elbowroom.edits import rebasing
from elbowroom.git import working_tree
from elbowroom.git.repository import Worktree
from elbowroom.merge.versions import line_end_rule
from elbowroom.repo.room import Room
from elbowroom.text import is_binary

Place = tuple[str, str]
"""A worktree's root, and a path in it."""

_CONVERTERS = ("filter", "ident", "working-tree-encoding")


class Version(NamedTuple):
    content: str | None  # its id; None if there is no file, and "" for a text that is made here
    mode: int = 0
    text: bytes | None = None  # None if it is large, or has no copy

    @property
    def exists(self) -> bool:
        return self.content is not None

    @property
    def kind(self) -> int:
        return deeds.kind_of(self.mode) if self.exists else 0

    @property
    def lines(self) -> bytes | None:
        """Its text, if that can be merged."""
        is_opaque = self.text is None or stat.S_ISLNK(self.mode) or is_binary(self.text)
        return None if is_opaque else self.text

    def holds_same(self, other: "Version") -> bool:
        if self.text is None or other.text is None:
            return self.content == other.content
        return self.text == other.text and stat.S_ISLNK(self.mode) == stat.S_ISLNK(other.mode)

    def is_same(self, other: "Version") -> bool:
        return self.holds_same(other) and self.kind == other.kind


class Piece(NamedTuple):
    before: Version
    after: Version
    is_probable: bool
    at: float  # of its first change


class File(NamedTuple):
    pieces: list[Piece]  # several only where another's change is tangled between two
    stores_lf: bool  # git converts its line ends, so all texts here have plain ones
    wants_crlf: bool  # when git writes it
    is_filtered: bool  # git's copy is not what the file held
    is_large: bool


def carry(old: Version, new: Version, onto: Version) -> tuple[Version | None, rebasing.Carried]:
    """Makes the change from `old` to `new` in `onto`. None if they are tangled."""
    carried = rebasing.Carried(None)
    if old.holds_same(new) or onto.holds_same(new):
        result = onto
    elif onto.holds_same(old):
        result = new
    elif (
        old.lines is None
        or new.lines is None
        or onto.lines is None
        or (carried := rebasing.carry(old.lines, new.lines, onto.lines)).text is None
    ):
        return None, carried
    else:
        result = Version("", 0, carried.text)
    return result._replace(mode=_mode(old, new, onto)), carried


def _mode(old: Version, new: Version, onto: Version) -> int:
    """A file that stays one keeps its permissions, but for the right to run it."""
    if old.kind == new.kind:
        return onto.mode
    if not (onto.mode and stat.S_ISREG(onto.kind) and stat.S_ISREG(new.kind)):
        return new.mode
    return onto.mode | (onto.mode & 0o444) >> 2 if new.mode & 0o100 else onto.mode & ~0o111


def of(room: Room, changes: Iterable[Change]) -> dict[Place, File]:
    """Files that are as they were are left out."""
    runs: dict[Place, list[Piece]] = {}
    for change in changes:
        earlier = runs.setdefault((change.worktree, change.path), [])
        before, after = (
            Version(change.before, change.old_mode),
            Version(change.after, change.new_mode),
        )
        piece = Piece(before, after, change.deed == PROBABLE, change.at)
        if earlier and earlier[-1].after.is_same(before):
            last = earlier.pop()
            piece = Piece(last.before, after, last.is_probable or piece.is_probable, last.at)
        earlier.append(piece)
    ids = {each.content for run in runs.values() for piece in run for each in piece[:2]}
    texts, large, of_git = _texts(room, list(filter(None, ids)))
    found = {}
    for root in {root for root, _ in runs}:
        worktree = room.worktree_at(root) or room.here
        paths = [path for each, path in runs if each == root]
        settings, attributes = _rules(room, worktree, paths)
        for path in paths:
            run, rules = runs[root, path], attributes.get(path, {})
            used = [each.content or "" for piece in run for each in piece[:2]]
            rule = line_end_rule(rules, settings)
            keeps_crlf = any(b"\r\n" in texts[each] for each in of_git.intersection(used))
            stores_lf = rule == "always" or (rule == "auto" and not keeps_crlf)
            loaded = [
                each._replace(
                    before=_read(each.before, texts, stores_lf),
                    after=_read(each.after, texts, stores_lf),
                )
                for each in run
            ]
            if pieces := _joined(loaded):
                is_auto = not working_tree.is_off(
                    settings.get("core.autocrlf", "").replace("input", "")
                )
                is_converted = any(rules.get(name, "unset") != "unset" for name in _CONVERTERS)
                found[root, path] = File(
                    pieces,
                    stores_lf,
                    wants_crlf=rules["eol"] == "crlf" if "eol" in rules else is_auto,
                    is_filtered=is_converted and not of_git.isdisjoint(used),
                    is_large=not large.isdisjoint(used),
                )
    return dict(sorted(found.items()))


def _rules(
    room: Room, worktree: Worktree, paths: list[str]
) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    if room.repository is None:
        return {}, {}
    return room.git.settings(worktree), working_tree.attributes(worktree.root, paths)


def _texts(room: Room, ids: Sequence[str]) -> tuple[dict[str, bytes], set[str], set[str]]:
    """The texts that can be had, the ids of large ones, and the ids of those that only git has."""
    large = {each for each in ids if (contents.unread_size(each) or 0) > limits.FILE_BYTES}
    texts = {
        each: text for each in ids if (text := contents.read(room.space.history, each)) is not None
    }
    missing = [each for each in ids if each not in texts and each.isalnum()]
    sizes = room.git.sizes(missing) if room.repository else {}
    large |= {each for each, size in sizes.items() if size > limits.FILE_BYTES}
    committed = room.git.blobs([each for each in sizes if each not in large])
    return texts | committed, large, set(committed)


def plain(version: Version, stores_lf: bool) -> Version:
    text = version.lines if stores_lf else None
    return version._replace(text=text.replace(b"\r\n", b"\n")) if text else version


def _read(version: Version, texts: dict[str, bytes], stores_lf: bool) -> Version:
    return plain(version._replace(text=texts.get(version.content or "")), stores_lf)


def _joined(run: Sequence[Piece]) -> list[Piece]:
    """Another's change between two pieces is put after both, or failing that before both."""
    found: list[Piece] = []
    for piece in run:
        if found:
            last = found[-1]
            rest = last.is_probable or piece.is_probable, last.at
            if after := carry(piece.before, piece.after, last.after)[0]:
                piece = Piece(found.pop().before, after, *rest)
            elif before := carry(last.after, last.before, piece.before)[0]:
                piece = Piece(before, piece.after, *rest)
                found.pop()
        if not piece.before.is_same(piece.after):
            found.append(piece)
    return found
