"""The Memory view loses nothing that was stored or typed."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from elbowroom.memory.keyvalue import entries
from elbowroom.memory.knowledge import knowledge
from web import seeds
from web.pictures import picture

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("dashboard")]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_knowledge_has_its_files_present_names(page, room, served):
    root = Path(room.here.root)
    for name in ("old.py", "deleted.py"):
        (root / name).write_text(name)
    knowledge.save(room, "user", "convention", "Sort", "Sort", files=["old.py", "deleted.py"])
    (root / "old.py").rename(root / "new.py")
    (root / "deleted.py").unlink()
    page.goto(f"{served.url}#memory")
    expect(page.locator(".named > *")).to_have_text(["new.py", "deleted.py", "gone"])


def test_a_double_click_withdraws_nothing_and_a_withdrawal_is_undone(page, room, served):
    knowledge.save(room, "claude-1", "decision", "Hashes", "bcrypt")
    page.goto(f"{served.url}#memory")
    button(page, "Withdraw").dblclick()
    page.reload()
    box = button(page, "Withdraw").bounding_box()
    for appears in ("Keep this item", "Withdraw"):  # two clicks that are no double click
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(button(page, appears)).to_be_visible()
    assert knowledge.withdrawn(room, 1) == []

    def withdraw():
        button(page, "Withdraw").click()
        button(page, "Withdraw it").click()
        expect(page.get_by_text("No knowledge yet")).to_be_visible()

    withdraw()
    button(page, "Undo").click()
    withdraw()
    page.reload()
    page.get_by_text("Lately withdrawn").click()
    button(page, "Restore").click()
    expect(page.get_by_role("region", name="Knowledge")).to_contain_text("by claude-1")


def test_a_correction_outlasts_escape_a_reload_an_agent_and_the_server(page, room, served):
    item = knowledge.save(room, "claude-1", "decision", "Hashes", "bcrypt")
    page.goto(f"{served.url}#memory")
    content = page.get_by_label("Content")
    button(page, "Correct").click()
    content.fill("argon2")
    content.press("Escape")
    expect(button(page, "Resume")).to_be_visible()
    page.reload()
    button(page, "Discard").click()
    button(page, "Undo").click()
    button(page, "Resume").click()
    expect(content).to_have_value("argon2")

    knowledge.correct(room, item.id, "codex-1", content="scrypt")
    button(page, "Save over theirs").click()
    expect(page.locator(".prose")).to_have_text("argon2")
    button(page, "Undo").click()
    expect(page.locator(".prose")).to_have_text("scrypt")
    assert knowledge.get(room, item.id).author == "codex-1"

    button(page, "Correct").click()
    content.fill("still mine")
    served.stop()
    expect(page.get_by_role("region", name="Your unsaved text")).to_contain_text("still mine")


def test_a_conflict_shows_everywhere_and_follows_its_key(page, room, served):
    seeds.pending_conflict(room, "port", 1, 2)
    page.goto(f"{served.url}#sessions")
    page.get_by_role("img", name="1 conflict to settle").click()
    page.get_by_role("searchbox").fill("port")
    expect(page.get_by_role("region", name="Results")).to_be_visible()
    button(page, "Write another value").click()
    page.get_by_label("Your value").fill(str(2**70 + 1))
    entries.store(room.space, entries.Writer("claude-1"), "port", 3)
    expect(page.get_by_text("The key has changed since you began")).to_be_visible()
    button(page, "Store this value").click()
    expect(page.get_by_role("img", name="to settle")).to_be_hidden()
    assert seeds.value_of(room, "port") == 2**70 + 1

    button(page, "Undo").click()
    expect(page.get_by_label("Your value")).to_have_value(str(2**70 + 1))
    assert seeds.value_of(room, "port") == 3
    entries.remove(room.space, ["port"], "deleted")
    button(page, "Leave it deleted").click()
    expect(page.get_by_text("Conflicts to settle")).to_be_hidden()
    assert entries.count(room.space) == 0


def test_the_keyboard_keeps_its_place_and_a_card_shows_each_sides_terms(page, room, served):
    for title in ("Hashes", "Money"):
        knowledge.save(room, "claude-1", "decision", title, title)
    seeds.pending_conflict(room, "port", 1, 2, {"tags": ["old"], "seconds": 7200}, tags=["new"])
    page.goto(f"{served.url}#memory")
    expect(page.locator(".terms")).to_have_text(["Expires in 2 hours#old", "Never expires#new"])
    picture(page, "conflict")

    for content in ("cents", "whole cents"):
        button(page, "Correct").first.click()
        page.get_by_label("Content").fill(content)
        button(page, "Save").click()
        expect(page.locator(".prose")).to_have_text(content)
    for left in (1, 0):
        button(page, "Undo").last.click()
        expect(button(page, "Undo")).to_have_count(left)
    expect(page.locator(".prose")).to_have_count(0)

    button(page, "Withdraw").first.press("Enter")
    button(page, "Withdraw it").press("Enter")
    expect(page.locator("li:focus")).to_contain_text("Hashes")
    page.keyboard.press("Tab")
    expect(button(page, "Correct")).to_be_focused()
