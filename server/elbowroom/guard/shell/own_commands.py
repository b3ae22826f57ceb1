"""Elbowroom's own commands in a shell line, and the git commands that they stand for."""

import re
from typing import NamedTuple

from elbowroom import system
from elbowroom.git import repository, unmerged
from elbowroom.guard.shell import file_commands, options
from elbowroom.guard.shell.affected_files import AffectedFiles, How
from elbowroom.guard.shell.git_commands import GitStep, Step
from elbowroom.guard.shell.options import Options
from elbowroom.guard.shell.parse import Command
from elbowroom.guard.shell.words import UNKNOWN, resolve

_PROGRAM = re.compile(r"(?i)(^-m|^|[/\\])elbowroom(\.exe|\.cmd)?$")
_PYTHON = re.compile(r"(?i)(^|[/\\])py(thon[\d.]*)?(\.exe)?$")
_VALUED = ("-C", "-m", "--message", "--as", "--into", "--test")
_ONLY_YOURS = "Name only the files whose conflicts are yours: `elbowroom resolve FILE`."


class OwnCommand(NamedTuple):
    arguments: list[str]  # all that follow the program
    given: Options
    folder: str
    is_wrapped: bool  # by a program that may do more, such as `uv run`

    @property
    def verb(self) -> str:
        return next(iter(self.given.operands), "")

    def has(self, flag: str) -> bool:
        """Any start of a long flag stands for it."""
        return any(len(each) > 2 and flag.startswith(each) for each in self.given.flags)


class Deeds(NamedTuple):
    """What a command does, in git's terms."""

    git_verbs: tuple[str, ...] = ()
    effects: tuple[AffectedFiles | GitStep, ...] = ()
    brings_commits: bool = False
    runs_unknown: bool = False
    only_reads: bool = False


def find(command: Command) -> OwnCommand | None:
    words = command.words
    places = [at for at, word in enumerate(words) if _PROGRAM.search(word)]
    if not places or words[0] == "git" or file_commands.only_reads(command):
        return None
    if file_commands.affected_by(command) is not None:  # as in `rm -r elbowroom land`
        return None
    for at in places:
        given = options.read(words[at + 1 :], _VALUED)
        if given.operands and not _PROGRAM.search(given.operands[0]):  # `uvx --from elbowroom`
            folder = resolve(command.folder, given.value("-C") or ".")
            is_direct = at == 0 or (_PYTHON.search(words[0]) and "-m" in words[at - 1] + words[at])
            folder = command.folder if folder == UNKNOWN else folder
            return OwnCommand(words[at + 1 :], given, folder, not is_direct)
    return None


def deeds_of(command: OwnCommand) -> Deeds:
    """One that stands for no git command is judged by its effect alone, like any program."""
    verb = command.verb
    if command.given.has("-h") or command.has("--help"):
        return Deeds(only_reads=True)
    if verb == "commit":  # it takes nobody else's lines
        if command.has("--dry-run"):  # which needs an open call too, to know who runs it
            return Deeds()
        return Deeds(("commit",), (GitStep("elbowroom commit", Step.COMMIT, command.folder),))
    if verb == "resolve":
        return Deeds(only_reads=True) if command.has("--dry-run") else _resolve(command)
    if verb == "diff":
        return Deeds(only_reads=True)
    if verb == "undo":  # its open call tells it who runs it, and it refuses another's turn itself
        return Deeds()
    if verb == "tidy":  # it checks for itself all that the guard would, and never forces
        is_asked = command.has("--yes") or command.has("--undo") or UNKNOWN in command.arguments
        return Deeds(("worktree", "branch")) if is_asked else Deeds(only_reads=True)
    if verb == "land" and not command.has("--dry-run"):
        return _land(command)
    return Deeds(runs_unknown=True)


def _resolve(command: OwnCommand) -> Deeds:
    """It writes the unmerged files, and stages them as `git add` does."""
    worktree = repository.find_worktree(system.canonical(command.folder))
    paths = list(unmerged.entries(worktree.root)) if worktree else []
    files = AffectedFiles("elbowroom resolve", How.CHANGE, command.folder, None, by_git=True)
    if worktree and (named := command.given.paths[1:]):
        paths = files._replace(patterns=named).among(worktree, paths)
    files = files._replace(patterns=[f":(top,literal){p}" for p in paths], safe_way=_ONLY_YOURS)
    ways = (How.CHANGE, How.SWEEP, How.STAGE) if paths else ()
    return Deeds(("add",), tuple(files._replace(how=how) for how in ways))


def _land(command: OwnCommand) -> Deeds:
    """Like `git merge` and `git reset --keep`, it stops by itself where work is in the way."""
    if command.has("--undo"):
        step = GitStep("elbowroom land --undo", Step.UNDO_LANDING, command.folder)
        return Deeds(("merge",), (step,), brings_commits=True)
    return Deeds(("merge",), brings_commits=True, runs_unknown=True)  # such as its test
