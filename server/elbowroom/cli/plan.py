"""`plan`."""

import json
import os
from argparse import Namespace

from elbowroom.cli import long_runs
from elbowroom.cli.parser import ERROR
from elbowroom.landing import planning, wording
from elbowroom.landing.model import Plan
from elbowroom.repo.room import Room


def run(arguments: Namespace) -> int:
    with long_runs.with_progress() as progress:
        plan = planning.make(
            Room(arguments.folder, read_only=True),
            arguments.branches,
            into=arguments.into,
            test=arguments.test,
            typed_in=os.curdir,
            progress=progress,
        )
    print(json.dumps(plan.as_json(), indent=2) if arguments.json else wording.as_text(plan))
    return exit_status(plan)


def exit_status(plan: Plan) -> int:
    return 1 if plan.blocked else ERROR if plan.unchecked else 0
