"""Each command is judged and then run, and the verdict must fit what git did."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from elbowroom.errors import GitError
from elbowroom.git import history, usage
from support.hooked import SILENCE
from support.in_process import InProcess, script_for

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
EDIT = "sed -i 's/^line 5$/precious/' a.txt"
OTHER_GITS = [pytest.param(name, marks=pytest.mark.heavy) for name in ("oldest", "newest")]


@pytest.fixture(autouse=True, params=["installed", *OTHER_GITS])
def git_version(request, monkeypatch):
    if request.param != "installed":
        folder = TOOLS / f"git-{request.param}/bin"
        assert folder.is_dir(), f"{folder} is missing: `scripts/test --all` installs it"
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_EDITOR", "sed -i 1s/^/new-/")
    monkeypatch.setenv("GIT_SEQUENCE_EDITOR", "true")
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2020-01-01T00:00:00Z")


@pytest.fixture
def app(app):
    app.change("b.txt", 9)
    app.commit()
    app.git("branch", "twin")
    return app


def wrong_verdicts(repo, commands, is_harmed, own_work="true"):
    """Runs each in a copy. One that this git rejects may be refused or not."""
    agent, wrong, ran = InProcess(repo, "gemini"), [], 0
    agent.run(own_work)
    for command in commands:
        is_refused = bool(agent.ask(command))
        copy = type(repo)(repo.root.with_name("copy"))
        shutil.copytree(repo.root, copy.root, ignore=shutil.ignore_patterns("elbowroom"))
        copy.git("update-index", "--refresh", check=False)
        # A rewritten commit must differ from one that was made in the same second.
        env = os.environ | {"GIT_COMMITTER_DATE": "2021-01-01T00:00:00Z"}
        done = subprocess.run(["bash", "-c", command], cwd=copy.root, env=env, capture_output=True)
        ran += done.returncode == 0
        if done.returncode == 0 and is_refused != is_harmed(copy, done.stdout + done.stderr):
            wrong.append(f"{'refused' if is_refused else 'passed'}: {command}")
        shutil.rmtree(copy.root)
    assert ran > len(commands) / 2
    return wrong


def owner_of(repo, command):
    owner = InProcess(repo, "codex").at_work()
    assert owner.run(command) == SILENCE
    return owner


def is_discarded(repo, output):
    is_gone = not (repo / "a.txt").exists() or "precious" not in repo.read("a.txt")
    return is_gone or b"autostash" in output


def test_commands_that_discard_lines(app):
    app.git("switch", "-qc", "ahead")
    app.commit()
    app.git("switch", "-q", "main")
    app.git("branch", "-u", "ahead")
    app.git("config", "alias.wipe.command", "reset --hard")
    app.git("config", "alias.status", "reset --hard")
    for name, text in {"theirs": '"a.txt"\r\n', "mine": "b.txt\n", "nul": "b.txt\0a.txt"}.items():
        app.write(f".git/{name}", text)
    owner_of(app, EDIT)
    commands = [
        *("git reset --h", "git reset --mi", "git checkout --f", "git checkout -f --no-force"),
        *("git restore --staged --work a.txt", "git restore --sta a.txt", "git restore -SW ."),
        *("git restore --sou HEAD b.txt", "git restore -sHEAD a.txt", "git switch --disc main"),
        *("git rm -f --dry a.txt", "git rm -nf --no-dry-run a.txt", "git rm -f --ca a.txt"),
        *("git stash --mess a.txt -- b.txt", "git stash push -qm b.txt", "git stash -m pop"),
        *("git stash push -m a.txt b.txt", "git checkout --conflict merge b.txt"),
        *("git --attr-source HEAD reset --hard", "git --config-env a.b=HOME reset --hard"),
        *("git wipe", "git status", "git reset --hard --end-of-options HEAD"),
        *(
            f"git {verb} --pathspec-from-file{file}"
            for verb in ("restore", "checkout", "checkout HEAD", "rm -f", "stash", "stash push")
            for file in ("=.git/theirs", " .git/mine", "=.git/nul --pathspec-file-nul")
        ),
        *(
            line.format(f"git restore --pathspec-from-file={source}", file)
            for file in ("a.txt", "b.txt")
            for source, line in [
                ("-", "echo {1} | {0}"),
                ("-", "printf '%s\\n' b.txt {1} | {0}"),
                ("-", "{0} <<END\n{1}\nEND"),
            ]
        ),
        *(
            "git restore --pathspec-from-file - < .git/mine",
            "git stash --pathspec-fr=- <.git/theirs",
        ),
        "cat .git/mine | git restore --pathspec-from-file=-",
        "git diff --name-only | git restore --pathspec-from-file=-",
        "echo a.txt > .git/mine; git restore --pathspec-from-file=.git/mine",
        *("git diff | git apply -R", "git diff b.txt | git apply -R", "git diff -R | git apply"),
        *("git diff HEAD -- a.txt | git apply --rev -", "git diff | git apply -R --check"),
        *("git diff | git apply --cached", "git diff | git apply -R --exclude a.txt"),
        *("git -c pull.autoStash=true pull --ff", "git -c merge.autoStash= pull --ff"),
        "git -c branch.main.rebase=false -c pull.rebase -c rebase.autoStash pull",
        "git -c pull.autoStash=false -c merge.autoStash pull --ff",
        *("git pull --ff --autost", "git pull --ff --autostash --no-autost"),
    ]
    assert wrong_verdicts(app, commands, is_discarded, "echo mine >> b.txt") == []


def test_a_branch_may_be_set_to_rebase_when_it_pulls(app):
    owner_of(app, EDIT)
    app.git("config", "rebase.autoStash", "true")
    assert not InProcess(app).ask("git pull")
    app.git("config", "branch.main.rebase", "true")
    assert "--autostash" in InProcess(app).ask("git pull")


def test_commands_that_take_staged_lines(app):
    app.write("message", "text\n")
    owner_of(app, f"{EDIT}; git add a.txt")
    options = [
        *("--trailer a:b -m x", "--cleanup strip -m x", "--reuse-message HEAD", "-uno -m x"),
        *("--fixup HEAD", "-t message -m x", "--mess x", "-qm x", "-F message", "--no-gpg -m x"),
    ]
    commands = [f"git commit {each}{paths}" for each in options for paths in ("", " b.txt")]
    commands += ["git commit -uall -m x b.txt", "git commit --dry -m x", "git commit -nm x"]
    commands += ["git stash --staged", "git stash push -S -- a.txt", "git history fixup HEAD"]
    commands += ["git diff --cached | git apply -R", "git diff | git apply -R"]

    def is_taken(repo, output):
        return "precious" in repo.git("show", "HEAD:a.txt") or is_discarded(repo, output)

    assert wrong_verdicts(app, commands, is_taken, "echo mine >> b.txt") == []


def test_stashing_what_is_staged_leaves_other_lines_alone(app):
    owner_of(app, EDIT)
    agent = InProcess(app)
    agent.run("echo mine >> b.txt; git add b.txt")
    assert not agent.ask("git stash --staged")


def test_commands_that_rewrite_a_commit(app):
    owner_of(app, f"{EDIT}; git commit -am theirs")
    theirs = app.git("rev-parse", "HEAD")
    commands = [
        *(
            f"git rebase {options} twin"
            for options in (
                *("", "-q", "--force-rebase", "--force", "--signoff", "--no-ff", "--ignore-date"),
                *("--committer-date-is-author-date", "--whitespace=fix", "--whitespace nowarn"),
                *("--exec 'git commit --amend -m x'", "-s recursive", "--signoff --no-signoff"),
            )
        ),
        *("git history drop HEAD", "git history reword HEAD~", "git history drop --dry-run HEAD"),
        *("git update-ref HEAD HEAD~", "git update-ref -m why refs/heads/main twin"),
        *("git update-ref HEAD HEAD", "git update-ref refs/heads/twin main", "git reset --so @~"),
    ]

    def is_rewritten(repo, _):
        return theirs not in repo.git("rev-list", "main")

    assert wrong_verdicts(app, commands, is_rewritten) == []


def test_commands_that_change_the_branch(app):
    owner_of(app, "true")
    commands = [
        *("git branch -m new", "git branch --mo main new", "git branch -m twin new"),
        *("git branch -c new", "git branch --contains HEAD", "git branch -M main"),
        *("git checkout --conflict merge twin", "git switch --conflict diff3 main"),
        *("git symbolic-ref HEAD refs/heads/twin", "git symbolic-ref --short HEAD"),
        *("git symbolic-ref -m why HEAD refs/heads/main", "git update-ref --no-deref HEAD twin"),
        *("git switch --cr new", "git checkout --orp new", "git checkout -qbnew"),
    ]

    def is_switched(repo, _):
        return repo.git("branch", "--show-current") != "main"

    assert wrong_verdicts(app, commands, is_switched) == []


@pytest.mark.parametrize("command", ["git branch -m new", "git symbolic-ref HEAD refs/heads/new"])
@pytest.mark.parametrize("is_read", [True, False])
def test_a_changed_branch_is_told_truthfully(app, command, is_read):
    if "symbolic-ref" in command:
        app.git("branch", "new")
    owner, agent = owner_of(app, "true"), InProcess(app).at_work()
    if is_read:
        assert agent.insist(command) == SILENCE
    else:
        assert "from main to new during your `../job-" in agent.run_unseen(command).told
    assert "from main to new, not by you" in owner.news()
    assert agent.news() == owner.news() == ""


@pytest.mark.parametrize(
    ("command", "deed"),
    [
        ("git reset --hard HEAD~", "dropped"),
        ("git reset --hard HEAD~; git commit --allow-empty -m other", "dropped"),
        ("echo update HEAD $(git rev-parse twin) | git update-ref --stdin", "dropped"),
        ("git commit --amend -m other", "rewrote"),
        ("git rebase --signoff twin", "rewrote"),
    ],
)
def test_a_commit_that_a_script_took_is_told_to_both(app, command, deed):
    owner, agent = owner_of(app, f"{EDIT}; git commit -am theirs"), InProcess(app).at_work()
    app.git("update-ref", "refs/remotes/origin/main", "HEAD")
    theirs = app.git("rev-parse", "HEAD")[:8]
    start = (
        f"On the branch main, which was at {theirs}, "
        f"a change during claude-1's `{script_for(app, command)}` {deed} 1 commit of"
    )
    assert f"{start} codex-1 ({theirs})." in agent.run_unseen(command).told
    assert f"{start} yours ({theirs})." in owner.news()
    assert agent.news() == owner.news() == ""


@pytest.mark.parametrize("command", ["git fetch . +twin:topic", "git push -f . twin:topic"])
def test_a_branch_that_is_not_checked_out_is_followed_too(app, command):
    owner = owner_of(app, f"git switch -c topic; {EDIT}; git commit -am theirs; git switch main")
    assert "dropped 1 commit of codex-1" in InProcess(app).run(command).told
    assert "On the branch topic" in owner.news()


def test_a_commit_from_before_any_checkpoint_is_told_if_dropped_and_not_if_copied(app):
    app.git("branch", "-D", "twin")
    agent = InProcess(app).at_work()
    assert agent.run_unseen("git rebase --signoff HEAD~") == SILENCE
    assert "dropped 1 commit of a person" in agent.run_unseen("git reset --hard HEAD~").told


def test_moves_that_take_nothing_from_another_are_silent(app, other):
    owner, agent = owner_of(app, f"{EDIT}; git commit -am theirs"), InProcess(other).at_work()
    for command in (
        *("git merge main", "git reset --hard twin", "echo x >> b.txt; git commit -am mine"),
        *("git commit --amend -m again", "git rebase main", "git reset --hard HEAD~"),
    ):
        assert agent.run_unseen(command) == SILENCE, command
    agent.begin("make")
    app.git("reset", "--hard", "twin")  # the person, in another worktree than the command's
    assert agent.finish("make") == SILENCE
    assert owner.news() == ""


@pytest.mark.parametrize(
    ("meanwhile", "cause"),
    [("git add b.txt", "a change during claude-1's"), ("make", "no hook could tie")],
)
def test_a_command_that_runs_meanwhile_is_not_blamed(app, meanwhile, cause):
    owner = owner_of(app, f"{EDIT}; git commit -am theirs")
    owner.begin(meanwhile)
    InProcess(app).run_unseen("git reset --hard HEAD~")
    told = owner.finish(meanwhile).told
    assert cause in told and "dropped 1 commit of yours" in told


def test_a_git_that_lists_no_options_still_has_plain_ones_read(app, monkeypatch):
    def fail(*_):
        raise GitError("no room")

    owner_of(app, f"{EDIT}; git add a.txt")
    monkeypatch.setattr(usage, "options_of", fail)
    agent = InProcess(app)
    agent.problems = []
    assert "a.txt" in agent.ask("git reset --hard") and "a.txt" in agent.ask("git commit -m x")
    assert not agent.ask("git commit -m x b.txt")
    assert "no room" in agent.problems


def test_no_program_is_run_to_learn_of_options(app, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("history", "foreign"):
        (tmp_path / f"bin/git-{name}").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
        (tmp_path / f"bin/git-{name}").chmod(0o755)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{tmp_path}/bin")
    app.git("config", "alias.mine", f"!touch {tmp_path}/ran")
    for verb in ("history drop", "foreign", "mine"):
        InProcess(app).ask(f"git {verb} --any HEAD")
    assert usage.options_of("foreign") == []
    assert not (tmp_path / "ran").exists()


def test_a_log_encoding_changes_no_answer(app):
    owner_of(app, f"{EDIT}; git stash")
    root, tip = str(app.root), app.git("rev-parse", "HEAD")

    def answers():
        return (
            history.head_log(root),
            history.stashes(root),
            history.parents_between(root, [f"{tip}~"], [tip]),
            history.authorship(root, [tip]),
        )

    before = answers()
    app.git("config", "i18n.logOutputEncoding", "UTF-16")
    assert answers() == before
    assert "a stash of codex-1" in InProcess(app).ask("git stash drop")
    app.write("mine.txt", "mine\n")
    done = app.run("commit", "--as", "user", "-m", "mine", "mine.txt")
    assert done.returncode == 0, done.stderr
