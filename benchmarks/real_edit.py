"""What our hooks add to one edit in the real Claude Code, against the tests' mock model.

Several sessions take turns, each in a repository and a home of its own. An edit lasts from the
model's answer until its next request. `scripts/test --all` installs the program.
"""

import json
import os
import shlex
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import measure  # first: it puts the tests' helpers on the path

# isort: split
import no_service
import service
from elbowroom import limits
from hooks import BASELINE, PROGRAM
from hosts.clis import Claude
from hosts.model import Model

EDITS, WARMING_UP, PATIENCE_SECONDS = 60, 5, 60


def hooks_that_run(command: str) -> Callable[[Claude], None]:
    entry = [{"hooks": [{"type": "command", "command": command}]}]
    settings = {"hooks": {"PreToolUse": entry, "PostToolUse": entry}}
    return lambda cli: cli.write(".claude/settings.json", json.dumps(settings))


def set_up(cli: Claude) -> None:
    command = [PROGRAM, "init", "--host", cli.name]
    subprocess.run(command, cwd=cli.repo.root, env=cli.env, capture_output=True, check=True)


SESSIONS = {
    "no hooks": lambda _: None,
    "our two hooks": set_up,
    "two hooks that do nothing": hooks_that_run(":"),
    "two hooks that start a bare Python": hooks_that_run(shlex.join(BASELINE)),
}


def main(folder: Path) -> None:
    os.environ["ELBOWROOM_HOOK_SECONDS"] = str(limits.HOOK_SECONDS)
    turns = [threading.Semaphore(not number) for number in range(len(SESSIONS))]

    def script(cli: Claude, place: int, times: list[float]) -> Iterator[object]:
        file = cli.repo / "a.txt"
        yield
        yield cli.read(file)
        for line in range(1, WARMING_UP + EDITS + 1):
            assert turns[place].acquire(timeout=PATIENCE_SECONDS)
            began = time.perf_counter()
            yield cli.edit(file, f"line {line}\n", f"edit {line}\n")
            times.append((time.perf_counter() - began) * 1000)
            assert f"edit {line}\n" in file.read_text()
            turns[(place + 1) % len(turns)].release()

    def session(place: int, name: str) -> list[float]:
        repo, times = no_service.build(folder / str(place)), []
        (home := folder / f"home-{place}").mkdir()
        cli = Claude(repo, home)
        with Model(script(cli, place, times)) as model:
            SESSIONS[name](cli)
            model.assert_played_to(cli.run(model.url))
        service.stop(repo)
        return times[WARMING_UP:]

    with ThreadPoolExecutor(len(SESSIONS)) as pool:
        bare, *others = pool.map(session, range(len(SESSIONS)), SESSIONS)
    measure.report("an edit with no hooks", measure.spread(bare))
    for name, times in zip(list(SESSIONS)[1:], others, strict=True):
        added = statistics.median(each - base for each, base in zip(times, bare, strict=True))
        measure.report(f"what {name} add", f"{added:.1f} ms")


if __name__ == "__main__":
    with measure.scratch() as scratch:
        main(scratch)
