"""The handover keeps what is open, and leaves out thanks and old work."""

import pytest

from elbowroom import limits
from elbowroom.agents import open_work
from support.in_process import InProcess

TASK = "Add a duration type that parses 90s and 5m"
REPORT = "I looked at the parser and changed how it reads a unit. " * 60
OPEN = "Added. Still to do: reject junk input, and write the docs."


@pytest.mark.parametrize(
    ("message", "items"),
    [
        (OPEN, ["reject junk input", "write the docs."]),
        ("Done.\r\n\r\n## Next steps\r\n\r\n1. Ship it\r\n2. Tag\r\n\r\nBye.", ["Ship it", "Tag"]),
        ("**Remaining work**\n- Docs\n\n**Changed**\n- a.py", ["Docs"]),
        ("It works. Here is what's left:\n* the CLI\n* the API", ["the CLI", "the API"]),
        ("- [x] Parse\n- [ ] Format", ["Format"]),
        ("It parses. I haven't run the slow tests.", ["I haven't run the slow tests."]),
        ("Weeks aren't supported yet. Days are.", ["Weeks aren't supported yet."]),
        ("TODO: parse h, m and s", ["parse h, m and s"]),
        ("Fertig. Noch offen: die Migration", ["die Migration"]),
        ("Nothing left to do. Remaining: none.", []),
        ("I removed the TODO, and the remaining tests pass.", []),
        ("Pending orders now expire: see the job. I haven't touched the API.", []),
        ("Fixed the remaining failures:\n- a\n- b", []),
        ("```\n# TODO: not yet\n```\nThe `still to do` label is red.", []),
    ],
)
def test_open_work_is_found_in_a_message(message, items):
    assert open_work.read(message).open == items


def turn(agent, prompt, message, path=None):
    agent.prompt(prompt)
    if path:
        agent.write(path, f"{prompt}\n")
    agent.send("stop", last_assistant_message=message)
    return agent


def handover(repo):
    agent = InProcess(repo, "codex")
    told = agent.start().told
    agent.send("end")
    return told.partition("\n")[2]


@pytest.mark.parametrize(
    "thanks",
    [
        ("thanks, that's all for now", "You're welcome!"),
        ("Thank you, that saved my whole afternoon!", "You're welcome! Ping me any time."),
        ("Great work. I'm off for today", "Have a good evening!"),
        ("merci beaucoup", "Avec plaisir !"),
    ],
)
def test_open_work_outlasts_a_follow_up_and_thanks(app, thanks):
    agent = turn(InProcess(app), TASK, f"{OPEN} Do you want days too?", "d.py")
    said = "Perfect! Days work. Let me know if you need anything else. Should weeks count too?"
    turn(agent, "Great, thanks! Add days, and expand the docstring", said, "d.py")
    turn(agent, *thanks).send("end")
    assert handover(app) == (
        f'Handover: claude-1 stopped 0m ago.\n- First asked: "{TASK}"\n'
        '- Asked: "Add days, and expand the docstring"\n- Said: "Days work."\n'
        '- Left open: "reject junk input; write the docs"\n'
        '- Unanswered: "Should weeks count too?"\n- Still uncommitted: d.py'
    )


def test_what_was_done_or_answered_is_no_longer_open(app):
    agent = turn(InProcess(app), TASK, f"{OPEN} Do you want days too?", "d.py")
    turn(agent, "no thanks", "Fine.")
    assert "days" not in handover(app)
    turn(agent, "Now deal with bad strings", "Junk inputs are rejected.", "d.py").send("end")
    assert '- Left open: "write the docs"\n' in handover(app)
    app.commit()
    turn(InProcess(app, "gemini"), "Add a logo to the docs", "", "logo.svg").send("end")
    assert 'left open: "write the docs"' in handover(app)
    turn(InProcess(app), "carry on", "Done.", "README").send("end")
    assert "write the docs" not in handover(app)


@pytest.mark.parametrize("after", ["", f"\n\n{REPORT}"])
def test_a_long_message_loses_none_of_its_list(app, after):
    steps = [
        f"Step {n} is to handle one more of the units that a person may type" for n in "123456"
    ]
    message = f"{REPORT}\n\nNext steps:\n" + "\n".join(f"- {step}" for step in steps) + after
    assert len(open_work.shortened(message, limits.TURN_CHARS)) <= limits.TURN_CHARS
    turn(InProcess(app), TASK, message, "d.py").send("end")
    told = handover(app)
    assert all(told.count(step[:6]) == 1 for step in steps), told


@pytest.mark.parametrize("message", ["Added.", OPEN])
def test_work_from_five_merges_ago_is_not_the_latest(app, agent, message):
    first = InProcess(app)
    first.prompt(TASK)
    first.edit("a.txt", "line 5", "90s")
    first.run("git commit -qam 'Parse durations'")
    first.send("stop", last_assistant_message=message)
    first.send("end")
    chat = InProcess(app, "gemini")
    for number in range(5):
        if number == 2:
            assert "Handover: claude-1 stopped 0m and 2 commits ago." in handover(app)
        app.git("checkout", "-qb", f"b{number}")
        app.write(f"{number}.txt", "new\n")
        app.commit()
        app.git("checkout", "-q", "main")
        app.git("merge", "-q", "--no-ff", "--no-edit", f"b{number}")
    turn(chat, "hi", "Hello! How can I help?").send("end")
    earlier = f'Earlier work: claude-1 stopped 0m and 5 commits ago, asked "{TASK}"'
    undone = f'{earlier}; left open: "reject junk input; write the docs"'
    assert handover(app) == (undone if message == OPEN else "")
    assert earlier in agent(app).call("resume_project")
