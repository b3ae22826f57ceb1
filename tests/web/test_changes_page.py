"""From who needs the person to what an agent changed."""

import pytest
from playwright.sync_api import expect

from support.in_process import InProcess
from web.pictures import picture

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("dashboard")]

MARKUP = "<b>bold</b> <img src=x>"


def turn(agent, prompt, said, *commands):
    agent.prompt(prompt)
    for command in commands:
        agent.run(command)
    agent.send("stop", last_assistant_message=said)


def test_now_leads_with_the_longest_wait_and_on_to_each_turns_diff(page, app, other, served):
    writer, asker = InProcess(other), InProcess(app, "codex")
    turn(writer, "Hash the passwords", "Hashed.", "sed -i '5s/.*/hashed/' a.txt")
    other.change("a.txt", 30, to="by the person")
    turn(
        writer,
        f"Add a page {MARKUP}",
        "Added the page and its key.",
        f"echo '{MARKUP}' > page.html; echo KEY=hunter2hunter2 > .env; git mv b.txt c.txt",
    )
    writer.send("end")
    turn(asker, "Pick a database", f"Should I use {MARKUP} or SQLite?")
    page.goto(served.url)
    needs = page.get_by_role("region", name="2 need you").locator("li")
    expect(needs.first).to_contain_text("claude-1has work to reviewended")
    expect(needs.last).to_contain_text(f"Should I use {MARKUP} or SQLite?")
    expect(page.locator(".places .status")).to_have_text("needs an answer")
    picture(page, "needs")

    needs.first.get_by_role("link", name="Review changes").click()
    expect(page.locator(".changed h2")).to_have_text(
        [".env", "a.txt", "b.txt → c.txt", "page.html"]
    )
    expect(page.locator(".diff .added")).to_have_text(["+hashed", f"+{MARKUP}"])
    expect(page.get_by_role("region", name=".env")).to_contain_text("It is not shown")
    assert "hunter2" not in str(served.data("changes", of="claude-1"))
    expect(page.locator("main b, main img")).to_have_count(0)
    picture(page, "changes")

    page.get_by_role("link", name="Hash the passwords").click()
    expect(page.locator(".diff .added")).to_have_text(["+hashed"])
    command = page.locator("code", has_text="elbowroom undo").text_content()
    assert app.run(*command.split()[1:]).returncode == 0
    expect(page.locator(".turn[aria-current] .pill")).to_have_text("undone")
    expect(page.locator("code", has_text="elbowroom undo")).to_have_count(0)
    picture(page, "turn")
    page.set_viewport_size({"width": 390, "height": 720})
    assert page.locator(".sidebar").bounding_box()["height"] < 720 / 5

    page.get_by_label("Agent").select_option("codex-1")
    expect(page.locator(".empty")).to_have_text("No file has changed")
    page.goto(f"{served.url}#changes?agent=claude-7")
    expect(page.get_by_role("alert").first).to_contain_text("Try claude-1")
