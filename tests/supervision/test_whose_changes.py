"""`elbowroom diff` shows an agent's own changes, and nobody else's."""

import json
import os
import pty
import subprocess
import time

import pytest

from elbowroom import limits
from elbowroom.checkpoints import contents, landmarks, pruning
from support import undoing
from support.in_process import InProcess, room_of, script_for
from support.repos import ELBOWROOM, Repo, numbered
from support.undoing import run, turn_ids

MINE = ["-line 5", "+mine"]
EDIT = "sed -i 's/^line 5$/mine/' a.txt"


def test_others_write_between_two_of_its_edits(app, other, ann, bob):
    ann.edit("a.txt", "line 5", "five")
    bob.edit("a.txt", "line 6", "bob's")
    app.change("a.txt", 8, to="the person's")
    ann.edit("a.txt", "line 7", "seven")
    diff = run(app, "diff", "claude-1")
    assert diff.lines == ["-line 5", "+five", "-line 7", "+seven"]
    undoing.apply(other, diff.data)
    assert other.read("a.txt") == numbered(_5="five", _7="seven")
    assert run(app, "diff", "Claude-2").lines == ["-line 6", "+bob's"]


def test_one_line_goes_back_and_forth(app, ann):
    ann.edit("a.txt", "line 5", "first")
    app.change("a.txt", 5, to="the person's")
    ann.read("a.txt")
    ann.insist("sed -i '5s/.*/second/' a.txt")
    assert run(app, "diff", "claude-1").lines == ["-line 5", "+first", "-the person's 5", "+second"]


def test_turns_subagents_and_worktrees(app, other, ann):
    ann.edit("a.txt", "line 5", "mine")
    ann.send("stop")
    ann.prompt("have a helper do the rest")
    ann.child().run(f"echo new > {os.path.relpath(other / 'c.txt', app.root)}")
    second, first = turn_ids(app, "claude-1")
    assert run(app, "diff", first[:5]).lines == MINE
    assert run(app, "diff", second).lines == ["+new"]
    assert f"# In the worktree {other.root}:" in run(app, "diff", "claude-1").said
    files = json.loads(run(app, "diff", "claude-1", "--json").said)["files"]
    assert [(each["path"], each["status"], each["added"]) for each in files] == [
        ("a.txt", "modified", 1),
        ("c.txt", "added", 1),
    ]


@pytest.mark.parametrize(
    "commands",
    [
        [EDIT, "git commit -qam Mine", "git rebase fix-login"],
        [EDIT, "git commit -qam Mine", "git merge --no-edit fix-login && sh -c true"],
        [f"{EDIT} && git commit -qam Mine && git rebase fix-login"],
        [EDIT, "git commit -qam Mine && git checkout -q --detach fix-login"],
        [EDIT, "git rebase --autostash fix-login"],
        [EDIT, "git stash", "git merge fix-login", "git stash pop"],
        ["git cherry-pick fix-login", EDIT],
        ["git merge --squash fix-login && git commit -qm All", EDIT],
        ["git merge --squash fix-login", "git commit -qm All", EDIT],
        ["git merge fix-login", "git reset -q HEAD~", EDIT],
        ["git merge fix-login", f"git reset -q HEAD~ && {EDIT}"],
        ["git merge fix-login", f"git reset -q --soft HEAD~ && {EDIT} && git commit -qam All"],
        ["git merge fix-login", f"git reset -q HEAD~ && python3 -V && {EDIT} && git commit -qam A"],
        ["echo x >> b.txt", "git restore b.txt", EDIT],
        ["echo x >> b.txt && git commit -qam X", "git revert --no-edit HEAD", EDIT],
        ["chmod +x b.txt", "chmod -x b.txt", EDIT],
        ["sed -i 's/^line 5$/draft/' a.txt", "sed -i s/draft/mine/ a.txt && git commit -qam Mine"],
    ],
    ids=" / ".join,
)
def test_what_git_brings_is_not_its_work(app, other, ann, commands):
    other.change("a.txt", 100, to="theirs")
    other.write("theirs.txt", "theirs\n")
    other.commit()
    for command in commands:
        assert not ann.insist(command).refusal
    diff = run(app, "diff", "claude-1")
    assert diff.lines == MINE
    assert "b.txt" not in diff.said


def test_committing_anothers_work_does_not_make_it_its_own(app, ann):
    app.change("a.txt", 5)
    (app / "b.txt").chmod(0o755)
    ann.insist("git commit -qam All")
    assert run(app, "diff", "claude-1") == (0, b"", "claude-1 has changed no file.\n")


def test_a_persons_mode_and_line_ends_are_not_the_next_editors(app, ann):
    (app / "a.txt").chmod(0o755)
    (app / "a.txt").write_bytes(numbered().replace("\n", "\r\n").encode())
    ann.run("sed -i 's/^line 5\\r/mine\\r/' a.txt")
    diff = run(app, "diff", "claude-1")
    assert (diff.lines, "mode" in diff.said) == (MINE, False)


def test_a_commit_of_too_many_files_is_not_left_out_in_silence(app, ann, monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_FILES", 2)
    ann.run("touch 1 2 3 && git add -A && git commit -qm Many")
    ann.send("stop")
    diff, undo = run(app, "diff", "claude-1"), run(app, "undo", "claude-1")
    assert (diff.status, "./ was modified" in diff.said) == (1, True)
    assert (undo.status, "so many files" in undo.said) == (1, True)


def test_a_deletion_beside_a_new_branch(app, ann):
    ann.run("git checkout -qb work && rm b.txt")
    assert "deleted file mode 100644" in run(app, "diff", "claude-1").said


def test_the_first_commit_of_a_repository(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init", "-q")
    InProcess(repo).at_work().run("echo one > a.txt && git add -A && git commit -qm First")
    assert run(repo, "diff", "claude-1").lines == ["+one"]


def test_it_says_what_is_only_probable_and_what_is_in_doubt(app, ann, bob):
    ann.run_unseen(EDIT)
    bob.begin(script_for(app, "true"))
    ann.run_unseen("echo x >> b.txt")
    diff = run(app, "diff", "claude-1")
    assert diff.lines == MINE
    assert "# Only probably its work, as it changed while a command ran: a.txt" in diff.said
    assert "# b.txt was modified. It is not shown, as it changed while somebody else" in diff.said


def test_private_files_are_named_and_never_shown(app, ann):
    app.write(".gitignore", "notes.txt\n")
    app.write("old.pem", "hunter2\n")
    ann.insist("echo A=hunter2 > .env; echo hunter2 > notes.txt; mv old.pem plain.txt")
    ann.send("stop")
    for words in (["diff"], ["diff", "--json"], ["undo", "--dry-run"], ["undo", "--json"]):
        said = run(app, *words, "claude-1").said
        assert "hunter2" not in said
        assert all(name in said for name in (".env", "notes.txt", "plain.txt"))
    assert (app.read("old.pem"), (app / ".env").exists()) == ("hunter2\n", False)


def test_a_terminal_gets_no_escapes(app, ann):
    ann.write("c.txt", "\x1b]0;title\x07text\n")
    reader, writer = pty.openpty()
    env = os.environ | {"NO_COLOR": "1", "TERM": "dumb"}
    subprocess.run([*ELBOWROOM, "diff", "claude-1"], cwd=app.root, stdout=writer, env=env)
    shown = os.read(reader, 10_000).decode()
    os.close(reader), os.close(writer)
    assert "+\ufffd]0;title\ufffdtext" in shown


def test_expired_copies_come_from_commits_or_are_said_to_be_missing(app, ann):
    ann.run(EDIT)
    ann.run("git commit -qam Mine")
    ann.run("echo x >> b.txt")
    ann.send("stop")
    with room_of(app) as room:
        contents.remove(room.space.history, list(contents.sizes(room.space.history)))
    diff = run(app, "diff", "claude-1")
    assert (diff.status, diff.lines) == (1, MINE)
    assert "b.txt was modified. It is not shown, as it has no copy" in diff.said
    assert "lacks 1 file" in diff.errors


def test_a_turn_that_has_left_the_record(app, ann, monkeypatch):
    ann.run(f"{EDIT} && git commit -qam Mine")
    ann.send("stop")
    [turn], later = turn_ids(app, "claude-1"), time.time() + 60 * 24 * 3600
    with room_of(app) as room, monkeypatch.context() as patched:
        patched.setattr(time, "time", lambda: later)
        pruning.prune_if_due(room)
        assert landmarks.of(room.space.history, "", landmarks.PRUNED) == str(later)
    for which in (turn, "claude-1"):
        diff, undo = run(app, "diff", which), run(app, "undo", which)
        assert (diff.status, undo.status) == (1, 1)
        assert f"git show {app.git('rev-parse', 'HEAD')[:12]}" in diff.errors
        assert "older than the copies that are kept" in undo.said


@pytest.mark.parametrize("command", ["diff", "undo"])
def test_an_unknown_name_or_turn_gets_the_near_ones(app, command):
    assert "No agent has worked here yet" in run(app, command, "claude-1").errors
    assert not (app / ".git/elbowroom").exists()
    InProcess(app).at_work().run(script_for(app, EDIT))
    [turn] = turn_ids(app, "claude-1")
    for word, near in (
        ("cluade-1", "claude-1"),
        (f"{turn[:7]}x", turn),
        (turn[:2], turn),
        ("", "claude-1"),
    ):
        done = run(app, command, word)
        assert (done.status, near in done.errors.partition("Try")[2]) == (2, True)
