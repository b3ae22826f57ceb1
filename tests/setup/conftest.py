import os
import shutil

import pytest

from elbowroom.cli import parser


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A user who has no agent yet."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def command(app, capsys, monkeypatch, tmp_path):
    """Runs a command in this process, with no agent on PATH. Gives its status and its output."""
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("git", "sh", "sleep"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", os.fspath(programs))

    def run(*arguments, repo=app, status=0):
        returned = parser.run(["-C", str(repo.root), *arguments])
        output = "".join(capsys.readouterr())
        assert returned == status, output
        return output

    return run
