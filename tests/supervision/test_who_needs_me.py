"""What hooks report, and what only a process or a transcript tells."""

import json
import os
import subprocess
import time
from contextlib import closing

import psutil
import pytest

import elbowroom
from elbowroom.agents import questions
from elbowroom.peers import activity, at_work
from elbowroom.repo.room import Room
from elbowroom.supervision import needs
from support.files import files_holding
from support.hooked import HOSTS, Hooked
from support.waiting import wait_for

SECRET = "ghp_" + "a1B2c3D4e5" * 4
ASKED = {"questions": [{"question": "Which database?"}]}
ESC = '{"type":"user","message":{"content":[{"text":"[Request interrupted by user]"}]}}\n'


class Program(Hooked):
    """Claude Code, with a process of its own that starts the commands."""

    def __init__(self, repo):
        self.process = subprocess.Popen(["sh"], stdin=subprocess.PIPE, text=True, bufsize=1)
        super().__init__(repo, env={"CLAUDE_PID": str(self.process.pid)})

    def asks_to_run(self, command):
        self.shell(command)
        self.send("PermissionRequest", tool_name="Bash", tool_input={"command": command})

    def starts(self, command):
        print(command, file=self.process.stdin)
        wait_for(psutil.Process(self.process.pid).children)

    def kill_command(self):
        for child in psutil.Process(self.process.pid).children():
            child.kill()

    def close(self):
        self.kill_command()
        self.process.communicate()


@pytest.fixture
def program(app):
    with closing(Program(app)) as started:
        started.prompt("Run the tests")
        yield started


def standings(repo):
    return needs.overview(Room(repo.root, read_only=True)).standings


def now(repo):
    [only] = standings(repo)
    return only.state, only.question


def is_at_work(repo):
    return standings(repo)[0].peer.id in at_work.ids(Room(repo.root, read_only=True).space)


def let_pass(repo, seconds):
    """Moves the agents' last signs of life into the past."""
    space = Room(repo.root).space
    sql = "UPDATE peers SET seen_at = seen_at - ?1, active_until = max(active_until - ?1, 0)"
    space.execute(sql, (seconds,))
    for (peer_id,) in space.query("SELECT id FROM peers"):
        with activity.changing(space, peer_id) as pending:
            pending.commands = {
                k: c._replace(at=c.at - seconds) for k, c in pending.commands.items()
            }


def test_an_approval_shows_by_the_commands_process_and_so_does_its_interruption(app, program):
    program.asks_to_run("sleep 600")
    assert now(app) == ("permission", "Run sleep 600") and is_at_work(app)
    program.starts("sleep 600")
    wait_for(lambda: now(app) == ("working", ""))
    program.kill_command()
    wait_for(lambda: standings(app)[0].label == "interrupted")
    assert not is_at_work(app)


def test_another_process_of_the_host_is_no_approval(app, program):
    program.asks_to_run("npm publish")
    program.starts("sleep 600")
    began = time.time()
    while time.time() < began + 0.7:
        assert now(app) == ("permission", "Run npm publish")


@pytest.mark.parametrize("seconds", [700, 9 * 3600])
def test_a_long_command_is_work_and_its_claims_hold(app, program, seconds):
    program.edit("a.txt", "line 5", "mine")
    program.shell("sleep 600")
    program.starts("sleep 600")
    let_pass(app, seconds)
    [peer] = app.peers()
    assert (peer["status"], peer["needs"], len(peer["files"])) == ("active", None, 1)
    assert Hooked(app, "codex").edit("a.txt", "mine", "theirs").refusal
    program.kill_command()
    program.send("after", tool_name="Bash", tool_input={"command": "sleep 600"})
    assert [file["path"] for file in app.peers()[0]["files"]] == ["a.txt"]


def test_land_and_wait_for_know_of_an_interruption(app, other, agent):
    with closing(Program(other)) as program:
        program.edit("a.txt", "line 5", "mine")
        program.run("git commit -qam Mine")
        program.shell("sleep 600")
        program.starts("sleep 600")
        let_pass(app, 700)
        assert "claude-1 at work" in app.run("land").stdout
        program.kill_command()
        wait_for(lambda: now(app) == ("review", ""))
        program.shell("sleep 700")  # and this one never starts
        let_pass(app, 10)
        assert "already idle" in agent(app).call("wait_for", peer="claude-1")
        app.run("land")
    assert "mine" in app.read("a.txt")


def test_esc_at_a_dialog_is_read_from_the_transcript(app, program, tmp_path):
    transcript = tmp_path / "session.jsonl"
    transcript.write_text(ESC)  # an earlier one
    call = {"tool_name": "AskUserQuestion", "tool_input": ASKED, "transcript_path": str(transcript)}
    program.send("before", **call)
    program.send("PermissionRequest", **call)
    with transcript.open("a", buffering=1) as file:
        file.write(ESC.replace('"user"', '"api-request-blob"'))  # which quotes that one
        assert now(app) == ("answer", "Which database?")
        file.write(ESC)
    assert now(app) == ("done", "") and not is_at_work(app)


@pytest.mark.parametrize(
    ("host", "tool"),
    [
        ("claude", "AskUserQuestion"),
        ("codex", "request_user_input"),
        ("copilot", "ask_user"),
        ("gemini", "ask_user"),
        ("vscode", "vscode_askQuestions"),
        ("cursor", "AskQuestion"),
        ("opencode", "question"),
        ("qwen", "ask_user_question"),
    ],
)
def test_a_question_tool_waits_until_it_returns(app, host, tool):
    agent, seen = Hooked(app, host), []
    agent.use(tool, ASKED, lambda: seen.append(now(app)))
    assert [*seen, now(app)] == [("answer", "Which database?"), ("working", "")]


@pytest.mark.parametrize("host", HOSTS)
def test_a_closing_question_waits_until_the_next_prompt(app, host):
    agent, message = Hooked(app, host), f"Done.\n\nShall I push with {SECRET}?"
    agent.prompt()
    agent.edit("a.txt", "line 5", "mine")
    if host == "cursor":
        agent.send("afterAgentResponse", text=message)
    agent.send("stop", **({} if host == "cursor" else {"last_assistant_message": message}))
    state, question = now(app)
    assert state == "answer" and question.startswith("Shall I push") and SECRET not in question
    agent.prompt("No")
    assert now(app) == ("working", "")
    agent.send("stop")
    assert now(app) == ("review", "")


def test_without_the_handover_a_question_is_known_and_its_words_are_not_kept(app, tmp_path):
    (tmp_path / "config.toml").write_text("handover = false\n")
    agent = Hooked(app, env={"ELBOWROOM_CONFIG": str(tmp_path / "config.toml")})
    agent.send("before", tool_name="AskUserQuestion", tool_input=ASKED)
    assert now(app) == ("answer", "")
    agent.send("stop", last_assistant_message="Which database?")
    assert now(app) == ("answer", "")
    space = app / ".git/elbowroom"
    assert space.is_dir() and not files_holding(space, "Which database")


def test_a_call_beside_a_dialog_does_not_close_it(app, program):
    program.shell("make docs")
    program.send("PermissionRequest", tool_name="WebFetch", tool_input={})
    program.send("PermissionRequest", tool_name="WebSearch", tool_input={})
    program.send("after", tool_name="Bash", tool_input={"command": "make docs"})
    program.send("after", tool_name="WebFetch", tool_input={})
    assert now(app) == ("permission", "Use WebSearch")
    program.send("after", tool_name="WebSearch", tool_input={})
    assert now(app) == ("working", "")


def test_a_prompt_ends_a_subagents_dialog_and_its_work_keeps_its_parents_turn(app, program):
    program.edit("a.txt", "line 5", "mine")
    child = program.child()
    for _ in range(2):
        let_pass(app, 400)
        child.read("b.txt")
    assert [file["path"] for file in app.peers()[0]["files"]] == ["a.txt"]
    child.send("PermissionRequest", tool_name="WebFetch", tool_input={})
    assert [each.needs for each in standings(app)] == ["permission", None]
    program.prompt("Never mind")
    assert [each.state for each in standings(app)] == ["working", "working"]


def test_every_door_leads_with_the_longest_wait_and_counts_a_subagent_once(app, other, agent):
    Hooked(app, "gemini").prompt("Tidy up")
    left = Hooked(other, "codex")
    left.edit("a.txt", "line 5", "mine")
    left.send("end")
    parent = Hooked(app)
    parent.prompt("Release it")
    child = parent.child()
    child.shell(f"deploy {SECRET}")
    child.send("PermissionRequest", tool_name="Bash", tool_input={"command": f"deploy {SECRET}"})
    assert [" ".join(line.split()) for line in app.run("status").stdout.splitlines()[2:11]] == [
        "2 need you",
        "codex-1 has work to review fix-login for 0m, has left",
        "uncommitted: a.txt",
        "claude-1 needs permission main in app for 0m",
        '"Release it"',
        "└ claude-2 needs permission",
        'asks "Run deploy …"',
        "",
        "gemini-1 working main in app",
    ]
    data = json.loads(app.run("status", "--json").stdout)
    expected = {"gemini-1": None, "claude-1": "permission", "claude-2": None}
    assert {each["name"]: each["needs"] for each in data["peers"]} == expected
    assert [(each["name"], each["gone"], each["asker"]) for each in data["agents"][:2]] == [
        ("codex-1", True, None),
        ("claude-1", False, "claude-2"),
    ]
    assert {each.name: each.needs for each in elbowroom.open(app.root).peers()} == expected
    assert "waits for its user's permission" in agent(app).call("who_is_here")


def test_a_second_look_starts_no_git(app, other, monkeypatch):
    agent = Hooked(other)
    agent.edit("a.txt", "line 5", "mine")
    agent.run("git commit -qam Mine")
    agent.edit("b.txt", "line 5", "mine")
    agent.send("stop")
    room, started = Room(app.root), []
    spawn = subprocess.Popen.__init__
    monkeypatch.setattr(
        subprocess.Popen, "__init__", lambda *a, **k: started.append(a[1]) or spawn(*a, **k)
    )
    assert needs.overview(room).standings[0].files == ["a.txt", "b.txt"] and started

    def is_quiet():  # once the files' stamps have settled
        started.clear()
        return needs.overview(room).standings[0].files == ["a.txt", "b.txt"] and not started

    wait_for(is_quiet)
    os.remove(other / "a.txt")
    other.git("restore", ".")
    assert needs.overview(room).standings[0].files == ["a.txt"]


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("Fixed it. Should I push?", "Should I push?"),
        ("Done.\r\n\r\n**Which one do you want?**\r\n", "Which one do you want?"),
        ("Which one?\n\n1. SQLite\n2. MySQL", "Which one?"),
        ("Which one?\n- SQLite\n\n- MySQL\n\nTell me, and I will go on.", "Which one?"),
        ("## Questions\n\n1. Keep `v1.x`?\n2. Drop it?", "Keep `v1.x`? Drop it?"),
        ("Use Redis, e.g. for locks? It is quicker.", "Use Redis, e.g. for locks?"),
        ("Shall I run this?\n\n```sh\nrm -rf build\n\nmake\n```", "Shall I run this?"),
        ("Should I push? Anything else?", "Should I push?"),
        ("Should I use Redis or something else?", "Should I use Redis or something else?"),
        ("Should I add more questions?", "Should I add more questions?"),
        ("Before I go on:\n\n> Is it a breaking change?", "Is it a breaking change?"),
        ("Dois-je continuer ?", "Dois-je continuer ?"),
        ("Listo. ¿Lo subo?", "¿Lo subo?"),
        ("已完成。要推送吗\uff1f", "要推送吗\uff1f"),
        ("要推送吗?请告诉我。", "要推送吗?"),
        ("修正しました。続けますか。", "続けますか。"),
        ("هل أتابع؟", "هل أتابع؟"),
        ("Συνεχίζω;", "Συνεχίζω;"),
        ("Should I push?\n\nAnything else?", "Should I push?"),
        ("What port should it use? The default is taken.", "What port should it use?"),
        ("Why did it fail? The cache was stale. It passes now.", None),
        ("All tests pass. Anything else?", None),
        ("Done. Is there anything else you'd like me to do?", None),
        ("Erledigt. Sonst noch etwas?", None),
        ("Hello! How can I help you today?", None),
        ("Why did it fail? The cache was stale.\n\nI fixed it.\n\nAll tests pass.", None),
        ("## What changed?\n\n- The timeout\n- The retries", None),
        ('It now prints "Are you sure?" first.', None),
        ("I used `a ? b : c` and `x?`", None),
        ("See https://example.com/?q=1", None),
        ("Done:\n\n```\nContinue?\n```", None),
        ("", None),
    ],
)
def test_which_messages_end_in_a_question(message, question):
    assert questions.closing(message) == question
