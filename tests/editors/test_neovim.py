import json
import os
import subprocess
from pathlib import Path

import pytest

from editors import programs
from editors.story import FILE

pytestmark = pytest.mark.heavy


def test_neovim_gets_the_same_warning_with_no_plugin(story, tmp_path):
    story.agent_arrives()
    story.they_change_lines_12_to_14()
    nvim = [programs.tool("nvim"), "--headless", "--clean", "-n"]
    script = Path(__file__).with_name("neovim.lua")
    output = subprocess.check_output(
        [*nvim, "-l", script, programs.ELBOWROOM, FILE, story.theirs],
        cwd=story.mine,
        env=os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")},
    )
    [warning] = json.loads(output)
    assert (warning["source"], warning["code"], warning["lnum"]) == ("elbowroom", "conflict", 12)
    assert "claude" in warning["message"]
    assert "fix-login" in warning["message"]
