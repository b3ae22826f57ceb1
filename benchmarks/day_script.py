"""What the agents do in the scripted day, and what they must be told."""

import subprocess
from collections.abc import Callable
from typing import Any

import elbowroom
from support.hooked import Heard, Hooked
from support.repos import Repo

LOG, INIT, CART, PRICES = "CHANGELOG.md", "shop/__init__.py", "shop/cart.py", "shop/prices.py"
ORDERS, SETTINGS = "shop/orders.py", "shop/settings.py"
FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n\nA cart, prices and orders.\n\n## Usage\n\nImport `shop`.\n",
    LOG: "# Changelog\n\n## Unreleased\n\n- Add orders.\n\n## 1.0\n\n- First release.\n",
    INIT: "from shop.cart import Cart\nfrom shop.orders import place\n",
    SETTINGS: 'CURRENCY = "EUR"\n\nTAX_RATE = 0.19\n\nPAGE_SIZE = 20\n\nTIMEOUT_SECONDS = 10\n',
    PRICES: """from shop import settings


def with_tax(cents):
    return round(cents * (1 + settings.TAX_RATE))


def show(cents):
    return f"{cents / 100} {settings.CURRENCY}"


def discount(cents, percent):
    return cents - cents * percent // 100
""",
    CART: """from shop import prices


class Cart:
    def __init__(self):
        self.lines = []

    def add(self, name, cents):
        self.lines.append((name, cents))

    def remove(self, name):
        self.lines = [line for line in self.lines if line[0] != name]

    def total(self):
        return prices.with_tax(sum(cents for _, cents in self.lines))
""",
    ORDERS: """from shop import settings

ORDERS = []


def place(cart):
    ORDERS.append(cart)
    return len(ORDERS)


def page(number):
    start = number * settings.PAGE_SIZE
    return ORDERS[start : start + settings.PAGE_SIZE]
""",
}
_LESSONS = [
    ("constraint", "Money is whole cents", "Never use floats for amounts: round once.", [PRICES]),
    ("pitfall", "Order numbers start at 1", "Invoices already sent rely on it.", [ORDERS]),
    ("convention", "Every change gets a changelog entry", "Put it under Unreleased.", []),
]
_TEST = "python -c 'import shop'"


class Player(Hooked):
    """An agent that keeps all that it is told."""

    def __init__(self, repo: Repo, role: str, host: str, hear: Callable[..., None]) -> None:
        super().__init__(repo, host)
        self.role, self._hear = role, hear

    def fire(self, name: str, payload: dict[str, Any]) -> Heard:
        heard = super().fire(name, payload)
        given = payload.get("tool_input", {})
        subject = given.get("command") or given.get("file_path") or payload.get("prompt", "")
        subject = subject.removeprefix(f"{self.repo.root}/")
        if text := heard.told or heard.refusal:
            self._hear(self, f"{payload.get('tool_name', name)} {subject}".strip(), text)
        return heard

    def begin(self, task: str) -> None:
        self.start()
        self.prompt(task)

    def change(self, path: str, old: str, new: str) -> None:
        self.read(path)
        self.edit(path, old, new)

    def add_after(self, path: str, line: str, new: str) -> None:
        self.change(path, line, f"{line}\n{new}")

    def commit(self, message: str, paths: str = "-A") -> None:
        self.run(f"git add {paths} && git commit -qm '{message}'")

    def finish(self, answer: str, *, leaves: bool = False) -> None:
        self.send("stop", last_assistant_message=answer)
        if leaves:
            self.send("end")


class Day:
    def __init__(self, app: Repo) -> None:
        self.app = app
        self.messages: list[tuple[Player, str, str]] = []  # who, at what, and the text
        self.checks: list[tuple[str, bool]] = []
        self._checked = 0

    def agent(self, role: str, repo: Repo | None = None, host: str = "claude") -> Player:
        return Player(repo or self.app, role, host, lambda *said: self.messages.append(said))

    def from_now(self) -> None:
        self._checked = len(self.messages)

    def must_hear(self, what: str, agent: Player, *words: str) -> None:
        """Checks that one line since `from_now` has all the words."""
        texts = [text for who, _, text in self.messages[self._checked :] if who is agent]
        lines = "\n".join(texts).splitlines()
        self.checks.append((what, any(all(w in line for w in words) for line in lines)))

    def person_commits(self, path: str, old: str, new: str, message: str) -> None:
        self.app.write(path, self.app.read(path).replace(old, new))
        self.app.git("commit", "-qam", message)


def alone(day: Day) -> None:
    """One agent, three sessions."""
    agent = day.agent("first session")
    agent.begin("Prices show as 12.5 EUR. Always show two decimals.")
    agent.change(
        PRICES,
        '    return f"{cents / 100} {settings.CURRENCY}"',
        '    return f"{cents // 100}.{cents % 100:02} {settings.CURRENCY}"',
    )
    agent.run(_TEST)
    with elbowroom.open(day.app.root, name="claude") as space:
        for kind, title, content, files in _LESSONS:
            space.save_knowledge(kind, title, content, files=files)
    agent.add_after(LOG, "- Add orders.", "- Show prices with two decimals.")
    agent.commit("Show two decimals")
    agent.finish("Prices have two decimals now. Still to do: negative amounts.", leaves=True)

    agent = day.agent("second session")
    agent.begin("Handle negative amounts when showing prices.")
    agent.add_after(
        PRICES, "def show(cents):", '    if cents < 0:\n        return "-" + show(-cents)'
    )
    agent.run(_TEST)
    agent.finish("Negative amounts get a leading minus.")
    agent.prompt("Thanks. Also let a cart be emptied.")
    agent.add_after(
        CART, "        self.lines = []", "\n    def clear(self):\n        self.lines = []"
    )
    agent.finish("Added Cart.clear. Nothing is committed yet.", leaves=True)

    agent = day.agent("third session")
    agent.begin("Review what is uncommitted, add a changelog entry and commit it.")
    for path in (PRICES, CART):
        agent.read(path)
    agent.add_after(LOG, "- Add orders.", "- Add `Cart.clear`.")
    agent.run(_TEST)
    agent.commit("Show negative amounts, and clear a cart")
    agent.finish("Committed.", leaves=True)


def in_one_checkout(day: Day) -> None:
    """Three agents in one checkout."""
    rename, receipts, docs = map(day.agent, ("rename", "receipts", "docs"))
    rename.begin("Rename prices.show to format_cents.")
    receipts.begin("Add a receipt for a cart.")
    docs.begin("Document the cart in the README.")
    docs.change("README.md", "Import `shop`.", "Make a `Cart`, add lines to it, and `place` it.")
    receipts.read(PRICES)
    receipts.write(
        "shop/receipts.py",
        "from shop import prices\n\n\ndef receipt(cart):\n    return prices.show(cart.total())\n",
    )
    day.from_now()
    rename.change(
        PRICES,
        'def show(cents):\n    if cents < 0:\n        return "-" + show(-cents)',
        'def format_cents(cents):\n    if cents < 0:\n        return "-" + format_cents(-cents)',
    )
    receipts.run(_TEST)
    day.must_hear("a rename breaks a new call: its author", rename, "breaks", "receipts.py")
    day.must_hear("a rename breaks a new call: the caller", receipts, "breaks", "format_cents")
    receipts.change(
        "shop/receipts.py",
        "    return prices.show(cart.total())",
        "    return prices.format_cents(cart.total())",
    )
    day.from_now()
    rename.commit("Rename show")
    day.must_hear("a commit would take others' work", rename, "README.md")
    rename.commit("Rename show", PRICES)
    docs.commit("Document the cart", "README.md")
    receipts.commit("Add receipts", "shop/receipts.py")
    rename.run("git log --oneline -3")

    docs.change(SETTINGS, "PAGE_SIZE = 20", "# Orders on one page.\nPAGE_SIZE = 20")
    receipts.change(SETTINGS, 'CURRENCY = "EUR"', 'CURRENCY = "EUR"\nSHOP_NAME = "Corner Shop"')
    day.from_now()
    receipts.run(f"git checkout {SETTINGS}")
    day.must_hear("a checkout would discard another's work", receipts, SETTINGS, "git checkout")
    receipts.commit("Name the shop, and explain the page size", SETTINGS)
    receipts.commit("Name the shop, and explain the page size", SETTINGS)
    receipts.run("git status --short")

    docs.add_after("README.md", "## Usage", "\nAmounts are whole cents.")
    day.app.write(".git/reset.sh", "git checkout -q -- .\n")
    day.from_now()
    rename.run("python -c \"import os; os.system('sh .git/reset.sh')\"")
    docs.read("README.md")
    day.must_hear("a script destroys work: who ran it", rename, "lost", "README.md")
    day.must_hear("a script destroys work: its author", docs, "lost", "README.md")
    docs.run(_command_in(day.messages[-1][2], "elbowroom rescue", "--restore"))
    docs.commit("Say that amounts are cents", "README.md")
    for agent in (rename, receipts, docs):
        agent.finish("Done and committed.", leaves=True)


def _command_in(text: str, first: str, last: str) -> str:
    start = text.find(first)
    return text[start : text.find(last, start) + len(last)] if start >= 0 else "true"


def _begin_features(day: Day, names: tuple[str, ...]) -> list[Player]:
    agents = [day.agent(name, day.app.worktree(name)) for name in names]
    for agent in agents:
        agent.begin(f"Add {agent.role} to the shop, with a changelog entry.")
    for agent in agents:
        name = agent.role
        agent.write(f"shop/{name}.py", f"def {name}_of(cart):\n    return len(cart.lines)\n")
        agent.add_after(INIT, "from shop.cart import Cart", f"from shop.{name} import {name}_of")
    for agent in agents:
        agent.add_after(LOG, "- Add orders.", f"- Add {agent.role}.")
    return agents


def entries_and_imports(day: Day) -> None:
    """Five agents in worktrees, who each add only a changelog entry and an import."""
    agents = _begin_features(day, ("coupons", "delivery", "gifts", "invoices", "loyalty"))
    for agent in agents:
        agent.commit(f"Add {agent.role}")
        agent.finish(f"Added {agent.role}.", leaves=True)


def in_worktrees(day: Day) -> None:
    """Five agents in worktrees, through to `land`."""
    agents = _begin_features(day, ("coupons", "delivery", "gifts", "invoices", "loyalty"))
    coupons, delivery, gifts, invoices, loyalty = agents
    total = "        return prices.with_tax(sum(cents for _, cents in self.lines))"
    coupons.change(CART, total, f"{total} - self.coupon")
    day.from_now()
    delivery.change(CART, total, f"{total} + 490")
    day.must_hear("two change one line: the second", delivery, "conflict", CART)
    coupons.commit("Add coupons")
    day.must_hear("two change one line: the first", coupons, "conflict", CART)
    delivery.edit(CART, f"{total} + 490", total)

    gifts.change(PRICES, "def discount(cents, percent):", "def reduced(cents, percent):")
    day.from_now()
    loyalty.read(PRICES)
    loyalty.write(
        "shop/loyalty.py",
        "from shop import prices\n\n\ndef loyalty_of(cart):\n"
        "    return prices.discount(cart.total(), 5)\n",
    )
    day.must_hear("a call of what another branch renamed", loyalty, "breaks", "reduced")

    invoices.change(SETTINGS, "TIMEOUT_SECONDS = 10", "TIMEOUT_SECONDS = 60")
    day.from_now()
    day.person_commits(SETTINGS, "TIMEOUT_SECONDS = 10", "TIMEOUT_SECONDS = 30", "Wait longer")
    invoices.run(_TEST)
    day.must_hear("the default branch changes the same line", invoices, "conflict", SETTINGS)
    invoices.commit("Add invoices")
    invoices.run("git rebase main")
    invoices.run(f"git checkout --theirs {SETTINGS} && git add -A")
    invoices.run("GIT_EDITOR=true git rebase --continue")

    exported = "from shop.orders import place"
    gifts.change(INIT, exported, "from shop.orders import place as place_order")
    day.from_now()
    delivery.change(INIT, exported, "from shop.orders import place as order")
    day.must_hear("a resolvable conflict becomes a real one", delivery, "conflict", INIT, "gifts")
    delivery.edit(INIT, "from shop.orders import place as order", exported)
    gifts.edit(INIT, "from shop.orders import place as place_order", exported)

    for agent in (delivery, gifts, loyalty):
        agent.run(_TEST)
        agent.commit(f"Add {agent.role}")
    for agent in agents:
        agent.finish(f"Added {agent.role}.")
    day.from_now()
    day.app.run("land", "--test", _TEST)
    unmerged = day.app.git("branch", "--no-merged", "main", "--format=%(refname:short)").split()
    day.checks.append(("`land` takes all but one side of the break", unmerged == ["loyalty"]))
    for agent in agents:
        agent.prompt("Is anything left to do?")
    day.must_hear("a branch did not land", loyalty, "did not land")
    loyalty.run("git merge main; elbowroom resolve && git commit -q --no-edit")
    loyalty.change(
        "shop/loyalty.py",
        "    return prices.discount(cart.total(), 5)",
        "    return prices.reduced(cart.total(), 5)",
    )
    loyalty.commit("Follow the rename")
    for agent in agents:
        agent.finish("Nothing is left.", leaves=True)
    landed = day.app.run("land", "--test", _TEST).returncode == 0
    works = subprocess.run(_TEST, shell=True, cwd=day.app.root).returncode == 0
    day.checks.append(("the last branch lands, and the shop runs", landed and works))
