"""`elbowroom diff`."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence

from rich.text import Text

from elbowroom.cli import terminal
from elbowroom.repo.room import Room, for_reading
from elbowroom.supervision import changes, patch, turns
from elbowroom.supervision.changes import FileChange
from elbowroom.text import count, listing, printable

_STYLES = {"+": "green", "-": "red", "@": "cyan", "#": "yellow", "d": "bold"}


def run(arguments: Namespace) -> int:
    room = for_reading(arguments.folder)
    found = turns.find(room, arguments.which)
    files, gaps = changes.of(room, found.ids), turns.gaps(room, found)
    if arguments.json:
        listed = [turn.id for turn in found.turns if found.is_one_turn or not turn.is_undone]
        answer = {"agent": found.agent, "turns": listed, "files": patch.as_json(files)}
        print(json.dumps(answer | {"gaps": gaps}, indent=2))
    else:
        notes = list(gaps)
        if found.is_one_turn and found.turns[0].is_undone:
            notes.append(f"Turn {found.turns[0].short_id} has been undone.")
        elif undone := [turn.short_id for turn in found.turns if turn.is_undone]:
            notes.append(f"What has been undone is left out: {listing(undone)}.")
        if not (files or notes):
            who = f"Turn {found.turns[0].short_id}" if found.is_one_turn else found.agent
            notes.append(f"{who} has changed no file.")
        if lacking := sum(each.hidden == changes.EXPIRED for each in files):
            notes.append(f"This diff lacks {count(lacking, 'file')}, of which no copy is kept.")
        show(room, files)
        for note in notes:
            print(printable(note), file=sys.stderr)
    return int(bool(gaps) or any(each.hidden == changes.EXPIRED for each in files))


def show(room: Room, files: Sequence[FileChange]) -> None:
    sys.stdout.flush()
    if not sys.stdout.isatty():
        like = room.checked_out(room.here) or ""
        sys.stdout.buffer.write(patch.exact(files, room.here.root, like))
        sys.stdout.buffer.flush()
        return
    console = terminal.console()
    for line in patch.readable(files, room.here.root).split("\n")[:-1]:
        console.print(Text(line, _STYLES.get(line[:1], "")), soft_wrap=True)
