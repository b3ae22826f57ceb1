import json
import subprocess
from pathlib import Path

import pytest

from editors import programs

FILE = "a.txt"

pytestmark = pytest.mark.heavy


def test_neovim_gets_the_same_warning_with_no_plugin(app, other, agent):
    agent(other).call("claim_files", paths=[FILE], reason="Fixing the login limits")
    other.change(FILE, 12, 13, 14)
    nvim = [programs.tool("nvim"), "--headless", "--clean", "-n"]
    script = Path(__file__).with_name("neovim.lua")
    output = subprocess.check_output(
        [*nvim, "-l", script, programs.ELBOWROOM, FILE, other.root],
        cwd=app.root,
    )
    [warning] = json.loads(output)
    assert (warning["source"], warning["code"], warning["lnum"]) == ("elbowroom", "conflict", 12)
    assert "claude" in warning["message"]
    assert "fix-login" in warning["message"]
