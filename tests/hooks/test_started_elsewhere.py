"""An agent is guarded by the files that it touches, wherever it was started."""

import os

import pytest

from elbowroom.client import opt_in
from support.hooked import LAUNCHER, SILENCE, Hooked, run_hook, understood
from support.in_process import lost_texts
from support.repos import Repo, numbered

pytestmark = pytest.mark.also_without_service


class Installed(Hooked):
    """With the hooks that a plain `init` puts into the user's own settings."""

    def fire(self, name, payload):
        output = run_hook(
            self.host, payload, name, opt_in.FLAG, program=LAUNCHER, cwd=self.repo.root
        )
        return understood(self.host, name, output)


def set_up(repo):
    repo.write(f".git/{opt_in.FILE}", "claude\ncodex\ncopilot\n")
    return repo


@pytest.fixture
def above(app, tmp_path):
    Installed(set_up(app)).edit("a.txt", "line 5", "theirs")
    return Repo(tmp_path)


@pytest.mark.parametrize("host", ["claude", "codex", "copilot"])
def test_an_edit_from_the_folder_above(above, host):
    agent = Installed(above, host)
    assert agent.start() == agent.prompt() == SILENCE
    assert "claude-1" in agent.edit("app/a.txt", "theirs", "mine").refusal


@pytest.mark.parametrize(
    "command",
    [
        "cd app && git reset --hard",
        "git -C {app} checkout .",
        "rm 'app/a.txt'",
        "rm */a.txt",
        "for d in */; do git -C $d reset --hard; done",
        "rm -rf {app}/..",
    ],
)
def test_a_command_from_the_folder_above(app, above, command):
    assert "claude-1" in Installed(above).shell(command.format(app=app.root)).refusal


@pytest.mark.parametrize("is_set_up", [True, False])
def test_a_call_from_the_repository_next_door(app, above, is_set_up):
    neighbour = Repo.create(above / "neighbour", {"n.txt": "n\n"})
    agent = Installed(set_up(neighbour) if is_set_up else neighbour)
    assert agent.edit("../app/a.txt", "theirs", "mine").refusal
    assert agent.run("git -C ../app reset --hard").refusal
    assert "lost" in agent.run("git -C ../app reset --hard").told
    assert lost_texts(app) == [numbered(_5="theirs")]
    assert (neighbour / ".git/elbowroom").exists() == is_set_up


def test_a_visitors_turn_ends_in_each_repository(app, above):
    second = set_up(Repo.create(above / "second", {"s.txt": "s\n"}))
    agent = Installed(above, "codex")
    agent.edit("app/b.txt", "b", "mine"), agent.edit("second/s.txt", "s", "mine")
    assert Installed(second).edit("s.txt", "mine", "other").refusal
    agent.send("stop")
    assert not Installed(second).edit("s.txt", "mine", "other").refusal
    assert not Installed(app).edit("b.txt", "mine", "other").refusal


def test_what_is_not_set_up_is_left_alone(above, isolated_user):
    private = Repo.create(above / "private", {"p.txt": "p\n"})
    private.write("p.txt", "by hand\n")
    agent = Installed(above)
    agent.edit("app/b.txt", "b", "mine")
    assert agent.run("touch app/c.txt; git -C private reset --hard") == SILENCE
    assert not (private / ".git/elbowroom").exists()
    assert "spaces" not in os.listdir(isolated_user / "state/elbowroom")
