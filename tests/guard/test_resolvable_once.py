"""A conflict that `resolve` settles costs an agent one line, and hides no real one."""

import pytest

from support.hooked import SILENCE
from support.in_process import InProcess

CODE = "import abc\nimport sys\n\n\ndef f(a):\n    a += 1\n    return a\n"
LOG = "# Changelog\n\n- First.\n"


@pytest.fixture
def agents(app):
    app.write("m.py", CODE)
    app.write("CHANGELOG.md", LOG)
    app.commit()
    return [InProcess(app.worktree(name)).at_work() for name in ("ann", "bob", "cid")]


def add_import(agent, name):
    return agent.edit("m.py", "import abc", f"import abc\nimport {name}").told


def test_one_line_for_a_file_whoever_joins(app, agents):
    told = {agent: [] for agent in agents}
    for number, agent in enumerate(agents):
        told[agent] += [agent.read("m.py").told, add_import(agent, f"m{number}")]
        told[agent] += [agent.read("CHANGELOG.md").told]
        told[agent] += [agent.edit("CHANGELOG.md", "- First.", f"- First.\n- No {number}.").told]
    app.write("CHANGELOG.md", f"{LOG}- On main.\n")
    app.commit()
    for number, agent in enumerate(agents):
        told[agent] += [agent.read("m.py").told, add_import(agent, f"n{number}")]
        told[agent] += [agent.run("git commit -qam mine").told, agent.prompt().told]
    for texts in told.values():
        lines = "\n".join(filter(None, texts)).splitlines()
        assert all("Carry on" in line for line in lines)
        assert [sum(path in line for line in lines) for path in ("m.py", "CHANGELOG.md")] == [1, 1]


@pytest.mark.parametrize("first_heard", ["at its edit", "in its summary"])
def test_both_hear_when_it_becomes_a_real_conflict(agents, first_heard):
    ann, bob, _ = agents
    add_import(ann, "os")
    assert "Carry on" in add_import(bob, "re")
    heard = ann.prompt() if first_heard == "at its edit" else ann.start("compact")
    assert "m.py" in heard.told
    assert ann.edit("m.py", "import sys", "import sys as one") == SILENCE
    for told in (bob.edit("m.py", "import sys", "import sys as two").told, ann.prompt().told):
        assert "conflict m.py" in told and "keep off" in told and "Carry on" not in told


def test_many_resolvable_conflicts_do_not_crowd_out_a_real_one(app):
    paths = [f"a{number}.py" for number in range(8)]
    for path in paths:
        app.write(path, CODE)
    app.commit()
    agent, other = InProcess(app).at_work(), app.worktree("other")
    agent.edit("b.txt", "line 5", "mine")
    other.change("b.txt", 5)
    for path in paths:
        app.write(path, CODE.replace("abc", "abc\nimport os"))
        other.write(path, CODE.replace("abc", "abc\nimport re"))
    lines = agent.prompt().told.splitlines()
    assert "conflict b.txt:5" in lines[0] and all(path in lines[-1] for path in paths)


@pytest.mark.parametrize(
    ("path", "after"), [("m.py", "    a += 1"), ("a.txt", "line 5")], ids=["statement", "text"]
)
def test_additions_that_resolve_may_not_keep_are_still_mentioned(agents, path, after):
    ann, bob, _ = agents
    ann.edit(path, after, f"{after}\n    a *= 2")
    assert "heads-up" in bob.read(path).told
    told = bob.edit(path, after, f"{after}\n    a -= 3").told
    assert "+    a *= 2" in told and "keep both" in told and "keep off" not in told
