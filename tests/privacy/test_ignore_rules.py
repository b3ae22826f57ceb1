"""A long-lived process notices every way in which a file can become ignored."""

import os
import shutil

import pytest

from elbowroom import system
from elbowroom.repo.room import Room
from support.files import under
from support.waiting import wait_for


def settle(folder):
    """The stamp of a file just written changes by itself, which would hide a missing one."""
    files = [str(file) for file in under(folder) if file.is_file()]
    wait_for(lambda: not any(stamp[3] for stamp in map(system.stamp, files) if stamp))


def through_excludes_file(repo, outside, monkeypatch):
    repo.git("config", "core.excludesFile", outside / "empty")
    return lambda: (outside / "empty").write_text("*.local\n")


def through_missing_file_in_home(repo, outside, monkeypatch):
    monkeypatch.setenv("HOME", str(outside))
    repo.git("config", "--global", "core.excludesFile", "~/later")
    return lambda: (outside / "later").write_text("*.local\n")


def through_relative_file(repo, outside, monkeypatch):
    repo.git("config", "core.excludesFile", "mine")
    return lambda: repo.write("mine", "*.local\n")


def through_link(repo, outside, monkeypatch):
    (outside / "link").symlink_to(outside / "empty")
    repo.git("config", "core.excludesFile", outside / "link")
    return lambda: (outside / "empty").write_text("*.local\n")


def naming_rules(repo, outside, file):
    return lambda: repo.git("config", "-f", file, "core.excludesFile", outside / "rules")


def through_nested_include(repo, outside, monkeypatch):
    repo.git("config", "include.path", outside / "first")
    repo.git("config", "-f", outside / "first", "include.path", "second")
    return naming_rules(repo, outside, outside / "second")


def through_include_for_a_branch(repo, outside, monkeypatch):
    naming_rules(repo, outside, outside / "work")()
    repo.git("config", "includeIf.onbranch:work.path", outside / "work")
    return lambda: repo.git("symbolic-ref", "HEAD", "refs/heads/work")


def through_system_config(repo, outside, monkeypatch):
    monkeypatch.delenv("GIT_CONFIG_NOSYSTEM")
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(outside / "system"))
    return naming_rules(repo, outside, outside / "system")


def through_worktree_config(repo, outside, monkeypatch):
    repo.git("config", "extensions.worktreeConfig", "true")
    repo.git("config", "--worktree", "core.excludesFile", outside / "empty")
    return lambda: (outside / "empty").write_text("*.local\n")


@pytest.fixture
def outside(tmp_path):
    (folder := tmp_path / "outside").mkdir()
    (folder / "empty").write_text("")
    (folder / "rules").write_text("*.local\n")
    return folder


@pytest.mark.parametrize(
    "prepare",
    [
        through_excludes_file,
        through_missing_file_in_home,
        through_relative_file,
        through_link,
        through_nested_include,
        through_include_for_a_branch,
        through_system_config,
        through_worktree_config,
    ],
)
def test_a_newly_ignored_file_may_not_be_stored(other, outside, tmp_path, monkeypatch, prepare):
    ignore = prepare(other, outside, monkeypatch)
    settle(tmp_path)
    room = Room(str(other.root))
    assert room.may_store(room.here, "db.local")
    stamp_for_checkpoints = room.git.ignore_rules_stamp(room.here, [])
    ignore()
    assert not room.may_store(room.here, "db.local")
    assert room.git.ignore_rules_stamp(room.here, []) != stamp_for_checkpoints


def test_a_file_that_a_rule_covers_is_ignored_once_it_is_untracked(app, tmp_path):
    app.write(".gitignore", "a.txt\n")
    settle(tmp_path)
    room = Room(str(app.root))
    assert room.may_store(room.here, "a.txt")
    app.git("rm", "-q", "--cached", "a.txt")
    assert not room.may_store(room.here, "a.txt")


def test_a_change_to_the_attributes_file_is_noticed(app, outside, tmp_path):
    app.git("config", "core.attributesFile", outside / "empty")
    settle(tmp_path)
    room = Room(str(app.root))
    assert room.git.attributes(room.here, ["a.txt"]) == {"a.txt": {}}
    (outside / "empty").write_text("*.txt merge=union\n")
    assert room.git.attributes(room.here, ["a.txt"]) == {"a.txt": {"merge": "union"}}


def test_git_is_not_asked_again_while_no_rule_changes(app, outside, tmp_path, monkeypatch):
    through_nested_include(app, outside, monkeypatch)()
    log = outside / "log"
    (outside / "git").write_text(f'#!/bin/sh\necho >>"{log}"\nexec {shutil.which("git")} "$@"\n')
    (outside / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{outside}{os.pathsep}{os.environ['PATH']}")
    settle(tmp_path)
    room = Room(str(app.root))
    assert room.may_store(room.here, "a.txt")
    log.unlink()
    os.utime(app / ".git/index")
    again = Room(str(app.root))
    assert again.may_store(again.here, "a.txt")
    assert not log.exists()
