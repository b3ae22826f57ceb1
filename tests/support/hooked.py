"""Plays an agent whose host runs our hooks, in each host's own payloads."""

import itertools
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path
from typing import NamedTuple

from elbowroom import launch
from support.repos import ELBOWROOM

HOSTS = ("claude", "codex", "copilot", "gemini", "vscode", "cursor", "opencode", "qwen", "pi")

PROGRAM = Path(sys.executable).with_name("elbowroom")
LAUNCHER = [sys.executable, "-P", "-S", launch.__file__, PROGRAM]

_CLAUDE = "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop SessionEnd PreCompact"
_EVENTS = {
    "copilot": "sessionStart userPromptSubmitted preToolUse postToolUse agentStop sessionEnd "
    "preCompact",
    "gemini": "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent SessionEnd PreCompress",
    "cursor": "sessionStart beforeSubmitPrompt preToolUse postToolUse stop sessionEnd preCompact",
}
_KINDS = ("start", "prompt", "before", "after", "stop", "end", "compact")
_serial = itertools.count(1)


class Heard(NamedTuple):
    told: str = ""
    refusal: str = ""


class Asked(Heard):
    """The host puts `refusal` to its user as a question."""


SILENCE = Heard()


def run_hook(host, payload, *arguments, env=None, cwd=None, program=ELBOWROOM):
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    command = [*program, "hook", host, *arguments]
    done = subprocess.run(command, input=data, capture_output=True, env=env, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def understood(host, event, output):
    """What this host makes of our output. Anything that it would not accept fails the test."""
    if not output:
        return SILENCE
    if host == "cursor":
        if "permission" not in output:
            assert event in ("postToolUse", "sessionStart", "beforeSubmitPrompt")
            assert output.get("continue", False) == (event == "beforeSubmitPrompt")
            return Heard(output["additional_context"])
        assert (event, output["permission"]) == ("preToolUse", "deny")
        return Heard(refusal=output["user_message"])
    if host in ("opencode", "pi"):
        assert set(output) == {"refusal" if event == "PreToolUse" else "context"}
        return Heard(output.get("context", ""), output.get("refusal", ""))
    if host == "gemini" and event == "BeforeTool":
        assert output["decision"] == "deny"
        return Heard(refusal=output["reason"])
    fields = output if host == "copilot" else dict(output["hookSpecificOutput"])
    if host != "copilot":
        assert fields.pop("hookEventName") == event
        assert set(fields) <= {
            "additionalContext",
            "permissionDecision",
            "permissionDecisionReason",
        }
        assert host == "vscode" or set(output) == {"hookSpecificOutput"}
    if fields.get("permissionDecision") == "ask":
        assert host in ("claude", "copilot")
        return Asked(refusal=fields["permissionDecisionReason"])
    assert fields.get("permissionDecision", "deny") == "deny"
    return Heard(fields.get("additionalContext", ""), fields.get("permissionDecisionReason", ""))


class Hooked:
    cursor_version = "3.18.25"

    def __init__(self, repo, host="claude", session=None, subagent=None, env=None):
        self.repo, self.host, self.subagent, self.env = repo, host, subagent, env or {}
        self.session = session or str(uuid.uuid4())

    def child(self):
        return Hooked(self.repo, self.host, self.session, str(uuid.uuid4()), self.env)

    def payload(self, kind, **fields):
        names = dict(zip(_KINDS, _EVENTS.get(self.host, _CLAUDE).split(), strict=True))
        name, number, root = names.get(kind, kind), next(_serial), str(self.repo.root)
        if self.host == "copilot":
            renamed = {"tool_name": "toolName", "tool_input": "toolArgs"}
            payload = {renamed.get(key, key): value for key, value in fields.items()}
            family = {"agentId": self.subagent, "parentAgentId": self.session}
            payload |= {
                "sessionId": self.subagent or self.session,
                "timestamp": number,
                "cwd": root,
            }
            return name, payload | (family if self.subagent else {})
        payload = {"hook_event_name": name, "session_id": self.session, "cwd": root}
        if self.host == "cursor":
            payload = {"hook_event_name": name, "conversation_id": self.session, "cwd": ""}
            payload |= {"cursor_version": self.cursor_version, "workspace_roots": [root]}
        if self.host == "vscode":
            payload["transcript_path"] = f"/profile/GitHub.copilot-chat/{self.session}.jsonl"
        if self.host in ("gemini", "vscode", "qwen"):
            payload["timestamp"] = f"2026-01-01T00:00:00.{number}Z"
        if self.host != "gemini" and "tool_name" in fields:
            payload["tool_use_id"] = f"call_{number}"
        return name, payload | ({"agent_id": self.subagent} if self.subagent else {}) | fields

    def fire(self, name, payload):
        # As `init` writes it, unless PYTHONPATH has to lead to another installation.
        program = ELBOWROOM if "PYTHONPATH" in self.env else LAUNCHER
        output = run_hook(self.host, payload, name, env=os.environ | self.env, program=program)
        return understood(self.host, name, output)

    def send(self, kind, **fields):
        return self.fire(*self.payload(kind, **fields))

    def start(self, source="startup"):
        return self.send("start", source=source)

    def prompt(self, text="go on"):
        return self.send("prompt", prompt=text)

    def use(self, tool, arguments, effect=None):
        """One tool call: the hook before, the effect unless refused, and the hook after."""
        before = self.send("before", tool_name=tool, tool_input=arguments)
        if before.refusal:
            return before
        if effect:
            effect()
        after = self.send("after", tool_name=tool, tool_input=arguments)
        return Heard("\n".join(filter(None, (before.told, after.told))))

    def read(self, path, **part):
        file = str(self.repo / path)
        tool, arguments = {
            "codex": ("Bash", {"command": f"cat {path}"}),
            "copilot": ("view", {"path": file}),
            "gemini": ("read_file", {"file_path": path}),
            "vscode": ("read_file", {"filePath": file}),
            "opencode": ("read", {"filePath": file}),
            "qwen": ("read_file", {"file_path": file}),
            "pi": ("read", {"path": path}),
        }.get(self.host, ("Read", {"file_path": file}))
        if self.host == "vscode":  # it runs every hook for every tool
            return self.use(tool, arguments | part)
        return self.send("after", tool_name=tool, tool_input=arguments | part)

    def edit_call(self, path, old, new):
        """`old` and `new` are whole lines, without the last line end."""
        file = str(self.repo / path)
        body = [*(f"-{s}" for s in old.split("\n")), *(f"+{s}" for s in new.split("\n"))]
        patch = "\n".join(
            ["*** Begin Patch", f"*** Update File: {path}", "@@", *body, "*** End Patch"]
        )
        old, new = f"{old}\n", f"{new}\n"
        usual = {"file_path": file, "old_string": old, "new_string": new}
        if self.host == "cursor":  # it sends all of the file's new text
            return "Write", {
                "file_path": file,
                "content": self.repo.read(path).replace(old, new, 1),
            }
        return {
            "claude": ("Edit", usual),
            "codex": ("apply_patch", {"command": patch}),
            "copilot": ("edit", {"path": file, "old_str": old, "new_str": new}),
            "gemini": ("replace", usual | {"file_path": path}),
            "vscode": (
                "replace_string_in_file",
                {"filePath": file, "oldString": old, "newString": new},
            ),
            "opencode": ("edit", {"filePath": file, "oldString": old, "newString": new}),
            "qwen": ("edit", usual),
            "pi": ("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}),
        }[self.host]

    def edit(self, path, old, new):
        def effect():
            text = self.repo.read(path)
            assert f"{old}\n" in text
            self.repo.write(path, text.replace(f"{old}\n", f"{new}\n", 1))

        return self.use(*self.edit_call(path, old, new), effect)

    def write(self, path, text):
        file = str(self.repo / path)
        added = "".join(f"+{line}\n" for line in text.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
        tool, arguments = {
            "codex": ("apply_patch", {"command": patch}),
            "copilot": ("create", {"path": file, "file_text": text}),
            "gemini": ("write_file", {"file_path": path, "content": text}),
            "vscode": ("create_file", {"filePath": file, "content": text}),
            "opencode": ("write", {"filePath": file, "content": text}),
            "qwen": ("write_file", {"file_path": file, "content": text}),
            "pi": ("write", {"path": path, "content": text}),
        }.get(self.host, ("Write", {"file_path": file, "content": text}))
        return self.use(tool, arguments, lambda: self.repo.write(path, text))

    def shell_call(self, command):
        names = {"copilot": "bash", "gemini": "run_shell_command", "cursor": "Shell"}
        names |= {"opencode": "bash", "qwen": "run_shell_command", "pi": "bash"}
        tool = (names | {"vscode": "run_in_terminal"}).get(self.host, "Bash")
        return tool, {"command": command}

    def shell(self, command):
        """Only the hook before it: the command is not run."""
        tool, arguments = self.shell_call(command)
        return self.send("before", tool_name=tool, tool_input=arguments)

    def run(self, command, meanwhile=None):
        """Really runs it, between its two hooks, unless it is refused."""

        def effect():
            subprocess.run(["bash", "-c", command], cwd=self.repo.root, capture_output=True)
            if meanwhile:
                meanwhile()

        return self.use(*self.shell_call(command), effect)


def is_refused_once(agent, path="a.txt", old="theirs"):
    first, second = (agent.edit(path, old, "mine") for _ in range(2))
    return bool(first.refusal) and not second.refusal
