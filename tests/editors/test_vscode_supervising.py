import json
import re
from contextlib import suppress

from playwright.sync_api import expect

from editors import six_agents
from editors.scenes import MARKS, MARKUP, RENDERED
from editors.six_agents import CART, DISCOUNTED, MIGRATION, PASSWORDS, QUESTION, begin, stop
from support.waiting import wait_for

pytestmark = MARKS


def terminal_with_agent(window, typed):
    """Returns the pid of a program below the terminal's shell. It writes down all that is typed."""
    pid = typed.with_suffix(".pid")
    script = f"sh -c 'stty raw; echo $$ > {pid}; exec cat > {typed}'; true"
    options = {"name": "migration", "shellPath": "/bin/sh", "shellArgs": ["-c", script]}
    window.evaluate(f"""
        await vscode.window.createTerminal({json.dumps(options)}).processId;
        await vscode.window.createTerminal("another").processId;
    """)
    return int(wait_for(lambda: pid.exists() and pid.read_text().strip(), "the terminal's program"))


def announcements(window):
    """The list of notifications. Toasts hide by themselves, and only three fit."""
    window.command("notifications.showList")
    return window.page.locator(".notifications-center .monaco-list-row")


def press(place, button):
    place.get_by_role("button", name=button, exact=True).click()


def middle_of(locator):
    """A redraw gives a row's element to another row, so a click goes to a place that held twice."""

    def steady():
        box = locator.bounding_box()
        return box == locator.bounding_box() and box

    box = wait_for(steady, "the row to stand still")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def unfold(window, text):
    row = window.row(text).first
    window.page.mouse.click(*middle_of(row.locator(".monaco-tl-twistie")))
    expect(row).to_have_attribute("aria-expanded", "true")


def press_on_row(window, text, button, opens):
    """During a redraw, VS Code runs a row's command without the row."""

    def has_opened():
        row = window.row(text).first
        window.page.mouse.move(*middle_of(row))
        window.page.mouse.click(*middle_of(row.get_by_role("button", name=button)))
        with suppress(AssertionError):
            expect(opens).to_be_visible(timeout=15000)
            return True
        window.page.keyboard.press("Escape")
        return False

    wait_for(has_opened, button)


def review_of(window, title):
    expect(window.page.locator(".tab.active")).to_contain_text(title)
    return window.page.locator(".multiDiffEditor")


def line_with(diff, text):
    words = re.compile(re.escape(text).replace(r"\ ", r"\s"))
    return diff.locator(".editor.modified .view-line", has_text=words).first


def comment_on(window, line, text):
    window.configure("comments.openView", "never")  # the panel would push the thread out of view
    line.click()
    window.command("workbench.action.addComment")
    thread = window.page.locator(".review-widget")
    thread.locator(".comment-form .monaco-editor").click()
    window.page.keyboard.insert_text(text)
    thread.get_by_text("Send to Agent").click()
    expect(thread).to_contain_text("Note left for")
    return thread


def test_six_agents_are_supervised_from_the_editor_alone(window, app, tmp_path):
    typed, dialog = tmp_path / "typed", window.page.locator(".monaco-dialog-box")
    six_agents.add_the_shop(app)
    agents = six_agents.set_to_work(app, terminal_with_agent(window, typed))
    agents.hasher.send("end")
    window.command("elbowroom.peers.focus")

    window.expect_status("5 peers 4 need you", "warning")
    for row in (
        "claude-1needs permission · Run alembic",
        f"gemini-1needs an answer · {QUESTION}",
        "claude-2has work to review, ended",
        "codex-1has work to review",
        "copilot-1working",
        "claude-3done",
    ):
        expect(window.row(row)).to_be_visible()
    for asked in (QUESTION, "Run alembic"):
        expect(announcements(window).filter(has_text=asked)).to_have_count(1)
    window.picture("agents")
    window.narrow_picture("agents")
    window.command("notifications.clearAll")

    window.status.click()
    listed = window.pick_list.locator(".monaco-list-row")
    for place, name in enumerate(["claude-1", "gemini-1", "claude-2", "codex-1"]):
        expect(listed.nth(place)).to_contain_text(name)
    expect(listed.nth(1)).to_contain_text(QUESTION)
    window.picture("need-you")
    listed.first.hover()
    press(listed.first, "Reply")
    wait_for(
        lambda: window.evaluate("return vscode.window.activeTerminal.name") == "migration",
        "the agent's terminal",
    )
    expect(window.page.locator(".xterm.focus")).to_be_visible()
    window.page.keyboard.type("y")
    assert wait_for(typed.read_text, "the person's answer") == "y"
    agents.migrator.send("after", tool_name="Bash", tool_input={"command": MIGRATION})
    stop(agents.migrator, "The database is up to date.")
    window.command("workbench.action.closePanel")

    press_on_row(window, "gemini-1", "Reply", window.pick_list.get_by_text("Note for gemini-1"))
    expect(window.pick_list).to_contain_text("only at your next prompt")
    window.picture("reply")
    window.answer("Note for gemini-1", "Guests too.")
    expect(window.notifications).to_contain_text("Note left for gemini-1")
    assert "Guests too." in agents.mailer.prompt("Go on").told
    window.expect_status("5 peers 2 need you")
    window.command("notifications.clearAll")

    press_on_row(window, "claude-2", "Review Changes", window.page.locator(".multiDiffEditor"))
    diff = review_of(window, "Changes by claude-2")
    expect(line_with(diff, "passwords.verify(user")).to_be_visible()
    expect(line_with(diff, "user.password == password")).to_be_visible()  # of the deleted file
    diff.hover()
    window.page.mouse.wheel(0, 2000)
    comment_on(window, line_with(diff, "pbkdf2_hmac"), "1,000 rounds are too few.")
    window.picture("review")
    window.narrow_picture("review")
    window.command("notifications.clearAll")
    window.command("workbench.action.closeAllEditors")

    discounts, renamed = agents.pricer.repo, DISCOUNTED.replace("price", "cost")
    window.command("elbowroom.peers.focus")
    unfold(window, "codex-1")
    expect(window.row("2 files · +2 -2")).to_contain_text("Rename price to cost")
    expect(window.row("Renamed it in two files.")).to_be_visible()
    window.row("cart.py+1 -1").click()
    expect(
        line_with(window.page.locator(".monaco-diff-editor:visible"), "item.cost")
    ).to_be_visible()
    window.picture("turns")
    press_on_row(window, "2 files · +2 -2", "Undo Turn", dialog)
    expect(dialog).to_contain_text("Changes README.md +1 -1")
    window.picture("undo")
    press(dialog, "Show Diff")
    expect(line_with(review_of(window, "Preview of Undo"), "item.price")).to_be_visible()
    window.picture("undo-preview")
    assert discounts.read("shop/cart.py") == renamed
    window.page.locator(".editor-actions").get_by_text("Apply").click()
    expect(window.row("Undone: Rename")).to_be_visible()
    assert discounts.read("shop/cart.py") == DISCOUNTED
    window.picture("undone")
    window.command("notifications.clearAll")
    press_on_row(window, "Undone: Rename", "Redo Turn", dialog)
    press(dialog, "Redo Turn")
    expect(window.row("Undone: Rename")).to_have_count(0)
    assert discounts.read("shop/cart.py") == renamed
    press(announcements(window).filter(has_text="is redone"), "Undo")
    expect(window.row("Undone: Rename")).to_be_visible()
    assert discounts.git("status", "--porcelain") == ""
    window.command("notifications.clearAll")

    window.start("elbowroom.undoTurn")
    window.pick("copilot-1")
    expect(window.pick_list).to_contain_text("Write the template")
    window.pick("1 file")
    expect(dialog).to_contain_text("copilot-1 is at work")
    window.picture("undo-refused")
    press(dialog, "OK")
    agents.designer.run("git add -A && git commit -qm 'Add the order email'")
    stop(agents.designer, "The template is committed.")
    stop(agents.mailer, "Guests get it too.")
    window.expect_status("5 peers 3 need you")

    window.start("elbowroom.land")
    expect(dialog).to_contain_text("Land 3 branches on main?")
    press(dialog, "Land")
    expect(window.notifications).to_contain_text("Landed 3 branches on main.")
    window.expect_status("5 peers")
    expect(window.row("claude-2has")).to_have_count(0)
    expect(window.row("codex-1done")).to_be_visible()
    assert app.read("shop/cart.py") == DISCOUNTED != CART
    assert app.read("shop/passwords.py") == PASSWORDS
    window.picture("all-landed")
    heir = six_agents.InProcess(agents.hasher.repo)
    told = heir.start().told + heir.prompt("Go on").told
    assert "shop/passwords.py:6: 1,000 rounds are too few." in told
    window.command("workbench.action.terminal.killAll")


def test_an_agents_words_stay_text_and_its_question_is_announced_once(window, other):
    agent = begin(other, "claude", MARKUP)
    agent.write("$(zap).md", "one\n")
    stop(agent, f"Shall I use {MARKUP}?")
    window.command("elbowroom.peers.focus")
    unfold(window, "needs an answer")
    expect(window.row(".md+1")).to_be_visible()
    expect(announcements(window).filter(has_text="<b>bold</b>")).to_be_visible()
    everything = window.page.locator(".monaco-workbench")
    expect(everything.locator(RENDERED)).to_have_count(0)
    window.command("notifications.clearAll")

    press_on_row(window, "1 file", "Review Changes", window.page.locator(".multiDiffEditor"))
    thread = comment_on(window, line_with(review_of(window, "claude-1's turn"), "one"), MARKUP)
    expect(thread).to_contain_text(MARKUP)
    expect(thread).to_contain_text("only at your next prompt")
    expect(everything.locator(RENDERED)).to_have_count(0)
    window.command("notifications.clearAll")
    window.status.click()
    window.pick("needs an answer")
    expect(window.pick_list).to_contain_text("Note for claude-1")
    expect(window.pick_list).to_contain_text("<b>bold</b>")
    expect(everything.locator(RENDERED)).to_have_count(0)
    window.page.keyboard.press("Escape")

    window.page.reload()
    expect(window.status).to_contain_text("1 needs you")
    expect(window.page.locator(".tab")).to_have_count(0)  # its texts are gone
    second = begin(other, "claude", "Publish it")
    second.send("PermissionRequest", tool_name="Bash", tool_input={"command": "npm publish"})
    asked = announcements(window).filter(has_text="claude-2 (fix-login) needs permission")
    expect(asked).to_be_visible()
    expect(announcements(window).filter(has_text="Shall I use")).to_have_count(0)
    press(asked, "Reply")
    dialog = window.page.locator(".monaco-dialog-box")
    expect(dialog).to_contain_text("a note cannot give permission")
    window.picture("permission-elsewhere")
    press(dialog, "OK")
