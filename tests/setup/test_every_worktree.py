"""One plain `init` reaches every worktree of its repository, and no other repository."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from elbowroom import hosts
from elbowroom.client import opt_in
from setup.settings import parsed, servers, tree
from support.hooked import Hooked
from support.repos import Repo

BOTH = ("--host", "claude", "--host", "gemini")
GEMINI = ".gemini/settings.json"


@pytest.fixture
def elsewhere(tmp_path):
    return Repo.create(tmp_path / "elsewhere", {"a.txt": "a\n"})


def run_entry(settings, event, payload, folder):
    [group] = parsed(settings)["hooks"][event]
    done = subprocess.run(
        ["sh", "-c", group["hooks"][0]["command"]],
        input=json.dumps(payload).encode(),
        cwd=folder,
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout)


def is_briefed(home, folder):
    name, payload = Hooked(Repo(folder), "gemini").payload("start", source="startup")
    return "Elbowroom: You are" in str(run_entry(home / GEMINI, name, payload, folder))


def tools(home, repo):
    entry = servers(home / GEMINI)["elbowroom"]
    client = {"name": "test", "version": "1"}
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages = [
        {"id": 1, "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([entry["command"], *entry["args"]], cwd=repo.root, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin)
            answer = json.loads(server.stdout.readline()) if "id" in message else None
    return {tool["name"] for tool in answer["result"]["tools"]}


def as_the_first_release_did(command, repo, *arguments):
    """It wrote into the worktree, and hid from git every file that it created."""
    created = json.loads(command("init", "--worktree", "--json", *arguments, repo=repo))["changes"]
    rules = "".join(f"/{each['path']}\n" for each in created if each["action"] == "create")
    exclude = repo.root / repo.git("rev-parse", "--git-path", "info/exclude")
    exclude.write_text(exclude.read_text().replace("# End of", f"{rules}# End of"))


def test_a_later_worktree_has_hooks_and_tools_and_another_repository_has_neither(
    command, app, home, elsewhere
):
    command("init", "--host", "gemini", "--tools", "core,memory")
    later, untouched = app.worktree("later"), tree(elsewhere.root)
    (later / "deep").mkdir()
    assert is_briefed(home, later / "deep")
    assert {"who_is_here", "memory_store"} <= tools(home, later)

    assert not is_briefed(home, elsewhere.root)
    assert tools(home, elsewhere) == set()
    assert tree(elsewhere.root) == untouched


def test_a_repository_is_recognised_in_every_layout(command, app, tmp_path):
    bare = tmp_path / "bare.git"
    app.git("clone", "-q", "--bare", app.root, bare)
    Repo(bare).git("worktree", "add", "-q", tmp_path / "one", "main")
    command("init", "--host", "gemini", repo=Repo(tmp_path / "one"))
    Repo(bare).git("worktree", "add", "-q", "--detach", tmp_path / "two")
    nested = Repo.create(tmp_path / "two/vendor/library")
    (tmp_path / "two/.git").write_text("gitdir: ../bare.git/worktrees/two\r\n")
    assert opt_in.tool_sets_at(str(nested / "gone"), "gemini") == ""
    assert opt_in.tool_sets_at(str(nested.root), "codex") is None
    assert opt_in.tool_sets_at(str(app.root), "gemini") is None


def test_the_list_may_be_edited_by_hand():
    typed = "\ufeff# mine\r\n\r\nClaude  # too\r\ncodex core, Team\r\n"
    assert opt_in.parsed(typed.encode()) == {"claude": "", "codex": "core,team"}


def test_the_users_entries_go_with_the_last_repository(command, app, home, elsewhere, other):
    (home / ".claude.json").write_text('{"theme":"dark"}')
    before = tree(home), tree(app.root), tree(other.root)
    for repo in (app, other, elsewhere):
        command("init", *BOTH, repo=repo)
    assert "only in" in command("init", "--undo")
    assert (tree(app.root), tree(other.root)) == before[1:]
    assert is_briefed(home, elsewhere.root) and not is_briefed(home, other.root)
    command("init", "--undo", repo=elsewhere)
    assert tree(home) == before[0]


def test_a_moved_repository_keeps_its_hooks_once_an_agent_has_worked_there(
    command, home, elsewhere, tmp_path
):
    for repo in ({}, {"repo": elsewhere}):
        command("init", "--host", "claude", **repo)
    Hooked(Repo(elsewhere.root.rename(tmp_path / "moved"))).start()
    assert "act only in" in command("init", "--undo")
    assert "hook claude" in (home / ".claude/settings.json").read_text()


def test_a_deleted_repository_holds_nothing_back(command, home, elsewhere):
    command("init", *BOTH)
    command("init", *BOTH, repo=elsewhere)
    shutil.rmtree(elsewhere.root)
    command("init", "--undo")
    assert tree(home) == {}


def test_undoing_one_host_leaves_the_others(command, app, home):
    command("init", "--host", "codex", "--host", "gemini")
    command("init", "--undo", "--host", "codex")
    assert {path.name for path in home.iterdir()} == {".gemini", ".agents"}
    assert is_briefed(home, app.root)


def test_init_for_the_user_and_for_a_repository_do_not_undo_each_other(
    command, app, home, elsewhere
):
    command("init", "--host", "gemini", "--user")
    command("init", "--host", "gemini", "--tools", "all")
    assert servers(app / GEMINI)["elbowroom"]["args"] == ["mcp", "--tools", "all"]
    assert "Nothing to change" in command("init", "--host", "gemini")
    command("init", "--undo")
    assert is_briefed(home, elsewhere.root)

    command("init", "--host", "gemini")
    assert "only in this repository" in command("init", "--undo", "--user")
    assert is_briefed(home, app.root) and not is_briefed(home, elsewhere.root)
    command("init", "--undo")
    assert tree(home) == {} and not (app / ".gemini").exists()


def test_worktrees_own_entries_are_replaced_in_every_worktree(command, app, other, home):
    app.write(GEMINI, '{"theme": "dark"}\n')
    app.commit()
    before = tree(other.root)
    every = [word for name in hosts.NAMES for word in ("--host", name)]
    for repo in (app, other):
        command("init", "--worktree", *every, "--tools", "all", repo=repo)
    listed = command("init", *every)
    assert f"Deleted {other.root}/.codex/hooks.json" in listed
    assert app.read(GEMINI) == '{"theme": "dark"}\n'
    assert tree(other.root) == before
    assert set(opt_in.listed_in(str(app / ".git")).values()) == {"all"}
    command("init", "--undo")
    assert (tree(other.root), tree(home)) == (before, {})


def test_they_stay_where_the_users_settings_cannot_take_their_place(command, app, home):
    command("init", "--worktree", *BOTH)
    (home / ".gemini").mkdir()
    (home / GEMINI).write_text("{broken")
    assert "~/.gemini/settings.json was left alone" in command("init", *BOTH, status=2)
    assert "hook gemini" in app.read(GEMINI)
    assert not (app / ".mcp.json").exists()

    shutil.rmtree(home / ".gemini")
    (home / ".gemini").write_text("a file, so nothing can be written below it")
    command("init", *BOTH, status=2)
    assert "hook gemini" in app.read(GEMINI)


def test_a_server_entry_that_the_user_has_added_to_stays(command, app):
    command("init", "--host", "gemini", "--worktree")
    app.write(GEMINI, app.read(GEMINI).replace('"args"', '"trust": true, "args"'))
    command("init", "--host", "gemini")
    assert parsed(app / GEMINI).keys() == {"mcpServers"}
    assert servers(app / GEMINI)["elbowroom"]["trust"] is True
    command("init", "--undo")
    assert not (app / ".gemini").exists()


def test_beside_committed_entries_only_one_hook_answers(command, app, home):
    command("init", "--host", "gemini", "--worktree")
    app.commit()
    command("init", "--host", "gemini")
    assert app.git("status", "--porcelain") == ""
    gemini, codex = Hooked(app, "gemini"), Hooked(app, "codex")

    def answers(kind, **fields):
        name, payload = gemini.payload(kind, **fields)
        with ThreadPoolExecutor() as pool:
            both = pool.map(lambda each: run_entry(each / GEMINI, name, payload, app.root), files)
            return [answer for answer in both if answer]

    files = (home, app.root)
    assert len(answers("start", source="startup")) == 1
    codex.edit("a.txt", "line 5", "theirs")
    tool, arguments = gemini.edit_call("a.txt", "theirs", "mine")
    # The later hook repeats a refusal, in case the host heeds only the last answer.
    refusals = answers("before", tool_name=tool, tool_input=arguments)
    assert {each["decision"] for each in refusals} == {"deny"}
    assert answers("before", tool_name=tool, tool_input=arguments) == []


@pytest.mark.parametrize("upgrade", [[], ["--worktree"]])
def test_a_pull_cannot_erase_the_users_own_servers(command, app, tmp_path, upgrade):
    app.git("clone", "-q", app.root, tmp_path / "mine")
    mine = Repo(tmp_path / "mine")
    as_the_first_release_did(command, mine, "--host", "claude")
    mine.write(".mcp.json", re.sub('"elbowroom":', r'"db": {}, \g<0>', mine.read(".mcp.json")))

    command("init", "--host", "claude", *upgrade, repo=mine)
    app.write(".mcp.json", '{"mcpServers": {}}')
    app.commit()
    mine.git("pull", "-q", check=False)
    assert "db" in servers(mine / ".mcp.json")


def test_a_folder_outside_git_gets_its_own_entries(command, home, tmp_path):
    (tmp_path / "plain").mkdir()
    command("init", "--host", "gemini", repo=Repo(tmp_path / "plain"))
    assert servers(tmp_path / "plain" / GEMINI)["elbowroom"]["args"] == ["mcp"]
    assert tree(home) == {}
