"""`elbowroom demo`: a short story in a scratch repository, played through real hooks and tools."""

import os
import subprocess
import sys
import tempfile
import threading
from argparse import Namespace
from contextlib import ExitStack, suppress
from pathlib import Path

from elbowroom.cli import check
from elbowroom.cli.demo import story
from elbowroom.client import control
from elbowroom.collisions.check import Check
from elbowroom.errors import ElbowroomError
from elbowroom.supervision import needs


def run(arguments: Namespace) -> int:
    for variable in ("ELBOWROOM_DIR", "CLAUDE_PID"):  # it must not touch a real space or session
        os.environ.pop(variable, None)
    with ExitStack() as cleanup:
        name = arguments.dir or cleanup.enter_context(
            tempfile.TemporaryDirectory("-demo", "elbowroom-", ignore_cleanup_errors=True)
        )
        folder = Path(name).resolve()
        if folder.exists() and any(folder.iterdir()):
            raise ElbowroomError(f"{folder} is not empty; the demo needs a new or empty folder")
        room = story.play(folder, (lambda _: None) if arguments.json else _narrate)
        if not arguments.dir:
            cleanup.callback(_stop_service, room.space.directory)
        if not arguments.json:
            print()
        check.show(room, Check(room).everything(), needs.overview(room), as_json=arguments.json)
        if arguments.open:
            subprocess.Popen([*arguments.open, room.here.root, room.here.file(story.AUTH)])
        if arguments.open or (sys.stdin.isatty() and sys.stdout.isatty() and not arguments.json):
            print(f"\nOpen {room.here.file(story.AUTH)} and type on line 13,")
            print(f"or run `elbowroom -C {room.here.root} ui`. Ctrl+C ends the demo.", flush=True)
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
    return 0


def _stop_service(space: str) -> None:
    for record in control.running(space):
        control.stop(record)


def _narrate(line: str) -> None:
    print(line, flush=True)
