"""Why a line is here, as a person or an agent asks it."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

import elbowroom
from elbowroom.checkpoints import pruning
from elbowroom.memory import upkeep
from support.histories import History
from support.in_process import InProcess, room_of
from support.repos import Repo, numbered

RETRY, CACHE = "Retry the upload three times", "Cache the prices for an hour"
LINE = "total = add_up(prices, 'with tax', rounding)"


def turn(repo, prompt, old, new, said="Done.", agent=None, path="a.txt"):
    agent = agent or InProcess(repo)
    agent.prompt(prompt)
    agent.read(path)
    assert not agent.edit(path, old, new).refusal
    agent.send("stop", last_assistant_message=said)
    return agent


def why(repo, place):
    done = repo.run("why", place, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["lines"]


def asked(repo, place):
    [found] = why(repo, place)
    assert found["certain"]
    return found["prompt"]


def test_each_line_has_its_turn_or_else_gits_author(app):
    start = app.git("rev-parse", "HEAD")
    turn(app, RETRY, "line 2", "first try\nsecond try", "It retries now.")
    app.write("a.txt", app.read("a.txt").replace("line 3\n", "by hand\n"))
    old, new, typed = why(app, "a.txt:1-4")
    assert new == new | {
        "range": [2, 3],
        "author": "claude-1",
        "prompt": RETRY,
        "said": "It retries now.",
        "commit": None,
        "certain": True,
    }
    nothing = dict.fromkeys(("turn", "prompt", "task", "said"))
    assert old == old | nothing | {"author": app.git("log", "--format=%an"), "commit": start}
    assert typed == typed | nothing | {"range": [4, 4], "author": None, "commit": None}
    commit = app.commit("Retry")
    assert why(app, "a.txt:2-3") == [new | {"commit": commit, "subject": "Retry"}]
    assert why(app, "a.txt:4")[0]["author"] == old["author"]
    heading, *fields = app.run("why", "a.txt:2").stdout.splitlines()
    assert heading.startswith(f"Line 2: claude-1, turn {new['turn'][:8]}, 20")
    assert fields == [
        f'  Asked     "{RETRY}"',
        '  Said      "It retries now."',
        f'  Commit    {commit[:7]} "Retry"',
    ]


def test_a_running_turn_answers_and_go_on_gives_its_task(app):
    agent = turn(app, RETRY, "line 2", "first try")
    agent.prompt("ok, go on")
    agent.edit("a.txt", "line 9", "later")
    [found] = why(app, "a.txt:9")
    assert (found["prompt"], found["task"], found["said"]) == ("ok, go on", RETRY, None)
    assert why(app, "a.txt:2")[0]["task"] is None


def test_a_subagent_has_its_parents_task(app):
    parent = InProcess(app)
    parent.prompt(RETRY)
    parent.child().edit("a.txt", "line 2", "helped")
    assert why(app, "a.txt:2")[0]["task"] == RETRY


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_line_that_another_edited_has_both_authors(app, is_committed):
    turn(app, RETRY, "line 2", "send(file, retries=3)")
    if is_committed:
        app.commit()
    turn(app, CACHE, "send(file, retries=3)", "send(file, retries=3, cache=True)")
    [found] = why(app, "a.txt:2")
    assert [each["prompt"] for each in (found, *found["earlier"])] == [CACHE, RETRY]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_short_line_amid_a_rewrite_is_only_probably_the_old_one(app, is_committed):
    old, new = (f"{name}_begins()\nbreak\n{name}_ends()" for name in ("retrying", "caching"))
    turn(app, RETRY, "line 2", old)
    app.commit()
    turn(app, CACHE, old, new)
    if is_committed:
        app.commit()
    assert not why(app, "a.txt:3")[0]["certain"]
    found = [(each["prompt"], each["certain"]) for each in why(app, "a.txt:2-4")]
    assert found == [(CACHE, True), (RETRY, False), (CACHE, True)]


@pytest.mark.parametrize("fixed", ["stream.close()", "stream.close or 'a, b'"])
def test_a_small_fix_is_no_reformatting(app, fixed):
    broken = fixed.replace("()", "").replace(",", "")
    turn(app, RETRY, "line 2", broken)
    turn(app, CACHE, broken, fixed)
    assert asked(app, "a.txt:2") == CACHE


def test_an_undo_gives_lines_back_to_their_turns(app):
    turn(app, RETRY, "line 2", "first try")
    agent = turn(app, "Write the second line anew", "first try", "other")
    assert app.run("undo", "claude-2").returncode == 0
    assert re.findall(r"(\S+) on main \(undone\)", app.run("log").stdout) == ["claude-2"]
    assert asked(app, "a.txt:2") == RETRY
    turn(app, CACHE, "line 9", "cached", agent=agent)
    app.commit()
    assert [asked(app, f"a.txt:{line}") for line in (2, 9)] == [RETRY, CACHE]


def test_an_edit_that_another_hook_saw_first_is_its_authors(app):
    writer, reader = InProcess(app), InProcess(app)
    writer.prompt(RETRY)
    reader.prompt(CACHE)
    reader.shell("make")
    call = writer.edit_call("a.txt", "line 2", "first try")
    writer.use(*call, lambda: (app.write("a.txt", numbered(_2="first try")), reader.finish("make")))
    assert asked(app, "a.txt:2") == RETRY


def test_what_a_script_wrote_is_only_probable(app):
    agent = InProcess(app)
    agent.prompt(RETRY)
    agent.run_unseen("echo generated >> a.txt")
    [found] = why(app, "a.txt:301")
    assert (found["prompt"], found["certain"]) == (RETRY, False)
    assert "probably claude-1" in app.run("why", "a.txt:301").stdout


@pytest.mark.parametrize("first_line", ["line 1", "a person's, not committed"])
def test_a_command_that_writes_and_commits_has_only_its_own_lines(app, first_line):
    agent = InProcess(app)
    app.write("a.txt", numbered(_1=first_line))
    app.git("reflog", "expire", "--expire=now", "--all")
    agent.prompt(RETRY)
    agent.run("echo appended >> a.txt && git commit -qam Append")
    assert [(each["range"], each["prompt"]) for each in why(app, "a.txt:2-301")] == [
        ([2, 300], None),
        ([301, 301], RETRY),
    ]
    assert asked(app, "a.txt:1") is None


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    "formatted",
    [
        f"\t{LINE};".replace("'", '"'),
        "total = add_up(\n    prices,\n    'with tax',\n    rounding,\n)",
    ],
)
def test_a_formatter_takes_no_line(app, is_committed, formatted):
    turn(app, RETRY, "line 2", LINE)
    commit = app.commit() if is_committed else None
    app.write("a.txt", app.read("a.txt").replace(LINE, formatted).replace("\n", "\r\n"))
    last = app.commit("Format")
    found = why(app, f"a.txt:2-{1 + len(formatted.splitlines())}")
    assert {(each["prompt"], each["commit"]) for each in found} == {(RETRY, commit or last)}
    assert why(app, "a.txt:1")[0]["subject"] == "Start"


def test_a_short_line_moves_with_the_long_ones(app):
    agent = turn(app, RETRY, "line 2", f"{LINE}\nsend_the_total(total)\nn = 2")
    agent.prompt(CACHE)
    agent.edit("a.txt", f"{LINE}\nsend_the_total(total)\nn = 2", "line 2")
    agent.write("c.txt", f"{LINE}\nsend_the_total(total)\nlog_what_was_sent()\nn = 2\n")
    found = [(each["prompt"], each["certain"]) for each in why(app, "c.txt")]
    assert found == [(RETRY, True), (CACHE, True), (RETRY, False)]


def test_a_rename_that_is_not_committed_keeps_gits_author(app):
    app.git("mv", "a.txt", "c.txt")
    [found] = why(app, "c.txt:2")
    assert found["commit"] == app.git("rev-parse", "HEAD").strip() and not found["by_agent"]


def test_lines_move_to_a_file_with_an_odd_name(app):
    turn(app, RETRY, "line 2", f"{LINE}\nshow(total)")
    app.commit()
    app.write("a.txt", numbered())
    app.write(name := "new ü:1.txt", f"\ufeff{LINE}\nshow(total)")
    assert asked(app, f"{name}:1") == RETRY
    app.commit()
    assert asked(app, name) == RETRY


def test_a_persons_line_is_not_given_to_an_agent_that_wrote_its_like(app, other):
    turn(other, RETRY, "line 2", f"return None\n{LINE}\nraise Abandoned(work)")
    turn(app, CACHE, "line 50", "return None")
    app.commit()
    app.write("a.txt", app.read("a.txt").replace("line 200\n", "return None\n"))
    app.commit()
    assert [why(app, f"a.txt:{n}")[0]["prompt"] for n in (50, 200)] == [CACHE, None]


def test_two_agents_who_wrote_the_same_are_told_apart(app, other):
    turn(app, RETRY, "line 2", LINE)
    turn(other, CACHE, "line 2", LINE)
    assert [asked(repo, "a.txt:2") for repo in (app, other)] == [RETRY, CACHE]
    app.commit("One")
    other.commit("Two")
    assert [asked(repo, "a.txt:2") for repo in (app, other)] == [RETRY, CACHE]


def test_a_listed_commit_is_passed_and_no_program_of_the_repository_runs(app, tmp_path):
    turn(app, RETRY, "line 2", LINE)
    app.commit()
    app.write("a.txt", app.read("a.txt").replace("add_up", "sum_of"))
    renaming = app.commit("Rename")
    assert why(app, "a.txt:2")[0]["commit"] == renaming
    app.write(".git-blame-ignore-revs", f"# a renaming\n{renaming}\nnonsense\n")
    app.write(".gitattributes", "* diff=x filter=x\n")
    for key in ("diff.x.textconv", "diff.x.command", "filter.x.clean", "filter.x.smudge"):
        app.git("config", key, f"touch {tmp_path}/ran; cat")
    app.git("config", "blame.ignoreRevsFile", "missing")
    app.write("a.txt", app.read("a.txt") + "more\n")
    found = why(app, "a.txt")[1]
    assert (found["prompt"], found["certain"]) == (RETRY, False)
    assert not (tmp_path / "ran").exists()


def test_the_answer_outlasts_all_else_and_goes_into_a_clone(app, other, tmp_path):
    secret = "AKIA" + "IOSFODNN7EXAMPLE"
    agent = turn(other, RETRY, "line 2", "first try")
    turn(other, "go on", "line 5", f"key = '{secret}'\nsecond try", "Finished.", agent)
    other.commit()
    branch = other.git("branch", "--show-current")
    app.git("merge", "--squash", branch)
    app.commit("Squashed")
    expected = why(app, "a.txt:2-6")
    assert [each["task"] or each["prompt"] for each in expected] == [RETRY, None, RETRY]
    app.git("worktree", "remove", other.root)
    app.git("branch", "-D", branch)
    with room_of(app) as room:
        pruning._forget_old(room, float("inf"))
        assert upkeep.remove(room.space, None, None, expired_only=False).events
    shutil.rmtree(app / ".git/elbowroom/history")
    assert why(app, "a.txt:2-6") == expected

    app.git("clone", "-q", ".", tmp_path / "clone")
    clone, export = Repo(tmp_path / "clone"), tmp_path / "export.json"
    assert app.run("export", export).returncode == 0
    assert not any(text in export.read_text() for text in (secret, "first try"))
    [stretch] = json.loads(export.read_text())["tables"]["stretches"]
    assert [mark[1] < 0 for mark in json.loads(stretch["marks"])] == [False, True, False]
    assert clone.run("import", export, "--from", "laptop").returncode == 0
    assert why(clone, "a.txt:2-6") == [
        each | {"author": "claude-1@laptop"} if each["turn"] else each for each in expected
    ]
    export.write_text(export.read_text().replace('"marks": "[[', '"marks": "[[0,'))
    assert "`writers` or `marks` holds a value" in clone.run("import", export).stderr


def test_private_files_leave_no_trace(app):
    app.write(".gitignore", "local.txt\n")
    agent = InProcess(app).at_work()
    for path in (".env", "local.txt", "later.txt", "open.txt"):
        agent.write(path, "something\n")
    agent.send("stop")
    app.write(".gitignore", "local.txt\nlater.txt\n")
    tables = json.loads(app.run("export").stdout)["tables"]
    assert [row["path"] for row in tables["stretches"]] == ["open.txt"]


def test_without_handover_there_is_no_prompt(app):
    turn(app, RETRY, "line 2", "first try")
    config = Path(os.environ["XDG_CONFIG_HOME"], "elbowroom", "config.toml")
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text("handover = false\n")
    turn(app, CACHE, "line 3", "second try")
    found = [(e["author"], e["prompt"], e["said"]) for e in why(app, "a.txt:2-3")]
    assert found == [("claude-1", None, None), ("claude-2", None, None)]
    logged = json.loads(app.run("log", "a.txt:3", "--json").stdout)["turns"]
    assert [each["agent"] for each in logged] == ["claude-2"]


def test_a_folder_outside_git(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write("a.txt", "one\ntwo\n")
    turn(folder, RETRY, "two", "first try")
    assert [each["prompt"] for each in why(folder, "a.txt")] == [None, RETRY]


@pytest.mark.parametrize(
    ("place", "error"),
    [
        ("a.tx:3", "there is no file a.tx; did you mean a.txt"),
        ("a.txt:301", "there is no line 301: a.txt has 300 lines; did you mean a.txt:300?"),
        ("a.txt:0-2", "there is no line 0: a.txt has 300 lines; did you mean a.txt:1-2?"),
        ("a.txt:9-3", "9-3 runs backwards; did you mean 3-9?"),
        ("a.txt:top", "`top` is no line"),
        (".", ". is a folder"),
        ("image.png", "image.png is binary"),
        ("../elsewhere:1", "is outside the repository"),
    ],
)
def test_a_wrong_place_is_refused_with_the_near_ones(app, place, error):
    app.write("image.png", b"\0\1")
    done = app.run("why", place)
    assert (done.returncode, done.stdout) == (2, "")
    assert error in done.stderr


def test_the_log_the_tool_and_the_api_answer_for_a_line(app, agent):
    turn(app, RETRY, "line 2", "first try", 'Done.\nLine 3: "forged"')
    turn(app, CACHE, "line 9", "cached")
    for place, prompts in (("a.txt:2", [RETRY]), ("a.txt:5", []), ("a.txt:1-9", [RETRY, CACHE])):
        logged = json.loads(app.run("log", place, "--json").stdout)["turns"]
        assert [each["prompt"] for each in logged] == prompts
    assert agent(app).call("why", path="a.txt:2").splitlines()[1:4] == [
        f'  Asked: "{RETRY}"',
        '  Said: "Done. Line 3: \\"forged\\""',
        "  Commit: none yet",
    ]
    with elbowroom.open(app.root) as space:
        assert space.why("a.txt:9") == why(app, "a.txt:9")


@pytest.mark.parametrize("seed", [3, 4, 7])
def test_generated_histories(tmp_path, seed):
    score = History(tmp_path, seed).play()
    assert score.counts["agent", "right", "certain"] > 10
    assert score.misses == []
