"""The timeline hides nothing, and shows values as they were logged."""

import pytest
from playwright.sync_api import expect

from support.hooked import Hooked
from web import seeds

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("dashboard")]


def test_the_count_newer_back_and_a_most_edited_file(page, room, served):
    with room.space.transaction():
        for number in range(110):
            name = "a.txt" if number < 25 else f"src/{number}/a.txt"
            seeds.event(room, {"file_path": name}, action="file_edit")
        seeds.event(room, {"prompt": "Mend the login"}, action="turn_prompt")
    page.goto(f"{served.url}#overview")
    page.get_by_role("region", name="Most edited files").get_by_role("link").first.click()
    tally = page.locator(".tally")
    expect(tally).to_have_text("25 events")
    expect(page.locator(".event")).to_have_count(25)

    page.goto(page.url.partition("#")[0] + "#timeline")
    for link, first, last in [("Older", 51, 100), ("Older", 101, 110), ("Newer", 51, 100)]:
        page.get_by_role("link", name=link).press("Enter")
        expect(tally).to_have_text(f"{first}\N{EN DASH}{last} of 110 events")
        expect(page.locator(".pager :focus")).to_be_visible()
    page.get_by_label("Filter by text").fill("src/109")
    expect(tally).to_have_text("1 event")
    page.evaluate("history.back()")
    expect(tally).to_contain_text("100 of 110 events")
    expect(page.get_by_label("Filter by text")).to_have_value("")
    page.get_by_label("Prompts, commits and stops").click()
    expect(page.locator(".event").first).to_contain_text("Mend the login")


def test_marks_show_at_every_width_and_follow_a_revert(page, app, room, served):
    tags = [f"a-rather-long-tag-{number}" for number in range(6)]
    seeds.event(room, {"command": "make " * 50, "exit_code": 2}, tags=tags)
    Hooked(app).edit("a.txt", "line 7", "seven")
    page.goto(f"{served.url}#timeline")
    expect(page.locator(".event")).to_have_count(2)
    stale, failed = (page.get_by_text(words, exact=True) for words in ("stale", "exit 2"))
    expect(stale).to_have_count(0)
    app.git("checkout", "a.txt")
    for width in (1280, 880, 420):
        page.set_viewport_size({"width": width, "height": 800})
        for mark in (stale, failed):
            expect(mark).to_be_in_viewport(ratio=0.99)
    for row in page.locator(".event").all():
        row.click()
    expect(page.locator(".details .pill.warn, .details .pill.bad")).to_have_text(
        ["stale", "exit 2"]
    )
    expect(page.locator(".details").last).to_contain_text(f"#{tags[-1]}")
    app.write("a.txt", app.read("a.txt").replace("line 7\n", "seven\n"))
    expect(stale).to_have_count(0)


def test_diffs_and_numbers_are_exact_and_a_failed_export_keeps_the_page(page, room, served):
    diff = "--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- old\n+++ new\n@@ -9 +9 @@\n-a\n+b\n"
    seeds.event(room, {"order": 2**70 + 1, "nested": {"id": 2**53 + 1}, "diff": diff})
    page.goto(f"{served.url}#timeline")
    page.get_by_role("button", name=str(2**70 + 1)).click()
    expect(page.locator("dd")).to_contain_text([str(2**70 + 1), str(2**53 + 1)])
    expect(page.locator(".diff .removed")).to_have_text(["--- old", "-a"])
    expect(page.locator(".diff .added")).to_have_text(["+++ new", "+b"])

    served.stop()
    page.get_by_role("link", name="Export JSON").click()
    expect(page.get_by_role("list", name="Notices")).to_contain_text("Nothing was exported")
    expect(page.locator("h1")).to_have_text("Timeline")
