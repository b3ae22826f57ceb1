"""`elbowroom remember`."""

import json

from support.files import files_holding
from support.in_process import InProcess

LESSON = "Money is kept in integer cents"


def remember(repo, *arguments):
    done = repo.run("remember", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


def refusal(repo, *arguments):
    done = repo.run("remember", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


def test_a_person_teaches_lists_withdraws_and_restores(app):
    assert remember(app) == "Nothing is remembered.\n"
    app.write("src/cart.py", "")
    app.write("src/a.txt", "")
    saved = remember(app, "-C", app / "src", LESSON, "--file", "a.txt", "--file=../b.txt", "--json")
    assert (saved["files"], saved["author"]) == (["src/a.txt", "b.txt"], "user")
    short = saved["id"][:8]
    assert f'a convention by user: "{LESSON}"' in InProcess(app).at_work().read("b.txt").told
    assert remember(app, *LESSON.split(), "--file", "src/*.py") == (
        f"Already remembered as {short}, about src/a.txt, b.txt, src/*.py.\n"
    )
    assert remember(app, "--list", "--file", "src/cart.py") == (
        f"{short}  convention by user, 0m ago, about src/a.txt, b.txt, src/*.py\n  {LESSON}\n"
    )
    assert remember(app, "--file", "a.txt", "--json") == {"knowledge": []}
    assert f"--restore {short}" in remember(app, "--withdraw", "Integer  cents")
    assert remember(app, "--json") == {"knowledge": []}
    assert remember(app, "--restore", short, "--json") == {"restored": saved["id"]}
    assert remember(app, "--withdraw", short, "--json") == {"withdrawn": saved["id"]}


def test_a_mistake_changes_nothing_and_names_what_is_near(app):
    first = remember(app, LESSON, "--json")["id"][:8]
    second = remember(app, "Round cents half up", "--type", "decision", "--json")["id"][:8]
    assert "The nearest name is a.txt" in refusal(app, "x", "--file", "a.tx")
    assert "outside the repository" in refusal(app, "x", "--file", "../elsewhere")
    assert "no text" in refusal(app, " \n")
    assert "--list" in refusal(app, "list") and "--withdraw" in refusal(app, "forget", first)
    assert "pitfall" in refusal(app, "x", "--type", "trap")
    assert "give one of" in refusal(app, "x", "--list")
    assert all(each in refusal(app, "--withdraw", "cents") for each in ("fits 2", first, second))
    for wanted in (f"{first[:7]}z", "money in pennies"):
        assert f"nearest:\n  {first}  {LESSON}" in refusal(app, "--withdraw", wanted)
    assert "the latest" in refusal(app, "--withdraw", "")
    assert "nothing withdrawn" in refusal(app, "--restore", first)
    assert len(remember(app, "--json")["knowledge"]) == 2


def test_a_secret_is_masked_even_where_the_title_ends(app):
    token = "ghp_" + "a1B2" * 9
    assert "masked" in remember(app, f"{'word ' * 37}{token} \x1b[2Jand\nmore")
    listed = remember(app)
    assert listed.count("word") == 37 and listed.endswith("and more\n") and "\x1b" not in listed
    assert files_holding(app / ".git/elbowroom", token[:10]) == []
