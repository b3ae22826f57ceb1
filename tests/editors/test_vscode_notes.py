"""Notes and claims, and the first run."""

import re

from playwright.sync_api import expect

from editors.scenes import FILE, MARKS, MARKUP, RENDERED, collide
from support.hooked import Hooked
from support.repos import Repo
from support.waiting import wait_for

pytestmark = MARKS


def test_notes_go_both_ways_and_stay_text(window, other):
    claude = collide(window, other)
    window.quick_fix(FILE, 14, "Leave claude-1 a note")
    expect(window.pick_list.locator("input[type=text]")).to_have_value(re.compile("line 14"))
    window.picture("note")
    window.answer("Note for claude-1", "Leave the limits to me")
    expect(window.row("Leave the limits to me")).to_be_visible()
    assert "Leave the limits to me" in claude.prompt().told

    Hooked(other).prompt(MARKUP)
    other.run("note", "--as", "claude-1", "--to", "user", MARKUP)
    expect(window.notifications).to_contain_text(MARKUP)
    expect(window.row("<b>bold</b>")).to_have_count(2)  # the note, and what the new agent is doing
    window.point_at(window.row("<b>bold</b>").last)
    expect(window.hover).to_contain_text(MARKUP)
    for view in (window.notifications, window.side_bar, window.hover):
        expect(view.locator(RENDERED)).to_have_count(0)
    window.picture("reply")
    window.command("notifications.showList")  # by now the pop-up may have gone
    window.page.locator(".notifications-center").get_by_role("button", name="Reply").click()
    window.command("notifications.hideList")
    window.answer("Note for claude-1", "Thank you")
    expect(window.row("Thank you")).to_be_visible()
    assert "Thank you" in claude.prompt().told

    window.start("elbowroom.leaveNote")
    window.pick("Everyone")
    window.answer("Note for everyone", "Lunch")
    window.row("Lunch").click()
    expect(window.page.locator(".view-line", has_text=re.compile(r"to\severyone"))).to_be_visible()


def test_a_long_note_opens_whole_and_is_withdrawn(window, app):
    window.command("elbowroom.peers.focus")
    body = "Look in C:\\temp.\n\n" + "A long paragraph of many words. " * 105 + "The end."
    app.run("note", "--as", "reviewer", "--to", "user", body)
    expect(window.notifications).to_contain_text("Look in C:\\temp.")
    window.picture("long-note-arrives")
    window.notifications.get_by_role("button", name="Open").click()
    expect(
        window.page.locator(".view-line", has_text=re.compile(r"many\swords")).nth(3)
    ).to_be_visible()
    shown = "return vscode.window.activeTextEditor?.document.getText() ?? ''"
    wait_for(lambda: body in window.evaluate(shown), "the note's text")
    window.narrow_picture("long-note")

    window.press_on_row("reviewer to you", "Withdraw Note")
    dialog = window.page.locator(".monaco-dialog-box")
    expect(dialog).to_contain_text("Withdraw reviewer's note?")
    window.picture("withdraw")
    dialog.get_by_role("button", name="Withdraw").click()
    expect(window.row("reviewer to you")).to_have_count(0)
    assert app.run("note", "--list").stdout == "No note holds.\n"


def test_a_reply_to_my_own_note_goes_where_that_went(window, app):
    window.command("elbowroom.peers.focus")
    app.run("note", "--to", "reviewer", "Start with the tests")
    window.press_on_row("You to reviewer", "Reply")
    window.answer("Note for reviewer", "x" * 20_001)
    window.notifications.get_by_role("button", name="Edit Note").click()
    expect(window.pick_list.locator("input[type=text]")).to_have_value("x" * 20_001)
    window.answer("Note for reviewer", "And then the docs")
    expect(window.row("You to reviewer")).to_have_count(2)


def test_files_are_claimed_kept_over_a_restart_and_released(window, app):
    window.command("elbowroom.peers.focus")
    window.go_to(FILE, 1)

    def claimed():
        return [f["path"] for peer in app.peers() for f in peer["files"] if f["announced"]]

    Hooked(app).edit(FILE, "line 9", "nine")
    window.start("elbowroom.claim")
    dialog = window.page.locator(".monaco-dialog-box")
    expect(dialog).to_contain_text(f"claude-1 is writing {FILE}.")
    window.picture("claim-held")
    window.narrow_picture("claim-held")
    dialog.get_by_role("button", name="Claim Anyway").click()
    window.answer(f"Claim {FILE}", "Renumbering")
    expect(window.row("m left · Renumbering")).to_be_visible()
    window.picture("claimed")
    window.narrow_picture("claimed")
    assert claimed() == [FILE]
    window.command("elbowroom.restart")
    wait_for(lambda: window.has_joined(app), "the new server")
    expect(window.row("My claims")).to_be_visible()
    assert claimed() == [FILE]
    window.start("elbowroom.release")
    window.pick(FILE)
    expect(window.row("My claims")).to_have_count(0)
    assert claimed() == []

    window.command("elbowroom.lsp.claim", {})
    expect(window.notifications).to_contain_text("Elbowroom: `uri` is required")
    window.command("notifications.clearAll")


def test_the_walkthrough_and_the_dashboard_open(window):
    window.command("elbowroom.openWalkthrough")
    window.page.get_by_text("See who is where").click()
    expect(window.page.get_by_text("Never shown")).to_have_count(0)
    expect(window.page.get_by_text("Show the Peers View")).to_be_visible()
    window.picture("walkthrough")
    window.narrow_picture("walkthrough")

    # code-server names the port in its proxy's path. The tests run with that proxy off.
    with window.page.context.expect_event("request", lambda r: "/proxy/" in r.url) as opened:
        window.start("elbowroom.openDashboard")
    port, query = re.search(r"/proxy/(\d+)/(.*)", opened.value.url).groups()
    assert window.page.request.get(f"http://127.0.0.1:{port}/{query}").status == 200


def test_nothing_runs_until_the_folder_is_trusted(vscode, tmp_path):
    app = Repo.create(tmp_path / "app", {FILE: "text\n"})
    vscode.use_program()
    vscode.asks_for_trust = True
    window = vscode.open(app.root)
    window.expect_status("Elbowroom: off")
    window.command("elbowroom.peers.focus")
    expect(window.side_bar).to_contain_text("no warnings, peers or agent tools")
    assert vscode.servers() == []
    assert not (app / ".git/elbowroom").exists()
    window.picture("untrusted")
    window.side_bar.get_by_role("button", name="Manage Workspace Trust").click()
    window.page.get_by_role("button", name=re.compile(r"^Trust\b(?! Parent)")).first.click()
    window.expect_status("0 peers get started")
    window.page.keyboard.press("Escape")
    window.command("workbench.action.closeAllEditors")
    expect(window.side_bar).to_contain_text("Nobody else is here")
    window.status.click()
    expect(window.pick_list).to_contain_text("Set up agents")
    window.picture("empty")
