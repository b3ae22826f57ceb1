"""Tells a value that may be secret from code, placeholders and ordinary words."""

import re

MASK = "[masked]"

Span = tuple[int, int]

_PLACEHOLDER = (
    r"\$[A-Z_][A-Z0-9_]*$|\$[a-z_][A-Za-z_]*$|\$\d$|\$env:|[$#%]?\{|[$%]\(|%[sdrvq](?:\W|$)|%\w+%$|<.*>$"
    r"|<%|<\?|\[masked|\[[A-Za-z_ ]+\]$|(?i:[\W_x]*$|(?:your|insert)[_ -])|.*(?:\$\{|\{\{|\{\w*\})"
)
# Numbers that belong to a name, as in `base64Token`.
_NUMBERED_WORDS = (
    r"(?i)(?:base|b)(?:16|32|58|64)|sha[_-]?\d+|md5|utf[_-]?\d+|(?:u?int|float)\d+|oauth[12]|x509"
    r"|(?<![a-z0-9])(?:[uif](?:8|16|32|64)|v\d|s3|ec2|k8s|aes\d+|2fa)(?![a-z0-9])"
    r"|pkcs\d+|ed25519|win32"
)
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_BASE_36 = r"^(?=[a-z]*\d+[a-z]+\d)[a-z0-9]{20,}$"
_STATES = """
    a an the this that these those it its not no none null nil true false yes ok now then here there
    in on at of to for from with without by as and or but if when what where which how too very also
    still always never only just same different correct incorrect wrong right valid invalid empty
    blank weak strong short long secret private public secure insecure safe unsafe set unset reset
    sent kept shown known unknown hidden given taken chosen written forgotten stolen broken lost
    found read gone bad good fine new old optional mandatory necessary present absent plain
    plaintext text null undefined stale ready below above elsewhere unique random temporary default
    mine yours ours theirs one something anything nothing everything left done over out up down
    enough okay important simple complex common leaked input output prompt field again first last
    be is are was must should can cannot will may has have enter please your my our
    option options flag flags argument arguments requires
"""
_ORDINARY = frozenset(_STATES.split())
_ENDINGS = ("ed", "ing", "ly", "able", "ible", "ive", "ous", "less", "ful", "tion", "ment", "ical")


def words_of(name: str) -> list[str]:
    """The parts of a name in any style, in lower case."""
    return [word.lower() for word in re.findall(_WORD, name)]


def is_placeholder(value: str) -> bool:
    """True for a value such as `$TOKEN`, `{{ secret }}`, `<password>` or `***`."""
    return bool(re.match(_PLACEHOLDER, value[:200]))


def is_ordinary_word(word: str) -> bool:
    """True for a word that describes a password, as in "the password is required"."""
    last = word.lower().rpartition("-")[2]
    return last in _ORDINARY or last.endswith(_ENDINGS)


def is_path(value: str) -> bool:
    return bool(re.match(r"(?:~|\.\.?)/|/[a-z._-]+(?:/|$)|[A-Za-z]:\\|[a-z+]{2,12}://", value))


def is_random(value: str) -> bool:
    """True if it is long, and changes often between capitals, small letters and digits."""
    if len(value) < 16 or not re.fullmatch(r"[\w+/=.~:|-]+", value, re.ASCII) or is_path(value):
        return False
    if re.fullmatch(r"(?i)[0-9a-f-]{24,}", value) or re.search(_BASE_36, value):
        return True
    words = re.findall(_WORD, re.sub(_NUMBERED_WORDS, "", value))
    return len(words) >= 5 and sum(map(len, words)) < 3.4 * len(words)


def is_scrambled(value: str) -> bool:
    """True if its runs of letters are too short to be words, as a password manager's are."""
    if len(value) < 10 or sum(map(str.isupper, value)) < 2 or value.isupper():
        return False
    words = re.findall(_WORD, value)
    return len(words) >= 4 and sum(map(len, words)) < 2.9 * len(words)


def is_unlike_a_word(value: str) -> bool:
    """True if it has letters, and also digits or signs that a name or a word would not have."""
    rest = re.sub(_NUMBERED_WORDS, "", value)
    is_mixed = re.search(r"[^\W\d_]", rest) and re.search(r"[\d!@#$%^&*+~]|\?.", rest)
    return bool(is_mixed) or is_random(value)
