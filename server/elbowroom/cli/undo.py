"""`elbowroom undo`."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator

from elbowroom.agents import shell_caller
from elbowroom.cli import diff
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import recognition
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room, without_creating
from elbowroom.supervision import patch, turns, undo
from elbowroom.supervision.undo import Plan
from elbowroom.text import count, one_line, quoted

_FILES_LISTED = 40


def run(arguments: Namespace) -> int:
    room, is_dry_run = without_creating(arguments.folder), arguments.dry_run
    found = turns.find(room, arguments.which)
    if not is_dry_run:
        undo.take_back_if_killed(room)
    plan = undo.plan(room, found, is_redo=arguments.redo, runner=_runner(room))
    if not (plan.refusals or is_dry_run):
        undo.carry_out(room, plan)
    said = "\n".join(_lines(room, plan, is_dry_run))
    if arguments.json:
        answer = {
            "agent": found.agent,
            "turn": plan.turn and plan.turn.id,
            "changed": not (plan.refusals or is_dry_run),
            "files": patch.as_json(plan.files),
            "refusals": plan.refusals,
            "message": said,
        }
        print(json.dumps(answer, indent=2))
    else:
        if is_dry_run:
            diff.show(room, plan.files)
        print(said)
    return int(bool(plan.refusals))


def _runner(room: Room) -> Peer | None:
    """The agent whose shell started this process."""
    sessions = recognition.agents_in(os.environ)
    fitting = shell_caller.candidates(room.space, sessions, sys.argv[1:])
    peer = shell_caller.answering_for(fitting)
    if peer is None and (fitting or sessions):
        raise ElbowroomError(
            "an agent runs this, and it is not known which. An agent undoes only its own turns: "
            "ask your user to run it."
        )
    return peer


def _lines(room: Room, plan: Plan, is_dry_run: bool) -> Iterator[str]:
    turn, verb = plan.turn, "redo" if plan.is_redo else "undo"
    if turn is None:
        yield from plan.refusals
        return
    asked = f", {quoted(turn.prompt, 60)}" if turn.prompt else ""
    what = f"{one_line(turn.agent)}'s turn {turn.short_id}{asked}"
    if plan.refusals:
        yield f"Cannot {verb} {what}:"
        yield from (f"  {each}" for each in plan.refusals)
        yield "Nothing was changed."
        return
    yield f"{f'Would {verb}' if is_dry_run else 'Redid' if plan.is_redo else 'Undid'} {what}:"
    for file in plan.files[:_FILES_LISTED]:
        how = {"added": "brought back", "deleted": "deleted"}.get(file.status, "changed")
        if file.status == "modified" and (file.added or file.removed):
            how = f"+{file.added} -{file.removed}"
        doubt = " (only probably its work: changed during a command)" * file.is_probable
        yield f"  {undo.named(room, file[:2])}: {how}{doubt}"
    if len(plan.files) > _FILES_LISTED:
        yield f"  … and {count(len(plan.files) - _FILES_LISTED, 'more file')} (see --json)"
    yield from plan.notes
    if is_dry_run:
        yield f"Nothing was changed. To do it: {undo.command(turn, is_redo=plan.is_redo)}"
    else:
        again = "To undo it again" if plan.is_redo else "To redo it"
        yield f"{again}: {undo.command(turn, is_redo=not plan.is_redo)}"
