"""`status` and `check`. They only read, so they work where `.git` cannot be written."""

import json
import os
import sys
from argparse import Namespace

from elbowroom.cli.parser import ERROR
from elbowroom.collisions import matrix, queries, resolvable, whole_repository, wording
from elbowroom.collisions.check import Check
from elbowroom.collisions.report import Outcome, Report
from elbowroom.collisions.whole_repository import WholeRepository
from elbowroom.errors import SpaceError
from elbowroom.hosts import recognition
from elbowroom.peers import peers
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.supervision import needs
from elbowroom.supervision.needs import Overview


def check(arguments: Namespace) -> int:
    room = Room(arguments.folder, read_only=True)
    if arguments.staged:
        report = queries.about_staged(room, arguments.paths, arguments.against)
    elif arguments.paths:
        report = queries.about_paths(
            room,
            _calling_agent(room),
            arguments.paths,
            start=room.folder,
            against=arguments.against,
        )
    elif room.repository and not room.here.git_dir:  # above a bare repository's worktrees
        report = whole_repository.of(room, matrix.of(room), ()).report
    else:
        report = Check(room, against=arguments.against).everything()
    show(room, resolvable.in_report(room, report), None, as_json=arguments.json)
    # Only a failure is an error: as a pre-commit hook, this must let a merge be concluded.
    return 1 if report.outcome is Outcome.COLLIDES else ERROR if report.problems else 0


def _calling_agent(room: Room) -> Peer | None:
    """An agent that runs `check` in its shell must not be warned about its own work."""
    sessions = [
        f"{host}:{session}" for host, session in recognition.sessions_in(os.environ).items()
    ]
    try:
        return next((peer for peer in peers.live(room.space) if peer.session in sessions), None)
    except SpaceError:  # the report names it
        return None


def status(arguments: Namespace) -> int:
    if arguments.watch:
        from elbowroom.cli import status_watch

        return status_watch.watch(arguments.folder, as_json=arguments.json)
    room = Room(arguments.folder, read_only=True)
    found = matrix.of(room)
    people = needs.overview(room)
    whole = whole_repository.of(room, found, people.present)
    show(room, whole.here, people, whole, as_json=arguments.json)
    return ERROR if whole.here.problems else 0


def show(
    room: Room,
    report: Report,
    people: Overview | None,
    whole: WholeRepository | None = None,
    *,
    as_json: bool,
) -> None:
    widest = whole.report if whole else report
    if as_json:
        print(json.dumps(wording.as_data(report, people and people.as_json(), whole), indent=2))
    else:
        from elbowroom.cli import terminal

        terminal.show(room, widest, people, whole.parts if whole else ())
    for problem in widest.problems:
        print(f"elbowroom: could not check: {problem}", file=sys.stderr)
