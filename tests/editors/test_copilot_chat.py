"""A day with Copilot's chat, for somebody who has only installed the extension."""

import json
import re
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from editors.chat import PATCHING, Chat
from support.in_process import InProcess, script_for
from support.repos import Repo, numbered
from support.waiting import PATIENCE_SECONDS, wait_for

pytestmark = [
    pytest.mark.heavy,
    pytest.mark.xdist_group("chat"),
    pytest.mark.real_starts,
    pytest.mark.timeout(1200),
]

FILES = {
    "a.txt": numbered(),
    "b.txt": numbered(_1="b"),
    "src/auth.py": "def current_user():\n    return 1\n",
    "src/cart.py": "import auth\n\nTOTAL = 0\n",
}


@pytest.fixture
def app(tmp_path):
    return Repo.create(tmp_path / "app", FILES)


@pytest.fixture
def chat(vscode):
    with Chat(vscode) as chat:
        yield chat
        print(vscode.log("GitHub Copilot Chat Hooks")[-8000:])


def peer(repo, name):
    return next((each for each in repo.peers() if each["name"] == name), None)


def saved(repo, path, text):
    wait_for(lambda: (repo / path).exists() and text in repo.read(path), f"{text!r} in {path}")


def lines_of(repo, name):
    """What `commit` would take as this author's."""
    done = repo.run("commit", "--dry-run", "--as", name)
    return re.findall(r"^  (\S+: .*)$", done.stdout, re.MULTILINE)


def expect_lines(repo, name, expected):
    with suppress(AssertionError):
        wait_for(lambda: lines_of(repo, name) == expected)
    assert lines_of(repo, name) == expected


def test_a_whole_day(vscode, chat, app, other, tmp_path):
    claude = InProcess(other).at_work()
    claude.edit("a.txt", "line 13", "their 13")
    claude.edit("src/auth.py", "def current_user():", "def signed_in_user():")
    library = Repo.create(tmp_path / "library", {"c.txt": numbered()})
    workspace = tmp_path / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": "app"}, {"path": "library"}]}))
    window = vscode.open(app.root, workspace=workspace)
    expect(window.status).to_contain_text("1 peer", timeout=3000 * PATIENCE_SECONDS)
    window.set_up_agents()
    chat.begin(window)
    chat.new()

    assert "You are copilot-1 on main" in chat.prompt("Tidy the cart")
    assert "claude-1 (fix-login" in chat.call("mcp_elbowroom_who_is_here")
    assert {each["name"] for each in app.peers()} == {"claude-1", "vscode-1", "copilot-1"}
    edits_meet_another_worktree(chat, app)
    new_files_are_the_agents(chat, app)
    unsaved_text_is_guarded(chat, app)
    the_terminal_is_guarded(chat, app)
    the_second_folder_is_guarded(chat, library)
    a_subagent_works_within_the_turn(chat, app)
    its_question_is_counted_but_not_announced(chat, claude)
    chat.finish()
    undo_is_the_persons_decision(chat, app)
    a_loss_is_told_though_nobody_waits_for_the_hook(chat, app)
    a_second_chat_takes_over(chat, app)
    undo_after_an_interruption_is_no_loss_either(chat, app)


def edits_meet_another_worktree(chat, app):
    told = chat.call("read_file", filePath=str(app / "a.txt"), startLine=1, endLine=20)
    told += chat.replace(app / "a.txt", "line 13\n", "my 13\n")
    assert "conflict a.txt:13: claude-1 (fix-login)" in told and "+their 13" in told
    told = chat.replace(app / "src/cart.py", "TOTAL = 0", "TOTAL = auth.current_user()")
    assert "breaks src/cart.py:3" in told and "signed_in_user" in told


def new_files_are_the_agents(chat, app):
    for name in ("one", "two", "scratch"):
        chat.call("create_file", filePath=str(app / f"{name}.txt"), content=f"{name}\nmore\n")
        saved(app, f"{name}.txt", "more")
    assert "Elbowroom stopped" not in chat.run("rm scratch.txt")
    assert not (app / "scratch.txt").exists()
    expected = ["a.txt: line 13", "one.txt: new", "src/cart.py: line 3", "two.txt: new"]
    expect_lines(app, "copilot-1", expected)
    wait_for(lambda: peer(app, "vscode-1")["files"] == [], "the window to hold nothing")
    assert peer(app, "vscode-1")["status"] == "idle"


def unsaved_text_is_guarded(chat, app):
    chat.window.go_to("b.txt", 3)
    # Not with keys, as the chat may take the focus during a turn.
    chat.window.evaluate("""
        const editor = vscode.window.activeTextEditor;
        await editor.edit((change) => change.insert(editor.selection.end, " mine"));
    """)
    wait_for(lambda: any(f["unsaved"] for f in peer(app, "vscode-1")["files"]), "unsaved text")
    refusal = chat.replace(app / "b.txt", "line 4\n", "copilot's 4\n")
    assert "unsaved changes to line 3 in this file; your edit would go into the same" in refusal
    expect(chat.window.notifications).to_contain_text("copilot-1 was stopped from writing b.txt")
    assert "Elbowroom stopped" not in chat.replace(app / "b.txt", "line 4\n", "copilot's 4\n")
    saved(app, "b.txt", "line 3 mine\ncopilot's 4\n")
    wait_for(lambda: "b.txt: line 4" in lines_of(app, "copilot-1"), "the agent's line")
    expect_lines(app, "vscode-1", ["b.txt: line 3"])


def the_terminal_is_guarded(chat, app):
    refusal = chat.run("git reset --hard")
    assert "Elbowroom stopped this" in refusal and "work of vscode-1" in refusal
    app.write("src/notes.txt", "a person's notes\n")
    chat.run("cd src")
    assert "Elbowroom stopped this" in chat.run("rm notes.txt")
    chat.run("cd ..")
    started = chat.run("echo started", mode="async")
    terminal = re.search(r"[0-9a-f]{8}(-[0-9a-f]+){4}", started)[0]
    refusal = chat.call("send_to_terminal", id=terminal, command="git restore b.txt")
    assert "Elbowroom stopped this" in refusal and "work of vscode-1" in refusal
    assert "mine" in app.read("b.txt")
    (app / "src/notes.txt").unlink()


def the_second_folder_is_guarded(chat, library):
    library.worktree("faster").change("c.txt", 7)
    assert "conflict c.txt:7: faster" in chat.replace(library / "c.txt", "line 7\n", "my 7\n")
    expect_lines(library, "copilot-1", ["c.txt: line 7"])
    library.write("notes.txt", "a person's notes\n")
    assert "Elbowroom stopped this" in chat.run(f"git -C {library.root} clean -f")


def a_subagent_works_within_the_turn(chat, app):
    chat.call("runSubagent", prompt="Change line 30", description="Line 30")
    chat.replace(app / "a.txt", "line 30\n", "the subagent's 30\n")
    saved(app, "a.txt", "the subagent's 30")
    [child] = [each for each in app.peers() if each["parent"] == peer(app, "copilot-1")["id"]]
    assert child["doing"] == "Change line 30"
    chat.finish_subagent()
    assert peer(app, "copilot-1")["doing"] == "Tidy the cart"
    assert "cut off" not in app.run("log").stdout


def its_question_is_counted_but_not_announced(chat, claude):
    window = chat.window
    question = {"header": "Sort", "question": "By date or by name?"}
    chat.begin_call("vscode_askQuestions", questions=[question])
    window.command("elbowroom.peers.focus")
    expect(window.row("copilot-1needs an answer")).to_contain_text("By date or by name?")
    claude.send("stop", last_assistant_message="Shall I keep the old name too?")
    window.command("notifications.showList")
    announced = window.page.locator(".notifications-center")
    expect(announced).to_contain_text("claude-1 (fix-login) needs an answer")
    expect(announced).not_to_contain_text("By date")
    window.picture("own-chat")
    chat.answer("By date")
    expect(window.row("copilot-1working · Tidy the cart")).to_be_visible()


def undo_is_the_persons_decision(chat, app):
    chat.undo()
    saved(app, "a.txt", FILES["a.txt"])
    told = chat.prompt("Leave it so")
    assert "The user changed or removed your lines in" in told and "lost:" not in told
    saved(app, "b.txt", "line 3 mine\nline 4\n")


def a_loss_is_told_though_nobody_waits_for_the_hook(chat, app):
    told = chat.run(script_for(app, "git restore b.txt"))
    expect(chat.window.notifications).to_contain_text("work lost in b.txt")
    told += chat.call("mcp_elbowroom_who_is_here")
    assert told.count("destroyed uncommitted work of vscode-1 in b.txt") == 1
    chat.finish()


def a_second_chat_takes_over(chat, app):
    chat.new(PATCHING)
    assert "You are copilot-3 on main" in chat.prompt("Try again")  # 2 was the subagent
    assert peer(app, "copilot-1") is None
    patch = [f"*** Update File: {app / 'a.txt'}", "@@", " line 12", "-line 13", "+patched 13"]
    patch += [f"*** Add File: {app / 'three.txt'}", "+three"]
    patch = "\n".join(["*** Begin Patch", *patch, "*** End Patch"])
    assert "conflict a.txt:13: claude-1" in chat.call("apply_patch", input=patch, explanation="-")
    expect_lines(app, "copilot-3", ["a.txt: line 13", "three.txt: new"])


def undo_after_an_interruption_is_no_loss_either(chat, app):
    chat.interrupt()
    chat.undo()
    saved(app, "a.txt", FILES["a.txt"])
    told = chat.prompt("Not like that")
    assert "The user changed or removed your lines in a.txt" in told and "lost:" not in told
    chat.finish()
