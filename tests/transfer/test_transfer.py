import json
import sqlite3
from contextlib import closing

import pytest

from support.files import contents
from support.foreign_stores import AGORA, WORMHOLE
from support.repos import Repo


@pytest.fixture
def wormhole(app, other, tmp_path):
    folder = tmp_path / "wormhole [1]"
    (folder / "archives").mkdir(parents=True)
    sqlite3.connect(folder / "timeline.db").executescript(WORMHOLE.replace("APP", str(app.root)))
    row = {"id": 1, "agent_id": "cursor", "action": "decision", "timestamp": 1000}
    row |= {"payload": '{"decision": "archived"}', "project_path": str(app.root)}
    (folder / "archives/archive-1.json").write_text(json.dumps([row]), encoding="utf-8-sig")
    return folder


def imported(repo, *arguments):
    done = repo.run("import", "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_wormhole_gives_this_repositorys_rows_once(app, agent, wormhole):
    before, claude = contents(wormhole), agent(app, "--tools", "all")
    claude.call("log", action="today", content={})

    report = imported(app, "wormhole", wormhole)

    assert report["taken"] == {"events": 3, "sessions": 1, "knowledge": 1}
    assert report["left"] == {"events (of .)": 1, f"events (of {app.root}2)": 1}
    assert contents(wormhole) == before
    again = app.run("import", "wormhole", wormhole / "timeline.db").stdout
    assert "Took nothing." in again
    assert "elbowroom init --tools core,timeline" in again
    assert claude.call("cleanup", scope="all").startswith("deleted 0 events")
    gists = [line.partition(": ")[2] for line in claude.call("get_recent").split("\n")]
    assert gists == ['decided "archived"', "edit a.txt", "make", "today {}", "evt_4"]
    assert claude.call("get_tags") == "db (2)\nauth (1)"
    assert '"confidence":0' in claude.call("search_project_knowledge", query="连接")
    assert "Pool raised" in claude.call("resume_project")
    assert imported(app, "wormhole", wormhole, "--project", ".")["taken"] == {"events": 1}


def test_a_broken_row_is_named_and_nothing_is_half_written(app, wormhole, tmp_path):
    store = sqlite3.connect(wormhole / "timeline.db", isolation_level=None)
    store.execute("UPDATE timeline SET payload = '{oops' WHERE id = 3")
    (tmp_path / "text.db").write_text("not a database " * 100)
    (tmp_path / "cut.json").write_text('{"elbowroom": 1,\n"tables": {')
    bad = {"elbowroom": 1, "project": "", "tables": {"entries": [{"key": "k", "clock": "[1]"}]}}
    (tmp_path / "bad.json").write_text(json.dumps(bad))
    for arguments, cause in [
        (("elbowroom", tmp_path / "bad.json"), "row 1 of `entries`: `clock`"),
        (("wormhole", wormhole), "row 3 of `timeline`"),
        (("agora", wormhole / "timeline.db"), "has no table `file_claims`"),
        (("agora", tmp_path / "text.db"), "not a database"),
        (("agora", tmp_path), "there is no"),
        (("elbowroom", tmp_path / "cut.json"), "line 2"),
    ]:
        done = app.run("import", *arguments)
        assert done.returncode == 2
        assert cause in done.stderr
    assert not any(json.loads(app.run("export").stdout)["tables"].values())


def test_agora_is_read_with_its_log_and_brings_no_ghosts(app, agent, tmp_path):
    folder = tmp_path / "old/.agora"
    folder.mkdir(parents=True)
    running = sqlite3.connect(folder / "space.db", isolation_level=None)
    running.executescript(AGORA)
    report = imported(app, "agora", folder.parent)
    assert report["taken"] == {"sessions": 1, "events": 1, "notes": 2}
    assert imported(app, "agora", folder)["taken"] == {}
    assert app.peers() == []
    claude = agent(app)
    assert claude.call("read_notes", forSession="s2", unreadOnly=True).endswith('ago: "waiting"')
    assert "file_touched" in claude.call("get_recent", related_to=["a.txt"])


def test_an_export_brings_a_whole_space_to_another_clone(app, agent, editor, wormhole, tmp_path):
    imported(app, "wormhole", wormhole)
    claude, window = agent(app, "--tools", "all"), editor(app)
    claude.call("memory_set_merge_strategy", pattern="k*", strategy="manual")
    for name in ("one", "two"):
        claude.call("memory_store", key="k", data={"by": name}, agentId=name)
    claude.call("team_start_task", description="Move house")
    claude.call("team_store_context", key="flag", value=False)
    claude.call("team_store_artifact", name="plan", type="text", content="boxes")
    claude.call("leave_note", body="hello", to="someone")
    window.open(app / "a.txt")
    window.type(app / "a.txt", 1, "private words")
    with closing(sqlite3.connect(app / ".git/elbowroom/space.db")) as space, space:
        kept_by_the_first_release = ("r1", str(app.root), "a.txt", "codex-1", "a write", 1, b"old")
        space.execute("INSERT INTO rescues VALUES (?, ?, ?, ?, ?, ?, ?)", kept_by_the_first_release)
    file, clone = tmp_path / "space.json", Repo.create(tmp_path / "clone")

    assert app.run("export", file).returncode == 0
    assert imported(clone, "elbowroom", file)["left"] == {}

    def tables(text):
        found = json.loads(text)["tables"]
        return {name: [row | {"imported_at": 0} for row in rows] for name, rows in found.items()}

    assert tables(clone.run("export").stdout) == tables(file.read_text())
    assert tables(file.read_text())["rescues"]
    assert "private words" not in file.read_text()
    assert imported(clone, "elbowroom", file)["taken"] == {}
    assert "boxes" in clone.run("search", "boxes").stdout
