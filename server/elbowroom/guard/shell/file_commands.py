"""What the usual programs do to the files that they name, and which programs only read."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice

from elbowroom import limits, system
from elbowroom.checkpoints import rebuilt
from elbowroom.guard.shell import options
from elbowroom.guard.shell.affected_files import AffectedFiles, How
from elbowroom.guard.shell.parse import APPEND, REPLACE, Command
from elbowroom.guard.shell.words import UNKNOWN, resolve

_PRINTERS = ("cat", "head", "tail", "sed", "nl", "bat", "less")
_READERS = (
    *_PRINTERS,
    *("ls", "pwd", "echo", "printf", "true", "false", ":", "test", "[", "sleep", "date", "exit"),
    *("grep", "egrep", "fgrep", "rg", "ag", "find", "fd", "tree", "stat", "file", "du", "df"),
    *("wc", "sort", "uniq", "cut", "tr", "tac", "diff", "cmp", "comm", "jq", "od", "column"),
    *("which", "type", "whoami", "id", "uname", "hostname", "ps", "printenv", "set", "seq"),
    *("basename", "dirname", "realpath", "readlink", "md5sum", "sha1sum", "sha256sum"),
)
# Words that make a reader write, or run something.
_WRITING_WORDS = {
    "find": r"-(delete|exec|execdir|ok|okdir|fprint.*|fls)$",
    "fd": r"-[a-zA-Z]*[xX]$|--exec",
    "sort": r"-[a-zA-Z]*o|--output",
    "tree": r"-o$",
    "rg": r"--pre",
    "sed": r"-[a-zA-Z]*[if]|--in-place|--file|.*(^|[^a-zA-Z])g?[wWe]( |$)",
}
_FILES_READ = 5
_ENTRIES_WALKED = 5000
_ONLY_YOURS = "Name only your own files."
_EDIT_INSTEAD = "Read the file and change only your part of it, or write to a new file."


def only_reads(command: Command) -> bool:
    program, *words = command.words
    if program == "uniq" and len(options.read(words).paths) > 1:
        return False
    writing = _WRITING_WORDS.get(program)
    return program in _READERS and not any(
        word == UNKNOWN or re.match(writing, word[:1000]) for word in words if writing
    )


def files_printed(commands: list[Command]) -> list[tuple[str, int, int | None]]:
    """Each with its first and last line. Some agents have no tool for reading, and print files."""
    # What goes into a file, the agent has not seen.
    redirected = {at - 1 for at, each in enumerate(commands) if each.words[0] in (REPLACE, APPEND)}
    named = {
        resolve(command.folder, word): command
        for at, command in enumerate(commands)
        if command.words[0] in _PRINTERS and only_reads(command) and at not in redirected
        for word in command.words[1:]
    }
    found = [file for file in named if file != UNKNOWN and os.path.isfile(file)][:_FILES_READ]
    return [(file, *_lines_printed(named[file], file)) for file in found]


def _lines_printed(command: Command, file: str) -> tuple[int, int | None]:
    program, arguments = command.words[0], " ".join(command.words[1:20])
    if program == "sed" and (span := re.search(r"-n (\d{1,9})(?:,(\d{1,9}|\$))?p ", arguments)):
        return max(int(span[1]), 1), None if span[2] == "$" else int(span[2] or span[1])
    if program not in ("head", "tail"):
        return 1, None
    count = re.search(r"(?:^| )-(?:n ?|-lines=)?(\+?)(\d{1,9}) ", arguments)
    number = int(count[2]) if count else 10
    if program == "head":
        return 1, number
    if count and count[1]:
        return max(number, 1), None
    is_small = os.path.getsize(file) <= limits.FILE_BYTES
    total = (system.read_bytes(file) or b"").count(b"\n") if is_small else 0
    return max(total - number + 1, 1), None


def affected_by(command: Command) -> list[AffectedFiles] | None:
    """None for a program of which nothing is known."""
    describe = _PROGRAMS.get(command.words[0])
    return list(describe(command)) if describe else None


def _files(command: Command, how: How, patterns: list[str], recursive: bool) -> AffectedFiles:
    safe_way = _ONLY_YOURS if how is How.DISCARD else _EDIT_INSTEAD
    name, folder = command.typed_name or command.words[0], command.folder
    unlinks = command.words[0] in ("rm", "unlink", "rimraf", "trash", "find", "mv")
    return AffectedFiles(
        name, how, folder, patterns, unlinks=unlinks, recursive=recursive, safe_way=safe_way
    )


def _redirection(command: Command) -> Iterator[AffectedFiles]:
    how = How.REPLACE if command.words[0] == REPLACE else How.CHANGE
    yield _files(command, how, command.words[1:], False)._replace(content=command.input)


def _remove(command: Command) -> Iterator[AffectedFiles]:
    given = options.read(command.words[1:])
    recursive = given.has("-r", "-R", "--recursive") or command.words[0] in ("rimraf", "trash")
    yield _files(command, How.DISCARD, given.paths, recursive)


def _truncate(command: Command) -> Iterator[AffectedFiles]:
    given = options.read(command.words[1:], ("-s", "--size", "-r", "--reference"))
    how = How.CHANGE if (given.value("-s", "--size") or "").startswith(("+", "-")) else How.REPLACE
    yield _files(command, how, given.paths, False)._replace(content=b"")


def _tee(command: Command) -> Iterator[AffectedFiles]:
    given = options.read(command.words[1:])
    how = How.CHANGE if given.has("-a", "--append") else How.REPLACE
    yield _files(command, how, given.paths, False)._replace(content=command.input)


def _dd(command: Command) -> Iterator[AffectedFiles]:
    targets = [word.removeprefix("of=") for word in command.words if word.startswith("of=")]
    yield _files(command, How.REPLACE, targets, False)


def _copy(command: Command) -> Iterator[AffectedFiles]:
    """Also `mv`, `ln` and `install`. A move is no loss of its source, whose lines go along."""
    given = options.read(command.words[1:], ("-t", "--target-directory", "-m", "-S"))
    folder = given.value("-t", "--target-directory")
    *sources, target = [*given.paths, folder] if folder else given.paths or [""]
    into_folder = (place := resolve(command.folder, target)) != UNKNOWN and os.path.isdir(place)
    inside = into_folder and not given.has("-T")
    targets = [os.path.join(target, os.path.basename(s.rstrip("/"))) for s in sources]
    replaced = [
        file
        for source, name in zip(
            sources, targets if inside else [target] * len(sources), strict=True
        )
        for file in _written_by_copy(resolve(command.folder, source), name)
    ]
    spares = given.has("-n", "--no-clobber") or (command.words[0] == "ln" and not given.has("-f"))
    if not spares:
        yield _files(command, How.REPLACE, replaced, False)
    moved = sources if command.words[0] == "mv" else []
    yield _files(command, How.CHANGE, [*moved, *(replaced if spares else ())], True)


def _written_by_copy(source: str, target: str) -> Iterator[str]:
    if source == UNKNOWN or not os.path.isdir(source):
        yield target
        return
    for number, (folder, _, names) in enumerate(os.walk(source)):
        if number == 200:  # the effect tells of the rest
            return
        yield from (os.path.join(target, os.path.relpath(folder, source), name) for name in names)


def _in_place(command: Command) -> Iterator[AffectedFiles]:
    """`sed -i` and `perl -i`."""
    words = command.words[1:]
    if any(re.match(r"-[a-zA-Z0-9]*i|--in-place", word) for word in words):
        # The ending of a backup, as in `-i.bake`, must not be read as more flags.
        words = [re.sub(r"^(-[a-zA-Z0-9]*i)\W.*", r"\1", word) for word in words if word]
        scripts = ("-e", "-f", "--expression", "--file", *(["-E"] * (command.words[0] == "perl")))
        given = options.read(words, scripts)
        yield _files(command, How.CHANGE, given.paths[not given.has(*scripts) :], False)


def _touch(command: Command) -> Iterator[AffectedFiles]:
    """It and its like change no text."""
    yield from ()


def _find(command: Command) -> Iterator[AffectedFiles]:
    """Only a plain search by name is followed. Any other is judged by its effect."""
    words = command.words[1:]
    first = next((at for at, word in enumerate(words) if word[:1] in "-(!"), len(words))
    starts, tests = words[:first] or ["."], words[first:]
    end = next((at for at, word in enumerate(tests) if word in ("-delete", "-exec")), None)
    if end is None or not (tests[end] == "-delete" or tests[end + 1 : end + 2] == ["rm"]):
        return
    asked = dict(zip(tests[0:end:2], tests[1:end:2], strict=False))
    if not asked.keys() <= {"-name", "-type", "-mindepth", "-maxdepth"} or end != 2 * len(asked):
        return
    names, kind = (asked["-name"],) if "-name" in asked else (), asked.get("-type")
    is_whole = tests[end] == "-exec" and options.read(tests[end + 2 :]).has(
        "-r", "-R", "--recursive"
    )
    if "-maxdepth" in asked or (is_whole and kind == "d"):
        found = [path for start in starts for path in _found(command.folder, start, asked)]
        yield _files(command, How.DISCARD, found, is_whole)
    elif kind in (None, "f"):
        yield _files(command, How.DISCARD, starts, True)._replace(names=names)


def _found(folder: str, start: str, tests: dict[str, str]) -> Iterator[str]:
    """What `find` would list, as far as a quick walk gets."""
    top, kind = resolve(folder, start), tests.get("-type")
    least, most = tests.get("-mindepth", "0"), tests.get("-maxdepth", "99")
    if top == UNKNOWN or not (least.isdecimal() and most.isdecimal()):
        return
    waiting = [(top, 0)]
    for path, depth in islice(waiting, _ENTRIES_WALKED):
        is_folder = os.path.isdir(path) and not os.path.islink(path)
        is_named = fnmatchcase(os.path.basename(path), tests.get("-name", "*"))
        if depth >= int(least) and is_named and kind in (None, "d" if is_folder else "f"):
            yield path
        elif is_folder and depth < int(most) and not (depth and rebuilt.is_such_a_folder(path)):
            with suppress(OSError):
                waiting += [(f"{path}/{name}", depth + 1) for name in os.listdir(path)]


_PROGRAMS: dict[str, Callable[[Command], Iterator[AffectedFiles]]] = {
    **dict.fromkeys((REPLACE, APPEND), _redirection),
    **dict.fromkeys(("rm", "unlink", "shred", "rimraf", "trash"), _remove),
    **dict.fromkeys(("cp", "mv", "ln", "install"), _copy),
    **dict.fromkeys(("sed", "gsed", "perl"), _in_place),
    **dict.fromkeys(("touch", "mkdir", "rmdir", "chmod"), _touch),
    "truncate": _truncate,
    "tee": _tee,
    "dd": _dd,
    "find": _find,
}
