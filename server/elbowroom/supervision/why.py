"""Why a line is here: who wrote it, what they were asked, and what they said."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import groupby
from typing import Any, NamedTuple

from elbowroom import config
from elbowroom.authorship import lines
from elbowroom.authorship.descent import Text
from elbowroom.authorship.stretches import Writer
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.memory.screening import screened
from elbowroom.memory.timeline import turn_words
from elbowroom.memory.timeline.turn_words import TurnWords
from elbowroom.memory.timeline.turns import Turn
from elbowroom.repo.files import saved_text
from elbowroom.repo.room import Room
from elbowroom.supervision import line_history
from elbowroom.supervision.line_history import Source
from elbowroom.text import Range, count, is_binary, iso_time, listing, masked_line, one_line

_SLACK_SECONDS = 2
# As in a.py:12, a.py:12-20, a.py:12:5 (a column) and a.py#L12-L20.
_LINES = re.compile(r"(.+?)(?::L?|#L)(-?\d{1,12})(?:[-,]L?(\d{1,12})|:\d+)?:?", re.DOTALL)


class Place(NamedTuple):
    worktree: Worktree
    path: str
    lines: Range | None  # None for all of the file


class Work(NamedTuple):
    """One turn's part in a line. A field is None where it is not known."""

    author: str | None
    turn: str | None = None
    prompt: str | None = None
    task: str | None = None  # what a prompt such as "go on" continues, or a subagent's parent had
    said: str | None = None


class Reason(NamedTuple):
    lines: Range
    work: Work  # with git's author, if no turn wrote them
    is_agents: bool
    is_certain: bool
    at: float | None
    commit: str | None
    subject: str | None
    earlier: list[Work]  # of the turns whose words are still in them

    def as_json(self) -> dict[str, Any]:
        return {
            "range": list(self.lines),
            **self.work._asdict(),
            "commit": self.commit,
            "subject": self.subject,
            "by_agent": self.is_agents,
            "certain": self.is_certain,
            "at": None if self.at is None else iso_time(self.at),
            "earlier": [each._asdict() for each in self.earlier],
        }


def place_of(room: Room, name: str, start: str | None = None) -> Place:
    """Reads `PATH[:LINE[-LINE]]`. A file may be named like that itself."""
    if not name.strip():
        raise ElbowroomError("PATH must not be empty")
    given = _LINES.fullmatch(name.strip())
    is_file = os.path.lexists(os.path.join(start or room.here.root, name))
    file, _, rest = name.rpartition(":")
    if (
        rest
        and not (given or is_file)
        and os.path.isfile(os.path.join(start or room.here.root, file))
    ):
        raise ElbowroomError(f"`{one_line(rest)}` is no line; write {one_line(file)}:12 or :12-20")
    if given is None or is_file:
        return Place(*room.locate(room.meant(name, start), start), None)
    first, last = int(given[2]), int(given[3] or given[2])
    return Place(*room.locate(room.meant(given[1], start), start), (first, last))


def about(room: Room, place: Place) -> list[Reason]:
    """Of the file as it is saved."""
    worktree, path, asked = place
    text = lines.split(_saved(room, worktree, path))
    first, last = asked or (1, len(text))
    if asked and not 1 <= first <= last <= len(text):
        has = f"{one_line(path)} has {count(len(text), 'line')}"
        if first > last:
            raise ElbowroomError(f"{first}-{last} runs backwards; did you mean {last}-{first}?")
        near = "-".join(map(str, dict.fromkeys(min(max(n, 1), len(text)) for n in asked)))
        hint = f"; did you mean {one_line(path)}:{near}?" if text else ""
        raise ElbowroomError(f"there is no line {first if first < 1 else last}: {has}{hint}")
    return in_text(room, worktree, path, text, (first, last)) if text else []


def in_text(
    room: Room,
    worktree: Worktree,
    path: str,
    text: Text,
    asked: Range,
    *,
    will_ask_again: bool = False,
) -> list[Reason]:
    """Neighbouring lines with the same answer are one item."""
    search = line_history.Search(room, worktree, path, blames_all=will_ask_again)
    sources = search.sources(text, range(asked[0] - 1, asked[1]))
    words = _words_of(room, (writer for each in sources.values() for writer in each.writers))
    found: list[Reason] = []
    for source, run in groupby(sorted(sources), sources.__getitem__):
        numbers = list(run)
        reason = _reason((numbers[0] + 1, numbers[-1] + 1), source, words)
        if found and found[-1]._replace(lines=reason.lines, at=reason.at) == reason:
            reason = reason._replace(lines=(found.pop().lines[0], reason.lines[1]))
        found.append(reason)
    return found


def names(reasons: Sequence[Reason], turn: Turn) -> bool:
    """Whether a turn of the timeline wrote any of these lines. One without an id goes by time."""
    if turn.id:
        return any(work.turn == turn.id for each in reasons for work in (each.work, *each.earlier))
    times = (each.at or 0 for each in reasons if each.is_agents and each.work.author == turn.agent)
    return any(
        turn.started_at - _SLACK_SECONDS < at < turn.last_at + _SLACK_SECONDS for at in times
    )


def _saved(room: Room, worktree: Worktree, path: str) -> bytes:
    file, shown = worktree.file(path), one_line(path or ".")
    if os.path.isdir(file):
        raise ElbowroomError(f"{shown} is a folder; name a file")
    if (text := saved_text(worktree, path)) is None:
        raise ElbowroomError(f"there is no file {shown}{_near(room, worktree, path)}")
    if is_binary(text):
        raise ElbowroomError(f"{shown} is binary, and has no lines")
    return text


def _near(room: Room, worktree: Worktree, path: str) -> str:
    elsewhere = [each.file(path) for each in room.worktrees() if os.path.isfile(each.file(path))]
    tip = room.checked_out(worktree)
    known = {*(room.git.files_in(tip) if tip else ())}
    with suppress(OSError, ElbowroomError):
        known.update(room.git.status(worktree) if worktree.git_dir else os.listdir(worktree.root))
    known.discard(path)
    namesakes = sorted(each for each in known if each.endswith("/" + os.path.basename(path)))
    near = dict.fromkeys([*elsewhere, *namesakes[:3], *get_close_matches(path, known)])
    return f"; did you mean {listing([one_line(each) for each in near])}?" if near else ""


def _words_of(room: Room, writers: Iterable[Writer]) -> dict[str, TurnWords]:
    times = {turn: each.at for each in writers for turn in (each.turn, each.parent_turn) if turn}
    if not (times and config.load().handover):
        return {}
    with screened(room) as safe:
        return turn_words.of(safe, times)


def _reason(numbers: Range, source: Source, words: dict[str, TurnWords]) -> Reason:
    commit, writers = source.commit, source.writers
    last = writers[0] if writers and writers[0].agent else None
    return Reason(
        numbers,
        _work(last, words) if last else Work(commit.author if commit else None),
        last is not None,
        source.is_certain,
        last.at if last else commit.written_at if commit else None,
        commit.commit if commit else None,
        masked_line(commit.subject) if commit else None,
        [_work(each, words) for each in writers[1:] if each.agent],
    )


def _work(writer: Writer, words: dict[str, TurnWords]) -> Work:
    own, parents = words.get(writer.turn or ""), words.get(writer.parent_turn or "")
    task = (own and own.task) or (parents and (parents.task or parents.turn.prompt))
    prompt, said = (own.turn.prompt, own.turn.message) if own else ("", "")
    return Work(writer.agent, writer.turn, prompt or None, task or None, said or None)
