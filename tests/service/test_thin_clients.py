"""What clients load while the service answers, and the hook commands that `init` writes."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from elbowroom.setup import host_entries
from support import services
from support.hooked import Hooked

pytestmark = pytest.mark.real_starts

PROGRAM = str(Path(sys.executable).with_name("elbowroom"))
RELEASED = "{} hook claude PreToolUse || echo '{{}}'; exit 0"
WORK = {"sqlite3", "git", "mcp", "pydantic", "rich", "elbowroom.repo"}


def command(program=PROGRAM, gated=False):
    return host_entries.hook_command(
        [str(program)], "claude", "PreToolUse", powershell=False, gated=gated
    )


def refuses(line, hooked, **options):
    tool, arguments = hooked.edit_call("a.txt", "theirs", "mine")
    payload = json.dumps(hooked.payload("before", tool_name=tool, tool_input=arguments)[1])
    done = subprocess.run(
        line, shell=True, input=payload, capture_output=True, text=True, check=True, **options
    )
    return "deny" in json.dumps(json.loads(done.stdout)), done.stderr


def imported(stderr):
    return {line.rpartition("|")[2].strip() for line in stderr.splitlines()}


@pytest.mark.parametrize("service", ["running", "stopped", "off"])
@pytest.mark.parametrize(
    "line", [command(), RELEASED.format(shlex.quote(PROGRAM))], ids=["new", "0.1"]
)
def test_installed_commands_refuse_once(app, guarded, line, service):
    hooked = guarded()
    if service != "running":
        app.run("service", "stop")
    env = os.environ | {"ELBOWROOM_SERVICE": service}
    assert [refuses(line, hooked, env=env)[0] for _ in range(2)] == [True, False]
    assert bool(services.of(app)) == (service != "off")


def test_the_new_command_outlives_its_launcher(guarded):
    line = command().replace("launch.py", "gone.py")
    assert line != command()
    assert refuses(line, guarded())[0]


def test_the_new_command_follows_its_link_to_another_installation(app, tmp_path):
    program = tmp_path / "elbowroom"
    program.symlink_to(PROGRAM)
    line = command(program)
    assert "launch.py" in line
    program.unlink()
    program.write_text("""#!/bin/sh\necho '"deny"'\n""")
    program.chmod(0o755)
    assert refuses(line, Hooked(app)) == (True, "")


@pytest.mark.parametrize("where", ["main worktree", "linked worktree"])
def test_a_hook_loads_next_to_nothing(app, other, where):
    repo = app if where == "main worktree" else other
    Hooked(repo, "codex").edit("a.txt", "line 10", "theirs")
    app.write(".git/elbowroom-hosts", "claude\n")
    refused, stderr = refuses(
        command(gated=True).replace("-I -S", "-X importtime -I -S"), Hooked(repo)
    )
    assert refused and "elbowroom.client.link" in imported(stderr)
    assert not imported(stderr) & {
        *WORK,
        "os",
        "json",
        "re",
        "typing",
        "collections",
        "psutil",
        "site",
    }


def test_mcp_loads_no_server(app):
    Hooked(app).start()
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    done = app.run("mcp", input=f"{request}\n", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(done.stdout)["result"]["serverInfo"]["name"] == "elbowroom"
    assert "elbowroom.mcp.relay" in imported(done.stderr)
    assert not imported(done.stderr) & WORK
