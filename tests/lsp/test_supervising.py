"""Agents' states, turns and changes, as an editor is sent them."""

import pytest

from support.hooked import Hooked
from support.in_process import InProcess

QUESTION = "Should it go by date or by name?"


def a_turn(repo, prompt="Tidy up", message="Done.", work=None, agent=None):
    agent = agent or InProcess(repo)
    agent.prompt(prompt)
    if work:
        agent.run(work)
    agent.send("stop", last_assistant_message=message)
    return agent


def states(window):
    return [(each["name"], each["state"]) for each in window.state["agents"]]


def until(window, *expected):
    window.wait(lambda: states(window) == list(expected))
    return window.state["agents"]


def error_of(window, name, **argument):
    params = {"command": f"elbowroom.lsp.{name}", "arguments": [argument]}
    return window.ask("workspace/executeCommand", params)["error"]["message"]


def test_agents_are_sent_once_each_and_stay_until_their_work_has_landed(app, other, editor):
    window = editor(app, other)
    writer = a_turn(other, work="echo new > new.txt; git add new.txt; git commit -qm New")
    a_turn(app, message=QUESTION)
    writer.send("end")
    window.wait(lambda: [each["gone"] for each in window.state["agents"]] == [True, False])
    _, asker = until(window, ("claude-1", "review"), ("claude-2", "answer"))
    assert (window.state["needs_you"], asker["question"]) == ("2 need you", QUESTION)
    assert [peer["name"] for peer in window.state["peers"]] == ["claude-2"]
    app.git("merge", "fix-login")
    until(window, ("claude-2", "answer"))
    assert window.state["needs_you"] == "1 needs you"


def test_one_window_takes_a_question_and_the_next_question_is_new(app, other, editor):
    first, second = editor(app), editor(other)
    agent = a_turn(other, message=QUESTION)

    def taken_by(window):
        [asker] = until(window, ("claude-1", "answer"))
        return window.command("takeQuestion", agent=asker["id"], since=asker["since"])

    assert [taken_by(each) for each in (first, second, first)] == [True, False, False]
    a_turn(other, message="Should the newest be first?", agent=agent)
    second.wait(lambda: "newest" in str(second.state["agents"]))
    assert taken_by(second)


def test_another_editor_is_told_of_a_question_once(app, other, editor):
    window = editor(app, name="Neovim", ours=False)
    a_turn(other, message=QUESTION)
    said = window.heard("window/showMessage")["params"]["message"]
    assert said == f"Elbowroom: claude-1 needs an answer: “{QUESTION}”"
    window.quit()
    window = editor(app, name="Neovim", ours=False)
    until(window, ("claude-1", "answer"))
    a_turn(other, message="Should the newest be first?")
    assert "claude-2" in window.heard("window/showMessage")["params"]["message"]


def test_an_agents_processes_lead_to_its_terminal_while_it_lives(app, editor):
    window = editor(app)
    pid = window.process.pid
    Hooked(app, env={"CLAUDE_PID": str(pid)}).prompt()
    [agent] = until(window, ("claude-1", "working"))
    assert window.command("processes", agent=agent["id"])[0] == pid
    assert len(window.command("processes", agent=agent["id"])) > 1
    assert window.command("processes", agent="nobody") == []


def test_typing_does_not_make_turns_stale_but_an_undo_does(app, other, editor):
    window = editor(app)
    a_turn(other, work="echo new > new.txt")
    until(window, ("claude-1", "review"))
    revision = until(editor(other), ("claude-1", "review"))[0]["revision"]
    window.open(app / "a.txt")
    window.type(app / "a.txt", 1)
    window.wait(lambda: window.state["agents"][0]["revision"] == revision)
    assert other.run("undo", "claude-1").returncode == 0
    until(window, ("claude-1", "done"))
    window.wait(lambda: window.state["agents"][0]["revision"] != revision)


def test_changes_have_each_kind_of_file_and_no_secret(app, other, editor):
    other.write("windows.txt", b"\xef\xbb\xbfone\r\n")
    other.commit()
    work = (
        r"printf 'two\r\n' >> windows.txt; rm a.txt; printf '\0' > é.bin; echo KEY=hunter2 > .env"
    )
    a_turn(other, "Change things", "Changed.", work)
    window = editor(app)
    [turn] = window.command("turns", of="claude-1")["turns"]
    assert (turn["prompt"], turn["message"], turn["undone"]) == ("Change things", "Changed.", False)
    files = {each["path"]: each for each in window.command("changes", of=turn["id"])["files"]}
    assert [each["path"] for each in turn["files"]] == list(files)
    assert files["windows.txt"]["after"].split() == ["one", "two"]
    assert (files["a.txt"]["before"], files["a.txt"]["after"]) == (app.read("a.txt"), None)
    assert (files["é.bin"]["hidden"], files["é.bin"]["after"]) == (
        "Not shown, as it is binary.",
        None,
    )
    assert "secret" in files[".env"]["hidden"]
    assert "hunter2" not in str(files)
    assert "claude-1" in error_of(window, "changes", of="claude1")


@pytest.mark.parametrize(
    ("later", "is_old", "place"),
    [
        ("one\ntwo\n", False, "new.txt:2:"),
        ("zero\r\none\r\ntwo\r\n", False, "new.txt:3:"),
        ("one\n", False, "new.txt:2 (as you left it):"),
        ("one\ntwo\n", True, "new.txt:2 (before your change):"),
    ],
)
def test_a_comment_names_the_line_where_it_is_now(app, other, editor, later, is_old, place):
    agent = a_turn(other, work=r"printf 'one\ntwo\n' > new.txt")
    other.write("new.txt", later)
    where = {"worktree": str(other.root), "path": "new.txt", "first": 2, "last": 2, "quote": "two"}
    window = editor(app)
    where["agent"] = until(window, ("claude-1", "review"))[0]["id"]
    window.command("comment", body="Why?", isOld=is_old, **where)
    assert f"On {place} Why?" in agent.prompt("Go on").told
    assert "`first`" in error_of(window, "comment", body="?", **where | {"first": 0})


def test_an_undo_is_previewed_refused_over_unsaved_text_done_and_redone(app, editor):
    window, before = editor(app), app.read("a.txt")
    a_turn(app, work="echo more >> a.txt")
    preview = window.command("undoTurn", of="claude-1", dryRun=True)
    assert (preview["done"], [each["after"] for each in preview["files"]]) == (False, [before])
    assert "dryRun" in error_of(window, "undoTurn", of="claude-1", dryRun="yes")
    window.open(app / "a.txt")
    window.type(app / "a.txt", 1)
    refused = window.command("undoTurn", of="claude-1")
    assert (refused["done"], app.read("a.txt")) == (False, before + "more\n")
    assert "unsaved" in refused["refusals"][0]
    window.reload(app / "a.txt")
    assert window.command("undoTurn", of="claude-1")["done"]
    assert app.read("a.txt") == before
    assert window.command("undoTurn", of="claude-1", redo=True)["done"]
    assert app.read("a.txt") == before + "more\n"
