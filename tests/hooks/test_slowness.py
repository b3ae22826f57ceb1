"""Slowness disarms nothing. Every hook here has the time that it has for users."""

import base64
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from elbowroom import launch
from elbowroom.checkpoints import on_disk
from elbowroom.git import deadline
from elbowroom.git.repository import find_worktree
from elbowroom.guard.shell import script
from elbowroom.hooks import fallback
from support.hooked import HOSTS, Hooked
from support.in_process import kept_texts, room_of
from support.waiting import wait_for

pytestmark = [pytest.mark.also_without_service]
real_time = [pytest.mark.slow, pytest.mark.usefixtures("usual_hook_time", "logged")]

UNCHECKED = "could not be checked"


def in_real_time(test):
    for mark in real_time:
        test = mark(test)
    return test


@pytest.fixture
def slow_git(tmp_path, monkeypatch):
    """Git takes longer than a hook has, for as long as the file that is returned exists."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").write_text(
        f'#!/bin/sh\n[ -e {folder}/slow ] && sleep 3\nexec {shutil.which("git")} "$@"\n'
    )
    (folder / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return folder / "slow"


def started(repo, host="claude"):
    """On a busy machine, the first hooks may run out of time too."""
    agent = Hooked(repo, host)
    wait_for(lambda: agent.prompt() and repo.peers())
    return agent


def passes(call):
    """As an agent would, it repeats the call for as long as it is told to."""
    wait_for(lambda: not call().refusal)


@in_real_time
@pytest.mark.parametrize("command", ["git clean -fd", "rm -r notes", "echo x > notes/plan.md"])
def test_a_slow_git_holds_a_destroying_command_back(app, slow_git, command):
    agent = started(app)
    app.write("notes/plan.md", "precious\n")
    slow_git.touch()
    assert UNCHECKED in agent.shell(command).refusal
    assert not agent.shell("make").refusal
    slow_git.unlink()
    wait_for(lambda: "of a person" in agent.shell(command).refusal)
    passes(lambda: agent.run(command))
    assert "precious\n" in kept_texts(app)


@in_real_time
def test_with_a_git_that_stays_slow_the_repeat_passes_after_a_checkpoint(app, slow_git):
    agent = started(app)
    app.write("notes.txt", "precious\n")
    slow_git.touch()
    assert "Run `elbowroom rescue`" in agent.shell("git clean -fd").refusal
    app.run("rescue")
    passes(lambda: agent.shell("git clean -fd"))
    slow_git.unlink()
    assert kept_texts(app) == ["precious\n"]


@in_real_time
def test_a_slow_git_holds_a_stale_write_back(app, slow_git):
    agent = started(app)
    app.write("b.txt", "precious\n")
    slow_git.touch()
    assert UNCHECKED in agent.write("b.txt", "stale\n").refusal
    assert not agent.write("new.txt", "new\n").refusal
    assert not agent.edit("a.txt", "line 5", "mine").refusal
    passes(lambda: agent.write("b.txt", "stale\n"))
    slow_git.unlink()
    assert "precious\n" in kept_texts(app)


@in_real_time
def test_much_new_data_does_not_use_up_the_time_of_a_small_file(app):
    agent, table = started(app), base64.encodebytes(random.Random(0).randbytes(3_000_000))
    for number in range(50):
        app.write(f"data/{number}.csv", b"%d\n" % number + table)
    app.write("notes.md", "precious\n")
    assert agent.run("rm notes.md").refusal
    passes(lambda: agent.run("rm notes.md"))
    assert "precious\n" in kept_texts(app, "notes.md")
    shutil.rmtree(app / "data")


@pytest.mark.parametrize(("urgent", "read"), [("notes.md", 1), ("table.csv", 2), ("", 2)])
def test_a_big_file_that_can_wait_is_not_begun_late(app, monkeypatch, urgent, read):
    app.write("notes.md", "precious\n")
    app.write("table.csv", "1,2\n" * 1_000_000)
    worktree = find_worktree(str(app.root))
    monkeypatch.setattr(deadline, "seconds_left", lambda: 0.5)
    found = on_disk.read_each(worktree, ["table.csv", "notes.md"], "", urgent.split())
    assert len(list(found)) == read


@in_real_time
@pytest.mark.real_starts
@pytest.mark.parametrize("host", ["claude", "cursor", "gemini", "pi"])
def test_a_hook_that_cannot_even_load_in_time_holds_the_call_back(app, tmp_path, host):
    """A library that takes for ever to import stands in for a machine under load."""
    (tmp_path / "tree_sitter.py").write_text("import time\ntime.sleep(60)\n")
    agent = Hooked(app, host, env={"PYTHONPATH": str(tmp_path), "ELBOWROOM_SERVICE": "off"})
    Hooked(app).prompt()
    assert all(UNCHECKED in agent.shell("git clean -fd").refusal for _ in range(2))
    assert not agent.shell("make").refusal
    app.run("rescue")
    assert not agent.shell("git clean -fd").refusal


def test_a_late_answer_needs_no_library():
    """The launcher starts Python without its packages."""
    load = "import elbowroom.hooks.fallback as late; late.reading.traits()"
    subprocess.run(
        [sys.executable, "-S", "-c", load], cwd=Path(launch.__file__).parents[1], check=True
    )


def test_a_locked_database_still_refuses_once(app, logged):
    agent = started(app)
    Hooked(app).write("c.txt", "theirs\n")
    with closing(sqlite3.connect(app / ".git/elbowroom/history/space.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert "work of claude-2" in agent.shell("rm c.txt").refusal
        assert not agent.shell("rm c.txt").refusal
    assert "locked" in logged()


@pytest.mark.parametrize(
    "command",
    [
        *("rm a", "sudo /bin/rm -r x", "cd x && cp a b", "mv a b", "echo > a", "cat <<E >a\nE"),
        *("ls | tee a", "truncate -s0 a", "dd of=a", "ln -sf a b", "find . -delete", "git stash"),
        *(
            "git -C . reset --hard",
            "git checkout .",
            "git restore a",
            "git clean -f",
            "git rm -f a",
        ),
        *("git switch -f x", "git branch -D x", "git tag -d x", "git worktree remove x"),
        *("git pull --autostash", "install -m 644 a b"),
    ],
)
def test_the_quick_reading_knows_what_the_guard_knows_to_destroy(app, command):
    with room_of(app) as room:
        assert script.read(room, command, room.folder).destroys
    assert fallback.may_destroy(command)


def test_the_quick_reading_lets_ordinary_commands_through():
    ordinary = ("npm install", "make 2>&1 >/dev/null", "git commit -m fix", "echo x >> log")
    assert not any(map(fallback.may_destroy, (*ordinary, "git log", "./form x", "git add -f x")))


@pytest.mark.parametrize("host", [HOSTS[0], "cursor"])
def test_hooks_that_keep_failing_say_so_once(app, editor, logged, host):
    window = editor(app)
    window.open(app / "a.txt")
    app.write(".git/elbowroom/history", "not a folder")
    agent = Hooked(app, host)
    heard = [agent.run("make") for _ in range(6)]
    assert "Hooks keep failing" not in heard[0].told
    assert sum("Hooks keep failing" in each.told for each in heard) == 1
    window.wait(lambda: "Hooks keep failing" in str(window.notifications))
    agent.run("make")
    assert str(window.notifications).count("Hooks keep failing") == 1
