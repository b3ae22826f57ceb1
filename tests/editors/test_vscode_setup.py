"""Set Up Agents, for somebody who has installed nothing but the extension."""

import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from elbowroom import __version__
from support.repos import Repo
from support.waiting import PATIENCE_SECONDS, wait_for

LIST = ".git/elbowroom-hosts"

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("vscode"), pytest.mark.real_starts]


def set_up(window, choice, answer):
    window.command("notifications.clearAll")
    window.command("elbowroom.setUpAgents")
    window.pick(choice)
    expect(window.notifications).to_contain_text(answer)


def in_terminal(window, line, *shell_arguments):
    """Types a line into a new terminal, and gives what it prints."""
    output = window.vscode.home / "terminal.txt"
    output.unlink(missing_ok=True)
    options = {"shellPath": "/bin/bash", "shellArgs": shell_arguments}
    typed = f"({line}) >{output}.part 2>&1; mv {output}.part {output}; exit"
    window.evaluate(
        f"vscode.window.createTerminal({json.dumps(options)}).sendText({json.dumps(typed)})"
    )
    wait_for(output.exists, line)
    return output.read_text()


def test_each_repository_of_a_window_is_set_up_and_named(vscode, tmp_path):
    app, library = (Repo.create(tmp_path / name) for name in ("app", "library"))
    (tmp_path / "drafts").mkdir()
    workspace = tmp_path / "all.code-workspace"
    folders = [{"path": name} for name in ("app", "library", "drafts")]
    workspace.write_text(json.dumps({"folders": folders}))
    vscode.use_program()
    window = vscode.open(app.root, workspace=workspace)
    expect(window.notifications).to_contain_text("guard your agents' edits in app and library?")
    window.picture("set-up-offer")

    window.command("elbowroom.setUpAgents")
    expect(window.pick_list).to_contain_text("Only drafts")
    window.picture("set-up-choices")
    window.page.keyboard.press("Escape")
    set_up(window, "Only app", "has set up your agents in app.")
    assert (app / LIST).exists() and not (library / LIST).exists()
    set_up(window, "These Repositories", "has set up your agents in app and library.")
    assert "copilot" in library.read(LIST)
    set_up(window, "These Repositories", "already set up in app and library.")
    window.picture("set-up-done")
    assert not any((tmp_path / "drafts").iterdir())

    (app / LIST).unlink()
    (app / LIST).mkdir()
    (library / LIST).unlink()
    set_up(window, "These Repositories", f"In app: {LIST} was left alone")
    assert "copilot" in library.read(LIST)


def test_the_private_copy_runs_in_terminals_and_outside_the_editor(vscode, app):
    launcher = vscode.home / ".local/bin/elbowroom"
    outside = os.environ | {"HOME": str(vscode.home), "PATH": f"{launcher.parent}:{os.defpath}"}
    window = vscode.open(app.root)
    expect(window.status).to_contain_text("0 peers", timeout=3000 * PATIENCE_SECONDS)
    assert __version__ in in_terminal(window, "elbowroom --version")
    assert __version__ in in_terminal(window, "elbowroom --version", "-l")

    set_up(window, "This Repository", "has set up your agents in app.")
    doctor = subprocess.run(
        "elbowroom doctor", shell=True, cwd=app.root, env=outside, capture_output=True, text=True
    )
    assert doctor.returncode == 0 and "hooks ran" in doctor.stdout, doctor
    assert "Nothing to change" in in_terminal(window, "elbowroom init")

    assert "Deleted ~/.local/bin/elbowroom" in in_terminal(window, "elbowroom init --undo")
    assert not launcher.exists()
