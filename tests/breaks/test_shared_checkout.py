"""Breaks between peers in one checkout, and commits that need a peer's uncommitted lines."""

import json
from typing import NamedTuple

import pytest

from support import shop
from support.committing import by_agent, by_person
from support.editor import lines_of
from support.in_process import InProcess
from support.repos import Repo
from support.shop import CALL, CART, LAST_LINE, MONEY, NEW, OLD
from support.waiting import wait_for

RENAMED = "renamed `to_cents` to `in_cents(x)`"


class Project(NamedTuple):
    """`library` defines `measure`. `caller` is a new file that calls it."""

    library: str
    definition: str
    body: str
    caller: str
    call: str
    with_parameter: str
    more: tuple = ()


PROJECTS = {
    "python": Project(
        "table.py",
        "def measure(rows):",
        "\n    return len(rows)\n",
        "link.py",
        "import table\n\ntable.measure([])\n",
        "def measure(rows, unit):",
    ),
    "typescript": Project(
        "table.ts",
        "export function measure(rows: string[]) {",
        "\n  return rows.length;\n}\n",
        "link.ts",
        'import { measure } from "./table";\n\nmeasure([]);\n',
        "export function measure(rows: string[], unit: string) {",
    ),
    "go": Project(
        "table.go",
        "func measure(rows []string) int {",
        "\n\treturn len(rows)\n}\n",
        "link.go",
        "package app\n\nfunc link() int {\n\treturn measure(nil)\n}\n",
        "func measure(rows []string, unit int) int {",
        (("go.mod", "module example.com/app\n"),),
    ),
    "rust": Project(
        "src/table.rs",
        "pub fn measure(rows: &[u8]) -> usize {",
        "\n    rows.len()\n}\n",
        "src/link.rs",
        "pub fn link() -> usize {\n    crate::table::measure(&[])\n}\n",
        "pub fn measure(rows: &[u8], unit: u8) -> usize {",
        (
            ("Cargo.toml", '[package]\nname = "app"\n'),
            ("src/lib.rs", "mod link;\nmod table;\n"),
            ("src/link.rs", ""),
        ),
    ),
    "java": Project(
        "app/Table.java",
        "  static int measure(String rows) {",
        "\n    return rows.length();\n  }\n}\n",
        "app/Link.java",
        'package app;\n\nclass Link {\n  int go() {\n    return Table.measure("");\n  }\n}\n',
        "  static int measure(String rows, int unit) {",
    ),
}
HEADERS = {"table.go": "package app\n\n", "app/Table.java": "package app;\n\nclass Table {\n"}


@pytest.fixture(params=PROJECTS)
def project(request):
    return PROJECTS[request.param]


@pytest.fixture
def repo(tmp_path, request):
    files = dict(shop.FILES)
    if "project" in request.fixturenames:
        it = request.getfixturevalue("project")
        files = {it.library: HEADERS.get(it.library, "") + it.definition + it.body, **dict(it.more)}
    return Repo.create(tmp_path / "app", files)


@pytest.fixture
def caller(repo):
    return InProcess(repo).at_work()


@pytest.fixture
def changer(repo):
    return InProcess(repo, "codex").at_work()


def said(repo, *arguments):
    return [each["message"] for each in repo.check(*arguments) if each["kind"] == "breaks"]


def calls(agent, line=CALL):
    return agent.edit(CART, LAST_LINE, line + LAST_LINE).told


def next_turn(agent):
    return agent.prompt().told + agent.news()


@pytest.mark.parametrize("deed", ["renamed", "removed", "changed the parameters of"])
@pytest.mark.parametrize("call_is_first", [True, False])
def test_both_hear_once_whoever_comes_second(repo, project, caller, changer, deed, call_is_first):
    old = project.definition
    new = old.replace("measure", "widths") if deed == "renamed" else project.with_parameter
    if deed == "removed":
        old += project.body.removesuffix("\n")
        new = "}" if project.library.endswith(".java") else ""
    steps = [
        lambda: caller.write(project.caller, project.call).told,
        lambda: changer.edit(project.library, old, new).told,
    ]
    first, second = (step() for step in (steps if call_is_first else steps[::-1]))
    later = (caller if call_is_first else changer).news()

    by_caller, by_changer = (later, second) if call_is_first else (second, later)
    assert first == ""
    assert by_caller.count(f"codex-1 {deed} `") == by_changer.count(f"and you {deed} `") == 1
    assert f"breaks {project.caller}:" in by_caller
    assert "claude-1 has " in by_changer
    assert "merge" not in by_caller + by_changer
    assert "breaks" not in next_turn(caller) + next_turn(changer) + caller.read(project.caller).told
    [message] = said(repo)
    assert message.startswith(f"codex-1 {deed} `")
    assert "; claude-1's " in message


def test_check_names_both_until_the_call_follows(repo, caller, changer):
    calls(caller)
    changer.edit(MONEY, OLD, NEW)
    [found] = repo.check()
    assert found["message"] == (
        f"codex-1 {RENAMED} in money.py:1; claude-1's call on line 6 must change now."
    )
    assert (found["path"], found["ranges"], found["peer"]["name"]) == (CART, [[6, 6]], "codex-1")
    assert repo.run("check").returncode == 1
    assert said(repo, CART) == said(repo, MONEY) == [found["message"]]
    repo.git("add", CART)
    assert said(repo, "--staged") == []

    caller.edit(CART, CALL.rstrip(), CALL.rstrip().replace("to_", "in_"))
    assert repo.check() == []


def test_a_function_that_was_never_committed_counts(repo, caller, changer):
    changer.write("fees.py", "def fee(x):\n    return x\n")
    caller.write("bill.py", "from fees import fee\n")
    assert "you renamed `fee`" in changer.edit("fees.py", "def fee(x):", "def cost(x):").told


def test_both_may_write_in_one_file(repo, caller, changer):
    changer.edit(MONEY, OLD, NEW)
    heard = caller.edit(MONEY, "    return net // 5", "    return to_cents(net) // 5")
    assert f"codex-1 {RENAMED}" in heard.told


def test_a_call_may_need_its_authors_later_lines_in_the_changed_file(repo, caller, changer):
    repo.write("prices.py", "class Price:\n    def net(self):\n        pass\n\n\nRATE = 5\n")
    repo.commit()
    changer.edit("prices.py", "    def net(self):", "    def gross(self):")
    caller.edit("prices.py", "RATE = 5", "RATE = 5\nFREE = Price()")
    heard = caller.write("bill.py", "import prices\n\nprices.FREE.net()\n")
    assert "codex-1 renamed `Price.net`" in heard.told


def test_a_rename_through_a_package_is_traced_to_its_definition(repo, caller, changer):
    repo.write("shop/__init__.py", "from shop.fees import fee\n")
    repo.write("shop/fees.py", "def fee(x):\n    return x\n")
    repo.commit()
    changer.edit("shop/fees.py", "def fee(x):", "def cost(x):")
    changer.edit("shop/__init__.py", "from shop.fees import fee", "from shop.fees import cost")
    assert "renamed `fee` to `cost(x)`" in caller.write("bill.py", "from shop import fee\n").told


@pytest.mark.parametrize(
    ("command", "deed"),
    [
        ("sed -i s/to_cents/in_cents/ money.py", RENAMED),
        ("rm money.py", "deleted `money.py`"),
        ("git rm -q money.py", "deleted `money.py`"),
        ("git mv money.py cash.py", "moved `money.py` to `cash.py`"),
    ],
)
def test_a_shell_command_is_told_what_it_broke(repo, caller, changer, command, deed):
    caller.write("bill.py", "import money\n\nmoney.to_cents(1)\n")
    assert f"you {deed}" in changer.run(command).told
    assert f"codex-1 {deed}" in next_turn(caller)


def test_a_scripts_change_is_only_probably_its_agents(repo, caller, changer):
    changer.run_unseen("sed -i s/to_cents/in_cents/ money.py")
    assert f"Probably codex-1 {RENAMED}" in calls(caller)


def test_a_change_keeps_its_author_when_it_is_stashed_or_committed(repo, caller, changer):
    changer.edit(MONEY, OLD, NEW)
    changer.insist("git stash")
    changer.insist("git stash pop")
    assert f"codex-1 {RENAMED}" in calls(caller)
    assert by_agent(changer).status == 0
    assert len(said(repo)) == 1


def test_a_checkout_without_a_commit_is_searched(tmp_path):
    repo = Repo(tmp_path / "new")
    repo.write("README", "new\n")
    repo.git("init", "-q")
    caller, changer = InProcess(repo).at_work(), InProcess(repo, "codex").at_work()
    changer.write(MONEY, shop.FILES[MONEY])
    caller.write("bill.py", "from money import to_cents\n")
    assert "`to_cents` on line 1, work of codex-1" in by_agent(caller, "--dry-run").said
    assert f"you {RENAMED}" in changer.edit(MONEY, OLD, NEW).told


def test_a_peer_that_comes_later_is_noticed(repo, changer):
    changer.read(MONEY)
    changer.edit(MONEY, "    return net // 5", "    return net // 4")
    calls(InProcess(repo).at_work())
    assert f"you {RENAMED}" in changer.edit(MONEY, OLD, NEW).told


def test_ones_own_breaks_raise_nothing(repo, caller, changer):
    changer.edit(MONEY, "    return net // 5", "    return net // 4")
    heard = calls(caller) + caller.edit(MONEY, OLD, NEW).told
    heard += calls(caller, "    money.never_there()\n")
    heard += calls(caller.child(), "    money.to_cents(2)\n")
    assert "breaks" not in heard + next_turn(caller) + next_turn(changer)
    assert said(repo) == []


def test_an_older_call_is_the_renamers_to_update_though_a_peer_touched_its_line(
    repo, caller, changer
):
    shop.call(repo)
    repo.commit()
    caller.edit(CART, CALL.rstrip(), CALL.rstrip() + " + 1")
    assert changer.edit(MONEY, OLD, NEW).told == ""
    assert said(repo) == []


def test_a_new_call_counts_though_a_line_like_it_was_committed(repo, caller, changer):
    shop.call(repo)
    repo.commit()
    changer.run("sed -i s/to_cents/in_cents/ money.py cart.py")
    caller.read(CART)
    heard = caller.edit(CART, LAST_LINE, f"{LAST_LINE}\n\n\ndef net(due):\n{CALL.rstrip()}")
    assert f"codex-1 {RENAMED}" in heard.told


def test_a_call_counts_in_a_copy_of_the_function_that_the_renamer_updated(repo, caller, changer):
    shop.call(repo)
    repo.commit()
    body = repo.read(CART).partition("def total(prices):\n")[2]
    changer.run("sed -i s/to_cents/in_cents/ money.py cart.py")
    heard = caller.run(f"printf '\\n\\ndef again(prices):\\n%s' '{body}' >> cart.py")
    assert f"codex-1 {RENAMED}" in heard.told


def test_the_calls_of_an_agent_that_has_ended_raise_nothing(repo, caller, changer):
    calls(caller)
    caller.send("end")
    assert "breaks" not in changer.edit(MONEY, OLD, NEW).told
    assert said(repo) == []


def test_a_third_agent_hears_nothing(repo, caller, changer):
    third = InProcess(repo, "gemini").at_work()
    calls(caller)
    changer.edit(MONEY, OLD, NEW)
    assert "breaks" not in third.read(CART).told + third.read(MONEY).told + next_turn(third)


def test_a_person_who_types_a_rename_is_warned_and_so_is_the_agent(repo, caller, editor):
    window = editor(repo)
    window.open(repo / MONEY)
    calls(caller)
    window.change(repo / MONEY, {"text": shop.FILES[MONEY].replace(OLD, NEW)})
    [warning] = window.wait(lambda: window.shown(repo / MONEY))
    assert f"claude-1 has a new call in cart.py:6, and you {RENAMED}" in warning["message"]
    heard = caller.read(CART).told
    assert "renamed `to_cents` in money.py:1 (unsaved)" in heard
    assert "in_cents" not in heard
    shop.rename(repo)
    window.notify("textDocument/didSave", {"textDocument": {"uri": (repo / MONEY).as_uri()}})
    wait_for(lambda: RENAMED in str(said(repo)))


def test_a_persons_new_call_follows_an_agents_rename(repo, changer, editor, agent):
    window = editor(repo)
    window.open(repo / CART)
    assert window.type(repo / CART, 6, CALL) == []
    assert "cart.py:6 (unsaved)" in changer.edit(MONEY, OLD, NEW).told
    assert lines_of(window.wait(lambda: window.shown(repo / CART))) == [("breaks", 6, 6)]
    assert f"codex-1 {RENAMED}" in agent(window).call("check_collision")
    changer.edit(MONEY, NEW, OLD)
    window.wait(lambda: not window.shown(repo / CART))


def test_a_buffer_that_is_older_than_a_new_function_has_not_removed_it(repo, caller, editor):
    window = editor(repo)
    window.open(repo / MONEY)
    window.type(repo / MONEY, 1, "# Prices\n")
    caller.insist("printf 'def fee():\\n    pass\\n' >> money.py")
    assert "breaks" not in calls(caller, "    money.fee()\n")
    assert said(repo) == []


def test_commit_names_the_peer_and_the_name_that_it_needs(repo, project, caller, changer):
    changer.edit(
        project.library, project.definition, project.definition.replace("measure", "widths")
    )
    caller.write(project.caller, project.call.replace("measure", "widths"))

    [need] = json.loads(by_agent(caller, "--dry-run", "--json").said)["needs"]
    assert (need["path"], need["peer"]) == (project.library, "codex-1")
    assert need["name"].endswith("widths")
    for words in (["--dry-run"], []):
        status, text = by_agent(caller, *words)
        assert status == 0
        assert f"widths` on line {need['line']}, work of codex-1" in text


def test_commit_needs_a_new_parameter_an_import_and_a_module(repo, caller, changer):
    changer.edit(MONEY, OLD, "def to_cents(x, unit=1):")
    changer.write("fees.py", "def fee():\n    pass\n")
    changer.write("rates.py", "")
    changer.edit(CART, "import money", "import money\nfrom fees import fee")
    calls(caller, "    import rates\n    money.to_cents(fee(), 2)\n")
    needs = json.loads(by_agent(caller, "--json").said)["needs"]
    assert [(each["path"], each["name"]) for each in needs] == [
        (CART, "fee"),
        ("fees.py", "fee"),
        (MONEY, "to_cents"),
        ("rates.py", "rates.py"),
    ]


def test_commit_of_a_rename_needs_the_call_that_a_peer_has_updated(repo, caller, changer):
    shop.call(repo)
    repo.commit()
    changer.edit(MONEY, OLD, NEW)
    caller.edit(CART, CALL.rstrip(), CALL.rstrip().replace("to_", "in_"))
    assert "cart.py: the changed use of `to_cents`, work of claude-1" in by_agent(changer).said


def test_commit_that_stands_alone_says_nothing_of_needs(repo, caller, changer):
    changer.edit(MONEY, "    return round(x * 100)", "    return int(x * 100)")
    caller.edit(MONEY, "    return net // 5", "    return net // 5\n\n\ndef fee():\n    pass")
    calls(caller, CALL + "    money.fee()\n    money.never_there()\n")
    assert "needs" not in by_agent(caller, "--dry-run").said
    assert "needs" not in by_agent(caller, "--dry-run", CART).said
    assert "needs" not in by_person(repo, "--as", "claude-1", "--as", "codex-1").said
