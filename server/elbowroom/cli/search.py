"""`elbowroom search`."""

import json
import re
import time
from argparse import Namespace

from rich.text import Text

from elbowroom import limits
from elbowroom.cli import terminal
from elbowroom.errors import ElbowroomError
from elbowroom.memory import search_kinds, search_labels
from elbowroom.memory.search import index
from elbowroom.repo.room import for_reading
from elbowroom.text import age, one_line, printable, shorten

_LINES, _LINE_CHARS = 10, 300


def search(arguments: Namespace) -> int:
    if not 0 < arguments.limit <= limits.RESULTS:
        raise ElbowroomError(f"--limit is from 1 to {limits.RESULTS}")
    query, room = " ".join(arguments.words), for_reading(arguments.folder)
    hits = search_kinds.find(room, query, arguments.kind or (), arguments.limit)
    if arguments.json:
        print(json.dumps({"results": [index.search_result(hit) for hit in hits]}, indent=2))
        return 0
    console = terminal.console()
    for found, _, _ in hits:
        about = f"  {found.id}, by {found.author}, {age(time.time() - found.at)} ago"
        name = search_labels.of_action(found.title) if found.kind == "event" else found.title
        title = f" {one_line(name)}".rstrip()
        console.print(
            Text.assemble((found.kind, "cyan"), (title, "bold"), (f" {one_line(about)}", "dim"))
        )
        for line in _excerpt(found.body, query) if found.body != name else ():
            console.print(Text(f"  {line}".rstrip()))
    if not hits:
        console.print("Nothing matches.")
    return 0


def _excerpt(body: str, query: str) -> list[str]:
    """The lines around the best match. They stay lines, so that a diff can be read."""
    lines = [line for line in printable(body).split("\n") if line]
    words = set(re.findall(r"\w+", query.casefold()))
    matches = [sum(word in line for word in words) for line in map(str.casefold, lines)]
    best = matches.index(max(matches)) if matches else 0
    first = max(min(best - _LINES // 2, len(lines) - _LINES), 0)
    shown = [shorten(line, _LINE_CHARS) for line in lines[first : first + _LINES]]
    if first > 1:
        shown.insert(0, "…")
    if first:  # an edit's first line is its file's name
        shown.insert(0, shorten(lines[0], _LINE_CHARS))
    return [*shown, "…"] if first + _LINES < len(lines) else shown
