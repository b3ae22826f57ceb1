import json
import re
import sys

import pytest

from elbowroom.repo.room import Room
from support.editor import lines_of
from support.files import contents
from support.hooked import SILENCE, Hooked, run_hook
from support.repos import Repo, numbered


def logged_edits(repo):
    rows = Room(str(repo.root)).space.query("SELECT content FROM events WHERE action = 'file_edit'")
    return [json.loads(content) for (content,) in rows]


def set_guard(home, text):
    file = home / "config/elbowroom/config.toml"
    file.parent.mkdir(parents=True)
    file.write_bytes(text.encode())


def test_lines_of_an_agent_in_mid_turn_are_guarded_until_it_stops(app):
    first, second = Hooked(app), Hooked(app, "codex")
    first.edit("a.txt", "line 10", "first's")
    first.edit("a.txt", "line 20", "first's too")
    assert second.edit("a.txt", "line 11", "beside it") == SILENCE
    assert "overwrite a.txt:10: claude-1" in second.edit("a.txt", "first's", "mine").refusal
    first.send("stop")
    assert Hooked(app).edit("a.txt", "first's too", "taking my turn") == SILENCE


def test_once_starts_afresh_when_that_peer_changes_the_file_again(app):
    first, second = Hooked(app), Hooked(app)
    first.edit("a.txt", "line 10", "one\ntwo\nthree")
    assert second.edit("a.txt", "one", "mine").refusal
    assert second.edit("a.txt", "one", "mine") == SILENCE
    assert second.edit("a.txt", "two", "mine too") == SILENCE
    first.edit("a.txt", "line 100", "more")
    assert second.edit("a.txt", "three", "mine again").refusal


@pytest.fixture
def stale(app):
    """An agent that read a.txt before another changed line 50 and deleted line 60."""
    agent, rival = Hooked(app), Hooked(app, "codex")
    agent.read("a.txt")
    rival.edit("a.txt", "line 50", "theirs")
    rival.edit("a.txt", "line 60\nline 61", "line 61")
    rival.send("end")
    return agent


def test_keeping_or_quoting_their_lines_is_no_stale_read(app, stale):
    assert stale.write("a.txt", app.read("a.txt").replace("line 1\n", "mine\n")) == SILENCE
    assert stale.edit("a.txt", "theirs", "improved") == SILENCE


def test_putting_back_a_deleted_line_is_a_stale_read(stale):
    assert "stale-read a.txt:60" in stale.write("a.txt", numbered(_50="theirs")).refusal


def test_only_rereading_their_lines_clears_a_stale_read(app, stale):
    other = Hooked(app)
    other.read("a.txt")
    stale.read("a.txt", offset=1, limit=20)
    assert stale.write("a.txt", numbered()).refusal
    Hooked(app, "gemini").edit("a.txt", "line 5", "newer")
    other.read("a.txt", offset=1, limit=20)
    assert "stale-read" not in other.write("a.txt", numbered()).refusal


def test_a_change_with_no_author_is_guarded_until_read_unless_it_only_reformats(app):
    agent = Hooked(app)
    agent.read("a.txt")
    app.write("a.txt", numbered(_50="  line  50;"))
    assert agent.write("a.txt", numbered(_1="mine")) == SILENCE
    app.change("a.txt", 50, to="a person's")
    assert "stale-read a.txt" in agent.write("a.txt", numbered(_2="mine")).refusal
    agent.read("a.txt")
    assert agent.write("a.txt", numbered(_3="mine")) == SILENCE


def test_a_persons_saved_lines_are_guarded_until_read(app, editor):
    window, agent, reader = editor(app), Hooked(app), Hooked(app)
    agent.read("a.txt")
    window.open(app / "a.txt")
    window.type(app / "a.txt", 5)
    window.save(app / "a.txt")
    assert "overwrite a.txt:5: vscode-1" in agent.write("a.txt", numbered()).refusal
    reader.read("a.txt")
    assert reader.write("a.txt", numbered(_5="fixed")) == SILENCE


def test_typing_on_an_agents_fresh_lines_warns_the_person(app, editor):
    agent, window = Hooked(app), editor(app)
    agent.edit("a.txt", "line 10", "the agent's")
    window.open(app / "a.txt")
    assert lines_of(window.type(app / "a.txt", 10)) == [("overwrite", 10, 10)]
    agent.send("stop")
    window.wait(lambda: not window.shown(app / "a.txt"))


@pytest.mark.parametrize("host", ["vscode", "cursor"])
def test_what_the_windows_agent_types_into_a_buffer_is_its_own(app, other, editor, host):
    window, agent, file = editor(app), Hooked(app, host), app / "a.txt"
    agent.start()
    window.open(file)
    for old, new in (("line 5", "new line 5"), ("new line 5", "new new line 5")):
        call = agent.edit_call("a.txt", old, new)
        if host == "cursor":  # its whole text is made from the buffer, not from the disk
            call[1]["content"] = numbered(_5=new)
        assert agent.use(*call, lambda: window.type(file, 5, "new ")) == SILENCE
    assert window.warnings(file) == []
    other.change("a.txt", 5)
    name = app.peers()[1]["name"]
    assert other.check()[0]["peer"]["name"] == name
    window.save(file)
    assert other.check()[0]["peer"]["name"] == name


@pytest.mark.parametrize("host", ["claude", "copilot"])
def test_siblings_guard_against_each_other_but_not_their_parent(app, host):
    parent = Hooked(app, host)
    first, second = parent.child(), parent.child()
    parent.edit("a.txt", "line 10", "parent's")
    assert first.edit("a.txt", "parent's", "first's") == SILENCE
    assert second.edit("a.txt", "first's", "second's").refusal
    assert parent.edit("a.txt", "first's", "parent's again") == SILENCE
    [head, *children] = app.peers()
    assert [child["parent"] for child in children] == [head["id"]] * 2
    first.send("SubagentStop")
    parent.child().send("SubagentStop")  # a compaction sends one for a subagent never seen
    assert len(app.peers()) == 2
    parent.send("end")
    assert app.peers() == []


def test_a_hook_that_fires_twice_counts_once(app):
    Hooked(app, "codex").edit("a.txt", "line 10", "theirs")
    agent = Hooked(app)
    start = agent.payload("start", source="startup")
    assert [bool(agent.fire(*start).told) for _ in range(2)] == [True, False]
    tool, arguments = agent.edit_call("a.txt", "theirs", "mine")
    attempt = agent.payload("before", tool_name=tool, tool_input=arguments)
    assert all(agent.fire(*attempt).refusal for _ in range(2))
    assert agent.edit("a.txt", "theirs", "mine") == SILENCE
    agent.send("after", tool_name=tool, tool_input=arguments)
    assert len(logged_edits(app)) == 2


def test_copilot_running_claudes_file_too_is_one_peer_and_one_attempt(app):
    Hooked(app, "codex").edit("a.txt", "line 10", "theirs")
    agent = Hooked(app, "copilot")
    tool, arguments = agent.edit_call("a.txt", "theirs", "mine")
    borrowed = {"hook_event_name": "PreToolUse", "session_id": agent.session, "timestamp": "now"}
    borrowed |= {"cwd": str(app.root), "tool_name": "Edit", "tool_input": arguments}

    def attempt():
        own = agent.send("before", tool_name=tool, tool_input=arguments)
        return bool(own.refusal), run_hook("claude", borrowed).get("permissionDecision")

    assert attempt() == (True, "deny")
    assert attempt() == (False, None)
    assert [peer["name"] for peer in app.peers()] == ["codex-1", "copilot-1"]


def test_block_never_lets_it_pass(app, isolated_user):
    set_guard(isolated_user, '\ufeff# strict\r\nGuard = "Block"\r\n')
    Hooked(app).edit("a.txt", "line 10", "theirs")
    agent = Hooked(app)
    assert all(agent.edit("a.txt", "theirs", "mine").refusal for _ in range(3))


def test_warn_tells_afterwards_and_keeps_the_text(app, isolated_user):
    set_guard(isolated_user, 'guard = "warn"')
    Hooked(app).edit("a.txt", "line 10", "theirs")
    assert "overwrite a.txt:10" in Hooked(app, "gemini").edit("a.txt", "theirs", "mine").told
    assert app.run("rescue", "a.txt").stdout == numbered(_10="theirs")


def test_a_broken_config_is_logged_and_the_default_holds(app, isolated_user, logged):
    set_guard(isolated_user, '\nguard = "never"')
    Hooked(app).edit("a.txt", "line 10", "theirs")
    assert Hooked(app).edit("a.txt", "theirs", "mine").refusal
    assert "line 2: guard is one of once, warn, block" in logged()


def test_rescue_restores_only_when_told_and_can_be_undone(app, stale):
    theirs = app.read("a.txt")
    stale.write("a.txt", "mine\n")
    assert "Nothing is kept" in app.run("rescue").stdout
    stale.write("a.txt", "mine\n")
    [kept] = json.loads(app.run("rescue", "--json").stdout)["rescues"]
    assert (kept["path"], kept["written_by"]) == ("a.txt", "claude-1")
    assert app.run("rescue", kept["id"][:8]).stdout == theirs
    assert app.read("a.txt") == "mine\n"

    answer = app.run("rescue", kept["id"][:8], "--restore").stdout

    assert app.read("a.txt") == theirs
    app.run("rescue", re.search(r"rescue (\w+)", answer)[1], "--restore")
    assert app.read("a.txt") == "mine\n"
    assert app.run("rescue", "--restore").returncode == app.run("rescue", "nope").returncode == 2


def test_edits_are_logged_with_diffs_that_git_accepts_and_without_secrets(app):
    app.write(".gitignore", "ignored.txt\n")
    agent = Hooked(app)
    agent.prompt(f"use the token sk-{'a1' * 20} for this please")
    agent.write("a.txt", numbered(_1="first", _4="close by", _300="last"))
    agent.write("new.txt", "new\n")
    for path in (".env", "ignored.txt"):
        agent.write(path, "hunter2\n")
        agent.write(path, "hunter3\n")
    agent.edit("b.txt", "line 2", 'password = "correct-horse"')
    edits = logged_edits(app)
    assert '+password = "[masked]"' in edits[-1]["diff"]
    assert edits[2] == {"file_path": ".env"}
    for data in contents(app / ".git/elbowroom").values():
        assert not re.search(rb"hunter|horse|(a1){8}", data)
    (app / "edits.patch").write_text(edits[0]["diff"] + edits[1]["diff"])
    app.git("apply", "--reverse", "edits.patch")
    assert (app.read("a.txt"), app.read("new.txt")) == (numbered(), "")


def test_an_edit_is_attributed_even_if_its_first_hook_never_ran(app):
    agent = Hooked(app)
    tool, arguments = agent.edit_call("a.txt", "line 7", "mine")
    app.write("a.txt", numbered(_7="mine"))
    agent.send("after", tool_name=tool, tool_input=arguments)
    assert "-line 7\n+mine\n" in logged_edits(app)[0]["diff"]
    assert Hooked(app).edit("a.txt", "mine", "theirs").refusal


def test_a_crlf_file_is_judged_like_any_other(app):
    app.write("a.txt", numbered().replace("\n", "\r\n"))
    app.commit()
    theirs = app.worktree("theirs")
    theirs.write("a.txt", theirs.read("a.txt").replace("line 13\r", "x\r"))
    agent = Hooked(app)
    tool, arguments = agent.edit_call("a.txt", "line 13\nline 14", "mine")
    assert "conflict a.txt:13" in agent.send("before", tool_name=tool, tool_input=arguments).told


def test_a_path_outside_the_repository_is_not_read(app, tmp_path):
    (tmp_path / "outside.txt").write_text("line 1\n")
    (app / "link").symlink_to(tmp_path)
    for path in ("../outside.txt", "link/outside.txt"):
        assert Hooked(app).write(path, "mine\n") == SILENCE
    assert logged_edits(app) == []


def test_a_nested_repositorys_files_are_guarded_in_its_own_space(app):
    inner = Repo.create(app / "vendor", {"a.txt": numbered()})
    outer_agent, inner_agent = Hooked(app), Hooked(inner, "codex")
    outer_agent.edit("vendor/a.txt", "line 3", "one\ntwo")
    assert inner_agent.edit("a.txt", "one", "mine").refusal
    outer_agent.send("stop")
    assert Hooked(inner).edit("a.txt", "two", "mine") == SILENCE


def test_check_staged_judges_the_commit_and_not_the_disk(app, other):
    hook = app / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m elbowroom check --staged\n')
    hook.chmod(0o755)
    other.change("a.txt", 13)
    app.change("a.txt", 200, to="mine")
    app.git("add", "a.txt")
    app.change("a.txt", 13, to="mine")
    app.git("commit", "-m", "Only what merges")
    head = app.git("rev-parse", "HEAD")
    app.git("commit", "-a", "-m", "The conflict too", check=False)
    assert app.git("rev-parse", "HEAD") == head
    app.git("add", "a.txt")
    assert [found["ranges"] for found in app.check("--staged")] == [[[13, 13]]]


def test_a_file_that_was_calm_is_judged_again_when_anything_changes(app, other, editor):
    agent, window = Hooked(app), editor(other)
    window.open(other / "a.txt")
    third = app.worktree("third")
    third.git("checkout", "--ignore-other-worktrees", "main")
    app.git("checkout", "-b", "mine")

    def heard(line):
        tool, arguments = agent.edit_call("a.txt", f"line {line}", "mine")
        return agent.send("before", tool_name=tool, tool_input=arguments).told

    def commit_on_main():
        third.change("a.txt", 30)
        third.commit()
        app.git("worktree", "remove", third.root)

    for line, change, undo in (
        (10, lambda: other.change("a.txt", 10), lambda: other.git("checkout", "a.txt")),
        (20, lambda: window.type(other / "a.txt", 20), lambda: window.reload(other / "a.txt")),
        (30, commit_on_main, lambda: None),
    ):
        assert heard(line) == heard(line) == ""
        change()
        assert f"conflict a.txt:{line}" in heard(line)
        undo()
