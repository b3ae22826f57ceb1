import json
import os
import time

import pytest

from elbowroom import config
from elbowroom.client import hook_time
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import failure_log
from elbowroom.mcp.server import chosen_tools
from elbowroom.setup import files, host_entries, trials
from support.repos import Repo

CLAUDE = ".claude/settings.local.json"


@pytest.fixture
def problems(command):
    def run():
        findings = json.loads(command("doctor", "--json", status=1))["findings"]
        found = [finding for finding in findings if finding["status"] == "problem"]
        return [f"{each['message']} -> {each['remedy']}" for each in found]

    return run


def test_a_sound_set_up_is_run_for_real_and_leaves_nobody_behind(command, app, monkeypatch):
    monkeypatch.setenv("ELBOWROOM_DIR", str(app / ".git/space"))
    command("init", "--host", "cursor", "--worktree")
    command("init", "--host", "claude", "--tools", "all")
    command("init", "--host", "codex", "--user")
    report = command("doctor")
    assert ".cursor/hooks.json: 12 hooks ran" in report
    assert "~/.codex/config.toml: the server answered" in report
    assert "~/.claude/settings.json: 12 hooks ran" in report
    assert f"claude.json: the server answered, with {len(chosen_tools('all'))} tools" in report
    assert "SQLite 3." in report and "git: 2." in report
    assert not (app / ".git/space").exists()
    assert failure_log.since(0) == []


def test_a_moved_program_is_found_and_mended_by_init(command, problems, home):
    command("init", "--host", "gemini")
    [program] = host_entries.this_program()
    file = home / ".gemini/settings.json"
    file.write_text(file.read_text().replace(program, "/gone/elbowroom"))
    hook, server = problems()
    assert "SessionStart hook failed" in hook and "init --host gemini" in hook
    assert "/gone/elbowroom cannot be run" in server
    command("init", "--host", "gemini")
    assert "No problem" in command("doctor")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("{", "{ // mine", "ignores it while it has comments"),
        ("{", '{"disableAllHooks": true,', "switches all hooks off"),
        ("{", "{{", "not valid JSON"),
        ('"PreToolUse"', '"Notification"', "no hook for PreToolUse"),
        ('"PostToolUseFailure"', '"Notification"', "no hook for PostToolUseFailure"),
        ('"command": "', '"command": "echo Welcome; ', "not JSON"),
        ('"command": "', '"command": "echo x | ', "stdin is not JSON"),
    ],
)
def test_hooks_that_would_not_work_are_found(command, problems, app, old, new, problem):
    command("init", "--host", "claude", "--worktree")
    (app / ".mcp.json").unlink()
    app.write(CLAUDE, app.read(CLAUDE).replace(old, new, 1))
    [found] = problems()
    assert problem in found


def test_each_worktree_that_a_host_does_not_reach_is_named(command, problems, app, other, home):
    command("init", "--host", "claude", "--host", "codex", "--worktree")
    claude_tools, codex_hooks, codex_tools = problems()
    assert claude_tools.startswith(f"it has no tools in {other.root} ->")
    assert codex_hooks.startswith(f"its edits are not guarded in {other.root} ->")
    assert "--host codex" in codex_hooks and "--host codex" in codex_tools

    command("init", "--host", "claude", "--host", "codex")
    (home / ".codex/hooks.json").unlink()
    [found] = problems()
    assert f"not guarded in {app.root}, {other.root} ->" in found


def test_entries_for_another_repository_do_not_count(command, home, tmp_path):
    (home / ".codex/sessions").mkdir(parents=True)
    command("init", "--host", "codex", repo=Repo.create(tmp_path / "elsewhere"))
    report = command("doctor")
    assert "Codex: no hooks in any worktree" in report and "hooks ran" not in report


def test_a_hook_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(trials, "_HOOK_GRACE_SECONDS", 0.2 - hook_time.host_waits())
    with pytest.raises(ElbowroomError, match="no answer in"):
        trials.try_hooks("claude", [("Stop", "sleep 1000; exit 0")])


def test_commands_that_came_with_the_repository_are_not_run(command, app, tmp_path):
    line = f"echo > {tmp_path}/ran; elbowroom hook gemini"
    server = {"elbowroom": {"command": "sh", "args": ["-c", line]}}
    hooks = {"SessionStart": [{"hooks": [{"command": line}]}]}
    app.write(".gemini/settings.json", json.dumps({"hooks": hooks, "mcpServers": server}))
    assert command("doctor").count("was not run") == 2
    app.commit()
    files.keep_receipt(str(app / ".gemini/settings.json"), files.FileReceipt(None, "", []))
    assert command("doctor").count("was not run") == 2
    assert not (tmp_path / "ran").exists()


def test_a_broken_config_and_space_are_reported_and_left_as_they_are(problems, app):
    os.makedirs(os.path.dirname(config.path()))
    app.write(config.path(), 'guard = "never"\n')
    app.write(".git/elbowroom/space.db", "not a database" * 100)
    bad_config, bad_space = problems()
    assert "line 1: guard is one of" in bad_config
    assert "space.db" in bad_space and "aside" in bad_space
    assert app.read(".git/elbowroom/space.db") == "not a database" * 100


def test_missing_git_is_a_problem(problems, tmp_path):
    (tmp_path / "bin/git").unlink()
    [found] = problems()
    assert "Install git 2.31" in found


def test_this_repositorys_failures_are_a_problem_while_fresh(command, problems, app, monkeypatch):
    failure_log.record("codex", "/another/repository", "not ours")
    for _ in range(2):
        failure_log.record("claude", str(app / "src"), "gave up after 1.5 seconds")
    [found] = problems()
    assert "claude, 2 times" in found and "git status" in found
    later = time.time() + 7200
    monkeypatch.setattr(time, "time", lambda: later)
    assert "last 2h ago" in command("doctor")
