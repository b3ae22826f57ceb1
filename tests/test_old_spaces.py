"""Each release leaves a space and its export in fixtures/. Every later one opens both, whole."""

import gzip
import json
import re
import sqlite3
import tarfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from elbowroom.checkpoints import on_disk
from elbowroom.git.repository import Worktree
from support.files import files_holding
from support.in_process import InProcess
from support.repos import Repo, numbered

FIXTURES = Path(__file__).with_name("fixtures")
RELEASES = sorted(FIXTURES.glob("space-*.json"))


def holds_all_of(repo, export):
    now = json.loads(repo.run("export").stdout)["tables"]
    for table, rows in json.loads(export.read_text())["tables"].items():
        assert rows, f"the fixture has nothing in {table}"
        for old, new in zip(rows, now[table], strict=True):
            assert old.items() - {("imported_at", None)} <= new.items()
    assert "passwords.verify" in repo.run("search", "compare passwords").stdout


@pytest.mark.parametrize("export", RELEASES, ids=lambda file: file.stem)
def test_an_earlier_releases_space_and_export_open_whole(app, agent, export, tmp_path):
    app.write(".git/elbowroom/space.db", gzip.decompress(export.with_suffix(".db.gz").read_bytes()))
    holds_all_of(app, export)
    claude = agent(app, "--tools", "all")
    assert "Ship the login fix" in claude.call("resume_project")
    assert "Thursday" in claude.call("memory_retrieve", key="release:next")

    clone = Repo.create(tmp_path / "clone")
    assert clone.run("import", "elbowroom", export).returncode == 0
    holds_all_of(clone, export)


@pytest.fixture
def stored(tmp_path):
    """A repository with the space and checkpoints that 7adf39c left of two agents and a person."""
    with tarfile.open(FIXTURES / "repository-7adf39c.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    repo = Repo(tmp_path / "app")
    # As if it had always been here: unpacking changed its place, and its files' stamps.
    with closing(sqlite3.connect(repo / ".git/elbowroom/history/space.db")) as history, history:
        for table in ("versions", "last_seen", "losses", "lines_read"):
            history.execute(f"UPDATE {table} SET worktree = ?", (str(repo.root),))
        for table in ("versions", "last_seen", "losses", "commit_authors"):
            history.execute(f"UPDATE {table} SET at = ?", (time.time(),))
        for (path,) in history.execute("SELECT path FROM last_seen WHERE is_dirty").fetchall():
            stamp = on_disk.stamp_of(Worktree(str(repo.root), None), path)
            history.execute("UPDATE last_seen SET stamp = ? WHERE path = ?", (stamp, path))
    return repo


def test_an_earlier_releases_checkpoints_open_whole(stored):
    listed = stored.run("rescue").stdout
    assert "lost.txt: 1 line of claude-1" in listed and "no copy, as it is binary" in listed
    assert stored.run("rescue", "lost.txt").stdout == "lost work\n"
    assert files_holding(stored / ".git/elbowroom/history", "hush-hush") == []

    agent = InProcess(stored, "codex").at_work()
    refusal = agent.run("git checkout a.txt b.txt && rm logo.png .env").refusal
    assert re.findall(r"overwrite (\S+): .* work of (a person|claude-\d)", refusal) == [
        *(("a.txt", "claude-1"), ("a.txt", "claude-2"), ("b.txt", "a person")),
        *((".env", "claude-1"), ("logo.png", "claude-1")),
    ]
    assert "a commit of claude-1" in agent.ask("git commit --amend -m x")
    before = {name: (stored / name).read_bytes() for name in (".env", "logo.png", "secrets.yaml")}
    act = re.search(r"rescue (\w+) --restore", agent.run_unseen("git clean -fd").told)[1]
    assert stored.run("rescue", act, "--restore").returncode == 0
    assert {name: (stored / name).read_bytes() for name in before} == before


def test_a_loss_that_was_not_yet_told_is_told_after_the_upgrade(stored):
    with closing(sqlite3.connect(stored / ".git/elbowroom/space.db")) as space:
        sql = "SELECT id, session FROM peers WHERE name = 'claude-1'"
        [(peer_id, session)] = space.execute(sql).fetchall()
    with closing(sqlite3.connect(stored / ".git/elbowroom/history/space.db")) as history, history:
        sql = "INSERT OR REPLACE INTO untold SELECT ?, act, 'author' FROM losses"
        history.execute(sql, (peer_id,))
    agent = InProcess(stored, session=session.removeprefix("claude:"))
    assert "destroyed your uncommitted work in gone.png, lost.txt" in agent.prompt().told
    assert "lost.txt" not in agent.prompt().told


def test_an_earlier_releases_lines_are_committed_by_their_authors(stored):
    assert stored.run("commit", "-m", "Second", "--as", "claude-2").returncode == 0
    assert stored.git("show", "HEAD:a.txt") + "\n" == numbered(20, _15="by the second agent")
