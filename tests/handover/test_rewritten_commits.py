"""A commit keeps its authors, and is shown by its present id, whoever rewrites it."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from elbowroom.authorship import commit_copies
from support.in_process import InProcess, room_of
from support.repos import Repo


def committer(repo, host="claude", line=10, subject="Add the type", path="a.txt"):
    agent = InProcess(repo, host).at_work()
    agent.edit(path, f"line {line}", f"by {host}")
    agent.run(f"git commit -qam '{subject}'")
    agent.send("stop")
    return agent


def shell(repo, command):
    subprocess.run(["bash", "-ec", command], cwd=repo.root, check=True, capture_output=True)


def authors(repo, name="HEAD"):
    commit = repo.git("rev-parse", name)
    with room_of(repo) as room:
        return {
            each and each.name for each in commit_copies.authors(room, [commit]).get(commit, ())
        }


def logged(repo):
    found = json.loads(repo.run("log", "--json").stdout)["turns"]
    return [(turn["agent"], commit["id"]) for turn in found for commit in turn["commits"]]


def move_on(repo):
    repo.change("b.txt", 200)
    repo.commit("Elsewhere")


REWRITES = {
    "rebase": "git rebase main",
    "rebase by patches": "git rebase --apply main",
    "pull": "git pull --rebase . main",
    "reword": "git commit --amend -m 'Other words'",
    "new date": "git rebase --ignore-date main && git commit --amend --reset-author -m New",
    "cherry-pick": "old=$(git rev-parse @); git reset --hard main; git cherry-pick $old",
    "commit again": "git reset --soft @~ && git commit -m Again",
}


@pytest.mark.parametrize("by", ["agent", "person"])
@pytest.mark.parametrize("how", REWRITES)
def test_whoever_rewrites_a_commit_is_not_its_author(app, other, how, by):
    author, old = committer(other), other.git("rev-parse", "HEAD")
    move_on(app)
    if by == "agent":
        rewriter = InProcess(other, "codex").at_work()
        rewriter.insist(REWRITES[how])
        rewriter.send("stop")
    else:
        shell(other, REWRITES[how])
    new = other.git("rev-parse", "HEAD")
    assert new != old
    assert logged(app) == [("claude-1", new)]
    [hit] = json.loads(app.run("search", "--json", new[:8]).stdout)["results"]
    assert hit["author"] == "claude-1" and new in hit["content"]
    stranger = InProcess(other, "gemini")
    assert f"Committed: {new[:7]}" in stranger.start().told
    assert "a commit of claude-1" in stranger.ask("git commit --amend -m Mine")
    author.prompt()
    assert author.ask("git commit --amend -m Better") == ""


@pytest.mark.parametrize("by_hand", ["", "git commit --no-edit -C REBASE_HEAD;"])
def test_a_rebase_that_resolves_a_conflict_keeps_each_sides_author(app, other, by_hand):
    committer(other)
    committer(app, "codex")
    InProcess(other, "gemini").at_work().insist(
        "git rebase main; git checkout --ours a.txt; sed -i 's/by codex/both/' a.txt; "
        f"git add a.txt; {by_hand} GIT_EDITOR=true git rebase --continue"
    )
    assert (authors(other), authors(other, "@~")) == ({"claude-1"}, {"codex-1"})


SQUASHES = [
    "git reset --soft main && git commit -m All",
    "GIT_SEQUENCE_EDITOR=\"sed -i '2,3s/^pick/fixup/'\" git rebase -i main",
    "git checkout -b all main && git merge --squash fix-login && git commit -m All",
]


@pytest.mark.parametrize("by", ["agent", "person"])
@pytest.mark.parametrize("squash", SQUASHES)
def test_a_squashed_commit_belongs_to_all_whose_commits_it_holds(app, other, squash, by):
    first = committer(other, subject="One")
    committer(other, "codex", 50, "Two")
    third = InProcess(other, "gemini").at_work()
    third.read("a.txt")
    third.edit("a.txt", "by codex", "by gemini")
    third.run("git commit -qam Three")
    third.send("stop")
    if by == "agent":
        InProcess(other, "qwen").at_work().insist(squash)
    else:
        shell(other, squash)
    other.git("branch", "-D", "fix-login", check=False)  # unless it is checked out
    everybody = ["claude-1", "codex-1", "gemini-1"]
    assert logged(app) == [(name, other.git("rev-parse", "HEAD")) for name in everybody]
    move_on(app)
    shell(other, "git rebase main")
    assert authors(other) == set(everybody)
    first.prompt()
    assert re.findall(r"a commit of (\S+)\.", first.ask("git reset --hard main")) == everybody[1:]


def test_a_commit_that_was_squashed_in_another_clone_is_known(app, other, tmp_path):
    committer(other, subject="One")
    committer(other, "codex", 50, "Two")
    app.git("clone", "-q", app.root, tmp_path / "forge")
    shell(
        Repo(tmp_path / "forge"), "git merge --squash origin/fix-login; git commit -m 'Both (#1)'"
    )
    app.git("pull", "-q", tmp_path / "forge", "main")
    app.git("worktree", "remove", other.root)
    app.git("branch", "-D", "fix-login")
    tip = app.git("rev-parse", "HEAD")
    assert logged(app) == [("claude-1", tip), ("codex-1", tip)]
    assert "Both (#1)" in app.run("log").stdout


def test_one_who_amends_with_lines_of_their_own_is_an_author_too(app):
    first, second = committer(app), InProcess(app, "codex").at_work()
    second.edit("a.txt", "line 50", "more")
    second.insist("git commit -qa --amend --no-edit")
    assert authors(app) == {"claude-1", "codex-1"}
    assert second.ask("git commit --amend -m x") == first.ask("git commit --amend -m y") == ""


@pytest.mark.parametrize(
    "command", ["echo same >> a.txt", "sed -i 10d a.txt", "rm b.txt", "printf 'a\\0' > logo.png"]
)
@pytest.mark.parametrize("is_one_call", [False, True])
def test_the_same_change_made_twice_is_no_copy(app, other, command, is_one_call):
    for repo, host in ((other, "claude"), (app, "codex")):
        agent, steps = (
            InProcess(repo, host).at_work(),
            [command, "git add -A", f"git commit -m {host}"],
        )
        for step in [" && ".join(steps)] if is_one_call else steps:
            agent.insist(step)
    assert (authors(other), authors(app)) == ({"claude-1"}, {"codex-1"})


def test_commits_of_one_second_and_subject_are_told_apart(app, other, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2020-01-01T00:00:00")
    committer(other, subject="wip")
    committer(other, "codex", 50, "wip")
    move_on(app)
    shell(other, "git rebase main")
    assert (authors(other, "@~"), authors(other)) == ({"claude-1"}, {"codex-1"})


def test_a_line_that_an_ancestor_also_added_makes_no_copy(app):
    committer(app)
    app.change("a.txt", 10)
    app.commit()
    app.write("a.txt", app.read("a.txt") + "by claude\n")
    app.commit()
    assert authors(app) == set()


@pytest.mark.parametrize("path", ["logo.png", 'odd "näme"\t.txt'])
def test_any_file_is_followed_whatever_gits_settings(app, other, path):
    for setting in ("diff.noprefix", "log.showSignature", "diff.mnemonicPrefix", "log.decorate"):
        app.git("config", setting, "true")
    app.git("config", "color.ui", "always")
    agent = InProcess(other).at_work()
    agent.write(path, "a\0b" if path == "logo.png" else "text\n")
    agent.run("git add -A && git commit -qm Add")
    shell(app, "git merge --squash fix-login && git commit -m Squash")
    assert authors(app) == {"claude-1"}


def test_a_commit_that_an_earlier_release_recorded_is_followed(app, other):
    committer(other)
    with closing(sqlite3.connect(app / ".git/elbowroom/history/space.db")) as history, history:
        history.execute("UPDATE commit_authors SET originals = NULL, fingerprint = NULL")
        history.execute("DELETE FROM commit_marks")
    move_on(app)
    shell(other, "git rebase main")
    assert logged(app) == [("claude-1", other.git("rev-parse", "HEAD"))]
