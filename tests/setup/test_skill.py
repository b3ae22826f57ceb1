"""Each host finds the skill once, in every worktree."""

import re
import subprocess

import pytest

from elbowroom.setup import settings_file
from setup.settings import tree
from support.repos import Repo

CLAUDE, AGENTS = (f"{folder}/skills/elbowroom/SKILL.md" for folder in (".claude", ".agents"))


def skills(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("SKILL.md")}


def test_it_is_in_the_home_folder_while_a_host_that_reads_it_has_hooks(
    command, app, home, tmp_path
):
    elsewhere = Repo.create(tmp_path / "elsewhere")
    command("init", "--host", "claude", "--host", "codex")
    command("init", "--host", "gemini", repo=elsewhere)
    assert (skills(home), skills(app.root)) == ({CLAUDE, AGENTS}, set())
    command("init", "--undo")
    assert skills(home) == {AGENTS}
    assert "(skill for Gemini CLI)" in command("init", "--undo", repo=elsewhere)
    assert skills(home) == set()


@pytest.mark.parametrize(
    ("host", "variable", "folder"),
    [("copilot", "COPILOT_HOME", "skills"), ("gemini", "GEMINI_CLI_HOME", ".agents/skills")],
)
def test_it_follows_a_hosts_moved_home(command, home, monkeypatch, host, variable, folder):
    monkeypatch.setenv(variable, str(home / "moved"))
    command("init", "--host", host)
    assert skills(home) == {f"moved/{folder}/elbowroom/SKILL.md"}


def test_cursor_makes_do_with_claudes(command, home):
    command("init", "--host", "cursor")
    assert skills(home) == {AGENTS}
    command("init", "--host", "claude")
    assert skills(home) == {CLAUDE}
    command("init", "--undo", "--host", "claude")
    assert skills(home) == {AGENTS}


@pytest.mark.parametrize("scope", [[], ["--user"]])
def test_the_worktrees_own_go_unless_they_are_edited_or_committed(command, app, other, scope):
    both = ("--host", "claude", "--host", "codex")
    for repo in (app, other):
        command("init", "--worktree", *both, repo=repo)
    app.write(CLAUDE, edited := app.read(CLAUDE) + "My own rule.\n")
    app.git("add", "--force", AGENTS)
    app.git("commit", "-qm", "Share the skill")
    assert f"{CLAUDE} may have changes of yours" in command("init", *both, *scope)
    assert (skills(app.root), skills(other.root)) == ({CLAUDE, AGENTS}, set())
    assert app.read(CLAUDE) == edited
    assert CLAUDE in app.git("status", "--short", "--untracked-files=all")


def test_a_worktrees_own_stays_if_the_home_folder_cannot_take_one(command, app, home):
    command("init", "--worktree", "--host", "codex")
    (home / ".agents").write_text("a file, so nothing can be written below it")
    command("init", "--host", "codex", status=2)
    assert skills(app.root) == {AGENTS}


def test_it_names_a_command_that_runs_off_the_path(command, home):
    command("init", "--host", "claude")
    [program] = re.findall(r"in its place: `(.*)`", (home / CLAUDE).read_text())
    assert subprocess.run(f"{program} --version", shell=True, capture_output=True).returncode == 0


def test_it_is_known_as_unedited_without_a_receipt(command, home, isolated_user):
    command("init", "--host", "claude")
    for receipt in isolated_user.rglob("init/*.json"):
        receipt.unlink()
    command("init", "--undo")
    assert skills(home) == set()


def test_an_unedited_one_is_upgraded(command, home, monkeypatch):
    command("init", "--host", "claude")
    monkeypatch.setattr(settings_file, "skill", lambda: b"The next release's")
    assert "of yours" not in command("init", "--host", "claude")
    assert (home / CLAUDE).read_text().startswith("The next release's")


def test_a_home_folder_that_is_a_repository_keeps_the_users_files(command, home, tmp_path):
    dotfiles = Repo.create(home)
    command("init", "--host", "gemini", repo=dotfiles)
    command("init", "--host", "gemini")
    files = tree(home / ".gemini") | tree(home / ".agents")
    assert {home / ".gemini/settings.json", home / AGENTS} <= files.keys()
    for flags in (["--host", "gemini"], ["--undo"]):
        command("init", *flags, repo=dotfiles)
        assert tree(home / ".gemini") | tree(home / ".agents") == files
