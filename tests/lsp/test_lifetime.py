import os
import shutil
import signal
import stat

import pytest

from support.editor import lines_of
from support.files import contents, files_holding
from support.repos import numbered
from support.waiting import PATIENCE_SECONDS, wait_for


def test_peers_are_pushed_as_they_come_work_and_go(app, other, editor):
    mine, theirs = editor(app), editor(other)
    [peer] = mine.wait(lambda: mine.state["peers"])
    assert (peer["name"], peer["branch"], peer["status"]) == ("vscode-2", "fix-login", "idle")
    theirs.open(other / "a.txt")
    theirs.type(other / "a.txt", 1)
    held = [{"path": "a.txt", "mode": "writing", "announced": False, "unsaved": True}]
    held[0]["uri"] = (app / "a.txt").as_uri()
    mine.wait(lambda: mine.state["peers"][0]["files"] == held)
    assert mine.state["peers"][0]["status"] == "active"
    theirs.close(other / "a.txt")
    mine.wait(lambda: mine.state["peers"][0]["files"] == [])
    theirs.process.kill()
    mine.wait(lambda: not mine.state["peers"])


def test_two_worktrees_on_one_branch_are_reported(app, other, editor):
    other.git("checkout", "--ignore-other-worktrees", "main")
    mine, _ = editor(app), editor(other)
    [found] = mine.wait(lambda: mine.state["collisions"])
    assert (found["kind"], found["peer"]["name"]) == ("branch", "vscode-2")


def shut_down(window):
    window.request("shutdown")
    window.send(method="exit")


ENDINGS = {
    "exit": shut_down,
    "stdin closed": lambda window: window.process.stdin.close(),
    "SIGTERM": lambda window: window.process.terminate(),
    "SIGINT": lambda window: window.process.send_signal(signal.SIGINT),
}


@pytest.mark.real_starts
@pytest.mark.parametrize("ending", ENDINGS)
def test_the_server_ends_with_its_editor_and_takes_its_unsaved_text(app, editor, ending, capfd):
    window = editor(app)
    window.open(app / "a.txt")
    window.type(app / "a.txt", 1, "private words")
    window.request("elbowroom/mcpEndpoint")
    [draft] = files_holding(app / ".git/elbowroom", "private words")
    assert stat.S_IMODE(draft.stat().st_mode) == 0o600
    assert stat.S_IMODE((app / ".git/elbowroom").stat().st_mode) == 0o700
    assert stat.S_IMODE((app / ".git/elbowroom/space.db").stat().st_mode) == 0o600

    ENDINGS[ending](window)

    assert window.process.wait(PATIENCE_SECONDS) == 0
    assert files_holding(app / ".git/elbowroom", "private words") == []
    assert app.peers() == []
    assert capfd.readouterr().err == ""


def test_unsaved_text_goes_on_save_on_close_and_after_a_kill(app, editor):
    window, survivor = editor(app), editor(app)
    file = app / "a.txt"
    window.open(file)
    for end, words in ((window.save, "one!"), (window.close, "two!")):
        window.type(file, 1, words)
        assert files_holding(app / ".git/elbowroom", words)
        end(file)
        wait_for(lambda: not contents(app / ".git/elbowroom/unsaved"))
    window.open(file)
    window.type(file, 1, "three!")
    window.process.kill()
    survivor.wait(lambda: not survivor.state["peers"])
    assert files_holding(app / ".git/elbowroom", "three!") == []


@pytest.mark.parametrize("path", [".env.local", "ignored.txt"])
def test_secret_and_ignored_buffers_are_guarded_but_never_stored(app, editor, path):
    app.write(".gitignore", "ignored.txt\n")
    app.write(path, "A=1\n")
    window = editor(app)
    window.open(app / path)
    window.type(app / path, 1, "hunter2")
    assert files_holding(app / ".git/elbowroom", "hunter2") == []
    assert [found["kind"] for found in app.check(path)] == ["overwrite"]


def test_malformed_messages_get_an_error_and_the_server_goes_on(app, other, editor):
    other.change("a.txt", 13)
    window = editor(app)
    window.send_bytes(b"{not json")
    window.notify("textDocument/didOpen", {"textDocument": 5})
    assert "malformed" in window.ask("textDocument/hover", {"position": 1})["error"]["message"]
    assert window.ask("no/such/method", {})["error"]["code"] == -32601
    document = {"uri": "untitled:1", "languageId": "text", "version": 1, "text": ""}
    window.notify("textDocument/didOpen", {"textDocument": document})
    window.open(app / "a.txt")
    assert lines_of(window.type(app / "a.txt", 13, "\ud800")) == [("conflict", 13, 13)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("é\n".encode("latin-1"), "not UTF-8"), (b"line\n" * 1_100_000, "5 MB")],
    ids=["latin-1", "huge"],
)
def test_a_buffer_that_cannot_be_checked_says_why(app, editor, content, cause):
    app.write("odd.txt", content)
    window = editor(app)
    assert window.open(app / "odd.txt", content.decode("latin-1")) == []
    [notice] = window.type(app / "odd.txt", 1)
    assert (notice["code"], notice["severity"]) == ("unchecked", 3)
    assert cause in notice["message"]


def test_without_git_the_window_is_told_so(app, other, editor, tmp_path):
    window = editor(app, env=os.environ | {"PATH": str(tmp_path)})
    window.open(app / "a.txt")
    [notice] = window.type(app / "a.txt", 1)
    assert "git was not found" in notice["message"]
    window.wait(lambda: "git was not found" in window.state["problems"][0])


def test_without_its_space_a_window_still_warns_and_later_recovers(app, other, editor):
    app.write(".git/elbowroom", "in the way")
    other.change("a.txt", 13)
    window = editor(app)
    assert "cannot use the space" in window.state["problems"][0]
    assert ("conflict", 13, 13) in lines_of(window.open(app / "a.txt", numbered(_13="mine")))
    (app / ".git/elbowroom").unlink()
    window.wait(lambda: window.state["windows"] and not window.state["problems"])
    assert app.peers()[0]["files"][0]["unsaved"]


def test_typing_never_waits_for_git(app, other, editor, tmp_path):
    gate, reached = tmp_path / "gate", tmp_path / "reached"
    slow = tmp_path / "bin/git"
    slow.parent.mkdir()
    slow.write_text(
        f'#!/bin/sh\nwhile [ -e "{gate}" ]; do touch "{reached}"; sleep 0.05; done\n'
        f'exec "{shutil.which("git")}" "$@"\n'
    )
    slow.chmod(0o755)
    other.change("a.txt", 13)
    window = editor(app, env=os.environ | {"PATH": f"{slow.parent}:{os.environ['PATH']}"})
    window.open(app / "a.txt")
    gate.touch()
    window.type(app / "a.txt", 13, wait=False)
    wait_for(reached.exists)
    for _ in range(50):
        window.type(app / "a.txt", 13, wait=False)
    assert "error" in window.ask("no/such/method", {})
    gate.unlink()
    assert lines_of(window.warnings(app / "a.txt")) == [("conflict", 13, 13)]
