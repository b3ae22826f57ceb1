"""Seeing a collision, and settling it."""

import re

from playwright.sync_api import expect

from editors.scenes import FILE, MARKS, claude_at_work, collide
from support import omissions
from support.in_process import InProcess, kept_texts, lost
from support.repos import numbered
from support.waiting import wait_for

pytestmark = MARKS


def test_marks_follow_the_text_and_explain_themselves(window, other):
    claude_at_work(other)
    window.go_to(FILE, 1)
    wait_for(lambda: set(window.marks()) == {12, 13, 20}, "the marks")
    [quiet] = set(window.marks().values())
    expect(window.squiggles).to_have_count(0)
    window.page.keyboard.press("Enter")
    window.type(FILE, 14, " mine")
    wait_for(lambda: window.marks().get(14, quiet) != quiet, "the conflict's mark")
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


def test_the_status_bar_does_not_look_healthy_during_a_merge(window, app, other):
    omissions.conflict(app, other)
    window.expect_status("0 peers 1 collision", "warning")

    omissions.stop_halfway(app, "merge")
    window.expect_status("0 peers conflict checks paused", "warning")
    window.command("elbowroom.peers.focus")
    expect(window.row("A merge is in progress")).to_be_visible()
    window.point_at(window.status)
    expect(window.hover).to_contain_text("A merge is in progress")
    window.picture("merging")

    app.git("merge", "--abort")
    window.expect_status("0 peers 1 collision", "warning")


def test_badges_show_on_closed_files_too(window, other):
    collide(window, other)
    window.command("workbench.view.explorer")
    wait_for(lambda: "◆" in badge_of(window, "b.txt"), "the writer's badge")
    wait_for(lambda: "!" in badge_of(window, FILE), "the conflict's badge")
    window.picture("badges")


def test_the_peers_view_leads_to_the_line(window, other):
    collide(window, other)
    window.command("elbowroom.peers.focus")
    expect(window.row("Stop comparing")).to_contain_text(re.compile("claude-1.*working"))
    expect(window.row("b.txt")).to_have_attribute("aria-level", "4")  # under the subagent
    window.row("b.txt").click()
    wait_for(lambda: window.caret() == ["b.txt", 40], "the jump to the subagent's change")
    window.row("conflict").click()
    wait_for(lambda: window.caret() == [FILE, 14], "the jump to the conflict")


def test_their_lines_can_be_compared_and_taken(window, other):
    collide(window, other)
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


def test_mutes_can_be_undone(window, other):
    collide(window, other)
    window.quick_fix(FILE, 14, "Mute this collision")
    expect(window.squiggles).to_have_count(0)
    expect(window.row(f"{FILE} with claude-1")).to_be_visible()
    window.picture("muted")
    window.notifications.get_by_role("button", name="Undo").click()
    expect(window.squiggles.first).to_be_visible()

    expect(window.row("conflict")).to_be_visible()
    expect(window.row(f"{FILE} with claude-1")).to_have_count(0)
    window.press_on_row("app-fix-login", "Mute Worktree")
    wait_for(lambda: not window.marks(), "the muted worktree's marks to go")
    expect(window.row("conflict")).to_have_count(0)
    expect(window.row("Worktree app-fix-login")).to_be_visible()
    window.press_on_row("· muted", "Unmute")
    expect(window.squiggles.first).to_be_visible()
    window.command("notifications.clearAll")


def test_settings_take_effect_at_once(window, other):
    collide(window, other)
    window.go_to(FILE, 14)
    window.command("workbench.view.explorer")
    wait_for(lambda: window.marks() and "!" in badge_of(window, FILE), "marks and badges")
    window.configure("elbowroom.gutterMarks", False)
    window.configure("elbowroom.explorerBadges", False)
    wait_for(lambda: not window.marks() and "!" not in badge_of(window, FILE), "both to go")
    [first] = window.vscode.servers()
    window.configure("elbowroom.tools", ["core", "timeline"])
    wait_for(lambda: set(window.vscode.servers()) - {first}, "a new server")
    window.expect_status("2 peers 1 collision", "warning")
    assert window.call_tool("list_sessions")


def shows(window, text):
    line = window.page.locator(".view-line", has_text=re.compile(text.replace(" ", r"\s")))
    expect(line.first).to_be_visible()


def press(window, message, button):
    """From the notification centre, as a pop-up hides itself after a while."""
    window.command("notifications.showList")
    row = window.page.locator(".notifications-center .notification-list-item", has_text=message)
    expect(row).to_be_visible()
    window.picture(f"notification-{button}")
    row.get_by_role("button", name=button, exact=True).click()
    window.command("notifications.hideList")


def test_a_stopped_write_can_be_compared_and_saved_for(window, app):
    window.type(FILE, 3, " mine")
    wait_for(lambda: any(f["unsaved"] for p in app.peers() for f in p["files"]), "my typing")
    assert InProcess(app).at_work().edit(FILE, "line 8", "their 8").refusal
    press(window, "claude-1 was stopped from writing a.txt", "Compare")
    expect(window.page.locator(".monaco-diff-editor")).to_contain_text(re.compile(r"their\s8"))
    window.picture("stopped-write")
    window.narrow_picture("stopped-write")
    press(window, "claude-1 was stopped", "Save")
    wait_for(lambda: "line 3 mine" in app.read(FILE), "the save")


def test_a_write_under_my_unsaved_text_is_warned_of_until_taken(window, app):
    window.type(FILE, 3, " mine")
    wait_for(lambda: any(f["unsaved"] for p in app.peers() for f in p["files"]), "my typing")
    claude = InProcess(app).at_work()
    assert claude.edit(FILE, "line 8", "their 8").refusal
    assert not claude.edit(FILE, "line 8", "their 8").refusal
    claude.send("stop")
    press(window, "claude-1 is going ahead", "Leave a Note")
    window.answer("Note for claude-1", "Line 3 is mine")
    wait_for(lambda: [w[:2] for w in window.warnings()] == [["overwrite", 8]], "the warning")
    window.quick_fix(FILE, 8, "Compare with the file on disk")
    expect(window.page.locator(".monaco-diff-editor")).to_contain_text(re.compile(r"their\s8"))
    window.picture("on-disk")
    window.command("workbench.action.closeActiveEditor")

    window.quick_fix(FILE, 8, "Take claude-1's lines")
    shows(window, "their 8")
    shows(window, "line 3 mine")
    wait_for(lambda: not window.warnings(), "the warning to go")


def test_lost_work_and_earlier_versions_can_be_seen_and_restored(window, app):
    for line in (3, 5):
        window.type(FILE, line, f" mine{line}")
        window.command("workbench.action.files.save")
        wait_for(lambda: app.read(FILE) in kept_texts(app, FILE), "the save's checkpoint")
    InProcess(app).at_work().run_unseen(f"git checkout {FILE}")
    press(window, "work lost in a.txt", "Show Lost Work")
    expect(window.pick_list).to_contain_text("destroyed uncommitted work")
    window.picture("lost-work")
    window.pick("destroyed uncommitted work")
    restore = window.page.locator(".editor-actions").get_by_role("button", name="Restore")
    expect(restore).to_be_visible()
    window.picture("lost-diff")
    restore.click()
    wait_for(lambda: "mine5" in app.read(FILE), "the lost work")
    expect(window.lost_work).to_have_count(0)

    window.command("workbench.action.closeAllEditors")
    window.go_to(FILE, 1)
    expect(restore).to_have_count(0)
    window.start("elbowroom.showVersions")
    expect(window.pick_list).to_contain_text("Earlier versions of a.txt")
    window.picture("versions")
    window.pick("by ")
    restore.click()
    wait_for(lambda: app.read(FILE) == numbered(_3="line 3 mine3"), "the earlier version")


def test_a_loss_stays_in_the_status_bar_and_is_restored_around_unsaved_text(window, app):
    for name in (FILE, "b.txt"):
        app.write(name, app.read(name).replace("line 3\n", "my 3\n"))
    InProcess(app).at_work().run_unseen("git checkout .")
    expect(window.lost_work).to_have_text(re.compile("Work lost in 2 files"))
    window.type(FILE, 9, " mine")
    window.lost_work.click()
    expect(window.pick_list).to_contain_text("Restore 2 files")
    window.picture("open-loss")
    window.narrow_picture("open-loss")
    window.pick("Restore 2 files")
    expect(window.lost_work).to_have_text(re.compile("Work lost in a.txt"))
    press(window, "Restored b.txt. Left a.txt alone", "Save and Restore")
    wait_for(lambda: app.read(FILE) == numbered(_3="my 3", _9="line 9 mine"), "the rest")
    expect(window.lost_work).to_have_count(0)

    press(window, "Restored a.txt", "Undo")
    expect(window.lost_work).to_have_text(re.compile("Work lost in 2 files"))
    press(window, "Undid the restore of a.txt", "Redo")
    expect(window.lost_work).to_have_count(0)
    window.start("elbowroom.showLostWork")
    expect(window.pick_list).to_contain_text("restored")
    window.picture("restored")
    window.narrow_picture("restored")


def test_auto_save_and_a_formatter_raise_no_false_alarm_and_hide_no_true_one(window, app):
    """The formatter takes away the spaces before a comma, in my lines and the agent's."""
    window.configure("files.autoSave", "afterDelay")
    window.configure("files.autoSaveDelay", 50)
    window.configure("editor.formatOnSave", True)
    window.evaluate("""
        const { languages } = vscode;
        globalThis.formatter = languages.registerDocumentFormattingEditProvider("plaintext", {
            provideDocumentFormattingEdits: (document) => [vscode.TextEdit.replace(
                new vscode.Range(0, 0, document.lineCount, 0),
                document.getText().replaceAll(" ,", ","))],
        });
    """)
    window.go_to(FILE, 3)
    claude, old = InProcess(app).at_work(), "line 8"
    for number in range(10):
        assert not claude.edit(FILE, old, old := f"their , {number}").refusal
    claude.send("stop")
    shows(window, "their , 9")

    window.go_to(FILE, 3)  # a reload of the half-written file moves the caret
    words = " , typed while the editor saves"
    window.page.keyboard.type(words, delay=55)
    wait_for(lambda: words in app.read(FILE), "the auto save")
    saved = numbered(_3="line 3" + words.replace(" ,", ","), _8="their, 9")

    def is_formatted():  # Auto save runs no formatter, nor does a save that joins one under way.
        window.command("workbench.action.files.save")
        return app.read(FILE) == saved

    wait_for(is_formatted, "the formatted text")
    wait_for(lambda: saved in kept_texts(app, FILE), "its checkpoint")
    window.evaluate("formatter.dispose()")
    wait_for(lambda: not window.warnings(), "no warning to stand")
    assert not lost(app)

    InProcess(app, "codex").at_work().run_unseen(f"git checkout {FILE}")
    press(window, "destroyed your uncommitted work in a.txt", "Restore")
    shows(window, "typed while the editor saves")


def test_my_own_lines_stay_whichever_i_choose(window, other):
    def text():
        return window.evaluate("return vscode.window.activeTextEditor.document.getText()")

    other.write(FILE, numbered(_4="their 4", _12="their 12"))
    window.type(FILE, 12, " first")
    window.type(FILE, 5, " second")
    window.quick_fix(FILE, 12, "Keep both")
    shows(window, "their 12")
    window.quick_fix(FILE, 5, "Take fix-login's lines")
    expected = numbered(_4="their 4", _5="line 5 second", _12="their 12 first")
    wait_for(lambda: text() == expected, "both sides' lines")
