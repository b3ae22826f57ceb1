"""A worktree keeps its records wherever it is, and a new one in its place gets none of them."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.hooked import Hooked
from support.in_process import InProcess, lost, lost_texts
from support.repos import Repo

NAMES = ".git/elbowroom/worktrees.json"


def a_days_work(repo):
    """Leaves a line of claude-1's in a.txt, and the loss of its new.txt."""
    agent = InProcess(repo)
    agent.start()
    agent.prompt("Add paging to the list of orders")
    agent.edit("a.txt", "line 5", "paging")
    agent.write("new.txt", "page size\n")
    cleaner = InProcess(repo, "codex").at_work()
    cleaner.run_unseen("rm new.txt")
    cleaner.send("end")
    return agent


def assert_all_is_known(repo):
    assert [(peer["name"], peer["worktree"]) for peer in repo.peers()] == [
        ("claude-1", str(repo.root))
    ]
    turn = json.loads(repo.run("log", "--json", "--by", "claude-1").stdout)["turns"][0]
    assert (turn["worktree"], turn["uncommitted"]) == (str(repo.root), ["a.txt"])
    assert "claude-1" in InProcess(repo, "gemini").at_work().ask("git checkout a.txt")
    assert lost_texts(repo) == ["page size\n"]
    assert repo.run("rescue", "new.txt", "--restore").returncode == 0
    assert repo.read("new.txt") == "page size\n"


def renamed(app, other, to):
    return Repo(app.root.rename(to))


def copied(app, other, to):
    subprocess.run(["cp", "-r", app.root, to], check=True)
    return Repo(to)


def moved_by_git(app, other, to):
    app.git("worktree", "move", other.root, to)
    return Repo(to)


def moved_behind_gits_back(app, other, to):
    other.root.rename(to)
    assert lost_texts(app) == ["page size\n"]
    return Repo(to)


@pytest.mark.parametrize("name", ["shop", 'Zoë\'s "new" shop'])
@pytest.mark.parametrize("move", [renamed, copied, moved_by_git, moved_behind_gits_back])
def test_a_move_changes_nothing(app, other, move, name):
    a_days_work(app if move in (renamed, copied) else other)
    assert_all_is_known(move(app, other, app.root.with_name(name)))


@pytest.mark.parametrize("move", [renamed, copied, moved_by_git])
def test_a_move_before_the_space_had_names_changes_nothing(app, other, move):
    a_days_work(app if move in (renamed, copied) else other)
    (app / NAMES).unlink()
    assert_all_is_known(move(app, other, app.root.with_name("shop")))


def test_a_repository_moves_within_a_shared_space(app, other, tmp_path, monkeypatch):
    monkeypatch.setenv("ELBOWROOM_DIR", str(tmp_path / "shared"))
    a_days_work(app)
    shop = renamed(app, other, tmp_path / "shop")
    assert lost(shop)
    stranger = Repo.create(app.root, {"a.txt": "another project\n"})
    assert stranger.peers() == []
    assert "No agent's turn" in stranger.run("log").stdout
    assert_all_is_known(shop)


def test_a_copy_of_all_worktrees_that_keeps_no_times_keeps_the_authors(tmp_path):
    app = Repo.create(tmp_path / "old/app", {"a.txt": "line 5\n"})
    a_days_work(app.worktree("side"))
    subprocess.run(["cp", "-r", tmp_path / "old", tmp_path / "new"], check=True)
    shutil.rmtree(tmp_path / "old")
    Repo(tmp_path / "new/app").git("worktree", "repair", tmp_path / "new/app-side")
    assert_all_is_known(Repo(tmp_path / "new/app-side"))


def test_two_worktrees_that_swap_places_keep_their_own_records(app, other):
    third, aside = app.worktree("third"), app.root.with_name("aside")
    a_days_work(other)
    for source, target in ((other.root, aside), (third.root, other.root), (aside, third.root)):
        app.git("worktree", "move", source, target)
    assert_all_is_known(third)


def test_an_agent_that_moves_a_worktree_destroys_nothing(app, other):
    InProcess(other).at_work().edit("a.txt", "line 5", "paging")
    mover = InProcess(app, "codex").at_work()
    assert "lost" not in mover.run_unseen(f"git worktree move {other.root} ../shop").told
    assert lost(app) == []


@pytest.mark.parametrize("has_names", [True, False])
def test_a_new_worktree_in_an_old_ones_place_inherits_nothing(app, other, monkeypatch, has_names):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00")
    other.commit("Long ago")
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    InProcess(other).at_work().edit("a.txt", "line 5", "paging")
    app.git("worktree", "remove", "--force", other.root)
    app.git("worktree", "add", "-b", "next", other.root)
    if not has_names:
        (app / NAMES).unlink()
    other.write("a.txt", other.read("a.txt").replace("line 5\n", "paging\nmore\n"))
    newcomer = InProcess(other, "codex")
    assert "claude-1" not in newcomer.start().told
    assert "claude-1" not in newcomer.ask("git checkout a.txt")
    [kept] = lost(app)
    assert kept.worktree == f"{other.root} (earlier)"
    other.git("checkout", "a.txt")
    assert other.run("rescue", kept.id, "--restore").returncode == 0
    assert "paging" in other.read("a.txt")


def test_what_people_wrote_is_not_rewritten_after_a_move(app, other):
    text = f'see "{app.root}/a.txt"'
    a_days_work(app).prompt(text)
    shop = renamed(app, other, app.root.with_name("shop"))
    assert json.loads(shop.run("log", "--json").stdout)["turns"][-1]["prompt"] == text


def test_a_conflict_is_not_told_again_after_a_move(app, other):
    other.change("a.txt", 5)
    agent = InProcess(app).at_work()
    assert "fix-login" in "".join(agent.edit("a.txt", "line 5", "paging"))
    agent.repo = renamed(app, other, app.root.with_name("shop"))
    agent.repo.git("worktree", "repair")
    assert "fix-login" not in agent.prompt().told + agent.news()


def test_the_service_follows_a_move(app, other):
    Hooked(other).edit("a.txt", "line 5", "paging")
    shop = moved_by_git(app, other, app.root.with_name("shop"))
    assert "claude-1" in Hooked(shop, "codex").edit("a.txt", "paging", "mine").refusal


INSIDE = """
import sys
from support.in_process import InProcess
from support.repos import Repo

agent = InProcess(Repo(sys.argv[1]), "codex")
print(agent.start().told, agent.edit("a.txt", "paging", "mine").refusal)
agent.edit("b.txt", "line 9", "from inside")
print(agent.run_unseen("true").told)
"""


def in_container(mounts, folder):
    """What an agent is told that works in another mount namespace."""
    script = f"{mounts} && exec {shlex.join([sys.executable, '-c', INSIDE, str(folder)])}"
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = ["unshare", "-rm", "sh", "-c", script]
    return subprocess.run(command, env=env, text=True, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.heavy
@pytest.mark.parametrize("mounted", ["main", "linked"])
def test_a_container_sees_one_worktree_at_another_path(tmp_path, mounted):
    app = Repo.create(tmp_path / "home/app", {"a.txt": "line 5\n", "b.txt": "line 9\n"})
    side, box = app.worktree("side"), tmp_path / "workspace"
    shared, unseen = (app, side) if mounted == "main" else (side, app)
    agents = [InProcess(each).at_work() for each in (shared, unseen)]
    agents[0].edit("a.txt", "line 5", "paging")
    agents[1].write("c.txt", "out of sight\n")
    mounts = (
        f"mkdir {box} {box}.git && mount --bind {shared.root} {box} "
        f"&& mount --bind {app.root}/.git {box}.git && mount -t tmpfs none {tmp_path}/home"
    )
    if mounted == "linked":
        mounts += f" && mkdir -p {app.root}/.git && mount --bind {box}.git {app.root}/.git"
    told = in_container(mounts, box)
    assert "overwrite a.txt:1: claude-1" in told and str(tmp_path / "home") not in told
    assert lost(app) == []
    assert {peer["name"]: peer["worktree"] for peer in app.peers()} == {
        "claude-1": str(shared.root),
        "claude-2": str(unseen.root),
        "codex-1": str(shared.root),
    }
    assert "codex-1" in agents[0].edit("b.txt", "from inside", "mine").refusal
    shutil.rmtree(side.root)
    assert {kept.worktree for kept in lost(app)} == {str(side.root)}
