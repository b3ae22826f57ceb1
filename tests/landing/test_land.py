"""What `land` lands, what it leaves, and whom it tells."""

from contextlib import closing

from elbowroom.authorship import commit_copies
from elbowroom.merge import squashes
from elbowroom.repo.room import Room
from support.branches import a_day_of_work, branch, editing, plan
from support.hooked import SILENCE, Hooked
from support.landing import LOG, changelog, land, logging, program, refusal, state
from support.repos import Repo

GREET = "def greet(name{}):\n    return name\n"


def test_conflicts_are_resolved_and_the_target_moves_once_and_back(app):
    logging(app, "a", "b", "c")
    before, tips = state(app), [app.git("rev-parse", name) for name in ("main", "b", "c")]
    expected = plan(app).as_json()
    assert (expected["order"], expected["land"]["more"]) == (["a"], ["b", "c"])
    assert land(app, "--dry-run")["landed"] == expected["land"]["order"] == ["a", "b", "c"]
    assert state(app) == before

    done = land(app, "--test", "test -f new/a.txt -a -f new/c.txt")
    assert (done["into"], done["landed"], done["blocked"]) == ("main", ["a", "b", "c"], [])
    assert done["settled"] == {"b": {"resolved": [LOG]}, "c": {"resolved": [LOG]}}
    assert (app.read(LOG), app.git("status", "-s")) == (changelog("a", "b", "c"), "")
    assert app.git("rev-parse", "main@{1}", "main^^2", "main^2").split() == tips
    identity = app.git("var", "GIT_AUTHOR_IDENT").partition(" <")[0]
    message = f"Merge branch 'c' into main\n\nConflicts resolved in:\n  {LOG}"
    assert app.git("log", "-1", "--format=%an|%cn|%B") == f"{identity}|{identity}|{message}"
    assert app.git("fsck", "--no-dangling") == ""
    assert "event landed evt_1, by user" in app.run("search", "landed").stdout
    assert land(app)["landed"] == []

    app.git("branch", "-d", "b")
    assert land(app, "--undo")["restored"] == ["b"]
    assert state(app) == before
    assert "no landing to undo" in refusal(app, "--undo")


def test_an_undo_drops_no_later_commit(app):
    logging(app, "a")
    land(app)
    app.commit("Later")
    before = state(app)
    assert "main has moved since" in refusal(app, "--undo")
    assert state(app) == before


def test_a_proposal_lands_only_if_the_test_passes_on_it(app):
    app.write("greet.py", GREET.format(""))
    app.commit()
    for name in ("loud", "slow"):
        branch(app, name, {"greet.py": GREET.format(f", {name}=False")})
    assert plan(app).as_json()["land"]["needs_test"] == ["slow"]
    assert land(app, "--dry-run", status=1)["blocked"] == [
        {"branch": "slow", "kind": "conflict", "with": ["loud"], "paths": ["greet.py"]}
    ]
    failing = land(app, "--dry-run", "--test", "! grep loud.*slow greet.py", status=1)
    assert [(e["kind"], e["with"]) for e in failing["blocked"]] == [("tests", ["loud"])]

    ran = app.root.parent / "ran"
    app.git("config", "elbowroom.test", f"cp greet.py {ran}")
    expected = plan(app).land
    assert (expected.more, ran.exists()) == (["slow"], False)
    assert expected.command == f"elbowroom land --test 'cp greet.py {ran}'"
    assert land(app)["settled"] == {"slow": {"proposed": ["greet.py"]}}
    assert ran.read_text() == app.read("greet.py") == GREET.format(", loud=False, slow=False")


def test_real_conflicts_and_breaks_are_left_out(app):
    a_day_of_work(app)
    done = land(app, "checkout", "rewrite", "fix-login", "docs", "rename", status=1)
    assert done["landed"] == ["checkout", "fix-login", "docs"]
    assert {e["branch"]: e["kind"] for e in done["blocked"]} == {
        "rewrite": "conflict",
        "rename": "breaks",
    }


def test_a_resolved_file_hides_no_other_conflict(app):
    """One side splits a folder, and the other adds to it. Git names no path for that."""
    app.write("old/one.txt", "one\n")
    app.write("old/two.txt", "two\n")
    logging(app, "a", "b")
    moved = {"old/one.txt": None, "old/two.txt": None, "x/one.txt": "one\n", "y/two.txt": "two\n"}
    branch(app, "a", moved, "a")
    branch(app, "b", {"old/three.txt": "three\n"}, "b")
    assert [each["kind"] for each in land(app, status=1)["blocked"]] == ["conflict"]


def test_unfinished_branches_land_only_by_name(app):
    editing(app, "done", 10)
    busy, dirty = app.worktree("busy"), app.worktree("dirty")
    for line, each in ((20, busy), (30, dirty)):
        each.change("a.txt", line)
        each.commit()
    dirty.write("draft.txt", "half\n")
    branch(app, "on-top", {"c.txt": "c\n"}, "dirty")
    branch(app, "develop", {"d.txt": "d\n"})
    Hooked(busy).prompt()
    Hooked(app.worktree("just-begun", "done")).prompt()
    expected, done = plan(app).land.plan, land(app)
    assert done["landed"] == expected.order == ["done"]
    assert done["skipped"] == expected.held
    assert {name: reason.partition(";")[0] for name, reason in done["skipped"].items()} == {
        "busy": "has claude-1 at work on it",
        "just-begun": "has claude-2 at work on it",
        "dirty": "has uncommitted work",
        "on-top": "is stacked on dirty, which has uncommitted work",
        "develop": "is a long-lived branch",
    }
    assert land(app, "busy", "dirty")["landed"] == ["busy", "dirty"]
    assert dirty.read("draft.txt") == "half\n"


def test_a_plan_outlasts_a_space_that_cannot_be_read(app, other):
    other.change("a.txt", 1)
    other.commit()
    app.write(".git/elbowroom/space.db", "not a database" * 100)
    made = plan(app)
    assert (made.order, made.land.plan.order) == (["fix-login"], [])
    assert "may have an agent at work" in made.land.plan.held["fix-login"]


def test_squashed_stacks_land_once_and_can_go_on(app):
    logging(app, "a", "b")
    start = app.git("rev-parse", "main")
    branch(app, "c", {LOG: changelog("b", "c")}, "b")
    assert land(app, "--squash", "a", "c", "b")["landed"] == ["a", "b", "c"]
    assert app.git("log", "--format=%s", f"{start}..").split() == ["c", "b", "a"]
    assert app.read(LOG) == changelog("a", "b", "c")
    assert land(app, "--squash")["landed"] == plan(app).order == []

    branch(app, "b", {"new/b.txt": "better\n"}, "b")
    main, *tips = app.git("rev-parse", "main", "b^", "c", "b").split()
    assert [squashes.has_landed(str(app.root), tip, main) for tip in tips] == [True, True, False]
    assert land(app, "--squash")["landed"] == ["b"]
    assert (app.read("new/b.txt"), app.read(LOG)) == ("better\n", changelog("a", "b", "c"))
    assert land(app)["landed"] == []
    app.git("revert", "--no-edit", "main")
    assert land(app)["landed"] == ["b"]


def test_commits_are_signed_and_a_failed_signature_lands_nothing(app, tmp_path):
    logging(app, "a", "b")
    key = tmp_path / "key"
    app.git("config", "commit.gpgSign", "true")
    app.git("config", "gpg.program", program(key, "echo no such key >&2; exit 2"))
    before = state(app)
    assert "nothing has landed" in refusal(app)
    assert state(app) == before
    program(key, "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo my-signature")
    land(app)
    assert "gpgsig my-signature" in app.git("cat-file", "commit", "main")


def test_a_target_behind_its_remote_stays_so_unless_that_is_named(app):
    logging(app, "a")
    clone = Repo(app.root.parent / "clone")
    app.git("clone", "-q", ".", clone.root)
    pushed = app.commit("Pushed")
    clone.git("fetch", "-q")
    assert "1 commit behind origin/main" in land(clone, "origin/a", "--dry-run")["notes"][0]
    assert land(clone, "origin/a", "--into", "origin/main")["into"] == "main"
    assert clone.git("rev-parse", "main^") == app.git("rev-parse", "main") == pushed
    assert "not a local branch" in refusal(clone, "--into", "origin/a")


def test_where_nothing_can_land_it_says_why(app, tmp_path):
    assert "no commit yet" in refusal(Repo.create(tmp_path / "empty"))
    (plain := tmp_path / "plain").mkdir()
    assert "not in a git repository" in refusal(Repo(plain))
    assert "needs a command" in refusal(app, "--test", " ")
    assert "--undo takes no" in refusal(app, "--undo", "a")
    logging(app, "a")
    assert "fails on main itself" in refusal(app, "--test", "false")


def _finishes(repo, files):
    agent = Hooked(repo)
    agent.prompt()
    for path, text in files.items():
        agent.write(path, text)
    agent.run("git add -A && git commit -m Work")
    agent.send("stop")
    return agent


def test_a_blocked_branchs_agent_or_its_heir_is_told_once(app):
    here, gone = (_finishes(app.worktree(name), {f"{name}.bad": "x\n"}) for name in ("one", "two"))
    gone.send("end")
    test = "! ls *.bad"
    for _ in range(2):
        assert land(app, "--test", test, status=1)["told"] == {"one": "claude-1", "two": "claude-2"}
    heir = Hooked(gone.repo)
    for agent, name in ((here, "one"), (heir, "two")):
        told = agent.start().told + agent.prompt().told
        assert told.count(f"{name} did not land on main: it fails the test") == 1
        assert all(words in told for words in ("git merge main", test, f"{name}.bad"))
        agent.send("stop")
    land(app, "--test", test, status=1)
    assert "did not land" not in here.prompt().told + heir.prompt().told


def test_an_unread_note_goes_once_its_branch_has_landed(app):
    agent = _finishes(app.worktree("one"), {"one.bad": "x\n"})
    land(app, "--test", "! ls *.bad", status=1)
    land(app)
    assert "land" not in agent.prompt().told


def test_landing_alarms_nobody_and_authors_keep_their_work(app):
    logging(app)
    agents = [
        _finishes(app.worktree(name), {LOG: changelog(name), f"{name}.txt": f"work of {name}\n"})
        for name in ("a", "b")
    ]
    lander = Hooked(app)
    lander.prompt()
    lander.write("mine.txt", "uncommitted\n")
    for options in ([], ["--squash"]):
        for step in (options, ["--undo"]):
            assert lander.run("./release", lambda step=step: land(app, *step)) == SILENCE
            if step == options:
                assert _authors(app, "main^2" if not options else "main") == ["claude-2"]
    assert not any("drop" in each.prompt().told for each in agents)
    assert "mine.txt" not in app.run("rescue").stdout
    assert app.run("commit", "--as", "claude-3", "-m", "Mine").returncode == 0


def _authors(app, name):
    with closing((room := Room(str(app.root))).space):
        commit = app.git("rev-parse", name)
        return [each.name for each in commit_copies.authors(room, [commit])[commit]]


def test_a_break_within_resolved_lines_blocks_its_branch(app):
    uses = "import util\n\n\ndef first():\n    return 0\n"
    app.write("util.py", "def old():\n    return 1\n")
    app.write("uses.py", uses)
    app.commit()
    renamed = {"util.py": "def fresh():\n    return 1\n"}
    branch(app, "one", renamed | {"uses.py": f"{uses}\n\ndef one():\n    return util.fresh()\n"})
    branch(app, "two", {"uses.py": f"{uses}\n\ndef two():\n    return util.old()\n"})
    assert plan(app).as_json()["land"]["order"] == ["one"]
    assert land(app, status=1)["blocked"] == [
        {"branch": "two", "kind": "breaks", "with": ["one"], "paths": ["uses.py"]}
    ]


def test_a_file_that_was_renamed_onto_a_new_one_is_not_joined_with_it(app):
    notes = "".join(f"- note {number}\n" for number in range(30))
    app.write("NOTES.md", notes)
    app.commit()
    branch(app, "one", {"NOTES.md": None, "NEWS.md": notes})
    branch(app, "two", {"NEWS.md": "- other\n"})
    assert [each["paths"] for each in land(app, status=1)["blocked"]] == [["NEWS.md"]]
