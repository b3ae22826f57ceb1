"""How the record of work grows, and what it then costs a hook. All in this process."""

import json
import statistics
import time
from pathlib import Path

from elbowroom.authorship import record
from elbowroom.checkpoints import effects, reported
from elbowroom.hooks import dispatch
from elbowroom.peers import peers
from measure import report, scratch, timed
from support.hooked import Hooked
from support.repos import Repo, numbered

FILES, STOPS, ROUNDS = 200, (10_000, 50_000, 100_000), 40


def measure(folder: Path) -> None:
    names = [f"f{number}.txt" for number in range(FILES)]
    repo = Repo.create(folder / "app", dict.fromkeys([*names, "timed.txt"], numbered(40)))
    agent, room = Hooked(repo), dispatch.own_room(str(repo.root))
    writer = reported.author_of(peers.join(room.space, peers.AGENT, "codex", room.here.root, None))
    history, made = room.space.history, 0

    def edit(number: int) -> None:
        old = repo.read("timed.txt").split("\n")[0]
        tool, arguments = agent.edit_call("timed.txt", old, f"edit {made} {number}")
        for kind in ("before", "after"):
            payload = json.dumps(agent.payload(kind, tool_name=tool, tool_input=arguments)[1])
            request = dispatch.Request("claude", "", payload.encode(), room.folder)
            dispatch.wrap_up(dispatch.answer(request, 60, lambda _: room), printed=True)
            repo.write("timed.txt", numbered(40, _1=f"edit {made} {number}"))

    for stop in STOPS:
        began, before = time.monotonic(), made
        while made < stop:
            for name in names:
                repo.change(name, made // FILES % 40 + 1, to=f"{name} {made}")
            call = reported.edit_by(writer, room.here)._replace(cause="make")
            assert effects.of_files(room, room.here, names, call) is None
            made += FILES
            if made % (20 * FILES) == 0:
                repo.commit()
        each = (time.monotonic() - began) / (made - before) * 1000
        assert len(record.written_since(history, 0)) >= made
        [(pages, size)] = history.query("SELECT * FROM pragma_page_count, pragma_page_size")
        hooks = statistics.median(timed(lambda n=n: edit(n)) for n in range(ROUNDS))
        figures = f"{pages * size / made:.0f} bytes and {each:.2f} ms a change"
        report(f"{made:,} changes", f"{figures}; an edit's two hooks {hooks:.1f} ms")


if __name__ == "__main__":
    with scratch() as place:
        measure(place)
