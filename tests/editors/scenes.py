"""What several of the editor's tests begin with."""

import pytest
from playwright.sync_api import expect

from support.in_process import InProcess

FILE = "a.txt"
MARKUP = "$(zap) <b>bold</b> [run](command:elbowroom.restart)"
RENDERED = "a[href*=restart], a[data-href*=restart], b, .codicon-zap"
MARKS = [pytest.mark.heavy, pytest.mark.xdist_group("vscode")]


def claude_at_work(other):
    claude = InProcess(other)
    claude.prompt("Stop comparing plain passwords")
    claude.edit(FILE, "line 12\nline 13", "their 12\ntheir 13")
    claude.edit(FILE, "line 20", "their 20")
    claude.child().edit("b.txt", "line 40", "their 40")
    return claude


def collide(window, other):
    """An unsaved conflict on line 14, with the Peers view open. Returns the other side."""
    claude = claude_at_work(other)
    window.command("elbowroom.peers.focus")
    window.go_to(FILE, 1)
    window.command("editor.action.insertLineAfter")  # a key might still go to the side bar
    window.type(FILE, 14, " mine")
    window.expect_status("2 peers 1 collision", "warning")
    expect(window.squiggles.first).to_be_visible()
    return claude
