"""Repositories are work too: `.git`, what is nested, worktrees in use, and the last ref."""

import json
import re

import pytest

from support.hooked import SILENCE
from support.in_process import InProcess, lost, lost_texts
from support.repos import Repo

FINAL, ONCE = "Only your user may", "repeat the call and it will pass"


@pytest.fixture
def codex(app, ann):
    """Its host cannot ask, so what is final stays refused."""
    return InProcess(app, "codex").at_work()


@pytest.fixture
def library(app, tmp_path):
    source = Repo.create(tmp_path / "library", {"l.txt": "l\n"})
    app.git("-c", "protocol.file.allow=always", "submodule", "add", source.root, "lib")
    app.commit()
    return Repo(app / "lib")


def ignore(repo, rule):
    repo.write(".git/info/exclude", f"{rule}\n")


@pytest.mark.parametrize(
    "command", ["rm -rf .git", "rm -rf .git/objects", "rm -rf .[a-z]*", "cd .. && rm -r app"]
)
def test_removing_git_itself_is_the_persons_decision(app, codex, command):
    for _ in range(2):
        refusal = codex.run(command).refusal
        assert "unpushed commits of a person" in refusal and FINAL in refusal


def test_a_repository_may_go_once_all_is_pushed(app, codex, tmp_path):
    app.git("remote", "add", "origin", Repo.create(tmp_path / "origin", branch="x").root)
    app.git("push", "origin", "main")
    assert not codex.ask("rm -f .git/index.lock") + codex.ask("rm -rf .git")
    app.write("notes.txt", "mine\n")
    assert "with uncommitted work of a person" in codex.ask("rm -rf ../app")


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf tools",
        "rm -rf tools/inner/.git",
        "git clean -ffdx",
        "find tools -mindepth 1 -maxdepth 1 -exec rm -rf {} +",
        "find . -type d -name inner -exec rm -r {} +",
    ],
)
@pytest.mark.parametrize("rule", ["", "tools/"])
def test_a_nested_repository(app, codex, command, rule):
    ignore(app, rule)
    Repo.create(app / "tools/inner", {"i.txt": "i\n"})
    assert FINAL in codex.insist(command).refusal
    assert codex.run("git clean -fdx") == SILENCE and (app / "tools/inner/.git").exists()


def test_nested_repositories_that_are_nobodys_loss(app, codex, tmp_path):
    app.git("clone", "-q", ".", "cloned")
    codex.run("git init -q own && cd own && echo x > x && git add . && git commit -qm x")
    assert codex.run("rm -rf own") == codex.run("rm -rf cloned") == SILENCE
    assert lost(app) == []


def test_a_script_that_removes_a_nested_repository_is_found_out(app, codex):
    Repo.create(app / "inner", {"i.txt": "i\n"})
    assert "inner/, which is a repository" in codex.run_unseen("rm -rf inner").told


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf .trees",
        "git clean -ffdx",
        "find .trees -mindepth 1 -maxdepth 1 -exec rm -rf {} +",
    ],
)
def test_a_nested_worktree(app, codex, command):
    ignore(app, ".trees/")
    app.git("worktree", "add", "-q", ".trees/one")
    InProcess(Repo(app / ".trees/one")).write("c.txt", "mine\n")
    assert codex.run("git clean -ffd") == SILENCE
    assert ONCE in codex.run(command).refusal
    assert "lost" in codex.run(command).told and lost_texts(app) == ["mine\n"]


def test_a_worktrees_ignored_files_count_unless_another_has_the_same(app, other, codex):
    ignore(app, ".env")
    app.write(".env", "KEY=1\n"), other.write(".env", "KEY=2\n")
    assert ".env" in codex.ask(f"git worktree remove {other.root}")
    other.write(".env", "KEY=1\n")
    assert codex.run(f"git worktree remove {other.root}") == SILENCE


@pytest.mark.parametrize(
    "command",
    [
        "git submodule update --force",
        "git submodule foreach git reset --hard",
        "git submodule foreach --recursive 'git checkout . && git clean -fd'",
        "git reset --hard --recurse-submodules",
        "git -c submodule.recurse=true checkout -f",
    ],
)
@pytest.mark.parametrize("is_seen", [True, False])
def test_a_submodule_that_is_reset_from_outside(app, library, codex, command, is_seen):
    library.write("l.txt", "l\nby hand\n")
    assert not is_seen or ONCE in codex.run(command).refusal
    told = (codex.run if is_seen else codex.run_unseen)(command).told
    assert library.read("l.txt") == "l\n"
    assert "lib/l.txt: 1 line of a person" in app.run("rescue").stdout
    app.run(*re.search(r"elbowroom (rescue \w+ --restore)", told)[1].split())
    assert library.read("l.txt") == "l\nby hand\n"


@pytest.mark.parametrize("command", ["git submodule deinit -f lib", "git rm -f lib", "rm -rf lib"])
def test_a_submodule_that_is_removed(app, library, codex, command, tmp_path):
    library.write("l.txt", "l\nby hand\n")
    assert ONCE in codex.run(command).refusal
    assert "lost" in codex.run(command).told
    [entry] = json.loads(app.run("rescue", "--json").stdout)["rescues"]
    assert app.run("rescue", entry["id"]).stdout == "l\nby hand\n"


def test_an_author_hears_of_a_loss_in_a_submodule(app, library, ann, codex):
    ann.edit("lib/l.txt", "l", "ann's")
    codex.run_unseen("git submodule update --force")
    assert "destroyed your uncommitted work in lib/l.txt" in ann.prompt().told


def test_what_spares_a_submodules_work_passes(app, library, codex):
    library.write("l.txt", "l\nby hand\n")
    for command in ("git reset --hard", "git submodule update", "git submodule foreach git status"):
        assert codex.run(command) == SILENCE


@pytest.fixture
def side(app, other):
    """A branch with a commit of claude-2's, in no worktree."""
    author = InProcess(other).at_work()
    author.run("echo one >> a.txt && git commit -qam one")
    author.send("end")
    app.git("worktree", "remove", other.root)
    return "fix-login"


@pytest.mark.parametrize(
    "command",
    [
        "git branch -D {0}",
        "git branch --delete --force {0}",
        "git branch -f {0} main",
        "git branch -M main {0}",
        "git checkout -B {0}",
        "git update-ref -d refs/heads/{0}",
    ],
)
def test_the_last_ref_to_anothers_commits(app, codex, side, command):
    refusal = codex.insist(command.format(side)).refusal
    assert "the last ref to 1 unmerged commit of claude-2" in refusal and FINAL in refusal


def test_two_refs_that_go_together_are_the_last(app, codex, side):
    app.git("tag", "kept", side)
    assert FINAL in codex.ask(f"git branch -D {side}; git tag -d kept")
    assert not codex.ask(f"git branch -D {side}")


@pytest.mark.parametrize(
    "landing",
    [
        "merge fix-login",
        "merge --squash fix-login",
        "cherry-pick fix-login",
        "update-ref refs/remotes/origin/x fix-login",
    ],
)
def test_a_branch_that_has_landed_or_was_pushed_may_go(app, codex, side, landing):
    app.change("b.txt", 5), app.commit()
    app.git(*landing.split()), app.commit()
    assert codex.run(f"git branch -D {side}") == SILENCE


def test_an_agents_own_branch_may_go(app, codex, ann):
    ann.send("stop")
    codex.run("git switch -c try && echo one >> a.txt && git commit -qam one && git switch main")
    assert codex.run("git branch -D try") == SILENCE


def test_a_detached_worktree_is_a_ref(app, codex, tmp_path):
    app.git("worktree", "add", "-q", "--detach", tmp_path / "loose")
    assert not codex.ask("git worktree remove ../loose")
    Repo(tmp_path / "loose").commit()
    assert FINAL in codex.ask("git worktree remove ../loose")


def restore_as_told(repo, told):
    assert (
        repo.run(*re.search(r"elbowroom (rescue \w+ --restore)", told)[1].split()).returncode == 0
    )


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_branch_that_a_script_deletes_is_a_loss(app, codex, side, is_packed):
    tip = app.git("rev-parse", side)
    app.git("pack-refs", "--all") if is_packed else None
    assert codex.run_unseen(f"git branch -m {side} fix/login") == SILENCE
    told = codex.run_unseen("git branch -D fix/login").told
    assert "unmerged work of claude-2 in the branch fix/login" in told
    assert "the branch fix/login: 1 commit of claude-2" in app.run("rescue").stdout
    restore_as_told(app, told)
    assert app.git("rev-parse", "fix/login") == tip
    app.git("branch", "-D", "fix/login")
    assert codex.prompt() == SILENCE


def test_a_detached_worktree_that_a_script_removes_is_a_loss(app, codex, tmp_path):
    app.git("worktree", "add", "-q", "--detach", tmp_path / "loose")
    tip = Repo(tmp_path / "loose").commit()
    restore_as_told(app, codex.run_unseen("git worktree remove ../loose").told)
    assert app.git("rev-parse", "loose") == tip


def test_a_stash_that_no_checkpoint_saw_is_kept_once_dropped(app, codex):
    app.change("a.txt", 5), app.write("new.txt", "new\n")
    changed = app.read("a.txt")
    app.git("stash", "-u")
    restore_as_told(app, codex.insist("git stash drop").told)
    assert (app.read("a.txt"), app.read("new.txt")) == (changed, "new\n")
