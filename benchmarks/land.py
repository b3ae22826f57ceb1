"""`elbowroom land` for 20 branches in a repository of 50,000 files."""

import json
import random
import statistics

from measure import report, scratch, timed
from support.branches import branch
from support.landing import LOG, changelog
from support.repos import Repo, numbered
from world import MODULES, module, source

FILES, BRANCHES, WORKTREES = 50_000, 20, 5


def _work(number: int, chance: random.Random) -> dict[str, str]:
    """Ten text files and two modules, each with a new call."""
    files = {
        source(n): numbered(20, _1=f"file {n}", _5=f"branch {number}")
        for n in chance.sample(range(number * 1000, (number + 1) * 1000), 10)
    }
    for n in (number * 4, number * 4 + 1):
        files[f"shop/part{n}.py"] = module(n) + f"\n\nEXTRA = after.step{n + 1}_0(1)\n"
    return files


def _measure(what: str, repo: Repo) -> None:
    def run() -> None:
        assert len(json.loads(repo.run("land", "--json").stdout)["landed"]) == BRANCHES

    times = []
    for _ in range(3):
        times.append(timed(run))
        assert repo.run("land", "--undo").returncode == 0
    report(what, f"{statistics.median(times) / 1000:.2f} s")


def main() -> None:
    chance, names = random.Random(1), [f"branch-{number}" for number in range(BRANCHES)]
    with scratch() as folder:
        repo = Repo.create(folder / "app")
        files = {source(n): numbered(20, _1=f"file {n}") for n in range(FILES)}
        files |= {f"shop/part{n}.py": module(n) for n in range(MODULES)}
        branch(repo, "main", files | {"shop/__init__.py": "", LOG: changelog()}, None)
        for number, name in enumerate(names):
            branch(repo, name, _work(number, chance))
        branch(repo, "main", {"later.txt": "later\n"})
        repo.git("reset", "--hard")
        worktrees = [Repo(folder / name) for name in names[:WORKTREES]]
        for each in worktrees:
            repo.git("worktree", "add", each.root, each.root.name)
        for each in (repo, *worktrees):
            each.git("status")
        _measure(f"{BRANCHES} branches, {WORKTREES} with worktrees", repo)
        for name in names:
            branch(repo, name, {LOG: changelog(name)}, name)
        for each in worktrees:
            each.git("reset", "--hard")
        _measure("The same, where all add to the changelog", repo)


if __name__ == "__main__":
    main()
