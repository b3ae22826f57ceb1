"""Every door gives the same outcome, with the same reasons."""

import json
import pickle

import pytest

import elbowroom
from elbowroom.collisions import grid, matrix
from elbowroom.collisions.check import Check
from elbowroom.repo.room import Room
from support import omissions
from support.hooked import Hooked
from support.repos import Repo, started

REASONS = [
    (omissions.merge_here, "operation", "A merge is in progress;"),
    (omissions.cherry_pick_here, "operation", "A cherry-pick is in progress;"),
    (omissions.rebase_there, "operation", "A rebase is in progress in fix-login"),
    (omissions.no_commit_here, "no-commit", "has no commit yet"),
    (omissions.merge_driver, "file", "has its own merge driver (own)"),
    (omissions.filtered, "file", "goes through a git filter"),
    (omissions.too_big, "file", "too big to merge"),
    (omissions.source_too_big, "skipped", "use.py is over 1 MB"),
]
LEFT_OUT = [
    (omissions.muted, "muted", "it is muted here"),
    (omissions.dormant, "dormant", "nobody has touched it for 7 days"),
    (omissions.no_commit_there, "unrelated", "it has no commit"),
    (omissions.unrelated, "unrelated", "shares no history"),
]
FIELDS = ("outcome", "reasons", "left_out")


def outcome_of(data):
    return {field: data.get(field) for field in FIELDS}


@pytest.fixture
def watch(app, request):
    def start(*options):
        process = started("status", "--watch", *options, cwd=app.root)
        request.addfinalizer(process.kill)
        return map(bytes.decode, process.stdout)

    return start


@pytest.fixture
def every_door(app, editor, agent, watch):
    """Returns the outcome as JSON and each door's words, once the doors with JSON agree."""

    def ask():
        said = outcome_of(json.loads(app.run("check", "--json").stdout))
        assert outcome_of(json.loads(app.run("check", "--json", "*.*").stdout)) == said
        assert outcome_of(json.loads(app.run("status", "--json").stdout)) == said
        assert outcome_of(json.loads(next(watch("--json")))) == said
        with elbowroom.open(app.root) as client:
            report = client.report()
        assert report.outcome == said["outcome"]
        assert [vars(each) for each in report.reasons] == said["reasons"]
        assert [vars(each) for each in report.left_out] == said["left_out"]
        window = editor(app, ours=False)
        window.wait(lambda: outcome_of(window.state) == said)
        claude = agent(app, "--tools", "all")
        return said, {
            "check": app.run("check").stdout,
            "status": app.run("status").stdout,
            "plain editor": window.heard("window/logMessage")["params"]["message"],
            "check_collision": claude.call("check_collision"),
            "check_collision of paths": claude.call("check_collision", paths=["*.*"]),
            "check_conflicts": claude.call("check_conflicts"),
            "resume_project": claude.call("resume_project"),
            "claim_files": claude.call("claim_files", paths=["*.*"]),
        }

    return ask


def row_of(lines, number):
    assert any(line.startswith("Collisions between") for line in lines)
    return next(words[2:] for words in map(str.split, lines) if words[:1] == [str(number)])


@pytest.mark.parametrize(("stage", "cause", "words"), REASONS)
def test_no_door_calls_clear_what_was_not_checked(
    app, other, every_door, watch, stage, cause, words
):
    stage(app, other)
    said, texts = every_door()
    assert said["outcome"] == "not-fully-checked"
    assert [each["cause"] for each in said["reasons"]] == [cause]
    for door, text in texts.items():
        assert words in text, door
        assert "not fully checked" in text.lower(), door
        assert not any(clear in text for clear in ("Clear", "No collisions", "no conflicts")), door
    assert row_of(watch(), 1)[1] == "?"
    with elbowroom.open(app.root) as client:
        if cause == "file":
            assert [words in each.message for each in client.check()] == [True]
        else:
            with pytest.raises(elbowroom.NotFullyChecked, match=words):
                client.check()


@pytest.mark.parametrize(("stage", "cause", "words"), LEFT_OUT)
def test_every_door_names_what_is_left_out(app, other, every_door, watch, stage, cause, words):
    stage(app, other)
    said, texts = every_door()
    assert (said["outcome"], said["reasons"]) == ("clear", [])
    assert [(each["cause"], each["worktree"]) for each in said["left_out"]] == [
        (cause, str(other.root))
    ]
    for door, text in texts.items():
        assert words in text, door
        assert "not fully checked" not in text.lower(), door
    assert texts["check_conflicts"].startswith("no conflicts\n")
    assert row_of(watch(), 1)[:2] == ["·", "-"]
    with elbowroom.open(app.root) as client:
        assert client.check() == []


def test_a_report_that_collides_and_is_incomplete_shows_both(app, other, every_door, watch):
    omissions.merge_driver(app, other)
    omissions.second_conflict(app)
    other.change("b.txt", 10, to="theirs")
    said, texts = every_door()
    assert (said["outcome"], said["reasons"][0]["path"]) == ("collides", "a.txt")
    del texts["plain editor"]  # it has diagnostics for collisions
    for door, text in texts.items():
        assert all(words in text for words in ("b.txt:10", "driver", "Not fully checked")), door
    assert row_of(watch(), 1) == ["·", "1?", "1", "·"]
    assert app.run("check").returncode == 1
    with elbowroom.open(app.root) as client:
        assert [each.kind for each in client.check()] == ["conflict", "conflict", "shared-file"]
        report = client.report()
    assert (report.outcome, report.reasons[0].path) == ("collides", "a.txt")
    assert pickle.loads(pickle.dumps(elbowroom.NotFullyChecked(report))).report == report


def test_a_lagging_sync_is_a_reason_but_marks_no_pair_of_local_worktrees(app, other):
    omissions.sync_behind(app, other)
    said = json.loads(app.run("check", "--json").stdout)
    assert (said["outcome"], said["reasons"][0]["cause"]) == ("not-fully-checked", "sync-behind")
    found = grid.of(matrix.of(Room(str(app.root))))
    assert {cell.state for row in found.cells for cell in row} == {"clear"}


def test_a_merge_can_be_concluded_under_the_pre_commit_hook(app, other):
    omissions.merge_here(app, other)
    app.git("add", "-A")
    done = app.run("check", "--staged", "--json")
    said = json.loads(done.stdout)
    assert (done.returncode, said["outcome"]) == (0, "not-fully-checked")
    assert said["notices"] == ["A merge is in progress; conflicts are checked after it."]


def test_a_window_follows_a_merge_from_start_to_end(app, other, editor):
    omissions.conflict(app, other)
    window = editor(app, ours=False)
    window.open(app / "a.txt")
    window.wait(lambda: window.state["outcome"] == "collides" and not window.state["reasons"])
    omissions.stop_halfway(app, "merge")
    window.wait(lambda: window.state["outcome"] == "not-fully-checked")
    assert "A merge is in progress" in window.heard("window/logMessage")["params"]["message"]
    app.git("merge", "--abort")
    window.wait(lambda: window.state["outcome"] == "collides" and not window.state["reasons"])
    app.git("config", "elbowroom.defaultBranch", "gone")
    window.type(app / "a.txt", 1)
    # The first message of all is one that the person can act on.
    assert "names gone" in window.heard("window/showMessage")["params"]["message"]


def test_unsaved_text_that_cannot_be_compared_is_a_reason(app, editor):
    app.write("latin.txt", b"caf\xe9\n")
    window = editor(app)
    window.open(app / "latin.txt", "café\n")
    window.wait(lambda: window.state["outcome"] == "clear")
    window.type(app / "latin.txt", 1)
    window.wait(lambda: [each["path"] for each in window.state["reasons"]] == ["latin.txt"])


def test_hooks_do_not_name_what_is_left_out(app, other):
    omissions.muted(app, other)
    claude = Hooked(app)
    assert "left out" not in claude.start().told
    assert not claude.edit("a.txt", "line 20", "mine").told
    assert not Check(Room(str(app.root))).files(["a.txt"], quick=True).omissions


def test_a_dormant_worktree_is_no_reason_even_in_a_rebase(app, other):
    omissions.stop_halfway(other, "rebase")
    omissions.dormant(app, other)
    report = Check(Room(str(app.root))).everything()
    assert (report.outcome, [each.cause for each in report.left_out]) == ("clear", ["dormant"])


def test_typing_what_does_not_parse_changes_the_outcome_without_a_message(app, other, editor):
    omissions.half_typed(app, other)
    window = editor(app, ours=False)
    window.wait(lambda: [each["cause"] for each in window.state.get("reasons", ())] == ["syntax"])
    assert app.run("status").stdout.count("does not parse") == 1
    omissions.merge_here(app, other)
    first = window.heard("window/logMessage")["params"]["message"]
    assert "A merge is in progress" in first
    assert "parse" not in first


@pytest.mark.parametrize("place", ["beside", "app/inside"])
def test_no_door_checks_a_jujutsu_workspace_that_git_does_not_know(
    app, other, editor, agent, place
):
    omissions.conflict(app, other)  # the outer worktree's, which is not the workspace's
    workspace = Repo(app.root.parent / place)
    workspace.write(".jj/working_copy/type", "local")
    workspace.write("a.txt", "text\n")
    for command in (["check"], ["check", "a.txt"], ["status"]):
        said = json.loads(workspace.run(*command, "--json").stdout)
        assert said["outcome"] == "not-fully-checked"
        assert [each["cause"] for each in said["reasons"]] == ["jujutsu"]
    window, claude = editor(workspace, ours=False), agent(workspace, "--tools", "all")
    for text in (
        window.heard("window/showMessage")["params"]["message"],
        claude.call("check_collision"),
        claude.call("check_conflicts"),
        Hooked(workspace).start().told,
        workspace.run("plan").stderr,
    ):
        assert "Jujutsu workspace that git does not know, so nothing was checked" in text
        assert not any(clear in text for clear in ("Clear", "No collisions", "no conflicts"))


def test_a_jujutsu_workspace_that_git_knows_is_checked(app, other):
    app.write(".jj/working_copy/type", "local")
    assert json.loads(app.run("check", "--json").stdout)["outcome"] == "clear"
    app.write("inside/.jj/working_copy/type", "local")
    app.write("inside/a.txt", "text\n")
    said = json.loads(app.run("check", "--json", "inside/a.txt").stdout)
    assert [each["cause"] for each in said["reasons"]] == ["jujutsu"]


def test_a_shallow_clone_that_ends_before_the_sides_meet_is_not_clear(app, other, tmp_path):
    omissions.conflict(app, other)
    app.commit()
    other.commit()
    app.git("clone", "--depth=1", "--no-single-branch", app.root.as_uri(), str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    said = json.loads(clone.run("check", "--json", "--against", "origin/fix-login").stdout)
    assert [each["cause"] for each in said["reasons"]] == ["shallow"]
