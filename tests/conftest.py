import gc
import os
import sqlite3
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from elbowroom import hosts
from support import forking, services
from support.editor import Editor
from support.repos import Repo, numbered


def pytest_report_header():
    git = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.strip()
    return f"{git}, SQLite {sqlite3.sqlite_version}"


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """One process forks for all workers, which inherit the variable."""
    if not hasattr(session.config, "workerinput"):
        stack = ExitStack()
        session.config.add_cleanup(stack.close)
        os.environ[forking.SERVER] = stack.enter_context(forking.server())


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk through all the tests and libraries


@pytest.fixture(autouse=True)
def isolated_user(tmp_path_factory, monkeypatch):
    """No test reads the developer's git settings or writes to their home, but for its caches."""
    home = tmp_path_factory.mktemp("user")
    (home / ".gitconfig").write_text(  # by this name, as the oldest git has no GIT_CONFIG_GLOBAL
        "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n"
    )
    of_hosts = ["CLAUDE", "OPENCODE", *(f"{host.upper()}_" for host in hosts.NAMES)]
    for name in list(os.environ):
        if name.startswith(("ELBOWROOM_", *of_hosts)):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    caches = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", caches)  # which spares the installers a download
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    # Without `elbowroom` on it, messages would hold the program's full path.
    folders = [*os.get_exec_path(), os.path.dirname(sys.executable)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    # Otherwise every test of a hook would also be a test of the machine's speed.
    monkeypatch.setenv("ELBOWROOM_HOOK_SECONDS", "30")
    return home


@pytest.fixture(autouse=True)
def quick_starts(request, isolated_user, monkeypatch):
    if not request.node.get_closest_marker("real_starts"):
        monkeypatch.setenv(forking.SOCKET, os.environ[forking.SERVER])
        monkeypatch.setenv(forking.SERVICES, str(isolated_user / services.FORKED))
        monkeypatch.setenv("PYTHONPATH", str(forking.FOLDER / "on_path"), prepend=os.pathsep)


@pytest.fixture
def usual_hook_time(isolated_user, monkeypatch):
    monkeypatch.delenv("ELBOWROOM_HOOK_SECONDS")


@pytest.fixture(autouse=True)
def no_service_stays(isolated_user):
    """A service outlives its clients by minutes. Those of this test have its state directory."""
    older = set(psutil.pids())
    yield
    for process in services.started_under(isolated_user, set(psutil.pids()) - older):
        services.end(process)


@pytest.fixture
def app(tmp_path):
    """A repository on main whose a.txt and b.txt have 300 numbered lines."""
    return Repo.create(tmp_path / "app", {"a.txt": numbered(), "b.txt": numbered(_1="b")})


@pytest.fixture
def other(app):
    return app.worktree("fix-login")


@pytest.fixture
def editor(request):
    """Opens windows on folders, and closes them afterwards."""

    def start(*folders, **options):
        window = Editor(*folders, **options)
        request.addfinalizer(window.quit)
        return window

    return start


@pytest.fixture
def agent(request):
    """Connects agents to `elbowroom mcp` in a worktree, or to an editor window's endpoint."""
    from support.agent import Agent

    def start(where, *arguments, **options):
        if isinstance(where, Editor):
            connected = Agent.of_window(where, **options)
        else:
            folder = where.root if isinstance(where, Repo) else where
            connected = Agent.on_stdio(folder, *arguments, **options)
        request.addfinalizer(connected.quit)
        return connected

    return start
