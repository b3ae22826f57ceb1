"""Each way in which a check can leave something out, staged over a real conflict on a.txt."""

import json
import os
import time
from pathlib import Path

from elbowroom.peers import mutes
from elbowroom.repo.room import Room
from support.repos import numbered


def conflict(app, other, path="a.txt"):
    app.change(path, 10, to="mine")
    other.change(path, 10, to="theirs")


def stop_halfway(repo, operation):
    """Leaves `repo` in a merge, rebase or cherry-pick that waits to be resolved."""
    branch = repo.git("branch", "--show-current")
    repo.commit()
    for switch, text in ((["-c", "incoming"], "incoming"), ([branch], "current")):
        repo.git("switch", *switch)
        repo.write("halfway.txt", f"{text}\n")
        repo.commit(text)
    repo.git(operation, "incoming", check=False)


def merge_here(app, other):
    conflict(app, other)
    stop_halfway(app, "merge")


def cherry_pick_here(app, other):
    conflict(app, other)
    stop_halfway(app, "cherry-pick")


def rebase_there(app, other):
    stop_halfway(other, "rebase")
    conflict(app, other)


def no_commit_here(app, other):
    app.git("checkout", "--orphan", "fresh")
    conflict(app, other)


def merge_driver(app, other):
    app.write(".git/info/attributes", "a.txt merge=own\n")
    app.git("config", "merge.own.driver", "false")
    conflict(app, other)


def filtered(app, other):
    app.write(".git/info/attributes", "a.txt filter=own\n")
    app.git("config", "filter.own.clean", "cat")
    conflict(app, other)


def too_big(app, other):
    conflict(app, other)
    other.write("a.txt", numbered(_10="x" * 6_000_000))


def _a_break(app, other, use):
    app.write("money.py", "def to_cents(x):\n    return x\n")
    app.commit()
    other.git("merge", "main")
    other.write("money.py", "def in_cents(x):\n    return x\n")
    app.write("use.py", use)


def source_too_big(app, other):
    _a_break(app, other, "from money import to_cents\n" + "x = 1\n" * 200_000)


def half_typed(app, other):
    _a_break(app, other, "import money\n\nmoney.to_cents(1,\n")


def sync_behind(app, _other):
    """Joined, and never in step. The membership is no use for connecting."""
    room = Room(str(app.root))
    room.space.version()
    Path(room.space.directory, "sync.json").write_text(json.dumps({}))


def muted(app, other):
    conflict(app, other)
    mutes.add(Room(str(app.root)).space, str(app.root), str(other.root))


def dormant(app, other):
    conflict(app, other)
    long_ago = time.time() - 30 * 86400
    for file in [*other.root.rglob("*"), *(app / ".git/worktrees").rglob("*")]:
        os.utime(file, (long_ago, long_ago))


def no_commit_there(app, other):
    other.git("checkout", "--orphan", "fresh")
    conflict(app, other)


def unrelated(app, other):
    no_commit_there(app, other)
    other.commit()


def second_conflict(app):
    """With a third worktree, so that the report collides whatever else is left out."""
    conflict(app, app.worktree("third"), "b.txt")
