"""The memory that agents' clients and the services hold, as proportional memory (PSS)."""

import json
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import psutil

import measure  # first: it puts the tests' helpers on the path

# isort: split
import service
import world
from elbowroom.client import opt_in
from hooks import PROGRAM
from support import services
from support.hooked import Hooked
from support.repos import Repo

AGENTS, REPOSITORIES = 6, 20
UNTIL_UPKEEP_SECONDS = 10
PATH = "shop/part0.py"


class Session:
    """As Claude Code's: a server whose tools it has listed, a start, and a turn."""

    def __init__(self, repo: Repo, stack: ExitStack) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        command = [PROGRAM, "mcp", opt_in.FLAG, "claude"]
        self.client = stack.enter_context(subprocess.Popen(command, cwd=repo.root, **pipes))
        self.ask("initialize", service.OPENING)
        self.ask("tools/list", {})
        self.hooked = Hooked(repo)
        self.hooked.start()
        self.hooked.prompt("Look at the shop, and say what you would change.")

    def ask(self, method: str, parameters: dict) -> None:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        self.client.stdin.write(json.dumps(request).encode() + b"\n")
        answer = json.loads(self.client.stdout.readline())
        assert not answer["result"].get("isError"), answer

    def work(self, number: int) -> None:
        old = f"    return total + {number}"
        self.hooked.read(PATH)
        self.hooked.edit(PATH, old, f"{old} + 1")
        self.hooked.run("echo done > notes.txt")

    def call_tools(self) -> None:
        self.ask("tools/call", {"name": "resume_project"})
        self.ask("tools/call", {"name": "check_collision", "arguments": {"paths": [PATH]}})


def small(folder: Path) -> Repo:
    texts = {f"shop/part{n}.py": world.module(n) for n in range(20)}
    repo = Repo.create(folder, texts)
    repo.write(f".git/{opt_in.FILE}", "claude\n")
    return repo


def report(what: str, repos: Sequence[Repo], sessions: Sequence[Session]) -> None:
    def total(processes: Sequence[psutil.Process]) -> float:
        return sum(each.memory_full_info().pss for each in processes) / 2**20

    for each in sessions:
        each.hooked.send("stop")
    time.sleep(UNTIL_UPKEEP_SECONDS)
    servers = [services.of(repo) for repo in repos]
    served = total([*servers, *(git for each in servers for git in each.children())])
    clients = total([psutil.Process(each.client.pid) for each in sessions])
    measure.report(what, f"{served + clients:.0f} MB, of which clients {clients:.0f}")


def main(folder: Path) -> None:
    app = small(folder / "app")
    with ExitStack() as stack:
        stack.callback(service.stop, app)
        sessions = [Session(app.worktree(f"branch-{n}"), stack) for n in range(AGENTS)]
        for number, each in enumerate(sessions):
            each.work(2 * number)
        report(f"{AGENTS} agents at work in a small repository", [app], sessions)
        for each in sessions:
            each.call_tools()
        report("the same, once they have called tools", [app], sessions)
    repos = [small(folder / f"repository-{n}") for n in range(REPOSITORIES)]
    with ExitStack() as stack:
        for repo in repos:
            stack.callback(service.stop, repo)
        sessions = [Session(repo, stack) for repo in repos]
        report(f"{REPOSITORIES} repositories with an idle agent each", repos, sessions)
        for each in sessions:
            each.work(0)
        report("the same, once each has edited source", repos, sessions)
        for each in sessions:
            each.call_tools()
        report("the same, once each has called tools too", repos, sessions)


if __name__ == "__main__":
    with measure.scratch() as scratch:
        main(scratch)
