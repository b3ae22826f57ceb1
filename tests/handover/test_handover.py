"""What one agent leaves, and what the next is told of it."""

import json
import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from elbowroom import config, limits
from elbowroom.hosts import transcripts
from elbowroom.memory import upkeep
from elbowroom.peers import notes
from support.files import files_holding
from support.hooked import HOSTS, SILENCE, Hooked
from support.in_process import InProcess, room_of

TASK = "Stop comparing plain passwords in the login"
SAID = "Hashing works. The migration is still to be written."


def worked(repo, host="claude", task=TASK):
    agent = InProcess(repo, host)
    agent.prompt(task)
    agent.edit("a.txt", "line 5", "hashed")
    agent.run("git commit -qam 'Hash passwords'")
    agent.edit("b.txt", "line 7", "half done")
    return agent


def stop(agent, message=SAID):
    """In its host's own way."""
    if agent.host in ("copilot", "vscode"):
        file = agent.repo.root.parent / "events.jsonl"
        said = [("user.message", TASK), ("assistant.message", message), ("assistant.turn_end", "")]
        file.write_text("".join(f"{copilot_line(*each)}\n" for each in said))
        key = "transcriptPath" if agent.host == "copilot" else "transcript_path"
        return agent.send("stop", **{key: str(file)})
    if agent.host == "cursor":
        agent.send("afterAgentResponse", text="Let me look.")
        agent.send("afterAgentResponse", text=message)
        return agent.send("stop")
    key = "prompt_response" if agent.host == "gemini" else "last_assistant_message"
    return agent.send("stop", **{key: message})


def copilot_line(kind, content, **more):
    return json.dumps({"type": kind, "data": {"content": content}, **more})


def next_agent(repo):
    agent = InProcess(repo, "codex")
    told = agent.start().told
    agent.send("end")
    return told


def logged(repo, *arguments):
    return json.loads(repo.run("log", "--json", *arguments).stdout)["turns"]


@pytest.mark.parametrize("host", HOSTS)
def test_the_next_agent_hears_where_the_last_one_stopped(app, host):
    agent = worked(app, host)
    assert stop(agent) == SILENCE
    agent.send("end")
    assert (
        f'stopped 0m ago.\n- Asked: "{TASK}"\n- Said: "{SAID}"\n'
        f'- Committed: {app.git("rev-parse", "HEAD")[:7]} "Hash passwords"\n'
        "- Still uncommitted: b.txt"
    ) in next_agent(app)


def test_the_service_leaves_a_transcript_to_its_client(app, monkeypatch):
    monkeypatch.setenv("ELBOWROOM_SERVICE", "on")
    agent = Hooked(app, "copilot")
    agent.start()
    for _ in range(2):  # it runs two hook files
        agent.prompt(TASK)
    for _ in range(2):
        stop(agent)
    assert [(turn["prompt"], turn["message"]) for turn in logged(app)] == [(TASK, SAID)]


def test_an_agent_killed_within_a_command_leaves_its_work(app):
    agent = worked(app)
    agent.run_unseen("echo new > c.txt; git add c.txt; git commit -qm 'Add c'; echo more > d.txt")
    agent.begin("touch e.txt")
    assert "Handover" not in next_agent(app)
    with room_of(app) as room:
        room.space.execute("UPDATE peers SET pid = 1, pid_start = 'of one that has ended'", ())
    told = next_agent(app)
    assert f'claude-1 was cut off 0m ago.\n- Asked: "{TASK}"' in told
    assert '"Add c"' in told and '"Hash passwords"' in told
    assert 'Still uncommitted: b.txt, d.txt\n- It was running "touch e.txt"' in told
    assert [turn["state"] for turn in logged(app)] == ["interrupted"]


def test_a_turn_without_a_stop_is_on_the_branch_of_its_commit(app):
    agent = worked(app)
    agent.run("git checkout -qb hashing && git commit -qam 'Go on'")
    assert [turn["branch"] for turn in logged(app)] == ["hashing"]


def test_small_talk_hides_neither_the_task_nor_its_outcome(app):
    agent = worked(app)
    stop(agent)
    for words in ("ok, thanks a lot, that looks good!", "danke sehr"):
        agent.prompt(words)
        stop(agent, "You are welcome.")
    chat = InProcess(app, "gemini")
    chat.prompt("What does the license of this project allow?")
    stop(chat, "Nearly everything. Shall I add a notice?")
    told = next_agent(app)
    assert f'Asked: "{TASK}"\n- Said: "{SAID}"\n- Committed' in told
    assert 'Also, gemini-1 stopped 0m ago, asked "What does the license' in told
    assert 'unanswered: "Shall I add a notice?"' in told


def test_a_task_passes_through_an_agent_that_was_only_told_to_go_on(app):
    stop(worked(app))
    second = InProcess(app, "gemini").at_work()
    second.write("c.txt", "more\n")
    stop(second, "Nearly there.")
    told = next_agent(app)
    assert f'claude-1 was asked: "{TASK}"\n- Said: "Nearly there."' in told
    assert "Still uncommitted: c.txt" in told and "still uncommitted: b.txt" in told


def test_still_uncommitted_is_true_when_it_is_told(app):
    app.write("notes.txt", "a person's\n")
    agent = worked(app)
    agent.write("c.txt", "new\n")
    agent.run("git commit -q --amend -m 'Hash all passwords'")
    stop(agent)
    agent.send("end")
    app.git("commit", "-qm", "By hand", "b.txt")
    app.write("b.txt", app.read("b.txt") + "a person's line\n")
    told = next_agent(app)
    assert told.endswith('"Hash all passwords"\n- Still uncommitted: c.txt')
    assert "b.txt" not in told and "notes.txt" not in told and '"Hash passwords"' not in told
    app.commit()
    assert "none of it is uncommitted" in next_agent(app)
    [turn] = logged(app)
    assert (turn["uncommitted_at_stop"], turn["uncommitted"]) == (["b.txt", "c.txt"], [])


def test_it_follows_the_branch_and_reaches_no_other_worktree(app, other):
    agent = worked(other)
    stop(agent)
    agent.send("end")
    assert "Handover" not in next_agent(app)
    app.git("worktree", "remove", "--force", other.root)
    app.git("worktree", "add", "-b", "unrelated", other.root)
    assert "Handover" not in next_agent(other)
    app.git("checkout", "fix-login")
    told = next_agent(app)
    assert SAID in told and told.endswith("- Changed: a.txt, b.txt")


def test_a_crowded_summary_keeps_the_handover_and_no_secret_is_kept(app, agent):
    token = "ghp_" + "a1B2" * 9
    first = worked(app, task=f"{TASK} with {token} " + "and much more " * 500)
    first.run("for n in $(seq 30); do echo $n > a-rather-long-name-$n.txt; done")
    stop(first, f"{'word ' * 236}{token} {'word ' * 2000}\x1b[2JNext: the migration.")
    first.send("end")
    with room_of(app) as room:
        for number in range(30):
            notes.leave(room.space, "reviewer", None, f"note {number} " * 40)
    for told, most in ((next_agent(app), 1200), (agent(app).call("resume_project"), 2000)):
        assert len(told) <= most and "\x1b" not in told
        for part in (
            TASK,
            "Next: the migration.",
            "Hash passwords",
            "Still uncommitted",
            "note 0",
        ):
            assert part in told
    assert len(logged(app)[0]["message"]) == limits.TURN_CHARS
    assert files_holding(app / ".git/elbowroom", token[:12]) == []


def test_a_config_key_turns_it_off(app):
    file = Path(config.path())
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("handover = false\n")
    stop(worked(app, "cursor"))
    assert files_holding(app / ".git/elbowroom", SAID) == []
    assert "not being recorded" in app.run("log").stdout
    file.unlink()
    assert "Handover" not in next_agent(app)


def test_log_tells_the_story_in_80_columns(app, other):
    stop(worked(app), SAID * 3)
    InProcess(other, "codex").prompt("Write the [bold]docs[/bold] for 数据库 " * 4)
    lines = app.run("log", env=os.environ | {"COLUMNS": "80"}).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[lines.index(f"  Asked        {TASK}") - 1].endswith(
        f"  claude-1 on main  turn {logged(app)[0]['id'][:8]}"
    )
    assert "  Changed      a.txt, b.txt" in lines and "  Uncommitted  b.txt" in lines
    assert any("codex-1 on fix-login in app-fix-login (at work)" in line for line in lines)
    assert [turn["agent"] for turn in logged(app, "--by", "Codex-1")] == ["codex-1"]
    assert [turn["agent"] for turn in logged(app, "--since", "1h", "./b.txt")] == ["claude-1"]
    assert app.run("log", "--since", "2999-01-01").stdout == "No turn matches.\n"
    assert "--since takes" in app.run("log", "--since", "lately").stderr


def test_the_records_are_searched_exported_and_archived(app, tmp_path):
    stop(worked(app))
    assert SAID in app.run("search", "--kind", "handover", "migration").stdout
    assert "\n  -line 7\n  +half done\n" in app.run("search", "half").stdout
    app.run("export", tmp_path / "all.json")
    with room_of(app) as room:
        upkeep.remove(room.space, None, None, expired_only=False)
    assert "Handover" not in next_agent(app)
    assert files_holding(app / ".git/elbowroom/archives", SAID)
    app.run("import", "elbowroom", tmp_path / "all.json")
    assert SAID in next_agent(app)


def test_what_is_logged_and_summarised_reaches_the_next_agent(app, agent):
    tools = agent(app)
    tools.call("log", action="decision", content={"decision": "Use argon2", "rationale": "slow"})
    tools.call("log", action="feedback", content={"user_note": "argon2, really?"})
    tools.call("save_knowledge", knowledge_type="decision", title="Tune argon2", content="64 MB")
    tools.call("save_knowledge", knowledge_type="pitfall", title="No argon2 in CI", content="Yet")
    tools.call("end_session", summary="half done: see hints.py")
    told = next_agent(app)
    assert "half done: see hints.py" in told and 'Decided:\n- "Use argon2: slow"' in told
    found = json.loads(app.run("search", "--json", "--kind", "Decision", "argon2").stdout)
    assert sorted(hit["title"] for hit in found["results"]) == ["Tune argon2", "decision"]


def test_a_subagent_is_briefed_has_its_task_and_hands_over_through_its_parent(app):
    InProcess(app, "codex").at_work().edit("a.txt", "line 1", "theirs")
    parent = InProcess(app)
    parent.prompt(TASK)
    parent.send("before", tool_name="Agent", tool_input={"description": "Add tests", "prompt": "…"})
    child = parent.child()
    told = child.send("SubagentStart").told
    assert "You work for claude-1." in told and "codex-1" in told and "writing a.txt" in told
    assert child.send("SubagentStart") == SILENCE
    for task in ("Read the docs", "Read the code"):
        parent.send("before", tool_name="Agent", tool_input={"description": task})
    for each in (parent.child(), last := parent.child()):
        each.send("SubagentStart")
    launched = {"tool_input": {"description": task}, "tool_response": {"agentId": last.subagent}}
    parent.send("after", tool_name="Agent", **launched)
    unsure = "one of: Read the docs; Read the code"
    assert [peer["doing"] for peer in app.peers()[2:]] == ["Add tests", unsure, task]
    child.write("test.txt", "a test\n")
    child.send("SubagentStop", last_assistant_message="One test.")
    stop(parent)
    assert f'Said: "{SAID}"\n- Still uncommitted: test.txt' in next_agent(app)
    [turn] = logged(app, "--by", "claude-1", "test.txt")
    assert (turn["prompt"], turn["message"]) == ("Add tests", "One test.")


def test_a_subagent_in_its_own_worktree_hands_over_there(app, other):
    child = InProcess(app, "codex").at_work().child()
    child.repo = other
    child.prompt(TASK)
    child.write("c.txt", "new\n")
    child.send("SubagentStop", last_assistant_message=SAID)
    assert f'Said: "{SAID}"\n- Still uncommitted: c.txt' in next_agent(other)


def test_our_briefing_is_no_part_of_a_subagents_task(app):
    InProcess(app).at_work()
    child = InProcess(app, "copilot").at_work().child()
    told = child.send("subagentStart").told
    assert "claude-1" in told
    child.prompt(f"{told}\n\nwrite src/sub.py\n\nand test it")
    assert app.peers()[-1]["doing"] == "write src/sub.py and test it"


def test_only_the_end_of_a_transcript_is_read(tmp_path):
    file = tmp_path / "events.jsonl"

    def last(*lines):
        file.write_text("\r\n".join(lines))
        return transcripts.last_message(str(file))

    said = copilot_line("assistant.message", "mine")
    by_helper = copilot_line("assistant.message", "a subagent's", agentId="1")
    blocks = json.dumps({"role": "assistant", "message": {"content": [{"text": "in blocks"}]}})
    assert last(said, by_helper, "[1]", '{"type": "assis') == "mine"
    assert last(said, blocks) == "in blocks"
    assert last(said, copilot_line("user.message", "next task")) == ""
    assert last(said, "x" * limits.TRANSCRIPT_BYTES) == ""
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "missing", "\0"):
        assert transcripts.last_message(f"{tmp_path}/{name}") == ""


@pytest.mark.parametrize(
    "so_far",
    [
        {"type": "user.message", "data": {"content": TASK}},
        {"type": "assistant.turn_start"},
        {"type": "assistant.message", "data": {"content": "Let me look.", "toolRequests": [{}]}},
    ],
)
def test_a_stop_waits_for_the_end_of_copilots_transcript(app, tmp_path, monkeypatch, so_far):
    file, agent = tmp_path / "events.jsonl", worked(app, "copilot")
    file.write_text(json.dumps(so_far))

    def write_the_end(_):
        file.write_text(f"{json.dumps(so_far)}\n{copilot_line('assistant.message', SAID)}\n")

    clock = SimpleNamespace(monotonic=time.monotonic, sleep=write_the_end)
    monkeypatch.setattr(transcripts, "time", clock)
    agent.send("stop", transcriptPath=str(file))
    assert json.loads(app.run("log", "--json").stdout)["turns"][0]["message"] == SAID


@pytest.mark.parametrize("said", ["It works.", "It works. Still to do: the migration."])
def test_finished_work_is_not_handed_over_once_another_has_gone_on(app, said):
    first = worked(app)
    first.run("git commit -qam 'Finish it'")
    stop(first, said)
    second = InProcess(app)
    assert "Handover" in second.start().told
    second.prompt("Add a receipt for the cart")
    assert ("Handover" in InProcess(app).start().told) == ("to do" in said)
