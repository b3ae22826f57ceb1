"""Tools that no host module lists: a host's new ones, and those of MCP servers."""

import json
import re
import shutil

import pytest

from elbowroom import hosts
from elbowroom.agents.events import CHANGES, REMOVES, REPLACES, OtherTool, OwnTool, Shell
from elbowroom.client import tool_sets
from elbowroom.hosts import payloads
from elbowroom.mcp import server
from elbowroom.setup import host_entries
from support.hooked import HOSTS, Hooked
from support.repos import Repo, numbered


@pytest.fixture
def theirs(app):
    Hooked(app, "codex").edit("a.txt", "line 10", "theirs")


def action_of(name, arguments, host="claude"):
    payload = {"session_id": "s", "tool_name": name, "tool_input": arguments}
    return hosts.load(host).parse(payload, "PreToolUse").action


@pytest.mark.parametrize("host", HOSTS)
def test_what_an_unknown_tool_destroys_is_kept_and_told(app, host):
    agent = Hooked(app, host)
    agent.start()
    app.change("a.txt", 10, to="by hand")
    heard = agent.use("Frobnicate", {"level": 3}, lambda: app.write("a.txt", numbered()))
    told = heard.told + agent.prompt().told
    assert "lost" in told and "Frobnicate" in told
    app.run("rescue", "--restore", re.search(r"rescue (?:--restore )?(\w+)", told)[1])
    assert app.read("a.txt") == numbered(_10="by hand 10")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__files__write_file", {"path": "a.txt", "content": "new\n"}),
        ("mcp__ide__create_new_file", {"pathInProject": "a.txt", "text": "new\n"}),
        ("mcp__files__delete_files", {"paths": ["b.txt", "a.txt"]}),
        ("mcp__files__edit_file", {"path": "a.txt", "edits": [{"oldText": "theirs"}]}),
        ("mcp__desktop__start_process", {"command": "git restore a.txt"}),
    ],
)
def test_a_servers_write_over_anothers_work_is_refused_once(app, theirs, tool, arguments):
    agent = Hooked(app)
    assert "codex-1" in agent.use(tool, arguments).refusal
    assert not agent.use(tool, arguments).refusal


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__files__read_file", {"path": "a.txt"}),
        ("mcp__remove__get_file_info", {"path": "a.txt"}),
        ("mcp__hub__create_or_update_file", {"repo": "x", "path": "a.txt", "content": "new\n"}),
        ("mcp__ssh__run_command", {"host": "build", "command": "git reset --hard"}),
        ("mcp__files__edit_file", {"path": "a.txt", "oldText": "theirs", "dryRun": True}),
        ("mcp__files__write_file", {"path": "a.txt", "content": "more\n", "mode": "append"}),
        ("mcp__ide__remove_breakpoint", {"file": "a.txt"}),
    ],
)
def test_one_that_leaves_the_work_alone_is_not(app, theirs, tool, arguments):
    assert not Hooked(app).use(tool, arguments).refusal


def test_a_file_that_it_names_is_the_agents_and_a_save_meanwhile_stays_guarded(app):
    agent = Hooked(app)
    call = "mcp__files__write_file", {"path": "new.txt", "content": "new\n"}
    agent.use(*call, lambda: app.write("new.txt", "new\n"))
    assert not agent.run("rm new.txt").refusal
    agent.use("mcp__chat__confirm", {}, lambda: app.change("a.txt", 3, to="by hand"))
    assert agent.shell("git restore a.txt").refusal


def test_leaving_a_worktree_does_not_remove_anothers_work(app):
    inner = Repo(app / ".claude/worktrees/fix")
    app.git("worktree", "add", "-b", "fix", str(inner.root))
    (inner / "src").mkdir()
    Hooked(inner, "codex").edit("a.txt", "line 10", "theirs")
    agent, removal = Hooked(Repo(inner / "src")), {"action": "remove", "discard_changes": True}
    assert not agent.use("ExitWorktree", {"action": "keep"}).refusal
    refusal = agent.use("ExitWorktree", removal).refusal
    assert "`ExitWorktree`" in refusal and "codex-1" in refusal

    def remove():
        shutil.rmtree(inner.root)
        app.git("worktree", "prune")
        agent.repo = app

    assert "lost" in agent.use("ExitWorktree", removal, remove).told


@pytest.mark.parametrize(
    ("name", "arguments", "action"),
    [
        ("Elbowroom-claim_files", {}, OwnTool("claim_files", {})),
        ("mcp__plugin_elbowroom_elbowroom__log", {}, OwnTool("log", {})),
        ("MCP:who_is_here", {}, OwnTool("who_is_here", {})),
        ("MCP:browser_click", {}, OtherTool("MCP:browser_click")),
        ("mcp__other__log", {}, OtherTool("mcp__other__log")),
        ("MCP:deleteFile", {"filePath": "a"}, OtherTool("MCP:deleteFile", REMOVES, ("a",))),
        ("saveFile", {"file": "a", "text": ""}, OtherTool("saveFile", REPLACES, ("a",), "")),
        ("move_file", {"source": "a", "size": "b"}, OtherTool("move_file", CHANGES, ("a",))),
        ("terminal_send", {"command": "ls"}, Shell("ls")),
        ("Grep", {"path": "a"}, None),
    ],
)
def test_what_a_name_is_taken_for(name, arguments, action):
    assert action_of(name, arguments) == action


def test_hooks_know_the_name_of_each_of_our_tools():
    assert sorted(server.chosen_tools("all")) == list(tool_sets.TOOL_NAMES)


@pytest.mark.parametrize("host", ["claude", "codex", "copilot", "cursor", "gemini", "qwen"])
def test_every_tool_reaches_the_hooks_unless_it_is_known_to_be_harmless(host):
    module, entries = hosts.load(host), host_entries.hooks(["elbowroom"], host)
    harmless = {*payloads.names_of_harmless(module.TOOLS)}
    writing = [name for name, how in module.TOOLS.items() if how is not payloads.read]
    for event in module.SETUP["tool_events"]:
        pattern = entries[event].get("matcher", "")
        for name in {*writing, "mcp__files__write_file", "GrepAndReplace"} - harmless:
            assert re.search(pattern, name), (event, name)
        for name in harmless - {*module.SETUP.get("subagent_tools", ())} if pattern else ():
            assert not re.search(pattern, name)
    assert re.search(entries[module.SETUP["tool_events"][0]].get("matcher", ""), "Elbowroom-log")


def test_doctor_lists_what_was_sent_and_not_understood_with_no_content(app, logged):
    assert "No hook has run" in app.run("doctor", "--hooks").stdout
    agent = Hooked(app, "cursor")
    agent.prompt("my private plan")
    agent.edit("a.txt", "line 3", "private text")
    agent.use("Refactor", {"target": "private.py", "a private question?": 1})
    agent.use("Write", {"file_path": str(app / "a.txt"), "streamContent": "private text"})
    agent.send("before", tool_name="Delete", tool_input={"target_file": "private.py"})
    agent.send("afterTabCompletion")
    shown = app.run("doctor", "--hooks").stdout
    assert "private" not in shown and str(app.root) not in shown
    for line in (
        "ok  preToolUse Write: an edit (0m ago, version 3.18.25)",
        "?   preToolUse Refactor: unknown tool",
        "?   preToolUse Write: an edit, of which only the file is known",
        "arguments: file_path streamContent",
        "?   preToolUse Delete: the payload has no `file_path`",
        "?   afterTabCompletion: unknown event",
    ):
        assert line in shown
    listed = json.loads(app.run("doctor", "--hooks", "--json").stdout)["received"]
    assert {each["host"] for each in listed} == {"cursor"}
