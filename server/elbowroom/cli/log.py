"""`elbowroom log`: what each agent was asked, said, committed and left."""

import json
import os
import shutil
from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime

from rich.console import Console
from rich.text import Text

from elbowroom.agents import turn_records, work_log
from elbowroom.agents.work_log import LoggedTurn
from elbowroom.cli import moments, terminal
from elbowroom.errors import ElbowroomError
from elbowroom.memory.screening import screened
from elbowroom.repo.room import Room, for_reading
from elbowroom.text import both_ends, listing, one_line

_WIDEST, _NARROWEST, _INDENT = 100, 40, 15
_PROMPT_CHARS, _MESSAGE_CHARS, _LISTED = 300, 500, 12
_STATES = {"working": "at work", "interrupted": "cut off"}


def run(arguments: Namespace) -> int:
    for name, value in (("PATH", arguments.path), ("--by", arguments.by)):
        if value is not None and not value.strip():  # as from an unset variable
            raise ElbowroomError(f"{name} must not be empty")
    since = None if arguments.since is None else moments.since(arguments.since)
    room = for_reading(arguments.folder)
    path = arguments.path and room.locate(room.meant(arguments.path, room.folder), room.folder)[1]
    with screened(room) as safe:
        found = work_log.entries(safe, since, arguments.by and arguments.by.strip(), path)
    if arguments.json:
        print(json.dumps({"turns": [entry.as_json() for entry in found]}, indent=2))
        return 0
    console = terminal.console()
    console.width = max(min(shutil.get_terminal_size().columns, _WIDEST), _NARROWEST)
    for at, entry in enumerate(found):
        console.print(Text("\n" if at else "") + _heading(room, entry))
        for label, text in _fields(entry):
            _print_field(console, label, text)
    if not found:
        is_filtered = since is not None or arguments.by or path
        console.print("No turn matches." if is_filtered else "No agent's turn is recorded yet.")
    elif since is None and len(found) == work_log.NEWEST:
        console.print(Text(f"\nThese are the last {len(found)}. --since 7d shows more.", "dim"))
    if not turn_records.is_on():
        console.print("Prompts and messages are not being recorded: see `handover` in the config.")
    return 0


def _heading(room: Room, entry: LoggedTurn) -> Text:
    turn = entry.turn
    is_here = turn.machine or turn.worktree == room.here.root
    return Text.assemble(
        (datetime.fromtimestamp(turn.started_at).strftime("%Y-%m-%d %H:%M  "), "dim"),
        (one_line(turn.agent), "bold"),
        f" for {one_line(turn.parent)}" if turn.parent else "",
        (f" on {one_line(turn.branch)}" if turn.branch else "", "cyan"),
        "" if is_here else f" in {one_line(os.path.basename(turn.worktree))}",
        (f" ({_STATES[entry.state]})" if entry.state in _STATES else "", "yellow"),
    )


def _fields(entry: LoggedTurn) -> Iterator[tuple[str, str]]:
    turn = entry.turn
    for label, words, most in (
        ("Asked", turn.prompt, _PROMPT_CHARS),
        ("Said", turn.message, _MESSAGE_CHARS),
    ):
        if words:
            yield label, one_line(both_ends(" ".join(words.split()), most), most)
    for at, commit in enumerate(turn.commits[:_LISTED]):
        yield "" if at else "Committed", one_line(f"{commit.id[:7]} {commit.subject}")
    if len(turn.commits) > _LISTED:
        yield "", f"and {len(turn.commits) - _LISTED} more"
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
