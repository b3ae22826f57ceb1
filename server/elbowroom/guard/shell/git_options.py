"""Reads a git command's words as git does, from git's own list of its options."""

from collections.abc import Iterator, Sequence

from elbowroom.git.usage import Option
from elbowroom.guard.shell.options import Options


def read(words: Sequence[str], known: Sequence[Option]) -> Options:
    """An option is found under each of its names, and a later `--no-` takes it back."""
    by_name = {name: option for option in known for name in option.names}
    flags: dict[str, list[str]] = {}
    operands: list[str] = []
    rest, takes_options = iter(words), True
    for word in rest:
        if word == "--":
            return Options(flags, operands, list(rest))
        if word == "--end-of-options":
            takes_options = False
        elif takes_options and word.startswith("-") and word != "-":
            for option, value in (_long if word[1] == "-" else _short)(word, by_name):
                given = next(rest, "") if option.needs_value and value is None else value
                for name in _opposite(option.names[-1], by_name).names:
                    flags.pop(name, None)
                for name in option.names:
                    flags.setdefault(name, []).append(given or "")
        else:
            operands.append(word)
    return Options(flags, operands, None)


def _long(word: str, by_name: dict[str, Option]) -> Iterator[tuple[Option, str | None]]:
    """Git accepts any start of a name that no other has."""
    start, has_value, value = word.partition("=")
    names = {*by_name, *(f"--no-{name[2:]}" for name in by_name if name.startswith("--"))}
    fitting = [name for name in names if name.startswith(start)]
    name = fitting[0] if len(fitting) == 1 else start
    yield by_name.get(name, Option((name,))), value if has_value else None


def _short(word: str, by_name: dict[str, Option]) -> Iterator[tuple[Option, str | None]]:
    for at, letter in enumerate(word[1:], 2):
        option = by_name.get(f"-{letter}", Option((f"-{letter}",)))
        if option.needs_value or option.may_have_value:
            yield option, word[at:] or None
            return
        yield option, None


def _opposite(name: str, by_name: dict[str, Option]) -> Option:
    other = f"--{name[5:]}" if name.startswith("--no-") else f"--no-{name[2:]}"
    return by_name.get(other, Option((other,)))
