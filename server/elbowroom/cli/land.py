"""`land`, and `land --undo`."""

import json
import os
import sys
from argparse import Namespace
from typing import Any

from elbowroom.agents import shell_caller
from elbowroom.cli import long_runs
from elbowroom.cli.plan import exit_status
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import recognition
from elbowroom.landing import wording
from elbowroom.landing.land import Landed, Lander, Request
from elbowroom.peers import notes
from elbowroom.repo.room import Room
from elbowroom.text import listing, printable


def run(arguments: Namespace) -> int:
    if arguments.undo and (arguments.branches or arguments.test is not None or arguments.squash):
        raise ElbowroomError("--undo takes no branch, --test or --squash")
    room = Room(arguments.folder, read_only=arguments.dry_run)
    agent = shell_caller.find(room.space, recognition.agents_in(os.environ))
    by = agent.name if agent else notes.PERSON
    said: list[str] = []
    try:
        with long_runs.with_progress() as progress:
            lander = Lander(room, by, arguments.dry_run, progress, said.append)
            status, data, text = (_undo if arguments.undo else _land)(lander, arguments)
    except BaseException:
        for sentence in said:
            print(printable(sentence), file=sys.stderr)
        raise
    if said:
        data["notes"] = [*said, *data.get("notes", ())]
    if arguments.dry_run:
        data["dry_run"] = True
    print(json.dumps(data, indent=2) if arguments.json else printable("\n".join([*said, text])))
    return status


def _land(lander: Lander, arguments: Namespace) -> tuple[int, dict[str, Any], str]:
    done = lander.land(
        Request(arguments.branches, arguments.into, arguments.test, arguments.squash)
    )
    plan, told = done.plan, done.told
    data = plan.as_json()
    first = {"into": data.pop("into"), "landed": data.pop("order")}
    unusual = {
        "uncommitted": data.pop("uncommitted"),
        "settled": {name: each.as_json() for name, each in plan.settled.items()},
        "commit": done.commit,
        "told": told,
    }
    data = first | data | {key: value for key, value in unusual.items() if value}
    title = "Would land, in this order" if lander.is_dry_run else "Landed"
    shown = plan._replace(notes=[*plan.notes, *_next_steps(done)])
    return exit_status(plan), data, wording.as_text(shown, _heading(lander, done), title)


def _heading(lander: Lander, done: Landed) -> str:
    plan = done.plan
    total = len(plan.order) + len(plan.obstacles)
    if not total:
        return f"Nothing to land on {plan.into}."
    tested = "The test passed on the result." if plan.was_tested else "No test was run."
    verb, branches = "Would land" if lander.is_dry_run else "Landed", "branch" + "es" * (total > 1)
    said = f"{verb} {len(plan.order)} of {total} {branches} on {plan.into}."
    return f"{said} {tested}" if plan.order else said


def _next_steps(done: Landed) -> list[str]:
    steps = []
    if done.told:
        readers = [n if n != branch else f"whoever works on {n}" for branch, n in done.told.items()]
        steps.append(f"A note with the cause was left for {listing(readers)}.")
    if any(each.needs_test for each in done.plan.blocked.values()):
        steps.append(
            "Give a test with --test COMMAND, or set one: git config elbowroom.test COMMAND"
        )
    if done.commit:
        steps.append(
            "Nothing was pushed. `elbowroom tidy` clears up, "
            "and `elbowroom land --undo` takes the landing back."
        )
    return steps


def _undo(lander: Lander, arguments: Namespace) -> tuple[int, dict[str, Any], str]:
    move, restored = lander.undo(arguments.into)
    names, is_dry_run = list(move.branches), lander.is_dry_run
    verb = "would be" if is_dry_run else "is"
    text = f"{move.name} {verb} back at {move.new[:12]}, without {listing(names)}."
    if restored:
        verb = "Would restore" if is_dry_run else "Restored"
        text += f"\n{verb} what had been deleted since: {listing(restored)}."
    return 0, {"into": move.name, "undone": names, "commit": move.new, "restored": restored}, text
