"""One run of git: its folder, settings, verb and options, once its aliases are resolved."""

import os
import re
import shlex
from collections.abc import Collection
from contextlib import suppress

from elbowroom import system
from elbowroom.errors import GitError
from elbowroom.git import history, repository
from elbowroom.git.repository import Head, Worktree
from elbowroom.guard.shell import options
from elbowroom.guard.shell.parse import Command
from elbowroom.guard.shell.words import UNKNOWN, resolve
from elbowroom.repo.room import Room

_VALUED = (
    *("-m", "--message", "-F", "--file", "--author", "--date", "--onto", "--source", "--orphan"),
    *("--exclude", "--strategy", "-X", "--fixup", "--squash"),
)
_VALUED_IN = {
    "restore": ("-s",),
    "checkout": ("-b", "-B"),
    "switch": ("-c", "-C", "--create", "--force-create"),
    "clean": ("-e",),
    "commit": ("-C", "-c"),
    "rebase": ("-x", "--exec", "-s"),
}
# Git accepts any start of an option that is not ambiguous. These are the ones that do harm.
_SPELLED_OUT = ("--hard", "--force", "--discard-changes", "--amend", "--abort", "--detach")
_NESTED_ALIASES = 5


class GitCall:
    def __init__(self, room: Room, command: Command, known_verbs: Collection[str]) -> None:
        self._room, self._known_verbs = room, known_verbs
        self.alias_line: str | None = None  # what the shell runs for an alias that starts with "!"
        self.folder, self._config = command.folder, dict[str, str]()
        self.verb, *words = self._unaliased(command.words[1:]) or [""]
        self._words = words
        valued = (*_VALUED, *_VALUED_IN.get(self.verb, ()))
        merges = self.verb in (
            "checkout",
            "switch",
            "restore",
            "rebase",
            "branch",
        )  # `-m` has no value
        self._given = options.read(
            list(map(_in_full, words)), [v for v in valued if not (merges and v == "-m")]
        )

    def _past_global_options(self, words: list[str]) -> list[str]:
        at = 0
        while at < len(words) and words[at].startswith("-"):
            option, _, value = words[at].partition("=")
            if words[at] in ("-C", "-c", "--work-tree", "--git-dir", "--namespace"):
                at += 1
                value = words[at] if at < len(words) else ""
            at += 1
            if option in ("-C", "--work-tree"):
                folder = resolve(self.folder, value)
                self.folder = self._room.here.root if folder == UNKNOWN else folder
            elif option == "-c":
                key, _, setting = value.partition("=")
                self._config[key.lower()] = setting or "true"
        return words[at:]

    def _unaliased(self, words: list[str]) -> list[str]:
        for _ in range(_NESTED_ALIASES):
            words = self._past_global_options(words)
            if not words or words[0] in self._known_verbs:
                break
            if not (meaning := self._setting(f"alias.{words[0].lower()}")):
                break
            if meaning.startswith("!"):
                arguments = ("$unknown" if UNKNOWN in w else shlex.quote(w) for w in words[1:])
                self.alias_line = " ".join([meaning[1:], *arguments])
                worktree = self._worktree()
                self.folder = worktree.root if worktree else self.folder
                break
            try:
                words = [*shlex.split(meaning), *words[1:]]
            except ValueError:
                break
        return words

    def _worktree(self) -> Worktree | None:
        return repository.find_worktree(system.canonical(self.folder))

    def _head(self) -> Head:
        worktree = self._worktree()
        return self._room.head(worktree) if worktree else Head(None, None)

    def _setting(self, key: str) -> str | None:
        if key not in self._config and (worktree := self._worktree()):
            with suppress(GitError):
                return self._room.git.settings(worktree).get(key)
        return self._config.get(key)

    def _is_commit(self, name: str) -> bool:
        """As `checkout` and `reset` tell a commit from a path."""
        known = self._room.repository
        if name in ("-", "HEAD") or (known and known.branch_named(name.replace(UNKNOWN, ""))):
            return True
        file = resolve(self.folder, name)
        if file == UNKNOWN or os.path.lexists(file) or re.search(r"^:|[*?]", name):
            return False
        if known and known.branch_named(f"origin/{name}"):
            return True
        try:
            return history.commit_of(self.folder, name) is not None
        except GitError:  # a commit is the guess that guards more
            return True


def _in_full(word: str) -> str:
    return next((each for each in _SPELLED_OUT if len(word) > 3 and each.startswith(word)), word)
