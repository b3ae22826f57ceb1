"""All that can be known of a shell command line before it runs."""

import os
from dataclasses import dataclass, field

from elbowroom import limits, system
from elbowroom.errors import GitError
from elbowroom.guard.shell import cmdlets, file_commands, own_commands, parse
from elbowroom.guard.shell.affected_files import AffectedFiles, How
from elbowroom.guard.shell.git_commands import SWITCH, GitCommand, GitStep, Step
from elbowroom.guard.shell.own_commands import Deeds, OwnCommand
from elbowroom.guard.shell.parse import Command
from elbowroom.guard.shell.words import UNKNOWN, resolve
from elbowroom.repo.room import Room

_MOST_MENTIONED = 200
_NESTED_ALIASES = 2
_MOST_COMMANDS = 300  # that write; of a longer line, only the effect tells the rest
_MOST_APART = 30


@dataclass
class Script:
    line: str
    folder: str
    commands: list[Command] = field(default_factory=list)
    files: list[AffectedFiles] = field(default_factory=list)
    steps: list[GitStep] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # those in which something may write
    git_verbs: list[str] = field(default_factory=list)
    brings_commits: bool = False
    runs_unknown: bool = False  # a program that may write anything
    problem: str | None = None
    gap: str | None = None  # why some of what it destroys could not be worked out

    @property
    def could_write(self) -> bool:
        return bool(self.folders)

    @property
    def destroys(self) -> bool:
        drops_refs = any(each.step is Step.DROP_REF for each in self.steps)
        return drops_refs or any(each.how.destroys for each in self.files)

    def own_commands(self) -> list[OwnCommand]:
        return list(filter(None, map(own_commands.find, self.commands)))

    def removed_folders(self) -> dict[str, str]:
        """Those that it removes whole, each with the command's name."""
        return {
            place: each.name
            for each in self.files
            if each.how is How.DISCARD and each.recursive and not (each.by_git or each.names)
            for place in each.places()
            if os.path.isdir(place) and not os.path.islink(place)
        }

    def writes(self, file: str) -> bool:
        """Whether it names this canonical path as one that it writes."""
        return any(each.how.writes and file in each.places() for each in self.files)

    def mentioned(self) -> list[str]:
        """Canonical paths that it writes, works in, or gives to a program that could write."""
        named = {
            path
            for command in self.commands
            if not file_commands.only_reads(command)
            for word in command.words[1:_MOST_MENTIONED]
            if (path := resolve(command.folder, word)) != UNKNOWN
        }
        existing = [system.canonical(path) for path in sorted(named) if os.path.exists(path)]
        written = [place for each in self.files for place in each.places()]
        return list(dict.fromkeys([*map(system.canonical, self.folders), *written, *existing]))


def read(room: Room, line: str, folder: str, *, powershell: bool = False) -> Script:
    script = Script(line, folder)
    if len(line) > limits.SHELL_CHARS:  # it is still judged by its effect
        script.folders, script.runs_unknown = [folder], True
        script.problem = f"a shell command of over {limits.SHELL_CHARS:,} characters is not read"
        return script
    reader = cmdlets.commands_in if powershell else parse.commands_in
    script.commands = list(reader(line, folder, room.here.root))
    if len(script.commands) > _MOST_COMMANDS:
        writing = {repr(c): c for c in script.commands if not file_commands.only_reads(c)}
        script.commands = list(writing.values())[:_MOST_COMMANDS]
        script.runs_unknown = len(writing) > _MOST_COMMANDS
        script.folders = [folder] * script.runs_unknown
    for command in script.commands:
        _add(room, script, command, _NESTED_ALIASES)
    script.folders = list(dict.fromkeys(script.folders))
    inputs = _inputs(script.commands) if script.destroys else set()
    script.files = [part for each in script.files for part in _split_by_source(each, inputs)]
    if len(script.files) > _MOST_APART:
        script.files = _joined(script.files)
    script.files = [each.with_patterns_resolved() for each in script.files]
    return script


def _joined(files: list[AffectedFiles]) -> list[AffectedFiles]:
    """Each is compared with every uncommitted file, so those of one kind are compared together."""
    kinds: dict[object, AffectedFiles] = {}
    patterns: dict[AffectedFiles, list[str]] = {}
    for number, each in enumerate(files):
        if each.patterns is None or each.content or any(p[:1] == ":" for p in each.patterns):
            kinds[number] = each
        else:
            kind = each._replace(patterns=None)
            patterns.setdefault(kind, []).extend(each.patterns)
            kinds[kind] = kind._replace(patterns=patterns[kind])
    return list(kinds.values())


def _add(room: Room, script: Script, command: Command, aliases_left: int) -> None:
    if command.words[0] == "git":
        git = GitCommand(room, command, script.git_verbs, script.writes)
        try:
            lines = git.lines_run() if aliases_left else []
            for line, folder in (each for each in lines if len(each[0]) <= limits.PATH_CHARS):
                for inner in parse.commands_in(line, folder, room.here.root):
                    _add(room, script, inner, aliases_left - 1)
            if not (git.alias_line and lines and len(git.alias_line) <= limits.PATH_CHARS):
                _add_git(script, git)
        except GitError as error:
            script.gap, script.runs_unknown = str(error), True
            script.folders.append(git.folder)
        script.problem = script.problem or git.problem
    elif aliases_left and 0 < len(line := cmdlets.line_run_by(command) or "") <= limits.PATH_CHARS:
        script.folders.append(command.folder)
        script.runs_unknown = True  # its profile may do anything
        for inner in cmdlets.commands_in(line, command.folder, room.here.root):
            _add(room, script, inner, aliases_left - 1)
    elif own := own_commands.find(command):
        _add_own(script, command, own)
    elif not file_commands.only_reads(command):
        known = file_commands.affected_by(command)
        script.files += known or []
        script.folders.append(command.folder)
        is_open_ended = command.words[0] in ("find", "perl") or UNKNOWN in command.words
        script.runs_unknown |= known is None or is_open_ended


def _add_git(script: Script, git: GitCommand) -> None:
    if not git.only_reads:
        deeds = Deeds((git.verb,), tuple(git.effects()), git.brings_commits, not git.is_understood)
        _add_deeds(script, git.folder, deeds)


def _add_deeds(script: Script, folder: str, deeds: Deeds) -> None:
    verbs = list(deeds.git_verbs)
    for effect in deeds.effects:
        if isinstance(effect, GitStep):
            verbs += [SWITCH] if effect.step is Step.SWITCH else []
            script.steps.append(effect._replace(follows_writes=script.could_write))
        else:
            script.files.append(effect)
    script.folders.append(folder)
    script.git_verbs = list(dict.fromkeys([*script.git_verbs, *verbs]))
    script.brings_commits |= deeds.brings_commits
    script.runs_unknown |= deeds.runs_unknown


def _add_own(script: Script, command: Command, own: OwnCommand) -> None:
    try:
        deeds = own_commands.deeds_of(own)
    except GitError as error:
        script.problem, deeds = script.problem or str(error), Deeds(runs_unknown=True)
    if own.is_wrapped:
        script.folders.append(command.folder)
        script.runs_unknown = True
    if not deeds.only_reads:
        _add_deeds(script, own.folder, deeds)


def _inputs(commands: list[Command]) -> set[str]:
    """The files that are given to a filter, such as `sort` or `awk`."""
    return {
        resolve(command.folder, word)
        for command in commands
        if command.words[0] != "git" and not file_commands.affected_by(command)
        if command.words[0] not in ("cat", "ls", "echo", "test", "[", "wc", "diff", "python")
        for word in command.words[1:_MOST_MENTIONED]
    }


def _split_by_source(affected: AffectedFiles, inputs: set[str]) -> list[AffectedFiles]:
    """`sort a > b && mv b a` changes a file in place, though its last step replaces it."""
    if affected.how is not How.REPLACE or affected.name not in ("mv", "cp"):
        return [affected]
    patterns = affected.patterns or []
    filtered = [each for each in patterns if resolve(affected.folder, each) in inputs]
    replaced = [each for each in patterns if resolve(affected.folder, each) not in inputs]
    return [
        affected._replace(patterns=replaced),
        affected._replace(how=How.CHANGE, patterns=filtered),
    ]
