"""The branches for Windows and macOS, in processes that lack what Python lacks there."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from elbowroom import system
from elbowroom.hosts import failure_log
from elbowroom.system import processes
from support import services
from support.committing import blob, install_hook
from support.hooked import Hooked
from support.repos import ELBOWROOM, GIT
from support.waiting import wait_for

pytestmark = pytest.mark.real_starts

STAND_IN = str(Path(__file__).parent / "support/other_systems")
NAME = "größe 日本.txt"


@pytest.fixture(params=["win32", "darwin"])
def platform(request, monkeypatch, isolated_user):
    monkeypatch.setenv("XDG_OTHER_SYSTEM", request.param)
    monkeypatch.setenv("PYTHONPATH", STAND_IN)
    return request.param


def hooked(repo, host):
    return Hooked(repo, host, env={"PYTHONPATH": STAND_IN})  # so that it skips the launcher


def output_of(repo, *words):
    done = repo.run(*words, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_module_loads_but_those_of_the_service_on_windows(platform):
    program = """\
import importlib, pathlib, elbowroom
package = pathlib.Path(elbowroom.__file__).parent
for file in package.rglob("*.py"):
    parts = file.relative_to(package).with_suffix("").parts
    if parts[-1] not in ("__init__", "__main__", "sitecustomize", "postgres", "embeddings"):
        try:
            importlib.import_module(".".join(["elbowroom", *parts]))
        except Exception:
            print(parts[0])
"""
    failed = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert set(failed) == ({"service", "launch"} if platform == "win32" else set())


def test_work_is_set_up_guarded_committed_and_rescued(platform, app, agent, isolated_user):
    output_of(app, "init", "--host", "claude")
    settings = (isolated_user / ".claude/settings.json").read_text()
    assert ('"powershell"' in settings) == (platform == "win32")

    claude, codex = hooked(app, "claude"), hooked(app, "codex")
    claude.edit("a.txt", "line 10", "by claude")
    codex.edit("a.txt", "line 20", "by codex")
    codex.write(NAME, "new\n")
    assert "codex-1" in claude.shell("git reset --hard").refusal
    assert "codex-1" in agent(app, "--if-set-up", "claude").call("who_is_here")

    output_of(app, "commit", "-m", "Work", "--as", "claude-1")
    assert [line for line in blob(app, "HEAD:a.txt").split("\n") if "by" in line] == ["by claude"]
    assert not list(app.root.glob(".git/*index?*"))

    (app / NAME).unlink()
    assert NAME in output_of(app, "rescue")
    output_of(app, "rescue", NAME, "--restore")
    assert app.read(NAME) == "new\n"

    pid = json.loads(output_of(app, "service", "status", "--json"))["pid"]
    commands = {each.pid: each.cmdline() for each in services.started_under(isolated_user)}
    assert commands == {} if platform == "win32" else commands[pid][-1] == "forked"
    assert failure_log.since(0) == []


def test_a_killed_commit_is_taken_back(platform, app):
    hooked(app, "claude").edit("a.txt", "line 10", "by claude")
    install_hook(
        app, "echo waiting; while [ -e .git/index.lock ]; do sleep 0.02; done; exit 1", "commit-msg"
    )
    command = [*ELBOWROOM, "commit", "-m", "Work", "--as", "claude-1"]
    with subprocess.Popen(command, cwd=app.root, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline() == b"waiting\n"
        assert "by claude" in blob(app, ":a.txt")
        process.kill()
    wait_for(lambda: not list(app.root.glob(".git/*index?*")))
    assert (app.git("log", "--format=%s"), app.git("diff", "--cached")) == ("Start", "")


def test_git_is_started_without_the_variables_of_a_git_hook(platform, app, tmp_path):
    """With no program on the PATH but git, as Windows has no `env`."""
    (tmp_path / "git").symlink_to(GIT)
    env = os.environ | {"GIT_DIR": "/nowhere", "PATH": str(tmp_path)}
    assert json.loads(app.run("check", "--json", env=env).stdout)["outcome"] == "clear"


def test_only_linux_is_believed_that_a_process_is_at_work(monkeypatch):
    assert processes.is_running(os.getpid())
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="darwin"))
    assert not processes.is_running(os.getpid())


def test_on_windows_a_file_changes_after_its_creation(monkeypatch):
    monkeypatch.setattr(system, "sys", SimpleNamespace(platform="win32"))
    assert system.changed_ns(SimpleNamespace(st_ctime_ns=1, st_mtime_ns=2)) == 2


@pytest.mark.parametrize("file", [r"C:\app\src\a.py", r"C:\app/src/a.py", "C:/app/src/a.py"])
def test_on_windows_either_separator_leads_into_a_worktree(file):
    assert system.relative_to(r"C:\app", file, "\\") == "src/a.py"
