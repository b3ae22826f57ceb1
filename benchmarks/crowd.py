"""A cold `status` and the dashboard's matrix, where every worktree has changed one shared file."""

import json
import statistics
import subprocess
from functools import partial
from pathlib import Path
from typing import NamedTuple

from measure import report, scratch, timed  # isort: skip (it puts tests/ on the path)
from checking import PROGRAM, STATUS
from support.repos import Repo, numbered
from web.served import Served
from world import module, source

OWN_FILES, ROUNDS = 10, 3


class Shape(NamedTuple):
    worktrees: int = 30
    files: int = 5000
    python: bool = False
    committed: bool = False
    same_line: bool = False
    staggered: bool = False  # each starts from another commit of the default branch

    def __str__(self) -> str:
        words = [f"{self.worktrees} worktrees", f"{self.files:,} files"]
        words += [name.replace("_", " ") for name in self._fields[2:] if getattr(self, name)]
        return ", ".join(words)


SHAPES = [
    *(Shape(worktrees) for worktrees in (5, 30, 60)),
    *(Shape(worktrees, committed=True) for worktrees in (5, 30, 60)),
    Shape(committed=True, staggered=True),
    Shape(same_line=True),
    Shape(python=True),
    Shape(python=True, committed=True, staggered=True),
    Shape(python=True, committed=True, same_line=True),
    Shape(files=500),
    Shape(files=20_000),
]


def build(folder: Path, shape: Shape) -> list[Repo]:
    """Besides the shared file, each worktree changes ten that no other does."""
    own = (lambda n: f"shop/part{n}.py") if shape.python else source
    shared, text = ("shop/hot.py", module(9999)) if shape.python else ("hot.txt", numbered(2000))
    files = {source(n): numbered(20, _1=f"file {n}") for n in range(shape.files)}
    if shape.python:
        files |= {own(n): module(n) for n in range(shape.worktrees * OWN_FILES)}
    app = Repo.create(folder / "app", files | {shared: text, "shop/__init__.py": ""})
    app.git("gc", "-q")
    worktrees = []
    for number in range(shape.worktrees):
        worktrees.append(app.worktree(f"task-{number}"))
        if shape.staggered:
            app.write(f"docs/{number}.txt", f"{number}\n")
            app.commit()
    for number, worktree in enumerate(worktrees):
        line = 5 + (0 if shape.same_line else number) * 5  # in Python, a function's first
        worktree.change(shared, line, to=f"    total = after.step0_0(amount) + {number} +")
        for n in range(number * OWN_FILES, (number + 1) * OWN_FILES):
            worktree.write(own(n), files[own(n)] + f"\n\nEXTRA = step{n}_0(1)\n")
        if shape.committed:
            worktree.commit()
    for worktree in worktrees:  # or each status would read again the files that are this new
        worktree.git("status")
    return worktrees


def _run(command: list[str], repo: Repo) -> bytes:
    return subprocess.run(command, cwd=repo.root, capture_output=True, check=True).stdout


def _measure(shape: Shape, worktrees: list[Repo]) -> None:
    here, ours, statuses = worktrees[0], [], []
    found = json.loads(_run([PROGRAM, "status", "--json"], here))["repository"]["collisions"]
    assert len(found) == shape.worktrees * (shape.worktrees - 1) // 2
    for _ in range(ROUNDS):
        ours.append(timed(partial(_run, [PROGRAM, "status"], here)))
        statuses.append(sum(timed(partial(_run, STATUS, each)) for each in worktrees))
    served = Served(here.root)
    try:
        matrix = timed(partial(served.data, "matrix"))
    finally:
        served.stop()
    status, base = statistics.median(ours), statistics.median(statuses)
    report(str(shape), f"{status / base:.1f} x {base:.0f} ms; the matrix {matrix / base:.1f} x")


def main() -> None:
    print("Against a `git status` in each worktree")
    for shape in SHAPES:
        with scratch() as folder:
            _measure(shape, build(folder, shape))


if __name__ == "__main__":
    main()
