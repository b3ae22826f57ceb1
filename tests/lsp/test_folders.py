"""Windows with several folders, and folders that are not repositories."""

import shutil
import zlib

import pytest

import elbowroom
from support import omissions
from support.editor import lines_of
from support.in_process import InProcess
from support.repos import Repo, numbered
from support.waiting import wait_for


def test_each_worktree_and_reason_names_its_repository(app, other, editor, tmp_path):
    namesake = Repo.create(tmp_path / "vendor" / "app", {"a.txt": "text\n"})
    omissions.sync_behind(namesake, None)
    window = editor(app, other, namesake)
    window.wait(lambda: len(window.state["windows"]) == 3)
    first = f"{tmp_path.name}/app"
    assert [(w["repository"], w["name"], w["home"]) for w in window.state["worktrees"]] == [
        (first, first, str(app.root)),
        (first, "app-fix-login", str(other.root)),
        ("vendor/app", "vendor/app", str(namesake.root)),
    ]
    assert all(worktree["own"] for worktree in window.state["worktrees"])
    [behind] = window.wait(
        lambda: [each for each in window.state["reasons"] if each["cause"] == "sync-behind"]
    )
    assert behind["message"].startswith("vendor/app: Sync is behind")


def test_a_folder_is_said_to_be_no_repository_until_it_becomes_one(app, other, editor, tmp_path):
    other.change("a.txt", 13)
    (app / ".git").rename(tmp_path / "set aside")
    window, file = editor(app), app / "a.txt"
    [said] = window.state["left_out"]
    assert said["cause"] == "no-repository"
    assert said["message"].startswith("app is not a git repository")
    window.open(file, numbered())
    assert window.type(file, 13) == []

    (tmp_path / "set aside").rename(app / ".git")
    window.wait(lambda: lines_of(window.shown(file)) == [("conflict", 13, 13)])
    window.wait(lambda: not window.state["left_out"])


@pytest.mark.parametrize("is_editor_open", [True, False])
def test_git_init_keeps_all_that_the_folder_had(editor, agent, tmp_path, is_editor_open):
    plain = Repo(tmp_path / "plain")
    plain.write("a.txt", numbered())
    window, tools, script = editor(plain), agent(plain), elbowroom.open(plain.root)
    window.command("claim", uri=(plain / "a.txt").as_uri(), reason="Renumbering")
    window.command("note", body="Mind the numbers")
    assert plain.run("remember", "Numbers start at one").returncode == 0
    script.store("before", 1)
    tools.call("who_is_here")
    writer = InProcess(plain)
    writer.prompt("Keep a secret")
    assert "has changed from" not in writer.write(".env", "KEY=1\n").told
    writer.write("local.cfg", "mine alone\n")
    plain.write(".gitignore", "local.cfg\n")
    if not is_editor_open:
        window.quit()

    plain.git("init", "-q")
    assert "Numbers start at one" in plain.run("remember", "--list").stdout
    tools.call("leave_note", body="Said afterwards")
    script.store("after", 2)
    window = window if is_editor_open else editor(plain)

    def windows():
        return [each["name"] for each in plain.peers() if each["name"].startswith("vscode")]

    window.wait(lambda: not any(e["cause"] == "no-repository" for e in window.state["left_out"]))
    window.wait(lambda: [each["claims"] for each in window.state["windows"]] == [["a.txt"]])
    window.wait(lambda: len(window.state["notes"]) == 2)
    wait_for(lambda: len(windows()) == 1, "one window")
    with elbowroom.open(plain.root) as later:
        assert [later.retrieve(key).data for key in ("before", "after")] == [1, 2]
    assert "has changed from" not in writer.run("touch b.txt").told
    writer.send("stop")
    copies = (plain / ".git/elbowroom/history/contents").glob("*/*")
    assert b"mine alone\n" not in [zlib.decompress(each.read_bytes()) for each in copies]
    assert plain.run("undo", "claude-2").returncode == 0
    assert not (plain / ".env").exists()

    window.quit()
    shutil.rmtree(plain / ".git/elbowroom")
    assert "Numbers" not in plain.run("remember", "--list").stdout
