"""What `why` and its hover take with 100,000 recorded changes. A given folder is reused."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from math import inf
from pathlib import Path

from measure import report, scratch, spread, timed  # first: it puts the tests' helpers on the path

# isort: split
from elbowroom.authorship import record, turns
from elbowroom.checkpoints import effects, reported, tracing
from elbowroom.memory.timeline import events
from elbowroom.peers import peers
from elbowroom.repo.room import Room
from support.editor import Editor
from support.repos import ELBOWROOM, Repo, numbered

FILES, LINES, TURNS, TURNS_PER_COMMIT, ROUNDS = 200, 300, 500, 5, 12


def fill(repo: Repo) -> None:
    """Each turn changes a line of every file."""
    names = [f"f{number}.txt" for number in range(FILES)]
    Repo.create(repo.root, dict.fromkeys(names, numbered(LINES)))
    room = Room(str(repo.root))
    peer = peers.join(room.space, peers.AGENT, "codex", room.here.root, None)
    history, tracing_seconds = room.space.history, 0.0
    for number in range(TURNS):
        words = {"turn": turns.current(history, peer.id).id, "prompt": f"See to item {number} now"}
        events.append(room, peer, peer.name, events.TURN_PROMPT, words)
        if number % TURNS_PER_COMMIT == 0:
            repo.commit()
        for name in names:
            repo.change(name, number * 7 % LINES + 1, to=f"the value {number} in {name}")
        edit = reported.edit_by(reported.author_of(peer), room.here)
        call = edit._replace(cause="sed", named=dict.fromkeys(names, "changes"))
        assert effects.of_files(room, room.here, names, call) is None
        turns.end(history, peer.id)
        began = time.process_time()
        assert tracing.keep(room, inf)
        tracing_seconds += time.process_time() - began
    changes = len(record.written_since(history, 0))
    assert changes >= FILES * TURNS
    size = Path(room.space.path).stat().st_size
    figures = f"{tracing_seconds / changes * 1000:.2f} ms of CPU and {size / changes:.0f} bytes"
    report(f"storing, for each of {changes:,} changes", figures)


def used(action: Callable[[], object]) -> float:
    """The milliseconds of CPU that its processes took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (sum(after[:2]) - sum(before[:2])) * 1000


def measure(folder: Path) -> None:
    repo = Repo(folder / "app")
    if not repo.root.exists():
        fill(repo)
    commands = {
        "git blame f7.txt": ["git", "blame", "f7.txt"],
        "elbowroom --version": [*ELBOWROOM, "--version"],
        "why f7.txt:150": [*ELBOWROOM, "why", "f7.txt:150"],
        "why f7.txt": [*ELBOWROOM, "why", "f7.txt"],
    }
    walls: dict[str, list[float]] = {name: [] for name in commands}
    cpus: dict[str, list[float]] = {name: [] for name in commands}

    def run(name: str) -> None:
        done = subprocess.run(commands[name], cwd=repo.root, capture_output=True, check=True)
        assert b"See to item" in done.stdout or not name.startswith("why")

    for name in [*commands] * ROUNDS:
        cpus[name].append(used(lambda n=name: walls[n].append(timed(lambda: run(n)))))
    for name in commands:
        report(name, f"{spread(walls[name])}; CPU {spread(cpus[name])}")

    window, file = Editor(repo.root), repo / "f7.txt"
    window.open(file)

    def hover(line: int) -> None:
        assert "See to item" in window.hover(file, line + 1, 200)

    report("the first hover", f"{timed(lambda: hover(0)):.0f} ms")
    report("a hover on another line", spread([timed(lambda n=n: hover(n)) for n in range(1, 61)]))
    window.quit()


if __name__ == "__main__":
    with scratch() as place:
        measure(Path(sys.argv[1]).resolve() if sys.argv[1:] else place)
