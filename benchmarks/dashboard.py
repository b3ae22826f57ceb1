"""The dashboard in Chromium with 100,000 events, and its matrix with 16 worktrees."""

import time
from functools import partial

from measure import report, scratch, spread, timed  # isort: skip (it puts tests/ on the path)
from elbowroom.repo.room import Room
from support.browsers import chromium
from support.repos import Repo, numbered
from web import seeds
from web.served import Served

EVENTS, WORKTREES, ROUNDS = 100_000, 16, 5
SHOWN = [
    ("now", "peers", ".card"),
    ("timeline", "first page", ".event"),
    ("overview", "recent events", ".event"),
    ("insights", "charts, which count every event", "canvas[width]"),
]
# The time of the first frame that holds the element, in a new profile with nothing cached.
WATCH = """(function look() {
    if (document.querySelector("%s")) requestAnimationFrame(() => window.shown = performance.now());
    else requestAnimationFrame(look);
})()"""


def fill(room: Room) -> None:
    now = time.time()
    with room.space.transaction():
        sessions = [seeds.session(room, f"task-{n}") for n in range(200)]
        for n in range(EVENTS):
            edit = {"file_path": f"src/{n % 300}.py", "diff": f"-old {n}\n+new {n}\n" * 5}
            action, content = ("file_edit", edit) if n % 2 else ("cmd_run", {"command": f"do {n}"})
            tags, at = [f"tag{n % 20}"] * (n % 5 == 0), now - (EVENTS - n) * 20
            seeds.event(room, content, f"agent-{n % 8}", action, tags, sessions[n // 500], at)


def first_paints(served: Served) -> None:
    with chromium() as browser:
        for view, what, selector in SHOWN:
            samples = []
            for _ in range(ROUNDS):
                page = browser.new_page()
                page.add_init_script(WATCH % selector)
                page.goto(f"{served.url}#{view}")
                page.locator(selector).first.wait_for()
                page.evaluate("new Promise(r => requestAnimationFrame(() => setTimeout(r, 50)))")
                samples.append(page.evaluate("window.shown"))
                page.close()
            report(f"{view}: {what}", spread(samples))


def main() -> None:
    with scratch() as folder:
        repo = Repo.create(folder / "app", {"a.txt": numbered()})
        fill(Room(str(repo.root)))
        served = Served(repo.root)
        try:
            first_paints(served)
            oldest = f"{time.time() - EVENTS * 19}_0"
            for what, asked in (
                ("a page far back", {"before": oldest}),
                ("no match", {"text": "zz"}),
            ):
                ask = partial(served.data, "events", **asked)
                report(f"events: {what}", spread([timed(ask) for _ in range(ROUNDS)]))
            for text, where in (("agent", "author"), ("e", "action or text"), ("new", "diff")):
                ask = partial(served.data, "events/count", text=text)
                counting = spread([timed(ask) for _ in range(ROUNDS)])
                report(f"counting {ask()['total']:,} events with a word in the {where}", counting)
        finally:
            served.stop()
        for n in range(1, WORKTREES):
            repo.worktree(f"task-{n}").change("a.txt", 10 * (n % 12 + 1), to=f"task {n}")
        served = Served(repo.root)
        try:
            first = timed(partial(served.data, "matrix"))
            report(f"matrix of {WORKTREES} worktrees that changed one file", f"{first:.0f} ms")
        finally:
            served.stop()


if __name__ == "__main__":
    main()
