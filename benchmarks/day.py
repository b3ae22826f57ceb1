"""A scripted day through the real hooks: every message that an agent is told, and their size.

It fails if a real conflict, break or loss went untold.
"""

import os
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

from measure import report, scratch  # first: it puts the tests' helpers on the path

# isort: split
import day_script
import service
from day_script import Day
from support.repos import Repo

_OPENINGS = "SessionStart"


def _play(folder: Path, parts: list[Callable[[Day], None]]) -> Day:
    day = Day(Repo.create(folder / "shop", day_script.FILES))
    try:
        for part in parts:
            first = len(day.messages)
            part(day)
            print(f"\n## {part.__doc__}")
            for number, (agent, moment, text) in enumerate(day.messages[first:], first + 1):
                print(f"\n{number}. {agent.role}, at {moment[:70]} ({len(text)} characters)")
                print(textwrap.indent(text, "    "))
    finally:
        service.stop(day.app)
    return day


def _size(what: str, texts: list[str]) -> None:
    report(what, f"{len(texts)} messages, {sum(map(len, texts)):,} characters")


def main() -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    whole = [day_script.alone, day_script.in_one_checkout, day_script.in_worktrees]
    with scratch() as folder:
        days = {
            "The day": _play(folder / "day", whole),
            "Five entries and imports": _play(folder / "five", [day_script.entries_and_imports]),
        }
    print()
    for name, day in days.items():
        _size(name, [text for _, _, text in day.messages])
        _size("  without opening summaries", [t for _, at, t in day.messages if at != _OPENINGS])
    checks = days["The day"].checks
    for what, holds in checks:
        report(what, "yes" if holds else "NO")
    sys.exit(not all(holds for _, holds in checks))


if __name__ == "__main__":
    main()
