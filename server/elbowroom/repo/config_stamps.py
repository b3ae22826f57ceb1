"""Numbers that change with the files that configure git. Cache keys are made of them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from zlib import crc32

from elbowroom import system
from elbowroom.git import config_sources
from elbowroom.git.config_sources import Sources
from elbowroom.git.repository import Worktree
from elbowroom.store.cache import Cache
from elbowroom.system import origin
from elbowroom.system.git_paths import upwards


def rule_files(folder: str, names: Sequence[str]) -> Iterator[str]:
    """The paths that these names have in a folder, and in each folder above it."""
    return (f"{each}/{name}" if each else name for each in upwards(folder) for name in names)


class ConfigStamps:
    """Looks at each file once, so one of these serves one question or one check."""

    def __init__(self, common_dir: str, answers: Cache) -> None:
        self._common_dir = common_dir
        self._answers = answers
        self._stamps: dict[str, system.Stamp] = {}
        self._known: dict[tuple[str, str | None], int] = {}

    def of_config(self, worktree: Worktree) -> int:
        """Changes with the settings, and with the attribute and ignore rules outside the tree."""
        if (key := (worktree.root, None)) not in self._known:
            self._known[key] = hash((self._variables, *self._of(self._outside_tree(worktree))))
        return self._known[key]

    def of_rules(self, worktree: Worktree, path: str) -> int:
        """Changes with any setting or rule that bears on this path."""
        folder = path.rpartition("/")[0]
        if (key := (worktree.root, folder)) not in self._known:
            files = map(worktree.file, rule_files(folder, (".gitattributes", ".gitignore")))
            self._known[key] = hash((self.of_config(worktree), *map(self._stamp, files)))
        return self._known[key]

    def of_ignore_rules(self, worktree: Worktree, more_files: Sequence[str]) -> str:
        """The same in every process, unlike the others, so it can be stored."""
        files = {*self._outside_tree(worktree), *map(worktree.file, (".gitignore", *more_files))}
        return str(crc32(repr([stamp[:3] for _, stamp in self._of(files)]).encode()))

    def shares_settings(self, worktree: Worktree) -> bool:
        """Whether it has only those that hold for all of the repository."""
        own = f"{worktree.git_dir}/config.worktree"
        return bool(worktree.git_dir) and not (self._shared.conditions or self._stamp(own))

    def _outside_tree(self, worktree: Worktree) -> set[str]:
        sources = self._shared
        if worktree.git_dir and not self.shares_settings(worktree):
            sources = self._sources(worktree.git_dir)
        return {*sources.settings, *(os.path.join(worktree.root, file) for file in sources.rules)}

    @cached_property
    def _shared(self) -> Sources:
        """The main worktree's, which hold for each other one that has no settings of its own."""
        return self._sources(self._common_dir) if self._common_dir else config_sources.usual("")

    def _sources(self, git_dir: str) -> Sources:
        """Git's answer can name more files of settings, and then it depends on those too."""
        usual = config_sources.usual(self._common_dir)
        files = usual.settings | {f"{git_dir}/config.worktree"}
        while True:
            key = ("sources", git_dir, hash((self._variables, *self._of(files))))
            found = self._answers.one(key, lambda: config_sources.reported(git_dir))
            needed = found.settings
            if "onbranch" in found.conditions:
                needed |= {f"{git_dir}/HEAD", f"{git_dir}/reftable/tables.list"}
            if needed <= files:
                return Sources(files, usual.rules | found.rules, found.conditions)
            files |= needed

    @cached_property
    def _variables(self) -> tuple[tuple[str, str], ...]:
        environment = origin.environment()
        names = sorted(name for name in environment if name.startswith("GIT_") or name == "HOME")
        return tuple((name, environment[name]) for name in names)

    def _of(self, files: Iterable[str]) -> list[tuple[str, tuple[int, int, int, bool]]]:
        return [(file, stamp) for file in sorted(files) if (stamp := self._stamp(file))]

    def _stamp(self, file: str) -> system.Stamp:
        if file not in self._stamps:
            stamp = system.stamp(file)
            if stamp and os.path.islink(file):  # as into a repository of dotfiles
                stamp = system.stamp(os.path.realpath(file))
            self._stamps[file] = stamp
        return self._stamps[file]
