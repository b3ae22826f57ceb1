"""Turns stored text and people's questions into the same terms for SQLite's FTS5."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

# Scripts that put no spaces between words are indexed letter by letter. In these, vowels and tones
# are marks on a letter, which tell one word from another.
_UNSPACED_WITH_MARKS = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x1AAF),  # Tai Le, New Tai Lue, Buginese, Tai Tham
    (0x1B00, 0x1BFF),  # Balinese, Sundanese, Batak
    (0xA980, 0xA9FF),  # Javanese, more of Myanmar
    (0xAA60, 0xAADF),  # more of Myanmar, Tai Viet
)
_UNSPACED = "".join(f"{chr(first)}-{chr(last)}" for first, last in _UNSPACED_WITH_MARKS) + (
    "\u3040-\u30ff\u31f0-\u31ff"  # kana
    "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
    "\u3100-\u312f\u31a0-\u31bf\ua000-\ua48f"  # Bopomofo, Yi
    "\u1100-\u11ff\uac00-\ud7af"  # Hangul
)
# SQLite ends a word at a mark, but takes a private-use character for a letter.
_MARKS_AS_LETTERS = {
    code: 0xF0000 + code
    for first, last in _UNSPACED_WITH_MARKS
    for code in range(first, last + 1)
    if unicodedata.category(chr(code)).startswith("M")
}
_MARKS = "".join(map(chr, _MARKS_AS_LETTERS))
# Patterns for text beyond ASCII are compiled at their first use, which spares hooks milliseconds.
_UNSPACED_LETTER = f"[{_UNSPACED}]"
_UNSPACED_RUN = f"([{_UNSPACED}]+)"
_TERM = rf"[^\W_{_UNSPACED}]+|[^\W_][{_MARKS}]*"
_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# What the same word is written with or without.
_OPTIONAL = (
    "[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f"  # accents
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\ufb1e"  # Hebrew points and cantillation
    "\u0610-\u061a\u064b-\u065f\u0670\u0640"  # Arabic vowels and hamza; the stroke that stretches
    "\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u0898-\u089f\u08ca-\u08ff"  # marks of recitation
    "\u0711\u0730-\u074a\u07eb-\u07f3\u0816-\u082d\u0859-\u085b"  # Syriac, N'Ko, Samaritan, Mandaic
    "\u00ad\u200d\u2060\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]"  # invisible, inside a word
)
# Normalising sorts each run of combining marks, in quadratic time, so long runs are broken up.
_PILE_OF_MARKS = r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){32}"
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}
    # Arabic script: alef wasla, dotless and Persian yeh, Persian kaf, and teh marbuta.
    | {"\u0671": "\u0627", "\u0649": "\u064a", "\u06cc": "\u064a", "\u06a9": "\u0643"}
    | {"\u0629": "\u0647"}
)
_IDENTIFIER = re.compile(r"[\w\u200c-]+")  # Persian parts a word with U+200C, or does not
_WORD = re.compile(r"[^\W_]+")
_UNIT = re.compile(r'(?:\b(key|data|tags):\s?)?(?:"([^"]*)"|([^\s"(),]+))(\*?)|([(),])')
_OPERATORS = ("AND", "OR", "NOT", "NEAR")
UNSTEMMED_LETTERS = 2  # a word's stem begins with as many of its letters
_COMPLETIONS, _COMPLETED_PREFIXES = 50, 10

Complete = Callable[[list[str]], list[str]]
"""Gives the phrases that these words may become, if the last is unfinished."""

_STOP_WORDS = """
a about after again all also am an and any are as at be been before being both but by can could d
did didn do does doesn doing don for from had has have having he her here him his how i if in into
is isn it its just ll m me more most my no nor not of on once only or other our out over re s same
she should so some such t than that the their them then there these they this those to too us ve
very was wasn we were what when where which while who whom why will with won would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def indexed(text: str) -> str:
    """With identifiers split, whatever their case style, and without accents."""
    if text.isascii():
        return text if text.islower() else _CASE_CHANGE.sub(" ", text).lower()
    text = _CASE_CHANGE.sub(" ", _unaccented(text)).casefold().translate(_PLAIN_LETTERS)
    # Split here, as SQLite takes every character that is newer than its tables for a letter.
    return " ".join(re.findall(_TERM, text)).translate(_MARKS_AS_LETTERS)


def _unaccented(text: str) -> str:
    """SQLite's own folding knows Latin letters alone."""
    text = re.sub(_PILE_OF_MARKS, r"\g<0> ", text)
    return unicodedata.normalize("NFC", re.sub(_OPTIONAL, "", unicodedata.normalize("NFKD", text)))


def joined(text: str) -> str:
    """Each identifier as one word, so that `GitHub` is found by `github`."""
    spaced = text if text.isascii() else re.sub(_UNSPACED_RUN, " ", _unaccented(text))
    names = dict.fromkeys(_IDENTIFIER.findall(spaced))
    longer = (n for n in names if len(n) <= 80 and not (n.isalpha() and n.islower()))
    return " ".join(filter(None, map(_as_one_word, longer)))


@lru_cache(maxsize=1024)
def _as_one_word(name: str) -> str:
    """Empty for one that has no parts."""
    return "".join(words) if len(words := _words(name)) > 1 else ""


def _words(text: str) -> list[str]:
    return _WORD.findall(indexed(text)) if text.isascii() else indexed(text).split()


def _phrase(words: list[str]) -> str:
    return '"' + " ".join(words) + '"'


def _units(query: str) -> list[tuple[str, ...]]:
    return _UNIT.findall(unicodedata.normalize("NFKC", query))


def is_plain(query: str) -> bool:
    """Whether it has a meaning to search by: a telling word, and no syntax that asks for more."""
    return not _has_syntax(query) and not STOP_WORDS.issuperset(_words(query))


def _has_syntax(query: str) -> bool:
    return any(
        column or quoted or star or bare in _OPERATORS or bare.endswith("*")
        for column, quoted, bare, star, _ in _units(query)
    )


def _last_words(query: str) -> list[str]:
    """The parts of the word, identifier or path that is being typed. None beside exact syntax."""
    units = _units(query)
    return _words(units[-1][2]) if units and not _has_syntax(query) else []


def prefix_of(words: list[str]) -> str:
    return _phrase(words) + "*"


def completed(typed: Sequence[str], texts: Iterable[str]) -> list[str]:
    """Phrases in which the last typed part has become a word of these indexed texts."""
    *before, beginning = typed
    whole_word = re.compile(rf"(?<![^\W_]){re.escape(beginning)}[^\W_]*")
    words = {word for text in texts for word in whole_word.findall(text)}
    shortest = sorted(words, key=lambda word: (len(word), word))[:_COMPLETIONS]
    return [_phrase([*before, word]) for word in shortest]


def expressions(query: str, complete: Complete, *, while_typing: bool = False) -> list[str]:
    """FTS5 expressions to try in turn. The last is always valid; with no words there is none."""
    units = _units(query)
    if query.count("*") > _COMPLETED_PREFIXES:  # each costs a search of its own
        complete = _nothing
    typed = complete(words) if while_typing and (words := _last_words(query)) else []
    found = [" OR ".join(filter(None, [_plain(units, complete), *typed]))]
    if any(unit[2] in _OPERATORS for unit in units):
        # Alternatives cannot stand everywhere, as inside NEAR.
        found[:0] = [_explicit(units, complete), _explicit(units, _nothing)]
    return [expression for expression in dict.fromkeys(found) if expression]


def _nothing(_: list[str]) -> list[str]:
    return []


def _explicit(units: list[tuple[str, ...]], complete: Complete) -> str:
    parts: list[str] = []
    for column, quoted, bare, star, bracket in units:
        if bracket or bare in _OPERATORS or (bare.isdigit() and parts[-1:] == [","]):
            parts.append(bracket or bare)
        elif words := _words(quoted or bare):
            parts.append(_exact(column, words, bool(star) or bare.endswith("*"), complete))
    return " ".join(parts)


def _exact(column: str, words: list[str], prefix: bool, complete: Complete) -> str:
    forms = [_phrase(words)]
    if prefix:
        # A prefix is stemmed too, and `deploi` is not how `deployment` begins.
        last = words[-1].removesuffix("y") if len(words[-1]) > 4 else words[-1]
        forms = list(dict.fromkeys([prefix_of([*words[:-1], last]), *complete(words)]))
    either = f"({' OR '.join(forms)})" if forms[1:] else forms[0]
    return f"{column}:{either}" if column else either


def _plain(units: list[tuple[str, ...]], complete: Complete) -> str:
    """Any unit may match."""
    telling, common = [], []
    for column, quoted, bare, star, _ in units:
        if not (words := _words(quoted or bare)):
            continue
        prefix = bool(star) or re.search(rf"[\w{_MARKS}]\*$", _unaccented(bare)) is not None
        if column or quoted or prefix:
            telling.append(_exact(column, words, prefix, complete))
        elif STOP_WORDS.issuperset(words):
            common.append(_phrase(words))
        else:
            runs = re.split(_UNSPACED_RUN, _unaccented(bare))
            telling += (form for run in runs for form in _forms(run))
    return " OR ".join(dict.fromkeys(telling or common))


def _forms(unit: str) -> list[str]:
    """The ways in which one word, identifier, flag or path may have been written."""
    words = _words(re.sub(r"['\u2019]s\b", "", unit))
    if len(words) < 2:
        return [_phrase(words)] if words else []
    if re.match(_UNSPACED_LETTER, unit):
        return [_phrase(words), *(_phrase(list(pair)) for pair in pairwise(words))]
    forms = [_phrase(words), _phrase(["".join(words)])]
    folder, _, name = unit.replace("\\", "/").rstrip("?!.").rpartition("/")
    if folder and "." in name and _words(name):
        return [*forms, _phrase(_words(name))]
    return [*forms, "(" + " AND ".join(_phrase([word]) for word in words) + ")"]
