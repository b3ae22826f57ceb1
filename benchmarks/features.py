"""Every feature through each entry point, in a small, a real and a large repository."""

import argparse
import json
import os
import random
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from measure import scratch, timed  # isort: skip (it puts tests/ on the path)
from elbowroom.repo.room import Room
from hooks import BASELINE, PROGRAM, run
from memory import add_events
from service import stop
from support import code_actions
from support.agent import Agent
from support.editor import Editor
from support.hooked import Hooked
from support.repos import Repo, numbered
from web.served import Served
from world import module, source

ENTRIES = ("Hook", "Tool", "Editor", "Command", "Dashboard")
ROUNDS, BRANCHES, FILES_EACH = 5, 4, 5


def generated(root: Path, files: int) -> Repo:
    texts = {source(n): numbered(20, _1=f"file {n}") for n in range(files)}
    repo = Repo.create(root, texts | {f"shop/part{n}.py": module(n) for n in range(50)})
    repo.git("gc", "-q")
    room = Room(str(root))
    add_events(room, range(2 * files))
    room.space.close()
    return repo


def cloned(root: Path, origin: Path) -> Repo:
    subprocess.run(["git", "clone", "-q", origin, root], check=True)
    repo = Repo(root)
    repo.git("checkout", "-B", "main")
    repo.git("remote", "remove", "origin")
    return repo


def long_sources(repo: Repo) -> list[str]:
    patterns = ("*.py", "*.ts", "*.js", "*.go", "*.rs", "*.java")
    paths = repo.git("ls-files", "-z", *patterns).split("\0")[:-1]
    paths = [path for path in paths if (repo / path).read_bytes().count(b"\n") > 100]
    wanted = (BRANCHES + 1) * FILES_EACH + 1
    if len(paths) < wanted:
        raise SystemExit(f"the clone needs {wanted} source files of over 100 lines")
    return random.Random(1).sample(paths, wanted)


def comment(path: str, text: str) -> str:
    return f"{'#' if path.endswith('.py') else '//'} {text}\n"


class Day:
    """Four agents have finished a branch each. A fifth works beside a person's open editor."""

    def __init__(self, app: Repo, stack: ExitStack) -> None:
        self.app, self.times = app, defaultdict[tuple[str, str], list[float]](list)
        self.shared, *paths = long_sources(app)
        for number in range(BRANCHES):
            agent = Hooked(app.worktree(f"task-{number}"))
            agent.prompt(f"Do task {number}")
            for path in (self.shared, *(paths.pop() for _ in range(FILES_EACH))):
                agent.read(path)
                agent.write(path, agent.repo.read(path) + comment(path, f"task {number}"))
            agent.run("git commit -qam work")
            agent.send("stop", last_assistant_message="Done.")
        self.own, self.home = paths, app.worktree("mine")
        stack.callback(stop, app)
        self.agent, self.window = Hooked(self.home), Editor(self.home)
        stack.callback(self.window.quit)
        self.tools = Agent.on_stdio(self.home.root)
        stack.callback(self.tools.quit)
        self.pages = Served(app.root)
        stack.callback(self.pages.stop)
        self.window.open(self.home / self.shared)

    def time(self, feature: str, entry: str, expected: str, act: Callable[[], object]) -> object:
        answers: list[object] = []
        self.times[feature, entry].append(timed(lambda: answers.append(act())))
        assert expected in str(answers[0]), (feature, entry, answers[0])
        return answers[0]

    def hook(self, feature: str, expected: str, act: Callable[[], object]) -> None:
        self.time(feature, "Hook", expected, act)

    def tool(self, feature: str, expected: str, name: str, /, **arguments: object) -> None:
        self.time(feature, "Tool", expected, partial(self.tools.call, name, **arguments))

    def editor(self, feature: str, expected: str, name: str, /, **arguments: object) -> None:
        self.time(feature, "Editor", expected, partial(self.window.command, name, **arguments))

    def page(self, feature: str, expected: str, route: str, /, **arguments: object) -> None:
        self.time(feature, "Dashboard", expected, partial(self.pages.data, route, **arguments))

    def command(self, feature: str, expected: str, *words: object, at: Repo | None = None) -> None:
        self.time(feature, "Command", expected, partial(self.run, *words, at=at))

    def run(self, *words: object, at: Repo | None = None) -> str:
        command = [PROGRAM, *map(str, words)]
        done = subprocess.run(command, cwd=(at or self.home).root, capture_output=True, text=True)
        assert done.returncode in (0, 1), (words, done.stderr)
        return done.stdout

    def presence(self, number: int) -> None:
        newcomer = Hooked(self.home)
        self.hook("Who is here", "task-0", newcomer.start)
        newcomer.send("end")
        self.tool("Who is here", "task-0", "who_is_here")
        self.command("Who is here", "task-0", "status")
        self.page("Who is here", "task-0", "peers")
        self.tool("Claim", self.own[0], "claim_files", paths=self.own[:1])
        self.tools.call("release_files")
        self.editor("Claim", "", "claim", uri=(self.home / self.own[0]).as_uri())
        self.window.command("release", all=True)
        self.tool("Leave a note", "", "leave_note", body=f"From an agent {number}", to="task-0")
        self.editor("Leave a note", "", "note", body=f"From a window {number}", to="task-0")
        self.command("Leave a note", "", "note", f"From a terminal {number}", "--to", "task-0")

    def memory(self, number: int) -> None:
        lesson = f"Quokka{number} invoices are rounded to whole cents"
        saved = {"title": f"Rounding {number}", "content": lesson}
        self.tool("Remember", "", "save_knowledge", knowledge_type="pitfall", **saved)
        decision = {"title": f"Taxes {number}", "content": f"Rate {number} is by country"}
        self.editor("Remember", "", "saveDecision", uri=self.home.root.as_uri(), **decision)
        self.command("Remember", "", "remember", f"Never deploy release{number} on Fridays")
        query, prompt = f"quokka{number}", f"Round the quokka{number} invoices"
        self.hook("Search", lesson, partial(self.agent.prompt, prompt))
        self.tool("Search", lesson, "search_project_knowledge", query=query)
        self.editor("Search", lesson, "search", query=query)
        self.command("Search", lesson, "search", query)
        self.page("Search", lesson, "search", query=query)

    def record(self, number: int) -> None:
        """Goes on with the turn that `memory` began."""
        home, agent, path, mark = self.home, self.agent, self.own[0], f"round {number}"
        agent.read(path)
        text = home.read(path) + comment(path, mark)
        self.hook("Record an edit", "", partial(agent.write, path, text))

        def script() -> None:
            for each in self.own[1:]:
                home.write(each, home.read(each) + comment(each, mark))

        self.hook("Record a command", "", partial(agent.use, *agent.shell_call("make"), script))
        self.hook("List turns", "", partial(agent.send, "stop", last_assistant_message="Done."))
        place, asked = f"{path}:{text.count(chr(10))}", f"quokka{number}"
        name = json.loads(self.run("why", place, "--json"))["lines"][0]["author"]
        self.tool("List turns", "", "get_recent")
        self.editor("List turns", asked, "turns", of=name)
        self.command("List turns", asked, "log")
        self.page("List turns", asked, "events", turns=True)
        self.editor("Diff", mark, "changes", of=name)
        self.command("Diff", mark, "diff", name)
        self.page("Diff", mark, "changes", of=name)
        self.window.open(home / path)
        self.tool("Why", asked, "why", path=place)
        self.time("Why", "Editor", asked, partial(self.window.hover, home / path, text.count("\n")))
        self.window.close(home / path)
        self.command("Why", asked, "why", place)
        self.editor("Undo", "'done': True", "undoTurn", of=name)
        self.run("undo", name, "--redo")
        self.command("Undo", path, "undo", name)
        self.run("undo", name, "--redo")
        self.rescue()
        self.command("Commit", path, "commit", "--as", name, "-m", mark)

    def rescue(self) -> None:
        other = Hooked(self.home)
        self.hook("Rescue", "stopped this", partial(other.shell, "git reset --hard"))

        def lose() -> str:
            other.run("$(echo git) reset -q --hard")
            return str(json.loads(self.run("rescue", "--json"))["rescues"][0]["act"])

        self.editor("Rescue", "'complete': True", "restore", id=lose())
        self.command("Rescue", "Restored", "rescue", lose(), "--restore")
        other.send("end")

    def collisions(self, number: int) -> None:
        home, path, file = self.home, self.shared, self.home / self.shared
        agent, before = Hooked(home), home.read(path)
        agent.read(path)
        arguments = {"file_path": str(file), "content": before + comment(path, f"mine {number}")}
        write = partial(agent.send, "before", tool_name="Write", tool_input=arguments)
        self.hook("Check", path, write)
        agent.send("end")
        last = before.count("\n") + 1
        typing = partial(self.window.type, file, last, comment(path, f"mine {number}"))
        self.time("Check", "Editor", "conflict", typing)
        self.time(
            "Resolve", "Editor", "Keep both", partial(code_actions.actions, self.window, file, last)
        )
        self.window.save(file)
        self.tool("Check", "task-0", "check_collision")
        self.command("Check", "task-0", "check")
        self.page("Check", "task-0", "matrix")
        home.commit()
        home.git("merge", "task-0", check=False)
        self.command("Resolve", path, "resolve")
        home.git("reset", "--hard", "HEAD~")
        self.window.reload(file)

    def landing(self, number: int) -> None:
        self.editor("Plan", "task-0", "plan")
        self.command("Plan", "task-0", "plan")
        self.page("Plan", "task-0", "plan")
        self.command("Land", "Landed", "land", at=self.app)
        self.command("Tidy", "task-0", "tidy", at=self.app)
        self.run("land", "--undo", at=self.app)

    def upkeep(self, number: int) -> None:
        self.command("Set up", "", "init", "--host", "claude")
        self.command("Doctor", "claude", "doctor")
        self.run("init", "--undo")
        export = self.app.root.with_name("export.json")
        self.command("Export", "", "export", export)
        empty = Repo.create(self.app.root.with_name(f"empty-{number}"), {"a.txt": ""})
        self.command("Import", "", "import", export, "--from", "me", at=empty)


def play(app: Repo) -> dict[tuple[str, str], list[float]]:
    with ExitStack() as stack:
        day = Day(app, stack)
        parts = day.presence, day.memory, day.record, day.collisions, day.landing, day.upkeep
        for number in range(ROUNDS):
            for part in parts:
                part(number)
                time.sleep(0.3)  # the editor catches up, as it would between a person's steps
            day.time("A bare Python", "Command", "", partial(run, BASELINE))
            day.time("`git status`", "Command", "", partial(day.home.git, "status"))
        return day.times


def table(
    runs: list[dict[tuple[str, str], list[float]]], pick: Callable[[list[float]], float]
) -> None:
    print("| | " + " | ".join(ENTRIES) + " |\n" + "|---" * (len(ENTRIES) + 1) + "|")
    for feature in dict.fromkeys(feature for feature, _ in runs[0]):
        cells = (
            " / ".join(f"{pick(each[feature, entry]):.0f}" for each in runs if each[feature, entry])
            for entry in ENTRIES
        )
        print(f"| {feature} | " + " | ".join(cells) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="the real one; it is copied")
    parser.add_argument("--only", choices=("small", "real", "large"))
    arguments = parser.parse_args()
    makers = {
        "small": partial(generated, files=200),
        "real": partial(cloned, origin=arguments.clone.resolve()),
        "large": partial(generated, files=50_000),
    }
    names = [arguments.only] if arguments.only else list(makers)
    with scratch() as folder:
        os.environ["HOME"] = str(folder)  # `init` writes there
        os.environ.pop("CLAUDE_CONFIG_DIR", None)
        runs = [play(makers[name](folder / name / "app")) for name in names]
    for what, pick in (("The median", statistics.median), ("The slowest", max)):
        print(f"\n{what} of {ROUNDS}, in ms: {' / '.join(names)}\n")
        table(runs, pick)


if __name__ == "__main__":
    main()
