"""Lives through the day of docs/guide.md, and holds what the page shows against what happens."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import services
from support.hooked import Hooked, understood
from support.repos import ELBOWROOM, Repo
from support.waiting import wait_for

PAGE = (Path(__file__).parents[2] / "docs/guide.md").read_text(encoding="utf-8")
HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
SHOP = {
    "auth.py": "from accounts import check\n\n\ndef log_in(user):\n"
    "    return check(user, timeout=5)\n",
    "TODO.md": "Sell socks\n",
    "tidy.sh": "git checkout -q -- TODO.md\n",
    "CHANGELOG.md": "# Changelog\n\n- Open the shop\n",
    "cart.py": "import json\n\n\ndef total(prices):\n    return sum(prices)\n",
    "test_shop.py": "import sys\n\nfrom cart import total\n\nif total([1.5, 2]) != 3.5:\n"
    '    sys.exit(f"total([1.5, 2]) is {total([1.5, 2])}, not 3.5")\n',
}
SUM = "    return sum(prices)"
# For each branch: its agent, its import, and what becomes of that line.
EVENING = {
    "coupons": ("claude", "secrets", f"{SUM}\n\n\ndef coupon():\n    return secrets.token_hex(4)"),
    "receipts": ("codex", "time", f"{SUM}\n\n\ndef receipt():\n    return time.ctime()"),
    "rounding": ("gemini", "math", "    return math.floor(sum(prices))"),
}


class InstalledAgent(Hooked):
    """Runs the hook commands that `init` wrote for its host, where their matchers apply."""

    def fire(self, name, payload):
        settings = json.loads((Path.home() / HOOK_FILES[self.host]).read_bytes())
        [group] = settings["hooks"][name]
        tool = payload.get("tool_name")
        assert not tool or re.search(group.get("matcher", "").strip("*"), tool), tool
        [hook] = group["hooks"]
        command = (
            [hook["command"], *hook["args"]] if "args" in hook else ["sh", "-c", hook["command"]]
        )
        sent = json.dumps(payload).encode()
        done = subprocess.run(command, input=sent, cwd=self.repo.root, capture_output=True)
        assert done.returncode == 0, done.stderr
        return understood(self.host, name, json.loads(done.stdout))


def without_ids_and_times(text):
    text = re.sub(r"\b[0-9a-f]{7,}\b", "ID", text.replace(str(Path.home()), "/home/dev"))
    text = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "DATE", text)
    return re.sub(r"\b\d+m ago", "0m ago", text).strip()


class Reader:
    """Goes through the page's code blocks in their order."""

    def __init__(self, repo):
        self.repo = repo
        self.blocks = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)

    def _next(self, language):
        found, text = self.blocks.pop(0)
        assert found == language, text
        return text

    def types(self, status=0, with_progress=False):
        """Progress goes to stderr, and a terminal keeps none of it."""
        for example in re.split(r"^\$ ", self._next("console"), flags=re.MULTILINE)[1:]:
            command, _, shown = example.partition("\n")
            done = subprocess.run(
                ["sh", "-c", command if with_progress else f"exec 2>&1; {command}"],
                cwd=self.repo.root,
                stdout=subprocess.PIPE,
                encoding="utf-8",
            )
            assert without_ids_and_times(done.stdout) == without_ids_and_times(shown), command
            assert done.returncode == status, command

    def sees(self, told):
        assert without_ids_and_times(told) == without_ids_and_times(self._next("text"))

    def edit(self):
        old, new = self._next("diff").splitlines()
        return "auth.py", old.removeprefix("-"), new.removeprefix("+")


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A repository in a scratch home, with `elbowroom` on PATH and no agent's program."""
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("bash", "cat", "git", "grep", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    (programs / "python3").symlink_to(os.path.realpath(sys.executable))
    (programs / "elbowroom").write_text(f'#!/bin/sh\nexec {shlex.join(ELBOWROOM)} "$@"\n')
    (programs / "elbowroom").chmod(0o755)
    monkeypatch.setenv("PATH", os.fspath(programs))
    monkeypatch.setenv("HOME", os.fspath(tmp_path / "home"))
    return Repo.create(tmp_path / "home/shop", SHOP)


def start_service(repo):
    """On a busy machine, the hook that starts the service may give up before it is answered."""
    InstalledAgent(repo).send("end")
    wait_for(lambda: services.of(repo))


def start_agents():
    rows = re.findall(r"^\| `(\w+)` \| `~/([\w-]+)`.*? \| (.+) \|$", PAGE, re.MULTILINE)
    for host, folder, task in rows:
        agent = InstalledAgent(Repo(Path.home() / folder), host)
        summary = agent.start().told
        agent.prompt(task)
        yield agent, summary


def work_in_the_evening(shop):
    # Branches land in the order of their dates, which count whole seconds.
    earlier = int(shop.git("log", "-1", "--format=%ct", "retries"))
    wait_for(lambda: time.time() > earlier + 1.1)
    for branch, (host, module, ending) in EVENING.items():
        agent = InstalledAgent(shop.worktree(branch), host)
        agent.start()
        agent.prompt(f"Add {branch}")
        agent.edit("CHANGELOG.md", "- Open the shop", f"- Open the shop\n- Add {branch}")
        agent.edit("cart.py", "import json", f"import json\nimport {module}")
        agent.edit("cart.py", SUM, ending)
        agent.run(f"git commit -am 'Add {branch}'")
        agent.send("stop")
        yield agent


def test_the_day_goes_as_the_guide_shows(shop):
    reader = Reader(shop)
    reader.types()  # init
    reader.types()  # the worktrees
    start_service(shop)
    (claude, _), (codex, _), (gemini, summary) = start_agents()
    reader.sees(summary)
    claude.edit(*reader.edit())
    reader.types()  # status

    reader.sees(codex.edit(*reader.edit()).told)
    assert "conflict auth.py:5" in claude.prompt().told
    reader.types(status=1)  # check
    reader.types()  # the note
    reader.sees(codex.read("TODO.md").told)

    reader.types()  # diff and why

    reader.types()  # two ideas
    reader.sees(gemini.run("sh tidy.sh").told)
    reader.types()  # rescue
    reader.sees(gemini.run("git reset --hard").refusal)

    for agent in (claude, codex):
        agent.run("git commit -am 'Change the login'")
        agent.send("stop")
    reader.types(status=1)  # plan
    reader.types()  # the merge
    reader.sees(codex.prompt().told)
    codex.send("stop")

    *finished, rounding = work_in_the_evening(shop)
    reader.types(status=1, with_progress=True)  # land
    reader.sees(rounding.prompt().told)
    reader.types()  # the merged files
    for agent in (claude, codex, *finished):
        agent.send("end")
    reader.types(with_progress=True)  # tidy
    assert reader.blocks == []
