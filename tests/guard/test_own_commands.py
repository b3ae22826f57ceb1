"""An agent's `resolve`, `land` and `tidy` count as the git commands that they stand for."""

import pytest

from elbowroom.guard.shell import script
from support import stopped
from support.hooked import SILENCE
from support.in_process import InProcess, lost, room_of
from support.two_agents import ann, bob, no_service  # noqa: F401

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
