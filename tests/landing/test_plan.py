import json
import subprocess
import time

import pytest

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.landing import wording
from support import shop
from support.branches import a_day_of_work, blocked, branch, editing, plan
from support.repos import Repo, numbered


def carry_out(repo, made):
    subprocess.run(["sh", "-ec", "\n".join(made.commands)], cwd=repo.root, check=True)


def stamps(folder):
    return {file: file.lstat().st_mtime_ns for file in folder.rglob("*")}


def test_the_json_the_text_and_the_exit_codes(app):
    a_day_of_work(app)
    done = app.run("plan", "--json", "checkout", "rewrite", "fix-login", "docs", "rename")
    made = json.loads(done.stdout)
    assert made.pop("land")["command"] == "elbowroom land checkout rewrite fix-login docs rename"
    assert (done.returncode, made) == (
        1,
        {
            "into": "main",
            "order": ["checkout", "fix-login", "docs"],
            "blocked": [
                {
                    "branch": "rewrite",
                    "kind": "conflict",
                    "with": ["fix-login", "docs"],
                    "paths": ["a.txt"],
                },
                {
                    "branch": "rename",
                    "kind": "breaks",
                    "with": ["checkout"],
                    "paths": ["cart.py", "money.py"],
                },
            ],
            "uncommitted": {"docs": ["README.md"]},
        },
    )
    done = app.run("plan", "docs")
    assert done.returncode == 0
    assert done.stdout.endswith("--no-edit docs\n\nTo land in one step:\n  elbowroom land docs\n")
    done = app.run("plan", "--json", "--", "--nothing")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no branch or commit named `--nothing`" in done.stderr


def test_nothing_of_the_users_is_touched_or_run(app, tmp_path):
    editing(app, "one", 10)
    editing(app, "two", 20)
    editing(app, "clash", 10, 20)
    app.git("gc", "-q")
    app.worktree("loose").write("c.txt", "c\n")
    Repo(f"{app.root}-loose").commit()
    for hook in ("post-merge", "post-checkout", "reference-transaction", "post-index-change"):
        app.write(f".git/hooks/{hook}", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
        (app / f".git/hooks/{hook}").chmod(0o700)
    before = stamps(app.root)
    assert sorted(plan(app, test="git status").order) == ["loose", "one", "two"]
    assert stamps(app.root) == before
    assert not (tmp_path / "ran").exists()


def test_by_default_it_takes_recent_branches_and_those_with_a_worktree(app):
    long_ago = time.time() - 8 * 24 * 3600
    for name in ("stale", "kept"):
        branch(app, name, {name: "x\n"}, when=long_ago)
    branch(app, "new", {"new": "x\n"})
    branch(app, "pages", {"index.html": "x\n"}, start=None)
    app.git("branch", "merged")
    app.git("worktree", "add", f"{app.root}-kept", "kept")
    app.worktree("begun").write("draft.txt", "x\n")
    app.git("worktree", "add", "--detach", f"{app.root}-adrift")
    adrift = Repo(f"{app.root}-adrift")
    adrift.write("adrift.txt", "x\n")
    tip = adrift.commit()[:12]
    made = plan(app)
    assert (made.order, sorted(made.skipped)) == (["kept", "new"], ["begun", "pages"])
    assert made.uncommitted == {"begun": ["draft.txt"]}
    assert tip in made.notes[0]
    assert plan(app, tip).order == [tip]
    done = app.run("plan", "pages", "--json")
    assert (done.returncode, json.loads(done.stdout)["unchecked"][0]["branch"]) == (2, "pages")


def test_a_stack_follows_its_base_and_is_blocked_with_it(app):
    editing(app, "base", 10)
    branch(app, "top", {"top": "x\n"}, "base")
    editing(app, "rival", 10)
    assert plan(app, "rival", "top", "base").order == ["base", "top"]
    app.git("merge", "rival")
    assert blocked(plan(app)) == {"base": ("conflict", ["main"]), "top": ("conflict", ["base"])}
    app.git("checkout", "top")
    app.git("merge", "--no-edit", "-X", "ours", "main")
    assert "Name it without base" in wording.as_text(plan(app))
    assert plan(app, "HEAD").order == ["top"]


def test_a_squashed_branch_is_skipped_also_after_its_lines_changed_again(app):
    editing(app, "done", 10)
    app.git("merge", "--squash", "done")
    app.commit()
    for _ in range(2):
        made = plan(app)
        assert (made.order, made.obstacles, list(made.skipped)) == ([], {}, ["done"])
        app.change("a.txt", 10)
        app.commit()


def rewritten(name, first, last):
    return numbered(**{f"_{n}": f"{name} {n}" for n in range(first, last)})


def test_a_conflict_that_takes_two_earlier_merges_is_avoided_by_another_order(app):
    """After `move` and `top`, git no longer sees that the file was moved."""
    branch(app, "move", {"a.txt": None, "moved.txt": rewritten("move", 1, 90)})
    branch(app, "top", {"a.txt": rewritten("top", 100, 190)})
    editing(app, "last", 250)
    made = plan(app, "move", "top", "last")
    assert len(made.order) == 3
    assert made.order[-1] == "move" or made.order.index("last") < made.order.index("top")
    carry_out(app, made)


def test_breaks_with_the_target_between_migrations_and_only_in_the_combined_tree(app):
    app.write("migrations/0001_start.sql", "select 1;\n")
    app.write("lib.py", "from one import *\nfrom two import *\n")
    for name in ("one", "two"):
        app.write(f"{name}.py", "def tax():\n    return 1\n")
    shop.start(app)
    for name in ("tax", "users"):
        branch(app, name, {f"migrations/0002_{name}.sql": f"select '{name}';\n"})
    assert blocked(plan(app, "tax", "users")) == {"users": ("breaks", ["tax"])}

    for name in ("one", "two"):
        branch(app, name, {f"{name}.py": "RATE = 1\n"})
    branch(app, "use", {"use.py": "from lib import tax\n\ntax()\n"})
    assert blocked(plan(app, "one", "two", "use")) == {"use": ("breaks", ["one", "two"])}

    branch(app, "caller", {"new.py": "import money\n\nmoney.to_cents(1)\n"})
    shop.rename(app)
    app.commit()
    made = plan(app, "caller")
    assert blocked(made) == {"caller": ("breaks", ["main"])}
    assert "renamed `to_cents` to `in_cents(x)`" in wording.as_text(made)


def test_attributes_count_and_a_merge_driver_is_never_run(app, tmp_path):
    app.git("config", "merge.lock.driver", f"touch {tmp_path}/ran")
    editing(app, "one", 10)
    editing(app, "two", 10)
    editing(app, "apart", 200)
    branch(app, "union", {".gitattributes": "a.txt merge=union\n"})
    assert plan(app, "union", "one", "two").order == ["union", "one", "two"]
    app.write(".gitattributes", "a.txt merge=lock\n")
    app.commit()
    made = plan(app, "one", "apart")
    assert (made.order, made.blocked, list(made.unchecked)) == (["one"], {}, ["apart"])
    assert not (tmp_path / "ran").exists()


def test_a_submodule_that_both_moved_is_not_checked(app):
    for digit, name in enumerate(("main", "one", "two"), 1):
        app.git("checkout", "-B", name, "main")
        app.git("update-index", "--add", "--cacheinfo", f"160000,{str(digit) * 40},lib")
        app.git("commit", "-m", name)
    made = plan(app, "one", "two")
    assert (made.order, made.unchecked["two"].paths) == (["one"], ["lib"])


def test_criss_cross_history_and_a_file_in_a_folders_way(app):
    editing(app, "left", 10)
    editing(app, "right", 20)
    for name, start, merged in (("one", "left", "right"), ("two", "right", "left")):
        app.git("checkout", "-b", name, start)
        app.git("merge", "--no-edit", merged)
        app.change("a.txt", 10 if name == "one" else 20, to="again")
        app.commit()
    assert plan(app, "two", into="one").order == ["two"]
    branch(app, "file", {"thing": "x\n"})
    branch(app, "folder", {"thing/x": "x\n"})
    assert plan(app, "file", "folder").blocked["folder"].paths == ["thing"]


def test_side_branches_that_pass_the_fork_point_are_no_bases(app):
    for number in range(4):
        branch(app, f"side-{number}", {f"{number}.txt": "x\n"}, when=1)
        app.change("a.txt", 10, to=f"round {number}")
        app.commit()
        if number:
            app.git("merge", "--no-edit", f"side-{number - 1}")
    branch(app, "one", {"a.txt": numbered(_10="one")})
    app.git("merge", "--no-edit", "side-3")
    app.git("branch", "two", "one")
    app.git("checkout", "two")
    app.git("merge", "--no-edit", "side-3")
    made = plan(app, "one", "two")
    assert made.order == ["one", "two"]
    carry_out(app, made)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_what_a_clone_lacks_is_not_checked_and_not_fetched(app, tmp_path, option):
    editing(app, "one", 10)
    app.change("a.txt", 200)
    app.commit()
    app.git("config", "uploadpack.allowFilter", "true")
    app.git("clone", option, "--no-single-branch", app.root.as_uri(), tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    for name, line in (("own", 100), ("more", 150)):
        clone.git("checkout", "-b", name, "main")
        clone.change("a.txt", line)
        clone.commit()
    before = stamps(clone.root)
    made = plan(clone, "origin/one", "own", "more", test="git log && test -f b.txt")
    assert (made.order, made.blocked) == (["own", "more"], {})
    assert "clone" in made.unchecked["origin/one"].details[0]
    assert stamps(clone.root) == before


def test_the_commands_work_for_odd_names_and_wherever_the_target_is(app, tmp_path):
    names = ["-dash", "it's;$(x)", "größe", "v1"]
    for number, name in enumerate(names):
        branch(app, name, {f"{number}.txt": "x\n"})
    app.git("tag", "v1")
    app.git("config", "merge.ff", "only")
    elsewhere = app.worktree("elsewhere")
    app.git("branch", "release")
    carry_out(elsewhere, plan(elsewhere, *names))
    carry_out(elsewhere, plan(elsewhere, *names, into="release"))
    for target in ("main", "release"):
        assert len(app.git("ls-tree", target).splitlines()) == 6

    app.git("clone", app.root, tmp_path / "my clone")
    clone = Repo(tmp_path / "my clone")
    clone.git("reset", "--hard", "HEAD~1")
    branch(clone, "mine", {"mine": "x\n"})
    assert "behind origin/main" in plan(clone).notes[0]
    for target in ("main", "release"):
        carry_out(clone, plan(clone, "mine", into=f"origin/{target}"))
        assert len(clone.git("ls-tree", target).splitlines()) == 7


def test_without_a_default_branch_it_asks_for_one(tmp_path):
    repo = Repo.create(tmp_path / "odd", {"a.txt": "a\n"}, branch="live")
    branch(repo, "one", {"b.txt": "b\n"}, "live")
    with pytest.raises(ElbowroomError, match="--into REF"):
        plan(repo)
    repo.write("b.txt", "in the way\n")
    made = plan(repo, into="live")
    assert made.order == ["one"]
    assert "uncommitted changes in b.txt" in made.as_json()["notes"][0]


@pytest.mark.parametrize("limit", ["PLAN_MERGES", "PLAN_CHOICES"])
def test_a_search_that_is_cut_short_says_so_and_its_order_merges(app, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 0)
    editing(app, "wide", 10, 20)
    editing(app, "one", 10)
    editing(app, "two", 20)
    made = plan(app, "wide", "one", "two")
    assert (made.order, list(made.blocked)) == (["wide"], ["one", "two"])
    assert "stopped at its limit" in made.notes[0]


def test_a_break_is_explained_once_however_many_uses_it_has(app):
    app.write("money.py", "def to_cents(x):\n    return x * 100\n")
    app.commit()
    branch(app, "uses", {"cart.py": "from money import to_cents\n\nto_cents(1)\nto_cents(2)\n"})
    branch(app, "renames", {"money.py": "def in_cents(x):\n    return x * 100\n"})
    assert len(plan(app, "uses", "renames").blocked["renames"].details) == 1
    [said] = plan(app, "renames", "uses").blocked["uses"].details
    assert "your uses on lines 1" in said
