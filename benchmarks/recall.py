"""Lessons that come unasked: how often rightly, and what looking for them adds to a hook."""

import json
import statistics
import subprocess
import sys
from itertools import islice
from pathlib import Path

import measure  # first: it puts the tests' helpers on the path

# isort: split
from elbowroom.repo.room import Room
from support import lesson_rates, lesson_sets
from support.lesson_sets import Lesson

OTHERS, ROUNDS = 4990, 15
# As a hook runs it: in a new process when the service is off, and again when it is on.
TIMED = """
import json, sys, time
from elbowroom.hooks import dispatch
from elbowroom.agents import reminders

spent, due = [], reminders.due
def timed(*arguments):
    began = time.process_time()
    found = due(*arguments)
    spent.append((time.process_time() - began) * 1000)
    return found
reminders.due = timed

room = dispatch.own_room(".")
for number, fields in enumerate(json.load(sys.stdin)):
    payload = json.dumps({"session_id": f"{time.time()} {number}", "cwd": ".", **fields})
    name = fields["hook_event_name"]
    request = dispatch.Request("claude", name, payload.encode(), room.here.root)
    assert not dispatch.answer(request, 60, lambda _: room).problems
print(json.dumps(spent))
"""


def stores() -> dict[str, list[Lesson]]:
    alike = list(islice(lesson_sets.of_services(), OTHERS))
    varied = list(islice(lesson_sets.of_pythons_library(), OTHERS // 2))
    return {"10": [], "5,000 alike": alike, "5,000 varied": alike[len(varied) :] + varied}


def report_rates(name: str, found: list[lesson_rates.Result]) -> None:
    for kind, is_command in (("prompts", False), ("commands", True)):
        some = [each for each in found if each.case.is_command == is_command]
        came, needless = lesson_rates.rates(some)
        measure.report(f"{name}, {len(some)} {kind}", f"{came:.0%} came, {needless:.1%} needless")


def report_times(name: str, root: str) -> None:
    cases = [case for project in lesson_sets.projects("practice") for case in project.cases]
    prompts = [case.text for case in cases if not case.is_command]
    hooks = {
        "a prompt": [{"hook_event_name": "UserPromptSubmit", "prompt": text} for text in prompts],
        "a prompt of 100 kB": [
            {
                "hook_event_name": "UserPromptSubmit",
                "prompt": ". ".join(prompts[at:] * 12)[:100_000],
            }
            for at in range(2 * ROUNDS)
        ],
        "a command": [
            {
                "hook_event_name": "PreToolUse",
                "tool_name": "Bash",
                "tool_input": {"command": c.text},
            }
            for c in cases
            if c.is_command and not c.text.startswith("git")
        ],
    }
    for what, payloads in hooks.items():
        off = [spent(root, [each])[0] for each in payloads[:ROUNDS]]
        on = spent(root, payloads[: 2 * ROUNDS])[1:]
        figure = f"{statistics.median(on):.1f} ms on, {statistics.median(off):.1f} ms off"
        measure.report(f"{name}, CPU for {what}", f"{figure} (worst {max(on + off):.1f})")


def spent(root: str, payloads: list[dict]) -> list[float]:
    command, given = [sys.executable, "-c", TIMED], json.dumps(payloads).encode()
    return json.loads(subprocess.check_output(command, input=given, cwd=root))


def new_room(folder: Path) -> Room:
    subprocess.run(["git", "init", "-q", folder], check=True)
    return Room(str(folder))


with measure.scratch() as folder:
    for number, (name, others) in enumerate(stores().items()):
        for cases in sys.argv[1:] or ("practice", "unseen"):
            room = new_room(folder / f"{cases}-{number}")
            report_rates(f"{name} lessons, {cases}", lesson_rates.results(room, cases, others))
        lesson_rates.save(room, lesson_sets.projects("practice")[0].lessons)
        report_times(f"{name} lessons", room.here.root)
