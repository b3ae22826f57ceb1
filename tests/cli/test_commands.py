import json
import os
import sqlite3
import subprocess
import sys

from support.repos import elbowroom


def test_check_prints_the_documented_json_and_exit_codes(app, other):
    other.change("a.txt", 12, 13, 14)
    clear = app.run("check")
    assert (clear.returncode, clear.stdout) == (0, "Clear: nothing collides.\n")
    app.change("a.txt", 12, 13, 14, to="mine")

    done = elbowroom("-C", app.root, "check", "--json")

    assert done.returncode == 1
    peer = {"name": "fix-login", "branch": "fix-login", "worktree": str(other.root)}
    assert json.loads(done.stdout) == {
        "outcome": "collides",
        "reasons": [],
        "left_out": [],
        "collisions": [
            {
                "kind": "conflict",
                "path": "a.txt",
                "ranges": [[12, 14]],
                "peer": {"id": f"worktree:{other.root}", **peer},
                "message": "fix-login (worktree app-fix-login) changed lines 12-14 too; "
                "git will not merge them.",
            }
        ],
    }
    assert not (app / ".git/elbowroom").exists()


def test_paths_start_at_the_current_folder(app, other):
    for repo in (app, other):
        repo.write("src/new.txt", f"{repo.root}\n")
    for arguments, status in ((["new.txt"], 1), (["."], 1), (["*.txt"], 1), (["../a.txt"], 0)):
        assert elbowroom("check", *arguments, cwd=app / "src").returncode == status


def test_an_error_is_named_and_is_never_clear(app, other, tmp_path):
    for done, cause in [
        (app.run("check", "../elsewhere.txt"), "outside the repository"),
        (app.run("check", env=os.environ | {"PATH": str(tmp_path)}), "git was not found"),
        (elbowroom("-C", tmp_path / "missing", "status"), "is not a folder"),
    ]:
        assert done.returncode == 2
        assert cause in done.stderr
        assert "Clear" not in done.stdout


def test_check_sees_live_peers_where_nothing_can_be_written(app, editor):
    window = editor(app)
    window.open(app / "a.txt")
    window.type(app / "a.txt", 1)
    subprocess.run(["chmod", "-fR", "a-w", app / ".git"])  # a file may vanish meanwhile
    # Root ignores permissions unless it gives up that capability.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    try:
        assert subprocess.run([*prefix, "touch", app / ".git/x"], capture_output=True).returncode
        command = [*prefix, sys.executable, "-m", "elbowroom", "check", "a.txt"]
        done = subprocess.run(command, cwd=app.root, capture_output=True, text=True)
    finally:
        subprocess.run(["chmod", "-fR", "u+w", app / ".git"])
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith("overwrite a.txt")


def test_a_space_from_a_newer_release_is_refused_untouched(app, agent):
    file = app / ".git/elbowroom/space.db"
    file.parent.mkdir()
    sqlite3.connect(file, isolation_level=None).execute("PRAGMA user_version = 999")
    before = file.read_bytes()
    assert "newer Elbowroom" in app.run("status").stderr
    assert "newer Elbowroom" in agent(app).error("who_is_here")
    assert file.read_bytes() == before


def test_elbowroom_dir_moves_the_space(app, agent, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ELBOWROOM_DIR", "~/shared space")
    agent(app).call("who_is_here")
    assert (tmp_path / "shared space/space.db").exists()
    assert [peer["name"] for peer in app.peers()] == ["claude-1"]


def test_the_terminal_shows_markup_and_escapes_as_text(app, other):
    app.write("[red]x\x1b[2J.txt", "mine\n")
    other.write("[red]x\x1b[2J.txt", "[bold]theirs\x1b]0;title\x07\n")
    output = app.run("status").stdout
    assert "conflict [red]x\ufffd[2J.txt" in output
    assert "+[bold]theirs\ufffd]0;title\ufffd" in output


def test_the_demo_prints_each_collision_and_cleans_up(tmp_path):
    done = elbowroom("demo", env=os.environ | {"TMPDIR": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    for found in ("conflict shop/auth.py:13", "overwrite shop/cart.py", "shared-file shop/auth.py"):
        assert found in done.stdout
    assert "breaks shop/cart.py:15" in done.stdout
    assert "renamed `current_user` to `signed_in_user(session)`" in done.stdout
    assert "Elbowroom stopped this." in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_the_demo_gives_every_view_something_to_show(tmp_path):
    state = json.loads(elbowroom("demo", "--json", "--dir", tmp_path / "demo").stdout)
    assert sum(peer["parent"] is not None for peer in state["peers"]) == 1
    tables = json.loads(elbowroom("-C", tmp_path / "demo/app", "export").stdout)["tables"]
    assert all(tables[name] for name in ("events", "sessions", "knowledge", "notes", "entries"))
    assert [conflict["status"] for conflict in tables["conflicts"]] == ["pending"]


def test_watch_follows_peers_and_every_pair_of_worktrees(app, other, agent, request):
    third = app.worktree("third")
    command = [sys.executable, "-m", "elbowroom", "status", "--watch"]
    watch = subprocess.Popen(command, cwd=app.root, stdout=subprocess.PIPE, text=True)
    request.addfinalizer(watch.kill)

    def until(*words):
        assert any(line.split()[: len(words)] == list(words) for line in watch.stdout)

    until("3", "app-third", "·", "·", "·")
    agent(other).call("who_is_here")
    other.change("a.txt", 13)
    third.change("a.txt", 13, to="third")
    until("claude-1", "working", "fix-login")
    until("1", "conflict.")
    until("3", "app-third", "·", "1", "·")


def test_the_demo_leaves_a_used_folder_alone(app):
    done = elbowroom("demo", "--dir", app.root)
    assert (done.returncode, app.git("status", "--short")) == (2, "")
    assert "not empty" in done.stderr
