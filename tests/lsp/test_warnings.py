import codecs

import pytest

from support.editor import folder_of, lines_of
from support.repos import Repo, numbered


def test_typing_on_their_lines_warns_before_any_save_and_clears_when_they_undo(app, other, editor):
    other.change("a.txt", 12, 13, 14)
    window = editor(app)
    file = app / "a.txt"
    assert window.open(file) == []
    assert window.type(file, 200) == []

    [warning] = window.type(file, 13)

    assert lines_of([warning]) == [("conflict", 13, 13)]
    assert (warning["source"], warning["severity"]) == ("elbowroom", 2)
    assert "fix-login" in warning["message"]
    assert "lines 12-14" in warning["message"]
    assert app.read("a.txt") == numbered()
    window.wait(lambda: [c["kind"] for c in window.state["collisions"]] == ["conflict"])
    other.git("checkout", "a.txt")
    window.wait(lambda: not window.shown(file) and not window.state["collisions"])


def test_two_windows_warn_each_other_of_unsaved_text(app, other, editor):
    mine, theirs = editor(app), editor(other, name="Neovim")
    mine.open(app / "a.txt")
    theirs.open(other / "a.txt")
    assert mine.type(app / "a.txt", 13, "mine ") == []

    assert lines_of(theirs.type(other / "a.txt", 14, "theirs ")) == [("conflict", 14, 14)]

    [warning] = mine.wait(lambda: mine.shown(app / "a.txt"))
    assert warning["message"].startswith("neovim-1 (fix-login) has unsaved changes to line 14")
    theirs.save(other / "a.txt")
    mine.wait(lambda: "neovim-1 (fix-login) changed" in mine.shown(app / "a.txt")[0]["message"])


def test_the_warning_follows_my_lines(app, other, editor):
    other.change("a.txt", 13)
    window = editor(app)
    window.open(app / "a.txt")
    window.type(app / "a.txt", 13)
    assert lines_of(window.type(app / "a.txt", 2, "one\ntwo\n")) == [("conflict", 15, 15)]


def test_a_worktree_added_later_is_noticed(app, editor):
    window = editor(app)
    window.open(app / "a.txt")
    window.type(app / "a.txt", 13)
    late = app.worktree("late")
    late.change("a.txt", 13)
    window.wait(lambda: window.shown(app / "a.txt"))
    app.git("worktree", "remove", "--force", late.root)
    window.wait(lambda: not window.shown(app / "a.txt"))
    assert window.state["problems"] == []


def test_collisions_on_closed_files_are_counted(app, other, editor):
    window = editor(app)
    app.change("b.txt", 5, to="mine")
    other.change("b.txt", 5)
    [found] = window.wait(lambda: window.state["collisions"])
    assert (found["kind"], found["uri"]) == ("conflict", (app / "b.txt").as_uri())


def test_two_windows_on_one_worktree_overwrite_on_any_line(app, editor):
    first, second = editor(app), editor(app)
    file = app / "a.txt"
    first.open(file)
    second.open(file)
    assert first.type(file, 10) == []
    assert lines_of(second.type(file, 200)) == [("overwrite", 200, 200)]
    first.wait(lambda: lines_of(first.shown(file)) == [("overwrite", 10, 10)])
    second.reload(file)
    first.wait(lambda: not first.shown(file))


def test_lines_that_another_window_just_saved_are_guarded_and_others_are_not(app, editor):
    first, second = editor(app), editor(app)
    file = app / "a.txt"
    first.open(file)
    first.type(file, 10)
    first.save(file)
    second.open(file)
    assert second.type(file, 11) == []
    assert lines_of(second.type(file, 10)) == [("overwrite", 10, 11)]


def test_a_reload_is_not_typing(app, editor):
    window = editor(app)
    window.open(app / "a.txt")
    app.change("a.txt", 3)
    window.reload(app / "a.txt")
    [peer] = app.peers()
    assert peer["status"] == "idle"
    assert [(f["mode"], f["unsaved"]) for f in peer["files"]] == [("reading", False)]


def test_a_restored_unsaved_buffer_counts(app, other, editor):
    other.change("a.txt", 13)
    shown = editor(app).open(app / "a.txt", numbered(_13="restored"))
    assert lines_of(shown) == [("conflict", 13, 13)]


@pytest.mark.parametrize("separator", ["\f", "\u2028", "\x85"])
def test_edits_land_on_the_right_line_after_an_odd_separator(app, editor, separator):
    app.write("a.txt", numbered(_1=f"a{separator}b{separator}c{separator}d"))
    app.commit()
    app.worktree("theirs").change("a.txt", 13)
    window = editor(app)
    window.open(app / "a.txt")
    assert lines_of(window.type(app / "a.txt", 13)) == [("conflict", 13, 13)]


@pytest.mark.parametrize(("encoding", "units"), [("utf-16", 10), ("utf-8", 13)])
def test_columns_are_in_the_clients_units(app, other, editor, encoding, units):
    other.change("a.txt", 13)
    window = editor(app, capabilities={"general": {"positionEncodings": [encoding]}})
    window.open(app / "a.txt")
    [warning] = window.type(app / "a.txt", 13, "é😀")
    assert warning["range"]["end"] == {"line": 12, "character": units}


def test_a_bom_and_crlf_are_not_changes(app, editor):
    text = codecs.BOM_UTF8 + numbered().replace("\n", "\r\n").encode()
    app.write("a.txt", text)
    app.commit()
    app.worktree("theirs").write("a.txt", text.replace(b"line 1\r", b"first\r"))
    window = editor(app)
    assert window.open(app / "a.txt") == []
    assert window.type(app / "a.txt", 100) == []
    assert lines_of(window.type(app / "a.txt", 2)) == [("conflict", 2, 2)]


def test_a_renamed_file_is_followed_while_i_type(app, other, editor):
    other.change("a.txt", 13)
    (app / "a.txt").rename(app / "é new.txt")
    window = editor(app)
    window.open(app / "é new.txt")
    window.type(app / "é new.txt", 13)
    window.wait(lambda: lines_of(window.shown(app / "é new.txt")) == [("conflict", 13, 13)])


def test_each_root_of_a_workspace_has_its_own_space(app, other, editor, tmp_path):
    second = Repo.create(tmp_path / "second", {"a.txt": numbered()})
    second.worktree("elsewhere").change("a.txt", 50)
    other.change("a.txt", 13)
    window = editor(app)
    change = {"added": [folder_of(second)], "removed": []}
    window.notify("workspace/didChangeWorkspaceFolders", {"event": change})
    window.wait(lambda: len(window.state["windows"]) == 2)
    window.open(second / "a.txt")
    assert window.type(second / "a.txt", 13) == []
    assert "elsewhere" in window.type(second / "a.txt", 50)[0]["message"]

    change = {"added": [], "removed": [folder_of(app)]}
    window.notify("workspace/didChangeWorkspaceFolders", {"event": change})
    window.wait(lambda: len(window.state["windows"]) == 1)
    assert app.peers() == []


def test_windows_collide_in_a_folder_outside_git(tmp_path, editor):
    file = tmp_path / "notes.txt"
    file.write_text(numbered())
    first, second = editor(tmp_path), editor(tmp_path)
    first.open(file)
    first.type(file, 1)
    second.open(file)
    assert lines_of(second.type(file, 9)) == [("overwrite", 9, 9)]
    assert [entry.name for entry in tmp_path.iterdir()] == ["notes.txt"]


def test_a_file_of_an_unrelated_repository_leaves_no_trace_there(app, editor, tmp_path):
    library = Repo.create(tmp_path / "library", {"a.txt": "x\n"})
    window = editor(app)
    window.open(library / "a.txt", wait=False)
    window.open(app / "a.txt")
    assert not (library / ".git/elbowroom").exists()


def test_a_new_file_in_a_folder_that_they_renamed_is_a_conflict(app, editor):
    app.write("src/old.txt", numbered())
    app.commit()
    app.worktree("theirs").git("mv", "src", "lib")
    app.write("src/new.txt", "new\n")
    window = editor(app)
    window.open(app / "src/new.txt")
    window.wait(lambda: lines_of(window.shown(app / "src/new.txt")) == [("conflict", 1, 1)])
