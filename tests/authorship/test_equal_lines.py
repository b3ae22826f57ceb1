"""A copied function shares lines with its original. Their places tell whose they are."""

import pytest

from support.in_process import lost

ORIGINAL = "def first(x):\n    y = x + 1\n    return y * 2\n\n\ndef other():\n    pass\n"
COPY = "\n\ndef second(x):\n    y = x + 1\n    return y * 2\n"


@pytest.fixture(autouse=True)
def original(app):
    app.write("m.py", ORIGINAL)
    app.git("add", "m.py")
    app.git("commit", "-m", "Add m")


def test_changing_the_original_destroys_nothing_of_the_copy(app, ann, bob):
    bob.read("m.py")
    bob.write("m.py", ORIGINAL + COPY)
    ann.read("m.py")
    heard = ann.write("m.py", ORIGINAL.replace("* 2", "* 3") + COPY)
    assert not heard.refusal and not lost(app)
    assert "destroyed" not in heard.told + bob.news()


def test_a_script_that_changes_the_copy_is_a_loss(app, ann, bob):
    bob.read("m.py")
    bob.write("m.py", ORIGINAL + COPY)
    ann.insist("sed -i '$d' m.py")
    assert lost(app)


def test_a_copy_of_a_line_that_was_just_changed_undoes_nothing(app, ann, bob):
    bob.read("m.py")
    ann.read("m.py")
    changed = ORIGINAL.replace("* 2", "* 3")
    ann.write("m.py", changed)
    bob.read("m.py")
    assert not bob.write("m.py", changed + COPY).refusal
    assert "destroyed" not in ann.news()
    assert bob.write("m.py", ORIGINAL + COPY).refusal
