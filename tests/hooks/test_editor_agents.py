"""The agents of VS Code and Cursor, in the shapes and the order of their captured payloads."""

import json
import os
import subprocess
import time

import pytest

from support.hooked import LAUNCHER, Hooked
from support.repos import Repo, numbered

EDITORS = ["vscode", "cursor"]


def peers(app):
    return {peer["name"]: peer for peer in app.peers()}


def at_work(app, host, task="Tidy the whole cart module"):
    agent = Hooked(app, host)
    agent.start()
    agent.prompt(task)
    return agent


@pytest.fixture
def by_hand(app):
    app.write("src/cart.py", "total = 1\n")
    app.commit()
    app.write("src/cart.py", "total = 2\n")


@pytest.mark.parametrize("host", EDITORS)
@pytest.mark.parametrize(
    ("moves", "command"),
    [
        (["cd src"], "rm cart.py"),
        (["cd src && ls", "pwd", "cd missing"], "git restore cart.py"),
        (["cd src", "cd .. # back"], "rm src/cart.py"),
        (["(cd src; ls)"], "rm src/cart.py"),
    ],
)
def test_the_terminal_keeps_its_folder(app, by_hand, host, moves, command):
    agent = at_work(app, host)
    for move in moves:
        agent.use(*agent.shell_call(move))
    assert "src/cart.py" in agent.shell(command).refusal
    assert not at_work(app, host).shell("rm cart.py").refusal


def test_a_refused_command_has_not_moved_the_terminal(app, by_hand):
    agent = at_work(app, "vscode")
    assert agent.shell("cd src && rm cart.py").refusal
    assert agent.shell("rm src/cart.py").refusal


def test_a_second_terminal_has_its_own_folder(app, by_hand):
    agent = at_work(app, "vscode")
    agent.use("run_in_terminal", {"command": "cd src", "mode": "async"})
    assert agent.use("send_to_terminal", {"id": "781b", "command": "rm cart.py"}).refusal
    assert agent.shell("rm src/cart.py").refusal


def test_a_task_is_a_command(app, by_hand):
    task = {"label": "clean", "command": "git", "args": ["restore", "cart.py"]}
    call = {"workspaceFolder": str(app / "src"), "task": task}
    assert "src/cart.py" in at_work(app, "vscode").use("create_and_run_task", call).refusal


def test_the_second_folder_of_a_window_is_guarded(app, tmp_path):
    second = Repo.create(tmp_path / "second", {"a.txt": numbered()})
    Hooked(second, "codex").edit("a.txt", "line 10", "theirs")
    agent = at_work(app, "vscode")
    call = {"filePath": str(second / "a.txt"), "oldString": "theirs", "newString": "mine"}
    assert "codex-1" in agent.use("replace_string_in_file", call).refusal
    agent.use(*agent.shell_call(f"cd {second.root}"))
    assert "codex-1" in agent.shell("git restore .").refusal


def test_a_loss_waits_for_a_hook_that_vs_code_waits_for(app, by_hand):
    agent = at_work(app, "vscode")
    app.write("wipe.sh", "git restore src\n")
    assert agent.run("sh wipe.sh").told == ""
    agent.send("stop")
    assert "lost" in agent.prompt().told
    assert agent.prompt().told == ""


@pytest.mark.parametrize("host", EDITORS)
def test_a_new_chat_ends_the_idle_ones_and_inherits(app, host):
    first, _busy = at_work(app, host), at_work(app, host)
    first.edit("a.txt", "line 3", "first")
    first.send("stop")
    names = list(peers(app))
    second = at_work(app, host)
    assert names[0] not in peers(app) and names[1] in peers(app)
    second.read("a.txt")
    assert not second.edit("a.txt", "first", "second").refusal
    first.prompt()
    assert names[0] in peers(app)


def test_a_subagent_of_vs_code_leaves_its_parents_turn_alone(app):
    agent = at_work(app, "vscode")
    agent.edit("a.txt", "line 3", "parent")
    agent.send("SubagentStart", agent_id="call_25_0")
    for _ in range(2):
        agent.prompt("Change the tax in a.txt")
    assert not agent.edit("a.txt", "parent", "child").refusal
    assert [peer["doing"] for peer in app.peers()] == [
        "Tidy the whole cart module",
        "Change the tax in a.txt",
    ]
    agent.send("SubagentStop", agent_id="call_25_0")
    assert not agent.edit("a.txt", "child", "parent again").refusal
    agent.send("stop", last_assistant_message="Done.")
    assert list(peers(app)) == ["copilot-1"]
    turns = json.loads(app.run("log", "--json").stdout)["turns"]
    assert ("Tidy the whole cart module", "Done.") in [(t["prompt"], t["message"]) for t in turns]


def test_a_prompt_after_an_interrupted_subagent_is_the_persons(app):
    agent = at_work(app, "vscode")
    agent.send("SubagentStart", agent_id="call_1_0")
    agent.prompt("Look for the tax code")
    agent.prompt("Never mind, fix the login page")
    assert peers(app)["copilot-1"]["doing"] == "Never mind, fix the login page"
    assert list(peers(app)) == ["copilot-1"]


def delegate(parent, event, name):
    parent.send(event, subagent_id=f"call-{name}\nfc_0", parent_conversation_id=parent.session)


def test_a_subagent_of_cursor_is_no_stranger_to_its_parent(app):
    parent, child, grandchild = at_work(app, "cursor"), *(Hooked(app, "cursor") for _ in "ab")
    parent.edit("a.txt", "line 3", "parent")
    delegate(parent, "subagentStart", "a")
    assert not child.edit("a.txt", "parent", "child").refusal
    delegate(child, "subagentStart", "b")
    assert not grandchild.edit("a.txt", "child", "grandchild").refusal
    delegate(child, "subagentStop", "b")
    assert list(peers(app)) == ["cursor-1", "cursor-2"]
    delegate(parent, "subagentStop", "a")
    assert list(peers(app)) == ["cursor-1"]
    assert not parent.edit("a.txt", "grandchild", "parent again").refusal
    assert not parent.run("git commit -am tidy").refusal


def test_subagents_side_by_side_are_all_gone_after_the_last_stop(app):
    parent, one, two = at_work(app, "cursor"), Hooked(app, "cursor"), Hooked(app, "cursor")
    delegate(parent, "subagentStart", "one")
    delegate(parent, "subagentStart", "two")
    two.edit("a.txt", "line 3", "two")
    assert one.edit("a.txt", "two", "one").refusal
    delegate(parent, "subagentStop", "one")
    two.edit("a.txt", "line 9", "two")
    delegate(parent, "subagentStop", "two")
    assert list(peers(app)) == ["cursor-1"]


def test_another_chat_is_not_taken_for_a_subagent(app):
    parent, known, unseen = at_work(app, "cursor"), at_work(app, "cursor"), Hooked(app, "cursor")
    parent.edit("a.txt", "line 3", "parent")
    delegate(parent, "subagentStart", "a")
    assert known.edit("a.txt", "parent", "mine").refusal
    unseen.read("b.txt")
    unseen.prompt("Only a person's chat gets a prompt")
    assert unseen.edit("a.txt", "parent", "mine").refusal


def test_a_named_parent_needs_no_start(app):
    parent, child = at_work(app, "cursor"), Hooked(app, "cursor")
    parent.edit("a.txt", "line 3", "parent")
    tool, arguments = child.edit_call("a.txt", "parent", "child")
    call = {"tool_name": tool, "tool_input": arguments, "parent_agent_id": parent.session}
    assert not child.send("before", **call).refusal


def test_a_subagent_is_known_in_the_second_folder_of_a_window(app, tmp_path):
    second = Repo.create(tmp_path / "second", {"a.txt": numbered()})
    roots = {"workspace_roots": [str(app.root), str(second.root)]}
    parent, child = at_work(app, "cursor"), Hooked(second, "cursor")
    Hooked(second, "cursor", parent.session).edit("a.txt", "line 3", "parent")
    parent.send("subagentStart", subagent_id="a", parent_conversation_id=parent.session, **roots)
    tool, arguments = child.edit_call("a.txt", "parent", "child")
    assert not child.send("before", tool_name=tool, tool_input=arguments, **roots).refusal


@pytest.mark.parametrize(
    ("version", "starts", "heard_at"),
    [
        ("3.18.25", True, 0),
        ("3.18.25", False, 2),
        ("3.20.17", True, 1),
        ("3.100.0", False, 1),
        ("2026.10.22", False, 2),
    ],
)
def test_cursor_gets_one_summary_as_early_as_it_surely_can(app, version, starts, heard_at):
    agent = Hooked(app, "cursor")
    agent.cursor_version = version
    heard = [agent.start().told if starts else "", agent.prompt().told]
    heard += [agent.read("a.txt").told, agent.prompt().told]
    assert [at for at, text in enumerate(heard) if "You are cursor-1" in text] == [heard_at]


def test_what_a_failed_command_of_cursors_destroyed_is_found_at_once(app, by_hand):
    agent = at_work(app, "cursor")
    tool, arguments = agent.shell_call("make clean")
    agent.send("before", tool_name=tool, tool_input=arguments)
    app.git("restore", "src")
    agent.send("postToolUseFailure", tool_name=tool, tool_input=arguments, failure_type="timeout")
    assert "make clean" in app.run("rescue").stdout
    assert "lost" in agent.read("a.txt").told


def test_a_hook_stays_until_cursor_has_read_its_refusal(app, by_hand):
    agent = at_work(app, "cursor")
    tool, arguments = agent.shell_call("git reset --hard")
    name, payload = agent.payload("before", tool_name=tool, tool_input=arguments)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*LAUNCHER, "hook", "cursor", name], **pipes) as hook:
        sent_at = time.monotonic()
        output, _ = hook.communicate(json.dumps(payload).encode())
    assert json.loads(output)["permission"] == "deny"
    assert time.monotonic() - sent_at >= 0.1


def test_a_command_in_cursors_shell_knows_its_chat(app):
    first, second = at_work(app, "cursor"), at_work(app, "cursor")
    first.edit("a.txt", "line 3", "first")
    second.edit("b.txt", "line 3", "second")
    app.run("commit", "-m", "mine", env=os.environ | {"CURSOR_CONVERSATION_ID": second.session})
    assert app.git("status", "--porcelain") == "M a.txt"
