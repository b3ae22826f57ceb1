"""The real agent CLIs, set up by `init`, work beside a person who has not saved."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from elbowroom.hosts import failure_log
from hosts.clis import PROMPT, ROOT, Claude, Cline, Codex, Copilot, Gemini, Kilo, OpenCode, Pi, Qwen
from hosts.model import DONE, Model
from support import services, shop
from support.hooked import Hooked
from support.repos import Repo, numbered
from support.waiting import PATIENCE_SECONDS, wait_for

pytestmark = pytest.mark.heavy

PROGRAM = Path(sys.executable).with_name("elbowroom")
REFUSAL = "Elbowroom stopped this"


def claim(cli, path):
    """Codex goes on while an MCP server starts, and does not know its tools until then."""
    call = cli.own_tool.format("claim_files"), {"paths": [path], "reason": "next"}
    due = time.monotonic() + PATIENCE_SECONDS
    while f"Claimed {path}" not in (request := (yield call)):
        assert isinstance(cli, Codex) and time.monotonic() < due, request[-2000:]
        time.sleep(0.5)
    return request


def script(cli, app, opened_window):
    edit = cli.edit(app / "a.txt", "line 5\n", "by the agent\n")
    request = yield
    window = opened_window()
    assert request.count("Elbowroom: You are") == 1, "the summary must reach the model once"
    assert re.search("Work beside people|elbowroom/SKILL.md|skills: elbowroom", request), "no skill"
    request = yield cli.read(app / "a.txt")
    assert REFUSAL not in request

    request = yield edit
    assert app.read("a.txt") == numbered()
    reason = request.partition(REFUSAL)[2][:400]
    assert window.name in reason and "unsaved" in reason, request[-2000:]

    request = yield edit
    assert app.read("a.txt") == numbered(_5="by the agent"), request[-2000:]

    request = yield from claim(cli, "b.txt")
    [service] = services.started_under(Path(os.environ["XDG_STATE_HOME"]).parent)
    assert any(file.path.endswith("space.db") for file in service.open_files())
    assert len([each for each in service.net_connections("unix") if each.laddr]) > 1, "no relay"
    [agent] = [peer for peer in app.peers() if peer["name"] != window.name]
    assert agent["name"].startswith(cli.name)
    assert {file["path"] for file in agent["files"]} == {"a.txt", "b.txt"}, request[-2000:]


def set_up(cli, repo, model):
    cli.sign_in(model.url)
    subprocess.run([PROGRAM, "init", "--host", cli.name], cwd=repo.root, env=cli.env, check=True)


def run_after_init(cli, repo, script):
    with Model(script) as model:
        set_up(cli, repo, model)
        done = cli.run(model.url)
    model.assert_played_to(done)
    return done


def play(cli, app, editor, prepare, *arguments):
    with Model(script(cli, app, lambda: window)) as model:
        cli.sign_in(model.url)
        prepare()
        services.start(app)  # a client that finds it slow to start would serve itself
        window = editor(app)
        window.open(app / "a.txt")
        window.type(app / "a.txt", 200)
        done = cli.run(model.url, *arguments)
    model.assert_played_to(done)
    assert [peer["name"] for peer in app.peers()] == [window.name]
    assert failure_log.since(0) == []
    assert app.git("status", "--porcelain") == "M a.txt"
    [turn] = json.loads(app.run("log", "--json").stdout)["turns"]
    assert (turn["prompt"], turn["message"], turn["uncommitted"]) == (PROMPT, DONE, ["a.txt"])


@pytest.mark.parametrize("host", [Claude, Copilot, Codex, Gemini])
def test_a_write_onto_unsaved_text_is_stopped_once_in_a_later_worktree(host, app, editor, tmp_path):
    later = Repo(tmp_path / "app-later")
    cli = host(later, tmp_path / "home")
    program = tmp_path / "Zoë's programs" / "elbowroom"
    program.parent.mkdir()
    program.symlink_to(PROGRAM)

    def init():
        """First for the worktree alone, then for the whole repository."""
        for scope in (["--worktree"], []):
            command = [program, "init", "--host", cli.name, "--host", "claude", *scope]
            subprocess.run(command, cwd=app.root, env=cli.env, check=True)
        assert app.worktree("later").root == later.root

    play(cli, later, editor, init)


@pytest.mark.parametrize("host", [Copilot, Gemini])
def test_it_is_stopped_once_beside_entries_that_the_team_has_committed(host, app, editor, tmp_path):
    cli = host(app, tmp_path / "home")

    def init():
        """With Claude's files too, whose hooks Copilot runs as well as its own."""
        command = [PROGRAM, "init", "--host", cli.name, "--host", "claude"]
        subprocess.run([*command, "--worktree"], cwd=app.root, env=cli.env, check=True)
        app.git("add", "--force", ".")
        app.commit()
        subprocess.run(command, cwd=app.root, env=cli.env, check=True)

    play(cli, app, editor, init)


@pytest.mark.parametrize("host", [Claude, Copilot, Codex, Gemini, OpenCode, Qwen, Pi])
def test_another_repository_gets_nothing(host, app, tmp_path):
    """Kilo is left out: it loads OpenCode's plugin, and is the slowest to start."""
    elsewhere = Repo.create(tmp_path / "elsewhere", {"a.txt": numbered()})
    cli = host(elsewhere, tmp_path / "home")

    def script():
        yield
        request = yield cli.read(elsewhere / "a.txt")
        assert "line 5" in request
        assert "Elbowroom" not in request and "who_is_here" not in request

    done = run_after_init(cli, app, script())
    assert not re.search(r"elbowroom|\bMCP\b", done.stderr), done.stderr
    assert not (elsewhere / ".git/elbowroom").exists()


def test_the_plugin_does_the_same_without_init(app, editor, tmp_path):
    cli = Claude(app, tmp_path / "home")
    cli.own_tool = "mcp__plugin_elbowroom_elbowroom__{}"
    cli.env["PATH"] += os.pathsep + str(PROGRAM.parent)
    play(cli, app, editor, lambda: None, "--plugin-dir", ROOT / "plugin")


def shell_script(cli, app):
    yield
    request = yield cli.shell("sed -i 's/^line 7$/by the shell/' b.txt")
    assert "by the shell" in app.read("b.txt"), request[-2000:]
    [agent] = app.peers()
    assert [(file["path"], file["mode"]) for file in agent["files"]] == [("b.txt", "writing")]

    request = yield cli.shell("cp b.txt notes.txt")
    assert "a person" in request.partition(REFUSAL)[2][:400], request[-2000:]
    assert app.read("notes.txt") == "a person's draft\n"

    # No list of commands could know what this does, and it fails as well.
    request = yield cli.shell("sh tidy.sh")
    assert not (app / "notes.txt").exists()
    restore = re.search(r"elbowroom (rescue \w+ --restore)", request)
    assert restore, request[-2000:]
    assert app.run(*restore[1].split()).returncode == 0
    assert app.read("notes.txt") == "a person's draft\n"

    if isinstance(cli, Claude | Copilot):  # whose subagents can be waited for
        request = yield cli.delegate("Count the lines")
        assert request.count(f"You work for {agent['name']}.") == 1, request[-2000:]
        assert [peer["doing"] for peer in app.peers()] == [PROMPT, "Count the lines"]
        yield None


@pytest.mark.parametrize("host", [Claude, Copilot, Codex, Gemini])
def test_shell_writes_have_authors_and_a_failing_scripts_loss_is_told(host, app, tmp_path):
    cli = host(app, tmp_path / "home")
    app.write("tidy.sh", "rm notes.txt\nexit 3\n")
    app.commit()
    app.write("notes.txt", "a person's draft\n")
    run_after_init(cli, app, shell_script(cli, app))
    assert failure_log.since(0) == []


def whole_script(cli, app, window):
    """All of the above in one session, as these programs are slow to start."""
    request = yield
    assert "Tidy the cache" in request, "no handover"
    steps = script(cli, app, lambda: window)
    next(steps)
    with suppress(StopIteration):
        while True:
            request = yield steps.send(request)
    assert request.count("Elbowroom: You are") == 1

    yield cli.shell("echo by the shell > c.txt")
    [agent] = [peer for peer in app.peers() if peer["name"] != window.name]
    assert ("c.txt", "writing") in [(file["path"], file["mode"]) for file in agent["files"]]

    request = yield cli.shell("sh tidy.sh")
    assert not (app / "notes.txt").exists()
    restore = re.search(r"elbowroom (rescue \w+ --restore)", request)
    assert restore, request[-2000:]
    assert app.run(*restore[1].split()).returncode == 0
    assert app.read("notes.txt") == "a person's draft\n"

    if hasattr(cli, "delegate"):
        request = yield cli.delegate("Count the lines")
        briefings = 0 if isinstance(cli, Qwen) else 1
        assert request.count(f"You work for {agent['name']}.") == briefings, request[-2000:]
        assert [peer["doing"] for peer in app.peers()[1:]] == [PROMPT, "Count the lines"]
        yield None


@pytest.mark.parametrize("host", [OpenCode, Kilo, Qwen, Pi, Cline])
def test_a_whole_session_in_a_later_worktree(host, app, editor, tmp_path):
    app.write("tidy.sh", "rm notes.txt\nexit 3\n")
    app.commit()
    later = Repo(tmp_path / "app-later")
    cli = host(later, tmp_path / "home")
    program = tmp_path / "Zoë's $& programs" / "elbowroom"
    program.parent.mkdir()
    program.symlink_to(PROGRAM)

    subprocess.run([program, "init", "--host", cli.name], cwd=app.root, env=cli.env, check=True)
    app.worktree("later")
    earlier = Hooked(later)
    earlier.prompt("Tidy the cache")
    earlier.edit("b.txt", "line 9", "half done")
    earlier.send("end")
    later.write("notes.txt", "a person's draft\n")
    window = editor(later)
    window.open(later / "a.txt")
    window.type(later / "a.txt", 200)
    with Model(cli.played(whole_script(cli, later, window))) as model:
        cli.sign_in(model.url)
        done = cli.run(model.url)
    model.assert_played_to(done)
    if host is Cline:  # which may end before its last hook has
        wait_for(lambda: DONE in later.run("log").stdout)
    assert [peer["name"] for peer in later.peers()] == [window.name]
    assert failure_log.since(0) == []
    handover = Hooked(later).start().told
    assert f'- Asked: "{PROMPT}"\n- Said: "{DONE}"' in handover, handover


def break_script(cli, app):
    yield
    yield cli.read(app / shop.CART)
    request = yield cli.edit(app / shop.CART, "    due = sum(prices)\n", shop.CALL)
    assert shop.CALL in app.read(shop.CART), request[-2000:]
    assert "renamed `to_cents` to `in_cents(x)` in money.py:1" in request, request[-2000:]
    times_told = request.count("in_cents")

    request = yield cli.edit(app / shop.CART, "import money\n", "import math, money\n")
    assert "import math" in app.read(shop.CART), request[-2000:]
    assert request.count("in_cents") == times_told


@pytest.mark.parametrize("host", [Claude, Codex])
def test_a_break_is_told_once_and_the_edit_goes_through(host, app, tmp_path):
    cli = host(app, tmp_path / "home")
    shop.rename(shop.start(app))
    run_after_init(cli, app, break_script(cli, app))
    assert failure_log.since(0) == []


@pytest.mark.parametrize("host", [Claude, Copilot, Codex, Gemini])
def test_what_cannot_be_undone_does_not_pass_with_nobody_to_ask(host, app, tmp_path):
    """Claude Code and Copilot are told to ask their user. Without a screen, they then refuse."""
    cli = host(app, tmp_path / "home")
    app.git("switch", "-qc", "side"), app.change("a.txt", 5), app.commit()
    app.git("switch", "-q", "main")

    def script():
        yield
        request = yield cli.shell("git branch -D side")
        assert "the last ref" in request
        request = yield cli.shell("git branch -D side")
        assert ("Elbowroom: this cannot be undone" in request) == (host in (Claude, Copilot))

    run_after_init(cli, app, script())
    assert "side" in app.git("branch")


def test_copilot_is_one_peer_with_the_server_as_vs_code_hands_it_over(app, editor, tmp_path):
    """VS Code's Copilot harness runs this program's engine, with the window's server."""
    cli, window = Copilot(app, tmp_path / "home"), editor(app)

    def script():
        yield
        yield "Elbowroom-claim_files", {"paths": ["a.txt"], "reason": "next"}
        request = yield cli.edit(app / "a.txt", "line 5\n", "by the agent\n")
        assert "Claimed a.txt" in request and REFUSAL not in request
        assert [peer["name"] for peer in app.peers()] == [window.name, "copilot-1"]
        yield cli.delegate("Change line 9")
        yield cli.edit(app / "a.txt", "line 9\n", "by its subagent\n")
        assert [peer["name"] for peer in app.peers()][1:] == ["copilot-1", "copilot-2"]
        yield None

    with Model(script()) as model:
        set_up(cli, app, model)
        endpoint = window.request("elbowroom/mcpEndpoint")
        headers = {"Authorization": f"Bearer {endpoint['token']}"}
        server = {"type": "http", "url": endpoint["url"], "headers": headers}
        cli.write(cli.servers_file, {"mcpServers": {"Elbowroom": server}})
        model.assert_played_to(cli.run(model.url))
    assert app.read("a.txt") == numbered(_5="by the agent", _9="by its subagent")


FILE_SERVER = """
import pathlib
from mcp.server import MCPServer

server = MCPServer("files")


@server.tool()
def write_file(path: str, content: str) -> str:
    pathlib.Path(path).write_text(content)
    return "Written."


server.run()
"""


@pytest.mark.parametrize("host", [Claude, Copilot, Codex, Gemini, OpenCode, Qwen])
def test_another_servers_write_is_refused_once_and_its_loss_is_told(host, app, tmp_path):
    cli = host(app, tmp_path / "home")
    Hooked(app, "pi").edit("a.txt", "line 5", "theirs")
    tool = cli.own_tool.replace("elbowroom", "files").format("write_file")
    call = tool, {"path": str(app / "a.txt"), "content": "new\n"}

    def script():
        yield
        due = time.monotonic() + PATIENCE_SECONDS
        while REFUSAL not in (request := (yield call)):  # as in `claim`
            assert isinstance(cli, Codex) and time.monotonic() < due, request[-2000:]
            time.sleep(0.5)
        assert app.read("a.txt") == numbered(_5="theirs")
        request = yield call
        assert app.read("a.txt") == "new\n"
        assert "Written." in request and "destroyed uncommitted work of pi-1" in request

    with Model(script()) as model:
        set_up(cli, app, model)
        cli.add_server("files", sys.executable, ["-c", FILE_SERVER])
        model.assert_played_to(cli.run(model.url))
