"""The texts that release 0.1.0 kept in the space become losses that never expire."""

import base64
import gzip
import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from elbowroom.checkpoints import pruning
from elbowroom.repo.room import Room
from support.files import files_holding
from support.repos import ELBOWROOM, Repo

FIXTURES = Path(__file__).parent.parent / "fixtures"
SPACE = ".git/elbowroom/space.db"


def waiting(repo):
    with closing(sqlite3.connect(repo / SPACE)) as space:
        return space.execute("SELECT id FROM rescues").fetchall()


def listed(repo):
    return json.loads(repo.run("rescue", "--json").stdout)["rescues"]


def exported(repo):
    return json.loads(repo.run("export").stdout)["tables"]["rescues"]


@pytest.fixture
def old(app):
    """With the fixture's text, an empty one, and those of two private files."""
    app.write(".gitignore", "local.ini\n")
    app.write(SPACE, gzip.decompress((FIXTURES / "space-0.1.0.db.gz").read_bytes()))
    with closing(sqlite3.connect(app / SPACE)) as space, space:
        space.execute("UPDATE rescues SET worktree = ?, created_at = 1", [str(app.root)])
        for path, text in (("empty.txt", b""), (".env", b"A=hush"), ("local.ini", b"b=hush")):
            row = (f"id-{path}", str(app.root), path, "codex-1", "It was replaced.", 2, text)
            space.execute("INSERT INTO rescues VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    return app


def test_they_move_once_and_read_as_before(old):
    before = exported(old)
    assert {row["path"] for row in before} == {"shop/cart.py", "empty.txt"}
    first = listed(old)
    assert (waiting(old), listed(old), len(first)) == ([], first, 4)
    assert next(each for each in first if each["path"] == ".env") == {
        **{"id": "id-.env", "act": "id-.env", "worktree": str(old.root), "path": ".env"},
        **{"written_by": "codex-1", "reason": "It was replaced.", "created_at": 2},
        **{"authors": [], "lines": None, "kept": True, "restored": False},
    }
    assert exported(old) == before

    assert files_holding(old / ".git", "The shopping cart")
    assert files_holding(old / ".git", "=hush") == []
    for path, text in (("empty.txt", ""), (".env", "A=hush"), ("local.ini", "b=hush")):
        old.run("rescue", path, "--restore")
        assert old.read(path) == text


def test_an_old_export_brings_them_once(app, tmp_path):
    file = FIXTURES / "space-0.1.0.json"
    rows = json.loads(file.read_text())["tables"]["rescues"]
    for taken in (len(rows), None):
        assert json.loads(app.run("import", file, "--json").stdout)["taken"].get("rescues") == taken
        assert waiting(app) == []
    assert app.run("rescue", rows[0]["id"]).stdout == base64.b64decode(rows[0]["content"]).decode()

    again, clone = tmp_path / "again.json", Repo.create(tmp_path / "clone")
    app.run("export", again)
    clone.run("import", again)
    assert exported(clone) == rows


@pytest.mark.parametrize("locked", [".git", ".git/elbowroom/history"])
def test_they_are_read_where_they_cannot_be_moved(old, locked, tmp_path):
    # Root ignores permissions unless it gives up that capability.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    (scratch := tmp_path / "scratch").mkdir()
    (old / locked).mkdir(exist_ok=True)
    subprocess.run(["chmod", "-R", "a-w", old / locked], check=True)
    try:
        shown = subprocess.run(
            [*prefix, *ELBOWROOM, "rescue", "shop/cart.py"],
            cwd=old.root,
            env=os.environ | {"TMPDIR": str(scratch)},
            capture_output=True,
            text=True,
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", old / locked], check=True)
    assert "The shopping cart" in shown.stdout, shown.stderr
    assert (len(waiting(old)), [*scratch.iterdir()]) == (4, [])


def test_neither_age_nor_a_full_budget_removes_them(old):
    before = listed(old)
    history = Room(str(old.root)).space.history
    for needed in (0, pruning.budget() - 4096, pruning.budget() // 2):
        with history.transaction():
            pruning.make_room(history, needed)
    assert listed(old) == before
    assert "The shopping cart" in old.run("rescue", "shop/cart.py").stdout
