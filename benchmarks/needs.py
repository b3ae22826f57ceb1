"""What it costs to know who needs the user: six agents in four worktrees."""

import json
import subprocess
import time
from functools import partial
from pathlib import Path

from elbowroom.hooks import dispatch
from elbowroom.peers import presence
from elbowroom.repo.room import Room
from elbowroom.supervision import needs
from measure import ratio, report, scratch, spread, timed
from support.editor import Editor
from support.hooked import Hooked
from support.repos import Repo, numbered
from world import source

SIZES, CHANGED, ROUNDS = (500, 50_000), 10, 40


def fire(agent: Hooked, kind: str, **fields: object) -> None:
    payload = json.dumps(agent.payload(kind, **fields)[1]).encode()
    request = dispatch.Request("claude", "", payload, str(agent.repo.root))
    dispatch.wrap_up(dispatch.answer(request, 60, dispatch.own_room), printed=True)


def run(agent: Hooked, command: str) -> None:
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    fire(agent, "before", **call)
    subprocess.run(command, shell=True, cwd=agent.repo.root, check=True)
    fire(agent, "after", **call)


def six_agents(app: Repo) -> list[Hooked]:
    """Each has committed and uncommitted work. Four have stopped, and two are at a dialog."""
    places = [app, *(app.worktree(f"branch-{number}") for number in range(3))]
    agents = [Hooked(places[number % len(places)]) for number in range(6)]
    for number, agent in enumerate(agents):
        files = " ".join(source(number * CHANGED + n) for n in range(CHANGED))
        fire(agent, "prompt", prompt="Change some files")
        run(agent, f"echo one | tee -a {files} >/dev/null && git commit -qm Change {files}")
        run(agent, f"echo two | tee -a {files} >/dev/null")
        if number < 4:
            fire(agent, "stop", last_assistant_message="Done.")
        else:
            for kind in ("before", "PermissionRequest"):
                fire(agent, kind, tool_name="Bash", tool_input={"command": "npm publish"})
    return agents


def measure(folder: Path, files: int) -> None:
    app = Repo.create(folder / "app", {source(n): numbered(20) for n in range(files)})
    agents, room = six_agents(app), Room(str(app.root))
    states = [each.state for each in needs.overview(room).standings]
    assert states == ["review"] * 4 + ["permission"] * 2, states
    time.sleep(3)  # for the files' stamps to settle

    def look() -> None:
        needs.of_agents(room, presence.here(room))

    def write() -> None:
        agents[1].repo.change(source(CHANGED), 3, to=str(time.time()))

    cases = {
        "nothing has changed": lambda: time.sleep(0.3),  # so processes are looked at anew
        "a file of theirs has changed": write,
        "the default branch has moved": lambda: app.git("commit", "-q", "--allow-empty", "-m", "."),
    }
    look()
    for name, change in cases.items():
        samples, statuses = [], []
        for _ in range(ROUNDS):
            statuses.append(timed(lambda: app.git("--no-optional-locks", "status")))
            change()
            samples.append(timed(look))
        report(f"{files:,} files, {name}, to one `git status`", ratio(samples, statuses))
    report(f"{files:,} files, from a hook to the editor", spread(until_shown(app, agents[0])))


def until_shown(app: Repo, agent: Hooked) -> list[float]:
    """The time from the start of a hook until a real `lsp` has sent the new count."""
    window, samples = Editor(app.root), []

    def change(kind: str, shown: str) -> None:
        fire(agent, kind, prompt="Go on", last_assistant_message="Which one?")
        window.wait(lambda: window.state.get("needs_you") == shown)

    window.wait(lambda: window.state.get("needs_you") == "6 need you")
    for kind, shown in [("prompt", "5 need you"), ("stop", "6 need you")] * (ROUNDS // 2):
        samples.append(timed(partial(change, kind, shown)))
    window.quit()
    return samples


if __name__ == "__main__":
    for size in SIZES:
        with scratch() as place:
            measure(place, size)
