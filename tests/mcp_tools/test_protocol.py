"""What `elbowroom mcp` answers on stdio, in a repository that is set up and in one that is not."""

import io
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from mcp_types import methods, version

from elbowroom import hosts
from elbowroom.mcp import protocol, wire
from support.repos import ELBOWROOM

NOT_SET_UP = ["--if-set-up", "claude"]
CLIENT = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def request(number, method, **parameters):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": parameters}


def hello(named="2025-03-26"):
    return request(0, "initialize", protocolVersion=named, **CLIENT)


def stateless(number, method, named="2026-07-28", **parameters):
    meta = {"protocolVersion": named, "clientCapabilities": {}}
    meta = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
    return request(number, method, _meta=meta, **parameters)


def line_of(sent):
    return (sent if isinstance(sent, bytes) else json.dumps(sent).encode()) + b"\n"


def codes(answers):
    return {each["id"]: each.get("error", {}).get("code") for each in answers}


@pytest.fixture
def server(app, request):
    """Starts one, and gives a function that sends it a line and reads the next."""

    def start(*flags):
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [*ELBOWROOM, "mcp", *flags], cwd=app.root, stdin=pipe, stdout=pipe
        )
        request.addfinalizer(process.communicate)

        def ask(sent):
            process.stdin.write(line_of(sent))
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        return ask

    return start


@pytest.mark.parametrize("flags", [[], NOT_SET_UP])
def test_each_line_gets_its_answer(server, flags):
    ask = server(*flags)
    assert codes([ask({"jsonrpc": "2.0", "id": 1, "method": "initialize"})]) == {1: -32602}
    assert ask(hello())["result"]["protocolVersion"] == "2025-03-26"
    for line, expected in [
        (b"\n  \n{no json", {None: -32700}),
        (b'{"id": 2, "params": ' + b"[" * 100_000, {2: -32700}),
        ([], {None: -32600}),
        (7, {None: -32600}),
        ({"id": 3, "method": "ping"}, {3: -32600}),
        (request(True, "ping"), {None: -32600}),
        (request("\ud800é", "ping") | {"method": 4}, {"\ud800é": -32600}),
        (request(5, "no/such"), {5: -32601}),
    ]:
        assert codes([ask(line)]) == expected
    ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batch = [ready, request(6, "tools/list"), "junk", request("6", "ping"), request(7, "no/such")]
    assert codes(ask(batch)) == {6: None, "6": None, None: -32600, 7: -32601}
    assert ask(line_of([ready]) + line_of(request(8, "ping")))["id"] == 8


@pytest.mark.parametrize("flags", [[], NOT_SET_UP])
def test_an_unknown_version_is_never_agreed_to(server, flags):
    agreed = server(*flags)(hello("2099-01-01"))["result"]["protocolVersion"]
    assert agreed == version.LATEST_HANDSHAKE_VERSION
    refusal = server(*flags)(stateless(1, "tools/list", "2099-01-01"))["error"]
    assert (refusal["code"], refusal["data"]["supported"]) == (-32022, ["2026-07-28"])


def test_without_tools_it_speaks_the_versions_of_the_sdk(app, agent, server):
    assert protocol.HANDSHAKE_VERSIONS == version.HANDSHAKE_PROTOCOL_VERSIONS
    assert protocol.STATELESS_VERSIONS == version.MODERN_PROTOCOL_VERSIONS
    ask = server(*NOT_SET_UP)
    for method in ("server/discover", "tools/list", "prompts/list", "prompts/get"):
        result = ask(stateless(1, method, name="set-up-elbowroom"))["result"]
        methods.validate_server_result(method, "2026-07-28", result)
        assert result["resultType"] == "complete"
        assert ("ttlMs" in result) == ("cacheScope" in result) == (method != "prompts/get")
    for method in ("prompts/get", "tools/call"):
        assert codes([ask(stateless(2, method, name="other"))]) == {2: -32602}
    for mode in ("legacy", "auto", "2026-07-28"):
        assert agent(app, *NOT_SET_UP, mode=mode).tools() == {}


@pytest.mark.parametrize("named", version.KNOWN_PROTOCOL_VERSIONS)
def test_the_sdk_takes_over_at_the_first_call_and_lists_the_same(server, named):
    ask, is_stateless = server(), named in version.MODERN_PROTOCOL_VERSIONS
    asking = partial(stateless, named=named) if is_stateless else request
    results = []
    for sent in (
        asking(1, "server/discover") if is_stateless else hello(named),
        asking(2, "tools/list"),
        asking(3, "tools/call", name="who_is_here"),
        asking(4, "tools/list"),
    ):
        answer = ask(sent)
        assert answer["id"] == sent["id"]
        methods.validate_server_result(sent["method"], named, answer["result"])
        results.append(answer["result"])
    assert results[1]["tools"] == results[3]["tools"]
    assert "You are" in results[2]["content"][0]["text"]


def test_a_closed_stdin_starts_its_countdown_only_once_the_sdk_has_loaded(app):
    script = """
import io, os, queue, sys
from elbowroom.mcp import relay, wire
events = queue.SimpleQueue()
host = relay.Relay(os.getcwd(), "core", wire.Wire(io.BytesIO()), events.put)
host.from_host(sys.argv[1].encode())
while host.is_waiting:
    print(host.is_starting, flush=True)
    handle, argument = events.get()
    handle(argument)
os._exit(0)
"""
    call = json.dumps(stateless(1, "tools/call", name="who_is_here"))
    output = subprocess.check_output([sys.executable, "-c", script, call], cwd=app.root, text=True)
    assert output.split() == ["True", "False"]


def test_without_tools_it_loads_no_library(app):
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = app.run("mcp", *NOT_SET_UP, input=json.dumps(hello()), env=env)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "elbowroom.mcp.no_tools" in loaded and "result" in json.loads(done.stdout)
    assert not loaded & {"mcp", "mcp_types", "pydantic", "psutil", "sqlite3"}


def test_a_batch_counts_as_printed_once_its_last_call_is_answered_or_cancelled():
    sink, printed = io.BytesIO(), []
    host = wire.Wire(sink)
    host.messages_in(line_of([request(1, "ping"), request(2, "tools/call")]))
    host.pass_on(line_of({"id": 1}), wire.key_of(1), lambda: printed.append(sink.getvalue()))
    assert (printed, sink.getvalue()) == ([], b"")
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 2}}
    host.messages_in(line_of(cancel))
    assert printed == [b'[{"id": 1}]\n']


def test_the_plugins_client_gives_up_on_a_handshake_without_cancelling_it(tmp_path):
    script = Path(hosts.__file__).with_name("scripts") / "mcp_client.js"
    driver = """
        const client = new McpClient({ command: "sh", args: ["-c", "cat > heard"] }, ".");
        for (const method of ["initialize", "tools/call"]) {
            const patience = new AbortController();
            const asked = client.request(method, {}, patience.signal);
            patience.abort();
            await asked.catch(() => {});
        }
        client.child.stdin.end();
    """
    (tmp_path / "driver.mjs").write_text(script.read_text() + driver)
    subprocess.run(["node", "driver.mjs"], cwd=tmp_path, check=True)
    heard = [json.loads(line)["method"] for line in (tmp_path / "heard").read_text().splitlines()]
    assert heard == ["initialize", "tools/call", "notifications/cancelled"]
