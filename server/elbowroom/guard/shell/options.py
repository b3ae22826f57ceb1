"""A command's words, as flags and operands."""

from collections.abc import Sequence
from typing import NamedTuple


class Options(NamedTuple):
    flags: dict[str, list[str]]  # short ones one by one, as "-f"; each with its values, or ""
    operands: list[str]
    after_dashes: list[str] | None

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)

    def value(self, *flags: str) -> str | None:
        return next((self.flags[flag][-1] for flag in flags if flag in self.flags), None)

    def values(self, *flags: str) -> list[str]:
        return [value for flag in flags for value in self.flags.get(flag, ())]

    @property
    def paths(self) -> list[str]:
        return [*self.operands, *(self.after_dashes or [])]


def read(words: Sequence[str], valued: Sequence[str] = ()) -> Options:
    """`valued` are the flags that take a value."""
    flags: dict[str, list[str]] = {}
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            return Options(flags, operands, list(rest))
        if word.startswith("--"):
            name, _, value = word.partition("=")
            flags.setdefault(name, []).append(next(rest, "") if word in valued else value)
        elif word.startswith("-") and len(word) > 1:
            for at, letter in enumerate(word[1:], 2):
                if (flag := f"-{letter}") in valued:
                    flags.setdefault(flag, []).append(word[at:] or next(rest, ""))
                    break
                flags.setdefault(flag, []).append("")
        else:
            operands.append(word)
    return Options(flags, operands, None)
