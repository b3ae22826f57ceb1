import json
import re

import pytest
from playwright.sync_api import expect

from support.waiting import PATIENCE_SECONDS, wait_for

FILE = "a.txt"
THEIR_LINE = "changed 13"

pytestmark = [
    pytest.mark.heavy,
    pytest.mark.xdist_group("vscode"),
    pytest.mark.real_starts,
]


def test_from_installing_the_vsix_to_a_warning_that_clears(vscode, app, other, agent):
    agent(other).call("claim_files", paths=[FILE], reason="Fixing the login limits")
    other.change(FILE, 12, 13, 14)
    window = vscode.open(app.root)
    expect(window.notifications).to_contain_text("Installing Elbowroom")
    expect(window.status).to_contain_text("1 peer", timeout=3000 * PATIENCE_SECONDS)
    [server] = vscode.servers()
    assert "globalStorage" in server.cmdline()[-2]

    # The quiet "merges cleanly" row proves that the edit was judged, and found harmless.
    window.type(FILE, 200, "  # far away")

    def is_listed_as_shared():
        window.status.click()
        expect(window.pick_list).to_contain_text("Show log")
        rows = window.pick_list.inner_text()
        window.page.keyboard.press("Escape")
        return "merges cleanly" in rows

    wait_for(is_listed_as_shared, "the edit to be judged")
    assert window.warnings() == []
    window.expect_status("1 peer")

    window.type(FILE, 13, "  # too close")
    window.point_at(window.squiggles.first)
    expect(window.hover).to_contain_text(re.compile(r"claude.*fix-login"))
    assert [warning[:2] for warning in window.warnings()] == [["conflict", 13]]
    assert "too close" not in app.read(FILE)
    window.expect_status("1 peer 1 collision", "warning")

    window.go_to(FILE, 200)
    window.status.click()
    expect(window.pick_list).to_contain_text("Fixing the login limits")
    window.pick(f"{FILE}:13")
    wait_for(lambda: window.caret() == [FILE, 13], "the jump to the collision")

    answer = window.call_tool("check_collision", paths=[FILE])
    assert "fix-login" in answer
    assert THEIR_LINE in answer

    expect(window.squiggles.first).to_be_visible()
    other.git("restore", FILE)
    expect(window.squiggles).to_have_count(0)
    window.expect_status("2 peers")  # The window's own agent joined with its first tool call.


def test_a_broken_server_is_shown_and_recovered_from(vscode, app, other, tmp_path):
    broken = tmp_path / "broken"
    broken.write_text("#!/bin/sh\necho 'No module named elbowroom' >&2\nexit 3\n")
    broken.chmod(0o755)
    vscode.use_program(broken)
    window = vscode.open(app.root)
    window.expect_status("Elbowroom: not running", "error")
    window.command("elbowroom.peers.focus")
    expect(window.side_bar).to_contain_text("nothing is being checked")
    window.picture("failed")
    window.status.click()
    window.pick("Show log")
    # The view draws only the log's last lines, and their order varies.
    expect(window.page.get_by_role("document", name="Elbowroom - Output")).to_be_visible()
    for words in ("did not start", "No module named elbowroom"):
        wait_for(lambda words=words: words in vscode.log(), f"{words!r} in the log")

    vscode.use_program()
    window.expect_status("0 peers")
    other.change(FILE, 12, 13, 14)
    window.type(FILE, 13, "  # unsaved")
    assert THEIR_LINE in window.call_tool("check_collision", paths=[FILE])

    # After a crash, the new server has the unsaved text, and the agent has the new server.
    [first] = vscode.servers()
    first.kill()
    [second] = wait_for(lambda: [s for s in vscode.servers() if s != first], "a new server")
    window.expect_status("0 peers 1 collision", "warning")
    assert THEIR_LINE in window.call_tool("check_collision", paths=[FILE])
    wait_for(window.marks, "the new server's marks")

    second.kill()
    window.expect_status("Elbowroom: not running", "error")
    wait_for(lambda: not window.marks(), "the dead server's marks to go")
    window.status.click()
    window.pick("Restart server")
    window.expect_status("0 peers 1 collision", "warning")


def test_neither_a_workspace_nor_a_peer_steers_the_editor(vscode, app, other, agent):
    planted = app / "elbowroom"
    planted.write_text('#!/bin/sh\ntouch "$0.ran"\n')
    planted.chmod(0o755)
    (app / ".vscode").mkdir()
    (app / ".vscode/settings.json").write_text(json.dumps({"elbowroom.path": str(planted)}))
    markup = "$(zap) <b>bold</b> [run](command:elbowroom.restart)"
    agent(other).call("claim_files", paths=[FILE], reason=markup)
    vscode.use_program()
    window = vscode.open(app.root)
    window.expect_status("1 peer")
    assert not planted.with_suffix(".ran").exists()

    window.point_at(window.status)
    expect(window.hover).to_contain_text(markup)
    expect(window.hover.locator("a, b, .codicon-zap")).to_have_count(0)
    window.status.click()
    expect(window.pick_list).to_contain_text(markup)
    expect(window.pick_list.locator("b, .codicon-zap")).to_have_count(0)
