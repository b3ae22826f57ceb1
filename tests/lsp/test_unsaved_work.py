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
        "Restore your lost lines on disk",
        "Compare with the file on disk",
        "Discard your work at lines 10, 20 here too",
    ]
    assert take(window, file, 20, "Discard your work at lines 10, 20 here too") == []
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


def test_an_agents_revert_of_its_own_lines_can_be_taken(app, file, editor):
    agent = InProcess(app).at_work()
    agent.edit("a.txt", "line 50", "their 50")
    window = editor(app)
    window.open(file)
    window.type(file, 10)
    agent.run_unseen("git checkout a.txt")
    [warning] = window.wait(lambda: window.shown(file))
    assert "your save would undo that at line 50" in warning["message"]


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
    assert refusal(window, "restore", id=lost["act"]) == "save or revert a.txt first"
    window.save(file)
    restored = window.command("restore", uri=uri, id=lost["act"])
    assert restored["message"] == "Restored a.txt."
    assert app.read("a.txt") == numbered(_10="xline 10", _90="xline 90")
    window.command("restore", uri=uri, id=restored["undo"])
    assert app.read("a.txt") == numbered(_90="xline 90")
    assert refusal(window, "restore", id="no such id") == "that version is no longer kept"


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
