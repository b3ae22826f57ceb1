"""What the name of a variable, field or option says of its value."""

import re
from enum import Enum
from functools import lru_cache

from elbowroom.text.redaction.values import words_of


class Secrecy(Enum):
    PASSWORD = "even a plain word is secret"
    KEY = "a literal is secret unless it is short"
    MAYBE = "only what looks generated is secret"


HINTS = ("pass", "pw", "secret", "token", "key", "auth", "cred", "psk", "session", "salt")
"""Every name that has a kind holds one of these."""

_PASSWORD = r"(?:pass(?:words?|wd|phrase|code|wort)|(?:require|store|key|ssh|db)pass|masterauth)$"
_OF_A_PASS = r"db|database|user|admin|root|smtp|mail|ftp|ssh|\w*sql|pg|redis|mongo|auth|default|wpa"
_OF_A_KEY = (
    "api|access|secret|private|signing|encryption|master|licen[sc]e|account|app|auth|shared|admin"
    "|subscription|refresh|bearer|bot|oauth|deploy|jwt|hmac|aes|role"
)
_OF_A_PLAIN_KEY = r"pub|public|publishable|cache|sort|primary|foreign|partition|idempotency|object"
_OF_A_PLAIN_KEY += r"|row|gpg|host|next|page|continuation|hash|lookup|storage|index"
_QUALIFIERS = r"\d+|prod|production|staging|dev|test|live|old|new|value|base|b|hex|str|string|data"
_ABOUT_A_SECRET = (
    "id|ids|url|uri|hash|digest|sha|fingerprint|name|file|path|dir|type|field|label|pattern|regex"
    "|re|format|length|len|count|chars|endpoint|arn|version|policy|prompt|error|message|algorithm"
)


@lru_cache(maxsize=1024)
def kind_of(name: str) -> Secrecy | None:
    """How secret a name's value is, by its last word: `db_password` is, `password_file` is not."""
    words = words_of(name)
    while len(words) > 1 and re.fullmatch(_QUALIFIERS, words[-1]):
        words.pop()
    if not words or re.fullmatch(_ABOUT_A_SECRET, last := words[-1]):
        return None
    before, whole = "".join(words[-2:-1]), "".join(words)
    if re.search(_PASSWORD, last) or words[-2:] in (["pass", "word"], ["pass", "phrase"]):
        return Secrecy.PASSWORD
    if last in ("pass", "pwd", "pw", "psk"):
        is_plain = re.fullmatch(_OF_A_PASS, before) or (before and name.isupper())
        return Secrecy.PASSWORD if is_plain or (last != "pass" and name != "PWD") else Secrecy.KEY
    if last.endswith("secret") or re.search(rf"(?:{_OF_A_KEY})(?:key|token)$", whole):
        return Secrecy.KEY
    if last in ("token", "key") and re.fullmatch(_OF_A_PLAIN_KEY, before):
        return None
    if last.endswith("token") or last in ("auth", "credential", "credentials", "creds"):
        return Secrecy.KEY if name.isupper() or name.startswith("_auth") else Secrecy.MAYBE
    if last in ("key", "salt", "sessionid"):
        return Secrecy.MAYBE
    if any(re.search(_PASSWORD, word) or word in ("secret", "token") for word in words):
        return Secrecy.MAYBE
    return Secrecy.MAYBE if re.search(rf"(?:{_OF_A_KEY})key", whole) else None
