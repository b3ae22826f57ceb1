"""What is refused, to whom, and how often."""

import os
import re
import shutil
import sqlite3
from contextlib import closing, contextmanager
from itertools import product

import pytest

from elbowroom.peers import claims
from elbowroom.repo.room import Room
from support.hooked import SILENCE, Hooked
from support.in_process import InProcess
from support.repos import Repo, numbered

EDIT = "sed -i 's/^line 5$/precious/' a.txt"
CONFLICT = "git merge rival"

# What A runs, what B is refused, the advice, and a command that follows the advice.
ROWS = {
    "replace": (EDIT, "cat > a.txt <<END\nx\nEND", "a new file", "cat > c.txt <<END\nx\nEND"),
    "discard": (EDIT, "git checkout -f twin", "Leave out the force", "git checkout twin"),
    "reset": (EDIT, "git reset --hard", "git restore -- FILE", "git restore -- b.txt"),
    "stash": (EDIT, "git stash", "git stash push -- FILE", "git stash push -- b.txt"),
    "clean": ("echo x > new.txt", "git clean -fd", "by name", "rm -f mine.txt"),
    "autostash": (EDIT, "git rebase --autostash twin", "worktree", "git worktree add ../w"),
    "abort": (
        f"{CONFLICT}; echo both > b.txt",
        "git merge --abort",
        "--continue",
        "git merge --continue",
    ),
    "drop": (f"{EDIT}; git stash", "git stash drop", "No stash is yours", "git stash list"),
    "pop": (f"{EDIT}; git stash", "git stash pop", "No stash is yours", "git stash show -p"),
    "staged": (
        f"{EDIT}; git add a.txt",
        "echo x > c.txt; git add c.txt && git commit -m x",
        "elbowroom commit -m TEXT",
        "echo x > c.txt; git add c.txt && git commit -m x -- c.txt",
    ),
    "amend": (
        f"{EDIT}; git commit -am x",
        "git commit --amend -m y",
        "git revert",
        "git revert HEAD",
    ),
}


@pytest.fixture
def app(app):
    app.change("b.txt", 9, to="rival")
    app.git("switch", "-qc", "rival")
    app.commit()
    app.git("switch", "-q", "main")
    app.change("b.txt", 9, to="main")
    app.commit()
    app.git("branch", "twin")
    return app


def done_by(who, repo, command):
    """Returns the agent, and how a refusal names the author."""
    agent = InProcess(repo, "codex" if who == "person" else "claude")
    agent.prompt()
    if who == "person":
        agent.send("stop")
        repo.git("-c", f"alias.person=!{command}", "person", check=False)
        return None, "a person"
    worker = agent.child() if who == "subagent" else agent
    assert worker.run(command) == SILENCE
    if who == "subagent":
        worker.send("SubagentStop")
    if who != "live":
        agent.send("end" if who == "ended" else "stop")
    return agent, "claude-"


@pytest.mark.parametrize(
    ("row", "who"),
    # The next session may commit what it has inherited.
    sorted({*product(ROWS, ["live", "ended", "subagent", "person"])} - {("staged", "ended")}),
)
def test_it_is_refused_once_with_advice_that_passes(app, row, who):
    first, command, advice, safe = ROWS[row]
    author, name = done_by(who, app, first)
    agent = InProcess(app, "gemini")
    refusal = agent.ask(command)
    assert name in refusal and advice in refusal and "repeat the call" in refusal
    assert not agent.ask(command)
    if (row, who) != ("discard", "live"):  # there the refusal also advises a worktree
        assert not agent.ask(safe)
    if who in ("live", "subagent"):
        agent.send("stop")
        assert not author.ask(command)


@pytest.mark.parametrize("who", ["live", "ended", "subagent", "person"])
def test_a_worktree_that_holds_work_is_not_removed(app, other, who):
    _, name = done_by(who, other, EDIT)
    agent = InProcess(app, "gemini")
    assert name in agent.run(f"git worktree remove --force ../{other.root.name}").refusal
    other.commit()
    heard = agent.run(f"git worktree remove ../{other.root.name}")
    if who == "live":
        assert "where claude-1 is at work" in heard.refusal
        heard = agent.run(f"git worktree remove ../{other.root.name}")
    assert heard == SILENCE
    assert not other.root.exists()


def test_any_write_to_a_claimed_or_unsaved_file_is_refused(app, editor):
    InProcess(app, "codex").prompt()
    room = Room(str(app.root))
    claims.announce(room.space, app.peers()[0]["id"], room.here.root, ["doc/*"], "rewrite", 30)
    window, agent = editor(app), InProcess(app)
    window.open(app / "a.txt")
    window.type(app / "a.txt", 5)
    for command in ("sed -i s/a/b/ {}", "echo x >> {}", "cp b.txt {}", "rm {}", "mv {} c.txt"):
        assert "vscode-1" in agent.ask(command.format("a.txt")), command
        assert "codex-1" in agent.ask(command.format("doc/x.md")), command
        assert not agent.ask(command.format("free.txt"))
    assert not agent.ask("cp a.txt c.txt")
    assert "vscode-1" not in agent.ask("git switch -c topic")  # a window has no turns


def test_all_worktrees_share_the_stashes_and_the_advice_names_ones_own(app, other):
    author, agent = InProcess(other, "codex"), InProcess(app)
    agent.run("echo mine >> b.txt; git stash")
    author.run(f"{EDIT}; git stash")
    theirs = app.git("rev-parse", "--short", "stash@{0}")
    for end in (
        "pop",
        "apply -q",
        "drop stash@{0}",
        "clear",
        "branch x",
        f"apply {theirs}",
        "pop 0",
    ):
        assert "Yours is stash@{1}." in agent.ask(f"git stash {end}"), end
    assert agent.ask("git stash; git stash pop --index")  # nothing to stash, so it pops theirs
    assert not agent.ask("echo x >> b.txt; git stash; make; git stash pop")
    assert agent.run("git stash pop stash@{1}") == SILENCE
    assert "mine" in app.read("b.txt")


def test_which_commits_take_what_another_staged(app):
    done_by("live", app, f"{EDIT}; git add a.txt")
    agent = InProcess(app, "gemini")
    agent.run("echo x >> b.txt")
    for command in ("git commit", "git commit -am x", "git commit -i b.txt", "git commit -m x ."):
        assert "a.txt" in agent.ask(command), command
    for start in ("git reset", "git restore --staged a.txt", "git reset -q HEAD a.txt"):
        assert not agent.ask(f"{start} && git add b.txt && git commit -m x"), start


def test_which_commands_rewrite_anothers_commit(app):
    done_by("ended", app, f"{EDIT}; git commit -am x")
    agent = InProcess(app, "gemini")
    rewriting = [
        *("git reset --soft HEAD^", "git reset --hard twin", "git rebase -i HEAD~1"),
        *("git rebase rival", "git checkout -B main twin", "git switch -C main twin"),
        *("git commit --allow-empty -m x && git reset --soft HEAD~2", "git rebase --root"),
    ]
    assert [command for command in rewriting if "rewrite" not in agent.ask(command)] == []
    quiet = [
        *("git reset HEAD", "git merge rival", "git checkout -B topic twin", "git reset a.txt"),
        *("git commit -m x && git commit --amend", "git commit -m x && git reset HEAD~"),
        "git rebase twin",  # it is on top of that already
        "git switch twin && git reset --hard twin",
    ]
    assert [command for command in quiet if agent.ask(command)] == []
    agent.run("git commit --allow-empty -m mine")
    assert not agent.ask("git commit --amend") and not agent.ask("git reset HEAD^")


def test_the_branch_stays_while_another_agent_is_in_its_turn(app, other):
    author, agent = InProcess(app, "codex"), InProcess(app)
    author.prompt()
    for end in (
        "switch -c x",
        "checkout twin",
        "checkout -",
        "switch -d",
        "checkout $B",
        "checkout --det",
    ):
        assert "under codex-1" in agent.ask(f"git {end}"), end
    for end in ("switch main", "checkout a.txt", "branch x", "worktree add ../NAME -b BRANCH"):
        assert not agent.ask(f"git {end}"), end
    assert not InProcess(other).ask("git switch -c x")


@pytest.mark.parametrize("by_agent", [True, False])
def test_an_agent_hears_once_that_its_branch_has_changed(app, by_agent):
    author, agent = InProcess(app, "codex"), InProcess(app)
    author.prompt()
    author.send("stop")
    if by_agent:
        assert agent.run("git switch twin") == SILENCE
    else:
        app.git("switch", "twin")
    assert "from main to twin" in author.prompt().told
    assert author.run("ls") == SILENCE


def test_an_edit_in_another_worktree_is_mentioned_once(app, other):
    agent, by_shell = InProcess(app), InProcess(app)
    assert "another worktree" in agent.write(f"../{other.root.name}/x.txt", "x\n").told
    assert agent.write(f"../{other.root.name}/y.txt", "y\n") == SILENCE
    assert "another worktree" in by_shell.run(f"echo z > ../{other.root.name}/z.txt").told
    assert by_shell.run(f"echo z >> ../{other.root.name}/z.txt") == SILENCE


def test_only_the_same_call_passes_and_only_once(app):
    InProcess(app, "codex").edit("a.txt", "line 5\nline 6", "one\ntwo")
    agent = InProcess(app)
    assert agent.ask("git stash") and agent.ask("git reset --hard")
    assert InProcess(app).ask("git stash")
    assert agent.use("Bash", {"command": "git stash", "description": "again"}) == SILENCE
    assert agent.ask("git stash")
    assert agent.edit("a.txt", "one", "1").refusal and agent.edit("a.txt", "two", "2").refusal
    assert not agent.edit("a.txt", "one", "1").refusal


def test_a_repeat_does_not_pass_over_work_that_the_refusal_did_not_name(app):
    author, agent = InProcess(app, "codex"), InProcess(app)
    author.edit("a.txt", "line 5", "one")
    assert agent.ask("git reset --hard")
    InProcess(app, "gemini").edit("b.txt", "line 5", "two")
    assert "gemini-1" in agent.ask("git reset --hard")


@pytest.mark.parametrize("hook_files", [("claude", "claude"), ("claude", "copilot")])
def test_twin_hooks_of_one_call_are_no_repeat(app, hook_files):
    InProcess(app, "codex").edit("a.txt", "line 5", "one")
    agent = InProcess(app, "vscode")
    tool, arguments = agent.shell_call("git stash")

    def attempt():
        name, payload = agent.payload("before", tool_name=tool, tool_input=arguments)
        return [bool(agent.fire(name, payload, each).refusal) for each in hook_files]

    assert [attempt() for _ in range(3)] == [[True, True], [False, False], [True, True]]


@pytest.mark.parametrize("mode", ["warn", "block"])
def test_the_setting_governs_every_refusal(app, isolated_user, mode):
    (isolated_user / "config/elbowroom").mkdir(parents=True)
    (isolated_user / "config/elbowroom/config.toml").write_text(f'guard = "{mode}"')
    done_by("live", app, f"echo x >> b.txt; git stash; git commit --allow-empty -m x; {EDIT}")
    agent = InProcess(app)
    for end in ("reset --hard", "stash drop", "commit --amend", "switch twin", "add -A") * 2:
        heard = agent.use(*agent.shell_call(f"git {end}"))
        assert "claude-1" in (heard.told if mode == "warn" else heard.refusal), end
        assert "repeat" not in heard.refusal


@contextmanager
def locked(file):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


def test_a_locked_space_disarms_neither_the_refusal_nor_the_rescue(app):
    done_by("live", app, EDIT)
    agent = InProcess(app)
    agent.problems = []
    with locked(Room(str(app.root)).space.path):
        assert "claude-1" in agent.run("git reset --hard").refusal
        assert not agent.run("git reset --hard").refusal
    assert "precious" not in app.read("a.txt")
    assert "precious" in app.run("rescue", "a.txt").stdout


def test_locked_checkpoints_still_warn_and_keep_the_text(app):
    done_by("live", app, EDIT)
    agent = InProcess(app)
    agent.problems = []
    with locked(Room(str(app.root)).space.history.path):
        assert "claude-1" in "".join(agent.shell("git reset --hard"))
    app.git("reset", "--hard")
    assert "precious" in app.run("rescue", "a.txt").stdout


def replace_git(monkeypatch, folder, first):
    (folder / "bin").mkdir()
    (folder / "bin/git").write_text(f'#!/bin/sh\n{first}\nexec {shutil.which("git")} "$@"\n')
    (folder / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("fault", ["exit 3", "exec sleep 60"])
def test_a_command_that_git_could_not_judge_is_held_back(app, tmp_path, monkeypatch, fault):
    agent = InProcess(app)
    agent.run("git commit --allow-empty -m x")
    app.change("a.txt", 5)
    replace_git(monkeypatch, tmp_path, fault)
    agent.problems, agent.seconds = [], 0.5
    for command in ("git reset --hard", "git reset --soft HEAD~2", "git rebase twin"):
        assert agent.shell(command).refusal.count("could not be checked") == 1, command


def test_many_files_take_no_more_git_processes_than_few(tmp_path, monkeypatch):
    replace_git(monkeypatch, tmp_path, f"echo >> {tmp_path}/started")
    started = []
    for count in (3, 300):
        repo = Repo.create(tmp_path / str(count), {f"{n}.py": f"{n}\n" for n in range(count)})
        done_by("ended", repo, "sed -i s/$/x/ *.py")
        (tmp_path / "started").write_text("")
        refusal = InProcess(repo).ask("git reset --hard")
        started.append(len((tmp_path / "started").read_text()))
    assert re.search(r"and 294 more", refusal)
    assert started[1] <= started[0]


def test_a_loss_is_judged_before_any_other_worktree(app, other, tmp_path, monkeypatch):
    other.change("a.txt", 200)
    other.commit()
    InProcess(app, "codex").edit("a.txt", "line 5", "precious")
    replace_git(monkeypatch, tmp_path, 'case "$*" in *merge-*) exec sleep 60;; esac')
    assert "codex-1" in InProcess(app).write("a.txt", numbered(_290="mine")).refusal


def test_a_write_that_lands_on_later_work_is_told_and_kept(app):
    author, agent = Hooked(app, "codex"), Hooked(app)
    text = numbered(_30="mine")

    def wait_and_write():
        author.edit("a.txt", "line 5", "precious")
        app.write("a.txt", text)

    heard = agent.use("Write", {"file_path": str(app / "a.txt"), "content": text}, wait_and_write)
    assert "--restore" in heard.told and "--restore" in author.prompt().told
    assert "precious" in app.run("rescue", "a.txt").stdout


def test_a_conflict_made_by_shell_is_told(app, other):
    InProcess(other, "codex").edit("a.txt", "line 5", "theirs")
    assert "conflict a.txt:5" in InProcess(app).run(EDIT).told
