"""Reads a text as cues: the words that say what it is about, with what is known of each."""

import os
import re
from bisect import bisect_left
from functools import cache, lru_cache
from typing import NamedTuple

from elbowroom.memory.search import terms, vocabulary

# The kinds of word, by how much one says. A topical word is among the related, and has one meaning.
GENERAL, COMMON, RARE, TOPICAL = 1, 2, 3, 4

_WORD = re.compile(r"(?:[^\W_]|[\U000f0000-\U000fffff])+")
_NAME = re.compile(r"\b(?=\w{0,40}(?:[a-z][A-Z]|[a-zA-Z]_[a-zA-Z]))\w{6,60}\b")
_LONGEST_WORD = 30
_PLURAL = re.compile(r"(?<=..)ies$|(?<=[^isu])(?<=...)s$")
_TENSE = re.compile(r"(.*[aeiouy].*?)(?:ing|(?<!e)ed)")
_SHORT_SYLLABLE = re.compile(r"[^aeiou]?[aeiou][^aeiouwxy]")
_DERIVED = re.compile(r"(?<=....)(?:ment|er|(?<=[st])ion|(?<=at)or|ly|able|ability)$")
_ENDING = re.compile(r"(?<=.....)(?:(?<!or|an)i[sz](?:at)?|at)e?$|(?<=....)e$|(?<=...)[yi]$")
_DOUBLED = re.compile(r"(?<=..)([^aeiousz])\1$")
# Their stems would be words of another meaning.
_UNSTEMMED = frozenset(
    ("customer", "production", "header", "counter", "container", "setting", "listing", "locale")
)


class Cue(NamedTuple):
    stem: str
    sense: str  # the same for words that mean the same
    topic: str  # the same for words that belong together
    kind: int

    @property
    def keys(self) -> set[str]:
        return {self.stem, self.sense, self.topic}


def of(text: str) -> list[Cue]:
    """In order. "Time zone" is joined. An identifier counts in parts, and last as a whole."""
    words = [word for word in _WORD.findall(terms.indexed(text)) if len(word) <= _LONGEST_WORD]
    found, at = [], 0
    while at < len(words):
        pair = "".join(words[at : at + 2])
        is_one = at + 1 < len(words) and len(words[at + 1]) > 1 and _is_listed(pair)
        if cue := _cue(pair if is_one else words[at]):
            found.append(cue)
        at += 2 if is_one else 1
    names = (name.lower().replace("_", "") for name in _NAME.findall(text))
    return found + [Cue(name, name, name, RARE) for name in names if not _is_listed(name)]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Cuts English endings. Apart from a last "e", the stem is how the word begins."""
    word = _PLURAL.sub(lambda found: "y" * (found[0] == "ies"), word)
    if word in _UNSTEMMED:
        return word
    if (tense := _TENSE.fullmatch(word)) and len(tense[1]) > 2:
        word = tense[1] + "e" * bool(_SHORT_SYLLABLE.fullmatch(tense[1]))
    return _DOUBLED.sub(r"\1", _ENDING.sub("", _DERIVED.sub("", word)))


def is_empty(word: str) -> bool:
    return word in terms.STOP_WORDS or _kinds().get(word) == 0


def _is_listed(word: str) -> bool:
    forms = (word, word.removesuffix("s"))
    return any(each in _meanings() or _kinds().get(each) == COMMON for each in forms)


@lru_cache(maxsize=20_000)
def _cue(word: str) -> Cue | None:
    if is_empty(word) or (len(word) == 1 and word.isascii()):
        return None
    root = stem(word)
    kin = [word] if word in _kinds() else _listed_with(root)
    meaning = next((_meanings()[each] for each in (word, *kin) if each in _meanings()), None)
    if listed := [_kinds()[each] for each in kin if each in _kinds()]:
        kind = min(listed)
    elif meaning:
        kind = TOPICAL
    elif len(word) < (3 if word.isascii() else 4):  # also a letter of a script without spaces
        kind = GENERAL
    else:
        kind = COMMON if word.isdigit() or root in _everyday_stems() else RARE
    return Cue(root, *(meaning or (root, root)), kind) if kind else None


def _listed_with(root: str) -> list[str]:
    """The listed words with this stem. Stemming all of the lists would take a hook too long."""
    listed, beginning, found = _sorted_words(), root.removesuffix("e"), []
    at = bisect_left(listed, beginning)
    while at < len(listed) and listed[at].startswith(beginning):
        found += [listed[at]] * (len(beginning) > 1 and stem(listed[at]) == root)
        at += 1
    return found


@cache
def _everyday_stems() -> set[str]:
    with open(os.path.join(os.path.dirname(__file__), "everyday.txt"), encoding="utf-8") as file:
        return set(re.sub("#.*", "", file.read()).split())


@cache
def _kinds() -> dict[str, int]:
    lists = enumerate((vocabulary.EMPTY, vocabulary.GENERAL, vocabulary.COMMON))
    return {word: kind for kind, words in lists for word in words.split()}


@cache
def _meanings() -> dict[str, tuple[str, str]]:
    """Each word's sense and topic, which are named after their first words."""
    found: dict[str, tuple[str, str]] = {}
    for line in vocabulary.RELATED.replace("\n ", "").strip().split("\n"):
        senses = [each.split() for each in line.split(",")]
        for words in senses:
            found |= dict.fromkeys(words, (f"={words[0]}", f"~{senses[0][0]}"))
    return found


@cache
def _sorted_words() -> list[str]:
    return sorted([*_kinds(), *_meanings()])
