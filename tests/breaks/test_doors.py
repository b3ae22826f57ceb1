"""A break at the command line, in hooks, in tools, in the dashboard and in the API."""

import pytest

import elbowroom
from support import shop
from support.hooked import Hooked
from support.shop import CART, MONEY
from web.served import Served

RENAMED = "renamed `to_cents` to `in_cents(x)`"


@pytest.fixture
def other(app):
    return shop.start(app)


def said(repo, *arguments):
    return [each["message"] for each in repo.check(*arguments) if each["kind"] == "breaks"]


def test_both_sides_read_who_what_where_and_what_to_write(app, other):
    Hooked(other).edit(MONEY, shop.OLD, shop.NEW)
    shop.call(app)

    [mine], [theirs] = app.check(), other.check()

    assert mine["message"] == (
        f"claude-1 (rename) {RENAMED} in money.py:1; "
        "your call on line 6 must change when the branches meet."
    )
    assert (mine["path"], mine["ranges"]) == (CART, [[6, 6]])
    assert mine["theirs"] == {"path": MONEY, "line": 1}
    assert theirs["message"] == (
        f"main (worktree app) has a new call in cart.py:6, and you {RENAMED}; "
        "their call must change when the branches meet."
    )
    assert (theirs["ranges"], theirs["theirs"]) == ([[1, 1]], {"path": CART, "line": 6})
    done = app.run("check")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "1 break.")
    with elbowroom.open(app.root) as space:
        assert [(each.kind, each.peer) for each in space.check()] == [("breaks", "claude-1")]
    assert said(app, "--staged") == []
    app.git("add", CART)
    assert said(app, "--staged") == said(app, ".") == said(app, "*.py") == [mine["message"]]


@pytest.mark.parametrize(
    ("command", "deed", "line"),
    [
        ("sed -i 1,4d money.py", "removed `to_cents`", 1),
        ("sed -i '1s/x/x, unit/' money.py", "parameters of `to_cents` to `to_cents(x, unit)`", 1),
        ("rm money.py", "deleted `money.py`", None),
        ("mv money.py cash.py", "moved `money.py` to `cash.py`", None),
    ],
)
def test_a_shell_write_is_told_to_the_one_who_makes_it(app, other, command, deed, line):
    app.write("new.py", "import money\n\nmoney.to_cents(1)\n")
    claude = Hooked(other)

    assert deed in claude.run(command).told

    [mine], [theirs] = app.check(), other.check()
    assert deed in mine["message"]
    assert (mine["peer"]["name"], mine["theirs"]["line"]) == ("claude-1", line)
    assert theirs["ranges"] == ([[line, line]] if line else [])


@pytest.mark.parametrize(
    ("theirs", "mine", "words"),
    [
        ("\nA = 1\n\nB = 2\n", "import money\n\nA = 1\n\nB = money.tax\n", "dropped the import"),
        (
            "import money\ndef f(): return 1\n\nA = 1\n\nB = 2\n",
            "import money\n\nA = 1\n\nB = 2\ndef f(): return 2\n",
            "also defines `f`, in c.py:",
        ),
    ],
)
def test_the_default_branch_is_named_as_a_branch(app, theirs, mine, words):
    app.write("c.py", "import money\n\nA = 1\n\nB = 2\n")
    feature = shop.start(app)
    app.write("c.py", theirs)
    app.commit()
    feature.write("c.py", mine)
    assert [each.startswith(f"Branch main {words}") for each in said(feature)] == [True]


def test_a_hook_tells_each_break_once_and_never_refuses(app, other):
    other.write(MONEY, "def in_cents(x):\n    return round(x * 100)\n")
    codex = Hooked(app, "codex")

    first = codex.edit(CART, shop.LAST_LINE, shop.CALL + shop.LAST_LINE)
    assert (first.told.count(RENAMED), first.refusal) == (1, "")
    assert "breaks" not in codex.edit(CART, "import money", "import math\nimport money").told
    assert "breaks" not in codex.read(CART).told

    second = codex.edit(CART, shop.LAST_LINE, "    return money.tax(due)").told
    assert "removed `tax`" in second
    assert RENAMED not in second


def test_an_agent_is_not_warned_of_its_own_change_in_another_worktree(app, other):
    claude = Hooked(app)
    claude.write(str(other / MONEY), shop.FILES[MONEY].replace(shop.OLD, shop.NEW))
    assert "breaks" not in claude.edit(CART, shop.LAST_LINE, shop.CALL + shop.LAST_LINE).told
    assert said(app)


def test_every_tool_that_tells_of_conflicts_tells_of_a_break(app, other, agent):
    shop.rename(other)
    other.commit()
    shop.call(app)
    tools = agent(app)
    assert RENAMED in tools.call("check_collision")
    assert RENAMED in tools.call("check_collision", paths=[CART])
    assert RENAMED in tools.call("check_conflicts")
    assert RENAMED in tools.call("check_conflicts", files=["cart"])
    assert RENAMED in tools.call("resume_project")
    assert RENAMED in tools.call("claim_files", paths=[CART])


def test_an_unsaved_name_is_for_editors_and_the_windows_own_agent(app, other, editor, agent):
    shop.call(app)
    theirs = editor(other)
    theirs.open(other / MONEY)
    theirs.change(other / MONEY, {"text": shop.FILES[MONEY].replace(shop.OLD, shop.NEW)})
    assert RENAMED in theirs.warnings(other / MONEY)[0]["message"]

    assert RENAMED in editor(app).open(app / CART)[0]["message"]
    assert RENAMED in agent(theirs).call("check_collision")
    for answer in (*said(app), *said(other), Hooked(app).read(CART).told):
        assert "renamed `to_cents`" in answer
        assert "in_cents" not in answer


def test_a_signature_is_masked_and_cut(app, other):
    more = ", ".join(f"option_{number}=0" for number in range(100))
    shop.rename(other, f'def to_cents(x, unit, password="hunter2hunter2", {more}):')
    shop.call(app)
    [message] = said(app)
    assert "to_cents(x, unit, password=" in message
    assert "hunter2" not in message
    assert len(message) < 300


def test_the_dashboard_has_a_cell_for_each_side(app, other, request):
    shop.rename(other)
    shop.call(app)
    served = Served(app.root)
    request.addfinalizer(served.stop)
    rows = served.data("matrix")["rows"]
    for cell in (rows[0][1], rows[1][0]):
        assert (cell["state"], cell["count"]) == ("breaks", 1)
        assert RENAMED in cell["collisions"][0]["message"]


def test_a_removal_is_its_removers_though_another_wrote_beside_it_later(app, other):
    Hooked(other).edit(MONEY, f"{shop.OLD}\n    return round(x * 100)", "")
    Hooked(other, "codex").edit(MONEY, "def tax(net):", "def tax(net, rate=5):")
    shop.call(app)
    [message] = said(app)
    assert message.startswith("claude-1 (rename) removed `to_cents`")
