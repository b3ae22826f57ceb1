"""What it costs to know who needs the user: six agents in four worktrees. All in this process."""

import json
import subprocess
import time
from pathlib import Path

from elbowroom.hooks import dispatch
from elbowroom.peers import presence
from elbowroom.repo.room import Room
from elbowroom.supervision import needs
from measure import ratio, report, scratch, timed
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


if __name__ == "__main__":
    for size in SIZES:
        with scratch() as place:
            measure(place, size)
