"""`elbowroom resolve`."""

import json
import os
import shlex
from argparse import Namespace
from collections.abc import Iterator

from elbowroom import system
from elbowroom.committing.stopped import resolve
from elbowroom.committing.stopped.resolve import Result
from elbowroom.repo.room import Room
from elbowroom.resolving import lock_files
from elbowroom.resolving.files import Settled
from elbowroom.resolving.resolver import LEFT, PROPOSED, RESOLVED
from elbowroom.text import count, one_line

_PATHS_SPELLED = 8
_PATH_CHARS, _REASON_CHARS = 500, 600
_HEADINGS = {  # of a real run, and of a dry one
    RESOLVED: ("Resolved and staged:", "Would resolve and stage:"),
    PROPOSED: ("Proposed, without markers and not staged:", "Would propose, and not stage:"),
    LEFT: ("Left to you:", "Would leave to you:"),
}


def run(arguments: Namespace) -> int:
    is_dry_run = arguments.dry_run
    room = Room(arguments.folder, read_only=is_dry_run)
    result = resolve.resolve(room, arguments.paths, is_dry_run=is_dry_run)
    said = "\n".join([*_files(room, result, is_dry_run), _next_step(room, result, is_dry_run)])
    if arguments.json:
        files = [
            {"path": path, "outcome": each.outcome, "reason": _reason(path, each)}
            for path, each in result.files.items()
        ]
        print(
            json.dumps({"operation": result.operation, "files": files, "message": said}, indent=2)
        )
    else:
        print(said)
    return int(any(each.outcome != RESOLVED for each in result.files.values()))


def _reason(path: str, settled: Settled) -> str:
    if settled.outcome == LEFT and settled.text is not None:
        return f"{settled.reason}; its other conflicts are settled"
    if settled.outcome == RESOLVED and (tool := lock_files.find_tool(path)):
        return f"one side's, brought up to date by {tool.command.split()[0]}"
    return settled.reason or "the sides changed different parts of it"


def _typed(room: Room, path: str) -> str:
    """As it is reached from the folder in which the command was run."""
    return one_line(os.path.relpath(room.here.file(path), room.folder), _PATH_CHARS)


def _files(room: Room, result: Result, is_dry_run: bool) -> Iterator[str]:
    for outcome, headings in _HEADINGS.items():
        if some := {path: each for path, each in result.files.items() if each.outcome == outcome}:
            yield headings[is_dry_run]
            for path, each in some.items():
                yield f"  {_typed(room, path)}: {one_line(_reason(path, each), _REASON_CHARS)}"


def _next_step(room: Room, result: Result, is_dry_run: bool) -> str:
    is_elsewhere = room.folder != system.canonical(os.getcwd())
    git = f"git -C {shlex.quote(room.folder)}" if is_elsewhere else "git"
    goes_on = result.operation and result.operation != "bisect"
    finish = f"`{git} {result.operation} --continue`" if goes_on else ""
    open_files = {path: each for path, each in result.files.items() if each.outcome != RESOLVED}
    if result.files and is_dry_run:
        return "Nothing was changed, and no tool was run. Without --dry-run, it does this."
    if open_files:
        outcomes = {each.outcome for each in open_files.values()}
        tasks = ["test or read what is proposed"] * (PROPOSED in outcomes)
        tasks += ["settle what is left"] * (LEFT in outcomes)
        waiting = [path for path in open_files if _waits(path, open_files)]
        paths = [_typed(room, path) for path in open_files if path not in waiting]
        words = shlex.join(["--"] * any(path.startswith("-") for path in paths) + paths)
        steps = [f"`{git} add {words if len(paths) <= _PATHS_SPELLED else 'FILE'}`"]
        steps.append("`elbowroom resolve` again" if waiting or result.others else finish)
        return f"Next: {' and '.join(tasks)}, then run {' and '.join(filter(None, steps))}."
    if result.others:
        return (
            f"Still unmerged: {count(len(result.others), 'other file')}. Next: `elbowroom resolve`."
        )
    if not result.files:
        return f"No file is unmerged.{f' Next: {finish}.' if finish else ''}"
    if finish:
        return f"Next: {finish}."
    return f"All is staged. If `git stash pop` stopped here, it kept the stash: `{git} stash drop`."


def _waits(path: str, open_files: dict[str, Settled]) -> bool:
    """Whether it is a lock file that can be made once its manifest is staged."""
    is_left = open_files[path].outcome == LEFT
    return bool(
        is_left and lock_files.find_tool(path) and lock_files.manifests_among(open_files, path)
    )
