"""Which branches and worktrees `tidy` removes, and why the others stay."""

import json
import subprocess

import pytest

from support.hooked import Hooked
from support.repos import Repo
from support.tidying import branches, going, landed, reasons, tidy, with_work

NOTHING_OWN = "it has no commits of its own"


def squash(app, branch):
    app.git("merge", "--squash", branch)
    app.commit(f"Squash {branch}")


def test_work_has_landed_however_it_got_there(app):
    names = ["forward", "merged", "picked", "rebased", "squashed", "squashed-and-reset"]
    trees = {name: app.worktree(name) for name in names}
    for number, tree in enumerate(trees.values(), 1):
        for line in (number * 20, number * 20 + 10):
            tree.change("a.txt", line)
            tree.commit(f"Change line {line}")
    app.git("merge", "--ff-only", "forward")
    app.git("merge", "--no-ff", "--no-edit", "merged")
    app.git("cherry-pick", "picked~", "picked")
    trees["rebased"].git("rebase", "main")
    app.git("merge", "--ff-only", "rebased")
    squash(app, "squashed")
    squash(app, "squashed-and-reset")
    trees["squashed-and-reset"].git("reset", "--hard", "main")
    listed = tidy(app)
    assert listed == {
        "remove": [{"branch": name, "worktree": str(trees[name].root)} for name in names],
        "keep": [
            {
                "branch": "main",
                "worktree": str(app.root),
                "reason": "it is the branch that work lands on",
            }
        ],
    }
    assert not (app / ".git/elbowroom").exists()
    assert tidy(app, "--yes") == listed
    assert branches(app) == ["main"]
    assert list(app.root.parent.iterdir()) == [app.root]
    assert len(app.git("worktree", "list").splitlines()) == 1


def test_a_branch_without_work_of_its_own_stays(app):
    fresh = {
        name: app.worktree(name) for name in ("idle", "pulled", "rebased", "merging", "undone")
    }
    fresh["undone"].write("dropped.txt", "dropped\n")
    fresh["undone"].commit()
    feature = with_work(app, "feature")
    app.worktree("on-feature", "feature")
    app.git("merge", "--no-ff", "--no-edit", "feature")
    feature.write("more.txt", "uncommitted\n")
    fresh["pulled"].git("merge", "main")
    fresh["rebased"].git("rebase", "main")
    fresh["merging"].git("merge", "--no-ff", "--no-edit", "main")
    fresh["undone"].git("reset", "--hard", "main")
    app.git("branch", "by-id", app.git("rev-parse", "main"))
    kept = reasons(app, "--yes")
    assert sorted(kept) == branches(app)
    for name in ("idle", "pulled", "rebased", "undone", "on-feature", "by-id"):
        assert kept[name] == NOTHING_OWN
    assert "merging" in kept


def test_work_that_is_not_all_there_stays(app):
    more, reverted, mode = (with_work(app, name) for name in ("more", "reverted", "mode"))
    for name in ("more", "mode", "reverted"):
        squash(app, name)
    app.git("revert", "--no-edit", "HEAD")
    more.change("a.txt", 7)
    more.commit()
    (mode / "b.txt").chmod(0o755)
    mode.commit()
    assert going(app, "--yes") == []
    assert reasons(app)["more"] == "not all of its work is in main (2 commits ahead)"
    assert reverted.root.exists()


def test_work_that_landed_on_the_remote_goes_with_or_without_a_reflog(app, tmp_path):
    app.git("clone", "-q", app.root, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    for name in ("reviewed", "fetched"):
        with_work(app, name)
        app.git("merge", "--no-ff", "--no-edit", name)
    clone.git("fetch", "-q")
    clone.git("branch", "reviewed", "origin/reviewed")
    clone.git(
        "-c", "core.logAllRefUpdates=false", "branch", "--no-track", "fetched", "origin/fetched"
    )
    assert going(clone, "--yes") == ["fetched", "reviewed"]
    assert "reviewed" not in clone.read(".git/config")
    tidy(clone, "--undo")
    assert clone.git("rev-parse", "--abbrev-ref", "reviewed@{upstream}") == "origin/reviewed"


def test_long_lived_branches_stay(app):
    lasting = ["develop", "release/2.0", "1.x", "staging", "7-1-stable"]
    for name in (*lasting, "release-notes", "dev-tools", "123"):
        app.git("switch", "-q", "-c", name)
        app.commit(name)
        app.git("switch", "-q", "main")
        app.git("merge", name)
    assert going(app, "--yes") == ["123", "dev-tools", "release-notes"]
    assert {reasons(app)[name] for name in lasting} == {"it is a long-lived branch"}


@pytest.mark.parametrize("how", [["--ff-only"], ["--no-ff", "--no-edit"], ["--squash"]])
def test_the_base_of_an_unlanded_branch_stays(app, how):
    with_work(app, "base")
    with_work(app, "top", "base")
    app.git("merge", *how, "base")
    app.commit()
    with_work(app, "later")
    assert reasons(app)["base"] == "top builds on it, and has not landed"
    app.git("merge", "--no-edit", "top")
    assert going(app) == ["base", "top"]


def hide(tree, flag):
    tree.git("update-index", flag, "a.txt")
    tree.change("a.txt", 1)


def stage_only(tree):
    before = tree.read("a.txt")
    tree.change("a.txt", 1)
    tree.git("add", "a.txt")
    tree.write("a.txt", before)


HOLDINGS = [
    ("uncommitted work: a.txt", lambda tree: tree.change("a.txt", 1)),
    ("uncommitted work: b.txt", lambda tree: (tree / "b.txt").unlink()),
    ("uncommitted work: new/file", lambda tree: tree.write("new/file", "")),
    ("uncommitted work: a.txt", stage_only),
    ("told to overlook: a.txt", lambda tree: hide(tree, "--assume-unchanged")),
    ("told to overlook: a.txt", lambda tree: hide(tree, "--skip-worktree")),
    ("makes again: .env", lambda tree: tree.write(".env", "KEY=1\n")),
    ("makes again: ignored/notes.md", lambda tree: tree.write("ignored/notes.md", "idea\n")),
    ("makes again: out/runs.sqlite", lambda tree: tree.write("out/runs.sqlite", "rows")),
    ("or worktree: inner", lambda tree: Repo.create(tree / "inner", {"x": "x"})),
    ("or worktree: node_modules/x", lambda tree: Repo.create(tree / "node_modules/x", {"x": ""})),
    ("or worktree: out/x.git", lambda tree: tree.git("init", "--bare", "out/x.git")),
    ("or worktree: ignored", lambda tree: tree.git("worktree", "add", "--detach", "ignored")),
    ("unfinished rebase", lambda tree: tree.git("rebase", "-x", "false", "HEAD~", check=False)),
    ("unfinished bisect", lambda tree: tree.git("bisect", "start")),
    ("refs/worktree", lambda tree: tree.git("update-ref", "refs/worktree/mine", "HEAD")),
    ("is locked", lambda tree: tree.git("worktree", "lock", ".")),
    ("cannot be seen from here", lambda tree: tree.root.rename(f"{tree.root}-moved")),
]


def test_a_worktree_stays_for_whatever_would_be_lost_with_it(app, done):
    app.git("config", "status.showUntrackedFiles", "no")
    for number, (_, put) in enumerate(HOLDINGS):
        put(landed(app, f"b{number}"))
    done.write("node_modules/left-pad/cert.pem", "")
    done.write("out/app.js", "built\n")
    done.git("update-index", "--assume-unchanged", "a.txt")
    outcome = tidy(app, "--yes")
    assert [each["branch"] for each in outcome["remove"]] == ["done"]
    kept = {each["branch"]: each["reason"] for each in outcome["keep"]}
    for number, (reason, _) in enumerate(HOLDINGS):
        assert reason in kept[f"b{number}"]


def test_a_filtered_file_counts_only_if_it_has_changed(app):
    app.git("config", "filter.upper.clean", "tr a-z A-Z")
    app.git("config", "filter.upper.smudge", "tr A-Z a-z")
    app.write(".gitattributes", "*.bin filter=upper\n")
    app.write("data.bin", "abc\n")
    app.commit()
    landed(app, "touched").write("data.bin", "abc\n")
    landed(app, "written").write("data.bin", "xyz\n")
    assert going(app, "--yes") == ["touched"]
    assert json.loads(app.run("rescue", "--json").stdout)["rescues"] == []


def test_a_submodule_counts_only_with_work_in_it(app, tmp_path):
    library = Repo.create(tmp_path / "library", {"x": "x\n"})
    local = ("-c", "protocol.file.allow=always", "submodule")
    app.git(*local, "add", library.root, "lib")
    app.commit()
    names = ("clean", "dirty", "branched", "put-away")
    inner = {name: Repo(landed(app, name) / "lib") for name in names}
    for each in inner.values():
        Repo(each.root.parent).git(*local, "update", "--init")
    inner["dirty"].write("x", "changed\n")
    for name in ("branched", "put-away"):
        inner[name].git("switch", "-c", "mine")
        inner[name].commit()
        inner[name].git("switch", "--detach", "HEAD~")
    Repo(inner["put-away"].root.parent).git("submodule", "deinit", "lib")
    landed(app, "empty")
    assert going(app, "--yes") == ["clean", "empty"]
    assert {reasons(app)[name] for name in names[1:]} == {"it has work in a submodule: lib"}


def test_a_worktree_stays_while_somebody_is_there(app, done, editor):
    assert reasons(done, "--yes")["done"] == "this command was run in it"
    assert reasons(done, "--yes", "-C", app.root)["done"] == "this command was run in it"
    with subprocess.Popen(["cat"], cwd=done.root, stdin=subprocess.PIPE) as process:
        assert reasons(app, "--yes")["done"] == f"cat (process {process.pid}) is running there"
    agent = Hooked(done)
    agent.prompt()
    agent.send("stop")
    assert reasons(app, "--yes")["done"] == "claude-1 is there"
    agent.send("end")
    assert going(app) == ["done"]
    editor(done.root)
    assert reasons(app, "--yes")["done"].endswith(" there")


def test_the_main_worktree_and_a_branch_that_is_checked_out_twice_stay(app, done):
    app.git("switch", "-c", "here")
    app.commit()
    app.git("branch", "-f", "main")
    app.git("worktree", "add", "--force", app.root.with_name("twin"), "done")
    kept = reasons(app, "--yes")
    assert kept["here"] == "it is in the main worktree"
    assert kept["done"].startswith("it is checked out in ")


def test_a_detached_worktree_goes_once_its_commits_have_landed(app):
    trees = [Repo(app.root.with_name(name)) for name in ("finished", "fresh", "open")]
    for tree in trees:
        app.git("worktree", "add", "--detach", tree.root)
    finished, _, unlanded = trees
    unlanded.commit("Not yet")
    finished.change("a.txt", 1)
    app.git("merge", tip := finished.commit())
    removed = [{"branch": None, "worktree": str(finished.root)}]
    assert tidy(app, "--yes")["remove"] == removed
    assert tidy(app, "--undo")["restored"] == removed
    assert finished.git("rev-parse", "HEAD") == tip


def test_a_bare_layout(app, tmp_path):
    app.git("clone", "-q", "--bare", app.root, tmp_path / "layout/.bare")
    top = Repo(tmp_path / "layout")
    top.write(".git", "gitdir: ./.bare\n")
    top.git("worktree", "add", "main", "main")
    main = Repo(top / "main")
    landed(main, "one")
    assert going(main, "--yes") == ["one"]
    landed(main, "two")
    assert tidy(top) == tidy(main)
    assert going(top, "--yes") == ["two"]
    assert sorted(each.name for each in top.root.iterdir()) == [".bare", ".git", "main"]
    assert tidy(top, "--undo")["restored"][0]["branch"] == "two"


def test_without_a_commit_a_default_branch_or_git(tmp_path):
    assert reasons(Repo.create(tmp_path / "empty"), "--yes") == {"main": "it has no commit"}
    odd = Repo.create(tmp_path / "odd", {"a": "a"}, branch="odd")
    assert reasons(odd, "--yes")["odd"].startswith("no default branch was found")
    for flags in ([], ["--yes"], ["--undo"]):
        failed = Repo(tmp_path).run("tidy", *flags)
        assert (failed.returncode, failed.stdout) == (2, "")
        assert "is not in a git repository" in failed.stderr
