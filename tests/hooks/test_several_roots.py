"""A Cursor window may hold several repositories."""

import pytest

from elbowroom.client import opt_in
from elbowroom.hosts import cursor
from support.hooked import Hooked, run_hook
from support.in_process import InProcess
from support.repos import Repo, numbered


@pytest.fixture
def first(tmp_path):
    return Repo.create(tmp_path / "app-docs", {"a.txt": numbered()})


class Window:
    def __init__(self, *repos, gated=False):
        self._agent, self._flags = Hooked(repos[0], "cursor"), [opt_in.FLAG] * gated
        self._roots = [str(repo.root) for repo in repos]

    def send(self, kind, **fields):
        name, payload = self._agent.payload(kind, workspace_roots=self._roots, **fields)
        return run_hook("cursor", payload, name, *self._flags, cwd=self._roots[-1])

    def delete(self, file):
        return self.send("before", tool_name="Delete", tool_input={"file_path": str(file)})


def test_the_root_of_the_file_or_command_decides_and_the_end_reaches_it(first, app):
    InProcess(app).write("new.txt", "their work\n")
    window = Window(first, app)
    assert window.delete(app / "new.txt")["permission"] == "deny"
    call = {"command": "git clean -f", "working_directory": str(app.root)}
    assert window.send("before", tool_name="Shell", tool_input=call)["permission"] == "deny"
    assert len(app.peers()) == 2

    window.send("end")
    assert [peer["name"][:6] for peer in app.peers()] == ["claude"]


def test_only_the_roots_that_are_set_up_are_touched(first, app):
    (app / ".git" / opt_in.FILE).write_text("cursor\n")
    InProcess(app).write("new.txt", "their work\n")
    window = Window(first, app, gated=True)
    assert "You are cursor" in window.send("start")["additional_context"]
    assert window.delete(app / "new.txt")["permission"] == "deny"
    assert window.delete(first / "a.txt") == {}
    in_first_root = {"command": "git clean -f"}
    assert window.send("before", tool_name="Shell", tool_input=in_first_root) == {}
    window.send("end")
    assert len(app.peers()) == 1
    assert not (first / ".git/elbowroom").exists()


def test_roots_on_windows_come_as_the_paths_of_uris():
    def folder(**fields):
        roots = ["/c:/Users/me/app", "/d:/work/api", "/e:"]
        payload = {"conversation_id": "c", "cwd": "", "workspace_roots": roots}
        return cursor.parse(payload | fields, "afterFileEdit").folder

    assert folder(file_path="a.txt") == "c:/Users/me/app"
    assert folder(file_path="D:\\Work\\api\\a.txt") == "d:/work/api"
    assert folder(file_path="D:\\work\\api-docs\\a.txt") == "c:/Users/me/app"
    assert folder(file_path="E:\\a.txt") == "e:/"
    assert folder(file_path="a.txt", cwd="/d:/work/api/src") == "d:/work/api/src"
