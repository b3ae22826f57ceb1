"""`elbowroom sync join | status | once | leave`."""

import json
import time
from argparse import Namespace

from elbowroom.peers import presence
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from elbowroom.sync import joining, loop
from elbowroom.sync import status as sync_status
from elbowroom.text import age, count, one_line

_LEAVES = """\
This leaves the machine, for all who can read that database:
  peers' names, branches, worktree names, files being changed, and what they say they are doing
  notes, knowledge, memory, tasks, artifacts and sessions, as they were written
  events, {diffs}
  for saved, unpushed work: paths, commit ids, and {lines}
Unsaved text never does, nor do ignored files."""


def join(arguments: Namespace) -> int:
    room = Room(arguments.folder)
    me = joining.join(room, arguments.url, arguments.space, arguments.name, arguments.share_text)
    print(f"Joined the space {me.space} at {me.address}, as {me.machine}.")
    diffs = (
        "with their diffs, and agents' prompts and last messages"
        if me.share_text
        else "without their diffs"
    )
    lines = (
        "THE TEXT of changed lines" if me.share_text else "hashes of changed lines, not their text"
    )
    print(_LEAVES.format(diffs=diffs, lines=lines))
    print("A running editor or agent now syncs. Without one, run `elbowroom sync once`.")
    return 0


def once(arguments: Namespace) -> int:
    done = loop.once(Room(arguments.folder))
    counts = {"sent": done.sent, "received": done.received}
    print(json.dumps(counts) if arguments.json else f"Sent {done.sent}, received {done.received}.")
    return 0


def leave(arguments: Namespace) -> int:
    failure = joining.leave(Room(arguments.folder))
    print("Left. All that had arrived stays here, and what was sent stays on the server.")
    if failure:
        print(f"The server was not told, so this clone's work shows for up to 7 days: {failure}")
    return 0


def status(arguments: Namespace) -> int:
    room = Room(arguments.folder, read_only=True)
    if not other_machines.is_joined(room.space):
        print(
            json.dumps({"joined": False}) if arguments.json else "This clone has joined no server."
        )
        return 0
    state = sync_status.of(room)
    others = [each.peer.name for each in presence.here(room) if each.machine]
    if arguments.json:
        print(json.dumps({"joined": True, **state, "peers": others}, indent=2))
        return 0
    last = other_machines.state(room.space, "exchanged_at")
    print(f"Space {state['space']} at {state['server']}, as {state['machine']}.")
    print(f"Last exchange: {f'{age(time.time() - last)} ago' if last else 'never'}.", end=" ")
    print(f"Waiting to be sent: {state['waiting']}. Bad records skipped: {state['skipped']}.")
    print(
        f"{count(len(others), 'peer')} on other machines{': ' * bool(others)}{', '.join(others)}."
    )
    lacking = "Sync is incomplete: bad records were skipped, and all the rest has arrived."
    print(one_line(str(state["behind"] or (lacking if state["skipped"] else "In step.")), 500))
    return 0
