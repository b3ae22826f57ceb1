"""Attributes, configuration and ignore rules count as they do for git."""

import pytest

from support.repos import numbered


@pytest.fixture
def mine(app, other, view):
    """My view, after both sides changed line 10."""
    seen = view(app)
    app.change("a.txt", 10, to="mine")
    other.change("a.txt", 10)
    assert seen.kinds() == [("conflict", "a.txt")]
    return seen


def test_a_union_merge_never_conflicts(app, mine):
    app.write(".gitattributes", "a.txt merge=union\n")
    assert mine.kinds() == [("shared-file", "a.txt")]
    assert mine.report.clear


def test_a_file_marked_binary_conflicts_on_any_lines(app, other, mine):
    other.write("a.txt", numbered(_200="theirs"))
    assert mine.kinds() == [("shared-file", "a.txt")]
    app.write(".gitattributes", "a.txt binary\n")
    assert mine.kinds() == [("conflict", "a.txt")]


@pytest.mark.parametrize(
    ("attribute", "key", "reason"),
    [
        ("merge=own", "merge.own.driver", "merge driver"),
        ("filter=own", "filter.own.clean", "filter"),
    ],
)
def test_what_needs_the_repositorys_programs_is_not_checked(app, mine, attribute, key, reason):
    app.write(".git/info/attributes", f"a.txt {attribute}\n")
    assert mine.kinds() == [("conflict", "a.txt")]  # git ignores a name that nothing defines
    app.git("config", key, "false")
    assert mine.kinds() == [("shared-file", "a.txt")]
    assert reason in mine.report.collisions[0].message
    assert not mine.report.clear


@pytest.mark.parametrize("rule", ["autocrlf=true", "autocrlf=input", "eol=crlf", "text=auto"])
def test_line_ends_that_git_converts_are_no_change(app, other, mine, rule):
    other.write("a.txt", numbered(_200="theirs").replace("\n", "\r\n"))
    assert mine.kinds() == [("conflict", "a.txt")]
    if rule.startswith("autocrlf"):
        app.git("config", *f"core.{rule}".split("="))
    else:
        app.write(".git/info/attributes", f"*.txt {rule}\n")
    assert mine.kinds() == [("shared-file", "a.txt")]
    other.write("a.txt", numbered(_10="theirs").replace("\n", "\r\n"))
    assert mine.conflicts() == [("fix-login", [(10, 10)])]


def test_ignored_files_do_not_count_until_they_are_added(app, other, view):
    mine = view(app)
    for repo in (app, other):
        repo.write("out.log", f"{repo.root.name}\n")
    assert mine.kinds() == [("conflict", "out.log")]
    app.write(".git/info/exclude", "*.log\n")
    assert mine.kinds("out.log") == []
    for repo in (app, other):
        repo.git("add", "-f", "out.log")
    assert mine.kinds() == [("conflict", "out.log")]


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_file_outside_a_sparse_checkout_is_not_deleted(app, view, git_version, index):
    if git_version == "oldest":  # it cannot read a sparse index
        index = "--no-sparse-index"
    app.write("far/c.txt", numbered(9))
    app.commit()
    other = app.worktree("other")
    mine = view(app)
    app.change("far/c.txt", 3, to="mine")
    other.git("sparse-checkout", "set", "--cone", index, "near")
    assert not (other / "far").exists()
    app.write("far/new.txt", "new\n")
    assert mine.kinds("far/c.txt", "far/new.txt") == []

    other.git("sparse-checkout", "disable")
    other.change("far/c.txt", 3)
    other.commit()
    other.git("sparse-checkout", "set", "--cone", index, "near")
    assert mine.kinds() == [("conflict", "far/c.txt")]


def test_a_new_file_follows_a_renamed_folder_where_git_is_set_to_move_it(app, view):
    app.write("pkg/one.txt", numbered(9))
    app.commit()
    other = app.worktree("other")
    mine = view(app)
    other.git("mv", "pkg", "lib")
    app.write("pkg/new.txt", "new\n")
    assert mine.kinds() == [("conflict", "pkg/new.txt")]
    assert "renamed the folder" in mine.report.collisions[0].message
    app.git("config", "merge.directoryRenames", "true")
    assert mine.kinds("pkg/new.txt") == []


def test_a_link_checked_out_as_a_file_is_still_a_link(app, other, view):
    mine = view(other)
    (app / "link").symlink_to("a.txt")
    app.commit()
    other.git("config", "core.symlinks", "false")
    other.commit("Diverge")
    other.git("cherry-pick", "--no-commit", "main")
    other.commit("The same link")
    assert not (other / "link").is_symlink()
    assert mine.kinds("link") == []


@pytest.mark.parametrize("is_ignored", [True, False])
def test_a_file_that_git_no_longer_tracks_is_deleted(app, view, git_conflicts, is_ignored):
    me, other = app.worktree("me"), app.worktree("other")
    mine, theirs = view(me), view(other)
    if is_ignored:
        other.write(".gitignore", "a.txt\n")
    other.git("rm", "--cached", "a.txt")
    other.git("commit", "-m", "Keep it local")
    me.change("a.txt", 10, to="mine")
    me.commit()
    assert git_conflicts(me, other)
    assert mine.kinds() == theirs.kinds() == [("conflict", "a.txt")]
    other.git("add", "-f", "a.txt")
    assert mine.kinds() == []


def test_a_deleted_file_that_is_put_back_is_there(app, view):
    me, other = app.worktree("me"), app.worktree("other")
    other.git("rm", "a.txt")
    other.commit()
    other.write("a.txt", numbered())
    me.change("a.txt", 10, to="mine")
    assert view(me).kinds() == []


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_commit_counts_though_git_is_told_not_to_look_at_the_file(app, other, mine, flag):
    other.commit()
    other.git("update-index", flag, "a.txt")
    other.write("a.txt", numbered())
    assert mine.conflicts() == [("fix-login", [(10, 10)])]


LOOKS = """
[color "branch"]
    worktree = cyan
[alias]
    bare = true
[color]
    ui = always
[diff]
    noprefix = true
    mnemonicPrefix = true
    context = 9
    interHunkContext = 20
    suppressBlankEmpty = true
    relative = true
[core]
    abbrev = 4
    quotePath = false
[status]
    showUntrackedFiles = no
    branch = true
[format]
    pretty = oneline
[log]
    decorate = full
"""


def test_settings_of_how_git_looks_change_no_verdict(app, other, view, isolated_user):
    for file in (isolated_user / ".gitconfig", app / ".git/config"):
        with file.open("a") as config:
            config.write(LOOKS)
    app.change("a.txt", 10, 14, to="mine")
    other.change("a.txt", 10, 12)
    assert view(other).conflicts() == [("main", [(10, 10)])]
