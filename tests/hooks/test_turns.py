"""Turns begin and end when they really do, and only a running command is anybody's."""

import json
import time

import pytest

from elbowroom.authorship import turns
from elbowroom.memory.timeline import events, query
from support.in_process import InProcess, room_of, script_for
from support.repos import numbered

TASK = "Add paging to the list of orders"


def notice(task="t1", status="<status>completed</status>\n"):
    return f"<task-notification>\n<task-id>{task}</task-id>\n{status}</task-notification>"


def logged(app):
    return json.loads(app.run("log", "--json").stdout)["turns"]


def turn_of(app, name):
    [peer] = [each for each in app.peers() if each["name"] == name]
    with room_of(app) as room:
        return turns.latest(room.space.history, peer["id"])


def send(agent, event, command, **fields):
    tool, arguments = agent.shell_call(command)
    return agent.send(event, tool_name=tool, tool_input=arguments, **fields)


def in_background(agent, command):
    agent.shell(command)
    send(agent, "after", command, tool_response={"backgroundTaskId": "t1"}, duration_ms=2)


def save_by_hand(app):
    app.write("a.txt", numbered(_20="by hand"))


@pytest.fixture
def claude(app):
    agent = InProcess(app)
    agent.start()
    agent.prompt(TASK)
    return agent


def test_a_notice_leaves_the_turn_its_claims_and_its_task(app, claude):
    claude.edit("a.txt", "line 5", "paging")
    turn = turn_of(app, "claude-1")
    claude.prompt(notice())
    assert turn_of(app, "claude-1") == turn
    assert app.peers()[0]["doing"] == TASK
    assert InProcess(app, "codex").edit("a.txt", "paging", "mine").refusal


def test_a_notice_wakes_a_stopped_agent_for_the_same_task(app, claude):
    claude.send("stop", last_assistant_message="The tests are running.")
    app.run("note", "claude-1", "mind the cache")
    assert "mind the cache" in claude.prompt(notice()).told
    assert turn_of(app, "claude-1").ended_at is None
    claude.send("stop", last_assistant_message="The tests pass.")
    assert [(each["prompt"], each["message"]) for each in logged(app)] == [
        (TASK, "The tests pass.")
    ]


def test_a_prompt_that_quotes_a_notice_is_a_prompt(app, claude):
    claude.prompt(f"Why do I keep seeing this? {notice()}")
    assert len(logged(app)) == 2


def test_the_prompt_and_the_stop_name_their_turn(app, claude):
    claude.send("stop", last_assistant_message="Done.")
    claude.send("stop", last_assistant_message="Done.")
    with room_of(app) as room:
        found = query.newest_first(room, query.Filter([events.TURN_PROMPT, events.TURN_STOP]))
        assert [each.content["turn"] for each in found] == [turn_of(app, "claude-1").id] * 2


@pytest.mark.parametrize(("host", "event"), [("claude", "StopFailure"), ("codex", "Interrupt")])
def test_a_turn_that_is_cut_short_is_over(app, host, event):
    agent = InProcess(app, host).at_work()
    agent.edit("a.txt", "line 5", "half done")
    agent.send(event)
    assert turn_of(app, f"{host}-1").ended_at
    next_agent = InProcess(app, "gemini")
    assert "a.txt" in next_agent.start().told
    assert not next_agent.edit("a.txt", "half done", "done").refusal


@pytest.mark.parametrize("duration", [{}, {"duration_ms": 1}])
def test_a_save_during_a_dialog_is_guarded(app, claude, duration):
    claude.shell("make")
    send(claude, "PermissionRequest", "make")
    save_by_hand(app)
    send(claude, "after", "make", **duration)
    assert claude.ask("git restore a.txt")


@pytest.mark.parametrize(
    ("host", "event", "kind"),
    [
        ("gemini", "Notification", "ToolPermission"),
        ("copilot", "notification", "permission_prompt"),
    ],
)
def test_a_dialog_that_names_no_call_counts_too(app, host, event, kind):
    agent = InProcess(app, host).at_work()
    agent.shell("make")
    agent.send(event, notification_type=kind)
    save_by_hand(app)
    agent.finish("make")
    assert agent.ask("git restore a.txt")


def test_an_approved_command_keeps_its_output_if_nobody_saved_before_it(app, claude):
    claude.shell("make")
    send(claude, "PermissionRequest", "make")
    began = time.time() - 0.02
    app.write("a.txt", numbered(_20="generated"))
    send(claude, "after", "make", duration_ms=(time.time() - began) * 1000 + 500)
    assert not claude.ask("git restore a.txt")


def test_an_approved_command_still_answers_for_what_it_destroys(app, claude):
    InProcess(app, "codex").edit("b.txt", "line 5", "theirs")
    command = script_for(app, "git checkout b.txt")
    claude.shell(command)
    send(claude, "PermissionRequest", command)
    app.git("checkout", "b.txt")
    assert "destroyed uncommitted work of codex-1" in claude.finish(command).told


def test_a_save_after_an_interrupted_command_is_guarded(app, claude):
    claude.shell("make")
    save_by_hand(app)
    claude.prompt("Undo what that did")
    assert claude.ask("git restore a.txt")


def test_a_denied_command_has_not_written_the_file_that_it_names(app, claude):
    command = "sed -i s/line/row/ a.txt"
    claude.shell(command)
    send(claude, "PermissionRequest", command)
    save_by_hand(app)
    claude.prompt("I have done it myself")
    assert claude.ask("git restore a.txt")


def test_a_monitor_is_closed_by_its_second_hook(app, claude):
    claude.use("Monitor", {"command": "./watch.sh"})
    save_by_hand(app)
    assert claude.ask("git restore a.txt")


@pytest.mark.parametrize("has_stopped", [False, True])
def test_a_background_command_owns_the_file_that_it_names(app, claude, has_stopped):
    in_background(claude, "sleep 5; ./generate > a.txt")
    if has_stopped:
        claude.send("stop")
    app.write("a.txt", "generated\n")
    app.write("b.txt", "by hand\n")
    assert not claude.ask("git restore a.txt")
    assert claude.ask("git restore b.txt")


@pytest.mark.parametrize("has_stopped", [False, True])
def test_other_output_is_its_own_only_if_it_ends_within_the_turn(app, claude, has_stopped):
    in_background(claude, "make")
    if has_stopped:
        claude.send("stop")
    app.write("a.txt", numbered(_20="generated, or by hand"))
    claude.prompt(notice())
    assert bool(claude.ask("git restore a.txt")) == has_stopped


@pytest.mark.parametrize("text", [notice("t2"), notice(status="<event>ready</event>\n")])
def test_a_save_beside_a_running_server_is_guarded(app, claude, text):
    in_background(claude, "npm run dev")
    save_by_hand(app)
    claude.prompt(text)
    assert claude.ask("git restore a.txt")


@pytest.mark.parametrize(("source", "name"), [("fork", "claude-1"), ("clear", "claude-2")])
def test_a_fork_in_the_same_process_is_the_same_peer(app, claude, source, name):
    claude.edit("a.txt", "line 5", "paging")
    claude.send("end")
    fork = InProcess(app)
    assert f"You are {name}" in fork.start(source).told
    assert source == "clear" or not fork.ask("git restore a.txt")


def test_a_fork_beside_its_running_original_is_another_peer(app, claude):
    assert "You are claude-2" in InProcess(app).start("fork").told


def test_a_background_command_of_a_host_that_gives_it_no_id_owns_its_named_file(app):
    agent = InProcess(app, "gemini").at_work()
    agent.use("run_shell_command", {"command": "./generate > a.txt", "is_background": True})
    app.write("a.txt", "generated\n")
    assert not agent.ask("git restore a.txt")
