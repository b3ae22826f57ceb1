"""What a person does on purpose is no accident, and what they have written stays theirs."""

import time

import pytest

from support.hooked import SILENCE
from support.in_process import lost, lost_texts
from support.repos import numbered

CHANGED = "The user changed or removed your lines in a.txt"
CHECK = "if user.active and user.age > 18:"


def alerts(window):
    return str([each for each in window.notifications if "lost" in str(each)])


@pytest.fixture
def window(app, editor):
    opened = editor(app)
    opened.open(app / "a.txt")
    return opened


def saves(window, app, text):
    window.reload(app / "a.txt")
    window.texts[(app / "a.txt").as_uri()] = text
    window.change(app / "a.txt", {"text": text})
    window.warnings(app / "a.txt")
    window.save(app / "a.txt")


@pytest.mark.parametrize("ending", ["stop", "interrupted", "still at work"])
def test_a_value_that_is_changed_by_hand(app, ann, ending):
    ann.edit("a.txt", "line 5", "delay = backoff(tries, 10)")
    ann.send("stop") if ending == "stop" else None
    app.write("a.txt", numbered(_5="delay = backoff(tries, 3)"))
    told = ann.run("make").told if ending == "still at work" else ann.prompt().told
    assert CHANGED in told and "restore" not in told
    assert lost_texts(app) == [numbered(_5="delay = backoff(tries, 10)")]


@pytest.mark.parametrize("ending", ["stop", "interrupted"])
def test_a_persons_discard_raises_no_alarm(app, ann, window, ending):
    saves(window, app, numbered(_50="mine"))
    ann.edit("a.txt", "line 5", "ann's")
    ann.send("stop") if ending == "stop" else None
    app.git("checkout", "a.txt")
    told = ann.prompt().told
    assert CHANGED in told and "lost" not in told
    assert lost_texts(app) == [numbered(_5="ann's", _50="mine")]
    window.reload(app / "a.txt")
    assert alerts(window) == "[]"


def test_lines_that_vanish_in_mid_turn_are_a_loss_that_the_person_hears_of(app, ann, window):
    ann.edit("a.txt", "line 5", "ann's")
    app.git("checkout", "a.txt")
    assert "destroyed your uncommitted work" in ann.run("make").told
    window.wait(lambda: "a.txt" in alerts(window))


def test_a_save_over_lines_that_the_person_has_seen_is_their_decision(app, ann, window):
    ann.edit("a.txt", "line 5", "ann's")
    saves(window, app, numbered(_5="mine"))
    told = ann.news()
    assert CHANGED in told and "lost" not in told and alerts(window) == "[]"


def test_an_agent_hears_once_of_a_line_that_the_person_goes_on_editing(app, ann, window):
    ann.edit("a.txt", "line 5", "delay = backoff(tries, 10)")
    told = ""
    for value in ("3", "4", "5"):
        saves(window, app, numbered(_5=f"delay = backoff(tries, {value})"))
        told += ann.news()
    assert told.count(CHANGED) == 1 and len(lost(app)) == 1


def test_a_stale_save_after_a_reload_of_the_window_is_a_loss(app, ann, editor):
    ann.edit("a.txt", "line 5", "ann's")
    ann.send("stop")
    window = editor(app)
    window.open(app / "a.txt", numbered(_50="mine"))
    window.save(app / "a.txt")
    window.wait(lambda: "a.txt" in alerts(window))
    assert "save destroyed your uncommitted work" in ann.prompt().told


def test_a_person_keeps_their_part_of_a_line(app, ann, window):
    app.write("a.txt", numbered(_5=CHECK)), app.commit()
    theirs = CHECK.replace(":", " and not user.banned:")
    ann.send("stop")
    saves(window, app, numbered(_5=theirs))
    ann.prompt()
    assert ann.edit("a.txt", theirs, theirs.replace("18", "21")) == SILENCE
    assert "work of vscode-1" in ann.ask("git checkout a.txt")
    assert "work of vscode-1" in ann.run_unseen("git checkout a.txt").told
    window.wait(lambda: "--restore" in alerts(window))


def test_a_line_is_no_longer_theirs_once_their_words_have_gone(app, ann):
    app.write("a.txt", numbered(_5=CHECK)), app.commit()
    app.write("a.txt", numbered(_5=CHECK.replace("18", "19")))
    ann.edit("a.txt", CHECK.replace("18", "19"), CHECK.replace("18", "21"))
    assert ann.run("git checkout a.txt") == SILENCE and lost(app) == []


def test_a_person_keeps_the_line_that_they_are_typing(app, ann, window, monkeypatch):
    saves(window, app, numbered(_5="half a li"))
    ann.read("a.txt")
    refusal = ann.edit("a.txt", "half a li", "line 5").refusal
    assert "vscode-1 (main) has just written line 5" in refusal
    assert ann.edit("a.txt", "line 50", "elsewhere") == SILENCE
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 61)
    assert not ann.edit("a.txt", "half a li", "done").refusal


def test_what_they_wrote_before_the_prompt_is_free(app, ann, window):
    saves(window, app, numbered(_5="fix this"))
    ann.prompt()
    assert ann.edit("a.txt", "fix this", "fixed") == SILENCE


def test_a_warning_names_each_lines_own_author(app, other, ann):
    first, second = (type(ann)(other).at_work() for _ in range(2))
    first.edit("a.txt", "line 7", "the first's")
    first.send("end")
    second.edit("a.txt", "line 25", "the second's")
    app.change("a.txt", 7, 25)
    found = sorted((each["ranges"], each["message"].split(" changed")[0]) for each in app.check())
    assert found == [
        ([[7, 7]], "claude-2 (fix-login, ended)"),
        ([[25, 25]], "claude-3 (fix-login)"),
    ]


def test_a_hover_gives_each_lines_own_age(app, other, ann, editor, monkeypatch):
    writer, now = type(ann)(other), time.time
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: now() - 7300)
        writer.edit("a.txt", "line 7", "old")
    writer.edit("a.txt", "line 25", "new")
    window = editor(app)
    window.open(app / "a.txt")

    def hover(line):
        place = {"line": line - 1, "character": 0}
        document = {"uri": (app / "a.txt").as_uri()}
        return str(
            window.request("textDocument/hover", {"textDocument": document, "position": place})
        )

    assert "2h ago" in hover(7) and "2h ago" not in hover(25) and "claude-2" in hover(25)
