"""What a call did: whose the new lines are, what is lost, who hears of it, and what is not kept."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from elbowroom.checkpoints import last_seen
from support.files import open_to_others
from support.hooked import HOSTS, Hooked
from support.in_process import InProcess, kept_texts, lost, lost_texts, room_of
from support.repos import Repo, numbered

PERSON = "of a person, or of an unknown author"


def whose(repo, path="a.txt"):
    with room_of(repo) as room:
        seen = last_seen.dirty(room.space.history, room.here.root).get(path)
    return sorted(credit.label for credit in seen.credits) if seen else []


def restore_as_told(repo, told):
    done = repo.run(*re.search(r"elbowroom (rescue \w+ --restore)", told)[1].split())
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("host", HOSTS)
def test_a_shell_write_counts_as_an_edit(app, other, host):
    InProcess(other, "gemini").at_work().edit("a.txt", "line 5", "theirs")
    agent = InProcess(app, host).at_work()
    told = agent.run("sed -i '5s/.*/mine/' a.txt").told + agent.read("b.txt").told
    assert "conflict" in told
    [label] = whose(app)
    [peer] = [peer for peer in app.peers() if label == f"of {peer['name']}"]
    assert "a.txt" in str(peer)
    assert "+mine" in app.run("export").stdout


def test_probable_lines_are_guarded_from_others_and_listed_for_their_author(app, ann, bob):
    ann.run_unseen("echo probable >> a.txt")
    assert "made during claude-1's `../job" in bob.run("git checkout a.txt").refusal
    assert ann.run("git checkout a.txt") == ("", "")
    assert lost_texts(app) == [numbered() + "probable\n"]


def test_a_change_during_two_commands_is_neithers_unless_one_names_it(app, ann, bob):
    ann.begin("make")
    bob.run("echo named >> b.txt", meanwhile=lambda: app.change("a.txt", 5))
    ann.finish("make")
    assert (whose(app), whose(app, "b.txt")) == ([PERSON], ["of claude-2"])


def test_a_reported_edit_during_a_command_is_its_reporters(app, ann, bob):
    ann.run("make", meanwhile=lambda: bob.edit("a.txt", "line 5", "bob's"))
    assert whose(app) == ["of claude-2"]


@pytest.mark.parametrize("end", ["PostToolUseFailure", "prompt", "stop"])
def test_a_call_closes_however_it_ends(app, ann, end):
    command = "echo one >> a.txt; false"
    ann.begin(command)
    ann.finish(command, end) if end == "PostToolUseFailure" else ann.send(end)
    app.change("b.txt", 5)
    ann.prompt()
    assert (whose(app), whose(app, "b.txt")) == (["of claude-1"], [PERSON])


def test_a_write_that_lands_on_a_later_one_is_a_loss(app, ann, bob):
    def race():
        bob.edit("a.txt", "line 5", "bob's")
        app.write("a.txt", "ann's\n")

    told = ann.use("Write", {"file_path": str(app / "a.txt"), "content": "ann's\n"}, race).told
    assert "destroyed uncommitted work of claude-2 in a.txt" in told
    assert lost_texts(app) == [numbered(_5="bob's")]


@pytest.mark.parametrize(
    "steps",
    [
        ["sed -i 's/^/  /' a.txt"],
        ["git stash", "git stash pop"],
        ["git commit -am all", "git reset HEAD~1"],
        ["git stash && git stash pop"],
        ["mv a.txt c.txt", "mv c.txt a.txt"],
    ],
)
def test_lines_keep_their_author(app, ann, bob, steps):
    ann.edit("a.txt", "line 5", "ann wrote")
    ann.send("end")
    for step in steps:
        assert "lost" not in bob.insist(step).told
    assert "of claude-1" in whose(app)
    assert lost(app) == []


def test_a_loss_is_told_once_to_each_with_a_command_that_restores_it(app, editor):
    window = editor(app)
    window.open(app / "b.txt")
    ann, bob = Hooked(app), Hooked(app)
    ann.edit("a.txt", "line 5", "ann's")
    (app.root.parent / "job").write_text("git reset --hard")
    told = bob.run("bash ../job").told
    assert "destroyed uncommitted work of claude-1 in a.txt" in told
    assert "destroyed your uncommitted work in a.txt" in ann.run("true").told
    assert bob.run("true").told + ann.run("true").told == ""
    window.wait(lambda: "--restore" in str(window.notifications))
    app.change("a.txt", 100)
    restore_as_told(app, told)
    assert app.read("a.txt") == numbered(_5="ann's", _100="changed 100")
    assert "of claude-1" in whose(app)


def test_reading_excuses_neither_a_revert_nor_a_running_turn(app, ann, bob):
    ann.run("echo one >> a.txt; echo two >> b.txt")
    bob.read("a.txt"), bob.read("b.txt")
    assert "lost" in bob.run("sed -i s/one/uno/ a.txt").told
    ann.send("stop")
    assert "lost" in bob.run_unseen("git checkout b.txt").told


def test_two_commands_that_are_shown_alike_are_not_one_generator(app, ann, bob):
    write = "python3 -c \"open('c.txt', 'w').write('{}')\""
    ann.run(write.format("one"))
    assert "lost" in bob.run(write.format("two")).told


def test_a_change_between_calls_blames_nobody(app, ann, bob):
    ann.run("echo one >> a.txt")
    app.git("checkout", "a.txt")
    assert "lost" not in bob.run("touch c.txt").told
    assert [kept.written_by for kept in lost(app)] == ["unknown"]


@pytest.mark.parametrize("stashing", ["git stash", "git stash -u"])
def test_a_dropped_stash_is_a_loss(app, other, ann, stashing):
    ann.run("echo one >> a.txt; echo two > c.txt")
    ann.run(stashing)
    assert lost(app) == []
    restore_as_told(app, InProcess(other).at_work().run_unseen("git stash drop").told)
    assert (app.read("a.txt"), app.read("c.txt")) == (numbered() + "one\n", "two\n")


@pytest.mark.parametrize("run", [InProcess.insist, InProcess.run_unseen])
def test_a_removed_worktree_is_a_loss(app, other, ann, run):
    InProcess(other).at_work().run("echo one >> a.txt")
    assert "lost" in run(ann, f"git worktree remove --force {other.root}").told
    assert lost_texts(app) == [numbered() + "one\n"]


def test_a_script_that_destroys_work_in_another_worktree(app, other, ann):
    bob = InProcess(other).at_work()
    bob.run("echo one >> a.txt")
    ann.run_unseen(f"git -C {other.root} reset --hard")
    assert "no hook could tie to one agent destroyed your uncommitted work" in bob.run("make").told


def test_checkpoints_are_for_their_owner_alone(app, ann, tmp_path):
    app.write("notes.txt", "xylophone\n")
    ann.run_unseen("echo new > notes.txt")
    assert lost_texts(app) == ["xylophone\n"]
    for asked in (app.run("export"), app.run("search", "notes.txt")):
        assert not asked.stderr
        assert "xylophone" not in asked.stdout
    history = app / ".git/elbowroom/history"
    assert not history.stat().st_mode & 0o77 and open_to_others(history) == []


def test_outside_git_only_named_files_are_kept(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write("named.txt", "named\n")
    folder.write("other.txt", "other\n")
    InProcess(folder).at_work().insist("rm named.txt")
    assert kept_texts(folder) == lost_texts(folder) == ["named\n"]


def without_a_commit(root):
    return Repo.create(root)


def with_crlf(root):
    repo = Repo.create(root, {"a.txt": "a\n"})
    repo.git("config", "core.autocrlf", "true")
    (repo / "a.txt").unlink()
    repo.git("checkout", "a.txt")
    return repo


def with_sha256(root):
    subprocess.run(["git", "init", "-q", "--object-format=sha256", root], check=True)
    repo = Repo(root)
    repo.write("a.txt", "a\n")
    repo.commit()
    return repo


@pytest.mark.parametrize("make", [without_a_commit, with_crlf, with_sha256])
def test_other_kinds_of_repository(tmp_path, make):
    repo = make(tmp_path / "kind")
    ann, bob = InProcess(repo).at_work(), InProcess(repo).at_work()
    ann.run("printf 'one\\r\\n' >> a.txt")
    text = repo.read("a.txt")
    restore_as_told(repo, bob.run_unseen("git checkout a.txt || rm a.txt").told)
    assert repo.read("a.txt") == text
    ann.run("git add -A && git commit -m one")
    assert whose(repo) == []
    assert bob.run("git reset --hard") == ("", "")


def test_work_in_a_submodule(app, tmp_path, ann, bob):
    library = Repo.create(tmp_path / "library", {"l.txt": "l\n"})
    app.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "lib")
    app.commit()
    ann.run("echo one >> lib/l.txt")
    assert bob.run("git -C lib reset --hard").refusal
    assert "lost" in bob.run("git -C lib reset --hard").told
    assert lost_texts(Repo(app / "lib")) == ["l\none\n"]


def history_file(repo):
    with room_of(repo) as room:
        return room.space.history.path


def test_a_locked_database_costs_no_copy(app, ann, logged):
    app.write("c.txt", "precious\n")
    with closing(sqlite3.connect(history_file(app))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        ann.begin("python3 -c 'import os; os.remove(\"c.txt\")'")
    assert "locked" in logged()
    ann.prompt()
    assert kept_texts(app) == ["precious\n"]


def test_a_damaged_database_costs_no_copy_and_does_not_pile_them_up(app, ann, logged):
    with open(history_file(app), "wb") as file:
        file.write(b"damaged" * 1000)
    app.write("c.txt", "precious\n")
    for command in ("true > d", "rm d", "rm c.txt"):
        ann.insist(command)
    assert "damaged" in logged()
    assert len(list((app / ".git/elbowroom/history").glob("spool-*"))) == 2
    app.run("doctor", "--repair")
    assert app.run("rescue", "c.txt").stdout == "precious\n"


@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9.txt"), "two\nlines.txt", ":(odd) *.txt"])
def test_an_odd_name_costs_no_other_file_its_checkpoint(app, ann, bob, name):
    app.write(name, "odd\n")
    ann.run("echo one >> a.txt")
    assert whose(app) == ["of claude-1"]
    assert "lost" in bob.run_unseen("git checkout a.txt; git clean -f").told
    assert numbered() + "one\n" in lost_texts(app)


@pytest.mark.parametrize(
    "command",
    [
        "rm a.txt; mkdir a.txt",
        "ln -sf b.txt a.txt",
        "rm a.txt; mkfifo a.txt",
        "head -c 9 /dev/zero > a.txt",
        ": > a.txt",
        "git stash; git stash drop",
        "git commit -am gone; git reset --hard HEAD~1",
        "mv a.txt ../away.txt",
    ],
)
def test_any_way_of_destroying_is_a_loss(app, ann, bob, command):
    ann.run("echo one >> a.txt")
    assert "lost" in bob.run_unseen(command).told
    assert lost_texts(app) == [numbered() + "one\n"]


def test_a_loss_of_deleted_lines(app, ann, bob):
    ann.run("sed -i 5d a.txt")
    restore_as_told(app, bob.run_unseen("git checkout a.txt").told)
    assert "line 5\n" not in app.read("a.txt")


def test_a_stash_that_was_applied_and_discarded_is_a_loss_once_dropped(app, ann, bob):
    for command in ("echo one >> a.txt", "git stash", "git stash apply", "git checkout a.txt"):
        ann.run(command)
    assert "lost" in bob.run_unseen("git stash drop").told


def test_a_save_over_lines_that_the_buffer_never_held(app, ann, editor):
    window = editor(app)
    window.open(app / "a.txt")
    window.type(app / "a.txt", 100)
    ann.run_unseen("echo one >> a.txt")
    window.save(app / "a.txt")
    assert "save destroyed your uncommitted work in a.txt" in ann.news()
    assert lost_texts(app) == [numbered() + "one\n"]
