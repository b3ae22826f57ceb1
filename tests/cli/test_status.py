"""`status` is about the whole repository."""

import json
import os
import re

import pytest

from elbowroom.collisions import matrix, whole_repository
from elbowroom.peers import peers
from support import omissions
from support.in_process import InProcess, room_of


def whole(repo):
    with room_of(repo) as room:
        return whole_repository.of(room, matrix.of(room), [])


def pairs(repo):
    return [
        (each.kind, part.side.branch, each.peer.branch, each.place)
        for part in whole(repo).parts
        for each in part.collisions
    ]


@pytest.fixture
def third(app):
    return app.worktree("third")


def test_a_conflict_between_two_other_worktrees_is_shown_once(app, other, third):
    other.change("a.txt", 5, to="one")
    third.change("a.txt", 5, to="two")
    done = app.run("status")
    assert done.returncode == 0
    assert "Seen from fix-login (worktree app-fix-login):\n  conflict a.txt:5\n" in done.stdout
    assert done.stdout.endswith("\n1 conflict.\n")
    data = json.loads(app.run("status", "--json").stdout)
    assert (data["outcome"], data["collisions"]) == ("clear", [])
    [found] = data["repository"]["collisions"]
    assert (found["worktree"], found["peer"]["worktree"]) == (str(other.root), str(third.root))
    assert data["repository"]["outcome"] == "collides"
    assert app.check() == []
    assert pairs(third) == [("conflict", "third", "fix-login", "a.txt:5")]


def test_a_conflict_with_the_default_branch_is_shown_once_from_anywhere(app, other, third):
    other.change("a.txt", 5, 100, to="one")
    app.change("a.txt", 5)
    app.commit()
    for repo in (app, other, third):
        assert [(kind, place) for kind, *_, place in pairs(repo)] == [("conflict", "a.txt:5")]
    app.git("switch", "-q", "--detach", "HEAD~")
    assert pairs(app) == [("conflict", "fix-login", "main", "a.txt:5")]


def test_a_break_and_a_shared_file_are_shown_once(app):
    app.write("lib.py", "def old():\n    pass\n")
    app.commit()
    one, two = app.worktree("one"), app.worktree("two")
    one.write("lib.py", "def new():\n    pass\n")
    two.write("use.py", "from lib import old\n\nold()\n")
    one.change("a.txt", 5)
    two.change("a.txt", 50)
    assert [each[:3] for each in pairs(app)] == [
        ("breaks", "one", "two"),
        ("shared-file", "one", "two"),
    ]


def test_what_two_others_cannot_be_checked_for_is_not_clear(app, other, third):
    other.write("big.txt", "one\n" * 2_000_000)
    third.write("big.txt", "two\n" * 2_000_000)
    found = whole(app)
    assert (found.here.outcome, found.report.outcome) == ("clear", "not-fully-checked")
    assert [each.path for each in found.report.reasons] == ["big.txt"]


@pytest.mark.parametrize(
    "stage",
    [
        omissions.rebase_there,
        omissions.muted,
        omissions.dormant,
        omissions.no_commit_there,
        omissions.unrelated,
    ],
)
def test_what_this_worktree_leaves_out_is_said_once_and_stays_out(app, other, stage):
    stage(app, other)
    found = whole(app)
    assert (found.report.outcome, found.report.omissions) == (
        found.here.outcome,
        found.here.omissions,
    )


def test_during_a_merge_here_the_others_are_still_checked(app, other):
    omissions.merge_here(app, other)
    found = whole(app)
    assert (found.here.outcome, found.report.outcome) == ("not-fully-checked", "collides")
    assert found.report.reasons == found.here.reasons


def test_it_fits_80_columns_and_has_subagents_under_their_parent(app):
    long = app.worktree("a-branch-whose-name-tells-the-whole-story-of-the-ticket-and-more")
    parent = InProcess(long).at_work()
    InProcess(app, "codex").at_work().edit("a.txt", "line 5", "mine")
    parent.child().edit("a.txt", "line 5", "word " * 30)
    task = " ".join(["Find every caller"] * 6)
    with room_of(app) as room:
        child = next(peer for peer in peers.live(room.space) if peer.parent_id)
        peers.set_doing(room.space, child.id, task)
    piped = app.run("status").stdout.splitlines()
    assert [line.split()[:2] for line in piped[2:] if re.match(r"\S+ +(\S+ +)?working", line)] == [
        ["claude-1", "working"],
        ["└", child.name],
        ["codex-1", "working"],
    ]
    assert f'    "{task}"' in piped
    assert piped == [line.rstrip() for line in piped]
    terminal = os.environ | {"TTY_COMPATIBLE": "1", "COLUMNS": "80", "TERM": "xterm"}
    shown = re.sub(r"\x1b\[[\d;]*m", "", app.run("status", env=terminal).stdout)
    assert max(map(len, shown.splitlines())) <= 80 < max(map(len, piped))
    assert long.git("branch", "--show-current") in shown
