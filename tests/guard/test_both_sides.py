"""The agent who edited first hears of what others do afterwards, once, and nobody else does."""

import json
import sys

import pytest

from elbowroom.collisions.check import Check
from elbowroom.git import deadline
from elbowroom.hooks import dispatch
from elbowroom.peers import mutes
from support import shop
from support.hooked import HOSTS, SILENCE
from support.in_process import InProcess, room_of

AT_5 = "conflict a.txt:5: "


@pytest.fixture
def ann(other):
    """Has changed line 5, on a branch of her own."""
    agent = InProcess(other).at_work()
    assert agent.edit("a.txt", "line 5", "ann's") == SILENCE
    return agent


def turn(agent):
    """All that it hears at a prompt and the call after it."""
    agent.send("stop")
    return agent.prompt().told + agent.news()


@pytest.mark.parametrize("host", HOSTS)
def test_the_first_editor_hears_once_and_as_early_as_its_host_allows(app, other, host):
    ann, bob = InProcess(other, host).at_work(), InProcess(app).at_work()
    ann.edit("a.txt", "line 5", "ann's")
    assert AT_5 in bob.edit("a.txt", "line 5", "bob's").told
    at_prompt, at_call = ann.prompt().told, ann.news()
    hears_prompts = host not in ("copilot", "cursor")
    assert (bool(at_prompt), bool(at_call)) == (hears_prompts, not hears_prompts)
    assert AT_5 in at_prompt + at_call and "bob's" in at_prompt + at_call
    assert turn(ann) == turn(bob) == ""
    assert ann.edit("a.txt", "ann's", "hers") == ann.read("a.txt") == SILENCE


@pytest.mark.parametrize(
    "command",
    [
        "git commit -am x",
        "git add a.txt && /usr/bin/git -c user.name=x ci -m x",
        "sh -c 'git -C . commit --amend -a --no-edit'",
        "elbowroom commit -m x",
        f"{sys.executable} -m elbowroom commit -m x a.txt",
    ],
)
def test_it_is_told_before_a_commit_and_not_refused(app, ann, command):
    app.git("config", "alias.ci", "commit")
    ann.run("git commit --allow-empty -m mine")
    app.change("a.txt", 5)
    assert ann.shell("git status; git log --grep commit; echo commit") == SILENCE
    heard = ann.shell(command)
    assert AT_5 in heard.told and not heard.refusal
    assert ann.finish(command) == ann.shell(command) == SILENCE


@pytest.mark.parametrize("host", ["gemini", "cursor"])
def test_a_host_that_passes_nothing_on_before_a_commit_does_so_right_after(app, other, host):
    ann = InProcess(other, host).at_work()
    ann.edit("a.txt", "line 5", "ann's")
    app.change("a.txt", 5)
    assert ann.run("git commit -am x").told.count(AT_5) == 1


def test_committed_work_counts_and_so_does_a_new_place_or_a_return(app, ann):
    ann.edit("a.txt", "line 50", "ann's too")
    ann.run("git commit -am mine")
    app.change("a.txt", 100)
    assert turn(ann) == ""
    app.change("a.txt", 5)
    assert AT_5 in turn(ann)
    app.change("a.txt", 5, 6, to="grown")
    assert turn(ann) == ""
    app.change("a.txt", 50)
    assert "conflict a.txt:5,50" in turn(ann)
    app.git("checkout", "a.txt")
    assert turn(ann) == ""
    app.change("a.txt", 5)
    assert AT_5 in turn(ann)


def test_one_that_the_agent_settled_and_brought_back_in_one_turn_is_told_again(app, ann):
    app.change("a.txt", 5)
    assert AT_5 in turn(ann)
    assert ann.edit("a.txt", "ann's", "line 5") == SILENCE
    assert AT_5 in ann.edit("a.txt", "line 5", "again").told


def test_a_rebase_that_moves_the_lines_makes_no_news(app, other, ann):
    third = app.worktree("third")
    third.change("a.txt", 5)
    assert AT_5 in turn(ann)
    app.write("a.txt", "top\n" * 9 + app.read("a.txt").replace("line 1\n", "one\n", 1))
    app.commit()
    for repo in (other, third):
        repo.git("rebase", "--autostash", "main")
    assert turn(ann) == ""
    assert [each["kind"] for each in other.check()].count("conflict") == 1


def test_what_the_summary_or_a_read_told_is_not_told_again(app, other):
    for repo, word in ((app, "main"), (other, "branch")):
        repo.change("a.txt", 5, to=word)
    ann = InProcess(other)
    assert AT_5 in ann.start().told
    assert turn(ann) == ""
    for repo, word in ((app, "main"), (other, "branch")):
        repo.change("b.txt", 9, to=word)
    assert "b.txt:9" in ann.read("b.txt").told
    assert turn(ann) == ""


def test_after_compaction_only_the_summary_tells(app, ann):
    ann.send("compact")
    app.change("a.txt", 5)
    assert turn(ann).count(AT_5) == 1


def test_a_break_reaches_the_one_who_renamed(app):
    renaming = shop.start(app)
    ann, bystander = InProcess(renaming).at_work(), InProcess(renaming).at_work()
    ann.edit(shop.MONEY, shop.OLD, shop.NEW)
    shop.call(app)
    assert turn(bystander) == ""
    assert "breaks money.py:1" in turn(ann)
    assert turn(ann) == ""


@pytest.mark.parametrize("commits", [False, True])
@pytest.mark.parametrize(
    "work",
    [
        lambda agent: agent.edit("a.txt", "line 5", "ann's"),
        lambda agent: agent.run("sed -i 5d a.txt"),
        lambda agent: agent.run_unseen("sed -i '5s/.*/ann/' a.txt"),
        lambda agent: agent.child().edit("a.txt", "line 5", "her helper's"),
    ],
    ids=["edit", "shell", "script", "subagent"],
)
def test_in_a_shared_checkout_only_the_author_hears(app, other, work, commits):
    ann, bob = InProcess(other).at_work(), InProcess(other, "codex").at_work()
    work(ann)
    if commits:
        ann.run("git commit -am mine")
    bob.edit("a.txt", "line 200", "bob's")
    app.change("a.txt", 5)
    assert turn(bob) == ""
    assert "conflict a.txt" in turn(ann)


def test_a_persons_lines_are_news_to_neither_of_two_agents(app, other, ann):
    bob = InProcess(other).at_work()
    other.change("a.txt", 90, to="person")
    app.change("a.txt", 90)
    assert turn(ann) == turn(bob) == ""


def test_the_default_branch_moving_is_heard_in_the_middle_of_a_turn(app, ann):
    helper = ann.child()
    helper.news()
    app.change("a.txt", 100)
    app.commit()
    assert ann.news() == ""
    app.change("a.txt", 5)
    app.commit()
    assert helper.news() == ""
    assert f"{AT_5}Branch main" in ann.news()
    app.git("update-ref", "refs/remotes/origin/main", app.commit())
    app.git("reset", "-q", "--hard", "HEAD~1")
    assert ann.news() == turn(ann) == ""


def test_work_in_a_worktree_that_the_agent_only_visits(app, other):
    ann, third = InProcess(app).at_work(), app.worktree("third")
    ann.run(f"cd {other.root} && sed -i 5d a.txt")
    third.change("a.txt", 5)
    assert f"In your work in {other.root}:\nconflict a.txt" in turn(ann)


def test_a_muted_worktree_is_not_told_of(app, other, ann):
    with room_of(other) as room:
        mutes.add(room.space, room.here.root, str(app.root))
    app.change("a.txt", 5)
    assert turn(ann) == ""


@pytest.fixture
def slow(monkeypatch, ann):
    """While it holds anything, a whole check finds its time used up. Each takes one item."""
    everything, overruns = Check.everything, []

    def overrunning(check):
        if not overruns:
            return everything(check)
        overruns.pop()
        deadline._due.set(0)  # until the enclosing block ends
        return everything(check)

    monkeypatch.setattr(Check, "everything", overrunning)
    ann.problems = []
    return overruns


def test_a_late_verdict_rides_on_the_next_hook(app, ann, slow):
    app.change("a.txt", 5)
    slow.append(1)
    assert ann.prompt() == SILENCE and ann.problems
    assert AT_5 in ann.news()
    slow.append(1)
    assert turn(ann) == ""  # a check that failed has forgotten nothing


def test_a_git_that_stays_slow_costs_two_waits_for_each_prompt(app, ann, slow):
    slow.extend([1] * 5)
    ann.prompt()
    for _ in range(3):
        ann.news()
    assert len(slow) == 3


def test_the_service_finishes_a_late_verdict(app, ann, slow):
    app.change("a.txt", 5)
    slow.append(1)
    name, payload = ann.payload("prompt", prompt="go on")
    request = dispatch.Request("claude", name, json.dumps(payload).encode(), str(ann.repo.root))
    answer = dispatch.answer(request, 60, dispatch.own_room)
    dispatch.wrap_up(answer, printed=True)
    answer.outcome.finish_late(printed=True)
    answer.outcome.call.room.space.close()
    slow.append(1)
    assert AT_5 in ann.news() and slow
