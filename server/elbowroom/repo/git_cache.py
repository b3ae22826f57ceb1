"""What git has said, remembered so that a keystroke costs one diff and an idle check none."""

import os
from array import array
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cache, lru_cache, partial
from zlib import crc32

from elbowroom import limits, system
from elbowroom.errors import GitError, NotDownloadedError
from elbowroom.git import (
    blobs,
    branches,
    diff,
    history,
    installation,
    objects,
    patches,
    working_tree,
)
from elbowroom.git.diff import Hunk
from elbowroom.git.lineage import Lineage
from elbowroom.git.objects import NOT_DOWNLOADED, Changes, TreeEntry
from elbowroom.git.repository import HEADS, Worktree
from elbowroom.limits import MEGABYTE
from elbowroom.repo import recent_status
from elbowroom.repo.config_stamps import ConfigStamps
from elbowroom.store.cache import Cache

_PAIRWISE_TIPS = 3  # up to this many, asking about each pair is quicker
_STATUS_BY_PATH = 50  # past this many paths, one status of the whole worktree is quicker
# A status costs by the size of the index, which has about 80 bytes for each file.
_QUICK_INDEX_BYTES, _PROCESS_IN_INDEX_BYTES = 400_000, 40_000


@lru_cache(maxsize=32)
def _caches_of(common_dir: str) -> tuple[Cache, Cache, Cache, Cache]:
    """A repository's rooms in one process share them: git's answers, blobs, merges and commits."""
    return Cache(8 * MEGABYTE), Cache(6 * MEGABYTE), Cache(4 * MEGABYTE), Cache(4 * MEGABYTE)


def _checksum(path: str) -> int:
    return crc32(os.fsencode(path))


class GitCache:
    def __init__(self, here: Worktree, common_dir: str) -> None:
        self._here, self._root = here, here.root
        self._common_dir = common_dir
        self.answers, self._texts, self.merges, self._commits = _caches_of(common_dir)
        self._held_stamps: ConfigStamps | None = None
        self._index_bytes_read = 0
        self.lineage: Callable[[], Lineage | None] = lambda: None

    @property
    def root(self) -> str:
        return self._root

    def relate(self, tips: Sequence[str]) -> None:
        """Many pairs of these will be asked about. Their history is read once, if it is needed."""

        def read() -> Lineage | None:
            try:
                return Lineage(self._root, distinct)
            except GitError:  # one damaged branch must fail only the pairs that it is in
                return None

        if len(distinct := list(dict.fromkeys(tips))) > _PAIRWISE_TIPS:
            self.lineage = cache(read)

    def merge_bases(self, one: str, other: str) -> list[str]:
        def read() -> list[str]:
            lineage = self.lineage()
            known = lineage.merge_bases(one, other) if lineage else None
            return known or history.merge_bases(self._root, one, other)

        if one == other:
            return [one]
        return self.answers.one(("bases", *sorted((one, other))), read)

    def has_commit(self, commit: str) -> bool:
        """It can come only as a loose object or in a new pack."""
        loose = system.stamp(f"{self._common_dir}/objects/{commit[:2]}")
        key = ("has", commit, self.packs_stamp(), loose)
        return self.answers.one(key, lambda: history.commit_of(self._root, commit) == commit)

    def packs_stamp(self) -> system.Stamp:
        """Changes when a partial clone downloads something."""
        return system.stamp(f"{self._common_dir}/objects/pack")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.merge_bases(older, newer) == [older]

    def fork_point(self, ref: str, ref_tip: str, base: str, commit: str) -> str | None:
        def read() -> str | None:
            if self.lineage():  # in most pairs, neither has a commit that the other left behind
                ask = partial(history.left_behind, self._root, ref, ref_tip)
                left = set(self._commits.one(("left", ref, ref_tip), ask))
                own = self.parents_between([base], commit) if left else {}
                if left.isdisjoint(own) and len(own) < limits.COPIES_SOUGHT:
                    return None
            return history.fork_point(self._root, ref, base, commit)

        return self.answers.one(("fork", ref, ref_tip, commit), read)

    def parents_between(
        self, bases: Sequence[str], tip: str, paths: Sequence[str] = ()
    ) -> dict[str, list[str]]:
        def read() -> dict[str, list[str]]:
            lineage = None if paths else self.lineage()
            known = lineage.parents_between(bases, tip) if lineage else None
            return known or history.parents_between(self._root, bases, [tip], paths)

        return self._commits.one(("between", bases, tip, paths), read)

    def changes(self, steps: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Changes]:
        return self._commits.many(steps, tuple, lambda new: objects.changes(self._root, new))

    def sizes(self, ids: Sequence[str]) -> dict[str, int]:
        return objects.sizes(self._common_dir, ids)

    def committed_sizes(self, ids: Sequence[str]) -> dict[str, int]:
        """`sizes` for the files of commits, which come and go only with a pack."""

        def read(missing: list[str]) -> dict[str, int | None]:
            return dict.fromkeys(missing) | self.sizes(missing)

        packs = self.packs_stamp()
        found = self._commits.many(ids, lambda each: ("size", each, packs), read)
        return {each: size for each, size in found.items() if size is not None}

    def changed_paths(self, old: str, new: str) -> dict[str, str]:
        if old == new:
            return {}
        key = ("changed", old, new)
        return self.answers.one(key, lambda: objects.changed_paths(self._root, old, new))

    def read_ahead(self, tip: str, others: Sequence[str]) -> None:
        """Lists with one process what a tip and each other one changed since they parted."""
        steps = [
            (base, end)
            for other in others
            for base in self.merge_bases(tip, other)
            for end in (tip, other)
            if end != base
        ]
        read = partial(objects.changed_in, self._root)
        self.answers.many(steps, lambda step: ("changed", *step), read)

    def maybe_changed(self, old: str, new: str, paths: Sequence[str]) -> list[str]:
        """Those that differ between two commits, and rarely another.

        Every hook asks this of every side, so it is remembered in a form small enough to stay.
        """

        def checksums() -> bytes:
            return array("I", map(_checksum, self.changed_paths(old, new))).tobytes()

        changed = set(array("I", self.answers.one(("checksums", old, new), checksums)))
        return [path for path in paths if _checksum(path) in changed]

    def entries(self, commit: str, paths: Sequence[str]) -> dict[str, TreeEntry | None]:
        return {path: each and each[0] for path, each in self._entries(commit, paths).items()}

    def modes(self, commit: str, paths: Sequence[str]) -> dict[str, int]:
        """Git's, or 0 where there is no file. After `entries`, it starts no git."""
        return {path: each[1] if each else 0 for path, each in self._entries(commit, paths).items()}

    def _entries(
        self, commit: str, paths: Sequence[str]
    ) -> dict[str, tuple[TreeEntry, int] | None]:
        def read(missing: list[str]) -> dict[str, tuple[TreeEntry, int] | None]:
            inherited = self._inherited_entries(commit, missing)
            own = [path for path in missing if path not in inherited]
            found = objects.entries_with_modes(self._root, self._common_dir, commit, own)
            return inherited | {path: found.get(path) for path in own}

        found = self.answers.many(paths, lambda path: (commit, path), read)
        if absent := [p for p, entry in found.items() if entry and entry[0][2] == NOT_DOWNLOADED]:
            packs = self.packs_stamp()
            found |= self.answers.many(absent, lambda path: (commit, path, packs), read)
        return found

    def _inherited_entries(
        self, commit: str, paths: Sequence[str]
    ) -> dict[str, tuple[TreeEntry, int] | None]:
        """Those that are as at the lineage's floor, where one look serves all its commits."""
        lineage = self.lineage()
        if not (lineage and lineage.knows(commit)) or commit in (*lineage.floor, *lineage.tips):
            return {}
        try:
            changed = set(self.maybe_changed(lineage.floor[0], commit, paths))
            return self._entries(lineage.floor[0], [path for path in paths if path not in changed])
        except NotDownloadedError:  # a partial clone may lack the floor's trees
            return {}

    def knows_entry(self, commit: str, path: str) -> bool:
        """Whether `entries` can answer without starting git."""
        return bool(self.answers.load([repr((commit, path))]))

    def files_named(self, commit: str, name: str) -> list[str]:
        def read() -> list[str]:
            return [path for path in self.files_in(commit) if path.rpartition("/")[2] == name]

        return self.answers.one(("named", commit, name), read)

    def files_in(self, commit: str) -> list[str]:
        """Not remembered: a long list would push all else out."""
        return objects.files_in(self._root, commit)

    def executables(self, commit: str, paths: Sequence[str]) -> list[str]:
        key = ("executables", commit, paths)
        return self.answers.one(key, lambda: objects.executables(self._root, commit, paths))

    def children(self, commit: str, folders: Sequence[str]) -> dict[str, list[str]]:
        def read(missing: list[str]) -> dict[str, list[str]]:
            return objects.children(self._root, commit, missing)

        return self.answers.many(folders, lambda folder: ("children", commit, folder), read)

    def blobs(self, ids: Sequence[str]) -> dict[str, bytes]:
        return self._texts.many(ids, str, lambda missing: blobs.read(self._common_dir, missing))

    def has_crlf(self, object_id: str) -> bool:
        key = ("crlf", object_id)
        return self.answers.one(key, lambda: b"\r\n" in self.blobs([object_id])[object_id])

    def hunks(
        self, pairs: Sequence[tuple[str, str]], texts: Mapping[str, bytes], algorithm: str = ""
    ) -> dict[tuple[str, str], list[Hunk]]:
        """The changes within pairs of texts, named by their ids. By default, as in git's merge."""

        def compare(missing: list[tuple[str, str]]) -> dict[tuple[str, str], list[Hunk]]:
            found = diff.hunks([(texts[old], texts[new]) for old, new in missing], algorithm)
            return dict(zip(missing, found, strict=True))

        differing = [pair for pair in pairs if pair[0] != pair[1]]
        if differing and not algorithm:
            algorithm = self._merge_algorithm()
        found = self.answers.many(differing, lambda pair: (*pair, algorithm), compare)
        return {pair: [Hunk(*hunk) for hunk in found.get(pair, [])] for pair in pairs}

    def _merge_algorithm(self) -> str:
        chosen = self.settings(self._here).get("diff.algorithm", diff.HISTOGRAM)
        if chosen == diff.HISTOGRAM:
            return chosen
        version = self.answers.one(installation.identity(), installation.version)
        obeys = installation.numbers_of(version) >= installation.MERGES_BY_DIFF_ALGORITHM
        return chosen if obeys else diff.HISTOGRAM

    def settings(self, worktree: Worktree) -> dict[str, str]:
        stamps = self._stamps()
        if stamps.shares_settings(worktree) and stamps.shares_settings(self._here):
            worktree = self._here
        key = ("settings", worktree.root, stamps.of_config(worktree))
        return self.answers.one(key, lambda: working_tree.settings(worktree.root))

    def attributes(self, worktree: Worktree, paths: Sequence[str]) -> dict[str, dict[str, str]]:
        key_of = self._keys("attributes", worktree)
        return self.answers.many(
            paths, key_of, lambda new: working_tree.attributes(worktree.root, new)
        )

    def ignored(self, worktree: Worktree, paths: Sequence[str]) -> set[str]:
        """The index changes often, so it is consulted only for the paths that a rule covers."""

        def among(paths: Sequence[str], subject: object, even_if_tracked: bool) -> list[str]:
            def ask(new: list[str]) -> dict[str, bool]:
                found = working_tree.ignored(worktree.root, new, even_if_tracked=even_if_tracked)
                return {path: path in found for path in new}

            answers = self.answers.many(paths, self._keys(subject, worktree), ask)
            return [path for path in paths if answers[path]]

        covered = among(paths, "covered", even_if_tracked=True) if worktree.git_dir else []
        subject = ("ignored", working_tree.index_stamp(worktree))
        return set(among(covered, subject, even_if_tracked=False))

    def status(self, worktree: Worktree, paths: Sequence[str] = ()) -> dict[str, str]:
        if worktree.git_dir is None:
            return {}
        read = partial(working_tree.status, worktree.root, self.settings(worktree), paths)
        return read() if paths else recent_status.measured(worktree.root, read)

    def recent_status(self, worktree: Worktree) -> tuple[dict[str, str], bool]:
        """With whether it is new. One check asks git only about so many files in all."""
        _, index_bytes, *_ = working_tree.index_stamp(worktree) or (0, 0)
        self._index_bytes_read += max(index_bytes, _PROCESS_IN_INDEX_BYTES)
        if self._index_bytes_read > _QUICK_INDEX_BYTES:
            read = partial(working_tree.status, worktree.root, self.settings(worktree))
            if (known := recent_status.last(worktree.root, read)) is not None:
                return known, False
        return self.status(worktree), True

    def status_codes(self, worktree: Worktree) -> dict[str, str]:
        return working_tree.status_codes(worktree.root, self.settings(worktree))

    def status_with_ignored(self, worktree: Worktree) -> dict[str, str]:
        """An ignored folder is one row, and git does not walk it."""
        settings = self.settings(worktree)
        return working_tree.status_rows(worktree.root, settings, (), "--ignored=matching")

    def unwatched(self, worktree: Worktree) -> tuple[dict[str, str], list[str]]:
        key = ("unwatched", worktree.root, working_tree.index_stamp(worktree))
        return self.answers.one(
            key, lambda: working_tree.unwatched(worktree.root, self.settings(worktree))
        )

    def staged_blobs(self, worktree: Worktree, paths: Sequence[str]) -> dict[str, str]:
        key = ("staged", worktree.root, working_tree.index_stamp(worktree), paths)
        return self.answers.one(key, lambda: working_tree.staged_blobs(worktree.root, paths))

    def ignore_rules_stamp(self, worktree: Worktree, more_files: Sequence[str]) -> str:
        return self._stamps().of_ignore_rules(worktree, more_files)

    def _log_stamps(self, git_dir: str | None, ref: str) -> list[system.Stamp]:
        names = (ref, f"logs/{ref}", "reftable/tables.list")
        return [system.stamp(f"{git_dir}/{name}") for name in names]

    def head_log(self, worktree: Worktree) -> list[history.HeadMove]:
        key = ("head log", worktree.root, self._log_stamps(worktree.git_dir, "HEAD"))
        return self.answers.one(key, lambda: history.head_log(worktree.root))

    def stashes(self) -> list[history.Stash]:
        stamps = self._log_stamps(self._common_dir, "refs/stash")
        if not self._common_dir or not any(stamps):
            return []
        return self.answers.one(("stashes", stamps), lambda: history.stashes(self._root))

    def branch_tips(self) -> dict[str, str]:
        """By their full names. Git moves a branch by renaming a file, which stamps its folder."""
        folders = [folder for folder, _, _ in os.walk(f"{self._common_dir}/refs/heads")]
        stamps = [*map(system.stamp, folders), *self._log_stamps(self._common_dir, "packed-refs")]
        return self.answers.one(
            ("tips", stamps), lambda: {e.name: e.tip for e in branches.listed(self._root, HEADS)}
        )

    def subjects(self, tips: Sequence[str] | None, since: int) -> dict[str, str]:
        """See `patches.subjects`. The remotes' tips are not known, so theirs are not remembered."""
        read = partial(patches.subjects, self._root, tips, since)
        return read() if tips is None else self._commits.one(("subjects", tips, since), read)

    def newest_commits(self, since: float, most: int) -> list[str]:
        return history.newest_commits(self._root, since, most)

    def uncommitted(
        self, worktree: Worktree, tip: str, contents: Mapping[str, str | None]
    ) -> set[str]:
        """Which of these files, given with the ids of their contents, git regards as changed."""

        def ask(missing: list[str]) -> dict[str, bool]:
            found = self.status(worktree, missing if len(missing) <= _STATUS_BY_PATH else ())
            return {path: path in found for path in missing}

        if not contents:
            return set()
        key_of = self._keys(("dirty", tip, working_tree.index_stamp(worktree)), worktree)
        # Once git has called a file changed, it is neither ignored nor hidden, whatever it holds.
        verdicts = {path: repr(key_of(path)) for path in contents}
        known = self.answers.load(list(verdicts.values()))
        unknown = [path for path in contents if verdicts[path] not in known]
        answers = self.answers.many(unknown, lambda path: (key_of(path), contents[path]), ask)
        if changed := {verdicts[path]: True for path in unknown if answers[path]}:
            self.answers.save(changed)
        return {path for path in contents if answers.get(path, True)}

    def rules_stamp(self, worktree: Worktree, paths: Sequence[str]) -> list[int]:
        """Changes with any setting or rule that bears on these paths."""
        stamps = self._stamps()
        return [stamps.of_rules(worktree, path) for path in paths]

    def _keys(self, subject: object, worktree: Worktree) -> Callable[[str], object]:
        """Keys that change with any setting or rule that bears on a path."""
        stamps = self._stamps()
        return lambda path: (subject, worktree.root, path, stamps.of_rules(worktree, path))

    def _stamps(self) -> ConfigStamps:
        return self._held_stamps or ConfigStamps(self._common_dir, self.answers)

    def for_one_check(self) -> "GitCache":
        """Looks at each file of settings or rules once, where a check would do so for each side."""
        twin = copy(self)
        twin._held_stamps = ConfigStamps(self._common_dir, self.answers)
        return twin
