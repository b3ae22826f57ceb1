"""A PowerShell command line, as the commands of `sh` that would do the same to files.

Only what is listed here counts as harmless. All else is an unknown program, judged by its effect.
"""

import re
from collections.abc import Iterator

from elbowroom import system
from elbowroom.guard.shell import powershell, words
from elbowroom.guard.shell.parse import APPEND, REPLACE, Command
from elbowroom.guard.shell.powershell import Statement, Word
from elbowroom.guard.shell.words import UNKNOWN, Allowance, resolve
from elbowroom.system import origin

# Each cmdlet's aliases, and the parameters that it takes by position.
_CMDLETS = {
    "remove-item": ("rm ri del erase rd rmdir", "path"),
    "copy-item": ("cp cpi copy", "path destination"),
    "move-item": ("mv mi move", "path destination"),
    "new-item": ("ni", "path"),
    "set-content": ("sc", "path value"),
    "add-content": ("ac", "path value"),
    "clear-content": ("clc", "path"),
    "out-file": ("", "path encoding"),
    "tee-object": ("tee", "path"),
    "get-content": ("cat gc type", "path"),
    "set-location": ("cd sl chdir", "path"),
    "push-location": ("pushd", "path"),
    "pop-location": ("popd", ""),
}
_NAMES = {name: full for full, (short, _) in _CMDLETS.items() for name in (full, *short.split())}
_ALSO_PROGRAMS = ("rm", "cp", "mv", "tee", "cat")  # except on Windows
_READERS = (
    "get-childitem", "gci", "dir", "get-item", "gi", "get-location", "gl", "test-path",
    "resolve-path", "select-string", "sls", "select-object", "select", "sort-object",
    "measure-object", "format-table", "ft", "format-list", "fl", "out-string", "out-null",
    "write-output", "write-host", "get-date", "get-command", "get-process", "start-sleep",
)  # fmt: skip
# Any other parameter, such as -Exclude, may change which files are meant.
_SWITCHES = ("recurse", "force", "append", "noclobber", "nonewline", "raw", "whatif")
_IDLE_SWITCHES = ("confirm", "verbose", "passthru")
_VALUED = (
    "path", "literalpath", "filepath", "destination", "value", "itemtype", "encoding",
    "totalcount", "tail", "erroraction",
)  # fmt: skip
_SYNONYMS = {"ea": "erroraction", "lp": "literalpath", "type": "itemtype", "r": "recurse"}

Parameters = dict[str, list[str]]


def commands_in(line: str, folder: str, assumed: str) -> Iterator[Command]:
    """Translates a PowerShell line into POSIX commands.

    `assumed` stands for a folder that only the running shell could work out.
    """
    reader = _Reader(folder, assumed)
    for statement in powershell.statements_in(line.encode(errors="replace").decode()):
        yield from reader.commands(statement)


def line_run_by(command: Command) -> str | None:
    """The line that `pwsh -Command …` is given."""
    program, *arguments = command.words
    if program.lower().removesuffix(".exe") in ("pwsh", "powershell"):
        for at, word in enumerate(arguments):
            if word.lower() in ("-c", "-command"):
                return " ".join(arguments[at + 1 :]).replace(UNKNOWN, "$unknown")
    return None


class _Reader:
    def __init__(self, folder: str, assumed: str) -> None:
        self._folder, self._assumed = folder, assumed
        self._pushed: list[str] = []
        self._variables = {"home": system.home(origin.environment()), "true": "1", "false": ""}
        self._files_read: set[str] = set()
        self._piped_text: str | None = None
        self._allowance = Allowance()

    def commands(self, statement: Statement) -> Iterator[Command]:
        self._variables["pwd"] = self._folder
        values = [self._value(word) for word in statement.words]
        is_command = bool(values) and (statement.is_called or statement.words[0].is_bare)
        is_text = not is_command and len(values) == 1 and statement.is_plain
        text = values[0] if is_text and values != [UNKNOWN] else None
        if not statement.is_plain or (values and not is_command and text is None):
            yield Command([UNKNOWN], self._folder)
        if is_command:
            yield from self._command(statement, values)
        for operator, target in statement.redirections:
            file = self._value(target).replace("\\", "/")
            if target.source.lower() not in ("$null", "nul", "/dev/null"):
                yield self._write(file, text, appends=operator.endswith(">>"))
        if statement.assigns:
            self._variables[statement.assigns] = (not statement.is_piped and text) or UNKNOWN
        self._piped_text = text if statement.is_piped else None

    def _value(self, word: Word) -> str:
        value = word.value(self._variables)
        return value if self._allowance.spend(len(value)) else UNKNOWN

    def _command(self, statement: Statement, values: list[str]) -> Iterator[Command]:
        name = values[0].lower()
        program = re.split(r"[\\/]", name)[-1].removesuffix(".exe")
        if name in _READERS:
            yield Command(["true"], self._folder)
        elif name not in _NAMES:
            is_followed = program in ("git", "elbowroom", "python")
            yield Command([program if is_followed else values[0], *values[1:]], self._folder)
        elif (given := _bound(_NAMES[name], statement.words[1:], values[1:])) is None:
            if _NAMES[name].endswith("-location"):
                self._folder = self._assumed
            as_program = [name, *values[1:]] if name in _ALSO_PROGRAMS else [UNKNOWN]
            yield Command(as_program, self._folder)
        elif "whatif" not in given:
            is_shown = not (statement.is_piped or statement.is_nested or statement.assigns)
            for command in self._cmdlet(_NAMES[name], given, is_shown):
                yield command._replace(typed_name=values[0])

    def _cmdlet(self, name: str, given: Parameters, is_shown: bool) -> Iterator[Command]:
        paths, folder = self._paths(given), self._folder
        if name.endswith("-location"):
            self._change_folder(name, paths[0])
        elif name == "get-content":
            self._files_read.update(resolve(folder, path) for path in paths)
            yield Command([*_printer(given), *paths] if is_shown else ["true"], folder)
        elif name == "remove-item":
            program = ["rm", "-r"] if "recurse" in given else ["rm"]
            yield Command([*program, "--", *paths], folder)
        elif name in ("copy-item", "move-item"):
            target = given.get("destination", ["."])[0].replace("\\", "/")
            move = ["mv"] if "force" in given else ["mv", "-n"]
            program = ["cp"] if name == "copy-item" else move
            yield Command([*program, "--", *paths, target], folder)
        elif name == "new-item" and not "file".startswith(given.get("itemtype", [""])[0].lower()):
            yield Command([UNKNOWN], folder)  # a folder or a link
        else:
            keeps = name == "add-content" or "append" in given or "noclobber" in given
            keeps |= name == "new-item" and "force" not in given
            text = "\n".join(given["value"]) if "value" in given else self._piped_text
            for path in paths:
                yield self._write(path, text, appends=keeps)

    def _write(self, path: str, text: str | None, *, appends: bool) -> Command:
        """The command for a write. `(Get-Content a) … | Set-Content a` is like `sed -i`."""
        in_place = appends or resolve(self._folder, path) in self._files_read
        content = None if text is None or UNKNOWN in text else f"{text}\n".encode()
        return Command([APPEND if in_place else REPLACE, path], self._folder, content)

    def _paths(self, given: Parameters) -> list[str]:
        """The paths that a cmdlet acts on. Wildcards count in quotes; piped paths are unknown."""
        paths = [path.replace("\\", "/") for path in given.get("literalpath", ())]
        for path in (*given.get("path", ()), *given.get("filepath", ())):
            pattern = path.replace("\\", "/")
            is_glob = re.search(r"[*?\[]", pattern)
            found = words.matches(pattern, self._folder, self._allowance) if is_glob else []
            paths += found or [pattern]
        return paths or [UNKNOWN]

    def _change_folder(self, name: str, path: str) -> None:
        if name == "push-location":
            self._pushed.append(self._folder)
        is_back = name == "pop-location" and self._pushed
        target = self._pushed.pop() if is_back else resolve(self._folder, path)
        self._folder = self._assumed if target == UNKNOWN or path in ("-", "+") else target


def _printer(given: Parameters) -> list[str]:
    for parameter, program in (("totalcount", "head"), ("tail", "tail")):
        if parameter in given:
            return [program, "-n", given[parameter][0]]
    return ["cat"]


def _bound(cmdlet: str, arguments: list[Word], values: list[str]) -> Parameters | None:
    """Each parameter's values, by its full name. None if a word is not understood."""
    given: Parameters = {}
    unnamed: list[list[str]] = []
    filling, awaited = list[str](), ""
    for word, value in zip(arguments, values, strict=True):
        if word.follows_comma:
            filling.append(value)
        elif awaited:
            filling = given[awaited] = [value]
            awaited = ""
        elif re.match(r"--?[A-Za-z]", word.source):
            name = _parameter(word.source[1:].partition(":")[0].lower())
            attached = value.partition(":")[2] if value != UNKNOWN else UNKNOWN
            if name is None or (name in _SWITCHES and attached == UNKNOWN):
                return None
            if name in _VALUED and not attached:
                awaited = name
            elif attached or ":" not in word.source:  # `-Force:$false` is as if not given
                filling = given[name] = [attached]
        else:
            unnamed.append(filling := [value])
    taken = {"path" if name.endswith("path") else name for name in given}
    free = [name for name in _CMDLETS[cmdlet][1].split() if name not in taken]
    return None if len(unnamed) > len(free) else given | dict(zip(free, unnamed, strict=False))


def _parameter(start: str) -> str | None:
    """A parameter's full name. PowerShell accepts any start that is not ambiguous."""
    names = [name for name in (*_SWITCHES, *_IDLE_SWITCHES, *_VALUED) if name.startswith(start)]
    return _SYNONYMS.get(start) or (names[0] if len(names) == 1 else None)
