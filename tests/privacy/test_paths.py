"""By whichever way a secret comes, it reaches neither the space nor another agent."""

import json

import pytest

from elbowroom.hosts import failure_log
from support.files import files_holding
from support.in_process import InProcess, kept_texts, room_of
from support.repos import Repo

SECRET = "Tr0ub4dor!x3"
SAID = f"the staging password is {SECRET}"
MASKED = "the staging password is [masked]"
HIDDEN = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")


def holders(repo):
    """The checkpoints' copies are whole on purpose. Their database is not exempt."""
    found = files_holding(repo / ".git/elbowroom", SECRET)
    return [file for file in found if "history" not in file.parts or ".db" in file.name]


def test_what_hooks_see_is_masked(app, other):
    writer, reader = InProcess(other).at_work(), InProcess(app).at_work()
    writer.prompt(f"Deploy the new build; {SAID}{HIDDEN}")
    writer.edit("a.txt", "line 7", f"url = redis://:{SECRET}@cache{HIDDEN}")
    writer.run(f"PGPASSWORD='{SECRET}' sed -i 's/^line 9$/nine/' b.txt")
    told = "".join(reader.edit("a.txt", "line 7", "mine"))
    shown = told + app.run("status").stdout + app.run("check").stdout
    assert "redis://:[masked]@cache" in told
    assert MASKED in shown
    assert SECRET not in shown
    assert HIDDEN[0] not in shown
    assert "PGPASSWORD='[masked]'" in app.run("export", "-").stdout
    assert holders(app) == []


def test_what_an_agent_says_through_tools_is_masked(app, other, agent):
    writer, reader = agent(other, "--tools", "all"), agent(app, "--tools", "all")
    data = {"output": SAID, "env": {"DB_PASSWORD": SECRET}}
    writer.call("start_session", name=SAID, description=SAID)
    writer.call("claim_files", paths=["a.txt"], reason=SAID)
    writer.call("peer_heartbeat", currentTask=SAID)
    writer.call("log", action="cmd_run", content=data, tags=[SAID])
    diff = f"@@ -1 +1 @@\n-line 1\n+password: {SECRET}\n"
    writer.call("log", action="file_edit", content={"file_path": "a.txt", "diff": diff})
    writer.call("save_knowledge", knowledge_type="pitfall", title=SAID, content=SAID, metadata=data)
    writer.call("team_start_task", description=SAID, metadata=data)
    writer.call("team_record_decision", decision=f"{'word ' * 50}{SAID}", rationale="because")
    assert f'{MASKED}","rationale":"because"' in reader.call("team_get_status")
    writer.call("team_complete_task", result=data)
    writer.call("end_session", summary=SAID)
    for answer in (
        reader.call("resume_project"),
        reader.call("who_is_here"),
        reader.call("activity_log"),
        reader.call("search_project_knowledge", query="staging"),
    ):
        assert MASKED in answer
        assert SECRET not in answer
    assert holders(app) == []


def test_notes_are_masked_and_hide_nothing(app, agent):
    writer, reader = agent(app, "--tools", "all"), agent(app, "--tools", "all")
    app.run("note", f"{SAID} {HIDDEN}")
    writer.call("leave_note", body=f"{SAID} {HIDDEN}")
    writer.call("peer_broadcast", message={"password": SECRET, "more": HIDDEN})
    answer = reader.call("peer_check_messages")
    assert answer.count(MASKED) == 2
    assert '{"password":"[masked]","more":""}' in answer
    assert HIDDEN[0] not in answer
    assert holders(app) == []


def test_what_an_earlier_release_stored_is_masked_in_exports_and_imports(app, tmp_path):
    app.run("note", "hello")
    with room_of(app) as room:
        room.space.execute("UPDATE notes SET body = ?", (SAID,))
    exported = app.run("export").stdout
    assert json.loads(exported)["tables"]["notes"][0]["body"] == MASKED
    (file := tmp_path / "old.json").write_text(exported.replace(MASKED, SAID))
    clone = Repo.create(tmp_path / "clone")
    assert clone.run("import", "elbowroom", file).returncode == 0
    assert MASKED in clone.run("search", "staging").stdout
    assert holders(clone) == []


def test_memory_is_read_back_as_it_was_stored(app, agent):
    writer = agent(app, "--tools", "all")
    writer.call("memory_store", key="fixture", data={"password": SECRET})
    assert SECRET in writer.call("memory_retrieve", key="fixture")


def test_the_log_of_failures_is_masked():
    failure_log.record("claude", "/app", f"cannot reach postgres://me:{SECRET}@db")
    assert [each.cause for each in failure_log.since(0)] == [
        "cannot reach postgres://me:[masked]@db"
    ]


@pytest.mark.parametrize("rules", ["mine", "conf/.gitignore"])
def test_a_deleted_files_copies_leave_the_repository_for_a_rule_that_git_does_not_list(app, rules):
    app.git("config", "core.excludesFile", "mine")
    writer = InProcess(app).at_work()
    writer.write("conf/db.local", "private\n")
    writer.insist("rm conf/db.local")
    assert kept_texts(app, "conf/db.local") == ["private\n"]
    app.write(rules, "*\n")
    writer.run_unseen("true")
    assert kept_texts(app, "conf/db.local") == ["private\n"]
    assert files_holding(app / ".git/elbowroom/history/contents", "private") == []
