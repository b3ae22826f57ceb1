"""What a shell makes of one word: its variables, braces, quotes and globs."""

import glob
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from elbowroom import limits, system
from elbowroom.git import repository
from elbowroom.system import origin

UNKNOWN = "\0"
"""Stands for a word that only the running shell could work out."""

ELSEWHERE = os.path.join(os.devnull, "temporary")
"""Stands for a new temporary file or folder, which is nobody's work."""

CHANGED_FILES = r"git (?:diff (?:HEAD )?--name-only(?: HEAD)?|ls-files (?:-m|--modified))(?: -z)?"
"""Commands that list every changed file, for which git's `:/` can stand."""

_MOST_WORDS = 5000
_GLOB_COST = 2000  # of the allowance, for reading the folders
_PLAIN = re.compile(r"[^\s'\"\\$`{*?\[]*")
_LITERAL = re.compile(r""""[^"$`\\]*"|'[^'$]*'""")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*|[1-9@*])|\{(\w+|@)(?:\[[@*]\])?\})")
_SUBSTITUTION = re.compile(r"\$\((pwd|mktemp|git rev-parse --show-toplevel)\b[^()]{0,200}\)")
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}|\{(\d{1,4})\.\.(\d{1,4})\}")


@dataclass
class Allowance:
    """The characters that a whole line may still expand to. `a=$a$a` doubles them each time."""

    left: int = 1_000_000

    def spend(self, characters: int) -> bool:
        if characters > self.left:
            self.left -= min(self.left, limits.PATH_CHARS)  # asking has taken time too
            return False
        self.left -= characters
        return True


def resolve(folder: str, name: str) -> str:
    """UNKNOWN if the name is."""
    if UNKNOWN in name:
        return UNKNOWN
    joined = os.path.join(folder, system.expand_user(name, origin.environment()))
    unusable = UNKNOWN in joined or len(joined) > limits.PATH_CHARS
    return UNKNOWN if unusable else os.path.normpath(joined)


def expand(
    text: str,
    folder: str,
    variables: Mapping[str, Sequence[str]],
    allowance: Allowance,
    *,
    globs: bool,
) -> list[str]:
    """A variable with several values, such as an array, gives a word for each."""
    if _PLAIN.fullmatch(text):
        return [text]
    if _LITERAL.fullmatch(text):
        return [text[1:-1]]
    if len(text) > limits.PATH_CHARS:  # a message or a script, and no path
        return [_unquoted(text) if text[0] == "'" or not re.search("[$`]", text) else UNKNOWN]
    words: list[str] = []
    for substituted in _with_variables(text, folder, variables, allowance, splits=globs):
        if re.search("[$`]", _masked(substituted, "'\\")):
            return [UNKNOWN]
        for spelled in _with_braces(substituted, allowance):
            word = _unquoted(spelled)
            is_glob = globs and re.search(r"[*?\[]", _masked(spelled, "'\"\\"))
            words += (matches(word, folder, allowance) if is_glob else None) or [word]
    return words[:_MOST_WORDS]


def _masked(text: str, quotes: str) -> str:
    """The same length, with what these kinds of quote protect blanked out."""
    return _QUOTED.sub(lambda m: " " * len(m[0]) if m[0][0] in quotes else m[0], text)


def _unquoted(text: str) -> str:
    try:
        return "".join(shlex.split(text))
    except ValueError:
        return UNKNOWN


def _with_variables(
    text: str,
    folder: str,
    variables: Mapping[str, Sequence[str]],
    allowance: Allowance,
    *,
    splits: bool,
) -> list[str]:
    known = {"PWD": [folder], "HOME": [system.home(origin.environment())], **variables}
    text = re.sub(rf"\$\({CHANGED_FILES}\)", ":/", text)
    text = _SUBSTITUTION.sub(lambda found: _output_of(found[1], folder), text)
    texts, outside_quotes = [text], _masked(text, '"')
    for found in reversed(list(_VARIABLE.finditer(_masked(text, "'\\")))):
        values = known.get(found[1] or found[2], [UNKNOWN])
        size = len(values) * sum(map(len, texts)) + len(texts) * sum(map(len, values))
        if not allowance.spend(size) or any(re.search("[\0$`'\"\\\\]", v) for v in values):
            return ["$unknown"]
        if outside_quotes[found.start()] == " ":
            spelled = list(values)
        elif splits and found[0] not in ("$PWD", "${PWD}", "$HOME", "${HOME}"):
            spelled = [part for value in values for part in value.split() or [""]]
        else:
            spelled = [value.replace(" ", "\\ ") for value in values]
        replaced = (t[: found.start()] + s + t[found.end() :] for t in texts for s in spelled)
        texts = list(islice(replaced, _MOST_WORDS))
    return texts


def _output_of(command: str, folder: str) -> str:
    if command.startswith("git"):
        worktree = repository.find_worktree(system.canonical(folder))
        return "${PWD}/" + os.path.relpath(worktree.root, folder) if worktree else "$unknown"
    return "${PWD}" if command == "pwd" else ELSEWHERE


def _with_braces(text: str, allowance: Allowance) -> list[str]:
    done: list[str] = []
    waiting = [text]
    while waiting and len(done) + len(waiting) < _MOST_WORDS:
        word = waiting.pop()
        if (found := _BRACES.search(_masked(word, "'\"\\"))) is None:
            done.append(word)
            continue
        choices: Sequence[int | str]
        if found[1] is None:
            choices = range(int(found[2]), int(found[3]) + 1)
        else:
            choices = word[found.start(1) : found.end(1)].split(",")
        if not allowance.spend(len(choices) * len(word)):
            return [UNKNOWN]
        waiting += [f"{word[: found.start()]}{each}{word[found.end() :]}" for each in choices[::-1]]
    return list(dict.fromkeys(done + waiting))


def matches(pattern: str, folder: str, allowance: Allowance) -> list[str]:
    if UNKNOWN in pattern or not allowance.spend(_GLOB_COST):
        return []
    pattern = system.expand_user(pattern, origin.environment())
    found = sorted(islice(glob.iglob(pattern, root_dir=folder), _MOST_WORDS))
    return found if allowance.spend(sum(map(len, found))) else [UNKNOWN]
