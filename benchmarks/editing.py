"""How soon an editor is warned, and what its server costs."""

import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from measure import idle_share, megabytes, report, spread, timed
from support.agent import Agent
from support.editor import Editor
from support.hooked import Hooked
from world import World, source

ROUNDS, OPEN_FILES, KEYSTROKES, BURST = 60, 10, 100_000, 25


def measure(world: World, endurance: bool) -> None:
    mine, theirs = Editor(world.app), Editor(world.others[0])
    try:
        for window, repo in ((mine, world.app), (theirs, world.others[0])):
            for path in ("hot.txt", *map(source, range(OPEN_FILES - 1))):
                window.open(repo / path)
        mine.type(world.app / "hot.txt", 1500, "mine")
        _warnings(world, mine, theirs)
        theirs.quit()
        _questions(world, mine)
        _cost(mine)
        if endurance:
            _floods(world, mine)
            _endurance(world, mine)
    finally:
        mine.quit()
        theirs.quit()


def until_warned(
    mine: Editor, file: Path, act: Callable[[], object], undo: Callable[[], object]
) -> float:
    time.sleep(random.uniform(0.05, 0.75))  # so that edits do not fall in step with polls
    took = timed(lambda: (act(), mine.wait(lambda: mine.shown(file))))
    undo()
    mine.wait(lambda: not mine.shown(file))
    return took


def _warnings(world: World, mine: Editor, theirs: Editor) -> None:
    file, their_file = world.app / "hot.txt", world.others[0] / "hot.txt"
    undo = partial(theirs.reload, their_file)
    typed = [
        until_warned(mine, file, partial(theirs.type, their_file, 1500, f"new {n}", False), undo)
        for n in range(ROUNDS)
    ]
    report("keystroke to warning in another editor", spread(typed))
    report("shell edit elsewhere to warning", spread([_shell_edit(world, mine) for _ in range(20)]))


def _shell_edit(world: World, mine: Editor) -> float:
    there = world.others[1]
    undo = partial(there.write, "hot.txt", there.read("hot.txt"))
    return until_warned(mine, world.app / "hot.txt", partial(there.change, "hot.txt", 1500), undo)


def _questions(world: World, mine: Editor) -> None:
    """From before the hook's process starts, with six agents that have work in four worktrees."""
    agents = [Hooked(world.others[3 + number % 4]) for number in range(6)]
    for number, agent in enumerate(agents):
        agent.prompt()
        agent.write(f"work-{number}.txt", "new\n")

    def is_asking() -> bool:  # another benchmark's agent may have left work to review
        return any(each["needs"] == "permission" for each in mine.state["agents"])

    def ask(agent: Hooked) -> None:
        agent.send("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
        mine.wait(is_asking)

    samples = []
    for agent in agents * 5:
        time.sleep(random.uniform(0.05, 0.75))
        samples.append(timed(partial(ask, agent)))
        agent.prompt()
        mine.wait(lambda: not is_asking())
    report("an agent's question to the editor", spread(samples))
    for number, agent in enumerate(agents):
        agent.run(f"rm work-{number}.txt")
        agent.send("end")


def _cost(mine: Editor) -> None:
    agent = Agent.of_window(mine)
    agent.call("check_collision", paths=["hot.txt"])
    agent.quit()
    server = psutil.Process(mine.process.pid)
    report("lsp memory, with MCP in use", megabytes(server))
    report("idle lsp, git included", idle_share([server], 60))


def _floods(world: World, mine: Editor) -> None:
    there, many = world.others[2], world.files // 5
    start = there.git("rev-parse", "HEAD")
    for number in range(2 * many):
        there.write(f"node_modules/{number % 900}/{number}.js", f"{number}\n")
    report(
        f"shell edit to warning after {2 * many:,} new files", f"{_shell_edit(world, mine):.0f} ms"
    )
    shutil.rmtree(there / "node_modules")
    paths = [path for path in map(source, range(many)) if "line 2\n" in there.read(path)]
    for path in paths:
        there.change(path, 2)
    there.git("commit", "-qm", "Wide", "--", "src")
    report(f"the same after a commit of {len(paths):,} files", f"{_shell_edit(world, mine):.0f} ms")
    there.git("reset", "-q", "--keep", start)
    report("the same after switching back", f"{_shell_edit(world, mine):.0f} ms")


def _endurance(world: World, mine: Editor) -> None:
    file, server = world.app / "hot.txt", psutil.Process(mine.process.pid)
    space = world.app / ".git/elbowroom"
    for number in range(1, KEYSTROKES + 1):
        place = {"start": {"line": 1700, "character": 0}, "end": {"line": 1700, "character": 6}}
        mine.change(file, {"range": place, "text": f"{number:06}"})
        if number % BURST == 0:
            mine.warnings(file)
        if number % (KEYSTROKES // 4) == 0:
            log = (space / "space.db-wal").stat().st_size / 2**20
            temporary = sum(
                name.startswith("elbowroom-diff") for name in os.listdir(tempfile.gettempdir())
            )
            kept = sum(path.is_file() for path in space.rglob("*"))
            figures = f"{megabytes(server)}, WAL {log:.1f} MB, {kept} files, {temporary} temporary"
            report(f"after {number:,} keystrokes", figures)
