"""Where `elbowroom` is not on an agent's PATH, the commands that it is told still run."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from elbowroom.client import own_command
from support.hooked import Hooked


@pytest.fixture
def bare_path(monkeypatch):
    folders = [each for each in os.get_exec_path() if not shutil.which("elbowroom", path=each)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))


def test_a_loss_is_restored_by_the_command_as_told(bare_path, app):
    app.write("notes.txt", "a person's draft\n")
    app.write("tidy.sh", "rm notes.txt\n")
    agent = Hooked(app)
    agent.start()
    [command] = re.findall(r"To restore it: (.* --restore)", str(agent.run("sh tidy.sh")))
    subprocess.run(command, shell=True, cwd=app.root, check=True)
    assert app.read("notes.txt") == "a person's draft\n"


def test_a_command_on_the_path_is_left_as_it_is():
    assert own_command.runnable("Run `elbowroom plan`.") == "Run `elbowroom plan`."


def test_quoted_lines_are_left_as_they_are(bare_path, monkeypatch, tmp_path):
    program = tmp_path / "Application Support/elbowroom"
    program.parent.mkdir()
    program.touch(0o755)
    monkeypatch.setattr(sys, "executable", str(program.with_name("python")))
    quoted = "\n  12 | Run `elbowroom plan`."
    told = own_command.runnable(f"Run `elbowroom commit -m TEXT`.{quoted}")
    assert told == f"Run `'{program}' commit -m TEXT`.{quoted}"
