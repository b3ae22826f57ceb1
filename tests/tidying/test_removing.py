"""A removal happens whole or not at all, whatever comes between, and can be taken back."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from elbowroom.git import removing
from elbowroom.repo.room import Room
from elbowroom.tidying import tidy as tidying
from support.hooked import SILENCE, Hooked
from support.repos import Repo, started
from support.tidying import branches, going, landed, tidy, with_work

# Dies at the given step that changes something: a rename, a deletion or a writing git.
KILLER = """
import os, sys
from elbowroom.cli import parser, tidy
left = int(sys.argv[1])
def count(event, arguments):
    global left
    writes = event == "subprocess.Popen" and {"update-ref", "--remove-section"} & {*arguments[1]}
    is_ours = event == "os.rename" and "history" not in str(arguments[0])
    if writes or is_ours or (event in ("os.remove", "os.rmdir") and is_deleted(arguments[0])):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)
def is_deleted(path):
    return os.path.basename(path) in ("gitdir", "HEAD", "b.txt") or str(path).endswith("rubbish")
sys.addaudithook(count)
sys.exit(parser.run(["tidy", "--yes"]))
"""


def test_killed_at_any_step_the_next_run_finishes_and_undo_brings_all_back(app, done):
    tip, steps = done.git("rev-parse", "HEAD"), 0
    app.git("config", "branch.done.description", "Finished")
    while status := subprocess.run(
        [sys.executable, "-c", KILLER, str(steps)], cwd=app.root
    ).returncode:
        assert status == -9
        assert not done.root.exists() or done.git("status", "--porcelain") == ""
        if steps % 2:
            tidy(app, "--yes")
            assert branches(app) == ["main"]
            assert list(app.root.parent.iterdir()) == [app.root]
        assert tidy(app, "--undo")["failed"] == []
        assert (done.git("rev-parse", "HEAD"), done.git("status", "--porcelain")) == (tip, "")
        assert sorted(app.root.parent.iterdir()) == [app.root, done.root]
        assert os.listdir(app / ".git/worktrees") == ["app-done"]
        assert app.git("config", "--get-all", "branch.done.description") == "Finished"
        steps += 1
    assert steps >= 8


def test_two_at_once_remove_each_branch_once(app):
    names = [f"b{number}" for number in range(4)]
    for name in names:
        landed(app, name)
    runs = [started("tidy", "--yes", "--json", cwd=app.root) for _ in range(2)]
    removed = [each["branch"] for run in runs for each in json.loads(run.stdout.read())["remove"]]
    assert [run.wait() for run in runs] == [0, 0]
    for run in runs:
        run.stdin.close()
        run.stdout.close()
    assert removed == names
    assert len(tidy(app, "--undo")["restored"]) == 4


@pytest.mark.parametrize(
    ("happening", "reason"),
    [
        (lambda app, done: done.write("late.txt", "late\n"), "it has uncommitted work: late.txt"),
        (lambda app, done: done.commit(), "it changed while tidy ran"),
        (lambda app, done: app.git("reset", "--hard", "HEAD~"), "not all of its work is in main"),
    ],
)
def test_each_is_checked_again_just_before_it_goes(app, done, happening, reason):
    outcome = tidying.remove(Room(str(app.root)), lambda _: happening(app, done))
    assert (outcome.done, outcome.has_failed) == ([], True)
    assert list(outcome.left.values())[-1].startswith(reason)
    assert done.git("branch", "--show-current") == "done"
    assert tidy(app, "--undo") == {"restored": [], "failed": []}


def test_a_file_that_is_written_after_the_last_check_is_not_lost(app, done, monkeypatch):
    def rename(old, new, real=os.rename):
        if old == str(done.root):
            done.write("ignored-late", "late\n")
        real(old, new)

    monkeypatch.setattr(os, "rename", rename)
    assert tidying.remove(Room(str(app.root)), lambda _: None).done == []
    assert done.read("ignored-late") == "late\n"
    assert done.git("branch", "--show-current") == "done"


def test_a_branch_is_deleted_only_at_the_tip_that_was_judged(app, done, monkeypatch):
    late = app.git("commit-tree", "-p", "done", "-m", "Late", "done^{tree}")

    def delete(*arguments, real=removing.delete_branch):
        app.git("update-ref", "refs/heads/done", late)
        real(*arguments)

    monkeypatch.setattr(removing, "delete_branch", delete)
    outcome = tidying.remove(Room(str(app.root)), lambda _: None)
    assert [item.as_json() for item in outcome.done] == [
        {"branch": None, "worktree": str(done.root)}
    ]
    assert outcome.has_failed
    assert app.git("rev-parse", "done") == late


def test_links_and_read_only_folders_go_but_not_what_they_lead_to(app, done, tmp_path):
    store = Repo.create(tmp_path / "store", {"package": "kept\n"})
    done.write("node_modules/sealed/file", "")
    (done / "node_modules/link").symlink_to(store.root)
    (done / "node_modules/sealed").chmod(0o555)
    assert going(app, "--yes") == ["done"]
    assert sorted(tmp_path.iterdir()) == [app.root, store.root]
    assert store.read("package") == "kept\n"


def test_the_printed_commands_bring_back_odd_names(app):
    names = ["it's/$(x)", "größe#1", "a.b"]
    for number, name in enumerate(names):
        tree = Repo(app.root.with_name(f"-my tree's {number}"))
        app.git("worktree", "add", "-b", name, tree.root)
        app.git("tag", name)
        app.git("merge", tree.commit(name))
    app.git("worktree", "remove", tree.root)
    before = app.git("worktree", "list"), app.git("show-ref")
    said = app.run("tidy", "--yes").stdout
    assert branches(app) == ["main"]
    for line in said.splitlines():
        subprocess.run(["sh", "-c", line.partition("bring it back: ")[2]], cwd=app.root, check=True)
    assert app.git("show-ref") == before[1]
    tidy(app, "--undo")
    assert app.git("worktree", "list") == before[0]


def test_undo_overwrites_nothing_and_can_be_repeated(app, done):
    landed(app, "second")
    tidy(app, "--yes")
    assert going(app, "--yes") == []
    done.write("mine.txt", "mine\n")
    app.git("branch", "second", "main~2")
    failed = tidy(app, "--undo", status=1)["failed"]
    assert [each["reason"].split(";")[0] for each in failed] == [
        "something else is where its worktree was",
        "another branch has its name now",
    ]
    assert done.read("mine.txt") == "mine\n"
    shutil.rmtree(done.root)
    app.git("branch", "-D", "second")
    assert len(tidy(app, "--undo")["restored"]) == 2
    assert going(app) == ["done", "second"]
    assert app.run("tidy", "--undo").stdout == "There is no tidy to undo.\n"


def test_nobody_hears_of_a_loss(app):
    worker, lead = Hooked(with_work(app, "done")), Hooked(app, "codex")
    worker.prompt()
    worker.edit("a.txt", "line 5", "worked")
    worker.repo.commit()
    worker.send("end")
    app.git("merge", "--squash", "done")
    app.commit()
    lead.start()
    lead.prompt()
    assert lead.run("elbowroom tidy --yes") == SILENCE
    assert branches(app) == ["main"]
    assert lead.prompt() == SILENCE
    assert json.loads(app.run("rescue", "--json").stdout)["rescues"] == []
