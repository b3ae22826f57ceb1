"""The first search through each entry point, after 100,000 events that nobody has read yet."""

import shutil
from collections.abc import Callable
from contextlib import closing
from functools import partial

from measure import report, scratch, timed  # isort: skip (it puts tests/ on the path)
from dashboard import fill
from elbowroom.memory.search import index
from elbowroom.repo.room import Room
from support.agent import Agent
from support.editor import Editor
from support.repos import Repo
from web.served import Served

QUERIES = ("new", "4711")  # half of the events have the first, and one has the second


def _twice(search: Callable[[str], object]) -> list[float]:
    def finding(query: str) -> None:
        assert query in str(search(query))

    return [timed(partial(finding, query)) for query in QUERIES]


def command(repo: Repo) -> list[float]:
    return _twice(lambda query: repo.run("search", query).stdout)


def tool(repo: Repo) -> list[float]:
    agent = Agent.on_stdio(repo.root, "--tools", "all")
    try:
        agent.call("check_collision", paths=["a.txt"])  # any first call loads the tools
        return _twice(lambda query: agent.call("search_project_knowledge", query=query))
    finally:
        agent.quit()


def editor(repo: Repo) -> list[float]:
    window = Editor(repo)
    try:
        return _twice(lambda query: window.command("search", query=query))
    finally:
        window.quit()


def dashboard(repo: Repo) -> list[float]:
    served = Served(repo.root)
    try:
        return _twice(lambda query: served.data("search", query=query))
    finally:
        served.stop()


def main() -> None:
    with scratch() as folder:
        repo = Repo.create(folder / "app", {"a.txt": "a\n"})
        with closing((room := Room(str(repo.root))).space):
            fill(room)
        behind = Repo(shutil.copytree(repo.root, folder / "behind"))
        with closing((room := Room(str(repo.root))).space):
            index.catch_up(room.space)  # as servers do, and a hook at the end of each turn
        for door in (command, tool, editor, dashboard):
            first, later = door(Repo(shutil.copytree(repo.root, folder / door.__name__)))
            what = f"{door.__name__}: a common word; then a rare one"
            report(what, f"{first:.0f} ms; {later:.0f} ms")
        report("command, where no event is indexed yet", f"{command(behind)[0]:.0f} ms")


if __name__ == "__main__":
    main()
