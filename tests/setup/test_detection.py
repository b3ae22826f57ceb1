"""`init` and `doctor` take only the user's own programs and files for signs of a host."""

import json

import pytest

from elbowroom import hosts
from setup.settings import tree
from support.repos import Repo

HOOKS = "hooks/elbowroom.json"


@pytest.fixture
def in_vscode(monkeypatch):
    monkeypatch.setenv("ELBOWROOM_EDITOR", "vscode")


def found(command, *flags, **where):
    return json.loads(command("init", "--json", *flags, **where))["hosts"]


@pytest.mark.parametrize("scope", [[], ["--user"], ["--worktree"]])
def test_a_second_run_from_vs_code_finds_no_copilot_cli(command, in_vscode, home, tmp_path, scope):
    assert found(command, *scope) == ["vscode"]
    (home / ".copilot/ide").mkdir(parents=True)
    offer = tmp_path / "globalStorage/github.copilot-chat/copilotCli/copilot"
    offer.parent.mkdir(parents=True)
    offer.touch(0o755)
    before = tree(home)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(offer.parent), prepend=":")
        assert found(command, *scope) == ["vscode"]
    assert tree(home) == before
    report = command("doctor")
    assert "VS Code" in report and "hooks ran" in report and "Copilot CLI" not in report

    (home / ".copilot/config.json").write_text("{}")
    assert found(command, *scope) == ["copilot", "vscode"]


def test_doctor_outside_the_editor_misses_no_tools_of_copilot_cli(command, in_vscode, monkeypatch):
    command("init")
    monkeypatch.delenv("ELBOWROOM_EDITOR")
    assert "no tools" not in command("doctor")


@pytest.mark.parametrize("host", hosts.NAMES)
def test_our_files_are_no_sign_of_a_host(command, tmp_path, host):
    command("init", "--host", host)
    elsewhere = Repo.create(tmp_path / "elsewhere")
    assert "found no agent" in command("init", repo=elsewhere, status=2)


def test_a_file_of_ours_is_a_sign_once_the_host_writes_to_it(command, home, tmp_path):
    command("init", "--host", "gemini")
    file = home / ".gemini/settings.json"
    file.write_text(file.read_text().replace("{", '{"theme": "dark",', 1))
    assert found(command, repo=Repo.create(tmp_path / "elsewhere")) == ["gemini"]


@pytest.mark.parametrize("scope", [[], ["--user"], ["--worktree"]])
def test_a_host_that_was_named_once_is_kept_up_to_date(command, scope):
    command("init", "--host", "codex", "--host", "copilot", "--host", "pi", *scope)
    assert found(command, *scope) == ["copilot", "codex", "pi"]


@pytest.mark.parametrize("scope", [[], ["--user"]])
def test_both_of_vs_codes_agents_are_guarded_when_copilots_home_is_moved(
    command, in_vscode, home, monkeypatch, scope
):
    monkeypatch.setenv("COPILOT_HOME", str(home / "moved"))
    command("init", *scope)
    for folder in (".copilot", "moved"):
        assert "hook copilot preToolUse" in (home / folder / HOOKS).read_text()
    assert command("doctor").count("hooks ran") == 2
    command("init", "--undo", "--host", "copilot", *scope)
    assert tree(home) == {}
