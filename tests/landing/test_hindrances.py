"""A plan says that its commands would be refused exactly when they are."""

import shlex

import pytest

from elbowroom.landing import wording
from support.branches import branch, editing, plan


def staged(app):
    app.write("new.txt", "new\n")
    app.git("add", "new.txt")


def announced(app):
    app.write("new.txt", "new\n")
    app.git("add", "-N", "new.txt")


def staged_with_autostash(app):
    staged(app)
    app.git("config", "merge.autostash", "true")


def ignored(app):
    app.write(".git/info/exclude", "docs\n")
    app.write("docs/b.txt", "mine\n")


def merging(app):
    branch(app, "side", {"side.txt": "side\n"})
    app.git("merge", "--no-ff", "--no-commit", "side")


def stash_that_conflicts(app):
    app.write("c.txt", "base\n")
    app.commit()
    app.write("c.txt", "stashed\n")
    app.git("stash")
    app.write("c.txt", "committed\n")
    app.commit()
    app.git("stash", "pop", check=False)


def on_another_branch(app):
    app.git("switch", "-c", "side")
    app.change("a.txt", 90)
    app.commit()
    app.change("a.txt", 91)


BOTH = ("one", "two")
CASES = {
    "clean": (lambda _: None, BOTH, False, False),
    "a file aside": (lambda app: app.write("new.txt", "new\n"), BOTH, False, False),
    "staged": (staged, BOTH, True, False),
    "staged, before a fast-forward": (staged, ["one"], False, False),
    "staged, with autostash": (staged_with_autostash, BOTH, False, False),
    "to be added": (announced, BOTH, True, False),
    "edited": (lambda app: app.change("a.txt", 90), BOTH, True, True),
    "deleted": (lambda app: (app / "a.txt").unlink(), BOTH, False, True),
    "a file for a folder": (lambda app: app.write("docs", "mine\n"), BOTH, True, True),
    "ignored": (ignored, BOTH, False, True),
    "merging": (merging, BOTH, True, True),
    "unmerged": (stash_that_conflicts, BOTH, True, True),
    "on another branch": (on_another_branch, BOTH, True, False),
}


@pytest.mark.parametrize(("prepare", "names", "stops_git", "stops_land"), CASES.values(), ids=CASES)
def test_hindrances_are_what_git_and_land_refuse(app, prepare, names, stops_git, stops_land):
    editing(app, "one", 10)
    branch(app, "two", {"docs/b.txt": "b\n"})
    prepare(app)
    made = plan(app, *names)
    assert made.order == list(names)
    assert (bool(made.hindrances), bool(made.land.plan.hindrances)) == (stops_git, stops_land)
    assert ("Ready" in wording.as_text(made)) != stops_git

    assert bool(app.run("land", "--dry-run", *names).returncode) == stops_land
    landed = app.run("land", *names)
    assert bool(landed.returncode) == stops_land, landed
    assert stops_land or not app.run("land", "--undo").returncode
    for command in made.commands:
        app.git(*shlex.split(command)[1:], check=False)
    assert bool(app.git("rev-list", *names, "^main").strip()) == stops_git
