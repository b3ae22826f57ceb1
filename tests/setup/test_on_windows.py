"""The hook commands that `init` writes on Windows, run by PowerShell as each host runs them."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from elbowroom.hosts import failure_log
from elbowroom.setup import host_entries
from support import powershell
from support.hooked import Hooked
from support.in_process import InProcess
from support.repos import numbered

PROGRAM = Path(sys.executable).with_name("elbowroom")
NAME = "größe 日本.txt"


@pytest.fixture
def on_windows(monkeypatch):
    monkeypatch.setattr(host_entries, "ON_WINDOWS", True)
    monkeypatch.setenv("ELBOWROOM_SERVICE", "off")


def installed(program, host):
    before = next(iter(host_entries.hooks([str(program)], host).values()))
    [hook] = before.get("hooks", [before])
    assert host != "claude" or hook["shell"] == "powershell"
    return hook.get("powershell", hook["command"])


def fire(way, command, payload, app, home):
    data = json.dumps(payload, ensure_ascii=False).encode()
    if way != "stdin":
        (home / "payload.json").write_bytes(data)
        # Windows PowerShell 5 reads the file in the system's code page.
        encoding = " -Encoding Latin1" if way == "piped by version 5" else ""
        command = (
            "$OutputEncoding = [System.Text.Encoding]::UTF8; "
            f"Get-Content -LiteralPath '{home}/payload.json' -Raw{encoding}"
            f" | & {{ $input | {command} }}"
        )
    done = powershell.run(command, app.root, home, data if way == "stdin" else b"")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.heavy
@pytest.mark.usefixtures("on_windows")
@pytest.mark.parametrize(
    ("file_of", "host", "way"),
    [
        ("cursor", "cursor", "piped by version 5"),
        ("claude", "cursor", "piped"),
        ("claude", "claude", "stdin"),
        ("copilot", "copilot", "stdin"),
    ],
)
def test_a_write_is_stopped_until_the_program_is_gone(file_of, host, way, app, home):
    program = home / "Zoë\u2019s 'own' $(x) `n [1] & CALL" / "elbowroom"
    program.parent.mkdir()
    program.symlink_to(PROGRAM)
    assert not InProcess(app, "codex").write(NAME, numbered()).refusal
    agent, command = Hooked(app, host), installed(program, file_of)
    tool, arguments = agent.shell_call(f"rm '{NAME}'")
    _, payload = agent.payload("before", tool_name=tool, tool_input=arguments)

    answer = json.dumps(fire(way, command, payload, app, home), ensure_ascii=False)
    assert '"deny"' in answer and NAME in answer, failure_log.since(0)

    program.unlink()
    assert fire(way, command, payload, app, home) == {}


@pytest.mark.heavy
def test_the_plugins_command_runs_in_powershell_too(app, home, monkeypatch):
    monkeypatch.setenv("PATH", f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}")
    hooks = json.loads((Path(__file__).parents[2] / "plugin/hooks/hooks.json").read_text())
    command = hooks["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    _, payload = Hooked(app).payload("start", source="startup")
    assert "You are claude" in str(fire("stdin", command, payload, app, home))


def keep_only(event, file):
    """PowerShell starts too slowly to try every hook."""
    settings = json.loads(file.read_text())
    file.write_text(json.dumps(settings | {"hooks": {event: settings["hooks"][event]}}))


@pytest.mark.heavy
@pytest.mark.usefixtures("on_windows")
def test_doctor_pipes_into_cursors_hooks_and_init_mends_those_of_0_1_0(command, home, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *powershell.PATH]))
    for name, value in powershell.OFFLINE.items():
        monkeypatch.setenv(name, value)
    file = home / ".cursor/hooks.json"
    file.parent.mkdir()
    released = f"try {{ & '{PROGRAM}' hook cursor sessionStart }} catch {{ '{{}}' }}; exit 0"
    file.write_text(json.dumps({"version": 1, "hooks": {"sessionStart": [{"command": released}]}}))
    assert "the sessionStart hook failed" in command("doctor", status=1)

    command("init", "--host", "cursor", "--user")
    assert released not in file.read_text()
    keep_only("sessionStart", file)
    assert "there is no hook for preToolUse" in command("doctor", status=1)

    command("init", "--host", "cursor", "--user", "--undo")
    assert "elbowroom" not in (file.read_text() if file.exists() else "")


def test_claudes_hooks_of_0_1_0_pass_doctor_and_init_renews_them(command, home, monkeypatch):
    command("init", "--host", "claude", "--user")
    file = home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Edit|Write|Bash"
    file.write_text(json.dumps(settings))
    monkeypatch.setattr(host_entries, "ON_WINDOWS", True)
    assert "hooks ran" in command("doctor")

    command("init", "--host", "claude", "--user")
    [before] = json.loads(file.read_text())["hooks"]["PreToolUse"]
    assert re.match(before["matcher"], "PowerShell") and before["hooks"][0]["shell"] == "powershell"
