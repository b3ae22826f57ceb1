"""Work that the other side holds a copy of stops counting, and only for as long as it does."""

import shlex

import pytest

from elbowroom.collisions.check import Check
from elbowroom.git import blobs
from elbowroom.repo.room import Room


def commit(repo, *lines, to, path="a.txt"):
    repo.change(path, *lines, to=to)
    return repo.commit(f"{to} {lines}")


def squash(app, branch="fix-login"):
    app.git("merge", "--squash", branch)
    return app.commit("Squash")


@pytest.mark.parametrize("way", ["reset --hard main", "checkout -B dropper main"])
def test_a_commit_that_the_other_branch_dropped_still_counts(app, other, view, git_conflicts, way):
    commit(other, 10, to="mine")
    dropper = app.worktree("dropper", "fix-login")
    dropper.git(*way.split())
    commit(dropper, 10, to="theirs")
    assert git_conflicts(other, dropper)
    assert view(other).conflicts() == [("dropper", [(10, 10)])]
    assert view(dropper).conflicts() == [("fix-login", [(10, 10)])]


def test_a_commit_that_a_rebase_dropped_still_counts(app, other, view):
    other.change("a.txt", 10, to="mine")
    other.git("commit", "-am", "Mine", "--date=2020-01-01T00:00:00")
    dropper = app.worktree("dropper", "fix-login")
    commit(dropper, 100, to="theirs")
    dropper.git("rebase", "--onto", "main", "fix-login")
    commit(dropper, 10, to="theirs")
    assert view(other).conflicts() == [("dropper", [(10, 10)])]


def revert_by_hand(app):
    app.change("a.txt", 10, to="line")
    commit(app, 200, to="meanwhile")


@pytest.mark.parametrize("revert", [lambda app: app.git("revert", "HEAD"), revert_by_hand])
def test_a_squash_that_was_reverted_counts_again(app, other, view, git_conflicts, revert):
    commit(other, 10, to="first")
    commit(other, 20, to="second")
    theirs = view(other)
    squash(app)
    revert(app)
    me = app.worktree("me")
    commit(me, 10, to="mine")
    assert git_conflicts(me, other)
    assert view(me).conflicts() == [("fix-login", [(10, 10)])]
    commit(app, 10, to="later")
    assert dict(theirs.conflicts())["branch:main"] == [(10, 10)]


def test_a_revert_of_one_file_leaves_the_others_landed(app, other, view):
    other.change("b.txt", 10)
    commit(other, 10, to="first")
    squash(app)
    app.git("checkout", "HEAD~", "--", "b.txt")
    app.commit("Not that part")
    app.change("b.txt", 10, to="later")
    commit(app, 10, to="later")
    assert view(other).kinds() == [("conflict", "b.txt")]


def test_a_reverted_revert_has_landed(app, other, view):
    commit(other, 10, to="first")
    squash(app)
    app.git("revert", "HEAD")
    app.git("revert", "HEAD")
    commit(app, 10, to="later")
    assert view(other).kinds() == []


def test_the_same_line_added_elsewhere_is_no_copy(app, other, view, git_conflicts):
    for repo, after in ((other, "line 10\n"), (app, "line 200\n")):
        repo.write("a.txt", repo.read("a.txt").replace(after, after + "pass\n"))
        repo.commit()
    commit(app, 10, to="later")
    assert git_conflicts(app, other)
    assert view(other).conflicts() == [("branch:main", [(11, 11)])]


@pytest.mark.parametrize("landing", ["squash", "cherry-pick", "amend"])
def test_the_rebase_that_it_names_avoids_the_conflict(app, other, view, git_conflicts, landing):
    commit(other, 10, to="first")
    commit(other, 20, to="second")
    if landing == "amend":
        app = app.worktree("lower", "fix-login")
        app.change("a.txt", 20, to="amended")
        app.git("commit", "-a", "--amend", "--no-edit")
    else:
        commit(app, 100, to="main")
        squash(app) if landing == "squash" else app.git("cherry-pick", "main..fix-login")
        commit(app, 10, to="later")
    mine, theirs = view(other), view(app)
    assert mine.kinds() == theirs.kinds() == []

    other.change("b.txt", 5, to="beyond")
    [uncommitted] = mine.collisions()
    other.commit()
    [told], [seen] = mine.collisions(), theirs.collisions()
    assert git_conflicts(other, app)
    assert (told.kind, told.path, told.message) == ("shared-file", "a.txt", uncommitted.message)
    command = told.message.split("`")[3]
    assert f"`{command}` on their branch" in seen.message
    other.git(*shlex.split(command)[1:])
    assert not git_conflicts(other, app)
    assert "beyond 5" in other.read("b.txt")
    assert mine.kinds() == []


def test_nobody_is_told_to_rebase_the_default_branch(app, other, view, git_conflicts):
    picked = commit(app, 10, to="fix")
    commit(other, 5, to="first", path="b.txt")
    other.git("cherry-pick", picked)
    commit(other, 10, to="further")
    [told] = view(other).collisions()
    assert told.message.endswith("`git rebase --autostash main` here avoids that.")
    other.git("rebase", "main")
    assert not git_conflicts(other, app)


def test_a_long_branch_costs_one_read_of_each_version(app, other, monkeypatch):
    """Every version has one size, so that only their lines tell them apart."""
    for number in range(100, 140):
        commit(other, number, to="LINE")
        if number == 120:
            squash(app)
    commit(app, 100, to="Line")
    read, original = [], blobs.read
    monkeypatch.setattr(blobs, "read", lambda place, ids: read.extend(ids) or original(place, ids))

    report = Check(Room(str(other.root), read_only=True)).everything()

    assert [each.kind for each in report.collisions] == ["shared-file"]
    assert len(read) == len(set(read)) <= 43
