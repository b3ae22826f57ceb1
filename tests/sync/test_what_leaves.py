"""Ignored files' paths stay here, and nothing from elsewhere passes for this machine's user."""

import json

import pytest

from elbowroom.memory.keyvalue import entries
from elbowroom.memory.knowledge import knowledge
from elbowroom.peers import notes
from support.hooked import Hooked
from support.in_process import InProcess
from support.postgres import sql

pytestmark = pytest.mark.heavy


def senders(clone):
    return {note.body: note.sender for note in notes.newest(clone.space, 99)}


def test_no_record_names_an_ignored_file(app, clone, agent, postgres, url, tmp_path):
    app.write(".gitignore", "private/\n*.draft\n/linked\nbuild\n")
    app.commit()
    desk, laptop = clone("desk", share_text=True), clone("laptop")
    (desk / "linked").symlink_to(tmp_path)
    claude, tools = Hooked(desk), agent(desk)
    claude.write("private/hush-1.txt", "text\n")
    claude.write("hush 2.draft", "text\n")
    claude.prompt("Please fix the build, and then private/hush-1.txt.")
    claude.run("cd private && cat hush-1.txt >> ../a.txt")
    tools.call("claim_files", paths=["private/hush-3/**", "hush-4.draft", "b.txt"])
    diff = "--- a/private/hush-5\n+++ b/private/hush-5\n@@ -0,0 +1 @@\n+x\n"
    for action, content in (
        ("file_edit", {"file_path": str(desk / "private/hush-6.txt")}),
        ("file_edit", {"file_path": "b.txt", "diff": diff, "related_files": ["hush-7.draft"]}),
        ("cmd_run", {"command": "cp 'hush 2.draft' linked/hush-8 ../x .git/y", "output": "*.* ./"}),
        ("custom", {"deep": [{"private/hush-9": "hush 2.draft"}]}),
    ):
        tools.call("log", action=action, content=content)
    files = ["a.txt", "private/hush-1.txt"]
    item = knowledge.save(desk.room, "someone", "pitfall", "Mind", f"See {files[1]}", files=files)
    desk.sync()

    dump = postgres.dump(url)
    assert [line for line in dump.splitlines() if "hush" in line] == []
    assert "fix the build, and then [ignored]" in dump
    laptop.sync()
    assert "b.txt" in [file["path"] for peer in laptop.peers() for file in peer["files"]]
    assert "edit a.txt" in agent(laptop).call("get_recent", limit=20)
    knowledge.correct(laptop.room, item.id, "someone", content="Corrected")
    laptop.sync()
    desk.sync()
    corrected = knowledge.get(desk.room, item.id)
    assert (corrected.content, corrected.files) == ("Corrected", files)


@pytest.mark.parametrize("share_text", [False, True])
def test_a_handover_leaves_only_with_shared_text(clone, postgres, url, share_text):
    desk, laptop = clone("desk", share_text), clone("laptop")
    for branch in ("main", "login"):
        desk.git("checkout", "-B", branch)
        first = InProcess(desk)
        first.prompt(f"Hash the passwords, hush-prompt on {branch}")
        first.run("echo x >> a.txt && git commit -qm hush-subject a.txt && echo y >> b.txt")
        first.send("stop", last_assistant_message="hush-message")
        first.send("end")
    desk.sync()
    laptop.sync()
    dump = postgres.dump(url)
    assert [f"hush-{part}" in dump for part in ("prompt", "subject", "message")] == [share_text] * 3
    assert "Handover" not in InProcess(laptop).start().told
    laptop.git("checkout", "-b", "login")
    told = InProcess(laptop).start().told
    for part in ("@desk stopped", "hush-message", "Uncommitted on its machine then: b.txt"):
        assert (part in told) == share_text


def test_a_teammates_note_bears_their_machine_and_reaches_me(clone, editor):
    desk, laptop = clone("desk"), clone("laptop")
    window = editor(desk)
    window.wait(lambda: window.state["windows"])
    laptop.run("note", "for all")
    laptop.run("note", "--as", "reviewer", "--to", "user", "for the laptop's person")
    entries.store(laptop.space, entries.Writer(notes.PERSON), "key", 1)
    laptop.sync()
    assert window.heard("elbowroom/note")["params"]["sender"] == "user@laptop"
    desk.sync()
    assert desk.run("note").stdout == 'Note from user@laptop to everyone, 0m ago: "for all"\n'
    assert "Note from user@laptop" in Hooked(desk).start().told
    assert entries.last_known(desk.space, entries.MEMORY, "key").writer == "user@laptop"

    assert "Nearest names: user@laptop" in desk.run("note", "--to", "user@lapto", "lost").stdout
    assert desk.run("note", "--to", "user@laptop", "reply").stdout == "Note left for user@laptop.\n"
    desk.sync()
    laptop.sync()
    read = json.loads(laptop.run("note", "--json").stdout)["notes"]
    assert [note["sender"] for note in read] == ["reviewer", "user@desk"]


def test_no_row_from_elsewhere_is_signed_by_my_user(clone, url):
    desk = clone("desk")
    mine = notes.leave(desk.space, notes.PERSON, None, "mine")
    desk.sync()
    notes.insert(desk.space, notes.Note("0", "user", None, "taken in before the upgrade", 1e9))
    rows = [
        {"id": "0", "sender": "user", "body": "taken in before the upgrade"},
        {"id": "1", "sender": "user", "body": "without a machine"},
        {"id": "2", "sender": "User\u200b", "body": "in disguise"},
        {"id": "3", "sender": "user@desk", "body": "with my machine"},
        {"id": mine.id, "sender": "user@desk", "body": "in place of mine"},
    ]
    for number, row in enumerate(rows, 100):
        body = json.dumps(row | {"recipient": None, "created_at": 1e9})
        insert = "INSERT INTO elbowroom.records SELECT name, 'notes', %s, %s, 'far', %s "
        sql(url, f"{insert} FROM elbowroom.spaces", (str(number), number, body))
    sql(url, "UPDATE elbowroom.spaces SET last_seq = 200")
    desk.sync()
    assert senders(desk) == {
        "mine": "user",
        "taken in before the upgrade": "user@far",
        "without a machine": "user@far",
        "in disguise": "User\u200b@far",
        "with my machine": "user@desk@far",
    }
