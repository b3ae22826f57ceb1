"""An agent's last message, from the end of a transcript that has one JSON object on each line."""

import json
import os
import time
from collections.abc import Iterator

from elbowroom import limits
from elbowroom.hosts import payloads
from elbowroom.hosts.payloads import Arguments

_POLL_SECONDS = 0.02


def last_message(path: str, patience: float = 0) -> str:
    """Returns what the agent said last since its prompt, or nothing if that cannot be read."""
    due = time.monotonic() + patience
    while _is_behind(path) and time.monotonic() < due:
        time.sleep(_POLL_SECONDS)
    for entry in _newest_first(path):
        role, words = payloads.text(entry, "type", "role"), _words(entry)
        if words and role in ("assistant", "assistant.message"):
            return words
        if words and role in ("user", "user.message"):
            break
    return ""


def _is_behind(path: str) -> bool:
    """Copilot runs its hook for the stop about 0.1 s before it writes the turn's end."""
    for entry in _newest_first(path):
        if entry.get("type") == "assistant.message":
            return bool(payloads.part(entry, "data").get("toolRequests"))
        if entry.get("type") in ("user.message", "assistant.turn_start"):
            return True
    return False


def _newest_first(path: str) -> Iterator[Arguments]:
    for line in reversed(_end_of(path).split(b"\n")):
        try:
            entry = json.loads(line.decode("utf-8-sig"))
        except (ValueError, RecursionError):  # cut by the bound, or still being written
            continue
        if isinstance(entry, dict) and not _is_a_subagents(entry):
            yield entry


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
