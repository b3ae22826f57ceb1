"""What clients load while the service answers, and the hook commands that `init` writes."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from elbowroom.cli import parser
from elbowroom.hosts import failure_log
from elbowroom.setup import host_entries
from support import services
from support.hooked import LAUNCHER, Hooked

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
    assert not imported(done.stderr) & {*WORK, "logging", "psutil", "elbowroom.text"}


@pytest.mark.parametrize("flags", [[], ["--if-set-up", "claude"], ["--tools", "all"]])
def test_the_usual_mcp_commands_mean_the_same_without_the_parser(flags):
    assert parser.parse(["mcp", *flags]) == parser.build().parse_args(["mcp", *flags])


def loaded(stderr):
    """From `PYTHONVERBOSE`, which also names what `importlib` loads."""
    return set(re.findall(r"^import '([\w.]+)'", stderr, re.MULTILINE))


def test_the_service_loads_the_sdk_only_when_a_tool_is_called(app, agent):
    def has_loaded():
        return any("pydantic_core" in each.path for each in services.of(app).memory_maps())

    Hooked(app).start()
    client = agent(app)
    assert "who_is_here" in client.tools() and not has_loaded()
    assert "You are" in client.call("who_is_here") and has_loaded()


def test_a_hook_without_the_service_loads_only_what_its_event_needs(app, other):
    env = {"ELBOWROOM_SERVICE": "off"}
    agent = Hooked(app, env=env)
    agent.start()
    parts = {"collisions.check", "guard.shell.parse", "checkpoints.keeping", "memory.recall"}
    parts |= {"agents.handover", "resolving.resolver", "setup.host_checks"}

    def needs(kind, call=("", {}), **fields):
        name, payload = agent.payload(kind, tool_name=call[0], tool_input=call[1], **fields)
        done = subprocess.run(
            [*LAUNCHER, "hook", "claude", name],
            input=json.dumps(payload),
            env=os.environ | env | {"PYTHONVERBOSE": "1"},
            capture_output=True,
            text=True,
        )
        modules = loaded(done.stderr)
        assert done.stdout == "{}\n" and not modules & {"git", "mcp", "pydantic", "rich"}
        return {each for each in parts if f"elbowroom.{each}" in modules}

    edit, command = agent.edit_call("a.txt", "line 5", "mine"), agent.shell_call("make")
    assert needs("before", edit) == {"checkpoints.keeping", "collisions.check"}
    app.change("a.txt", 5, to="mine")
    assert needs("after", edit) == {"checkpoints.keeping"}
    assert needs("before", command) == {"checkpoints.keeping", "guard.shell.parse", "memory.recall"}
    assert needs("after", command) == {"checkpoints.keeping", "guard.shell.parse"}
    assert needs("prompt", prompt="Go on.") == {
        "checkpoints.keeping",
        "collisions.check",
        "memory.recall",
    }
    assert failure_log.since(0) == []


@pytest.mark.parametrize("command", ["note", "remember", "rescue"])
def test_a_brief_command_loads_only_what_it_uses(app, command):
    env = os.environ | {"PYTHONVERBOSE": "1"}
    done = app.run(command, env=env)
    assert done.returncode == 0 and f"elbowroom.cli.{command}" in done.stderr
    assert not loaded(done.stderr) & {"git", "mcp", "elbowroom.collisions.check"}


def test_blobs_are_read_alike_before_and_after_gitpython_is_loaded(app):
    app.write("odd", "no last line end\n\0\r")
    app.write("empty", "")
    app.commit()
    script = """
import sys
from elbowroom import deferring, errors
deferring.begin()
from elbowroom.git import blobs

def attempt(ids):
    try:
        return list(blobs.read(sys.argv[1], ids).values())
    except errors.GitError as error:
        return str(error)

for _ in range(10):
    print("git" in sys.modules, attempt(sys.argv[2:]), attempt([sys.argv[2], "1" * 40]))
"""
    ids = app.git("rev-parse", "HEAD:odd", "HEAD:empty").split()
    output = subprocess.check_output([sys.executable, "-c", script, app / ".git", *ids], text=True)
    read = [b"no last line end\n\0\r", b""]
    missing = "git has no copy of object 111111111111; a fetch may bring it"
    assert set(output.splitlines()) == {f"{has} {read} {missing}" for has in (False, True)}
