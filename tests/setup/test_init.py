import codecs
import json
import re
import subprocess
import sys
from functools import partial

import pytest

from elbowroom import hosts
from elbowroom.setup import host_entries
from setup.settings import parsed, servers, tree

ALL = [word for name in hosts.NAMES for word in ("--host", name)]
GEMINI, CODEX, CLAUDE = ".gemini/settings.json", ".codex/config.toml", ".claude/settings.local.json"

COMMENTED = """\
// Mine
{
\t"url": "http://example.com/*,]", /* no comment there */
\t"mcpServers": {
\t\t"other": {"command": "é", "timeout": 1e+3}, // keep
\t},
\t"hooks": {
\t\t"BeforeTool": [
\t\t\t{"hooks": [{"type": "command", "command": "lint"}]} // theirs
\t\t]
\t}
}
"""
TOML = '# Mine\nmodel = "é"\n\n[mcp_servers.other] # keep\ncommand = "x"\n\n# About z\n[z]\na = 1\n'
SAMPLES = [
    (GEMINI, COMMENTED),
    (GEMINI, '{"theme":"dark"}'),
    (GEMINI, '{\n    "theme": "dark"\n}'),
    (CODEX, TOML),
    (CODEX, 'mcp_servers.other.command = "x"\nmodel = "y"\n'),
    (CODEX, 'mcp_servers = {other = {command = "x"}}\n'),
]
SAVED_AS = {
    "plain": str.encode,
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
}


@pytest.fixture
def in_worktree(command):
    return partial(command, "init", "--worktree")


@pytest.mark.parametrize("scope", [[], ["--user"], ["--worktree"]])
def test_init_is_repeatable_and_undone_without_a_trace(command, app, home, scope):
    def trees():
        return tree(home), tree(app.root)

    before = trees()
    assert "hook gemini BeforeTool" in command("init", *ALL, *scope, "--dry-run")
    assert trees() == before

    assert "accept the hooks in /hooks" in command("init", *ALL, *scope)
    after = trees()
    arguments = ["mcp"] if scope else ["mcp", "--if-set-up", "codex"]
    settings = app.root if scope == ["--worktree"] else home
    assert servers(settings / CODEX)["elbowroom"]["args"] == arguments
    assert (after[0] == before[0]) == (scope == ["--worktree"])
    assert (after[1] == before[1]) == (scope == ["--user"])
    assert (app.git("status", "--porcelain") == "") == (scope != ["--worktree"])
    assert "Nothing to change" in command("init", *ALL, *scope)
    assert trees() == after

    command("init", "--undo", *scope)
    assert trees() == before


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize(("path", "text"), SAMPLES)
def test_a_users_file_only_gains_text(in_worktree, app, path, text, saved_as):
    original = SAVED_AS[saved_as](text)
    app.write(path, original)
    theirs = parsed(app / path)
    in_worktree("--host", "gemini", "--host", "codex")
    written = (app / path).read_bytes()
    remaining = iter(written)
    assert all(byte in remaining for byte in original)
    assert written.count(b"\r\n") == (written.count(b"\n") if b"\r\n" in original else 0)
    assert servers(app / path)["elbowroom"]["args"] == ["mcp"]
    for key in theirs.keys() - {"hooks", "mcpServers", "mcp_servers"}:
        assert parsed(app / path)[key] == theirs[key]
    in_worktree("--undo")
    assert (app / path).read_bytes() == original


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize(("path", "text"), SAMPLES)
def test_undo_keeps_what_the_user_has_written_since(in_worktree, app, path, text, saved_as):
    original = SAVED_AS[saved_as](text)
    app.write(path, original)
    in_worktree("--host", "gemini", "--host", "codex")
    later = b"# later" if path == CODEX else b"// later"
    app.write(path, (app / path).read_bytes() + later)
    in_worktree("--host", "gemini", "--host", "codex", "--tools", "all")
    in_worktree("--undo")
    undone, expected = (app / path).read_bytes(), original + later
    if path == CODEX:  # tomlkit's spacing stays
        undone, expected = (b"".join(each.split()) for each in (undone, expected))
    assert undone == expected


def test_new_lines_follow_the_files_indentation(in_worktree, app):
    app.write(GEMINI, COMMENTED)
    in_worktree("--host", "gemini")
    assert '// keep\n\t\t"elbowroom": {\n\t\t\t"command"' in app.read(GEMINI)


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        (GEMINI, '{\n"a": 1\n"b": 2}', "line 3"),
        (GEMINI, "[]", "top level should be an object"),
        (GEMINI, '{"hooks": {"BeforeTool": 1}}', "`hooks.BeforeTool` should be a list"),
        (GEMINI, "{}".encode("utf-16"), "UTF-8"),
        (GEMINI, '{"a": 1} /* never closed', "line 1"),
        (GEMINI, '{"a": [,]}', "line 1"),
        pytest.param(GEMINI, "[" * 100_000, "nested too deeply", id="deep"),
        (CODEX, "a = 1\nb =\n", "line 2"),
    ],
)
def test_a_broken_file_is_named_and_the_others_go_ahead(in_worktree, app, path, content, cause):
    app.write(path, content)
    before = (app / path).read_bytes()
    assert re.search(f"{path} was left alone: .*{cause}", in_worktree(*ALL, status=2))
    assert (app / path).read_bytes() == before
    assert (app / CLAUDE).exists()


def test_links_and_modes_survive(in_worktree, app, home):
    target = home / "dotfiles.json"
    target.write_text("{}")
    target.chmod(0o640)
    (app / ".mcp.json").symlink_to(target)
    in_worktree("--host", "claude")
    assert "elbowroom" in servers(target)
    in_worktree("--undo")
    assert (app / ".mcp.json").is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("{}", 0o640)


def test_a_tracked_file_and_a_comment_that_voids_a_file_are_pointed_out(in_worktree, app):
    app.write(".mcp.json", "{} // mine\n")
    app.commit()
    notices = json.loads(in_worktree("--host", "claude", "--json"))["notices"]
    assert "Claude Code ignores it" in notices[1]
    assert notices[2].startswith(".mcp.json is tracked by git")


def test_only_hosts_in_use_are_set_up(command, app, home, monkeypatch):
    assert "--host" in command("init", status=2)
    (home / "elsewhere").mkdir()
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    app.write("GEMINI.md", "")
    assert json.loads(command("init", "--user", "--json"))["hosts"] == ["codex", "gemini"]
    assert (home / "elsewhere/hooks.json").exists()


def test_an_editor_with_the_extension_gets_no_second_server(in_worktree, app, home):
    (home / ".cursor/extensions/elbowroom.elbowroom-0.1.0").mkdir(parents=True)
    in_worktree()
    assert [file.name for file in (app / ".cursor").iterdir()] == ["hooks.json"]


def test_tool_sets_are_checked_and_kept_with_the_users_own_fields(in_worktree, app):
    assert "'teem'" in in_worktree(*ALL, "--tools", "core,teem", status=2)
    old = {"command": "/gone/elbowroom", "env": {"A": "b"}}
    app.write(".mcp.json", json.dumps({"mcpServers": {"elbowroom": old}}))
    in_worktree("--host", "claude", "--tools", "Core, team")
    in_worktree("--host", "claude")
    entry = servers(app / ".mcp.json")["elbowroom"]
    assert (entry["args"], entry["env"]) == (["mcp", "--tools", "core,team"], {"A": "b"})
    assert entry["command"] != old["command"]


def test_an_old_hook_is_replaced_and_its_neighbour_kept(in_worktree, app):
    group = [{"command": "/gone/elbowroom hook claude"}, {"command": "cd elbowroom && lint"}]
    app.write(CLAUDE, json.dumps({"hooks": {"Stop": [{"hooks": group}]}}))
    in_worktree("--host", "claude")
    theirs, ours = parsed(app / CLAUDE)["hooks"]["Stop"]
    assert theirs == {"hooks": group[1:]}
    assert "hook claude Stop" in ours["hooks"][0]["command"]


def test_undoing_one_host_or_worktree_leaves_the_rest_working(in_worktree, app, other):
    for repo in (app, other):
        in_worktree("--host", "claude", "--host", "copilot", repo=repo)
    in_worktree("--undo", "--host", "claude")
    assert not (app / ".claude").exists()
    assert "elbowroom" in servers(app / ".mcp.json")
    in_worktree("--undo")
    assert not (app / ".mcp.json").exists()
    assert "elbowroom" in servers(other / ".mcp.json")
    assert other.git("status", "--porcelain").split("\n") == ["?? .claude/", "?? .mcp.json"]


def test_a_skill_that_the_user_has_taken_over_is_kept(in_worktree, app):
    skill = ".claude/skills/elbowroom/SKILL.md"
    in_worktree("--host", "claude")
    app.write(skill, "Mine")
    in_worktree("--host", "claude")
    in_worktree("--undo")
    assert app.read(skill) == "Mine"


@pytest.mark.parametrize(
    ("asked", "seconds"), [("", 3), (" 10 ", 10), ("1", 3), ("9999", 60), ("soon", 3), ("-5", 3)]
)
def test_hosts_are_told_to_wait_as_long_as_a_hook_may_take(monkeypatch, asked, seconds):
    monkeypatch.setenv("ELBOWROOM_HOOK_SECONDS", asked)
    assert host_entries.hooks(["elbowroom"], "claude")["Stop"]["hooks"][0]["timeout"] == seconds


def test_hooks_fire_only_for_tools_that_matter():
    hooks = host_entries.hooks(["elbowroom"], "claude")
    tools = ["Read", "Edit", "Bash", "TodoWrite", "mcp__elbowroom__log", "mcp__other__log"]
    before, after = (
        [tool for tool in tools if re.search(hooks[event]["matcher"], tool)]
        for event in ("PreToolUse", "PostToolUse")
    )
    assert before == ["Edit", "Bash", "mcp__elbowroom__log", "mcp__other__log"]
    assert after == ["Read", "Edit", "Bash", "mcp__other__log"]


@pytest.mark.parametrize("host", hosts.NAMES)
def test_every_installed_event_is_one_that_the_hook_knows(host):
    payload = {"session_id": "s", "trigger": "manual", "file_path": "a.txt"}
    for event in host_entries.hooks(["elbowroom"], host):
        notices = ({"notification_type": kind} for kind in ("permission_prompt", "ToolPermission"))
        # VS Code shares Copilot's file, and has no such event.
        reader = hosts.load("copilot" if (host, event) == ("vscode", "notification") else host)
        assert any(reader.parse(payload | each, event) for each in notices), event


@pytest.mark.parametrize("program", [["/gone/it's $(here)/elbowroom"], [sys.executable, "-mgone"]])
def test_a_hook_lets_the_edit_through_once_the_package_is_gone(program):
    line = host_entries.hook_command(program, "cursor", "preToolUse", powershell=False)
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "{}\n")
