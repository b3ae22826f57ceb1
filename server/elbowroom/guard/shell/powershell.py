"""Splits a PowerShell command line into statements, and marks those that it cannot follow."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from elbowroom import limits
from elbowroom.guard.shell.words import UNKNOWN

_SINGLE = r"'(?:[^']|'')*+'"
_DOUBLE = r'"(?:[^"`]|`.|"")*+"'
_TOKEN = re.compile(
    rf"""
      (?P<blank>[^\S\r\n]+ | `\r?\n | <\#.*?(?:\#>|\Z) | \#[^\r\n]*)
    | (?P<text>@(?P<quote>['"])[ \t]*\r?\n.*?(?:(?<=\n)(?P=quote)@|\Z))
    | (?P<merge>[1-6*]>&[12])
    | (?P<redirection>[1-6*]?>>?)
    | (?P<end>&& | \|\| | [;\r\n])
    | (?P<pipe>\|\s*)
    | (?P<open>[$@]?\( | @?\{{)
    | (?P<close>[)}}])
    | (?P<comma>,\s*)
    | (?P<call>&)
    | (?P<word>{_SINGLE} | {_DOUBLE}
        | (?:{_SINGLE} | {_DOUBLE} | `[^\r\n] | \$\{{[^{{}}]*+\}} | [^\s'"`;|&(){{}},])++)
    | (?P<unreadable>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_ASSIGNMENT = re.compile(r"\$([\w:]++)[ \t]*+([-+*/?]*+)=")
_VARIABLE = r"\$(?:\{[^{}]*\}|\w+(?::\w+)?|[$?^])"
_IN_WORD = re.compile(rf"{_SINGLE}|{_DOUBLE}|`.|{_VARIABLE}[.\[]?", re.DOTALL)
_IN_QUOTES = re.compile(rf'`.|""|\$\(|{_VARIABLE}', re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", **dict.fromkeys("0abefuv", UNKNOWN)}
# PowerShell takes typographic dashes and quotes for the plain ones.
_TYPOGRAPHIC = re.compile("[\u2013-\u2015\u2018-\u201e]")


class Word(NamedTuple):
    source: str
    follows_comma: bool = False

    @property
    def is_bare(self) -> bool:
        return self.source[0] not in f"'\"$@[{UNKNOWN}"

    def value(self, variables: Mapping[str, str]) -> str:
        """The word's value, or UNKNOWN if a part is. `variables` have lower-case names."""

        def part(found: re.Match[str]) -> str:
            text = found[0]
            if text[0] == "'":
                return text[1:-1].replace("''", "'")
            if text == '""' and found.re is _IN_QUOTES:
                return '"'
            if text[0] == '"':
                return _IN_QUOTES.sub(part, text[1:-1])
            if text[0] == "`":
                return _ESCAPES.get(text[1], text[1])
            known = variables.get(text[1:].strip("{}").lower(), UNKNOWN)
            return known if len(known) <= limits.PATH_CHARS and is_short else UNKNOWN

        source, is_short = self.source, self.source.count("$") <= 20
        if source[:2] in ("@'", '@"') and "\n" in source:
            body = source.partition("\n")[2].rpartition("\n")[0].removesuffix("\r")
            value = UNKNOWN if source[1] == '"' and re.search("[$`]", body) else body
        else:
            is_splatted = re.fullmatch(r"@\w+", source)
            value = UNKNOWN if is_splatted else _IN_WORD.sub(part, source)
        return UNKNOWN if UNKNOWN in value else value


@dataclass
class Statement:
    """One element of a pipeline."""

    words: list[Word] = field(default_factory=list)  # what is in brackets is one unknown word
    redirections: list[tuple[str, Word]] = field(default_factory=list)
    assigns: str = ""  # the variable that takes its output
    is_called: bool = False  # with `&`
    is_piped: bool = False  # its output goes to the next one
    is_nested: bool = False
    is_plain: bool = True  # else it may do more than its words say


def _is_plain(word: str) -> bool:
    has_code = "$(" in word and not word.startswith(("'", "@'"))
    may_redirect = ">" in word and not word.startswith(("'", '"', "@"))  # as in `$text>file`
    return not (has_code or may_redirect or _TYPOGRAPHIC.search(word))


def statements_in(line: str) -> Iterator[Statement]:
    """The line's statements as they run: those in brackets before the one around them."""
    statement, outer, at, previous = Statement(), list[Statement](), 0, ""
    while token := _TOKEN.match(line, at):
        is_first = not (statement.words or statement.is_called)
        if is_first and (assignment := _ASSIGNMENT.match(line, at)):
            statement.assigns, at = assignment[1].lower(), assignment.end()
            statement.is_plain &= not assignment[2]
            continue
        kind, text, at = token.lastgroup, token[0], token.end()
        if kind in ("word", "text", "open"):
            word = Word(UNKNOWN if kind == "open" else text, previous == ",")
            if previous.endswith(">"):
                statement.redirections.append((previous, word))
            else:
                statement.words.append(word)
            statement.is_plain &= kind != "open" and _is_plain(text)
        if kind == "open":
            outer.append(statement)
            statement = Statement(is_nested=True)
        elif kind == "call" and is_first:
            statement.is_called = True
        elif kind in ("end", "pipe", "call", "close"):
            statement.is_piped = kind == "pipe"
            yield statement
            is_over = kind == "close" and outer
            statement = outer.pop() if is_over else Statement(is_nested=bool(outer))
        elif kind == "unreadable":
            yield Statement(is_plain=False)
            return
        if kind != "blank":
            previous = text.strip() if kind in ("comma", "redirection") else ""
    yield statement
    yield from reversed(outer)
