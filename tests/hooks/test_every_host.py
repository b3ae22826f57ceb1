import pytest

from elbowroom.peers import notes
from elbowroom.repo.room import Room
from support.hooked import HOSTS, SILENCE, Hooked
from support.repos import numbered

pytestmark = pytest.mark.parametrize("host", HOSTS)


def test_a_session_is_seen_briefed_warned_and_released(app, other, host):
    theirs = Hooked(other)
    theirs.prompt("Stop comparing plain passwords")
    theirs.edit("a.txt", "line 13", "their line")
    agent = Hooked(app, host)

    assert "claude-1 (fix-login, app-fix-login, active): writing a.txt" in agent.start().told
    assert "claude-1 (fix-login) changed line 13" in agent.read("a.txt").told
    assert agent.read("a.txt") == SILENCE
    assert agent.edit("a.txt", "line 200", "far away") == SILENCE
    told = agent.edit("a.txt", "line 13", "my line").told
    assert "conflict a.txt:13: claude-1 (fix-login) changed line 13 too" in told
    assert 'They say: "Stop comparing plain passwords"' in told
    assert "| +their line" in told
    assert agent.edit("a.txt", "line 14", "same region") == SILENCE

    assert [file["mode"] for file in app.peers()[1]["files"]] == ["writing"]
    agent.send("stop")
    assert [(peer["status"], peer["files"]) for peer in app.peers()[1:]] == [("idle", [])]
    agent.send("end")
    assert len(app.peers()) == 1


@pytest.mark.also_without_service
def test_a_write_onto_an_unsaved_buffer_is_refused_once(app, editor, host):
    window, agent = editor(app), Hooked(app, host)
    agent.start()
    window.open(app / "a.txt")
    window.type(app / "a.txt", 5, "private words")

    refusal = agent.edit("a.txt", "line 200", "mine").refusal

    assert "vscode-1 (main) has unsaved changes to line 5" in refusal
    assert "private words" not in refusal
    assert app.read("a.txt") == numbered()
    assert agent.edit("a.txt", "line 200", "mine") == SILENCE
    assert app.run("rescue", "a.txt").stdout == numbered()


def test_a_whole_file_from_an_old_read_and_a_stash_are_refused(app, host):
    agent, rival = Hooked(app, host), Hooked(app)
    agent.read("a.txt")
    rival.edit("a.txt", "line 50", "their line")
    rival.send("stop")
    assert agent.write("a.txt", numbered(_1="mine")).refusal.count("stale-read a.txt:50") == 1
    assert "`git stash` would take away" in agent.shell("git stash").refusal


def test_a_note_rides_once_on_a_hook_that_the_host_passes_on(app, host):
    agent = Hooked(app, host)
    agent.start()
    notes.leave(Room(str(app.root)).space, "reviewer", app.peers()[0]["name"], "mind the cache")
    heard = [agent.send("stop"), agent.prompt(), agent.edit("a.txt", "line 1", "x")]
    assert "".join(each.told for each in heard).count("mind the cache") == 1
