"""Each release leaves a space and its export in fixtures/. Every later one opens both, whole."""

import gzip
import json
from pathlib import Path

import pytest

from support.repos import Repo

RELEASES = sorted(Path(__file__).with_name("fixtures").glob("space-*.json"))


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
