"""A conflict is called resolvable only if `resolve` would settle its whole file."""

import json
import subprocess

import pytest

import elbowroom
from elbowroom.collisions import resolvable
from elbowroom.collisions.check import Check
from elbowroom.git import deadline
from elbowroom.repo.room import Room
from elbowroom.web.dashboard import now
from support.agent import Agent
from support.hooked import Hooked
from support.repos import GIT
from support.waiting import wait_for

BASE = "import abc\nimport sys\n\n\ndef f(a):\n    return 1\n"
MINE, THEIRS = (BASE.replace("import sys", f"import {name}\nimport sys") for name in ("os", "re"))
CARRY_ON = "conflict m.py:2 with theirs. Carry on: `elbowroom resolve` keeps both changes."


def diverge(app, path="m.py", base=BASE, mine=MINE, theirs=THEIRS):
    if base is not None:
        app.write(path, base)
        app.commit()
    other = app.worktree("theirs")
    other.write(path, theirs)
    app.write(path, mine)
    return other


def flags(app):
    return [each.get("resolvable", False) for each in app.check() if each["kind"] == "conflict"]


def test_it_is_still_a_conflict_and_every_door_marks_it(app):
    diverge(app)
    done = app.run("check")
    assert done.returncode == 1
    assert "conflict m.py:2 (resolvable)" in done.stdout
    assert "1 conflict (1 resolvable)." in done.stdout
    assert "conflict m.py:2 (resolvable)" in app.run("status").stdout
    status = json.loads(app.run("status", "--json").stdout)
    assert status["outcome"] == "collides"
    for found in (app.check("m.py"), status["collisions"], status["repository"]["collisions"]):
        assert [(each["kind"], each["resolvable"]) for each in found] == [("conflict", True)]
    cell = now._matrix(Room(str(app.root)))["rows"][0][1]
    assert (cell["words"], cell["outcome"]) == ("1 resolvable conflict", "collides")
    assert [each.resolvable for each in elbowroom.open(app.root).check()] == [True]


@pytest.mark.parametrize(
    "texts",
    [
        {"mine": MINE.replace("1", "2"), "theirs": THEIRS.replace("1", "3")},
        {"mine": MINE.replace("(a)", "(a, b)"), "theirs": THEIRS.replace("(a)", "(a, c)")},
        {"path": "package-lock.json", "base": '{\n"a": 1\n}\n'}
        | {"mine": '{\n"a": 1,\n"b": 1\n}\n', "theirs": '{\n"a": 1,\n"c": 1\n}\n'},
    ],
    ids=["another conflict is left", "another is only proposed", "a lock file"],
)
def test_the_whole_file_must_be_resolved(app, texts):
    diverge(app, **texts)
    assert flags(app) == [False]


@pytest.mark.parametrize("attribute", ["merge=undefined", "filter=undefined", "-merge"])
def test_attributes_that_stop_resolve_count(app, attribute):
    diverge(app)
    app.write(".gitattributes", f"m.py {attribute}\n")
    assert flags(app) == [False]


def test_a_disputed_mode_is_not_resolvable(app):
    diverge(app, ".gitignore", None, "a\n", "b\n")
    assert flags(app) == [True]
    (app / ".gitignore").chmod(0o755)
    assert flags(app) == [False]


def test_without_time_it_is_a_plain_conflict_until_there_is(app):
    diverge(app, ".gitignore", None, "a\n", "b\n")
    room = Room(str(app.root))
    found = Check(room).everything().collisions

    def within(seconds):
        with deadline.within(seconds):
            return [each.resolvable for each in resolvable.among(room, found)]

    assert [within(0), within(60)] == [[False], [True]]
    # Nothing is cached while the files' stamps are new.
    wait_for(lambda: within(60) == within(0) == [True], "the answer to be kept")


def test_an_agent_is_not_told_to_keep_off_resolvable_lines(app):
    other = diverge(app, mine=BASE)
    other.write("a.txt", other.read("a.txt").replace("line 5\n", "theirs\n"))
    agent = Hooked(app)
    told = agent.edit("m.py", "import sys", "import os\nimport sys").told
    assert told == f"Elbowroom: {CARRY_ON}"
    assert "keep off" in agent.edit("a.txt", "line 5", "mine").told


def test_the_opening_summary_has_one_line_for_them(app):
    diverge(app)
    agent = Hooked(app)
    assert agent.start().told.endswith(f"Collisions:\n- {CARRY_ON}")
    assert agent.read("m.py").told == ""


USED = "import abc\nimport sys\n\n\ndef f(a):\n    return 1\n\n\ndef z():\n    return 0\n"
WITH_USE = USED.replace("    return 0", "    return f(0)")


@pytest.mark.parametrize(
    ("mine", "theirs", "expected"),
    [
        (WITH_USE, USED, True),
        (WITH_USE, USED.replace("def f(", "def g("), False),
        (USED.replace("def f(", "def g("), WITH_USE, False),
        (
            USED + "\n\ndef y():\n    f(1)\n",
            USED.replace("f(a)", "g(a)") + "\n\ndef x():\n    pass\n",
            False,
        ),
        (USED.replace("return 0", "return abc"), USED.replace("import abc\n", ""), False),
        (
            USED + "\n\ndef y():\n    abc.ABC()\n",
            USED.replace("import abc\n", "") + "\n\ndef x():\n    pass\n",
            False,
        ),
    ],
    ids=["sound", "they renamed", "I renamed", "in dispute", "no import", "no import, in dispute"],
)
def test_resolve_itself_agrees(app, mine, theirs, expected):
    sides = {"os": mine, "re": theirs}.items()
    texts = [text.replace("import sys", f"import {name}\nimport sys") for name, text in sides]
    diverge(app, "m.py", USED, *texts).commit()
    app.commit()
    assert flags(app) == [expected]
    subprocess.run([GIT, "merge", "theirs"], cwd=app.root, capture_output=True)
    assert (app.run("resolve").returncode == 0) is expected


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("def y():\n    lib.z()", True),
        ("def y():\n    lib.f(1)", False),
        ("from lib import f", False),
    ],
)
def test_a_break_in_the_disputed_lines_counts(app, use, expected, is_mirrored):
    app.write("lib.py", USED)
    texts = [f"import lib\n{new}" for new in ("", f"\n\n{use}\n", "\n\ndef x():\n    pass\n")]
    other = diverge(app, "m.py", *texts)
    other.write("lib.py", USED.replace("def f(", "def g("))
    other.commit()
    app.commit()
    here, branch = (other, "main") if is_mirrored else (app, "theirs")
    assert set(flags(here)) == {expected}
    subprocess.run([GIT, "merge", branch], cwd=here.root, capture_output=True)
    assert (here.run("resolve").returncode == 0) is expected


def test_advice_for_several_conflicts_names_those_that_need_nothing(app):
    diverge(app).write("a.txt", "theirs\n")
    app.write("a.txt", "mine\n")
    agent = Agent.on_stdio(app.root)
    *_, rest, carry_on = agent.call("check_collision").splitlines()
    agent.quit()
    assert carry_on == CARRY_ON
    assert "keep off" in rest
