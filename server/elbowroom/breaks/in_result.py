"""Finds the settled files that would take part in a break."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

from elbowroom import limits
from elbowroom.breaks import uses, work
from elbowroom.breaks.files import EditedFiles, Files, SideFiles, new_lines
from elbowroom.breaks.search import failing_plainly
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.model import MODULE, UnsureError, words_in
from elbowroom.repo.room import Room
from elbowroom.resolving.files import Stages
from elbowroom.text import as_plain_text


def breaks(
    room: Room,
    rest: SideFiles,
    commits: Sequence[str],
    stages: Mapping[str, Stages],
    settled: Mapping[str, bytes],
) -> dict[str, str]:
    """Returns the reason for each. `rest` has the merge's other files.

    `commits` are ours and, where git has kept it, theirs. It searches the result itself, as a
    search between the sides skips the lines of a conflict.
    """
    texts = {path: as_plain_text(text) for path, text in settled.items() if languages.name_of(path)}
    if not texts:
        return {}
    with failing_plainly():
        return dict(_Result(room, rest, commits, stages, texts).breaks())


class _Result:
    def __init__(
        self,
        room: Room,
        rest: SideFiles,
        commits: Sequence[str],
        stages: Mapping[str, Stages],
        texts: Mapping[str, bytes],
    ) -> None:
        self._room, self._commits, self._texts = room, commits, texts
        self._rest = rest
        self._files = EditedFiles(room, self._rest, texts)
        self._sides = [SideFiles.of_commit(room, commit) for commit in commits]
        self._failed_before = cache(self._failing_on_a_side)
        self._stages = [
            EditedFiles(room, self._rest, {p: as_plain_text(stages[p].texts[n]) for p in texts})
            for n in range(3)
        ]

    def breaks(self) -> Iterator[tuple[str, str]]:
        words: set[str] = set()  # of the definitions that are no longer as a side had them
        for path, text in self._texts.items():
            with suppress(UnsureError):
                yield from self._defined_twice(path)
                lines: set[int] = set()
                for side in self._stages[1:]:
                    lines.update(new_lines(side.text(path), text))
                    words |= work.words_changed(side, self._files, path)
                yield from self._failing(path, sorted(lines))
        for path in self._users(sorted(words)) if words else ():
            with suppress(UnsureError):
                yield from self._failing(path, _lines_with(self._files, path, words))

    def _users(self, words: Sequence[str]) -> list[str]:
        """A file that is the same on both sides has been seen to fit either."""
        ours, *theirs = self._commits
        git, spoken = self._room.git, set(map(languages.name_of, self._texts))
        if theirs:
            paths = [*git.changed_paths(ours, theirs[0])]
        else:
            paths = [*git.files_in(ours), *self._rest.changed()]
        others = sorted({path for path in paths if languages.name_of(path) in spoken})
        holding = self._rest.holding(words, [p for p in others if p not in self._texts])
        return [*self._texts, *holding[: limits.SOURCE_FILES]]

    def _failing(self, path: str, lines: Sequence[int]) -> Iterator[tuple[str, str]]:
        for _, _, fault, trail in uses.failing(self._files, path, lines):
            involved = self._texts.keys() & {path, *(step.path for step in trail)}
            if fault and involved and fault.name not in self._failed_before(path):
                name = fault.name.removeprefix(MODULE)
                why = f"the use of `{name}` in {path} would break"
                yield from ((each, why) for each in ([path] if path in involved else involved))

    def _failing_on_a_side(self, path: str) -> set[str]:
        """The names that failed in this file before the merge."""
        names: set[str] = set()
        for side in self._sides:
            side.prefetch([*self._texts, path])
            with suppress(UnsureError):
                lines = new_lines(None, side.text(path) or b"")
                names.update(e.fault.name for e in uses.failing(side, path, lines) if e.fault)
        return names

    def _defined_twice(self, path: str) -> Iterator[tuple[str, str]]:
        """In two files of one package. The resolver has looked within the file."""
        if not languages.of(path).files_share_names:
            return
        files, folder, before = self._files, posixpath.dirname(path), self._stages[0].outline(path)
        new = [e for e in files.outline(path).definitions if not before.named(e.name)]
        for name in files.names_in(folder) if new else ():
            other = posixpath.join(folder, name)
            if other == path or languages.name_of(other) != languages.name_of(path):
                continue
            for own in (each for each in new if each.slot is not None):
                is_there = any(e.slot == own.slot for e in files.outline(other).named(own.name))
                if is_there and files.resolver(path).share_name(path, other, own):
                    yield path, f"`{'.'.join(own.name)}` would be defined here and in {other}"


def _lines_with(files: Files, path: str, words: set[str]) -> list[int]:
    lines = enumerate((files.text(path) or b"").split(b"\n"), 1)
    return [number for number, line in lines if not words.isdisjoint(words_in(line))]
