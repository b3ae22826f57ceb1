"""The matrix, the peers and the figures, as a person sees them."""

import time
from datetime import UTC, datetime
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from support.hooked import Hooked
from support.repos import Repo
from support.waiting import wait_for
from web import seeds
from web.pictures import picture

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("dashboard")]

CHARTED = "canvas => Chart.getChart(canvas).data"
CUT = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.textContent)"


def test_a_cell_leads_to_where_its_conflict_is_shown(page, app, other, serve):
    other.change("a.txt", 5, to="theirs")
    app.change("a.txt", 5, to="main")
    app.commit()
    page.goto(serve(app).url)
    page.get_by_role("button", name="app-fix-login and app: collides indirectly").click()
    lines = page.locator(".lines")
    expect(lines).to_contain_text("Git would not merge these two")
    expect(lines).not_to_contain_text("Nothing collides")
    lines.get_by_role("button", name="See app-fix-login and main").click()
    expect(lines.locator(".diff .added")).to_have_text("+main 5")
    expect(lines).to_contain_text("This file is uncommitted in app-fix-login.")
    expect(page.get_by_role("rowheader").last).to_contain_text("1 uncommitted")


def test_six_worktrees_keep_their_names_and_nothing_covers_the_matrix(page, app, serve, tmp_path):
    long = "feature-rework-the-payment-provider-integration"
    folders = ["one/click", "two/click", *(f"{long}-part-{number}" for number in (1, 2, 3))]
    for folder in folders:
        app.git("worktree", "add", "-q", "-b", f"agents/{folder}", tmp_path / folder)
    for folder in folders[:2]:
        Repo(tmp_path / folder).change("a.txt", *range(5, 25), to=folder)
    page.goto(serve(app).url)
    expect(page.locator(".lines h2")).to_have_text("one/click and two/click")
    assert set(page.locator("tbody th span").all_text_contents()) == {"app", *folders}

    for width, is_beside in [(1280, True), (420, False)]:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator("html, tbody th p, tbody th small").evaluate_all(CUT) == []
        grid, lines = (page.locator(each).bounding_box() for each in (".scrolls", ".lines"))
        assert (lines["x"] >= grid["x"] + grid["width"]) == is_beside
        assert is_beside or lines["y"] >= grid["y"] + grid["height"]
    page.get_by_role("button", name="two/click and one/click:").click()
    expect(page.locator(".lines h2")).to_be_in_viewport()


def test_a_wait_is_drawn_and_a_session_is_active_only_with_its_agent(page, app, agent, served):
    holder, waiter = agent(app), agent(app)
    holder.call("start_session", name="login")
    holder.call("claim_files", paths=["a.txt"])
    page.goto(f"{served.url}#overview")
    active = page.locator(".figure", has_text="Active sessions").locator("strong")
    expect(active).to_have_text("1")

    waiter.begin("wait_for", paths=["a.txt"])
    page.get_by_role("link", name="Now").click()
    expect(page.locator(".waits")).to_have_text("waits for a.txt, held by claude-1")
    expect(page.locator(".peer .status").last).to_have_text("waiting")

    page.get_by_role("link", name="Sessions", exact=True).click()
    expect(page.locator(".entry .pill")).to_have_text("active")
    holder.quit()
    expect(page.locator(".entry .pill")).to_have_text("left open")
    page.get_by_role("link", name="Overview").click()
    expect(active).to_have_text("0")


def test_charts_hold_all_of_their_period_and_rows_open_what_they_count(page, room, served):
    now = time.time() // 3600 * 3600 + 20 * 60
    page.clock.set_fixed_time(datetime.fromtimestamp(now, UTC))
    agents = [f"the-agent-that-reviews-{what}" for what in ("tests", "docs")]
    for name, hours in zip(agents, (23.6, 0.9), strict=True):
        seeds.event(room, {"file_path": "a.txt"}, name, "file_edit", at=now - hours * 3600)
    seeds.event(room, {"command": "cat a.txt"}, agents[0], at=now - 23.5 * 3600)
    page.goto(f"{served.url}#insights")

    def charted(title):
        return page.get_by_role("region", name=title).locator("canvas[width]").evaluate(CHARTED)

    assert charted("Agents")["labels"] == ["the-a…eviews-tests", "the-a…reviews-docs"]
    assert sum(charted("Events in the last 24 hours")["datasets"][0]["data"]) == 3
    seeds.event(room, {}, at=now - 29.9 * 86400)
    wait_for(lambda: sum(charted("Events in the last 30 days")["datasets"][0]["data"]) == 4)

    page.get_by_role("link", name="Overview").click()
    row = page.get_by_role("region", name="Most edited files").get_by_role("link")
    expect(row.locator(".number")).to_have_text("2")
    filters = parse_qs(row.get_attribute("href").partition("?")[2])
    assert filters == {"file": ["a.txt"]}


def test_overview_and_the_outcome_agree_with_now(page, app, other, served):
    other.change("a.txt", 5, to="one")
    app.worktree("third").change("a.txt", 5, to="two")
    Hooked(app).prompt("Look around")
    page.goto(served.url)
    expect(page.locator(".outcome .bad")).to_have_text("All worktrees · 1 conflict.")
    picture(page, "now")

    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".figure", has_text="Agents").locator("strong")).to_have_text("1")
    expect(page.locator(".empty").first).to_contain_text("claude-1 is here")
    picture(page, "overview")
    page.get_by_role("link", name="See prompts").click()
    expect(page.locator(".event")).to_contain_text("Look around")
