"""One window, from Restricted Mode to a settled conflict. Starting VS Code is the slow part."""

import re

import pytest
from playwright.sync_api import expect

from editors.vscode import eventually
from support.hooked import Hooked

FILE = "a.txt"
MARKUP = "$(zap) <b>bold</b> [run](command:elbowroom.restart)"
RENDERED = "a[href*=restart], a[data-href*=restart], b, .codicon-zap"

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400), pytest.mark.xdist_group("vscode")]


def test_seeing_and_settling_a_collision(vscode, app):
    vscode.use_program()
    vscode.asks_for_trust = True
    window = vscode.open(app.root)
    nothing_runs_until_the_folder_is_trusted(vscode, window, app)

    other = app.worktree("fix-login")
    claude = Hooked(other)
    claude.prompt("Stop comparing plain passwords")
    claude.edit(FILE, "line 12\nline 13", "their 12\ntheir 13")
    claude.edit(FILE, "line 20", "their 20")
    claude.child().edit("b.txt", "line 40", "their 40")

    marks_follow_the_text_and_explain_themselves(window)
    badges_show_on_closed_files_too(window)
    the_peers_view_leads_to_the_line(window)
    their_lines_can_be_compared_and_taken(window)
    mutes_can_be_undone(window)
    notes_go_both_ways_and_stay_text(window, other, claude)
    files_are_claimed_and_released(window, app)
    a_decision_is_saved_and_found(window)
    settings_take_effect_at_once(vscode, window)
    the_walkthrough_and_the_dashboard_open(window)


def nothing_runs_until_the_folder_is_trusted(vscode, window, app):
    window.expect_status("Elbowroom: off")
    window.command("elbowroom.peers.focus")
    expect(window.side_bar).to_contain_text("no warnings, peers or agent tools")
    assert vscode.servers() == []
    assert not (app / ".git/elbowroom").exists()
    window.picture("untrusted")
    window.side_bar.get_by_role("button", name="Manage Workspace Trust").click()
    window.page.get_by_role("button", name=re.compile(r"^Trust\b(?! Parent)")).first.click()
    window.expect_status("0 peers")
    window.page.keyboard.press("Escape")
    window.command("workbench.action.closeAllEditors")
    expect(window.side_bar).to_contain_text("Nobody else is here")
    window.picture("empty")


def marks_follow_the_text_and_explain_themselves(window):
    window.go_to(FILE, 1)
    eventually(lambda: set(window.marks()) == {12, 13, 20}, "the marks")
    [quiet] = set(window.marks().values())
    expect(window.squiggles).to_have_count(0)
    window.page.keyboard.press("Enter")
    window.type(FILE, 14, " mine")
    eventually(lambda: window.marks().get(14, quiet) != quiet, "the conflict's mark")
    marks = window.marks()
    assert (set(marks), marks[21]) == ({13, 14, 21}, quiet)

    window.command("notifications.clearAll")
    window.point_at(
        window.page.locator(".view-line", has_text=re.compile(r"line\s20")).locator("span").first
    )
    for fact in ("claude-1", "fix-login", "Stop comparing plain passwords", "+their 20"):
        expect(window.hover).to_contain_text(fact)
    window.picture("hover")


def badge_of(window, name):
    label = window.row(name).locator(".monaco-icon-label")
    return label.evaluate("(label) => getComputedStyle(label, '::after').content")


def badges_show_on_closed_files_too(window):
    window.command("workbench.view.explorer")
    eventually(lambda: "◆" in badge_of(window, "b.txt"), "the writer's badge")
    eventually(lambda: "!" in badge_of(window, FILE), "the conflict's badge")
    window.picture("badges")


def the_peers_view_leads_to_the_line(window):
    window.command("elbowroom.peers.focus")
    expect(window.row("Stop comparing")).to_contain_text(re.compile("claude-1.*active"))
    expect(window.row("b.txt")).to_have_attribute("aria-level", "4")  # under the subagent
    window.row("b.txt").click()
    eventually(lambda: window.caret() == ["b.txt", 40], "the jump to the subagent's change")
    window.row("conflict").click()
    eventually(lambda: window.caret() == [FILE, 14], "the jump to the conflict")


def their_lines_can_be_compared_and_taken(window):
    window.quick_fix(FILE, 14, "Compare with claude-1")
    expect(window.page.locator(".monaco-diff-editor")).to_contain_text(re.compile(r"their\s13"))
    window.picture("compare")
    window.command("workbench.action.closeActiveEditor")

    window.quick_fix(FILE, 14, "Take claude-1")
    expect(window.page.locator(".view-line", has_text=re.compile(r"their\s13"))).to_be_visible()
    expect(window.squiggles).to_have_count(0)
    window.command("undo")
    expect(window.page.locator(".view-line", has_text="mine")).to_be_visible()
    expect(window.squiggles.first).to_be_visible()


def mutes_can_be_undone(window):
    window.quick_fix(FILE, 14, "Mute this collision")
    expect(window.squiggles).to_have_count(0)
    expect(window.row(f"{FILE} with claude-1")).to_be_visible()
    window.picture("muted")
    window.notifications.get_by_role("button", name="Undo").click()
    expect(window.squiggles.first).to_be_visible()

    expect(window.row("conflict")).to_be_visible()
    expect(window.row(f"{FILE} with claude-1")).to_have_count(0)
    window.press_on_row("app-fix-login", "Mute Worktree")
    eventually(lambda: not window.marks(), "the muted worktree's marks to go")
    expect(window.row("conflict")).to_have_count(0)
    expect(window.row("Worktree app-fix-login")).to_be_visible()
    window.press_on_row("· muted", "Unmute")
    expect(window.squiggles.first).to_be_visible()
    window.command("notifications.clearAll")


def notes_go_both_ways_and_stay_text(window, other, claude):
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
    window.notifications.get_by_role("button", name="Reply").click()
    window.answer("Note for claude-1", "Thank you")
    expect(window.row("Thank you")).to_be_visible()
    assert "Thank you" in claude.prompt().told

    window.start("elbowroom.leaveNote")
    window.pick("Everyone")
    window.answer("Note for everyone", "Lunch")
    window.row("Lunch").click()
    expect(window.page.locator(".view-line", has_text=re.compile(r"to\severyone"))).to_be_visible()
    window.go_to(FILE, 14)


def files_are_claimed_and_released(window, app):
    def claimed():
        return [f["path"] for peer in app.peers() for f in peer["files"] if f["announced"]]

    window.start("elbowroom.claim")
    window.answer(f"Claim {FILE}", "Renumbering")
    expect(window.row("My claims")).to_be_visible()
    assert claimed() == [FILE]
    window.start("elbowroom.release")
    window.pick(FILE)
    expect(window.row("My claims")).to_have_count(0)
    assert claimed() == []

    window.command("elbowroom.lsp.claim", {})
    expect(window.notifications).to_contain_text("Elbowroom: `uri` is required")
    window.command("notifications.clearAll")


def a_decision_is_saved_and_found(window):
    window.go_to(FILE, 5)
    window.page.keyboard.press("Shift+Home")
    eventually(
        lambda: window.evaluate("return !vscode.window.activeTextEditor.selection.isEmpty"),
        "the selection",
    )
    window.start("elbowroom.saveDecision")
    window.answer("1/2", "Lines stay numbered")
    window.answer("2/2", MARKUP)
    expect(window.page.locator(".part.statusbar")).to_contain_text("Saved.")
    window.point_at(window.squiggles.first)
    expect(window.hover).to_contain_text(MARKUP)
    expect(window.hover.locator(RENDERED)).to_have_count(0)

    window.start("elbowroom.searchMemory")
    expect(window.pick_list).to_contain_text("Search Memory")
    window.page.keyboard.type("numbering")
    expect(window.pick_list).to_contain_text(MARKUP)
    expect(window.pick_list.locator(RENDERED)).to_have_count(0)
    window.picture("search")
    window.pick("Lines stay numbered")
    expect(
        window.page.locator(".view-line", has_text=re.compile(r"About\sline\s5"))
    ).to_be_visible()


def settings_take_effect_at_once(vscode, window):
    window.go_to(FILE, 14)
    window.command("workbench.view.explorer")
    eventually(lambda: window.marks() and "!" in badge_of(window, FILE), "marks and badges")
    window.configure("elbowroom.gutterMarks", False)
    window.configure("elbowroom.explorerBadges", False)
    eventually(lambda: not window.marks() and "!" not in badge_of(window, FILE), "both to go")
    [first] = vscode.servers()
    window.configure("elbowroom.tools", ["core", "timeline"])
    eventually(lambda: set(vscode.servers()) - {first}, "a new server")
    window.expect_status("3 peers 1 collision", "warning")
    assert window.call_tool("list_sessions")


def the_walkthrough_and_the_dashboard_open(window):
    step = window.page.get_by_text("See who is where")

    def is_open():  # In a new profile, VS Code first shows a walkthrough of its own instead.
        window.command("workbench.action.openWalkthrough", "elbowroom.elbowroom#start")
        return step.is_visible()

    eventually(is_open, "the walkthrough")
    step.click()
    expect(window.page.get_by_text("Show the Peers View")).to_be_visible()
    window.picture("walkthrough")

    # code-server names the port in its proxy's path. The tests run with that proxy off.
    with window.page.context.expect_event("request", lambda r: "/proxy/" in r.url) as opened:
        window.start("elbowroom.openDashboard")
    port, query = re.search(r"/proxy/(\d+)/(.*)", opened.value.url).groups()
    assert window.page.request.get(f"http://127.0.0.1:{port}/{query}").status == 200
