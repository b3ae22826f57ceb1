import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from editors import vscode as harness
from support.browsers import chromium
from support.repos import Repo, numbered
from support.waiting import wait_for


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def vscode(browser, tmp_path_factory, tmp_path):
    """A fresh VS Code. A failed test shows the extension's log and the path of a screenshot.

    It ends before `tmp_path` goes: a window that loses its folder reloads, and may never close.
    """
    with harness.VSCode(browser, tmp_path_factory.mktemp("vscode")) as editor:
        yield editor
        editor.print_evidence()


class Stage(ExitStack):
    """The folder and the window that most tests use in turn, as opening one is slow."""

    def __init__(self, root):
        super().__init__()
        self.root, self.window = root, None


@pytest.fixture(scope="package")
def stage(browser, tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("stage")) as stage:
        yield stage


@pytest.fixture
def app(request, tmp_path):
    """A new repository. For the shared window, it takes the place of the last test's."""
    shared = "window" in request.fixturenames
    folder = cleared(request.getfixturevalue("stage"), tmp_path) if shared else tmp_path / "app"
    return Repo.create(folder, {"a.txt": numbered(), "b.txt": numbered(_1="b")})


def cleared(stage, tmp_path):
    folder, trash = stage.root / "app", Path(tempfile.mkdtemp(dir=tmp_path))
    if stage.window:
        stage.window.tidy()
    for entry in [*stage.root.iterdir(), *stage.root.glob("app/*")]:
        if entry != folder:
            entry.rename(trash / f"{entry.parent.name}-{entry.name}")
    return folder


@pytest.fixture
def window(request, stage, app, browser, tmp_path_factory):
    """A window on `app` with a new server. After a failure, the next test gets a new VS Code."""
    if stage.window:
        stage.window.command("elbowroom.restart")
    else:
        editor = stage.enter_context(harness.VSCode(browser, tmp_path_factory.mktemp("vscode")))
        editor.use_program()
        stage.window = editor.open(app.root)
    window, failures = stage.window, request.session.testsfailed
    stage.window = None
    wait_for(lambda: window.has_joined(app), "the window to join")
    yield window
    if request.session.testsfailed == failures:
        stage.window = window
    else:
        window.vscode.print_evidence()
        stage.close()
