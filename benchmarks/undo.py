"""`diff` and `undo` of a small and a large turn, in a small and a large record. In this process."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import measure  # first: it puts the tests' helpers on the path

# isort: split
from elbowroom.authorship import record
from elbowroom.authorship.credits import Author, Credit
from elbowroom.supervision import turns
from support.in_process import InProcess, room_of
from support.repos import Repo, numbered
from support.undoing import run

FILES, TURNS, RECORDS = 2000, (10, 2000), (0, 100_000)


def report(what: str, action: Callable[[], object]) -> None:
    with mock.patch("subprocess.Popen.__init__", autospec=True) as started:
        started.side_effect, cpu = START, time.process_time()
        took = measure.timed(action)
    cpu = (time.process_time() - cpu) * 1000
    measure.report(what, f"{took:.0f} ms, {cpu:.0f} ms of CPU, {started.call_count} runs of git")


START = subprocess.Popen.__init__


def fill(repo: Repo, changes: int) -> None:
    """With another agent's turns, of 50 changes each."""
    credit = Credit(Author("earlier", "codex-1", None, "agent"), time.time())
    with room_of(repo) as room, room.space.history.transaction():
        for n in range(changes):
            ids = f"{n:040x}", f"{n + FILES:040x}", None
            row = record.Change(
                room.here.root, f"old/{n % FILES}", *ids, "written", credit, credit.at, False
            )
            record.add(room.space.history, row._replace(turn=f"{n // 50:024x}", deed=record.SURE))


def one_case(folder: Path, size: int, earlier: int) -> None:
    names = [f"src/f{number}.txt" for number in range(FILES)]
    repo = Repo.create(folder / f"{size}-{earlier}", {n: numbered(100, _1=n) for n in names})
    agent, label = InProcess(repo).at_work(), f"{size:,} files, {earlier:,} earlier changes"
    fill(repo, earlier)
    agent.run(f"sed -i 's/^line 10$/mine/; s/^line 90$/mine too/' {' '.join(names[:size])}")
    agent.send("stop")
    for name in names[:size]:  # so that each file needs a merge
        repo.change(name, 50)

    def succeeds(*words: str) -> None:
        assert (done := run(repo, *words, "claude-1")).status == 0, done

    report(f"git diff: {label}", lambda: repo.git("diff"))
    with room_of(repo) as room:
        [turn] = turns.find(room, "claude-1").turns
        report("  diff", lambda: succeeds("diff"))
        assert len(turns.files_of(room, turn)) == size
        report(
            "  its turns and files, asked again",
            lambda: [turns.files_of(room, t) for t in turns.of_agent(room, turn.peer_id)],
        )
    report("  undo --dry-run", lambda: succeeds("undo", "--dry-run"))
    report("  undo", lambda: succeeds("undo"))


if __name__ == "__main__":
    with measure.scratch() as place:
        os.environ["ELBOWROOM_SERVICE"] = "off"
        for earlier in RECORDS:
            for size in TURNS:
                one_case(place, size, earlier)
