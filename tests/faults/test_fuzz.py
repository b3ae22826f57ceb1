"""Our parsers answer or raise ElbowroomError, whatever they get. FUZZ_EXAMPLES runs them longer."""

import copy
import io
import json
import os
import shutil
import sqlite3
import warnings
from contextlib import closing, suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from elbowroom import hosts, transfer
from elbowroom.edits import unified
from elbowroom.edits.patch import Block, FilePatch, apply_patch
from elbowroom.errors import ElbowroomError
from elbowroom.guard.shell import file_commands, script
from elbowroom.hosts import payloads, recognition
from elbowroom.mcp import calls, server
from elbowroom.mcp.connection import Connection
from elbowroom.memory.search import index, terms
from elbowroom.repo.room import Room
from elbowroom.text import redaction
from elbowroom.transfer import whole_space
from elbowroom.transfer.tally import Tally
from support.repos import Repo

pytestmark = pytest.mark.slow

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

ODD_TEXT = ["", "\0", "\ud800", "\ufeff", "é", "连接", "\r", "\x1b[2J", "{", "[]", "null", "[1]"]
ODD_VALUES = [
    *ODD_TEXT,
    *(None, True, -1, 0, 1.5, 10**12, 9 * 10**14, -9 * 10**14, 10**30, 10**400),
    *(float("inf"), float("nan"), [], {}, [None], [{}], {"a": []}, ["\ud800"]),
    *('{"a": NaN}', '{"a": "\\ud800"}', '{"a": 1' + "0" * 400 + "}", "[" * 5000, "[[], {}]"),
    *('{"file_path": 1, "diff": [], "files": 2}', '{"file_path": "\\u0000", "diff": "+x"}'),
    *("0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00"),
]


def soup(pieces, separator=""):
    piece = st.sampled_from(pieces) | st.sampled_from(pieces + ODD_TEXT) | st.text(max_size=3)
    return st.lists(piece, max_size=14).map(separator.join)


def places_in(value, path=()):
    children = enumerate(value) if isinstance(value, list) else ()
    for key, child in value.items() if isinstance(value, dict) else children:
        yield (*path, key)
        yield from places_in(child, (*path, key))


def replaced(document, path, value):
    document = holder = copy.deepcopy(document)
    with suppress(LookupError, TypeError):  # an earlier replacement took this place away
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = copy.deepcopy(value)
    return json.loads(json.dumps(document))


def damaged(data, document):
    places = st.sampled_from(list(places_in(document)))
    for _ in range(data.draw(st.integers(1, 2))):
        document = replaced(document, data.draw(places), data.draw(st.sampled_from(ODD_VALUES)))
    return document


STEP = {"old_string": "a", "new_string": "b", "replace_all": True}
ARGUMENTS = [
    {"file_path": "a.txt", "edits": [STEP]},
    {"file_path": "a.txt", "content": "a", "view_range": [1, 2], "offset": 1, "limit": 2},
    {"command": "*** Begin Patch\n*** Update File: a.txt\n-a\n+b\n", "cwd": "."},
]


def payload_of(tool, arguments):
    fields = {"session_id": "s", "cwd": "", "workspace_roots": ["."], "timestamp": 1}
    return fields | {"tool_name": tool, "tool_input": arguments, "tool_response": {"error": ""}}


def use_payload(name, payload):
    with suppress(ElbowroomError):
        event = hosts.load(name).parse(payload, "AfterTool" if name == "gemini" else "PostToolUse")
        assert isinstance(event.session, str)
        assert isinstance(event.folder, str | None)
        for edit in event.action if isinstance(event.action, list) else ():
            edit.undone_in(edit.applied_to(b"a\n"))


@fuzz
@given(st.sampled_from(hosts.NAMES), st.sampled_from(ARGUMENTS), st.data())
def test_hook_payloads(name, arguments, data):
    tool = data.draw(st.sampled_from(sorted(hosts.load(name).TOOLS)))
    use_payload(name, damaged(data, payload_of(tool, arguments)))


@pytest.mark.parametrize("value", [1, [1], {"a": 1}, "{", '{"a":' * 5000], ids=lambda v: str(v)[:9])
@pytest.mark.parametrize("place", [["workspace_roots"], ["tool_input"], ["tool_input", "edits"]])
def test_payload_fields_of_the_wrong_shape(place, value):
    use_payload("cursor", replaced(payload_of("Edit", ARGUMENTS[0]), place, value))


def test_a_payloads_good_steps_survive_a_bad_one():
    [edit] = payloads.edit({"file_path": "a.txt", "edits": [None, STEP]})
    assert edit.applied_to(b"a\n") == b"b\n"


DIFF_LINES = [
    *("--- a/a.txt", "+++ b/a.txt", "--- /dev/null", "+++ /dev/null", "--- ", "+++ ", "---"),
    *('--- "a/\\303"', '+++ "b/\\x"', '+++ "\\q\\N{"', "diff --git a/a.txt b/b.txt", "diff --git"),
    *("rename from a.txt", "rename to b.txt", "new file mode 100644", "deleted file mode 100644"),
    *("Binary files a/a and b/a differ", "GIT binary patch", "\\ No newline at end of file"),
    *("@@", "@@ -1,2 +1,2 @@", "@@ -0,0 +1 @@", "@@ one", " one", "-one", "+new", " two", "-", "+"),
    *("*** Begin Patch", "*** Update File: a.txt", "*** Add File: c", "*** Delete File: a.txt"),
    *("*** Move to: b", "*** Move to:", "*** File: a", "*** End of File", "*** End Patch"),
]


@fuzz
@given(soup(DIFF_LINES, "\n"), st.sampled_from([None, "a.txt"]))
@example('--- "a/\\q"\n+++ "b/\\q"\n+new', None)
@example("-one\nBinary files a/a and b/a differ\n\n-two", "a.txt")
def test_diffs(text, path):
    with suppress(ElbowroomError), warnings.catch_warnings(action="error"):
        for patch in unified.parse(text, path):
            for current in (b"one\ntwo\n", b"\xef\xbb\xbfone\r\ntwo", b"", None):
                with suppress(ElbowroomError):
                    apply_patch(patch.reversed(), apply_patch(patch, current))


@fuzz
@given(st.lists(st.sampled_from([" a", " b", "-a", "-b", "+a", "+c", "- ", "+ "]), min_size=1))
def test_a_patch_gives_its_new_side(lines):
    block = Block(lines)
    old, new = ("".join(f"{line}\n" for line in block.side(sign)).encode() for sign in "+-")
    assert apply_patch(FilePatch("a", "a", [block]), old) == new


SHELL_WORDS = [
    *("git", "git stash", "git checkout", "git add", "git clean", "git reset --hard", "rm", "cat"),
    *("cd", "popd", "eval", "bash -c", "sudo", "env", "command -v", "-C", "-f", "-A", "-m", "--"),
    *("-", ".", "*", "~", "~a", ":/", "a.txt", "$x", "$(", "`", "(", ")", "{", "}", "'", '"', "\\"),
    *(";", "&&", "|", "\n", "2>", "<<E", "E", "x=1", "''", "f()", "--work-tree=", "#"),
]


@fuzz
@given(soup(SHELL_WORDS, " ") | soup(SHELL_WORDS))
def test_shell_commands(app, line):
    with suppress(ElbowroomError):
        found = script.read(Room(str(app.root), read_only=True), line, str(app.root))
        assert all(map(os.path.isabs, found.mentioned()))
        printed = file_commands.files_printed(found.commands)
        assert {file for file, _, _ in printed} <= {str(app / "a.txt")}


QUERY_PIECES = [
    *("AND", "OR", "NOT", "NEAR", "(", ")", ",", '"', "*", "key:", "tags:", "x:", "^", "-", "+"),
    *(" ", " ", "pool", "the", "getUser", "a/b.py", "'s", "_", "5", "²", "ｱ", "\u0301", "\u0e31"),
]


@fuzz
@given(soup(QUERY_PIECES) | soup(QUERY_PIECES, " "))
def test_no_query_is_an_error(tools, query):
    terms.is_plain(query)
    found = index.find(tools.room, f"{query} ")
    assert all(hit.score > 0 for hit in found)


SECRET_PIECES = [
    *("password", "token", "=", ": ", '"', "\n", " ", "Bearer ", "://", ":", "@", "eyJ", "ghp_"),
    *("a1b2c3d4e5f6g7h8i9", ".", "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"),
]


@fuzz
@given(soup(SECRET_PIECES))
def test_masking_keeps_every_line(text):
    assert redaction.mask(text).count("\n") == text.count("\n")


class Tools:
    """The MCP tools, called in this process."""

    def __init__(self, repo):
        self._connection = Connection(lambda: [str(repo.root)], lambda _: None)
        self._tools = server.chosen_tools("all")
        self.room = self._connection.caller(
            recognition.tool_call("log", {}, "test", {}), None, None, ()
        ).room

    def call(self, tool, /, **arguments):
        call = recognition.tool_call(tool, arguments, "test", {})
        texts, told = calls.answer(self._connection, self._tools[tool], call, lambda: None)
        told.confirm()
        return texts

    def read_everything(self):
        for name, tool in self._tools.items():
            if (
                tool.effect == "reads"
                and "required" not in tool.schema
                and name not in ("check_collision", "wait_for")
            ):
                self.call(name)
        self.call("get_recent", detail="full")
        self.call("list_sessions", active_only=False)
        self.call("activity_log", sinceMinutes=10**6)
        self.call("read_notes", forSession="ops")
        self.call("peer_check_messages", agentId="ops")
        self.call("peer_list", includeStale=True)
        self.call("memory_retrieve", key="pool")
        self.call("team_get_context", key="pool")
        for name in ("search_project_knowledge", "memory_search", "team_search"):
            self.call(name, query="pool")
        whole_space.export(self.room, output := io.StringIO())
        return json.loads(output.getvalue())


@pytest.fixture
def tools(app):
    return Tools(app)


def sample_of(program, root, folder):
    """A small store, as its tables' rows. Under "team" is a JSON file that lies beside it."""
    at, iso, place = 4_000_000_000_000, "2024-01-01T00:00:00Z", {"project_path": root}
    payload = json.dumps({"file_path": "a.txt", "diff": "+pool"})
    if program == "wormhole":
        event = {"id": 1, "agent_id": "ops", "action": "file_edit", "payload": payload}
        session = {"id": "s", "name": "pool", "description": "", "started_by": "ops"}
        item = {"knowledge_type": "pitfall", "title": "pool", "content": "x", "confidence": 1}
        return {
            "timeline": [event | place | {"timestamp": at, "session_id": "s", "tags": "db"}],
            "sessions": [session | place | {"started_at": at, "ended_at": at, "summary": "x"}],
            "knowledge_objects": [item | place | {"created_at": at, "metadata": "{}"}],
        }
    if program == "agora":
        session = {"session_id": "s", "label": "x", "branch": "main", "worktree_path": root}
        note = {"id": "n", "from_session": "s", "to_session": "ops", "body": "pool"}
        event = {"id": "e", "session_id": "s", "type": "file_touched", "payload": payload}
        return {
            "file_claims": [{"id": 1}],
            "sessions": [session | {"started_at": at, "last_seen_at": at}],
            "events": [event | {"created_at": at}],
            "notes": [note | {"read_at": None, "created_at": at}],
        }
    if program == "semantic-memory":
        entry = {"key": "pool", "data": "1", "confidence": 1, "source": "ops", "tags": "[]"}
        peer = {"agent_id": "ops", "machine": "m", "status": "busy", "capabilities": "[]"}
        message = {"message_id": "m", "source_agent_id": "a", "target_agent_id": "ops"}
        task = {"id": "t", "description": "pool", "startedAt": iso, "metadata": {}, "result": 1}
        return {
            "knowledge": [entry | {"timestamp": at, "version": 1, "vector_clock": '{"ops": 1}'}],
            "peers": [peer | {"last_seen": at, "registered_at": at, "metadata": "{}"}],
            "peer_messages": [message | {"message": "pool", "created_at": at}],
            "team": {
                "currentTask": task,
                "sharedContext": {"pool": {"value": 1, "storedAt": iso}},
                "decisions": [{"decision": "pool", "timestamp": iso, "alternatives": ["x"]}],
                "artifacts": [{"name": "pool", "content": "x", "storedAt": iso, "taskId": "t"}],
            },
        }
    source = Tools(Repo.create(folder / "source", {"a.txt": "pool\n"}))
    source.call("start_session", name="pool")
    source.call("log", action="file_edit", content=json.loads(payload), tags=["db"])
    source.call("save_knowledge", knowledge_type="pitfall", title="pool", content="x")
    source.call("leave_note", body="pool", to="ops")
    source.call("team_start_task", description="pool")
    source.call("team_record_decision", decision="pool size", rationale="x")
    source.call("team_store_artifact", name="pool", type="text", content="x")
    source.call("peer_register", agentId="ops", machine="m")
    for writer in ("one", "two"):
        source.call("memory_store", key="pool", data={"by": writer}, agentId=writer)
    whole_space.export(source.room, output := io.StringIO())
    return json.loads(output.getvalue())


def write_store(program, sample, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    if program == "elbowroom":
        (folder / "store").write_text(json.dumps(sample))
        return
    (folder / "team-memory.json").write_text(json.dumps(sample.get("team", {})))
    with closing(sqlite3.connect(folder / "store", isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        for table, rows in sample.items():
            if isinstance(rows, list) and rows and isinstance(row := rows[0], dict) and row:
                database.execute(f"CREATE TABLE {table} ({', '.join(row)})")
                cells = list(map(as_cell, row.values()))
                database.execute(f"INSERT INTO {table} VALUES (?{', ?' * (len(row) - 1)})", cells)


def as_cell(value):
    """SQLite lets any column hold any of its types, so a list stands for a BLOB."""
    if isinstance(value, list | dict):
        return json.dumps(value).encode() if isinstance(value, list) else json.dumps(value)
    if isinstance(value, int) and abs(value) >= 2**63:
        return 1e300
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


class Undo(Exception):
    pass


def imports(tools, program, sample, folder):
    """Whether the import is accepted. If it is, every tool can read it. Leaves no trace."""
    write_store(program, sample, folder)
    accepted = False
    with suppress(Undo), tools.room.space.transaction():
        with suppress(ElbowroomError):
            transfer.run_import(tools.room, program, str(folder / "store"), Tally())
            accepted = True
        if accepted:
            tools.read_everything()
        raise Undo
    return accepted


@pytest.mark.parametrize("program", ["wormhole", "agora", "semantic-memory", "elbowroom"])
def test_what_an_import_accepts_can_be_read(tools, tmp_path, program):
    sample = sample_of(program, tools.room.here.root, tmp_path)
    assert imports(tools, program, sample, tmp_path / "old")

    @fuzz
    @given(st.data())
    def damaged_stores(data):
        imports(tools, program, damaged(data, sample), tmp_path / "old")

    damaged_stores()


@pytest.mark.parametrize(
    ("program", "place", "value", "accepted"),
    [
        ("wormhole", ("sessions", 0, "started_at"), float("inf"), False),
        ("wormhole", ("timeline", 0, "agent_id"), [None], False),
        ("wormhole", ("timeline", 0, "payload"), '{"cut": "\\ud83d"}', True),
        ("agora", ("events", 0, "payload"), "[1]", True),
        ("semantic-memory", ("team", "sharedContext", "pool", "storedAt"), ODD_VALUES[-2], False),
        ("elbowroom", ("tables", "entries", 0, "updated_at"), 9 * 10**14, False),
        ("elbowroom", ("tables", "sessions", 0, "id"), None, False),
    ],
)
def test_odd_values_in_imports(tools, tmp_path, program, place, value, accepted):
    sample = replaced(sample_of(program, tools.room.here.root, tmp_path), place, value)
    assert imports(tools, program, sample, tmp_path / "old") == accepted
