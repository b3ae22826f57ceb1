"""Whether a piece of text is secret, given the name that it is the value of."""

import re

from elbowroom.text.redaction import names, values
from elbowroom.text.redaction.names import Secrecy

JUDGED_CHARS = 80

_NO_PASSWORD = (
    r"(?i)(?:string|str|text|none|null|nil|true|false|yes|off|required|optional|hidden)\W?"
)
_MESSAGE = (
    r"(?i:\b(?:is|are|the|your|must|not|cannot|should|enter|please|required|invalid|wrong)\b)"
    r"|^[A-Z]\D*$(?<=[Pp]assword)|^(?i:password) |^[\s,)+.]|[ :.]$"
)


def is_secret_field(name: str, value: str) -> bool:
    """Whether the whole value is secret, in data that has been parsed."""
    kind = names.kind_of(name[-100:])
    return bool(kind and "\n" not in value and is_secret(name, kind, value))


def is_secret(name: str, kind: Secrecy, value: str) -> bool:
    value = value[:JUDGED_CHARS]
    if values.is_placeholder(value) or values.is_path(value) or _repeats(name, value):
        return False
    if " " in value:
        return kind is Secrecy.PASSWORD and not re.search(_MESSAGE, value)
    if kind is Secrecy.PASSWORD:
        return len(value) >= 3 and not re.fullmatch(_NO_PASSWORD, value)
    if kind is Secrecy.KEY:
        return len(value) >= 8 or (len(value) >= 6 and values.is_unlike_a_word(value))
    return _looks_generated(name, value)


def _looks_generated(name: str, value: str) -> bool:
    if name.lower().rstrip("0123456789") == "key":  # of a cache or a list, often a hash or a UUID
        return values.is_random(value) and not re.fullmatch(r"[0-9a-f-]+", value)
    if name.lower().endswith(("key", "salt")):
        return values.is_random(value)
    is_plain = re.fullmatch(r"[\w+/=.~!@#$:-]{8,}", value)
    if not (is_plain and re.search(r"\d|[a-z][A-Z]", value)):
        return bool(re.fullmatch(r"[a-z]{20,}", value))
    return values.is_unlike_a_word(value)


def _repeats(name: str, value: str) -> bool:
    """True if the value is a name, as in `API_KEY = "X-Api-Key"` or `secret: "DB_SECRET"`."""
    if not re.fullmatch(r"[A-Za-z_.:-]+", value):
        return False
    own, given = "".join(values.words_of(name)), "".join(values.words_of(value))
    is_longer = len(values.words_of(name)) > 1 and given.endswith(own)
    return own.endswith(given) or is_longer or (value.isupper() and "_" in value)
