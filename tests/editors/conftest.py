import pytest

from editors import vscode as harness


@pytest.fixture
def vscode(tmp_path_factory):
    """A fresh VS Code. A failed test shows the extension's log and the path of a screenshot."""
    home = tmp_path_factory.mktemp("vscode")
    with harness.chromium() as browser, harness.VSCode(browser, home) as editor:
        yield editor
        print(editor.log())
        for number, page in enumerate(browser.contexts[0].pages):
            page.screenshot(path=home / f"window-{number}.png")
            print(home / f"window-{number}.png")
