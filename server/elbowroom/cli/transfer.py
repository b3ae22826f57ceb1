"""`elbowroom import` and `elbowroom export`."""

import json
import os
import sys
from argparse import Namespace

from rich.console import Console
from rich.progress import Progress, TaskID

from elbowroom import transfer
from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room, for_reading
from elbowroom.system import whole_files
from elbowroom.text import one_line
from elbowroom.transfer import whole_space
from elbowroom.transfer.tally import Tally


def bring_in(arguments: Namespace) -> int:
    if arguments.project and arguments.program != "wormhole":
        raise ElbowroomError("--project is only for Wormhole, whose store holds several projects")
    if arguments.maker is not None and arguments.program != "elbowroom":
        raise ElbowroomError("--from is only for an export of Elbowroom")
    room = Room(arguments.folder)
    given = {"projects": arguments.project, "maker": arguments.maker}
    options = {name: value for name, value in given.items() if value is not None}
    with Progress(console=Console(stderr=True), disable=arguments.json) as bars:
        tasks: dict[str, TaskID] = {}

        def progress(table: str, done: int, total: int) -> None:
            if table not in tasks:
                tasks[table] = bars.add_task(table, total=total)
            bars.update(tasks[table], completed=done)

        tally = Tally(progress)
        path = os.path.abspath(os.path.expanduser(arguments.path))
        transfer.run_import(room, arguments.program, path, tally, **options)
    _report(tally, transfer.TOOL_SETS.get(arguments.program), arguments.json)
    return 0


def _report(tally: Tally, tools: str | None, as_json: bool) -> None:
    if as_json:
        result = {
            "taken": tally.taken,
            "left": tally.left,
            "remarks": tally.remarks,
            "tools": tools,
        }
        print(json.dumps(result, indent=2))
        return
    for title, counts in (("Took", tally.taken), ("Left", tally.left)):
        print(f"{title}:" if counts else f"{title} nothing.")
        for what, number in counts.items():
            print(f"{number:>8,}  {one_line(what, 300)}")
    for remark in tally.remarks:
        print(one_line(remark, 500))
    if tools:
        print(f"To keep your prompts working: elbowroom init --tools {tools}")


def export(arguments: Namespace) -> int:
    room = for_reading(arguments.folder)
    if arguments.file in (None, "-"):
        whole_space.export(room, sys.stdout)
        return 0
    pieces = (piece.encode() for piece in whole_space.pieces(room))
    try:
        whole_files.write(arguments.file, pieces, private=True)
    except OSError as error:
        raise ElbowroomError(f"cannot write {one_line(arguments.file)}: {error.strerror}") from None
    print(f"Exported to {arguments.file}.")
    return 0
