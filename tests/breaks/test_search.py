"""Whose break it is, and when there is none, whatever the language."""

import pytest

from elbowroom.breaks import search
from elbowroom.breaks.model import Change
from elbowroom.collisions.check import Check
from elbowroom.repo import git_cache, recent_status
from elbowroom.repo.room import Room
from support.hooked import Hooked
from support.repos import Repo
from support.waiting import wait_for

MONEY = "def to_cents(amount):\n    return round(amount * 100)\n"
CALL = "from shop import money\n\nmoney.to_cents(1)\n"
FILLER = "".join(f"VALUE_{n} = {n}\n" for n in range(10))


@pytest.fixture
def shop(tmp_path):
    files = {"shop/__init__.py": "", "shop/money.py": MONEY, "shop/cart.py": FILLER}
    return Repo.create(tmp_path / "shop", files)


def rename(repo):
    repo.write("shop/money.py", repo.read("shop/money.py").replace("to_cents", "in_cents"))


def told(repo, *paths, quick=False):
    """Each break as the other side's branch, and my file."""
    check = Check(Room(str(repo.root)))
    report = check.files(paths, quick=quick) if paths else check.everything()
    assert report.problems == []
    return [(c.peer.branch, c.path) for c in report.collisions if c.kind == "breaks"]


def test_both_sides_hear_however_they_ask(shop):
    me, other = shop.worktree("me"), shop.worktree("other")
    rename(other)
    me.write("shop/new.py", CALL)
    for _ in ("uncommitted", "committed"):
        for repo, branch, path in ((me, "other", "shop/new.py"), (other, "me", "shop/money.py")):
            assert (
                told(repo) == told(repo, path) == told(repo, path, quick=True) == [(branch, path)]
            )
            assert told(repo, "shop/cart.py") == []
        me.commit("Mine")
        other.commit("Theirs")


def test_what_the_default_branch_did_is_reported_once_against_it(shop):
    me = shop.worktree("me")
    rename(shop)
    shop.commit()
    later = shop.worktree("later")
    me.write("shop/new.py", CALL)
    assert told(me) == [("main", "shop/new.py")]
    assert told(later) == told(later, "shop/money.py") == []


def test_a_use_on_the_default_branch_is_reported_once_too(shop):
    me = shop.worktree("me")
    shop.write("shop/new.py", CALL)
    shop.commit()
    later = shop.worktree("later")
    rename(me)
    assert told(me) == [("main", "shop/money.py")]
    assert told(later) == told(later, "shop/new.py") == []


def test_a_use_that_landed_by_a_squash_and_was_adapted_there_is_no_break(shop):
    me = shop.worktree("me")
    me.write("shop/new.py", CALL)
    me.change("shop/cart.py", 1, to="#")
    me.commit()
    shop.git("merge", "--squash", "me")
    shop.commit("Squash")
    rename(shop)
    shop.git("rm", "shop/new.py")
    shop.commit()
    assert told(me) == []


def test_deep_nesting_is_skipped(shop, caplog):
    other = shop.worktree("other")
    rename(other)
    shop.write("shop/deep.py", CALL + "x = " + "[\n" * 5000 + "money" + "]\n" * 5000)
    shop.write("shop/long.py", CALL + "x = (money\n" + ".a\n" * 5000 + ")\n")
    shop.write("shop/new.py", CALL)
    assert ("other", "shop/new.py") in told(shop)
    assert caplog.records == []


@pytest.mark.parametrize("form", ["\ufeff{}", "{}"], ids=["mark", "plain"])
def test_windows_line_ends_and_a_byte_order_mark(shop, form):
    other = shop.worktree("other")
    other.write("shop/money.py", form.format(MONEY.replace("to_", "in_")).replace("\n", "\r\n"))
    shop.write("shop/new.py", form.format(CALL).replace("\n", "\r\n"))
    assert told(shop) == [("other", "shop/new.py")]


def test_ignored_files_and_a_sparse_checkout_raise_nothing(shop):
    me, other = shop.worktree("me"), shop.worktree("other")
    other.git("sparse-checkout", "set", "docs")
    me.write("shop/new.py", CALL)
    assert told(me) == []
    other.git("sparse-checkout", "disable")
    rename(other)
    shop.write(".git/info/exclude", "new.py\n")
    assert told(me, "shop/new.py") == []


def test_a_rename_that_is_still_under_way_in_the_same_file_raises_nothing(shop):
    shop.write("shop/cart.py", CALL + FILLER)
    shop.commit()
    other = shop.worktree("other")
    rename(other)
    shop.write("shop/cart.py", CALL + FILLER + "money.to_cents(2)\n")
    assert told(shop) == []
    other.write("shop/cart.py", CALL.replace("to_", "in_") + FILLER)
    assert told(shop) == [("other", "shop/cart.py")]


def test_my_change_follows_a_file_that_they_moved(merging):
    base = {"shop/__init__.py": "from .money import *\n", "shop/money.py": FILLER + MONEY}
    moved = {
        "shop/__init__.py": "from .cash import *\n",
        "shop/money.py": None,
        "shop/cash.py": FILLER + MONEY.replace("to_", "in_"),
    }
    added = {"shop/money.py": "def fee():\n    return 1\n" + FILLER + MONEY}
    assert merging(base, theirs=moved, mine=added | {"a.py": "from shop import fee\n"}) == []
    added = {"shop/money.py": "def fee():\n    return to_cents(1)\n" + FILLER + MONEY}
    assert len(merging(base, theirs=moved, mine=added)) == 1


def test_with_many_changed_files_the_other_side_is_the_one_that_is_parsed(shop, monkeypatch):
    monkeypatch.setattr(search, "_FEW_FILES", 2)
    other = shop.worktree("other")
    rename(other)
    for number in range(3):
        shop.write(f"shop/new{number}.py", CALL if number else FILLER)
    report = Check(Room(str(shop.root))).everything()
    assert [(c.path, c.ranges, c.broken.change) for c in report.warnings] == [
        (f"shop/new{number}.py", [(3, 3)], Change.RENAMED) for number in (1, 2)
    ]


def test_in_a_big_repository_a_quick_check_catches_up_with_files_that_nobody_reported(
    shop, monkeypatch
):
    monkeypatch.setattr(git_cache, "_QUICK_INDEX_BYTES", 0)
    monkeypatch.setattr(recent_status, "_PAUSE_FACTOR", 10**9)
    me, other = shop.worktree("me"), shop.worktree("other")
    rename(me)
    assert told(me, "shop/money.py", quick=True) == []
    other.write("shop/unreported.py", CALL)
    assert told(me, "shop/money.py", quick=True) == []
    Hooked(other).write("shop/new.py", CALL)
    assert told(me, "shop/money.py", quick=True) == [("other", "shop/money.py")]

    (other / "shop/new.py").unlink()
    (other / "shop/unreported.py").unlink()
    monkeypatch.setattr(recent_status, "_PAUSE_FACTOR", 0)
    assert told(me) == []
    other.write("shop/another.py", CALL)
    wait_for(lambda: told(me, "shop/money.py", quick=True))


def test_a_removed_function_is_not_taken_for_renamed_to_an_unlike_one(merging):
    [found] = merging(
        {"money.py": MONEY + "\n\ndef tax(amount):\n    return amount // 5\n"},
        theirs={"money.py": MONEY.replace("to_", "in_")},
        mine={"new.py": "from money import tax\n"},
    )
    assert found.change is Change.REMOVED


def test_a_function_that_moved_and_got_a_parameter(merging):
    moved = {
        "money.py": "from cash import to_cents\n",
        "cash.py": MONEY.replace("(amount):", "(amount, unit):"),
    }
    call = {"new.py": "import money\n\nmoney.to_cents(1)\n"}
    [found] = merging({"money.py": MONEY}, theirs=moved, mine=call)
    assert (found.instead, found.theirs) == ("to_cents(amount, unit)", ("cash.py", 1))


def test_a_class_that_both_added_is_one_break(merging):
    added = "class Fee:\n    def amount(self):\n        return {}\n"
    sides = {
        "theirs": {"a.py": added.format(1) + FILLER},
        "mine": {"a.py": FILLER + added.format(2)},
    }
    assert [each.name for each in merging({"a.py": FILLER}, **sides)] == ["Fee"]


def test_a_conflict_hides_no_break_elsewhere_and_is_no_break_itself(shop):
    other = shop.worktree("other")
    rename(other)
    for repo, added in ((other, "in_cents(2)"), (shop, "to_cents(1)")):
        repo.write("shop/money.py", repo.read("shop/money.py") + f"\n\nFEE = {added}\n")
    assert told(shop) == told(other) == []
    shop.write("shop/new.py", CALL)
    assert told(shop) == [("other", "shop/new.py")]
    assert told(other) == [("main", "shop/money.py")]


def test_parameters_that_are_in_conflict_break_no_call(shop):
    listed = MONEY.replace("(amount)", "(\n    amount,\n)")
    shop.write("shop/money.py", listed)
    shop.commit()
    other = shop.worktree("other")
    other.write("shop/money.py", listed.replace("amount,", "amount: int,\n    *more,"))
    shop.write("shop/money.py", listed.replace("amount,", "amount: float,"))
    shop.write("shop/new.py", CALL)
    assert told(shop) == []
