"""What looking for breaks costs: at a keystroke, in a hook, and in a cold check."""

import json
import subprocess
import sys
from functools import partial

from editing import ROUNDS, until_warned
from hooks import beside_baseline
from measure import ratio, report, spread, timed
from support.editor import Editor
from support.hooked import Hooked
from world import World, module

USER, USED = "shop/part0.py", "shop/part1.py"
CHECK = "import sys; from elbowroom.cli import main; sys.argv[1:] = ['check', '--json']; main()"
SWITCHED_OFF = """
from elbowroom import deferring
deferring.begin()
from elbowroom.collisions.check import Check
assert Check._breaks
Check._breaks = lambda *_: ((), ())
"""


def measure(world: World) -> None:
    user, changer = world.app, world.others[0]
    _cold(world, "with new calls and optional parameters")
    user.write(USED, module(1).replace("def step1_0", "def renamed"))
    _cold(world, "with a rename too")
    user.git("checkout", USED)
    changer.write(USED, module(1).replace("def step1_", "def stage1_"))
    changer.write(USER, module(0).replace("after.step1_", "after.stage1_"))
    _keystrokes(world)
    agent = Hooked(user)
    agent.read(USER)

    def edit(path: str, number: int, function: str) -> bytes:
        old = f"    return total + {number}\n"
        new = f"{old}\n\nfrom shop import part1\nADDED = part1.{function}({number})\n"
        tool, arguments = agent.edit_call(path, old, new)
        return json.dumps(agent.payload("before", tool_name=tool, tool_input=arguments)[1]).encode()

    for what, path in (("", "shop/part3.py"), (", in a file that they changed too", USER)):
        calling = partial(lambda path, n: edit(path, n, f"step1_{n}"), path)
        beside_baseline(f"hook with a new break{what}", calling, b"breaks")
    changer.git("checkout", USER, USED)
    beside_baseline(
        "hook before an edit of source, nothing to say", lambda n: edit(USER, n, "step1_0"), b"{}"
    )
    agent.send("end")


def _cold(world: World, work: str) -> None:
    def run(program: str) -> None:
        done = subprocess.run(
            [sys.executable, "-c", program], cwd=world.app.root, capture_output=True
        )
        assert done.returncode in (0, 1) and not done.stderr, done.stderr

    times = [
        (timed(partial(run, CHECK)), timed(partial(run, SWITCHED_OFF + CHECK))) for _ in range(7)
    ]
    report(f"cold check {work}, against seeking no breaks", ratio(*zip(*times, strict=True)))


def _keystrokes(world: World) -> None:
    """I call what they have renamed. Then I rename what they have begun to call."""
    mine, root = Editor(world.app), world.app
    world.others[1].write("shop/new.py", "from shop import part2\n\npart2.step2_0(1)\n")
    drafts = {
        "my call": (USER, module(0) + "\n\nafter.step1_3(NUMBER)\n"),
        "my rename": ("shop/part2.py", module(2).replace("step2_0(", "otherNUMBER(")),
    }
    try:
        for what, (path, draft) in drafts.items():
            mine.open(file := root / path)
            edits = [{"text": draft.replace("NUMBER", str(n))} for n in range(ROUNDS // 2)]
            undo = partial(mine.reload, file)
            times = [until_warned(mine, file, partial(mine.change, file, e), undo) for e in edits]
            report(f"keystroke to a warning of a break, at {what}", spread(times[1:]))
    finally:
        mine.quit()
        (world.others[1] / "shop/new.py").unlink()
