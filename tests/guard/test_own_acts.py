"""An agent is not told that the way is free when it has freed it itself."""

import pytest

from support.in_process import InProcess

FREE = "The way is free"


@pytest.fixture
def ann(app):
    agent = InProcess(app).at_work()
    agent.edit("a.txt", "line 5", "ann's")
    return agent


@pytest.fixture(params=["claude", "cursor"])
def bob(app, ann, request):
    agent = InProcess(app, request.param).at_work()
    agent.edit("b.txt", "line 9", "bob's")
    return agent


@pytest.mark.parametrize(
    "act",
    [
        lambda bob: bob.insist("git commit -qam all"),
        lambda bob: bob.run_unseen("git commit -qam all"),
        lambda bob: bob.insist("git stash"),
        lambda bob: bob.insist("git checkout -- ."),
        lambda bob: bob.insist("rm a.txt"),
        lambda bob: bob.edit("a.txt", "ann's", "line 5"),
    ],
    ids=["commit", "commit in a script", "stash", "checkout", "deletion", "edit"],
)
def test_its_own_act_is_no_news(ann, bob, act):
    assert bob.ask("git reset --hard")
    ann.send("stop")
    bob.read("a.txt")
    heard = act(bob)
    assert not heard.refusal
    assert FREE not in heard.told + bob.news() + bob.prompt().told


@pytest.mark.parametrize("command", ["git commit -qm hers a.txt", "git checkout a.txt"])
def test_the_others_act_is_news_after_its_own_commit_of_something_else(ann, bob, command):
    assert bob.ask("git reset --hard")
    assert FREE not in bob.run("git commit -qm mine b.txt").told
    ann.run(command)
    assert FREE in bob.news()


def test_nobody_waits_to_commit_what_is_not_theirs(ann, bob):
    assert bob.ask("git add -A")
    bob.run("git commit -qm mine b.txt")
    ann.run("git commit -qam hers")
    assert bob.news() == ""
