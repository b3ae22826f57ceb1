"""`elbowroom log`: what each agent was asked, said, committed and left, and what has landed."""

import json
import os
import shutil
from argparse import Namespace
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from rich.console import Console
from rich.text import Text

from elbowroom.agents import turn_records, work_log
from elbowroom.agents.work_log import LoggedTurn
from elbowroom.cli import moments, terminal
from elbowroom.errors import ElbowroomError
from elbowroom.memory.screening import screened
from elbowroom.memory.timeline import turns
from elbowroom.memory.timeline.turns import Turn
from elbowroom.peers import presence
from elbowroom.repo.room import Room, for_reading
from elbowroom.supervision import landings, needs, why
from elbowroom.supervision.landings import Landing
from elbowroom.supervision.turns import SHORT_ID
from elbowroom.text import both_ends, count, listing, one_line

_WIDEST, _NARROWEST, _INDENT = 100, 40, 15
_PROMPT_CHARS, _MESSAGE_CHARS, _LISTED = 300, 500, 12
_TASK_CHARS = 50
_STATES = {"working": "at work", "interrupted": "cut off"}


def run(arguments: Namespace) -> int:
    for name, value in (("PATH", arguments.path), ("--by", arguments.by)):
        if value is not None and not value.strip():  # as from an unset variable
            raise ElbowroomError(f"{name} must not be empty")
    since = None if arguments.since is None else moments.since(arguments.since)
    room = for_reading(arguments.folder)
    place = why.place_of(room, arguments.path, room.folder) if arguments.path else None
    path = place.path if place else None
    wrote = partial(why.names, why.about(room, place)) if place and place.lines else None
    with screened(room) as safe:
        by = arguments.by and arguments.by.strip()
        found = work_log.entries(safe, since, by, None if wrote else path, wrote)
    is_whole, is_cut = not (arguments.by or path), since is None and len(found) == work_log.NEWEST
    start = found[0].turn.started_at if is_cut else since or 0
    landed = landings.since(room, start, None if since else work_log.NEWEST) if is_whole else []
    if arguments.json:
        answer = {"turns": [each.as_json() for each in found]}
        print(json.dumps(answer | {"landings": [each.as_json() for each in landed]}, indent=2))
        return 0
    console = terminal.console()
    console.width = max(min(shutil.get_terminal_size().columns, _WIDEST), _NARROWEST)
    if is_whole and (found or landed):
        console.print(Text("In short", "bold"))
        for label, text in _summary(room, [entry.turn for entry in found], landed):
            _print_field(console, label, text)
    entries: list[LoggedTurn | Landing] = [*found, *landed]
    for at, entry in enumerate(sorted(entries, key=_time_of)):
        console.print(Text("\n" if at or is_whole else "") + _heading(room, entry))
        for label, text in _fields(entry) if isinstance(entry, LoggedTurn) else ():
            _print_field(console, label, text)
    if not (found or landed):
        is_filtered = since is not None or not is_whole
        console.print("No turn matches." if is_filtered else "No agent's turn is recorded yet.")
    elif is_cut:
        console.print(Text(f"\nThese are the last {len(found)}. --since 7d shows more.", "dim"))
    if not turn_records.is_on():
        console.print("Prompts and messages are not being recorded: see `handover` in the config.")
    return 0


def _summary(
    room: Room, shown: Sequence[Turn], landed: Sequence[Landing]
) -> Iterator[tuple[str, str]]:
    by_agent: dict[str, list[Turn]] = {}
    for turn in shown:
        by_agent.setdefault(turn.parent or turn.agent, []).append(turn)
    yield from _labelled("Worked", [_work_of(name, own) for name, own in by_agent.items()])
    if branches := landings.branches(room, landed, shown):
        yield "Landed", listing([one_line(name) for name in branches], _LISTED)
    unfinished = [
        f"{one_line(each.peer.name)} {each.label if each.needs else 'is working'}"
        + (f" on {one_line(each.branch)}" if each.branch else "")
        for each in needs.of_agents(room, presence.here(room))
        if each.state != needs.DONE and not each.is_subagent
    ]
    yield from _labelled("Open", unfinished or ["nothing"])


def _work_of(name: str, family: Sequence[Turn]) -> str:
    own = [turn for turn in family if turn.agent == name]
    task = None if (at := turns.task_among(own)) is None else own[at].prompt
    totals = {
        "turn": len(own),
        "file": len({path for turn in family for path in turn.files}),
        "commit": len({commit.id for turn in family for commit in turn.commits}),
    }
    figures = ", ".join(count(number, noun) for noun, number in totals.items() if number)
    asked = f": {one_line(task, _TASK_CHARS)}" if task else ""
    return f"{one_line(name)}{asked}" + (f" ({figures})" if figures else "")


def _labelled(label: str, lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    for at, line in enumerate(lines[:_LISTED]):
        yield "" if at else label, line
    if len(lines) > _LISTED:
        yield "", f"and {len(lines) - _LISTED} more"


def _time_of(entry: LoggedTurn | Landing) -> float:
    return entry.at if isinstance(entry, Landing) else entry.turn.started_at


def _heading(room: Room, entry: LoggedTurn | Landing) -> Text:
    when = datetime.fromtimestamp(_time_of(entry)).strftime("%Y-%m-%d %H:%M  "), "dim"
    if isinstance(entry, Landing):
        return Text.assemble(
            when,
            (one_line(entry.by), "bold"),
            (" undid the landing of ", "yellow") if entry.is_undo else (" landed ", "green"),
            listing([one_line(name) for name in entry.branches], _LISTED),
            (f" on {one_line(entry.into)}", "cyan"),
            (f"  {one_line(entry.commit[:7])}", "dim"),
        )
    turn = entry.turn
    is_here = turn.machine or turn.worktree == room.here.root
    return Text.assemble(
        when,
        (one_line(turn.agent), "bold"),
        f" for {one_line(turn.parent)}" if turn.parent else "",
        (f" on {one_line(turn.branch)}" if turn.branch else "", "cyan"),
        "" if is_here else f" in {one_line(os.path.basename(turn.worktree))}",
        (f" ({_STATES[entry.state]})" if entry.state in _STATES else "", "yellow"),
        (" (undone)" if entry.is_undone else "", "yellow"),
        (f"  turn {one_line(turn.id[:SHORT_ID])}" if turn.id else "", "dim"),
    )


def _fields(entry: LoggedTurn) -> Iterator[tuple[str, str]]:
    turn = entry.turn
    for label, words, most in (
        ("Asked", turn.prompt, _PROMPT_CHARS),
        ("Said", turn.message, _MESSAGE_CHARS),
    ):
        if words:
            yield label, one_line(both_ends(" ".join(words.split()), most), most)
    yield from _labelled("Committed", [one_line(f"{e.id[:7]} {e.subject}") for e in turn.commits])
    for label, paths in (("Changed", turn.files), ("Uncommitted", entry.uncommitted)):
        if paths:
            yield label, listing([one_line(path) for path in paths], _LISTED)
    if entry.uncommitted is None and turn.files:
        then = listing([one_line(path) for path in turn.uncommitted], _LISTED)
        yield "Uncommitted", "could not check" + (then and f"; at its stop, {then}")


def _print_field(console: Console, label: str, text: str) -> None:
    for at, line in enumerate(Text(text).wrap(console, console.width - _INDENT)):
        margin = f"  {'' if at else label}".ljust(_INDENT)
        colour = "yellow" if label == "Uncommitted" else ""
        console.print(Text.assemble((margin, "dim"), (line.plain.rstrip(), colour)))
