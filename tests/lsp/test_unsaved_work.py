"""An agent writes where a person has unsaved text, or destroys what they saved."""

import pytest

from support.code_actions import actions, run, take
from support.editor import lines_of
from support.in_process import InProcess
from support.repos import numbered


@pytest.fixture
def file(app):
    return app / "a.txt"


@pytest.fixture
def window(app, file, editor):
    """With unsaved text on line 10."""
    window = editor(app)
    window.open(file)
    window.type(file, 10)
    return window


def write_anyway(app, old="line 50", new="their 50"):
    agent = InProcess(app).at_work()
    assert agent.edit("a.txt", old, new).refusal
    assert not agent.edit("a.txt", old, new).refusal
    return agent


def alert(window):
    return window.heard("elbowroom/alert")["params"]


def version(window, file, which):
    return window.request("elbowroom/theirVersion", {"uri": file.as_uri(), "version": which})


def expect_open(window, *paths):
    """Waits until the status bar would show the loss of just these files."""
    window.wait(lambda: [path for act in window.state["lost"] for path in act["paths"]] == [*paths])


def marks(window):
    return {kept["path"]: kept["restored"] for kept in window.command("versions", lost=True)}


def refusal(window, name, **argument):
    params = {"command": f"elbowroom.lsp.{name}", "arguments": [argument]}
    return window.ask("workspace/executeCommand", params)["error"]["message"]


def test_a_stopped_write_and_its_repeat_are_both_shown(app, file, window):
    agent = InProcess(app).at_work()
    assert agent.edit("a.txt", "line 50", "their 50").refusal
    stopped = alert(window)
    assert (
        stopped["text"]
        == "claude-1 was stopped from writing a.txt, where you have unsaved changes."
    )
    assert (stopped["kind"], stopped["files"]) == ("stopped", [str(file)])
    assert version(window, file, "stopped")["text"] == numbered(_50="their 50")
    assert version(window, file, "disk")["text"] == numbered()

    assert not agent.edit("a.txt", "line 50", "their 50").refusal
    assert alert(window)["kind"] == "passed"
    assert version(window, file, "stopped")["title"] == "on disk"


def test_any_editor_hears_of_a_stopped_command(app, file, editor):
    window = editor(app, name="Neovim", ours=False)
    window.open(file)
    window.type(file, 10)
    assert InProcess(app).at_work().run("sed -i s/line/row/ a.txt").refusal
    assert (
        "claude-1 was stopped from writing a.txt"
        in window.heard("window/showMessage")["params"]["message"]
    )


def test_the_warning_outlasts_the_agent_until_its_lines_are_taken(app, file, window):
    agent = write_anyway(app)
    message = "claude-1 changed this file on disk, under your unsaved text; your save would undo"
    window.wait(
        lambda: [d["message"] for d in window.shown(file)] == [f"{message} that at line 50."]
    )
    agent.send("stop")
    agent.send("end")
    window.wait(lambda: not window.state["peers"])
    assert lines_of(window.type(file, 1, "new\n")) == [("overwrite", 51, 51)]
    window.wait(lambda: window.state["outcome"] == "collides")
    run(window, actions(window, file, 51)["Compare with the file on disk"])

    before = window.texts[file.as_uri()]
    assert take(window, file, 51, "Take claude-1's lines") == []
    assert window.texts[file.as_uri()] == "new\n" + numbered(_10="xline 10", _50="their 50")
    assert window.type(file, 51) == []  # a line that I took is mine to change
    window.change(file, {"text": before})  # undone
    assert lines_of(window.warnings(file)) == [("overwrite", 51, 51)]
    assert window.save(file) == []


def test_the_warning_outlasts_the_server(app, file, window, editor):
    write_anyway(app).send("stop")
    window.quit()
    assert lines_of(editor(app).open(file, window.texts[file.as_uri()])) == [("overwrite", 50, 50)]


@pytest.mark.parametrize(
    ("on_disk", "title", "taken"),
    [
        (numbered(_10="ten"), "Take the disk's lines, replacing your line 10", numbered(_10="ten")),
        (
            numbered(_10="ten"),
            "Keep both: your lines and the disk's",
            numbered(_10="xline 10\nten"),
        ),
        (
            "\ufeff" + numbered().replace("line 11\n", "").replace("\n", "\r\n"),
            "Take the disk's lines",
            numbered(_10="xline 10").replace("line 11\n", ""),
        ),
    ],
    ids=["the same line", "both", "a deletion, with other line ends"],
)
def test_a_change_that_no_hook_saw_can_be_taken_too(file, window, on_disk, title, taken):
    file.write_bytes(on_disk.encode())
    [warning] = window.wait(lambda: window.shown(file))
    assert warning["message"].startswith("This file changed on disk")
    assert take(window, file, warning["range"]["start"]["line"] + 1, title) == []
    assert window.texts[file.as_uri()] == taken


def test_typing_before_the_editor_has_reloaded_is_warned_of(app, file, editor):
    window = editor(app)
    window.open(file)
    app.change("a.txt", 50)
    assert lines_of(window.type(file, 10)) == [("overwrite", 50, 50)]
    assert window.reload(file) == []
    assert window.type(file, 50) == []


SAVED = numbered(_10="xline 10", _20="new\nline 20")
LOST = "The file on disk has lost what you saved at lines 10, 20. You still have it here"


@pytest.fixture
def saved_and_typing(file, window):
    """Lines 10 and 20 are saved, and line 41 is not."""
    window.type(file, 20, "new\n")
    window.save(file)
    window.type(file, 41)
    return window


def test_my_lost_lines_are_called_mine_and_no_fix_takes_them_unsaid(app, file, saved_and_typing):
    window = saved_and_typing
    InProcess(app).at_work().run_unseen("git checkout a.txt")
    alert(window)
    window.wait(lambda: [d["message"][: len(LOST)] for d in window.shown(file)] == [LOST] * 2)
    assert lines_of(window.type(file, 41)) == [("overwrite", 10, 10), ("overwrite", 20, 20)]
    assert list(actions(window, file, 20)) == [
        "Restore the lost lines on disk",
        "Compare with the file on disk",
        "Discard the lost work at lines 10, 20 here too",
    ]
    assert take(window, file, 20, "Discard the lost work at lines 10, 20 here too") == []
    assert window.texts[file.as_uri()] == numbered(_40="xxline 40")


def test_taking_what_came_with_a_reset_keeps_my_lost_lines(app, file, saved_and_typing):
    window = saved_and_typing
    app.write("a.txt", numbered(_70="their 70"))
    window.wait(lambda: len(window.shown(file)) == 3)
    left = take(window, file, 71, "Take the disk's lines")
    assert [each["message"][: len(LOST)] for each in left] == [LOST] * 2
    kept = SAVED.replace("line 40", "xline 40").replace("line 70", "their 70")
    assert window.texts[file.as_uri()] == kept
    assert len(window.type(file, 71)) == 2


def test_a_fix_that_replaces_a_line_that_i_saved_names_it(app, file, saved_and_typing):
    window = saved_and_typing
    app.write("a.txt", SAVED.replace("new", "theirs"))
    window.wait(lambda: window.shown(file))
    assert "Take the disk's lines, replacing your line 20" in actions(window, file, 20)


@pytest.mark.parametrize(
    ("host", "said"),
    [("claude", "your save would undo that at line 50"), ("codex", "lost the uncommitted work")],
)
def test_an_agents_lines_are_lost_unless_it_reverted_them_itself(app, file, editor, host, said):
    agent = InProcess(app).at_work()
    agent.edit("a.txt", "line 50", "their 50")
    window = editor(app)
    window.open(file)
    window.type(file, 10)
    (agent if host == "claude" else InProcess(app, host).at_work()).run_unseen("git checkout a.txt")
    window.type(file, 10)
    window.wait(lambda: [said in each["message"] for each in window.shown(file)] == [True])


def test_lost_work_is_shown_and_restored(app, file, window):
    window.save(file)
    InProcess(app).at_work().run_unseen("git checkout a.txt")
    lost, uri = alert(window), file.as_uri()
    assert lost["text"].startswith("work lost in a.txt")
    [kept] = window.command("versions", lost=True)
    assert (kept["path"], kept["act"]) == ("a.txt", lost["act"])
    mine = numbered(_10="xline 10")
    assert window.request("elbowroom/keptText", {"id": kept["id"]})["text"] == mine

    window.reload(file)
    window.type(file, 90)
    window.save(file)
    restored = window.command("restore", uri=uri, id=lost["act"])
    assert restored["message"] == "Restored a.txt."
    assert app.read("a.txt") == numbered(_10="xline 10", _90="xline 90")
    expect_open(window)
    assert marks(window) == {"a.txt": True}

    undone = window.command("restore", uri=uri, id=restored["undo"])
    assert (undone["message"], undone["is_undo"]) == ("Undid the restore of a.txt.", True)
    assert app.read("a.txt") == numbered(_90="xline 90")
    expect_open(window, "a.txt")
    assert marks(window) == {"a.txt": False}
    assert window.command("restore", uri=uri, id=undone["undo"])["message"] == "Restored a.txt."
    expect_open(window)
    assert refusal(window, "restore", id="no such id") == "that version is no longer kept"


def test_an_unsaved_file_holds_back_only_its_own_restore(app, file, window):
    window.save(file)
    app.write("b.txt", "mine\n")
    InProcess(app).at_work().run_unseen("git checkout a.txt; rm b.txt")
    act = alert(window)["act"]
    window.reload(file)
    window.type(file, 90, wait=False)
    partly = window.command("restore", id=act)
    assert partly["message"] == "Restored b.txt. Left a.txt alone, where you have unsaved changes."
    assert (partly["complete"], partly["unsaved"]) == (False, [str(file)])
    assert (app.read("a.txt"), app.read("b.txt")) == (numbered(), "mine\n")
    expect_open(window, "a.txt")

    file.write_bytes(window.texts[file.as_uri()].encode())
    window.notify("textDocument/didSave", {"textDocument": {"uri": file.as_uri()}})
    assert window.command("restore", id=act)["message"] == "Restored a.txt."
    assert app.read("a.txt") == numbered(_10="xline 10", _90="xline 90")


@pytest.mark.parametrize("remedy", ["save", "restore"])
def test_a_loss_that_my_buffer_still_holds_ends_either_way(app, file, saved_and_typing, remedy):
    window = saved_and_typing
    InProcess(app).at_work().run_unseen("git checkout a.txt")
    expect_open(window, "a.txt")
    window.wait(lambda: window.shown(file))
    if remedy == "save":
        window.save(file)
    else:
        window.type(file, 41)
        assert run(window, actions(window, file, 10)["Restore the lost lines on disk"])["complete"]
        assert app.read("a.txt") == SAVED
    window.wait(lambda: not window.shown(file))
    expect_open(window)
    assert marks(window) == {"a.txt": True}


def test_a_loss_while_no_window_was_open_is_told_once_and_stays_until_dismissed(app, editor):
    app.change("a.txt", 10)
    InProcess(app).at_work().run_unseen("git checkout a.txt")
    first = editor(app)
    lost = alert(first)
    assert lost["text"].startswith("work lost in a.txt")
    expect_open(first, "a.txt")
    first.quit()

    second = editor(app)
    expect_open(second, "a.txt")
    second.command("dismissLoss", id=lost["act"])
    expect_open(second)
    assert not [each for each in second.notifications if each["method"] == "elbowroom/alert"]
    assert marks(second) == {"a.txt": False}


def test_a_files_earlier_versions_are_listed_and_restored(app, file, window):
    uri = file.as_uri()
    for line in (20, 30):
        window.save(file)
        window.type(file, line)
    window.save(file)
    found = window.command("versions", uri=uri)
    texts = [window.request("elbowroom/keptText", {"id": each["id"]})["text"] for each in found]
    assert texts == [numbered(_10="xline 10", _20="xline 20"), numbered(_10="xline 10")]
    window.command("restore", uri=uri, id=found[1]["id"])
    assert app.read("a.txt") == texts[1]
    assert window.command("versions", uri=(app / "b.txt").as_uri()) == []
