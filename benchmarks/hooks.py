"""The installed hook command, as a whole process, beside Python's own start-up."""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from elbowroom.setup import host_entries
from measure import ratio, report, timed
from support.hooked import Hooked
from world import World, source

ROUNDS = 40
PROGRAM = str(Path(sys.executable).with_name("elbowroom"))
_line = partial(host_entries.hook_command, [PROGRAM], "claude", "PreToolUse", powershell=False)
COMMAND = ["sh", "-c", _line()]
GATED = ["sh", "-c", _line(gated=True)]  # as a plain `init` writes it; COMMAND is `--user`'s
WITHOUT_SERVICE = ["env", "ELBOWROOM_SERVICE=off", *COMMAND]
BASELINE = [sys.executable, "-c", "import sqlite3, json"]


def run(command: list[str], stdin: bytes = b"") -> bytes:
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def beside_baseline(
    what: str, prepare: Callable[[int], bytes], expected: bytes, command: list[str] = GATED
) -> None:
    """The two take turns, so that both meet the same noise. Round 0 only warms up."""
    hook, baseline = [], []
    for number in range(ROUNDS + 1):
        payload, said = prepare(number), []
        hook.append(timed(lambda: said.append(run(command, payload))))  # noqa: B023
        baseline.append(timed(partial(run, BASELINE)))
        assert expected in said[0], said
    report(what, ratio(hook[1:], baseline[1:]))


def measure(world: World) -> None:
    app, rival = world.app, world.others[0]
    agent = Hooked(app)
    agent.read("a.txt")

    def call(kind: str, path: str, line: int, number: int) -> bytes:
        tool, arguments = agent.edit_call(path, f"line {line}", f"edited {number}")
        return json.dumps(agent.payload(kind, tool_name=tool, tool_input=arguments)[1]).encode()

    def after(number: int) -> bytes:
        run(COMMAND, call("before", "a.txt", number + 1, number))
        app.change("a.txt", number + 1, to=f"edited {number}")
        return call("after", "a.txt", number + 1, number)

    def unseen(number: int) -> bytes:
        arguments = {"file_path": str(app / source(number + 50)), "content": "new\n"}
        payload = agent.payload("before", tool_name="Write", tool_input=arguments)[1]
        return json.dumps(payload).encode()

    def clashing(number: int) -> bytes:
        rival.change("b.txt", 10 * number + 10)
        return call("before", "b.txt", 10 * number + 10, number)

    def beside_resolvable(number: int) -> bytes:
        """Both have added an import, which the agent has heard of. It edits elsewhere."""
        path, old = "shop/part0.py", f"    return total + {number}"
        if not number:
            rival.write(path, "import json\n" + rival.read(path))
            agent.read(path)
            assert "resolve" in agent.write(path, "import os\n" + app.read(path)).told
        tool, arguments = agent.edit_call(path, old, f"{old} + 1")
        return json.dumps(agent.payload("before", tool_name=tool, tool_input=arguments)[1]).encode()

    quiet = partial(call, "before", "a.txt", 9)
    beside_baseline("hook before an edit, nothing to say", quiet, b"{}")
    beside_baseline("the same, with the service off", quiet, b"{}", WITHOUT_SERVICE)
    beside_baseline("hook after an edit", after, b"{}")
    beside_baseline("hook before the first edit of a file never read", unseen, b"{}")
    beside_baseline("hook with a new merge verdict, both texts changed", clashing, b"conflict")
    beside_baseline("hook before an edit beside a resolvable conflict", beside_resolvable, b"{}")
    agent.send("end")
    for worktree in (app, rival):
        worktree.git("checkout", "shop/part0.py")
