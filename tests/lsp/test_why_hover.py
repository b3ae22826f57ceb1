"""The hover that says who wrote a line."""

import pytest
from markdown_it import MarkdownIt

from support.in_process import InProcess


@pytest.fixture
def written(app):
    agent = InProcess(app)
    agent.prompt("Retry the upload three times")
    agent.edit("a.txt", "line 2", "retry('😀')")
    agent.send("stop", last_assistant_message="See [this](command:evil) <b>now</b> $(zap)")
    return app.commit()


def test_it_is_only_at_the_end_of_an_agents_line_and_follows_typing(app, written, editor):
    window, file = editor(app), app / "a.txt"
    window.open(file)
    shown = window.hover(file, 2, 11)
    assert shown.splitlines()[:2] == [
        f"Written by **claude-1** · just now · ` {written[:7]} `  ",
        "Asked: “Retry the upload three times”  ",
    ]
    inline = MarkdownIt().parseInline(shown)[0].children
    assert {"link_open", "html_inline"}.isdisjoint(token.type for token in inline)
    assert "$(zap)" in [token.content for token in inline if token.type == "code_inline"][-1]
    for line, character in ((2, 0), (2, 10), (1, 6), (301, 0), (999, 0)):
        assert window.hover(file, line, character) is None
    window.type(file, 1, "unsaved\n", wait=False)
    assert [window.hover(file, line, 11) for line in (1, 2, 3)] == [None, None, shown]
    window.type(file, 3, "mine ", wait=False)
    assert window.hover(file, 3, 16) is None


def test_it_can_be_turned_off(app, written, editor):
    window = editor(app, options={"whyHover": False})
    window.open(app / "a.txt")
    assert window.hover(app / "a.txt", 2, 11) is None
