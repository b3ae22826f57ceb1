"""The service dies or freezes, and its clients' hosts notice nothing."""

import json
import signal
import subprocess

import pytest

from elbowroom.agents import telling
from elbowroom.guard.tool_call import ToolCall
from elbowroom.hosts import failure_log
from elbowroom.memory.timeline import query
from elbowroom.news.items import Item
from elbowroom.news.told import Told
from elbowroom.peers import notes, peers
from elbowroom.repo.room import Room
from support import services
from support.hooked import Hooked, is_refused_once
from support.repos import ELBOWROOM
from support.waiting import PATIENCE_SECONDS, wait_for

pytestmark = pytest.mark.slow

FAULTS = pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["kill", "freeze"])
MODES = pytest.mark.parametrize("mode", ["legacy", "auto"], ids=["handshake", "no handshake"])


def logged(repo):
    return list(query.newest_first(Room(str(repo.root)), query.Filter()))


@FAULTS
def test_between_hooks(app, guarded, fault):
    hooked, old = guarded(), services.of(app)
    old.send_signal(fault)
    assert is_refused_once(hooked)
    assert services.has_ended(old)
    assert services.of(app) not in (None, old)
    assert failure_log.since(0) == []


def test_frozen_while_it_holds_the_lock_of_the_space(app, agent, held_git, guarded, meanwhile):
    """`log` asks git to compare long texts, inside its transaction."""
    hooked, tools = guarded(), agent(app)
    tools.call("who_is_here")
    app.change("b.txt", 2, 299)
    diff = "@@ -2 +2 @@\n-line 2\n+changed 2\n@@ -299 +299 @@\n-line 299\n+changed 299\n"
    held_git.hold("no-index")
    content = {"file_path": "b.txt", "diff": diff}
    call = meanwhile(tools.error, "log", action="file_edit", content=content)
    held_git.wait_until_reached()
    services.of(app).suspend()
    held_git.release()
    assert is_refused_once(hooked)
    assert "unknown whether" in call.result()
    assert not any(event.files == ["b.txt"] for event in logged(app))


@FAULTS
def test_in_the_middle_of_a_refusal(app, held_git, guarded, meanwhile, fault):
    hooked, old = guarded(), services.of(app)
    held_git.hold("status")
    first = meanwhile(hooked.run, "git reset --hard")
    held_git.wait_until_reached()
    old.send_signal(fault)
    held_git.release()
    assert first.result().refusal
    assert not hooked.run("git reset --hard").refusal
    assert services.has_ended(old)


@FAULTS
def test_in_the_middle_of_recording_an_edit(app, held_git, meanwhile, fault):
    hooked = Hooked(app)
    text = app.read("a.txt").replace("line 2\n", "two\n").replace("line 299\n", "last\n")
    hooked.start()
    old = services.of(app)
    held_git.hold("no-index")
    writing = meanwhile(hooked.write, "a.txt", text)
    held_git.wait_until_reached()
    old.send_signal(fault)
    held_git.release()
    writing.result()
    [event] = logged(app)
    assert "-line 2\n+two" in event.content["diff"]


@FAULTS
@MODES
def test_between_tool_calls_the_agent_stays_who_it_was(app, agent, fault, mode):
    tools = agent(app, "--tools", "all", mode=mode)
    tools.call("claim_files", paths=["a.txt"], agent_id="builder")
    tools.call("memory_store", key="plan", data={"step": 1})
    old = services.of(app)
    old.send_signal(fault)
    assert "Note left" in tools.call("leave_note", body="once")
    assert tools.call("memory_store", key="plan", data={"step": 2}).endswith("(version 2).")
    [peer] = app.peers()
    assert (peer["name"], peer["host"]) == ("builder", "claude")
    assert tools.call("release_files") == "Released a.txt."
    assert len(notes.newest(Room(str(app.root)).space, 10)) == 1
    wait_for(lambda: services.has_ended(old), "the old service to end")
    tools.quit()
    wait_for(lambda: app.peers() == [], "the agent to leave")


@FAULTS
@MODES
def test_a_read_is_asked_again_and_a_begun_write_is_not(
    app, other, agent, held_git, meanwhile, fault, mode
):
    tools = agent(app, mode=mode)
    for worktree in (app, other):
        worktree.change("a.txt", 5, to=worktree.root.name)

    def interrupted(call, *arguments, **named):
        tools.call("who_is_here")
        service = services.of(app)
        held_git.hold("status")
        answer = meanwhile(call, *arguments, **named)
        held_git.wait_until_reached()
        service.send_signal(fault)
        held_git.release()
        return answer.result()

    assert "conflict a.txt:5" in interrupted(tools.call, "check_collision")
    other.change("b.txt", 5)
    assert "unknown whether" in interrupted(tools.error, "claim_files", paths=["b.txt"])
    assert tools.call("release_files") == "You held no such claim."


def test_a_stop_lets_a_begun_write_finish(app, other, agent, held_git, meanwhile):
    tools = agent(app)
    tools.call("who_is_here")
    other.change("b.txt", 5)
    held_git.hold("status")
    claim = meanwhile(tools.call, "claim_files", paths=["b.txt"])
    held_git.wait_until_reached()
    services.of(app).terminate()
    wait_for(lambda: services.of(app) is None)
    held_git.release()
    assert "Claimed b.txt" in claim.result()


def test_every_write_of_a_stream_counts_once_through_many_kills(app, agent, meanwhile):
    tools, acknowledged, unknown = agent(app), [], []

    def write():
        for number in range(150):
            result = tools.result("log", action="step", content={"number": number})
            (unknown if result.is_error else acknowledged).append(number)

    writing = meanwhile(write)
    for progress in (10, 50, 90):
        wait_for(lambda: len(acknowledged) > progress)  # noqa: B023
        services.kill(services.record_of(app).pid)
    writing.result()
    stored = [event.content["number"] for event in logged(app)]
    assert len(stored) == len(set(stored))
    assert set(acknowledged) <= set(stored) and len(unknown) <= 3


@pytest.mark.parametrize("service", ["on", "off"])
def test_what_was_not_printed_was_not_told(app, other, guarded, monkeypatch, service):
    monkeypatch.setenv("ELBOWROOM_SERVICE", service)
    hooked = guarded()

    def unprinted(*edit):
        tool, arguments = hooked.edit_call(*edit)
        payload = hooked.payload("before", tool_name=tool, tool_input=arguments)[1]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([*ELBOWROOM, "hook", "claude"], **pipes) as hook:
            hook.stdout.close()
            hook.stdin.write(json.dumps(payload).encode())

    unprinted("a.txt", "theirs", "mine")
    assert is_refused_once(hooked)
    other.change("b.txt", 20)
    unprinted("b.txt", "line 20", "mine")
    app.change("b.txt", 20, to="mine")
    wait_for(lambda: "conflict b.txt:20" in hooked.prompt().told)


def test_a_note_on_a_tools_answer_that_was_not_printed_stays_unread(app, agent):
    space = Room(str(app.root)).space
    notes.leave(space, "reviewer", "builder", "mind the cache")
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    call = {"name": "who_is_here", "arguments": {"agent_id": "builder"}, "_meta": meta}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*ELBOWROOM, "mcp"], cwd=app.root, **pipes) as server:
        server.stdout.close()
        server.stdin.write(json.dumps(request).encode() + b"\n")
        assert server.wait(PATIENCE_SECONDS) == 0
    assert space.query("SELECT name FROM peers") == [("builder",)]
    tools = agent(app)
    assert "mind the cache" in tools.call("who_is_here", agent_id="builder")
    assert "mind the cache" not in tools.call("who_is_here")


@pytest.mark.parametrize("service", ["on", "off"])
def test_a_late_verdict_rides_on_the_next_hook(app, other, held_git, monkeypatch, service):
    monkeypatch.setenv("ELBOWROOM_SERVICE", service)
    hooked = Hooked(app)
    hooked.start()
    other.change("a.txt", 20)
    tool, arguments = hooked.edit_call("a.txt", "line 20", "mine")
    held_git.hold("no-index")
    hurried = Hooked(app, session=hooked.session, env={"ELBOWROOM_HOOK_SECONDS": "6"})
    assert hurried.send("before", tool_name=tool, tool_input=arguments).told == ""
    app.change("a.txt", 20, to="mine")
    held_git.release()
    told = hooked.send("after", tool_name=tool, tool_input=arguments).told + hooked.prompt().told
    assert told.count("conflict a.txt:20") == 1


def test_a_verdict_that_the_service_finishes_after_a_hook_has_told_it_is_dropped(app):
    hooked = Hooked(app)
    hooked.start()
    room, spot = Room(str(app.root)), Item("finding 20")
    [peer] = peers.live(room.space)
    call = ToolCall(room, peer, str(app.root), "", [], [], Told(), {}, [], "", None)
    heard = []
    for _ in range(2):
        with telling.beside_hooks(call) as late:
            late.lines.append("found late")
            late.add_told([spot])
        heard.append(hooked.prompt().told)
    assert heard == ["Elbowroom: found late", ""]


def test_a_slow_request_delays_no_other(app, other, agent, held_git, guarded, meanwhile):
    hooked, slow, quick = guarded(), agent(app), agent(app)
    other.change("b.txt", 5)
    held_git.hold("status.*b.txt")
    waiting = meanwhile(slow.call, "check_collision", paths=["b.txt"])
    held_git.wait_until_reached()
    assert is_refused_once(hooked)
    assert "Note left" in quick.call("leave_note", body="not waiting")
    assert "You are" in slow.call("who_is_here")
    assert not waiting.done()
    held_git.release()
    assert "elsewhere b.txt:5" in waiting.result()
    assert failure_log.since(0) == []


def test_long_answers_and_writes_share_one_connection(app, agent, meanwhile):
    tools, text = agent(app, "--tools", "all"), "walrus " * 140_000
    tools.call("memory_store", key="long", data={"text": text})
    service = services.of(app)
    reads = [meanwhile(tools.call, "memory_retrieve", key="long") for _ in range(12)]
    writes = [meanwhile(tools.call, "log", action="step", content={"n": n}) for n in range(100)]
    assert all(text in each.result() for each in reads)
    assert all("logged" in each.result() for each in writes)
    assert len(logged(app)) == 100 and services.of(app) == service
