"""Repositories and worktrees in all the forms that people keep them."""

import os
import shutil
import time

import pytest

from support.in_process import InProcess
from support.repos import Repo, numbered

LOCAL = ("-c", "protocol.file.allow=always")


def added(repo, root, *options):
    repo.git("worktree", "add", "-q", root, *options)
    return Repo(root)


def bare(app):
    app.git("clone", "-q", "--bare", ".", app / "../bare/.git")
    hub = Repo(app.root.with_name("bare"))
    return added(hub, hub / "one"), added(hub, hub / "two")


def nested(app):
    return app, added(app, app / ".worktrees/inner")


def detached(app):
    return app, added(app, app.root.with_name("loose"), "--detach")


def packed(app):
    other = app.worktree("other")
    app.git("gc", "-q")
    return app, other


def sha256(app):
    me = Repo(app.root.with_name("sha256"))
    app.git("init", "-q", "-b", "main", "--object-format=sha256", me.root)
    me.write("a.txt", numbered())
    me.commit()
    return me, me.worktree("other")


def submodule(app):
    outer = Repo.create(app.root.with_name("outer"), {"readme": "outer\n"})
    outer.git(*LOCAL, "submodule", "add", app.root, "inner")
    inner = Repo(outer / "inner")
    return inner, added(inner, app.root.with_name("inner-other"))


@pytest.mark.parametrize("layout", [bare, nested, detached, packed, sha256, submodule])
def test_both_worktrees_see_each_other(app, view, layout):
    me, other = layout(app)
    mine, theirs = view(me), view(other)
    me.change("a.txt", 10, to="mine")
    assert mine.kinds() == theirs.kinds() == []
    other.change("a.txt", 10)
    other.commit()
    assert mine.kinds() == theirs.kinds() == [("conflict", "a.txt")]


def test_the_folder_above_a_bare_repositorys_worktrees_sees_them_all(app):
    one, two = bare(app)
    hub = Repo(one.root.parent)
    for repo, text in ((one, "first"), (two, "second")):
        InProcess(repo).edit("a.txt", "line 5", text)
    for command, status in (("status", 0), ("check", 1)):
        done = hub.run(command)
        assert (done.returncode, done.stderr) == (status, "")
        assert "conflict a.txt:5" in done.stdout and "left out" not in done.stdout
    agent = InProcess(hub)
    assert "You are claude-3." in agent.start().told
    agent.prompt("Keep notes")
    agent.write("notes.txt", "one\n")
    assert "claude-2" in agent.run("git -C two reset --hard").refusal
    agent.send("stop")
    assert hub.run("check", "notes.txt").returncode == 0
    assert "Keep notes" in hub.run("why", "notes.txt").stdout
    assert hub.run("undo", "claude-3").returncode == 0
    assert not (hub / "notes.txt").exists()


def test_submodule_pointers_conflict_once_they_diverge(app, view):
    library = Repo.create(app.root.with_name("library"), {"code": "one\n"})
    start, first, second = library.commit("0"), library.commit("1"), library.commit("2")
    library.git("checkout", "-b", "fork", start)
    fork = library.commit("Fork")
    app.git(*LOCAL, "submodule", "add", library.root, "lib")

    def point(repo, commit):
        repo.git("update-index", "--cacheinfo", f"160000,{commit},lib")
        repo.git("commit", "-m", f"Point at {commit}")

    point(app, start)
    other = app.worktree("other")
    mine = view(app)
    point(app, first)
    app.write("lib/code", "dirty\n")
    assert mine.kinds("lib") == []
    point(other, second)
    assert mine.kinds() == [("shared-file", "lib")]
    point(other, fork)
    assert mine.kinds() == [("conflict", "lib")]


def test_a_deleted_worktree_stops_counting(app, other, view):
    mine = view(app)
    app.change("a.txt", 10, to="mine")
    other.change("a.txt", 10)
    other.commit()
    assert mine.kinds() == [("conflict", "a.txt")]
    shutil.rmtree(other.root)
    assert mine.kinds() == []


def test_a_worktree_counts_until_it_is_untouched_for_seven_days(app, view, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 7 * 24 * 3600 - 60} +0000")
        other = app.worktree("other")

    def age(days):
        then = time.time() - days * 24 * 3600
        for file in [*other.root.rglob("*"), *(app / ".git/worktrees").rglob("*")]:
            os.utime(file, (then, then))

    mine = view(app)
    app.change("a.txt", 10, to="mine")
    other.change("a.txt", 10)
    age(6.9)
    assert mine.kinds() == [("conflict", "a.txt")]
    age(7.1)
    other.git("status")
    assert mine.kinds() == []
    app.git("gc", "-q")  # which rewrites every worktree's reflog
    assert mine.kinds() == []
    other.change("b.txt", 1)
    assert mine.kinds() == [("conflict", "a.txt")]
    other.commit()
    assert mine.kinds() == [("conflict", "a.txt")]


def test_a_repository_is_checked_from_its_first_commit(tmp_path, view):
    me = Repo.create(tmp_path / "new")
    me.write("a.txt", numbered())
    mine = view(me)
    assert mine.kinds() == []
    me.commit()
    me.worktree("other").change("a.txt", 10)
    me.change("a.txt", 10, to="mine")
    assert mine.kinds() == [("conflict", "a.txt")]


def test_a_folder_outside_git_has_nothing_to_merge_with(tmp_path, view):
    folder = Repo(tmp_path / "plain")
    folder.write("a.txt", "text\n")
    mine = view(folder)
    assert mine.kinds() == []
    assert mine.report.clear
    assert os.listdir(folder.root) == ["a.txt"]
