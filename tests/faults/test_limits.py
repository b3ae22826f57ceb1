"""Past a limit comes a refusal that names it, and just under one the work stays in proportion.

Each runs in a process that Linux ends at a cap on memory or on processor time.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from elbowroom import limits
from support.files import files_holding
from support.repos import numbered

pytestmark = pytest.mark.slow

CAPS = """
import sys
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (768 << 20, 768 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
"""
MAIN = "import runpy; runpy.run_module('elbowroom', run_name='__main__')"


def capped(code, *arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-c", CAPS + code, *map(str, arguments)],
        env=os.environ | {"MALLOC_ARENA_MAX": "1"},  # else each thread reserves 64 MB
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        **options,
    )


def run(repo, *arguments, stdin=b""):
    process = capped(MAIN, *arguments, cwd=repo.root, stderr=subprocess.STDOUT)
    return process.communicate(stdin)[0].decode()


class Server:
    def __init__(self, repo):
        self.process = capped(MAIN, "mcp", "--tools", "all", cwd=repo.root)
        client = {"name": "test", "version": "1"}
        opening = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.ask("initialize", opening)
        self.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.write(json.dumps(request).encode() + b"\n")
        return self.read()

    def call(self, tool, /, **arguments):
        result = self.ask("tools/call", {"name": tool, "arguments": arguments})["result"]
        return result["content"][0]["text"]


@pytest.fixture
def server(app):
    started = Server(app)
    yield started
    started.process.kill()
    started.process.wait()


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def past(limit):
    return "x" * (limit + 1)


def test_tools_name_the_limit_that_was_passed(server):
    many, paths = ["a"] * (limits.TAGS + 1), ["a"] * (limits.PATHS_PER_CALL + 1)
    item = {"knowledge_type": "pitfall", "content": "x"}
    new_files = "".join(f"--- /dev/null\n+++ b/{n}\n+x\n" for n in range(len(paths)))
    for tool, arguments, named in [
        ("check_collision", {"diff": past(limits.DIFF_BYTES)}, "5 MB"),
        ("check_collision", {"diff": "+\n" * (limits.DIFF_LINES + 1)}, "250000 lines"),
        ("check_collision", {"diff": new_files}, "1000 files"),
        ("check_collision", {"diff": "diff --git a/" + " b/" * 10**6}, "4096 characters"),
        ("check_collision", {"paths": paths}, "1000 items"),
        ("check_collision", {"paths": [past(limits.PATH_CHARS)]}, "4096 characters"),
        ("leave_note", {"body": past(limits.NOTE_CHARS)}, "20000 characters"),
        ("who_is_here", {"agent_id": past(limits.NAME_CHARS)}, "100 characters"),
        ("claim_files", {"paths": ["a"], "minutes": limits.CLAIM_MINUTES + 1}, "1440"),
        ("claim_files", {"paths": ["a"], "reason": past(limits.REASON_CHARS)}, "500 characters"),
        ("log", {"action": "a", "content": {"a": past(limits.PAYLOAD_BYTES)}}, "1 MB"),
        ("log", {"action": "a", "content": nested(limits.PAYLOAD_DEPTH + 1)}, "32 levels"),
        ("log", {"action": "a", "content": {}, "tags": many}, "50 items"),
        ("log", {"action": "a", "content": {}, "tags": [past(100)]}, "100 characters"),
        ("save_knowledge", item | {"title": past(limits.TITLE_CHARS)}, "200 characters"),
        ("search_project_knowledge", {"query": past(limits.QUERY_CHARS)}, "2000 characters"),
        ("get_recent", {"limit": limits.RESULTS + 1}, "1000"),
        ("memory_list", {"limit": limits.RESULTS + 1}, "1000"),
        ("memory_store", {"key": past(limits.KEY_CHARS), "data": {}}, "500 characters"),
        ("memory_store", {"key": "k", "data": {}, "tags": [past(100)]}, "100 characters"),
        ("memory_store", {"key": "k", "data": {}, "ttl": 10**13}, "100 years"),
        ("team_store_artifact", {"name": past(500), "type": "t", "content": "x"}, "500 char"),
    ]:
        answer = server.call(tool, **arguments)
        assert answer.startswith("error: ")
        assert named in answer.replace(",", "")

    chunk = b"x" * limits.MEGABYTE
    for start, megabytes, end, request in [
        (b'{"id": 7, "params": {"id": 1, "a": "', 500, b'"}}\n', 7),
        (b'{"params": {"id": 1, "a": "', 11, b'"}, "jsonrpc": "2.0", "id": "last"}\n', "last"),
        (b"", 11, b"\n", None),
    ]:
        for part in (start, *[chunk] * megabytes, end):
            server.write(part)
        refusal = server.read()
        assert (refusal["id"], refusal["error"]["message"]) == (
            request,
            "a message has at most 10 MB",
        )
    assert not server.call("who_is_here").startswith("error")


def test_tools_cope_with_awkward_input_under_the_limits(app, other, server):
    lines = 20_000
    app.write("many.txt", numbered(lines))
    app.write("same.txt", "a\n" * 200_000)
    app.write("wide.txt", "a" * (limits.FILE_BYTES - 10))
    app.commit()
    other.git("merge", "main")
    other.change("many.txt", *range(1, lines, 4))
    other.write("wide.txt", "b" * (limits.FILE_BYTES - 10))
    app.write("wide.txt", "c" * (limits.FILE_BYTES - 10))
    hunks = "".join(f"@@\n-line {n}\n+mine\n" for n in range(1, lines, 4))

    assert "will not merge" in server.call("check_collision", paths=["many.txt"], diff=hunks)
    answer = server.call("check_collision", paths=["wide.txt"])
    assert "will not merge" in answer
    assert len(answer) < 2000
    repeated = "@@ -150000 @@\n" + " a\n" * 40_000 + "+b\n"
    assert "error" not in server.call("check_collision", paths=["same.txt"], diff=repeated)
    app.write("same.txt", ("a\n" * 999 + "b\n") * 200)
    assert "20,000,000" in server.call("check_collision", paths=["same.txt"], diff=repeated)
    accents = {"text": "pool a" + "\u0316\u0301" * 200_000}
    assert "error" not in server.call("memory_store", key="piled", data=accents)
    assert "piled" in server.call("memory_search", query="pool")


def test_a_file_too_big_to_merge_says_so(app, other):
    for repo, letter in ((app, "a"), (other, "b")):
        repo.write("a.txt", letter * (limits.FILE_BYTES + 1))
    [collision] = json.loads(run(app, "check", "--json"))["collisions"]
    assert collision["kind"] == "shared-file"
    assert "over 5 MB" in collision["message"]


def test_many_hunks_of_which_half_are_inherited(app, other):
    lines = 12_000
    app.write("a.txt", numbered(lines))
    app.commit()
    other.git("merge", "main")
    app.change("a.txt", *range(3, lines, 4), to="main")
    app.commit()
    third = app.worktree("third")
    third.change("a.txt", *range(1, lines, 4), to="third")
    other.change("a.txt", 5)
    found = json.loads(run(other, "check", "--json"))["collisions"]
    conflicts = [(c["peer"]["name"], c["ranges"]) for c in found if c["kind"] == "conflict"]
    assert conflicts == [("third", [[5, 5]])]


@pytest.mark.parametrize("named", ["32 MB", "200,000 characters"])
def test_a_hook_lets_oversized_input_through_and_logs_why(app, isolated_user, named):
    size = limits.HOOK_PAYLOAD_BYTES if "MB" in named else limits.SHELL_CHARS
    payload = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Bash"}
    payload |= {"tool_input": {"command": f"cat {past(size)}"}}
    assert json.loads(run(app, "hook", "claude", stdin=json.dumps(payload).encode())) == {}
    assert files_holding(isolated_user, named)


def test_parsers_cope_with_awkward_input_under_the_limits():
    code = """
from elbowroom.text import redaction
from elbowroom.edits import edit, unified
from elbowroom.guard.shell import parse
from elbowroom.errors import ElbowroomError
for line in ("a $(" * 20_000 + "a" + ")" * 20_000, "cd a;" * 5_000 + "rm b", "rm " + "a" * 199_000):
    print(len(list(parse.commands_in(line, "."))))
print(len(unified.parse(" a\\n" * 100_000 + "+b\\nBinary files " + " and " * 100_000, "a")))
pieces = ("token", "token=1", "-----BEGIN PRIVATE KEY-----", "eyJ", "://a:", 'secret="')
for piece in (*pieces, "sk-a.", "curl -", "password is ", "private key\\n  ", "aB3", " "):
    redaction.mask(piece * (200_000 // len(piece)))
try:
    edit.Edit("a", None, [edit.Replacement("a", "a" * 10**5, True)]).applied_to(b"a" * 10**5)
except ElbowroomError as error:
    print(error)
"""
    printed = capped(code).communicate()[0].decode().splitlines()
    assert printed == ["20001", "1", "1", "1", "the edited file would be over 32 MB"]


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
    rows = {name: row for row in manual.splitlines() for name in re.findall(r"`([A-Z_]+)`", row)}
    for name, value in vars(limits).items():
        if name.isupper() and name != "MEGABYTE":
            stated = f"{value // limits.MEGABYTE} MB" if "BYTES" in name else f"{value:,.0f}"
            assert re.search(rf"(?<![\d,]){stated}(?!,?\d)", rows.get(name, "")), name
