"""Conflicts that the resolver can settle: their hints, and their code actions."""

import pytest

from support.code_actions import actions, take

BASE = "import abc\nimport sys\n\n\ndef f(a):\n    return 1\n"
KEEP_BOTH = "Keep both: your lines and theirs's"
WARNING, HINT = 2, 4


def opened(app, editor, name, base, mine, theirs):
    app.write(name, base)
    app.commit()
    app.worktree("theirs").write(name, theirs)
    app.write(name, mine)
    window = editor(app)
    window.open(app / name)
    return window, app / name


def test_it_is_a_hint_until_the_file_has_a_real_conflict(app, editor):
    theirs = BASE.replace("import sys", "import re\nimport sys").replace("1", "2")
    window, file = opened(app, editor, "m.py", BASE, BASE, theirs)

    def is_shown_as(levels, severity):
        listed = [each["severity"] for each in window.state["collisions"]]
        return [each["severity"] for each in window.shown(file)] == levels and listed == [severity]

    window.type(file, 2, "import os\n")
    window.wait(lambda: is_shown_as([HINT], "info"))
    [hint], [listed] = window.shown(file), window.state["collisions"]
    assert (hint["code"], hint["data"]) == ("conflict", {"resolvable": True})
    assert "Carry on: `elbowroom resolve`" in hint["message"]
    assert (listed["resolvable"], window.state["outcome"]) == (True, "collides")
    assert not any(mark["conflict"] for mark in window.marks[file.as_uri()])

    window.type(file, 7, "    return 3 or \\\n")
    window.type(file, 8, "    4 + ")
    window.wait(lambda: is_shown_as([WARNING, WARNING], "warning"))

    window.save(file)
    app.write("m.py", BASE.replace("import sys", "import os\nimport sys"))
    window.close(file)
    window.wait(lambda: is_shown_as([], "info"))


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        (
            "m.py",
            [
                f"import abc\n{new}import sys\n"
                for new in ("", "import re\n", "import os\n", "import os\nimport re\n")
            ],
        ),
        ("m.py", [f"\nfrom m import {names}\n" for names in ("a", "a, b", "a, c", "a, b, c")]),
        (
            "m.json",
            [
                f'{{\r\n"a": 1{new}\r\n}}\r\n'
                for new in ("", ',\r\n"b": 2', ',\r\n"c": 3', ',\r\n"b": 2,\r\n"c": 3')
            ],
        ),
        (
            "m.py",
            [
                f"def f():\n    a = {new}\n"
                for new in ("1", "2\n    b = a", "2\n    c = a", "2\n    b = a\n    c = a")
            ],
        ),
        ("m.lock", [f"\na = {new}\n" for new in ("1", "2\nb = a", "2\nc = a", "2\nb = a\nc = a")]),
    ],
    ids=["sorted", "one line", "commas", "below the same change", "left by the resolver"],
)
def test_keep_both_gives_what_a_person_would_write(app, editor, name, texts):
    *sides, expected = texts
    window, file = opened(app, editor, name, *sides)
    take(window, file, 2, KEEP_BOTH)
    assert window.texts[file.as_uri()] == expected
    assert not any("edit" in action for action in actions(window, file, 2).values())


def test_a_line_that_could_be_merged_can_still_be_given_up(app, editor):
    texts = [f"from m import {names}\nx = 1\n" for names in ("a", "a, b", "a, c")]
    texts[1] = texts[1].replace("x = 1", "x = 2")
    window, file = opened(app, editor, "m.py", *texts)
    take(window, file, 1, "Take theirs's lines, replacing your line 1")
    assert window.texts[file.as_uri()] == "from m import a, c\nx = 2\n"


def test_keeping_both_ends_the_warning_about_the_disk(app, editor):
    app.write("m.json", '{\n"a": 1,\n"z": 1\n}\n')
    window, file = editor(app), app / "m.json"
    window.open(file)
    window.type(file, 3, '"c": 3,\n')
    app.write("m.json", '{\n"a": 1,\n"b": 2,\n"z": 1\n}\n')
    window.wait(lambda: window.shown(file))
    assert take(window, file, 3, "Keep both: your lines and the disk's") == []
    assert window.texts[file.as_uri()] == '{\n"a": 1,\n"b": 2,\n"c": 3,\n"z": 1\n}\n'
