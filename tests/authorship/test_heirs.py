"""The next session inherits an ended agent's uncommitted work."""

import pytest

from support.hooked import SILENCE
from support.in_process import InProcess, lost
from support.repos import ELBOWROOM


@pytest.fixture
def heir(app, ann):
    ann.edit("a.txt", "line 5", "ann's")
    ann.write("new.py", "one = 1\ntwo = 2\n")
    ann.send("stop"), ann.send("end")
    return InProcess(app).at_work()


@pytest.mark.parametrize(
    "command",
    [
        "git add -A && git commit -m work",
        "git add a.txt new.py test_new.py && git commit -m work",
        f"{' '.join(ELBOWROOM)} commit -m work",
    ],
    ids=["all", "by name", "elbowroom"],
)
def test_it_commits_what_it_was_handed(app, heir, command):
    heir.write("test_new.py", "import new\n")
    assert heir.run(command) == SILENCE
    assert app.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "command", ["rm new.py", "git checkout -- a.txt", "cat new.py >> b.txt && rm new.py"]
)
def test_it_removes_a_file_once_it_has_read_it(app, heir, command):
    refusal = heir.ask(f"{command} # unread")
    assert "of claude-1" in refusal and "leave_note" not in refusal
    heir.read("new.py"), heir.read("a.txt")
    assert not heir.run(command).refusal and lost(app) == []


def test_it_edits_and_moves_unread(app, heir):
    assert heir.edit("new.py", "one = 1", "one = 11") == heir.run("mv new.py old.py") == SILENCE
    assert "of claude-1" in heir.ask("rm old.py")


@pytest.mark.parametrize("command", ["git reset --hard", "git clean -fd", "git checkout ."])
def test_discarding_it_wholesale_is_refused_once(heir, command):
    heir.read("new.py"), heir.read("a.txt")
    assert "of claude-1" in heir.run(command).refusal


def test_destroying_it_unread_is_a_loss(heir):
    assert "destroyed uncommitted work of claude-1" in heir.run_unseen("rm new.py").told


def test_an_agent_that_was_here_all_along_is_no_heir(app, ann, bob):
    ann.write("new.py", "one = 1\n")
    ann.send("end")
    assert "of claude-1" in bob.ask("git add -A")


def test_a_finished_subagents_work_is_still_its_parents(app, ann):
    child = ann.child()
    child.write("new.py", "one = 1\n")
    child.send("SubagentStop")
    assert InProcess(app).at_work().ask("git add -A")


def test_of_two_heirs_it_goes_to_the_one_that_touches_it(app, heir):
    second = InProcess(app).at_work()
    heir.edit("new.py", "one = 1", "uno = 11")
    heir.send("stop")
    refusal = second.ask("git add -A")
    assert "new.py: `git add` would sweep in uncommitted work of claude-1" in refusal
    assert "a.txt" not in refusal
    assert not heir.ask("git add -A")


@pytest.mark.parametrize("command", ["git add a.txt", "git commit -m x a.txt"])
def test_staging_by_name_is_refused_over_a_working_agents_lines(app, ann, bob, command):
    ann.edit("a.txt", "line 5", "half done")
    bob.edit("a.txt", "line 50", "bob's")
    assert "work of claude-1" in bob.ask(command) and not bob.ask(command)
    ann.send("stop")
    assert not bob.ask(f"{command} -q")
