"""Branches that all touch the changelog, the imports and the lock file, with real tools."""

import json
import os
import resource
import subprocess
import sys
import zipfile

import pytest

from support.branches import branch, plan
from support.hooked import Hooked
from support.landing import LOG, changelog, land, logging, refusal, state

UV, NPM = "uv lock", "npm install --package-lock-only --ignore-scripts"


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv-cache"))
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm-cache"))
    monkeypatch.setenv("NODE_DISABLE_COMPILE_CACHE", "1")


def write(repo, files, command):
    for path, text in files.items():
        repo.write(path, text)
    subprocess.run(command, shell=True, cwd=repo.root, check=True, capture_output=True)


def python_project(*names):
    listed = "".join(f'    "lib{name}",\n' for name in names)
    return {
        "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
        f'dependencies = [\n{listed}]\n\n[tool.uv]\nno-index = true\nfind-links = ["wheels"]\n',
        "src/main.py": "".join(f"import {each}\n" for each in ("abc", *names)) + "\nprint(abc)\n",
        LOG: changelog(*names),
    }


def test_five_agents_land_tested_and_one_that_fails_is_told(app, tmp_path, monkeypatch):
    names, agents = ["csv", "json", "missing", "os", "re"], {}
    (app / "wheels").mkdir()
    for name in names:
        with zipfile.ZipFile(app / f"wheels/lib{name}-1-py3-none-any.whl", "w") as file:
            about = f"Metadata-Version: 2.1\nName: lib{name}\nVersion: 1\n"
            file.writestr(f"lib{name}-1.dist-info/METADATA", about)
    write(app, python_project(), UV)
    app.commit()
    for name in names:
        agents[name] = agent = Hooked(app.worktree(name))
        agent.start()
        write(agent.repo, python_project(name), UV)
        agent.repo.commit()
    with monkeypatch.context() as changed:
        changed.setenv("UV_PYTHON", "none-such")  # a plan that ran uv would fail
        assert plan(app).land.plan.settled["re"].to_lock == ["uv.lock"]

    done = land(app, "--test", f"uv lock --check && {sys.executable} src/main.py", status=1)
    assert done["landed"] == (landed := ["csv", "json", "os", "re"])
    assert [(e["branch"], e["kind"]) for e in done["blocked"]] == [("missing", "tests")]
    assert {path: app.read(path) for path in python_project()} == python_project(*landed)
    assert [name for name in names if f"lib{name}" in app.read("uv.lock")] == landed
    assert "No module named 'missing'" in agents["missing"].prompt().told
    for agent in agents.values():
        agent.send("end")
    assert app.run("tidy", "--yes").returncode == 0
    assert app.git("branch", "--format=%(refname:short)").split() == ["main", "missing"]
    for each in (tmp_path / "temporary").glob("uv-*.lock"):
        each.unlink()


def test_npm_locks_again(app):
    def manifest(*names):
        wanted = {name: f"file:{name}" for name in ("base", *names)}
        return {
            "package.json": json.dumps({"name": "app", "dependencies": wanted}, indent=2) + "\n"
        }

    for name in ("base", "one", "other"):
        app.write(f"{name}/package.json", json.dumps({"name": name, "version": "1.0.0"}))
    write(app, manifest(), NPM)
    app.commit()
    for name in ("one", "other"):
        write(side := app.worktree(name), manifest(name), NPM)
        side.commit()
    assert land(app)["settled"] == {"other": {"resolved": ["package-lock.json", "package.json"]}}
    locked = json.loads(app.read("package-lock.json"))["packages"]
    assert {"node_modules/one", "node_modules/other"} <= locked.keys()


def test_a_file_that_does_not_fit_on_the_disk_lands_nothing(app):
    logging(app, "a", "b")
    branch(app, "big", {"z.txt": "x" * 3_000_000})
    app.git("gc", "-q")
    before = state(app)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    assert "elbowroom: " in refusal(app, preexec_fn=limit)
    assert state(app) == before
    assert land(app)["landed"] == ["a", "b", "big"]
