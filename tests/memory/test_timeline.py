"""Wormhole's and agora's tools, without their faults."""

import json
import re
import time

import pytest

from elbowroom.mcp.offer import INSTRUCTIONS
from elbowroom.memory import upkeep
from elbowroom.repo.room import Room
from support.hooked import Hooked
from support.repos import Repo, numbered


@pytest.fixture
def connect(agent):
    return lambda where, **options: agent(where, "--tools", "all", **options)


def log_edit(who, repo, line, old, new, path="a.txt"):
    repo.write(path, repo.read(path).replace(f"{old}\n", f"{new}\n"))
    content = {"file_path": str(repo / path), "diff": f"@@ -{line} +{line} @@\n-{old}\n+{new}\n"}
    return who.call("log", action="file_edit", content=content)


def test_each_action_has_its_compact_line(app, connect):
    claude = connect(app)
    for action, content in [
        ("cmd_run", {"command": "npm test", "exit_code": 1, "output": "2 failing"}),
        ("cmd_run", {"command": "ls", "exit_code": 0}),
        ("cmd_run", {"command": "npm run dev"}),
        ("file_edit", {"file_path": "a.txt", "description": "Tidy", "diff": "not a diff"}),
        ("decision", {"decision": "Keep one pool"}),
        ("test_result", {"test_suite": "login", "status": "passed"}),
        ("test_result", {"test_suite": "cart", "status": "failed", "failed_count": 3}),
        ("feedback", {"user_response": "rejected", "user_note": "Too slow"}),
        ("deploy", {"target": "a\nb\x1b"}),
    ]:
        claude.call("log", action=action, content=content, agent_id="claude-2", project_path=".")
    assert claude.call("get_recent", limit=20).split("\n") == [
        "[0m] claude-2: npm test → ✗ 1 2 failing",
        "[0m] claude-2: ls → ✓",
        "[0m] claude-2: npm run dev",
        '[0m] claude-2: edit a.txt "Tidy" [+diff]',
        '[0m] claude-2: decided "Keep one pool"',
        "[0m] claude-2: login ✓",
        "[0m] claude-2: cart ✗ (3 failed)",
        "[0m] claude-2: feedback rejected - Too slow",
        '[0m] claude-2: deploy {"target":"a\\nb\\u001b"}',
        "cursor: evt_9",
    ]
    long = "word " * 200
    for _ in range(5):
        claude.call("log", action="cmd_run", content={"command": long, "output": long})
    assert len(claude.call("get_recent")) <= 400
    assert long in claude.call("get_recent", limit=1, detail="full")
    assert f"  command: {long[:199]}…\n" in claude.call("get_recent", limit=1, detail="normal")
    [newest] = json.loads(claude.call("activity_log", limit=1, sessionId="claude-2"))["events"]
    assert (newest["type"], newest["payload"]["output"]) == ("cmd_run", long)
    assert claude.call("activity_log", sessionId="nobody") == '{"events":[]}'


def test_filters_reach_all_history_and_cursors_skip_nothing(app, other, connect):
    writer, reader = connect(other), connect(app)
    assert reader.call("get_recent") == "no recent activity"
    content = {"decision": "oldest", "related_files": [str(other / "src/db/pool.ts")]}
    writer.call("log", action="decision", content=content, tags=["db", "auth"])
    for number in range(12):
        writer.call("log", action="step", content={"n": number}, tags=["db"])
    for wanted in (
        {"tags": ["auth", "none"]},
        {"action_types": ["decision"]},
        {"related_to": ["pool.ts"]},
        {"related_to": [str(app / "src/db/pool.ts")], "project_path": f"{app.root}/"},
    ):
        assert reader.call("get_recent", **wanted).endswith(': decided "oldest"\ncursor: evt_1')
    seen, cursor = [], "evt_1"
    while (answer := reader.call("get_recent", since_cursor=cursor)) != "no recent activity":
        seen += re.findall(r'"n":(\d+)', answer)
        cursor = answer.rpartition("cursor: ")[2]
    assert seen == [str(number) for number in range(12)]
    assert reader.call("get_tags") == "db (13)\nauth (1)"
    assert reader.call("get_tags", with_counts=False) == "auth, db"


def test_a_session_isolates_only_its_own_reader(app, connect):
    first, second = connect(app), connect(app)
    second.call("log", action="decision", content={"decision": "earlier"})
    session = re.search(r"started: login \((\w+)\)", first.call("start_session", name="login"))[1]
    first.call("log", action="decision", content={"decision": "inside"})
    assert "earlier" not in first.call("get_recent")
    assert "earlier" in second.call("get_recent")
    assert second.call("list_sessions").startswith("● login (0m) by claude-2")

    assert second.call("end_session", session_id=session, summary="Done") == "session ended: login"

    first.call("log", action="decision", content={"decision": "afterwards"})
    assert "earlier" in first.call("get_recent")
    assert second.call("list_sessions") == "no sessions"
    assert second.call("list_sessions", active_only=False).startswith("○ login")
    assert second.call("switch_session", session_id=session[:8]) == "switched to: login"
    second.call("log", action="decision", content={"decision": "resumed"}, isolate=True)
    assert "inside" not in second.call("get_recent")
    decisions = re.findall(
        r"  decision: (\w+)", first.call("get_session_events", session_ids=[session])
    )
    assert decisions == ["inside", "resumed"]


def test_an_edit_is_stale_only_while_its_authors_worktree_lacks_it(app, other, connect):
    writer, reader = connect(other), connect(app)
    log_edit(writer, other, 13, "line 13", "line 13 extended")
    Hooked(other).edit("b.txt", "line 5", "seen by a hook")
    assert reader.call("get_recent").count("[+diff]") == 2
    other.git("stash")
    assert reader.call("get_recent") == "no recent activity"
    other.git("stash", "pop")
    assert "    +line 13 extended" in reader.call("get_recent", detail="normal")
    other.commit()
    app.git("worktree", "remove", other.root)
    assert reader.call("get_recent") == "no recent activity"
    app.git("merge", "fix-login")
    assert reader.call("get_recent").count("[+diff]") == 2


def test_check_conflicts_asks_git_and_warns_before_the_second_edit(app, other, connect):
    first, second, away = connect(app), connect(app, client="codex"), connect(other)
    log_edit(first, app, 5, "line 5", "first's")
    assert "(claude-1): claude-1 (main) has just written line 5" in second.call(
        "check_conflicts", files=["a.t"]
    )
    log_edit(second, app, 290, "line 290", "far away")
    log_edit(away, other, 100, "line 100", "merges")
    assert second.call("check_conflicts") == "no conflicts"
    log_edit(away, other, 290, "line 290", "theirs")
    assert second.call("check_conflicts").startswith("conflicts:\na.txt:290 (claude-2): ")
    assert "replaced lines that claude-1" in log_edit(second, app, 5, "first's", "second's")
    assert "a.txt (claude-1@0m, codex-1@0m)" in first.call("check_conflicts")
    for who, path in ((first, "b.txt"), (second, str(app / "b.txt"))):
        who.call("log", action="file_edit", content={"file_path": path})
    answer = first.call("check_conflicts", files=["b.txt"])
    assert answer.startswith("conflicts:\nb.txt (codex-1@0m, claude-1@0m): logged without a diff")
    assert first.call("check_conflicts", files=["b.txt"], time_window=1e-9) == "no conflicts"


def archived(repo):
    files = sorted((repo / ".git/elbowroom/archives").glob("events-*"))
    return sorted(row["action"] for file in files for row in json.loads(file.read_text()))


def test_cleanup_and_retention_archive_all_that_they_remove(app, connect):
    claude, room = connect(app), Room(str(app.root))
    for action in ("ancient", "imported", "day-old"):
        claude.call("log", action=action, content={})
    claude.call("save_knowledge", knowledge_type="pitfall", title="Kept", content="for ever")
    room.space.execute("UPDATE events SET created_at = created_at - iif(seq < 3, 91, 2) * 86400")
    room.space.execute("UPDATE events SET imported_at = ? WHERE seq = 2", (time.time(),))
    upkeep.upkeep(room)
    assert archived(app) == ["ancient"]
    assert claude.call("cleanup", scope="all").startswith("deleted 0 events")
    claude.call("start_session", name="spike", isolate=False)
    assert "`session_id` is required" in claude.error("cleanup", scope="session", force=True)
    answer = claude.call("cleanup", scope="session", session_id="spike", force=True, archive=False)
    assert answer.startswith("deleted 1 event, 1 session")
    assert claude.call("cleanup", scope="project", force=True).startswith("deleted 2 events")
    assert archived(app) == ["ancient", "day-old", "imported", "session_start"]
    assert "for ever" in claude.call("search_project_knowledge")
    assert app.run("search", "imported").stdout == "Nothing matches.\n"


def test_repositories_that_share_a_space_keep_their_own_timelines(app, connect, tmp_path):
    elsewhere = Repo.create(tmp_path / "elsewhere", {"a.txt": numbered()})
    claude = connect(app, env={"ELBOWROOM_DIR": str(tmp_path / "shared")})
    there = {"project_path": str(elsewhere.root)}
    claude.call("log", action="theirs", content={}, **there)
    claude.call("log", action="ours", content={})
    assert "theirs" not in claude.call("get_recent")
    claude.call("cleanup", scope="project", force=True)
    assert "theirs" in claude.call("get_recent", **there)


def test_the_config_file_sets_defaults_and_a_mistake_is_named(app, connect, isolated_user):
    claude, file = connect(app), isolated_user / "config/elbowroom/config.toml"
    for number in range(3):
        claude.call("log", action="step", content={"text": f"{number} is long"})
    file.parent.mkdir(parents=True)
    file.write_text('default_limit = 1\ndefault_detail = "normal"\nmax_payload_chars = 5\n')
    assert claude.call("get_recent").split("\n")[1:] == ["  text: 2 is…", "cursor: evt_3"]
    file.write_text("# mine\ndefault_limit = true\n")
    assert "line 2: default_limit is a whole number" in claude.error("get_recent")
    file.write_text("\n\ndefault_limit =\n")
    assert "line 3" in claude.error("get_recent")


def test_wrong_arguments_are_named_with_what_is_allowed(app, connect):
    claude, deep = connect(app), {}
    for _ in range(40):
        deep = {"a": deep}
    for tool, arguments, cause in [
        (
            "get_recent",
            {"detail": "all"},
            "`detail`: Input should be 'minimal', 'normal' or 'full'",
        ),
        ("get_recent", {"since_cursor": "yesterday"}, "`since_cursor` looks like evt_12"),
        ("get_recent", {"limit": 0}, "`limit`"),
        ("cleanup", {}, "`scope` is required: all, project, session"),
        ("log", {"action": "x", "content": deep}, "`content` is nested deeper than 32"),
        ("log", {"action": "x", "content": {"a": "x" * 1_100_000}}, "`content` is over 1 MB"),
        ("end_session", {}, "no current session"),
        ("switch_session", {"session_id": "nope"}, "no session has the id"),
        ("save_knowledge", {"title": "t"}, "required: decision, pitfall, constraint, convention"),
        ("save_knowledge", {"id": "nope", "withdraw": True}, "no knowledge has the `id`"),
    ]:
        assert cause in claude.error(tool, **arguments)
    assert claude.call("get_recent") == "no recent activity"


def test_the_default_tools_are_few_and_small(app, agent, connect):
    claude = agent(app)
    tools = claude.tools().values()
    listing = {"tools": [t.model_dump(by_alias=True, exclude_none=True) for t in tools]}
    listed = json.dumps(listing, separators=(",", ":"), ensure_ascii=False)
    assert len(tools) == 16
    assert len(listed + INSTRUCTIONS) < 6000
    assert "add `timeline` to ELBOWROOM_TOOLS" in claude.error("get_tags")
    assert len(connect(app).tools()) == 52
