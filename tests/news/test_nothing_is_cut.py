"""Only what an answer really says counts as told, and its advice can be followed."""

import re

import pytest

from support.in_process import InProcess

FILES = [f"f{number}.txt" for number in range(9)]


def test_conflicts_beyond_the_list_are_told_later(app):
    for path in FILES:
        app.write(path, "base\n")
    app.commit()
    other = app.worktree("other")
    agent = InProcess(app).at_work()
    for path in FILES:
        agent.edit(path, "base", "mine")
    for path in FILES:
        other.write(path, "theirs\n")
    heard = [agent.prompt(f"step {number}").told for number in range(3)]
    told = [re.findall(r"conflict (f\d\.txt)", each) for each in heard]
    assert [len(each) for each in told] == [6, 3, 0]
    assert sorted(told[0] + told[1]) == FILES
    assert "leave_note" not in "".join(heard), "nobody is in that worktree"


def test_losses_beyond_the_list_are_told_at_the_next_hook(app):
    author, destroyer = InProcess(app).at_work(), InProcess(app, "codex").at_work()
    for path in FILES[:5]:
        author.write(path, f"work in {path}\n")
    for path in FILES[:5]:
        destroyer.run_unseen(f"rm {path}")
    told = [re.findall(r"your uncommitted work in (\S+txt)", author.prompt().told) for _ in "123"]
    assert told == [FILES[2:5], FILES[:2], []]


@pytest.mark.parametrize("command", ["rm new.txt", "git stash -u"])
def test_only_an_agent_that_is_here_is_to_be_asked(app, command):
    author, agent = InProcess(app).at_work(), InProcess(app, "codex").at_work()
    author.write("new.txt", "half done\n")
    assert agent.ask(command).count("leave_note") == 1
    author.send("end")
    refusal = InProcess(app, "gemini").ask("git clean -fd") + agent.ask(f"{command} ")
    assert "claude-1" in refusal
    assert not re.search("leave_note|wait_for|until they", refusal)
