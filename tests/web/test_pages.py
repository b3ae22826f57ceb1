"""Every view, in a real browser."""

import json

import psutil
import pytest
from playwright.sync_api import expect

from elbowroom.memory.knowledge import knowledge
from elbowroom.peers import notes
from elbowroom.repo.room import Room
from support.branches import a_day_of_work, branch
from support.hooked import Hooked
from support.repos import Repo
from web import seeds
from web.pictures import picture

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("dashboard")]


def visit(page, view):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.browsers("chromium", "firefox")
def test_the_token_empty_views_themes_and_a_server_that_stops(page, served):
    page.goto(served.url.partition("?")[0])
    expect(page.get_by_text("This page needs its token")).to_be_visible()
    page.goto(served.url)
    for view, advice in [
        ("Now", "start an agent"),
        ("Changes", "No agent has worked here"),
        ("Merge", "No branch is ahead"),
        ("Overview", "elbowroom init"),
        ("Sessions", "start_session"),
        ("Timeline", "elbowroom init"),
        ("Memory", "save_knowledge"),
        ("Insights", "elbowroom init"),
    ]:
        visit(page, view)
        expect(page.locator("h1")).to_have_text(view)
        expect(page.locator(".empty").first).to_contain_text(advice)
    assert served.token not in page.url + page.evaluate("document.cookie")

    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    press(page, "Switch theme")
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("Live")
    expect(page.locator("html")).to_have_css("color-scheme", "light")

    served.stop()
    expect(page.get_by_role("status")).to_have_text("Not live")
    expect(page.locator(".empty")).to_be_hidden()


def test_now_follows_peers_and_the_disk(page, app, other, served):
    page.goto(served.url)
    cell = page.get_by_role("button", name="app and app-fix-login:")
    expect(cell).to_have_accessible_name("app and app-fix-login: clear")
    Hooked(other).edit("a.txt", "line 13", "theirs")
    expect(page.get_by_role("region", name="app-fix-login").first).to_contain_text("writinga.txt")

    app.change("a.txt", 13, to="mine")
    expect(cell).to_have_text("1 conflict")
    expect(page.locator(".diff .added")).to_have_text("+theirs")
    expect(page.get_by_text("a.txt:13")).to_be_visible()
    cell.focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".diff .added")).to_have_text("+mine 13")

    other.commit()
    app.commit()
    other.git("merge", "main", check=False)
    mirror = page.get_by_role("button", name="app-fix-login and app:")
    expect(mirror).to_have_text("not fully checked")
    expect(page.get_by_role("status").filter(has_text="A merge is in progress")).to_be_visible()


def test_the_timeline_pages_filters_and_shows_diffs(page, app, room, served):
    session = seeds.session(room, "login")
    for number in range(60):
        seeds.event(room, {"command": f"make step-{number}"})
    seeds.event(room, {"decision": "Use argon2"}, "codex-1", "decision", ["auth"], session)
    page.goto(f"{served.url}#timeline")
    rows = page.locator(".event")
    expect(rows).to_have_count(50)
    page.get_by_role("link", name="Older").click()
    expect(rows).to_have_count(11)
    expect(rows.last).to_contain_text("step-0")

    for name, choice in [
        ("Agent", "codex-1"),
        ("Action", "decision"),
        ("Tag", "auth"),
        ("Session", "login"),
    ]:
        page.get_by_label(name, exact=True).select_option(label=choice)
        expect(rows).to_contain_text(["Use argon2"])
        expect(rows).to_have_count(1)
        page.get_by_label(name, exact=True).select_option(index=0)
        expect(rows).to_have_count(50)
    page.get_by_label("Filter by text").fill("step-59")
    expect(rows).to_have_count(1)
    page.get_by_label("Filter by text").fill("nowhere")
    page.get_by_role("link", name="clear the filters").click()
    expect(page.get_by_label("Filter by text")).to_have_value("")

    Hooked(app).edit("a.txt", "line 7", "seven")
    page.get_by_role("button", name="file_edit a.txt").press("Enter")
    expect(page.locator(".diff .removed, .diff .added")).to_have_text(["-line 7", "+seven"])


def test_the_merge_view_follows_the_branches(page, app, served):
    a_day_of_work(app)
    page.goto(served.url)
    visit(page, "Merge")

    def row(name):
        return page.locator(".landing", has=page.get_by_text(name, exact=True))

    expect(row("checkout").locator(".place")).to_have_text("1")
    expect(row("checkout")).to_contain_text("1 commit ahead · no worktree")
    expect(row("docs")).to_contain_text("README.md")
    expect(row("rewrite")).to_contain_text("conflicts with")
    expect(row("rename")).to_contain_text("renamed to_cents")
    by_hand = page.get_by_role("region", name="To merge with plain git")
    expect(by_hand).to_contain_text(f"git -C {app.root} merge --no-edit docs")
    expect(row("docs")).to_contain_text("land skips it")
    branch(app, "<b>late</b>", {"late.txt": "late\n"})
    expect(row("<b>late</b>")).to_contain_text("ready")
    picture(page, "merge")

    app.write("new.txt", "new\n")
    app.git("add", "new.txt")
    expect(page.get_by_role("alert")).to_contain_text("staged changes in new.txt")
    expect(row("checkout").locator(".pill")).to_have_text(["waiting", "land can merge it now"])
    picture(page, "merge-staged")
    app.change("a.txt", 90)
    expect(row("checkout").locator(".pill")).to_have_text(["waiting"])
    expect(page.locator(".view")).not_to_contain_text("`")
    picture(page, "merge-stopped")


def test_the_merge_view_says_what_land_would_do_and_runs_nothing(page, app, served):
    app.write("m.py", source := "import abc\nimport sys\n\n\ndef f(a):\n    pass\n")
    app.commit()
    for name in ("os", "re"):
        branch(app, name, {"m.py": source.replace("import sys", f"import {name}\nimport sys")})
    branch(app, "with-b", {"m.py": source.replace("(a)", "(a, b=1)")})
    branch(app, "with-c", {"m.py": source.replace("(a)", "(a, c=1)")})
    page.goto(f"{served.url}#merge")
    card, rows = page.get_by_role("region", name="To land in one step"), page.locator(".landing")
    expect(card).to_contain_text(f"elbowroom -C {app.root} land")
    expect(card).to_contain_text("resolved: m.py")
    expect(rows.filter(has_text="land resolves it")).to_have_count(1)
    expect(rows.filter(has_text="land needs a test")).to_have_count(1)
    app.git("config", "elbowroom.test", test := f"touch {app.root}/ran # <b>")
    expect(card).to_contain_text(f"land --test '{test}'")
    expect(rows.filter(has_text="lands if the test passes")).to_have_count(1)
    assert not (app / "ran").exists()


@pytest.mark.browsers("chromium")  # Firefox saves the export, but Playwright is not told
def test_figures_charts_sessions_the_palette_and_export(page, room, served):
    session = seeds.session(room, "login", "Fix the form", "It works")
    seeds.event(room, {"file_path": "a.txt"}, "codex-1", "file_edit", ["auth"], session)
    page.goto(f"{served.url}#overview")
    expect(page.locator(".figure strong")).to_have_text(["1", "1", "0", "1"])
    seeds.event(room, {"command": "make"})
    expect(page.locator(".figure strong")).to_have_text(["2", "1", "0", "2"])
    expect(page.get_by_role("region", name="Most edited files")).to_contain_text("a.txt")

    page.keyboard.press("Control+k")
    page.keyboard.type("insi")
    page.keyboard.press("Enter")
    expect(page.locator("canvas[width]")).to_have_count(4)
    charted = "all => all.map(canvas => Chart.getChart(canvas).data.datasets[0].data)"
    assert [sum(bars) for bars in page.locator("canvas").evaluate_all(charted)] == [2, 2, 2, 1]

    visit(page, "Sessions")
    expect(page.locator(".entry")).to_contain_text("It works")
    page.get_by_role("link", name="login").click()
    expect(page.locator(".event .who")).to_have_text(["codex-1"])

    with page.expect_download() as download:
        page.get_by_role("link", name="Export JSON").click()
    assert len(json.loads(download.value.path().read_text())["tables"]["events"]) == 2


def test_the_project_picker(page, app, serve, tmp_path, monkeypatch):
    monkeypatch.setenv("ELBOWROOM_DIR", str(tmp_path / "space"))
    for repo in (app, *(Repo.create(tmp_path / each) for each in ("shop", "old/app"))):
        seeds.event(Room(str(repo.root)), {}, agent=f"in-{repo.root.name}")
    page.goto(f"{serve(app).url}#timeline")
    expect(page.locator(".event .who")).to_have_text(["in-app"])
    names = [f"{app.root.parent.name}/app", "old/app", "shop"]
    expect(page.get_by_label("Project").locator("option")).to_have_text(names)
    page.get_by_label("Project").select_option(label="shop")
    expect(page.locator(".event .who")).to_have_text(["in-shop"])
    visit(page, "Merge")
    expect(page.locator(".empty")).to_contain_text("There is no commit yet")
    picture(page, "merge-new")


def test_memory_is_searched_corrected_withdrawn_and_settled(page, room, served):
    item = knowledge.save(room, "claude-1", "decision", "Password hashes", "We use bcrypt")
    knowledge.save(room, "claude-1", "pitfall", "Clocks", "They drift")
    seeds.pending_conflict(room, "day", {"day": "Monday"}, {"day": "Friday"})
    page.goto(f"{served.url}#memory")
    press(page, "Take incoming")
    expect(page.get_by_text("Conflicts to settle")).to_be_hidden()
    assert seeds.value_of(room, "day") == {"day": "Friday"}

    seeds.pending_conflict(room, "port", 1, 2)
    press(page, "Write another value")
    page.get_by_label("Your value").fill("three")
    press(page, "Store this value")
    expect(page.get_by_role("alert")).to_contain_text("not JSON")
    page.get_by_label("Your value").fill("3")
    press(page, "Store this value")
    expect(page.get_by_text("Conflicts to settle")).to_be_hidden()
    assert seeds.value_of(room, "port") == 3

    page.get_by_role("searchbox").fill("hashing")
    expect(page.locator(".entry")).to_have_count(1)
    press(page, "Correct")
    page.get_by_label("Content").fill("We use argon2")
    page.get_by_label("Files").fill("../outside")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("outside the repository")
    page.get_by_label("Files").fill("a.txt")
    press(page, "Save")
    expect(page.locator(".prose")).to_have_text("We use argon2")
    corrected = knowledge.get(room, item.id)
    assert (corrected.author, corrected.files) == ("user", ["a.txt"])

    press(page, "Withdraw")
    press(page, "Withdraw it")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    assert [each.title for each in knowledge.newest(room, 10)] == ["Clocks"]


@pytest.mark.browsers("chromium", "firefox")
def test_what_peers_wrote_stays_text(page, app, room, serve, agent):
    name = "<u>odd"
    text = f"{name} <img src=x onerror=alert(1)> [a](command:b) $(zap) \x1b[31m \u202e"
    other = app.worktree(name)
    app.write(name, "mine\n")
    other.write(name, f"{text}\n")
    peer = agent(other)
    peer.call("claim_files", paths=[name], reason=text, agent_id=name)
    notes.leave(room.space, name, name, text)
    session = seeds.session(room, text, text, text)
    seeds.event(
        room, {"file_path": text, "diff": f"+{text}", text: text}, text, text, [text], session
    )
    knowledge.save(room, text, "pitfall", text, text, files=[name])
    seeds.pending_conflict(room, text, text, [text])
    page.goto(serve(app).url)

    def assert_text_in(selector):
        expect(page.locator(selector).first).to_contain_text("<img src=x onerror=alert(1)> [a](")
        expect(page.locator("u, img[src=x], a[href^=command]")).to_have_count(0)
        assert not {"\x1b", "\u202e"} & set(page.locator("body").text_content())

    assert_text_in(".diff")
    expect(page.locator(".peer code")).to_have_text(name)
    expect(page.locator(".branch")).to_have_text(name)
    for view, selector in [
        ("Overview", ".ranking"),
        ("Sessions", "blockquote"),
        ("Memory", ".side"),
    ]:
        visit(page, view)
        assert_text_in(selector)
    page.get_by_role("searchbox").fill("odd")
    assert_text_in(".clipped")
    visit(page, "Timeline")
    page.locator(".event").click()
    assert_text_in(".diff")
    page.keyboard.press("Control+k")
    assert_text_in("dialog")
    page.keyboard.press("Escape")
    visit(page, "Insights")
    expect(page.locator("canvas[width]")).to_have_count(4)
    expect(page.locator("u, img[src=x]")).to_have_count(0)


def test_the_page_is_not_live_while_the_server_hangs(page, served):
    page.goto(served.url)
    light = page.locator("main > header").get_by_role("status")
    expect(page.locator(".matrix")).to_be_visible()
    server = psutil.Process(served.process.pid)
    server.suspend()
    try:
        expect(light).to_have_text("Not live")
        picture(page, "hanging")
    finally:
        server.resume()
    expect(light).to_have_text("● Live")

    page.clock.install()
    page.route("**/api/matrix?*", lambda route: None)
    page.wait_for_event("request", lambda request: "api/matrix" in request.url)
    page.clock.fast_forward(10_000)
    with page.expect_response("**/api/version"):
        expect(light).to_have_text("Not live")
    expect(light).to_have_text("Not live")
    page.unroute("**/api/matrix?*")
    expect(light).to_have_text("● Live")
