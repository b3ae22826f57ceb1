"""The ways in which people and agents write a path. A name that exists is never reinterpreted."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import unquote

from elbowroom import system
from elbowroom.errors import ElbowroomError
from elbowroom.system import origin
from elbowroom.text import one_line

_FILE_URI = re.compile(r"file:(?://([^/]*)|(?=/))(.*)", re.IGNORECASE | re.DOTALL)
_OTHER_URI = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/|(untitled):")
_HOME = re.compile(r"~(?:$|[\w.-]*/)")
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_VARIABLE = re.compile(r"(?:\$\{\w+\}|\$[A-Z_]+|%[A-Z_]+%)/")
_BRACES = re.compile(r"\{[^{},]*,[^{}]*\}")
_QUOTED = re.compile(r"""(["'`])(.+)\1|<(.+)>""")
# As in a.py:12, a.py:12:5, a.py:12-20, a.py#L12-L20 and a.py(12,5).
_NUMBER = r"\d{1,9}"
_POSITION = re.compile(
    rf"(?<=[^/])(?::L?{_NUMBER}(?:[:,-]L?{_NUMBER}){{0,3}}:?"
    rf"|#L{_NUMBER}(?:[C,]{_NUMBER})?(?:-L?{_NUMBER}(?:[C,]{_NUMBER})?)?"
    rf"|\({_NUMBER}, ?{_NUMBER}\))$"
)
_SHELL_ESCAPE = re.compile(r"\\([ \[\]()$&'])")


def local(name: str) -> str:
    """The path that a `file:` URI or a leading `~` stands for. Other URIs are refused."""
    if uri := _FILE_URI.fullmatch(name):
        return _of_file_uri(name, uri[1] or "", unquote(uri[2], errors="surrogateescape"))
    if uri := _OTHER_URI.match(name):
        scheme = one_line(uri[1] or uri[2])
        raise ElbowroomError(f"{one_line(name)} is a URI ({scheme}:); give the file's path")
    if os.name != "nt" and _DRIVE.match(name):
        raise ElbowroomError(
            f"{one_line(name)} is a Windows path; give it from the repository's root"
        )
    return system.expand_user(name, origin.environment()) if _HOME.match(name) else name


def _of_file_uri(uri: str, host: str, path: str) -> str:
    is_here = host.lower() in ("", "localhost")
    if os.name == "nt":
        return path.removeprefix("/") if is_here else f"//{host}{path}"
    if not (is_here and path):
        raise ElbowroomError(
            f"{one_line(uri)} names no file on this machine; give a path, or file:///absolute/path"
        )
    return path


def meant(name: str, exists: Callable[[str], bool]) -> str:
    """The first reading that exists. For a new file, the plainest one whose folder does."""
    readings = [name]
    for reading in _plainer(name):
        if reading and reading != readings[-1]:
            if exists(readings[-1]):
                return readings[-1]
            readings.append(reading)
    plainest = readings[-1]
    guesses = [guess for guess in _guesses(plainest) if guess and guess != plainest]
    has_shell_syntax = _VARIABLE.match(plainest) or _BRACES.search(plainest)
    if len(readings) == 1 and not guesses and not has_shell_syntax:
        return name
    if found := next(filter(exists, [plainest, *guesses]), None):
        return found
    for reading in reversed(readings):
        if (folder := os.path.dirname(reading)) and exists(folder):
            plainest = reading
            break
    if _BRACES.search(os.path.basename(plainest)) or (
        has_shell_syntax and not exists(os.path.dirname(plainest))
    ):
        raise ElbowroomError(f"{one_line(name)}: variables and braces are not expanded in a path")
    return plainest


def _plainer(name: str) -> Iterator[str]:
    """The name after each step that takes off what is hardly ever part of one."""
    yield (name := name.strip())
    if quoted := _QUOTED.fullmatch(name):
        yield (name := quoted[2] or quoted[3])
    yield (name := _POSITION.sub("", name))
    if "/" in name or "\\ " in name:
        yield (name := _SHELL_ESCAPE.sub(r"\1", name))
    yield (name := name.replace("\\", "/"))
    if not _FILE_URI.match(name):  # `local` decodes that
        with suppress(UnicodeDecodeError):
            yield unquote(name, errors="strict")


def _guesses(name: str) -> Iterator[str]:
    """For `@a.py`, `a.py::test_one` and `a.md#usage`, which could as well be new files' names."""
    yield (name := name.removeprefix("@"))
    folder, slash, file = name.rpartition("/")
    if stem := re.split("[:#]", file, maxsplit=1)[0]:
        yield folder + slash + stem
