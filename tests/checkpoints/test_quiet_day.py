"""Ordinary work draws no refusal, and no word of a loss."""

import subprocess
import sys

import pytest

from support.in_process import InProcess, lost
from support.repos import Repo

FORMAT = f"{sys.executable} -m ruff format -q --no-cache --isolated ."
UNTIDY = """\
def total( items,tax ):
  prices=[ item['price'] for item in items if item['price'] is not None and item['count']>0 and tax ]
  if not prices: return 0
  #add the tax
  return sum( prices )*( 1+tax )+0XFF+1E3
names = {'a':1,
   'b':2}
x = 1.; y = U'it'
again=[ item['price'] for item in items if item['price'] is not None and item['count']>0 and taxes ]
"""  # noqa: E501


class Quiet(InProcess):
    def fire(self, name, payload):
        heard = super().fire(name, payload)
        assert not heard.refusal, payload.get("tool_input")
        assert "lost" not in heard.told, payload.get("tool_input")
        return heard

    def does(self, *commands):
        for command in commands:
            self.run(command)

    def next_turn(self):
        self.send("stop")
        self.prompt()


@pytest.fixture
def ann(app):
    return Quiet(app).at_work()


@pytest.fixture
def bob(app, ann):
    return Quiet(app, "codex").at_work()


def all_is_quiet(*agents):
    for agent in agents:
        agent.next_turn()
        agent.news()
    # Lines that were only probably the actor's own are listed, though nobody is told.
    return all(credit.during for kept in lost(agents[0].repo) for credit in kept.loss.authors)


OWN_WORK = (
    *("echo one >> a.txt", "git checkout -- a.txt", "echo two >> a.txt", "git stash push a.txt"),
    *("git stash pop", "git restore a.txt", "echo three > c.txt", "mv c.txt d.txt", "rm d.txt"),
    *("echo four >> a.txt", "git commit -m four a.txt", "sed -i s/four/five/ a.txt"),
    *("git commit --amend -m five a.txt", "git reset --soft HEAD~1", "git restore -S a.txt"),
    *("git stash push a.txt", "git stash drop", "mkdir x && echo six > x/y.txt", "mv x z"),
    *("cp -r z w", "git add z", "git mv z/y.txt z/v.txt", "git rm -f z/v.txt", "rm -rf w"),
    *("sed -i 5d a.txt", "git checkout a.txt", "rm a.txt", "git checkout a.txt"),
    *("git mv a.txt e.txt", "echo seven >> e.txt", "git mv e.txt a.txt", "git checkout HEAD a.txt"),
)


def test_an_agent_does_as_it_likes_with_its_own_work(app, ann, bob):
    bob.edit("b.txt", "line 9", "bob's")
    ann.does(*OWN_WORK)
    assert all_is_quiet(ann, bob)


def test_agents_in_their_own_worktrees(app, other, ann):
    bob = Quiet(other).at_work()
    for step in ("echo {} >> a.txt", "git stash && git stash pop", "git reset --hard"):
        ann.run(step.format("ann"))
        bob.run(step.format("bob"))
    bob.does("echo bob >> b.txt", "git commit -am bob", "git reset --hard HEAD~1", "git clean -fd")
    ann.does(
        "git worktree add ../trial", "echo try > ../trial/t", "git worktree remove -f ../trial"
    )
    assert all_is_quiet(ann, bob)


@pytest.mark.parametrize("join", ["merge fix-login", "rebase fix-login", "pull -r . fix-login"])
def test_resolving_a_conflict(app, other, ann, join):
    bob = Quiet(other).at_work()
    bob.does("sed -i '5s/.*/bob/' a.txt b.txt", "echo new > c.txt", "git add -A; git commit -m bob")
    ann.does("sed -i '5s/.*/ann/' a.txt", "git commit -am ann", f"git {join}")
    assert "<<<<<<<" in app.read("a.txt")
    verb = "merge" if "merge" in join else "rebase"
    ann.does(f"git {verb} --abort", f"git {join}", "git checkout --theirs a.txt")
    ann.does("git checkout -m a.txt", "sed -i '/^[<=>]\\{7\\}/d' a.txt", "git add a.txt")
    ann.does(f"GIT_EDITOR=true git {verb} --continue")
    assert app.git("status", "--porcelain") == ""
    assert all_is_quiet(ann, bob)


def test_a_stash_of_lines_that_no_hook_saw(app, ann):
    ann.does("echo one >> a.txt && git stash", "git stash pop", "git checkout a.txt")
    assert all_is_quiet(ann)


def test_a_conflict_from_ones_own_stash(app, ann):
    ann.does("sed -i '5s/.*/one/' a.txt", "git stash", "sed -i '5s/.*/two/' a.txt")
    ann.does("git commit -am two", "git stash pop", "git checkout --theirs a.txt")
    ann.does("git reset --hard", "git stash drop")
    assert all_is_quiet(ann)


@pytest.mark.parametrize(
    "undo",
    [
        "git reset HEAD~1",
        "git revert -n HEAD",
        "git checkout HEAD~1 -- a.txt",
        "git show -R | git apply",
        "git reset --hard HEAD~1 && git cherry-pick -n ORIG_HEAD",
    ],
)
def test_discarding_what_git_brought(app, ann, undo):
    ann.does("sed -i '5s/.*/one/' a.txt && git commit -am one", undo)
    assert app.git("status", "--porcelain")
    ann.does("git reset --hard")
    assert all_is_quiet(ann)


def test_a_formatter_over_each_others_lines(app, ann, bob):
    ann.write("m.py", UNTIDY)
    bob.run(FORMAT)
    assert app.read("m.py") != UNTIDY
    assert all_is_quiet(ann, bob)
    ann.run("rm m.py")
    assert all_is_quiet(ann, bob)


def test_a_formatter_over_committed_lines_leaves_nobodys_work(app, ann, bob):
    app.write("m.py", UNTIDY)
    app.commit()
    bob.run(FORMAT)
    ann.run("git checkout m.py")
    assert all_is_quiet(ann, bob)


def test_a_generator_that_each_runs(app, ann, bob):
    for agent in (ann, bob, ann):
        agent.run_unseen("date +%N > made.txt; head -c 99 /dev/zero > made.bin")
    assert all_is_quiet(ann, bob)


def test_changing_lines_that_were_read_after_their_turn(app, ann, bob):
    ann.run("printf 'one\\ntwo\\nthree\\n' >> a.txt")
    ann.send("stop")
    bob.edit("a.txt", "one", "uno")
    bob.read("a.txt")
    bob.run("sed -i s/two/dos/ a.txt")
    bob.run_unseen("sed -i /three/d a.txt")
    assert all_is_quiet(ann, bob)


def test_a_person_edits_and_commits_between_calls(app, ann):
    ann.edit("a.txt", "line 5", "ann's")
    ann.next_turn()
    app.change("a.txt", 100)
    ann.next_turn()
    app.change("a.txt", 100, to="again")
    ann.edit("a.txt", "again 100", "as asked")
    app.commit()
    ann.does("echo more >> a.txt", "git checkout a.txt", "echo more >> b.txt")
    app.git("stash")
    ann.next_turn()
    app.git("stash", "pop")
    ann.does("git checkout b.txt")
    assert all_is_quiet(ann)


def test_a_person_commits_in_part_and_pulls(app, tmp_path, ann):
    app.git("clone", "-q", ".", tmp_path / "origin")
    origin = Repo(tmp_path / "origin")
    origin.change("a.txt", 200)
    origin.commit()
    ann.does("echo one >> a.txt", "echo two >> b.txt")
    app.git("commit", "-m", "b", "b.txt")
    ann.does(f"git pull --rebase --autostash {origin.root} main", "git checkout a.txt")
    assert "changed 200" in app.read("a.txt")
    assert all_is_quiet(ann)


def test_a_parent_discards_its_subagents_work(app, ann):
    child = Quiet(app, session=ann.session, subagent="helper")
    child.run("echo try >> a.txt")
    child.send("SubagentStop")
    ann.run("git checkout a.txt")
    assert all_is_quiet(ann)


def test_a_formatter_in_a_commit_hook(app, ann, bob):
    app.write(".git/hooks/pre-commit", f"#!/bin/sh\n{FORMAT}\ngit add m.py\n")
    (app / ".git/hooks/pre-commit").chmod(0o700)
    ann.write("m.py", UNTIDY)
    app.commit()
    assert app.read("m.py") != UNTIDY
    assert all_is_quiet(ann, bob)


@pytest.mark.parametrize(
    "tidy_up",
    [
        "git switch -c side; git commit -am side; git switch main",
        "git commit -am one; sed -i s/one/uno/ a.txt",
        "git commit -am one; git mv a.txt c.txt; git commit -m moved",
        "git stash; git switch -c side; git stash pop",
        "git stash; git stash branch side",
        "git stash; git stash apply; git commit -am one; git stash drop",
        "mkdir x; mv a.txt x/",
        "tail -1 a.txt >> b.txt; git checkout a.txt",
        "git rm --cached a.txt",
        "chmod +x a.txt",
        "sed -i 's/$/\\r/' a.txt",
        "sort -o a.txt a.txt",
    ],
)
def test_what_only_moves_anothers_lines(app, ann, bob, tidy_up):
    ann.run("echo one >> a.txt")
    ann.next_turn()
    subprocess.run(["bash", "-ec", tidy_up], cwd=app.root, check=True, capture_output=True)
    assert all_is_quiet(ann, bob)


def test_a_stash_that_is_dropped_after_its_lines_were_committed_and_changed(app, ann, bob):
    ann.does("echo one >> a.txt", "git stash", "git stash apply", "git commit -am one")
    ann.does("sed -i s/one/uno/ a.txt")
    app.git("stash", "drop")
    assert all_is_quiet(ann, bob)


def test_a_moved_worktree(app, other, ann):
    Quiet(other).at_work().run("echo one >> a.txt")
    ann.run_unseen(f"git worktree move {other.root} ../moved")
    assert all_is_quiet(ann)


def test_own_files_that_are_not_kept(app, ann):
    ann.write(".env", "A=1\n")
    ann.edit(".env", "A=1", "A=2")
    ann.does("head -c 9 /dev/zero > x.bin", "ln -s a.txt link", "git stash -u", "git stash pop")
    ann.does("mv x.bin y.bin", "rm .env y.bin link")
    assert all_is_quiet(ann)


def test_anothers_binary_file_is_renamed_and_committed(app, ann):
    app.write("x.bin", "\0one")
    app.write("z.bin", "\0two")
    ann.next_turn()
    ann.run_unseen("mv x.bin y.bin; touch z.bin")
    ann.does("git add -A && git commit -m pictures")
    assert all_is_quiet(ann)
