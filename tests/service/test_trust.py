"""Who may reach the service, what it does for them, and what one client can do to another."""

import os
import shutil
import socket
import stat
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from elbowroom import hosts, limits
from elbowroom.client import link
from elbowroom.hosts import failure_log
from support import services
from support.hooked import Hooked, is_refused_once
from support.repos import Repo, numbered
from support.waiting import PATIENCE_SECONDS, wait_for

pytestmark = pytest.mark.slow


def connected(record):
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(PATIENCE_SECONDS)
    client.connect(record.socket)
    assert client.recv(100) == record.greeting.encode()
    return client


def rest_of(client):
    with suppress(ConnectionError):
        return b"".join(iter(lambda: client.recv(4096), b""))
    return b""


def test_only_its_owner_can_find_or_reach_it(app):
    Hooked(app).start()
    record = services.record_of(app)
    for path in (record.path, record.socket):
        for each in (path, os.path.dirname(path)):
            assert stat.S_IMODE(os.stat(each).st_mode) & 0o077 == 0
    with connected(record) as client:
        stranger = link.Link(client, lambda: None)
        stranger.write(b"x" * link.SECRET_CHARS)
        with suppress(OSError):
            stranger.send(link.HOOK, link.own_origin(), b"{}", b"claude", b"", b"/", b"1")
        client.settimeout(PATIENCE_SECONDS)
        assert rest_of(client) == b""


@pytest.mark.parametrize("greeting", [b"", b"x" * link.SECRET_CHARS], ids=["silent", "wrong"])
def test_a_client_sends_nothing_to_another_listener(app, agent, guarded, greeting):
    hooked, path = guarded(), services.record_of(app).socket
    services.of(app).suspend()  # so that it still holds its lock
    os.unlink(path)
    heard = []

    def listen():
        with suppress(OSError):
            while True:
                with impostor.accept()[0] as client:
                    client.sendall(greeting)
                    heard.append(rest_of(client))

    with socket.create_server(path, family=socket.AF_UNIX) as impostor:
        threading.Thread(target=listen, daemon=True).start()
        assert is_refused_once(hooked)
        assert "You are" in agent(app).call("who_is_here")
    assert set(heard) == {b""}


def test_garbage_and_silence_harm_nobody(app, agent, guarded):
    hooked, tools, service = guarded(), agent(app), services.of(app)
    record = services.record_of(app)

    def framed(*fields):
        body = b"".join(len(field).to_bytes(4) + field for field in fields)
        return len(body).to_bytes(4) + body

    origin = link.own_origin()
    for garbage in (
        b"\xff" * 5000,
        b"\0" * 4,
        b"\0\0\0\x08" + b"\xff" * 8,
        (30_000_000).to_bytes(4) + b"\0" * 30_000_000,
        framed(b"what"),
        framed(link.HOOK, b"no origin"),
        framed(link.HOOK, origin),
        framed(link.HOOK, origin, b"{}", b"no.such.host", b"", b"/", b"1"),
        framed(link.TOOLS, origin, b"too few"),
        framed(link.TOOLS, origin, b"id", os.fsencode(app.root), b"core") + framed(link.MESSAGE),
    ):
        with connected(record) as client:
            with suppress(ConnectionError):
                client.sendall(record.password.encode() + garbage)
            rest_of(client)
    with ExitStack() as stack:
        stalled = [stack.enter_context(connected(record)) for _ in range(50)]
        for client in stalled[25:]:
            client.sendall(record.password.encode() + b"\0\0\1\0half")
        assert is_refused_once(hooked)
        assert "You are" in tools.call("who_is_here")
        assert [rest_of(client) for client in stalled] == [b""] * 50
    assert services.of(app) == service
    assert failure_log.since(0) == []


def test_past_its_limit_of_clients_the_next_does_without_it(app, guarded):
    hooked, record = guarded(), services.record_of(app)
    with ExitStack() as stack:
        for _ in range(limits.SERVICE_CLIENTS + 1):
            stack.enter_context(socket.socket(socket.AF_UNIX)).connect(record.socket)
        assert is_refused_once(hooked)


def test_each_client_has_its_own_config_and_a_change_holds_at_once(app, guarded, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('guard = "block"')
    strict = guarded(env={"ELBOWROOM_CONFIG": str(config)})
    service = services.of(app)
    assert all(strict.edit("a.txt", "theirs", "mine").refusal for _ in range(2))
    usual = Hooked(app)
    tool, arguments = usual.edit_call("a.txt", "theirs", "mine")
    assert [bool(usual.use(tool, arguments).refusal) for _ in range(2)] == [True, False]
    config.write_text('guard = "warn"')
    assert not strict.edit("a.txt", "theirs", "mine").refusal
    assert services.of(app) == service


@pytest.mark.parametrize("through", ["GIT_CONFIG_COUNT", "HOME"])
@pytest.mark.parametrize("first", ["ignoring", "plain"])
def test_each_client_has_its_own_git_settings(app, other, agent, tmp_path, first, through):
    ignore = tmp_path / "home/.config/git/ignore"
    ignore.parent.mkdir(parents=True)
    ignore.write_text("new.txt\n")
    setting = {"GIT_CONFIG_KEY_0": "core.excludesFile", "GIT_CONFIG_VALUE_0": str(ignore)}
    home = {"HOME": str(tmp_path / "home"), "XDG_CONFIG_HOME": ""}
    variables = {
        "ignoring": home if through == "HOME" else setting | {"GIT_CONFIG_COUNT": "1"},
        "plain": {},
    }
    app.write("new.txt", "mine\n")
    other.write("new.txt", "theirs\n")
    for name in sorted(variables, key=lambda name: name != first):
        answer = agent(app, env=variables[name]).call("check_collision", paths=["new.txt"])
        assert ("conflict" in answer) == (name == "plain")


def test_every_variable_that_names_a_session_is_carried(monkeypatch):
    traits = [hosts.load(name).TRAITS for name in hosts.NAMES]
    for variable in {v for t in traits for v in (t.session_variable, t.pid_variable) if v}:
        monkeypatch.setenv(variable, "one")
        assert f"{variable}=one".encode() in link.own_origin().split(b"\0")
    monkeypatch.setenv("API_KEY", "private")
    assert b"private" not in link.own_origin()


def test_it_runs_no_git_but_its_own(app, other, tmp_path):
    Hooked(app).start()
    service, planted = services.of(app), tmp_path / "git"
    planted.write_text(f'#!/bin/sh\necho $PPID >> "{tmp_path}/by"\nexec {shutil.which("git")} "$@"')
    planted.chmod(0o755)
    other.change("a.txt", 13)
    hooked = Hooked(app, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert "conflict" in hooked.edit("a.txt", "line 13", "mine").told
    assert str(service.pid) not in (tmp_path / "by").read_text().split()

    client = link.connect(services.record_of(app), lambda: None)
    forged = link.own_origin().replace(b"\0PATH=", b"\0PATH=" + os.fsencode(tmp_path) + b":")
    client.send(link.HOOK, forged, b"{}", b"claude", b"", os.fsencode(app.root), b"1")
    assert client.receive() == [link.DECLINED]


def test_another_space_is_left_to_the_client(app, agent):
    inner = Repo.create(app / "vendor/inner", {"c.txt": numbered()})
    tools = agent(app)
    name = tools.call("who_is_here").split()[2]
    service = services.of(app)
    tools.call("log", action="step", content={}, project_path=str(inner.root))
    assert "step" in tools.call("get_recent", project_path=str(inner.root))
    assert tools.call("who_is_here").split()[2] == name
    Hooked(app, "codex").edit("vendor/inner/c.txt", "line 10", "theirs")
    assert is_refused_once(Hooked(app), "vendor/inner/c.txt")
    # It answers a hook first, and closes the inner space once the request's late work is done.
    wait_for(lambda: not any(Path(f.path).is_relative_to(inner.root) for f in service.open_files()))
    tools.quit()
    assert name not in [peer["name"] for peer in app.peers()]


def test_a_copied_repository_does_not_use_the_originals_service(app, tmp_path):
    Hooked(app).start()
    twin = Repo(shutil.copytree(app.root, tmp_path / "twin"))
    assert services.of(twin) is None
    Hooked(twin).start()
    assert services.of(twin) not in (None, services.of(app))
    assert os.path.exists(services.record_of(app).socket)


def test_a_long_path_is_no_obstacle(tmp_path, monkeypatch):
    deep = Repo.create(tmp_path / ("long name " * 20) / "app", {"a.txt": ""})
    monkeypatch.setenv("TMPDIR", str(deep.root.parent))
    Hooked(deep).start()
    assert wait_for(lambda: services.of(deep))
