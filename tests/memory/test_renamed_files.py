"""Knowledge follows its files, and says when they are gone."""

import json
import subprocess

import pytest

from elbowroom.memory.knowledge import knowledge, ranking
from support.in_process import InProcess, room_of
from support.repos import Repo

LESSON = "Keep the lines sorted"
COMMIT = "git add -A && git commit -qm move"
REWRITE = "seq -f 'other %g' 40 >"


def text(word):
    return "".join(f"{word} {number}\n" for number in range(20))


@pytest.fixture
def shop(app):
    for name in ("cart.py", "pay/card.py", "pay/bank/iban.py", "tax.py"):
        app.write(name, text(name))
    app.commit()
    return app


def teach(repo, *files, title=LESSON, confidence=1.0):
    with room_of(repo) as room:
        knowledge.save(room, "ada", "pitfall", title, title, files=files, confidence=confidence)


def do(repo, command):
    assert subprocess.run(command, shell=True, cwd=repo.root, check=False).returncode == 0


def about(repo, path):
    with room_of(repo) as room:
        return [item.title for item in knowledge.about_file(room, path)]


def state(repo):
    with room_of(repo) as room:
        [item] = knowledge.newest(room, 5)
        return item.paths, item.gone


@pytest.mark.parametrize(
    ("name", "command", "opened"),
    [
        ("cart.py", f"git mv cart.py new.py && {COMMIT}", "new.py"),
        ("cart.py", "git mv cart.py new.py", "new.py"),
        ("cart.py", "mv cart.py 'é [1].py' && echo more >> 'é [1].py'", "é [1].py"),
        ("cart.py", "sed 's/$/\\r/' cart.py > new.py && rm cart.py", "new.py"),
        (
            "cart.py",
            f"mv cart.py b.py && {COMMIT} && {REWRITE} b.py && {COMMIT} && mv b.py c.py",
            "c.py",
        ),
        ("cart.py", f"mv cart.py b.py && {COMMIT} && mv b.py c.py && {COMMIT}", "c.py"),
        ("cart.py", f"cp cart.py new.py && {COMMIT} && rm cart.py && {COMMIT}", "new.py"),
        ("cart.py", f"mv cart.py b.py && {COMMIT} && git revert --no-edit HEAD", "cart.py"),
        ("pay/card.py", "mv pay billing", "billing/card.py"),
        ("pay", "mkdir src && mv pay src/billing", "src/billing/bank/iban.py"),
        ("pay", f"mv pay billing && {COMMIT}", "billing/card.py"),
        ("pay/**/*.py", f"mv pay billing && {COMMIT}", "billing/bank/iban.py"),
    ],
)
def test_a_lesson_follows_its_file(shop, name, command, opened):
    teach(shop, name)
    do(shop, command)
    assert about(shop, "tax.py") == []
    assert about(shop, opened) == [LESSON]
    assert state(shop)[1] == []


@pytest.mark.parametrize("then", ["true", COMMIT])
def test_it_follows_a_file_that_git_never_knew_by_that_name(shop, then):
    shop.write("draft.py", text("draft"))
    teach(shop, "draft.py")
    do(shop, f"mv draft.py final.py && {then}")
    assert about(shop, "final.py") == [LESSON]


def test_a_move_that_was_seen_outlasts_a_rewrite_and_can_be_undone(shop):
    teach(shop, "cart.py")
    agent = InProcess(shop).at_work()
    agent.run("git mv cart.py new.py")
    assert f'On new.py, a pitfall by ada: "{LESSON}"' in agent.read("new.py").told
    do(shop, f"{REWRITE} new.py && {COMMIT}")
    assert state(shop) == (["new.py"], [])
    do(shop, "git reset -q --hard HEAD~")
    assert state(shop) == (["cart.py"], [])


@pytest.mark.parametrize("then", ["true", COMMIT])
def test_each_worktree_has_it_under_its_own_name(shop, then):
    branch = shop.worktree("renaming")
    teach(shop, "cart.py")
    do(branch, f"mv cart.py new.py && {then}")
    teach(branch, "new.py", title="Later")
    assert about(branch, "new.py") == about(shop, "cart.py") == ["Later", LESSON]


def test_a_name_that_is_taken_again_has_only_the_earlier_lessons_in_both_files(shop):
    teach(shop, "cart.py")
    do(shop, f"mv cart.py new.py && {COMMIT} && echo 'from new import *' > cart.py")
    assert state(shop) == (["cart.py", "new.py"], [])
    teach(shop, "cart.py", title="Later")
    with room_of(shop) as room:
        room.space.execute(
            "UPDATE knowledge SET created_at = created_at + 60 WHERE title = 'Later'"
        )
    assert about(shop, "new.py") == [LESSON]


def test_a_folder_does_not_follow_one_file_that_left_it(shop):
    teach(shop, "pay")
    do(shop, f"mkdir lib && mv pay/card.py lib && {COMMIT}")
    assert state(shop) == (["pay"], [])


def test_a_file_that_is_yet_to_come_is_not_gone(shop):
    branch = shop.worktree("feature")
    branch.write("theirs.py", text("theirs"))
    teach(branch, "theirs.py", "planned.py")
    assert state(shop)[1] == []
    branch.commit()
    shop.git("worktree", "remove", branch.root)
    assert state(shop)[1] == []


@pytest.mark.parametrize("then", ["true", COMMIT])
def test_one_whose_file_is_gone_says_so_and_ranks_last(shop, agent, then):
    teach(shop, "tax.py", title="Sorted, or the lines break", confidence=0.1)
    teach(shop, "cart.py")
    do(shop, f"rm cart.py && {REWRITE} unrelated.py && {then}")
    assert about(shop, "unrelated.py") == []
    with room_of(shop) as room:
        for items in (
            ranking.for_briefing(room, ["cart.py"], 5),
            ranking.best(room, "debugging", None, 5),
            ranking.best(room, "debugging", LESSON, 5),
        ):
            assert [item.is_gone for item in items] == [False, True]
    assert items[1].line() == f'pitfall by ada (cart.py is gone): "{LESSON}"'
    hits = json.loads(shop.run("search", "--json", LESSON).stdout)["results"]
    assert hits[-1]["title"] == f"{LESSON} (cart.py is gone)"
    assert json.loads(agent(shop).call("search_project_knowledge"))["results"][-1]["gone"] == [
        "cart.py"
    ]
    assert "about cart.py (gone)" in shop.run("remember").stdout.splitlines()[2]


def test_a_deletion_on_one_branch_hides_no_rename_on_another(shop):
    branch = shop.worktree("renaming")
    teach(shop, "cart.py")
    do(shop, f"rm cart.py && {COMMIT}")
    assert state(shop) == (["cart.py"], ["cart.py"])
    do(branch, f"mv cart.py new.py && {COMMIT}")
    agent = InProcess(branch)
    agent.start()
    assert LESSON in agent.read("new.py").told
    assert state(shop) == (["cart.py"], ["cart.py"])


def test_outside_git_a_file_is_known_again_when_it_is_opened(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write("cart.py", text("cart"))
    teach(folder, "cart.py")
    do(folder, "mv cart.py new.py")
    assert state(folder) == (["cart.py"], ["cart.py"])
    assert about(folder, "new.py") == [LESSON]
    assert state(folder) == (["new.py"], [])
