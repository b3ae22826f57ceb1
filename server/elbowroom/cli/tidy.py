"""`elbowroom tidy`."""

import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator

from elbowroom.cli import long_runs
from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room
from elbowroom.text import one_line, printable
from elbowroom.tidying import tidy
from elbowroom.tidying.model import Item, Outcome


def run(arguments: Namespace) -> int:
    if arguments.undo and arguments.yes:
        raise ElbowroomError("give either --yes or --undo")
    room = Room(arguments.folder, read_only=not (arguments.yes or arguments.undo))
    with long_runs.with_progress() as show:
        # A program that reads the JSON takes what is on stderr for notes.
        progress: tidy.Progress = (lambda _: None) if arguments.json else show
        if arguments.undo:
            outcome, keys, words = tidy.undo(room, progress), ("restored", "failed"), _undone
        elif arguments.yes:
            outcome, keys, words = tidy.remove(room, progress), ("remove", "keep"), _removed
        else:
            outcome, keys, words = tidy.survey(room), ("remove", "keep"), _listed
    for note in outcome.notes:
        print(note, file=sys.stderr)
    shown = json.dumps(outcome.as_json(*keys), indent=2)
    print(shown if arguments.json else "\n".join(words(outcome)))
    return int(outcome.has_failed)


def _listed(outcome: Outcome) -> Iterator[str]:
    yield from _left("Stays:", outcome)
    yield "Can go:" if outcome.done else "Nothing can go."
    yield from (f"  {_name(item)}" for item in outcome.done)
    if outcome.done:
        yield "`elbowroom tidy --yes` removes them."


def _removed(outcome: Outcome) -> Iterator[str]:
    yield from _left("Stays:", outcome)
    yield "Removed:" if outcome.done else "Nothing was removed."
    for item in outcome.done:
        yield f"  {_name(item)}"
        yield f"    to bring it back: {printable(shlex.join(_way_back(item)))}"
    if outcome.done:
        yield "`elbowroom tidy --undo` brings all of them back."


def _undone(outcome: Outcome) -> Iterator[str]:
    if outcome.done:
        yield "Brought back:"
        yield from (f"  {_name(item)}" for item in outcome.done)
    yield from _left("Not brought back:", outcome)
    if not (outcome.done or outcome.left):
        yield "There is no tidy to undo."


def _left(heading: str, outcome: Outcome) -> Iterator[str]:
    yield from [heading] if outcome.left else []
    yield from (f"  {_name(item)}: {reason}" for item, reason in outcome.left.items())


def _name(item: Item) -> str:
    folder = one_line(item.worktree.root, 400) if item.worktree else ""
    if item.branch is None:
        return f"the worktree {folder}"
    return one_line(item.branch) + (f" ({folder})" if folder else "")


def _way_back(item: Item) -> list[str]:
    tip = (item.tip or "")[:12]
    if item.worktree is None:
        return ["git", "branch", item.branch or "", tip]
    how = ["-b", item.branch] if item.branch else ["--detach"]
    return ["git", "worktree", "add", *how, item.worktree.root, tip]
