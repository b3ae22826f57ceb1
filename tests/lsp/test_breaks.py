"""A break in an open document follows the other files that it depends on."""

import pytest

from lsp.test_settling import actions, run
from support import shop
from support.editor import lines_of
from support.shop import CART, MONEY


@pytest.fixture
def other(app):
    return shop.start(app)


def test_typing_a_call_warns_and_links_to_their_definition(app, other, editor):
    shop.rename(other)
    window, file = editor(app), app / CART
    window.open(file)

    [warning] = window.type(file, 6, shop.CALL)

    assert lines_of([warning]) == [("breaks", 6, 6)]
    [link] = warning["relatedInformation"]
    assert link["location"]["uri"] == (other / MONEY).as_uri()
    assert "in_cents(x)" in window.hover(file, 6)
    assert window.hover(file, 5) is None
    shop.rename(other, shop.OLD)
    window.wait(lambda: not window.shown(file))
    shop.rename(other)
    window.wait(lambda: window.shown(file))


def test_each_keystroke_of_one_window_reaches_the_other(app, other, editor):
    caller, renamer = editor(app), editor(other)
    caller.open(app / CART)
    renamer.open(other / MONEY)
    renamer.change(other / MONEY, {"text": shop.FILES[MONEY].replace(shop.OLD, shop.NEW)})
    assert renamer.warnings(other / MONEY) == []

    caller.type(app / CART, 6, shop.CALL)
    assert lines_of(renamer.wait(lambda: renamer.shown(other / MONEY))) == [("breaks", 1, 1)]

    renamer.change(other / MONEY, {"text": shop.FILES[MONEY].replace("to_cents", "as_cents")})
    caller.wait(lambda: "as_cents" in str(caller.shown(app / CART)))
    renamer.close(other / MONEY)
    caller.wait(lambda: not caller.shown(app / CART))


def test_a_use_that_no_peer_reports_reaches_a_moved_file(app, other, editor):
    other.git("mv", MONEY, "cash.py")
    window, file = editor(other), other / "cash.py"
    assert window.open(file) == []
    app.write("new.py", "import money\n")
    [warning] = window.wait(lambda: window.shown(file))
    assert "you moved `money.py` to `cash.py`" in warning["message"]


def test_a_mute_hides_one_break_wherever_its_line_moves(app, other, editor):
    other.write(MONEY, "RATE = 5\n")
    window, file = editor(app), app / CART
    window.open(file)
    window.type(file, 6, f"{shop.CALL}    due += money.tax(due)\n")

    run(window, actions(window, file, 7)["Mute the break of tax with rename"])

    window.wait(lambda: lines_of(window.shown(file)) == [("breaks", 6, 6)])
    assert lines_of(window.type(file, 2, "import math\n")) == [("breaks", 7, 7)]
    window.save(file)
    window.close(file)
    window.wait(lambda: [each["ranges"] for each in window.state["collisions"]] == [[[7, 7]]])
    assert len(app.check()) == 2


def test_the_outcome_follows_a_call_that_is_half_typed(app, other, editor):
    shop.rename(other)
    window, file = editor(app, ours=False), app / CART
    window.open(file)
    half_typed = shop.FILES[CART] + "money.to_cents(1,\n"
    for text, outcome in ((half_typed, "not-fully-checked"), (shop.FILES[CART], "clear")):
        window.change(file, {"text": text})
        window.wait(lambda outcome=outcome: window.state.get("outcome") == outcome)
        assert window.shown(file) == []


def test_a_use_that_may_break_is_marked_as_unchecked(app, other, editor):
    shop.rename(other)
    other.write(MONEY, other.read(MONEY) + "def __getattr__(name):\n    return find(name)\n")
    shop.call(app)
    window, file = editor(app), app / CART
    window.open(file)
    window.wait(lambda: window.shown(file))
    [shown] = window.shown(file)
    assert (shown["code"], "`to_cents` from money.py" in shown["message"]) == ("unchecked", True)
