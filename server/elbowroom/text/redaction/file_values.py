"""Secrets that are known by the file which they go into, or come from."""

import re
from collections.abc import Iterator

from elbowroom.text.redaction import formats, values
from elbowroom.text.redaction.file_names import is_secret_named
from elbowroom.text.redaction.values import Span

_HINTS = ".env|.dev.vars|secrets.|credentials.|.tfvars"
_FILE_NAME = r"(?<![\w./-])[\w./-]{4,200}+"
_WORD = r"(?<![\w+/!@#%^*-])[\w+/!@#%^*-]{10,}+"
_ASSIGNED = r"""\b[A-Z][A-Z0-9_]{2,60}+=\\?["']?([^\s"'`\\]{6,}+)"""
_VALUE = r"""(?m)(?:^|[=:])[ \t"']{0,9}+([^\s"',=:]{8,}+)"""


def secrets_in(text: str, lower: str) -> Iterator[Span]:
    """The values in a line that names such a file, as in "put MAILER=x7Kq2p into .env"."""
    for start, end in set(formats.lines_with(_HINTS, lower)):
        names = (name.rstrip(".") for name in re.findall(_FILE_NAME, lower[start:end]))
        # `process.env` and `self.key` are code.
        files = (name for name in names if "." in name and not re.search(r"\w\.(?:env|key)$", name))
        if not any(map(is_secret_named, files)):
            continue
        for found in re.compile(_ASSIGNED).finditer(text, start, end):
            if _may_be_secret(found[1][:200]):
                yield found.span(1)
        for found in re.compile(_WORD).finditer(text, start, end):
            if re.search(r"\d", word := found[0][:200]) and values.is_scrambled(word):
                yield found.span()


def may_hold_any(text: str) -> bool:
    """A quick test for words that could be secrets, which spares most texts any reading."""
    return any(_may_be_secret(word[:200]) for word in re.findall(r"""[^\s"'`,=:]{8,}""", text))


def repeated(settings: str, text: str) -> set[str]:
    """The values in a file of settings that `text` has too, and would not have by chance."""
    given = set(re.findall(_VALUE, settings))
    return {value for value in given if value in text and _may_be_secret(value[:200])}


def _may_be_secret(value: str) -> bool:
    """True unless the value is plainly no secret, like `us-east-1` or `python3.11`."""
    if values.is_placeholder(value) or values.is_path(value) or value.startswith("//"):
        return False
    is_a_name = re.fullmatch(r"[a-z0-9]{1,12}(?:[._/-][a-z0-9]{1,12})+", value)
    return values.is_random(value) or (not is_a_name and values.is_unlike_a_word(value))
