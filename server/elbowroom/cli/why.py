"""`elbowroom why`: who wrote these lines, what they were asked, and what they said."""

import json
import shutil
import sys
import textwrap
from argparse import Namespace

from elbowroom import config
from elbowroom.repo.room import for_reading
from elbowroom.supervision import why, why_wording
from elbowroom.text import one_line

_WIDEST, _NARROWEST, _INDENT = 100, 40, 12


def run(arguments: Namespace) -> int:
    room = for_reading(arguments.folder)
    place = why.place_of(room, arguments.place, room.folder)
    reasons = why.about(room, place)
    if arguments.json:
        print(json.dumps({"path": place.path, "lines": [e.as_json() for e in reasons]}, indent=2))
        return 0
    columns = max(min(shutil.get_terminal_size().columns, _WIDEST), _NARROWEST)
    width = columns if sys.stdout.isatty() else sys.maxsize
    for at, (heading, fields) in enumerate(why_wording.paragraphs(reasons)):
        print(("\n" if at else "") + heading)
        for label, text in fields:
            margin = f"  {label}".ljust(_INDENT)
            print(
                textwrap.fill(text, width, initial_indent=margin, subsequent_indent=" " * _INDENT)
            )
    if not reasons:
        print(f"{one_line(place.path)} is empty.")
    if not config.load().handover:
        print("\nPrompts and messages are not shown: see `handover` in the config.")
    return 0
