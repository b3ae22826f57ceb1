"""What the service is for: a quick first answer, little memory, and hooks that hold under load."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import psutil

from elbowroom.client import control
from elbowroom.hosts import failure_log
from hooks import BASELINE, COMMAND, PROGRAM, run
from measure import idle_share, ratio, report, spread, timed
from support import services
from support.agent import Agent
from support.hooked import Hooked
from support.repos import Repo
from world import World, source

AGENTS, LOADED_AGENTS, BUSY_LOOPS, HOOKS = 6, 8, 8, 1000
OPENING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


def stop(repo: Repo) -> None:
    for record in control.running(str(repo / ".git/elbowroom")):
        control.stop(record)


def first_answer(world: World) -> None:
    def start(stack: ExitStack) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        server = stack.enter_context(
            subprocess.Popen([PROGRAM, "mcp"], cwd=world.app.root, **pipes)
        )
        for message in (
            {"id": 1, "method": "initialize", "params": OPENING},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "who_is_here"}},
        ):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            answer = server.stdout.readline() if "id" in message else b""
        assert b"You are" in answer, answer

    ours, baseline = [], []
    for _ in range(21):
        with ExitStack() as stack:
            ours.append(timed(partial(start, stack)))
        baseline.append(timed(partial(run, BASELINE)))
    report("mcp, start to first tool answer, service running", ratio(ours[1:], baseline[1:]))


def memory(world: World) -> None:
    stop(world.app)
    agents = [Agent.on_stdio(worktree.root) for worktree in world.others[:AGENTS]]
    for agent in agents:
        agent.call("resume_project")
        agent.call("check_collision", paths=["hot.txt"])
    service = services.of(world.app)
    clients = [child for child in psutil.Process().children() if "mcp" in child.cmdline()]
    everything = [service, *service.children(), *clients]
    total = sum(process.memory_full_info().pss for process in everything)
    report(f"{AGENTS} agents and the service, PSS", f"{total / 2**20:.0f} MB")
    for agent in agents[1:]:
        agent.quit()
    [client] = [child for child in psutil.Process().children() if "mcp" in child.cmdline()]
    report("idle mcp and service together", idle_share([client, service], 30))
    agents[0].quit()


def under_load(world: World) -> None:
    """Each agent edits a file of its own. No service is running when they begin."""

    def work(number: int) -> list[float]:
        repo, path = world.others[number], source(number)
        agent, original, times = Hooked(repo), repo.read(path), []
        for turn in range(HOOKS // LOADED_AGENTS):
            kind, old, new = ("before", "after")[turn % 2], "line 9", f"edit {turn // 2}\nline 9"
            tool, arguments = agent.edit_call(path, old, new)
            if kind == "after":
                repo.write(path, repo.read(path).replace(f"{old}\n", f"{new}\n"))
            payload = json.dumps(agent.payload(kind, tool_name=tool, tool_input=arguments)[1])
            times.append(timed(partial(run, COMMAND, payload.encode())))
        repo.write(path, original)
        agent.send("end")
        return times

    stop(world.app)
    known = len(failure_log.since(0))
    loops = [subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in range(BUSY_LOOPS)]
    try:
        with ThreadPoolExecutor(LOADED_AGENTS) as pool:
            times = [each for agent in pool.map(work, range(LOADED_AGENTS)) for each in agent]
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
    causes = [failure.cause for failure in failure_log.since(0)[known:]]
    gave_up = sum("gave up" in cause for cause in causes)
    report(
        f"hooks of {LOADED_AGENTS} agents beside {BUSY_LOOPS} busy loops",
        f"{gave_up} gave up, {len(causes) - gave_up} other failures: {spread(times)}, "
        f"slowest {max(times):.0f} ms",
    )
    for cause in dict.fromkeys(causes):
        print(f"    {cause}")


def measure(world: World) -> None:
    first_answer(world)
    memory(world)
    under_load(world)
