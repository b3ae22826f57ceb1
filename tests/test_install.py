"""The package as users get it: installed into a new environment, far from the checkout."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest
from mcp import StdioServerParameters

from support.agent import Agent
from support.editor import Editor
from support.repos import Repo
from support.waiting import PATIENCE_SECONDS

ROOT = Path(__file__).resolve().parents[1]

pytestmark = [pytest.mark.heavy, pytest.mark.real_starts]


def run(*command, cwd, status=0):
    result = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT, cwd=folder)
    [built] = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository of what a commit would hold now, so that uncommitted work is tested too."""
    repository = Repo.create(folder / "source")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            repository.write(name, (ROOT / name).read_bytes())
    repository.commit()
    return f"git+{repository.root.as_uri()}"


@pytest.mark.parametrize(
    ("installer", "source"),
    [
        (["uv", "tool", "install"], wheel),
        (["pipx", "install", "--backend=pip", "--pip-args=--no-compile"], git_url),
    ],
    ids=["uv-wheel", "pipx-git"],
)
def test_a_new_users_path(installer, source, tmp_path, monkeypatch, request):
    package = source(tmp_path)
    home = tmp_path / "new user"
    (home / ".claude").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    for name in ("PIPX_HOME", "UV_TOOL_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "tools"))
    for name in ("PIPX_BIN_DIR", "UV_TOOL_BIN_DIR"):
        monkeypatch.setenv(name, str(home / "bin"))
    run(sys.executable, "-m", *installer, "--python", sys.executable, package, cwd=tmp_path)
    elbowroom = str(home / "bin" / "elbowroom")

    assert "conflict" in run(elbowroom, "demo", "--dir", "demo", cwd=tmp_path)
    app = tmp_path / "demo" / "app"
    report = run(elbowroom, "check", "--json", cwd=app, status=1)
    assert "conflict" in [collision["kind"] for collision in json.loads(report)["collisions"]]

    run(elbowroom, "init", "--host", "claude", cwd=app)

    monkeypatch.setattr("support.repos.ELBOWROOM", [elbowroom])
    window = Editor(app)
    request.addfinalizer(window.quit)
    window.wait(lambda: window.state["collisions"])

    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["elbowroom"]
    assert server["command"] == elbowroom
    agent = Agent(StdioServerParameters(**server, cwd=app, env=dict(os.environ)))
    request.addfinalizer(agent.quit)
    agent.call("claim_files", paths=["newcomer.txt"], reason="Trying it out")

    [entry] = json.loads((home / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
    start = json.dumps({"hook_event_name": "SessionStart", "cwd": str(app), "session_id": "new"})
    command = entry["hooks"][0]["command"]
    answer = subprocess.check_output(command, shell=True, input=start, text=True, cwd=app)
    assert "additionalContext" in answer
    run(elbowroom, "doctor", cwd=app)

    ui = subprocess.Popen([elbowroom, "ui", "0"], cwd=app, stdout=subprocess.PIPE, text=True)
    with ui, ExitStack() as stack:
        stack.callback(ui.terminate)
        url = re.search(r"http://\S+", ui.stdout.readline())[0]
        page = httpx2.get(url, follow_redirects=True, trust_env=False, timeout=PATIENCE_SECONDS)
        assert "<title>Elbowroom" in page.text


def test_every_platform_has_wheels_of_the_locked_libraries():
    run(sys.executable, ROOT / "scripts" / "wheels.py", cwd=ROOT)


# In the group of the other tests that build the extension, so that no two builds overlap.
@pytest.mark.xdist_group("vscode")
def test_the_run_script_prints_collisions_when_there_is_no_terminal(tmp_path):
    script = [sys.executable, ROOT / "scripts" / "run"]
    assert "conflict" in run(*script, cwd=tmp_path)
    run(sys.executable, "-m", "elbowroom", "demo", "--dir", "demo", cwd=tmp_path)
    assert "conflict" in run(*script, "demo/app", cwd=tmp_path)
