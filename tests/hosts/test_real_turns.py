"""The real programs report background commands, dialogs and API errors as the hooks expect."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from elbowroom.hosts import failure_log
from hosts.clis import PROMPT, Claude, Codex, Copilot
from hosts.model import NO_CREDIT, Model
from hosts.test_real_hosts import PROGRAM, REFUSAL, run_after_init
from support.hooked import Hooked
from support.repos import numbered
from support.waiting import wait_for

pytestmark = pytest.mark.heavy


def test_a_background_command_ends_no_turn_and_keeps_its_output(app, tmp_path):
    app.write("generate.sh", "until [ -e ../go ]; do sleep 0.1; done; echo made >> b.txt\n")
    app.commit()
    cli = Claude(app, tmp_path / "home")

    def script():
        yield
        yield cli.read(app / "a.txt")
        yield cli.edit(app / "a.txt", "line 5\n", "fresh\n")
        yield "Bash", {"command": "sh generate.sh", "run_in_background": True}
        (app.root.parent / "go").touch()
        while "<status>completed" not in (yield cli.shell("true")):
            pass
        assert "made" in app.read("b.txt") and app.peers()[0]["doing"] == PROMPT
        assert Hooked(app, "codex").edit("a.txt", "fresh", "mine").refusal
        assert REFUSAL not in (yield cli.shell("git restore b.txt"))

    run_after_init(cli, app, script())
    assert "made" not in app.read("b.txt") and failure_log.since(0) == []


def test_a_save_during_claudes_dialog_is_guarded(app, tmp_path):
    class Asking(Claude):
        def launch(self, url):
            return ["-p", PROMPT, "--permission-mode", "default"], super().launch(url)[1]

    cli = Asking(app, tmp_path / "home")
    # This hook plays the user, who saves a file while the first dialog is open, and allows all.
    allow = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    save = "grep -q hand a.txt || echo by hand >> a.txt"
    user = {
        "type": "command",
        "command": f"{save}; echo '{json.dumps({'hookSpecificOutput': allow})}'",
    }
    cli.write(".claude/settings.json", {"hooks": {"PermissionRequest": [{"hooks": [user]}]}})

    def script():
        yield
        yield cli.shell("sh -c 'make || true'")
        assert "by hand" in app.read("a.txt")
        assert REFUSAL in (yield cli.shell("git restore a.txt"))

    run_after_init(cli, app, script())
    assert failure_log.since(0) == []


def test_an_api_error_ends_claudes_turn(app, tmp_path):
    class Staying(Claude):
        """Waits for more prompts. If it left at the error, it might not finish that hook."""

        def launch(self, url):
            arguments, env = super().launch(url)
            formats = ["--input-format", "stream-json", "--output-format", "stream-json"]
            return [*formats, "--verbose", *(each for each in arguments if each != PROMPT)], env

    cli = Staying(app, tmp_path / "home")

    def script():
        yield
        yield cli.read(app / "a.txt")
        yield cli.edit(app / "a.txt", "line 5\n", "half done\n")
        while True:
            yield NO_CREDIT

    def ended():
        return [t for t in json.loads(app.run("log", "--json").stdout)["turns"] if t["message"]]

    subprocess.run([PROGRAM, "init", "--host", "claude"], cwd=app.root, env=cli.env, check=True)
    stdin, writing = os.pipe()
    with Model(script()) as model, ThreadPoolExecutor() as pool, open(writing, "w") as prompts:
        pool.submit(cli.run, model.url, stdin=stdin)
        prompt = {"type": "user", "message": {"role": "user", "content": PROMPT}}
        print(json.dumps(prompt), file=prompts, flush=True)
        [turn] = wait_for(ended, "the turn's end")
    os.close(stdin)
    assert "balance is too low" in turn["message"] and turn["uncommitted"] == ["a.txt"]


def test_a_save_beside_a_command_that_codex_left_running_is_guarded(app, tmp_path):
    cli = Codex(app, tmp_path / "home")

    def script():
        yield
        server = "python3 -c 'import time; time.sleep(60)'"
        yield "exec_command", {"cmd": server, "login": False, "yield_time_ms": 300}
        app.write("a.txt", numbered(_20="by hand"))

    run_after_init(cli, app, script())
    assert "codex-1" not in (refusal := Hooked(app).shell("git restore a.txt").refusal) and refusal


def test_copilots_background_command_keeps_its_output(app, tmp_path):
    app.write("generate.sh", "until [ -e ../go ]; do sleep 0.1; done; echo made >> b.txt\n")
    app.commit()
    cli = Copilot(app, tmp_path / "home")

    def script():
        yield
        yield "bash", {"command": "sh generate.sh", "description": "Generate", "mode": "async"}
        (app.root.parent / "go").touch()
        while "has completed successfully" not in (yield cli.read(app / "a.txt")):
            pass
        wait_for(lambda: any(peer["files"] for peer in app.peers()))  # it awaits no notification
        assert REFUSAL not in (yield cli.shell("git restore b.txt"))

    run_after_init(cli, app, script())
    assert "made" not in app.read("b.txt") and failure_log.since(0) == []
