"""From a keystroke in one editor to the warning in another, and what the server costs."""

import random
import time
from functools import partial

import psutil

from measure import report, scratch, spread, timed
from support.agent import Agent
from support.editor import Editor
from support.repos import Repo, numbered

LINES, WORKTREES, ROUNDS, IDLE_SECONDS = 2000, 8, 60, 10


def main() -> None:
    with scratch() as folder:
        app = Repo.create(folder / "app", {"a.txt": numbered(LINES)})
        others = [app.worktree(f"branch-{n}") for n in range(1, WORKTREES)]
        for number, worktree in enumerate(others, 1):
            worktree.change("a.txt", 100 * number)
            worktree.commit()
            worktree.change("a.txt", 100 * number + 50)
        mine, theirs = Editor(app), Editor(others[0])
        try:
            measure(mine, app, theirs, others[0])
        finally:
            mine.quit()
            theirs.quit()


def measure(mine: Editor, my_repo: Repo, theirs: Editor, their_repo: Repo) -> None:
    my_file, their_file = my_repo / "a.txt", their_repo / "a.txt"
    mine.open(my_file)
    mine.type(my_file, 1500, "mine")
    theirs.open(their_file)

    def type_until_warned(text: str) -> None:
        theirs.type(their_file, 1500, text, wait=False)
        mine.wait(lambda: mine.shown(my_file))

    samples = []
    for number in range(ROUNDS):
        time.sleep(random.uniform(0.05, 0.15))  # so that keystrokes do not fall in step with polls
        samples.append(timed(partial(type_until_warned, f"new text {number}")))
        theirs.reload(their_file)
        mine.wait(lambda: not mine.shown(my_file))
    report(f"keystroke to warning, {LINES} lines, {WORKTREES} worktrees", spread(samples))

    agent = Agent.of_window(mine)
    agent.call("check_collision", paths=["a.txt"])
    agent.quit()
    server = psutil.Process(mine.process.pid)
    report("lsp memory, with MCP in use", f"{server.memory_info().rss / 2**20:.0f} MB")
    time.sleep(2)
    before = sum(server.cpu_times()[:4])
    time.sleep(IDLE_SECONDS)
    share = (sum(server.cpu_times()[:4]) - before) / IDLE_SECONDS
    report("idle lsp, git included", f"{share:.1%} of a core")


if __name__ == "__main__":
    main()
