"""Which lessons and tasks a text bears on. Most texts bear on none.

A search ranks, and always has a best hit. Here a score must mean the same in a store of ten lessons
and in one of thousands, so it rests on what is known of the words, and the store only discounts it.
The weights were fitted to `tests/fixtures/lessons/practice.txt`.
"""

import heapq
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from elbowroom.memory.search import cue_index, cues, vocabulary
from elbowroom.memory.search.cue_index import Entry
from elbowroom.memory.search.cues import Cue
from elbowroom.store.space import Space

STRONG = 4.8
_WEIGHTS = {cues.GENERAL: 0.6, cues.COMMON: 2.2, cues.RARE: 3.3, cues.TOPICAL: 4.8}
_SAME_SENSE, _SAME_TOPIC, _IN_DETAIL = 0.9, 0.7, 0.8  # of a word's weight
_PHRASE, _WHOLE_SUBJECT, _ONLY_SURFACE = 1.6, 5.0, -2.5  # added to a score
_LONE_SUBJECT, _LONE_WORD = 0.9, 0.5  # of a score that rests on one word
_PER_HOLDER, _PER_RIVAL = 0.08, 1.2  # discounts, by the logarithm of their number
_CHANCE_RANK, _CHANCE = 6, 0.6  # the sixth best score shows what chance gives in this store
_SAME_TASK_WEIGHT, _SAME_TASK_SHARE = 6.5, 0.55

_HEAD_CHARS, _TAIL_CHARS = 800, 500  # of a long prompt, which has its request at one end
_PASSAGE_CUES = 12
_CANDIDATES, _HOLDERS_READ = 20, 8000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")

Passage = list[Cue]
Holders = Mapping[str, set[int]]


class _Shared(NamedTuple):
    """A cue of the text, and the one of an entry that answers it."""

    closeness: float
    asked: Cue
    stored: Cue
    in_subject: bool

    @property
    def key(self) -> str:
        """The narrowest that the two have in common."""
        asked, stored = self.asked, self.stored
        if asked.stem == stored.stem:
            return asked.stem
        return asked.sense if asked.sense == stored.sense else asked.topic

    @property
    def weight(self) -> float:
        return self.closeness * math.sqrt(_WEIGHTS[self.asked.kind] * _WEIGHTS[self.stored.kind])


def passages(text: str) -> list[Passage]:
    """Runs of sentences. Words that are far apart in a long prompt do not add up."""
    if len(text) > _HEAD_CHARS + _TAIL_CHARS:
        text = f"{text[:_HEAD_CHARS]}\n{text[-_TAIL_CHARS:]}"
    found: list[Passage] = []
    for sentence in filter(None, map(cues.of, _SENTENCE_END.split(text))):
        if found and len(found[-1]) + len(sentence) <= _PASSAGE_CUES:
            found[-1] += sentence
        else:
            step = 2 * _PASSAGE_CUES
            found += (sentence[at : at + step] for at in range(0, len(sentence), step))
    return found


def lessons(space: Space, asked: Sequence[Passage]) -> dict[int, float]:
    """The scores of the likeliest lessons, by their numbers. Only one over STRONG means much."""
    holders, entries = _candidates(space, cue_index.LESSONS, asked)
    topics = [{cue.topic for cue in passage} for passage in asked]
    scores = {}
    for number, entry in entries.items():
        own = {cue.topic for part in entry for cue in part}
        met = (each for each, its in zip(asked, topics, strict=True) if not own.isdisjoint(its))
        scores[number] = max((_score(passage, entry, holders) for passage in met), default=0)
    best = heapq.nlargest(_CHANCE_RANK, scores.values())
    by_chance = _CHANCE * max(best[-1], 0) if len(best) == _CHANCE_RANK else 0
    # A long prompt has more tries, too.
    by_chance += math.log(len(asked) or 1) / 2
    return {number: score - by_chance for number, score in scores.items()}


def same_tasks(space: Space, asked: Sequence[Passage]) -> list[int]:
    """The prompts that asked much the same, by their numbers, the newest first."""
    task = _without_chores(cue for passage in asked for cue in passage)[: 4 * _PASSAGE_CUES]
    if _weight(task) < _SAME_TASK_WEIGHT:
        return []
    found = []
    for number, entry in _candidates(space, cue_index.TASKS, [task])[1].items():
        earlier = _without_chores(entry.subject)
        shared = [s for s in _shared(task, Entry(earlier, [])) if s.closeness > _SAME_TOPIC]
        needed = _SAME_TASK_SHARE * (_weight(task) + _weight(earlier)) / 2
        telling = sum(each.asked.kind > cues.GENERAL for each in shared)
        if telling > 1 and sum(each.weight for each in shared) >= max(needed, _SAME_TASK_WEIGHT):
            found.append(number)
    return sorted(found, reverse=True)


def _without_chores(task: Iterable[Cue]) -> Passage:
    chores = _senses(vocabulary.CHORES)
    return [cue._replace(kind=cues.GENERAL) if cue.sense in chores else cue for cue in task]


@cache
def _senses(words: str) -> set[str]:
    return {cue.sense for word in words.split() for cue in cues.of(word)}


@cache
def _surface_stems() -> set[str]:
    return set(map(cues.stem, vocabulary.SURFACE.split()))


def _candidates(
    space: Space, shelf: int, asked: Sequence[Passage]
) -> tuple[Holders, Mapping[int, Entry]]:
    """Who holds each key, and the entries that share the most by a rough count."""
    every = dict.fromkeys(cue for passage in asked for cue in passage)
    weights = {key: _WEIGHTS[cue.kind] / len(cue.keys) for cue in every for key in cue.keys}
    most = min(_HOLDERS_READ // (len(weights) or 1), 500)
    holders, rough = {}, dict[int, float]()
    for key, found in cue_index.holders(space, shelf, sorted(weights), most).items():
        holders[key] = {*found.in_subject, *found.in_detail}
        weight = weights[key] / (1 + 0.3 * math.log(len(holders[key])))
        for numbers, share in zip(found, (weight, weight * 0.6), strict=True):
            for number in numbers:
                rough[number] = rough.get(number, 0) + share
    best = heapq.nlargest(_CANDIDATES, rough, key=rough.__getitem__)
    return holders, cue_index.entries(space, best) if best else {}


def _shared(passage: Passage, entry: Entry) -> list[_Shared]:
    """Pairs the closest cues first. A sense counts once, however often either side repeats it."""
    topics = {cue.topic for cue in passage}
    pairs = [
        _Shared(_closeness(asked, stored) * place, asked, stored, part is entry.subject)
        for part, place in zip(entry, (1, _IN_DETAIL), strict=True)
        for stored in part
        if stored.topic in topics
        for asked in passage
        if asked.topic == stored.topic
    ]
    found: list[_Shared] = []
    for new in sorted(pairs, reverse=True):
        if all(
            new.asked.sense != old.asked.sense and new.stored.sense != old.stored.sense
            for old in found
        ):
            found.append(new)
    return found


def _closeness(one: Cue, other: Cue) -> float:
    return 1 if one.stem == other.stem else _SAME_SENSE if one.sense == other.sense else _SAME_TOPIC


def _weight(passage: Passage) -> float:
    return sum({cue.sense: _WEIGHTS[cue.kind] for cue in passage}.values())


def _phrases(passage: Passage) -> set[tuple[str, str]]:
    return {(a.sense, b.sense) for a, b in pairwise(passage) if a.sense != b.sense}


def _score(passage: Passage, entry: Entry, holders: Holders) -> float:
    shared = _shared(passage, entry)
    holding = [holders.get(each.key, set()) for each in shared]
    weights = [
        each.weight / (1 + _PER_HOLDER * math.log(len(numbers) or 1))
        for each, numbers in zip(shared, holding, strict=True)
    ]
    in_subject = sum(w for w, each in zip(weights, shared, strict=True) if each.in_subject)
    score = sum(weights) + _WHOLE_SUBJECT * in_subject / (_weight(entry.subject) or 1)
    # Lessons that hold all of the same words fit as well, so the text singles out none of them.
    score -= _PER_RIVAL * math.log(len(set.intersection(*holding)) or 1)
    if surface := _surface_stems().intersection(cue.stem for cue in passage):
        score += _ONLY_SURFACE * surface.isdisjoint(each.asked.stem for each in shared)
    if len(shared) == 1:
        names_it = shared[0].in_subject and shared[0].asked.kind > cues.COMMON
        return score * (_LONE_SUBJECT if names_it else _LONE_WORD)
    phrases = _phrases(passage) & (_phrases(entry.subject) | _phrases(entry.detail))
    return score + _PHRASE * min(len(phrases), 2)
