"""What a person claims and writes in a window, across reloads and in several windows."""

import json
import time

from elbowroom.peers import notes
from elbowroom.repo.room import Room
from support.hooked import Hooked
from support.waiting import wait_for

NOTE = "elbowroom/note"


def claims_of(window):
    return sorted(window.state["windows"][0]["claims"])


def claimed(repo):
    return sorted(f["path"] for peer in repo.peers() for f in peer["files"] if f["announced"])


def next_note(window):
    return window.heard(NOTE)["params"]


def test_a_claim_outlasts_its_server_until_it_is_released(app, other, editor):
    first = editor(app)
    first.command("claim", uri=(app / "a.txt").as_uri(), reason="Renumbering")
    first.quit()
    editor(other), editor(app, name="Neovim")
    assert claimed(app) == []

    second = editor(app)
    second.wait(lambda: claims_of(second) == ["a.txt"])
    assert "Renumbering" in Hooked(app).edit("a.txt", "line 1", "x").refusal

    third = editor(app)  # in a reload, it may start before the old one has ended
    assert claims_of(third) == []
    second.process.kill()
    second.process.wait()
    third.wait(lambda: second.name not in [peer["name"] for peer in third.state["peers"]])
    Room(str(app.root)).space.execute("UPDATE peers SET ended_at = ended_at - 60")
    third.wait(lambda: claims_of(third) == ["a.txt"])
    third.command("release", all=True)
    third.quit()
    assert claims_of(editor(app)) == claimed(app) == []


def test_a_reloaded_window_gets_its_own_claims_back(app, editor):
    first = editor(app)
    first.command("claim", uri=(app / "a.txt").as_uri())
    second = editor(app)
    second.command("claim", uri=(app / "b.txt").as_uri())
    editor(app).quit()  # whose name is free too
    first.quit()
    # So that no reload is late, however slow the machine.
    Room(str(app.root)).space.execute("UPDATE peers SET ended_at = ended_at + 600")
    second.wait(lambda: not second.state["peers"])
    second.open(app / "a.txt")
    assert claimed(app) == ["b.txt"]
    reloaded = editor(app)
    reloaded.wait(lambda: claims_of(reloaded) == ["a.txt"])
    assert (reloaded.name, claims_of(second)) == (first.name, ["b.txt"])


def test_a_claim_says_who_holds_its_files_already(app, other, editor, agent):
    window, on_a = editor(app), {"uri": (app / "a.txt").as_uri()}
    Hooked(app, "gemini").read("a.txt")
    assert window.command("claim", **on_a, dryRun=True) == []
    agent(other).call("claim_files", paths=["*.txt"], reason="Renumbering", minutes=20)
    Hooked(app, "codex").edit("b.txt", "line 9", "nine")
    [held] = window.command("claim", **on_a, dryRun=True)
    words = f"{held['peer']} has claimed *.txt in app-fix-login for 20m more: “Renumbering”."
    assert (held["text"], claimed(app)) == (words, ["*.txt"])
    assert window.command("claim", **on_a) == f"Claimed a.txt for 60 minutes. {words}"
    assert "codex-1 is writing b.txt." in window.command("claim", uri=app.root.as_uri())


def test_claims_are_listed_with_their_reason_and_end(app, editor):
    mine, theirs = editor(app), editor(app)
    mine.open(app / "a.txt")
    mine.command("claim", uri=(app / "a.txt").as_uri(), reason="Renumbering", minutes=5)
    [claim] = mine.wait(lambda: mine.state["windows"][0]["claimed"])
    assert (claim["path"], claim["reason"]) == ("a.txt", "Renumbering")
    assert 0 < claim["until"] - time.time() <= 300
    theirs.wait(lambda: [len(peer["files"]) for peer in theirs.state["peers"]] == [2])
    files = theirs.state["peers"][0]["files"]
    assert [(f.get("reason"), f.get("until")) for f in files] == [
        (None, None),
        ("Renumbering", claim["until"]),
    ]


def test_releasing_a_folder_keeps_a_separate_claim_inside_it(app, editor):
    app.write("src/a.py", "")
    window = editor(app)
    for path in ("", "src", "src/a.py"):
        window.command("claim", uri=(app / path).as_uri())
    assert window.command("release", uri=app.root.as_uri()) == "Released everything."
    assert window.command("release", uri=(app / "src").as_uri()) == "Released src."
    assert claimed(app) == ["src/a.py"]
    assert window.command("release", uri=(app / "src").as_uri()) == "Released src/a.py."


def test_a_note_pops_up_in_the_open_windows_and_in_no_later_one(app, other, editor):
    def leave(body):
        app.run("note", "--as", "reviewer", "--to", "user", body)

    leave("read in a terminal")
    app.run("note")
    leave("waiting")
    first = editor(app)
    assert next_note(first)["body"] == "waiting"
    second = editor(other)
    leave("fresh")
    assert [next_note(window)["body"] for window in (first, second)] == ["fresh"] * 2


def test_my_own_notes_are_known_as_mine_and_do_not_pop_up(app, other, editor):
    closed = editor(other)
    closed.command("note", body="from a closed window")
    closed.quit()
    window = editor(app)
    app.run("note", "--to", "claude-1", "from a terminal")
    window.command("note", to="main", body="to my own branch")
    app.run("note", "--as", "reviewer", "--to", window.name, "from somebody else")
    assert next_note(window)["body"] == "from somebody else"
    window.wait(lambda: len(window.state["notes"]) == 4)
    ends = [(note["from_me"], note["to_me"]) for note in window.state["notes"]]
    assert ends == [(False, True), (True, False), (True, False), (True, False)]


def test_a_note_arrives_whole_and_as_it_was_typed(app, editor):
    ours, plain = editor(app), editor(app, name="Neovim", ours=False)
    body = 'Look in "C:\\temp".\n\n' + "A long line of words.\n" * 400
    app.run("note", "--as", "reviewer", body)
    assert next_note(ours)["body"] == body
    ours.wait(lambda: [note["body"] for note in ours.state["notes"]] == [body])
    message = plain.heard("window/showMessage")["params"]["message"]
    assert message.startswith('Note from reviewer to everyone: “Look in "C:\\temp". A long')


def test_a_withdrawn_note_leaves_the_list_and_its_readers_are_told(app, editor):
    window, claude = editor(app), Hooked(app)
    window.command("note", body="Do not push")
    assert "Do not push" in claude.prompt().told
    [note] = wait_for(lambda: window.state["notes"])
    window.command("withdrawNote", id=note["id"])
    window.wait(lambda: not window.state["notes"])
    assert "This no longer holds: Do not push" in claude.prompt().told
    again = {"command": "elbowroom.lsp.withdrawNote", "arguments": [{"id": note["id"]}]}
    assert "already" in window.ask("workspace/executeCommand", again)["error"]["message"]


def test_chatter_pushes_out_neither_my_notes_nor_those_for_me(app, editor):
    window, space = editor(app), Room(str(app.root)).space
    window.command("note", body="Freeze")
    app.run("note", "--to", "claude-1", "From a terminal")
    notes.leave(space, "claude-1", "user", "Which one?")
    for number in range(25):
        notes.leave(space, "claude-1", "codex-1" if number % 2 else None, f"Chatter {number}")
    notes.withdraw(space, notes.leave(space, "claude-1", None, "Never mind").id, "claude-1")
    own = ["Which one?", "From a terminal", "Freeze"]
    chatter = [f"Chatter {number}" for number in reversed(range(25))]
    window.wait(lambda: [note["body"] for note in window.state["notes"]] == chatter[:20] + own)
    assert window.state["older_notes"] == [{"home": str(app.root), "count": 5}]
    assert [note["body"] for note in window.command("notes")] == chatter + own


def test_a_note_leaves_the_list_when_its_time_is_over(app, editor):
    window, space = editor(app), Room(str(app.root)).space
    notes.leave(space, "claude-1", None, "Lunch", minutes=5)
    window.wait(lambda: window.state["notes"])
    space.execute("UPDATE note_ends SET ends_at = ?", (time.time() + 1,))
    window.wait(lambda: not window.state["notes"])


def test_a_window_with_two_worktrees_is_one_person(app, other, editor):
    window = editor(app, other)
    window.wait(lambda: len(window.state["windows"]) == 2)
    for repo in (app, other):
        window.command("note", uri=repo.root.as_uri(), body="Mine")
    app.run("note", "--as", "reviewer", "Once")
    assert next_note(window)["body"] == "Once"
    app.run("note", "--as", "reviewer", "--to", window.state["windows"][1]["name"], "Last")
    assert next_note(window)["body"] == "Last"
    window.wait(lambda: len(window.state["notes"]) == 4)
    ends = [(note["from_me"], note["to_me"]) for note in window.state["notes"]]
    assert ends == [(False, True), (False, False), (True, False), (True, False)]


def test_the_terminal_skips_what_i_answered_opened_or_wrote_in_the_editor(app, editor):
    window = editor(app)

    def arrives(sender, body):
        app.run("note", "--as", sender, "--to", "user", body)
        return next_note(window)

    arrives("reviewer", "Answered")
    arrives("tester", "Only popped up")
    window.command("readNote", id=arrives("tester", "Opened")["id"])
    window.command("note", to="reviewer", body="Yes")
    window.command("note", body="To everyone")
    window.command("note", to="user", body="A reminder")
    arrives("reviewer", "After the answer")
    unread = json.loads(app.run("note", "--json").stdout)["notes"]
    assert [note["body"] for note in unread] == ["Only popped up", "A reminder", "After the answer"]
