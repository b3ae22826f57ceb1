"""Shell commands without the text that they may write into a file.

A line may be cut, joined from several, or in any shell's language, so it is not parsed. Instead a
word is hidden unless its place or its shape shows that it is harmless.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from elbowroom.text.redaction.file_names import is_secret_named
from elbowroom.text.redaction.values import MASK

HIDDEN = "…"

# A quotation that is never closed runs to the end.
_TOKEN = r"""(?sx) (?P<redirection> [\d&]?>[>|]?(?:&\d)? | <{1,3} ) | (?P<separator> [;&|]{1,2} )
    | (?: [^\s"'\\;&|<>]++ | \\.? | "(?:[^"\\]++|\\.?)*+"? | '[^']*+'? )++"""
_OPTION = r"--?|-[A-Za-z0-9]{1,4}|-[A-Z][A-Za-z]{1,20}|--[a-z][a-z-]{0,30}"
_NAME = r"[A-Za-z_.~/][\w./~:@^+-]*"
_VARIABLE = r"[A-Z_][A-Z0-9_]*="
_PART_OF_A_WORD = r"""[^\s"'`,;=<>|&()\[\]{}]+"""
_STRAY_CHARS = 2  # such as the `s` and `g` of `s/old/new/g`
# The word after one of these names a program, a task, a folder or a branch.
_LEADS = """
    sudo env time xargs cd sh bash python python3 node deno bun ruby php make just npm npx yarn pnpm
    run exec uv uvx poetry cargo go ruff gradle mvn dotnet docker elbowroom git checkout switch
    merge rebase reset restore stash worktree submodule pull cherry-pick revert do then else
    touch rm rmdir mkdir mv cp ln
"""
# Any word of such a command may name the file whose text it handles.
_HANDLES_TEXT = r"""(?ix) tee|g?sed|perl|awk|dd|ed|ex|cat|grep|head|tail|sponge|jq|yq|-c|-e|-command
    | \w+-content|out-file|new-item|tee-object|\[.*::write.*"""


def outline(line: str, known: str = "") -> str:
    """The command with only its programs, options, redirections and the words of `known`."""
    public = set(re.findall(r"\w+", known))
    leads, pieces, end = _LEADS.split(), [""], 0
    is_name, is_target, is_document = True, False, False
    for token in re.finditer(_TOKEN, line):
        word, gap, end = token[0], " " if 0 < end < token.start() else "", token.end()
        if token.lastgroup:
            is_shown = True
            is_name = token.lastgroup == "separator"
            is_target = ">" in word and not word[-1].isdigit()
            is_document |= word in ("<<", "<<<")
        elif not is_document and re.fullmatch(_OPTION, word):
            is_shown = True
        elif not is_document and re.match(_VARIABLE, word):  # the program is still to come
            is_shown = word.partition("=")[2].strip("\"'") == MASK or _is_in(word, public)
        else:
            has_its_place = (is_name or is_target) and not is_document
            is_shown = bool(has_its_place and re.fullmatch(_NAME, word)) or _is_in(word, public)
            is_name, is_target = is_name and word.rpartition("/")[2] in leads, False
        shown = word if is_shown else HIDDEN
        if shown != HIDDEN or pieces[-1].strip() != HIDDEN:
            pieces.append(gap + shown)
    return "".join(pieces)


def _is_in(word: str, public: set[str]) -> bool:
    parts = re.findall(r"\w+", word) or [word.strip("\"'")]
    return sum(len(part) for part in parts if part not in public) <= _STRAY_CHARS


def files_handled(line: str) -> list[str]:
    """The words that may name a file whose text the command writes or prints."""
    names, folder = [], ""
    for words in _simple_commands(line):
        if words[0] == "cd" and words[1:]:
            folder = words[1].strip("\"'")
        handles_any = any(word == "<<" or re.fullmatch(_HANDLES_TEXT, word) for word in words)
        for before, word in pairwise(words):
            if before in ("source", ".", "--env-file"):  # it only gets the variables
                continue
            parts = [word.strip("\"'"), *re.findall(_PART_OF_A_WORD, word)]
            for name in (part.replace("\\", "/") for part in parts):
                is_a_file = "." in name and not name.startswith("-")
                if before.endswith((">", ">|", "tee")) or (
                    is_a_file and (handles_any or is_secret_named(name))
                ):
                    names += [name, f"{folder}/{name}"] if folder else [name]
        if "=" in words[0] and is_secret_named(value := words[0].partition("=")[2].strip("\"'")):
            names.append(value)
    return list(dict.fromkeys(names))


def _simple_commands(line: str) -> Iterator[list[str]]:
    words: list[str] = []
    for token in re.finditer(_TOKEN, line):
        if token.lastgroup != "separator" or "<<" in words[:20]:
            words.append(token[0])
        elif words:
            yield words
            words = []
    if words:
        yield words
