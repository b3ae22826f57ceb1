"""The answer of `why` in words, for a terminal or an agent."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from elbowroom.supervision.why import Reason, Work
from elbowroom.text import Range, both_ends, joined_ranges, line_numbers, one_line, quoted

_SHORT_COMMIT, _SHORT_TURN = 7, 8
_WORDS_CHARS = 300

Field = tuple[str, str]


def paragraphs(reasons: Sequence[Reason]) -> Iterator[tuple[str, list[Field]]]:
    """A heading and labelled fields for each turn or commit, so that none is told twice."""
    groups: dict[object, list[Reason]] = {}
    for each in reasons:
        groups.setdefault((each.work, each.commit), []).append(each)
    for group in groups.values():
        yield _heading(group), list(_fields(group))


def for_agent(reasons: Sequence[Reason], most: int) -> str:
    found = [
        "\n".join([heading, *(f"  {label}: {text}" for label, text in fields)])
        for heading, fields in paragraphs(reasons)
    ]
    more = [f"And {len(found) - most} more; ask for fewer lines."] if len(found) > most else []
    return "\n".join([*found[:most], *more]) or "The file is empty."


def _lines(reasons: Sequence[Reason]) -> str:
    ranges: list[Range] = joined_ranges(each.lines for each in reasons)
    return line_numbers(ranges)


def _heading(group: Sequence[Reason]) -> str:
    first, lines = group[0], _lines(group).capitalize()
    if first.work.author is None:
        return f"{lines}: not committed, and no agent is known to have written that"
    doubt = "" if any(each.is_certain for each in group) else "probably "
    when = datetime.fromtimestamp(first.at or 0).strftime("%Y-%m-%d %H:%M")
    who = _who(first.work) if first.is_agents else f"{one_line(first.work.author)} (git's author)"
    return f"{lines}: {doubt}{who}, {when}"


def _who(work: Work) -> str:
    return one_line(work.author or "") + (f", turn {work.turn[:_SHORT_TURN]}" if work.turn else "")


def _fields(group: Sequence[Reason]) -> Iterator[Field]:
    first, work = group[0], group[0].work
    for label, words in (("Task", work.task), ("Asked", work.prompt), ("Said", work.said)):
        if words:
            yield label, _cut(words)
    if first.commit:
        yield "Commit", f"{first.commit[:_SHORT_COMMIT]} {quoted(first.subject or '')}"
    elif first.is_agents:
        yield "Commit", "none yet"
    for earlier in dict.fromkeys(each for reason in group for each in reason.earlier):
        lines = _lines([reason for reason in group if earlier in reason.earlier])
        asked = earlier.task or earlier.prompt
        yield "Earlier", f"{_who(earlier)}, in {lines}" + (f": {_cut(asked)}" if asked else "")
    if 0 < len(doubtful := [each for each in group if not each.is_certain]) < len(group):
        yield "Probable", _lines(doubtful)


def _cut(words: str) -> str:
    return quoted(both_ends(" ".join(words.split()), _WORDS_CHARS), _WORDS_CHARS)
