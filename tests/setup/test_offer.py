import pytest
from playwright.sync_api import expect

from editors import vscode as harness
from support.browsers import chromium

OFFER = "Let Elbowroom guard"

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("vscode")]


def test_the_extension_offers_init_once_and_keeps_a_command_for_it(app, other, tmp_path_factory):
    home = tmp_path_factory.mktemp("vscode")
    with chromium() as browser, harness.VSCode(browser, home) as vscode:
        vscode.use_program()
        window = vscode.open(app.root)
        expect(window.notifications).to_contain_text(OFFER)
        assert not (home / ".copilot/hooks").exists()
        window.notifications.get_by_role("button", name="This Repository").click()
        expect(window.notifications).to_contain_text("has set up your agents")
        assert "hook copilot preToolUse" in (home / ".copilot/hooks/elbowroom.json").read_text()
        assert not (home / ".copilot/mcp-config.json").exists()
        assert "copilot" in app.read(".git/elbowroom-hosts")

        second = vscode.open(other.root)
        expect(second.status).to_contain_text("1 peer")
        second.command("elbowroom.setUpAgents")
        second.pick("This Repository")
        expect(second.notifications).to_contain_text(f"already set up in {other.root.name}")
        expect(second.notifications).not_to_contain_text(OFFER)
        assert (home / ".agents/skills/elbowroom/SKILL.md").exists()
