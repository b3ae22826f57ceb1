"""The hover that says who wrote a line."""

from playwright.sync_api import expect

from editors.scenes import FILE, MARKS, MARKUP
from support.hooked import Hooked
from support.waiting import wait_for

pytestmark = MARKS


def test_the_end_of_an_agents_line_says_why_it_is_here(window, app):
    claude = Hooked(app)
    claude.prompt("Lock an account after five failed logins, and tell its owner by mail")
    claude.edit(FILE, "line 8", "attempts += 1")
    claude.send("stop", last_assistant_message="Accounts now lock after five attempts.")
    claude.prompt(MARKUP)
    claude.edit(FILE, "line 16", "warn_owner()")
    claude.send("stop")
    app.commit("Lock accounts")
    window.type(FILE, 2, " # unsaved")

    def point_at_the_end_of(text, expected):
        def shows():
            line = window.page.locator(".view-line", has_text=text).locator("span").first
            box = line.bounding_box()
            window.page.mouse.move(0, 0)
            window.page.mouse.move(box["x"] + box["width"] + 2, box["y"] + 8, steps=3)
            try:
                expect(window.hover).to_contain_text(expected, timeout=3000)
            except AssertionError:
                return False
            return True

        wait_for(shows, "the hover")

    point_at_the_end_of("attempts", "Lock an account after five failed logins")
    expect(window.hover).to_contain_text("Written by claude-1")
    window.picture("why")
    point_at_the_end_of("warn_owner", MARKUP)
    expect(window.hover.locator("a, b, .codicon-zap")).to_have_count(0)
