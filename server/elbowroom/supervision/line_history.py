"""Follows a file's lines back to where each was written: a turn, or else only a commit.

Git's blame leads to the commit that brought a line. If that commit only moved it or laid it out
anew, the search goes on from its parent. The worktree counts as one more commit, above HEAD.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import groupby, pairwise
from math import inf
from typing import NamedTuple

from elbowroom import limits
from elbowroom.authorship import descent, lines, stretches
from elbowroom.authorship.descent import TELLING, WORD, Descent, Text
from elbowroom.authorship.recognising import Addition, Recogniser
from elbowroom.authorship.stretches import Stretch, Writers
from elbowroom.checkpoints import tracing
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.git import blame
from elbowroom.git.blame import Blamed, Changed
from elbowroom.git.history import makes_a_commit, makes_a_copy
from elbowroom.git.repository import Worktree
from elbowroom.repo.files import saved_text
from elbowroom.repo.room import Room
from elbowroom.text import is_binary, joined_ranges

_MOST_STEPS = 20  # moves and reformattings of one line
_NEAR = 6  # lines above one that is asked for, with which it may belong
_MOST_FILES = 50  # of a commit, from which lines may have come
_IGNORED_COMMITS = ".git-blame-ignore-revs"


class Source(NamedTuple):
    writers: Writers  # empty if none is known
    commit: Blamed | None  # None while it is uncommitted
    is_certain: bool

    @property
    def identity(self) -> object:
        agent, turn = self.writers[0][:2] if self.writers else (None, None)
        return (agent, turn) if agent else self.commit and self.commit.commit

    @property
    def time(self) -> float:
        return (
            self.writers[0].at if self.writers else self.commit.written_at if self.commit else inf
        )


class _Other(NamedTuple):
    """Another file that changed at the same time."""

    old: Callable[[], Text]
    new: Callable[[], Text]


class _Earlier(NamedTuple):
    """Where a line was before a step."""

    path: str
    lines: list[int]
    is_certain: bool


class _Step(NamedTuple):
    """From one version of a file to the next."""

    old: Text
    new: Text
    descent: Descent
    path: str
    old_path: str
    parent: str | None
    commit: Blamed | None


class Search:
    def __init__(self, room: Room, worktree: Worktree, path: str, *, blames_all: bool) -> None:
        """Git's blame of all the file takes longer than that of a line, but serves every line."""
        self._room, self._worktree, self._path = room, worktree, path
        self._blames_all = blames_all
        self._pending: list[Stretch] = []
        with suppress(SpaceError):  # what has been stored needs no checkpoints
            self._pending = tracing.pending(room, path)
        self._recogniser, self._blob = cache(self._recogniser_for), cache(self._read)
        self._step = cache(self._step_of)
        self._changed: dict[str, Changed] = {}
        listed = (saved_text(worktree, _IGNORED_COMMITS) or b"").decode("utf-8-sig", "replace")
        self._ignored = set(re.findall(r"(?m)^\s*([0-9a-f]{40,})", listed))

    def sources(self, text: Text, wanted: range) -> dict[int, Source]:
        """Lines count from 0. `text` is the file as it is now, saved or not."""
        forms = list(map(descent.form, text))
        copies = Counter(forms)
        rare = [at for at, form in enumerate(forms) if copies[form] == 1 and WORD.search(form)]
        first, last = wanted[0], wanted[-1]
        first, last = first - (len(forms[first]) < TELLING), last + (len(forms[last]) < TELLING)
        start = max((at for at in rare if at <= first), default=0)
        end = min((at for at in rare if at >= last), default=len(text) - 1)
        found = self._in_worktree(text, range(start, end + 1))
        # Which of two equal lines is the new one, only a diff says. Amid one turn's, it is right.
        for above, below in pairwise([start - 1, *(n for n in rare if start <= n <= end), end + 1]):
            if len({found[at].identity for at in range(above, below + 1) if at in found}) > 1:
                for at in range(above + 1, below):
                    found[at] = found[at]._replace(is_certain=False)
        # Whoever wrote beside a lone `break` may have written that anew, too.
        runs = [list(run) for _, run in groupby(sorted(found), lambda at: found[at].identity)]
        for over, run, under in zip(runs, runs[1:], runs[2:], strict=False):
            is_older = found[run[0]].time < max(found[over[-1]].time, found[under[0]].time)
            if is_older and sum(len(forms[at]) for at in run) < TELLING:
                found |= {at: found[at]._replace(is_certain=False) for at in run}
        return {at: found[at] for at in wanted}

    def _in_worktree(self, text: Text, wanted: range) -> dict[int, Source]:
        room, path = self._room, self._path
        tip = room.checked_out(self._worktree)

        def others() -> dict[str, _Other]:
            status = room.git.status(self._worktree) if tip else {}
            paths = {*status, *(each.path for each in self._pending)} if tip else ()
            if tip:
                room.git.entries(tip, sorted(paths))  # in one run of git, for those that are read
            return {
                name: _Other(partial(self._in, tip, name), partial(self._on_disk, name))
                for name in paths
            }

        old = self._in(tip, path)
        step = _Step(old, text, descent.between(old, text), path, path, tip, None)
        return self._across(step, wanted, others, 0)

    def _in_commit(
        self, commit: str, path: str, wanted: Collection[int], depth: int
    ) -> dict[int, Source]:
        git, text = self._room.git, self._in(commit, path)
        near = ((max(at + 1 - _NEAR, 1), at + 1) for at in wanted)
        ranges = [] if self._blames_all else joined_ranges(near)
        blamed = git.answers.one(
            ("blame", commit, path, ranges),
            lambda: blame.of(self._worktree.root, commit, path, ranges),
            lambda found: 100 * sum(map(len, found.values())),
        )
        changed = git.answers.many(
            list(dict.fromkeys(each.commit for each in blamed)),
            lambda each: ("files changed", each),
            lambda new: blame.changes(git.root, new),
        )
        self._changed |= changed
        owners = self._with_ends(blamed, text, wanted)
        groups: dict[Blamed, dict[int, int]] = {}
        for at in wanted:
            groups.setdefault(owners[at][0], {})[at] = owners[at][1]
        found: dict[int, Source] = {}
        for each, places in groups.items():
            others = partial(self._others_in, changed[each.commit])
            sources = self._across(self._step(each), set(places.values()), others, depth)
            found |= {at: sources[there] for at, there in places.items()}
        return found

    def _with_ends(
        self, blamed: Mapping[Blamed, Mapping[int, int]], text: Text, wanted: Collection[int]
    ) -> dict[int, tuple[Blamed, int]]:
        """Each line's commit, and its place there.

        Git may take the last lines of a new function for those of the one above. They go back.
        """
        owners = {at: (each, there) for each in blamed for at, there in blamed[each].items()}
        age, copies = {each: n for n, each in enumerate(blamed)}, Counter(text)
        for at in sorted({line - up for line in wanted for up in range(_NEAR)}):
            if at - 1 not in owners or owners[at - 1][0] == owners[at][0]:
                continue
            commit, there = owners[at - 1]
            is_older_twin = copies[text[at]] > 1 and age[commit] < age[owners[at][0]]
            may_go_back = is_older_twin or not WORD.search(text[at])
            if may_go_back and text[at] in self._side(commit, 1)[there + 1 : there + 2]:
                owners[at] = commit, there + 1
        return owners

    def _side(self, commit: Blamed, side: int) -> Text:
        """The file before the commit (0), or in it (1)."""
        at, path = [(commit.parent, commit.parent_path), (commit.commit, commit.path)][side]
        parent, files = self._changed[commit.commit]
        is_listed = path in files and at in (commit.commit, parent)
        return self._blob(files[path][side]) if is_listed else self._in(at, path)

    def _step_of(self, commit: Blamed) -> _Step:
        old, new = self._side(commit, 0), self._side(commit, 1)
        paths = commit.path, commit.parent_path or commit.path
        parent = commit.parent or self._changed[commit.commit].parent or None
        return _Step(old, new, descent.between(old, new), *paths, parent, commit)

    def _others_in(self, changed: Changed) -> dict[str, _Other]:
        return {
            path: _Other(partial(self._blob, old), partial(self._blob, new))
            for path, (old, new) in changed.files.items()
            if old
        }

    def _across(
        self,
        step: _Step,
        wanted: Collection[int],
        others: Callable[[], dict[str, _Other]],
        depth: int,
    ) -> dict[int, Source]:
        commit, came = step.commit, step.descent
        earlier = {
            at: _Earlier(step.old_path, was, at not in came.doubtful)
            for at in wanted
            if (was := came.sources(at))
        }
        writers: dict[int, Writers] = {}
        if len(earlier) < len(wanted):
            fresh = [at for at in range(len(step.new)) if not step.descent.sources(at)]
            moment = commit.committed_at if commit else inf
            added = Addition(step.old, step.new, fresh, moment, partial(self._homes, commit))
            paths = frozenset({step.path, step.old_path, self._path})
            recogniser = self._recogniser(paths)
            writers = recogniser.writers(added, wanted)
            if not recogniser.saw_written(added, wanted):  # else no other file need be read
                files = {p: e for p, e in others().items() if p not in (step.path, step.old_path)}
                may_be_renamed = not (commit or step.old)  # blame follows only what is committed
                moved = self._moved(step.new, fresh, files, bool(writers) or may_be_renamed)
                earlier = dict(moved) | earlier
            if commit and commit.commit in self._ignored:
                for at, line in descent.edited(step.old, step.new, came).items():
                    earlier.setdefault(at, _Earlier(step.old_path, [line], False))
        found = {at: _source(writers.get(at, ()), commit) for at in wanted}
        earlier = {at: earlier[at] for at in wanted if at in earlier}
        if depth == _MOST_STEPS:
            return found | dict.fromkeys(earlier, Source((), commit, False))
        for path in {each.path for each in earlier.values()}:
            places = {at: each for at, each in earlier.items() if each.path == path}
            asked = {line for each in places.values() for line in each.lines}
            before = self._in_commit(step.parent or "", path, asked, depth + 1)
            for at, each in places.items():
                found[at] = _joined([before[line] for line in each.lines], each.is_certain)
        return found

    def _moved(
        self, new: Text, fresh: list[int], files: Mapping[str, _Other], in_any: bool
    ) -> Iterator[tuple[int, _Earlier]]:
        """The lines that left another file. Unless `in_any`, only one in which agents wrote."""
        known = stretches.known_among(self._room, files) | {each.path for each in self._pending}
        paths = sorted(files.keys() & known) + sorted(files.keys() - known if in_any else ())
        forms = {descent.form(new[at]) for at in fresh} - {b""}
        for path in paths[:_MOST_FILES]:
            old, after = files[path].old(), files[path].new()
            if forms.isdisjoint(map(descent.form, set(old).difference(after))):
                continue
            gone = descent.between(old, after).left(len(old))
            parts = [old[n] for n in gone], [new[at] for at in fresh]
            came = descent.arrived(*parts, is_all=not after)
            for at in {*came.same, *came.rewrapped}:
                was = [gone[n] for n in came.sources(at)]
                yield fresh[at], _Earlier(path, was, at not in came.doubtful)

    def _homes(self, commit: Blamed | None) -> list[str]:
        """Where the lines were first committed, which tells two agents' equal work apart."""
        if commit is None:
            return [self._worktree.root]
        room = self._room
        return [
            worktree.root
            for worktree in room.worktrees()
            for move in (room.git.head_log(worktree) if room.head(worktree).tip else ())
            if move.commit == commit.commit and makes_a_commit(move) and not makes_a_copy(move)
        ]

    def _recogniser_for(self, paths: frozenset[str]) -> Recogniser:
        stored = (each for path in paths for each in stretches.of_file(self._room, path))
        every = {each.id: each for each in (*stored, *self._pending) if each.path in paths}
        return Recogniser(sorted(every.values(), key=lambda each: each.ended_at))

    def _in(self, commit: str | None, path: str) -> Text:
        entry = self._room.git.entries(commit, [path])[path] if commit else None
        is_read = entry and 0 < entry[2] <= limits.FILE_BYTES
        return self._blob(entry[0]) if entry and is_read else []

    def _read(self, content: str | None) -> Text:
        text = self._room.git.blobs([content])[content] if content else b""
        return [] if is_binary(text) or len(text) > limits.FILE_BYTES else lines.split(text)

    def _on_disk(self, path: str) -> Text:
        with suppress(ElbowroomError):
            return lines.split(saved_text(self._worktree, path))
        return []


def _source(writers: Writers, commit: Blamed | None) -> Source:
    return Source(writers, commit, not (writers and writers[0].agent) or writers[0].is_certain)


def _joined(parts: list[Source], is_certain: bool) -> Source:
    """A line that was made of several has all their authors, the latest first."""
    parts.sort(key=lambda part: -part.commit.written_at if part.commit else 0)
    writers = stretches.together(*(part.writers for part in parts))
    is_one = len({part.identity for part in parts}) == 1
    return Source(writers, parts[0].commit, is_certain and is_one and parts[0].is_certain)
