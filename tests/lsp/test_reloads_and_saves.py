"""The editor's messages come late: the file or the buffer has already changed again."""

import pytest

from elbowroom import system
from elbowroom.authorship import ledgers
from elbowroom.editor.disk_changes import DiskChanges
from elbowroom.editor.window import Window
from support.in_process import InProcess, room_of
from support.repos import numbered
from support.waiting import wait_for

FILE = "a.txt"


@pytest.fixture
def window(app):
    with room_of(app) as room:
        window = Window(room, "vscode")
        hear(window, numbered())
        yield window


def hear(window, text, **how):
    """Returns whether the window then has unsaved text."""
    window.update(FILE, text, **how)
    window.share()
    return window.documents[FILE].unsaved


@pytest.mark.parametrize("values", ["1234", "1010"])
def test_a_reload_that_the_next_edit_has_overtaken_stops_no_agent(app, window, values):
    agent, old = InProcess(app).at_work(), "line 50"
    for value in values:
        loaded = app.read(FILE)
        assert not agent.edit(FILE, old, old := f"value = {value}").refusal
        assert not hear(window, loaded)
    assert hear(window, loaded.replace("line 10", "mine"))
    assert agent.edit(FILE, "line 70", "their 70").refusal


def test_reloads_that_trail_a_line_which_goes_back_and_forth_are_no_typing(app, window):
    agent, old, texts = InProcess(app).at_work(), "line 50", []
    for value in "10101":
        agent.edit(FILE, old, old := f"value = {value}")
        texts.append(app.read(FILE))
    assert not any(hear(window, text) for text in texts)


def test_a_file_that_opens_between_two_edits_has_no_unsaved_text(app, window):
    window.close(FILE)
    InProcess(app).at_work().edit(FILE, "line 50", "their 50")
    assert not hear(window, numbered())


@pytest.mark.parametrize(
    ("text", "is_typed"),
    [
        (numbered(_50="their 50"), False),
        ("", False),
        (numbered(_50="their 50", _10="mine"), True),
        (numbered(_50="mine"), True),
        (numbered().replace("line 10\n", ""), True),
        (numbered(_10="line 10\n"), True),
    ],
)
def test_a_reload_between_a_scripts_writes_is_told_from_typing(app, window, text, is_typed):
    app.write(FILE, numbered(_50="their 50", _60="their 60"))
    assert hear(window, text) == is_typed


def test_undoing_a_reload_or_a_save_is_typing(app, window):
    InProcess(app).at_work().edit(FILE, "line 50", "their 50")
    assert not hear(window, app.read(FILE))
    assert hear(window, numbered())
    app.write(FILE, numbered())
    assert not hear(window, numbered(), saved=True)
    assert hear(window, numbered(_50="their 50"))


@pytest.mark.parametrize(
    "order",
    [
        "first disk look save look second look",
        "first look disk save second look",
        "first disk second look save look",
        "first second look disk look save look",
        "disk both look save look",
    ],
)
def test_typing_that_goes_on_during_a_save_is_unsaved_and_meets_no_warning(app, window, order):
    first, second, third = (numbered(_10=f"line 10 {word}") for word in ("one", "two", "three"))
    changes, buffer = DiskChanges(window), first
    changes.find()
    for event in order.split():
        buffer = second if event in ("second", "both") else buffer
        if event == "disk":
            app.write(FILE, first)
            wait_for(lambda: not system.stamp(str(app / FILE))[-1], "the file to settle")
        elif event == "look":
            assert not changes.find().get(FILE)
        else:
            hear(window, buffer, saved=event == "save", skipped=[hash(first)] * (event == "both"))
    assert window.documents[FILE].unsaved
    assert hear(window, third) and not changes.find().get(FILE)
    room = window.room
    [credit] = ledgers.who_wrote(room.space.history, room.here.root, FILE, [b"line 10 one"])
    assert credit.author.name == window.peer.name
