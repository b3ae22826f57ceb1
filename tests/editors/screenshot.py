"""Takes the manual's pictures in VS Code. `scripts/screenshot` runs it."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from editors import programs, six_agents
from editors.chat import Chat
from editors.vscode import VSCode
from support.browsers import chromium
from support.repos import Repo
from support.waiting import wait_for

IMAGES = programs.ROOT / "docs" / "images"
RECORD_ARGUMENTS = "import sys; open(sys.argv[1], 'w').write('\\n'.join(sys.argv[2:]))"


def show_whole_hover(window):
    """Drag its lower edge down. It stops where the text does."""
    box, mouse = window.hover.bounding_box(), window.page.mouse
    x, y = box["x"] + 200, box["y"] + box["height"]
    mouse.move(x, y)
    mouse.down()
    mouse.move(x, y + 100, steps=4)
    mouse.up()
    mouse.move(x + 400, box["y"] + 50)


def picture_of_chat(window, chat):
    window.command("workbench.action.closeSidebar")
    window.set_up_agents()
    chat.begin(window)
    chat.new()
    window.go_to("shop/auth.py", 1)
    edge, mouse = chat.view.bounding_box(), window.page.mouse
    mouse.move(edge["x"] - 1, 300)
    mouse.down()
    mouse.move(620, 300, steps=4)
    mouse.up()
    chat.prompt("Clean up the working tree before you start.")
    assert "Elbowroom stopped this" in chat.run("git restore shop/auth.py")
    chat.press("Dismiss notification")
    chat.press("Blocked by")
    expect(chat.view.get_by_text("Elbowroom stopped this")).to_be_visible()
    chat.view.get_by_text("Elbowroom stopped this").hover()
    mouse.wheel(0, -300)
    expect(chat.view.get_by_text("Blocked by").first).to_be_in_viewport()
    mouse.move(600, 2)
    window.page.screenshot(path=IMAGES / "chat.png", animations="disabled")


def take_agents(home):
    app = Repo.create(home / "shop")
    app.git("config", "user.name", "Test")
    app.git("config", "user.email", "test@example.com")
    six_agents.add_the_shop(app)
    with chromium() as browser, VSCode(browser, home, scale=2) as vscode:
        vscode.use_program()
        window = vscode.open(app.root)
        six_agents.set_to_work(app, os.getpid())
        window.command("elbowroom.peers.focus")
        expect(window.status).to_contain_text("4 need you")
        edge, mouse = window.side_bar.bounding_box(), window.page.mouse
        mouse.move(edge["x"] + edge["width"], 500)
        mouse.down()
        mouse.move(460, 500, steps=4)
        mouse.up()
        window.row("claude-2").locator(".monaco-tl-twistie").click()
        expect(window.row("passwords.py")).to_be_visible()
        window.press_on_row("claude-2", "Review Changes")
        expect(window.page.locator(".multiDiffEditor")).to_contain_text("pbkdf2_hmac")
        expect(window.page.locator(".multiDiffEditor .line-insert").first).to_be_visible()
        expect(window.page.locator(".multiDiffEditor .mtk12").first).to_be_visible()  # in colour
        window.command("notifications.clearAll")
        window.page.screenshot(path=IMAGES / "agents.png", animations="disabled")


def take(home):
    opened = home / "opened"
    opened.touch()
    recorder = [sys.executable, "-c", RECORD_ARGUMENTS, opened]
    demo = subprocess.Popen(
        [programs.ELBOWROOM, "demo", "--dir", home / "demo", "--open", *recorder]
    )
    try:
        folder, file = map(Path, wait_for(opened.read_text, "the demo").splitlines())
        with chromium() as browser, VSCode(browser, home, scale=2) as vscode, Chat(vscode) as chat:
            vscode.use_program()
            window = vscode.open(folder)
            window.go_to(file, 1)
            window.configure("editor.hover.above", False)
            window.command("elbowroom.peers.focus")
            expect(window.row("conflict").first).to_be_visible()
            wait_for(window.marks, "the gutter's marks")
            expect(window.notifications).to_contain_text("guard your agents")
            window.command("notifications.clearAll")
            window.point_at(window.squiggles.first)
            expect(window.hover).to_contain_text("passwords.verify")
            expect(window.row("I am rewriting").first).to_be_visible()  # the last to unfold
            show_whole_hover(window)
            window.page.screenshot(path=IMAGES / "editor.png", animations="disabled")
            picture_of_chat(window, chat)
    finally:
        demo.send_signal(signal.SIGINT)
        demo.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = f"{scratch}/state"
        os.environ["XDG_CONFIG_HOME"] = f"{scratch}/config"
        for scene in (take, take_agents):
            scene(Path(tempfile.mkdtemp(dir=scratch)).resolve())
