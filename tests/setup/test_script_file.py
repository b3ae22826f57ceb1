"""The JavaScript file that `init` writes for OpenCode, Kilo, Pi and Cline."""

import codecs
import json
import shutil
import subprocess
import sys

import pytest

from elbowroom.client import hook_time
from elbowroom.setup import host_entries
from setup.settings import tree

NODE = shutil.which("node")
PI = ".pi/agent/extensions/elbowroom.js"

# Calls an edit's first hook as each host does, and prints what it gave.
EDIT = {
    "pi": """
        const handlers = {};
        script({ on: (event, handler) => (handlers[event] = handler) });
        const context = { cwd: ".", sessionManager: { getSessionId: () => "s" } };
        await handlers.session_start({}, context);
        await handlers.agent_end(null, null);
        const given = await handlers.tool_call({ toolName: "edit", input }, context);
    """,
    "opencode": """
        const hooks = await script.server({ directory: "." });
        await hooks.event({ event: null });
        const given = await hooks["tool.execute.before"]({ tool: "edit" }, { args: input });
    """,
}
FILES = {"pi": ".pi/extensions/elbowroom.js", "opencode": ".opencode/plugins/elbowroom.js"}


@pytest.mark.parametrize("host", EDIT)
@pytest.mark.parametrize(
    "program",
    [
        ["/gone/elbowroom"],
        [sys.executable, "-c", "print('no JSON')"],
        [sys.executable, "-c", "import signal; signal.pause()"],
    ],
    ids=["gone", "garbled", "hung"],
)
def test_an_edit_goes_through_when_the_program_fails(command, app, monkeypatch, host, program):
    monkeypatch.setattr(host_entries, "this_program", lambda: program)
    monkeypatch.setattr(hook_time, "host_waits", lambda: 0.3)
    command("init", "--host", host, "--worktree")
    shutil.copy(app / FILES[host], app / "script.mjs")
    driver = f"""
        import script from "./script.mjs";
        const input = {{ content: "x".repeat(1e6) }};
        {EDIT[host]}
        console.log(JSON.stringify(given ?? null));
    """
    arguments = [NODE, "--input-type=module", "-e", driver]
    done = subprocess.run(arguments, cwd=app.root, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) is None


def test_a_file_of_that_name_which_is_not_ours_is_left_alone(command, home):
    (home / PI).parent.mkdir(parents=True)
    (home / PI).write_text("export default function () {}\n")
    before = tree(home)
    assert "did not write it" in command("init", "--host", "pi", status=2)
    command("init", "--undo")
    assert tree(home) == before


def test_doctor_tries_it_and_notices_a_change(command, home):
    command("init", "--host", "pi")
    (home / PI).write_bytes(codecs.BOM_UTF8 + (home / PI).read_bytes().replace(b"\n", b"\r\n"))
    report = command("doctor")
    assert "8 hooks ran" in report and "the server answered" in report

    (home / PI).write_bytes((home / PI).read_bytes().replace(b"tool_call", b"nothing"))
    assert "was edited, or comes from another release" in command("doctor", status=1)
    command("init", "--host", "pi")
    assert "tool_call" in (home / PI).read_text()
    command("init", "--undo")
    assert tree(home) == {}


def test_doctor_names_a_worktree_without_it(command, other):
    command("init", "--host", "opencode", "--worktree")
    assert f"its edits are not guarded in {other.root}" in command("doctor", status=1)


def test_undoing_the_users_set_up_keeps_a_repositorys(command, home):
    command("init", "--host", "pi")
    gated = (home / PI).read_text()
    command("init", "--host", "pi", "--user")
    assert "--if-set-up" not in (home / PI).read_text()
    command("init", "--undo", "--user")
    assert (home / PI).read_text() == gated
