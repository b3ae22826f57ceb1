"""`init`: says what it changes, and what the user must still approve."""

import difflib
import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence

from elbowroom import hosts
from elbowroom.cli.parser import ERROR
from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room
from elbowroom.setup import detection, host_entries, installing, undoing
from elbowroom.setup.plan import FileChange, InitPlan, Reach
from elbowroom.text import printable

_DONE = {"create": "Created", "edit": "Edited", "delete": "Deleted"}


def run(arguments: Namespace) -> int:
    tools = None if arguments.tools is None else host_entries.tool_sets(arguments.tools)
    room = Room(arguments.folder, read_only=True)
    scope = Reach.USER if arguments.user else Reach.REPOSITORY
    scope = Reach.WORKTREE if arguments.worktree else scope
    names = list(dict.fromkeys(arguments.host or []))
    if arguments.undo:
        names = names or list(hosts.NAMES)
        planned = undoing.plan_for(room, scope, names)
    else:
        names = names or detection.hosts_in_use(room)
        if not names:
            raise ElbowroomError(f"found no agent; name one with --host: {', '.join(hosts.NAMES)}")
        planned = installing.plan_for(room, scope, names, tools)
    if not arguments.dry_run:
        planned.carry_out()
    setups = [] if arguments.undo else [hosts.load(name).SETUP for name in names]
    approvals = [f"{setup['title']}: {setup['approval']}." for setup in setups]
    if arguments.json:
        print(json.dumps(_as_json(planned, names, approvals, arguments.dry_run), indent=2))
    else:
        print(printable("\n".join(_lines(planned, scope, approvals, arguments.dry_run))))
    for problem in planned.problems:
        print(f"elbowroom: {printable(problem)}", file=sys.stderr)
    return ERROR if planned.problems else 0


def _as_json(planned: InitPlan, names: list[str], approvals: list[str], dry_run: bool) -> object:
    return {
        "hosts": names,
        "dry_run": dry_run,
        "changes": [
            {"path": change.shown, "action": change.action, "about": change.about}
            | {"diff": "\n".join(_diff(change))}
            for change in planned.changes.values()
        ],
        "approvals": approvals,
        "notices": planned.notices,
        "problems": planned.problems,
    }


def _lines(
    planned: InitPlan, scope: Reach, approvals: Sequence[str], dry_run: bool
) -> Iterator[str]:
    for change in planned.changes.values():
        verb = f"Would {change.action}" if dry_run else _DONE[change.action]
        yield f"{verb} {change.shown} ({change.about})"
        if dry_run:
            yield from (f"    {line}" for line in _diff(change))
    if not planned.changes:
        yield "Nothing was changed." if planned.problems else "Nothing to change."
    if planned.notices:
        yield from ("", *planned.notices)
    if approvals and planned.changes and not dry_run:
        yield from ("", "Left for you to do:", *(f"  {line}" for line in approvals), "")
        undo = f"elbowroom init --undo {scope.value}".rstrip()
        yield f"`elbowroom doctor` tries the set-up, and `{undo}` takes it out."


def _diff(change: FileChange) -> list[str]:
    """Without context, as the neighbouring lines may hold keys."""
    before, after = (
        (data or b"").decode("utf-8-sig", "replace").splitlines()
        for data in (change.before, change.after)
    )
    return list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
