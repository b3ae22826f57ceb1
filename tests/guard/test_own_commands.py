"""An agent's `resolve`, `land` and `tidy` count as the git commands that they stand for."""

import pytest

from elbowroom.guard.shell import script
from support import landing, stopped
from support.hooked import SILENCE
from support.in_process import InProcess, lost, room_of
from support.tidying import branches
from support.two_agents import no_service  # noqa: F401

TIDY = ["worktree", "branch"]


def read(repo, line, **options):
    with room_of(repo) as room:
        return script.read(room, line, str(repo.root), **options)


def test_however_it_is_spelled(app, other):
    for line in (
        "elbowroom tidy --yes",
        "elbowroom tidy --json --y",
        "/opt/bin/elbowroom -C . tidy --yes",
        "python3.12 -I -m elbowroom tidy --yes",
        "python -melbowroom tidy --undo",
        "env A=1 timeout 9 sh -c 'elbowroom tidy $FLAGS'",
        r"""pwsh -c "& 'C:\Tools\Elbowroom.exe' tidy --yes" """,
        "uv run elbowroom tidy --yes",
        "uvx --from elbowroom elbowroom tidy --yes",
    ):
        assert read(app, line).git_verbs == TIDY, line
    for line in (
        r"& C:\Python\python.exe -m elbowroom tidy --yes",
        "py -3 -m elbowroom tidy --yes",
    ):
        found = read(app, line, powershell=True)
        assert (found.git_verbs, found.runs_unknown) == (TIDY, False), line
    assert read(app, f"elbowroom land --test 'make -C x' -C {other.root}").folders == [
        str(other.root)
    ]
    for line in ("echo elbowroom land", "mkdir elbowroom land", "elbowroom note land"):
        assert read(app, line).git_verbs == [], line


def test_what_only_looks_passes_freely(app):
    for words in ("tidy", "tidy --json", "resolve --dry-run", "resolve --dry", "land --help"):
        assert not read(app, f"elbowroom {words}").could_write, words
    dry = read(app, "elbowroom land --undo --dry-run")
    assert (dry.git_verbs, dry.steps, dry.files) == ([], [], [])


@pytest.fixture
def diverged(tmp_path):
    return stopped.diverged(tmp_path / "app", {"a.py": stopped.RESOLVABLE, "b.py": "x = 1\n"})


@pytest.mark.parametrize("lines", [["git merge theirs", "{}"], ["git merge theirs; {}"]])
def test_resolve_makes_nobody_an_author_and_reports_no_loss(diverged, lines):
    first, second = (InProcess(diverged).at_work() for _ in range(2))
    for line in lines:
        assert first.run(line.format("elbowroom resolve")) == SILENCE
    assert diverged.read("a.py") == stopped.RESOLVED
    assert lost(diverged) == []
    assert second.ask("git restore --source HEAD a.py") == ""


def test_resolve_keeps_the_author_of_stashed_lines_and_stages_them_only_if_repeated(diverged):
    first, second = (InProcess(diverged).at_work() for _ in range(2))
    diverged.git("switch", "--detach", "base")
    first.edit("a.py", "import abc", "import abc\nimport sys")
    first.run("git stash")
    diverged.git("switch", "main")
    first.run("git stash pop")
    assert second.run("elbowroom resolve b.py").refusal == ""
    assert "would sweep in uncommitted work of claude-1" in second.run("elbowroom resolve").refusal
    assert second.run("elbowroom resolve") == SILENCE
    assert diverged.read("a.py") == stopped.RESOLVED
    assert lost(diverged) == []
    assert "work of claude-1" in second.ask("git restore --source HEAD a.py")


@pytest.fixture
def workers(app):
    """Two agents that have stopped, each with a commit that adds to the changelog."""
    app.write(landing.LOG, landing.changelog())
    app.commit()
    agents = [InProcess(app.worktree(name)).at_work() for name in ("one", "two")]
    for number, agent in enumerate(agents):
        agent.edit(landing.LOG, "- Start", f"- Start\n- Entry number {number}")
        agent.write(f"new{number}.py", f"def new_{number}():\n    return {number}\n")
        agent.run(f"git add -A && git commit -m 'Add {number}'")
        agent.send("stop")
    return agents


def hears_of_harm(agent):
    told = agent.prompt().told
    agent.send("stop")
    return any(word in told for word in ("lost", "dropped", "rewrote"))


@pytest.mark.parametrize("flags", ["", "--squash"])
def test_landing_undoing_and_tidying_alarm_nobody(app, workers, flags):
    lead = InProcess(app, "codex").at_work()
    app.write("notes.txt", "a person's\n")
    start = app.git("rev-parse", "main")
    assert lead.run(f"elbowroom land {flags}") == SILENCE
    assert app.read(landing.LOG).count("Entry number") == 2
    assert "a commit of claude-2" in lead.ask("git reset --keep HEAD~")

    assert lead.run("elbowroom land --undo --dry-run") == SILENCE
    refusal = lead.run("elbowroom land --undo").refusal
    assert "would take one, two off main, with commits of claude-1." in refusal
    assert lead.run("elbowroom land --undo") == SILENCE
    assert app.git("rev-parse", "main") == start
    assert not any(map(hears_of_harm, workers))

    lead.run(f"elbowroom land {flags}")
    for agent in workers:
        agent.send("end")
    assert lead.run("elbowroom tidy --yes") == SILENCE
    assert branches(app) == ["main"]
    assert not hears_of_harm(lead)
    assert lost(app) == []
    assert "work of a person" in lead.ask("git clean -f")


def test_only_its_own_landing_of_its_own_work_is_undone_without_a_refusal(app, workers):
    app.git("config", "merge.ff", "false")
    agent, start = workers[0].at_work(), app.git("rev-parse", "main")
    assert agent.run("elbowroom land one").refusal == ""
    assert app.git("rev-parse", "main^2") == app.git("rev-parse", "one")
    assert agent.run("elbowroom land --undo").refusal == ""
    assert app.git("rev-parse", "main") == start
    landing.land(app, "one")
    refusal = agent.run(f"python -m elbowroom -C {app.root} land --undo").refusal
    assert "would take one off main, which your user landed." in refusal
    assert app.git("rev-parse", "main") != start
