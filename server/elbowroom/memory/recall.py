"""What is remembered that bears on a prompt or a command: lessons, and what earlier turns found."""

from collections.abc import Iterator, Mapping, Sequence

from elbowroom.git import deadline
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.knowledge.knowledge import Knowledge
from elbowroom.memory.search import cues, index, mentions, relevance, sources
from elbowroom.memory.search.relevance import Passage
from elbowroom.memory.timeline import query, turns
from elbowroom.memory.timeline.events import Event
from elbowroom.memory.timeline.turns import Turn
from elbowroom.repo.room import Room

Lesson = Knowledge | Event  # an event is a decision that was logged

_INDEXING_SECONDS = 0.4  # used up only after an import or an upgrade
_NEAR_THE_BEST = 0.7
_COMMANDS_READ, _LESSON_CHARS, _TASKS_READ = 6, 1000, 5
_BY_WORDS_ALONE = relevance.STRONG + 3  # a command's words are fewer than a prompt's, and vaguer
_FINDING_CUES = 3  # "Done, all green" has found nothing
_RULES_WEIGHED = 30


def catch_up(room: Room, *, with_events: bool = False) -> None:
    """Indexes new knowledge, and perhaps events, which no server may be there to do."""
    seconds = min(_INDEXING_SECONDS, deadline.seconds_left() / 2)
    index.catch_up_within(room.space, seconds, with_events=with_events)


def for_prompt(room: Room, asked: Sequence[Passage]) -> list[Lesson]:
    """The best first."""
    scores = relevance.lessons(room.space, asked)
    return _best(room, {n: score for n, score in scores.items() if score > relevance.STRONG})


def for_commands(room: Room, commands: Sequence[Sequence[str]]) -> list[Lesson]:
    """The best first. Takes the words of each command of a line."""
    scores: dict[int, float] = {}
    for command in list(filter(None, map(mentions.invocation, commands)))[:_COMMANDS_READ]:
        by_words = relevance.lessons(room.space, [cues.of(command.text)])
        for number, found in sources.documents(room.space, by_words).items():
            title = found.title if found.kind == "knowledge" else found.body.partition("\n")[0]
            strength = mentions.strength(command, title, found.body[:_LESSON_CHARS])
            # Among many that name a program in passing, none stands out.
            is_named = strength > mentions.IN_PASSING or (strength and by_words[number] > 0)
            if is_named or by_words[number] > _BY_WORDS_ALONE:
                score = relevance.STRONG * strength + max(by_words[number], 0)
                scores[number] = max(score, scores.get(number, 0))
    return _best(room, scores)


def _best(room: Room, scores: Mapping[int, float]) -> list[Lesson]:
    """Reads each from its table, so that an outdated index brings nothing back."""
    if not scores:
        return []
    documents = sources.documents(room.space, scores)
    saved = {each.id: n for n, each in documents.items() if each.kind == "knowledge"}
    logged = {each.seq: n for n, each in documents.items() if each.kind == "event"}
    found: dict[int, Lesson] = {saved[k.id]: k for k in knowledge.with_ids(room, list(saved))}
    found |= {logged[event.seq]: event for event in query.recalled(room, list(logged))}
    least = _NEAR_THE_BEST * max(map(scores.__getitem__, found), default=0)
    best = sorted((n for n in found if scores[n] >= least), key=lambda n: (-scores[n], -n))
    return sorted(map(found.__getitem__, best), key=_is_gone)


def _is_gone(lesson: Lesson) -> bool:
    return isinstance(lesson, Knowledge) and lesson.is_gone


def earlier_turns(room: Room, asked: Sequence[Passage]) -> Iterator[Turn]:
    """Those that were asked much the same and had something to say, the newest first."""
    numbers = relevance.same_tasks(room.space, asked)[:_TASKS_READ]
    seqs = [number - sources.number_of("event", 0) for number in numbers]
    for prompt in query.recalled(room, seqs):
        if isinstance(name := prompt.content.get("turn"), str):
            for turn in turns.of(query.words_of_turns(room, [name]))[-1:]:
                if len(cues.of(turn.message[:200])) >= _FINDING_CUES:
                    yield turn


def standing_rules(room: Room, limit: int) -> list[Knowledge]:
    """Constraints and conventions that name no file, and hardly a subject that would bring them."""
    types = {"constraint": 2.0, "convention": 2.0}
    surest = knowledge.surest(room, types, _RULES_WEIGHED)
    rules = [item for item in surest if item.type in types and not item.files]
    return sorted((item for item in rules if _topics(item) < 2), key=_topics)[:limit]


def _topics(item: Knowledge) -> int:
    return sum(cue.kind == cues.TOPICAL for cue in cues.of(item.title))
