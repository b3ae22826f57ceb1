"""The executable bit counts where it does in git's merge."""

import pytest

from elbowroom.merge import copies
from elbowroom.repo.room import Room

SCRIPT = "#!/bin/sh\necho one\n"


def chmod(repo, path="a.txt"):
    (repo / path).chmod(0o755)


def delete(repo):
    (repo / "a.txt").unlink()


def link(repo):
    delete(repo)
    (repo / "a.txt").symlink_to("b.txt")


def add(repo):
    repo.write("run.sh", SCRIPT)


def add_executable(repo):
    add(repo)
    chmod(repo, "run.sh")


def add_empty(repo):
    repo.write("run.sh", "")


def edit(repo):
    repo.change("a.txt", 10)


def move(repo):
    (repo / "a.txt").rename(repo / "moved.txt")


def delete_and_add(repo):
    delete(repo)
    add(repo)


@pytest.mark.parametrize(
    ("one", "two", "expected"),
    [
        (chmod, delete, {"a.txt"}),
        (chmod, delete_and_add, {"a.txt"}),
        (chmod, link, {"a.txt"}),
        (add_executable, add, {"run.sh"}),
        (add_executable, add_empty, {"run.sh"}),
        (add_executable, add_executable, set()),
        (chmod, chmod, set()),
        (chmod, edit, set()),
        (chmod, move, set()),
    ],
)
def test_modes_conflict_as_in_git(app, view, git_conflicts, one, two, expected):
    me, other = app.worktree("me"), app.worktree("other")
    views = view(me), view(other)
    one(me)
    two(other)
    for _ in ("uncommitted", "committed"):
        for each in views:
            assert {path for kind, path in each.kinds() if kind == "conflict"} == expected
        me.commit("Mine")
        other.commit("Theirs")
    assert {path.partition("~")[0] for path in git_conflicts(me, other)} == expected


def test_without_core_filemode_the_index_has_the_mode(app, other, view):
    app.git("config", "core.fileMode", "false")
    delete(other)
    chmod(app)
    assert view(app).kinds() == []
    app.git("update-index", "--chmod=+x", "a.txt")
    assert view(app).kinds() == view(other).kinds() == [("conflict", "a.txt")]


def test_a_mode_counts_for_the_side_that_changed_it(app, view):
    me = app.worktree("me")
    delete(me)
    app.change("b.txt", 1)
    app.commit()
    later = app.worktree("later")
    chmod(later)
    [found] = view(me).collisions()
    assert found.peer.name == "later"
    assert "changed this file's executable bit, and you deleted it" in found.message
    chmod(app)
    app.commit()
    later.git("reset", "--hard", "main")
    assert view(me).conflicts() == [("branch:main", [])]


@pytest.mark.parametrize("path", ["a.txt", "b.txt"])
@pytest.mark.parametrize("is_squashed_too", [False, True])
def test_a_mode_on_top_of_squashed_commits_has_not_landed(app, other, path, is_squashed_too):
    edit(other)
    first = other.commit()
    chmod(other, path)
    tip = other.commit()
    landed = tip if is_squashed_too else first
    app.git("merge", "--squash", landed)
    found = copies.absorbed(Room(str(app.root)).git, tip, app.commit("Squash"))
    assert found == copies.Absorbed(landed)
