"""Each real program, at a terminal: its dialogs, approvals and interruptions show as they are."""

import pytest

from elbowroom.hosts import failure_log
from elbowroom.repo.room import Room
from elbowroom.supervision import needs
from hosts import dialogs, model
from hosts.dialogs import QUESTION
from hosts.terminal import ENTER, ESC
from support.waiting import wait_for

pytestmark = pytest.mark.heavy


@pytest.fixture(params=["Claude", "Codex", "Gemini", "Copilot", "OpenCode"])
def cli(request, app, tmp_path):
    app.write("slow.sh", "touch ../started; until [ -e ../go ]; do sleep 0.1; done\n")
    app.commit()
    yield getattr(dialogs, request.param)(app, tmp_path / "home")
    (tmp_path / "go").touch()
    assert failure_log.since(0) == []


def shows(repo, state, question=""):
    standings = needs.overview(Room(repo.root, read_only=True)).standings
    return [(each.state, each.question) for each in standings] == [(state, question)]


def becomes(repo, state, question=""):
    wait_for(lambda: shows(repo, state, question), f"the state {state}")


def presses_until(terminal, keys, condition):
    """A program may drop a key that comes just as its dialog opens, or want one twice."""

    def tried():
        if not (is_done := condition()) and terminal.is_quiet():
            terminal.press(keys)
        return is_done

    wait_for(tried, f"the effect of {keys!r}")


def stays_done(terminal, repo):
    """A hook that comes after the interruption must not pass for new work."""
    wait_for(terminal.is_quiet)
    becomes(repo, "done")


def test_a_permission_a_command_and_both_kinds_of_question(cli, app, tmp_path, monkeypatch):
    monkeypatch.setattr(model, "DONE", "It is set up.\n\n**Should I add a migration too?**")

    def script():
        yield
        yield cli.guarded_shell("sh slow.sh")
        yield cli.ask()

    with cli.at_terminal(script()) as terminal:
        terminal.wait_for(cli.dialog)
        becomes(app, "permission", "Run sh slow.sh")
        presses_until(terminal, ENTER, (tmp_path / "started").exists)
        becomes(app, "working")
        (tmp_path / "go").touch()
        becomes(app, "answer", QUESTION)
        presses_until(terminal, ENTER, lambda: not shows(app, "answer", QUESTION))
        becomes(app, "answer", "Should I add a migration too?")


def test_esc_at_a_dialog_ends_the_wait(cli, app):
    def script():
        yield
        yield cli.guarded_shell("sh slow.sh")

    with cli.at_terminal(script()) as terminal:
        terminal.wait_for(cli.dialog)
        becomes(app, "permission", "Run sh slow.sh")
        presses_until(terminal, ESC, lambda: shows(app, "done"))
        stays_done(terminal, app)


def test_an_interrupted_command_is_no_work(cli, app, tmp_path):
    def script():
        yield
        yield cli.guarded_shell("sh slow.sh")

    with cli.at_terminal(script()) as terminal:
        terminal.wait_for(cli.dialog)
        presses_until(terminal, ENTER, (tmp_path / "started").exists)
        becomes(app, "working")
        presses_until(terminal, cli.interrupt, lambda: shows(app, "done"))
        stays_done(terminal, app)
