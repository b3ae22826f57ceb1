"""`elbowroom service status | stop`."""

import json
import os
from argparse import Namespace

from elbowroom import system
from elbowroom.client import control, link
from elbowroom.client.link import Record
from elbowroom.errors import ElbowroomError
from elbowroom.system.location import Location
from elbowroom.text import one_line


def _running(folder: str) -> list[Record]:
    if not os.path.isdir(folder):
        raise ElbowroomError(f"{one_line(folder)} is not a folder")
    return control.running(Location(system.canonical(folder), os.environ, os.curdir).space)


def status(arguments: Namespace) -> int:
    ready = [record for record in _running(arguments.folder) if record.state == link.READY]
    if arguments.json:
        print(json.dumps({"pid": ready[0].pid if ready else None}))
        return 0
    for record in ready:
        frozen = (
            " It is frozen, and the next call replaces it." if control.is_frozen(record) else ""
        )
        print(f"The service is running, as process {record.pid}.{frozen}")
    if not ready:
        then = "The next hook or tool call starts it." if link.is_wanted() else "It is off here."
        print(f"The service is not running. {then}")
    return 0


def stop(arguments: Namespace) -> int:
    running = _running(arguments.folder)
    for record in running:
        if not control.stop(record):
            raise ElbowroomError(
                f"the service, process {record.pid}, cannot be stopped from here; "
                "is this a sandbox or a container?"
            )
    print("Stopped the service." if running else "The service is not running.")
    return 0
