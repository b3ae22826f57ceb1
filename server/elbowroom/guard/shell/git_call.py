"""One run of git: its folder, settings, verb and options, once its aliases are resolved."""

import os
import re
import shlex
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property

from elbowroom import limits, system
from elbowroom.errors import GitError
from elbowroom.git import history, patches, repository, usage
from elbowroom.git.repository import Head, Worktree
from elbowroom.guard.shell import git_options
from elbowroom.guard.shell.options import Options
from elbowroom.guard.shell.parse import Command
from elbowroom.guard.shell.words import UNKNOWN, resolve
from elbowroom.repo.room import Room
from elbowroom.system import origin

# Git lists a command's options, but not its own.
_VALUED_BEFORE_VERB = (
    *("-C", "-c", "--work-tree", "--git-dir", "--namespace", "--config-env", "--attr-source"),
    *("--super-prefix", "--shallow-file"),
)
_WITH_SUBCOMMANDS = {"stash": "push", "worktree": "list", "history": "drop"}  # with a default
_WITHOUT_GIT = [usage.Option(("-m", "--message"), needs_value=True)]
_NESTED_ALIASES = 5


class GitCall:
    def __init__(
        self,
        room: Room,
        command: Command,
        never_aliases: Collection[str],
        understood: Collection[str],
        is_written: Callable[[str], bool],
    ) -> None:
        """`is_written` says whether the line has written a file by the time of this command."""
        self._room, self._command, self._is_written = room, command, is_written
        self._never_aliases, self._understood = never_aliases, understood
        self.problem: str | None = None
        self.alias_line: str | None = None  # what the shell runs for an alias that starts with "!"
        self.folder, self._config = command.folder, dict[str, str]()
        self.verb, *self._words = self._unaliased(command.words[1:]) or [""]

    @cached_property
    def _given(self) -> Options:
        given = git_options.read(self._words, self._known_options())
        if not (file := given.value("--pathspec-from-file")):
            return given
        listed = self._input() if file == "-" else self._text_of(self.folder, file)
        if listed is None:
            return given._replace(after_dashes=[":/"])  # it may name any file
        is_plain = given.has("--pathspec-file-nul")
        paths = (
            listed.split("\0")
            if is_plain
            else map(patches.unquoted, os.fsencode(listed).splitlines())
        )
        return given._replace(after_dashes=list(filter(None, paths)))

    def _known_options(self) -> list[usage.Option]:
        if self.verb not in self._understood or not any(
            word.startswith("-") and word.strip("-") for word in self._words
        ):
            return []
        subcommand = []
        if default := _WITH_SUBCOMMANDS.get(self.verb):
            subcommand = [self._words[0] if re.fullmatch("[a-z]+", self._words[0]) else default]
        try:
            return usage.options_of(self.verb, *subcommand)
        except GitError as error:  # options that are spelled out are still understood
            self.problem = str(error)
            return _WITHOUT_GIT

    def _input(self) -> str | None:
        """What it is given to read, where that is known."""
        program, *words = self._command.fed_by or [""]
        if self._command.input is not None:
            text = os.fsdecode(self._command.input)
            return None if re.search("[$`]", text) else text
        if any(UNKNOWN in word or word.startswith("-") for word in words) or not words:
            return None
        if program == "cat" and len(words) == 1:
            return self._text_of(self._command.folder, words[0])
        if program == "printf" and words[0] in (r"%s\n", r"%s\0"):
            return ("\n" if words[0].endswith("n") else "\0").join(words[1:])
        if program in ("echo", "printf") and not re.search(r"%|\\(?!n)", " ".join(words)):
            return " ".join(words).replace(r"\n", "\n")
        return None

    def _text_of(self, folder: str, name: str) -> str | None:
        file = resolve(folder, name)
        if file == UNKNOWN or not os.path.isfile(file) or self._is_written(system.canonical(file)):
            return None
        _, size, *_ = system.stamp(os.path.realpath(file)) or (0, 0)
        text = system.read_bytes(file) if size <= limits.SHELL_CHARS else None
        return None if text is None else os.fsdecode(text)

    def _past_global_options(self, words: list[str]) -> list[str]:
        at = 0
        while at < len(words) and words[at].startswith("-"):
            option, _, value = words[at].partition("=")
            if words[at] in _VALUED_BEFORE_VERB:
                at += 1
                value = words[at] if at < len(words) else ""
            at += 1
            if option in ("-C", "--work-tree"):
                folder = resolve(self.folder, value)
                self.folder = self._room.here.root if folder == UNKNOWN else folder
            elif option == "-c":
                key, has_value, setting = value.partition("=")
                self._config[key.lower()] = setting if has_value else "true"
            elif option == "--config-env":
                key, _, variable = value.rpartition("=")
                self._config[key.lower()] = origin.environment().get(variable, "true")
        return words[at:]

    def _unaliased(self, words: list[str]) -> list[str]:
        for _ in range(_NESTED_ALIASES):
            words = self._past_global_options(words)
            if not words or not (meaning := self._alias(words[0])):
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

    def _alias(self, verb: str) -> str | None:
        if verb in self._never_aliases:
            return None
        meaning = self._setting(f"alias.{verb}.command") or self._setting(f"alias.{verb.lower()}")
        with suppress(GitError):
            return None if meaning and usage.is_builtin(verb) else meaning
        return meaning

    def _worktree(self) -> Worktree | None:
        return repository.find_worktree(system.canonical(self.folder))

    def _head(self) -> Head:
        worktree = self._worktree()
        return self._room.head(worktree) if worktree else Head(None, None)

    def _setting(self, key: str) -> str | None:
        if key.lower() not in self._config and (worktree := self._worktree()):
            with suppress(GitError):
                return self._room.git.settings(worktree).get(key)
        return self._config.get(key.lower())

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
