"""`elbowroom rescue`, as a person runs it."""

import gzip
import json
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from elbowroom.cli import parser
from elbowroom.git import run
from elbowroom.repo.room import Room
from support.files import files_holding
from support.hooked import SILENCE
from support.in_process import InProcess
from support.repos import ELBOWROOM, Repo, numbered

OLD_SPACE = Path(__file__).parent.parent / "fixtures/space-0.1.0.db.gz"
PRECIOUS = numbered(_5="precious")


def rescue(repo, *arguments, status=0):
    done = repo.run("rescue", *arguments)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def listed(repo, *arguments):
    return json.loads(rescue(repo, "--json", *arguments))["rescues"]


def insist(repo, command, host="gemini"):
    """Returns the id of the act, as its agent is told it."""
    agent = InProcess(repo, host)
    assert agent.run(command).refusal
    return re.search(r"rescue (\w+) --restore", agent.run(command).told)[1]


@pytest.fixture
def author(app):
    agent = InProcess(app)
    agent.edit("a.txt", "line 5", "precious")
    agent.write("src/new.py", "new = 1\n")
    agent.send("stop")
    return agent


@pytest.fixture
def act(app, author):
    return insist(app, "git checkout . && git clean -fd")


def test_losses_are_listed_under_their_act(app, author, act):
    author.write("c.txt", "c\n")
    insist(app, "rm c.txt", "codex")
    shown = re.sub(r"\d+m ago", "now", re.sub(r"[0-9a-f]{8}", "ID", rescue(app)))
    assert shown.splitlines()[:5] == [
        "ID  codex-1's `rm c.txt`, now",
        "  ID  c.txt: 1 line of claude-1",
        "ID  gemini-1's `git checkout . && git clean -fd`, now",
        "  ID  a.txt: 1 line of claude-1",
        "  ID  src/new.py: 1 line of claude-1",
    ]
    assert "c.txt" not in rescue(app, act) and "src/new.py" in rescue(app, act)
    assert [each["path"] for each in listed(app, "--by", "codex-1")] == ["c.txt"]
    assert "No loss matches" in rescue(app, "--by", "claude-1")
    assert len(listed(app, "--since", "1h")) == len(listed(app, "--since", "2020-01-01")) == 3
    assert listed(app, "--since", "2999-01-01") == []


def test_a_path_gives_the_newest_lost_text_and_all_gives_every_version(app, author, act):
    author.write("src/new.py", "new = 2\n")
    insist(app, "rm src/new.py")
    author.write("src/new.py", "new = 3\n")
    assert rescue(app, "src/new.py") == rescue(app, "-C", app / "src", "new.py") == "new = 2\n"
    ids = [line.split()[0] for line in rescue(app, "src/new.py", "--all").splitlines()]
    assert [rescue(app, each) for each in ids] == ["new = 3\n", "new = 2\n", "new = 1\n"]
    rescue(app, ids[2], "--restore")
    assert app.read("src/new.py") == "new = 1\n"


def test_the_json_of_the_first_release_stays(app, act):
    keys = {"id", "worktree", "path", "written_by", "reason", "created_at"}
    [entry] = [each for each in listed(app) if each["path"] == "a.txt"]
    assert keys <= entry.keys() and entry["written_by"] == "gemini-1"
    assert json.loads(rescue(app, entry["id"], "--json")) == entry | {"text": PRECIOUS}
    restored = json.loads(rescue(app, entry["id"], "--restore", "--json"))
    assert keys <= restored.keys() and rescue(app, restored["replaced"]) == numbered()
    assert not (app / "src/new.py").exists()


def test_restoring_an_act_keeps_later_work_and_the_authors(app, author, act):
    app.change("a.txt", 100)
    app.commit()
    app.change("a.txt", 200)
    rescue(app, act, "--restore")
    assert app.read("a.txt") == numbered(_5="precious", _100="changed 100", _200="changed 200")
    assert app.read("src/new.py") == "new = 1\n"
    assert rescue(app, act, "--restore").count("holds it already") == 2
    assert "claude-1" in InProcess(app, "codex").ask("rm src/new.py")


def test_an_agent_restores_in_silence(app, act):
    assert InProcess(app, "codex").run(f"{' '.join(ELBOWROOM)} rescue {act} --restore") == SILENCE
    assert app.read("a.txt") == PRECIOUS


def test_a_clash_leaves_markers_and_can_be_undone(app, act):
    app.change("a.txt", 5)
    before = app.read("a.txt")
    said = rescue(app, "a.txt", "--restore", status=1)
    assert "conflict markers" in said
    assert re.search("<<<<<<< now\nchanged 5\n.*precious\n>>>>>>> rescued", app.read("a.txt"), re.S)
    marked = app.read("a.txt")
    assert "holds it already" in rescue(app, act, "--restore") and app.read("a.txt") == marked
    assert re.search(r"a\.txt: .*; restored", rescue(app))
    undone = rescue(app, *said.split("To undo: elbowroom rescue ")[1].split())
    assert app.read("a.txt") == before and undone.startswith("Undid the restore of a.txt.")
    assert not re.search(r"a\.txt: .*; restored", rescue(app))


def test_restoring_a_path_twice_does_not_undo_it(app, act):
    for _ in range(2):
        rescue(app, "a.txt", "--restore")
        assert app.read("a.txt") == PRECIOUS


def test_a_replaced_file_comes_back_without_the_replacement(app, author):
    act = insist(app, "echo other > a.txt")
    rescue(app, act, "--restore")
    assert app.read("a.txt") == PRECIOUS


def test_modes_line_ends_and_odd_names_come_back(app):
    app.git("config", "core.autocrlf", "true")
    files = dict.fromkeys(("-x y.txt", "é\n\x1b[2J*", "d d/q'\"", "beef"), b"odd\xe9\r\nno end")
    files["a.txt"] = PRECIOUS.replace("\n", "\r\n").encode()
    for name, text in files.items():
        app.write(name, text)
    for name in ("beef", "a.txt"):
        (app / name).chmod(0o755)
    act = insist(app, "git checkout . && git clean -fd")
    assert "\x1b" not in rescue(app) + rescue(app, "--all")
    assert len(listed(app)) == len(files)
    app.write("a.txt", (app / "a.txt").read_bytes() + b"later\r\n")
    assert "\x1b" not in rescue(app, act, "--restore")
    files["a.txt"] += b"later\r\n"
    assert {name: (app / name).read_bytes() for name in files} == files
    assert os.access(app / "beef", os.X_OK) and os.access(app / "a.txt", os.X_OK)


def test_a_removed_worktree_is_restored_to_a_folder(app, other, tmp_path):
    InProcess(other).edit("a.txt", "line 5", "precious")
    InProcess(other).edit("b.txt", "line 5", "precious")
    act = insist(app, f"git worktree remove --force ../{other.root.name}")
    assert rescue(app, act, "--restore", status=2).count("--to") == 1
    assert rescue(app, "a.txt") == PRECIOUS
    rescue(app, act, "--restore", "--to", "../saved")
    assert (tmp_path / "saved/a.txt").read_text() == PRECIOUS
    (tmp_path / "saved/a.txt").write_text("other\n")
    assert "move it away" in rescue(app, act, "--to", "../saved", status=2)
    app.change("a.txt", 100)
    rescue(app, act, "--to", ".")
    assert app.read("a.txt") == numbered(_5="precious", _100="changed 100")


def test_nothing_is_written_through_a_link(app, act, tmp_path):
    (tmp_path / "outside").mkdir()
    (app / "src").symlink_to(tmp_path / "outside")
    assert "link" in rescue(app, act, "--restore", status=2)
    assert list((tmp_path / "outside").iterdir()) == [] and app.read("a.txt") == PRECIOUS


def test_forgetting_leaves_no_bytes(app, author):
    author.write("src/key.txt", "swordfish 1\n")
    insist(app, "echo swordfish 2 > src/key.txt")
    rescue(app, "src/key.txt", "--restore")
    assert "src/key.txt" in app.run("search", "swordfish").stdout
    assert files_holding(app / ".git/elbowroom", "swordfish")
    assert "1 file" in rescue(app, "--forget", "src/key.txt")
    author.prompt()
    app.git("commit", "--allow-empty", "-m", "Move on")
    author.prompt()
    assert files_holding(app / ".git/elbowroom", "swordfish") == []
    rescue(app, "src/key.txt", status=2)
    assert listed(app, "a.txt", "--all")


def test_texts_of_the_first_release_never_expire(app):
    app.write(".git/elbowroom/space.db", gzip.decompress(OLD_SPACE.read_bytes()))
    space = Room(str(app.root)).space
    space.execute("UPDATE rescues SET worktree = ?, created_at = 1", (str(app.root),))
    InProcess(app).prompt()
    assert "a write by codex-2" in rescue(app)
    text = rescue(app, "shop/cart.py")
    assert "The shopping cart" in text
    rescue(app, listed(app)[0]["id"], "--restore")
    assert app.read("shop/cart.py") == text
    rescue(app, "--forget", "shop")
    assert (
        listed(app, "--all") == []
        and files_holding(app / ".git/elbowroom", "The shopping cart") == []
    )


def test_a_read_only_repository_is_read(app, act):
    # Root ignores permissions unless it gives up that capability.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*arguments):
        command = [*prefix, *ELBOWROOM, "rescue", *arguments]
        return subprocess.run(command, cwd=app.root, capture_output=True, text=True)

    subprocess.run(["chmod", "-R", "a-w", app / ".git"], check=True)
    try:
        assert act in run().stdout and run("a.txt").stdout == PRECIOUS
        assert run("src/new.py", "--restore").returncode == 0
        assert app.read("src/new.py") == "new = 1\n"
        done = run("--forget", "a.txt")
        assert done.returncode == 2 and "Traceback" not in done.stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", app / ".git"], check=True)


def test_looking_creates_no_space(app):
    assert "Nothing is kept" in rescue(app)
    assert "No copy" in rescue(app, "--forget", "a.txt")
    assert "no text is kept" in rescue(app, "a.txt", "--restore", status=2)
    assert not (app / ".git/elbowroom").exists()


def test_a_change_that_no_hook_saw_is_found(app, author):
    shutil.rmtree(app / "src")
    assert rescue(app, "src/new.py") == "new = 1\n"


def test_bad_arguments_are_named(app, act):
    for arguments, words in {
        ("--restore",): "say what to restore",
        ("--since", "soon"): "--since takes",
        ("a.txt", "--all", "--restore"): "do not go together",
        ("--forget", ""): "empty",
        ("--forget", "a.txt", "--since", "1h"): "do not go together",
        (act, "--to", ""): "empty",
        (act, "--to", "b.txt"): "b.txt",
        (".",): "several files",
        ("0" * 8,): "no text is kept",
    }.items():
        assert words in rescue(app, *arguments, status=2), arguments
    assert app.read("a.txt") == numbered() and len(listed(app)) == 2


def test_a_file_without_a_copy_is_named_and_the_rest_comes_back(app, author):
    author.write("notes.txt", "mine\n")
    rescue(app, "--forget", "notes.txt")
    told = InProcess(app, "gemini").run_unseen("git clean -fd").told
    act = re.search(r"To restore the rest: elbowroom rescue (\w+) --restore", told)[1]
    assert "notes.txt; no copy" in rescue(app, "--all")
    assert "was forgotten" in rescue(app, "notes.txt", "--restore", status=2)
    assert "No copy was kept of notes.txt" in rescue(app, act, "--restore")
    assert app.read("src/new.py") == "new = 1\n"


@pytest.mark.real_starts
def test_a_restore_that_runs_out_of_room_leaves_the_file_as_it_was(app):
    app.write("a.txt", numbered(200_000))
    InProcess(app).run_unseen("git checkout a.txt")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    done = app.run("rescue", "a.txt", "--restore", preexec_fn=fill_the_disk)
    assert done.returncode == 2 and "a.txt was left as it is" in done.stderr
    assert app.read("a.txt") == numbered() and app.git("status", "--porcelain") == ""
    rescue(app, "a.txt", "--restore")
    assert app.read("a.txt") == numbered(200_000)


def test_git_runs_no_more_often_for_more_files(tmp_path, monkeypatch):
    start, counts = run.start, []

    def counted(arguments, env=None):
        counts[-1] += 1
        return start(arguments, env)

    for number in (3, 30):
        names = [f"{each}.txt" for each in range(number)]
        repo = Repo.create(tmp_path / str(number), {name: f"{name}\n" for name in names})
        for name in names:
            repo.write(name, f"{name}\nwork\n")
        act = insist(repo, "git reset --hard")
        counts.append(0)
        with monkeypatch.context() as patched:
            patched.setattr(run, "start", counted)
            assert parser.run(["rescue", act, "--restore", "-C", str(repo.root)]) == 0
        assert [repo.read(name) for name in names] == [f"{name}\nwork\n" for name in names]
    assert counts[1] < counts[0] + 10
