"""`log` begins with who did what, what has landed, and what is open."""

import json

from support.in_process import InProcess
from support.landing import land


def finished(repo, host, task, path):
    agent = InProcess(repo, host)
    agent.prompt(task)
    agent.edit(path, "line 5", f"five of {host}")
    agent.run("git commit -qam Five")
    agent.send("stop", last_assistant_message="Done.")
    return agent


def summary(repo, *arguments):
    return repo.run("log", *arguments).stdout.partition("\n\n")[0].splitlines()


def test_a_landing_and_its_undoing_move_work_between_open_and_landed(app, other):
    agent = finished(other, "claude", "Hash the passwords", "a.txt")
    agent.prompt("thanks")
    agent.send("stop")
    agent.send("end")
    InProcess(app, "codex").prompt("Explain the login")
    worked = [
        "In short",
        "  Worked       claude-1: Hash the passwords (2 turns, 1 file, 1 commit)",
        "               codex-1: Explain the login (1 turn)",
    ]
    before = [
        *worked,
        "  Open         claude-1 has work to review on fix-login",
        "               codex-1 is working on main",
    ]
    assert summary(app) == before

    land(app)
    after = [*worked, "  Landed       fix-login", "  Open         codex-1 is working on main"]
    assert summary(app) == after
    tip = app.git("rev-parse", "HEAD")
    assert app.run("log").stdout.endswith(f"  user landed fix-login on main  {tip[:7]}\n")

    app.run("land", "--undo")
    assert summary(app) == before
    assert "  user undid the landing of fix-login on main" in app.run("log").stdout
    landings = json.loads(app.run("log", "--json").stdout)["landings"]
    assert [(e["branches"], e["undo"]) for e in landings] == [
        (["fix-login"], False),
        (["fix-login"], True),
    ]


def test_a_branch_that_was_squashed_by_hand_has_landed(app, other):
    finished(other, "claude", "Hash the passwords", "a.txt")
    app.git("merge", "--squash", "fix-login")
    app.git("commit", "-m", "Squashed")
    assert summary(app)[2:] == ["  Landed       fix-login", "  Open         nothing"]


def test_a_landing_without_agents_is_listed_and_a_filter_leaves_it_out(app, other):
    other.change("a.txt", 5, to="by hand")
    other.commit()
    land(app)
    assert summary(app) == ["In short", "  Landed       fix-login", "  Open         nothing"]
    for arguments in (["--by", "claude-1"], ["a.txt"], ["--since", "2999-01-01"]):
        assert "landed" not in app.run("log", *arguments).stdout
