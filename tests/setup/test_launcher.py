"""With the extension's private copy, `init` gives shells outside the editor an `elbowroom`."""

import subprocess
import sys

import pytest

from setup.settings import tree
from support.repos import Repo

SCRIPT = "#!/bin/sh\n# Elbowroom's launcher\necho private\n"
INIT = ("init", "--host", "claude")


@pytest.fixture
def installed(command, home, tmp_path, monkeypatch):
    """Where the launcher goes, when this program lies in the extension's storage."""
    (tmp_path / "storage/bin").mkdir(parents=True)
    (tmp_path / "storage/bin/elbowroom").write_text(SCRIPT)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "storage/environment"))
    return home / ".local/bin/elbowroom"


@pytest.mark.parametrize("scope", [[], ["--user"]])
def test_it_runs_and_goes_with_the_last_repository(command, installed, home, tmp_path, scope):
    elsewhere = Repo.create(tmp_path / "elsewhere")
    assert "add ~/.local/bin to your PATH" in command(*INIT, *scope)
    assert subprocess.check_output([installed], text=True) == "private\n"
    assert "Nothing to change" in command(*INIT, *scope)
    command(*INIT, repo=elsewhere)
    command("init", "--undo", *scope)
    assert installed.exists()
    command("init", "--undo", repo=elsewhere)
    assert tree(home) == {}


def test_it_is_renewed_though_it_is_on_the_path(command, installed, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(installed.parent), prepend=":")
    assert "your PATH" not in command(*INIT)
    (tmp_path / "storage/bin/elbowroom").write_text(SCRIPT.replace("private", "newer"))
    assert "of yours" not in command(*INIT)
    assert subprocess.check_output([installed], text=True) == "newer\n"


@pytest.mark.parametrize("kind", ["file", "link", "dead link"])
def test_the_users_own_is_neither_replaced_nor_removed(command, installed, tmp_path, kind):
    installed.parent.mkdir(parents=True)
    if kind == "file":
        installed.write_text("mine")
    else:
        installed.symlink_to(tmp_path / ("storage/bin/elbowroom" if kind == "link" else "gone"))
    before = installed.lstat()
    for arguments in (INIT, ("init", "--undo")):
        assert ".local" not in command(*arguments)
    assert (installed.lstat().st_ino, installed.lstat().st_size) == (before.st_ino, before.st_size)
    assert (tmp_path / "storage/bin/elbowroom").read_text() == SCRIPT


def test_none_is_written_beside_the_users_own_or_for_one_worktree(command, installed, tmp_path):
    command(*INIT, "--worktree")
    (tmp_path / "bin/elbowroom").touch(0o755)
    command(*INIT)
    assert not installed.exists()
