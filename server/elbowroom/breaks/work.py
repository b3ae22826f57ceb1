"""What one side has done to source files: the uses that it added, and the names that it changed."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from elbowroom import limits
from elbowroom.breaks import sequences, uses
from elbowroom.breaks.files import Files, SideFiles, new_lines
from elbowroom.breaks.model import Dependencies
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.model import STAR, Name, Outline, UnsureError, words_in
from elbowroom.errors import ElbowroomError
from elbowroom.git import deadline


def may_break(path: str) -> bool:
    """Whether a file can take part in a break, by its name alone."""
    return bool(languages.name_of(path)) or sequences.may_belong(path)


class Work:
    def __init__(self, start: SideFiles, now: SideFiles, paths: Sequence[str]) -> None:
        """Reads the changes since the commit `start` to these files, each of which `may_break`."""
        self._start, self._now = start, now
        paths, self.past_the_limit = paths[: limits.SOURCE_FILES], paths[limits.SOURCE_FILES :]
        start.prefetch(paths)
        now.prefetch(paths)
        self.paths = [path for path in paths if _differs(start, now, path)]
        self._words: dict[str, set[str]] = {}  # for each language
        self._with_new_parameters: set[str] = set()  # languages
        self._altering: set[str] = set()  # paths
        for path in in_time(self.paths):
            if (language := languages.name_of(path)) and start.text(path) is not None:
                with suppress(UnsureError):
                    if words := words_changed(start, now, path):
                        self._words.setdefault(language, set()).update(words)
                        self._altering.add(path)
                        if _has_new_parameters(start, now, path):
                            self._with_new_parameters.add(language)

    @cached_property
    def uses(self) -> list[uses.SoundUse]:
        sources = in_time(list(filter(languages.name_of, self.paths)))
        return [use for path in sources for use in uses.sound_uses(self._start, self._now, path)]

    def dependencies(self) -> dict[str, Dependencies]:
        """The dependencies of each file that differs."""
        start, now = self._start, self._now
        reached: dict[str, set[str]] = {path: set() for path in self.paths}
        for each in self.uses:
            reached[each.path].update(step.path for step in each.trail)
        return {
            path: Dependencies(
                files=frozenset(files),
                adds=_adds(start, now, path),
                alters=path in self._altering,
                is_half_typed=has_new_holes(start, now, path),
            )
            for path, files in reached.items()
        }

    def users_in(self, other: SideFiles, thorough: bool) -> Iterator[str]:
        """Its changed files that may use what this work changed. It parses nothing.

        Most have the name in them. But a function with new parameters may be called by a name that
        an unchanged file gives it, so a `thorough` search takes the other files after those.
        """
        for language, words in self._words.items():
            paths = [path for path in other.changed() if languages.name_of(path) == language]
            yield from (holding := other.holding(sorted(words), paths))
            if thorough and language in self._with_new_parameters:
                yield from sorted(set(paths).difference(holding))

    def is_named_in(self, files: Files, path: str) -> bool:
        """Whether a file of the other side has a name that this work changed."""
        words = self._words.get(languages.name_of(path) or "", set())
        return not words.isdisjoint(words_in(files.text(path) or b""))


def in_time(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        if deadline.has_passed():
            raise ElbowroomError("time ran out while looking for breaks")
        yield path


def has_new_holes(start: Files, now: Files, path: str) -> bool:
    """Whether some of a file's new lines do not parse, so that their uses are not known."""
    with suppress(UnsureError):
        if languages.name_of(path) and (holes := now.outline(path).holes):
            lines = new_lines(start.text(path), now.text(path) or b"")
            return any(hole.line <= line <= hole.last_line for hole in holes for line in lines)
    return False


def _differs(start: Files, now: Files, path: str) -> bool:
    with suppress(UnsureError):
        return start.text(path) != now.text(path)
    return False


def _adds(start: Files, now: Files, path: str) -> bool:
    """Whether the file is new, or has a new definition."""
    with suppress(UnsureError):
        if start.text(path) is None:
            return True
        if languages.name_of(path):
            old, new = start.outline(path), now.outline(path)
            return any(not old.named(each.name) for each in new.definitions)
    return False


def words_changed(start: Files, now: Files, path: str) -> set[str]:
    """The words of which a file has at least one, if it uses what was removed or changed here."""
    constructor = languages.of(path).constructor
    old, new = start.outline(path), now.outline(path)
    changed = _names_changed(old, new, constructor)
    words = {name[-2] if name[-1] == constructor and name[:-1] else name[-1] for name in changed}
    # What the grammar could not read before may have defined any of its words.
    words = words.union(*{hole.words for hole in old.holes} - {hole.words for hole in new.holes})
    if now.text(path) is None or words & {STAR, "default"}:  # only an import names these
        folder, file = posixpath.split(path)
        words |= {file.partition(".")[0], posixpath.basename(folder)}
    return words - {"", STAR}


@lru_cache(maxsize=32)  # each edit asks again about the other changed files
def _names_changed(old: Outline, new: Outline, constructor: str | None) -> list[Name]:
    names = {each.name for each in old.definitions}
    names |= {each.name for each in new.definitions if each.name[-1] == constructor}
    return [name for name in names if not new.still_serves(old, name)]


def _has_new_parameters(start: Files, now: Files, path: str) -> bool:
    """Whether a function or a constructor has. Unlike a method, it may be called by an alias."""
    old, new = start.outline(path), now.outline(path)
    constructor = languages.of(path).constructor
    return any(
        each.signature and old.named(each.name[:1]) and not new.still_serves(old, each.name)
        for each in new.definitions
        if len(each.name) == 1 or each.name[-1] == constructor
    )
