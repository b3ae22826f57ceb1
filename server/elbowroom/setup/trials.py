"""Runs installed hooks and servers as a host would, in a scratch repository."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from elbowroom import __version__, hosts
from elbowroom.client import control, hook_time, native, opt_in
from elbowroom.errors import ElbowroomError
from elbowroom.git import scratch
from elbowroom.hosts import failure_log
from elbowroom.setup import host_entries
from elbowroom.system.location import SPACE_FILE
from elbowroom.text import one_line

_HOOK_GRACE_SECONDS = 2
_SERVER_SECONDS = 20


class Bench:
    """A scratch repository with its own space and log, so that no trial shows up as a peer."""

    def __init__(self, folder: str) -> None:
        self.root = os.path.join(folder, "repository")
        self.space, self.state = Path(folder, "space"), Path(folder, "state")
        scratch.create(self.root)
        Path(self.root, ".git", opt_in.FILE).write_text("\n".join(hosts.NAMES))

    def stop_service(self) -> None:
        """Stops the trial's service. Another installation's ends when it finds its space gone."""
        for record in control.running(str(self.space)):
            control.stop(record)

    @contextmanager
    def running(
        self, command: Sequence[str], seconds: float, env: Mapping[str, str]
    ) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Runs a command, and gives stdin and stdout. A ValueError in the block gains stderr."""
        own = {"ELBOWROOM_DIR": str(self.space), "XDG_STATE_HOME": str(self.state)}
        with tempfile.TemporaryFile() as stderr:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=self.root,
                    env={**os.environ, **env, **own},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                    bufsize=0,
                )
            except OSError as error:
                raise ElbowroomError(f"{command[0]} cannot be run: {error.strerror}") from None
            deadline = time.monotonic() + seconds
            timer = threading.Timer(seconds, _end, [process])
            timer.start()
            try:
                assert process.stdin and process.stdout
                yield process.stdin, process.stdout
                process.stdin.close()
                if status := process.wait():
                    raise ValueError(f"exit status {status}")
            except (ValueError, BrokenPipeError) as error:
                stderr.seek(0)
                said = stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
                late = time.monotonic() >= deadline
                cause = f"no answer in {seconds:g} seconds" if late else str(error)
                raise ElbowroomError(one_line(f"{cause}: {said}" if said else cause, 400)) from None
            finally:
                timer.cancel()
                _end(process)
                process.wait()


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()


@contextmanager
def _bench() -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="elbowroom-", ignore_cleanup_errors=True) as folder:
        bench = Bench(folder)
        try:
            yield bench
        finally:
            bench.stop_service()


def try_hooks(host: str, commands: Sequence[tuple[str, str]], *, powershell: bool = False) -> None:
    """Runs (event, command) pairs. A hook hides its failures, so its traces are checked too."""
    shell = _powershell() if powershell else _sh()
    seconds = hook_time.host_waits() + _HOOK_GRACE_SECONDS
    seconds += host_entries.POWERSHELL_START_SECONDS * powershell
    with _bench() as bench:
        for event, command in commands:
            payload = {"session_id": "doctor", "hook_event_name": event, "cwd": bench.root}
            payload |= {"trigger": "manual", "file_path": "trial.txt"}
            is_start = event.lower() == "sessionstart"
            if is_start:
                bench.stop_service()
                shutil.rmtree(bench.space, ignore_errors=True)
            line = _piped(bench, payload, command) if powershell and host == "cursor" else command
            try:
                with bench.running([*shell, line], seconds, {}) as (stdin, stdout):
                    with suppress(BrokenPipeError):
                        stdin.write(json.dumps(payload).encode())
                    stdin.close()
                    _judge_hook(bench, stdout.read(), must_register=is_start)
            except ElbowroomError as error:
                raise ElbowroomError(f"the {event} hook failed: {error}") from None


def _powershell() -> list[str]:
    program = native.find_program("pwsh", os.environ.get("PATH")) or "powershell"
    return [program, "-NoProfile", "-NonInteractive", "-Command"]


def _sh() -> list[str]:
    """The POSIX shell. Git for Windows keeps it in `bin`, and puts only `cmd` on PATH."""
    path = os.environ.get("PATH")
    if host_entries.ON_WINDOWS and (git := native.find_program("git", path)):
        return [native.find_program("sh", str(Path(git).parents[1] / "bin")) or "sh", "-c"]
    return ["sh", "-c"]


def _piped(bench: Bench, payload: object, command: str) -> str:
    """The command with its payload piped from a file, as Cursor runs it on Windows."""
    Path(bench.root, ".git", "payload.json").write_text(json.dumps(payload))
    return f"Get-Content -LiteralPath .git/payload.json -Raw | & {{ $input | {command} }}"


def _judge_hook(bench: Bench, output: bytes, *, must_register: bool) -> None:
    for log in bench.state.glob(f"*/{os.path.basename(failure_log.path())}"):
        raise ValueError(failure_log.Failure(*json.loads(log.read_bytes().splitlines()[0])).cause)
    if must_register and not (bench.space / SPACE_FILE).exists():
        raise ValueError("Elbowroom did not start")
    try:
        json.loads(output)
    except ValueError:
        raise ValueError(f"its output is not JSON: {output[:60]!r}") from None


def try_server(host: str, entry: Mapping[str, Any]) -> int:
    """Lists the tools and calls one. Returns how many there are."""
    words, env = entry.get("args", []), entry.get("env", {})
    if not (entry.get("command") and isinstance(words, list) and isinstance(env, dict)):
        raise ElbowroomError("its entry needs a `command`, and `args` as a list")
    folder = hosts.load(host).SETUP.get("server_folder")
    with _bench() as bench:
        command = [
            bench.root if word == folder else str(word) for word in (entry["command"], *words)
        ]
        env = {name: str(value) for name, value in env.items()}
        with bench.running(command, _SERVER_SECONDS, env) as pipes:
            client = {"name": "elbowroom-doctor", "version": __version__}
            greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
            _ask(*pipes, "initialize", greeting)
            pipes[0].write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
            tools = [tool["name"] for tool in _ask(*pipes, "tools/list", {})["tools"]]
            if "who_is_here" in tools:
                _ask(*pipes, "tools/call", {"name": "who_is_here", "arguments": {}})
    return len(tools)


def _ask(stdin: IO[bytes], stdout: IO[bytes], method: str, params: object) -> Any:
    request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
    stdin.write(json.dumps(request).encode() + b"\n")
    for line in stdout:
        message = json.loads(line)
        if isinstance(message, dict) and message.get("id") == method:
            if "error" in message or message["result"].get("isError"):
                raise ValueError(f"{method} failed: {message.get('error') or message['result']}")
            return message["result"]
    raise ValueError("it ended without an answer")
