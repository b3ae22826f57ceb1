"""The scene that the editor tests share: my worktree, and an agent at work in another."""

import json
import subprocess
from contextlib import ExitStack

from editors.programs import ELBOWROOM

FILE = "auth.py"
THEIR_LINE = "limit_13 = read_limit(13)"


def _source(changed=()):
    return "".join(
        f"limit_{n} = read_limit({n})\n" if n in changed else f"limit_{n} = {n}\n"
        for n in range(1, 241)
    )


class Story(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.mine = folder / "app"
        self.theirs = folder / "app-2"
        self.mine.mkdir()
        (self.mine / FILE).write_text(_source())
        for command in [
            "init -b main",
            "add .",
            "commit -m Start",
            "worktree add -b fix-login ../app-2",
        ]:
            subprocess.run(
                ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *command.split()],
                cwd=self.mine,
                check=True,
            )

    def they_change_lines_12_to_14(self):
        (self.theirs / FILE).write_text(_source(changed=(12, 13, 14)))

    def they_undo(self):
        (self.theirs / FILE).write_text(_source())

    def agent_arrives(self, reason="Fixing the login limits"):
        """Connect to `elbowroom mcp` in their worktree as Claude Code does, and claim the file."""
        agent = self.enter_context(
            subprocess.Popen(
                [ELBOWROOM, "-C", self.theirs, "mcp"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=agent.stdin, flush=True)

        def ask(method, **params):
            send(id=method, method=method, params=params)
            return json.loads(agent.stdout.readline())["result"]

        client = {"name": "claude-code", "version": "1"}
        ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        claim = ask("tools/call", name="claim_files", arguments={"paths": [FILE], "reason": reason})
        assert not claim.get("isError"), claim
