"""Events as text, in three levels of detail. What is stored is never cut, only what is shown."""

import json
import time
from collections.abc import Callable, Mapping
from typing import Any

from elbowroom.memory.timeline.events import Event
from elbowroom.text import age, one_line, printable, quoted, shorten

_LINE_CHARS = 75  # five of them and a cursor fit in 400
_DIFF_CHARS = 20_000

Content = Mapping[str, Any]


def _field(content: Content, key: str, limit: int) -> str:
    value = content.get(key)
    if value is None:
        return ""
    return one_line(value if isinstance(value, str) else _json(value), limit)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _said(content: Content, key: str, limit: int) -> str:
    text = _field(content, key, limit)
    return text and quoted(text)


def _command(content: Content) -> list[str]:
    code = _field(content, "exit_code", 6)
    outcome = code and ("→ ✓" if code == "0" else f"→ ✗ {code}")
    return [_field(content, "command", 40), outcome, _field(content, "output", 30)]


def _edit(content: Content) -> list[str]:
    path = _field(content, "file_path", 4096)
    path = path if len(path) <= 45 else f"…{path[-44:]}"
    return [
        "edit",
        path,
        _said(content, "description", 30),
        "[+diff]" if content.get("diff") else "",
    ]


def _test(content: Content) -> list[str]:
    status, failed = _field(content, "status", 12), _field(content, "failed_count", 6)
    outcome = {"passed": "✓", "failed": "✗"}.get(status.lower(), "✗" if failed else status)
    tally = f"({failed} failed)" if failed and outcome == "✗" else ""
    return [_field(content, "test_suite", 40) or "tests", outcome, tally]


def _feedback(content: Content) -> list[str]:
    note = _field(content, "user_note", 30)
    return ["feedback", _field(content, "user_response", 20), note and f"- {note}"]


def _landing(verb: str) -> Callable[[Content], list[str]]:
    def gist(content: Content) -> list[str]:
        names = content.get("branches")
        listed = ", ".join(map(str, names)) if isinstance(names, list) else ""
        return [verb, one_line(listed, 50), "on", _field(content, "into", 30)]

    return gist


_GISTS: dict[str, Callable[[Content], list[str]]] = {
    "cmd_run": _command,
    "file_edit": _edit,
    "decision": lambda content: ["decided", _said(content, "decision", 50)],
    "test_result": _test,
    "feedback": _feedback,
    "landed": _landing("landed"),
    "landing_undone": _landing("undid the landing of"),
    "turn_prompt": lambda content: ["was asked", _said(content, "prompt", 50)],
    "turn_commit": lambda content: ["committed", _said(content, "subject", 50)],
    "turn_stop": lambda content: ["stopped", _said(content, "message", 50)],
    "session_start": lambda content: ["▸ session", _said(content, "name", 40)],
}


def gist(event: Event) -> str:
    content = event.content
    if event.action == "file_edit" and event.files:
        content = {**content, "file_path": event.files[0]}
    parts = _GISTS[event.action](content) if event.action in _GISTS else []
    usual = " ".join(filter(None, parts))
    return usual or one_line(f"{event.action} {shorten(_json(content), 50)}")


def render(event: Event, detail: str, field_chars: int) -> str:
    header = f"[{age(time.time() - event.created_at)}] {one_line(event.agent)}:"
    if detail == "minimal":
        return f"{header} {shorten(gist(event), max(_LINE_CHARS - len(header) - 1, 40))}"
    tags = f" [{one_line(', '.join(event.tags))}]" if event.tags else ""
    header += f" {one_line(event.action)} (evt_{event.seq}){tags}"
    if detail == "full":
        return f"{header}\n{printable(_json(event.content))}"
    lines = [header]
    for key, value in event.content.items():
        if key == "diff" and isinstance(value, str):
            diff = printable(shorten(value, _DIFF_CHARS)).rstrip("\n").split("\n")
            lines += ["  diff:", *(f"    {line}" for line in diff)]
        else:
            lines.append(f"  {one_line(key, 60)}: {_field(event.content, key, field_chars)}")
    return "\n".join(lines)
