"""Work is there to review until it is in the default branch, or is thrown away."""

import pytest

from elbowroom.peers import presence
from elbowroom.repo.room import Room
from elbowroom.supervision import needs
from support.hooked import Hooked


def standings(repo):
    room = Room(repo.root, read_only=True)
    return {each.peer.name: each for each in needs.of_agents(room, presence.here(room))}


def states(repo):
    return {name: (each.state, each.files) for name, each in standings(repo).items()}


def worked(repo, path="a.txt", *, commits=False, host="claude"):
    agent = Hooked(repo, host)
    agent.prompt("Change line five")
    agent.edit(path, "line 5", f"five of {host}")
    if commits:
        agent.run(f"git commit -qm 'Change {path}' {path}")
    agent.send("stop", last_assistant_message="Changed it.")
    return agent


def test_an_agent_on_the_default_branch_is_done_once_its_work_is_committed(app):
    agent = worked(app)
    assert states(app) == {"claude-1": ("review", ["a.txt"])}
    agent.prompt("Commit it")
    assert standings(app)["claude-1"].needs is None
    agent.run("git commit -qam Five")
    agent.send("stop")
    assert states(app) == {"claude-1": ("done", [])}


@pytest.mark.parametrize("command", ["commit -qam Five", "restore a.txt", "stash -q"])
def test_a_review_ends_by_hand_with_no_hook(app, command):
    worked(app).send("end")
    assert standings(app)["claude-1"].is_gone
    app.git(*command.split())
    assert states(app) == {}


def test_what_a_person_writes_after_the_commit_is_not_the_agents(app):
    worked(app)
    app.commit()
    app.change("a.txt", 100)
    assert states(app) == {"claude-1": ("done", [])}


@pytest.mark.parametrize(
    "landing",
    [["merge -q --no-edit fix-login"], ["merge -q --squash fix-login", "commit -qm All"]],
    ids=["merged", "squashed"],
)
def test_commits_stay_listed_without_agent_or_worktree_until_they_land(app, other, landing):
    worked(other, commits=True).send("end")
    app.git("worktree", "remove", other.root)
    app.change("a.txt", 200)
    app.commit()
    [left] = standings(app).values()
    assert (left.needs, left.branch, left.committed) == ("review", "fix-login", ["a.txt"])
    for command in landing:
        app.git(*command.split())
    assert states(app) == {}


def test_work_that_a_person_commits_and_rebases_is_still_to_land(app, other):
    worked(other)
    other.commit()
    assert states(app) == {"claude-1": ("review", ["a.txt"])}
    app.change("b.txt", 200)
    app.commit()
    other.git("rebase", "main")
    assert states(app) == {"claude-1": ("review", ["a.txt"])}


def test_agents_on_one_branch_have_each_their_own_work(app, other):
    worked(other, commits=True)
    worked(other, "b.txt", commits=True, host="codex")
    assert states(app) == {"claude-1": ("review", ["a.txt"]), "codex-1": ("review", ["b.txt"])}
    assert list(standings(app)) == ["claude-1", "codex-1"]
    app.change("a.txt", 200)
    app.commit()
    app.git("cherry-pick", "fix-login~")
    assert states(app) == {"codex-1": ("review", ["b.txt"]), "claude-1": ("done", [])}
    assert list(standings(app)) == ["codex-1", "claude-1"]


def test_a_subagents_work_is_its_parents(app):
    parent = Hooked(app)
    parent.prompt()
    child = parent.child()
    child.edit("a.txt", "line 5", "five")
    parent.send("stop")
    assert standings(app)["claude-1"].state == "working"
    child.send("SubagentStop")
    assert states(app) == {"claude-1": ("review", ["a.txt"])}


def test_ignored_output_is_no_work(app):
    app.write(".gitignore", "out/\n")
    app.commit()
    agent = Hooked(app)
    agent.run("mkdir out; echo built > out/app.js")
    agent.send("stop")
    assert states(app) == {"claude-1": ("done", [])}


def test_a_worktree_that_git_cannot_read_is_not_called_done(app, other):
    worked(other)
    worked(app, host="codex")
    (app / f".git/worktrees/{other.root.name}/index").write_bytes(b"damaged")
    labels = {name: each.label for name, each in standings(app).items()}
    assert labels == {"codex-1": "has work to review", "claude-1": "stopped, work not checked"}
