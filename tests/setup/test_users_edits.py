"""Neither `init` nor its undoing loses what the user has changed in a file that it wrote."""

import pytest

from setup.settings import tree

SKILL = ".claude/skills/elbowroom/SKILL.md"
AGAIN = [["--host", "claude", "--host", "pi"], ["--undo"]]


@pytest.mark.parametrize("again", AGAIN)
def test_an_edited_skill_stays(command, home, again):
    command("init", "--host", "claude")
    (home / SKILL).write_text(edited := (home / SKILL).read_text() + "My own rule.\n")
    assert "SKILL.md may have changes of yours" in command("init", *again)
    assert (home / SKILL).read_text() == edited


@pytest.mark.parametrize("again", AGAIN)
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("home/.claude/settings.json", '"timeout": 30', '"timeout": 47'),
        ("home/.claude/settings.json", '"matcher": "^(', '"matcher": "^(MyTool|'),
        ("home/.claude/settings.json", '"timeout": 30', '"timeout": 30 /* why */'),
        ("home/.claude.json", '"mcp"', '"mcp", "--mine"'),
        ("home/.pi/agent/extensions/elbowroom.js", "const ENTRIES", "mine();\nconst ENTRIES"),
        ("app/.git/elbowroom-hosts", "claude\n", "claude\n# mine\n"),
        ("app/.git/info/exclude", "# End of", "*.mine\n# End of"),
    ],
)
def test_an_edit_stays_or_its_copy_is_named(
    command, tmp_path, isolated_user, again, file, old, new
):
    command("init", *AGAIN[0], *(["--worktree"] if "exclude" in file else []))
    path = tmp_path / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    said = command("init", *again)
    named = [copy for copy in isolated_user.rglob("replaced/*") if str(copy) in said]
    mark = new.replace(old, "").strip() if old in new else new
    assert any(mark in each.read_text() for each in [path, *named] if each.exists())


def test_the_hosts_own_changes_cause_no_copy(command, home, isolated_user):
    command("init", *AGAIN[0], "--tools", "all")
    for file in (home / ".claude.json", home / ".claude/settings.json"):
        file.write_text(file.read_text().replace("{", '{"theme": "dark",', 1))
    assert "of yours" not in command("init", "--undo")
    assert not [name for name in tree(isolated_user) if "replaced" in str(name)]
