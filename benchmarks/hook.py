"""The installed hook command, as a whole process, beside Python's own start-up."""

import json
import shlex
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import report, scratch, spread, timed
from support.hooked import Hooked
from support.repos import Repo, numbered

ROUNDS = 40
PROGRAM = shlex.quote(str(Path(sys.executable).with_name("elbowroom")))
COMMAND = ["sh", "-c", f"{PROGRAM} hook claude; exit 0"]
BASELINE = [sys.executable, "-c", "import sqlite3, json"]


def run(command: list[str], stdin: bytes = b"") -> bytes:
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def beside_baseline(what: str, prepare: Callable[[int], bytes], expected: bytes) -> None:
    """The two take turns, so that both meet the same noise. Round 0 only warms up."""
    hook, baseline = [], []
    for number in range(ROUNDS + 1):
        payload, said = prepare(number), []
        hook.append(timed(lambda: said.append(run(COMMAND, payload))))  # noqa: B023
        baseline.append(timed(partial(run, BASELINE)))
        assert expected in said[0], said
    ratio = statistics.median(hook[1:]) / statistics.median(baseline[1:])
    report(what, f"{ratio:.2f} x {statistics.median(baseline):.1f} ms: {spread(hook[1:])}")


def measure(app: Repo, rival: Repo, fresh: Callable[[int], str]) -> None:
    """In both worktrees, a.txt and b.txt are unchanged and have 2,000 numbered lines."""
    agent = Hooked(app)
    agent.start()

    def call(kind: str, path: str, line: int, number: int) -> bytes:
        tool, arguments = agent.edit_call(path, f"line {line}", f"edit {number}")
        return json.dumps(agent.payload(kind, tool_name=tool, tool_input=arguments)[1]).encode()

    def after(number: int) -> bytes:
        run(COMMAND, call("before", "a.txt", number + 1, number))
        app.change("a.txt", number + 1, to=f"edit {number}\n#")
        return call("after", "a.txt", number + 1, number)

    def unseen(number: int) -> bytes:
        arguments = {"file_path": str(app / fresh(number)), "content": "new\n"}
        payload = agent.payload("before", tool_name="Write", tool_input=arguments)[1]
        return json.dumps(payload).encode()

    def clashing(number: int) -> bytes:
        rival.change("b.txt", 10 * number + 10)
        return call("before", "b.txt", 10 * number + 10, number)

    beside_baseline(
        "hook before an edit, nothing to say", partial(call, "before", "a.txt", 9), b"{}"
    )
    beside_baseline("hook after an edit", after, b"{}")
    beside_baseline("hook before the first edit of a file never read", unseen, b"{}")
    beside_baseline("hook with a new merge verdict, both texts changed", clashing, b"conflict")


def main() -> None:
    with scratch() as folder:
        files = {"a.txt": numbered(2000), "b.txt": numbered(2000)}
        app = Repo.create(
            folder / "app", files | {f"src/{n}.txt": "x\n" for n in range(ROUNDS + 1)}
        )
        others = [app.worktree(f"branch-{n}") for n in range(1, 4)]
        for number, worktree in enumerate(others):
            worktree.write(f"own{number}.txt", "x\n")
            worktree.commit()
        measure(app, others[0], lambda number: f"src/{number}.txt")


if __name__ == "__main__":
    main()
