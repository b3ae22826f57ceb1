import shlex

from playwright.sync_api import expect

from editors.scenes import MARKS
from support.branches import a_day_of_work, branch
from support.waiting import wait_for

pytestmark = MARKS

SOURCE = "import abc\nimport sys\n\n\ndef f(a):\n    return 1\n"


def importing(name):
    return SOURCE.replace("import sys", f"import {name}\nimport sys")


def press(window, name):
    window.page.locator(".editor-actions").get_by_text(f"{name}…").click()
    return window.page.locator(".monaco-dialog-box")


def answer(window, message, button):
    toast = window.notifications.locator(".notification-toast", has_text=message)
    toast.get_by_role("button", name=button, exact=True).click()


def test_the_merge_plan_opens_as_a_document(window, app):
    a_day_of_work(app)
    window.command("elbowroom.peers.focus")
    window.page.locator(".part.sidebar").hover()
    window.page.get_by_role("button", name="Show Merge Plan").click()
    shown = window.page.locator(".editor-instance .view-lines")
    expect(shown).to_contain_text("3 of 5 branches can be merged into main.")
    expect(shown).to_contain_text("git merge --no-edit fix-login")
    window.picture("plan")


def test_a_resolvable_conflict_is_a_hint(window, app):
    app.write("hinted.py", SOURCE)
    app.commit()
    app.worktree("theirs").write("hinted.py", importing("re"))
    window.type("hinted.py", 1, "\nimport os")
    window.expect_status("0 peers 1 resolvable")
    window.point_at(window.page.locator(".squiggly-hint"))
    expect(window.hover).to_contain_text("Carry on")
    expect(window.squiggles).to_have_count(0)
    window.picture("resolvable")


def test_branches_are_landed_and_tidied_and_both_are_undone(window, app, tmp_path):
    app.write("landed.py", SOURCE)
    app.commit()
    start, odd, seen = app.git("rev-parse", "main"), "$(zap)${env}`x`", tmp_path / "seen"
    branch(app, odd, {"landed.py": importing("os")})
    worktree = app.worktree("regex")
    worktree.write("landed.py", importing("re"))
    worktree.commit()
    text = "${workspaceFolder} $(echo no)"
    app.git("config", "elbowroom.test", f"printf %s '{text}' > {seen}")
    window.command("elbowroom.showMergePlan")
    plan = window.page.locator(".editor-instance .view-lines")

    dialog = press(window, "Land")
    expect(dialog).to_contain_text("Land 2 branches on main?")
    expect(dialog).to_contain_text(f"--test {shlex.quote(app.git('config', 'elbowroom.test'))}")
    expect(dialog).to_contain_text(odd)
    window.picture("land")
    dialog.get_by_role("button", name="Cancel").click()
    assert not seen.exists()

    press(window, "Land").get_by_role("button", name="Land").click()
    expect(window.notifications).to_contain_text("Landed 2 branches on main.")
    assert (seen.read_text(), app.read("landed.py")) == (text, importing("os\nimport re"))
    expect(plan).to_contain_text("Nothing to merge")
    window.picture("landed")
    answer(window, "Landed 2 branches", "Undo")
    expect(window.notifications).to_contain_text("main is back where it was.")
    assert app.git("rev-parse", "main") == start

    press(window, "Land").get_by_role("button", name="Land").click()
    answer(window, "Landed 2 branches", "Tidy")
    expect(dialog).to_contain_text(f"regex ({worktree.root})")
    window.picture("tidy")
    dialog.get_by_role("button", name="Tidy").click()
    expect(window.notifications).to_contain_text("Removed:")
    assert not worktree.root.exists()
    answer(window, "Removed:", "Undo")
    expect(window.notifications).to_contain_text("Brought back:")
    assert worktree.read("landed.py") == importing("re")
    expect(press(window, "Tidy")).to_contain_text(f"regex ({worktree.root})")
    dialog.get_by_role("button", name="Cancel").click()
    window.command("workbench.action.terminal.killAll")


def test_a_landing_that_is_stopped_or_fails_offers_no_undo(window, app, tmp_path):
    branch(app, "earlier", {"c.txt": "c\n"})
    assert app.run("land").returncode == 0
    branch(app, "slow", {"d.txt": "d\n"})
    start, begun = app.git("rev-parse", "main"), tmp_path / "begun"
    app.git("config", "elbowroom.test", f"touch {begun}; sleep 600")
    window.command("elbowroom.showMergePlan")
    press(window, "Land").get_by_role("button", name="Land").click()
    wait_for(begun.exists, "the test to begin")
    window.picture("landing")
    answer(window, "Landing on main", "Cancel")
    expect(window.notifications).to_contain_text("The landing was stopped. Nothing has landed.")

    app.git("config", "elbowroom.test", "test ! -e d.txt")
    press(window, "Land").get_by_role("button", name="Land").click()
    expect(window.notifications).to_contain_text("Nothing has landed. The terminal says why.")
    expect(window.notifications.get_by_role("button", name="Undo")).to_have_count(0)
    assert app.git("rev-parse", "main") == start
    window.picture("not-landed")
    window.command("workbench.action.terminal.killAll")
