"""An agent's last message, from the end of a transcript that has one JSON object on each line."""

import json
import os

from elbowroom import limits
from elbowroom.hosts import payloads
from elbowroom.hosts.payloads import Arguments


def last_message(path: str) -> str:
    """Returns what the agent said last since its prompt, or nothing if that cannot be read."""
    for line in reversed(_end_of(path).split(b"\n")):
        try:
            entry = json.loads(line.decode("utf-8-sig"))
        except (ValueError, RecursionError):  # cut by the bound, or still being written
            continue
        if not isinstance(entry, dict) or _is_a_subagents(entry):
            continue
        role, words = payloads.text(entry, "type", "role"), _words(entry)
        if words and role in ("assistant", "assistant.message"):
            return words
        if words and role in ("user", "user.message"):
            break
    return ""


def _end_of(path: str) -> bytes:
    try:
        if not os.path.isfile(path):  # opening a pipe would wait for ever
            return b""
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - limits.TRANSCRIPT_BYTES, 0))
            return file.read(limits.TRANSCRIPT_BYTES)
    except (OSError, ValueError):
        return b""


def _is_a_subagents(entry: Arguments) -> bool:
    in_a_call = payloads.part(entry, "data").get("parentToolCallId")
    return bool(in_a_call or entry.get("agentId") or entry.get("isSidechain"))


def _words(entry: Arguments) -> str:
    """Copilot and VS Code have a text in `data`; Claude Code and Cursor, blocks in `message`."""
    body = payloads.part(entry, "data", "message")
    blocks = (payloads.text(block, "text") for block in payloads.items(body, dict, "content"))
    return (payloads.text(body, "content") or "\n".join(filter(None, blocks))).strip()
