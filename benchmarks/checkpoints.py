"""What checkpoints cost around a shell command, and how they hold when there is far too much."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from checking import STATUS
from elbowroom import limits
from elbowroom.hooks import dispatch
from elbowroom.hosts import failure_log
from hooks import COMMAND, ROUNDS, run
from measure import ratio, report, scratch, timed
from service import stop
from support.hooked import Hooked
from support.repos import Repo, numbered
from world import World

WEEK_BUDGET, WEEK_AGENTS, WEEK_CALLS = 50, 8, 20_000
LONG_COMMANDS = {
    "one document": ("cat > big.txt <<'E'\n", "line {} of text\n", "E"),
    "one document with variables": ("python3 - <<E\n", "print({}, '$x')\n", "E"),
    "one quotation": ("python3 -c '", "x{}=1;", "'"),
    "many paths": ("rm -f", " f{}.txt", ""),
    "many globs": ("rm -f", " src/*/f{}*", ""),
    "many quoted words": ("echo", ' "a{}"', ""),
    "many commands": ("", "echo {}; ", ""),
    "many substitutions": ("echo", " $(cat f{})", ""),
    "many assignments": ("", "V{}=$HOME/x; ", ""),
    "many pipes": ("", "grep {} | ", "cat"),
    "many writes": ("", "sed -i s/a{}/b/ a.txt\n", ""),
    "many runs of git": ("", "git add f{}\n", ""),
}


def hook(agent: Hooked, kind: str, command: str) -> tuple[float, str]:
    tool, arguments = agent.shell_call(command)
    payload = json.dumps(agent.payload(kind, tool_name=tool, tool_input=arguments)[1]).encode()
    said: list[bytes] = []
    return timed(lambda: said.append(run(COMMAND, payload))), said[0].decode()


def measure(world: World) -> None:
    """Each figure is what a hook takes beyond the quiet one before an edit, taking turns."""
    app, agent = world.app, Hooked(world.app)
    agent.prompt()
    agent.read("a.txt")
    tool, arguments = agent.edit_call("a.txt", "line 9", "edited")
    quiet = json.dumps(agent.payload("before", tool_name=tool, tool_input=arguments)[1]).encode()
    times: dict[str, list[float]] = {}
    for number in range(ROUNDS + 1):
        sample = {"quiet": timed(partial(run, COMMAND, quiet))}
        sample["status"] = timed(partial(subprocess.run, STATUS, cwd=app.root, capture_output=True))
        for what, command in (("only reads", "git log | head"), ("writes nothing", "make")):
            for kind in ("before", "after"):
                sample[f"{kind} a command that {what}"] = hook(agent, kind, command)[0]
        hook(agent, "before", "make")
        app.change("b.txt", number + 1)
        sample["after a command that changes a file"] = hook(agent, "after", "make")[0]
        for name, took in sample.items():
            times.setdefault(name, []).append(took)
    agent.send("end")
    medians = {name: statistics.median(each[1:]) for name, each in times.items()}
    base, status = medians.pop("quiet"), medians.pop("status")
    for name, took in medians.items():
        more = took - base
        report(f"hook {name}", f"{more:+.1f} ms, {more / status:.2f} x a status of {status:.0f} ms")


def megabytes(repo: Repo) -> str:
    files = (repo / ".git/elbowroom/history").rglob("*")
    return f"{sum(file.stat().st_blocks * 512 for file in files) / limits.MEGABYTE:.0f} MB"


def many_edited(folder: Path) -> None:
    names = [f"src/{n % 40}/file{n}.py" for n in range(2000)]
    repo = Repo.create(folder / "edited", {name: numbered(_1=name) for name in names})
    Hooked(repo).start()
    for name in names:
        repo.change(name, 150, to=name)
    for what in ("never seen", "seen before"):
        took, said = hook(Hooked(repo), "before", "git reset --hard")
        assert "deny" in said, said
        report(f"git reset --hard over 2,000 edited files, {what}", f"refused in {took:.0f} ms")
        Hooked(repo).prompt()
    Hooked(repo).run("$(echo git) reset -q --hard")
    act, before = json.loads(repo.run("rescue", "--json").stdout)["rescues"][0]["act"], os.times()
    took = timed(partial(repo.run, "rescue", act, "--restore"))
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    assert len(repo.git("diff", "--name-only").split()) == len(names)
    report("restoring those files", f"{took:.0f} ms, {cpu:.1f} s of CPU with git's")
    stop(repo)


def long_commands(folder: Path) -> None:
    """Each is just under the limit. A hook that runs out of time says so in the log."""
    repo = Repo.create(folder / "long", {"a.txt": numbered()})
    agent = Hooked(repo)
    agent.prompt()
    repo.change("a.txt", 3)
    for shape, (start, part, end) in LONG_COMMANDS.items():
        count = (limits.SHELL_CHARS - 100) // len(part.format(10_000))
        command = start + "".join(map(part.format, range(10_000, 10_000 + count))) + end
        took = [hook(agent, kind, command)[0] for kind in ("before", "after")]
        report(f"a command of {shape}", "{:.0f} ms before it, {:.0f} ms after".format(*took))
    stop(repo)


def flood(folder: Path) -> None:
    repo = Repo.create(folder / "flood", {"a.txt": numbered()})
    agent, said = Hooked(repo), []
    hook(agent, "before", "npm install")
    for n in range(20_000):
        repo.write(f"modules/{n % 200}/{n}.js", numbered(20, _1=str(n)))
    times = []
    for kind in ("after", *["before", "after"] * 10):
        took, text = hook(agent, kind, "npm install")
        times.append(took)
        said.append(text)
    notices = sum("Over 5,000" in text for text in said)
    later = statistics.median(times[-10:])
    figures = f"slowest hook {max(times):.0f} ms, later {later:.0f} ms, {megabytes(repo)}"
    report("20,000 new files", f"{figures}, {notices} notice")
    stop(repo)


def ignored(folder: Path) -> None:
    """Three repositories that differ only in their ignored files take turns."""
    names = {
        "none": [],
        "50,000 under node_modules": [f"node_modules/{n % 1000}/{n}.js" for n in range(50_000)],
        "1,000 that are kept": [f"local/{n}" for n in range(1000)],
    }
    agents, times = {}, {what: list[float]() for what in names}
    for number, (what, paths) in enumerate(names.items()):
        files = {f"src/{n % 100}/{n}.txt": f"{n}\n" for n in range(5000)}
        repo = Repo.create(
            folder / f"ignored-{number}", files | {".gitignore": "node_modules\nlocal"}
        )
        for path in paths:
            repo.write(path, path)
        agents[what] = Hooked(repo)
    time.sleep(2)  # until the stamps can be trusted
    for agent in agents.values():
        agent.repo.git("status")
        agent.prompt()
    for _ in range(ROUNDS):
        for what, agent in agents.items():
            times[what].append(sum(hook(agent, kind, "make")[0] for kind in ("before", "after")))
    for what, agent in agents.items():
        report(f"both hooks of a command; ignored files: {what}", ratio(times[what], times["none"]))
        stop(agent.repo)


def rewritten(folder: Path) -> None:
    repo, chance = Repo.create(folder / "big", {"a.txt": numbered()}), random.Random(1)
    agent, said, times = Hooked(repo), [], []
    for _ in range(500):
        said.append(hook(agent, "before", "make data")[1])
        repo.write("data.csv", chance.randbytes(2_000_000).hex("\n", 40))
        took, text = hook(agent, "after", "make data")
        times.append(took)
        said.append(text)
    notices = sum("budget" in text for text in said)
    figures = f"{statistics.median(times):.0f} ms a hook, {megabytes(repo)} of 500"
    report("a 4 MB file of random digits, rewritten 500 times", f"{figures}, {notices} notice")
    stop(repo)


def week(folder: Path) -> None:
    """In this process, with no waits. The budget is a tenth of the usual one, so that it is met."""
    config = folder / "config/elbowroom/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(f"checkpoint_megabytes = {WEEK_BUDGET}")
    chance = random.Random(2)
    texts = {f"f{n}.py": chance.randbytes(8000).hex("\n", 20) + "\n" for n in range(200)}
    app = Repo.create(folder / "week", texts)
    agents = [Hooked(app.worktree(f"agent-{n}")) for n in range(WEEK_AGENTS)]
    started, told = time.monotonic(), set()

    def fire(agent: Hooked, kind: str, command: str) -> None:
        tool, arguments = agent.shell_call(command)
        payload = json.dumps(agent.payload(kind, tool_name=tool, tool_input=arguments)[1])
        request = dispatch.Request("claude", "", payload.encode(), "/")
        answer = dispatch.answer(request, 60, lambda place: rooms[place])
        dispatch.wrap_up(answer, printed=True)
        told.update([answer.output, *answer.problems])

    rooms = {str(agent.repo.root): dispatch.own_room(str(agent.repo.root)) for agent in agents}
    for number in range(WEEK_CALLS):
        index = number % WEEK_AGENTS
        agent, name = agents[index], f"f{index * 25 + chance.randrange(25)}.py"
        commits = number // WEEK_AGENTS % 40 == 39
        command = "git commit -qam work" if commits else f"sed -i s/a/b/ {name}"
        fire(agent, "before", command)
        if commits:
            agent.repo.commit()
        else:
            agent.repo.change(name, chance.randrange(1, 400), to=f"change {number}")
        fire(agent, "after", command)
    figures = f"{megabytes(app)} of {WEEK_BUDGET}, {len(told - {'{}'})} messages"
    took = f"{time.monotonic() - started:.0f} s"
    report(f"a week of {WEEK_AGENTS} agents: {WEEK_CALLS:,} writes", f"{figures}, in {took}")
    config.unlink()


if __name__ == "__main__":
    with scratch() as place:
        for scenario in (ignored, many_edited, long_commands, flood, rewritten, week):
            if scenario.__name__ in sys.argv[1:] or not sys.argv[1:]:
                scenario(place)
        for cause in dict.fromkeys(failure.cause for failure in failure_log.since(0)):
            print(f"    logged: {cause}")
