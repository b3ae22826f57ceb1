"""Where a new file belongs, after folders have moved, is git's to say."""

import subprocess

import pytest

from elbowroom import limits
from support.repos import Repo

FILES = {
    path: "".join(f"{path} {n}\n" for n in range(20))
    for path in ("top", "pkg/one", "pkg/two", "pkg/core/three", "pkg/core/four", "other/five")
}
NEW = "import this\n"
# Their git commands, my new files, and the paths that conflict.
CASES = {
    "to the root": (["mv pkg/one pkg/two pkg/core ."], ["pkg/new"], ["pkg/new"]),
    "into another folder": (["mv pkg/one pkg/two pkg/core other"], ["pkg/new"], ["pkg/new"]),
    "a subfolder": (["mv pkg/core pkg/heart"], ["pkg/core/new", "pkg/new"], ["pkg/core/new"]),
    "the folder above": (["mv pkg lib"], ["pkg/core/new"], ["pkg/core/new"]),
    "a new subfolder too": (["mv pkg lib"], ["pkg/new", "pkg/sub/new"], ["pkg/new", "pkg/sub/new"]),
    "a new subfolder alone": (["mv pkg lib"], ["pkg/sub/new"], []),
    "most of it, and the rest deleted": (["rm pkg/one", "mv pkg lib"], ["pkg/new"], ["pkg/new"]),
    "all but a subfolder": (["mv pkg/one pkg/two other"], ["pkg/new"], []),
    "to two places": (
        ["mv pkg/core/three other", "mv pkg/core/four ."], ["pkg/core/new"], ["pkg/core"],
    ),
}  # fmt: skip


@pytest.fixture
def pair(tmp_path):
    me = Repo.create(tmp_path / "app", FILES | {".gitignore": "*.pyc\n"}, "me")
    return me, me.worktree("other")


@pytest.mark.parametrize("case", CASES)
def test_a_new_file_in_a_folder_that_moved(pair, view, git_version, case):
    commands, new, expected = CASES[case]
    if git_version == "oldest" and case in ("a new subfolder alone", "to two places"):
        expected = new  # its merge follows other rules
    me, other = pair
    mine, theirs = view(me), view(other)
    for command in commands:
        other.git(*command.split())
    other.write("pkg/core/left.pyc", "keeps the old folders on disk")
    for path in new:
        me.write(path, NEW + path)
    for seen in (mine, theirs):
        assert seen.kinds(*new) == [("conflict", path) for path in expected]
    me.commit("Mine")
    other.commit("Theirs")
    assert mine.kinds(*new) == [("conflict", path) for path in expected]
    merge = subprocess.run(["git", "merge", "--no-commit", "other"], cwd=me.root)
    assert merge.returncode == bool(expected)


@pytest.mark.parametrize(("line", "kind"), [(3, "conflict"), (15, "shared-file")])
def test_a_file_that_becomes_the_index_of_a_folder(pair, view, git_conflicts, line, kind):
    me, other = pair
    mine, theirs = view(me), view(other)
    (me / "top").unlink()
    me.write("top/index", FILES["top"])
    me.change("top/index", 3, to="mine")
    other.change("top", line)
    assert mine.kinds() == [(kind, "top/index")]
    assert theirs.kinds() == [(kind, "top")]
    me.commit("Mine")
    other.commit("Theirs")
    assert bool(git_conflicts(me, other)) == (kind == "conflict")


def test_a_folder_that_the_default_branch_moved_is_reported_once(tmp_path, view):
    app = Repo.create(tmp_path / "app", FILES)
    me = app.worktree("me")
    mine = view(me)
    app.git("mv", "pkg", "lib")
    app.commit()
    app.worktree("later")
    me.write("pkg/new", NEW)
    assert mine.conflicts() == [("branch:main", [])]


def test_a_file_too_big_to_merge_can_still_be_renamed_on_both_sides(tmp_path, view):
    me = Repo.create(tmp_path / "app", {"big": "x" * 6_000_000}, "me")
    other = me.worktree("other")
    for repo, name in ((me, "mine"), (other, "theirs")):
        repo.git("mv", "big", name)
        repo.commit(name)
    assert view(me).kinds() == [("conflict", "mine")]


def test_an_inherited_subfolder_conflicts_with_the_branch_that_sets_it_moving(
    tmp_path, view, git_version
):
    app = Repo.create(tmp_path / "app", FILES)
    me = app.worktree("me")
    me.git("mv", "pkg", "lib")
    app.write("pkg/sub/landed", NEW)
    app.commit()
    app.worktree("other").write("pkg/new", "other\n")
    found = {(each.path, each.peer.name) for each in view(me).collisions()}
    culprit = "main" if git_version == "oldest" else "other"  # that git moves a subfolder alone
    assert found == {("pkg/new", "other"), ("pkg/sub/landed", culprit)}


def test_a_move_to_two_identical_copies_is_not_clear(app, other, view):
    """Git takes one of them for the new name, and only one of them merges."""
    text = app.read("a.txt")
    for repo, folders in ((app, ["one"]), (other, ["one", "two"])):
        (repo / "a.txt").unlink()
        for folder in folders:
            repo.write(f"{folder}/a.txt", text)
    for repo in (app, other):
        assert ["identical copies" in each.message for each in view(repo).collisions()] == [True]


def test_past_the_limits_a_move_is_neither_clear_nor_a_conflict(app, other, view, monkeypatch):
    app.change("a.txt", 10)
    (other / "a.txt").rename(other / "z.txt")
    other.write("new.txt", "new\n")
    for name in ("TRIAL_FILES", "RENAME_CANDIDATES"):
        with monkeypatch.context() as limited:
            limited.setattr(limits, name, 1)
            assert [each.undecided for each in view(app).collisions()] == [True]
