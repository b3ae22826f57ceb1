"""The briefing: what an agent needs at the start, in a fixed number of characters."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from elbowroom.agents import handover
from elbowroom.collisions import resolvable, wording
from elbowroom.collisions.check import Check
from elbowroom.collisions.model import Collision
from elbowroom.memory import recall
from elbowroom.memory.knowledge import ranking
from elbowroom.memory.knowledge.knowledge import Knowledge
from elbowroom.memory.team import tasks
from elbowroom.memory.timeline import query, sessions
from elbowroom.peers import notes, peers, presence
from elbowroom.peers.notes import Note, Reader
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.text import age, one_line, quoted

_NOTES, _KNOWLEDGE, _DECISIONS = 20, 8, 5
_RULES, _SUBAGENT_RULES = 4, 2
_SUBAGENT_CHARS = 500
_WORTH_KNOWING = "\nWorth knowing:"


class Briefing(NamedTuple):
    text: str
    notes: list[Note]  # those that fitted
    collisions: list[Collision]  # likewise
    knowledge: list[Knowledge]  # likewise
    problems: list[str]


def compose(
    room: Room,
    peer: Peer,
    reader: Reader,
    limit: int,
    *,
    asked: bool = False,
    forgotten: bool = False,
) -> Briefing:
    """Returns the briefing, with the notes and collisions that it lists.

    Only an agent that `asked` for it is told which worktrees are left out on purpose, and of
    knowledge that does not hold everywhere. One that has `forgotten` is reminded of notes, and is
    not handed an earlier agent's task again.
    """
    check = Check(room, peer)
    report = check.everything()
    unread = notes.unread(room.space, reader, _NOTES)
    others = presence.others(room, peer)
    heading = presence.introduction(room, peer) + ("" if others else " Nobody else is here.")
    heading += " No collisions." if report.clear else ""
    # The handover has up to half of the room to itself.
    if not forgotten and (story := handover.text_for(room, peer, limit // 2, asked=asked)):
        heading += f"\n{story}"
    earlier = notes.already_read(room.space, reader, _NOTES)[::-1] if forgotten else []
    news = [each for each in report.collisions if each.is_news and not each.undecided]
    news = resolvable.among(room, news, report.collisions)
    easy = [each for each in news if each.resolvable]
    headlines = [wording.of_resolvable(easy) if e.resolvable else wording.headline(e) for e in news]
    hard_first = sorted(zip(news, headlines, strict=True), key=lambda pair: pair[0].resolvable)
    sections = [
        ("Not fully checked:", list(dict.fromkeys(each.message for each in report.reasons))),
        ("Collisions:", list(dict.fromkeys(line for _, line in hard_first))),
        ("Left out:", [each.message for each in report.left_out] if asked else []),
        ("Unread notes:", [note.line(250) for note in unread]),
        ("Earlier notes:", [note.line(250) for note in earlier]),
        ("Here:", others),
        ("Current task:", _task(room)),
        ("Open todos:", query.open_todos(room)),
        ("Last session:", _last_session(room)),
        ("Decided:", query.decisions(room, _DECISIONS)),
    ]
    if asked:
        known = ranking.for_briefing(room, check.changed_here(), _KNOWLEDGE)
    else:
        known = recall.standing_rules(room, _RULES)
    body, known = _fitted(limit - len(heading) - 1, sections, known, 240)
    lines = {line.removeprefix("- ") for line in body.split("\n")}
    return Briefing(
        f"{heading}\n{body}".strip(),
        [note for note in unread if one_line(note.line(250), 400) in lines],
        [each for each, line in hard_first if one_line(line, 400) in lines],
        known,
        list(report.problems),
    )


def for_subagent(room: Room, peer: Peer) -> Briefing:
    """Returns a short briefing: only what keeps a subagent out of others' way."""
    parent = peers.get(room.space, peer.parent_id or "")
    heading = presence.introduction(room, peer) + (
        f" You work for {parent.name}." if parent else ""
    )
    others = [
        each
        for each in presence.here(room)
        if not peer.is_with(each.peer) and (each.claims or each.peer.worktree == room.here.root)
    ]
    others.sort(key=lambda each: (each.peer.worktree != room.here.root, not each.claims))
    sections = [("Also here:", [one_line(each.line(room.here.root), 160) for each in others])]
    rules = recall.standing_rules(room, _SUBAGENT_RULES)
    body, rules = _fitted(_SUBAGENT_CHARS - len(heading) - 1, sections, rules, 120)
    return Briefing(f"{heading}\n{body}".strip(), [], [], rules, [])


def _fitted(
    limit: int, sections: Sequence[tuple[str, list[str]]], known: list[Knowledge], width: int
) -> tuple[str, list[Knowledge]]:
    """Returns the sections with the knowledge that fits. The rest comes when it applies."""
    lines = [f"\n- {item.line(width)}" for item in known]
    reserved = min(len(_WORTH_KNOWING + "".join(lines)), limit // 3) if known else 0
    body, listed, shown = wording.within(limit - reserved, sections), _WORTH_KNOWING, []
    for item, line in zip(known, lines, strict=True):
        if len(body + listed + line) <= limit:
            listed += line
            shown.append(item)
    return (body + listed).strip() if shown else body, shown


def _task(room: Room) -> list[str]:
    task = tasks.current(room.space)
    return [f"{quoted(task.description)}, by {task.started_by}"] if task else []


def _last_session(room: Room) -> list[str]:
    if (last := sessions.last_summarised(room)) is None:
        return []
    when = age(time.time() - (last.ended_at or last.started_at))
    return [f"{last.title}, by {last.started_by}, {when} ago: {quoted(last.summary or '', 280)}"]
