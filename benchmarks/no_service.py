"""Each usual hook without the service, as always on Windows, in a repository of everyday size."""

import json
from pathlib import Path

import measure  # first: it puts the tests' helpers on the path

# isort: split
import world
from elbowroom.client import opt_in
from hooks import GATED, beside_baseline, run
from support.hooked import Hooked
from support.repos import Repo, numbered

FILES, OTHER_WORKTREES, DIRTY = 500, 2, 5
ALONE = ["env", "ELBOWROOM_SERVICE=off", *GATED]


def build(folder: Path) -> Repo:
    texts = {world.source(n): numbered(20, _1=f"file {n}") for n in range(FILES)}
    app = Repo.create(folder / "app", texts | {"a.txt": numbered(300)})
    app.write(f".git/{opt_in.FILE}", "claude\n")
    for number in range(OTHER_WORKTREES):
        other = app.worktree(f"branch-{number}")
        for n in range(DIRTY):
            other.change(world.source(number * DIRTY + n), 5)
    return app


def main(app: Repo) -> None:
    agent = Hooked(app, env={"ELBOWROOM_SERVICE": "off"})
    agent.start()
    agent.read("a.txt")

    def call(kind: str, tool: str, arguments: dict) -> bytes:
        return json.dumps(agent.payload(kind, tool_name=tool, tool_input=arguments)[1]).encode()

    def edit(kind: str, number: int) -> bytes:
        return call(kind, *agent.edit_call("a.txt", f"line {number + 1}", f"edit {number}"))

    def edited(number: int) -> bytes:
        run(ALONE, edit("before", number))
        app.change("a.txt", number + 1, to=f"edit {number}")
        return edit("after", number)

    def command(kind: str) -> bytes:
        return call(kind, *agent.shell_call("make test"))

    def to_run(_: int) -> bytes:
        run(ALONE, command("after"))
        return command("before")

    def has_run(_: int) -> bytes:
        run(ALONE, command("before"))
        return command("after")

    def prompt(number: int) -> bytes:
        agent.send("stop")
        return json.dumps(agent.payload("prompt", prompt=f"Go on with step {number}.")[1]).encode()

    for what, prepare in (
        ("before an edit", lambda number: edit("before", number)),
        ("after an edit", edited),
        ("before a command", to_run),
        ("after a command", has_run),
        ("at a prompt", prompt),
    ):
        beside_baseline(f"hook {what}", prepare, b"{}", ALONE)


if __name__ == "__main__":
    with measure.scratch() as scratch:
        main(build(scratch))
