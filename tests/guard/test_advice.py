"""Advice can be followed as it is given."""

import json
import re
import subprocess

import pytest

from support.in_process import InProcess


def follow(told, repo):
    command = re.search(r"has moved on\. .*`(git .*)`", told)[1]
    return subprocess.run(command, shell=True, cwd=repo.root, capture_output=True, text=True)


def move(repo):
    repo.change("a.txt", 5, to="moved")
    return repo.commit()


@pytest.mark.parametrize("case", ["uncommitted", "detached", "remote", "tag", "odd name", "away"])
def test_the_rebase_works_as_given(app, case):
    mine = app.worktree("mine")
    if case == "detached":
        mine.git("checkout", "--detach")
    elif case == "tag":
        app.git("tag", "main")
    elif case == "odd name":
        app.git("branch", "-m", "it's;$main")
        app.git("config", "elbowroom.defaultBranch", "it's;$main")
    agent = InProcess(app.worktree("home") if case == "away" else mine).at_work()
    agent.use(
        "Edit",
        {"file_path": str(mine / "a.txt"), "old_string": "line 5\n", "new_string": "mine 5\n"},
        lambda: mine.change("a.txt", 5, to="mine"),
    )
    tip = move(app)
    if case == "remote":
        app.git("update-ref", "refs/remotes/origin/main", tip)
        app.git("reset", "--hard", "HEAD~")
    told = agent.prompt().told
    assert "leave_note" not in told and "keep off" not in told
    follow(told, agent.repo)
    assert mine.git("rev-parse", "HEAD") == tip
    assert "mine 5" in mine.read("a.txt") and "moved 5" in mine.read("a.txt")


def test_it_says_what_must_be_committed_first(app):
    mine = app.worktree("mine")
    agent, _ = InProcess(mine).at_work(), InProcess(mine).at_work()
    app.write("new.txt", "their text\n")
    app.commit()
    told = agent.write("new.txt", "my text\n").told
    assert "Once your new files are committed and the work of claude-2 in this checkout" in told


def test_a_break_by_the_default_branch_calls_for_a_rebase_too(app):
    app.write("lib.py", "def f():\n    pass\n")
    app.commit()
    agent = InProcess(app.worktree("mine")).at_work()
    app.write("lib.py", "def g():\n    pass\n")
    app.commit()
    told = agent.write("use.py", "import lib\n\nlib.f()\n").told
    assert "breaks use.py" in told and "`git rebase --autostash main`" in told
    assert "leave_note" not in told


def test_a_branch_that_did_not_land_gets_one_command(app):
    agent = InProcess(app.worktree("mine")).at_work()
    agent.edit("a.txt", "line 5", "mine")
    agent.run("git commit -qam mine")
    agent.send("stop")
    move(app)
    app.run("land")
    told = agent.prompt().told
    assert "`git merge main`" in told and "git rebase" not in told


@pytest.mark.parametrize("tools", ["core", "memory", "no server"])
def test_only_tools_that_the_agent_has_are_named(app, tools):
    assert app.run("init", "--host", "claude", "--worktree").returncode == 0
    app.write(".git/elbowroom-hosts", "claude\n")
    settings = json.loads(app.read(".mcp.json"))
    settings["mcpServers"]["elbowroom"]["args"] += ["--tools", tools]
    app.write(".mcp.json", "{}" if tools == "no server" else json.dumps(settings))
    ann, bob = InProcess(app).at_work(), InProcess(app).at_work()
    ann.edit("a.txt", "line 5", "ann's")
    refusal = bob.edit("a.txt", "ann's", "bob's").refusal
    named = [name in refusal for name in ("leave_note", "wait_for", "elbowroom note --to")]
    assert named == [tools == "core", tools == "core", tools != "core"]
    assert "repeat the call" in refusal


def test_an_agent_that_named_a_shared_file_is_not_told_to_name_its_own(app):
    ann, bob = InProcess(app).at_work(), InProcess(app).at_work()
    ann.edit("a.txt", "line 5", "ann's")
    bob.edit("a.txt", "line 50", "bob's")
    assert "with an edit" in bob.ask("git checkout a.txt")
    assert "Name only your own files" in bob.ask("git reset --hard")
